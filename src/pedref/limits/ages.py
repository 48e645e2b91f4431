"""Spans of age: where a curve reaches, where it is thinly supported, and which ages a table shows."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pedref.inputs import DAYS_PER_YEAR, Floats, Mask, Span
from pedref.measurements.axis import AGE, Axis
from pedref.smoothing import AgeScale

# An age is thin if fewer children than this lie in a window around it: one year on a curve of 18.
_FEW_CHILDREN = 15
_WINDOWS_PER_RANGE = 18
_EMPTY_WINDOWS = 4  # in a row, with no child, are more than a curve can bridge
_FIRST_DAYS = 0.004  # in years: the time in which a newborn's results can change wholly
_NEWBORN = 14 / DAYS_PER_YEAR
# In years. A curve that goes on past the second has its table's rows mostly before the first.
_GROWN, _OLD = 20, 30
# The round ages of infancy, each no more than about one and a half times the last.
_INFANT_AGES = np.r_[
    np.array([0, 1, 2, 3, 4, 5, 7, 10, 14, 21, 28]) / DAYS_PER_YEAR, 0.1, 0.15, 0.2, 0.25, 0.35, 0.5
]


def support_scale(age_range: Span, axis: Axis = AGE) -> AgeScale:
    """The scale on which children count as near: years in childhood, and days or hours after birth."""
    window = (age_range[1] - age_range[0]) / _WINDOWS_PER_RANGE
    return AgeScale(1.0, _FIRST_DAYS, infancy=0.8 * window) if axis.is_age else AgeScale()


def ages_across(age_range: Span, axis: Axis, count: int) -> Floats:
    """Ages from end to end, closest after birth, where results change fastest."""
    return support_scale(age_range, axis).spaced(age_range, count)


def rounded_outward(sorted_ages: Floats, axis: Axis = AGE) -> Span:
    """The data's range, each end moved out to the roundest age that the sampling could have reached."""
    span = sorted_ages[-1] - sorted_ages[0]
    steps = [step for step in (1, 0.5, 0.1, 0.05, 0.01, 0.001, 0.0001) if step >= min(span / 500, 0.01)]
    if not axis.is_age and span:
        steps = list(10 ** np.floor(np.log10(span)) * np.array([0.5, 0.1, 0.05, 0.01]))

    def outward(edge: float, inner: float) -> float:
        reach = min(0.7 * (inner - edge), span / 30)
        rounded = [round(float(np.floor(edge / step + 1e-9) * step), 9) for step in steps]
        return next((age for age in rounded if edge - age <= reach), rounded[-1])

    tenth = min(10, len(sorted_ages) - 1)
    youngest = outward(sorted_ages[0], sorted_ages[tenth])
    if axis.is_age and sorted_ages[0] >= _NEWBORN:  # older babies say nothing of the days before
        youngest = max(youngest, round_infant_age(sorted_ages[0]))
    return youngest, 0.0 - outward(-sorted_ages[-1], -sorted_ages[-1 - tenth])


def round_infant_age(age: float) -> float:
    """The round number of days or months at or just before this age, up to six months."""
    return float(_INFANT_AGES[age + 1e-9 >= _INFANT_AGES][-1])


def thin_spans(sorted_ages: Floats, weights: Floats, age_range: Span, axis: Axis = AGE) -> tuple[Span, ...]:
    """Spans of `age_range` with few children nearby, or none on one side."""
    ages, scale = ages_across(age_range, axis, 481), support_scale(age_range, axis)
    places, width = scale(ages), np.ptp(age_range) / _WINDOWS_PER_RANGE
    starts = np.clip(places - width / 2, places[0], places[-1] - width)
    first, last = np.interp([starts, starts + width], places, ages)
    # Ages in whole years or months, or at their midpoints, each stand for the stretch around them.
    spacing = min(np.diff(np.unique(sorted_ages)).min(initial=1.0), np.ptp(age_range))
    lacking = np.maximum(spacing - (last - first), 0)
    first, last = (
        np.minimum(first - lacking / 2, ages[-1] - spacing),
        np.maximum(last + lacking / 2, ages[0] + spacing),
    )
    running = np.r_[0, np.cumsum(weights)]
    nearby = (
        running[np.searchsorted(sorted_ages, last + 1e-9)]
        - running[np.searchsorted(sorted_ages, first - 1e-9)]
    )
    # Smoothed, so that chance does not break one sparse stretch into many.
    few = (gaussian_filter1d(nearby, 8) < _FEW_CHILDREN) | (nearby < _FEW_CHILDREN / 3)
    youngest, oldest = rounded_outward(sorted_ages, axis)
    reach = spacing / 2 + 1e-9
    beyond = (ages < min(youngest, sorted_ages[0] - reach)) | (ages > max(oldest, sorted_ages[-1] + reach))
    # However roughly ages were recorded, babies of months do not stand for newborns.
    if axis.is_age and width:
        beyond |= (places < scale(sorted_ages[:1]) - width) & (ages < _INFANT_AGES[-1])
    return tuple(spans_where(ages, few | beyond))


def empty_spans(sorted_ages: Floats, axis: Axis = AGE) -> tuple[Span, ...]:
    """Long gaps between children, less a margin at each end."""
    span = sorted_ages[0], sorted_ages[-1]
    spacing = np.diff(sorted_ages)
    width = max(np.ptp(span) / _WINDOWS_PER_RANGE, min(spacing[spacing > 0].min(initial=np.inf), 1.0))
    scale, found = support_scale(span, axis), []
    for at in np.flatnonzero(np.diff(scale(sorted_ages)) > _EMPTY_WINDOWS * width):
        ages = scale.spaced((sorted_ages[at], sorted_ages[at + 1]), 200)
        places = scale(ages)
        inner = np.interp([places[0] + width / 2, places[-1] - width / 2], places, ages)
        found.append((float(f"{inner[0]:.3g}"), float(f"{inner[1]:.3g}")))
    return tuple(found)


def within(spans: Iterable[Span], ages: Floats) -> Mask:
    """Which ages lie strictly inside any of the spans."""
    inside = np.zeros(np.shape(ages), dtype=bool)
    for first, last in spans:
        inside |= (ages > first) & (ages < last)
    return inside


def spans_where(ages: Floats, mask: Mask) -> list[Span]:
    """The runs of sorted `ages` over which `mask` holds."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [(round(float(ages[a]), 4), round(float(ages[b - 1]), 4)) for a, b in edges.reshape(-1, 2)]


def clipped(spans: Iterable[Span], first: float, last: float) -> tuple[Span, ...]:
    """The parts of the spans that lie from `first` to `last`."""
    return tuple((max(a, first), min(b, last)) for a, b in spans if a <= last and b >= first)


def describe_spans(spans: Iterable[Span]) -> str:
    """Spans of age in words."""
    return AGE.describe(spans)


def round_ages(age_range: Span, axis: Axis = AGE, *, rows: int = 12) -> Floats:
    """Up to about `rows` round ages, with both ends of the range. Adults get only a few more.

    Examples
    --------
    >>> round_ages((9, 64), rows=6).tolist()
    [9.0, 10.0, 12.0, 14.0, 16.0, 18.0, 20.0, 30.0, 40.0, 50.0, 60.0, 64.0]
    """
    low, high = age_range
    if axis.is_age and low < 0.75 * _GROWN and high > _OLD:
        return np.union1d(round_ages((low, _GROWN), rows=rows), round_ages((_GROWN, high), rows=7))
    steps = (
        np.array([0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20])
        if axis.is_age
        else 10 ** np.floor(np.log10((high - low) / rows or 1)) * np.array([1, 2, 5, 10])
    )
    step = steps[np.searchsorted(rows * steps[:-1], high - low - 1e-9)]
    inner = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return np.unique(np.r_[low, inner[(inner > low + step / 4) & (inner < high - step / 4)].round(9), high])


def table_ages(
    age_range: Span,
    axis: Axis,
    gaps: tuple[Span, ...],
    limits_at: Callable[[Floats], Floats],
    zscore: Callable[[Floats, Floats], Floats],
    rows: int,
    tolerance: float,
) -> Floats:
    """See `Curve.table_ages`. The round age that the straight lines miss most is added, until none is far."""
    finer = round_ages(age_range, axis, rows=4 * rows)
    if axis.is_age:
        finer = np.r_[_INFANT_AGES, 0.75, 1, 1.5, finer[(finer > 1) | (age_range[1] < 2)]]
    first = np.r_[round_ages(age_range, axis, rows=rows), np.ravel(gaps)]
    ages = np.union1d(first, finer.clip(*age_range))
    ages = ages[~within(gaps, ages)]
    chosen, limits = np.isin(ages, first), limits_at(ages)

    def zscores(values: Floats) -> Floats:
        return zscore(np.tile(ages, len(values)), values.ravel()).clip(-8, 8).reshape(values.shape)

    true = zscores(limits)
    while True:
        lines = np.array([np.interp(ages, ages[chosen], each[chosen]) for each in limits])
        misses = np.abs(zscores(lines) - true).max(axis=0) * ~chosen
        if not misses.max() > tolerance:
            return ages[chosen]
        chosen[misses.argmax()] = True
