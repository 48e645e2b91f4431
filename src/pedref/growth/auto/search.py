"""Find the most probable set of errors in each child's values.

Each value is compared with what the child's other kept values predict. The clearest error is set aside, or
the clearest honest value taken back, until neither is left. A repeat of the last visit's value starts out as
a copy, and is taken back like any other. Children of similar length share one batch.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dpotrf, dtrtri

from pedref.growth.auto import repeats, shapes
from pedref.growth.auto.causes import log_normal
from pedref.growth.auto.model import Model, Values
from pedref.inputs import Floats, Indices, Mask

ROUGH = 5.0  # the variance of a roughly measured value, as a multiple of the usual
# A value is set aside by adding this to its variance, which is a rank-one change to the inverse.
_ASIDE = 1e3
_MOST_CHANGES = 3  # per value, so that the search must end
# Longer series are cut into overlapping windows, which keeps the cost per value bounded.
_WINDOW, _OVERLAP = 80, 12
_BATCH_CELLS = 200_000
# Distances in log height and log weight beyond which a value starts out as an error.
_FROM_POPULATION, _FROM_CHILD = np.array([0.5, 1.6]), np.array([0.25, 0.55])
_EARLIEST = 2.0  # a baby may be smaller still, by this many SDs of being born early
_PLAINLY_HONEST = 1.8  # SDs from the prediction, within which no cause need be weighed


@dataclass(frozen=True)
class Verdicts:
    """One entry per value. `expected` and `variance` predict its log from the child's other values."""

    wrong: Mask
    expected: Floats
    variance: Floats
    population: Floats  # the variance between children
    honest: Floats  # the log density of the value if it is honest
    rough: Floats  # the chance that it was roughly measured, if it is honest

    @classmethod
    def starting(cls, wrong: Mask) -> "Verdicts":
        return cls(wrong.copy(), *np.zeros((5, len(wrong))))


class Batch:
    """Windows of values, padded to one length, and what does not depend on the model's parameters."""

    def __init__(self, values: Values, start: Indices, size: Indices, judged: Indices) -> None:
        place = np.arange(size.max())
        self.index = start[:, None] + np.minimum(place, size[:, None] - 1)
        real = place < size[:, None]
        self.judged = (self.index >= judged[:, :1]) & (self.index < judged[:, 1:]) & real
        self.usable = real & ~values.impossible[self.index]
        self.repeated, self.blur = values.repeated[self.index], values.blur[self.index]
        self.partner = (place + values.partner[self.index]).clip(0, size[:, None] - 1)
        self.measure, self.value = values.measure[self.index], values.value[self.index]
        self.male, self.age = values.male[start], values.age[self.index]
        self.shapes = shapes.shape_table()[0][shapes.grid_rows(self.measure, self.male[:, None], self.age)]
        rise = np.exp(self.age / shapes.SWING_YEARS)
        ratio = rise[:, :, None] / rise[:, None, :]
        self.swings = np.minimum(ratio, ratio.mT) * (self.measure[:, :, None] == self.measure[:, None, :])
        stages = shapes.stage_weights(self.age)
        self.noise_stages = np.concatenate([stages * (self.measure == m)[..., None] for m in (0, 1)], axis=-1)


def batches(values: Values) -> Iterator[Batch]:
    first = np.flatnonzero(values.first)
    count = values.count[first]
    core = np.where(count > _WINDOW, _WINDOW - 2 * _OVERLAP, _WINDOW)
    begins = np.flatnonzero(values.position % core[values.group] == 0)
    child = values.group[begins]
    end = (first + count)[child]
    judged = np.column_stack([begins, np.minimum(begins + core[child], end)])
    start = np.maximum(begins - _OVERLAP, first[child])
    size = np.minimum(judged[:, 1] + _OVERLAP, end) - start
    order = np.argsort(size, kind="stable")
    sizes, done = size[order], 0
    while done < len(order):
        longest = int(1.2 * sizes[done]) + 4
        stop = min(
            int(np.searchsorted(sizes, longest, "right")), done + _BATCH_CELLS // (longest * (longest + 30))
        )
        chosen, done = order[done:stop], stop
        yield Batch(values, start[chosen], size[chosen], judged[chosen])


class Search:
    """The state of one batch. Arrays run over kind of child (where it matters), window and value."""

    def __init__(self, batch: Batch, model: Model, log_median: Floats, wrong: Mask, needed: Floats) -> None:
        """`needed` is the log density at which a repeat is taken for honest."""
        self.batch, self.model = batch, model
        self.median, self.needed = log_median[batch.index], needed[batch.index]
        self.wrong = wrong[batch.index] | ~batch.usable
        covariance = self._covariance()
        self.population = np.einsum("wii->wi", covariance[0]).copy()
        np.einsum("kwii->kwi", covariance)[...] += _ASIDE * self.wrong
        self.precision, half_log_determinant = _invert(covariance)
        score = np.log(batch.value) - self.median
        self.pull = (self.precision @ score[..., None])[..., 0]
        self.evidence = (
            np.log(model.kind_shares)[:, None] - half_log_determinant - (self.pull * score).sum(-1) / 2
        )

    def _covariance(self) -> Floats:
        batch, variances = self.batch, self.model.spreads**2
        _, mixing, far = shapes.shape_table()
        drift = (batch.shapes * (mixing @ variances)) @ batch.shapes.mT
        drift += batch.swings * variances[shapes.SWING][batch.measure][..., None]
        covariance = np.multiply.outer(shapes.KIND_DRIFT, drift)
        covariance[-1] += (batch.shapes * far) @ batch.shapes.mT
        for first_kind, shape in ((1, shapes.preterm), (-1, shapes.very_preterm)):
            early = shape(batch.measure, batch.age)
            covariance[first_kind:] += early[:, :, None] * early[:, None, :]
        if batch.blur.any():  # the two values of a row share their age
            same_age = batch.age[:, :, None] == batch.age[:, None, :]
            covariance += same_age * batch.blur[:, :, None] * batch.blur[:, None, :]
        squared_size = np.exp(2 * self.median)
        self.noise_scale = np.where(batch.measure == 0, 1 / squared_size, 1)  # noise in height is in cm
        noise = batch.noise_stages @ variances[shapes.NOISE] * self.noise_scale
        rounding = repeats.rounding_variance(self.model, batch.measure, batch.age) / squared_size
        diagonal = np.einsum("kwii->kwi", covariance)
        diagonal += np.multiply.outer(shapes.KIND_NOISE, noise) + rounding
        diagonal[-1] += batch.noise_stages @ self.model.start[shapes.NOISE] ** 2 * self.noise_scale
        return covariance

    def run(self, verdicts: Verdicts) -> None:
        """Search, and write the outcome into `verdicts`."""
        batch = self.batch
        changes = np.where(batch.usable, 0, _MOST_CHANGES)
        active = np.arange(len(batch.index))
        while len(active):
            outcome, odds = self._weigh(active)
            gain = np.where(changes[active] < _MOST_CHANGES, np.where(outcome.wrong, -odds, odds), 0)
            going = gain.max(axis=1) > 0
            settled = batch.judged[active] & ~going[:, None]
            for name, result in vars(outcome).items():
                getattr(verdicts, name)[batch.index[active][settled]] = result[settled]
            active, place = active[going], gain.argmax(axis=1)[going]
            self._change(active, place)
            changes[active, place] += 1

    def _weigh(self, active: Indices) -> tuple[Verdicts, Floats]:
        """Predict each value from the others, and give the log odds that it is an error."""
        batch, model, wrong = self.batch, self.model, self.wrong[active]
        measure, value = batch.measure[active], batch.value[active]
        total = 1 / np.einsum("kwii->kwi", self.precision)[:, active]
        miss = self.pull[:, active] * total
        variance = total - _ASIDE * wrong
        kind = shares(self.evidence[:, active, None] - log_normal(miss, total))

        share = model.rough_share[measure]
        fine, rough = (
            np.log(prior) + log_sum(np.log(kind + 1e-300) + log_normal(miss, widening * variance))
            for prior, widening in ((1 - share, 1), (share, ROUGH))
        )
        honest = np.logaddexp(fine, rough)
        mean_miss = (kind * miss).sum(0)
        variance = (kind * (variance + (miss - mean_miss) ** 2)).sum(0)
        expected, population = np.log(value) - mean_miss, self.population[active]

        repeated = batch.repeated[active]
        odds = np.where(repeated, self.needed[active] - honest, -10.0)
        doubt = batch.usable[active] & ~repeated & (mean_miss**2 > _PLAINLY_HONEST**2 * variance)
        inputs = (measure, value, expected, variance, self.median[active], population)
        error = model.error_chances(*(array[doubt] for array in inputs)).sum(1)
        error /= 1 - model.error_rates.sum(1)[measure[doubt]]
        partner = batch.partner[active]
        partner_wrong = np.take_along_axis(wrong & ~repeated, partner, 1)
        partner_wrong &= partner != np.arange(wrong.shape[1])
        odds[doubt] = np.log(error * model.together ** partner_wrong[doubt]) - honest[doubt]
        return Verdicts(wrong, expected, variance, population, honest, np.exp(rough - honest)), odds

    def _change(self, active: Indices, place: Indices) -> None:
        """Set aside or take back one value in each active window."""
        added = np.where(self.wrong[active, place], -_ASIDE, _ASIDE)
        column = self.precision[:, active, place]
        own, pull = self.precision[:, active, place, place], self.pull[:, active, place]
        growth = 1 + added * own
        self.evidence[:, active] += (added * pull**2 / growth - np.log(growth)) / 2
        scaled = column * (added / growth)[..., None]
        self.precision[:, active] -= scaled[..., None] * column[..., None, :]
        self.pull[:, active] -= scaled * pull[..., None]
        # The value's own entries have just lost most of their digits by subtraction.
        self.precision[:, active, place] = self.precision.mT[:, active, place] = column / growth[..., None]
        self.pull[:, active, place] = pull / growth
        self.wrong[active, place] ^= True


def _invert(covariance: Floats) -> tuple[Floats, Floats]:
    """The inverses, and half the log determinants. This loop is twice as fast as numpy's inv."""
    roots = covariance.reshape(-1, *covariance.shape[-2:])
    for root in roots.mT:
        root[...] = dtrtri(dpotrf(root, overwrite_a=True)[0], overwrite_c=True)[0]
    roots = roots.reshape(covariance.shape)
    return roots.mT @ roots, -np.log(np.einsum("kwii->kwi", roots)).sum(-1)


def log_sum(logs: Floats) -> Floats:
    """As scipy's logsumexp over the first axis, whose overhead would dominate on these small arrays."""
    top = logs.max(0)
    return top + np.log(np.exp(logs - top).sum(0))


def shares(logs: Floats) -> Floats:
    return np.exp(logs - log_sum(logs))


def judge(values: Values, model: Model) -> Verdicts:
    """Search every child's values."""
    log_median = model.log_median(values)
    runs, start = repeats.Runs(values), gross_errors(values, log_median) | values.repeated
    verdicts, needed = Verdicts.starting(start), runs.density_needed(model)
    for batch in batches(values):
        Search(batch, model, log_median, start, needed).run(verdicts)
    # Now that the fit of every repeat is known, each bears on the others in its run.
    doubted = values.repeated & ~values.impossible
    verdicts.wrong[doubted] = (verdicts.honest < runs.density_needed(model, verdicts.honest))[doubted]
    return verdicts


def gross_errors(values: Values, log_median: Floats) -> Mask:
    """Where the search starts. Any of these is taken back if the child's other values bear it out.

    Several errors in a row vouch for each other, so they are set aside together, as far from the rest.
    """
    score, early = np.log(values.value) - log_median, _EARLIEST * shapes.preterm(values.measure, values.age)
    gross = values.impossible | (np.maximum(score, -score - early) > _FROM_POPULATION[values.measure])
    for measure in (0, 1):
        own = (values.measure == measure) & ~gross
        usual = pd.Series(np.where(own & ~values.repeated, score, np.nan)).groupby(values.group)
        # The middle of the child's values, erring towards the population's.
        centre = np.clip(0, usual.quantile(0.3, "lower").to_numpy(), usual.quantile(0.7, "higher").to_numpy())
        apart = score - centre[values.group]
        gross |= own & (np.maximum(apart, -apart - early) > _FROM_CHILD[measure])
    return gross
