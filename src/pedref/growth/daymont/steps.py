"""The steps of Daymont's algorithm, in order. Ages are whole days here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from pedref.growth import cdc
from pedref.growth.daymont import rules
from pedref.growth.daymont.scores import Averages, Scores, score
from pedref.growth.records import CARRIED, MEASURES, OK, SAME_DAY, SWAPPED, Flags, Records, least_in_group
from pedref.inputs import DAYS_PER_YEAR, Floats, Mask, check_choice

CUTOFF, EXTREME, MODERATE = "beyond cut-off", "extreme outlier", "moderate outlier"
CHANGE, PAIR, SINGLE, LOAD = "height change", "pair disagrees", "lone extreme value", "too many errors"
UNIT = "unit error"

_UNIT_FACTORS = {"height": 2.54, "weight": 2.204622}


@dataclass
class Pool:
    """The values of one measure that are still in play."""

    measure: str
    scores: Scores
    flags: Flags

    def drop(self, rows: np.ndarray, reason: str) -> None:
        self.flags[rows] = reason
        self.scores = self.scores.take(~np.isin(self.scores.row, rows, kind="table"))

    def correct(self, rows: np.ndarray, values: Floats, reason: str) -> None:
        """Flag rows, but go on with their corrected values, which are given for every row of the table."""
        self.flags[rows] = reason
        scores = self.scores
        value = np.where(np.isin(scores.row, rows), values[scores.row], scores.value)
        self.scores = replace(scores, value=value, score=scores.rescore(self.measure, value))

    def by_row(self, scores: Scores, values: np.ndarray) -> Floats:
        spread = np.full(len(self.flags), np.nan)
        spread[scores.row] = values
        return spread

    def one_a_day(self) -> Scores:
        return _one_a_day(self.scores)

    def drop_worst(self, rule: Callable[[Averages], Floats], reason: str) -> None:
        averages, rows = Averages.of(self.scores), [np.empty(0, dtype=int)]
        while len(averages.scores):
            badness = rule(averages)
            worst = least_in_group(averages.scores.child, -badness) & (badness > 0)
            rows.append(averages.scores.row[worst])
            averages = averages.without(worst)
        self.drop(np.concatenate(rows), reason)


def _one_a_day(scores: Scores) -> Scores:
    """For now, of several values in a day, the one nearest the median of the child's other days."""
    alone = _alone(scores)
    if alone.all():
        return scores
    median = np.nan_to_num(scores.median(np.where(alone, scores.score, np.nan)))
    return scores.take(scores.best_of_visit(np.abs(scores.score - median)))


def _alone(scores: Scores) -> Mask:
    return np.bincount(scores.visit)[scores.visit] == 1


def clean(records: Records, *, recentre: str = "auto", unit_errors: bool = False) -> None:
    check_choice("recentre", recentre, ("auto", "file", "nhanes"))
    if recentre == "auto":
        recentre = "file" if sum(map(len, records.series.values())) >= 5000 else "nhanes"
    pools = [
        Pool(measure, score(measure, series, recentre), records.flags[measure])
        for measure, series in records.series.items()
    ]
    everything = {pool.measure: pool.scores for pool in pools}
    if len(pools) == len(MEASURES):
        _swap_back(*pools)
    if unit_errors:
        for pool in pools:
            _convert_units(pool)
    corrected = [pool.scores for pool in pools]
    for pool in pools:
        _drop_gross_errors(pool)
    _settle_duplicates(pools, corrected)
    others = {pool.measure: _other_score(pool, pools) for pool in pools}
    for pool in pools:
        pool.drop_worst(
            partial(rules.moderate, measure=pool.measure, other_score=others[pool.measure]), MODERATE
        )
        if pool.measure == "height":
            pool.drop_worst(rules.height_change, CHANGE)
    others = {pool.measure: _other_score(pool, pools) for pool in pools}
    for pool in pools:
        _judge_short_series(pool, others[pool.measure])
    _drop_error_laden(pools, everything)


def _fits_once_corrected(pool: Pool, averages: Averages, value: Floats) -> Mask:
    scores = averages.scores
    corrected = scores.rescore(pool.measure, value)
    d, before, after = np.abs(corrected - averages.expected)
    return ~scores.first & ~scores.last & (np.abs(corrected) < 3) & (d < 0.3) & (before < 0.5) & (after < 0.5)


def _swap_back(height: Pool, weight: Pool) -> None:
    days = {pool.measure: pool.one_a_day() for pool in (height, weight)}
    values = {
        pool.measure: pool.by_row(days[pool.measure], days[pool.measure].value) for pool in (height, weight)
    }
    suspects = []
    for pool, other, side, limit in ((height, "weight", -1, 7), (weight, "height", 1, 4)):
        scores = days[pool.measure]
        averages = Averages.of(scores.take(scores.total(side * scores.score > limit) > 0))
        scores = averages.scores
        d, before, after = side * averages.deviations
        far = (side * scores.score > limit) & (d > limit - 1) & (before > limit - 2) & (after > limit - 2)
        suspects.append(scores.row[far & _fits_once_corrected(pool, averages, values[other][scores.row])])
    rows = np.intersect1d(*suspects)
    height.correct(rows, values["weight"], SWAPPED)
    weight.correct(rows, values["height"], SWAPPED)


def _convert_units(pool: Pool) -> None:
    averages = Averages.of(pool.one_a_day())
    scores = averages.scores
    score_limit, limit = (3, 3) if pool.measure == "weight" else (7, 5)
    for side in (1, -1):
        d, before, after = side * averages.deviations
        gaps = [
            side * (scores.score - neighbour(scores.score)) for neighbour in (scores.before, scores.after)
        ]
        far = (
            (side * scores.score > score_limit)
            & (d > limit)
            & (np.min([before, after, *gaps], 0) > limit - 1)
        )
        converted = scores.value / _UNIT_FACTORS[pool.measure] ** side
        rows = scores.row[far & _fits_once_corrected(pool, averages, converted)]
        pool.correct(rows, pool.by_row(scores, converted), UNIT)


def _drop_gross_errors(pool: Pool) -> None:
    pool.drop(pool.scores.row[pool.scores.repeats_last_visit()], CARRIED)
    rest = pool.scores
    z = cdc.zscore(pool.measure, replace(rest, age=rest.age / DAYS_PER_YEAR))
    pool.drop(rest.row[(np.abs(rest.score) > 25) | (np.abs(z) > 25)], CUTOFF)
    rest, rows = pool.scores, [np.empty(0, dtype=int)]
    while len(rest):  # each removal is followed by a new choice of one value a day
        days = _one_a_day(rest)
        badness = rules.extreme(Averages.of(days))
        rows.append(days.row[least_in_group(days.child, -badness) & (badness > 0)])
        worst = np.isin(rest.row, rows[-1])
        rest = rest.take((rest.total(worst) > 0) & ~worst)
    pool.drop(np.concatenate(rows), EXTREME)


def _settle_duplicates(pools: list[Pool], everything: list[Scores]) -> None:
    """Choose each day's value for good. `everything` still has the values that were removed."""
    never_alone = np.concatenate(
        [pool.scores.child[pool.scores.total(_alone(pool.scores)) == 0] for pool in pools]
    )
    singles = {pool.measure: pool.scores.take(_alone(pool.scores)) for pool in pools}
    for pool, whole in zip(pools, everything, strict=True):
        scores, shared, days = pool.scores, whole.take(~_alone(whole)), pool.one_a_day()
        if not len(shared):
            continue
        expected = pd.Series(Averages.of(days).expected[0], _day_key(days)).reindex(_day_key(shared))
        misfit = 2 * np.abs(shared.score - expected.fillna(0).to_numpy()) + np.abs(shared.score)
        # As in growthcleanr, a removed value can still win its day, which then keeps nothing.
        spare = np.isin(scores.row, shared.row[~shared.best_of_visit(misfit)], kind="table")
        # A child who has several values on every day goes by the other measure.
        unguided, guide = np.isin(scores.child, never_alone), np.zeros(len(scores))
        for other in (each for measure, each in singles.items() if measure != pool.measure):
            guide += (
                pd.Series(other.score)
                .groupby(other.child)
                .median()
                .reindex(scores.child, fill_value=0)
                .to_numpy()
            )
        spare = np.where(
            unguided & ~_alone(scores), ~scores.best_of_visit(np.abs(scores.score - guide)), spare
        )
        pool.drop(scores.row[spare | _scattered(pool.measure, scores, days, unguided)], SAME_DAY)
        # Nor does growthcleanr count a gross error as one if its day has other values.
        pool.flags[shared.row[np.isin(pool.flags[shared.row], (CUTOFF, EXTREME))]] = SAME_DAY


def _day_key(scores: Scores) -> Floats:
    return scores.child * 1e5 + scores.age


def _scattered(measure: str, scores: Scores, days: Scores, unguided: Mask) -> Mask:
    """Days whose values disagree, in a child who mostly has several a day."""
    crowded = days.total(np.bincount(scores.visit) > 1) > days.count / 2
    by_day = pd.Series(scores.score).groupby(scores.visit)
    # growthcleanr compares the spread of scores, not of measurements, with limits meant for cm and kg.
    wide = (by_day.max() - by_day.min()).to_numpy() > (3 if measure == "height" else 0.25)
    return wide[scores.visit] & (crowded[scores.visit] | unguided)


def _other_score(pool: Pool, pools: list[Pool]) -> Floats:
    """By row: the other measure's score on the same day, or else the child's median of it, or NaN."""
    own, found = pool.scores, np.full(len(pool.scores), np.nan)
    for other in (each.scores for each in pools if each is not pool and len(each.scores)):
        for keys, wanted, values in (
            (other.child, own.child, other.median(other.score)),
            (_day_key(other), _day_key(own), other.score),
        ):
            at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            found = np.where(keys[at] == wanted, values[at], found)
    return pool.by_row(own, found)


def _judge_short_series(pool: Pool, other_score: Floats) -> None:
    pairs = pool.scores.take(pool.scores.count == 2)
    (first, second), (start, end) = pairs.score.reshape(-1, 2).T, pairs.age.reshape(-1, 2).T
    disagree = np.abs(second - first) > np.where(end - start >= DAYS_PER_YEAR, 3, 2)
    pool.drop(pairs.row[least_in_group(pairs.child, -np.abs(pairs.score)) & disagree[pairs.group]], PAIR)

    lone = pool.scores.take(pool.scores.count == 1)
    other, size = other_score[lone.row], np.abs(lone.score)
    pool.drop(
        lone.row[np.where(np.isnan(other), size > 5, (size > 3) & (np.abs(lone.score - other) > 5))], SINGLE
    )


def _drop_error_laden(pools: list[Pool], everything: dict[str, Scores]) -> None:
    own, both = {}, []
    for pool in pools:
        scores = everything[pool.measure]
        flag = pool.flags[scores.row]
        in_play = np.isin(scores.row, pool.scores.row, kind="table")
        kept, errors = (
            scores.total(flag == OK),
            scores.total(~in_play & (flag != CARRIED) & (flag != SAME_DAY)),
        )
        own[pool.measure] = scores.child[(errors >= 2) & (errors > 0.5 * kept)]
        both.append(scores.child[(errors >= 2) & (errors > kept)])
    for pool in pools:
        pool.drop(
            pool.scores.row[np.isin(pool.scores.child, np.concatenate([own[pool.measure], *both]))], LOAD
        )
