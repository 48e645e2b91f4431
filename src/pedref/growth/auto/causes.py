"""The ways in which a value goes wrong, and how well each explains it.

Densities are of the log of the recorded value. `expected` and `variance` describe the log of the true one.
"""

from typing import NamedTuple

import numpy as np

from pedref.growth.units import CM_PER_INCH, POUNDS_PER_KG
from pedref.inputs import Floats, Indices

DECIMAL, DIGITS = "decimal slip", "swapped digits"


class Slip(NamedTuple):
    """An error that multiplies the true value by `factor`."""

    flag: str
    factor: float
    rate: float


_SLIPS = (
    (
        Slip("wrong unit (inches)", 1 / CM_PER_INCH, 2e-3),
        Slip("wrong unit (converted twice)", CM_PER_INCH, 3e-4),
        Slip("wrong unit (metres)", 0.01, 2e-4),
        Slip("wrong unit (feet)", 1 / (12 * CM_PER_INCH), 2e-5),
        Slip(DECIMAL, 100, 5e-5),
        Slip(DECIMAL, 10, 1e-3),
        Slip(DECIMAL, 0.1, 1e-3),
    ),
    (
        Slip("wrong unit (pounds)", POUNDS_PER_KG, 2e-3),
        Slip("wrong unit (converted twice)", 1 / POUNDS_PER_KG, 5e-4),
        Slip("wrong unit (grams)", 1000, 2e-4),
        Slip("wrong unit (ounces)", 16 * POUNDS_PER_KG, 2e-5),
        Slip(DECIMAL, 100, 5e-5),
        Slip(DECIMAL, 10, 1e-3),
        Slip(DECIMAL, 0.1, 1e-3),
    ),
)
_FACTORS = np.array([[slip.factor for slip in slips] for slips in _SLIPS])
_PLACES = np.array([10, 1, 0.1])  # the digit in this place changes places with the one to its left
# Misreadings cluster around these sizes, up or down: cm of height or head size, and shares of weight.
MISREADINGS = {
    name: np.array([sizes, [0.1, 0.22, 0.55]])
    for name, sizes in {"height": [3.5, 8, 20], "head": [2, 4, 9]}.items()
}
_ANY_VALUE = 1 / 10  # spread evenly over a range of e**10

# One column for each cause: the slips, the digits, the misreadings, another child's value, and anything.
NAMED = _FACTORS.shape[1] + len(_PLACES)
FLAGS = np.array([[slip.flag for slip in slips] + [DIGITS] * len(_PLACES) for slips in _SLIPS], dtype=object)
START_RATES = np.array(
    [[slip.rate for slip in slips] + [3e-4, 1e-3, 3e-4, 2e-3, 3e-3, 2e-3, 3e-3, 5e-4] for slips in _SLIPS]
)


def normal(distance: Floats, variance: Floats) -> Floats:
    return np.exp(log_normal(distance, variance))


def log_normal(distance: Floats, variance: Floats) -> Floats:
    return -0.5 * (distance**2 / variance + np.log(2 * np.pi * variance))


def corrections(measure: Indices, value: Floats) -> Floats:
    """The true value under each named cause."""
    column = value[:, None]
    right, left = (np.floor(np.round(column / (_PLACES * shift), 6)) % 10 for shift in (1, 10))
    return np.hstack([column / _FACTORS[measure], column + 9 * _PLACES * (right - left)])


def densities(
    misreadings: Floats,
    measure: Indices,
    value: Floats,
    expected: Floats,
    variance: Floats,
    median: Floats,
    population: Floats,
) -> Floats:
    """The density of each value under each cause. `median` and `population` describe other children."""
    true = corrections(measure, value)
    value, expected, variance = value[:, None], expected[:, None], variance[:, None]
    named = normal(np.log(true) - expected, variance) * (true != value)
    named[:, -len(_PLACES) :] *= value / true[:, -len(_PLACES) :]  # a shift of the value, not of its log
    size = misreadings[measure] / np.where(measure[:, None] == 0, np.exp(median[:, None]), 1)
    miss, blur = np.log(value) - expected, variance + (0.4 * size) ** 2
    misread = (normal(miss - size, blur) + normal(miss + size, blur)) / 2
    another = normal(np.log(value) - median[:, None], 2 * population[:, None])
    return np.hstack([named, misread, another, np.full_like(value, _ANY_VALUE)])
