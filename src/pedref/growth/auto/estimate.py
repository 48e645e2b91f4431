"""Learn the population, its noise and its errors from the file, starting from the CDC reference.

Each round searches for errors and then updates the model from what is kept. Every estimate is drawn
towards its starting value, so a small file changes little.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from pedref.growth import cdc
from pedref.growth.auto import causes, repeats, shapes
from pedref.growth.auto.model import Model, Values
from pedref.growth.auto.search import Search, Verdicts, batches, gross_errors, shares
from pedref.inputs import Floats

_ROUNDS = 6
_SETTLED = 0.1  # from the fourth round, learning ends when the log spreads move by less than this
_BOLDNESS = 1.6  # late steps all point one way, and each covers little of it, so they are lengthened
_SAMPLE = (10_000, 60_000)  # the fewest and most values to learn from; between them, a tenth of the file
# The starting values count as this many values, children and degrees of freedom.
_PRIOR_VALUES, _PRIOR_CHILDREN, _PRIOR_FREEDOM = 500, 50, 2.0
_ROUGH_SHARE, _TOGETHER = 0.03, 2.0
_LEAST_SPREAD = 0.03  # as a share of the starting value


@cache
def reference_median(length: str) -> Floats:
    male = np.array([[False], [True]])
    return np.log([cdc.typical(measure, male, shapes.KNOTS) for measure in (length, "weight")])


def estimate(values: Values, length: str) -> Model:
    model = starting_model(length)
    if not len(values):
        return model
    values = _sample(values)
    model = replace(model, median=model.median + _rough_offset(values, model))
    layout = list(batches(values))
    basis = shapes.spline(np.eye(len(shapes.KNOTS)))(shapes.stretch(values.age))
    basis = np.hstack([basis * (values.measure == measure)[:, None] for measure in (0, 1)])
    log_median = model.log_median(values)
    gross = gross_errors(values, log_median) | values.repeated
    model, verdicts = repeats.with_rounding(model, values.take(~gross)), Verdicts.starting(gross)
    # Keeping all likely repeats would understate the noise, and keeping none would overstate it. So while
    # learning, each is kept with the chance that it is honest.
    luck = np.random.default_rng(0).logistic(size=len(values))
    # Begin leniently: noise that is taken for errors at the start would never be learnt.
    model = replace(model, spreads=1.5 * model.spreads)
    runs = repeats.Runs(values)
    for done in range(_ROUNDS):
        needed = runs.density_needed(model, verdicts.honest if done else None) + luck
        searches = [Search(batch, model, log_median, verdicts.wrong, needed) for batch in layout]
        for search in searches:
            search.run(verdicts)
        if done == 2:  # errors, which are now known, hide the step
            model = repeats.with_rounding(model, values.take(~verdicts.wrong & ~values.repeated))
        if done >= 2:
            model = _with_error_rates(model, values, verdicts, log_median)
            model = repeats.with_copying(model, runs, verdicts.honest)
        model = replace(model, median=_fit_median(model, searches, basis))
        log_median = model.log_median(values)
        before, model = (
            model.spreads,
            _with_spreads(model, searches, log_median, _BOLDNESS if done >= 2 else 1),
        )
        if done >= 3 and np.mean(np.log(model.spreads / before) ** 2) < _SETTLED**2:
            break
    return model


def starting_model(length: str) -> Model:
    overall = {"step": np.full(2, repeats.STEP), "carried_rate": np.full(2, repeats.CARRIED_RATE)}
    return Model(
        median=reference_median(length),
        spreads=shapes.STARTS[length],
        kind_shares=shapes.KIND_SHARES,
        error_rates=causes.START_RATES,
        rough_share=np.full(2, _ROUGH_SHARE),
        together=np.array(_TOGETHER),
        length=length,
        **overall,
        **repeats.plain(**overall),
    )


def _sample(values: Values) -> Values:
    """Whole children, drawn the same way every time."""
    sizes = np.bincount(values.group)
    order = np.random.default_rng(0).permutation(len(sizes))
    wanted = np.cumsum(sizes[order]) - sizes[order] < np.clip(len(values) // 10, *_SAMPLE)
    return values.take(wanted[np.argsort(order)][values.group])


def _rough_offset(values: Values, model: Model) -> Floats:
    """The median distance from the reference in a few age bands, which errors cannot drag."""
    table = pd.DataFrame({"score": np.log(values.value) - model.log_median(values), "child": values.child})
    table["time"] = shapes.stretch(values.age)
    offset, possible = np.zeros_like(model.median), ~values.impossible
    for measure, part in table[possible].groupby(values.measure[possible]):
        bands = part.groupby(part["time"] // 3)
        children = bands["child"].nunique()
        shrunk = bands["score"].median() * children**2 / (children**2 + 25)
        offset[measure] = np.interp(shapes.stretch(shapes.KNOTS), bands["time"].median(), shrunk)
    return offset


@cache
def _offset_precision() -> Floats:
    """The prior on the distance from the reference: smooth in age, and alike in girls and boys."""
    time = shapes.stretch(shapes.KNOTS)
    apart = np.subtract.outer(time, time) ** 2
    by_age = (
        0.03**2 + 0.03**2 * np.exp(-apart / 32) + 0.01**2 * np.exp(-apart / 2) + 0.002**2 * np.eye(len(time))
    )
    by_age[1, 1] += 0.015**2  # the reference has no loss of weight after birth
    return np.linalg.inv(np.kron([[1, 0.7], [0.7, 1]], np.kron(np.diag([1, 3**2]), by_age)))


def _fit_median(model: Model, searches: list[Search], basis: Floats) -> Floats:
    """Generalised least squares. The unknowns run over sex, then measure, then knot."""
    size = basis.shape[1]
    information = _offset_precision().copy()
    gradient = -information @ (model.median - reference_median(model.length)).swapaxes(0, 1).ravel()
    for search in searches:
        kind = shares(search.evidence)
        design = basis[search.batch.index]
        weighted = np.einsum("kw,kwij->wij", kind, search.precision) @ design
        pull = np.einsum("kw,kwi->wi", kind, search.pull)
        for sex in (0, 1):
            which, block = search.batch.male == sex, slice(sex * size, (sex + 1) * size)
            rows = design[which].reshape(-1, size)
            information[block, block] += rows.T @ weighted[which].reshape(-1, size)
            gradient[block] += rows.T @ pull[which].ravel()
    return model.median + np.linalg.solve(information, gradient).reshape(2, 2, -1).swapaxes(0, 1)


def _with_spreads(model: Model, searches: list[Search], log_median: Floats, boldness: float) -> Model:
    """A Fellner-Schall step: scale each variance by what it explains over what it is expected to."""
    _, mixing, _ = shapes.shape_table()
    sums = np.zeros((2, len(model.spreads)))
    kinds = _PRIOR_CHILDREN * shapes.KIND_SHARES
    for search in searches:
        batch, kind = search.batch, shares(search.evidence)
        kinds = kinds + kind.sum(1)
        pull = (search.precision @ (np.log(batch.value) - log_median[batch.index])[..., None])[..., 0]
        drift, noise = kind * shapes.KIND_DRIFT[:, None], kind * shapes.KIND_NOISE[:, None]
        weighted = (pull * drift[..., None]).transpose(1, 2, 0)
        matrices = (weighted @ pull.swapaxes(0, 1), np.einsum("kw,kwij->wij", drift, search.precision))
        diagonals = (pull**2, np.einsum("kwii->kwi", search.precision))
        for total, matrix, diagonal in zip(sums, matrices, diagonals, strict=True):
            total += np.einsum("wis,wis->s", matrix @ batch.shapes, batch.shapes) @ mixing
            swings = np.einsum("wij,wij->wi", matrix, batch.swings)
            total[shapes.SWING] += np.bincount(batch.measure.ravel(), swings.ravel(), 2)
            each = np.einsum("kw,kwi->wi", noise, diagonal) * search.noise_scale
            total[shapes.NOISE] += np.einsum("wi,wis->s", each, batch.noise_stages)
    explained, freedom = np.maximum(sums * model.spreads**2, 1e-12)
    log_spread = np.log(model.spreads / model.start)
    pull = freedom * np.log(explained / freedom) / 2 - _PRIOR_FREEDOM * log_spread
    log_spread += boldness * pull / (freedom + _PRIOR_FREEDOM)
    spreads = model.start * np.maximum(np.exp(log_spread), _LEAST_SPREAD)
    return replace(model, spreads=spreads, kind_shares=kinds / kinds.sum())


def _with_error_rates(model: Model, values: Values, verdicts: Verdicts, log_median: Floats) -> Model:
    """One expectation-maximisation step for the chance of each cause."""
    measure = values.measure
    rates = model.error_rates[measure]
    inputs = (measure, values.value, verdicts.expected, verdicts.variance, log_median, verdicts.population)
    chances = model.error_chances(*inputs)
    honest = np.exp(verdicts.honest) * (1 - rates.sum(1)) * ~values.impossible
    total = honest + chances.sum(1)
    chances, honest = chances / total[:, None], honest / total

    fresh = np.array([(measure == each) & ~values.repeated for each in (0, 1)], dtype=float)
    error_rates = (fresh @ chances + _PRIOR_VALUES * causes.START_RATES) / (
        fresh.sum(1)[:, None] + _PRIOR_VALUES
    )
    rough = (fresh @ (honest * verdicts.rough) + _PRIOR_VALUES * _ROUGH_SHARE) / (
        fresh @ honest + _PRIOR_VALUES
    )

    unnamed = verdicts.wrong & ~values.repeated & (chances[:, causes.NAMED :].sum(1) > 0.5)
    heights = np.flatnonzero(values.partner == 1)
    height, weight = unnamed[heights], unnamed[heights + 1]
    by_chance = height.sum() * weight.sum() / max(len(heights), 1)
    together = np.array(max(1, ((height & weight).sum() + _TOGETHER) / (by_chance + 1)))
    return replace(model, error_rates=error_rates, rough_share=rough, together=together)
