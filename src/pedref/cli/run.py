"""The course of every command: check the folder, call the study, write it, and print."""

import io
import logging
import sys
import threading
import warnings
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from pedref import study as studies
from pedref.cli import tell
from pedref.errors import InputError, PedrefWarning
from pedref.files.formats import MAX_BYTES
from pedref.files.text import tidy
from pedref.files.writing import csv_parts
from pedref.study.batch import Batch
from pedref.study.outcome import Study
from pedref.study.progress import LOGGER, wanted
from pedref.study.record import ROLES, check_destination

_MOST_LINES_ON_A_TERMINAL = 200
_PATIENCE = 2.0


class _Progress(logging.Handler):
    """Says what is being done, from the moment that the work has taken `_PATIENCE` seconds."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting, self._slow = "Working...", False
        self._timer = threading.Timer(_PATIENCE, self._lose_patience)

    def emit(self, record: logging.LogRecord) -> None:
        self._waiting = record.getMessage()
        if self._slow and self._waiting:
            tell(self._waiting)

    def _lose_patience(self) -> None:
        self._slow = True
        if self._waiting:
            tell(self._waiting)

    def __enter__(self) -> None:
        LOGGER.setLevel(logging.INFO)
        LOGGER.addHandler(self)
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        LOGGER.removeHandler(self)


def run(options: Namespace) -> int:
    arguments = vars(options)
    command, out, overwrite, form = map(arguments.pop, ("command", "out", "overwrite", "format"))
    arguments = {
        next((name for name, role in ROLES.items() if role == key), key): given
        for key, given in arguments.items()
    }
    if out is not None:  # before the work, which may be long
        check_destination(
            Path(out), {name: arguments.get(name) for name in ROLES if arguments.get(name) != "-"}, overwrite
        )
    elif arguments.get("chart"):
        raise InputError("--chart needs --out, a folder for the chart.")
    piped = [name for name in ROLES if arguments.get(name) == "-"]
    if len(piped) > 1:
        raise InputError("Only one input can be -, standard input.")
    arguments |= {name: io.BytesIO(sys.stdin.buffer.read(MAX_BYTES + 1)) for name in piped}
    with _Progress() if wanted() else nullcontext():
        with warnings.catch_warnings(action="ignore", category=PedrefWarning):  # the headline says it
            study: Study = getattr(studies, command.replace("-", "_"))(**arguments)
        if out is not None:
            study.save(out, overwrite=overwrite)
    for note in study.notes():
        tell(note)
    _print(study, form)
    for line in filter(
        None,
        (study.headline, *(() if isinstance(study, Batch) else study.report.actions), study.report.caution),
    ):
        tell(line)
    if out is not None:
        private = "the folders 'private' hold" if isinstance(study, Batch) else "its folder 'private' holds"
        tell(f"Wrote {out}: open report.html. Only {private} single children's data.")
    if study.changed:
        tell(f"pedref: The numbers in {', '.join(study.changed)} differ from the record.")
    elif command == "rerun":
        tell("The numbers are the same as in the record.")
    if study.edited:
        tell(f"pedref: These files were edited after the run: {', '.join(study.edited)}.")
    failed = study.failures if isinstance(study, Batch) else {}
    if failed:
        tell(f"pedref: These tests could not be analysed: {', '.join(failed)}.")
    # A rerun answers for the record, in which the same tests may have failed.
    return int(bool(study.changed or study.edited or (failed and command != "rerun")))


def _print(study: Study, form: str | None) -> None:
    table = study.report.written_table
    if form == "csv" or (form is None and not sys.stdout.isatty()):
        sys.stdout.writelines(map(bytes.decode, csv_parts(table)))
    else:
        shown = table if form else table.head(_MOST_LINES_ON_A_TERMINAL)
        shown = shown.drop(columns=[*study.report.worded_columns])  # too long for a line, and said below
        print(shown.map(tidy).to_string(index=False))
        if len(shown) < len(table):
            tell(
                f"{len(table) - len(shown):,} more lines are not shown; --out or --format csv gives them all."
            )
    sys.stdout.flush()
