"""A table of visits, checked and sorted into one series of values per measure."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pedref.errors import InputError
from pedref.growth.ages import spread_visits
from pedref.inputs import Floats, Indices, Mask, as_floats

MEASURES = ("height", "weight")
HEAD = "head"
UNITS = {"height": "cm", "weight": "kg", HEAD: "cm"}

OK = "ok"
MISSING = "missing"
CARRIED = "carried forward"
SAME_DAY = "same day"
SWAPPED = "height and weight swapped"
IMPOSSIBLE = "impossible"
# Flags that say "not judged" rather than "wrong".
NO_ID, NO_AGE, NO_SEX, TOO_OLD = "missing id", "missing age", "missing sex", "age out of range"
NOT_JUDGED = (MISSING, NO_ID, NO_AGE, NO_SEX, TOO_OLD)

Flags = NDArray[np.object_]

_IS_MALE = {"m": 1.0, "male": 1.0, "f": 0.0, "female": 0.0, "": np.nan}


@dataclass(frozen=True)
class Series:
    """Values of one measure, sorted by child and then age. `row` is each value's position in the table."""

    row: Indices
    child: Indices
    male: Mask
    age: Floats
    value: Floats

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Mask | Indices) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[which] for field in fields(self)})

    @cached_property
    def first(self) -> Mask:
        """True at each child's first value."""
        return np.diff(self.child, prepend=-1) != 0

    @cached_property
    def last(self) -> Mask:
        return np.diff(self.child, append=-1) != 0

    @cached_property
    def group(self) -> Indices:
        """The children numbered from 0, without gaps."""
        return np.cumsum(self.first) - 1

    @cached_property
    def visit(self) -> Indices:
        """The visits numbered from 0. Values at exactly the same age share a visit."""
        return np.cumsum(self.before(self.age) != self.age) - 1

    @cached_property
    def count(self) -> Indices:
        """How many values each value's child has."""
        return np.bincount(self.group)[self.group]

    @cached_property
    def position(self) -> Indices:
        """Each value's place within its child, from 0."""
        return np.arange(len(self)) - np.flatnonzero(self.first)[self.group]

    def before(self, values: np.ndarray) -> Floats:
        """The same child's previous entry of `values`, or NaN."""
        return np.where(self.first, np.nan, np.roll(values, 1))

    def after(self, values: np.ndarray) -> Floats:
        """The same child's next entry of `values`, or NaN."""
        return np.where(self.last, np.nan, np.roll(values, -1))

    def total(self, values: np.ndarray) -> Floats:
        """The sum of `values` over each value's child."""
        return np.bincount(self.group, values)[self.group].astype(float)

    def median(self, values: Floats) -> Floats:
        """The median of `values` over each value's child, ignoring NaN."""
        return pd.Series(values).groupby(self.group).median().to_numpy()[self.group]

    def best_of_visit(self, cost: Floats) -> Mask:
        """True for the value of least cost at each visit; the earliest row wins a tie."""
        return least_in_group(self.visit, cost)

    def repeats_last_visit(self) -> Mask:
        """True where a value equals any value of the child's previous visit."""
        return self.same_at_last_visit() >= 0

    def same_at_last_visit(self) -> Indices:
        """The place of an equal value at the child's previous visit, or -1."""
        codes, distinct = pd.factorize(self.value)
        key = pd.Index(self.visit * len(distinct) + codes)
        once = np.flatnonzero(~key.duplicated())
        found = np.append(once, -1)[key[once].get_indexer(key - len(distinct))]
        return np.where(self.child[found] == self.child, found, -1)


def least_in_group(group: Indices, cost: Floats) -> Mask:
    """True at the first least `cost` in each run of equal `group`."""
    chosen = np.zeros(len(group), dtype=bool)
    if len(group):
        starts = np.diff(group, prepend=-1) != 0
        least = np.minimum.reduceat(cost, np.flatnonzero(starts))[np.cumsum(starts) - 1]
        ties = np.flatnonzero(cost == least)
        chosen[ties[np.diff(group[ties], prepend=-1) != 0]] = True
    return chosen


@dataclass(frozen=True)
class Records:
    """The values to judge, and one flag per row and measure, which the cleaners fill in."""

    series: dict[str, Series]
    flags: dict[str, Flags]
    age: Floats  # of every row
    age_span: float = 0.0  # the years within which each age is known

    def only(self, measures: Collection[str], oldest: float) -> Self:
        """These measures, with any values beyond an age flagged and left out."""
        series, flags = {}, {name: each for name, each in self.flags.items() if name in measures}
        for measure, own in flags.items():
            older = self.series[measure].age > oldest
            own[self.series[measure].row[older]] = TOO_OLD
            series[measure] = self.series[measure].take(~older)
        return replace(self, series=series, flags=flags)


def read_records(frame: pd.DataFrame, *, needs_sex: bool, exact_ages: bool = True) -> Records:
    """Check a table of visits, and flag the rows that cannot be judged."""
    measures = _check_columns(frame, needs_sex)
    child, ids = _number_children(frame["id"])
    age = as_floats("age", frame["age"])
    if (age < 0).any():
        row = int((age < 0).argmax())
        raise InputError(
            f"age is negative ({age[row]:g}) at position {row} ({(age < 0).sum():,} such in all); "
            "correct the date of birth or of the visit, or mark the age as NaN."
        )
    male = _sex_of_children(frame["sex"], child, ids) if "sex" in frame else np.full(len(frame), np.nan)
    age, span = (age, 0.0) if exact_ages else spread_visits(child, age)
    order = np.lexsort((age, child))
    series, flags = {}, {}
    for measure in measures:
        value = as_floats(measure, frame[measure])
        unjudged = {
            NO_SEX: np.isnan(male) & (needs_sex or measure == HEAD),
            NO_AGE: np.isnan(age),
            NO_ID: child < 0,
            MISSING: np.isnan(value),
        }
        flags[measure] = np.full(len(frame), OK, dtype=object)
        for reason, rows in unjudged.items():
            flags[measure][rows] = reason
        row = order[~np.any(list(unjudged.values()), axis=0)[order]]
        series[measure] = Series(row, child[row], male[row] == 1, age[row], value[row])
    return Records(series, flags, age, span)


def _check_columns(frame: pd.DataFrame, needs_sex: bool) -> list[str]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"frame must be a pandas DataFrame, not {type(frame).__name__}; convert it first.")
    names = list(frame.columns)
    measures = [measure for measure in UNITS if measure in names]
    absent = [name for name in ("id", "sex", "age") if name not in names and (needs_sex or name != "sex")]
    if not measures:
        absent.append("height or weight")
    if absent:
        raise InputError(f"frame has no column {', '.join(absent)}; rename from among {names}.")
    for name in ("id", "sex", "age", *measures):
        if names.count(name) > 1:
            raise InputError(f"frame has {names.count(name)} columns named {name!r}; keep one.")
    return measures


def _number_children(column: pd.Series) -> tuple[Indices, list]:
    """Numbers that follow the sorted ids, so that no result depends on the order of rows. Blank is -1."""
    codes, ids = pd.factorize(column)
    text = np.array([str(name) for name in ids], dtype=object)
    order = np.argsort(text, kind="stable")
    number = np.argsort(order)
    number[[not name.strip() for name in text]] = -1
    return np.append(number, -1)[codes], ids[order].tolist()


def _sex_of_children(column: pd.Series, child: Indices, ids: list) -> Floats:
    """1 for a boy, 0 for a girl and NaN if unknown. A blank takes the sex of the child's other rows."""
    codes, labels = pd.factorize(column)
    words = [str(label).strip().lower() for label in labels]
    unknown = [label for label, word in zip(labels.tolist(), words, strict=True) if word not in _IS_MALE]
    if unknown:
        raise InputError(
            f"sex must be 'M' or 'F', not {unknown[0]!r}; recode it, with NaN where it is unknown. "
            "Numbers are refused because programs disagree on what 1 means."
        )
    male = np.array([*(_IS_MALE[word] for word in words), np.nan])[codes]
    boy, girl = (np.bincount(child[(male == sex) & (child >= 0)], minlength=len(ids)) > 0 for sex in (1, 0))
    if (boy & girl).any():
        raise InputError(
            f"id {ids[(boy & girl).argmax()]!r} has two sexes, 'M' and 'F' ({(boy & girl).sum():,} such in "
            "all); correct the sex, or give different children different ids."
        )
    return np.append(np.where(boy | girl, boy, np.nan), np.nan)[child]
