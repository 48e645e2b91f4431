"""Cutting curves into the age steps that laboratory systems take."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.curves.daily import Daily, Step
from pedref.curves.round_steps import round_steps
from pedref.errors import InputError, PedrefWarning, option
from pedref.inputs import Floats, as_complete_floats, as_number
from pedref.limits.step_ages import span_in_words, whole_days

_MOST_BREAKS = 100
_UNCHANGED = 1e-6  # the tolerance at which limits that are already steps keep their own bands


def step_tables(
    curves: Sequence[Daily],
    *,
    tolerance: float | None,
    breaks: ArrayLike | None,
    max_rows: int | None,
    ages: Sequence[Floats] | None = None,
) -> list[pd.DataFrame]:
    """See `Curve.steps`. Of two curves, a step that they share is in both tables, and counts as one row."""
    if not isinstance(curves[0].decimals, int | np.integer | None):
        raise InputError(f"decimals={curves[0].decimals!r} must be a whole number: 1 rounds limits to 0.1.")
    if max_rows is not None and not (isinstance(max_rows, int | np.integer) and max_rows > 0):
        raise InputError(f"{option('max_rows', max_rows)} must be a whole number, 1 or more.")
    free = breaks is None and max_rows is None
    if tolerance is not None:
        if not free:
            raise InputError(
                f"{option('tolerance')} decides the steps alone; leave it out to use {option('breaks')} or "
                f"{option('max_rows')}."
            )
        return [_within_tolerance(curve, as_number("tolerance", tolerance)) for curve in curves]
    if free and all(curve.edges is not None for curve in curves):
        steps = [_longest_steps(curve, _UNCHANGED) for curve in curves]
    else:
        steps = round_steps(curves, None if breaks is None else _days_of(breaks, curves), max_rows, ages)
    return [_with_words(curve.table(own), curve) for curve, own in zip(curves, steps, strict=True)]


def shared_rows(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from each sex's, in order of age. A step with the same ends and limits in both is for "all".

    Such a row has the mean of their shares misflagged, the greater distance, and both their notes.

    Examples
    --------
    >>> from pedref.curves import lms_curve, steps_by_sex
    >>> medians = {"F": [50, 50, 50], "M": [50, 50, 65]}
    >>> curves = {sex: lms_curve([2, 12, 18], L=[0] * 3, M=M, S=[0.15] * 3) for sex, M in medians.items()}
    >>> shared_rows(steps_by_sex(curves, breaks=[12]))[["sex", "ages"]].to_numpy().tolist()
    [['all', '2 to <12 years'], ['F', '12 to <18 years'], ['M', '12 to <18 years']]
    """
    stacked = pd.concat({sex or "all": table for sex, table in tables.items()}, names=["sex"])
    stacked = stacked.reset_index("sex").reset_index(drop=True)
    same = [*stacked.columns[1:3], "lower", "upper"]
    ways = {
        "sex": lambda sexes: "all" if len(sexes) > 1 else sexes.iloc[0],
        "misflagged": "mean",
        "misflagged_percent": lambda shares: round(shares.mean(), 2),
        "distance": "max",
        "note": lambda notes: "; ".join(dict.fromkeys(filter(None, "; ".join(notes.dropna()).split("; ")))),
        "verdict": "max",  # "unreliable" follows "doubtful"
    }
    stacked = stacked.fillna({"verdict": ""})
    rows = stacked.groupby(same, as_index=False).agg(
        {name: ways.get(name, "first") for name in stacked if name not in same}
    )[stacked.columns]
    # Between shared rows, the girls' steps stay together, and so do the boys'.
    shared = (rows.sex == "all").to_numpy()
    return rows.iloc[np.lexsort((rows.sex, ~shared, shared.cumsum()))].reset_index(drop=True)


def _days_of(breaks: ArrayLike, curves: Sequence[Daily]) -> np.ndarray:
    places, axis = as_complete_floats("breaks", breaks), curves[0].axis
    first, last = min(each.age_range[0] for each in curves), max(each.age_range[1] for each in curves)
    if len(places) > _MOST_BREAKS:
        raise InputError(f"{option('breaks')} takes up to {_MOST_BREAKS} numbers, not {len(places):,}.")
    # A laboratory's usual breaks may well reach past a study's ages, but not by as much as days for years do.
    if (wrong := (places < 0) | (places > 2 * last + 20)).any():
        raise InputError(
            f"{option('breaks')} holds {places[wrong][0]:g}, far outside {axis.describe([(first, last)])}. "
            f"Plain numbers are in {axis.unit or 'the unit of ' + axis.name}."
        )
    return whole_days(places, curves[0].per_year)


def _with_words(table: pd.DataFrame, curve: Daily) -> pd.DataFrame:
    if curve.axis.is_age:
        words = map(span_in_words, table.from_day / curve.per_year, table.to_day / curve.per_year)
        table.insert(table.columns.get_loc("upper") + 1, "ages", list(words))
    return table


def _within_tolerance(curve: Daily, tolerance: float) -> pd.DataFrame:
    if not 0 < tolerance < 1.5:
        raise InputError(
            f"{option('tolerance', tolerance)} must be between 0 and 1.5 z-score units; 0.25 is usual."
        )
    table = curve.table(_longest_steps(curve, tolerance))
    if table.distance.max() > tolerance + 1e-3:
        warnings.warn(
            f"With decimals={curve.decimals}, even the nearest limit is at times more than "
            f"tolerance={tolerance} from the curve. The column 'distance' shows where.",
            PedrefWarning,
            stacklevel=4,
        )
    return table


def _longest_steps(curve: Daily, tolerance: float) -> list[Step]:
    """Making each step as long as it can be gives the fewest steps."""
    ages, empty = curve.ages(curve.days), ~curve.has_limits(curve.days)
    least, most = (curve.value_at(ages, curve.limits + change) for change in (-tolerance, tolerance))
    best = curve.rounded(curve.exact)
    if curve.decimals is not None:
        # The nearest reportable number is always allowed, as nothing can do better.
        per_unit = 10.0**curve.decimals
        least = np.minimum(np.ceil(least * per_unit - 1e-9) / per_unit, best)
        most = np.maximum(np.floor(most * per_unit + 1e-9) / per_unit, best)
    best, least, most = map(curve.measurable, (best, least, most))
    steps, start = [], 0
    while not empty[start:].all():
        start += int(np.argmin(empty[start:]))
        floor, ceiling = np.maximum.accumulate(least[start:]), np.minimum.accumulate(most[start:])
        length = int(np.cumprod((floor <= ceiling).all(axis=1) & ~empty[start:]).sum())
        middle = np.sort(best[start : start + length], axis=0)[length // 2]
        chosen = curve.flagging(np.clip(middle, floor[length - 1], ceiling[length - 1]))
        steps.append((curve.days[start], curve.days[start] + length, chosen))
        start += length
    return steps
