"""A laboratory's export as results ready for the library, with every row accounted for."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from pedref.errors import InputError, Quoting, option
from pedref.files.axes import read_axis
from pedref.files.dates import read_dates
from pedref.files.numbers import EMPTY, TEXT, UNCOMPUTED
from pedref.files.sameness import check_one_group, name_of_test, unit_of_results
from pedref.files.signs import with_signs
from pedref.files.source import Data, Reading, Source
from pedref.files.table import unit_of
from pedref.files.text import counted, map_cells, quoted, tidy
from pedref.files.units import is_unit
from pedref.inputs import Floats, check_choice
from pedref.measurements.axis import AGE, Axis
from pedref.measurements.tally import reported_decimals
from pedref.results import Result

REPEATS = {
    "first": "Each child's first result was kept.",
    "last": "Each child's last result was kept.",
    "none": "Children with more than one result were left out, as repeat testing suggests illness.",
    "all": "All of a child's results were kept.",
}
_POOR_SAMPLE = re.compile(r"h(ae|e|ä)moly|clotted|lip(ae|e|ä)m|icter|ikter|insufficient", re.IGNORECASE)


@dataclass(frozen=True, repr=False, eq=False)
class Results(Result):
    """What `read_results` returns. `source.ledger.fates()` has the fate of every row of the file."""

    source: Source
    analyte: str
    unit: str | None
    _read: pd.DataFrame
    axis: Axis = AGE

    @property
    def frame(self) -> pd.DataFrame:
        """The rows in use, by row number: value, below, above, and any age (years), weight, sex and id.

        If `axis` is not age, the column "age" holds its values.
        """
        return self.source.ledger.in_use(self._read)

    @property
    def decimals(self) -> int:
        """Those that the assay reports."""
        return reported_decimals(self.frame.value.to_numpy())

    def by_sex(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The rows of "F" and then of "M"; or all rows, under "", if no sex was read."""
        if "sex" not in self._read:
            yield "", self.frame
            return
        used = self.source.ledger.uses(self._read.index)
        for sex in "FM":
            if (rows := used & (self._read.sex == sex)).any():
                yield sex, self._read[rows]

    def count_ages_by(self, rows: pd.Index, edges: ArrayLike) -> Floats:
        """From now on these rows' ages are as bands with these edges count them; see `Source.for_bands`."""
        ages = self.source.for_bands(self._read.age.loc[rows], edges)
        self._read.loc[rows, "age"] = ages
        return ages

    def table(self) -> pd.DataFrame:
        return self.source.ledger.flow()

    def summary(self) -> list[str]:
        subject = ", ".join(filter(None, [self.analyte, self.unit]))
        table = self.source.table
        return [
            f"{subject}: read from {table.name} ({table.layout}).",
            *self.source.steps,
            *self.source.notes,
        ]


def read_results(path: Data, **options: Any) -> Results:
    """Read one test's results from an export or a DataFrame, just as the commands do.

    The options are those of the commands, such as `value`, `age` or `born` and `sampled`, `sex`, `id`,
    `where=["test=ALP"]` and `sex_codes={"1": "M", "2": "F"}`. Age, sex and id are read only if named.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "a.csv").write_text("Age (months);CRP\\n6;<0,5\\n18;Haemolysed\\n30;2,4\\n")
    ...     results = read_results(Path(folder, "a.csv"), value="crp", age="age")
    >>> results.frame.reset_index()
       row  value  below  above  age
    0    2    0.5   True  False  0.5
    1    4    2.4  False  False  2.5
    >>> results.source.ledger.summary()
    'Used 2 of 3 rows. Left out: result is text (1).'
    """
    return results_of(Source(path, Reading(**options)))


def read_column(source: Source, role: str, name: str | None = None) -> pd.DataFrame:
    """A column of results as value, below, above and unit. Rows with no number are left out."""
    heading = str(source.column(role, name).name)
    source.leave_out(pd.Index(source.table.merged.get(heading, ())), "result is merged with the row above")
    cells = source.cells(heading)
    numbers = with_signs(source, heading, source.numbers(cells))
    for problem in numbers.problem.categories[1:]:
        found = cells[numbers.problem == problem]
        if len(found) and problem != EMPTY:
            opening = f"Not results, in {quoted(heading)}:"
            shared = f"{opening} {problem} in {len(found):,} of its cells."
            source.notes.append(Quoting(f"{opening} {counted(found, 5)}.", shared))
        if problem == TEXT and len(found) and (found == UNCOMPUTED).any():
            raise InputError(
                f"{quoted(heading)} has formulas whose values were never saved, as in row "
                f"{(found == UNCOMPUTED).idxmax()}. Open {source.table.name} in a spreadsheet and save it "
                "again."
            )
        source.leave_out(found.index, f"result is {problem}")
    fields = {field: getattr(numbers, field) for field in ("value", "below", "above", "unit")}
    return pd.DataFrame(fields, cells.index)[numbers.problem == ""]


def results_of(
    source: Source, *, need: Collection[str] = (), value: str | None = None, routine: bool = False
) -> Results:
    """`need` holds any of "age", "sex" and "id" that must be read even if no column was named for them.

    A column that is named as `along` takes the place of age. Ages then only pick and order the rows.
    Of `routine` results, one for each child is chosen before the ages are. Otherwise the ill, who come back,
    would crowd the youngest of the chosen ages.
    """
    reading, axis = source.reading, AGE
    check_choice("repeats", reading.repeats, REPEATS)
    heading = str(source.column("value", value).name)
    name_of_test(source)  # before the numbers, since one test's cells say nothing of another's
    frame = read_column(source, "value", heading)
    analyte = name_of_test(source) or name_in_heading(heading)
    unit = unit_of_results(source, heading, frame.pop("unit"), unit_of(heading))
    if ("age" in need and not reading.along) or reading.age or reading.born or reading.age_range:
        frame["age"] = source.ages()
        source.leave_out(frame.index[frame.age.isna()], "no usable age")
    outside = frame.index[:0]
    if reading.age_range is not None:
        youngest, oldest = reading.age_range
        if youngest >= oldest:
            raise InputError(
                f"{option('age_range', (youngest, oldest))} must rise; 5 to 6 gives the five-year-olds."
            )
        ages = source.for_bands(frame.age.dropna(), reading.age_range)
        frame.loc[frame.age.notna(), "age"] = ages
        outside = frame.index[(frame.age < youngest) | (frame.age >= oldest)]
        if not (routine and reading.id):
            source.leave_out(outside, "outside the chosen ages")
    placed = {}
    if reading.along:
        placed["age"], axis = read_axis(source)
    elif reading.along_unit:
        raise InputError(f"{option('along_unit')} is the unit of the column that {option('along')} names.")
    check_one_group(source, source.ledger.in_use(frame.assign(**placed).drop(outside)))
    if reading.weights:
        frame["weight"] = _weights(source)
    if "sex" in need or reading.sex:
        frame["sex"] = source.sexes()
        source.leave_out(frame.index[frame.sex == ""], "sex not known")
    if "id" in need or reading.id:
        frame["id"] = source.ids()
        _one_per_child(source, source.ledger.in_use(frame))
    elif reading.repeats == "first":
        _note_repeats(source)
    elif reading.repeats != "all":
        raise InputError(
            f"{option('repeats', reading.repeats)} needs {option('id')}, to tell one child from another."
        )
    source.leave_out(outside, "outside the chosen ages")
    _note_comments(source)
    pa.default_memory_pool().release_unused()  # hundreds of megabytes, after millions of rows
    return Results(source, analyte, unit, frame.assign(**placed), axis)


def name_in_heading(heading: str) -> str:
    """A heading, less any unit in brackets."""
    in_brackets = unit_of(heading)
    return heading.rsplit(in_brackets, 1)[0][:-1].strip() if is_unit(in_brackets) else heading


def _weights(source: Source) -> pd.Series:
    cells = source.column("weights")
    weights = pd.Series(source.numbers(cells).value, cells.index)
    if (weights < 0).any():
        raise InputError(
            f"{quoted(cells.name)} is negative in row {(weights < 0).idxmax()}; weights cannot be."
        )
    source.leave_out(weights.index[~(weights > 0)], "no weight")
    source.say(f"Each child counted by the survey weight in {quoted(cells.name)}. Clusters were not used.")
    return weights


def _one_per_child(source: Source, frame: pd.DataFrame) -> None:
    repeats = source.reading.repeats
    if repeats == "all":
        return
    source.leave_out(frame.index[frame.id == ""], "no id")
    if source.reading.sampled and "born" not in source.columns:
        days = read_dates([source.column("sampled")], order=source.reading.dates, epoch=source.epoch)
        frame = frame[frame.id != ""].assign(age=days[0])
    frame = frame.assign(id=frame.id.array.factorize()[0]).filter(["id", "age"])
    frame = frame[np.bincount(frame.id)[frame.id] > 1]
    ids = (frame.sort_values("age", kind="stable") if "age" in frame else frame).id
    source.leave_out(
        ids.index[ids.duplicated(False if repeats == "none" else repeats)], "repeat in the same child"
    )
    source.steps.append(REPEATS[repeats] + " Order was that of the file." * ("age" not in frame))


def _note_repeats(source: Source) -> None:
    source.steps.append("No id was read, so each result was taken to be from a different child.")
    heading = source.usual("id")
    if heading and (repeats := source.cells(heading).duplicated().sum()):
        source.notes.append(
            f"{repeats:,} rows repeat a value of {quoted(heading)}. {option('id')} keeps one result per "
            "child."
        )


def _note_comments(source: Source) -> None:
    if heading := source.usual("comment"):
        poor = map_cells(source.cells(heading), lambda cell: bool(_POOR_SAMPLE.search(tidy(cell))), bool)
        if poor.any():
            source.notes.append(
                f"{poor.sum():,} results in use have a comment about the sample, such as haemolysis. "
                f"{option('where', f'{heading}=')} keeps only rows with no comment."
            )
