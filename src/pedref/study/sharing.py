"""Which of a run's conditions, and how much of a failure's cause, may stand in files that are shared."""

import re

import pandas as pd

from pedref.errors import InputError, Quoting
from pedref.files.dates import read_dates
from pedref.files.picking import Condition
from pedref.files.sameness import columns_naming_tests
from pedref.files.source import Source
from pedref.files.text import quoted, words_of
from pedref.files.units import is_surely_unit

WITHHELD = "(private)"
_MANY_CHILDREN, _MOST_CATEGORIES = 20, 12
# What `quoted` makes of a cell; not an apostrophe, nor a value in advice such as dates='dmy'.
_QUOTED = re.compile(r"""(?<![\w=])('(?:[^'\\]|\\.)*'|"(?=[^"]*')[^"]*")(?!\w)""")
_PERSONAL = {
    "name",
    "surname",
    "patient",
    "child",
    "subject",
    "person",
    "mrn",
    "id",
    "no",
    "number",
    "address",
}


def shown_conditions(source: Source, *, one_row_each: bool) -> list[str]:
    """Each condition, without its value unless that names a test or a category of many children.

    With `one_row_each`, rows count as children where the file has nothing else to tell them apart.
    """
    return [
        str(each if _is_category(source, each, one_row_each) else each._replace(value=WITHHELD))
        for each in source.conditions
    ]


def cause_of(error: Exception, source: Source) -> Quoting:
    """Why one test of many failed. In shared files it quotes only headings, units and names of tests."""
    if not isinstance(error, InputError):
        failed, advice = "The analysis failed", "If the test's results are right, this is a fault in pedref."
        kind = type(error).__name__
        return Quoting(f"{failed} ({kind}: {error}). {advice}", f"{failed} ({kind}). {advice}")
    frame = source.table.frame
    tests = (cell for heading in columns_naming_tests(source) for cell in frame[heading].unique())
    harmless = set(
        map(
            quoted,
            [*frame, *tests, *(each.value for each in source.conditions[:1] if source.table.elsewhere)],
        )
    )

    def shown(found: re.Match[str]) -> str:
        return found[0] if found[0] in harmless or is_surely_unit(found[0][1:-1]) else WITHHELD

    return Quoting(str(error), _QUOTED.sub(shown, str(error)))


def _is_category(source: Source, condition: Condition, one_row_each: bool) -> bool:
    heading, cells = condition.heading, source.table.frame[condition.heading]
    telling = [name for name in map(source.heading, ("id", "born")) if name]
    dated = not condition.compares_numbers and (condition.compares or _is_date(condition.value))
    if dated or heading in (*telling, source.heading("sampled")):
        return False
    if condition.sign == "=" and heading in columns_naming_tests(source):
        return True
    if not _PERSONAL.isdisjoint(words_of(heading)) or re.match(r"\D+(, ?|\^)\D", condition.value):
        return False
    # An id that is different in every row may number the samples.
    telling = [
        name for name in telling if source.reading.id or not source.table.frame[name].head(100_000).is_unique
    ]
    if condition.compares:
        rows, general = source.picked_rows, len(re.findall(r"\d", condition.value)) <= 4
    else:  # a column of names has many different cells, whatever it is called
        rows, general = cells.index[condition.having(cells)], cells.nunique() <= _MOST_CATEGORIES
    if telling:
        return general and source.table.frame[telling[0]].loc[rows[:100_000]].nunique() >= _MANY_CHILDREN
    return general and one_row_each and len(rows) >= 5 * _MANY_CHILDREN


def _is_date(text: str) -> bool:
    readings = (read_dates([pd.Series([text])], order=order)[0] for order in ("dmy", "mdy"))
    return not (text.isdigit() and len(text) == 5) and any(pd.notna(each[0]) for each in readings)
