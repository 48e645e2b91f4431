"""Comparing curve methods on children held out of the fit, as Li et al. (2020) did."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from pedref.curves.curve import Curve
from pedref.curves.fitting import METHODS, fit_curve, holding
from pedref.curves.published import step_curve
from pedref.curves.repeats import repeat
from pedref.curves.scoring import Truth, against_truth, out_of_range, percentages
from pedref.errors import InputError, PedrefWarning
from pedref.inputs import (
    Floats,
    Mask,
    Seed,
    Span,
    as_censoring,
    as_complete_floats,
    as_floats,
    as_generator,
    as_probability,
    check_choice,
    check_same_length,
    check_same_order,
)
from pedref.intervals.tree import EITHER, partition, sex_labels
from pedref.limits.ages import rounded_outward
from pedref.measurements.children import centred_ages
from pedref.results import Result, describe_left_out

# Called as fitter(age, value, age_range=(youngest, oldest)), with below= and above= if any are censored.
Fitter = Callable[..., Curve]

FOUR_METHODS = ("windows", "radial", "lms", "bcpe")
_TRUTH_AGES = 180


def matched_split(age: ArrayLike, *, test_share: float = 0.2, rng: Seed = 0) -> Mask:
    """Mark a random share of children for testing, drawn again until their ages match those of the rest.

    The ages match when Wilcoxon's rank-sum test gives P >= 0.05.

    Examples
    --------
    >>> int(matched_split(np.linspace(1, 19, 500)).sum())
    100
    """
    ages = as_complete_floats("age", age)
    n = len(ages)
    size = round(as_probability("test_share", test_share) * n)
    if not 0 < size < n:
        raise InputError(
            f"test_share={test_share:g} of {n} children leaves one part empty; use more children."
        )
    ranks = pd.Series(ages).rank().to_numpy() - (n + 1) / 2
    spread = ranks.std() * np.sqrt(size * (n - size) / (n - 1))
    generator = as_generator(rng)
    while True:  # ends: at least three draws in four pass, by Chebyshev's inequality
        test = generator.permutation(n) < size
        if spread == 0 or 2 * ndtr(-abs(ranks[test].sum()) / spread) >= 0.05:
            return test


def tree_steps(
    age: ArrayLike,
    value: ArrayLike,
    *,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    exact_ages: bool = False,
    age_range: Span | None = None,
) -> Curve:
    """The discrete intervals of `partition` as a curve, to compare with continuous ones.

    Examples
    --------
    >>> age = np.linspace(0, 9.99, 1000)
    >>> tree_steps(age, np.where(age < 4, 20, 30) + np.random.default_rng(0).normal(0, 2, 1000)).ages
    array([0., 4.])
    """
    steps = partition(age, value, below=below, above=above, exact_ages=exact_ages).table()
    youngest, oldest = age_range or (steps.age_from.iloc[0], steps.age_to.iloc[-1])
    cells = steps[["lower", "upper"]].to_numpy(object)
    signs = np.vectorize(lambda limit: getattr(limit, "sign", ""))(cells)
    limits, under, over = cells.astype(float), signs == "<", signs == ">"
    # A limit of "<x" or ">x" goes just beyond the measuring range, where it flags nobody.
    floor, ceiling = limits.min(), limits.max()
    limits[under], limits[over] = floor - 1e-6 * (1 + abs(floor)), ceiling + 1e-6 * (1 + abs(ceiling))
    curve = step_curve([youngest, *steps.age_from[1:], oldest], lower=limits[:, 0], upper=limits[:, 1])
    return replace(curve, measuring_range=(floor if under.any() else None, ceiling if over.any() else None))


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """How each method did on held-out children.

    Attributes
    ----------
    counts : DataFrame
        One row per split, sex, method and year of age: the test children (n), and those below and above.
    misses : DataFrame or None
        With a known truth, one row per split, sex, method and age: see `against_truth`.
    fits : DataFrame
        One row per fit: the number of gross errors that it left out, and its `failure` if it was refused or
        did not converge. Failed fits are not in `counts` or `misses`. Test children are never left out.
    """

    counts: pd.DataFrame
    misses: pd.DataFrame | None
    fits: pd.DataFrame
    n: int
    splits: int
    coverage: float
    left_out: dict[str, int]

    def table(self) -> pd.DataFrame:
        """The percentages out of range by sex and method, and the SD of their total between splits."""
        table = percentages(self._totals("sex", "method"))
        by_split = percentages(self._totals("sex", "method", "split"))["% outside"]
        return table.assign(SD=by_split.groupby(["sex", "method"]).std()).round(2)

    def by_age(self) -> pd.DataFrame:
        """The percentages out of range by sex, method and completed year of age."""
        return percentages(self._totals("sex", "method", "year"))

    def errors(self, edge: float = 1.0) -> pd.DataFrame:
        """The mean error in local SDs, with the youngest and oldest `edge` years shown apart."""
        if self.misses is None:
            raise InputError("Errors need the true centiles; pass truth= to validate_curves.")
        return errors_by_part(self.misses, by=["sex", "method"], edge=edge)

    def summary(self) -> list[str]:
        failed = self.fits.dropna().groupby("method").failure.agg(["size", "first"])
        tail = 50 * (1 - self.coverage)
        screened = self.fits.gross_errors.max()
        return [
            f"{self.splits} splits of {self.n:,} children; each tail should be {tail:g}%.",
            *describe_left_out(self.left_out),
            *[f"Each fit left out up to {screened} gross errors."] * bool(screened),
            *(f"{method} failed in {count} fits: {reason}" for method, count, reason in failed.itertuples()),
        ]

    def _totals(self, *keys: str) -> pd.DataFrame:
        return self.counts.groupby(list(keys), sort=False)[["n", "below", "above"]].sum()


def errors_by_part(misses: pd.DataFrame, *, by: Sequence[str], edge: float = 1.0) -> pd.DataFrame:
    """Average the column `error` over all of the column `age`, and over its two ends and its middle."""
    young, old = misses.age < misses.age.min() + edge, misses.age > misses.age.max() - edge
    parts = {
        "all ages": misses,
        "youngest": misses[young],
        "middle": misses[~young & ~old],
        "oldest": misses[old],
    }
    return pd.DataFrame(
        {name: rows.groupby(list(by), sort=False).error.mean() for name, rows in parts.items()}
    )


def validate_curves(
    age: ArrayLike,
    value: ArrayLike,
    *,
    sex: ArrayLike | None = None,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    methods: Sequence[str] | Mapping[str, str | Fitter] = FOUR_METHODS,
    splits: int = 100,
    test_share: float = 0.2,
    coverage: float = 0.95,
    truth: Truth | Mapping[str, Truth] | None = None,
    exact_ages: bool = False,
    rng: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Validation:
    """Fit each method to most of the children of each sex, and count how many of the rest it flags.

    All splits reuse one sample, so more splits remove the luck of the split, not that of the sample.

    Parameters
    ----------
    below, above
        True where the result was reported as "<value" or ">value". A function among the `methods` is then
        given these too.
    methods : sequence or mapping
        Names known to `fit_curve`, or "steps" for `tree_steps`. A mapping gives each method a label, and may
        hold functions, called as `function(age, value, age_range=...)`, that return a Curve.
    truth : optional
        For simulated children, their true centiles; by sex, if `sex` is given.
    n_jobs, progress
        See `repeat`.

    Examples
    --------
    >>> from pedref.simulate.healthy import healthy_children
    >>> boys = healthy_children(1000, sex="M", age_range=(1, 19))
    >>> validate_curves(boys.age, boys.urea, methods=["lms", "steps"], splits=2).table().shape
    (2, 4)
    """
    check_same_order(age=age, value=value, sex=sex, below=below, above=above)
    ages, values = as_floats("age", age), as_floats("value", value)
    check_same_length(age=ages, value=values)
    ages = centred_ages(ages, exact_ages)[0]
    under, over = as_censoring(below, above, len(values))
    sexes = sex_labels(sex, ages)
    complete = ~(np.isnan(ages) | np.isnan(values) | pd.isna(sexes))
    if isinstance(methods, str):
        methods = [methods]
    named = methods if isinstance(methods, Mapping) else dict(zip(methods, methods, strict=True))
    if not named or not complete.any():
        raise InputError(
            "Nothing to validate: give at least one method, and children with an age and a value."
        )
    groups = []
    for label in sorted(set(sexes[complete])):
        rows = complete & (sexes == label)
        censored = {"below": under[rows], "above": over[rows]} if (under | over)[rows].any() else {}
        groups.append(_Group(label, ages[rows], values[rows], censored, _truth_for(label, truth)))

    job = partial(
        _one_split,
        groups,
        {label: fitter_of(each, coverage) for label, each in named.items()},
        test_share,
        coverage,
    )
    with warnings.catch_warnings():  # splits run in threads could otherwise leave their filter behind
        outcomes = repeat(job, splits, rng=rng, n_jobs=n_jobs, progress=progress)
    counts, misses, fits = (
        {
            (split, *key): entry
            for split, outcome in enumerate(outcomes)
            for key, entry in outcome[part].items()
        }
        for part in range(3)
    )
    keys = ["split", "sex", "method"]
    if not counts:
        raise InputError(f"No method could be fitted. {next(iter(fits.values()))[1]}")
    return Validation(
        counts=pd.concat(counts, names=keys).reset_index(),
        misses=pd.concat(misses, names=keys).reset_index() if misses else None,
        fits=pd.DataFrame(
            [key + fit for key, fit in fits.items()], columns=[*keys, "gross_errors", "failure"]
        ),
        n=int(complete.sum()),
        splits=splits,
        coverage=coverage,
        left_out={"missing": int((~complete).sum())},
    )


@dataclass(frozen=True, eq=False)
class _Group:
    sex: str
    age: Floats
    value: Floats
    censored: Mapping[str, Mask]
    truth: Truth | None

    def signs(self, rows: Mask) -> dict[str, Any]:
        return {side: marked[rows] for side, marked in self.censored.items()}


def _truth_for(sex: str, truth: Truth | Mapping[str, Truth] | None) -> Truth | None:
    if truth is None or (sex == EITHER and not isinstance(truth, Mapping)):
        return truth
    if not isinstance(truth, Mapping) or sex not in truth:
        raise InputError(f"truth has no entry for sex {sex!r}; give a mapping from each sex to its centiles.")
    return truth[sex]


def fitter_of(method: str | Fitter, coverage: float) -> Fitter:
    """The function that fits a named method, so that its curve has limits of this coverage."""
    if callable(method):
        return method
    check_choice("methods", method, (*METHODS, "steps"))
    if method == "steps":
        return partial(tree_steps, exact_ages=True)
    return partial(fit_curve, method=method, exact_ages=True, **holding(method, coverage))


def _one_split(
    groups: list[_Group],
    fitters: dict[str, Fitter],
    test_share: float,
    coverage: float,
    rng: np.random.Generator,
) -> tuple[dict, dict, dict]:
    """The counts, misses and fits of one split, by sex and method."""
    counts, misses = {}, {}
    fits: dict[tuple[str, str], tuple[int, str | None]] = {}
    for group in groups:
        test = matched_split(group.age, test_share=test_share, rng=rng)
        # Every fit must reach the youngest and oldest test child, or the edges would escape the test.
        age_range = rounded_outward(np.sort(group.age))
        for method, fitter in fitters.items():
            key = group.sex, method
            try:
                # What the fits would warn of a hundred times over goes into the summary.
                with warnings.catch_warnings(action="ignore", category=PedrefWarning):
                    curve = fitter(
                        group.age[~test], group.value[~test], age_range=age_range, **group.signs(~test)
                    )
            except InputError as refusal:
                fits[key] = 0, str(refusal)
                continue
            fits[key] = len(curve.outliers), None if curve.converged else "It did not converge."
            if not curve.converged:
                continue
            counts[key] = out_of_range(
                curve,
                group.age[test],
                group.value[test],
                coverage=coverage,
                exact_ages=True,
                **group.signs(test),
            ).counts
            if group.truth is not None:
                ages = np.linspace(*age_range, 2 * _TRUTH_AGES + 1)[1::2]
                misses[key] = against_truth(curve, group.truth, ages, coverage=coverage)
    return counts, misses, fits
