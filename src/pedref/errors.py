"""The library's one exception and one warning, and how their advice names an option."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

# From an option's name and value to the words that a user would type. A value of None names it alone.
Spelling = Callable[[str, object], str]


class InputError(ValueError):
    """Input that cannot be used. The message names the argument, the value and the remedy."""


class PedrefWarning(UserWarning):
    """A result was produced, but should not be used before reading the message."""


class Quoting(str):
    """A note or warning that quotes cells or single results. `shared` says the same without them."""

    shared: str

    def __new__(cls, text: str, shared: str) -> Self:
        note = super().__new__(cls, text)
        note.shared = shared
        return note

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Quoting, ("".join(self), self.shared)


def shareable(note: str) -> str:
    """A note as it may stand in a file that is shared."""
    return note.shared if isinstance(note, Quoting) else note


def with_cause(note: str, cause: object) -> Quoting:
    """A note with an error's message, which may quote a result."""
    return Quoting(f"{note}: {cause}", f"{note}; private/notes.txt gives the cause.")


def prefixed(opening: str, note: str) -> Quoting:
    """A longer note, which keeps its form for sharing.

    Examples
    --------
    >>> note = prefixed("Girls: ", Quoting("Left out: 912.", "Left out: 1 result."))
    >>> note, shareable(note)
    ('Girls: Left out: 912.', 'Girls: Left out: 1 result.')
    """
    return Quoting(opening + note, opening + shareable(note))


def _as_argument(name: str, value: object) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_as_argument)


def option(name: str, value: object = None) -> str:
    """An option as the caller would type it: in Python, unless the command has set its own spelling.

    Examples
    --------
    >>> option("dates", "dmy"), option("age_unit")
    ("dates='dmy'", 'age_unit=')
    """
    return _spelling.get()(name, value)


def present_spelling() -> Spelling:
    """For work that is sent to another process, where advice must be spelt as it is here."""
    return _spelling.get()


@contextmanager
def spelling(spell: Spelling) -> Iterator[None]:
    """Within this block, advice names options by `spell`."""
    token = _spelling.set(spell)
    try:
        yield
    finally:
        _spelling.reset(token)


@contextmanager
def respelt(name: str, instead: str) -> Iterator[None]:
    """Within this block, advice to use the option `name` gives the words `instead`."""
    usual = _spelling.get()
    with spelling(lambda asked, value: instead if asked == name else usual(asked, value)):
        yield
