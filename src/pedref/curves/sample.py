"""What a curve asks of its results, and the fields of a Curve that describe them."""

from typing import Any

from pedref.errors import InputError
from pedref.inputs import Span
from pedref.limits.ages import empty_spans, rounded_outward, thin_spans
from pedref.measurements import Measurements
from pedref.measurements.children import COMPLETED_UNITS, describe_completed

MIN_RESULTS = 30
MIN_MEASURED = 15


def checked(sample: Measurements) -> Measurements:
    """The sample, unless it is too small or too uniform for centiles."""
    if sample.weight.sum() < MIN_RESULTS:
        reasons = "".join(f", {count:,} {reason}" for reason, count in sample.left_out.items())
        raise InputError(
            f"A curve needs at least {MIN_RESULTS} results, and some hundreds to be useful; "
            f"value has {sample.weight.sum():g} usable{reasons}."
        )
    distinct, counts = sample.measured
    if counts.sum() < MIN_MEASURED or len(distinct) < 3:
        raise InputError(
            f"value has {counts.sum():g} measured results with {len(distinct)} different values; "
            f"centiles need at least {MIN_MEASURED} with 3. Check the column and its rounding."
        )
    return sample


def age_range_of(sample: Measurements) -> Span:
    """The ages that a curve answers for: those stated, or else the data's, rounded outward."""
    if sample.stated_range:
        return sample.stated_range
    if sample.completed:
        half = COMPLETED_UNITS[sample.completed] / 2
        return round(float(sample.age[0] - half), 9) + 0.0, round(float(sample.age[-1] + half - 1e-6), 9)
    return rounded_outward(sample.age, sample.axis)


def curve_fields(sample: Measurements, *notes: str) -> dict[str, Any]:
    """With the method's own `notes` first."""
    lines, age_range = [*notes, *sample.notes], age_range_of(sample)
    if sample.completed:
        lines.append(describe_completed(sample.completed))
    return {
        "age_range": age_range,
        "n": len(sample),
        "unit": sample.unit,
        "left_out": sample.left_out,
        "outliers": sample.outliers,
        "measuring_range": sample.measuring_range,
        "notes": tuple(lines),
        "thin_ages": thin_spans(sample.age, sample.weight, age_range, sample.axis),
        "empty_ages": empty_spans(sample.age, sample.axis),
        "axis": sample.axis,
    }
