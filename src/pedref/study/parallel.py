"""Independent pieces of a study's work, spread over processes."""

import gc
import math
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from typing import TypeVar

from pedref.errors import InputError, Spelling, option, present_spelling, spelling
from pedref.study.progress import bar

Outcome = TypeVar("Outcome")


def processes(jobs: int | None, pieces: int, work: float) -> int:
    """How many to start, for `work` that one would do in about that many seconds.

    Each takes about a second to start, so more than the root of the work would mostly burn CPU.
    """
    from joblib import cpu_count  # slow to load

    if jobs is None:
        return max(1, min(cpu_count(), pieces, math.isqrt(int(work))))
    if not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"{option('jobs', jobs)} must be a whole number, 1 or more.")
    return min(jobs, max(pieces, 1))


def run_all(pieces: Sequence[Callable[[], Outcome]], jobs: int, stage: str) -> list[Outcome]:
    """The outcomes, in order. Loky starts fresh processes that need no script, so notebooks can use it."""
    from joblib import Parallel, delayed

    spell = present_spelling()
    pool = Parallel(jobs, backend="loky", return_as="generator_unordered", batch_size=1, max_nbytes=None)
    with bar(stage, len(pieces)) as advance:
        outcomes = {}
        # Closing stops the processes, which might otherwise write on after an interruption.
        with closing(
            pool(delayed(_run)(*each, spell, stage, os.getpid()) for each in enumerate(pieces))
        ) as finished:
            for place, outcome in finished:
                outcomes[place] = outcome
                advance()
    return [outcomes[place] for place in range(len(pieces))]


def _run(
    place: int, piece: Callable[[], Outcome], spell: Spelling, stage: str, caller: int
) -> tuple[int, Outcome]:
    with spelling(spell):
        outcome = piece()
    if os.getpid() != caller:
        _settle(stage)
    return place, outcome


@cache
def _settle(stage: str) -> None:
    """Once a process has loaded a stage's libraries, it need not search them for garbage after every test."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)
