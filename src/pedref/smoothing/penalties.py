"""Roughness penalties, and the three ways to choose their weight."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from pedref.inputs import Floats


class Evidence(NamedTuple):
    """What the data presently say about one spline's coefficients."""

    information: Floats
    coefficients: Floats  # their penalised estimate
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Penalty:
    """The sum of weights * (contrasts @ coefficients) ** 2, with independent contrasts and fixed weights."""

    contrasts: Floats
    weights: Floats

    @cached_property
    def matrix(self) -> Floats:
        return self.contrasts.T * self.weights @ self.contrasts

    @property
    def log_determinant(self) -> float:
        """Of the matrix, over the directions that it penalises."""
        return float(np.log(self.weights).sum() + np.linalg.slogdet(self.contrasts @ self.contrasts.T)[1])

    def updated(self, evidence: Evidence) -> Self:
        return self

    def lightened(self, covariance: Floats) -> Self:
        """The lightest penalty that the data leave plausible. `covariance` is that of the coefficients."""
        return self

    def scaled(self, factor: float) -> Self:
        return replace(self, weights=factor * self.weights)

    def holding(self, contrast: Floats, sd: float) -> Self:
        """The same penalty, with one more contrast held near zero by a normal prior."""
        return replace(
            self, contrasts=np.vstack([self.contrasts, contrast]), weights=np.r_[self.weights, sd**-2]
        )

    def edf(self, information: Floats) -> float:
        """The effective degrees of freedom: the trace of the smoother."""
        return float(np.trace(np.linalg.solve(information + self.matrix, information)))


@dataclass(frozen=True, eq=False)
class LearnedPenalty(Penalty):
    """Weights that maximise the marginal likelihood, by the update of Fellner and Schall.

    The first contrasts are learned, one for each element of `expected`, their variance before any data.
    That guess counts as `count` degrees of freedom. With `neighbours`, the weights also follow the roughness
    nearby, so that one curve can be sharp in puberty and calm in childhood; the overall level then counts as
    `firmness` degrees of freedom in each neighbourhood.
    """

    expected: Floats
    count: float
    neighbours: Floats | None = None
    firmness: float = 0.0

    @classmethod
    def pooled(cls, contrasts: Floats, *, variance: Floats | float, count: float) -> Self:
        expected = variance * np.ones(len(contrasts))
        return cls(contrasts, 1 / expected, expected, count)

    def adaptive(self, *, reach: float, firmness: float) -> Self:
        """`reach` is the SD of a neighbourhood, as a share of the axis."""
        places = np.linspace(0, 1, len(self.expected))
        neighbours = np.exp(-0.5 * ((places[:, None] - places) / reach) ** 2)
        return replace(self, neighbours=neighbours, firmness=firmness)

    def updated(self, evidence: Evidence) -> Self:
        learned, freedom = len(self.expected), self._freedom(evidence.covariance)
        contrasts, weights = self.contrasts[:learned], self.weights[:learned]
        # From here on, variances are multiples of the expected ones.
        squares = (contrasts @ evidence.coefficients) ** 2 / self.expected
        variances = 1 / (weights * self.expected)
        total = float(freedom.sum())
        level = np.exp((freedom + 0.02) @ np.log(variances) / (total + 0.02 * learned))
        level = (level * (squares / variances).sum() + self.count) / (total + self.count)
        if self.neighbours is not None:
            level = (self.neighbours @ squares + self.firmness * level) / (
                self.neighbours @ freedom + self.firmness
            )
        return replace(self, weights=np.concatenate([1 / (level * self.expected), self.weights[learned:]]))

    def lightened(self, covariance: Floats) -> Self:
        # The log of a variance that is learned from f degrees of freedom has a variance of about 2 / f.
        weights = self.weights.copy()
        weights[: len(self.expected)] *= np.exp(-2 / (1 + self._freedom(covariance).sum()))
        return replace(self, weights=weights)

    def _freedom(self, covariance: Floats) -> Floats:
        """Each learned contrast's degrees of freedom."""
        contrasts, weights = self.contrasts[: len(self.expected)], self.weights[: len(self.expected)]
        return np.maximum(1 - weights * (contrasts @ covariance * contrasts).sum(axis=1), 1e-9)


@dataclass(frozen=True, eq=False)
class TunedPenalty(Penalty):
    """One weight for the first `rough` contrasts: to reach `target_edf` if given, or else the least GAIC."""

    rough: int
    target_edf: float | None = None
    gaic: float = 3.0

    def updated(self, evidence: Evidence) -> Self:
        rough = self.contrasts[: self.rough]
        roughness = rough.T @ rough
        rest = evidence.information + self.matrix - self.weights[0] * roughness
        unit = np.trace(rest) / np.trace(roughness)
        # In these coordinates the smoother is diagonal for every weight, so all weights are tried at once.
        shares, directions = linalg.eigh(rest, rest + unit * roughness)
        shares = np.clip(shares, 0, 1)
        logs = np.linspace(-16, 18, 341)
        precision = shares + np.exp(logs)[:, None] * (1 - shares)
        edf = np.sum(shares / precision, axis=1)
        if self.target_edf is not None:
            best = float(np.interp(-self.target_edf, -edf, logs))
        else:
            pull = directions.T @ (evidence.information + self.matrix) @ evidence.coefficients
            fit = np.sum(pull**2 * (shares - 2 * precision) / precision**2, axis=1)
            best = _lowest_point(logs, fit + self.gaic * edf)
        return replace(
            self, weights=np.r_[np.full(self.rough, unit * np.exp(best)), self.weights[self.rough :]]
        )


def _lowest_point(grid: Floats, heights: Floats) -> float:
    """The vertex of the parabola through the lowest grid point and its neighbours."""
    at = int(np.clip(heights.argmin(), 1, len(grid) - 2))
    before, middle, after = heights[at - 1 : at + 2]
    shift = (before - after) / max(2 * (before - 2 * middle + after), 1e-12)
    return float(grid[at] + np.clip(shift, -1, 1) * (grid[1] - grid[0]))
