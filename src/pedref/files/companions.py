"""Columns that go with another and change its meaning: signs, units and units of age.

Each is known by what it holds, whatever it is called.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pedref.errors import InputError, option
from pedref.files.ages import age_unit, named_unit
from pedref.files.numbers import is_number
from pedref.files.table import unit_of, without_unit
from pedref.files.text import counted, distinct, loosely, matching, quoted, tidied, tidy, words_of
from pedref.files.units import is_surely_unit, is_unit

if TYPE_CHECKING:
    from pedref.files.source import Source

_ROWS_SAMPLED = 300
_ROLES = ("id", "sex", "age", "born", "sampled", "weights")
_NOT_MEASURED = {"id", "no", "nr", "number", "code", "seq", "low", "high", "lower", "upper", "range", "ref"}
AGE_WORDS = {"age", "ages", "alter", "alters", "âge", "leeftijd", "edad", "età", "wiek", "年龄"}
_NOTHING = {"", "-", "na", "n/a", "nan", "null", "\\n", "none", "."}


def unread(source: "Source") -> Iterator[tuple[str, pd.Series]]:
    """The columns that have no role, each with a sample of its cells in use."""
    taken = {*source.columns.values(), *map(source.heading, _ROLES)}
    return ((heading, cells) for heading, cells in sample(source).items() if heading not in taken)


def sample(source: "Source") -> pd.DataFrame:
    used = source.ledger.used
    return source.table.frame.loc[used[:: 1 + len(used) // _ROWS_SAMPLED]]


def holding(source: "Source", accepts: Callable[[str], Any], share: float = 0.9) -> list[str]:
    """The unread columns in which this share of the cells that hold anything are accepted."""

    @lru_cache(maxsize=2**14, typed=True)
    def judged(cell: Any) -> bool | None:
        """None for an empty cell. A wide file's columns have many cells in common."""
        return None if (text := tidy(cell)).lower() in _NOTHING else bool(accepts(text))

    def accepted(cells: pd.Series) -> float:
        codes, texts = distinct(cells)
        counts = {True: 0, False: 0, None: 0}
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
            counts[judged(text)] += count
            if counts[False] > (1 - share) * len(codes) + 1:  # the rest could not make up for these
                return 0.0
        return counts[True] / (counts[True] + counts[False]) if counts[True] or counts[False] else np.nan

    # The sample rules most columns out. One that is empty there may still hold something.
    return [
        heading
        for heading, some in unread(source)
        if not accepted(some) < share and accepted(source.cells(heading)) >= share
    ]


def is_blank(cell: Any) -> bool:
    return tidy(cell).lower() in _NOTHING


def belongs(
    source: "Source", companion: str, heading: str, *, precedes: bool = False, apart: Collection[str] = ()
) -> bool | None:
    """Whether a column goes with `heading` and not with another measurement. None if that cannot be told.

    Names decide, and then places. A sign `precedes` its number or follows it; a unit follows. The columns
    `apart` hold something that it cannot go with.
    """
    some, order = sample(source), list(source.table.frame)
    roles = {source.heading(role) for role in _ROLES}.union(apart) - {heading}
    if heading == source.columns.get("age"):  # results are not measured in months
        roles |= set(source.columns.values())
    own = [name for name in order if name == heading or _mirrors(some[name], some[heading])]
    rivals = [name for name in order if name not in (*own, *roles, companion) and _is_measured(some[name])]
    named = set(words_of(companion)) - {"unit", "units"}  # "Stay unit" goes with "Stay", whatever that holds
    rivals += [name for name in order if name not in (*own, companion) and without_unit(name) in named]
    ours, theirs = (max((_kinship(companion, name) for name in names), default=0) for names in (own, rivals))
    if not rivals or ours != theirs:
        return ours >= theirs

    def distance(names: list[str]) -> float:
        gaps = np.array([order.index(companion) - order.index(name) for name in names], dtype=float)
        return float((np.abs(gaps) if precedes else np.where(gaps > 0, gaps, len(order) - gaps)).min())

    if distance(own) < distance(rivals):
        return True
    # A file whose results are called "value" has one column of them, whatever other numbers it holds.
    generic = not {"value", "valuenum", "result"}.isdisjoint(words_of(heading))
    return False if distance(rivals) == 1 < distance(own) and not generic else None


def units(source: "Source", heading: str) -> str | None:
    """The column that gives these results' units."""
    found = [
        name
        for name in holding(source, is_unit, 0.5)
        if any(map(is_surely_unit, map(tidy, source.cells(name).unique())))
    ]
    if usual := source.usual("unit"):
        cells = set(map(tidy, source.cells(usual).unique())) - _NOTHING
        # "Unit" may also mean a ward.
        alone = (len(cells) == 1 and min(cells).islower()) or without_unit(usual) != "unit"
        if usual not in found and (
            any(map(is_unit, cells)) or (cells and alone and not is_unit(unit_of(heading)))
        ):
            found.append(usual)
    # The two columns of a comparison share a column of units.
    return one_of(
        source, found, heading, "unit", shared=usual if len(source.columns.keys() & {"x", "y"}) else None
    )


def age_units(source: "Source", heading: str) -> str | None:
    """The column that gives these ages' units."""
    order, found = list(source.table.frame), []
    for name in holding(source, named_unit, 0.5):
        cells = set(map(tidy, source.cells(name).unique()))
        kinds, words = set(map(named_unit, cells)) - {None}, words_of(name)
        if name == source.usual("age unit") or _kinship(name, heading) or not AGE_WORDS.isdisjoint(words):
            found.append(name)
        elif not _are_units_of_age(cells) or belongs(source, name, heading) is False:
            continue
        elif len(kinds) > 1 and (
            abs(order.index(name) - order.index(heading)) == 1 or max(map(len, cells)) > 1
        ):
            found.append(name)
        else:
            raise InputError(
                f"{quoted(name)} holds {counted(source.cells(name), 5)}, which may be the units of "
                f"{quoted(heading)}. If so, call it 'age unit'; otherwise give {option('age_unit')}."
            )
    return one_of(source, found, heading, "age_unit")


def _are_units_of_age(cells: set[str]) -> bool:
    """And not shifts (Day, Night), sexes (M, W), flags (H) or answers (Y)."""
    filled = {cell.casefold() for cell in cells} - _NOTHING - {"unknown"}
    lettered = all(len(cell) == 1 for cell in filled)
    return all(map(named_unit, filled)) and not (lettered and (len(filled) == 1 or filled == {"m", "w"}))


def with_times(source: "Source", dates: pd.Series) -> pd.Series:
    """Dates with the times of day that the next column holds, if it holds nothing else."""
    order = list(source.table.frame)
    if dates.name == order[-1]:
        return dates
    following = order[order.index(dates.name) + 1]
    times = [text for text in map(tidy, sample(source)[following]) if text]
    timed = times and all(re.fullmatch(r"\d\d?:\d\d(:\d\d)? ?([ap]m)?", text, re.I) for text in times)
    if not timed or matching(dates.head(_ROWS_SAMPLED), r"^\d{5}$|:").any():
        return dates
    return (tidied(dates) + " " + tidied(source.cells(following))).rename(dates.name)


def one_of(
    source: "Source",
    found: list[str],
    heading: str,
    remedy: str,
    shared: str | None = None,
    apart: Collection[str] = (),
) -> str | None:
    """Of several columns of units, the one that goes with `heading`."""
    ties = {name: belongs(source, name, heading, apart=apart) for name in found}
    order = list(source.table.frame)
    if sure := [name for name in found if ties[name]]:
        return max(
            sure,
            key=lambda name: (_kinship(name, heading), -abs(order.index(name) - order.index(heading) - 0.4)),
        )
    unsure = [name for name in found if ties[name] is None or name == shared]
    if len(unsure) > 1 and not getattr(source.reading, remedy):
        raise InputError(
            f"Both {quoted(unsure[0])} and {quoted(unsure[1])} hold units, and either may go with "
            f"{quoted(heading)}. Pass over the other, as in {option('ignore', unsure[1])}."
        )
    return unsure[0] if len(unsure) == 1 else None


def _kinship(companion: str, heading: str) -> int:
    """The letters of a name that two headings share, as "LBSTRESU" does with "LBSTRESN"."""
    one, other = loosely(companion), without_unit(heading)
    shared = (
        len(other)
        if other in words_of(companion)
        else sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))
    )
    return shared if shared > 2 or shared == len(other) else 0


def _mirrors(cells: pd.Series, results: pd.Series) -> bool:
    """Whether a column repeats the results, as when a system keeps each as text and as a number."""
    pairs = [
        (re.sub(r"\D", "", tidy(one)).strip("0"), re.sub(r"\D", "", tidy(other)).strip("0"))
        for one, other in zip(cells.head(40), results.head(40), strict=True)
        if is_number(one) and is_number(other)
    ]
    return bool(pairs) and sum(one == other for one, other in pairs) >= 0.8 * len(pairs)


def _is_measured(cells: pd.Series) -> bool:
    """Whether a column's numbers vary as measurements do, and are no ids, ages or limits."""
    filled = [text for text in map(tidy, cells) if text.lower() not in _NOTHING]
    numbers = [text for text in filled if is_number(text) and not re.fullmatch(r"\d{5,}", text)]
    named = _NOT_MEASURED.isdisjoint(words_of(cells.name)) and not age_unit(cells.name)
    return named and len(numbers) > 0.6 * len(filled) and len(set(numbers)) > min(5, len(filled) // 3)
