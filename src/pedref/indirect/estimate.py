"""What an indirect method returns: an interval, with the fit behind it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.indirect.histogram import BINS, Tally
from pedref.indirect.judging import TEACHING
from pedref.indirect.shape import normal_density
from pedref.inputs import Floats
from pedref.intervals.interval import Interval, Uncertainty
from pedref.limits import Verdict

_RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The density of all results between `edges`, and of each fitted part of them at `points`."""

    edges: Floats
    observed: Floats
    points: Floats
    parts: Mapping[str, Floats]

    def rescaled(self, intercept: float, slope: float) -> "Decomposition":
        parts = {name: density / slope for name, density in self.parts.items()}
        edges, points = intercept + slope * self.edges, intercept + slope * self.points
        return Decomposition(edges, self.observed / slope, points, parts)


class Estimate(NamedTuple):
    """One method's answer, before it is dressed as an interval."""

    limits: Floats
    uncertainty: Uncertainty
    healthy_share: float
    decomposition: Decomposition
    centiles: Floats | None = None  # the 95% limits with the median between them
    verdict: Verdict = TEACHING
    converged: bool = True
    notes: tuple[str, ...] = ()
    models: pd.DataFrame | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class IndirectInterval(Interval):
    """A reference interval from routine results. It is an `Interval`, with these attributes added.

    Attributes
    ----------
    healthy_share : float
        The share of the results that the method attributes to healthy children.
    decomposition : Decomposition
        What `pedref.plots.plot_indirect_fit` draws.
    models : DataFrame or None
        For "auto": the models averaged, with the weight, healthy share and limits of each.
    """

    healthy_share: float
    decomposition: Decomposition = field(compare=False)
    models: pd.DataFrame | None = field(default=None, compare=False)
    fitted_centiles: Floats | None = field(default=None, compare=False)

    @property
    def centiles(self) -> Floats | None:
        return self.fitted_centiles

    def table(self, level: float | None = None) -> pd.DataFrame:
        return super().table(level).assign(verdict=self.verdict.grade)

    def rescaled(self, intercept: float, slope: float, *, covariance: ArrayLike | None = None) -> Self:
        moved, models = super().rescaled(intercept, slope, covariance=covariance), self.models
        if models is not None:
            models = models.assign(**{name: intercept + slope * models[name] for name in self.limits})
        centiles = None if self.centiles is None else intercept + slope * self.centiles
        decomposition = self.decomposition.rescaled(intercept, slope)
        return replace(moved, decomposition=decomposition, models=models, fitted_centiles=centiles)


@dataclass(eq=False)
class Bootstrap:
    """Percentile intervals from resampled counts, drawn once, when first asked for."""

    limits_of: Callable[[Floats], Floats]
    counts: np.ndarray
    seed: int
    _draws: Floats | None = None

    def __call__(self, level: float) -> Floats:
        if self._draws is None:
            rng, total = np.random.default_rng(self.seed), self.counts.sum()
            resamples = (rng.multinomial(round(total), self.counts / total) for _ in range(_RESAMPLES))
            self._draws = np.array([self.limits_of(counts.astype(float)) for counts in resamples])
        return np.quantile(self._draws, [(1 - level) / 2, (1 + level) / 2], axis=0).T


def normal_parts(results: Tally, parts: Mapping[str, tuple[float, float, float]]) -> Decomposition:
    """The picture of a fit made of normal laws, each given as (share, mean, SD)."""
    histogram = results.histogram(BINS)
    points = histogram.refined_edges()
    densities = {
        name: share * normal_density((points - mean) / sd) / sd for name, (share, mean, sd) in parts.items()
    }
    return Decomposition(histogram.edges, histogram.density, points, densities)
