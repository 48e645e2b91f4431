"""A value that equals the last visit's: was it copied, or measured afresh with the same result?

The odds of a copy are those of copying at such a visit, over the chance that an honest measurement is
written down as just this number. That chance is the density of the honest value, from the child's other
values, times the width of the band of true values that are written so. Copying comes in runs, so a
repeat is judged together with those before and after it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pedref.growth.auto.model import Model, Values
from pedref.growth.units import CM_PER_INCH, POUNDS_PER_KG
from pedref.inputs import Floats, Indices
from pedref.measurements.tally import Tally

CARRIED_RATE, STEP = 0.05, 0.1
BANDS = np.array([1.0, 3.0])  # babies, toddlers and older children may each have their own scales
# Besides the file's own step, people favour these round numbers of cm, inches, kg and pounds.
ROUND = np.array(
    [
        [0.1, 0.5, 1, CM_PER_INCH / 4, CM_PER_INCH / 2, CM_PER_INCH],
        [0.05, 0.1, 0.5, 1, 0.5 / POUNDS_PER_KG, 1 / POUNDS_PER_KG],
    ]
)
# The SDs of the priors on the log odds of copying, and on the effect of each of `Runs.circumstances`.
PRIOR_SDS = np.array([1.5, 1.0, 1.0, 0.15])
_AFTER_COPY = 2
_USUAL_CHANCE = 0.05  # of an honest repeat, until the child's growth has been looked at
_LEAST_CHANCE = -15  # its log; anything less is a copy all the same
_LONGEST_RUN = 64  # a longer run is taken in pieces, which keeps the cost per value bounded
_USUAL_GAP = 0.25  # years
_FEWEST_FOR_A_STEP, _PRIOR_UNROUNDED = 30, 5
_FINEST, _COARSEST = 1e-6, 5.0
_COARSER = 1.2  # a round size counts only if it is this many steps
_STEPS_OF_EM = 12


def with_rounding(model: Model, values: Values) -> Model:
    """Learn how values are rounded, from those that are neither repeats nor gross errors."""
    step, steps, heaps = model.step.copy(), model.steps.copy(), model.heaps.copy()
    band = np.digitize(values.age, BANDS)
    for measure in np.unique(values.measure):
        own = values.measure == measure
        step[measure] = steps[measure] = _step(values.value[own], STEP)
        for each in np.unique(band[own]):
            some = values.value[own & (band == each)]
            steps[measure, each] = _step(some, step[measure])
            heaps[measure, each] = _heaps(Tally.of(some), ROUND[measure], steps[measure, each])
    return replace(model, step=step, steps=steps, heaps=heaps)


def _step(values: Floats, otherwise: float) -> float:
    if len(values) < _FEWEST_FOR_A_STEP:
        return otherwise
    return float(np.clip(Tally.of(values).step, _FINEST, _COARSEST))


def _catchments(value: Floats, sizes: Floats, step: Floats) -> Floats:
    """For each round size, the width that it gathers onto each value beyond the step's: all or nothing."""
    # A pound that was converted to kilograms has been rounded again.
    on_it = np.abs(value - sizes * np.round(value / sizes)) < np.maximum(0.501 * step, 1e-3)
    return np.where(sizes > _COARSER * step, sizes * on_it, step)


def _heaps(tally: Tally, sizes: Floats, step: float) -> Floats:
    """The share of values rounded to each size, by expectation-maximisation."""
    widths = _catchments(tally.values[:, None], sizes, np.array(step))
    shares = np.where(sizes > _COARSER * step, 0.05, 0)
    for _ in range(3 * _STEPS_OF_EM):
        whole = widths @ shares + step * (1 - shares.sum())
        shares = shares * (tally.counts / whole @ widths) / (tally.counts.sum() + _PRIOR_UNROUNDED)
    return shares


def widths(model: Model, values: Values) -> Floats:
    """The width of the band of true values that are written as each value, in cm or kg."""
    place = values.measure, np.digitize(values.age, BANDS)
    step, heaps = model.steps[place], model.heaps[place]
    gathered = _catchments(values.value[:, None], ROUND[values.measure], step[:, None])
    return (heaps * gathered).sum(1) + step * (1 - heaps.sum(1))


def rounding_variance(model: Model, measure: Indices, age: Floats) -> Floats:
    squares = model.steps**2 * (1 - model.heaps.sum(-1)) + np.einsum("mbr,mr->mb", model.heaps, ROUND**2)
    return squares[measure, np.digitize(age, BANDS)] / 12


class Runs:
    """The values that are repeats or follow one. Whether each was copied bears on its neighbours."""

    def __init__(self, values: Values) -> None:
        self.everything, self.at = values, np.flatnonzero(values.repeated | (values.follows >= 0))
        self.values = own = values.take(self.at)
        beside = values.repeated[np.arange(len(values)) + values.partner] & (values.partner != 0)
        gap = np.log(np.clip(values.gap, 0.003, 5) / _USUAL_GAP)
        # Whether the row's other value is a repeat, whether the last value was a copy, and the time since.
        self.circumstances = np.column_stack([np.ones(len(gap)), beside, np.zeros(len(gap)), gap])
        self.previous = pd.Index(2 * own.row + own.measure).get_indexer(2 * own.follows + own.measure)
        depth = _depths(self.previous) % _LONGEST_RUN
        self.previous[depth == 0] = -1
        self.levels = [np.flatnonzero(depth == each) for each in range(1, depth.max(initial=0) + 1)]

    def log_widths(self, model: Model) -> Floats:
        return np.log(widths(model, self.values) / self.values.value)

    def by_chance(self, honest: Floats, log_widths: Floats) -> Floats:
        """The log chance that an honest value is written as the last one was. Infinite rules out a copy."""
        return np.where(self.values.repeated, (honest[self.at] + log_widths).clip(_LEAST_CHANCE, 0), np.inf)

    def chances(self, copying: Floats, by_chance: Floats) -> tuple[Floats, Floats]:
        """The chance that each value is a copy of an honest one, and that it is a copy of a copy.

        Evidence passes backwards along each run, and then the chances pass forwards.
        """
        effects = copying[self.values.measure]
        fresh = (self.circumstances[self.at] * effects).sum(1)
        prior, evidence = np.array([fresh, fresh + effects[:, _AFTER_COPY]]), -by_chance
        for level in reversed(self.levels):
            odds = prior[:, level]
            after_honest, after_copy = np.logaddexp(0, odds + evidence[level]) - np.logaddexp(0, odds)
            np.add.at(evidence, self.previous[level], after_copy - after_honest)
        first, again = expit(prior + evidence)
        again[self.previous < 0] = 0
        for level in self.levels:
            before = first[self.previous[level]] + again[self.previous[level]]
            first[level] *= 1 - before
            again[level] *= before
        return first, again

    def density_needed(self, model: Model, honest: Floats | None = None) -> Floats:
        """For each repeat, the log density of its log at which it is as probably honest as copied.

        `honest` holds any log densities found so far, which say how probably its neighbours are copies.
        """
        repeated, log_widths = self.values.repeated, self.log_widths(model)
        if honest is None:
            by_chance = np.where(repeated, np.log(_USUAL_CHANCE), np.inf)
        else:
            by_chance = self.by_chance(honest, log_widths)
        copied = np.add(*self.chances(model.copying, by_chance)).clip(1e-15, 1 - 1e-15)
        needed = np.zeros(len(self.everything))
        needed[self.at[repeated]] = (logit(copied) + by_chance - log_widths)[repeated]
        return needed


def _depths(previous: Indices) -> Indices:
    """How many values come before each in its run. Each pass doubles the distance that has been counted."""
    depth = (previous >= 0).astype(int)
    while (more := previous >= 0).any():
        depth, previous = depth + depth[previous] * more, np.where(more, previous[previous], -1)
    return depth


def with_copying(model: Model, runs: Runs, honest: Floats) -> Model:
    """A logistic regression for copying, in which each repeat counts by the chance that it is a copy."""
    copying, rate, values = model.copying.copy(), model.carried_rate.copy(), runs.everything
    centre, precision = starting_copying(np.array(CARRIED_RATE)), np.diag(PRIOR_SDS**-2)
    by_chance, follows = runs.by_chance(honest, runs.log_widths(model)), runs.previous >= 0
    # A value that follows a repeat enters twice: as following an honest value, and as following a copy.
    rows = np.append(np.arange(len(values)), runs.at[follows])
    design, later = runs.circumstances[rows], ~np.isnan(values.gap[rows])
    design[len(values) :, _AFTER_COPY] = 1
    places = {each: np.flatnonzero(later & (values.measure[rows] == each)) for each in set(values.measure)}
    designs = {measure: design[own] for measure, own in places.items()}
    weight, copied = np.ones(len(rows)), np.zeros(len(rows))
    for _ in range(_STEPS_OF_EM):
        first, again = runs.chances(copying, by_chance)
        copied[runs.at], copied[len(values) :] = first, again[follows]
        weight[len(values) :] = (first + again)[runs.previous[follows]]
        weight[runs.at[follows]] = 1 - weight[len(values) :]
        before = copying.copy()
        for measure, own in places.items():
            x, chance = designs[measure], expit(designs[measure] @ copying[measure])
            expected = weight[own] * chance
            slope = (copied[own] - expected) @ x - precision @ (copying[measure] - centre)
            change = np.linalg.solve(x.T * (expected * (1 - chance)) @ x + precision, slope)
            copying[measure] += change.clip(-1, 1)
            rate[measure] = (expected.sum() + CARRIED_RATE) / (weight[own].sum() + 1)
        if np.abs(copying - before).max() < 0.02:
            break
    return replace(model, copying=copying, carried_rate=rate)


def starting_copying(rate: Floats) -> Floats:
    """The same rate in all circumstances."""
    return np.multiply.outer(logit(rate), np.eye(len(PRIOR_SDS))[0])


def plain(step: Floats, carried_rate: Floats) -> dict[str, Floats]:
    """The parts of a model with one step, no liking for round numbers, and one rate of copying."""
    return {
        "steps": np.repeat(step[:, None], len(BANDS) + 1, axis=1),
        "heaps": np.zeros((2, len(BANDS) + 1, ROUND.shape[1])),
        "copying": starting_copying(carried_rate),
    }
