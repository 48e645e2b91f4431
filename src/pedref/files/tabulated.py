"""The rows of a table of limits as an Interval or a Curve."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pedref.curves import Curve, GridCurve, step_curve
from pedref.errors import InputError
from pedref.files.sexes import NAMES
from pedref.inputs import Floats, Mask
from pedref.intervals import Interval
from pedref.limits import Censored, Finding, Limits, Verdict
from pedref.limits.verdict import STATED

BOUNDS = ["lower_ci_low", "lower_ci_high", "upper_ci_low", "upper_ci_high"]
_HOUR = 1e-4  # in years


@dataclass(frozen=True, repr=False, kw_only=True)
class BandInterval(Interval):
    """An interval that holds from `age_from` years up to, but not at, `age_to`."""

    age_from: float
    age_to: float

    def covers(self, ages: Floats) -> Mask:
        return (ages + 1e-9 >= self.age_from) & (ages + 1e-9 < self.age_to)


@dataclass(frozen=True, repr=False, kw_only=True, eq=False)
class PartialSteps(GridCurve):
    """Steps that flag results but are no centiles: `stated` is infinite for an absent limit, NaN in a gap."""

    stated: Floats

    def limits(self, ages: ArrayLike, coverage: float = 0.95) -> Limits:
        limits, stated = super().limits(ages, coverage), self._rows(self.stated, self._ages(ages))
        return Limits(
            np.where(np.isfinite(stated), limits.numbers, stated), limits.signs * np.isfinite(stated)
        )


def require_centiles(limits: Mapping[str, Curve | Interval], purpose: str) -> None:
    for sex, each in limits.items():
        if isinstance(each, PartialSteps):
            raise InputError(
                f"To {purpose}, the intervals for {NAMES[sex]} need both limits in every row (0 will do as a "
                "lower one), and no gap in age."
            )


def as_reference(
    sex: str, bands: pd.DataFrame, unit: str | None, coverage: float, level: float | None, stepped: bool
) -> Curve | Interval:
    """One sex's rows from `read_intervals`. `level` is that of any confidence intervals in them.

    With `stepped` even one band is a Curve, as the other sex's several are.
    """
    grades = sorted({"doubtful", "unreliable"}.intersection(bands.get("verdict", ())))
    verdict = STATED.adding(
        Finding("recorded", grade, (), {"reason": "the table of limits says so"}) for grade in grades
    )
    if not stepped:
        return _interval(bands.iloc[0], coverage, level, verdict)
    # The measuring range holds every limit that is given as a number, in whichever row.
    numbers = bands[["lower", "upper"]].replace([0, -np.inf, np.inf], np.nan)
    floor = float(np.nanmin([bands.floor.min(), *numbers.min()])) if bands.floor.notna().any() else None
    ceiling = float(np.nanmax([bands.ceiling.max(), *numbers.max()])) if bands.ceiling.notna().any() else None
    # A curve has two limits at every age, so an unmeasurable one is put just beyond that range.
    beyond = [
        np.nan if end is None else end + side * 1e-6 * (1 + abs(end))
        for side, end in ((-1, floor), (1, ceiling))
    ]
    unmeasurable = bands[["floor", "ceiling"]].notna().to_numpy()
    limits = np.where(unmeasurable, beyond, bands[["lower", "upper"]])
    starts, ends = bands.age_from.to_numpy(), bands.age_to.to_numpy()
    single_ages = (starts == ends).all()
    if single_ages and np.isinf(limits).any():
        raise InputError(f"The limits for {NAMES[sex]} are at single ages, so every row needs both of them.")
    if single_ages and len(set(starts)) < len(starts):
        raise InputError(f"The limits for {NAMES[sex]} give an age more than once; keep to one group's rows.")
    labels: dict[str, Any] = {"coverage": coverage, "unit": unit, "sex": sex or None}
    if single_ages:
        # Where one row has "<x" and the next a number, the limit is unknown all the way between them.
        ages = np.unique(np.clip(starts[:, None] + [-_HOUR, 0, _HOUR], starts[0], starts[-1]))
        lower, upper = (
            np.where(np.interp(ages, starts, marked) > 0, end, np.interp(ages, starts, column))
            for column, marked, end in zip(limits.T, unmeasurable.T, beyond, strict=True)
        )
        steps = step_curve([*ages, ages[-1] + 1], lower=lower, upper=upper, **labels)
        curve = replace(steps, method="table", interpolation="linear", age_range=(starts[0], starts[-1]))
    else:
        curve = _steps(starts, ends, limits, labels)
    return replace(curve, measuring_range=(floor, ceiling), verdict=verdict)


def _steps(starts: Floats, ends: Floats, limits: Floats, labels: dict[str, Any]) -> GridCurve:
    gaps = np.flatnonzero(ends[:-1] < starts[1:])
    edges = [*np.insert(starts, gaps + 1, ends[gaps]), min(ends[-1], 200) - 1e-6]
    stated = np.insert(limits, gaps + 1, np.nan, axis=0)
    lower, upper = np.where(np.isfinite(stated), stated, np.nan_to_num(stated[:, ::-1], posinf=0, neginf=0)).T
    curve = step_curve(edges, lower=lower, upper=upper, **labels)
    return curve if np.isfinite(stated).all() else PartialSteps(**vars(curve), stated=stated)


def _interval(row: pd.Series, coverage: float, level: float | None, verdict: Verdict) -> Interval:
    lower = row.lower if np.isnan(row.floor) else Censored(row.floor, "<")
    upper = row.upper if np.isnan(row.ceiling) else Censored(row.ceiling, ">")
    limits: dict[str, Any] = {"lower": lower, "upper": upper, "coverage": coverage, "verdict": verdict}
    ends = np.array([[end] for end in (lower, upper) if np.isfinite(end)])
    bounds = row.filter(BOUNDS).to_numpy(float)
    if level and bounds.size == 2 * ends.size and np.isfinite(bounds).all():
        limits["uncertainty"] = partial(_at_level, ends, bounds.reshape(-1, 2), level)
    if row.age_from == 0 and row.age_to == np.inf:
        return Interval(**limits)
    return BandInterval(**limits, age_from=row.age_from, age_to=row.age_to)


def _at_level(limits: Floats, bounds: Floats, stated: float, level: float) -> Floats:
    """Confidence intervals at the `stated` level, stretched about their limits to another."""
    return limits + (bounds - limits) * ndtri((1 + level) / 2) / ndtri((1 + stated) / 2)
