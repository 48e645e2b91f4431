"""How a child's honest values may differ from the population's median, on the log scale.

A child's curve is a random sum of smooth shapes: a constant level, and bumps of three widths. Some move
height, some weight and some both. On top come brief swings and measurement noise. The SD of each source
varies with age, and together these SDs are the model's `spreads`. Measure 0 is height (or head size)
and 1 is weight; sex 0 is female and 1 is male.
"""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline, PPoly

from pedref.inputs import Floats, Indices, Mask

OLDEST = 25.0
# The population's median is a spline through these ages.
KNOTS = np.array([0, 0.01, 0.04, 0.1, 0.2, 0.35, 0.55, 0.8, 1.1, 1.5, 2, 2.5, 3.2, *range(4, 21), 22, OLDEST])
STAGES = np.array([0.1, 2, 7, 13, 19])  # the ages at which each spread is set; straight lines join them

# Starting SDs at each stage. Noise in height is in cm; everything else is a share of the value.
_START = {
    ("height", "level"): [0.02],
    ("height", "slow"): [0.015, 0.012, 0.01, 0.01, 0.015],
    ("height", "medium"): [0.015, 0.008, 0.004, 0.012, 0.004],
    ("height", "fast"): [0.006, 0.003, 0.0015, 0.004, 0.001],
    ("weight", "level"): [0.05],
    ("weight", "slow"): [0.05, 0.05, 0.08, 0.1, 0.1],
    ("weight", "medium"): [0.05, 0.035, 0.03, 0.04, 0.04],
    ("weight", "fast"): [0.025, 0.015, 0.012, 0.02, 0.02],
    ("both", "level"): [0.022],
    ("both", "slow"): [0.015, 0.012, 0.012, 0.015, 0.012],
    ("both", "medium"): [0.012, 0.005, 0.003, 0.012, 0.003],
    ("height", "swing"): [0.0012],
    ("weight", "swing"): [0.012],
    ("height", "noise"): [0.9, 0.8, 0.55, 0.55, 0.55],
    ("weight", "noise"): [0.02, 0.015, 0.013, 0.013, 0.013],
}
START = np.concatenate(list(_START.values()))
_ENDS = np.cumsum([len(values) for values in _START.values()])
SOURCES = {name: slice(end - len(_START[name]), end) for name, end in zip(_START, _ENDS, strict=True)}
SWING = slice(SOURCES["height", "swing"].start, SOURCES["weight", "swing"].stop)
NOISE = slice(SWING.stop, len(START))

# A tape round the head errs less than a length does.
STARTS = {"height": START, "head": START.copy()}
STARTS["head"][SOURCES["height", "noise"]] = 0.4

SWING_YEARS = 0.2
_WIDTHS = {"slow": 5.0, "medium": 1.7, "fast": 0.6}  # on the clock below
_LOADINGS = {"height": (1, 0), "weight": (0, 1), "both": (1, 2.5)}  # 1% taller is about 2.5% heavier
_GIRLS_LEAD = 1.8  # years, in puberty
_GRID = 4096

# Three kinds of child: most; those who vary more; and the few who are far from all the others.
KIND_SHARES = np.array([0.85, 0.13, 0.02])
KIND_DRIFT = np.array([1.0, 4.0, 4.0])  # multiples of the variance
KIND_NOISE = np.array([1.0, 2.0, 1.0])
# Added for the last kind, as multiples of the starting variances, however uniform the file is.
_FAR = {"level": 16.0, "slow": 9.0, "medium": 4.0, "fast": 1.0}


def stretch(age: Floats) -> Floats:
    """Age on a scale that gives infancy the room it needs."""
    return 1.3 * np.log1p(age / 0.1) + 0.4 * age


def _clock(age: Floats, sex: int) -> Floats:
    """A time scale on which children drift at about the same pace throughout."""
    lead = (1 - sex) * _GIRLS_LEAD
    return stretch(age) + 0.5 * (np.logaddexp(0, age + lead - 10) - np.logaddexp(0, age + lead - 17.5))


def stage_weights(age: Floats) -> Floats:
    return np.stack([np.interp(age, STAGES, corner) for corner in np.eye(len(STAGES))], axis=-1)


def spline(at_knots: Floats) -> PPoly:
    """A natural cubic spline, to be evaluated at `stretch(age)`."""
    unit = _unit_splines()
    return PPoly.construct_fast(np.tensordot(unit.c, at_knots, 1), unit.x)


@cache
def _unit_splines() -> CubicSpline:
    return CubicSpline(stretch(KNOTS), np.eye(len(KNOTS)), bc_type="natural")


def preterm(measure: Indices, age: Floats) -> Floats:
    """One SD of being born early: small at first, and caught up by two years. Not for the first kind."""
    return 0.18 * np.where(measure == 0, 1, 3.5) * np.exp(-age / 0.4)


def very_preterm(measure: Indices, age: Floats) -> Floats:
    """The smallest babies fall further behind in their first weeks. For the last kind alone."""
    return 0.04 * np.where(measure == 0, 1, 4.5) * np.exp(-age / 0.08)


def grid_rows(measure: Indices, male: Mask, age: Floats) -> Indices:
    """Where `shape_table` holds each value's shapes."""
    place = np.rint(stretch(age) / stretch(np.array(OLDEST)) * (_GRID - 1)).astype(int)
    return (2 * measure + male) * _GRID + place


@cache
def shape_table() -> tuple[Floats, Floats, Floats]:
    """The shapes on a grid, the matrix from squared spreads to their variances, and the last kind's extra."""
    fine = np.linspace(0, OLDEST**0.5, 5000) ** 2
    age = np.interp(np.linspace(0, stretch(fine[-1]), _GRID), stretch(fine), fine)
    clocks = np.stack([_clock(age, sex) for sex in (0, 1)])
    bumps = {source: _bumps(clocks, width) for source, width in _WIDTHS.items()}
    columns, loadings, mixing, far = [], [], [], []
    for (moves, source), place in SOURCES.items():
        if source == "level":
            shapes, stages = np.ones((2, _GRID, 1)), np.ones((1, 1))
        elif source in _WIDTHS:
            centres, shapes = bumps[source]
            stages = stage_weights(np.interp(centres, clocks[1], age))
        else:
            continue
        columns.append(shapes)
        loadings += [_LOADINGS[moves]] * shapes.shape[-1]
        mixing.append(np.zeros((len(stages), len(START))))
        mixing[-1][:, place] = stages
        far.append(_FAR[source] * mixing[-1] @ START**2)
    table = np.transpose(loadings)[:, None, None] * np.concatenate(columns, axis=-1)
    return table.reshape(4 * _GRID, -1), np.vstack(mixing), np.concatenate(far)


def _bumps(clocks: Floats, width: float) -> tuple[Floats, Floats]:
    centres = np.arange(-0.5 * width, clocks.max() + width, 1.5 * width)
    squares = ((clocks[..., None] - centres) / width) ** 2
    # The far tails are cut off, as products of tiny numbers are slow to compute.
    return centres, np.exp(-0.5 * squares, where=squares < 138, out=np.zeros_like(squares))
