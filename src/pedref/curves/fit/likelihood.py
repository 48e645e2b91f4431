"""The log likelihood of the Box-Cox families, with its scores and information summed within age bins.

Parameters are on their working scales (L, log M, log S, log tau), with one value per bin or one in all.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pedref.distributions.kernels import KERNELS, Kernel
from pedref.inputs import Floats, Indices

ORDER = ("M", "S", "L", "tau")
OPEN_END = 1e6  # stands for an infinite log value
_TAU_STEP = 1e-5
# Once |L * S| passes 1, M is no longer a median, and M and S can run off together along a ridge of equal
# likelihood. Each result is charged half of this, times the squared log of the excess.
_RIDGE_CHARGE = 2.0


class Points(NamedTuple):
    """Results known exactly."""

    bin: Indices
    weight: Floats
    log_value: Floats


class Ranges(NamedTuple):
    """Results known only to lie between two values: censored, or coarsely rounded."""

    bin: Indices
    weight: Floats
    log_low: Floats
    log_high: Floats


@dataclass(frozen=True, eq=False)
class Cells:
    """A sample as the likelihood sees it. `ages` holds each bin's mean age."""

    ages: Floats
    points: Points
    ranges: Ranges

    def total(self, rows: Points | Ranges, amounts: Floats | float) -> Floats:
        return np.bincount(rows.bin, rows.weight * amounts, len(self.ages)).astype(float, copy=False)

    @cached_property
    def counts(self) -> Floats:
        return self.total(self.points, 1.0) + self.total(self.ranges, 1.0)


class Likelihood:
    """The log likelihood at one set of parameters; derivatives are worked out when asked for."""

    order: tuple[str, ...] = ORDER

    def __init__(self, cells: Cells, family: str, parameters: Mapping[str, Floats]) -> None:
        self.cells, self.family = cells, family
        zeros = np.zeros(len(cells.ages))
        self._log_M, self._S = parameters["M"] + zeros, np.exp(parameters["S"]) + zeros
        self._L = np.where(np.abs(parameters["L"]) < 1e-6, 1e-6, parameters["L"]) + zeros
        self._kernel = KERNELS[family](np.exp(parameters.get("tau", np.zeros(1))), core=0.05)
        self._edge = 1 / np.abs(self._L * self._S)
        self._cut_off = self._kernel.tail(self._edge)
        self._excess = np.maximum(-np.log(self._edge), 0)
        points, ranges = cells.points, cells.ranges
        self._at_points = self._transform(points.bin, points.log_value)
        self._density = self._kernel.derivatives(self._at_points.z, points.bin)
        log_slope = self._at_points.log_ratio * self._at_points.L - points.log_value
        self._log_density = self._density.log_density + log_slope - np.log(self._S)[points.bin]
        self._log_share = np.zeros(0)
        self._charge = np.log1p(-self._cut_off) + _RIDGE_CHARGE * self._excess**2 / 2
        self.value = float(points.weight @ self._log_density - cells.counts @ self._charge)
        if len(ranges.bin):
            self._ends = [self._transform(ranges.bin, end) for end in (ranges.log_low, ranges.log_high)]
            self._log_share = self._log_share_between(self._kernel)
            self.value += float(ranges.weight @ self._log_share)

    def derivatives(self) -> tuple[Floats, Floats]:
        """Scores (4 x bins) and information (4 x 4 x bins), in the order of `ORDER`."""
        cells, truncation = self.cells, self._truncation_scores()
        groups: list[tuple[Points | Ranges, Floats]] = [(cells.points, self._point_scores())]
        if len(cells.ranges.bin):
            groups.append((cells.ranges, self._range_scores()))
        scores = truncation * cells.counts
        for rows, row_scores in groups:
            scores += [cells.total(rows, score) for score in row_scores]
        information = self._expected_information() * cells.counts
        # That formula is for exact, untruncated results. The scores' own scatter holds for any.
        unusual = (cells.ranges.weight.sum() + 3 * cells.counts @ self._cut_off) / cells.counts.sum()
        if unusual > 0.01:
            share = min(0.9, 5 * (unusual - 0.01))
            information *= 1 - share
            for rows, row_scores in groups:
                whole = row_scores + truncation[:, rows.bin]
                for i, j in zip(*np.triu_indices(4 if self._kernel.has_tau else 3), strict=True):
                    information[i, j] += share * cells.total(rows, whole[i] * whole[j])
                    information[j, i] = information[i, j]
        if self._excess.any():
            slopes = self._excess_slopes()
            scores[1:3] -= _RIDGE_CHARGE * cells.counts * self._excess * slopes
            information[1:3, 1:3] += _RIDGE_CHARGE * cells.counts * slopes[:, None] * slopes
        return scores, information

    def by_row(self) -> Floats:
        """The log likelihood of one result in each row: the points, and then the ranges."""
        return np.r_[self._log_density, self._log_share] - self._charge[self._row_bins()]

    def scores_by_row(self) -> Floats:
        """The derivatives of `by_row` (4 x rows)."""
        shared = self._truncation_scores()
        shared[1:3] -= _RIDGE_CHARGE * self._excess * self._excess_slopes()
        own = self._point_scores()
        if len(self._log_share):
            own = np.hstack([own, self._range_scores()])
        return own + shared.take(self._row_bins(), axis=1)

    def _row_bins(self) -> Indices:
        return np.r_[self.cells.points.bin, self.cells.ranges.bin]

    def _excess_slopes(self) -> Floats:
        return np.array([np.ones_like(self._L), 1 / self._L]) * (self._excess > 0)

    def _transform(self, bins: Indices, log_values: Floats) -> "_Transformed":
        L, S, log_ratio = self._L[bins], self._S[bins], log_values - self._log_M[bins]
        rise = np.expm1(np.minimum(L * log_ratio, 100))
        return _Transformed(L, log_ratio, z=rise / (L * S), slope=(rise + 1) / S)

    def _point_scores(self) -> Floats:
        at, pull = self._at_points, self._density.pull
        scores = np.empty((4, len(pull)))
        scores[0] = pull * at.slope - at.L
        scores[1] = pull * at.z - 1
        scores[2] = at.log_ratio - pull * at.z_by_L
        scores[3] = self._density.by_log_tau
        return scores

    def _log_share_between(self, kernel: Kernel) -> Floats:
        low, high = self._ends[0].z, self._ends[1].z
        kernel = type(kernel)(np.broadcast_to(kernel.tau, self._S.shape)[self.cells.ranges.bin])
        mirrored = low + high < 0
        near, far = kernel.log_tail(np.where(mirrored, [-high, -low], [low, high]))
        return near + np.log(np.maximum(-np.expm1(far - near), 1e-300))

    def _range_scores(self) -> Floats:
        scores = np.zeros((4, len(self._log_share)))
        for sign, end in zip((-1, 1), self._ends, strict=True):
            log_density = self._kernel.derivatives(end.z, self.cells.ranges.bin).log_density
            scores[:3] += sign * np.exp(log_density - self._log_share) * [-end.slope, -end.z, end.z_by_L]
        if self._kernel.has_tau:
            scores[3] = (self._log_share_between(self._heavier()) - self._log_share) / _TAU_STEP
        return scores

    def _truncation_scores(self) -> Floats:
        scores = np.zeros((4, len(self._S)))
        if self._cut_off.max() > 1e-12:
            kept = 1 - self._cut_off
            scores[1] = np.exp(self._kernel.derivatives(self._edge).log_density) * self._edge / kept
            scores[2] = scores[1] / self._L
            if self._kernel.has_tau:
                scores[3] = (self._heavier().tail(self._edge) - self._cut_off) / (_TAU_STEP * kept)
        return scores

    def _heavier(self) -> Kernel:
        return type(self._kernel)(self._kernel.tau * np.exp(_TAU_STEP))

    def _expected_information(self) -> Floats:
        """Per result, to the leading order in L * S."""
        L, S, kernel = self._L, self._S, self._kernel.information()
        matrix = np.zeros((4, 4, len(S)))
        # On the transformed scale, a change of log M is a change of location plus L times one of log S.
        matrix[0, 0] = kernel.location / S**2 + L**2 * kernel.scale
        matrix[1, 1] = kernel.scale
        matrix[2, 2] = kernel.skew * S**2
        matrix[3, 3] = kernel.tau
        matrix[0, 1] = matrix[1, 0] = L * kernel.scale
        matrix[0, 2] = matrix[2, 0] = (1 - kernel.scale) / 2
        matrix[1, 3] = matrix[3, 1] = kernel.scale_tau
        matrix[0, 3] = matrix[3, 0] = L * kernel.scale_tau
        return matrix


class _Transformed(NamedTuple):
    L: Floats
    log_ratio: Floats
    z: Floats
    slope: Floats  # of z by log value

    @property
    def z_by_L(self) -> Floats:
        return (self.log_ratio * self.slope - self.z) / self.L
