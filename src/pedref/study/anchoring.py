"""A second table, of children known to be well, read to go with the routine results."""

from dataclasses import replace

from pedref.errors import InputError, option, prefixed
from pedref.files.results import Results, results_of
from pedref.files.sexes import NAMES
from pedref.files.source import Data, Reading, Source, several
from pedref.files.text import quoted
from pedref.measurements import Measurements
from pedref.measurements.units import check_units
from pedref.study import inputs
from pedref.study.children import measured

# Options that name a column, and those that mean nothing without it.
_DEPENDENTS = {
    "value": (),
    "signs": (),
    "age": ("age_unit",),
    "born": (),
    "sampled": (),
    "sex": ("sex_codes",),
    "id": ("repeats",),
}


def check_indirect_options(indirect: bool, healthy: Data | None, illness: str) -> None:
    if not indirect and (healthy is not None or illness != "both"):
        name = "illness" if healthy is None else "healthy"
        raise InputError(f"{option(name)} goes with routine results, so it needs {option('indirect', True)}.")


def read_healthy(
    healthy: Data | None, routine: Results, *, by_age: bool, exact_ages: bool = False
) -> dict[str, Measurements]:
    """The well children, by sex. What was done is told to the routine results' source."""
    if healthy is None:
        return {}
    try:
        source, remarks = _opened(healthy, routine.source)
        need = {"age"} if by_age else set()
        results = results_of(source, need=need | ({"sex"} & set(routine.frame)))
        check_units(results.unit, routine.unit, ("Its results", "the routine ones"))
        samples = {
            sex: measured(results, rows, by_age=by_age, exact_ages=exact_ages)[0]
            for sex, rows in list(results.by_sex())
        }
    except InputError as error:
        raise InputError(f"In the table given as {option('healthy')}: {error}") from None
    remarks += [f"There are no {NAMES[sex]}." for sex, _ in routine.by_sex() if sex not in samples]
    read = f"Results were read from {quoted(source.columns['value'])}."
    routine.source.say(" ".join(["Children known to be well:", read, source.ledger.summary(), *remarks]))
    routine.source.notes += [prefixed("Children known to be well: ", note) for note in source.notes]
    return samples


def _opened(healthy: Data, routine: Source) -> tuple[Source, list[str]]:
    """Read as the routine results were, where the columns agree. Others go by their usual headings."""
    table, given, defaults = inputs.open_source(healthy, {}).table, routine.reading, Reading()
    absent = [role for role in _DEPENDENTS if (name := getattr(given, role)) and not table.find(name)]
    dropped = [*absent, *(each for role in absent for each in _DEPENDENTS[role])]
    kept = [each for each in routine.conditions if table.find(each.heading)]
    reading = replace(
        given,
        **{name: getattr(defaults, name) for name in dropped},
        where=list(map(str, kept)),
        ignore=list(filter(table.find, several(given.ignore))),
    )
    source = Source(table, reading)
    skipped = dict.fromkeys(each.heading for each in routine.conditions if each not in kept)
    remarks = [f"There is no column {quoted(heading)} to pick rows by." for heading in skipped]
    if given.age_range is not None and not source.has_ages():
        source = Source(table, replace(reading, age_range=None))
        remarks.append("There are no ages, so all are taken to be of the chosen ages.")
    return source, remarks
