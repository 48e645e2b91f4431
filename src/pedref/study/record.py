"""The record of a run: enough to repeat it, and to tell whether the numbers came out the same."""

import codecs
import hashlib
import io
import json
import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from pedref.curves import Curve
from pedref.errors import InputError
from pedref.files.folders import check_folder
from pedref.files.growth_tables import table_files
from pedref.files.reading import read_bytes, table_of
from pedref.files.references import Reference, curve_files
from pedref.files.tabulated import require_centiles
from pedref.files.writing import csv_parts, write_csv
from pedref.report.content import Report
from pedref.report.tables import as_text, by_sex, interval_table
from pedref.study.sharing import WITHHELD

NAME, NOTEBOOK = "record.json", "repeat.ipynb"
INDEX = "tests.json"  # in the folder of many tests, the folder of each
FORMAT, VERSION = "pedref-record", 2
PRIVATE_OPTIONS, PRIVATE_NOTES = "private/options.json", "private/notes.txt"
# Each input's argument, and its role in a record.
ROLES = {"data": "file", "pairs": "pairs", "limits": "curve", "current": "current", "healthy": "healthy"}
# This option lists built-in names and inputs. Each input has the role "reference" and its place, from 1.
REFERENCE = "reference"
LEVEL = 0.90  # of confidence intervals, by default
_OWN_LIMITS = re.compile(r"(curve|group-\d+)(-[FM])?\.json|limits\.csv|steps\.csv")
_PACKAGES = ("pedref", "numpy", "scipy", "pandas", "statsmodels", "matplotlib")


@dataclass(frozen=True, eq=False)
class Run:
    """What was asked for. `inputs` are paths, or the tables and limits themselves, by their roles."""

    command: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Any] = field(default_factory=dict)
    shown_where: Sequence[str] = ()
    day: date = field(default_factory=date.today)

    @property
    def withheld(self) -> dict[str, Any]:
        """The options that are kept in the private folder alone."""
        return {"where": self.options["where"]} if any(WITHHELD in each for each in self.shown_where) else {}

    @classmethod
    def of(cls, command: str, arguments: Mapping[str, Any], shown_where: Sequence[str]) -> "Run":
        inputs = {
            ROLES[name]: given for name, given in arguments.items() if name in ROLES and given is not None
        }
        # A chart names a child, so the record does not keep it.
        options = {name: given for name, given in arguments.items() if name not in (*ROLES, "chart")}
        if REFERENCE in options:
            listed = options[REFERENCE]
            listed = dict(enumerate(listed if isinstance(listed, list | tuple) else [listed], 1))
            inputs |= {f"{REFERENCE}-{at}": each for at, each in listed.items() if not is_built_in(each)}
            options[REFERENCE] = [
                each if is_built_in(each) else f"{REFERENCE}-{at}" for at, each in listed.items()
            ]
        return cls(command, json.loads(json.dumps(options, default=_listed)), inputs, shown_where)


def settings(run: Run) -> dict[str, Any]:
    """The part of the record that does not depend on where it is saved."""
    versions = {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}
    return {
        "format": FORMAT,
        "version": VERSION,
        "command": run.command,
        "date": run.day.isoformat(),
        "options": {**run.options, **dict.fromkeys(run.withheld, run.shown_where)},
        "withheld": list(run.withheld),
        "versions": versions,
    }


def make_record(run: Run, report: Report, limits: Reference, draft: Path, folder: Path) -> dict[str, Any]:
    """Inputs are kept relative to the record, so that a project's folder can move."""
    inputs = {}
    if run.withheld:
        (draft / PRIVATE_OPTIONS).write_text(json.dumps(run.withheld) + "\n", encoding="utf-8")
    for role, given in run.inputs.items():
        if is_path(given):
            path, read_already = Path(given), role in ("file", "pairs")
            sums = {path.name: report.source.table.sha256} if read_already else checksums(path, role)
            inputs[role] = {"path": _relative(path, folder), "sha256": sums}
        else:
            path = _keep(given, draft / "private" / role)
            inputs[role] = {"path": path.relative_to(draft).as_posix(), "sha256": checksums(path, role)}
    return settings(run) | {
        "test": report.test,
        "inputs": inputs,
        "rows": {"used": len(report.source.ledger.used), "left out": report.source.ledger.left_out()},
        "verdict": report.headline,
        "verdicts": {sex: each.verdict.as_record() for sex, each in limits.items()},
        "results": result_checksums(report),
    }


def private_folder(draft: Path) -> Path:
    # On Windows a mode would replace the permissions that the folder inherits.
    (draft / "private").mkdir(mode=0o777 if os.name == "nt" else 0o700, exist_ok=True)
    return draft / "private"


def keep_shared(run: Run, draft: Path, folder: Path) -> tuple[Path, str] | None:
    """If many tests' results were no file: where they will be kept for all, and their checksum."""
    if is_path(given := run.inputs["file"]):
        return None
    path = _keep(given, private_folder(draft) / "file")
    return folder / path.relative_to(draft), checksums(path, "file")[path.name]


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def is_built_in(reference: object) -> bool:
    return isinstance(reference, str) and reference.lower() == "cdc"


def check_destination(
    folder: Path, inputs: Mapping[str, Any], overwrite: bool, draft: Path | None = None
) -> None:
    """Refuse a folder that holds an input, or anything but an earlier run that may be replaced."""
    replaceable = []
    if overwrite and (folder / NAME).is_file():
        earlier = read_record(folder / NAME)
        replaceable = earlier["files"]
        for name in filter(_is_notebook, earlier["checksums"]):
            if _is_edited(earlier, folder, name):
                raise InputError(
                    f"{folder / name} has been worked in since the run. Move it, or name a new folder."
                )
    check_folder(
        folder,
        inputs=[Path(each) for each in inputs.values() if is_path(each)],
        replaceable=replaceable,
        draft=draft,
    )


def save_curves(curves: Mapping[str, Curve], folder: Path) -> None:
    for sex, curve in curves.items():
        replace(curve, sex=sex or None).save(folder / (f"curve-{sex}.json" if sex else "curve.json"))


def _keep(given: Any, place: Path) -> Path:
    """Write an input that was no file, so that the run can be repeated."""
    if isinstance(given, io.BytesIO):
        place.write_bytes(given.getvalue())
        return place
    if isinstance(given, pd.DataFrame):
        write_csv(place.with_suffix(".csv"), table_of(given).frame)
        return place.with_suffix(".csv")
    if hasattr(given, "studies"):  # the limits of many tests
        given.save(place)
        return place
    if all(isinstance(each, Curve) for each in given.values()):
        require_centiles(given, "save them from a study (give their table instead)")
        place.mkdir()
        save_curves(given, place)
        return place
    table = by_sex({sex: interval_table(each, LEVEL, None) for sex, each in given.items()})
    return _keep(table, place)


def _listed(item: Any) -> Any:
    return (
        item.tolist() if hasattr(item, "tolist") else dict(item) if isinstance(item, Mapping) else list(item)
    )


def result_checksums(report: Report) -> dict[str, str]:
    """Of the tables as they are written. They are rounded, so the last bits of a float cannot upset this."""
    tables = {name: as_text(table) for name, table in report.tables.items()}
    numbers = report.written_table.drop(columns=[*report.worded_columns])
    tables |= {report.table_name: numbers, "the flow of rows": report.source.ledger.flow()}
    return {name: _digest(csv_parts(table)) for name, table in tables.items()}


def file_checksums(folder: Path) -> dict[str, str]:
    """Not of the withheld options or notes, whose checksums would confirm a guess at a name or a result."""
    unsummed = (PRIVATE_OPTIONS, PRIVATE_NOTES)
    return {name: _file_digest(folder / name) for name in files_in(folder) if not name.endswith(unsummed)}


def files_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file()]


def _is_notebook(name: str) -> bool:
    return name.rpartition("/")[2] == NOTEBOOK


def edited_files(record: Mapping[str, Any], folder: Path) -> tuple[str, ...]:
    """The files beside a record that are no longer as the run wrote them. Any may have been deleted.

    The notebook is there to be worked in.
    """
    return tuple(
        name for name in record["checksums"] if not _is_notebook(name) and _is_edited(record, folder, name)
    )


def _is_edited(record: Mapping[str, Any], folder: Path, name: str) -> bool:
    checksum = record["checksums"].get(name)
    return bool(checksum) and (folder / name).is_file() and _file_digest(folder / name) != checksum


def _file_digest(path: Path) -> str:
    """Version control may change the ends of lines, which is no edit."""
    with path.open(encoding="latin-1") as file:
        file.seek(len(codecs.BOM_UTF8) * (file.read(3).encode("latin-1") == codecs.BOM_UTF8))
        return _digest(part.encode("latin-1") for part in iter(partial(file.read, 2**20), ""))


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def read_record(path: Path) -> dict[str, Any]:
    data = read_bytes(path)
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(f"{path} is not the record of a run. Give the {NAME} that it wrote.")
    if record.get("version") not in (1, VERSION):
        raise InputError(f"{path} has format version {record.get('version')}, not {VERSION}; upgrade pedref.")
    shapes = {
        "command": str,
        "options": dict,
        "inputs": dict,
        "results": dict,
        "versions": dict,
        "files": list,
    }
    _check_shapes(path, record, shapes)
    record = _from_version_1(record) if record["version"] == 1 else record
    _check_shapes(path, record, {"checksums": dict, "withheld": list})
    if record["command"] in ("curves", "interval", "transfer"):
        _check_shapes(path, record["options"], {"coverage": float, "level": float})
    return record


def _check_shapes(path: Path, part: Mapping[str, Any], shapes: Mapping[str, type]) -> None:
    if wrong := [name for name, shape in shapes.items() if not isinstance(part.get(name), shape)]:
        raise InputError(f"{path} is damaged: it has no usable {wrong[0]!r}. Restore it, or repeat the run.")


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Such a run used a workbook's hidden rows, and kept checksums of its tables alone."""
    tables = {name: record["results"].get(str(name).removeprefix("private/")) for name in record["files"]}
    checksums = {name: checksum for name, checksum in tables.items() if checksum}
    options = {"hidden_rows": "use"} | record["options"]
    return record | {"options": options, "checksums": checksums, "withheld": []}


def options_of(record: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A run's options, with any that were withheld from its record."""
    if not record["withheld"]:
        return dict(record["options"])
    if not (folder / PRIVATE_OPTIONS).is_file():
        raise InputError(f"This run picked rows by a private value, and needs {folder / PRIVATE_OPTIONS}.")
    private = json.loads(read_bytes(folder / PRIVATE_OPTIONS))
    return record["options"] | {name: private[name] for name in record["withheld"]}


def earlier_run(limits: object) -> dict[str, Any]:
    """The record of the run that wrote these limits, if they are that run's folder or one of its files."""
    if not isinstance(limits, str | os.PathLike):
        return {}
    path = Path(limits)
    beside = (path if path.is_dir() else path.parent) / NAME
    if not (beside.is_file() and (path.is_dir() or _OWN_LIMITS.fullmatch(path.name))):
        return {}
    try:
        record = read_record(beside)
    except InputError as error:
        raise InputError(f"The limits' coverage and verdict are in their record. But {error}") from None
    return record if path.is_dir() or path.name in record["files"] else {}


def checksums(path: Path, role: str) -> dict[str, str]:
    if (path / INDEX).is_file():
        files = [file for own in sorted(path.glob("*/limits.csv")) for file in curve_files(own.parent)]
    else:
        files = table_files(path) if role.startswith(REFERENCE) else curve_files(path)
    folder = path if path.is_dir() else path.parent
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(read_bytes(file)).hexdigest() for file in files
    }


def _relative(path: Path, folder: Path) -> str:
    """A file on another drive has no relative path, so only its name is kept."""
    here, there = folder.resolve(), path.resolve()
    near = here.anchor == there.anchor
    return Path(os.path.relpath(there, here)).as_posix() if near else there.name
