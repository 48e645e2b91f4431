"""Turn the search's verdicts into flags, named causes and suggested values."""

import numpy as np

from pedref.growth import possible
from pedref.growth.auto import causes
from pedref.growth.auto.estimate import estimate, starting_model
from pedref.growth.auto.gathering import gather
from pedref.growth.auto.model import Model, Values
from pedref.growth.auto.search import Verdicts, judge
from pedref.growth.auto.settings import GrowthSettings
from pedref.growth.records import (
    CARRIED,
    HEAD,
    IMPOSSIBLE,
    MEASURES,
    OK,
    SAME_DAY,
    SWAPPED,
    Flags,
    Records,
)
from pedref.inputs import Floats, Indices

TOO_HIGH, TOO_LOW, DECREASE = "too high", "too low", "decrease"
IMPOSSIBLE_BMI = "impossible BMI"

_SWAP_RATE = 1e-3
_SURE_ENOUGH = 0.7  # the share of the evidence that a cause needs before it is named
# A fall in height is never growth once it exceeds both this many cm and this many SDs of a difference.
_FALL_CM, _FALL_SDS = 3.0, 4.0
# A height goes with a weight if they are this close: some years, and a share of the age.
_NEAR_YEARS, _NEAR_SHARE = 0.02, 0.05


def clean(
    records: Records, *, settings: GrowthSettings | str | None = None
) -> tuple[GrowthSettings, dict[str, Floats]]:
    """Fill in the flags. Returns the settings that were used, and the suggested values by measure."""
    if settings is not None and not isinstance(settings, GrowthSettings):
        settings = GrowthSettings.from_json(settings)
    # Head size is judged by itself, in the place of height.
    groups: list[tuple[str, ...]] = [
        names for names in (MEASURES, (HEAD,)) if not records.series.keys().isdisjoint(names)
    ]
    gathered = {names: gather(records, names) for names in groups}
    if settings is None:
        models = {names[0]: estimate(values, names[0]) for names, values in gathered.items()}
        settings = GrowthSettings.learnt(models, gathered)
    suggestions: dict[str, Floats] = {}
    for names, values in gathered.items():
        model = settings.model if names == MEASURES else settings.head_model or starting_model(HEAD)
        suggestions |= _flag(records, names, values, model)
    return settings, suggestions


def _flag(records: Records, names: tuple[str, ...], values: Values, model: Model) -> dict[str, Floats]:
    verdicts = judge(values, model)
    flag, suggested = _name_errors(values, model, verdicts)
    flag[_impossible_falls(values, model, verdicts, flag)] = DECREASE
    flag[_impossible_builds(values, model, verdicts, flag)] = IMPOSSIBLE_BMI
    misfit = np.abs(np.log(values.value) - verdicts.expected)
    suggestions = {}
    for measure in [name for name in names if name in records.flags]:
        own, flags = values.measure == names.index(measure), records.flags[measure]
        flags[values.row[own]] = flag[own]
        _pass_flags_to_copies(flags, values.take(own & (flag == CARRIED)))
        kept = own & (flag == OK)
        flags[values.row[kept][~values.take(kept).best_of_visit(misfit[kept])]] = SAME_DAY
        suggestions[measure] = np.full(len(flags), np.nan)
        suggestions[measure][values.row[own]] = suggested[own]
    return suggestions


def _pass_flags_to_copies(flags: Flags, copies: Values) -> None:
    """A copy of an error is that error again, which is graver than being stale."""
    origin = np.arange(len(flags))
    origin[copies.row] = copies.source
    while (origin != (further := origin[origin])).any():
        origin = further
    inherited = flags[origin[copies.row]]
    flags[copies.row] = np.where(inherited == OK, CARRIED, inherited)


def _impossible_falls(values: Values, model: Model, verdicts: Verdicts, flag: Flags) -> Indices:
    """The model's curves may fall, but children do not. Of two such heights, blame the worse fit."""
    misfit = (np.log(values.value) - verdicts.expected) ** 2 / verdicts.variance
    at, found = np.flatnonzero((values.measure == 0) & (flag == OK)), [np.empty(0, dtype=int)]
    while len(at):
        heights = values.take(at)
        limit = np.maximum(
            _FALL_CM, _FALL_SDS * np.sqrt(2) * model.noise("height", heights.age) + model.step[0]
        )
        fell = np.flatnonzero(heights.before(heights.value) - heights.value > limit)
        blamed = np.zeros(len(at), dtype=bool)
        blamed[fell - (misfit[at[fell - 1]] > misfit[at[fell]])] = True
        found.append(at[blamed])
        at = at[~blamed & (heights.total(blamed) > 0)]
    return np.concatenate(found)


def _impossible_builds(values: Values, model: Model, verdicts: Verdicts, flag: Flags) -> Indices:
    """Kept heights and weights that cannot both be right.

    The one further from the population is blamed, and the other too if it is at least half as far.
    """
    heights, weights = (np.flatnonzero((values.measure == measure) & (flag == OK)) for measure in (0, 1))
    if not len(heights) or not len(weights):
        return np.empty(0, dtype=int)
    when = values.child * 1000.0 + values.age  # no two children are near
    pairs = np.hstack(
        [[_nearest(when, heights, weights), weights], [heights, _nearest(when, weights, heights)]]
    )
    near = np.abs(np.subtract(*when[pairs])) <= _NEAR_YEARS + _NEAR_SHARE * values.age[pairs[0]]
    pairs = pairs[:, near & ~possible.go_together(*values.value[pairs])]
    odd = values.take(pairs.ravel())
    distance = np.abs(np.log(odd.value) - model.log_median(odd)).reshape(2, -1)
    distance /= np.sqrt(verdicts.population[pairs])
    return pairs[distance >= distance.max(0) / 2]


def _nearest(when: Floats, among: Indices, wanted: Indices) -> Indices:
    return among[np.searchsorted((when[among][1:] + when[among][:-1]) / 2, when[wanted])]


def _name_errors(values: Values, model: Model, verdicts: Verdicts) -> tuple[Flags, Floats]:
    flag, suggested = np.full(len(values), OK, dtype=object), np.full(len(values), np.nan)
    flag[verdicts.wrong & values.repeated] = CARRIED
    at = np.flatnonzero(verdicts.wrong & ~values.repeated | values.impossible)
    wrong, expected, variance = values.take(at), verdicts.expected[at], verdicts.variance[at]
    chances = model.error_chances(
        wrong.measure, wrong.value, expected, variance, model.log_median(wrong), verdicts.population[at]
    )
    total = chances.sum(1)
    best, each = chances[:, : causes.NAMED].argmax(1), np.arange(len(at))
    named = chances[each, best] > _SURE_ENOUGH * total
    direction = np.where(np.log(wrong.value) > expected, TOO_HIGH, TOO_LOW)
    unnamed = np.where(wrong.impossible, IMPOSSIBLE, direction)
    flag[at] = np.where(named, causes.FLAGS[wrong.measure, best], unnamed)
    suggested[at[named]] = causes.corrections(wrong.measure, wrong.value)[each, best][named].round(2)

    other = each + wrong.partner
    exchanged = causes.normal(np.log(wrong.value[other]) - expected, variance)
    swapped = (other != each) & (_SWAP_RATE * exchanged * exchanged[other] > total * total[other])
    flag[at[swapped]], suggested[at[swapped]] = SWAPPED, wrong.value[other][swapped]
    suggested[values.repeated] = np.nan  # a copy would be stale even once corrected
    return flag, suggested
