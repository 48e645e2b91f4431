"""The best steps that break at round ages, for one curve or for girls' and boys' together.

The allowed breaks cut the ages into cells. Each run of cells has a best pair of limits and a loss, for either
sex and for both. Dynamic programming then gives the least loss for each number of rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pedref.curves.daily import Daily, Step
from pedref.errors import InputError, option
from pedref.inputs import Floats
from pedref.limits.ages import support_scale
from pedref.limits.reportable import OUTWARD
from pedref.limits.step_ages import round_days, round_places, whole_days

_SLIGHT = 0.25  # in z-score units: a distance that counts for little, however well the curve is known
_ROW_PRICE = 0.12  # the fall in loss that earns a further row
_MISFLAGGED = 0.4  # the most to misflag, as a part of the share that the curve flags
_NEARLY = 1.25  # times the least misflagging that the breaks allow, if that is more
_PROBES, _CANDIDATES = 8, 200  # days looked at in each cell, and numbers tried for each curve's limit
_OFFSETS = np.array([-4, -3, -2, -1.5, -1, -0.5, -0.25, 0, 0.25, 0.5, 1, 1.5, 2, 3, 4])
_SPARE_ROWS = 8  # to look past a row that gains nothing, as a shared one is dearer to divide


class _Row(NamedTuple):
    """From one edge to another, for the first curve (0), the second (1) or both (2)."""

    who: int
    start: int
    end: int


@dataclass(frozen=True)
class _Sums:
    """One curve's running sums up to each edge. `loss` and `misflagged` go by limit, edge and candidate."""

    covered: np.ndarray  # the days that have limits
    days: np.ndarray
    children: Floats
    loss: Floats
    misflagged: Floats
    uncertainty: float  # the share that the curve's own error is expected to misflag

    def ends(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair of edges: the step's first day, the day after its last, and if it has no gap."""
        first = self.covered[self.days.clip(max=len(self.covered) - 1)][:, None]
        last = self.covered[self.days - 1][None, :] + 1
        length = self.days[None, :] - self.days[:, None]
        first, last = np.broadcast_arrays(first, last)
        return first, last, (length > 0) & (last - first == length)


def round_steps(
    curves: Sequence[Daily], breaks: np.ndarray | None, max_rows: int | None, ages: Sequence[Floats] | None
) -> list[list[Step]]:
    """Each curve's steps. `breaks` are days; all are used, unless `max_rows` makes a choice among them."""
    if breaks is not None:
        return _Search(curves, breaks, ages, every_break=max_rows is None).best(max_rows)
    search = _Search(curves, _allowed(curves, finer=False), ages)
    if search.least_misflagged > search.allowance:
        finer = _Search(curves, _allowed(curves, finer=True), ages)
        search = finer if _NEARLY * finer.least_misflagged < search.least_misflagged else search
    return search.best(max_rows)


def _allowed(curves: Sequence[Daily], finer: bool) -> np.ndarray:
    own = [curve.edges * curve.per_year for curve in curves if curve.edges is not None]
    if len(own) == len(curves):
        return np.ceil(np.concatenate(own) - 1e-6).astype(int)
    if curves[0].axis.is_age:
        return round_days(finer)
    return round_places(min(each.days[0] for each in curves), max(each.days[-1] for each in curves), finer)


class _Search:
    def __init__(
        self,
        curves: Sequence[Daily],
        breaks: np.ndarray,
        ages: Sequence[Floats] | None,
        every_break: bool = False,
    ) -> None:
        self.curves, self.every_break = curves, every_break
        first, last = min(each.days[0] for each in curves), max(each.days[-1] for each in curves)
        # A curve includes its last age, which is no reason for a step of one day.
        breaks = np.setdiff1d(breaks[(breaks > first) & (breaks < last)], [each.days[-1] for each in curves])
        gaps = [each.days[1:][np.diff(each.has_limits(each.days).astype(int)) < 0] for each in curves]
        self.edges = np.unique(np.concatenate([[first, last + 1], breaks, *gaps]))
        self.candidates = _candidates(curves)
        self.sums = [
            _sums(curve, self.edges, self.candidates, None if ages is None else ages[at])
            for at, curve in enumerate(curves)
        ]
        self.losses, self.choices = zip(*self._runs(breaks, gaps), strict=True)
        flagged = ndtr(-OUTWARD * curves[0].limits).sum()
        self.allowance = max(_MISFLAGGED * flagged, np.mean([each.uncertainty for each in self.sums]))

    def _runs(self, breaks: np.ndarray, gaps: list[np.ndarray]) -> Iterator[tuple[Floats, np.ndarray]]:
        """For each curve and then for both: every run's least loss, and the candidates that give it."""
        ends, allowed = [each.ends() for each in self.sums], []
        for own, (first, last, whole) in zip(gaps, ends, strict=True):
            edge = np.isin(self.edges, np.r_[self.edges[[0, -1]], breaks, own])
            if self.every_break:
                skipped = np.searchsorted(breaks, last) - np.searchsorted(breaks, first, side="right")
                whole = whole & (skipped <= 0)
            allowed.append(whole & edge & edge[:, None])
        usable = [_usable(curve, self.candidates) for curve in self.curves]
        groups = [
            (each.loss, ok, numbers) for each, ok, numbers in zip(self.sums, allowed, usable, strict=True)
        ]
        if len(self.curves) == 2:
            alike = (ends[0][0] == ends[1][0]) & (ends[0][1] == ends[1][1])
            numbers = usable[0] & usable[1]
            for side, (one, other) in enumerate(zip(*(curve.ends for curve in self.curves), strict=True)):
                if one != other:  # "<x" must have the same x for both
                    inner_end = OUTWARD[side] * min(OUTWARD[side] * one, OUTWARD[side] * other)
                    beyond = OUTWARD[side] * (self.candidates.T - inner_end) >= 0
                    numbers &= ~beyond | ~self.curves[0].wanted[:, None]
            groups.append((self.sums[0].loss + self.sums[1].loss, allowed[0] & allowed[1] & alike, numbers))
        for loss, ok, numbers in groups:
            runs = np.where(numbers[:, None, None], loss[:, None, :] - loss[:, :, None], np.inf)
            yield np.where(ok, runs.min(axis=-1).sum(axis=0) / len(self.curves), np.inf), runs.argmin(axis=-1)

    @property
    def least_misflagged(self) -> float:
        """With a step for every cell."""
        shares = []
        for who, sums in enumerate(self.sums):
            cells = np.flatnonzero(np.diff(sums.days)).tolist()
            shares += [self._share(who, _Row(who, cell, cell + 1)) for cell in cells]
        return _overall(shares)

    def _share(self, curve: int, row: _Row) -> tuple[float, float, float]:
        """The share that a row misflags, and its days and children."""
        sums, chosen = self.sums[curve], self.choices[row.who][:, row.start, row.end]
        total = (sums.misflagged[[0, 1], row.end, chosen] - sums.misflagged[[0, 1], row.start, chosen]).sum()
        days = sums.days[row.end] - sums.days[row.start]
        return total / days, days, sums.children[row.end] - sums.children[row.start]

    def _whose(self, row: _Row) -> list[int]:
        return [0, 1] if row.who == 2 else [row.who]

    def best(self, max_rows: int | None) -> list[list[Step]]:
        """Of the tables that misflag few enough, that with the least loss once its rows are paid for."""
        allowance = float(max(self.allowance, _NEARLY * self.least_misflagged))
        best, fewest = (True, np.inf), 0
        chosen: list[_Row] = []
        for loss, rows in self._tables():
            fewest = fewest or len(rows)
            if len(rows) > (max_rows or np.inf) or (not best[0] and len(rows) > len(chosen) + _SPARE_ROWS):
                break
            misflagged = _overall([self._share(curve, row) for row in rows for curve in self._whose(row)])
            score = (misflagged > allowance, loss + _ROW_PRICE * len(rows) * (misflagged <= allowance))
            if score < best:
                best, chosen = score, rows
        if not chosen:
            raise InputError(
                f"{option('max_rows', max_rows)} is too few: these limits need at least {fewest} rows, as "
                "their ages have a gap, or their ages or measuring ranges differ by sex."
            )
        steps: list[list[Step]] = [[] for _ in self.curves]
        for row in chosen:
            limits = self.candidates[self.choices[row.who][:, row.start, row.end], [0, 1]]
            for curve in self._whose(row):
                limits = self.curves[curve].flagging(limits)
            for curve in self._whose(row):
                first, last, _ = self.sums[curve].ends()
                steps[curve].append((first[row.start, row.end], last[row.start, row.end], limits))
        return steps

    def _tables(self) -> Iterator[tuple[float, list[_Row]]]:
        """The best table for each number of rows. A state is the edge that each curve has reached."""
        size, two = len(self.edges), len(self.curves) == 2
        least, moves = np.full((size, size if two else 1), np.inf), []
        least[0, 0] = 0
        while np.isfinite(least).any():
            ways = [least[:, None, :] + self.losses[0][:, :, None]]
            if two:
                ways.append(least.T[:, :, None] + self.losses[1][:, None, :])
                shared = least.diagonal()[:, None] + self.losses[2]
                ways.append(np.where(np.eye(size, dtype=bool), shared[:, :, None], np.inf))
            stacked = np.concatenate(ways)
            least = stacked.min(axis=0)
            moves.append(stacked.argmin(axis=0))
            if np.isfinite(least[-1, -1]):
                rows, state = [], [size - 1, least.shape[1] - 1]
                for move in reversed(moves):
                    who, start = divmod(int(move[*state]), size)
                    rows.append(_Row(who, start, state[who % 2]))
                    for curve in self._whose(rows[-1]):
                        state[curve] = start
                yield float(least[-1, -1]), rows[::-1]


def _overall(shares: list[tuple[float, float, float]]) -> float:
    """The share misflagged, by days or by children, whichever is more."""
    share, *weights = np.array(shares).T
    return max(float(share @ each / each.sum()) for each in weights)


def _candidates(curves: Sequence[Daily]) -> Floats:
    """Numbers to try for each limit, the outermost first, so that it wins a tie."""
    found = []
    for curve in curves:
        spread = np.quantile(curve.exact, np.linspace(0, 1, _CANDIDATES // 2), axis=0)
        even = np.linspace(spread[0], spread[-1], _CANDIDATES // 2)
        probed = curve.exact[np.isin(curve.days, round_days(finer=True))]
        found.append(curve.measurable(curve.rounded(np.vstack([spread, even, probed]))))
    return OUTWARD * -np.sort(-OUTWARD * np.vstack(found), axis=0)


def _usable(curve: Daily, candidates: Floats) -> np.ndarray:
    """The other curve's numbers may lie where this one measured nothing."""
    measured = np.isfinite(candidates) | np.isfinite(curve.ends) | ~curve.wanted
    return np.asarray((curve.measurable(candidates) == candidates) & measured).T


def _sums(curve: Daily, edges: np.ndarray, candidates: Floats, ages: Floats | None) -> _Sums:
    covered = curve.days[curve.has_limits(curve.days)]
    # Each probe stands for a part of a cell, as places among the covered days.
    places = np.searchsorted(covered, edges)
    parts = np.unique(np.concatenate([np.linspace(*cell, _PROBES + 1).round() for cell in pairwise(places)]))
    starts, ends = parts[:-1].astype(int), parts[1:].astype(int)
    probes, lengths = curve.ages(covered[(starts + ends - 1) // 2]), ends - starts
    scale = support_scale(curve.age_range, curve.axis)
    weights = scale((covered[ends - 1] + 1) / curve.per_year) - scale(covered[starts] / curve.per_year)
    children, weights = lengths.astype(float), weights / weights.sum()
    if ages is not None and len(ages):
        part = np.searchsorted(covered[starts], whole_days(ages, curve.per_year), side="right") - 1
        children = np.bincount(part.clip(0), minlength=len(starts)).astype(float)
        weights = (weights + children / children.sum()) / 2
    errors, ideal = curve.errors(probes), curve.measurable(curve.value_at(probes, curve.limits))
    loss, misflagged = np.zeros((2, 2, len(probes), len(candidates)))
    for side in np.flatnonzero(curve.wanted):
        ladders = curve.value_at(probes, curve.limits[side] + _OFFSETS)
        step, own = _offsets(ladders, *(each[:, side].clip(*curve.ends) for each in (candidates, ideal)))
        squares = (step - own) ** 2  # squared again, so that a short stretch of gross error earns a row
        loss[side] = (squares + squares**2) * (weights / (_SLIGHT**2 + errors[:, side] ** 2))[:, None]
        step, own = _offsets(ladders, *(curve.thresholds(each)[:, side] for each in (candidates, ideal)))
        step, own = (
            ndtr(-OUTWARD[side] * (curve.limits[side] + offsets)) * np.isfinite(cuts)
            for offsets, cuts in ((step, candidates[:, side]), (own, ideal[:, [side]]))
        )
        misflagged[side] = np.abs(step - own) * lengths[:, None]
    # The mean size of a normal error is 0.8 of its SD, and the normal density turns that into children.
    expected = errors * np.isfinite(ideal) @ (np.exp(-(curve.limits**2) / 2) / np.pi)
    cells = np.searchsorted(starts, places)

    def running(values: Floats) -> Floats:
        return np.insert(values.cumsum(axis=-2), 0, 0, axis=-2)[..., cells, :]

    return _Sums(
        covered,
        places,
        running(children[:, None])[:, 0],
        running(loss),
        running(misflagged),
        float(np.average(expected, weights=children)),
    )


def _offsets(ladders: Floats, candidates: Floats, ideal: Floats) -> tuple[Floats, Floats]:
    """At each probe, the z-score units from the curve to every candidate, and to its own reportable limit."""
    found = np.array(
        [
            np.interp(np.r_[candidates, own], ladder, _OFFSETS)
            for ladder, own in zip(ladders, ideal, strict=True)
        ]
    )
    return found[:, :-1], found[:, -1:]
