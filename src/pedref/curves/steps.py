"""Cutting a curve into the age steps that laboratory systems take."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pedref.errors import InputError, PedrefWarning, option
from pedref.inputs import DAYS_PER_YEAR, Floats, Span
from pedref.limits.ages import within
from pedref.limits.reportable import OUTWARD, Limits
from pedref.measurements.axis import Axis
from pedref.measurements.reading import MeasuringRange


def step_table(
    age_range: Span,
    *,
    axis: Axis,
    gaps: tuple[Span, ...],
    marks: Callable[[float, float], str],
    value_at: Callable[[Floats, Floats], Floats],
    zscore: Callable[[Floats, Floats], Floats],
    limits: Floats,
    measuring_range: MeasuringRange,
    tolerance: float,
    decimals: int | None,
) -> pd.DataFrame:
    """See `Curve.steps`. Making each step as long as it can be gives the fewest steps."""
    if not 0 < tolerance < 1.5:
        raise InputError(
            f"{option('tolerance', tolerance)} must be between 0 and 1.5 z-score units; 0.25 is usual."
        )
    if not isinstance(decimals, int | np.integer | None):
        raise InputError(f"decimals={decimals!r} must be a whole number: 1 rounds limits to 0.1.")
    # On another axis, a "day" is the power of ten that cuts it into some hundreds.
    per_year = DAYS_PER_YEAR if axis.is_age else 10 ** np.ceil(np.log10(150 / (np.ptp(age_range) or 1)))
    first, last = np.floor(np.array(age_range) * per_year + 1e-6).astype(int)
    ages = np.clip(np.arange(first, last + 1) / per_year, *age_range)
    empty = within(gaps, ages)
    ends = np.where(np.isnan(ends := np.array(measuring_range, dtype=float)), OUTWARD * np.inf, ends)

    def measurable(values: Floats) -> Floats:
        return Limits.of(values, measuring_range).measurable

    def beyond(days: slice, cuts: Floats) -> Floats:
        """Each day's z-scores of two cuts. An unmeasurable cut is at the end of the measuring range."""
        finite = np.where(np.isinf(cuts), ends, cuts)
        return np.column_stack([zscore(ages[days], column) for column in finite.T])

    def flagged(days: slice, cuts: Floats) -> Floats:
        """The share of children flagged by each cut, when results are rounded first."""
        if decimals is not None:
            cuts = OUTWARD * (np.floor(OUTWARD * cuts * 10.0**decimals + 1e-9) + 0.5) / 10.0**decimals
        return np.where(np.isinf(cuts), 0, ndtr(-OUTWARD * beyond(days, cuts)))

    exact, least, most = (value_at(ages, limits + change) for change in (0, -tolerance, tolerance))
    best = exact
    if decimals is not None:
        # The nearest reportable number is always allowed, as nothing can do better.
        best, per_unit = exact.round(decimals), 10.0**decimals
        least = np.minimum(np.ceil(least * per_unit - 1e-9) / per_unit, best)
        most = np.maximum(np.floor(most * per_unit + 1e-9) / per_unit, best)
    best, least, most = map(measurable, (best, least, most))
    rows, start, signed = [], 0, exact.min() < 0 and np.isinf(ends[0])
    while not empty[start:].all():
        start += int(np.argmin(empty[start:]))
        floor, ceiling = np.maximum.accumulate(least[start:]), np.minimum.accumulate(most[start:])
        length = int(np.cumprod((floor <= ceiling).all(axis=1) & ~empty[start:]).sum())
        days = slice(start, start + length)
        chosen = np.clip(np.sort(best[days], axis=0)[length // 2], floor[length - 1], ceiling[length - 1])
        if chosen[0] == 0 and signed and decimals is not None:
            chosen[0] = -(10.0**-decimals)  # 0 would flag nobody
        cuts, ideal = np.tile(chosen, (length, 1)), measurable(exact[days])
        misflagged = np.abs(flagged(days, cuts) - flagged(days, ideal)).sum(axis=1).mean()
        distance = np.abs(beyond(days, cuts).clip(-8, 8) - beyond(days, ideal).clip(-8, 8)).max()
        rows.append(
            (
                first + start,
                first + start + length,
                *chosen,
                misflagged,
                distance,
                marks(*ages[days][[0, -1]]),
            )
        )
        start += length
    table = pd.DataFrame(
        rows, columns=[*axis.step_headings, "lower", "upper", "misflagged", "distance", "note"]
    )
    if not axis.is_age:
        table[list(axis.step_headings)] /= per_year
    if table.distance.max() > tolerance + 1e-3:
        warnings.warn(
            f"With decimals={decimals}, even the nearest limit is at times more than tolerance={tolerance} "
            "from the curve. The column 'distance' shows where.",
            PedrefWarning,
            stacklevel=3,
        )
    return table if (table.note != "").any() else table.drop(columns="note")
