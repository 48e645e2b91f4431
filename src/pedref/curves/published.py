"""Other people's references as curves: LMS tables and step intervals."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.curves.distribution_curve import DistributionCurve
from pedref.curves.grid_curve import GridCurve
from pedref.distributions import BoxCox
from pedref.errors import InputError
from pedref.inputs import MAX_AGE, as_complete_floats, check_choice, check_same_length
from pedref.limits import limit_probabilities
from pedref.smoothing import Basis, Spline

CDC_UNITS = {"height": "cm", "weight": "kg", "bmi": "kg/m²", "head": "cm"}


def lms_curve(
    age: ArrayLike,
    *,
    L: ArrayLike,
    M: ArrayLike,
    S: ArrayLike,
    tail_rule: str = "model",
    analyte: str | None = None,
    unit: str | None = None,
    sex: str | None = None,
) -> DistributionCurve:
    """A published LMS table as a curve: rows joined by straight lines, and the untruncated LMS formula.

    An age may be given twice to make a jump, as from lying length to standing height; the second row holds
    at that age. `tail_rule="who"` gives WHO's restricted z-score, which WHO uses for weight, BMI and arm
    size but not for height or head size.

    Examples
    --------
    >>> curve = lms_curve([4, 5], L=[0.3, 0.2], M=[13.6, 15.4], S=[0.147, 0.150])
    >>> curve.zscore(4, 15.0).round(3)
    array([0.676])
    """
    ages = as_complete_floats("age", age)
    columns = {name: as_complete_floats(name, column) for name, column in {"L": L, "M": M, "S": S}.items()}
    check_same_length(age=ages, **columns)
    BoxCox("lms", L=columns["L"], M=columns["M"], S=columns["S"])  # refuses an impossible row
    gaps = np.diff(ages)
    if len(ages) < 2 or (gaps < 0).any() or 0 in (gaps[0], gaps[-1]) or (gaps[1:] + gaps[:-1] == 0).any():
        raise InputError("age must rise over two or more rows; sort the table, and give one sex at a time.")
    if ages[0] < 0 or ages[-1] > MAX_AGE:
        raise InputError(f"age runs from {ages[0]:g} to {ages[-1]:g}; give it in years.")
    basis = Basis.joining(ages)
    return DistributionCurve(
        age_range=(float(ages[0]), float(ages[-1])),
        method="published",
        family="lms",
        parameters={name: Spline(basis, column.copy()) for name, column in columns.items()},
        truncated=False,
        tail_rule=tail_rule,
        analyte=analyte,
        unit=unit,
        sex=sex,
    )


def cdc_curve(measure: str, sex: str, *, extended: bool = True) -> DistributionCurve:
    """The CDC 2000 growth reference for "height", "weight", "bmi" or "head", and sex "M" or "F".

    Height and weight run from birth to 20 years; height is lying length before the second birthday. BMI
    starts at 2 years and head circumference ends at 3. BMI above the 95th centile follows CDC's extended
    method unless `extended` is False.

    Examples
    --------
    >>> cdc_curve("height", "M").quantile(10, [0.03, 0.5, 0.97]).round(1)
    array([[126.5, 138.6, 151.3]])
    """
    check_choice("measure", measure, CDC_UNITS)
    check_choice("sex", sex, ("M", "F"))
    rows = cdc_tables()[measure, sex]
    return lms_curve(
        rows.months / 12,
        L=rows.L,
        M=rows.M,
        S=rows.S,
        tail_rule="cdc-bmi" if measure == "bmi" and extended else "model",
        analyte=f"CDC 2000 {measure}",
        unit=CDC_UNITS[measure],
        sex=sex,
    )


def step_curve(
    edges: ArrayLike,
    *,
    lower: ArrayLike,
    upper: ArrayLike,
    coverage: float = 0.95,
    analyte: str | None = None,
    unit: str | None = None,
    sex: str | None = None,
) -> GridCurve:
    """Reference intervals for age bands as a curve. Each band includes its lower edge, in years.

    Examples
    --------
    >>> step_curve([1, 10, 13], lower=[156, 141], upper=[369, 460]).quantile([9.9, 10], 0.975)
    array([[369.],
           [460.]])
    """
    ages = as_complete_floats("edges", edges)
    low, high = as_complete_floats("lower", lower), as_complete_floats("upper", upper)
    check_same_length(lower=low, upper=high)
    if len(ages) != len(low) + 1 or not len(low) or (np.diff(ages) <= 0).any():
        raise InputError(
            f"edges must be {len(low) + 1} rising ages for {len(low)} bands; it has {len(ages)}."
        )
    return GridCurve(
        age_range=(float(ages[0]), float(ages[-1])),
        method="steps",
        ages=ages[:-1].copy(),
        probabilities=limit_probabilities(coverage, "both").round(12),
        centiles=np.column_stack([low, high]),
        interpolation="step",
        analyte=analyte,
        unit=unit,
        sex=sex,
    )


@cache
def cdc_tables() -> dict[tuple[str, str], pd.DataFrame]:
    """By measure and sex: L, M and S against `months`; or, for weight for length or height, against `cm`."""
    tables: dict[tuple[str, str], pd.DataFrame] = {}
    for name in ("cdc2000.csv", "cdc2000_by_size.csv"):
        with (files("pedref.curves") / "tables" / name).open() as table:
            tables |= dict(list(pd.read_csv(table).groupby(["measure", "sex"])))
    return tables
