"""The one type for a reference interval, however it was obtained."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from pedref.errors import InputError
from pedref.inputs import Floats, as_complete_floats, as_probability
from pedref.limits import Censored, Limits, Verdict, limit_probabilities
from pedref.limits.reportable import reportable
from pedref.limits.verdict import STATED
from pedref.measurements.reading import MeasuringRange
from pedref.results import Result, describe_left_out, format_number

# From a confidence level to a (low, high) pair for each estimated limit, the lower limit first.
Uncertainty = Callable[[float], Sequence[Sequence[float]] | Floats]


class Bounds(NamedTuple):
    """The two ends of a confidence interval. An end that the sample cannot fix is infinite."""

    low: float
    high: float

    def __repr__(self) -> str:
        return f"{format_number(self.low)} to {format_number(self.high)}"


class ConfidenceIntervals(NamedTuple):
    """A confidence interval for each limit; None for the absent limit of a one-sided interval."""

    lower: Bounds | None
    upper: Bounds | None

    def __repr__(self) -> str:
        pairs = zip(self._fields, self, strict=True)
        return "\n".join(f"{name} limit: {bounds}" for name, bounds in pairs if bounds is not None)


@dataclass(frozen=True, repr=False, kw_only=True)
class Interval(Result):
    """A reference interval: estimated, transferred, or stated from published limits.

    Attributes
    ----------
    lower, upper : float
        The limits. The absent limit of a one-sided interval is infinite, so comparisons still work.
        A limit among "<x" or ">x" results is a `Censored` float. Text such as "<0.2" is accepted.
    coverage : float
        The share of healthy children meant to lie inside.
    method : str
        What produced the limits.
    n : int or None
        The number of results used, if known.
    left_out : mapping
        The number of results not used, by reason.
    outliers : tuple of int
        Positions in the input of results left out as codes or gross errors.
    median : float or None
        That of the healthy children, if it was estimated.
    converged : bool
    verdict : Verdict
        How far the limits can be trusted, and why.
    notes, private_notes : tuple of str
        What the reader must know. The private ones quote single results.
    uncertainty : callable or None
        Takes a confidence level and returns a (low, high) pair for each entry of `limits`. It runs only
        when `confidence_intervals` is called.

    Examples
    --------
    >>> Interval(lower=156, upper=369)
    95% reference interval: 156 to 369 (stated)
    Verdict: unchecked (the limits were given, and not estimated here).
           centile  limit
    lower      2.5    156
    upper     97.5    369
    >>> Interval(upper=5.0).side
    'upper'
    """

    lower: float = -math.inf
    upper: float = math.inf
    coverage: float = 0.95
    method: str = "stated"
    n: int | None = None
    left_out: Mapping[str, int] = field(default_factory=dict, hash=False)
    outliers: tuple[int, ...] = field(default=(), compare=False)
    median: float | None = field(default=None, compare=False)
    converged: bool = True
    verdict: Verdict = STATED
    notes: tuple[str, ...] = ()
    private_notes: tuple[str, ...] = ()
    uncertainty: Uncertainty | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "lower", _as_limit("lower", self.lower, absent=-math.inf))
        object.__setattr__(self, "upper", _as_limit("upper", self.upper, absent=math.inf))
        object.__setattr__(self, "coverage", as_probability("coverage", self.coverage))
        object.__setattr__(self, "notes", tuple(self.notes))
        if not self.limits:
            raise InputError("lower and upper are both absent; give at least one limit.")
        if self.lower > self.upper:
            raise InputError(f"lower={self.lower:g} is above upper={self.upper:g}; swap them.")

    @property
    def limits(self) -> dict[str, float]:
        """The limits that exist, by name, the lower first."""
        both = {"lower": self.lower, "upper": self.upper}
        return {name: limit for name, limit in both.items() if math.isfinite(limit)}

    @property
    def side(self) -> str:
        """Which limits exist: "both", "lower" or "upper"."""
        return "both" if len(self.limits) == 2 else next(iter(self.limits))

    @property
    def probabilities(self) -> Floats:
        """The share of healthy children below each entry of `limits`."""
        return limit_probabilities(self.coverage, self.side)

    @property
    def centiles(self) -> Floats | None:
        """The median between two centiles equally far from it, which show the skewness, if they are known."""
        known = len(self.limits) == 2 and not any(isinstance(each, Censored) for each in self.limits.values())
        return np.array([self.lower, self.median, self.upper]) if known and self.median is not None else None

    @property
    def reported(self) -> Limits:
        """The limits as a laboratory can report them."""
        limits = Limits.stated(self.lower, self.upper)
        return limits if self.n is None else limits.as_printed()

    def flag(
        self, values: ArrayLike, *, below: ArrayLike | None = None, above: ArrayLike | None = None
    ) -> NDArray[np.object_]:
        """Each result's flag: "low", "within", "high" or "cannot tell". `below` marks "<x", and `above` ">x".

        Examples
        --------
        >>> Interval(lower=0, upper=36).flag([10, 36, 37], below=[True, False, False]).tolist()
        ['within', 'within', 'high']
        """
        return np.asarray(self.reported.flag(values, below=below, above=above), dtype=object)

    def confidence_intervals(self, level: float = 0.90) -> ConfidenceIntervals:
        """How far each limit might lie from its true value: `.lower` and `.upper`, each (low, high)."""
        level = as_probability("level", level)
        if self.uncertainty is None:
            raise InputError(
                f"This interval (method={self.method!r}) has limits only, so no confidence intervals; "
                "estimate it from results to get them."
            )
        pairs = zip(self.limits, self.uncertainty(level), strict=True)
        bounds = {name: Bounds(_plain(low), _plain(high)) for name, (low, high) in pairs}
        return ConfidenceIntervals(bounds.get("lower"), bounds.get("upper"))

    def rescaled(self, intercept: float, slope: float, *, covariance: ArrayLike | None = None) -> Self:
        """The same interval on the scale `intercept + slope * result`.

        `covariance`, that of (intercept, slope), widens the confidence intervals in quadrature.
        """
        if not (0 < slope < math.inf and math.isfinite(intercept)):
            raise InputError(
                f"intercept={intercept:g}, slope={slope:g}: give finite numbers, the slope above 0."
            )
        matrix = np.zeros((2, 2)) if covariance is None else np.asarray(covariance, dtype=float)
        if matrix.shape != (2, 2):
            raise InputError(
                f"covariance has shape {matrix.shape}; give the 2 x 2 matrix of (intercept, slope)."
            )
        uncertainty = partial(_rescaled_uncertainty, self, intercept, slope, matrix)
        return replace(
            self,
            lower=_signed_like(self.lower, intercept + slope * self.lower),
            upper=_signed_like(self.upper, intercept + slope * self.upper),
            median=None if self.median is None else intercept + slope * self.median,
            uncertainty=uncertainty if self.uncertainty else None,
        )

    def table(self, level: float | None = None) -> pd.DataFrame:
        """One row per limit; with `level`, its confidence interval too. Censored numbers keep their sign."""
        columns = {"limit": list(self.limits.values())}
        if level is not None:
            bounds = [pair for pair in self.confidence_intervals(level) if pair is not None]
            columns |= {"low": [pair.low for pair in bounds], "high": [pair.high for pair in bounds]}
        censored = any(isinstance(number, Censored) for column in columns.values() for number in column)
        table = pd.DataFrame(columns, index=list(self.limits), dtype=object if censored else float)
        table.insert(0, "centile", 100 * self.probabilities)
        return table

    def summary(self) -> list[str]:
        lower, upper = format_number(self.lower), format_number(self.upper)
        span = {"both": f"{lower} to {upper}", "lower": f"from {lower}", "upper": f"up to {upper}"}[self.side]
        source = self.method if self.n is None else f"{self.method}, n = {self.n:,}"
        return [
            f"{100 * self.coverage:g}% reference interval: {span} ({source})",
            *describe_left_out(self.left_out),
            *self.notes,
            *self.private_notes,
            *self.verdict.summary(),
        ]


def reportable_confidence(uncertainty: Uncertainty, measuring_range: MeasuringRange, level: float) -> list:
    return reportable(uncertainty(level), measuring_range)


def _as_limit(name: str, limit: float | str | None, absent: float) -> float:
    if limit is None or limit == absent:
        return absent
    if isinstance(limit, str) and limit.startswith(("<", ">")):
        return Censored(as_complete_floats(name, limit[1:])[0], limit[0])
    numbers = as_complete_floats(name, limit)
    if len(numbers) != 1:
        raise InputError(f"{name} must be one number, not {len(numbers)}.")
    return _signed_like(limit, numbers[0])


def _plain(number: float) -> float:
    return _signed_like(number, number)


def _signed_like(model: object, value: float) -> float:
    return Censored(value, model.sign) if isinstance(model, Censored) else float(value)


def _rescaled_uncertainty(
    interval: Interval, intercept: float, slope: float, covariance: Floats, level: float
) -> list[tuple[float, float]]:
    confidence = interval.confidence_intervals(level)._asdict()
    pairs = []
    for name, limit in interval.limits.items():
        low, high = confidence[name]
        gradient = np.array([1.0, limit])
        margin = ndtri((1 + level) / 2) * math.sqrt(max(gradient @ covariance @ gradient, 0.0))
        centre = intercept + slope * limit
        pairs.append(
            (
                _signed_like(low, centre - math.hypot(slope * (limit - low), margin)),
                _signed_like(high, centre + math.hypot(slope * (high - limit), margin)),
            )
        )
    return pairs
