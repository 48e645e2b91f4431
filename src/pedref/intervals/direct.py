"""A reference interval from the results of healthy children, after CLSI EP28."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pedref.errors import InputError, Quoting, option
from pedref.inputs import (
    Floats,
    Seed,
    as_floats,
    check_choice,
    draw_seed,
)
from pedref.intervals.interval import Interval, Uncertainty, reportable_confidence
from pedref.intervals.outliers import dixon_reed_outliers
from pedref.intervals.parametric import NormalModel
from pedref.intervals.ranks import bootstrap_weights, rank_confidence, rank_weights, ranked, smallest_sample
from pedref.intervals.robust import RobustModel
from pedref.limits import Finding, Verdict, checks, limit_probabilities
from pedref.limits.reportable import reportable
from pedref.limits.verdict import convergence
from pedref.measurements import Measurements, measure

METHODS = ("auto", "rank", "robust", "parametric", "bootstrap")

_SMALLEST_SAMPLE = 20
_LARGEST_TESTED = 5000  # beyond this the Shapiro-Wilk test is not calibrated, and ranks are precise
# A model must earn its place against the ranks, so the bar is far above the usual 0.05.
_GOOD_FIT = 0.2
_POOR_FIT = 0.05
_CUSTOMARY_SIZE = 120


class _Estimate(NamedTuple):
    method: str
    limits: list[float]
    uncertainty: Uncertainty
    notes: list[str]
    converged: bool = True


def direct_interval(
    values: ArrayLike,
    *,
    method: str = "auto",
    coverage: float = 0.95,
    side: str = "both",
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    power: float | None = None,
    rng: Seed = 0,
) -> Interval:
    """Estimate a reference interval from one result for each of a group of healthy children.

    Parameters
    ----------
    values : array-like
        The results. Missing ones, and codes such as -1 or 9999, are left out and counted.
    method : {"auto", "rank", "robust", "parametric", "bootstrap"}
        "rank" interpolates at ranks p(n + 1), and "bootstrap" is the exact mean of that over all resamples;
        both need 39 results for a 95% interval. "parametric" fits a normal distribution on the Box-Cox scale,
        and "robust" is Horn's biweight method; both need 20. "auto" is parametric where that model
        fits well, and otherwise rank, or robust if there are too few results to rank. It alone leaves out
        gross errors, which a wide gap cuts off from all other results. Its
        confidence intervals come from ranks whenever there are enough results (119 by default).
    coverage : float
        The share of healthy children between the limits.
    side : {"both", "lower", "upper"}
        With one limit, all of `1 - coverage` lies beyond it.
    below, above : array-like of bool, optional
        Results reported as "<x" or ">x", whose value is x. The robust method cannot use them.
    power : float, optional
        Fix the Box-Cox power of "parametric" or "robust": 1 for no transform, 0 for logarithms.
    rng : int or Generator
        For the robust method's bootstrap confidence intervals.

    Examples
    --------
    >>> interval = direct_interval(np.arange(1, 200), method="rank")
    >>> interval.lower, interval.upper
    (5.0, 195.0)
    >>> interval.confidence_intervals()
    lower limit: 2 to 10
    upper limit: 190 to 198
    """
    sample = measure(values, below=below, above=above)
    sample = sample.screened() if method == "auto" else sample
    interval = direct_interval_of(sample, method, coverage=coverage, side=side, power=power, rng=rng)
    interval.verdict.warn()
    if interval.outliers:
        found = as_floats("values", values)[list(interval.outliers)]
        note = f"Check the codes and gross outliers: {_listed(found)}."
        return replace(interval, private_notes=(note, *interval.private_notes))
    return interval


def direct_interval_of(
    sample: Measurements,
    method: str,
    *,
    coverage: float = 0.95,
    side: str = "both",
    power: float | None = None,
    rng: Seed = 0,
) -> Interval:
    """`direct_interval`, for results that have been read. It warns of nothing."""
    check_choice("method", method, METHODS)
    probabilities = limit_probabilities(coverage, side)
    if power is not None and method not in ("parametric", "robust"):
        raise InputError(
            f"power={power!r} has no use with method={method!r}; choose 'parametric' or 'robust'."
        )
    if sample.weight_kind is not None:
        if method not in ("auto", "rank", "bootstrap"):
            raise InputError(f"{option('method', method)} takes no weights; use {option('method', 'rank')}.")
        method = "rank" if method == "auto" else method
    _check_size(sample, method, probabilities)
    if method == "auto":
        estimate = _automatic(sample, probabilities, rng)
    elif method == "parametric":
        estimate = _parametric(sample, probabilities, power)[0]
    elif method == "robust":
        estimate = _robust(sample, probabilities, power, rng)
    else:
        estimate = _ranked(sample, probabilities, method)
    if not _plausible(estimate, sample):
        raise InputError(
            f"The {estimate.method} model does not fit these values: it puts a limit off the end of the "
            f"scale. Look for outliers, or use {option('method', 'rank')} with "
            f"{smallest_sample(probabilities)} or more results."
        )
    extreme = sample.value[dixon_reed_outliers(sample.value)]
    return Interval(
        lower=-math.inf if side == "upper" else estimate.limits[0],
        upper=math.inf if side == "lower" else estimate.limits[-1],
        coverage=coverage,
        method=estimate.method,
        n=len(sample),
        left_out=sample.left_out,
        outliers=sample.outliers,
        median=float(
            np.median(sample.value)
            if sample.weight_kind is None
            else np.quantile(sample.value, 0.5, weights=sample.weight, method="inverted_cdf")
        ),
        converged=estimate.converged,
        verdict=_judge(estimate, sample, probabilities),
        notes=(*estimate.notes, *sample.notes),
        private_notes=(_describe_extremes(extreme),) if len(extreme) else (),
        uncertainty=estimate.uncertainty,
    )


def _judge(estimate: _Estimate, sample: Measurements, probabilities: Floats) -> Verdict:
    some = checks.thinned(sample)
    found = [*convergence(estimate.converged), *checks.losses(sample), *checks.two_peaks(some)]
    # Further centiles need more children for the precision, in SDs, that 120 give to the 2.5th.
    variances = [each * (1 - each) * np.exp(ndtri(each) ** 2) for each in (probabilities[0], 0.025)]
    needed = round(_CUSTOMARY_SIZE * max(variances[0] / variances[1], 1))
    if sample.size < needed:
        found.append(Finding("small sample", "doubtful", (), {"n": sample.size, "needed": needed}))
    if estimate.method in ("parametric", "robust") and not (some.below | some.above).any():
        # A model's limit must have about its share of the results beyond it. Only their sides count here.
        unrounded = some.value + some.step * np.random.default_rng(0).uniform(-0.5, 0.5, len(some))
        sides = np.r_[-np.inf, np.zeros(len(probabilities) - 1), np.inf]
        found += checks.misfit(sides[np.searchsorted(estimate.limits, unrounded)], probabilities)
    return Verdict(tuple(found))


def _check_size(sample: Measurements, method: str, probabilities: Floats) -> None:
    n, needed = sample.size, smallest_sample(probabilities)
    remedy = "collect more, or lower coverage"
    if method in ("rank", "bootstrap"):
        remedy += f", or use {option('method', 'auto')}"
    else:
        # A model may reach a little beyond the sample: to where half a result is expected outside.
        needed = max(_SMALLEST_SAMPLE, (needed + 1) // 2)
    if n < needed:
        centiles = " and ".join(f"{100 * probability:g}" for probability in probabilities)
        raise InputError(
            f"values has {n} results, but {method!r} needs {needed:,} for centile {centiles}; {remedy}."
        )
    if np.ptp(sample.value) == 0 and not sample.marked.any():
        raise InputError(f"values are all {sample.value[0]:g}; an interval needs results that vary.")


def _automatic(sample: Measurements, probabilities: Floats, rng: Seed) -> _Estimate:
    n, censored = len(sample), (sample.below | sample.above).any()
    rankable = n >= smallest_sample(probabilities)
    if sample.marked.any() and not rankable:
        raise InputError(
            f"values has {n:,} results: too few to rank, and a model cannot be checked on these. Collect "
            f"{smallest_sample(probabilities):,}, or accept the assumption with "
            f"{option('method', 'parametric')}."
        )
    if rankable and (censored or n > _LARGEST_TESTED):
        estimate = _ranked(sample, probabilities, "rank")
        reason = "ranks need no model for censored results" if censored else "the sample is large"
    else:
        estimate, fit = _parametric(sample, probabilities, None)
        if censored:
            reason = "there are too few results to rank, and some are at the end of the scale"
        elif fit > (_GOOD_FIT if rankable else _POOR_FIT) and _plausible(estimate, sample):
            reason = f"the transformed results look normal (Shapiro-Wilk {_p_value(fit)})"
            estimate = estimate._replace(
                uncertainty=partial(_cautious_confidence, estimate, sample, probabilities)
            )
        else:
            reason = f"a normal model is in doubt even after Box-Cox (Shapiro-Wilk {_p_value(fit)})"
            if rankable:
                estimate = _ranked(sample, probabilities, "rank")
            else:
                estimate = _robust(sample, probabilities, None, rng)
                reason += ", and there are too few results to rank"
    return estimate._replace(notes=[f"Chose {estimate.method}: {reason}.", *estimate.notes])


def _ranked(sample: Measurements, probabilities: Floats, method: str) -> _Estimate:
    weights = rank_weights if method == "rank" else bootstrap_weights
    limits = [ranked(sample, weights(sample.size, probability)) for probability in probabilities]
    return _Estimate(method, limits, partial(rank_confidence, sample, probabilities, limits), [])


def _parametric(sample: Measurements, probabilities: Floats, power: float | None) -> tuple[_Estimate, float]:
    """The estimate, and the P value of normality (NaN where it cannot be tested)."""
    from scipy.stats import shapiro  # slow to load

    censored = sample.below | sample.above
    measured = sample.value[~censored]
    if censored.any() and (len(measured) < _SMALLEST_SAMPLE / 2 or np.ptp(measured) == 0):
        raise InputError(
            f'values has {len(measured)} results that are not "<x" or ">x", too few or too alike to fit a '
            f"distribution; use {option('method', 'rank')}."
        )
    model = NormalModel.fit(
        np.where(censored, sample.typical, sample.value), sample.below, sample.above, power
    )
    notes, fit = [f"Scale: {model.transform}."], math.nan
    if not censored.any() and len(measured) <= _LARGEST_TESTED:
        fit = shapiro(model.transform.forward(measured)).pvalue
    if fit < _POOR_FIT:
        notes.append(
            f"The results are not normal on this scale (Shapiro-Wilk {_p_value(fit)}); prefer ranks."
        )
    limits = reportable(model.limits(probabilities), sample.measuring_range)
    uncertainty = partial(
        reportable_confidence, partial(model.confidence, probabilities), sample.measuring_range
    )
    return _Estimate("parametric", limits, uncertainty, notes, model.converged), fit


def _cautious_confidence(
    estimate: _Estimate, sample: Measurements, probabilities: Floats, level: float
) -> Floats:
    """By rank if the sample is large enough: tails too heavy for a model's intervals often pass the test."""
    by_rank = np.array(rank_confidence(sample, probabilities, estimate.limits, level))
    return by_rank if np.isfinite(by_rank).all() else np.array(estimate.uncertainty(level))


def _robust(sample: Measurements, probabilities: Floats, power: float | None, rng: Seed) -> _Estimate:
    if sample.marked.any():
        raise InputError(
            f"{option('method', 'robust')} cannot use {sample.marked.sum()} censored results; use 'rank' or "
            "'parametric'."
        )
    model = RobustModel.fit(sample.value, power)
    uncertainty = partial(model.confidence, probabilities, draw_seed(rng))
    notes = [f"Scale: {model.transform}."]
    if model.is_skewed:
        notes.append("The results are skewed on this scale, which biases the robust limits; prefer ranks.")
    limits = reportable(model.limits(probabilities), sample.measuring_range)
    return _Estimate(
        "robust", limits, partial(reportable_confidence, uncertainty, sample.measuring_range), notes
    )


def _plausible(estimate: _Estimate, sample: Measurements) -> bool:
    """Finite limits, and none at zero or below if every result is above it."""
    lowest = min(estimate.limits)
    return bool(np.isfinite(estimate.limits).all() and (lowest > 0 or sample.value.min() <= 0))


def _describe_extremes(extreme: Floats) -> Quoting:
    opening = "Kept, but outlying by the Dixon-Reed rule:"
    return Quoting(f"{opening} {_listed(extreme)}.", f"{opening} {len(extreme):,} of the results.")


def _listed(values: Floats) -> str:
    return ", ".join(f"{value:g}" for value in np.unique(values))


def _p_value(probability: float) -> str:
    return "P < 0.01" if probability < 0.01 else f"P = {probability:.2f}"
