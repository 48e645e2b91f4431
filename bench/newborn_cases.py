"""Simulated analytes that change within days of birth, in studies of all ages, with known limits."""

import numpy as np
from centile_cases import LIMITS, Case, bump
from scipy.special import expit

SHAPES = ("jaundice", "brief jaundice", "fall from birth", "sharp jaundice", "rise from birth", "spike")
MONTH = 30 / 365.25


def draw_case(seed: int, n: int, newborns: int) -> Case:
    """`newborns` of the `n` children are in the first month. The grid is the middle of each of its days."""
    rng = np.random.default_rng(seed)
    u, shape = rng.uniform, SHAPES[seed % len(SHAPES)]
    peak, fading, size, puberty = u(2.5, 5), u(6, 16), u(), u(0, 0.6)
    level, widening, skew = u(0.15, 0.4), u(-0.2, 0.6), u(-0.2, 0.1)

    def result(age, z):
        days = 365.25 * age
        early = {
            "jaundice": (4 + 4 * size)
            * np.exp(-days / fading)
            * (1 + 6.5 * -np.expm1(-((2 * days / peak) ** 1.4))),
            "brief jaundice": (3 + 2 * size)
            * (np.exp(-days / fading) + 5 * days / peak * np.exp(1 - days / peak)),
            "sharp jaundice": (3 + 2 * size)
            * (np.exp(-days / 20) + 4.5 * bump(np.log(days + 0.1), np.log(peak), 0.55)),
            "spike": (3 + 2 * size) * (np.exp(-days / 3) + 5 * bump(days, peak, peak / 2)),
            "fall from birth": (1.5 + 5 * size) * np.exp(-2 * days / fading),
            "rise from birth": -(0.4 + 0.35 * size) * np.exp(-days / fading),
        }[shape]
        spread = level * (1 + widening * np.exp(-0.5 * np.log((days + 1) / 18) ** 2))
        return 5 * (1 + early + puberty * expit(age - 13)) * np.exp(spread * np.sinh(np.arcsinh(z) + skew))

    # Newborns come evenly through the month, or mostly before they go home.
    age = np.r_[MONTH * u(size=newborns) ** rng.choice([1, 1, 2]), u(MONTH, 18, n - newborns)]
    grid = (np.arange(30) + 0.5) / 365.25
    return Case(
        shape, "sinh-arcsinh", age, result(age, rng.normal(size=n)), grid, result(grid[:, None], LIMITS)
    )
