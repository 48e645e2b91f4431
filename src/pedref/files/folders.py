"""A folder of output that is whole or absent, and that replaces nothing unasked."""

import re
import secrets
import shutil
import signal
import threading
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatch
from itertools import chain, count
from pathlib import Path
from types import FrameType

from pedref.errors import InputError, option

# What operating systems leave in a folder of their own accord.
_LITTER = (
    ".DS_Store",
    "._*",
    "Thumbs.db",
    "desktop.ini",
    "lost+found",
    ".Trash*",
    ".fseventsd",
    ".Spotlight-V100",
)
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # Windows keeps these names for itself
_LONGEST_NAME = 60  # bytes
_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


def check_folder(
    folder: Path, *, inputs: Collection[Path], replaceable: Collection[str], draft: Path | None = None
) -> None:
    """Refuse a folder that holds anything but the files named in `replaceable`, and this run's `draft`."""
    target = folder.resolve()
    if not target.exists():
        return
    if not target.is_dir() or target in Path.cwd().parents:
        raise InputError(
            f"The destination {folder} is a file, or holds the current folder. Name a new folder."
        )
    if any(path.resolve().is_relative_to(target) for path in inputs):
        raise InputError(f"The destination {folder} holds this run's input. Name a new folder.")
    for entry in _entries(target, draft):
        for path in entry.rglob("*") if entry.is_dir() else [entry]:
            name = path.relative_to(target).as_posix()
            if not (path.is_dir() or _is_litter(path) or name in replaceable):
                raise InputError(
                    f"The destination {folder} already holds {name}. Name a new folder. "
                    f"{option('overwrite', True)} replaces an earlier run, but no other file."
                )


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """A draft whose files go into `folder` once all are complete. `check_folder` comes first.

    It is an ordinary folder at the destination, so that its files take the permissions that hold there. A
    folder that exists stays itself, since it may be a mount point or have a mode of its own.
    """
    target = folder.resolve()
    exists = target.exists()
    draft = (target if exists else target.parent) / f".pedref-{secrets.token_hex(4)}"
    with _on_signals(_stop):
        try:
            draft.mkdir(parents=True)
            yield draft
            with _uninterrupted():
                if exists:
                    _exchange(draft, target)
                else:
                    draft.rename(target)
        finally:
            with _uninterrupted():
                shutil.rmtree(draft, ignore_errors=True)


def folder_names(names: Sequence[str], *, taken: Collection[str] = ()) -> list[str]:
    """A folder for each name that every system accepts and tells from the others, whatever their case.

    Examples
    --------
    >>> folder_names(["Uric acid", "../Na/K", "CON", "na k", "Na*K", "%", "Größe"])
    ['Uric acid', 'Na_K', 'CON_', 'na k', 'Na_K-2', '%', 'Größe']
    """
    used, folders = {each.casefold() for each in (*taken, *_LITTER)}, []
    for name in names:
        # No dots, so that none is hidden, climbs, or has the name of a file beside it.
        stem = re.sub(r"[^\w ()+,%-]+", "_", unicodedata.normalize("NFKC", name))
        stem = stem.encode()[:_LONGEST_NAME].decode(errors="ignore").strip(" _").lstrip("- ") or "test"
        stem += "_" * bool(_DEVICES.fullmatch(stem))
        choices = chain([stem], (f"{stem}-{number}" for number in count(2)))
        folders.append(next(each for each in choices if each.casefold() not in used))
        used.add(folders[-1].casefold())
    return folders


def _exchange(draft: Path, target: Path) -> None:
    """The earlier run moves into the draft, to be deleted with it. A failure puts everything back."""
    new, earlier = list(draft.iterdir()), draft / ".earlier"
    earlier.mkdir()
    moves = [(path, earlier) for path in _entries(target, draft)] + [(path, target) for path in new]
    with ExitStack() as undo:
        for path, destination in moves:
            undo.callback(path.rename(destination / path.name).rename, path)
        undo.pop_all()


def _entries(target: Path, draft: Path | None) -> list[Path]:
    return [path for path in target.iterdir() if path != draft and not _is_litter(path)]


def _is_litter(path: Path) -> bool:
    return any(fnmatch(path.name, pattern) for pattern in _LITTER)


def _stop(number: int, _: FrameType | None) -> None:
    """Python would otherwise die at once, and leave the draft with its patients' rows."""
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    held: list[int] = []
    with _on_signals(lambda number, _: held.append(number)):
        yield
    for number in held:
        signal.raise_signal(number)


@contextmanager
def _on_signals(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    with ExitStack() as restore:
        for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
            if (usual := signal.getsignal(number)) not in (signal.SIG_IGN, None):  # as under nohup
                restore.callback(signal.signal, number, usual)
                signal.signal(number, handler)
        yield
