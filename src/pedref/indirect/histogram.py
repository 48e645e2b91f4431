"""Counting results in bins whose edges respect the laboratory's rounding and reporting limits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from pedref.errors import InputError
from pedref.inputs import Floats, Indices, Mask
from pedref.measurements import Measurements

BINS = 60
MIN_RESULTS = 200
MIN_DISTINCT = 7
_FULLY_OCCUPIED = 8  # results at a value; where values are this common, none is absent by chance


@dataclass(frozen=True, eq=False)
class Histogram:
    """Counts between `edges`. The first and last bins are open, so there is one more count than edges."""

    edges: Floats
    counts: Floats

    @property
    def freedom(self) -> int:
        """Degrees of freedom left after fitting a typical model."""
        return len(self.counts) - 8

    @property
    def density(self) -> Floats:
        """In the closed bins."""
        return self.counts[1:-1] / self.counts.sum() / np.diff(self.edges)

    def refined_edges(self) -> Floats:
        """The same span cut finely enough to draw smooth curves."""
        return np.interp(np.linspace(0, len(self.edges) - 1, 240), np.arange(len(self.edges)), self.edges)

    def measured_quantile(self, probabilities: Floats) -> Floats:
        """Centiles of the results between the outer edges."""
        inside = np.r_[0, np.cumsum(self.counts[1:-1])]
        return np.interp(probabilities, inside / inside[-1], self.edges)


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct results in order, how many had each, and the boundaries between neighbours."""

    values: Floats
    counts: Floats
    boundaries: Floats
    step: float

    def quantile(self, probabilities: Floats | list[float] | float) -> Floats:
        """Centiles, with each rounded value spread over its step; held within the outer boundaries."""
        shares = np.cumsum(self.counts)[:-1] / self.counts.sum()
        return np.asarray(np.interp(probabilities, shares, self.boundaries))

    def share_below(self, values: Floats) -> Floats:
        """The inverse of `quantile`."""
        return np.interp(values, self.boundaries, np.cumsum(self.counts)[:-1] / self.counts.sum())

    def origin(self) -> float:
        """Zero, unless negative results are more than strays; then a point well below them."""
        if self.counts[self.values < 0].sum() <= 0.005 * self.counts.sum():
            return 0.0
        lowest, median = self.quantile([0.002, 0.5])
        return float(min(lowest, 0) - max(median - lowest, self.step))

    def measured_from(self, origin: float) -> "Tally":
        """The results less `origin`. Any that fall short of zero join the lowest bin."""
        first = int(np.searchsorted(self.boundaries, origin, side="right"))
        counts = np.r_[self.counts[: first + 1].sum(), self.counts[first + 1 :]]
        return Tally(self.values[first:] - origin, counts, self.boundaries[first:] - origin, self.step)

    def counted(self, edges: Floats) -> Histogram:
        """A histogram whose edges are the first boundaries at or above the given ones."""
        return self._cut_at(np.searchsorted(self.boundaries, edges))

    def histogram(self, bins: int) -> Histogram:
        """At most `bins` bins: about equally full in the centre, and emptier in the tails."""
        total = self.counts.sum()
        reach = min(3.3, np.sqrt(2 * np.log(total / 30 + 2)))
        scores = np.linspace(-reach, reach, 400)
        position = (ndtr(scores) + np.linspace(0, 1, 400)) / 2
        targets = ndtr(np.interp(np.linspace(0, 1, bins - 1), position, scores))
        chosen = np.searchsorted(np.cumsum(self.counts)[:-1], targets * total)
        # Both neighbours of a target are kept where one heaped value spans several targets.
        return self._cut_at(np.concatenate([chosen, chosen[1:][np.diff(chosen) == 0] - 1]))

    def _cut_at(self, positions: Indices) -> Histogram:
        positions = np.unique(positions.clip(0, len(self.boundaries) - 1))
        return Histogram(self.boundaries[positions], np.add.reduceat(self.counts, np.r_[0, positions + 1]))


def tally(sample: Measurements, name: str = "values") -> Tally:
    """Each distinct result with its boundaries, or a refusal of too few.

    Results beyond the measuring range make one open bin with the nearest value. That includes those equal to
    a marked limit, because laboratories differ on whether they round or censor first.
    """
    if (measured := round(sample.measured.counts.sum())) < MIN_RESULTS:
        raise InputError(
            f"{name} has {measured:,} measured results; an indirect estimate needs at least {MIN_RESULTS}, "
            "and thousands to be good. Collect for longer, or widen the age group."
        )
    distinct, counts = sample.tally
    inside = distinct[np.isfinite(distinct)] if np.isfinite(distinct).any() else sample.measured.values
    start, stop = np.searchsorted(sample.measured.values, inside[[0, -1]]) + np.array([0, 1])
    floor, ceiling = sample.floors
    start, stop = start - floor.unmarked, stop + ceiling.unmarked
    values, boundaries = sample.measured.values[start:stop], _boundaries(*sample.measured)[start : stop - 1]
    # An unmarked pile is a bin of its own, which reaches to where the measured results start.
    for end, sign, pile in ((0, 1, floor), (-1, -1, ceiling)):
        if pile.unmarked and len(boundaries) and pile.bound - pile.through > sample.step:
            boundaries[end] = np.nextafter(sign * pile.bound, -sign * np.inf)
    pooled = np.bincount(np.searchsorted(values, distinct).clip(max=len(values) - 1), counts, len(values))
    result = Tally(values, pooled.astype(float), boundaries, sample.step)
    # A few stray values do not make a shape, so the outermost thousandths count as one value each.
    shares = np.cumsum(result.counts) / result.counts.sum()
    if (varied := np.ptp(np.searchsorted(shares, [0.001, 0.999])) + 1) < MIN_DISTINCT:
        raise InputError(
            f"{name} takes only {varied} different values, strays apart; telling healthy from ill needs at "
            f"least {MIN_DISTINCT}. Export the results with more decimals."
        )
    return result


def count_in_bins(groups: Indices, values: Floats, edges: Floats, below: Mask, above: Mask) -> Floats:
    """Counts in each group's row of `edges`, for results in order of group.

    A "<x" result is shared among the bins that it may be in, as in `tally`.
    """
    starts = np.searchsorted(groups, np.arange(1, len(edges)))
    bins = np.concatenate(list(map(np.searchsorted, edges, np.split(values, starts))))
    shape = (len(edges), edges.shape[1] + 1)
    counts, low, high = (
        np.bincount((groups * shape[1] + bins)[rows], minlength=shape[0] * shape[1])
        .reshape(shape)
        .astype(float)
        for rows in (~(below | above), below, above)
    )
    for known, censored in ((counts, low), (counts[:, ::-1], high[:, ::-1])):
        for last in np.flatnonzero(censored.any(axis=0)):
            shares = known[:, : last + 1] + 1e-9 * (np.arange(last + 1) == 0)
            known[:, : last + 1] += censored[:, last, None] * shares / shares.sum(axis=1, keepdims=True)
    return counts


def _boundaries(distinct: Floats, counts: Floats) -> Floats:
    """Midpoints, moved onto the original grid if results were rounded, converted and rounded again."""
    midpoints = (distinct[1:] + distinct[:-1]) / 2
    if len(distinct) < 5 or counts.max() < _FULLY_OCCUPIED:
        return midpoints
    rare = np.r_[-1, np.flatnonzero(counts < _FULLY_OCCUPIED), len(counts)]
    longest = np.diff(rare).argmax()
    common = slice(rare[longest] + 1, rare[longest + 1])
    run = distinct[common]
    if len(run) < 5:
        return midpoints
    step, start = np.polyfit(np.arange(len(run)), run, 1)
    if np.abs(run - start - step * np.arange(len(run))).max() > 0.5 * step:
        return midpoints
    if np.allclose(np.diff(run), step) and (finer := _finer_grid(run, counts[common])):
        start, step = finer
    on_grid = start + step * (np.floor((midpoints - start) / step + 1e-6) + 0.5)
    return np.where((distinct[:-1] < on_grid) & (on_grid < distinct[1:]), on_grid, midpoints)


def _finer_grid(run: Floats, counts: Floats) -> tuple[float, float] | None:
    """A point of the original grid and its step, if that was the smaller: some values then stand for two.

    Creatinine in hundredths of mg/dL, times 88.4, doubles about every eighth whole number of µmol/L.
    """
    near = np.flatnonzero(np.abs(np.arange(len(run)) - counts.argmax()) <= 25)
    places, logs = near - counts.argmax(), np.log(counts[near])
    if len(near) < 12:
        return None
    chance = np.convolve(1 / counts[near], [1, 9, 9, 1], "valid")

    def roughness(sources: Floats) -> Floats:
        """About 1 for each value, if counts per source value are smooth."""
        return np.sum(np.diff(logs - np.log(sources), 3) ** 2 / chance, axis=-1)

    # Doubling makes the counts zigzag. A sharp peak is rough too, but rises and falls only once.
    rough, bends = roughness(np.ones(1)), np.diff(logs, 2)
    if rough < len(chance) + 50 or min(np.sum(bends > 0.4), np.sum(bends < -0.4)) < 3:
        return None
    grids = np.meshgrid(np.linspace(0.25, 1, 750), np.arange(16) / 16)
    steps, phases = (grid.reshape(-1, 1) for grid in grids)
    left = roughness(np.diff(np.floor(np.r_[places - 0.5, places[-1] + 0.5] / steps - phases)))
    if left.min() > min(rough / 2, rough - 50, 5 * len(chance)):
        return None
    step = steps[left.argmin(), 0] * (run[1] - run[0])
    return run[counts.argmax()] + step * phases[left.argmin(), 0], step
