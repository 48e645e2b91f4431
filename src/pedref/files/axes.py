"""A column that takes the place of age, such as height or weeks of gestation."""

from dataclasses import replace

import pandas as pd

from pedref.errors import InputError, option
from pedref.files.source import Source
from pedref.files.table import unit_of
from pedref.files.text import listed, quoted
from pedref.measurements.axis import Axis
from pedref.measurements.ends import find_codes
from pedref.measurements.tally import Tally
from pedref.measurements.units import unit_key


def read_axis(source: Source) -> tuple[pd.Series, Axis]:
    """The column `along`, with its name, and any unit that is stated or is in its heading or its cells."""
    cells = source.column("along")
    heading, numbers = str(cells.name), source.numbers(cells)
    usable = (numbers.problem == "") & ~numbers.below & ~numbers.above & (numbers.value >= 0)
    in_heading = unit_of(heading)
    name = (heading.rsplit(in_heading, 1)[0][:-1].strip() if in_heading else "") or heading
    if name.strip().casefold() == "age":
        raise InputError(f"{quoted(heading)} holds ages; name it with {option('age')}.")
    written = [*pd.unique(numbers.unit[usable]), in_heading]
    units = {unit_key(each): each for each in written if each}
    if len(units) > 1:
        raise InputError(f"{quoted(heading)} is in {listed(units.values())}; convert it to one unit.")
    unit, stated = next(iter(units.values()), None), source.reading.along_unit
    if unit and stated and unit_key(unit) != unit_key(stated):
        raise InputError(f"{quoted(heading)} is in {quoted(unit)}, and not {quoted(stated)}; convert it.")
    values = pd.Series(numbers.value, cells.index)
    coded = values.isin(find_codes(Tally.of(numbers.value[usable]))) if usable.any() else False
    source.leave_out(cells.index[~usable | coded], f"no usable {name}")
    return values, Axis(name, stated or unit)


def follow(source: Source, axis: Axis) -> None:
    """Have the file read for limits that run along this axis: from the column of that name, by default."""
    reading = source.reading
    if axis.is_age:
        if reading.along:
            raise InputError(
                f"These limits do not run along {quoted(reading.along)}; leave out {option('along')}."
            )
        return
    column = reading.along or source.table.find(axis.name)
    if column is None:
        raise InputError(
            f"The limits run along {axis.heading}; name that column with {option('along')}. "
            f"{source.table.describe_columns()}"
        )
    if axis.unit and reading.along_unit and unit_key(axis.unit) != unit_key(reading.along_unit):
        raise InputError(f"The limits run along {axis.heading}; convert {quoted(column)} to that unit.")
    source.reading = replace(reading, along=column, along_unit=axis.unit or reading.along_unit)
