"""Fitting every candidate model to one histogram, and weighing them by their evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from pedref.indirect.candidates import Candidates, Name
from pedref.indirect.histogram import Histogram
from pedref.indirect.mixture import Likelihood, component_shares, likelihood, study_likelihood
from pedref.indirect.shape import HEALTHY, LOG_M, LOG_S, log_quantiles
from pedref.inputs import Floats, Indices, Mask

# No real analyte follows a formula exactly, so even endless results count as only this many.
_MOST_INFORMATIVE = 50_000
# No model is quite right, so its evidence counts for only this share, and its standard errors are raised:
# by a factor, and then by so many healthy SDs in quadrature. On real shapes the intervals then cover.
_TRUST, _WIDENING, LEAST_ERROR = 0.6, 1.15, 0.05
# A real shape fits only roughly, so between these z-scores its centiles follow the results themselves.
_CHECKED = np.linspace(-1.96, 1.96, 25)

# Each model starts with the healthy between each of these pairs of centiles, as any peak might be theirs.
_CENTRE, _LOWER, _HIGHER = [(0.25, 0.75)], [(0.03, 0.25), (0.15, 0.5)], [(0.55, 0.85), (0.7, 0.97)]
_STARTS = {
    "both": [*_CENTRE, (0.4, 0.6), *_LOWER, *_HIGHER],
    "high": _CENTRE + _LOWER,
    "low": _CENTRE + _HIGHER,
    "neither": _CENTRE,
}
# The search first treats the data as this few results, which smooths away poor local fits.
_FIRST_SIZE = 1000
_HOPELESS = 20  # in log evidence behind the leader
_SETTLED = 0.02  # the gain in log posterior still expected
_ITERATIONS = 60


@dataclass(frozen=True, eq=False)
class Fits:
    """The models that keep any weight, the best first, each with a normal approximation to its posterior."""

    names: list[Name]
    weights: Floats
    rows: Floats
    laws: Floats
    covariances: Floats
    residuals: Floats  # how far the healthy counted at each of `_CHECKED` lie above the model's, in SDs
    deviance: float
    converged: bool

    def centiles(self, probabilities: Floats, levels: Floats | list[float]) -> Floats:
        """For each healthy centile (rows), the values that it lies below with probability `levels`."""
        z = ndtri(probabilities)
        z = z + np.array([np.interp(z, _CHECKED, each) for each in self.residuals])
        logs, slopes = log_quantiles(self.rows, ndtr(z))
        variances = np.einsum("mpa,mab,mpb->mp", slopes, self.covariances[:, :HEALTHY, :HEALTHY], slopes)
        further = log_quantiles(self.rows, ndtr(z + LEAST_ERROR))[0]
        sds = np.sqrt((_WIDENING**2 * variances + (further - logs) ** 2).clip(1e-20, 25))
        answers = []
        for means, sd in zip(logs.T, sds.T, strict=True):
            grid = np.sort((means + sd * np.linspace(-6, 6, 97)[:, None]).ravel())
            answers.append(np.interp(levels, ndtr((grid[:, None] - means) / sd) @ self.weights, grid))
        return np.exp(answers)


def fit_candidates(histogram: Histogram, prior: Candidates, study: Histogram | None = None) -> Fits:
    """Find each model's posterior modes by Fisher scoring, all models at once, and weigh them by Laplace.

    `study` counts children known to be well.
    """
    search = _Search(histogram, prior, study)
    total = histogram.counts.sum()
    least = 1 + total / _MOST_INFORMATIVE
    dispersion = max(least, total / _FIRST_SIZE)
    for iteration in range(_ITERATIONS):
        previous = dispersion
        if iteration > 1:
            # Where even the best model misses, as with digit preference, the counts deserve less trust.
            needed = max(least, 2 * search.fit.misfit.min() / chance_deviance(histogram.freedom))
            dispersion = float(np.clip(needed, dispersion / 2, dispersion))
        search.plan(dispersion)
        if iteration > 2:
            search.weigh()
            search.prune()
            if dispersion == previous and not search.moving.any():
                break
        search.step(dispersion)
    search.plan(dispersion)
    search.weigh()
    return search.fits()


def chance_deviance(freedom: int) -> float:
    """A deviance that chance alone seldom exceeds."""
    freedom = max(freedom, 3)
    return freedom + 1.5 * np.sqrt(2 * freedom)


def relative_misfit(deviance: float, freedom: int, total: float) -> float:
    """The typical relative error of a bin's count, less twice the allowance for chance."""
    return np.sqrt(max(deviance - 2 * chance_deviance(freedom) + freedom, 0) / total)


class _Search:
    """One row for each model and start that is still in the running."""

    def __init__(self, histogram: Histogram, prior: Candidates, study: Histogram | None) -> None:
        self.histogram, self.prior, self.study = histogram, prior, study
        starts = [_STARTS[name.side] for name in prior.names]
        self.models = np.repeat(np.arange(len(starts)), list(map(len, starts)))
        low, high = np.log(histogram.measured_quantile(np.concatenate(starts).T))
        self.rows = prior.means[self.models]
        self.rows[:, LOG_M] = (low + high) / 2
        self.rows[:, LOG_S] = np.log((high - low) / 1.6)
        self.reach = np.ones(len(self.rows))
        self.fit, self.belief = self._likelihood(self.rows, self.models), self._belief(self.rows, self.models)
        self._keep(np.isfinite(self.fit.misfit + self.belief.misfit))
        self.settled = np.full(len(self.rows), _SETTLED)

    def plan(self, dispersion: float) -> None:
        """Work out each row's Newton step, and the gain that it promises."""
        self.cost, gradient, self.curvature = (
            data / dispersion + prior for data, prior in zip(self.fit, self.belief, strict=True)
        )
        self.direction = np.linalg.solve(self.curvature, gradient[..., None])[..., 0]
        self.gain = (self.direction * gradient).sum(axis=1) / 2

    def weigh(self) -> None:
        """Work out each row's log evidence. A row with little weight need not settle finely."""
        occam = np.log(self.prior.sds[self.models]).sum(axis=1) + np.linalg.slogdet(self.curvature)[1] / 2
        self.evidence = np.log(self.prior.probabilities[self.models]) - self.cost - occam
        self.evidence -= self.prior.doubts(self.rows, self.models)
        self.settled = _SETTLED * (1 + self.evidence.max() - self.evidence) ** 1.5

    @property
    def moving(self) -> Mask:
        return (self.gain > self.settled) & (self.reach > 1e-3)

    def prune(self) -> None:
        """Drop rows that cannot catch up, and starts that have met a better start of the same model."""
        keep = self.evidence + 2 * self.gain > self.evidence.max() - _HOPELESS
        rank = self.evidence.argsort().argsort()
        worse, better = np.nonzero((self.models[:, None] == self.models) & (rank[:, None] < rank))
        gap = self.rows[worse] - self.rows[better]
        keep[worse[np.einsum("ia,iab,ib->i", gap, self.curvature[better], gap) < 4]] = False
        self._keep(keep)
        for name in ("curvature", "direction", "gain", "cost", "evidence", "settled"):
            setattr(self, name, getattr(self, name)[keep])

    def step(self, dispersion: float) -> None:
        """Try one step for each moving row. A row that gets worse stays put and tries a shorter one next."""
        active = np.flatnonzero(self.moving)
        if not len(active):
            return
        models, direction = self.models[active], self.direction[active]
        size = np.abs(direction / np.minimum(2 * self.prior.sds[models], 1)).max(axis=1)
        trial = self.rows[active] + direction * (self.reach[active] / np.maximum(size, 1))[:, None]
        fit, belief = self._likelihood(trial, models), self._belief(trial, models)
        better = fit.misfit / dispersion + belief.misfit < self.cost[active]
        for old, new in zip((self.rows, *self.fit, *self.belief), (trial, *fit, *belief), strict=True):
            old[active[better]] = new[better]
        self.reach[active] = np.where(better, np.minimum(1, 2 * self.reach[active]), self.reach[active] / 3)

    def fits(self) -> Fits:
        trusted = np.log(self.prior.probabilities[self.models])
        if self.study is not None:
            trusted -= study_likelihood(self.rows, self.study.edges, self.study.counts).misfit
        weights = softmax(trusted + _TRUST * (self.evidence - trusted))
        order = np.argsort(-weights)[: np.count_nonzero(weights > 1e-5)]
        models, weights = self.models[order], weights[order] / weights[order].sum()
        return Fits(
            names=[self.prior.names[model] for model in models],
            weights=weights,
            rows=self.rows[order],
            laws=self.prior.laws[models],
            covariances=np.linalg.inv(self.curvature[order]).astype(float),
            residuals=self._residuals(order),
            deviance=float(2 * self.fit.misfit[order].min()),
            converged=bool(weights @ (self.moving & (self.gain > 1))[order] < 0.5),
        )

    def _residuals(self, order: Indices) -> Floats:
        """Each bin's results are shared out as the model says, and the healthy ones counted."""
        rows, edges = self.rows[order], self.histogram.edges
        shares = component_shares(rows, self.prior.laws[self.models[order]], edges)
        seen = shares[:, 0] / shares.sum(axis=1) * self.histogram.counts
        fitted, counted = (
            ndtri((each.cumsum(axis=1)[:, :-1] / each.sum(axis=1, keepdims=True)).clip(1e-9, 1 - 1e-9))
            for each in (shares[:, 0], seen)
        )
        residuals = np.array(
            [np.interp(_CHECKED, z, own - z) for z, own in zip(counted, fitted, strict=True)]
        )
        # A textbook shape is taken at its word.
        return residuals * self.prior.real[self.models[order], None]

    def _keep(self, keep: Mask) -> None:
        self.models, self.rows, self.reach = self.models[keep], self.rows[keep], self.reach[keep]
        self.fit, self.belief = (
            Likelihood(*(part[keep] for part in each)) for each in (self.fit, self.belief)
        )

    def _likelihood(self, rows: Floats, models: Indices) -> Likelihood:
        return likelihood(rows, self.prior.laws[models], self.histogram.edges, self.histogram.counts)

    def _belief(self, rows: Floats, models: Indices) -> Likelihood:
        """All that is known apart from the routine results, in the same form as their likelihood."""
        misfit, score, information = self.prior.beliefs(rows, models)
        gaps, precisions = rows - self.prior.means[models], self.prior.sds[models] ** -2.0
        np.einsum("mii->mi", information)[:] += precisions
        prior = Likelihood(
            misfit + (precisions * gaps**2).sum(axis=1) / 2, score - precisions * gaps, information
        )
        if self.study is None:
            return prior
        return prior.plus(study_likelihood(rows, self.study.edges, self.study.counts))
