"""A rough course of the results over age, which no outlier can disturb."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pedref.inputs import Floats

_ENOUGH = 100_000


@dataclass(frozen=True, eq=False)
class Sketch:
    """Running medians of results in order of age, and the spread around them."""

    ages: Floats
    medians: Floats
    spread: float

    @classmethod
    def of(cls, ages: Floats, values: Floats, weights: Floats) -> "Sketch":
        every = max(1, len(ages) // _ENOUGH)
        ages, values, weights = ages[::every], values[::every], weights[::every]
        # Small groups at the young end, where results change fastest.
        groups = int(np.clip(len(ages) // 15, 1, 24))
        wanted = np.minimum(
            np.cumsum(np.minimum(10 * 2 ** np.arange(groups + 20), len(ages) // groups)), len(ages)
        )
        cuts = np.unique(np.r_[0, np.searchsorted(ages, ages[wanted[wanted < len(ages) - 9]]), len(ages)])
        middles = [
            (_quantile(ages[a:b], weights[a:b], 0.5), _quantile(values[a:b], weights[a:b], 0.5))
            for a, b in pairwise(cuts)
        ]
        centres, medians = np.array(middles).T
        distances = np.abs(values - np.interp(ages, centres, medians))
        moving = distances > 0  # ties and piles would otherwise make the spread zero
        spread = _quantile(distances[moving], weights[moving], 0.75) / 1.15 if moving.any() else 0.0
        return cls(centres, medians, spread)

    def __call__(self, ages: Floats) -> Floats:
        return np.interp(ages, self.ages, self.medians)

    def spreads(self, ages: Floats, residuals: Floats) -> Floats:
        """The SD at each age. Far results count for little, and so does a group of few children."""
        groups = np.searchsorted((self.ages[1:] + self.ages[:-1]) / 2, ages)
        sizes = np.minimum(np.abs(residuals), 3 * self.spread) / 0.8
        totals, counts = (np.bincount(groups, each, len(self.ages)) for each in (sizes, residuals != 0))
        return np.interp(ages, self.ages, (totals + 20 * self.spread) / (counts + 20))

    def remoteness(self, ages: Floats) -> Floats:
        """How far each age is from the nearest median, on a scale that gives the first days room."""
        own, centres = np.log(ages + 0.003), np.log(self.ages + 0.003)
        return np.abs(own - centres[np.searchsorted((centres[1:] + centres[:-1]) / 2, own)])


def _quantile(values: Floats, weights: Floats, probability: float) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, probability * running[-1])]])
