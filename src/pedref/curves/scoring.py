"""How well one curve's limits do: on other healthy children, and against a known truth."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtrik, ndtr, ndtri

from pedref.curves.curve import Curve
from pedref.errors import InputError
from pedref.inputs import (
    MAX_AGE,
    Floats,
    as_complete_floats,
)
from pedref.limits import limit_probabilities
from pedref.limits.ages import round_ages
from pedref.limits.reportable import HIGH, LOW
from pedref.measurements import measure
from pedref.results import Result, describe_left_out


class Truth(Protocol):
    """A distribution known at every age, such as `TrueCentiles` or a `DistributionCurve`."""

    def quantile(self, ages: ArrayLike, probabilities: ArrayLike) -> Floats: ...

    def zscore(self, ages: ArrayLike, values: ArrayLike) -> Floats: ...


@dataclass(frozen=True, repr=False, eq=False)
class OutOfRange(Result):
    """Children beyond each limit. `counts` has the columns n, below and above for each year of age."""

    counts: pd.DataFrame
    coverage: float
    left_out: dict[str, int]

    @property
    def below(self) -> float:
        """The share below the lower limit, over all ages."""
        return float(self.counts.below.sum() / self.counts.n.sum())

    @property
    def above(self) -> float:
        """The share above the upper limit, over all ages."""
        return float(self.counts.above.sum() / self.counts.n.sum())

    def table(self) -> pd.DataFrame:
        return self.counts[["n"]].join(percentages(self.counts))

    def summary(self) -> list[str]:
        return [
            f"Of {self.counts.n.sum():,} children, {self.below:.1%} are below and {self.above:.1%} above; "
            f"{(1 - self.coverage) / 2:.1%} should be each.",
            *describe_left_out(self.left_out),
        ]


def out_of_range(
    curve: Curve,
    age: ArrayLike,
    value: ArrayLike,
    *,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    coverage: float = 0.95,
    exact_ages: bool = False,
) -> OutOfRange:
    """Count the results that `curve.flag` calls low and high, by completed year of age.

    Along another axis, they are counted in about a dozen round bands.

    Examples
    --------
    >>> from pedref.curves import step_curve
    >>> out_of_range(step_curve([0, 5], lower=[2], upper=[8]), [1, 1, 3, 3], [1, 2, 8, 5]).below
    0.25
    """
    sample = measure(value, age=age, below=below, above=above, exact_ages=exact_ages, axis=curve.axis)
    sample = sample.without(~curve.has_limits(sample.age), f"outside the curve's {curve.axis.range_name}")
    if not len(sample):
        raise InputError(
            f"No child with a value is within the curve's {curve.axis.describe([curve.age_range])}."
        )
    limits = curve.limits(sample.age, coverage)
    flags = limits.flag(sample.value, below=sample.marked_below, above=sample.marked_above)
    starts = np.arange(MAX_AGE + 1) if curve.axis.is_age else round_ages(curve.age_range, curve.axis)[:-1]
    years, rows = np.unique(
        starts[np.searchsorted(starts[1:], sample.age, side="right")], return_inverse=True
    )
    marks = {"n": slice(None), "below": flags == LOW, "above": flags == HIGH}
    counts = {name: np.bincount(rows[marked], minlength=len(years)) for name, marked in marks.items()}
    return OutOfRange(
        pd.DataFrame(
            counts, pd.Index(years, name="year" if curve.axis.is_age else curve.axis.step_headings[0])
        ),
        coverage,
        sample.left_out,
    )


def against_truth(curve: Curve, truth: Truth, ages: ArrayLike, *, coverage: float = 0.95) -> pd.DataFrame:
    """At each age, the true percentages beyond the curve's limits, and the limits' error.

    The error is the mean distance of the two limits from the true ones, in local SDs: one local SD is the
    change in the result per unit of z-score at that limit. An error of 0.1 turns 2.5% into 2.0% or 3.1%.

    Examples
    --------
    >>> from pedref.curves import step_curve
    >>> from pedref.simulate.healthy import TrueCentiles
    >>> caliper = step_curve([1, 10], lower=[156], upper=[369])
    >>> against_truth(caliper, TrueCentiles("alp", "F"), [1, 5]).round(1).columns.tolist()
    ['below', 'above', 'error']
    """
    years = as_complete_floats("ages", ages)
    probabilities = limit_probabilities(coverage, "both")
    limits, true_limits = curve.quantile(years, probabilities), truth.quantile(years, probabilities)
    local_sd = (truth.quantile(years, ndtr(ndtri(probabilities) + 0.001)) - true_limits) / 0.001
    columns = {
        "below": 100 * ndtr(truth.zscore(years, limits[:, 0])),
        "above": 100 * ndtr(-truth.zscore(years, limits[:, 1])),
        "error": np.mean(np.abs(limits - true_limits) / local_sd, axis=1),
    }
    return pd.DataFrame(columns, pd.Index(years, name=curve.axis.heading))


def by_chance(target: ArrayLike, children: ArrayLike) -> tuple[Floats, Floats]:
    """The least and the most that chance makes of a percentage, at least 19 times in 20.

    Examples
    --------
    >>> by_chance(5, [100])
    (array([1.]), array([10.]))
    """
    sizes, share = np.maximum(np.asarray(children, dtype=float), 1), np.asarray(target, dtype=float) / 100

    def quantile(tail: float) -> Floats:
        """The binomial's, without scipy.stats, which is slow to load."""
        return np.where((1 - share) ** sizes >= tail, 0, 100 * np.ceil(bdtrik(tail, sizes, share)) / sizes)

    return quantile(0.025), quantile(0.975)


def percentages(counts: pd.DataFrame) -> pd.DataFrame:
    """From the columns n, below and above to the percentages below, above and outside."""
    shares = {"% below": counts.below, "% above": counts.above, "% outside": counts.below + counts.above}
    return 100 * pd.DataFrame(shares).div(counts.n, axis=0)
