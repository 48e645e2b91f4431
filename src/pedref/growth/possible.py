"""Sizes that no living child has. The limits are far beyond those that surveys call implausible."""

import numpy as np

from pedref.growth import cdc
from pedref.inputs import Floats, Mask

# By age, the least and most as multiples of the median. At birth they allow for 22 weeks of gestation, and
# later for primordial dwarfism, gigantism, starvation, extreme obesity and untreated hydrocephalus.
_AGES = (0, 0.3, 1, 2, 5)
_MULTIPLES = {
    "height": ((0.4, 0.42, 0.47, 0.5, 0.5), (1.55,) * 5),
    "weight": ((0.055, 0.08, 0.14, 0.16, 0.16), (3, 3, 4, 5, 8)),
    "head": ((0.42, 0.42, 0.5, 0.55, 0.55), (2, 2.2, 2.2, 2.2, 2.2)),
}
# BMI goes by height, which says better than age does how early a baby was born.
_HEIGHTS = (25, 50, 75, 100, 130)
_BMI = ((3, 5.5, 7, 8, 9), (25, 35, 55, 85, 110))


def is_possible(measure: str, male: Mask, age: Floats, value: Floats) -> Mask:
    """
    Examples
    --------
    >>> is_possible("height", np.zeros(3, bool), np.array([0, 12, 12]), np.array([27, 62, 90])).tolist()
    [True, False, True]
    """
    least, most = (np.interp(age, _AGES, each) for each in _MULTIPLES[measure])
    multiple = value / cdc.typical(measure, male, age)
    return (multiple >= least) & (multiple <= most)


def go_together(height: Floats, weight: Floats) -> Mask:
    least, most = (np.interp(height, _HEIGHTS, each) for each in _BMI)
    bmi = body_mass_index(height, weight)
    return (bmi >= least) & (bmi <= most)


def body_mass_index(height: Floats, weight: Floats) -> Floats:
    return weight / (height / 100) ** 2
