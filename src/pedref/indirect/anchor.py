"""A small direct study of children known to be well, which settles what routine results leave open."""

import numpy as np

from pedref.errors import InputError, option
from pedref.indirect.heaps import even_shares
from pedref.inputs import Floats
from pedref.measurements import Measurements
from pedref.results import describe_left_out, format_number

FEWEST = 20


def checked_study(study: Measurements, routine: Measurements) -> Measurements:
    """Refuse a study that is too small, or of another test. Its far results stay: they are the point."""
    if len(study) < FEWEST:
        problem = f"{option('healthy')} has {len(study)} usable results; give at least {FEWEST}, or none."
        raise InputError(" ".join([problem, *describe_left_out(study.left_out)]))
    (least, usual, most), median = np.quantile(routine.value, [0.01, 0.5, 0.99]), np.median(study.value)
    if not least <= median <= most:
        raise InputError(
            f"{option('healthy')} has a median of {format_number(median)}, and the routine results one of "
            f"{format_number(usual)}. Check that both are of one test, in one unit."
        )
    return study


def unrounded(sample: Measurements) -> Floats:
    """Each result at some place within its rounding step, evenly. A censored one stays at its bound."""
    shares = np.empty(len(sample))
    shares[np.argsort(sample.value, kind="stable")] = even_shares(len(sample))
    return sample.value + sample.step * ~(sample.below | sample.above) * (shares - 0.5)


def anchor_notes(study: Measurements | None) -> list[str]:
    if study is None:
        return []
    left_out = (f"Of those known to be well: {line}" for line in describe_left_out(study.left_out))
    return [f"Fitted together with {len(study):,} children known to be well.", *left_out]
