"""Limits carried to another method's scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import pedref
from pedref.comparison import Comparison, transferable_ages
from pedref.comparison.transference import transferred
from pedref.curves import Curve
from pedref.errors import InputError, option, respelt
from pedref.files.analytes import differ
from pedref.files.sexes import NAMES
from pedref.files.source import Data
from pedref.files.tabulated import require_centiles
from pedref.files.text import quoted
from pedref.intervals import Interval
from pedref.limits import Verdict
from pedref.measurements.tally import reported_decimals
from pedref.measurements.units import check_units
from pedref.report import prose, tables, wording
from pedref.report.content import CAUTION, Chart, Report, Section, drawn
from pedref.report.readable import number
from pedref.study import comparing, inputs
from pedref.study.curve_tables import Breaks, CurveFiles, StepWishes
from pedref.study.outcome import Study, combined, command
from pedref.study.record import LEVEL
from pedref.study.stated import LimitsUsed


@command("transfer", comparing.PAIRS)
def transfer(
    limits: inputs.GivenLimits,
    pairs: Data,
    *,
    x: comparing.Columns = None,
    y: comparing.Columns = None,
    method: str = "auto",
    age_range: Sequence[float] | None = None,
    coverage: float | None = None,
    test: str | None = None,
    level: float = LEVEL,
    breaks: Breaks = None,
    max_rows: int | None = None,
    only: str | None = None,
    tolerance: float | None = None,
    decimals: int | None = None,
    new_unit: str | None = None,
    sd_x: float | None = None,
    sd_y: float | None = None,
    cv_x: float | None = None,
    cv_y: float | None = None,
    analyte: str | None = None,
    seed: int = 0,
    **reading: Any,
) -> Study:
    """Carry limits from method x to method y, along the line through `pairs`: `pedref transfer`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> old = np.linspace(20, 200, 50)
    >>> simulated = pd.DataFrame({"old": old, "new": np.random.default_rng(0).normal(1.1 * old, 0.5)})
    >>> round(transfer(Interval(lower=40, upper=100), simulated).limits[""].upper)
    110
    """
    stated = inputs.read_limits(limits, coverage, test)
    require_centiles(stated.limits, "transfer them")
    source, comparison, (old_unit, unit) = comparing.compared(
        pairs, x, y, method, (sd_x, sd_y), (cv_x, cv_y), seed, reading
    )
    used, units = LimitsUsed(limits, stated, test), (old_unit, unit)
    tested = _same_test(analyte or comparing.test_of(source), used.test, asserted=bool(analyte))
    check_units(old_unit, stated.unit)
    unit = new_unit or unit
    with respelt("unit", option("new_unit")):
        moved = {
            sex: _moved(sex, each, comparison, age_range, unit, stated.coverage)
            for sex, each in stated.limits.items()
        }
    curves = {sex: each for sex, each in moved.items() if isinstance(each, Curve)}
    intervals = {sex: each for sex, each in moved.items() if isinstance(each, Interval)}
    if curves and intervals:
        raise InputError(
            "One sex has a single interval and the other several; transfer each from its own file."
        )
    verdict, unit = combined(moved), unit or stated.unit
    decimals = reported_decimals(comparison.pairs.y) if decimals is None else decimals
    report = Report(
        title=(
            f"Limits{f' for {tested}' * bool(tested)} transferred from {source.columns['x']} to "
            f"{source.columns['y']}"
        ),
        source=source,
        headline=wording.headline(verdict)
        if verdict.troubled
        else "Transferred. Verify the new limits on the new method.",
        troubled=verdict.troubled,
        caution=CAUTION,
        advice=wording.advice(verdict if verdict.troubled else Verdict()),
        grade=verdict.grade if verdict.troubled else "sound",
        test=tested,
        label=wording.label(tested, unit) if tested else "",
        cohort=comparing.cohort(source, comparison),
        facts={**comparing.facts(source, comparison), "Old limits": used.name},
        decimals=decimals,
        notes=comparing.notes(comparison),
        table=comparison.table(),
        table_name="limits.csv",
        sections=comparing.sections(source, comparison, units),
        methods=[
            *wording.comparison(comparison),
            f"The existing {used.described}{',' * (',' in used.described)} were transferred along this "
            "line [@clsi2008], within the compared "
            "range only, and the line's uncertainty was added to theirs. This assumes the same "
            "population and "
            "a similar imprecision on both methods.",
        ],
        findings=[comparing.findings(comparison)],
        private_columns=comparing.residual_columns(source, comparison),
        private_charts=comparing.point_charts(comparison),
    )
    if intervals:
        table = tables.by_sex(
            {sex: tables.interval_table(each, level, unit) for sex, each in intervals.items()}
        )
        report = replace(
            report,
            notes=[*report.notes, *wording.notes_of(intervals)],
            table=table,
            sections=[_old_and_new(used, moved, unit, level), *report.sections],
            findings=[
                *report.findings,
                f"The limits were then as follows. {prose.intervals(intervals, level, decimals, unit)}",
            ],
        )
    else:
        files = CurveFiles(
            curves, stated.coverage, level, decimals, StepWishes(breaks, max_rows, only, tolerance)
        )
        report = replace(
            report,
            notes=[*report.notes, *files.notes()],
            table=files.limits,
            sections=[_old_and_new(used, moved, unit, level), files.steps_section({}), *report.sections],
            methods=[*report.methods, *files.methods()],
            tables={"steps.csv": files.steps},
            curves=curves,
        )
    return Study(
        report=report, verdict=verdict, limits=moved, unit=unit, comparison=comparison, run=stated.run
    )


def _same_test(pairs: str | None, limits: str | None, *, asserted: bool) -> str | None:
    """The name of the test. Unless the user has `asserted` it, that of the pairs was read from their file."""
    if pairs and limits and differ(pairs, limits):
        remedy = "" if asserted else f" If they are one test, add {option('analyte', limits)}."
        raise InputError(
            f"The limits are for {quoted(limits)}, and the pairs are of {quoted(pairs)}. Give pairs of the "
            f"limits' own test.{remedy}"
        )
    return pairs or limits


def _old_and_new(
    used: LimitsUsed, moved: Mapping[str, Curve | Interval], unit: str | None, level: float
) -> Section:
    coverage, parts = used.stated.coverage, {}
    for sex, new in moved.items():
        old = used.stated.limits[sex]
        if isinstance(new, Curve) and isinstance(old, Curve):
            table = tables.limits_table(new, coverage, level)
            before = old.limits(table.iloc[:, 0], coverage).cells().T
        else:
            assert isinstance(new, Interval) and isinstance(old, Interval)
            table, before = tables.interval_table(new, level, unit), old.reported.cells().T
        # The old limits keep their own precision, which may be that of another unit.
        for name, cells in zip(("lower", "upper"), before, strict=True):
            if name in table:
                table.insert(
                    table.columns.get_loc(name),
                    f"old {name} limit",
                    [number(cell, _decimals(before, old)) for cell in cells],
                )
        named = {name: f"new_{name}" for name in table if name.startswith(("lower", "upper"))}
        parts[sex] = table.rename(columns=named).drop(columns=["n", "verdict"], errors="ignore")
    text = (
        f"Each old limit{f' ({used.stated.unit})' * bool(used.stated.unit)} stands beside the new "
        "one. In brackets "
        f"is the new limit's {100 * level:g}% confidence interval."
    )
    draw = drawn(
        lambda: pedref.report.stated_charts.limits,
        sets={"New": moved, "Old": used.stated.limits},
        coverage=coverage,
        label=wording.label(used.test or "Result", unit if unit == used.stated.unit else None),
    )
    chart = Chart(
        "old-and-new", "The reference limits before and after their transfer to the new method.", draw, 3.4
    )
    return Section("Old and new limits", [text], tables.by_sex(parts), [chart])


def _decimals(cells: np.ndarray, limits: Curve | Interval) -> int | None:
    """Three digits for a typical limit that was estimated; one that was stated stays as it was written."""
    sizes = np.abs(cells.astype(float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return (
        None if limits.n is None or not len(sizes) else max(2 - int(np.floor(np.log10(np.median(sizes)))), 0)
    )


def _moved(
    sex: str,
    limits: Curve | Interval,
    comparison: Comparison,
    age_range: Sequence[float] | None,
    unit: str | None,
    coverage: float,
) -> Curve | Interval:
    if isinstance(limits, Interval):
        return transferred(limits, comparison, age_range=None, unit=None, coverage=coverage)
    first, last = age_range or limits.age_range
    ages = max(first, limits.age_range[0]), min(last, limits.age_range[1])
    spans = transferable_ages(limits, comparison, coverage=coverage)
    if spans and not any(start <= ages[0] and ages[1] <= end for start, end in spans):
        raise InputError(
            f"The compared samples span the limits for {NAMES[sex]} only at {limits.axis.describe(spans)}. "
            f"Compare samples over a wider range, or keep part of the curve with {option('age_range')}."
        )
    return transferred(limits, comparison, age_range=ages, unit=unit, coverage=coverage)
