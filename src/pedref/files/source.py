"""A table being read for a purpose: which column is which, which rows count, and what the reader decided."""

import copy
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.errors import InputError, option
from pedref.files import companions
from pedref.files.ages import PER_YEAR, age_unit, named_units, worded_age
from pedref.files.dates import ages_between, on_birthdays, read_dates
from pedref.files.headings import HEADINGS
from pedref.files.ledger import Ledger
from pedref.files.numbers import Numbers
from pedref.files.picking import Condition
from pedref.files.reading import File, read_table, table_of
from pedref.files.sexes import read_sexes
from pedref.files.table import Table
from pedref.files.text import TEXT, map_cells, matching, quoted, tidied
from pedref.inputs import MAX_AGE, Floats, Mask, check_choice

# A share of impossible ages above this is a wrong unit or swapped columns, not a few slips.
_MOST_IMPOSSIBLE = 0.02
_EPOCHS_APART = 55  # years

Data: TypeAlias = File | pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file. These are the commands' options of the same names."""

    value: str | None = None
    signs: str | None = None
    weights: str | None = None
    along: str | None = None
    along_unit: str | None = None
    age: str | None = None
    born: str | None = None
    sampled: str | None = None
    sex: str | None = None
    id: str | None = None
    height: str | None = None
    weight: str | None = None
    head: str | None = None
    position: str | None = None
    where: Sequence[str] | str = ()
    ignore: Sequence[str] | str = ()
    hidden_rows: str | None = None
    age_range: Sequence[float] | None = None
    repeats: str = "first"
    age_unit: str | None = None
    unit: str | None = None
    height_unit: str | None = None
    weight_unit: str | None = None
    head_unit: str | None = None
    dates: str | None = None
    epoch: str | None = None
    sex_codes: Mapping[str, str] | str | None = None
    decimal: str | None = None
    missing: Collection[float] = ()
    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None


class Source:
    """A file, less the rows that `where` does not pick. Its methods read the rows that are still in use.

    `columns` holds the heading read for each role. `picked` has those in `where`: True if wanted values were
    named. `steps` says what was done, and can be shared; those in `said` are printed too. One of the `notes`
    that quotes cells must be a `Quoting`, since reports show them all.
    """

    def __init__(self, path: Data | Table, reading: Reading, expect: Collection[str] = ()) -> None:
        self.reading = reading
        named = [name for role in HEADINGS if role != "unit" and (name := getattr(reading, role, None))]
        usual = [name for role in ("id", "sex", "age", "value") for name in HEADINGS[role]]
        if isinstance(path, Table | pd.DataFrame):
            self.table = path if isinstance(path, Table) else table_of(path)
        else:
            layout = {name: getattr(reading, name) for name in ("sheet", "header_row", "encoding")}
            self.table = read_table(path, expect=[*named, *expect] or usual, **layout)
        if ignored := [self.table.column(name).name for name in several(reading.ignore)]:
            self.table = replace(self.table, frame=self.table.frame.drop(columns=ignored))
        self.ledger = Ledger(self.table)
        self.epoch = reading.epoch or self.table.epoch
        self.columns: dict[str, str] = {}
        self.steps: list[str] = []
        self.said: list[str] = []
        self.notes = list(self.table.notes)
        self._months: pd.Series | None = None
        self.conditions = self._pick_rows()
        self.picked = {each.heading: False for each in self.conditions}
        self.picked |= {each.heading: True for each in self.conditions if each.sign == "="}
        self._settle_hidden_rows()
        self.picked_rows = self.ledger.used

    def say(self, step: str) -> None:
        """Record a decision that the user should hear of at once."""
        self.steps.append(step)
        self.said.append(step)

    def glance(self, rows: pd.Index) -> "Source":
        """A view of some rows, for looking at other columns. Nothing read through it is recorded."""
        view = copy.copy(self)
        view.ledger, view.columns = self.ledger.keeping(rows), {}
        view.steps, view.said, view.notes = [], [], []
        return view

    def narrowed(self, reading: Reading, pick: tuple[Condition, pd.Index] | None = None) -> "Source":
        """An unread source for one test of many, as if the file had been opened with `reading`.

        `pick` is the first of that reading's conditions, with the rows that meet it. Only those are carried
        along, so that the work on one test does not grow with the number of tests.
        """
        own = copy.copy(self)
        if pick is not None:
            condition, rows = pick
            own.table = self.table.part(rows, _not_picked(condition.heading))
            own.conditions = [
                condition,
                *(each for each in self.conditions if each.heading != condition.heading),
            ]
            own.picked = self.picked | {condition.heading: True}
        own.reading, own.ledger = reading, Ledger(own.table)
        own.ledger.follow(self.ledger)
        own.columns, own.steps, own.said, own.notes = {}, [], [], list(self.table.notes)
        own.picked_rows = own.ledger.used
        return own

    def usual(self, role: str) -> str | None:
        """The table's heading for a role, if just one column has the likeliest of the usual ones."""
        try:
            return self.table.find(*HEADINGS.get(role, ()))
        except InputError:
            return None

    def heading(self, role: str) -> str | None:
        """The heading that was named for a role, or else the usual one."""
        name = getattr(self.reading, role, None)
        return self.table.find(name) if name else self.usual(role)

    def has(self, role: str) -> bool:
        return bool(getattr(self.reading, role, None) or self.usual(role))

    def column(self, role: str, name: str | None = None) -> pd.Series:
        """The cells for a role: of the column that was named for it, or else of the usual one."""
        name = name or getattr(self.reading, role, None) or self.usual(role)
        if name is None:
            raise InputError(f"Name a column with {option(role)}. {self.table.describe_columns()}")
        cells = self.cells(name)
        if other := [
            each for each, heading in self.columns.items() if heading == cells.name and each != role
        ]:
            raise InputError(
                f"{quoted(cells.name)} cannot be both {other[0]} and {role}; name each column once."
            )
        self.columns[role] = str(cells.name)
        return cells

    def cells(self, name: str) -> pd.Series:
        return self.ledger.in_use(self.table.column(name))

    def numbers(self, cells: pd.Series) -> Numbers:
        return self.table.numbers(cells, decimal=self.reading.decimal, missing=self.reading.missing)

    def leave_out(self, rows: pd.Index, reason: str) -> None:
        self.ledger.leave_out(rows, reason)
        if self.ledger.used.empty:
            raise InputError(f"No row of {self.table.name} can be used. {self.ledger.summary()}")

    def sexes(self) -> pd.Series:
        cells = self.column("sex")
        return pd.Series(read_sexes(cells, codes=self.reading.sex_codes), cells.index, dtype=TEXT)

    def ids(self) -> pd.Series:
        cells = self.column("id")
        ids = tidied(cells)
        if mangled := [text for text in ids.head(1000) if re.fullmatch(r"\d[.,]\d+E\+\d+", text)]:
            raise InputError(
                f"{quoted(cells.name)} holds ids such as {quoted(mangled[0])}: a spreadsheet has rounded "
                "them, so that different children share one. Export them again as text."
            )
        return ids

    def sampling_days(self) -> pd.Series:
        """Day numbers. Any dates of birth help to tell the day from the month."""
        columns = [self.column(role) for role in ("sampled", "born") if role == "sampled" or self.has(role)]
        return pd.Series(read_dates(columns, order=self.reading.dates, epoch=self.epoch)[0], columns[0].index)

    def has_ages(self) -> bool:
        return self.has("age") or self.has("born")

    def ages(self) -> pd.Series:
        """Years, with NaN for an age that is missing, unreadable or impossible."""
        reading = self.reading
        if reading.age and reading.born:
            raise InputError(
                f"Give either {option('age')}, or {option('born')} with {option('sampled')}, not both."
            )
        if reading.born or (not reading.age and self.has("born") and self.has("sampled")):
            born, sampled = (companions.with_times(self, self.column(role)) for role in ("born", "sampled"))
            years, self._months = (
                pd.Series(each, born.index)
                for each in ages_between(born, sampled, order=reading.dates, epoch=self.epoch)
            )
            self.say("Ages were counted from the dates, in years of 365.25 days.")
            remedy = f"Check {option('born')}, {option('sampled')} and {option('dates')}."
            if years.isna().all():
                raise InputError(
                    f"No row has a date in both {quoted(born.name)} and {quoted(sampled.name)}. {remedy}"
                )
            if years.min() > _EPOCHS_APART and matching(born, r"^\d{5}([.,]\d+)?$").any():
                raise InputError(
                    f"Nobody is under {years.min():.0f}, so {quoted(born.name)} and {quoted(sampled.name)} "
                    "seem to count days from different years. Export both as dates."
                )
        elif self.has("age"):
            years = self._stated_ages(self.column("age"))
            remedy = f"Give their unit with {option('age_unit')}: days, weeks or months."
        else:
            raise InputError(
                f"Name the ages with {option('age')}, or {option('born')} and {option('sampled')}. "
                f"{self.table.describe_columns()}"
            )
        impossible = (years < 0) | (years > MAX_AGE)
        # A code such as 999 or -1 is one value; a wrong unit gives many.
        if impossible.mean() > _MOST_IMPOSSIBLE and (years[impossible].nunique() > 2 or impossible.all()):
            raise InputError(
                f"{impossible.sum():,} ages are impossible, such as {years[impossible].iloc[0]:.4g} years in "
                f"row {impossible.idxmax()}. {remedy}"
            )
        return years.mask(impossible)

    def in_age_range(self, ages: pd.Series) -> pd.Series:
        """Leave out the rows that are not within any `age_range`. Returns the ages as it counts them."""
        if self.reading.age_range is None:
            return ages
        youngest, oldest = self.reading.age_range
        if youngest >= oldest:
            raise InputError(
                f"{option('age_range', (youngest, oldest))} must rise; 5 to 6 gives the five-year-olds."
            )
        self.leave_out(ages.index[ages.isna()], "no usable age")
        ages = ages.copy()
        ages[ages.notna()] = self.for_bands(ages.dropna(), self.reading.age_range)
        self.leave_out(ages.index[(ages < youngest) | (ages >= oldest)], "outside the chosen ages")
        return ages

    def for_bands(self, ages: pd.Series, edges: ArrayLike) -> Floats:
        """Ages as bands with these edges count them: where there are dates, from birthday to birthday."""
        if self._months is None:
            return ages.to_numpy()
        return on_birthdays(
            ages.to_numpy(), self._months.loc[ages.index].to_numpy(), np.asarray(edges, float)
        )

    def durations(self, cells: pd.Series, unit: str) -> pd.Series:
        """Cells as years. They are in `unit` unless they name their own."""
        numbers = self.numbers(cells)
        bare = (numbers.problem == "") & (numbers.unit == "") & ~numbers.below & ~numbers.above
        bare &= ~matching(cells, r"\sh$")  # hours here, and no flag for "high"
        years = pd.Series(numbers.value / PER_YEAR[unit], cells.index)
        years[~bare] = map_cells(cells[~bare], worded_age, float)
        return years

    def _stated_ages(self, cells: pd.Series) -> pd.Series:
        given = self.reading.age_unit
        if given is not None:
            check_choice("age_unit", given, PER_YEAR)
        named = given or age_unit(cells.name)
        if not named and (beside := companions.age_units(self, str(cells.name))):
            units = named_units(self.column("age unit", beside))
            self.say(f"Each age was in the unit that {quoted(beside)} gives.")
            years = pd.Series(map_cells(cells, worded_age, float), cells.index)
            for unit in PER_YEAR:
                years[units == unit] = self.durations(cells[units == unit], unit)
            return years
        years = self.durations(cells, named or "years")
        self.say(f"Ages were read as {named or 'years'}.")
        if not self.reading.age:
            self._check_whole_age(cells, years)
        if not named and years.median() > 21:
            self.notes.append(
                f"Most ages are those of adults. If they are not years, give {option('age_unit')}."
            )
        return years

    def _check_whole_age(self, cells: pd.Series, years: pd.Series) -> None:
        """A column of months beside one of years may hold only the months since the last birthday."""
        heading = self.table.find(*(name for name in HEADINGS["age"] if age_unit(name) == "years"))
        if heading not in (None, cells.name):
            other = self.durations(self.cells(str(heading)), "years")
            if ((other - years).abs() > 1.5).mean() > 0.2:
                raise InputError(
                    f"{quoted(cells.name)} and {quoted(heading)} give different ages. Add them up in one "
                    f"column, or name the right one with {option('age')}."
                )

    def _pick_rows(self) -> list[Condition]:
        """Apply `where`. Values given for one column are alternatives; all other conditions must hold."""
        reading = self.reading
        alternatives: dict[tuple[str, str], Mask] = {}
        conditions = [Condition.of(text, self.table) for text in several(reading.where)]
        for each in conditions:
            cells = self.table.frame[each.heading]
            if each.compares_numbers:
                bound = self.numbers(pd.Series([each.value], name=each.heading)).value[0]
                met = each.met_by_numbers(self.numbers(cells), bound)
            elif each.compares:
                met = each.met_by_dates(cells, reading.dates, self.epoch)
            else:
                met = each.having(cells) ^ (each.sign == "!=")
            key = each.heading, "" if each.sign == "=" else str(each)
            alternatives[key] = met | alternatives.get(key, False)
        for (heading, _), met in alternatives.items():
            self.leave_out(self.table.frame.index[~met], _not_picked(heading))
        return conditions

    def _settle_hidden_rows(self) -> None:
        """A filter may have been left on by accident, or be the user's choice of children."""
        hidden, choice = self.ledger.used.intersection(self.table.hidden), self.reading.hidden_rows
        if choice is not None:
            check_choice("hidden_rows", choice, ("use", "skip"))
        if choice == "skip":
            self.leave_out(hidden, "hidden in the workbook")
        elif len(hidden) and choice is None:
            raise InputError(
                f"{self.table.name} has {len(hidden):,} hidden rows, as a filter leaves them, from row "
                f"{hidden[0]}. Add {option('hidden_rows', 'use')} or {option('hidden_rows', 'skip')}."
            )


def _not_picked(heading: str) -> str:
    return f"not picked by {heading}"


def several(given: Sequence[str] | str) -> Sequence[str]:
    return [given] if isinstance(given, str) else given
