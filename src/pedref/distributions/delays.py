"""How far behind a common course children of one age may be."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from pedref.inputs import Floats

# Nobody is a year behind at birth. Below this age a delay shrinks in proportion to age.
FULL_DELAY_AGE = 8.0
_WEEK = 0.02
NUMBERS = ("log_scale", "skew", "log_tails")


@dataclass(frozen=True)
class Delays:
    """A sinh-arcsinh law with median 0, in years. With `skew` 0 and `log_tails` 0 it is normal."""

    log_scale: float
    skew: float = 0.0
    log_tails: float = 0.0

    @cached_property
    def sd(self) -> float:
        return float(np.std(self.value_at(ndtri((np.arange(4000) + 0.5) / 4000))))

    def value_at(self, zscores: Floats) -> Floats:
        tails = np.exp(self.log_tails)
        bent = np.sinh(tails * np.arcsinh(zscores) + self.skew) - np.sinh(self.skew)
        return np.exp(self.log_scale) * bent / tails

    def zscore(self, delays: Floats) -> Floats:
        tails = np.exp(self.log_tails)
        bent = delays * (tails / np.exp(self.log_scale)) + np.sinh(self.skew)
        return np.sinh((np.arcsinh(bent) - self.skew) / tails)

    def shares(self, ages: Floats, stations: Floats) -> Floats:
        """For each age (rows), the share of children who are nearest to each station of the course."""
        later = ndtr(self.zscore(_clock(ages)[:, None] - _clock((stations[1:] + stations[:-1]) / 2)))
        return -np.diff(later, axis=1, prepend=1.0, append=0.0)

    def share_slopes(self, ages: Floats, stations: Floats) -> list[Floats]:
        """The derivative of `shares` by each of the three numbers."""
        step, shares = 1e-6, self.shares(ages, stations)
        return [(each.shares(ages, stations) - shares) / step for each in self.nudged(step)]

    def nudged(self, step: float) -> list["Delays"]:
        return [replace(self, **{name: getattr(self, name) + step}) for name in NUMBERS]

    @staticmethod
    def reached(ages: Floats, delay: Floats | float) -> Floats:
        """The age along the course at which children with this delay stand."""
        relative = (_clock(ages) - delay) / FULL_DELAY_AGE
        return FULL_DELAY_AGE * np.where(relative < 1, np.exp(relative - 1), relative) - _WEEK


def _clock(ages: Floats) -> Floats:
    """The scale on which a delay is the same shift at every age."""
    relative = (ages + _WEEK) / FULL_DELAY_AGE
    return FULL_DELAY_AGE * np.where(relative < 1, 1 + np.log(relative), relative)
