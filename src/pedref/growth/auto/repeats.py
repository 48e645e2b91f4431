"""A value that equals the last visit's: was it copied, or measured afresh with the same result?

The odds of a copy are those of copying at such a visit, over the chance that an honest measurement is
written down as just this number. That chance is the density of the honest value, from the child's other
values, times the width of the band of true values that are written so.
"""

from dataclasses import replace

import numpy as np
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
# The SDs of the priors on the log odds of copying, and on the effect of each of the `_circumstances`.
PRIOR_SDS = np.array([1.5, 1.0, 0.4, 0.15])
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


def _circumstances(values: Values) -> Floats:
    """Whether the row's other value is a repeat, whether the last was, and the time since the last visit."""
    beside = values.repeated[np.arange(len(values)) + values.partner] & (values.partner != 0)
    gap = np.log(np.clip(values.gap, 0.003, 5) / _USUAL_GAP)
    return np.column_stack([np.ones(len(values)), beside, values.follows_repeat, gap])


def density_needed(model: Model, values: Values) -> Floats:
    """For each repeat, the log density of its log at which it is as probably honest as copied."""
    needed, repeats = np.zeros(len(values)), values.take(values.repeated)
    odds = (_circumstances(values)[values.repeated] * model.copying[repeats.measure]).sum(1)
    needed[values.repeated] = odds - np.log(widths(model, repeats) / repeats.value)
    return needed


def with_copying(model: Model, values: Values, honest: Floats) -> Model:
    """A logistic regression for copying, in which each repeat counts by the chance that it is a copy."""
    copying, rate, circumstances = model.copying.copy(), model.carried_rate.copy(), _circumstances(values)
    centre, precision = starting_copying(np.array(CARRIED_RATE)), np.diag(PRIOR_SDS**-2)
    for measure in np.unique(values.measure):
        later = (values.measure == measure) & ~np.isnan(values.gap)
        design, again = circumstances[later], values.repeated[later]
        repeats, effects = values.take(later & values.repeated), copying[measure]
        by_chance = np.minimum(honest[later][again] + np.log(widths(model, repeats) / repeats.value), 0)
        of_repeats = design[again]
        for _ in range(_STEPS_OF_EM):
            chance, copied = expit(design @ effects), expit(of_repeats @ effects - by_chance)
            slope = copied @ of_repeats - chance @ design - precision @ (effects - centre)
            change = np.linalg.solve(design.T * (chance * (1 - chance)) @ design + precision, slope)
            effects += change.clip(-1, 1)
            if np.abs(change).max() < 0.01:
                break
        rate[measure] = (chance.sum() + CARRIED_RATE) / (len(chance) + 1)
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
