"""A curve's limits on every day, and how far a pair of fixed limits strays from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pedref.inputs import DAYS_PER_YEAR, Floats, Mask, Span
from pedref.limits.ages import within
from pedref.limits.reportable import OUTWARD, Limits
from pedref.limits.step_ages import whole_days
from pedref.measurements.axis import Axis
from pedref.measurements.reading import MeasuringRange

# A step's first day, the day after its last, and its two limits.
Step = tuple[int, int, Floats]


def days_per_unit(age_range: Span, axis: Axis) -> float:
    """On another axis, a "day" is the power of ten that cuts it into some hundreds."""
    return DAYS_PER_YEAR if axis.is_age else float(10 ** np.ceil(np.log10(150 / (np.ptp(age_range) or 1))))


@dataclass(frozen=True, kw_only=True, eq=False)
class Daily:
    """What the steps need of a curve. `limits` are z-scores, and `wanted` says which of them to give.

    `errors` gives the standard errors of both limits at some ages, in z-score units.
    """

    age_range: Span
    axis: Axis
    per_year: float
    gaps: tuple[Span, ...]
    edges: Floats | None
    marks: Callable[[float, float], str]
    value_at: Callable[[Floats, Floats], Floats]
    zscore: Callable[[Floats, Floats], Floats]
    errors: Callable[[Floats], Floats]
    limits: Floats
    wanted: Mask
    measuring_range: MeasuringRange
    decimals: int | None

    @cached_property
    def days(self) -> np.ndarray:
        first, last = whole_days(np.array(self.age_range), self.per_year)
        return np.arange(first, last + 1)

    def ages(self, days: np.ndarray) -> Floats:
        return np.clip(days / self.per_year, *self.age_range)

    def has_limits(self, days: np.ndarray) -> Mask:
        return (days >= self.days[0]) & (days <= self.days[-1]) & ~within(self.gaps, self.ages(days))

    @cached_property
    def exact(self) -> Floats:
        return self.value_at(self.ages(self.days), self.limits)

    @cached_property
    def ends(self) -> Floats:
        """The measuring range, infinite where it is open."""
        ends = np.array(self.measuring_range, dtype=float)
        return np.where(np.isnan(ends), OUTWARD * np.inf, ends)

    def measurable(self, pairs: Floats) -> Floats:
        """Infinite for a limit that flags nobody, as it is beyond the measuring range or is not wanted."""
        return np.where(self.wanted, Limits.of(pairs, self.measuring_range).measurable, OUTWARD * np.inf)

    def rounded(self, values: Floats) -> Floats:
        return values if self.decimals is None else values.round(self.decimals)

    def thresholds(self, cuts: Floats) -> Floats:
        """Where flags really begin, when results are rounded first."""
        if self.decimals is None:
            return cuts
        return OUTWARD * (np.floor(OUTWARD * cuts * 10.0**self.decimals + 1e-9) + 0.5) / 10.0**self.decimals

    def flagging(self, limits: Floats) -> Floats:
        """A lower limit of 0 would flag nobody, so it moves just off zero if results can be negative."""
        if limits[0] == 0 and self.decimals is not None and self.exact.min() < 0 and np.isinf(self.ends[0]):
            return np.array([-(10.0**-self.decimals), limits[1]])
        return limits

    def table(self, steps: Iterable[Step]) -> pd.DataFrame:
        """See `Curve.steps`."""
        first, last, limits = map(np.array, zip(*steps, strict=True))
        lengths = last - first
        days, starts = np.concatenate(list(map(np.arange, first, last))), lengths.cumsum() - lengths
        ages = self.ages(days)
        both = np.repeat(limits, lengths, axis=0), self.measurable(self.exact[days - self.days[0]])
        step, curve = (self._flagged(ages, cuts) for cuts in both)
        misflagged = np.add.reduceat(np.abs(step - curve).sum(axis=1), starts) / lengths
        step, curve = (self._zscores(ages, cuts).clip(-8, 8) for cuts in both)
        table = pd.DataFrame(
            {
                name: ends if self.axis.is_age else ends / self.per_year
                for name, ends in zip(self.axis.step_headings, (first, last), strict=True)
            }
        ).assign(
            lower=limits[:, 0],
            upper=limits[:, 1],
            misflagged=misflagged,
            distance=np.maximum.reduceat(np.abs(step - curve).max(axis=1), starts),
            note=list(map(self.marks, self.ages(first), self.ages(last - 1))),
        )
        return table if (table.note != "").any() else table.drop(columns="note")

    def _zscores(self, ages: Floats, cuts: Floats) -> Floats:
        """An unmeasurable cut is at the end of the measuring range."""
        finite = np.where(np.isinf(cuts), self.ends, cuts)
        return np.column_stack([self.zscore(ages, column) for column in finite.T])

    def _flagged(self, ages: Floats, cuts: Floats) -> Floats:
        return np.where(np.isinf(cuts), 0, ndtr(-OUTWARD * self._zscores(ages, self.thresholds(cuts))))
