"""From each measure's series to the values that the model sees, with what is known of each beforehand."""

from dataclasses import fields

import numpy as np

from pedref.growth import cdc
from pedref.growth.auto.model import Values
from pedref.growth.possible import is_possible
from pedref.growth.records import IMPOSSIBLE, SAME_DAY, Records, Series
from pedref.inputs import Floats

_COMPUTABLE = (1e-6, 1e9)  # wider than any slip of units; keeps the arithmetic finite


def gather(records: Records, names: tuple[str, ...]) -> Values:
    """Flag exact duplicates and values that are no size at all, and merge the rest of these measures."""
    parts = []
    for measure in [name for name in names if name in records.series]:
        series, flags = records.series[measure], records.flags[measure]
        computable = (series.value > _COMPUTABLE[0]) & (series.value < _COMPUTABLE[1])
        flags[series.row[~computable]] = IMPOSSIBLE
        series = series.take(computable)
        series = series.take(np.lexsort((series.value, series.visit)))
        duplicate = (series.value == series.before(series.value)) & (series.age == series.before(series.age))
        flags[series.row[duplicate]] = SAME_DAY
        series = series.take(~duplicate)
        source = series.same_at_last_visit()
        starts = np.flatnonzero(np.diff(series.visit, prepend=-1))
        repeat_before = np.full(len(starts) + 1, -1)
        repeat_before[series.visit[source >= 0] + 1] = series.row[source >= 0]
        gap = (series.age - series.before(series.age))[starts][series.visit]
        parts.append(
            {field.name: getattr(series, field.name) for field in fields(Series)}
            | {
                "measure": np.full(len(series), names.index(measure)),
                "source": np.where(source >= 0, series.row[source], -1),
                "follows": np.where(np.isnan(gap), -1, repeat_before[series.visit]),
                "gap": gap,
                "impossible": ~is_possible(measure, series.male, series.age, series.value),
                "blur": _blur(measure, series, records.age_span),
            }
        )
    values = Values(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    return values.take(np.lexsort((values.row, values.age, values.child)))


def _blur(measure: str, series: Series, span: float) -> Floats:
    if not span:
        return np.zeros(len(series))
    ends = (np.maximum(series.age + side * span / 2, 0) for side in (1, -1))
    return np.log(np.divide(*(cdc.typical(measure, series.male, age) for age in ends))) / np.sqrt(12)
