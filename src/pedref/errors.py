"""The library's one exception and one warning, and how their advice names an option."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# From an option's name and value to the words that a user would type. A value of None names it alone.
Spelling = Callable[[str, object], str]


class InputError(ValueError):
    """Input that cannot be used. The message names the argument, the value and the remedy."""


class PedrefWarning(UserWarning):
    """A result was produced, but should not be used before reading the message."""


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
