"""A file's cells under their headings, and the ways to find a column among them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import pandas as pd

from pedref.errors import InputError, option
from pedref.files.numbers import Numbers, decimal_marks, read_numbers
from pedref.files.text import listed, loosely, quoted, tidy

_BRACKETS = re.compile(r"\s*[(\[]((?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*)[)\]]\s*$")


@dataclass(frozen=True, eq=False)
class Table:
    """What `read_table` returns.

    Attributes
    ----------
    frame
        The cells as they were saved, with "" for an empty one. The index is the row number that a
        spreadsheet would show.
    skipped
        Rows under the headings that hold no data, such as empty rows and totals, by row number.
    name, sha256
        The file's name and checksum.
    layout
        How it was read, in words.
    hidden, merged
        A workbook's hidden rows; and by heading, the rows that only continue a merged cell.
    epoch
        The year from which the file's format counts days, if it has one.
    elsewhere, marks
        In a `part` of a file: how many rows it lacks, by reason, and the whole file's decimal marks.
    """

    frame: pd.DataFrame
    skipped: Mapping[int, str]
    name: str
    sha256: str
    layout: str
    comma_separated: bool = False
    hidden: Sequence[int] = ()
    merged: Mapping[str, Sequence[int]] = field(default_factory=dict)
    epoch: str | None = None
    notes: Sequence[str] = ()
    elsewhere: Mapping[str, int] = field(default_factory=dict)
    marks: set[str] | None = None

    def part(self, rows: pd.Index, reason: str) -> "Table":
        """Some rows, whose cells read as they do in the whole. The others are only counted."""
        elsewhere = Counter(self.skipped.values()) + Counter({reason: len(self.frame) - len(rows)})
        return replace(self, frame=self.frame.loc[rows], skipped={}, elsewhere=elsewhere, marks=self._marks)

    def find(self, *names: str) -> str | None:
        """The heading of the first of `names` that the table has.

        Case, spacing and a unit in brackets count only where they tell two headings apart.
        """
        headings = tuple(self.frame.columns.tolist())
        for name in names:
            for key in (tidy, loosely, without_unit):
                wanted = tidy(name) if key is tidy else loosely(name)
                found = _headings_by(key, headings).get(wanted, [])
                if len(found) > 1:
                    raise InputError(
                        f"{self.name} has several columns like {quoted(name)}: {listed(found)}. "
                        "Give the whole heading, or rename one."
                    )
                if found:
                    return found[0]
        return None

    def column(self, name: str) -> pd.Series:
        """One column's cells. A wrong name lists the right ones."""
        heading = self.find(name)
        if heading is None:
            hint = f" For a file with no headings, add {option('header_row', 0)}." if name.isdigit() else ""
            raise InputError(f"There is no column {quoted(name)}. {self.describe_columns()}{hint}")
        return self.frame[heading]

    def describe_columns(self) -> str:
        return f"The columns of {self.name} are {listed(self.frame.columns)}."

    def numbers(
        self, column: str | pd.Series, *, decimal: str | None = None, missing: Collection[float] = ()
    ) -> Numbers:
        """`read_numbers` on a column or part of one. The rest of the table may show the decimal mark."""
        cells = self.column(column) if isinstance(column, str) else column
        return read_numbers(cells, decimal=decimal, missing=missing, marks_nearby=self._marks)

    @cached_property
    def _marks(self) -> set[str]:
        if self.marks is not None:
            return self.marks
        cells = self.frame.head(500).to_numpy().ravel()
        seen = decimal_marks(pd.unique(cells))
        # A file that parts its fields with commas, and never quotes one in a number, has decimal points.
        if self.comma_separated and not seen and not any(re.fullmatch(r"\d+,\d+", cell) for cell in cells):
            return {"point"}
        return seen


@lru_cache(maxsize=64)
def _headings_by(key: Callable[[str], str], headings: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for heading in headings:
        found.setdefault(key(heading), []).append(heading)
    return found


def without_unit(heading: str) -> str:
    return loosely(_BRACKETS.sub("", heading))


def unit_of(heading: str) -> str:
    """What a heading such as "Kreatinin (mg/dl)" has in brackets, or ""."""
    match = _BRACKETS.search(heading)
    return match[1].strip() if match else ""
