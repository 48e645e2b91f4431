"""What spoils a study, as its results show it. Each check asks for an effect that matters, beyond chance."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc, ndtr, ndtri

from pedref.inputs import Floats, Indices, Mask, Span
from pedref.limits.ages import spans_where
from pedref.limits.peaks import second_peak
from pedref.limits.verdict import Finding, graded
from pedref.measurements.reading import CODES, GROSS_ERRORS, Measurements

# The chance that one check finds fault with a flawless study.
CHANCE = 0.005
ENOUGH = 20_000  # more results than this sharpen no check
_FEWEST = 40
_MOST_IMPLAUSIBLE, _MOST_WITHOUT_A_NUMBER = 0.02, 0.2
# In SDs. Two equal groups this far apart have 1.3% and 3.7% beyond a shared limit, where 2.5% were intended.
_APART, _FAR_APART = 0.45, 1.5
_MISPLACED = 0.3  # in SDs
_RUNS = (8, 16, 32)
_NEWBORN, _ONE_ILLNESS = 0.15, 0.6  # in years
_STANDS_APART = 0.22  # about 0.8 SD
_FLAT = 0.04


class Split(NamedTuple):
    """The cut along a covariate that best parts the scores: those from `at` up lie `shift` SDs higher.

    The best cut flatters the shift, so it is judged by `least`: its size less one standard error.
    """

    at: float
    share: float
    shift: float
    least: float

    @property
    def side(self) -> str:
        return "above" if self.shift > 0 else "below"


def some_rows(count: int) -> Indices:
    """At most `ENOUGH` of this many rows, in order."""
    return (
        np.arange(count)
        if count <= ENOUGH
        else np.sort(np.random.default_rng(0).choice(count, ENOUGH, replace=False))
    )


def thinned(sample: Measurements) -> Measurements:
    return sample if len(sample) <= ENOUGH else sample.part(some_rows(len(sample)))


def losses(sample: Measurements) -> list[Finding]:
    """Whether so many results were left out that the rest may mislead."""
    wild, codes = (sample.left_out.get(reason, 0) for reason in (GROSS_ERRORS, CODES))
    share = wild / (wild + len(sample)) if wild > 2 else 0.0
    return graded("left out", share, _MOST_IMPLAUSIBLE, 1) + without_a_number(codes, len(sample))


def without_a_number(count: int, used: int) -> list[Finding]:
    return graded("no number", count / (count + used), _MOST_WITHOUT_A_NUMBER, 1)


def two_peaks(sample: Measurements, among: Mask | slice = slice(None)) -> list[Finding]:
    """A pile at a reporting limit is no peak, so this needs most of the rows `among` to be measured."""
    measured = ~(sample.below | sample.above)[among]
    if len(measured) < _FEWEST or measured.mean() < 0.9:
        return []
    if not (peak := second_peak(sample.scores()[among][measured])):
        return []
    numbers = {"share": peak.share, "shift": abs(peak.shift), "side": "above" if peak.shift > 0 else "below"}
    return [Finding("two peaks", "doubtful", (), numbers)]


def clumps(ages: Floats, values: Floats) -> list[Finding]:
    """Runs of results, within months of age, that stand apart from the runs on both sides.

    One child sampled many times leaves such a run. Growth does not, except in the first weeks of life.
    """
    known = np.flatnonzero(~np.isnan(ages))
    # Shuffled within an age, so that a file sorted by result does not put like beside like.
    order = known[np.lexsort((np.random.default_rng(1).random(len(known)), ages[known]))]
    ages, values, n = ages[order], values[order], len(order)
    found = np.zeros(n, dtype=bool)
    for run in (run for run in _RUNS if n >= 5 * run):
        starts = np.arange(run, n - 2 * run + 1, run // 4)
        first, last = ages[starts], ages[starts + run - 1]
        starts = starts[(first > _NEWBORN) & (first < last) & (last - first < _ONE_ILLNESS)]
        triples = values[starts[:, None] + np.arange(-run, 2 * run)].reshape(-1, 3, run)
        # Comparing every pair is slow, so only runs whose median is outside both sides' middle thirds go on.
        low, middle, high = np.sort(triples)[..., [run // 3, run // 2, -1 - run // 3]].transpose(2, 1, 0)
        unlike = (middle[1] > high[::2].max(axis=0)) | (middle[1] < low[::2].min(axis=0))
        starts, (before, own, after) = starts[unlike], triples[unlike].transpose(1, 0, 2)
        # Mann and Whitney's share of pairs, less a half, against the run on each side.
        sides = [
            np.sign(own[:, :, None] - side[:, None, :]).mean(axis=(1, 2)) / 2 for side in (before, after)
        ]
        deviates = np.abs(sides[0] + sides[1]) / 2 * np.sqrt(24 * run**2 / (3 * run + 1))
        apart = (np.abs(sides).min(axis=0) > _STANDS_APART) & (2 * ndtr(-deviates) < CHANCE * run / n / 2)
        found[(starts[apart & (sides[0] * sides[1] > 0), None] + np.arange(run)).ravel()] = True
    spans = [(np.floor(10 * first) / 10, np.ceil(10 * last) / 10) for first, last in spans_where(ages, found)]
    grade = "doubtful" if found.sum() > _MOST_IMPLAUSIBLE * n else "sound"
    return [Finding("clumps", grade, joined(spans))] if spans else []


def two_groups(ages: Floats, zscores: Floats) -> list[Finding]:
    """Ages at which the z-scores avoid the middle, as when some children are in puberty and some are not."""
    spans, n = [], len(zscores)
    for size in (size for size in (n // 14, n // 7) if size >= 2 * _FEWEST and ages[0] < ages[-1]):
        starts = np.linspace(0, n - size, 3 * n // size).astype(int)
        groups = zscores.clip(-4, 4)[starts[:, None] + np.arange(size)]
        # Geary's ratio of the mean deviation to the SD is 0.798 if they are normal, and 0.866 if uniform.
        excess = np.abs(groups - groups.mean(axis=1, keepdims=True)).mean(axis=1) / groups.std(axis=1) - 0.798
        flat = (excess > _FLAT) & (ndtr(-excess * np.sqrt(size) / 0.2123) < CHANCE / 40)
        spans += [(round(ages[start], 1), round(ages[start + size - 1], 1)) for start in starts[flat]]
    return [Finding("two groups", "doubtful", joined(spans))] if spans else []


def misfit(zscores: Floats, probabilities: Floats, ages: Floats | None = None) -> list[Finding]:
    """Centiles that do not have their share of the results beyond them, overall or in a group of ages.

    `zscores` are in order of any `ages`.
    """
    groups = {(): zscores} if ages is None else {(): zscores} | age_groups(ages, zscores)
    sizes = np.array([[len(group)] for group in groups.values()])
    beneath = np.array([np.searchsorted(np.sort(group), ndtri(probabilities)) for group in groups.values()])
    chance = np.minimum(bdtr(beneath, sizes, probabilities), bdtrc(beneath - 1, sizes, probabilities))
    misses = np.abs(ndtri((beneath + 0.5) / (sizes + 1)) - ndtri(probabilities))
    chance[misses < _MISPLACED] = 1
    wrong = chance.min(axis=1) < CHANCE / chance.size
    if not wrong.any():
        return []
    group, centile = np.unravel_index(chance.argmin(), chance.shape)
    observed, expected = float(beneath[group, centile] / sizes[group, 0]), float(probabilities[centile])
    numbers: dict[str, float | str] = {"side": "below", "observed": observed, "expected": expected}
    if expected > 0.5:
        numbers = {"side": "above", "observed": 1 - observed, "expected": 1 - expected}
    spans = joined([span for span, found in zip(groups, wrong, strict=True) if found and span])
    return [Finding("misfit", "doubtful", () if wrong[0] else spans, numbers)]


def drift(dates: Floats, scores: Floats) -> list[Finding]:
    """A step or a drift over the dates of sampling."""
    split = best_split(dates, scores)
    return _apart("drift", split, share=split.share) if split else []


def age_trend(ages: Floats, scores: Floats) -> list[Finding]:
    """A change with age under one interval."""
    split = best_split(ages, scores)
    return _apart("age trend", split, age=float(f"{split.at:.2g}")) if split else []


def sex_difference(boys: Floats, scores: Floats, ages: Floats | None = None) -> list[Finding]:
    """A difference between girls (0) and boys (1) under shared limits: at all ages, or else at some."""
    if (split := best_split(boys, scores)) and (found := _apart("sex difference", split)):
        return found
    groups = {} if ages is None else age_groups(ages, np.column_stack([boys, scores]), most=6)
    splits = {span: best_split(*rows.T, tests=len(groups)) for span, rows in groups.items()}
    apart = {span: split for span, split in splits.items() if split and split.least > _APART}
    if not apart:
        return []
    (worst,) = _apart("sex difference", max(apart.values(), key=lambda split: abs(split.shift)))
    return [replace(worst, grade="doubtful", ages=joined(list(apart)))]


def best_split(covariate: Floats, scores: Floats, *, tests: int = 1) -> Split | None:
    """None if no cut parts the scores beyond chance in this many `tests`. Each side keeps a tenth."""
    known = ~np.isnan(covariate)
    order = np.argsort(covariate[known])
    along, normal = covariate[known][order], normal_scores(scores[known][order])
    n, sizes = len(order), np.flatnonzero(np.diff(along)) + 1
    sizes = sizes[np.minimum(sizes, n - sizes) >= max(n / 10, 5)]
    if not len(sizes):
        return None
    weights = sizes * (n - sizes) / n
    gaps = -np.cumsum(normal)[sizes - 1] / weights
    best = int(np.argmax(gaps**2 * weights))
    explained = gaps[best] ** 2 * weights[best]
    # Neighbouring cuts are nearly the same test, so any number of them counts as about fifteen.
    chance = float(2 * ndtr(-np.sqrt(explained)) * min(len(sizes), 15) * tests)
    shift = float(gaps[best] / np.sqrt(max(1 - explained / n, 0.01)))
    return (
        Split(
            float(along[sizes[best]]),
            float(1 - sizes[best] / n),
            shift,
            abs(shift) - float(weights[best]) ** -0.5,
        )
        if chance < CHANCE
        else None
    )


def normal_scores(scores: Floats) -> Floats:
    """The normal deviates of the ranks, which no outlier can disturb. Ties share theirs."""
    _, codes, counts = np.unique(scores, return_inverse=True, return_counts=True)
    normal = ndtri((np.cumsum(counts) - counts / 2) / len(scores))[codes]
    return (normal - normal.mean()) / (normal.std() or 1) if len(scores) else normal


def age_groups(
    sorted_ages: Floats, rows: np.ndarray, most: int = 12, fewest: int = 100
) -> dict[Span, np.ndarray]:
    """The rows in groups of about equal size, by their spans of age. Equal ages stay together."""
    if (count := min(len(rows) // fewest, most)) < 2:
        return {}
    starts = np.unique(np.searchsorted(sorted_ages, sorted_ages[np.arange(count) * len(rows) // count]))
    if len(starts) < 2:
        return {}
    # Rounded, so that an edge gives away no child's age.
    edges = np.r_[sorted_ages[starts], sorted_ages[-1]] * 10
    edges = np.r_[np.floor(edges[0]), np.round(edges[1:-1]), np.ceil(edges[-1])] / 10
    edges += 1e-9 * np.arange(len(edges))
    return dict(
        zip(
            zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True), np.split(rows, starts[1:]), strict=True
        )
    )


def _apart(kind: str, split: Split, **numbers: float) -> list[Finding]:
    return graded(kind, split.least, _APART, _FAR_APART, shift=abs(split.shift), side=split.side, **numbers)


def joined(spans: list[Span]) -> tuple[Span, ...]:
    runs: list[Span] = []
    for first, last in sorted((round(float(first), 4), round(float(last), 4)) for first, last in spans):
        if runs and first <= runs[-1][1]:
            first, last = runs[-1][0], max(runs.pop()[1], last)
        runs.append((first, last))
    return tuple(runs)
