"""Simulated routine results for one age group: healthy children mixed with ill ones, the truth known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import inv_boxcox

from pedref.errors import InputError
from pedref.inputs import Floats, Mask, Seed, as_complete_floats, check_choice
from pedref.measurements import measure

# Each healthy shape draws its skewness and spread afresh, so no two samples share a truth.
SHAPES = ("normal", "box-cox", "log-normal", "very skewed", "shifted", "gamma", "heavy-tailed", "left-skewed")
DISEASE_LAWS = ("cluster", "skewed cluster", "several clusters", "graded", "multiplied", "heavy-tailed")
_Z = np.linspace(-6, 6, 1201)
_LIMIT = 1.959964


@dataclass(frozen=True, eq=False)
class RoutineSample:
    """Simulated results, who was ill, and the healthy result at each z-score from -6 to 6."""

    values: Floats
    diseased: Mask
    healthy_results: Floats

    def quantile(self, probabilities: Floats | list[float]) -> Floats:
        """True centiles of the healthy children."""
        return np.interp(stats.norm.ppf(probabilities), _Z, self.healthy_results)

    def zscore(self, values: Floats | list[float]) -> Floats:
        """True z-scores, held within -6 and 6."""
        return np.interp(values, self.healthy_results, _Z)

    def error(self, lower: float, upper: float) -> float:
        """The mean miss of an estimated 95% interval's two limits, in healthy SDs."""
        return float(np.abs(self.zscore([lower, upper]) - [-_LIMIT, _LIMIT]).mean())


def routine_sample(
    n: int = 10_000,
    *,
    diseased: float = 0.2,
    shape: str = "log-normal",
    law: str = "graded",
    high_share: float | None = None,
    steps: float | None = None,
    rng: Seed = 0,
) -> RoutineSample:
    """Simulate one analyte in one age group of a hospital.

    Parameters
    ----------
    n : int
        The number of results.
    diseased : float
        The share of results from ill children.
    shape : str
        The healthy distribution, one of `SHAPES`.
    law : str
        How illness moves a result, one of `DISEASE_LAWS`. The clusters lie mostly outside the reference
        interval. The other laws add a severity to the child's own healthy result, so mild cases lie inside.
    high_share : float, optional
        The share of the ill whose result is raised, not lowered. Drawn at random if not given.
    steps : float, optional
        The number of rounding steps that span the reference interval. No rounding if not given.
    rng : int or Generator

    Examples
    --------
    >>> sample = routine_sample(1000, diseased=0.3)
    >>> int(sample.diseased.sum())
    300
    """
    check_choice("shape", shape, SHAPES)
    _check(law, diseased, high_share)
    rng = np.random.default_rng(rng)
    healthy, ill = _healthy_results(shape, rng), round(n * diseased)
    high = _raised(ill, high_share, rng)
    values = np.concatenate(
        [
            _result_at(rng.normal(size=n - ill), healthy),
            _ill_results(law, healthy, 1, high, rng),
            _ill_results(law, healthy, -1, ill - high, rng),
        ]
    )
    if steps is not None:
        step = np.ptp(_result_at(np.array([-_LIMIT, _LIMIT]), healthy)) / steps
        values = np.round(values / step) * step
    order = rng.permutation(n)
    return RoutineSample(values[order], order >= n - ill, healthy)


def with_illness(
    well: ArrayLike,
    *,
    diseased: float = 0.15,
    law: str = "graded",
    high_share: float | None = None,
    rng: Seed = 0,
) -> RoutineSample:
    """Add simulated ill children to the positive results of well ones, such as real children of a survey.

    The truth is then the well children's own centiles. The ill are rounded as they were, and the options are
    those of `routine_sample`.

    Examples
    --------
    >>> archive = with_illness(np.random.default_rng(0).normal(100, 10, 850).round())
    >>> len(archive.values), int(archive.diseased.sum())
    (1000, 150)
    """
    _check(law, diseased, high_share)
    rng, results = np.random.default_rng(rng), as_complete_floats("well", well)
    if diseased == 1 or len(results) < 100 or results.min() <= 0:
        raise InputError("well needs at least 100 results, all above zero, and diseased must be under 1.")
    step, ill = measure(results).step, round(len(results) * diseased / (1 - diseased))
    # The centiles that the results can show, continued along their own slope on the log scale.
    seen = _Z[np.abs(_Z) < -stats.norm.ppf(4 / len(results))]
    spread = (results[:, None] + step * np.linspace(-0.49, 0.49, 21)).clip(results.min() / 2)
    logs = np.log(np.quantile(spread, stats.norm.cdf(seen)))
    slopes = np.where(_Z > 0, logs[-1] - logs[-100], logs[99] - logs[0]) / (seen[99] - seen[0])
    healthy = np.exp(np.interp(_Z, seen, logs) + slopes * (_Z - _Z.clip(seen[0], seen[-1])))
    high = _raised(ill, high_share, rng)
    # The ill follow a smoothed shape, or they would heap on each of the few well results in a tail.
    smooth = np.exp(np.interp(_Z, _Z[::75], np.log(healthy[::75])))
    added = np.r_[_ill_results(law, smooth, 1, high, rng), _ill_results(law, smooth, -1, ill - high, rng)]
    values = np.r_[results, (np.round(added / step) * step).round(10) if step else added]
    order = rng.permutation(len(values))
    return RoutineSample(values[order], order >= len(results), healthy)


def _check(law: str, diseased: float, high_share: float | None) -> None:
    check_choice("law", law, DISEASE_LAWS)
    for name, share in (("diseased", diseased), ("high_share", high_share or 0)):
        if not 0 <= share <= 1:
            raise InputError(f"{name} must lie between 0 and 1, not {share:g}; write 20% as 0.2.")


def _raised(ill: int, share: float | None, rng: np.random.Generator) -> int:
    if share is None:
        share = rng.choice([1.0, rng.uniform(0.5, 0.95), rng.uniform(0.1, 0.9)], p=[0.2, 0.4, 0.4])
    return round(ill * share)


def _healthy_results(shape: str, rng: np.random.Generator) -> Floats:
    median = np.exp(rng.uniform(0, 5))
    if shape == "gamma":
        order = np.exp(rng.uniform(np.log(4), np.log(40)))
        return median * stats.gamma.ppf(stats.norm.cdf(_Z), order) / order
    if shape == "heavy-tailed":
        spread, weight, skew = rng.uniform([0.05, 1.03, -0.25], [0.35, 1.15, 0.1])
        return median * np.exp(spread * (np.sinh(weight * np.arcsinh(_Z) + skew) - np.sinh(skew)))
    power, least, most = {
        "normal": (1.0, 0.015, 0.16),
        "box-cox": (rng.uniform(0.1, 0.8), 0.08, 0.3),
        "log-normal": (0.0, 0.12, 0.55),
        "left-skewed": (rng.uniform(1.2, 3), 0.03, 0.1),
        "very skewed": (0.0, 0.55, 1.5),
        "shifted": (rng.uniform(0, 0.3), 0.15, 0.5),
    }[shape]
    spread = np.exp(rng.uniform(np.log(least), np.log(most)))
    shift = rng.uniform(0.5, 4) if shape == "shifted" else 0.0
    deviates = _Z
    if shape == "left-skewed" and rng.random() < 0.5:
        deviates = stats.t.ppf(stats.norm.cdf(_Z), rng.uniform(8, 30))
    return median * (shift + np.nan_to_num(inv_boxcox(spread * deviates, power)))


def _result_at(z: Floats, healthy: Floats) -> Floats:
    """Healthy results by z-score, continued past the table's ends on the log scale."""
    logs = np.log(np.maximum(healthy, 1e-9 * healthy[-1]))
    slope = np.where(z > 0, logs[-1] - logs[-2], logs[1] - logs[0]) / (_Z[1] - _Z[0])
    return np.exp(np.interp(z, _Z, logs) + slope * np.clip(z - z.clip(_Z[0], _Z[-1]), -10, 10))


def _ill_results(law: str, healthy: Floats, sign: int, n: int, rng: np.random.Generator) -> Floats:
    median, limit, opposite = _result_at(np.array([0, sign, -sign]) * _LIMIT, healthy)
    own = rng.normal(size=n)
    if law == "cluster":
        spread = abs(limit - median) / _LIMIT * np.exp(rng.uniform(-0.7, 1.0))
        centre = max(limit + sign * spread * rng.uniform(0.2, 1.9), 0.0)
        return stats.truncnorm.rvs(-centre / spread, np.inf, centre, spread, size=n, random_state=rng)
    if law == "skewed cluster":
        spread = rng.uniform(0.6, 2.0)
        return _result_at(sign * (_LIMIT + spread * (rng.uniform(0.2, 1.8) + own)), healthy)
    if law == "several clusters":
        which = rng.choice(3, size=n, p=rng.dirichlet([3, 3, 3]))
        centres, spreads = rng.uniform([2, 3, 4], [3.5, 5, 8]), rng.uniform(0.7, 1.6, 3)
        return _result_at(sign * (centres[which] + spreads[which] * own), healthy)
    log_sd = abs(np.log(limit / opposite)) / (2 * _LIMIT)
    # Illness can move a tightly regulated analyte by many of its small SDs.
    mean = 1.8 * np.clip(1 / log_sd, 2.5, 7) ** rng.random()
    if law == "graded":
        order = rng.choice([1, 1.5, 2, 3, 5])
        return _result_at(own + sign * rng.gamma(order, mean / order, n), healthy)
    if law == "heavy-tailed":
        return _result_at(own + sign * 0.85 * mean * rng.lognormal(0, rng.uniform(0.4, 0.9), n), healthy)
    severities = [rng.gamma(2, 0.5, n), 1.25 * np.abs(rng.normal(size=n)), rng.uniform(0.25, 1.75, n)]
    return _result_at(own, healthy) * np.exp(sign * log_sd * mean * severities[rng.integers(3)])
