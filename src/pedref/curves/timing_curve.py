"""A curve for children who follow one course through puberty, each with a delay of their own."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pedref.curves.model_curve import NUDGE, ModelCurve
from pedref.distributions import BoxCox
from pedref.distributions.delays import NUMBERS, Delays
from pedref.errors import InputError
from pedref.inputs import Floats, Indices, Mask, as_complete_floats, as_probability

_MOST_STATIONS = 2000
_LEVELS = 200
_OUTER_LEVELS = 0.02 * (1.45 ** np.arange(1, 16) - 1)  # beyond the rest, as shares of their range
_FURTHEST = 6.0  # the z-score at which a band ends, if the data say next to nothing
_SETTLED = 3.0  # in SDs of the noise
_FAINT = 1e-6  # a station with a smaller share of the children adds nothing to a band


class _Table(NamedTuple):
    """Z-scores by age (rows) and log result (columns), to be joined by straight lines both ways."""

    ages: Floats
    logs: Floats
    zscores: Floats


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TimingCurve(ModelCurve):
    """Centiles of children who are at different points of one course. They can have two peaks at one age.

    `parameters` describe the course: the results of children with no delay. They are not the L, M and S of
    all children of an age, so no LMS formula applies to them.

    Attributes
    ----------
    delays
        The law of the children's delays. Its three numbers come last in `covariance`.
    stations
        The ages along the course over which children are spread.
    """

    delays: Delays
    stations: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (2 <= len(self.stations) <= _MOST_STATIONS and np.all(np.diff(self.stations) > 0)):
            raise InputError(f"stations must be 2 to {_MOST_STATIONS:,} rising ages.")

    @property
    def timing_sd(self) -> float:
        """The spread of timing: the SD of the children's delays, in years."""
        return self.delays.sd

    def timing_interval(self, level: float = 0.90) -> tuple[float, float]:
        """The confidence interval of `timing_sd`."""
        if self.covariance is None:
            raise InputError("This curve carries no uncertainty, so its timing has no confidence interval.")
        slopes = np.log([each.sd / self.timing_sd for each in self.delays.nudged(NUDGE)]) / NUDGE
        error = np.sqrt(slopes @ self.covariance[-len(slopes) :, -len(slopes) :] @ slopes)
        factor = float(np.exp(ndtri((1 + as_probability("level", level)) / 2) * error))
        return self.timing_sd / factor, self.timing_sd * factor

    def course(self, ages: ArrayLike, delay: float = 0.0) -> Floats:
        """The median result of children whose puberty comes `delay` years late, or early if negative."""
        reached = self.delays.reached(self._ages(ages), as_complete_floats("delay", delay))
        return self._reported(self.parameters["M"](reached.clip(*self.stations[[0, -1]])))

    def settled(self, ages: ArrayLike) -> Mask:
        """At which ages the earliest and the latest children differ little, beside the noise."""
        years, ends = self._ages(ages), self.stations[[0, -1]]
        delays = self.delays.value_at(ndtri([0.025, 0.5, 0.975]))
        reached = self.delays.reached(years, delays[:, None]).clip(*ends)
        medians = np.log(self.parameters["M"](reached))
        return np.ptp(medians, axis=0) < _SETTLED * self.parameters["S"](reached[1])

    def table(
        self, ages: ArrayLike | None = None, probabilities: ArrayLike = (0.025, 0.1, 0.5, 0.9, 0.975)
    ) -> pd.DataFrame:
        """Centiles by age."""
        ages = self.table_ages(rows=20) if ages is None else ages  # each year of puberty has its row
        return self._centile_table(self._table_ages(ages), probabilities)

    def describe(self) -> list[str]:
        return [*super().describe(), f"{self.describe_timing()} {self._describe_edf()}"]

    def describe_timing(self) -> str:
        timing = f"The timing of puberty has an SD of {self.timing_sd:.2f} years"
        if self.covariance is not None:
            timing += " (90% interval {:.2f} to {:.2f})".format(*self.timing_interval())
        return f"{timing}."

    def _headline(self) -> str:
        return "Timing curve (one course, and a delay for each child)"

    def _coefficient_count(self) -> int:
        return super()._coefficient_count() + len(NUMBERS)

    @cached_property
    def _table(self) -> _Table:
        parameters = {name: spline(self.stations[:, None]) for name, spline in self.parameters.items()}
        course = BoxCox(self.family, truncated=True, **parameters)
        # Levels are closer where many stations have their results, and stride out into the tails.
        marks = np.log(course.M) + course.S * np.linspace(-3.3, 3.3, 23)
        inner = np.unique(np.quantile(marks, np.linspace(0, 1, _LEVELS // 2)))
        by_value, by_rank = (inner - inner[0]) / np.ptp(inner), np.linspace(0, 1, len(inner))
        inner = np.interp(np.linspace(0, 2, _LEVELS), by_value + by_rank, inner)
        outer = np.ptp(inner) * _OUTER_LEVELS
        logs = np.r_[inner[0] - outer[::-1], inner, inner[-1] + outer]
        ages = np.interp(
            np.arange(3 * len(self.stations) - 2) / 3, np.arange(len(self.stations)), self.stations
        )
        shares = self.delays.shares(ages, self.stations)
        with np.errstate(over="ignore"):  # a level may be infinitely far from a station
            below, above = (np.maximum(shares @ tail, 1e-300) for tail in course.tails(np.exp(logs)))
        zscores = np.where(below < above, 1, -1) * ndtri(np.minimum(below, above))
        # Strictly rising, so that every z-score has one value.
        return _Table(ages, logs, np.maximum.accumulate(zscores, axis=1) + 1e-12 * np.arange(len(logs)))

    def _value_at(self, ages: Floats, zscores: Floats) -> Floats:
        return np.column_stack([self._paired_values(ages, np.full(len(ages), z)) for z in zscores])

    def _paired_values(self, ages: Floats, zscores: Floats) -> Floats:
        logs, rows = self._table.logs, _between(self._table.ages, ages)
        left, right = np.zeros(len(ages), dtype=np.intp), np.full(len(ages), len(logs) - 1)
        for _ in range(len(logs).bit_length()):
            middle = np.maximum((left + right) // 2, 1)
            under = self._at(rows, middle) < zscores
            left, right = np.where(under, middle, left), np.where(under, right, middle)
        low, high = self._at(rows, right - 1), self._at(rows, right)
        return np.exp(logs[right - 1] + np.diff(logs)[right - 1] * (zscores - low) / (high - low))

    def _some_zscores(self, ages: Floats, values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            left, along = _between(self._table.logs, np.log(np.maximum(values, 0)))
        rows = _between(self._table.ages, ages)
        low = self._at(rows, left)
        return low + along * (self._at(rows, left + 1) - low)

    def _at(self, rows: tuple[Indices, Floats], columns: Indices) -> Floats:
        (earlier, along), zscores = rows, self._table.zscores
        return zscores[earlier, columns] * (1 - along) + zscores[earlier + 1, columns] * along

    def _band(self, ages: Floats, zscore: float, standard_errors: float) -> tuple[Floats, Floats] | None:
        """The delta method on the z-score of the centile, which holds where the centile itself leaps."""
        if self.covariance is None:
            return None
        stations = self.stations
        some = np.unique(stations[::2].clip(*self.age_range))
        centile, shares = (
            self._paired_values(some, np.full(len(some), zscore)),
            self.delays.shares(some, stations),
        )
        age, station = np.nonzero(shares > _FAINT)
        nudged = {name: rows[:, station] for name, rows in self._nudged(stations).items()}
        # The share beyond the centile, on its own side, by nudge, age and station.
        beyond = np.zeros((len(nudged) + 1, *shares.shape))
        beyond[:, age, station] = BoxCox(self.family, truncated=True, **nudged).tails(centile[age])[
            int(zscore > 0)
        ]
        slopes = [
            (shares * (moved - beyond[0]) / NUDGE) @ spline.basis.design(stations)
            for moved, spline in zip(beyond[1:], self.parameters.values(), strict=True)
        ]
        slopes += [
            np.sum(each * beyond[0], axis=1)[:, None] for each in self.delays.share_slopes(some, stations)
        ]
        gradient = np.hstack(slopes) * np.sqrt(2 * np.pi) * np.exp(zscore**2 / 2)
        errors = np.sqrt(np.sum(gradient @ self.covariance * gradient, axis=1))
        reach = standard_errors * np.interp(ages, some, errors)
        furthest = max(_FURTHEST, abs(zscore))
        low, high = np.clip([zscore - reach, zscore + reach], -furthest, furthest)
        return self._paired_values(ages, low), self._paired_values(ages, high)


def _between(grid: Floats, points: Floats) -> tuple[Indices, Floats]:
    """The interval of the grid that holds each point, or the outermost, and how far along it the point is."""
    left = np.searchsorted(grid[1:-1], points)
    return left, (points - grid[left]) / np.diff(grid)[left]
