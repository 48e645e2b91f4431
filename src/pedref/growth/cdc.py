"""The CDC 2000 reference for boys and girls mixed, held at its 20-year values for older ages."""

from collections.abc import Callable
from functools import cache

import numpy as np

from pedref.curves import cdc_curve
from pedref.distributions import BoxCox
from pedref.growth.records import Series
from pedref.inputs import Floats, Mask

OLDEST = 20.0

# The reference for head size ends at 3 years. The head then grows by about this much.
_HEAD_AGES, _HEAD_GROWTH = (3, 5, 10, 15, 18), (1, 1.035, 1.075, 1.115, 1.135)

_curve = cache(cdc_curve)


def _by_sex(measure: str, male: Mask, age: Floats, answer: Callable[[BoxCox, Mask], Floats]) -> Floats:
    result = np.empty(len(age))
    for sex, which in (("M", male), ("F", ~male)):
        if which.any():
            result[which] = answer(_curve(measure, sex).distribution(np.minimum(age[which], OLDEST)), which)
    return result


def value_at(measure: str, male: Mask, age: Floats, z: float = 0.0) -> Floats:
    return _by_sex(measure, male, age, lambda reference, _: reference.value_at(z))


def typical(measure: str, male: Mask, age: Floats) -> Floats:
    """The median, at any age."""
    ages, medians = _medians(measure)
    return np.where(male, np.interp(age, ages, medians[1]), np.interp(age, ages, medians[0]))


@cache
def _medians(measure: str) -> tuple[Floats, list[Floats]]:
    ages = np.arange(24 * OLDEST + 1) / 24  # the tables' own rows are among these
    growth = np.interp(ages, _HEAD_AGES, _HEAD_GROWTH) if measure == "head" else 1
    tabled = np.minimum(ages, _curve(measure, "F").age_range[1])
    return ages, [_curve(measure, sex).distribution(tabled).M * growth for sex in "FM"]


def zscore(measure: str, series: Series) -> Floats:
    """The plain LMS z-score. A negative value scores as zero does."""
    return _by_sex(
        measure, series.male, series.age, lambda reference, which: reference.transform(series.value[which])
    )
