"""Simulated clinic records of height and weight: real-looking children, honestly but imperfectly measured."""

import numpy as np
import pandas as pd
from scipy.special import expit

from pedref.errors import InputError
from pedref.growth import cdc
from pedref.inputs import DAYS_PER_YEAR, Floats, Indices, Mask, Seed
from pedref.simulate.growth_errors import check_count

UNUSUAL = ("tall", "short", "heavy", "early puberty", "late puberty", "preterm")

# Girls, then boys: cm at birth, cm gained in early and in later infancy, cm a year in childhood, cm gained
# in puberty, and the age at its peak. Fitted so that the average child is within 1 cm of the CDC median.
_GROWTH = np.array([[49.0, 8.4, 20.9, 6.16, 17.9, 12.2], [49.8, 9.3, 21.6, 5.86, 22.9, 14.0]])
_BETWEEN_CHILDREN = np.array([0.04, 0.18, 0.11, 0.075, 0.12])


def growth_records(
    children: int = 200,
    *,
    ages: tuple[float, float] = (0.0, 20.0),
    visits: float = 15.0,
    height_noise: float = 0.5,
    weight_noise: float = 0.012,
    rounding: tuple[float, float] = (0.1, 0.1),
    shift: tuple[float, float] = (0.0, 0.0),
    unusual: float = 0.03,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Simulate honest growth records. Pass them to `add_record_errors` to spoil them.

    Height is the sum of infant, childhood and pubertal growth, each with its own size in every child.
    Weight follows height and a slowly wandering fatness, and dips after birth and in illness. Each child is
    followed over part of the age range; visits are denser in infancy and some come in quick succession.

    Parameters
    ----------
    ages
        The youngest and oldest age, in years from 0 to 20.
    visits
        The mean number of visits per child; each has at least one.
    height_noise
        The SD of measurement in cm. It rises to twice this at birth.
    weight_noise
        The SD of measurement, clothing and meals, as a share of weight.
    rounding
        The steps to which height (cm) and weight (kg) are recorded; 0 for none.
    shift
        How far the population's height and weight lie from the CDC median, as shares: -0.08 is 8% below.
    unusual
        The share of children who are truly extreme, in one of the ways named in `UNUSUAL`.

    Returns
    -------
    DataFrame
        id, sex, age, height, weight, and `kind`: "ordinary" or the way in which the child is unusual.

    Examples
    --------
    >>> records = growth_records(50, ages=(2, 18))
    >>> records.id.nunique(), bool(records.age.between(2, 18).all())
    (50, True)
    """
    check_count("children", children)
    if not 0 <= ages[0] < ages[1] <= 20:
        raise InputError(f"ages must be a rising pair from 0 to 20 years, not {ages!r}.")
    least = {"visits": (visits, 1), "height_noise": (height_noise, 0), "weight_noise": (weight_noise, 0)}
    for name, (value, limit) in (
        least | {"rounding": (min(rounding), 0), "shift": (min(shift), -0.9)}
    ).items():
        if not value >= limit:
            raise InputError(f"{name} must be at least {limit}, not {value!r}.")
    if not 0 <= unusual <= 1:
        raise InputError(f"unusual must lie from 0 to 1, not {unusual!r}; write 5% as 0.05.")
    rng = np.random.default_rng(rng)
    child, age = _visit_ages(children, ages, visits, rng)
    male = rng.random(children) < 0.5
    kind = np.where(rng.random(children) < unusual, rng.choice(UNUSUAL, children), "ordinary")
    height = _heights(child, age, male, kind, rng)
    weight = _weights(child, age, male, kind, height, rng)
    height = height * (1 + shift[0]) + rng.normal(0, height_noise * (1 + expit(4 - 2 * age)))
    weight = weight * (1 + shift[1]) * np.exp(rng.normal(0, weight_noise, len(age)))
    height, weight = map(recorded, (height, weight), rounding)
    sex = np.where(male, "M", "F")[child]
    return pd.DataFrame(
        {"id": child + 1, "sex": sex, "age": age, "height": height, "weight": weight, "kind": kind[child]}
    )


def recorded(values: Floats, step: float) -> Floats:
    return (np.round(values / step) * step).round(6) if step else values


def _visit_ages(
    children: int, ages: tuple[float, float], visits: float, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    child = np.repeat(np.arange(children), 1 + rng.poisson((visits - 1) * rng.gamma(4, 1 / 4, children)))
    start, end = np.sort(rng.uniform(-0.5, 1.5, (2, children)) * [[0.6], [1]] + [[0], [0.3]], axis=0)
    start = start.clip(0, 0.7)
    end = end.clip(start + 0.3, 1)
    low, high = np.power(ages, 0.7)
    age = (low + (high - low) * rng.uniform(start[child], end[child])) ** (1 / 0.7)
    first = np.diff(child, prepend=-1) != 0
    age[first & (start[child] == 0)] = ages[0]
    soon_after = ~first & (rng.random(len(age)) < 0.1)
    age[soon_after] = np.roll(age, 1)[soon_after] + rng.integers(1, 30, soon_after.sum()) / DAYS_PER_YEAR
    days = np.round(age * DAYS_PER_YEAR).clip(np.ceil(ages[0] * DAYS_PER_YEAR), ages[1] * DAYS_PER_YEAR // 1)
    child, day = np.divmod(np.unique(child * 10_000 + days.astype(int)), 10_000)
    return child, day / DAYS_PER_YEAR


def wander(child: Indices, time: Floats, years: float, rng: np.random.Generator) -> Floats:
    """For each child, a smooth curve of unit variance that changes over about `years`."""
    frequency, phase = (
        rng.normal(0, 1 / years, (6, child[-1] + 1)),
        rng.uniform(0, 2 * np.pi, (6, child[-1] + 1)),
    )
    return sum(np.cos(f[child] * time + p[child]) for f, p in zip(frequency, phase, strict=True)) / np.sqrt(3)


def _heights(child: Indices, age: Floats, male: Mask, kind: np.ndarray, rng: np.random.Generator) -> Floats:
    count = len(male)
    typical = _GROWTH[male.astype(int)]
    sizes = typical[:, :5] * np.exp(_BETWEEN_CHILDREN * rng.normal(size=(count, 5)))
    extreme = rng.uniform(0.7, 1.3, count)
    sizes[:, 1:] *= 1 + (extreme * (0.2 * (kind == "tall") - 0.25 * (kind == "short")))[:, None]
    delay = rng.normal(0, 0.95, count) + 3 * extreme * (
        1.0 * (kind == "late puberty") - (kind == "early puberty")
    )
    sizes[:, 3] *= np.exp(-0.03 * delay)  # late developers grow more slowly, for longer
    sizes[:, 4] *= np.exp(-0.1 * delay)
    birth, early, later, childhood, puberty = sizes[child].T
    since_peak = age - (typical[:, 5] + delay)[child]
    height = (
        birth
        - early * np.expm1(-age / 0.2)
        - later * np.expm1(-age / 1.5)
        + childhood * (age - 0.9 * np.logaddexp(0, (since_peak + 1.5) / 0.9))
        + puberty * expit(since_peak / rng.uniform(0.52, 0.72, count)[child])
    )
    height += 0.3 * wander(child, age, 0.8, rng) * expit(-since_peak)
    return height - (12 * extreme * (kind == "preterm"))[child] * np.exp(-age / 0.45)


def _weights(
    child: Indices, age: Floats, male: Mask, kind: np.ndarray, height: Floats, rng: np.random.Generator
) -> Floats:
    count = len(male)
    median_height, median_weight = (
        cdc.value_at(measure, male[child], age) for measure in ("height", "weight")
    )
    time = age + 3 * np.log1p(4 * age)  # fatness changes fastest in infancy
    fatness = (
        0.7 * rng.normal(size=count)[child]
        + 0.65 * wander(child, time, 8, rng)
        + 0.2 * wander(child, time, 1.5, rng)
    )
    spread = np.interp(age, [0, 4, 12], [0.08, 0.075, 0.14])
    excess = spread * (fatness + 0.12 * (fatness**2 - 1).clip(max=6))
    excess += (rng.uniform(0.55, 0.9, count) * (kind == "heavy"))[child] * -np.expm1(-age / 3)
    excess -= (0.35 * (kind == "preterm"))[child] * np.exp(-age / 0.3)
    excess -= 0.09 * (age / 0.01) * np.exp(1 - age / 0.01)  # the loss in the first week
    ill_since = age - rng.uniform(0, 30, count)[child]
    excess -= (ill_since > 0) * rng.uniform(0.02, 0.08, count)[child] * np.exp(-np.abs(ill_since) / 0.15)
    return median_weight * (height / median_height) ** 2.2 * np.exp(excess)
