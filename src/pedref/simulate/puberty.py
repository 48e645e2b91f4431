"""Simulated boys' testosterone: one course for all, which each boy follows early or late."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr, ndtri

from pedref.errors import InputError
from pedref.inputs import Floats, Seed, as_complete_floats, as_floats, as_generator, as_probabilities
from pedref.simulate.healthy import check_children

AGE_RANGE = (6.0, 19.0)
REPORTING_LIMIT = 1.0  # ng/dL
_DEVIATES = ndtri((np.arange(400) + 0.5) / 400)
_LOGS = np.linspace(-4, 10, 351)


@dataclass(frozen=True)
class TrueTestosterone:
    """The distribution from which `testosterone_boys` draws, in ng/dL. It answers as a fitted curve does.

    The course is roughly that of boys in the United States. Delays are normal, with SD `timing_sd` in years.

    Examples
    --------
    >>> TrueTestosterone().quantile([8, 12, 17], [0.025, 0.975]).round(-1)
    array([[  0.,  10.],
           [  0., 430.],
           [230., 900.]])
    """

    timing_sd: float = 1.1
    age_range = AGE_RANGE
    unit = "ng/dL"
    label = "Testosterone (ng/dL), simulated"

    def __post_init__(self) -> None:
        if not 0 <= self.timing_sd <= 3:
            raise InputError(f"timing_sd={self.timing_sd!r} must be from 0 to 3 years.")

    def course(self, ages: ArrayLike, delay: ArrayLike = 0.0) -> Floats:
        """The median result of boys whose puberty comes `delay` years late, or early if negative."""
        return np.exp(_standing(as_complete_floats("ages", ages) - as_complete_floats("delay", delay))[0])

    def quantile(self, ages: ArrayLike, probabilities: ArrayLike) -> Floats:
        """One row per age and one column per probability."""
        wanted = ndtri(as_probabilities("probabilities", probabilities))
        rows = (self._zscores(np.array([age]), _LOGS) for age in as_complete_floats("ages", ages))
        return np.exp([np.interp(wanted, row, _LOGS) for row in rows])

    def zscore(self, ages: ArrayLike, values: ArrayLike) -> Floats:
        """The normal deviate of each result's true centile; minus infinity at zero or below."""
        with np.errstate(divide="ignore"):
            logs = np.log(np.maximum(as_floats("values", values), 0))
        return self._zscores(as_complete_floats("ages", ages), logs)

    def _zscores(self, ages: Floats, logs: Floats) -> Floats:
        centre, sd = _standing(ages[:, None] - self.timing_sd * _DEVIATES)
        return ndtri(ndtr((logs[:, None] - centre) / sd).mean(axis=1))


def _standing(reached: Floats) -> tuple[Floats, Floats]:
    """The mean and SD of the log result, at each age along the course."""
    grown = expit((reached - 12.2) / 0.45)
    childhood, manhood = 1.1 + 0.22 * (reached - 8), 6.2 - 0.9 * expit((13 - reached) / 1.5)
    return childhood + grown * (manhood - childhood), 0.5 - 0.16 * grown


def testosterone_boys(n: int = 2000, *, timing_sd: float = 1.1, rng: Seed = 0) -> pd.DataFrame:
    """Simulate a reference study of boys aged 6 to 19, one row each.

    Returns
    -------
    DataFrame
        Columns age; testosterone, in ng/dL to one decimal; below, which is True for "<1"; and delay, the
        years by which the boy's puberty is late, which no real study knows.

    Examples
    --------
    >>> list(testosterone_boys(100))
    ['age', 'testosterone', 'below', 'delay']
    """
    truth = TrueTestosterone(timing_sd)
    check_children(n)
    generator = as_generator(rng)
    age, delay = generator.uniform(*AGE_RANGE, n), truth.timing_sd * generator.standard_normal(n)
    centre, sd = _standing(age - delay)
    result = np.exp(centre + sd * generator.standard_normal(n))
    reported = result.clip(REPORTING_LIMIT).round(1)
    return pd.DataFrame(
        {"age": age, "testosterone": reported, "below": result < REPORTING_LIMIT, "delay": delay}
    )
