"""A file of heights, weights and head sizes, wide or in growthcleanr's long layout, as visits to clean."""

from functools import partial

import numpy as np
import pandas as pd

from pedref.errors import InputError, option
from pedref.files import companions
from pedref.files.numbers import is_number
from pedref.files.size_units import column_in_metric
from pedref.files.sizes import FACTORS, Size, measures_mentioned, size_named
from pedref.files.source import Source
from pedref.files.text import counted, distinct, loosely, map_cells, quoted
from pedref.growth.zscores import LYING, STANDING

_POSITIONS = {"": ""} | {
    word: position
    for position, words in {
        LYING: "l lying lyingdown length recumbent supine liegend couché acostado",
        STANDING: "h standing stand height upright stehend debout depie",
        "": "na n/a nan null none unknown ?",
    }.items()
    for word in words.split()
}


def read_visits(source: Source, *, check_units: bool = True) -> pd.DataFrame:
    """Visits with id, sex, age (years), and any of height (cm), weight (kg), head (cm) and position.

    `height_row` and so on hold the row of the file that each value came from, or -1.
    """
    headings = {measure: found for measure in FACTORS if (found := _headings(source, measure))}
    long = not headings and source.has("measure") and source.has("measurement")
    if long:
        params = source.column("measure")
        unknown = map_cells(params, lambda cell: size_named(cell) is None, bool)
        source.leave_out(params.index[unknown], "not a height, weight or head size")
    elif not headings:
        raise InputError(
            f"Name a column with {option('height')}, {option('weight')} or {option('head')}. "
            f"{source.table.describe_columns()}"
        )
    for measure, found in headings.items():
        for role, heading in zip((measure, "length"), found, strict=False):
            source.column(role, heading)
    ages = source.in_age_range(source.ages())
    children = pd.DataFrame({"id": source.ids(), "sex": source.sexes(), "age": source.ledger.in_use(ages)})
    known = children[(children.id != "") & (children.sex != "")]
    both = known.groupby("id").sex.nunique() > 1
    # A few are slips, which must not stop the rest. More are shared ids, and are refused.
    if 0 < both.mean() <= 0.05:
        children.loc[children.id.isin(both.index[both]), "sex"] = ""
        source.steps.append(f"Sex was taken as unknown for children recorded with both ({both.sum():,}).")
    position = _positions(source)
    read = partial(column_in_metric, source, ages=children.age if check_units else None)
    if long:
        return _paired(source, children, position, read)
    for measure, (heading, *lengths) in headings.items():
        values = read(measure, source.cells(heading))
        if lengths:
            lying = read(measure, source.cells(lengths[0]))
            lay = ~np.isnan(lying) & (np.isnan(values) | (children.age < 2))
            values, position = np.where(lay, lying, values), np.where(lay, LYING, STANDING)
            source.say(
                f"{quoted(lengths[0])} was used under two years, and where {quoted(heading)} is empty."
            )
        children[measure], children[f"{measure}_row"] = values, children.index
    for measure in [measure for measure in FACTORS if measure not in headings]:
        if like := [name for name, _ in companions.unread(source) if measure in measures_mentioned(name)]:
            remedy = f"If it is {quoted(like[0])}, name it with {option(measure)}."
            source.say(f"No column was read as {measure}. {remedy}")
    return children if position is None else children.assign(position=position)


def _headings(source: Source, measure: str) -> list[str]:
    """The measure's column; and after one of standing height, any of lying length."""
    if name := getattr(source.reading, measure):
        return [str(source.table.column(name).name)]
    taken = {source.table.find(name) for other in FACTORS if (name := getattr(source.reading, other))}
    sizes = {heading: size_named(heading) for heading in source.table.frame if heading not in taken}
    own = {heading: size for heading, size in sizes.items() if size and size.measure == measure}
    if measure == "head":  # and not of the household
        own = {name: size for name, size in own.items() if any(map(is_number, source.cells(name).unique()))}
    # Where a file gives a size in several units, the metric one has lost least.
    order = sorted(
        own, key=lambda name: [next(iter(FACTORS[measure])), "", *FACTORS[measure]].index(own[name].unit)
    )
    first = {own[heading].lying: heading for heading in reversed(order)}
    return [first[lying] for lying in sorted(first)]


def _positions(source: Source) -> np.ndarray | None:
    """ "lying", "standing" or "" for each row, if a column says."""
    usual = [source.usual(role) for role in ("position", "measure")]
    found = [
        name for name in companions.holding(source, lambda cell: loosely(cell) in _POSITIONS) if name in usual
    ]
    if not (source.reading.position or found):
        return None
    cells = source.column("position", source.reading.position or found[0])
    positions = map_cells(cells, lambda cell: _POSITIONS.get(loosely(cell)))
    if pd.isna(positions).any():
        raise InputError(
            f"{quoted(cells.name)} holds {counted(cells[pd.isna(positions)], 5)}, which do not say how a "
            "child was measured. Write lying or standing, or L or H; or nothing, if it is unknown."
        )
    source.say(f"Whether each child lay or stood was read from {quoted(cells.name)}.")
    return positions


def _paired(
    source: Source, children: pd.DataFrame, position: np.ndarray | None, read: partial
) -> pd.DataFrame:
    """A day's first height goes with its first weight, and so on, so that a swap of the two can be seen."""
    cells, (codes, names) = source.column("measurement"), distinct(source.column("measure"))
    sizes = [size_named(name) or Size("") for name in names]
    values, measures = np.empty(len(cells)), np.array([size.measure for size in sizes])[codes]
    for size in dict.fromkeys(sizes):
        rows = np.array([each == size for each in sizes])[codes]
        values[rows] = read(size.measure, cells[rows], stated=size.unit)
    # growthcleanr's HEIGHTCM stands for both, so only a length tells the position.
    if (lay := np.array([size.lying for size in sizes])[codes]).any():
        position = np.where(lay, LYING, "" if position is None else position)
    keys, visits = ["id", "sex", "age"], None
    for measure in [measure for measure in FACTORS if measure in measures]:
        beside = {"position": position} if measure == "height" and position is not None else {}
        part = children.assign(**{measure: values, f"{measure}_row": cells.index}, **beside)[
            measures == measure
        ]
        part = part.assign(turn=part.groupby(keys, dropna=False).cumcount())
        visits = part if visits is None else visits.merge(part, "outer", on=[*keys, "turn"])
    assert visits is not None
    rows = visits.filter(like="_row").fillna(-1).astype(int)
    return visits.drop(columns="turn").assign(**rows)
