"""Repeating a run from its record."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from pedref import study
from pedref.errors import InputError, option
from pedref.study import record as records
from pedref.study.outcome import Study

_COMMANDS = ("curves", "interval", "validate", "compare", "transfer", "verify", "score", "clean-growth")


def rerun(record: str | PathLike[str], *, input: Sequence[str | PathLike[str]] = ()) -> Study:
    """Repeat an earlier run, from its folder or its record.json. `.changed` names any tables that differ.

    `.edited` names the run's files that were altered after it. `input` lists inputs that have moved
    since. Each must still have its recorded checksum.

    Examples
    --------
    >>> import pandas as pd
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     study.interval(pd.DataFrame({"value": range(100, 300)})).save(folder)
    ...     rerun(folder).changed
    ()
    """
    path = Path(record)
    path = path / records.NAME if path.is_dir() else path
    recorded, arguments = records.read_record(path), {role: name for name, role in records.ROLES.items()}
    moved = [input] if isinstance(input, str | PathLike) else input
    try:
        found = {
            role: _located(role, entry, path.parent, moved) for role, entry in recorded["inputs"].items()
        }
        analyse = getattr(study, _COMMANDS[_COMMANDS.index(recorded["command"])].replace("-", "_"))
        # A record says what to compute, and has no say in where anything is written.
        options = {
            name: given
            for name, given in records.options_of(recorded, path.parent).items()
            if name not in (*records.ROLES, "out")
        }
        if records.REFERENCE in options:
            listed = options[records.REFERENCE]
            options[records.REFERENCE] = [
                each if records.is_built_in(each) else found.pop(each) for each in listed
            ]
        inputs = {arguments[role]: place for role, place in found.items()}
        again: Study = analyse(**options, **inputs)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged: its command, options or inputs cannot be used ({error})."
        ) from error
    results = records.result_checksums(again.report)
    changed = tuple(name for name, checksum in recorded["results"].items() if results.get(name) != checksum)
    if changed:
        versions = ", ".join(f"{name} {version}" for name, version in recorded["versions"].items())
        again.report.source.notes.append(f"The recorded run used {versions}.")
    return replace(again, changed=changed, edited=records.edited_files(recorded, path.parent))


def _located(role: str, entry: dict[str, Any], folder: Path, moved: Sequence[str | PathLike[str]]) -> Path:
    """The input with the recorded checksum: where it was, beside the record, or among those named."""
    recorded = folder.resolve() / entry["path"]
    places = [*map(Path, moved), recorded, folder / recorded.name, Path(recorded.name)]
    for place in filter(lambda place: place.is_file() or place.is_dir(), places):
        # A folder that was named for one input may hold nothing of another's kind.
        with suppress(InputError):
            if list(records.checksums(place, role).values()) == list(entry["sha256"].values()):
                return place
    problem = "has changed since the run" if recorded.exists() else "is no longer where it was"
    raise InputError(
        f"{recorded.name} {problem}. Give the original, which has the recorded checksum, with "
        f"{option('input')}."
    )
