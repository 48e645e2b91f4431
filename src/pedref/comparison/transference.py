"""Carrying a reference interval, or a whole curve, to another analyser's scale."""

import warnings
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from pedref.comparison.comparison import TITLES, Comparison
from pedref.comparison.equation import Equation
from pedref.curves import Curve, GridCurve
from pedref.errors import InputError, PedrefWarning, option
from pedref.inputs import Floats, Mask, Span, as_complete_floats
from pedref.intervals.interval import Interval, Uncertainty
from pedref.limits import Finding, Limits
from pedref.limits.ages import clipped, spans_where
from pedref.limits.verdict import graded
from pedref.results import format_number

Reference = TypeVar("Reference", bound=Curve | Interval)

# A published test of whether two methods' results can be converted (doi:10.1515/cclm-2013-0248).
LARGEST_SLOPE_CV = 0.11


def transfer(
    curve_or_interval: Reference,
    comparison: Comparison | Equation,
    *,
    age_range: Span | None = None,
    unit: str | None = None,
    coverage: float = 0.95,
) -> Reference:
    """Move reference limits from analyser x to analyser y.

    The line's uncertainty is added to that of the limits, and shows in `confidence_intervals` or `band`.
    The comparison's findings join their verdict, with a warning. A lower limit of 0 stays 0, and one of "<x"
    becomes 0, since x was the first analyser's reporting limit.
    Limits outside the compared range are refused. Both analysers must serve the same population, and be
    about equally precise beside the spread between children.

    Parameters
    ----------
    curve_or_interval
        Limits that hold on x. The result has the same type.
    comparison
        From `compare_methods`, or a published `Equation`. Use `.equation.inverse()` to go from y to x.
    age_range
        Curves only: keep just these ages. `transferable_ages` finds the ones that the comparison covers.
    unit
        Curves only: the unit on y. It must be given if a slope beyond 0.5 to 2 suggests that it changes.
    coverage
        Curves only: the reference interval whose limits must lie inside the compared range.

    Examples
    --------
    >>> published = Equation(intercept=2, slope=1.1, valid_range=(10, 400))
    >>> moved = transfer(Interval(lower=27, upper=54), published)
    >>> round(moved.lower, 1), round(moved.upper, 1)
    (31.7, 61.4)
    """
    moved = transferred(curve_or_interval, comparison, age_range=age_range, unit=unit, coverage=coverage)
    if doubts := _doubts(comparison, _as_equation(comparison)):
        message = f"The transferred limits are in doubt: {'; '.join(map(str, doubts))}."
        warnings.warn(message, PedrefWarning, stacklevel=2)
    curve_or_interval.verdict.warn()
    return moved


def transferred(
    curve_or_interval: Reference,
    comparison: Comparison | Equation,
    *,
    age_range: Span | None,
    unit: str | None,
    coverage: float,
) -> Reference:
    """`transfer`, without its warnings."""
    equation = _as_equation(comparison)
    moved: Curve | Interval
    if isinstance(curve_or_interval, Curve):
        curve = curve_or_interval if age_range is None else _trimmed(curve_or_interval, age_range)
        moved = _transfer_curve(curve, equation, unit, coverage)
    elif isinstance(curve_or_interval, Interval):
        if age_range is not None or unit is not None:
            raise InputError("age_range and unit apply to curves; leave them out for an Interval.")
        moved = _transfer_interval(curve_or_interval, equation)
    else:
        raise InputError(
            f"curve_or_interval is a {type(curve_or_interval).__name__}; give a Curve, or limits as "
            "Interval(lower=..., upper=...)."
        )
    notes = (*moved.notes, *_provenance(comparison, equation))
    verdict = moved.verdict.adding(_doubts(comparison, equation))
    return replace(moved, notes=notes, verdict=verdict)  # type: ignore[return-value]


def transferable_ages(
    curve: Curve, comparison: Comparison | Equation, *, coverage: float = 0.95
) -> list[Span]:
    """The spans of age, in years, at which both of a curve's limits lie inside the compared range.

    Examples
    --------
    >>> from pedref.curves import cdc_curve
    >>> tall = Equation(intercept=0, slope=1.01, valid_range=(100, 200))
    >>> [(round(first, 1), last) for first, last in transferable_ages(cdc_curve("height", "F"), tall)]
    [(5.2, 20.0)]
    """
    ages, limits = _daily_limits(curve, coverage)
    spans = spans_where(ages, _inside(limits, _as_equation(comparison)))
    return [(max(first, curve.age_range[0]), min(last, curve.age_range[1])) for first, last in spans]


def _as_equation(comparison: Comparison | Equation) -> Equation:
    if isinstance(comparison, Equation):
        return comparison
    if not isinstance(comparison, Comparison):
        raise InputError(
            f"comparison is a {type(comparison).__name__}; give the result of compare_methods, or "
            "Equation(intercept=..., slope=...)."
        )
    if comparison.failures:
        reasons = "; ".join(map(str, comparison.failures))
        raise InputError(f"The comparison is unreliable ({reasons}), so no limits can be carried along it.")
    return comparison.equation


def _transfer_interval(interval: Interval, equation: Equation) -> Interval:
    stated = Limits.stated(interval.lower, interval.upper)
    for name, limit in zip(("lower", "upper"), _converted(stated)[0], strict=True):
        if not _inside(np.array([[limit]]), equation)[0]:
            raise InputError(
                f"The {name} limit, {limit:g}, is outside {_describe_range(equation)}; compare samples that "
                "reach it."
            )
    _check_sign(_converted(stated), equation)
    if interval.uncertainty is None and equation.covariance is not None:
        note = "The original limits had no confidence intervals, so these show the line's uncertainty alone."
        exact = partial(_exact, np.array(list(interval.limits.values())))
        interval = replace(interval, uncertainty=exact, notes=(*interval.notes, note))
    moved = interval.rescaled(equation.intercept, equation.slope, covariance=equation.covariance)
    lower, upper = Limits.stated(moved.lower, moved.upper).on_another_analyser().cells()[0]
    nobody = interval.lower >= 0 and stated.cuts[0, 0] == -np.inf
    uncertainty = moved.uncertainty and partial(_confidence_on_another_analyser, moved.uncertainty, nobody)
    return replace(moved, lower=0.0 if nobody else lower, upper=upper, uncertainty=uncertainty)


def _confidence_on_another_analyser(uncertainty: Uncertainty, from_zero: bool, level: float) -> list:
    ends = [Limits.stated(*pair).on_another_analyser().cells()[0] for pair in uncertainty(level)]
    return [(0.0, max(ends[0][1], 0.0)), *ends[1:]] if from_zero else ends


def _keeping_zeros(steps: GridCurve, moved: GridCurve) -> GridCurve:
    """A step's lower limit of 0 means "none", so the line must not move it. It goes beneath a floor of 0."""
    zero = steps.reportable(steps.offset + steps.scale * steps.centiles[:, [0, -1]]).numbers[:, 0] == 0
    if not zero.any() or moved.measuring_range[0] is not None:
        return moved
    centiles = moved.centiles.copy()
    centiles[zero, 0] = np.minimum(-moved.offset / moved.scale - 1e-9, centiles[zero, 1])
    return replace(moved, centiles=centiles, measuring_range=(0.0, moved.measuring_range[1]))


def _converted(limits: Limits) -> Floats:
    """The numbers that the line has to carry: a lower limit that flags nobody is -inf, and stays behind."""
    return np.column_stack([limits.cuts[:, 0], limits.numbers[:, 1]])


def _transfer_curve(curve: Curve, equation: Equation, unit: str | None, coverage: float) -> Curve:
    ages, limits = _daily_limits(curve, coverage)
    inside = _inside(limits, equation)
    if not inside.all():
        usable, needed = spans_where(ages, inside), limits[np.isfinite(limits)]
        remedy = ", or keep part of the curve: see transferable_ages and age_range" if usable else ""
        raise InputError(
            f"At {curve.axis.describe(spans_where(ages, ~inside))} the curve has a limit outside "
            f"{_describe_range(equation)}. Compare samples from {format_number(needed.min())} to "
            f"{format_number(needed.max())}{remedy}."
        )
    _check_sign(limits, equation)
    if unit is None and curve.unit and not 0.5 <= equation.slope <= 2:
        raise InputError(
            f"A slope of {format_number(equation.slope)} suggests that the new results are not in "
            f"{curve.unit}; give their unit with {option('unit')}."
        )
    moved = curve.rescaled(equation.intercept, equation.slope, covariance=equation.covariance)
    if isinstance(curve, GridCurve) and isinstance(moved, GridCurve) and curve.edges is not None:
        moved = _keeping_zeros(curve, moved)
    return replace(moved, unit=curve.unit if unit is None else unit, transferred=True)


def _trimmed(curve: Curve, age_range: Span) -> Curve:
    ends = as_complete_floats("age_range", age_range)
    if len(ends) != 2 or ends[0] > ends[1] or not curve.covers(ends).all():
        whole = curve.axis.describe([curve.age_range])
        raise InputError(f"age_range is {age_range!r}; give (youngest, oldest) within {whole}.")
    first, last = map(float, ends)
    thin, empty = (clipped(spans, first, last) for spans in (curve.thin_ages, curve.empty_ages))
    verdict = curve.verdict.within(first, last)
    return replace(curve, age_range=(first, last), thin_ages=thin, empty_ages=empty, verdict=verdict)


def _daily_limits(curve: Curve, coverage: float) -> tuple[Floats, Floats]:
    first, last = curve.age_range
    # Round ages, so that a span from `transferable_ages` is checked at the same places when it comes back.
    fine = 500 if curve.axis.is_age else 10 ** np.ceil(np.log10(500 / (last or 1)))
    ages = np.unique(np.clip(np.arange(np.floor(fine * first), np.ceil(fine * last) + 1) / fine, first, last))
    return ages, _converted(curve.limits(ages, coverage))


def _inside(limits: Floats, equation: Equation) -> Mask:
    """Which rows of limits lie wholly within the compared range."""
    low, high = equation.valid_range or (-np.inf, np.inf)
    return np.sum(np.isfinite(limits) & ((limits < low) | (limits > high)), axis=1) == 0


def _check_sign(limits: Floats, equation: Equation) -> None:
    lowest = limits[np.isfinite(limits)].min(initial=np.inf)
    if lowest >= 0 > (moved := equation.intercept + equation.slope * lowest):
        raise InputError(
            f"The line ({equation}) takes the limit {format_number(lowest)} to {format_number(moved)}, below "
            "zero; compare more samples at low levels, or transfer the upper limit alone."
        )


def _exact(limits: Floats, level: float) -> Floats:
    return np.column_stack([limits, limits])


def _describe_range(equation: Equation) -> str:
    return f"the compared range, {' to '.join(map(format_number, equation.valid_range or ()))}"


def _provenance(comparison: Comparison | Equation, equation: Equation) -> list[str]:
    if isinstance(comparison, Comparison):
        return [
            f"Transferred by {comparison.shared_line} ({TITLES[comparison.method]}, {comparison.n:,} pairs)."
        ]
    notes = [f"Transferred by {equation}."]
    if equation.covariance is None:
        notes.append("That equation's uncertainty is unknown, and is in no confidence interval or band.")
    if equation.valid_range is None:
        notes.append("That equation's range is unknown, so the limits were not checked against it.")
    return notes


def _doubts(comparison: Comparison | Equation, equation: Equation) -> list[Finding]:
    slope_cv = 0 if equation.covariance is None else equation.covariance[1, 1] ** 0.5 / equation.slope
    own = comparison.verdict.findings if isinstance(comparison, Comparison) else ()
    return [*own, *graded("uncertain slope", slope_cv, LARGEST_SLOPE_CV, np.inf)]
