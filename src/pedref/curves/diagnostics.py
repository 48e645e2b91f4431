"""Checks of a fitted curve. If it is right, the children's z-scores are standard normal at every age."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from pedref.curves.curve import Curve, centile_name
from pedref.curves.judging import drawn_zscores
from pedref.curves.model_curve import ModelCurve
from pedref.curves.sample import checked
from pedref.errors import InputError
from pedref.inputs import Floats, Seed, as_complete_floats, as_generator, as_probabilities
from pedref.measurements import measure
from pedref.measurements.axis import AGE, Axis
from pedref.results import Result, describe_left_out

_MOMENTS = ("mean", "variance", "skewness", "kurtosis")
_SMALLEST_GROUP = 20
_SHAPIRO_LIMIT = 5000


@dataclass(frozen=True, eq=False)
class Residuals:
    """Children's z-scores on a curve, in order of age, with the curve's effective degrees of freedom."""

    age: Floats
    z: Floats
    edf: Mapping[str, float]
    left_out: Mapping[str, int]
    axis: Axis = AGE

    def groups(self, count: int) -> Iterator[tuple[str, Floats]]:
        """Up to `count` age groups of about equal size, each with its label. Equal ages stay together."""
        if not 1 <= count <= len(self.z) // _SMALLEST_GROUP:
            most = len(self.z) // _SMALLEST_GROUP
            raise InputError(f"groups={count} must be from 1 to {most}, to keep {_SMALLEST_GROUP} in each.")
        cuts = [0]
        for cut in np.searchsorted(self.age, self.age[np.arange(1, count) * len(self.age) // count]):
            if cut - cuts[-1] >= _SMALLEST_GROUP:
                cuts.append(cut)
        for start, stop in pairwise([*cuts, len(self.age)]):
            yield self.axis.describe([(self.age[start], self.age[stop - 1])], named=False), self.z[start:stop]

    def usual_groups(self, most: int) -> int:
        return int(np.clip(len(self.z) // 50, 1, most))


def residuals(
    curve: Curve,
    age: ArrayLike,
    value: ArrayLike,
    *,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    exact_ages: bool = False,
    rng: Seed = 0,
) -> Residuals:
    """Z-scores for checking a curve. Rows that it does not cover are left out and counted.

    A rounded or censored result gets a z-score drawn from the range that it could have, so that rounding
    and piles are not mistaken for misfit.

    Examples
    --------
    >>> from pedref.curves import cdc_curve
    >>> curve, ages = cdc_curve("height", "F"), np.linspace(3, 18, 1000)
    >>> simulated = curve.distribution(ages).sample()
    >>> round(float(residuals(curve, ages, simulated).z.std()), 1)
    1.0
    """
    if not isinstance(curve, ModelCurve):
        raise InputError(f"A {curve.method} curve has no distribution to check; count out-of-range results.")
    sample = measure(value, age=age, below=below, above=above, exact_ages=exact_ages, axis=curve.axis)
    sample = checked(
        sample.without(~curve.covers(sample.age), f"outside the curve's {curve.axis.range_name}")
    )
    z = drawn_zscores(curve, sample, rng)
    possible = np.isfinite(z)
    sample = sample.without(~possible, "impossible under the curve")
    return Residuals(sample.age, z[possible], curve.edf, sample.left_out, curve.axis)


@dataclass(frozen=True, repr=False, eq=False)
class QStatistics(Result):
    """`groups` holds a normal deviate for each moment in each age group; `tests` sums their squares."""

    groups: pd.DataFrame
    tests: pd.DataFrame
    left_out: Mapping[str, int]
    axis: Axis = AGE

    def table(self) -> pd.DataFrame:
        return self.tests

    def summary(self) -> list[str]:
        groups = f"{len(self.groups)} {self.axis.name} groups"
        headline = f"Q statistics for {self.groups.n.sum():,} z-scores in {groups}."
        return [headline, *describe_left_out(self.left_out)]


def q_statistics(scores: Residuals, *, groups: int | None = None) -> QStatistics:
    """Royston and Wright's tests that the z-scores' first four moments are normal in every age group.

    By default there are enough groups to leave the test of the mean some degrees of freedom. With too few,
    its p-value is NaN.

    Examples
    --------
    >>> scores = Residuals(np.linspace(1, 18, 600), np.random.default_rng(0).normal(size=600), {}, {})
    >>> q_statistics(scores).groups.shape
    (10, 5)
    """
    edf = {name: scores.edf.get(name, 0.0) for name in ("M", "S", "L", "tau")}
    count = scores.usual_groups(max(10, round(edf["M"]) + 8)) if groups is None else groups
    rows = {label: (len(z), *_deviates(z)) for label, z in scores.groups(count)}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["n", *_MOMENTS]).rename_axis(
        scores.axis.spans_heading
    )
    q = (table[list(_MOMENTS)] ** 2).sum()
    freedom = len(table) - np.array([edf["M"], (edf["S"] + 1) / 2 if edf["S"] else 0, edf["L"], edf["tau"]])
    return QStatistics(
        table,
        pd.DataFrame({"Q": q, "df": freedom, "p": special.chdtrc(freedom, q)}),
        scores.left_out,
        scores.axis,
    )


def _deviates(z: Floats) -> tuple[float, float, float, float]:
    from scipy import stats  # slow to load

    spread = 2 / (9 * (len(z) - 1))  # the variance of the cube root of a sample variance
    variance = (np.var(z) ** (1 / 3) - 1 + spread) / np.sqrt(spread)
    return np.sqrt(len(z)) * z.mean(), variance, stats.skewtest(z).statistic, stats.kurtosistest(z).statistic


def observed_centiles(
    scores: Residuals, *, probabilities: ArrayLike = (0.025, 0.1, 0.5, 0.9, 0.975), groups: int | None = None
) -> pd.DataFrame:
    """The percentage of children at or below each centile, by age group and over all ages.

    Examples
    --------
    >>> scores = Residuals(np.linspace(1, 18, 600), np.random.default_rng(0).normal(size=600), {}, {})
    >>> round(observed_centiles(scores).loc["all", "P50"], -1).item()
    50.0
    """
    chosen = as_probabilities("probabilities", probabilities)
    parts = [*scores.groups(scores.usual_groups(6) if groups is None else groups), ("all", scores.z)]
    rows = {
        label: (len(z), *100 * np.mean(z[:, None] <= special.ndtri(chosen), axis=0)) for label, z in parts
    }
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=["n", *map(centile_name, chosen)]
    ).rename_axis(scores.axis.spans_heading)


def worm(z: ArrayLike) -> pd.DataFrame:
    """A Q-Q plot with its diagonal laid flat: `deviation` against `expected`.

    `margin` is the pointwise 95% band. In `cubic`, a fitted trend, the offset, tilt, bow and S-shape show
    misfit in the mean, variance, skewness and kurtosis.

    Examples
    --------
    >>> worm(np.random.default_rng(0).normal(size=200)).columns.tolist()
    ['expected', 'deviation', 'margin', 'cubic']
    """
    ordered = np.sort(as_complete_floats("z", z))
    shares = (np.arange(len(ordered)) + 0.5) / len(ordered)
    expected = special.ndtri(shares)
    deviation = ordered - expected
    margin = (
        special.ndtri(0.975)
        * np.sqrt(shares * (1 - shares) / len(ordered))
        / (np.exp(-(expected**2) / 2) / np.sqrt(2 * np.pi))
    )
    cubic = np.polynomial.Polynomial.fit(expected, deviation, 3)(expected)
    return pd.DataFrame({"expected": expected, "deviation": deviation, "margin": margin, "cubic": cubic})


def normality_tests(values: ArrayLike, *, rng: Seed = 0) -> pd.DataFrame:
    """Skewness, excess kurtosis (positive for heavy tails) and Shapiro-Wilk's W, each with a p-value.

    Shapiro-Wilk's p-value holds up to 5,000 values, so more are sampled; the column `n` shows it.

    Examples
    --------
    >>> normality_tests(np.random.default_rng(0).lognormal(0, 0.5, 300)).p.round(4).tolist()
    [0.0, 0.0, 0.0]
    """
    from scipy import stats  # slow to load

    numbers = as_complete_floats("values", values)
    n = len(numbers)
    if n < _SMALLEST_GROUP or np.ptp(numbers) == 0:
        raise InputError(f"values has {n} numbers; the tests need {_SMALLEST_GROUP} that are not all equal.")
    skew_error = np.sqrt(6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3)))
    kurtosis_error = 2 * skew_error * np.sqrt((n * n - 1) / ((n - 3) * (n + 5)))
    some = as_generator(rng).permutation(numbers)[:_SHAPIRO_LIMIT]
    shapiro = stats.shapiro(some)
    rows = {
        "skewness": (n, stats.skew(numbers, bias=False), skew_error, stats.skewtest(numbers).pvalue),
        "excess kurtosis": (
            n,
            stats.kurtosis(numbers, bias=False),
            kurtosis_error,
            stats.kurtosistest(numbers).pvalue,
        ),
        "Shapiro-Wilk W": (len(some), shapiro.statistic, np.nan, shapiro.pvalue),
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["n", "estimate", "SE", "p"])


def gaic_table(curves: Mapping[str, ModelCurve], *, penalty: float = 3.0) -> pd.DataFrame:
    """Named fits to the same results, best first, by GAIC = deviance + penalty * edf.

    Examples
    --------
    >>> from pedref import fit_curve
    >>> simulated = np.random.default_rng(0).lognormal(0, 0.4, 300)
    >>> fits = {f"L = {L}": fit_curve(5, simulated, method="lms", L=L) for L in (1, 0)}
    >>> gaic_table(fits).index.tolist()
    ['L = 0', 'L = 1']
    """
    if len({curve.n for curve in curves.values()}) != 1:
        sizes = ", ".join(f"{name}: {curve.n}" for name, curve in curves.items())
        raise InputError(f"curves must be fitted to the same results, but their sizes are ({sizes}).")
    rows = {
        name: (curve.gaic(0), sum(curve.edf.values()), curve.gaic(penalty)) for name, curve in curves.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["deviance", "edf", "GAIC"]).sort_values(
        "GAIC"
    )
    return table.assign(behind=table.GAIC - table.GAIC.min())
