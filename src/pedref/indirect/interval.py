"""A reference interval from routine results, in which healthy and ill children are mixed."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.errors import InputError, option
from pedref.indirect.anchor import anchor_notes, checked_study
from pedref.indirect.auto import automatic
from pedref.indirect.candidates import EXPECTED_SIDES
from pedref.indirect.classical import graphical
from pedref.indirect.clusters import by_map, by_mixture
from pedref.indirect.estimate import IndirectInterval
from pedref.indirect.heaps import unheaped
from pedref.indirect.histogram import tally
from pedref.inputs import (
    Floats,
    Seed,
    as_floats,
    check_choice,
    check_same_length,
    draw_seed,
)
from pedref.intervals.interval import reportable_confidence
from pedref.limits import checks, limit_probabilities
from pedref.limits.reportable import reportable
from pedref.measurements import Measurements, measure

# Each method and its own options.
METHODS = {
    "auto": (),
    "gmm": ("clusters", "start", "limits"),
    "som": ("clusters", "companions", "bandwidth"),
    "hoffmann": (),
    "bhattacharya": (),
}


def indirect_interval(
    values: ArrayLike,
    *,
    method: str = "auto",
    coverage: float = 0.95,
    side: str = "both",
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    healthy: ArrayLike | Measurements | None = None,
    illness: str = "both",
    rng: Seed = 0,
    **options: Any,
) -> IndirectInterval:
    """Estimate the healthy children's reference interval from routine results, one for each child.

    Parameters
    ----------
    values : array-like
        The results of one age and sex group, at least 200. Missing ones and codes are left out. For "auto",
        do not remove outliers first: it models them, and would read a cut tail as the shape of the data.
    method : {"auto", "gmm", "som", "hoffmann", "bhattacharya"}
        "auto" averages many models of healthy plus ill results, and grades its own answer. It warns if the
        grade is "unreliable". The others are for teaching and comparison.
    coverage : float
        The share of healthy children between the limits.
    side : {"both", "lower", "upper"}
        With one limit, all of `1 - coverage` lies beyond it.
    below, above : array-like of bool, optional
        Results reported as "<x" or ">x", whose value is x. "gmm" and "som" cannot use them.
    healthy : array-like, optional
        For "auto": results of 20 or more children known to be well, of the same ages and sex, from the same
        analyser. They settle the tails, which routine results cannot tell from mild illness. If they disagree
        with the routine results' healthy peak, the verdict says so. Give any "<x" results through
        `pedref.measurements.measure`.
    illness : {"both", "high", "low"}
        For "auto": the side to which illness moves results. The other tail is then taken to be healthy,
        unless the results plainly say otherwise.
    rng : int or Generator
        For the teaching methods' bootstrap confidence intervals. "auto" draws no random numbers.
    clusters : {3, 2}
        For "gmm" and "som". The healthy cluster is the middle of three, or the larger of two.
    start : array-like
        For "gmm": a direct sample from which to start. See `gaussian_mixture`.
    limits : {"cluster", "component"}
        For "gmm": ranks of the results assigned to the healthy cluster, or centiles of its fitted normal.
    companions : array-like or DataFrame
        For "som": the same children's other analytes, one column each.
    bandwidth : float
        For "som". See `self_organising_map`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> simulated = np.r_[rng.normal(140, 2.04, 16_000), rng.normal(132, 4, 4_000)]
    >>> interval = indirect_interval(simulated.round())
    >>> round(interval.lower), round(interval.upper), round(interval.healthy_share, 1), interval.verdict.grade
    (136, 144, 0.8, 'sound')
    """
    sample = measure(values, below=below, above=above)
    if options.get("companions") is not None:
        companions = _as_columns(options["companions"], as_floats("values", values))
        sample = sample.without(np.isnan(companions[sample.position].sum(axis=1)), "missing a companion")
        options["companions"] = companions[sample.position]
    if healthy is not None and not isinstance(healthy, Measurements):
        healthy = measure(as_floats("healthy", healthy))
    interval = indirect_interval_of(
        sample, method, coverage=coverage, side=side, healthy=healthy, illness=illness, rng=rng, **options
    )
    interval.verdict.warn()
    return interval


def indirect_interval_of(
    sample: Measurements,
    method: str,
    *,
    coverage: float,
    side: str,
    healthy: Measurements | None = None,
    illness: str = "both",
    rng: Seed = 0,
    **options: Any,
) -> IndirectInterval:
    """`indirect_interval`, for results that have been read. It warns of nothing."""
    check_choice("method", method, METHODS)
    if unknown := [name for name in options if name not in METHODS[method]]:
        takes = ", ".join(METHODS[method]) or "none"
        raise InputError(f"method={method!r} has no option {unknown[0]!r}; it takes {takes}.")
    check_choice("illness", illness, EXPECTED_SIDES)
    if method != "auto" and (healthy is not None or illness != "both"):
        raise InputError(
            f"{option('healthy')} and {option('illness')} are for the default method, "
            f"and not {option('method', method)}."
        )
    sample, heaps = unheaped(sample) if method == "auto" else (sample, ())
    probabilities, results = limit_probabilities(coverage, side), sample.value
    if method in ("gmm", "som") and (censored := sample.marked.sum()):
        raise InputError(
            f"""{option("method", method)} cannot use {censored:,} "<x" or ">x" results; use 'auto'."""
        )

    counted, seed = tally(sample), draw_seed(rng)
    study = None if healthy is None else checked_study(healthy, sample)
    if method == "auto":
        estimate = automatic(counted, probabilities, study, illness)
    elif method in ("gmm", "som"):
        estimate = (by_mixture if method == "gmm" else by_map)(
            results, counted, probabilities, seed, **options
        )
    else:
        estimate = graphical(method, counted, probabilities, seed)

    names = ["lower", "upper"] if side == "both" else [side]
    limits = dict(zip(names, reportable(estimate.limits, sample.measuring_range), strict=True))
    notes = [
        f"Taken as healthy: {estimate.healthy_share:.0%} of results.",
        *anchor_notes(study),
        *estimate.notes,
        *heaps,
        *sample.notes,
    ]
    if estimate.limits[0] < 0 <= results.min():
        notes.append(
            "A limit is below zero, though no result is: the normal law does not suit these results."
        )
    return IndirectInterval(
        lower=limits.get("lower", -math.inf),
        upper=limits.get("upper", math.inf),
        coverage=coverage,
        method=f"indirect {method}",
        n=len(results),
        left_out=sample.left_out,
        outliers=sample.outliers,
        median=None if estimate.centiles is None else float(estimate.centiles[1]),
        fitted_centiles=estimate.centiles,
        converged=estimate.converged,
        notes=tuple(notes),
        uncertainty=partial(reportable_confidence, estimate.uncertainty, sample.measuring_range),
        healthy_share=estimate.healthy_share,
        verdict=estimate.verdict.adding(checks.losses(sample)),
        decomposition=estimate.decomposition,
        models=None if estimate.models is None else estimate.models.rename(columns=dict(enumerate(names))),
    )


def _as_columns(companions: ArrayLike, results: Floats) -> Floats:
    frame = pd.DataFrame(companions)
    check_same_length(values=results, companions=frame)
    return np.column_stack([as_floats("companions", column) for _, column in frame.items()])
