"""Simulated healthy children, aged 0 to 19 years, whose true centiles are known.

The logarithm of each result follows a sinh-arcsinh law: skewed, a little heavy in the tails, and in none of
the families that pedref fits. Pooled over CALIPER's age groups, the centiles match its published limits.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtri

from pedref.errors import InputError
from pedref.inputs import (
    Floats,
    Seed,
    as_complete_floats,
    as_floats,
    as_probabilities,
    check_choice,
    check_same_length,
)

UNITS = {"alp": "U/L", "creatinine": "µmol/L", "urea": "mmol/L", "uric_acid": "µmol/L"}
LABELS = {"alp": "ALP", "creatinine": "Creatinine", "urea": "Urea", "uric_acid": "Uric acid"}
DECIMALS = {"alp": 0, "creatinine": 1, "urea": 2, "uric_acid": 0}
AGE_RANGE = (0.0, 19.0)
# Bilirubin has a study of its own, in `bilirubin_children`.
_ALL_UNITS, _ALL_LABELS = UNITS | {"bilirubin": "µmol/L"}, LABELS | {"bilirubin": "Bilirubin"}

# Between the z-scores of children of one age, in the order of UNITS. The last three share the kidney.
CORRELATION = np.array([[1, 0, 0, 0], [0, 1, 0.25, 0.35], [0, 0.25, 1, 0.15], [0, 0.35, 0.15, 1]])

_TAIL_WEIGHT = 1.06  # 1 would give normal tails

# (age, median, spread of the logarithm, skew). The sexes share the early knots.
_KNOTS: dict[str, dict[str, list[tuple[float, ...]]]] = {
    "alp": {
        "both": [(0, 149, 0.269, 0), (0.03, 162, 0.273, 0), (0.2, 294, 0.346, -0.05),
                 (1, 265, 0.272, 0), (4, 224, 0.2, 0), (7, 238, 0.195, 0)],
        "F": [(9, 254, 0.217, -0.03), (11, 273, 0.264, -0.1), (12.5, 216, 0.333, -0.08),
              (14, 123, 0.345, 0.06), (16, 79.2, 0.19, 0.06), (19, 64.4, 0.162, 0.03)],
        "M": [(10, 251, 0.216, 0), (12.7, 302, 0.287, -0.05), (14, 269, 0.348, -0.1),
              (16, 175, 0.32, 0.05), (17.5, 104, 0.238, 0.08), (19, 82.5, 0.215, 0.05)],
    },
    "creatinine": {
        "both": [(0, 68, 0.192, -0.05), (0.03, 43.5, 0.223, -0.03), (0.15, 20.3, 0.265, -0.03),
                 (0.6, 15.4, 0.322, -0.05), (2, 21.7, 0.185, 0), (5, 31.3, 0.14, 0),
                 (9, 38.9, 0.134, 0)],
        "F": [(12, 47.7, 0.13, 0), (15, 54.9, 0.131, 0), (19, 57.4, 0.135, 0)],
        "M": [(12, 48, 0.131, 0.02), (14.5, 59.9, 0.139, 0.03), (17, 75.5, 0.123, 0),
              (19, 77.4, 0.124, 0)],
    },
    "urea": {
        "both": [(0, 3.39, 0.515, -0.12), (0.04, 3, 0.502, -0.1), (0.4, 2.67, 0.39, -0.1),
                 (1.5, 4.82, 0.235, -0.06), (4, 5.36, 0.212, -0.06)],
        "F": [(9, 4.87, 0.222, -0.06), (14, 4.17, 0.236, -0.05), (19, 4.29, 0.238, -0.05)],
        "M": [(9, 5.04, 0.224, -0.06), (14, 4.38, 0.264, -0.06), (19, 4.76, 0.26, -0.06)],
    },
    "uric_acid": {
        "both": [(0, 456, 0.346, -0.05), (0.04, 303, 0.365, -0.03), (0.25, 188, 0.343, -0.03),
                 (1.5, 174, 0.269, -0.04), (6, 169, 0.234, -0.04)],
        "F": [(10, 192, 0.225, -0.04), (14, 232, 0.203, -0.04), (19, 242, 0.196, -0.04)],
        "M": [(10.5, 191, 0.247, -0.04), (14, 267, 0.265, -0.08), (16.5, 307, 0.217, -0.08),
              (19, 318, 0.199, -0.06)],
    },
    # Not fitted to published limits: only its rise and fall are meant to be lifelike.
    "bilirubin": {
        "both": [(0, 30, 0.26, 0), (0.003, 85, 0.27, -0.04), (0.01, 155, 0.3, -0.1), (0.02, 122, 0.38, -0.12),
                 (0.04, 55, 0.52, -0.08), (0.08, 18, 0.56, 0), (0.2, 5.5, 0.48, 0), (0.7, 3.3, 0.42, 0),
                 (6, 3.7, 0.38, 0), (11, 5, 0.38, 0), (15, 7, 0.4, 0.03), (19, 7.8, 0.41, 0.03)],
        "F": [],
        "M": [],
    },
}  # fmt: skip

# Relative recruitment at these ages. As in the PRINCE study, infants and the oldest boys are scarce.
_RECRUITMENT_AGES = (0, 1, 2, 4, 7, 12, 16, 17.5, 18.3, 19)
_RECRUITMENT = {
    "F": (0.35, 0.45, 0.65, 0.9, 1.0, 1.1, 1.3, 1.1, 0.55, 0.25),
    "M": (0.4, 0.55, 0.8, 1.05, 1.15, 1.1, 1.0, 0.7, 0.25, 0.1),
}


@dataclass(frozen=True)
class TrueCentiles:
    """The distribution from which one simulated analyte is drawn. It answers as a fitted curve does.

    Examples
    --------
    >>> TrueCentiles("alp", "M").quantile([4, 13], [0.025, 0.975]).round()
    array([[149., 336.],
           [158., 540.]])
    """

    analyte: str
    sex: str

    def __post_init__(self) -> None:
        check_choice("analyte", self.analyte, _ALL_UNITS)
        check_choice("sex", self.sex, ("F", "M"))

    @property
    def age_range(self) -> tuple[float, float]:
        return AGE_RANGE

    @property
    def unit(self) -> str:
        return _ALL_UNITS[self.analyte]

    @property
    def label(self) -> str:
        """An axis label, which says that the data are simulated."""
        return f"{_ALL_LABELS[self.analyte]} ({self.unit}), simulated"

    def quantile(self, ages: ArrayLike, probabilities: ArrayLike) -> Floats:
        """One row per age and one column per probability."""
        scores = ndtri(as_probabilities("probabilities", probabilities))
        return self._values(ages, scores[:, None]).T

    def value(self, ages: ArrayLike, zscores: ArrayLike) -> Floats:
        """The result that has each z-score at each age: the inverse of `zscore`."""
        return self._values(ages, as_floats("zscores", zscores))

    def zscore(self, ages: ArrayLike, values: ArrayLike) -> Floats:
        """The normal deviate of each result's true centile; minus infinity at zero or below."""
        log_median, spread, skew = self._parameters(ages)
        with np.errstate(divide="ignore"):
            logs = np.log(np.maximum(as_floats("values", values), 0))
        bent = _TAIL_WEIGHT * (logs - log_median) / spread
        return np.sinh((np.arcsinh(bent + np.sinh(skew)) - skew) / _TAIL_WEIGHT)

    def _values(self, ages: ArrayLike, zscores: Floats) -> Floats:
        log_median, spread, skew = self._parameters(ages)
        bent = np.sinh(_TAIL_WEIGHT * np.arcsinh(zscores) + skew) - np.sinh(skew)
        return np.exp(log_median + spread * bent / _TAIL_WEIGHT)

    def _parameters(self, ages: ArrayLike) -> tuple[Floats, Floats, Floats]:
        years = as_complete_floats("ages", ages)
        outside = (years < AGE_RANGE[0]) | (years > AGE_RANGE[1])
        if outside.any():
            raise InputError(f"ages holds {years[outside][0]:g}; simulated children are 0 to 19 years old.")
        knots = _KNOTS[self.analyte]
        age, median, spread, skew = np.array([*knots["both"], *knots[self.sex]]).T
        # The square root gives the first weeks of life room to change.
        curves = PchipInterpolator(np.sqrt(age), [np.log(median), np.log(spread), skew], axis=1)
        log_median, log_spread, skew = curves(np.sqrt(years))
        return log_median, np.exp(log_spread), skew


def check_children(n: int) -> None:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n={n!r} must be a whole number of children, 1 or more.")


def healthy_children(
    n: int = 11_800,
    *,
    age_range: tuple[float, float] = AGE_RANGE,
    sex: str | None = None,
    recruitment: str = "prince",
    rounded: bool = True,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Simulate a reference study, one row per child.

    Parameters
    ----------
    n : int
        The number of children. The default leaves about 11,500 aged 1 or more, as in the PRINCE study.
    age_range : (float, float)
        Years, within 0 to 19.
    sex : {"F", "M"}, optional
        One sex only; by default each child is as likely to be either.
    recruitment : {"prince", "even"}
        Few children at both ends of childhood, or the same number at every age.
    rounded : bool
        Round results as an analyser reports them.

    Returns
    -------
    DataFrame
        Columns sex, age, alp, creatinine, urea and uric_acid, in `UNITS`.

    Examples
    --------
    >>> healthy_children(500, sex="F").shape
    (500, 6)
    """
    check_choice("recruitment", recruitment, ("prince", "even"))
    if sex is not None:
        check_choice("sex", sex, ("F", "M"))
    check_children(n)
    youngest, oldest = age_range
    if not AGE_RANGE[0] <= youngest <= oldest <= AGE_RANGE[1]:
        raise InputError(f"age_range={age_range} must rise and lie within 0 to 19 years.")
    generator = np.random.default_rng(rng)
    sexes = generator.choice(["F", "M"] if sex is None else [sex], n)
    ages = generator.random(n)
    grid = np.linspace(youngest, oldest, 2001)
    for name, weights in _RECRUITMENT.items():
        density = (
            np.interp(grid, _RECRUITMENT_AGES, weights) if recruitment == "prince" else np.ones(len(grid))
        )
        share = np.r_[0, np.cumsum(density[1:])] / density[1:].sum()
        ages[sexes == name] = np.interp(ages[sexes == name], share, grid)
    return healthy_results(ages, sexes, rounded=rounded, rng=generator)


def healthy_results(age: ArrayLike, sex: ArrayLike, *, rounded: bool = True, rng: Seed = 0) -> pd.DataFrame:
    """Like `healthy_children`, for children whose ages and sexes ("F" or "M") are given.

    Examples
    --------
    >>> list(healthy_results([2.5, 14.0], ["F", "M"]))
    ['sex', 'age', 'alp', 'creatinine', 'urea', 'uric_acid']
    """
    ages, sexes = as_complete_floats("age", age), np.atleast_1d(sex)
    check_same_length(age=ages, sex=sexes)
    noise = np.random.default_rng(rng).standard_normal((len(ages), len(UNITS)))
    zscores = noise @ np.linalg.cholesky(CORRELATION).T
    results = np.empty_like(zscores)
    for name in pd.unique(sexes):
        rows = sexes == name
        for column, analyte in enumerate(UNITS):
            results[rows, column] = TrueCentiles(analyte, name).value(ages[rows], zscores[rows, column])
    frame = pd.DataFrame({"sex": sexes, "age": ages, **dict(zip(UNITS, results.T, strict=True))})
    return frame.round(DECIMALS) if rounded else frame


def with_record_faults(
    children: pd.DataFrame, analyte: str, *, missing: float = 0.02, wrong: float = 0.005, rng: Seed = 0
) -> pd.DataFrame:
    """A copy of simulated children as a study might record them, with a column `wrong` that marks the errors.

    A share `missing` of rows lose their age, sex or result. A share `wrong` of results are too high or too
    low by a factor of 3 to 10, as after a slip in dilution, unit or decimal point.

    Examples
    --------
    >>> int(with_record_faults(healthy_children(1000), "alp", wrong=0.01).wrong.sum())
    10
    """
    check_choice("analyte", analyte, UNITS)
    if min(missing, wrong) < 0 or not missing + wrong <= 1:
        raise InputError(f"missing={missing:g} and wrong={wrong:g} must be shares that sum to 1 at most.")
    generator = np.random.default_rng(rng)
    n = len(children)
    order = generator.permutation(n)
    is_wrong = order < round(wrong * n)
    factor = generator.uniform(3, 10, n) ** generator.choice([-1, 1], n)
    recorded = children.assign(wrong=is_wrong)
    recorded[analyte] = (
        (children[analyte] * factor).round(DECIMALS[analyte]).where(is_wrong, children[analyte])
    )
    gap = generator.choice(["age", "sex", analyte], n, p=[0.15, 0.05, 0.8])
    for column in ("age", "sex", analyte):
        recorded[column] = recorded[column].mask((order >= n - round(missing * n)) & (gap == column))
    return recorded
