"""The inputs that many tests share, and the part of each that belongs to one test."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pedref.errors import InputError, option
from pedref.files.panels import Test
from pedref.files.reading import read_bytes
from pedref.files.references import NoSuchTest
from pedref.files.sameness import columns_naming_tests
from pedref.files.source import Source
from pedref.files.table import Table
from pedref.files.text import commonest, key_of, listed, loosely, quoted
from pedref.study import inputs
from pedref.study.batch import Batch
from pedref.study.record import INDEX, is_path


@dataclass(frozen=True, eq=False)
class OwnInputs:
    """What one test is given. `limits` holds any limits to verify or review, by the name of their argument.

    They may call the test by any of `names`. It is None if they are known to be this test's.
    """

    healthy: Table | None
    limits: Mapping[str, Any]
    names: list[str] | None
    remarks: list[str]


class SharedInputs:
    def __init__(self, given: Mapping[str, Any], tests: list[Test]) -> None:
        self._limits = {name: given[name] for name in ("limits", "current") if given.get(name) is not None}
        self._runs = _earlier_runs(given.get("limits"))
        self._healthy, self._well = None, set[str]()
        if given.get("healthy") is not None:
            self._healthy = inputs.open_source(given["healthy"], {}).table
            self._well = _tests_held(self._healthy, tests)

    def of(self, test: Test, source: Source, called: str | None) -> OwnInputs:
        """`called` is the test's name among the limits, if the user gave one."""
        names = [called] if called else _names(test, source)
        healthy = self._healthy if test.name in self._well else None
        missing = self._healthy is not None and healthy is None
        remarks = (
            ["The table of well children has none for this test, so it was not used."] if missing else []
        )
        if self._runs is not None:
            if found := [self._runs[key] for key in map(key_of, names) if key in self._runs]:
                return OwnInputs(healthy, {"limits": found[0]}, None, remarks)
            return OwnInputs(healthy, {"limits": None}, [], remarks)
        return OwnInputs(healthy, self._limits, names if self._limits else None, remarks)


def check_are_for(limits: inputs.GivenLimits, test: str) -> None:
    """A table is searched for the test. A curve would be used whatever it is of, so it must name it."""
    stated = inputs.read_limits(limits, None, test)
    for each in () if stated.tabled else stated.limits.values():
        name = getattr(each, "analyte", None) or ""
        if loosely(name.rpartition(" ")[2] if each.method == "published" else name) != loosely(test):
            raise NoSuchTest(f"The limits are for {quoted(name)}, and not {quoted(test)}.")


def _names(test: Test, source: Source) -> list[str]:
    """A long file may have both a code and a name for each test."""
    columns = (source.cells(heading) for heading in (columns_naming_tests(source) if test.pick else ()))
    return list(dict.fromkeys([test.name, *(commonest(cells) for cells in columns if cells.nunique() == 1)]))


def _tests_held(healthy: Table, tests: list[Test]) -> set[str]:
    """The well children's table must be laid out as the routine one, or one test's would serve another."""
    if pick := tests[0].pick:
        heading = healthy.find(pick[0].heading)
        keys = set(map(key_of, healthy.frame[heading].unique())) if heading else set()
        held, wanted = {test.name for test in tests if key_of(test.name) in keys}, pick[0].heading
        layout = f"a column {quoted(wanted)} that names them"
    else:
        held = {test.name for test in tests if healthy.find(str(test.column))}
        layout = f"columns such as {listed(test.column for test in tests[:3])}"
    if not held:
        raise InputError(
            f"The table given as {option('healthy')} has none of the tests: it needs {layout}. "
            f"{healthy.describe_columns()}"
        )
    return held


def _earlier_runs(limits: object) -> dict[str, Any] | None:
    """If the limits are themselves a run of many tests: each one's study or folder, by its key."""
    if isinstance(limits, Batch):
        return {key_of(name): study for name, study in limits.studies.items()}
    if not (is_path(limits) and (index := Path(str(limits)) / INDEX).is_file()):
        return None
    try:
        folders = json.loads(read_bytes(index))
        return {key_of(name): index.parent / Path(folder).name for name, folder in folders.items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{index} is damaged. Restore it, or repeat that run.") from None
