"""Verification of each age and sex on its own. Limits can flag 5% overall and still be wrong at every age."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import nctdtrit, ndtri

from pedref.comparison.verification_counts import (
    ACCEPTED,
    DECISIONS,
    INCONCLUSIVE,
    LEVEL,
    REJECTED,
    Counts,
    judge_counts,
)
from pedref.inputs import Floats, Indices, Span
from pedref.limits import Limits
from pedref.limits.checks import age_groups, best_split
from pedref.measurements import Axis, Measurements

_FEWEST_FOR_A_SPREAD = 8
_FEWEST_IN_A_PART, _MOST_PARTS = 60, 6
_TOO_FAR_OUT = 1.0  # in SDs beyond where a limit belongs, which leaves room for heavy tails
# In SDs. Two halves this far apart have 0.7% and 4.3% beyond a shared limit, and then 0.2% and 4.8%.
_UNEVEN, _VERY_UNEVEN = 0.75, 1.25


class Band(NamedTuple):
    """Some children of one span of age, or of any, and of one sex, or of "all"."""

    ages: Span | None
    sex: str
    rows: Indices

    def describe(self, axis: Axis) -> str:
        ages = [] if self.ages is None else [f"at {axis.describe([self.ages])}"]
        return " ".join(ages if self.sex == "all" else [*ages, f"in sex {self.sex}"])


@dataclass(frozen=True, eq=False)
class Children:
    """The results with their limits. `scores` rank them within a band; `age` is NaN where it is not known."""

    sample: Measurements
    limits: Limits
    counts: Counts
    scores: Floats
    age: Floats
    sex: np.ndarray


def judge_bands(children: Children, edges: Floats | None) -> pd.DataFrame:
    """A row for each of the limits' own bands, between `edges`, and for each part of a wide or mixed one.

    Each row is judged at a level that allows for the number of rows.
    """
    own = list(_own_bands(children.age, edges))
    parts = [list(_parts(children, band)) for band in own]
    tests = len(own) + sum(map(len, parts))
    level, rows, axis = 1 - (1 - LEVEL) / tests, [], children.sample.axis
    for band, pieces in zip(own, parts, strict=True):
        for each in (band, *pieces):
            table = children.counts[each.rows].table(level)
            found = [judge_counts(table, len(each.rows)), *_far_limits(children, each.rows, level)]
            if each is band:
                found += _trends(children, band.rows, len(own))
            decision, reason = min(found, key=lambda pair: DECISIONS.index(pair[0]))
            problem = "" if decision == ACCEPTED else f"{each.describe(axis)} {reason}".strip()
            ages = each.ages or (np.nan, np.nan)
            rows.append((each.sex, *ages, len(each.rows), *table["count"].iloc[:2], decision, problem))
    ends = ("age_from", "age_to") if axis.is_age else axis.step_headings
    columns = ["sex", *ends, "children", "below", "above", "decision", "problem"]
    return pd.DataFrame(rows, columns=columns)


def _own_bands(ages: Floats, edges: Floats | None) -> Iterator[Band]:
    if edges is None:
        yield Band(None, "all", np.arange(len(ages)))
        return
    places = np.searchsorted(edges[1:-1], ages + 1e-9, side="right")
    for place in np.unique(places):
        yield Band((float(edges[place]), float(edges[place + 1])), "all", np.flatnonzero(places == place))


def _parts(children: Children, band: Band) -> Iterator[Band]:
    labels = children.sex[band.rows]
    sexes = sorted(set(labels) - {None})
    for sex in sexes if len(sexes) > 1 else ["all"]:
        rows = band.rows if sex == "all" else band.rows[labels == sex]
        aged = rows[np.argsort(children.age[rows])][: np.isfinite(children.age[rows]).sum()]
        groups = age_groups(children.age[aged], aged, _MOST_PARTS, _FEWEST_IN_A_PART)
        yield from (Band(span, sex, part) for span, part in groups.items())
        if not groups and sex != "all":
            yield Band(band.ages, sex, rows)


def _far_limits(children: Children, rows: Indices, level: float) -> Iterator[tuple[str, str]]:
    """A limit so far out that it flags nobody. Counting would need hundreds of children to show it."""
    sample, n = children.sample, len(rows)
    if n < _FEWEST_FOR_A_SPREAD or np.mean((sample.below | sample.above)[rows]) > 0.2:
        return
    counts = children.counts[rows]
    for side, name in enumerate(("lower", "upper")):
        values, limit, tail = (
            sample.value[rows],
            children.limits.cuts[rows, side],
            counts.chances[:, side].min(),
        )
        if not tail or counts.possibly[:, side].mean() > tail / 3:
            continue
        # Each limit is judged on the scale that is kinder to it if the results are skewed to the right.
        logs = name == "upper" and min(values.min(), limit.min()) > 0
        distances = np.log(limit / values) if logs else (limit - values) * (2 * side - 1)
        spread = np.hypot(distances.std(ddof=1), sample.step / (np.median(values) if logs else 1) / 2)
        bar = nctdtrit(n - 1, (_TOO_FAR_OUT - ndtri(tail)) * np.sqrt(n), (1 + level) / 2) / np.sqrt(n)
        if distances.mean() > bar * spread > 0:
            yield REJECTED, f"the {name} limit lies {distances.mean() / spread:.1f} SD from the results"


def _trends(children: Children, rows: Indices, tests: int) -> Iterator[tuple[str, str]]:
    sexes = pd.factorize(children.sex[rows])[0]
    along = children.sample.axis.name
    for name, covariate in {along: children.age[rows], "sex": np.where(sexes < 0, np.nan, sexes)}.items():
        split = best_split(covariate, children.scores[rows], tests=tests)
        if split and split.least > _UNEVEN:
            decision = REJECTED if split.least > _VERY_UNEVEN else INCONCLUSIVE
            yield (
                decision,
                f"results differ by {abs(split.shift):.1f} SD with {name}, and the limits do not follow",
            )
