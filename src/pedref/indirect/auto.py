"""The default estimator: many models of the whole histogram, averaged by their evidence."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pedref.indirect.anchor import counted
from pedref.indirect.averaging import Fits, fit_candidates, relative_misfit
from pedref.indirect.candidates import candidates
from pedref.indirect.estimate import Decomposition, Estimate
from pedref.indirect.histogram import BINS, Histogram, Tally
from pedref.indirect.judging import LIMITS, direct_margin, judge, side_findings, study_findings
from pedref.indirect.known_shapes import known_shapes
from pedref.indirect.mixture import component_shares
from pedref.indirect.shape import log_quantiles
from pedref.inputs import Floats
from pedref.measurements import Measurements


def automatic(tally: Tally, probabilities: Floats, study: Measurements | None, illness: str) -> Estimate:
    """Each limit is the median of its posterior distribution over all the models."""
    origin = tally.origin()
    tally = tally.measured_from(origin)
    histogram = tally.histogram(BINS)
    prior = candidates(known_shapes(signed=bool(origin)), expected=illness, study=study is not None)
    well = None if study is None else counted(study, origin, histogram.edges[None], np.zeros(len(study), int))
    fits = fit_candidates(histogram, prior, well)

    shares = component_shares(fits.rows, fits.laws, histogram.edges).sum(axis=2)
    healthy, total = float(fits.weights @ shares[:, 0]), histogram.counts.sum()
    centiles = fits.centiles(np.insert(LIMITS, 1, 0.5), [0.5])[:, 0]
    low, limits, high = fits.centiles(probabilities, [0.05, 0.5, 0.95]).T
    # Distances in healthy SDs, read off the fitted centiles so that they suit any skewness.
    scores = np.linspace(-5, 5, 21)
    logs = fits.weights @ log_quantiles(fits.rows, ndtr(scores))[0]
    margins = np.zeros(2)
    margins[(probabilities > 0.5).astype(int)] = (
        np.ptp(np.interp(np.log([low, high]), logs, scores), axis=0) / 2
    )
    verdict = judge(
        ill_share=1 - healthy,
        margins=margins,
        chance=direct_margin(healthy * total),
        misfit=relative_misfit(fits.deviance, histogram.freedom, total),
        censored=(histogram.counts[0] + histogram.counts[-1]) / total,
        step=tally.step / (np.exp(logs[11]) - np.exp(logs[9])),
        converged=fits.converged,
    )
    beyond = np.abs(tally.share_below(centiles[::2]) - [0, 1])
    found = [
        *side_findings(fits.weights @ shares[:, 1:3], beyond, centiles, illness),
        *study_findings(fits.names, fits.weights, fits.rows),
    ]
    models = pd.DataFrame(fits.names).assign(weight=fits.weights, healthy_share=shares[:, 0])
    each = origin + np.exp(log_quantiles(fits.rows, probabilities)[0])
    return Estimate(
        limits=origin + limits,
        uncertainty=partial(_confidence, fits, probabilities, origin),
        healthy_share=healthy,
        decomposition=_decomposition(fits, histogram).rescaled(origin, 1),
        centiles=origin + centiles,
        verdict=verdict.adding(found),
        converged=fits.converged,
        models=models.drop(columns=["study_agrees"] * (study is None)).join(pd.DataFrame(each)),
    )


def _confidence(fits: Fits, probabilities: Floats, origin: float, level: float) -> Floats:
    return origin + fits.centiles(probabilities, [(1 - level) / 2, (1 + level) / 2])


def _decomposition(fits: Fits, histogram: Histogram) -> Decomposition:
    fine = histogram.refined_edges()
    shares = np.tensordot(fits.weights, component_shares(fits.rows, fits.laws, fine), axes=1)
    parts = dict(zip(("healthy", "low", "high", "stray"), shares[:, 1:-1] / np.diff(fine), strict=True))
    return Decomposition(histogram.edges, histogram.density, (fine[1:] + fine[:-1]) / 2, parts)
