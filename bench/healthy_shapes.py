"""Learn the shapes of healthy results from real children, and write the table that the indirect method reads.

Usage: python bench/healthy_shapes.py NHANES_FILE   (see well_children.py)

Each series is fitted alone, with nobody ill, under a vague prior. Its likelihood is then taken to be normal
in the shape's parameters. The prior is the mixture of two normal laws, with independent parameters, under
which those likelihoods are most probable. EM finds it, so that the chance scatter of each fit is not counted
as variety among analytes. Every analyte has the same weight, however many series it has.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from well_children import Series, all_series

import pedref.indirect
from pedref.indirect.averaging import fit_candidates
from pedref.indirect.candidates import Name, candidates
from pedref.indirect.heaps import unheaped
from pedref.indirect.histogram import BINS, tally
from pedref.indirect.known_shapes import ZERO, Shape
from pedref.measurements import measure

RIPPLES = [f"ripple {place}" for place in range(1, 7)]
LEARNT = ["log spread", "bend", "heavy", "lopsided", *RIPPLES]
COLUMNS = [1, *range(3, 12)]
VAGUE = np.array([(-2, 2), (0, 0.4), (0.05, 0.2), (0, 0.2), *[(0, 0.06)] * 6])
# Eighteen analytes cannot show that a parameter hardly varies, so no SD may fall below these.
LEAST_SDS = np.array([0.5, 0.04, 0.02, 0.03, *[0.01] * 6])
# Larger ripples could fold the z-score back on itself.
MOST_SDS = np.array([*[np.inf] * 4, *[0.05] * 6])
KINDS = {"real, usual": 0.02, "real, long-tailed": 0.15}  # and the tail weight from which each starts


class Evidence(NamedTuple):
    """Each series' log likelihood, as -x @ precision @ x / 2 + pull @ x."""

    analytes: np.ndarray
    precisions: np.ndarray
    pulls: np.ndarray


def evidence_of(series: list[Series]) -> Evidence:
    vague = {"vague": Shape(1, (tuple(VAGUE[0]), ZERO, *map(tuple, VAGUE[1:])))}
    prior, precisions, pulls = candidates(vague).only([Name("vague", "none", "neither")]), [], []
    for each in series:
        fits = fit_candidates(
            tally(unheaped(measure(each.values))[0]).measured_from(0).histogram(BINS), prior
        )
        posterior = np.linalg.inv(fits.covariances[0][np.ix_(COLUMNS, COLUMNS)])
        precisions.append(posterior - np.diag(VAGUE[:, 1] ** -2.0))
        pulls.append(posterior @ fits.rows[0, COLUMNS] - VAGUE[:, 0] / VAGUE[:, 1] ** 2)
    return Evidence(np.array([each.analyte for each in series]), np.array(precisions), np.array(pulls))


def learn(evidence: Evidence, without: str | None = None) -> pd.DataFrame:
    analytes, precisions, pulls = (part[evidence.analytes != without] for part in evidence)
    weights = 1 / (analytes[:, None] == analytes).sum(axis=1)
    shares, (means, sds) = np.full(2, 0.5), np.tile(VAGUE.T[:, None], (1, 2, 1))
    means[:, 2], sds[:, 2] = list(KINDS.values()), 0.05
    for _ in range(200):
        # Kinds x series x parameters.
        covariances = np.linalg.inv(precisions + np.eye(len(LEARNT)) / sds[:, None, None] ** 2)
        pull = pulls + (means / sds**2)[:, None]
        centres = (covariances @ pull[..., None])[..., 0]
        fit = ((centres * pull).sum(axis=2) + np.linalg.slogdet(covariances)[1]) / 2
        cost = ((means / sds) ** 2 / 2 + np.log(sds)).sum(axis=1) - np.log(shares)
        belonging = softmax(fit - cost[:, None], axis=0) * weights
        shares = belonging.sum(axis=1) / weights.sum()
        belonging /= belonging.sum(axis=1, keepdims=True)
        means = np.einsum("ks,ksp->kp", belonging, centres) * ~np.isin(LEARNT, RIPPLES)
        squares = (centres - means[:, None]) ** 2 + np.einsum("kspp->ksp", covariances)
        sds = np.sqrt(np.einsum("ks,ksp->kp", belonging, squares)).clip(LEAST_SDS, MOST_SDS)
    rows = [
        (kind, share, name, *dict(zip(LEARNT, zip(mean, sd, strict=True), strict=True)).get(name, (0, 0)))
        for kind, share, mean, sd in zip(KINDS, shares, means, sds, strict=True)
        for name in (LEARNT[0], "power", *LEARNT[1:])
    ]
    return pd.DataFrame(rows, columns=["kind", "share", "parameter", "mean", "sd"]).round(3)


if __name__ == "__main__":
    table = learn(evidence_of(all_series(Path(sys.argv[1]))))
    table.to_csv(Path(pedref.indirect.__file__).with_name("real_shapes.csv"), index=False)
    print(table.to_string(index=False))
