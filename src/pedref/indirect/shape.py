"""The shape of the healthy children's results, wide enough for real analytes.

It is a Box-Cox law, or a log-normal one with a shifted origin, whose tails may each be heavy or light.
Every function takes a stack of parameter rows, so that many candidate models, or many ages, cost one call.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from pedref.inputs import Floats

# Columns of a row. BEND is the skewness that a shifted origin adds to that of a log-normal law.
# Each tail has a weight: 0 if normal, 1 / v if like Student's t on v degrees of freedom, negative if light.
# The high tail's is HEAVY + LOPSIDED, and the low tail's HEAVY - LOPSIDED.
LOG_M, LOG_S, POWER, BEND, HEAVY, LOPSIDED = range(6)
# No real analyte follows a formula exactly, so its z-scores may also be nudged near each of these.
_RIPPLE_PLACES, _RIPPLE_WIDTH = np.array([-2.3, -1.4, -0.5, 0.5, 1.4, 2.3]), 0.5
RIPPLES = slice(LOPSIDED + 1, LOPSIDED + 1 + len(_RIPPLE_PLACES))
HEALTHY = RIPPLES.stop
_FAR = 40.0  # in SDs; nobody healthy is further out, and further could overflow


def smooth_zscores(rows: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Z-scores before any ripples (rows x values), and their slopes (rows x parameters x values)."""
    median, spread, power, bend, heavy, lopsided = _parameters(rows)
    ratios = values / median
    excess = (ratios - 1) / spread
    logs = np.log1p(np.maximum(bend * excess, -1 + 1e-12))
    grown = np.expm1(power * logs)
    t = grown / (power * bend)
    inside = (bend * excess > -1 + 1e-9) & (np.abs(t) < 1e4)
    t, by_excess = off_zero(t.clip(-1e4, 1e4)), (1 + grown) / np.maximum(1 + bend * excess, 1e-12)
    weights = off_zero(heavy + lopsided * np.sign(t))
    z, stretch = _drawn_in(t, weights)
    inside &= np.abs(z) < _FAR
    by_t, by_weight = stretch * t / z, (stretch * t * t - z * z) / (2 * z * weights)
    by_bend = (by_excess * excess - t) / bend
    slopes = [
        -by_t * by_excess * ratios / spread,
        by_t * (spread * by_bend - by_excess * excess),
        by_t * ((1 + grown) * logs / bend - t) / power,
        by_t * by_bend,
        by_weight,
        by_weight * np.sign(t),
    ]
    # Beyond the shifted origin there are no healthy results at all.
    z = np.where(inside, z, np.copysign(_FAR, excess))
    return z, np.where(inside[:, None], np.stack(slopes, axis=1), 0)


def rippled(rows: Floats, z: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """The finished z-scores, from the smooth ones, with their slopes in every healthy parameter."""
    gaps = (_RIPPLE_PLACES[:, None] - z[:, None]) / _RIPPLE_WIDTH
    ripples, heights = np.exp(-0.5 * np.minimum(gaps * gaps, 100)), rows[:, None, RIPPLES]
    steepness = 1 + heights @ (ripples * gaps) / _RIPPLE_WIDTH
    return z + (heights @ ripples)[:, 0], np.concatenate([slopes * steepness, ripples], axis=1)


def smooth_values(rows: Floats, z: Floats) -> Floats:
    """The inverse of `smooth_zscores`, held above zero."""
    median, spread, power, bend, heavy, lopsided = _parameters(rows)
    t = _drawn_in(z, -off_zero(heavy + lopsided * np.sign(z)))[0]
    logs = np.log1p(np.maximum(power * bend * t, -0.999)) / power
    return median * (1 + spread / bend * np.expm1(logs)).clip(1e-12, 1e12)


def log_quantiles(rows: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
    """Log centiles (rows x probabilities), and their slopes (rows x probabilities x healthy parameters)."""
    with np.errstate(all="ignore"):
        at_zero = ndtr(rippled(rows, *smooth_zscores(rows, np.zeros(1)))[0])
        z = wanted = ndtri(at_zero + (1 - at_zero) * probabilities)
        for _ in range(6):
            z = z + wanted - rippled(rows, z, z[:, None])[0]
        values = smooth_values(rows, z)
        slopes = rippled(rows, *smooth_zscores(rows, values))[1].transpose(0, 2, 1)
        # A centile moves so as to keep its z-score.
        return np.log(values), np.nan_to_num(slopes / slopes[..., LOG_M, None], posinf=0, neginf=0)


def normal_density(z: Floats) -> Floats:
    return np.exp(-0.5 * np.minimum(z * z, 200)) / np.sqrt(2 * np.pi)


def off_zero(values: Floats) -> Floats:
    """Formulas that divide by these have a limit at zero, which this is near enough."""
    return np.where(np.abs(values) < 1e-7, 1e-7, values)


def _parameters(rows: Floats) -> tuple[Floats, ...]:
    log_m, log_s, power, bend, heavy, lopsided = rows[:, : RIPPLES.start].T[..., None]
    spread = np.exp(log_s)
    return np.exp(log_m), spread, off_zero(power), off_zero(spread + bend), heavy, lopsided


def _drawn_in(deviates: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Deviates with tails of this weight made normal, and the slope of one's square in the other's.

    The opposite weight undoes it.
    """
    squares, heavy = np.abs(weights) * deviates * deviates, weights > 0
    grown = np.expm1(np.minimum(squares, 50))
    drawn = np.where(heavy, np.log1p(squares), grown) / np.abs(weights)
    return np.copysign(np.sqrt(drawn), deviates), np.where(heavy, 1 / (1 + squares), 1 + grown)
