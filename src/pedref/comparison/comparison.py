"""The result of comparing two methods."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.comparison.checks import FEWEST_CHECKED, STRAIGHTNESS, Check, run_checks
from pedref.comparison.deming import Deming
from pedref.comparison.equation import Equation
from pedref.comparison.pairs import Pairs, as_size
from pedref.comparison.passing_bablok import PassingBablok
from pedref.comparison.scatter import Scatter, describe_scatter
from pedref.comparison.uncertainty import Bootstrap, Regression, Symmetric, Uncertainty, jackknife
from pedref.errors import InputError, PedrefWarning, Quoting
from pedref.inputs import Floats, Indices, as_complete_floats, as_probability
from pedref.limits import Finding, Verdict
from pedref.limits.verdict import convergence
from pedref.results import Result, describe_left_out, format_number

TITLES = {
    "ols": "Ordinary least squares",
    "wls": "Weighted least squares",
    "deming": "Deming",
    "weighted-deming": "Weighted Deming",
    "passing-bablok": "Passing-Bablok",
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(Result):
    """The line ``y = intercept + slope * x`` between two methods. Made by `compare_methods`.

    Attributes
    ----------
    intercept, slope : float
        The constant error is the intercept; the proportional error is the slope less 1.
    method, intervals : str
        The regression that was used, and the kind of confidence interval.
    reason : str or None
        Why ``method="auto"`` chose that regression.
    notes : tuple of str
        What the reader must know.
    pairs : Pairs
        `.x` and `.y` as they were used, and their `.rows` in the caller's data.
    """

    method: str
    intervals: str
    reason: str | None
    notes: tuple[str, ...]
    pairs: Pairs
    resamples: int
    _regression: Regression
    _seed: int

    @property
    def intercept(self) -> float:
        return float(self._regression.line[0])

    @property
    def slope(self) -> float:
        return float(self._regression.line[1])

    @property
    def n(self) -> int:
        return len(self.pairs.x)

    @property
    def left_out(self) -> dict[str, int]:
        return dict(self.pairs.left_out)

    @property
    def converged(self) -> bool:
        return self._regression.converged

    @property
    def error_ratio(self) -> float | None:
        """The error variance of x over that of y, as the fit assumed; None for Passing-Bablok."""
        return self._regression.error_ratio if isinstance(self._regression, Deming) else None

    @property
    def compared_range(self) -> tuple[float, float]:
        """The lowest and highest x."""
        return float(self.pairs.x.min()), float(self.pairs.x.max())

    @property
    def residuals(self) -> Floats:
        """How far each y lies above the line."""
        return self.pairs.y - self.intercept - self.slope * self.pairs.x

    @property
    def outliers(self) -> Indices:
        """The rows, counted from 0, that the generalised ESD test marks. They are still in the fit."""
        return self.pairs.rows[self.scatter.outlying]

    @cached_property
    def scatter(self) -> Scatter:
        """The pattern of the differences, which does not depend on the regression chosen."""
        return describe_scatter(self.pairs, np.random.default_rng(self._seed))

    @cached_property
    def checks(self) -> dict[str, Check]:
        """What `check_assumptions` shows; nothing if the pairs are too few."""
        return run_checks(self.method, self.pairs, self.scatter) if self.n >= FEWEST_CHECKED else {}

    @property
    def failures(self) -> list[Finding]:
        """The findings that leave no line worth having."""
        found = convergence(self.converged)
        if self.n >= FEWEST_CHECKED and not self.pairs.related:
            found.append(Finding("unrelated", "unreliable", (), {"r": self.pairs.correlation}))
        return found

    @property
    def verdict(self) -> Verdict:
        """Doubtful if an assumption that this regression relies on is not met."""
        found = [] if self.checks else [Finding("too few pairs", "doubtful", (), {"n": self.n})]
        for name, check in self.checks.items():
            if check.matters and check.verdict == "not met":
                curved = name in STRAIGHTNESS
                found.append(
                    Finding("curved", "doubtful")
                    if curved
                    else Finding("failed check", "doubtful", (), {"check": name})
                )
        return Verdict(tuple(self.failures)).adding(found)

    @property
    def equation(self) -> Equation:
        """The line with its uncertainty and range, and without the pairs."""
        return Equation(
            intercept=self.intercept,
            slope=self.slope,
            covariance=self._uncertainty.covariance,
            valid_range=self.compared_range,
        )

    def confidence_intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Rows "intercept" and "slope"; columns estimate, standard_error, low and high.

        Passing and Bablok's analytical intervals come from ranks, and have no standard error.
        """
        level = as_probability("level", level)
        if isinstance(self._regression, PassingBablok) and self.intervals == "analytical":
            errors, bounds = np.full(2, np.nan), self._regression.rank_intervals(level)
        else:
            errors, bounds = (
                self._uncertainty.standard_errors(np.eye(2)),
                self._uncertainty.bounds(np.eye(2), level),
            )
        return pd.DataFrame(
            np.column_stack([self._regression.line, errors, bounds]),
            index=["intercept", "slope"],
            columns=["estimate", "standard_error", "low", "high"],
        )

    def bias_at(self, levels: ArrayLike, *, level: float = 0.95) -> pd.DataFrame:
        """The systematic error y - x at medical decision `levels`, with confidence intervals at `level`.

        One row per decision level; columns bias, standard_error, low, high and percent (the bias as a
        percentage of the decision level). Warns about decision levels outside the compared range.
        """
        at = as_complete_floats("levels", levels)
        if self._outside(at).any():
            low, high = self.compared_range
            where = f"The decision level {at[self._outside(at)][0]:g} is outside the compared range"
            so = "its bias assumes that the line goes on where nothing was measured."
            message = Quoting(f"{where} {low:g} to {high:g}; {so}", f"{where}; {so}")
            warnings.warn(message, PedrefWarning, stacklevel=2)
        return self._bias_table(at, level)

    def acceptance(
        self,
        levels: ArrayLike,
        *,
        allowable: float | None = None,
        allowable_percent: float | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Judge the bias at each decision level against an allowable bias, set before the experiment.

        The verdict is "acceptable" if the whole confidence interval is within the allowance, "not acceptable"
        if none of it is, and otherwise "inconclusive". Outside the compared range it is "not compared".
        Nothing is acceptable on the word of a line whose own `verdict` is not sound.
        Given both an absolute and a percentage allowance, the greater applies.
        """
        at = as_complete_floats("levels", levels)
        limit = allowable_bias(at, allowable, allowable_percent)
        table = self._bias_table(at, level)[["bias", "low", "high"]]
        low, high = table["low"].to_numpy(), table["high"].to_numpy()
        verdict = np.select(
            [
                self._outside(at),
                (low >= -limit) & (high <= limit) & (not self.verdict.troubled),
                (low > limit) | (high < -limit),
            ],
            ["not compared", "acceptable", "not acceptable"],
            "inconclusive",
        )
        return table.assign(allowable=limit, verdict=verdict)

    def table(self) -> pd.DataFrame:
        try:
            return self.confidence_intervals().dropna(axis="columns")
        except InputError as problem:
            # A handful of pairs can have a line and yet defeat resampling; the result must still print.
            columns = {"estimate": self._regression.line, "no interval": [str(problem), ""]}
            return pd.DataFrame(columns, index=["intercept", "slope"])

    def summary(self) -> list[str]:
        kept = f"Possible outliers, kept in the fit: {self.pairs.describe(self.outliers)}."
        return [
            *self.describe(shared=False),
            *([kept] if len(self.outliers) else []),
            *self.verdict.summary(),
        ]

    @property
    def shared_range(self) -> tuple[float, float]:
        """The compared range rounded outward, since each end is one sample's result."""
        low, high = self.compared_range
        sizes = np.minimum(np.abs([low or high, high or low]), high - low)
        steps = 10 ** np.floor(np.log10(sizes)) / 2
        first, last = steps * [np.ceil(low / steps[0] - 1e-9) - 1, np.floor(high / steps[1] + 1e-9) + 1]
        return float(max(first, 0) if low >= 0 else first), float(last)

    @property
    def shared_line(self) -> str:
        """The line in words, with its `shared_range`."""
        span = " to ".join(map(format_number, self.shared_range))
        return f"{Equation(intercept=self.intercept, slope=self.slope)}, for x within {span}"

    def describe(self, *, shared: bool = True) -> list[str]:
        """The line, and how it was fitted. If it is to be `shared`, no sample's result is in it."""
        exact = Equation(intercept=self.intercept, slope=self.slope, valid_range=self.compared_range)
        line = self.shared_line if shared else exact
        lines = [f"{TITLES[self.method]} regression on {self.n:,} pairs: {line}"]
        if self.reason:
            lines.append(f"Chosen because {self.reason}.")
        lines += describe_left_out(self.left_out)
        kind = f"bootstrap, {self.resamples:,} resamples" if self.intervals == "bootstrap" else self.intervals
        if self.error_ratio:
            kind += f"; error variance of x over y: {format_number(self.error_ratio)}"
        return [*lines, *self.notes, f"Confidence intervals are 95% ({kind})."]

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        if self.intervals == "jackknife":
            return jackknife(self._regression)
        if self.intervals == "analytical" and isinstance(self._regression, Deming):
            return Symmetric(self._regression, self._regression.analytical_covariance())
        # Passing and Bablok's ranks say nothing about the bias at a level, so that is always resampled.
        return Bootstrap(self._regression, self.resamples, np.random.default_rng([self._seed, 1]))

    def _outside(self, at: Floats) -> np.ndarray:
        low, high = self.compared_range
        return (at < low) | (at > high)

    def _bias_table(self, at: Floats, level: float) -> pd.DataFrame:
        contrasts = np.column_stack([np.ones_like(at), at])
        bounds = self._uncertainty.bounds(contrasts, as_probability("level", level)) - at[:, None]
        bias = self.intercept + (self.slope - 1) * at
        percent = np.divide(100 * bias, np.abs(at), out=np.full_like(at, np.nan), where=at != 0)
        return pd.DataFrame(
            np.column_stack([bias, self._uncertainty.standard_errors(contrasts), bounds, percent]),
            index=pd.Index(at, name="level"),
            columns=["bias", "standard_error", "low", "high", "percent"],
        )


def allowable_bias(levels: Floats, allowable: float | None, allowable_percent: float | None) -> Floats:
    """The greater of an absolute and a percentage allowance, at each level."""
    if allowable is None and allowable_percent is None:
        raise InputError("Give allowable (in the results' unit), allowable_percent, or both.")
    absolute = 0 if allowable is None else as_size("allowable", allowable)
    percent = 0 if allowable_percent is None else as_size("allowable_percent", allowable_percent)
    return np.maximum(absolute, percent / 100 * np.abs(levels))
