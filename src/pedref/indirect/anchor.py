"""A small direct study of children known to be well, which settles what routine results leave open."""

import numpy as np

from pedref.errors import InputError, option
from pedref.indirect.heaps import even_shares
from pedref.indirect.histogram import Histogram, count_in_bins
from pedref.inputs import Floats, Indices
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


def counted(study: Measurements, origin: float, edges: Floats, groups: Indices) -> Histogram:
    """The study less `origin`, in the routine results' bins: one row of `edges` and of counts for each group.

    Bins beyond its own measuring range are closed up, so that the open ones hold its "<x" and ">x" results.
    """
    floor, ceiling = study.measuring_range
    if floor is not None:
        edges = np.maximum(edges, np.nextafter(floor - origin, np.inf))
    if ceiling is not None:
        edges = np.minimum(edges, np.nextafter(ceiling - origin, -np.inf))
    # It may be rounded otherwise, so each result takes some place within its own step.
    shares = np.empty(len(study))
    shares[np.argsort(study.value, kind="stable")] = even_shares(len(study))
    values = study.value + study.step * ~(study.below | study.above) * (shares - 0.5) - origin
    return Histogram(edges, count_in_bins(groups, values, edges, study.below, study.above))


def anchor_notes(study: Measurements | None) -> list[str]:
    if study is None:
        return []
    left_out = (f"Of those known to be well: {line}" for line in describe_left_out(study.left_out))
    return [f"Fitted together with {len(study):,} children known to be well.", *left_out]
