"""From a study's arguments to what it works on: rows of results, and the limits that apply to them."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pedref.curves import Curve, cdc_curve
from pedref.curves.published import CDC_UNITS
from pedref.errors import InputError, option
from pedref.files.axes import follow
from pedref.files.limit_layouts import may_be_one_test
from pedref.files.lms_tables import FOR_CLEAN_GROWTH
from pedref.files.references import Reference, curve_files, read_intervals, read_reference
from pedref.files.results import Results, results_of
from pedref.files.sameness import columns_naming_tests
from pedref.files.sexes import NAMES, read_sexes
from pedref.files.sizes import size_named, units_in_heading
from pedref.files.source import Data, Reading, Source
from pedref.files.table import Table, without_unit
from pedref.files.tabulated import BandInterval, PartialSteps
from pedref.files.text import commonest, quoted
from pedref.intervals import Interval
from pedref.limits import Limits, Verdict
from pedref.measurements.axis import AGE
from pedref.measurements.children import centred_ages
from pedref.measurements.units import check_units
from pedref.report.wording import ADULT
from pedref.study.outcome import Study
from pedref.study.progress import announce
from pedref.study.record import Run, earlier_run, is_path

# The options for reading each kind of data.
TABLE = "where ignore missing decimal sheet header_row encoding hidden_rows"
CHILDREN = f"{TABLE} age born sampled sex id age_unit dates epoch sex_codes"
RESULTS = f"{CHILDREN} value signs age_range unit"
AXIS = "along along_unit"

GivenLimits: TypeAlias = Data | Curve | Interval | Mapping[str, Curve | Interval] | Study


class Stated(NamedTuple):
    """Limits by sex, with their unit and coverage. `run` holds what a record must keep of them.

    `tabled` is True if they were read from a table, which says less of itself than a curve does.
    """

    limits: Reference
    unit: str | None
    coverage: float
    run: Run
    tabled: bool = False


def open_source(data: Data | Table | Source, reading: Mapping[str, Any], *expect: str) -> Source:
    """A run of many tests reads its files once, and gives each test its own Source of them."""
    if isinstance(data, Source):
        return data
    if not (is_path(data) or isinstance(data, pd.DataFrame | io.BytesIO | Table)):
        raise InputError(f"The data are a {type(data).__name__}; give a DataFrame, or the path of a file.")
    for role in (
        "value",
        "age",
        "born",
        "sampled",
        "sex",
        "id",
        "signs",
        "weights",
        "height",
        "weight",
        "head",
        "position",
    ):
        if not isinstance(reading.get(role), str | None):
            raise InputError(
                f"{option(role)} takes the name of a column, not a {type(reading[role]).__name__}."
            )
    announce("Reading the data...")
    return Source(data, Reading(**reading), expect)


def check_weights(reading: Mapping[str, Any], indirect: bool) -> None:
    if indirect and reading.get("weights"):
        raise InputError(
            f"{option('weights')} is for a survey of children, and not {option('indirect', True)}."
        )


def check_along_age(results: Results, **options: object) -> None:
    """Refuse those of the options that are given, if the results do not run along age."""
    for name, given in options.items():
        if given is not None and given is not False and not results.axis.is_age:
            raise InputError(f"{option(name)} is for curves along age, and not {results.axis.heading}.")


def settle_ages(results: Results) -> None:
    """Before a curve is fitted: refuse a single age, and leave out any that is far beyond the others."""
    ages, axis, source = results.frame.age, results.axis, results.source
    if ages.nunique() < 2:
        raise InputError(
            f"All the children are of one {axis.name}, so there is no curve; estimate an interval."
        )
    if source.reading.age_range is None and axis.is_age:
        # A birth date of 1900 for "unknown" would stretch the curve over a century with no children in it.
        source.leave_out(ages.index[ages > max(ADULT, 1.5 * ages.quantile(0.99))], "far older than the rest")


def likely_tests(source: Source) -> list[str]:
    """What the results may be called in a table of limits for many tests."""
    picks = [each.value for each in source.conditions if each.sign == "="]
    named = [
        commonest(source.cells(heading))
        for heading in columns_naming_tests(source)
        if source.cells(heading).nunique() == 1
    ]
    return [*named, without_unit(source.heading("value") or ""), *picks]


def read_limits(
    given: GivenLimits, coverage: float | None, test: str | None, source: Source | None = None
) -> Stated:
    """Limits keep the coverage and the verdict of the run that made them."""
    given = _cdc_by_name(given, test) or given
    if isinstance(given, Study | Curve | Interval | Mapping):
        limits, unit, earlier = _in_memory(given)
        coverage = coverage or earlier or 0.95
        return Stated(limits, unit, coverage, Run(options={"coverage": coverage, "limits": limits}))
    record = earlier_run(given)
    if (along := record.get("options", {}).get("along")) and str(given).endswith(".csv"):
        raise InputError(f"{given} runs along {along}, and a table is read by age; give its folder instead.")
    earlier, level = map(record.get("options", {}).get, ("coverage", "level"))
    coverage = coverage or earlier or 0.95
    limits, unit = read_reference(
        given, coverage=coverage, level=level, test=test, likely=likely_tests(source) if source else ()
    )
    try:
        verdicts = {sex: Verdict.from_record(each) for sex, each in record.get("verdicts", {}).items()}
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"The record beside {given} is damaged: its verdicts cannot be read.") from None
    # A saved curve has its own verdict. A table has room only for the grade.
    limits = {
        sex: _with_verdict(each, verdicts[sex]) if sex in verdicts and each.n is None else each
        for sex, each in limits.items()
    }
    tabled = not isinstance(given, str | PathLike) or curve_files(given)[0].suffix.lower() != ".json"
    return Stated(limits, unit, coverage, Run(options={"coverage": coverage}), tabled)


def _with_verdict(limits: Curve | Interval, verdict: Verdict) -> Curve | Interval:
    """A table's rows would be joined across the ages at which its run found no children."""
    if isinstance(limits, Curve):
        gaps = [span for each in verdict.findings if each.kind == "no children" for span in each.ages]
        limits = replace(limits, empty_ages=tuple(gaps))
    return replace(limits, verdict=verdict)


def _cdc_by_name(given: GivenLimits, test: str | None) -> Reference | None:
    """A name such as cdc-bmi, unless a file has it."""
    if not isinstance(given, str) or Path(given).exists():
        return None
    if not (named := re.fullmatch(r"cdc(?:[-_ ]?2000)?(?:[-_ :]([a-z_ -]+))?", given.lower())):
        return None
    measure = (named[1] or test or "").lower()
    measure = "height" if measure == "length" else measure
    if measure not in CDC_UNITS:
        names = ", ".join(f"cdc-{each}" for each in CDC_UNITS)
        raise InputError(f"The CDC references are {names}; give one of those names. {FOR_CLEAN_GROWTH}")
    return {sex: cdc_curve(measure, sex) for sex in "FM"}


def _own_column(source: Source, curves: list[Curve]) -> str | None:
    """The column that is named for what the curves measure."""
    found = source.table.find(*(curve.analyte for curve in curves if curve.analyte))
    if found or source.has("value") or not curves or curves[0].method != "published":
        return found
    measure = (curves[0].analyte or "").rpartition(" ")[2]
    sizes = (
        heading for heading in source.table.frame if (size := size_named(heading)) and size.measure == measure
    )
    return source.table.find(measure) or next(sizes, None) if measure else None


def _in_memory(given: Study | Curve | Interval | Reference) -> tuple[Reference, str | None, float | None]:
    if isinstance(given, Study):
        if not given.limits:
            raise InputError(
                f"A study by {given.run.command} holds no limits; give one by curves or interval."
            )
        return given.limits, given.unit, given.run.options["coverage"]
    named = given if isinstance(given, Mapping) else {getattr(given, "sex", None) or "": given}
    if not named or not all(isinstance(each, Curve | Interval) for each in named.values()):
        raise InputError('limits must give a Curve or an Interval for "F" and for "M".')
    first = next(iter(named.values()))
    limits = dict(
        zip(read_sexes(pd.Series(list(named), name="The limits' sex")), named.values(), strict=True)
    )
    return limits, getattr(first, "unit", None), getattr(first, "coverage", None)


def current_intervals(current: Data | None, test: str | None, results: Results) -> dict[str, pd.DataFrame]:
    """The bands now in use, for each of the results' sexes."""
    if current is None:
        return {}
    bands, unit = read_intervals(current, test=test, likely=likely_tests(results.source))
    check_units(results.unit, unit)
    if any((each.age_from == each.age_to).all() for each in bands.values()):
        raise InputError(f"{option('current')} takes bands of age, such as steps.csv, and not single ages.")
    if "" not in bands and "sex" not in results.frame:
        raise InputError(
            f"The current intervals differ by sex; name the results' column with {option('sex')}."
        )
    return {sex: bands.get(sex, bands.get("")) for sex, _ in results.by_sex() if sex in bands or "" in bands}


def results_with_limits(
    source: Source, stated: Stated, *, exact_ages: bool, ids: bool = False, routine: bool = False
) -> tuple[Results, Reference]:
    """The results that the limits cover, and those limits for each of the results' sexes."""
    limits = stated.limits
    curves = [each for each in limits.values() if isinstance(each, Curve)]
    need = {"age" for each in limits.values() if isinstance(each, Curve | BandInterval)}
    if len(axes := {each.axis for each in curves} or {AGE}) > 1:
        raise InputError("The curves for girls and for boys run along different axes; use one at a time.")
    follow(source, *axes)
    if len(limits) > 1 or ("" not in limits and source.has("sex")):
        need.add("sex")
    elif "" not in limits:
        source.notes.append(f"The file gives no sex, so all are taken to be {NAMES[next(iter(limits))]}.")
    elif curves and curves[0].method == "published":
        source.notes.append(
            f"The table gives no sex, so it is used for all; {option('where')} picks one sex's rows."
        )
    if any(curve.method == "table" for curve in curves):
        source.notes.append(
            "The limits were joined by straight lines between the table's ages; the saved curve is finer."
        )
    if ids and source.has("id"):
        need.add("id")
    results = results_of(
        source, need=need, value=source.reading.value or _own_column(source, curves), routine=routine
    )
    # Headings such as "weight_lb" have no brackets.
    measure = {"cm": "height", "kg": "weight"}.get(stated.unit or "")
    written = units_in_heading(measure, source.columns["value"]) if measure else []
    check_units(results.unit or next(iter(written), None), stated.unit)
    if curves and (tested := curves[0].analyte) and not may_be_one_test(results.analyte, tested):
        source.notes.append(
            f"The results are called {quoted(results.analyte)}, and the limits {quoted(tested)}."
        )
    matched = {}
    for sex, rows in list(results.by_sex()):
        reference = limits.get(sex, limits.get("")) if sex else next(iter(limits.values()))
        if reference is None:
            source.leave_out(rows.index, "no limits for this sex")
            continue
        matched[sex] = reference
        if isinstance(reference, Curve | BandInterval):
            edges = (
                reference.edges if isinstance(reference, Curve) else [reference.age_from, reference.age_to]
            )
            ages = rows.age.to_numpy() if edges is None else results.count_ages_by(rows.index, edges)
            ages = centred_ages(ages, exact_ages or not results.axis.is_age)[0]
            covered = reference.has_limits(ages) if isinstance(reference, Curve) else reference.covers(ages)
            if isinstance(reference, PartialSteps):
                covered[covered] = ~np.isnan(reference.limits(ages[covered], stated.coverage).numbers[:, 0])
            source.leave_out(rows.index[~covered], f"outside the limits' {results.axis.range_name}")
    return results, matched


def limits_for(reference: Curve | Interval, rows: pd.DataFrame, coverage: float) -> Limits:
    """Each row's limits."""
    if isinstance(reference, Curve):
        return reference.limits(rows.age, coverage)
    return reference.reported[np.zeros(len(rows), dtype=int)]


def flags(rows: pd.DataFrame, limits: Limits) -> pd.Categorical:
    return limits.flag(rows.value, below=rows.below, above=rows.above)
