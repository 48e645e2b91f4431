"""Ages that are too coarse to tell one visit from the next."""

import numpy as np
import pandas as pd

from pedref.inputs import Floats, Indices
from pedref.measurements.children import COMPLETED_UNITS, completed_unit
from pedref.measurements.tally import Tally

_TENTH = 0.1


def spread_visits(child: Indices, age: Floats) -> tuple[Floats, float]:
    """Ages that give each row its own place in its week, month or tenth of a year; and that span, or 0.

    Rows that share a span keep the table's order, reversed if it lists the newest visits first.
    """
    unit = completed_unit(age)
    if unit in ("months", "weeks"):
        start, span = age, COMPLETED_UNITS[unit]
    elif unit is None and _in_tenths(age[~np.isnan(age)]):
        start, span = age - _TENTH / 2, _TENTH
    else:
        return age, 0.0
    shared = pd.Series(age).groupby([child, age], dropna=False)
    newest_first = np.nansum(np.sign(pd.Series(age).groupby(child).diff())) < 0
    place = (shared.cumcount(ascending=not newest_first) + 0.5) / shared.transform("size")
    end = start + span
    return end - (end - np.maximum(start, 0)) * (1 - place.to_numpy()), span


def _in_tenths(ages: Floats) -> bool:
    """And not in halves, as at a study's planned visits."""
    return np.allclose(ages.round(1), ages, 0, 1e-6) and abs(Tally.of(ages).step - _TENTH) < 1e-6
