"""The likelihood of results from children who follow one course, each with a delay that nobody saw.

The course has a Box-Cox t distribution at each of its stations. A child's likelihood is the stations'
likelihoods, averaged over where children of that age may be.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pedref.curves.fit.binning import Binned
from pedref.curves.fit.likelihood import ORDER, Cells, Likelihood, Points, Ranges
from pedref.curves.fit.solver import CellScores
from pedref.distributions.delays import NUMBERS, Delays
from pedref.inputs import Floats, Indices

FAMILY = "bct"
# A station whose S fell below the table's step could sit on one level, and gain without end. Each result is
# charged this, times the squared log of the shortfall.
_SPIKE_CHARGE = 2.0


@dataclass(frozen=True, eq=False)
class TimingTable:
    """Children counted by age and outcome. An outcome is a level of the log result, or a range.

    `pairs` has every outcome at every station. `level` is the outcome nearest to each exact result.
    """

    data: Binned
    step: float
    pairs: Cells
    ages: Floats
    levels: Floats
    level: Indices
    range: Indices
    cell_age: Indices
    cell_outcome: Indices
    counts: Floats

    @classmethod
    def of(cls, data: Binned, stations: Floats, step: float) -> "TimingTable":
        cells = data.cells
        points, ranges = cells.points, cells.ranges
        nearest = np.searchsorted((stations[1:] + stations[:-1]) / 2, cells.ages)
        group = np.unique(nearest, return_inverse=True)[1]
        ages = np.bincount(group, cells.counts * cells.ages) / np.bincount(group, cells.counts)
        rungs = np.round(points.log_value / step)
        # With the level on each side of every result, for `exact_value`.
        used = np.unique(np.unique(rungs)[:, None] + [-1, 0, 1])
        ends, range_ = np.unique(ranges.log_low + 1j * ranges.log_high, return_inverse=True)
        level, range_, outcomes = np.searchsorted(used, rungs), len(used) + range_, len(used) + len(ends)
        places = group[np.r_[points.bin, ranges.bin]] * outcomes + np.r_[level, range_]
        counts = np.bincount(places, np.r_[points.weight, ranges.weight])
        filled = np.flatnonzero(counts)
        age, outcome = np.divmod(filled, outcomes)

        def at_every_station(*columns: Floats) -> list[np.ndarray]:
            bins = np.tile(np.arange(len(stations)), len(columns[0]))
            return [bins, np.ones(len(bins)), *(column.repeat(len(stations)) for column in columns)]

        pairs = Cells(
            stations, Points(*at_every_station(used * step)), Ranges(*at_every_station(ends.real, ends.imag))
        )
        return cls(
            data, step, pairs, ages, used * step, level, range_, age, outcome, counts[filled].astype(float)
        )


class TimingLikelihood:
    """At one value of M, S, L and tau for each station, and one law of delays."""

    family = FAMILY
    order: tuple[str, ...] = (*ORDER, *NUMBERS)

    def __init__(self, table: TimingTable, parameters: Mapping[str, Floats]) -> None:
        self._table, self.stations = table, table.pairs.ages
        self.delays = Delays(*(float(parameters[name][0]) for name in NUMBERS))
        self._course = Likelihood(table.pairs, FAMILY, parameters)
        # One row for each outcome. The floor keeps denormal numbers, which are slow, out of the products.
        logs = np.maximum(self._course.by_row(), -200).reshape(-1, len(self.stations))
        self._shortfall = np.maximum(np.log(table.step) - parameters["S"], 0)
        self._chances = np.exp(logs - _SPIKE_CHARGE * self._shortfall**2)
        self._shares = self.delays.shares(table.ages, self.stations)
        self._mixed = self._at_cells(self._shares, self._chances)
        self.value = float(table.counts @ np.log(self._mixed))

    def derivatives(self) -> CellScores:
        table = self._table
        by_station = self._course.scores_by_row().reshape(len(ORDER), *self._chances.shape)
        by_station[ORDER.index("S")] += 2 * _SPIKE_CHARGE * self._shortfall
        *splines, tau = by_station * self._chances
        weights = self._shares[table.cell_age] / self._mixed[:, None]
        scores = [weights * slopes[table.cell_outcome] for slopes in splines]
        products = [(self._shares, tau)]
        products += [(each, self._chances) for each in self.delays.share_slopes(table.ages, self.stations)]
        scores += [(self._at_cells(*pair) / self._mixed)[:, None] for pair in products]
        return CellScores(table.counts, dict(zip(self.order, scores, strict=True)))

    def exact_value(self) -> float:
        """The log likelihood without the table's rounding, so that it can be set beside another model's."""
        table, cells = self._table, self._table.data.cells
        points, ranges = cells.points, cells.ranges
        logs = np.log(self.delays.shares(cells.ages, self.stations) @ self._chances.T)
        below, at, above = (logs[points.bin, table.level + side] for side in (-1, 0, 1))
        off = (points.log_value - table.levels[table.level]) / table.step
        parabola = at + off * (above - below) / 2 + off**2 * (above - 2 * at + below) / 2
        return float(points.weight @ parabola + ranges.weight @ logs[ranges.bin, table.range])

    def _at_cells(self, by_age: Floats, by_outcome: Floats) -> Floats:
        return (by_age @ by_outcome.T)[self._table.cell_age, self._table.cell_outcome]
