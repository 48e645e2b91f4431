"""The candidate models, and what is believed about each before seeing the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from pedref.indirect.known_shapes import FIXED, FLAT, ZERO, Prior, Shape, is_real
from pedref.indirect.mixture import ABSENT, GROUPS, LIMIT, LOG_WIDTH, ODDS, OFFSET, Likelihood, hidden_share
from pedref.indirect.shape import BEND, HEAVY, LOG_S, LOPSIDED, POWER
from pedref.inputs import Floats, Indices, Mask

_NONE: Prior = (ABSENT, FIXED)
# These, and the probabilities below, were chosen for small error on real well children with simulated illness
# added, and on simulated populations. Higher costs suit the first, and lower ones the second.
_HIDDEN_PULL, _HIDDEN_COST, _ILL_COST = 20, 30, 12


class _Law(NamedTuple):
    probability: float
    scale: tuple[float, float]  # see `mixture`
    near: tuple[Prior, Prior, Prior]  # OFFSET, LOG_WIDTH, LOG_TAIL
    far: tuple[Prior, Prior, Prior, Prior]  # ODDS, then the same three


# A cluster lies mostly beyond the limit. Graded illness moves each child outward from a healthy result.
# The far group takes up severe illness, so that it cannot bend the near group, which overlaps the healthy.
LAWS = {
    "cluster": _Law(0.28, (1, LIMIT), ((1, 0.55), (0.15, 0.6), (-3, FIXED)), (_NONE, ZERO, ZERO, ZERO)),
    "skewed cluster": _Law(
        0.06, (np.nan, LIMIT), ((0.8, 0.55), (0.2, 0.4), (-1, 1)), ((-4, 1.5), (2, 1), (0.3, 0.4), (0, 0.7))
    ),
    "graded": _Law(
        0.24, (np.nan, 0), ((0.8, 0.5), (0.2, 0.17), (0.75, 0.65)), ((-5, 1.5), (3, 1), (0.4, 0.4), (1, 0.7))
    ),
    "multiplied": _Law(
        0.42, (0, 0), ((0.8, 0.5), (0.3, 0.3), (1, 0.7)), ((-5, 1.5), (3, 1), (0.6, 0.5), (1, 0.7))
    ),
}

# The prior probability, and the log odds of the low and the high group.
SIDES: dict[str, tuple[float, Prior, Prior]] = {
    "both": (0.52, (-2.7, 1.2), (-1.9, 1.1)),
    "high": (0.18, _NONE, (-1.6, 1.1)),
    "low": (0.02, (-1.9, 1.1), _NONE),
    "neither": (0.28, _NONE, _NONE),
}
EXPECTED_SIDES = ("both", "high", "low")
_UNEXPECTED = 1e-3  # the odds on illness where the user expects none
# Textbook shapes guard against taking illness for a long tail. A direct study does that too, so with one the
# odds on the real shapes are this many times higher.
_ANCHORED_REAL = 6
_STRAYS: list[Prior] = [(-8, 1.5), (-9, 2.5), (-8, 2)]
# Whether a direct study agrees with the routine results: the probability, its shift and its spread.
_STUDIES: dict[bool, tuple[float, Prior, Prior]] = {
    True: (0.95, ZERO, ZERO),
    False: (0.05, (0, 1), (0, 0.25)),
}


class Name(NamedTuple):
    shape: str
    illness: str
    side: str
    study_agrees: bool = True


@dataclass(frozen=True, eq=False)
class Candidates:
    """One row per model: its name, prior probability, law, and the normal priors of its parameters."""

    names: list[Name]
    probabilities: Floats
    laws: Floats
    means: Floats
    sds: Floats

    @cached_property
    def real(self) -> Mask:
        return np.array([is_real(name.shape) for name in self.names])

    def beliefs(self, rows: Floats, models: Indices) -> Likelihood:
        """Minus the log prior of what ties parameters together.

        A real shape's tail and the illness hidden within its limits can stand in for each other, so the fit
        is pulled towards the tail. If a textbook shape is right, there is no such doubt.
        """
        hidden, slopes = hidden_share(rows, self.laws[models])
        pull = _HIDDEN_PULL * self.real[models]
        curvature = slopes[:, None] * (slopes * (pull / hidden / 2)[:, None])[..., None]
        return _strained(rows, self.laws[models]).plus(
            Likelihood(pull * hidden, -pull[:, None] * slopes, curvature)
        )

    def doubts(self, rows: Floats, models: Indices) -> Floats:
        """The log evidence that each fitted model loses for illness that healthy tails could explain."""
        odds, hidden = np.exp(rows[:, GROUPS + ODDS]).sum(axis=1), hidden_share(rows, self.laws[models])[0]
        return _HIDDEN_COST * hidden + _ILL_COST * self.real[models] * odds / (1 + odds)

    def only(self, names: list[Name]) -> "Candidates":
        rows = [self.names.index(name) for name in names]
        return Candidates(names, self.probabilities[rows], self.laws[rows], self.means[rows], self.sds[rows])


def candidates(shapes: Mapping[str, Shape], *, expected: str = "both", study: bool = False) -> Candidates:
    """Every healthy shape, with every law of illness on one side, both or neither.

    `expected` is the side on which illness should lie, and `study` says whether there is a direct study.
    """
    illnesses = [*product(LAWS, EXPECTED_SIDES), ("none", "neither")]
    names, probabilities, laws, priors = [], [], [], []
    for shape, (illness, side), agrees in product(shapes, illnesses, _STUDIES if study else [True]):
        law = LAWS.get(illness, LAWS["cluster"]._replace(probability=1))
        side_probability, low, high = SIDES[side]
        if expected != "both" and side != "neither":
            side_probability = 1 - SIDES["neither"][0] if side == expected else _UNEXPECTED * side_probability
        study_probability, *study_priors = _STUDIES[agrees]
        study_probability *= _ANCHORED_REAL if study and is_real(shape) else 1
        (far_mean, far_sd), *far = law.far
        far_low = _NONE if _NONE in (low, law.far[0]) else (far_mean - 1, far_sd)
        far_high = _NONE if high == _NONE else law.far[0]
        groups = [low, *law.near, high, *law.near, far_low, *far, far_high, *far]
        names.append(Name(shape, illness, side, agrees))
        probabilities.append(
            shapes[shape].probability * law.probability * side_probability * study_probability
        )
        laws.append(law.scale)
        priors.append([FLAT, *shapes[shape].priors, *study_priors, *_STRAYS, *groups])
    means, sds = np.array(priors).transpose(2, 0, 1)
    return Candidates(names, np.array(probabilities), np.array(laws), means, sds)


def _strained(rows: Floats, laws: Floats) -> Likelihood:
    """Minus the log prior of beliefs that tie parameters together, each zero until it is strained."""
    strains, slopes = np.zeros((len(rows), 11)), np.zeros((len(rows), 11, rows.shape[1]))
    # The healthy are over 40% of results.
    odds = np.exp(rows[:, GROUPS + ODDS])
    strains[:, 0] = 4 * (np.log(odds.sum(axis=1)) - 0.3)
    slopes[:, 0, GROUPS + ODDS] = 4 * odds / odds.sum(axis=1, keepdims=True)
    # Zero does not cut them short.
    power, spread = rows[:, POWER], np.exp(rows[:, LOG_S])
    strains[:, 1] = 10 * (power * spread - 0.22)
    slopes[:, 1, POWER], slopes[:, 1, LOG_S] = 10 * spread, 10 * power * spread
    # Nor do they lean further to the left than the sizes of real children's red cells.
    strains[:, 10] = 100 * (-0.09 - spread - rows[:, BEND])
    slopes[:, 10, BEND], slopes[:, 10, LOG_S] = -100, -100 * spread
    for side, first in enumerate(GROUPS[:2]):
        # Neither tail is heavier than in any real series; any heavier would be illness.
        sign, heaviest = 2 * side - 1, (1 / 3, 0.22)[side]
        strains[:, 8 + side] = 200 * (rows[:, HEAVY] + sign * rows[:, LOPSIDED] - heaviest)
        slopes[:, 8 + side, HEAVY], slopes[:, 8 + side, LOPSIDED] = 200, 200 * sign
        # They outnumber each ill group.
        strains[:, 2 + side], slopes[:, 2 + side, first + ODDS] = 4 * (rows[:, first + ODDS] + 0.1), 4
        # Graded illness adds to the healthy scatter, and the more so the further it moves a child.
        firmness = 20 * (laws[:, 1] == 0)
        strains[:, 4 + side] = firmness * (0.12 * rows[:, first + OFFSET] - rows[:, first + LOG_WIDTH])
        slopes[:, 4 + side, first + OFFSET], slopes[:, 4 + side, first + LOG_WIDTH] = (
            0.12 * firmness,
            -firmness,
        )
        # On average the ill lie beyond the limit; a group that did not could be any part of the healthy.
        offset, (width, tail) = rows[:, first + OFFSET], np.exp(rows[:, first + LOG_WIDTH : first + 4].T)
        strains[:, 6 + side] = 4 * (LIMIT - laws[:, 1] - offset * width - tail)
        slopes[:, 6 + side, first + OFFSET : first + 4] = -4 * np.column_stack([width, offset * width, tail])
    slopes *= strains[..., None] > 0
    score = -(strains[:, None] @ slopes)[:, 0]
    return Likelihood((strains.clip(0) ** 2).sum(axis=1) / 2, score, slopes.transpose(0, 2, 1) @ slopes)
