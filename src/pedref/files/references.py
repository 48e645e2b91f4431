"""Limits that already exist: saved curves, and a laboratory's own table of intervals."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from os import PathLike
from pathlib import Path

import pandas as pd

from pedref.curves import Curve, load_curve
from pedref.errors import InputError, option, spelling
from pedref.files.bands import ROLES, bands_of
from pedref.files.headings import HEADINGS
from pedref.files.limit_layouts import NoSuchTest as NoSuchTest
from pedref.files.limit_layouts import one_test, sexes_in_rows
from pedref.files.lms_tables import lms_curves, side_by_side
from pedref.files.reading import name_of, read_table, table_of
from pedref.files.sexes import read_sexes
from pedref.files.source import Data, Reading, Source
from pedref.files.table import Table
from pedref.files.tabulated import as_reference
from pedref.files.text import listed
from pedref.intervals.interval import Interval

# Limits by sex: "F" and "M", or "" for both.
Reference = Mapping[str, Curve | Interval]

_EXPECTED = [*(name for role in ROLES for name in HEADINGS[role]), *"LMS", "age", "sex", "gender"]


def curve_files(path: str | PathLike[str]) -> list[Path]:
    """The file itself; or, for the folder of an earlier run, its curves or else its limits."""
    if not Path(path).is_dir():
        return [Path(path)]
    if files := sorted(Path(path).glob("curve*.json")) or list(Path(path).glob("limits.csv")):
        return files
    raise InputError(f"{path} holds no curve.json, curve-F.json, curve-M.json or limits.csv.")


def read_reference(
    path: Data,
    *,
    coverage: float = 0.95,
    level: float | None = None,
    test: str | None = None,
    likely: Sequence[str] = (),
) -> tuple[Reference, str | None]:
    """A saved curve, the folder of an earlier run, or a table of intervals or of L, M and S; and its unit.

    `level` is that of the confidence intervals in a table that `pedref interval` wrote. Of a table of many
    tests, the rows of `test` are read, or else those under one of the `likely` names.
    """
    files = curve_files(path) if isinstance(path, str | PathLike) else []
    if not files or files[0].suffix.lower() != ".json":
        table = _table(files[0] if files else path, test, likely)
        if not table.find("L") and (measures := side_by_side(table)):
            raise InputError(
                f"{table.name} has L, M and S for {listed(measures)}. Choose one, as in "
                f"{option('test', measures[0])}."
            )
        with without_options(table.name):
            if all(map(table.find, "LMS")):
                published = lms_curves(table)
                return published, next(iter(published.values())).unit
            bands, unit = bands_of(Source(table, Reading(hidden_rows="use")))
        stepped = any(len(rows) > 1 for rows in bands.values())
        return {
            sex: as_reference(sex, rows, unit, coverage, level, stepped) for sex, rows in bands.items()
        }, unit
    curves = [load_curve(file) for file in files]
    sexes = read_sexes(pd.Series([curve.sex for curve in curves], name="The curve's sex"))
    if len(set(sexes)) < len(curves) or (len(curves) > 1 and "" in sexes):
        raise InputError(f"{path} holds several curves for the same children; name one file.")
    return dict(zip(sexes, curves, strict=True)), curves[0].unit


def _table(path: Data, test: str | None, likely: Sequence[str]) -> Table:
    if isinstance(path, pd.DataFrame):
        return sexes_in_rows(one_test(table_of(path), test, likely))
    with without_options(name_of(path)):
        table = read_table(path, expect=_EXPECTED)
    return sexes_in_rows(one_test(table, test, likely))


def read_intervals(
    path: Data, *, test: str | None = None, likely: Sequence[str] = ()
) -> tuple[dict[str, pd.DataFrame], str | None]:
    """A table of intervals as bands for each sex (age_from, age_to in years, lower, upper); and its unit.

    Each band includes its first age and not its last, unless the next starts one unit later, as in 0-14 then
    15-365. A limit that is blank, "<x" at the bottom or ">x" at the top flags nobody, and is infinite here;
    `floor` and `ceiling` keep its x. `test` and `likely` are as for `read_reference`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "a.csv").write_text("from,to,lower,upper\\n0m,6m,<5,40\\n6m,2y,8,30\\n")
    ...     bands, unit = read_intervals(Path(folder, "a.csv"))
    >>> bands[""][["age_to", "lower", "upper"]].to_numpy().tolist()
    [[0.5, -inf, 40.0], [2.0, 8.0, 30.0]]
    """
    table = _table(path, test, likely)
    with without_options(table.name):
        return bands_of(Source(table, Reading(hidden_rows="use")))


@contextmanager
def without_options(name: str) -> Iterator[None]:
    """The reading options describe the file of results, and another file's codes may mean the opposite."""
    advised: list[str] = []

    def noting(name: str, value: object) -> str:
        advised.append(name)
        return outer.run(option, name, value)

    outer = copy_context()
    try:
        with spelling(noting):
            yield
    except InputError as error:
        if not advised:
            raise
        raise InputError(
            f"{error} But {name} holds limits, to which no option applies: save it as UTF-8, with F and "
            "M for sex, the unit of age in its heading, and no marks between thousands."
        ) from None
