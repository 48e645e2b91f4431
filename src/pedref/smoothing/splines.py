"""B-splines over a power of age: the form in which every parameter of a curve is held."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline

from pedref.errors import InputError
from pedref.inputs import Floats

_WEEK = 0.02


@dataclass(frozen=True)
class AgeScale:
    """The axis along which smoothing is even: (age + shift) ** power, or its log at power 0.

    `infancy` times that log is added, which gives the first days room without taking puberty's away.
    """

    power: float = 1.0
    shift: float = 0.0
    infancy: float = 0.0

    @classmethod
    def for_power(cls, power: float, youngest: float) -> "AgeScale":
        """The plain power, unless it would send birth to infinity: then age is shifted by a week."""
        if not -2 <= power <= 3:
            raise InputError(f"age_power={power!r} must lie between -2 and 3; 1 leaves age as it is.")
        return cls(float(power), _WEEK if power <= 0 and youngest < _WEEK else 0.0)

    def __call__(self, ages: Floats) -> Floats:
        if self.power == 0:
            return np.log(ages + self.shift)
        scaled = np.sign(self.power) * (ages + self.shift) ** self.power
        return scaled + self.infancy * np.log(ages + self.shift) if self.infancy else scaled

    def spaced(self, age_range: tuple[float, float], count: int) -> Floats:
        """Ages from one end of the range to the other, evenly spaced on this scale."""
        first, last = age_range
        ages = np.minimum(first + (last - first) * np.linspace(0, 1, 400) ** 3, last)
        scaled = self(ages)
        return np.interp(np.linspace(scaled[0], scaled[-1], count), scaled, ages)


@dataclass(frozen=True, eq=False)
class Basis:
    """B-splines with knots on the scaled age axis. Degree 1 joins a table's rows by straight lines."""

    knots: Floats
    degree: int = 3
    age_scale: AgeScale = AgeScale()

    @classmethod
    def even(cls, age_range: tuple[float, float], intervals: int, age_scale: AgeScale) -> "Basis":
        """Cubic B-splines on equal intervals of scaled age."""
        low, high = age_scale(np.array(age_range))
        return cls(low + (high - low) * np.arange(-3, intervals + 4) / intervals, 3, age_scale)

    @classmethod
    def constant(cls) -> "Basis":
        return cls(np.array([0.0, 1.0]), 0)

    @classmethod
    def joining(cls, ages: Floats) -> "Basis":
        """Straight lines between ages; an age given twice is a jump."""
        return cls(np.r_[ages[0], ages, ages[-1]], 1)

    @cached_property
    def size(self) -> int:
        return len(self.knots) - self.degree - 1

    def combine(self, coefficients: Floats, ages: Floats) -> Floats:
        return BSpline.construct_fast(self.knots, coefficients, self.degree)(self.age_scale(ages))

    def design(self, ages: Floats) -> Floats:
        """One row per age, one column per B-spline."""
        return self.combine(np.eye(self.size), ages)

    def differences(self, order: int) -> Floats:
        """The root of the P-spline penalty: differences of neighbouring coefficients."""
        return np.diff(np.eye(self.size), order, axis=0)

    def curvature(self) -> Floats:
        """The root of the cubic smoothing spline's penalty, the integral of the squared second derivative.

        On even knots the second derivative joins the coefficients' second differences by straight lines.
        """
        rows = self.size - 2
        overlap = 4 * np.eye(rows) + np.eye(rows, k=1) + np.eye(rows, k=-1)
        overlap[0, 0] = overlap[-1, -1] = 2
        return np.linalg.cholesky(overlap / 6).T @ self.differences(2)


@dataclass(frozen=True, eq=False)
class Spline:
    """A function of age. If `log`, the B-splines add up to its logarithm."""

    basis: Basis
    coefficients: Floats
    log: bool = False

    def __call__(self, ages: Floats, nudge: Floats | float = 0.0) -> Floats:
        """The function's values; `nudge` is added before any logarithm is undone."""
        total = self.basis.combine(self.coefficients, ages) + nudge
        return np.exp(total) if self.log else total
