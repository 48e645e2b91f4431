"""Tables of limits as they are published, brought to one layout: one test, and a row for each sex."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from pedref.errors import InputError, PedrefWarning, Quoting, option
from pedref.files.headings import HEADINGS
from pedref.files.sexes import holds_sexes, sex_named_in
from pedref.files.table import Table, without_unit
from pedref.files.text import listed, loosely, quoted, tidied


class NoSuchTest(InputError):
    """A table of limits has none for the test that is wanted."""


def one_test(table: Table, test: str | None, likely: Sequence[str]) -> Table:
    """The rows or columns of the `test` that was named, or else of one of the results' `likely` names."""
    names = [name for name in ([test] if test else likely) if name]
    usual = {loosely(name) for name in HEADINGS["test"]}
    # A name often stands in its first row alone.
    columns = [tidied(cells).replace("", None).ffill().fillna("") for _, cells in table.frame.items()]
    columns = [cells for cells in columns if not holds_sexes(cells)]
    for name, cells, key in product(names, columns, (loosely, without_unit)):
        if (rows := cells.map(key) == loosely(name)).any():
            return replace(table, frame=table.frame.assign(**{cells.name: cells})[rows])
    tests = [cells for cells in columns if without_unit(cells.name) in usual]
    several = next((cells for cells in tests if cells.nunique() > 1), None)
    for name in names if several is None else ():  # or else "Na" would be found in a heading "Name"
        own = [heading for heading in table.frame if loosely(heading).startswith(loosely(name))]
        if len(own) >= (1 if test else 3):  # tests side by side, as in "Height L" and "Weight L"
            shorn = {
                heading: re.sub(re.escape(name), "", heading, count=1, flags=re.I).strip(" _.")
                for heading in own
            }
            return replace(table, frame=table.frame.rename(columns=shorn))
    if several is not None:
        raise NoSuchTest(
            f"{table.name} has several tests in {quoted(several.name)}: {listed(several.unique())}. "
            f"Choose one, as in {option('test', several.iloc[0])}."
        )
    if test:
        raise NoSuchTest(f"{table.name} has no limits for {option('test', test)}.")
    if tests and names and not may_be_one_test(tests[0].iloc[0], names[0]):
        message = f"The results are called {quoted(names[0])}, and the limits {quoted(tests[0].iloc[0])}."
        shared = f"The results are not called {quoted(tests[0].iloc[0])}, as the limits are."
        warnings.warn(Quoting(message, shared), PedrefWarning, stacklevel=2)
    return table


def may_be_one_test(*names: str) -> bool:
    shorter, longer = sorted(map(loosely, names), key=len)
    return shorter in longer or not {shorter, longer}.isdisjoint(map(loosely, HEADINGS["value"]))


def sexes_in_rows(table: Table) -> Table:
    """Columns for boys and girls side by side, such as "Boys L" or "Female range", one above the other."""
    sexes = {heading: sex_named_in(heading) for heading in table.frame}
    if not any(sexes.values()) or table.find(*HEADINGS["sex"]):
        return table
    parts = []
    for sex in sorted(filter(None, set(sexes.values()))):
        own = [heading for heading in table.frame if sexes[heading] == sex]
        rows = table.frame[[heading for heading in table.frame if sexes[heading] in (sex, None)]]
        rows = rows[(rows[own].apply(tidied) != "").any(axis="columns")]
        parts.append(rows.rename(columns={heading: _without_sex(heading) for heading in own}).assign(sex=sex))
    frame = pd.concat(parts).astype(object).fillna("")
    # Each row needs a number of its own, so the second sex's are counted on from the first's.
    index = pd.RangeIndex(table.frame.index[0], table.frame.index[0] + len(frame), name="row")
    return replace(table, frame=frame.set_axis(index), skipped={})


def _without_sex(heading: str) -> str:
    # A capital starts a word, as in "HeightMaleL".
    rest = re.sub(
        r"[^\W\d_][^\W\d_A-Z]+|[A-Z]{2,}(?![a-z])",
        lambda word: "" if sex_named_in(word[0]) else word[0],
        heading,
    )
    rest = " ".join(rest.strip(" _.,:").split())
    return f"range {rest}".strip() if not without_unit(rest) else rest
