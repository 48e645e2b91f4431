"""A file of many tests, long or wide, parted into its tests."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pedref.errors import InputError, option
from pedref.files.picking import Condition
from pedref.files.results import name_in_heading
from pedref.files.source import Source
from pedref.files.text import commonest, key_of, map_cells, quoted

MOST_TESTS = 1000
# A column whose cells are shared by fewer rows than this, on average, tells samples or children apart.
_FEWEST_ROWS = 5


class Test(NamedTuple):
    """One test: a wide file's column, or the condition that picks it from a long file, with its rows."""

    name: str
    column: str | None = None
    pick: tuple[Condition, pd.Index] | None = None


def tests_in_rows(source: Source, by: str) -> list[Test]:
    """The tests that have rows in use, in the file's order. Names are compared as `where` compares them."""
    cells = source.table.column(by)
    heading = str(cells.name)
    for role in ("value", "id", "age", "born", "sampled"):
        if heading == source.heading(role):
            raise InputError(
                f"{option('by')} takes the column of tests, but {quoted(heading)} is the {role}."
            )
    keys = pd.Series(map_cells(cells, key_of), cells.index)
    source.leave_out(keys.index[keys == ""], "no test named")
    in_use = source.ledger.in_use(keys)
    wanted = in_use.unique()
    if len(wanted) > min(MOST_TESTS, max(len(in_use) / _FEWEST_ROWS, 1)):
        raise InputError(
            f"{quoted(heading)} has {len(wanted):,} different cells in {len(in_use):,} rows. "
            f"{option('by')} takes "
            f"a column of up to {MOST_TESTS:,} tests, with many results of each; {option('where')} "
            "picks some."
        )
    rows = keys.groupby(keys).groups
    names = {key: commonest(cells.loc[rows[key]]) for key in wanted}
    return [Test(name, pick=(Condition(heading, "=", name), rows[key])) for key, name in names.items()]


def tests_in_columns(source: Source, values: Sequence[str]) -> list[Test]:
    """Each is named by its heading, less its unit unless that tells it from another."""
    if not values or not all(isinstance(each, str) for each in values):
        raise InputError(f"{option('value')} takes the name of a column, or a list of such names.")
    headings = [str(source.table.column(each).name) for each in values]
    if twice := [heading for heading, count in Counter(headings).items() if count > 1]:
        raise InputError(f"{option('value')} names {quoted(twice[0])} twice; name each column once.")
    names = list(map(name_in_heading, headings))
    return [
        Test(name if name and names.count(name) == 1 else heading, column=heading)
        for name, heading in zip(names, headings, strict=True)
    ]
