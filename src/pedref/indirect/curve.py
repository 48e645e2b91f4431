"""Centiles of healthy children that change smoothly with age, straight from routine results."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, softmax, xlogy

from pedref.curves.distribution_curve import DistributionCurve
from pedref.curves.judging import from_the_youngest, support
from pedref.curves.sample import age_range_of, checked, curve_fields
from pedref.errors import InputError
from pedref.indirect.age_model import AgeFit, fit_by_age, healthy_smoother, refined
from pedref.indirect.age_table import AgeTable, age_table
from pedref.indirect.anchor import anchor_notes, checked_study
from pedref.indirect.averaging import LEAST_ERROR, fit_candidates, relative_misfit
from pedref.indirect.candidates import EXPECTED_SIDES, Candidates, Name, candidates
from pedref.indirect.heaps import unheaped
from pedref.indirect.judging import LIMITS, direct_margin, judge, side_findings, study_findings
from pedref.indirect.known_shapes import is_real, known_shapes
from pedref.indirect.mixture import LIMIT, component_shares
from pedref.indirect.projection import MATCHED, ZSCORES, project
from pedref.indirect.shape import LOG_M, LOG_S
from pedref.inputs import Floats, Span, as_floats, check_choice
from pedref.limits import Finding, Verdict, checks
from pedref.measurements import Measurements, measure

MIN_RESULTS = 1000
_NOMINATED = 3
# Less than for an interval. The real shapes were learnt in bands of age, whose spread in age a curve removes.
_REAL_SHARE = 0.25
_PROJECTED_AGES = 100
_CONTENDING = 16  # in log evidence behind the leader


def indirect_curve(
    age: ArrayLike,
    value: ArrayLike,
    *,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    healthy: tuple[ArrayLike, ArrayLike] | Measurements | None = None,
    illness: str = "both",
    exact_ages: bool = False,
    age_range: Span | None = None,
    analyte: str | None = None,
    unit: str | None = None,
    sex: str | None = None,
) -> DistributionCurve:
    """Fit the healthy children's centiles to routine results, in which ill children are mixed.

    The share of ill children, and how ill they are, may change with age. The curve's notes give the healthy
    share. An "unreliable" verdict also raises a warning.

    Parameters
    ----------
    age, value
        Age in years and the result, one per child and at least 1,000. Do not remove outliers first.
        Rows with either missing are left out and counted.
    below, above
        True where the result was reported as "<value" or ">value".
    healthy
        The ages and the results of 20 or more children known to be well, as for `pedref.indirect_interval`.
        They need not cover every age: the shape of the tails is shared.
    illness
        "both", "high" or "low": the side to which illness moves results.
    exact_ages
        As for `pedref.fit_curve`.
    age_range
        The ages that the curve answers for: by default the data's, rounded outward. Other rows are left out.
    analyte, unit, sex
        Labels that the curve keeps.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> age = rng.uniform(1, 18, 20_000)
    >>> simulated = (20 + 3 * age) * rng.lognormal(0, 0.15, 20_000)
    >>> simulated[:4000] *= rng.lognormal(0.6, 0.2, 4000)
    >>> indirect_curve(age, simulated).quantile([5, 10], [0.025, 0.975]).round()
    array([[26., 46.],
           [37., 67.]])
    """
    sample = measure(
        value, age=age, below=below, above=above, exact_ages=exact_ages, age_range=age_range, unit=unit
    )
    if healthy is not None and not isinstance(healthy, Measurements):
        if not isinstance(healthy, tuple | list) or len(healthy) != 2:
            raise InputError("healthy must be a pair, (ages, values), of children known to be well.")
        ages, values = (as_floats("healthy", each) for each in healthy)
        healthy = measure(values, age=ages, exact_ages=exact_ages)
    curve = indirect_curve_of(sample, healthy=healthy, illness=illness, analyte=analyte, sex=sex)
    curve.verdict.warn()
    return curve


def indirect_curve_of(
    sample: Measurements,
    *,
    healthy: Measurements | None = None,
    illness: str = "both",
    analyte: str | None,
    sex: str | None,
) -> DistributionCurve:
    """`indirect_curve`, for results that have been read. It warns of nothing."""
    if len(sample.age) < MIN_RESULTS:
        raise InputError(
            f"value has {len(sample.age):,} usable results; an indirect curve needs at least "
            f"{MIN_RESULTS:,}, and tens of thousands to be good. Collect for longer."
        )
    check_choice("illness", illness, EXPECTED_SIDES)
    sample, heaps = unheaped(checked(sample))
    study = None if healthy is None else checked_study(_within(healthy, age_range_of(sample)), sample)
    table = age_table(sample, study)
    shapes = known_shapes(signed=bool(table.origin), real_share=_REAL_SHARE)
    fits = _contenders(table, candidates(shapes, expected=illness, study=study is not None))
    # Each model has one peak fitted and dozens of parameters approximated, so its evidence is halved.
    weights = softmax([(fit.log_evidence + fit.trusted) / 2 for fit in fits])
    curve = _averaged(fits, weights, table)

    sizes = table.counts.sum(axis=1)
    shares = np.tensordot(weights, [component_shares(fit.rows, fit.laws, table.edges) for fit in fits], 1)
    well = shares[:, 0].sum(axis=1)
    verdict = _verdict(curve, table, shares)
    least, most = np.quantile(well, [0.02, 0.98], weights=sizes, method="inverted_cdf")
    share = (
        f"Taken as healthy: {np.average(well, weights=sizes):.0%} of results, "
        f"from {least:.0%} to {most:.0%} depending on age."
    )
    curve = replace(
        curve, analyte=analyte, sex=sex, **curve_fields(sample, share, *anchor_notes(study), *heaps)
    )
    curve, some = from_the_youngest(curve, sample), checks.thinned(sample)
    found = [
        *_sides(curve, some, sizes @ shares[:, 1:3].sum(axis=2) / sizes.sum(), illness),
        *study_findings([fit.name for fit in fits], weights, np.array([fit.rows[0] for fit in fits])),
        *checks.losses(sample),
        *checks.clumps(some.age, some.value),
        *support(curve, some.age),
    ]
    return replace(curve, verdict=verdict.adding(found))


def _within(study: Measurements, ages: Span) -> Measurements:
    return study.without((study.age < ages[0]) | (study.age > ages[1]), "outside the routine results' ages")


def _contenders(table: AgeTable, prior: Candidates) -> list[AgeFit]:
    """Fit over age the models that best suit the pooled histogram.

    Pooling blurs a share of illness that changes with age, and so both the healthy shape and the law of
    illness. The best of each law is therefore tried, among the textbook shapes and among the real ones.
    """
    starts: dict[Name, Floats] = {}
    for real in (False, True):
        names = [name for name in prior.names if is_real(name.shape) == real]
        pooled = fit_candidates(table.pooled, prior.only(names), table.pooled_study)
        chosen: list[str] = []
        for name, row in zip(pooled.names, pooled.rows, strict=True):
            if len(chosen) < _NOMINATED or name.illness not in chosen:
                starts.setdefault(name, row)
                chosen.append(name.illness)
    fits = []
    for name, row in starts.items():
        # A model that is far from the data can run off until its curvature is singular. It has no weight.
        with suppress(np.linalg.LinAlgError):
            fits.append(fit_by_age(table, prior.only([name]), row))
    fits = [fit for fit in fits if np.isfinite(fit.log_evidence)]
    if not fits:
        raise InputError("value has no peak that any model could fit; check the column, its units and ages.")
    best = max(fit.log_evidence for fit in fits)
    return [
        refined(table, prior.only([fit.name]), fit) for fit in fits if fit.log_evidence > best - _CONTENDING
    ]


def _averaged(fits: list[AgeFit], weights: Floats, table: AgeTable) -> DistributionCurve:
    """One curve with the models' mean centiles. Their disagreement joins the covariance."""
    bases = {
        name: healthy_smoother(column, table)[0]
        for name, column in zip("MSL", (LOG_M, LOG_S, LOG_S), strict=True)
    }
    ages = table.age_scale.spaced(table.age_range, _PROJECTED_AGES)
    logs, slopes = zip(*(fit.log_centiles(ages, ndtr(ZSCORES)) for fit in fits), strict=True)
    mean = np.tensordot(weights, logs, 1)
    parameters, shift, by_logs = project(ages, mean, bases)
    # As for an interval, no limit is surer than the models are right. That error is the same at every age.
    sds = np.abs(mean[:, :MATCHED] - mean[:, [1]]) / LIMIT
    unseen = by_logs @ (LEAST_ERROR * sds[..., None] * np.eye(MATCHED)).reshape(-1, MATCHED)
    covariance = unseen @ unseen.T
    for fit, weight, own, own_slopes in zip(fits, weights, logs, slopes, strict=True):
        gap = by_logs @ (own - mean)[:, :MATCHED].ravel()
        moves = by_logs @ np.vstack(own_slopes[:, :MATCHED])
        covariance += weight * (np.outer(gap, gap) + moves @ fit.solution.covariance @ moves.T)
    return DistributionCurve(
        family="bct" if "tau" in parameters else "lms",
        method="indirect",
        age_range=table.age_range,
        parameters=parameters,
        offset=table.origin + shift,
        covariance=covariance,
        edf={name: float(weights @ [fit.edf(name) for fit in fits]) for name in bases},
        converged=bool(weights @ [fit.solution.converged for fit in fits] > 0.5),
    )


def _sides(curve: DistributionCurve, some: Measurements, ill: Floats, expected: str) -> list[Finding]:
    centiles = curve.quantile(some.age, np.insert(LIMITS, 1, 0.5))
    low, high = some.bounds
    beyond = np.mean([low - some.step / 2 < centiles[:, 0], high + some.step / 2 > centiles[:, 2]], axis=1)
    return side_findings(ill, beyond, np.median(centiles, axis=0), expected)


def _verdict(curve: DistributionCurve, table: AgeTable, shares: Floats) -> Verdict:
    """Each sign is judged at the ages where it is worst, leaving aside a twentieth of the children."""
    ages, sizes = table.ages, table.counts.sum(axis=1)

    def worst(sign: Floats) -> float:
        return float(np.quantile(sign, 0.95, weights=sizes, method="inverted_cdf"))

    # Single cells are too empty to show a misfit, so ages are pooled in eighths.
    eighths = np.eye(8)[(8 * (np.cumsum(sizes) - sizes / 2) / sizes.sum()).astype(int)].T
    observed, expected = eighths @ table.counts, eighths @ (sizes[:, None] * shares.sum(axis=1))
    deviance = 2 * xlogy(observed, observed / np.maximum(expected, 1e-300)).sum()
    return judge(
        ill_share=worst(shares[:, 1:].sum(axis=(1, 2))),
        margins=np.array([worst(curve.margins(ages, limit)) for limit in LIMITS[:, None]]),
        chance=direct_margin(sizes.sum() / curve.edf["M"]),
        misfit=relative_misfit(deviance, int(np.count_nonzero(observed)), sizes.sum()),
        censored=float(table.counts[:, [0, -1]].sum() / sizes.sum()),
        step=worst(table.step / np.ptp(curve.quantile(ages, [0.3085, 0.6915]), axis=1)),
        converged=curve.converged,
    )
