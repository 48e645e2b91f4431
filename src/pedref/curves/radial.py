"""Radial smoothing: four moments smoothed over age, turned into centiles by the Cornish-Fisher expansion.

Li et al. (2020) only outline the method, so the steps here are a reconstruction.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pedref.curves.grid_curve import GridCurve
from pedref.curves.rearrangement import (
    PROBABILITIES,
    check_plain_sample,
    grid_ages,
    grid_probabilities,
    rearranged_curve,
)
from pedref.curves.sample import checked
from pedref.errors import InputError, option
from pedref.inputs import Floats, as_complete_floats, as_probabilities
from pedref.intervals.box_cox import BoxCoxTransform, fit_box_cox
from pedref.limits.ages import spans_where
from pedref.measurements import Measurements, measure
from pedref.smoothing.radial_basis import RadialFit, RadialSmoother

_CHILDREN_PER_KNOT = 15
_MOST_KNOTS = 33
_CHILDREN_PER_POWER_GROUP = 25


def cornish_fisher(zscores: ArrayLike, skewness: ArrayLike, kurtosis: ArrayLike) -> Floats:
    """How many SDs from the mean a centile lies, given its normal z, the skewness and the excess kurtosis.

    Examples
    --------
    >>> print(f"{cornish_fisher(ndtri(0.99), 0.1, 1.0):.6f}")
    2.629904
    """
    z, skew, excess = (np.asarray(each, dtype=float) for each in (zscores, skewness, kurtosis))
    return z + skew * (z**2 - 1) / 6 + excess * (z**3 - 3 * z) / 24 - skew**2 * (2 * z**3 - 5 * z) / 36


@dataclass(frozen=True, eq=False)
class Moments:
    """The first four moments of the transformed results, as smooth functions of age."""

    transform: BoxCoxTransform
    mean: RadialFit
    log_variance: RadialFit
    third: RadialFit
    fourth: RadialFit
    converged: bool

    def at(self, ages: ArrayLike) -> pd.DataFrame:
        """Mean, SD, skewness and excess kurtosis, one row per age."""
        years = as_complete_floats("ages", ages)
        columns = {
            "mean": self.mean(years),
            "sd": np.exp(self.log_variance(years) / 2),
            "skewness": self.third(years),
            "kurtosis": self.fourth(years) - 3,
        }
        return pd.DataFrame(columns, pd.Index(years, name="age"))

    def centiles(self, ages: ArrayLike, probabilities: ArrayLike) -> Floats:
        """Raw centiles, which may cross: one row per age, one column per probability."""
        zscores = ndtri(as_probabilities("probabilities", probabilities))
        return self.transform.inverse(self._transformed(as_complete_floats("ages", ages), zscores)[0])

    def standard_errors(self, ages: Floats, probabilities: Floats) -> Floats:
        """By the delta method, taking the four smooths as independent and the results as nearly normal."""
        centiles, errors = self._transformed(ages, ndtri(probabilities))
        ratio = (self.transform.inverse(centiles) + self.transform.shift) / self.transform.scale
        return errors * self.transform.scale * np.abs(ratio) ** (1 - self.transform.power)

    def _transformed(self, ages: Floats, z: Floats) -> tuple[Floats, Floats]:
        mean, sd, skewness, kurtosis = self.at(ages).to_numpy().T[:, :, None]
        distance = cornish_fisher(z, skewness, kurtosis)
        fits = (self.mean, self.log_variance, self.third, self.fourth)
        shares = (np.ones_like(z), distance**2 / 2, (z**2 - 1) ** 2 / 6, (z**3 - 3 * z) ** 2 / 24)
        variance = sum(fit.leverage(ages)[:, None] * share for fit, share in zip(fits, shares, strict=True))
        return mean + sd * distance, sd * np.sqrt(variance)


def smooth_moments(
    age: ArrayLike, value: ArrayLike, *, power: float | None = None, exact_ages: bool = False
) -> Moments:
    """The steps of radial smoothing laid open. `fit_curve(method="radial")` makes a curve from them.

    Examples
    --------
    >>> age = np.linspace(0, 10, 5000)
    >>> value = np.random.default_rng(0).normal(50 + 3 * age, 4)
    >>> smooth_moments(age, value, power=1).centiles(5, [0.025, 0.975]).round()
    array([[57., 73.]])
    """
    return _moments(checked(measure(value, age=age, exact_ages=exact_ages)), power)


def fit_radial(
    sample: Measurements, *, power: float | None = None, probabilities: ArrayLike = PROBABILITIES
) -> GridCurve:
    """Centiles by radial smoothing.

    Parameters
    ----------
    power : float, optional
        The Box-Cox power applied first; 1 is no transform. By default, that of maximum likelihood.
    probabilities : array-like
        The centiles to hold, besides the 2.5th, 50th and 97.5th.
    """
    held, ages = grid_probabilities(probabilities), grid_ages(sample)
    moments = _moments(sample, power)
    with np.errstate(all="ignore"):
        centiles, errors = moments.centiles(ages, held), moments.standard_errors(ages, held)
    broken = ~np.isfinite(np.sum(centiles + errors, axis=1))
    if broken.any():
        raise InputError(
            f"The radial method breaks down at {sample.axis.describe(spans_where(ages, broken))}, where a "
            "centile is "
            f"beyond the reach of {moments.transform}; use {option('method', 'auto')}."
        )
    notes = [f"Four moments were smoothed over {sample.axis.name} ({moments.transform})."]
    return rearranged_curve(
        sample, held, centiles, errors, notes, method="radial", converged=moments.converged
    )


def _moments(sample: Measurements, power: float | None) -> Moments:
    check_plain_sample(sample, "radial")
    n = len(sample.age)
    # Children of one age share a group, whatever the order of the rows.
    neighbours = np.searchsorted(sample.age, sample.age) // max(_CHILDREN_PER_POWER_GROUP, n // 100)
    transform = fit_box_cox(sample.filled, groups=neighbours, power=power)
    values = transform.forward(sample.filled)
    smoother = RadialSmoother(sample.age, knots=int(np.clip(n // _CHILDREN_PER_KNOT, 5, _MOST_KNOTS)))
    mean = smoother.fit(values)
    residuals = (values - mean.fitted) * np.sqrt(n / (n - mean.edf))
    if residuals.std() < 1e-6 * values.std():
        raise InputError("value follows age exactly; centiles need results that scatter.")
    log_variance, converged = smoother.fit_log_mean(residuals**2)
    scores = residuals * np.exp(-log_variance.fitted / 2)
    squares = scores**2
    return Moments(
        transform, mean, log_variance, smoother.fit(squares * scores), smoother.fit(squares**2), converged
    )
