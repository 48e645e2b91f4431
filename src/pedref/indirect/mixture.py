"""The model of routine results: healthy children, ill children on either side, and stray values.

A row of parameters starts with those of the healthy `shape`. Results are positive here; callers move the
origin for those that are not.

A row goes with a `law` of two numbers: the Box-Cox power of the scale on which illness acts (NaN for the
power that suits the healthy), and the z-score from which OFFSET is measured.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, xlogy

from pedref.indirect.shape import (
    BEND,
    HEALTHY,
    LOG_M,
    LOG_S,
    POWER,
    RIPPLES,
    normal_density,
    off_zero,
    rippled,
    smooth_values,
    smooth_zscores,
)
from pedref.inputs import Floats

# How a direct study differs from the routine data's healthy: by so many SDs, and by a log ratio of spreads.
STUDY_SHIFT, STUDY_SPREAD = range(HEALTHY, HEALTHY + 2)
# Log odds, against the healthy, of results spread evenly over the range and heaped in the two open bins.
STRAY, FLOOR, CEILING = range(STUDY_SPREAD + 1, STUDY_SPREAD + 4)
# Where each group of ill children starts: low, high, far low and far high.
GROUPS = CEILING + 1 + 4 * np.arange(4)
# A group is a normal plus an outward exponential, in units of the healthy SD.
ODDS, OFFSET, LOG_WIDTH, LOG_TAIL = range(4)
ABSENT = -30.0  # the log odds of a group that a model leaves out

LIMIT = 1.959964
_STUDY_STRAYS = 0.002


class Likelihood(NamedTuple):
    """For each row: half the multinomial deviance, its downhill gradient, and its expected curvature."""

    misfit: Floats
    score: Floats
    information: Floats

    def plus(self, other: "Likelihood") -> "Likelihood":
        return Likelihood(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


def likelihood(rows: Floats, laws: Floats, edges: Floats, counts: Floats) -> Likelihood:
    """Compare each row with counts between `edges`. Both are shared, or have one set for each row."""
    # A trial step may overflow; the searches then see a misfit that is not finite, and step back.
    with np.errstate(all="ignore"):
        masses, slopes = _masses_and_slopes(rows, laws, edges)
        return _multinomial(masses.sum(axis=1), slopes, counts)


def study_likelihood(rows: Floats, edges: Floats, counts: Floats) -> Likelihood:
    """The same for children known to be well."""
    with np.errstate(all="ignore"):
        own, spread = rows[:, :HEALTHY].copy(), np.exp(rows[:, LOG_S])
        own[:, LOG_M] += rows[:, STUDY_SHIFT] * spread
        own[:, LOG_S] += rows[:, STUDY_SPREAD]
        z, moves = rippled(own, *smooth_zscores(own, _from_zero(edges)))
        slopes = np.zeros((*rows.shape, z.shape[1]))
        slopes[:, :HEALTHY] = np.diff(normal_density(z)[:, None] * moves, append=0)
        slopes[:, STUDY_SHIFT], slopes[:, STUDY_SPREAD] = spread[:, None] * slopes[:, LOG_M], slopes[:, LOG_S]
        slopes[:, LOG_S] += rows[:, STUDY_SHIFT, None] * slopes[:, STUDY_SHIFT]
        mass = np.maximum(np.diff(ndtr(z), append=1), 0) + _STUDY_STRAYS / z.shape[1]
        return _multinomial(mass, slopes, counts)


def component_shares(rows: Floats, laws: Floats, edges: Floats) -> Floats:
    """The share of all results that is healthy, low, high and stray in each bin: rows x 4 x bins."""
    with np.errstate(all="ignore"):
        masses = _masses_and_slopes(rows, laws, edges)[0]
    return masses / masses.sum(axis=(1, 2), keepdims=True)


def hidden_share(rows: Floats, laws: Floats) -> tuple[Floats, Floats]:
    """The ill results that lie within the limits, for each healthy one, and its slopes."""
    slopes = np.zeros_like(rows)
    for first in GROUPS[:2]:
        slopes[:, first : first + 4] = _group(rows[:, first : first + 4], LIMIT - laws[:, 1:])[0][..., 0]
    return slopes[:, GROUPS[:2] + ODDS].sum(axis=1).clip(1e-15), slopes


def _multinomial(mass: Floats, slopes: Floats, counts: Floats) -> Likelihood:
    total = mass.sum(axis=1, keepdims=True)
    expected = counts.sum(axis=-1, keepdims=True) * mass / total
    log_slopes = slopes / mass[:, None] - slopes.sum(axis=2, keepdims=True) / total[:, None]
    # Averaging the observed and expected counts keeps the steps sound far from a good fit.
    information = (log_slopes * ((expected + counts) / 2)[:, None]) @ log_slopes.transpose(0, 2, 1)
    misfit = (xlogy(counts, counts) - xlogy(counts, expected)).sum(axis=1)
    misfit[~np.isfinite(misfit + information.sum(axis=(1, 2)))] = np.inf
    return Likelihood(misfit, (log_slopes @ counts[..., None])[..., 0], information)


def _masses_and_slopes(rows: Floats, laws: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """Each component's mass in each bin, the healthy totalling 1, and the slopes of their sum."""
    points, edges = _from_zero(edges), np.atleast_2d(edges)
    z, moves = rippled(rows, *smooth_zscores(rows, points))
    # Distribution functions, and their slopes, at zero, at each edge and at infinity.
    cdf = np.zeros((len(rows), 4, points.shape[1] + 1))
    slopes = np.zeros((*rows.shape, points.shape[1] + 1))
    cdf[:, 0, :-1], cdf[:, 0, -1] = ndtr(z), 1
    slopes[:, :HEALTHY, :-1] = normal_density(z)[:, None] * moves
    for side, sign in ((1, -1), (2, 1)):
        scale, moves = _illness_scale(rows, laws[:, :1], points, sign)
        density = np.zeros_like(scale)
        for first in GROUPS[side - 1 :: 2]:
            present = np.flatnonzero(rows[:, first + ODDS] > ABSENT + 1)
            group, odds = rows[present, first : first + 4], np.exp(rows[present, first + ODDS, None])
            inward, by_distance = _group(group, scale[present] - laws[present, 1:])
            slopes[present, first : first + 4, :-1] = sign * inward
            slopes[present, first + ODDS, :-1] += odds * (sign < 0)
            slopes[present, first + ODDS, -1:] = odds
            density[present] += sign * by_distance
            cdf[:, side] += slopes[:, first + ODDS]
        slopes[:, : RIPPLES.start, :-1] += density[:, None] * moves
    stray, floor, ceiling = np.exp(rows[:, STRAY : CEILING + 1].T[:, :, None])
    slopes[:, STRAY, 1:-1] = stray * (edges - edges[:, :1]) / np.maximum(edges[:, -1:] - edges[:, :1], 1e-300)
    slopes[:, STRAY, -1:] = stray
    slopes[:, FLOOR, 1:] = floor
    slopes[:, CEILING, -1:] = ceiling
    cdf[:, 3] = slopes[:, STRAY : CEILING + 1].sum(axis=1)
    return np.maximum(np.diff(cdf), 1e-15), np.diff(slopes)


def _group(group: Floats, distances: Floats) -> tuple[Floats, Floats]:
    """The slopes of a group's mass short of each distance: in its four parameters, and in the distance.

    The slope in ODDS is that mass itself.
    """
    odds, width, tail = (np.exp(group[:, column, None]) for column in (ODDS, LOG_WIDTH, LOG_TAIL))
    widths = (distances / width).clip(-1e4, 1e4)
    v, rate = np.maximum(widths - group[:, OFFSET, None], -30), width / tail
    delayed = np.exp(rate * (rate / 2 - v) + log_ndtr(v - rate))
    by_v = odds * rate * delayed
    by_rate = odds * rate * (normal_density(v) + (v - rate) * delayed)
    slopes = [odds * (ndtr(v) - delayed), -by_v, by_rate - by_v * widths, -by_rate]
    return np.stack(slopes, axis=1), by_v / width


def _illness_scale(rows: Floats, stated: Floats, points: Floats, sign: int) -> tuple[Floats, Floats]:
    """The points' outward distances on one side, and their slopes.

    The scale is zero at the healthy median and 1.96 at that side's reference limit.
    """
    median, spread = np.exp(rows[:, [LOG_M, LOG_S]].T[..., None])
    # The healthy z-score itself ends at a shifted origin, so a power of the same skewness stands in for BEND.
    # On the high side a negative power would end too, so it is eased to zero.
    own, skew = np.isnan(stated), -rows[:, BEND, None] / spread
    eased = np.where((sign > 0) & (skew < 0), 1 / (1 - 4 * np.minimum(skew, 0)), 1)
    power = off_zero(np.where(own, rows[:, POWER, None] + skew * eased, stated))
    limit = np.maximum(smooth_values(rows, np.array([sign * LIMIT])), 1e-3 * median)
    by_limit = smooth_zscores(rows, limit)[1]
    by_limit = np.nan_to_num(by_limit / by_limit[:, LOG_M, None]) * (limit > 1e-3 * median)[:, None]
    logs, log_limit = np.log(np.maximum(points / median, 1e-30)), np.log(limit / median)
    grown, unit = np.expm1(np.minimum(power * logs, 50)), np.expm1(power * log_limit)
    scale = LIMIT * grown / unit
    slopes = -(scale * power * (1 + unit) / unit)[:, None] * by_limit
    slopes[:, LOG_M] = -LIMIT * power * (1 + grown) / unit
    by_power = own * (LIMIT * logs * (1 + grown) - scale * log_limit * (1 + unit)) / unit
    slopes[:, POWER] += by_power
    slopes[:, BEND] -= by_power * eased**2 / spread
    slopes[:, LOG_S] -= by_power * eased**2 * skew
    return scale, slopes


def _from_zero(edges: Floats) -> Floats:
    edges = np.atleast_2d(edges)
    return np.concatenate([np.zeros((len(edges), 1)), edges], axis=1)
