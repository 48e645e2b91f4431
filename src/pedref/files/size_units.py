"""A column of sizes in centimetres or kilograms, by whatever in the file gives their units."""

from functools import partial

import numpy as np
import pandas as pd

from pedref.errors import InputError, Quoting, option
from pedref.files import companions
from pedref.files.numbers import EMPTY, TEXT
from pedref.files.sizes import DOUBTFUL, FACTORS, MINOR, size_named, size_unit, units_in_heading, worded_size
from pedref.files.source import Source
from pedref.files.text import counted, map_cells, quoted, tidy, words_of
from pedref.growth.units import check_conversion
from pedref.inputs import Floats, Mask, check_choice


def column_in_metric(
    source: Source, measure: str, cells: pd.Series, *, ages: pd.Series | None, stated: str = ""
) -> Floats:
    """A cell's own unit comes first; then a column of units, the option, and what is `stated` or the heading.

    With `ages`, a conversion that takes ordinary children far from the growth charts is refused.
    """
    heading, factors, numbers = str(cells.name), FACTORS[measure], source.numbers(cells)
    number = np.where(numbers.below | numbers.above, np.nan, numbers.value)
    factor = partial(_factor, measure)
    own, bare = map_cells(pd.Series(numbers.unit), factor, float), ~np.isnan(number) & (numbers.unit == "")
    named = [stated] if stated else units_in_heading(measure, heading)
    if given := getattr(source.reading, f"{measure}_unit"):
        check_choice(f"{measure}_unit", given, factors)
        named = [given]
    # A long file has one column of units. In a wide one, length and height may share theirs.
    role = "unit" if heading == source.columns.get("measurement") else f"{measure} unit"
    if beside := source.columns.get(role) or _column_of_units(source, measure, heading):
        source.columns[role], units = beside, source.cells(beside).loc[cells.index]
        filled = bare & ~map_cells(units, companions.is_blank, bool)
        own[filled], bare = map_cells(units, factor, float)[filled], bare & ~filled
        found = {size_unit(measure, cell) or "" for cell in units[filled].unique()} - {""}
        named = named or sorted(found)
        _say(source, f"The units of {measure} were read from {quoted(beside)}.")
    if bare.any():
        if len(named) > 1:
            raise InputError(
                f"{quoted(heading)} has values in {' and '.join(named)}, and some with no unit, as in row "
                f"{cells.index[bare][0]}. Give the unit of those with {option(f'{measure}_unit')}."
            )
        unit = named[0] if named else next(iter(factors))
        own[bare] = factors[unit]
        _say(source, f"Values of {measure} in {quoted(heading)} were read as {unit}.")
    values = number * own
    if bare.any():
        values[bare] += _other_part(source, measure, cells, unit, bare)
        if ages is not None and factors[unit] != 1:
            check_conversion(
                measure, ages.loc[cells.index].to_numpy()[bare], values[bare], unit, factors[unit]
            )
    worded = numbers.problem == TEXT
    values[worded] = map_cells(cells[worded], partial(worded_size, measure), float)
    if len(unread := cells[np.isnan(values) & (numbers.problem != EMPTY)]):
        opening = f"Taken as missing, in {quoted(heading)}:"
        shared = f"{opening} {len(unread):,} of its cells."
        source.notes.append(Quoting(f"{opening} {counted(unread, 5)}.", shared))
    return values


def _factor(measure: str, text: object) -> float:
    return FACTORS[measure].get(size_unit(measure, text) or "", np.nan)


def _say(source: Source, step: str) -> None:
    if step not in source.steps:
        source.say(step)


def _column_of_units(source: Source, measure: str, heading: str) -> str | None:
    """A weight is no rival of a height for a column of centimetres, nor the other way round."""
    if heading == source.columns.get("measurement"):
        kinds, apart = list(FACTORS), []
    else:
        kinds = [measure]
        apart = [name for role, name in source.columns.items() if (role == "weight") != (measure == "weight")]

    def is_unit(text: str) -> bool:
        return any(size_unit(kind, text) for kind in kinds)

    def is_sure(name: str) -> bool:
        texts = {tidy(cell).casefold() for cell in source.cells(name).unique()}
        called_so = name == source.usual("unit") or not {"unit", "units", "uom"}.isdisjoint(words_of(name))
        return called_so or any(map(is_unit, texts - DOUBTFUL))

    view = source.glance(source.ledger.used)
    view.columns = {role: name for role, name in source.columns.items() if not role.endswith(" unit")}
    found = list(filter(is_sure, companions.holding(view, is_unit, 0.5)))
    return companions.one_of(view, found, heading, f"{measure}_unit", apart=apart)


def _other_part(source: Source, measure: str, cells: pd.Series, unit: str, bare: Mask) -> Floats | float:
    """Pounds and ounces, or feet and inches, may have a column each."""
    for heading, _ in companions.unread(source):
        size = size_named(heading)
        if (
            size
            and size.measure == measure
            and (MINOR.get(unit) == size.unit or MINOR.get(size.unit) == unit)
        ):
            parts = {unit: cells, size.unit: source.cells(heading).loc[cells.index]}
            amounts = {
                each: source.numbers(part).value[bare] * FACTORS[measure][each]
                for each, part in parts.items()
            }
            major, minor = sorted(parts, key=FACTORS[measure].__getitem__, reverse=True)
            if (
                np.mean(amounts[minor] > 1.001 * FACTORS[measure][major]) < 0.05
                and (amounts[size.unit] > 0).any()
            ):
                source.column(f"{measure} in {size.unit}", heading)
                source.say(f"{quoted(heading)} was added to {quoted(cells.name)}.")
                return np.nan_to_num(amounts[size.unit]) if size.unit == minor else amounts[size.unit]
    return 0.0
