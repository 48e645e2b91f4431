"""What a study is doing. The command shows it once the work has taken a while."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LOGGER = logging.getLogger("pedref")
_SECONDS_BETWEEN_LOGGED_BARS = 10
_under_a_bar = ContextVar("under_a_bar", default=False)


def wanted() -> bool:
    """Progress depends on the machine's speed, so output that must be the same each time goes without."""
    return not os.environ.get("PEDREF_NO_PROGRESS")


def announce(stage: str) -> None:
    if not _under_a_bar.get():
        LOGGER.info(stage)


@contextmanager
def bar(stage: str, tests: int) -> Iterator[Callable[[], object]]:
    """A progress bar on standard error, and the function that advances it. It stands in for announcements.

    A log or a notebook gets it too, but only once the work is slow, and then seldom.
    """
    from tqdm import tqdm  # slow to load

    LOGGER.info("")  # nothing is waiting to be said
    wait = 0 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOGGED_BARS
    token = _under_a_bar.set(True)
    try:
        with tqdm(
            desc=stage,
            total=tests,
            unit="test",
            delay=wait,
            mininterval=wait / 5,
            leave=wait > 0,
            disable=not wanted(),
        ) as shown:
            yield shown.update
    finally:
        _under_a_bar.reset(token)
