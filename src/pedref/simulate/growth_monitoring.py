"""Simulated growth monitoring: small children weighed every month, some of whom stop gaining."""

import numpy as np
import pandas as pd

from pedref.errors import InputError
from pedref.growth import cdc
from pedref.inputs import DAYS_PER_YEAR, Seed
from pedref.simulate.growth import recorded, wander
from pedref.simulate.growth_errors import check_count

_DAYS_APART, _DAYS_EARLY_OR_LATE = 30, 4
_STALL_MONTHS = (3, 6)
_CATCH_UP = 0.1  # the share of a deficit that is made good each month


def monitoring_records(
    children: int = 200,
    *,
    visits: int = 12,
    faltering: float = 0.3,
    height_noise: float = 0.4,
    weight_noise: float = 0.01,
    rounding: tuple[float, float] = (0.1, 0.1),
    rng: Seed = 0,
) -> pd.DataFrame:
    """Simulate honest monthly visits of undernourished children, who enrol at 6 to 36 months.

    On average they are 6% shorter and 20% lighter than the CDC median. The share `faltering` gain no weight,
    and half their usual height, for three to six months, and then slowly catch up. The other arguments are
    those of `growth_records`, except that every child has all the `visits`.

    Returns
    -------
    DataFrame
        id, sex, age, height, weight, and `stalled`: True if the child gained nothing since the last visit.

    Examples
    --------
    >>> records = monitoring_records(50, faltering=1)
    >>> len(records), bool(records.groupby("id").stalled.any().all())
    (600, True)
    """
    check_count("children", children)
    check_count("visits", visits)
    if not 0 <= faltering <= 1:
        raise InputError(f"faltering must lie from 0 to 1, not {faltering!r}; write 30% as 0.3.")
    if not min(height_noise, weight_noise, *rounding) >= 0:
        raise InputError("height_noise, weight_noise and rounding cannot be negative.")
    rng = np.random.default_rng(rng)
    child, month = np.divmod(np.arange(children * visits), visits)
    lateness = rng.integers(-_DAYS_EARLY_OR_LATE, _DAYS_EARLY_OR_LATE + 1, len(child))
    age = (rng.integers(183, 1096, children)[child] + _DAYS_APART * month + lateness) / DAYS_PER_YEAR
    male = (rng.random(children) < 0.5)[child]
    since = month - rng.integers(1, max(visits - _STALL_MONTHS[0], 1) + 1, children)[child]
    length = rng.integers(_STALL_MONTHS[0], _STALL_MONTHS[1] + 1, children)[child]
    stalled = (rng.random(children) < faltering)[child] & (since >= 0) & (since < length)

    tallness = rng.normal(-0.06, 0.035, children)[child] + 0.006 * wander(child, age, 0.8, rng)
    fatness = rng.normal(-0.09, 0.07, children)[child] + 0.02 * wander(child, age, 0.5, rng)
    logs = []
    for measure, offset, held in (("height", tallness, 0.5), ("weight", 2.2 * tallness + fatness, 1)):
        track = (np.log(cdc.value_at(measure, male, age)) + offset).reshape(children, visits)
        deficit, gains = np.zeros(children), np.diff(track, prepend=track[:, :1])
        for visit, stalls in enumerate(stalled.reshape(children, visits).T):
            deficit = np.where(stalls, deficit + held * gains[:, visit], (1 - _CATCH_UP) * deficit)
            track[:, visit] -= deficit
        logs.append(track.ravel())
    height = np.exp(logs[0]) + rng.normal(0, height_noise, len(age))
    weight = np.exp(logs[1] + rng.normal(0, weight_noise, len(age)))
    columns = {"height": recorded(height, rounding[0]), "weight": recorded(weight, rounding[1])}
    return pd.DataFrame(
        {"id": child + 1, "sex": np.where(male, "M", "F"), "age": age, **columns, "stalled": stalled}
    )
