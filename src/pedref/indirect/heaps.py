"""Results heaped on round numbers, as when an archive pools periods that were rounded differently."""

from dataclasses import replace

import numpy as np

from pedref.inputs import Floats, Mask
from pedref.measurements import Measurements
from pedref.measurements.tally import Tally
from pedref.results import format_number

_GOLDEN = (np.sqrt(5) - 1) / 2


def even_shares(count: int) -> Floats:
    """Numbers that fill 0 to 1 evenly in any stretch of the sequence: a jitter that needs no seed."""
    return (0.5 + np.arange(count) * _GOLDEN) % 1


def unheaped(sample: Measurements) -> tuple[Measurements, tuple[str, ...]]:
    """The results on one grid, and a note if they were on two.

    A coarsely rounded result could be any value in its step. If most results are finer, it is given one of
    theirs. If not, all are rounded coarsely.
    """
    # Unrounded results may be pooled with rounded ones too.
    fine_step = sample.step or 1e-9 * np.abs(sample.value).max(initial=0)
    if (grid := _coarse_grid(sample.measured, fine_step)) is None:
        return sample, ()
    (values, counts), (start, step) = sample.measured, grid
    # A heap is a value on the grid that is commoner than its two neighbours.
    level = np.r_[counts[0], (counts[:-2] + counts[2:]) / 2, counts[-1]]
    heaps = np.flatnonzero(_on_grid(values, start, step, fine_step) & (counts > level))
    fine = counts.copy()
    fine[heaps] = level[heaps]
    coarse_share = 1 - fine.sum() / counts.sum()
    results, free = sample.value.copy(), ~(sample.below | sample.above)
    if coarse_share > 0.5:
        jitter = sample.step * (even_shares(free.sum()) - 0.5)
        rounded = start + step * np.round((results[free] + jitter - start) / step)
        results[free], remedy = rounded.clip(values[0], values[-1]), "the rest were rounded likewise"
    else:
        remedy = "they were spread like the rest"
        own = np.searchsorted((values[1:] + values[:-1]) / 2, results)
        for heap in heaps:
            # A value midway between two round numbers belongs half to each.
            inside = np.clip(0.5 + (step / 2 - np.abs(values - values[heap])) / fine_step, 0, 1)
            wanted = (counts[heap] - fine[heap]) * inside * fine / (inside @ fine)
            wanted[heap] += fine[heap]
            rows = np.flatnonzero(free & (own == heap))
            results[rows] = values[np.searchsorted(np.cumsum(wanted), even_shares(len(rows)) * counts[heap])]
    note = f"About {coarse_share:.0%} of results were rounded to steps of {format_number(step)}, so {remedy}."
    return replace(sample, value=results), (note,)


def _coarse_grid(tally: Tally, fine_step: float) -> tuple[float, float] | None:
    """One point and the step of an even grid whose values stand above their neighbours, beyond chance."""
    values, counts = tally.values[1:-1], tally.counts[1:-1]
    if counts.max(initial=0) < 10:  # no heap could be clear, so millions of values need not be compared
        return None
    beside = np.maximum(tally.counts[:-2], tally.counts[2:])
    excess, variance = counts - 1.2 * beside, counts + beside
    clear = np.flatnonzero(excess > 3 * np.sqrt(variance))
    if not len(clear):
        return None
    tallest = clear[excess[clear].argmax()]
    gaps = np.abs(values[clear] - values[tallest])
    grids = []
    for step in np.r_[np.sort(gaps)[1:3], fine_step * np.array([2, 5, 10])]:
        heaps = _on_grid(values, values[tallest], step, fine_step)
        others = heaps & (values != values[tallest])
        # One heap is a mode, or a default entry, and no sign of a grid.
        if excess[others].sum() > 3 * np.sqrt(variance[others].sum()):
            grids.append((excess[heaps].sum() / np.sqrt(variance[heaps].sum()), step))
    return (values[tallest], max(grids)[1]) if grids else None


def _on_grid(values: Floats, start: float, step: float, fine_step: float) -> Mask:
    return np.abs((values - start + step / 2) % step - step / 2) < 0.49 * fine_step
