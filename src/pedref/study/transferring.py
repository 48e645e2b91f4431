"""Limits carried to another method's scale."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pedref.comparison import Comparison, transferable_ages
from pedref.comparison.transference import transferred
from pedref.curves import Curve
from pedref.errors import InputError, option, respelt
from pedref.files.sexes import NAMES
from pedref.files.source import Data
from pedref.files.tabulated import require_centiles
from pedref.intervals import Interval
from pedref.measurements.tally import reported_decimals
from pedref.measurements.units import check_units
from pedref.report import tables, wording
from pedref.report.content import CAUTION, Report, Section
from pedref.study import comparing, inputs
from pedref.study.curve_tables import Breaks, CurveFiles, StepWishes
from pedref.study.outcome import Study, combined, command
from pedref.study.record import LEVEL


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
    report = Report(
        title=f"Limits transferred from {source.columns['x']} to {source.columns['y']}",
        source=source,
        headline=wording.headline(verdict)
        if verdict.troubled
        else "Transferred. Verify the new limits on the new method.",
        troubled=verdict.troubled,
        caution=CAUTION,
        notes=comparing.notes(comparison),
        table=comparison.table(),
        table_name="limits.csv",
        sections=comparing.sections(comparison),
        methods=[
            *wording.comparison(comparison),
            "The limits were carried along this line, within the compared range only, and the line's "
            "uncertainty was added to theirs. This assumes the same population and a similar imprecision on "
            "both methods.",
        ],
        citations=["westgard2000"],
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
            sections=[Section("Limits", ["The limits on the new method."], table), *report.sections],
        )
    else:
        decimals = reported_decimals(comparison.pairs.y) if decimals is None else decimals
        files = CurveFiles(
            curves, stated.coverage, level, decimals, StepWishes(breaks, max_rows, only, tolerance)
        )
        report = replace(
            report,
            notes=[*report.notes, *files.notes()],
            table=files.limits,
            sections=[files.limits_section({}), files.steps_section({}), *report.sections],
            methods=[*report.methods, *files.methods()],
            tables={"steps.csv": files.steps},
            curves=curves,
        )
    return Study(
        report=report, verdict=verdict, limits=moved, unit=unit, comparison=comparison, run=stated.run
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
