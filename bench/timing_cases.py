"""Simulated analytes in which each child's puberty comes at an age of their own, with known centiles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from centile_cases import bump
from scipy import stats
from scipy.special import expit, ndtr, ndtri

COURSES = ("steep rise", "modest rise", "fall", "peak and fall", "rise and overshoot")
DELAYS = {
    "normal": stats.norm(),
    "skewed late": stats.gamma(8),
    "logistic": stats.logistic(),
    "skewed early": stats.skewnorm(-2.5),
}
NOISES = {"normal": stats.norm(), "heavy": stats.t(5), "skewed": stats.skewnorm(-2)}
LIMITS = ndtri([0.025, 0.975])


@dataclass(frozen=True)
class Case:
    course: str
    spread: float
    age: np.ndarray
    value: np.ndarray
    grid: np.ndarray
    zscore: Callable[[np.ndarray], np.ndarray]  # of a row of values for each age of the grid

    def misses(self, limits: np.ndarray) -> np.ndarray:
        """How far the true z-score of each limit is from the intended one."""
        return np.abs(self.zscore(limits) - LIMITS)


def log_course(course: str, rng: np.random.Generator) -> Callable:
    """Of the years since the middle of puberty."""
    u = rng.uniform
    width, size, drift = u(0.35, 0.9), u(), u(0, 0.15)
    return {
        "steep rise": lambda t: 1 + (3 + 2 * size) * expit(t / width) + drift * np.minimum(t, 0),
        "modest rise": lambda t: 2 + (0.9 + 1.5 * size) * expit(t / width) + drift * t / 5,
        "fall": lambda t: 5 - (1 + 2 * size) * expit(t / width) - drift * t / 4,
        "peak and fall": lambda t: (
            5.5 + 0.6 * size * bump(t, -0.5, 0.6 + width) - 1.2 * expit((t - 2) / width)
        ),
        "rise and overshoot": lambda t: 4 + 0.9 * expit(t / width) + (0.4 + size) * bump(t, 1, 1 + width),
    }[course]


def draw_case(seed: int, n: int) -> Case:
    rng = np.random.default_rng(seed)
    u = rng.uniform
    course, spread, middle = COURSES[seed % len(COURSES)], u(0.8, 1.4), u(10.5, 13.5)
    delay, noise = (list(laws.values())[rng.integers(len(laws))] for laws in (DELAYS, NOISES))
    median, level, change = log_course(course, rng), u(0.15, 0.55 if "rise" in course else 0.35), u(-0.5, 0.3)
    youngest, oldest = rng.choice([1, 5, 6, 8]), rng.choice([18, 19, 20])

    def standing(age, share):
        """The median and SD of the log for a child at this centile of delay."""
        since = age - middle - spread * (delay.ppf(share) - delay.mean()) / delay.std()
        return median(since), level * np.exp(change * (expit(since) - 0.5)) / noise.std()

    age = youngest + (oldest - youngest) * rng.beta(*[(1, 1), (1, 1), (1.3, 1.3)][rng.integers(3)], n)
    centre, sd = standing(age, u(size=n))
    value = np.exp(centre + sd * noise.rvs(n, random_state=rng))
    grid = np.linspace(youngest + 0.25, oldest - 0.25, 50).clip(age.min(), age.max())
    centres, sds = standing(grid[:, None, None], (np.arange(400) + 0.5) / 400)
    deviates = np.linspace(-40, 40, 8001)
    shares = noise.cdf(deviates)

    def zscore(values):
        standard = (np.log(np.maximum(values, 1e-9))[..., None] - centres) / sds
        return ndtri(np.interp(standard, deviates, shares).mean(axis=-1).clip(*ndtr([-5, 5])))

    return Case(course, spread, age, value, grid, zscore)
