"""Routine results counted by age and value, on bins that follow a rough first curve."""

from dataclasses import dataclass, replace

import numpy as np

from pedref.curves.distribution_curve import DistributionCurve
from pedref.curves.fit.penalised import fit_penalised
from pedref.curves.sample import age_range_of
from pedref.indirect.anchor import counted
from pedref.indirect.heaps import even_shares
from pedref.indirect.histogram import BINS, Histogram, count_in_bins, tally
from pedref.inputs import Floats, Indices, Span
from pedref.measurements import Measurements
from pedref.measurements.sketch import Sketch
from pedref.smoothing import AgeScale

_AGE_BINS = 110
_VALUE_BINS = 40
# In the pilot's SDs. Further results share the open bins: how ill the very ill are says nothing of the
# healthy.
_REACH = 5.0
_PILOT_RESULTS = 60_000
# Not the logarithm, which leaves too few knots for the ages where a hospital has fewest children.
_AGE_POWERS = (1, 0.75, 0.5, 0.33)


@dataclass(frozen=True, eq=False)
class AgeTable:
    """One histogram for each narrow age bin, of results less `origin`.

    `log_medians` and `spreads` describe all the results at each age, ill or not. `pooled` is the histogram of
    every age together, once each is moved to median 1 and the common `spread`. `study` and `pooled_study`
    count any children known to be well, in the same bins.
    """

    ages: Floats
    edges: Floats
    counts: Floats
    origin: float
    step: float
    age_range: Span
    age_scale: AgeScale
    log_medians: Floats
    spreads: Floats
    spread: float
    pooled: Histogram
    study: Histogram | None = None
    pooled_study: Histogram | None = None


def age_table(sample: Measurements, study: Measurements | None) -> AgeTable:
    below, above = np.isinf(sample.bounds)
    whole = tally(sample, name="value")
    origin = whole.origin()
    boundaries, values = whole.measured_from(origin).boundaries, sample.value - origin
    # The lowest value, often a rounded zero, says only that a result is below the first boundary.
    below, values = below | (values < boundaries[0]), np.maximum(values, boundaries[0])
    # Spreading each result over its rounding step keeps the pooled histogram from looking like a comb.
    jitter = sample.step * ~(below | above) * (even_shares(len(values)) - 0.5)
    logs = np.log(np.maximum(values + jitter, boundaries[0]))
    pilot = _pilot(replace(sample, value=np.exp(logs), marked_below=below, marked_above=above))
    median, spread = pilot.parameters["M"], pilot.parameters["S"]

    scale = median.basis.age_scale
    groups = _age_groups(sample.age, scale)
    ages = np.bincount(groups, sample.age) / np.bincount(groups)
    log_medians, spreads = np.log(median(ages)), spread(ages)
    common = float(np.median(spreads[groups]))

    def standardised(logs: Floats, groups: Indices) -> Floats:
        return np.exp(((logs - log_medians[groups]) * (common / spreads)[groups]).clip(-30, 30))

    standard = standardised(logs, groups)
    pooled = tally(replace(sample, value=standard, marked_below=below, marked_above=above), name="value")

    scores = np.log(pooled.histogram(_VALUE_BINS).edges) / common
    wanted = log_medians[:, None] + np.unique(scores.clip(-_REACH, _REACH)) * spreads[:, None]
    edges = boundaries[np.searchsorted(boundaries, np.exp(wanted)).clip(0, len(boundaries) - 1)]
    counts = count_in_bins(groups, values, edges, below, above)
    table = AgeTable(
        ages=ages,
        edges=edges,
        counts=counts,
        origin=origin,
        step=sample.step,
        age_range=age_range_of(sample),
        age_scale=scale,
        log_medians=log_medians,
        spreads=spreads,
        spread=common,
        pooled=pooled.histogram(BINS),
    )
    if study is None:
        return table
    groups = np.searchsorted((ages[1:] + ages[:-1]) / 2, study.age)
    # Pooling moves the measuring range about, and only picks the models to try, so "<x" results get numbers.
    standard = standardised(np.log(np.maximum(study.filled - origin, boundaries[0])), groups)
    edges, count = table.pooled.edges, len(table.pooled.counts)
    return replace(
        table,
        study=counted(study, origin, table.edges, groups),
        pooled_study=Histogram(
            edges, np.bincount(np.searchsorted(edges, standard), minlength=count).astype(float)
        ),
    )


def _pilot(sample: Measurements) -> DistributionCurve:
    """A heavy-tailed fit to all but the extreme results. It also chooses the power of age."""
    logs = np.log(sample.value)
    sketch = Sketch.of(sample.age, logs, sample.weight)
    skipped = (np.abs(logs - sketch(sample.age)) > 4 * sketch.spread) & ~sample.marked
    skipped |= np.arange(len(logs)) % (len(logs) // _PILOT_RESULTS + 1) > 0
    whole_range = replace(sample, stated_range=age_range_of(sample))
    return fit_penalised(
        "bct", whole_range.without(skipped, "not needed"), L=0.0, tau=8.0, age_power=_AGE_POWERS
    )


def _age_groups(sorted_ages: Floats, scale: AgeScale) -> Indices:
    along = scale(sorted_ages) - scale(sorted_ages[:1])
    places = (_AGE_BINS * along / (along[-1] or 1)).astype(np.intp)
    return np.cumsum(np.diff(places, prepend=0) > 0)
