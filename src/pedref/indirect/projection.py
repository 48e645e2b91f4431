"""From the healthy centiles of several fitted models to one Box-Cox curve, which can be saved and tabled.

The curve has the models' mean median and 95% limits at every age. One shift and one tail weight for all ages
bring its other centiles close.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import least_squares

from pedref.distributions import BoxCox
from pedref.indirect.mixture import LIMIT
from pedref.inputs import Floats
from pedref.smoothing import Basis, Spline

# The first three are matched, the next four come close, and the last bounds the shift.
ZSCORES = np.array([-LIMIT, 0, LIMIT, -2.8, -1, 1, 2.8, -4.5])
MATCHED = 3
_NORMAL_TAILS = 200  # a larger tau moves no centile out to 2.8 SD by 0.02 SD
_NUDGE = 1e-6


class Projection(NamedTuple):
    """`slopes` says how the coefficients move with the logs of the matched centiles, listed age by age."""

    parameters: dict[str, Spline]
    shift: float
    slopes: Floats


def project(ages: Floats, logs: Floats, bases: Mapping[str, Basis]) -> Projection:
    """`logs` has the centiles at `ZSCORES` for each age, and `bases` the splines of M, S and L."""
    centiles = np.exp(logs)
    shift, tau = _shift_and_tails(centiles)
    heights, by_logs = _matching(np.log(centiles[:, :MATCHED] - shift), tau)
    by_logs *= (centiles / (centiles - shift))[:, None, :MATCHED]
    fitters = [np.linalg.pinv(basis.design(ages)) for basis in bases.values()]
    parameters = {
        name: Spline(basis, fitter @ column, log=name != "L")
        for (name, basis), fitter, column in zip(bases.items(), fitters, heights.T, strict=True)
    }
    slopes = [fitter @ block_diag(*by_logs[:, place]) for place, fitter in enumerate(fitters)]
    if tau is not None:
        parameters["tau"] = Spline(Basis.constant(), np.log([tau]), log=True)
        slopes.append(np.zeros((1, MATCHED * len(ages))))
    return Projection(parameters, shift, np.vstack(slopes))


def _shift_and_tails(centiles: Floats) -> tuple[float, float | None]:
    room = 0.9 * centiles[:, -1].min()
    some = centiles[np.unique(np.linspace(0, len(centiles) - 1, 6).astype(int))]

    def misses(choice: Floats) -> Floats:
        tau, shifted = 1 / choice[1], some - choice[0] * room
        fitted = _distribution(_matching(np.log(shifted[:, :MATCHED]), tau)[0], tau)
        zscores = fitted.zscore(shifted[:, MATCHED:-1]).clip(-6, 6)
        # A shift makes L, M and S harder to read, so it has to earn its place.
        return np.r_[(zscores - ZSCORES[MATCHED:-1]).ravel(), 0.05 * choice[0]]

    best = least_squares(
        misses, [0.3, 0.03], bounds=([0, 1e-3], [1, 0.4]), diff_step=1e-3, xtol=1e-2, max_nfev=12
    )
    share, weight = best.x
    return float(share * room) if share > 0.15 else 0.0, 1 / weight if weight > 1 / _NORMAL_TAILS else None


def _matching(logs: Floats, tau: float | None) -> tuple[Floats, Floats]:
    """Log M, log S and L that give these three centiles at each age, by Newton's method, and their slopes."""
    spread = (logs[:, 2] - logs[:, 0]) / (2 * LIMIT)
    heights = np.column_stack([logs[:, 1], np.log(spread), np.zeros(len(logs))])
    strides = np.column_stack([spread, np.full(len(logs), 0.3), 0.1 / spread])
    nudges = _NUDGE * np.eye(4)[:, None, 1:]
    for _ in range(20):
        here, *nudged = np.log(_distribution(heights + nudges, tau).value_at(ZSCORES[:MATCHED]))
        slopes = np.linalg.inv(np.stack([each - here for each in nudged], axis=-1) / _NUDGE)
        step = (slopes @ (logs - here)[..., None])[..., 0]
        size = np.abs(step / strides).max(axis=1, keepdims=True)
        heights += step / np.maximum(size, 1)
        # Truncation undoes any more skewness than this.
        heights[:, 2] = heights[:, 2].clip(*np.outer([-0.55, 0.55], np.exp(-heights[:, 1])))
        if size.max() < 1e-2:
            break
    return heights, slopes


def _distribution(heights: Floats, tau: float | None) -> BoxCox:
    log_m, log_s, power = np.moveaxis(heights[..., None], -2, 0)
    return BoxCox("lms" if tau is None else "bct", L=power, M=np.exp(log_m), S=np.exp(log_s), tau=tau)
