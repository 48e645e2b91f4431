"""Downloaded growth references, such as WHO's, known by their numbers whatever their files are called."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from pedref.errors import InputError, PedrefWarning
from pedref.files.limit_layouts import one_test, sexes_in_rows
from pedref.files.lms_tables import lms_rows, side_by_side
from pedref.files.reading import read_table, table_of
from pedref.files.references import without_options
from pedref.files.sexes import sex_named_in
from pedref.files.table import Table
from pedref.files.text import listed
from pedref.growth import GrowthTable
from pedref.growth.references import BY_AGE, BY_SIZE, CDC, cdc_reference

_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xls", ".ods", ".gz", ".dta", ".sas7bdat")


def read_growth_tables(path: str | PathLike[str] | pd.DataFrame) -> list[GrowthTable]:
    """Read a table of L, M and S for body size, or a folder of them, for `pedref.growth.growth_zscores`.

    WHO's and CDC's tables are known by their medians. Any other is taken for the measure whose CDC median
    it is nearest, and needs a column of sex, or "boys" or "girls" in its file's name.

    Examples
    --------
    >>> rows = pd.DataFrame({"sex": "F", "month": [24, 36], "L": 1, "M": [86.0, 94.5], "S": 0.04})
    >>> [(table.indicator, table.sex, table.publisher) for table in read_growth_tables(rows)]
    [('height', 'F', 'other')]
    """
    if isinstance(path, pd.DataFrame):
        read = [table_of(path)]
    else:
        read = []
        for file in table_files(path):
            with without_options(file.name):
                read.append(read_table(file, expect=("L", "M", "S")))
    found = {table.name: list(_tables_in(table)) for table in read}
    wanted = [each for tables in found.values() for each in tables]
    others = [name for name, tables in found.items() if not tables]
    if not wanted:
        raise InputError(
            f"No table of L, M and S for height, weight, BMI or head size was found in {listed(others)}."
        )
    if others:
        message = f"Passed over, as no L, M and S for height, weight, BMI or head size: {listed(others)}."
        warnings.warn(message, PedrefWarning, stacklevel=2)
    return wanted


def table_files(path: str | PathLike[str]) -> list[Path]:
    """The file itself, or the tables in a folder and those within it."""
    if not Path(path).is_dir():
        return [Path(path)]
    files = [
        file
        for file in sorted(Path(path).rglob("*"))
        if file.is_file() and file.suffix.lower() in _SUFFIXES and not file.name.startswith((".", "~$"))
    ]
    if not files:
        raise InputError(
            f"{path} holds no tables. Put WHO's files of z-scores there, as they were downloaded."
        )
    return files


def _tables_in(table: Table) -> Iterator[GrowthTable]:
    table = sexes_in_rows(table)
    whole = all(map(table.find, "LMS"))
    for part in [table] if whole else [one_test(table, name, ()) for name in side_by_side(table)]:
        with without_options(table.name):
            tables = [each for each, _ in lms_rows(part) if each.indicator in (*BY_AGE, *BY_SIZE)]
        for each in tables:
            if not (sex := each.sex or sex_named_in(Path(table.name).stem)):
                raise InputError(
                    f"{table.name} does not say whether it is for boys or girls. Put that word in its name, "
                    "or add a column of sex."
                )
            if each.publisher == CDC:  # its tables for infants go on with lying length after two years
                yield from (
                    own for own in cdc_reference() if (own.indicator, own.sex) == (each.indicator, sex)
                )
            else:
                yield replace(each, sex=sex)
