"""Limits that change with age, from a table of results."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

import pedref
from pedref.curves import Curve
from pedref.curves.fitting import curve_of, holding
from pedref.curves.judging import support
from pedref.errors import InputError, option
from pedref.files.results import results_of
from pedref.files.source import Data, Source
from pedref.limits.ages import round_ages
from pedref.measurements import Axis
from pedref.report import prose, tables, wording
from pedref.report.cohort import Cohort
from pedref.report.content import CAUTION, Chart, Report, Section, drawn
from pedref.study import checking, inputs
from pedref.study.anchoring import check_indirect_options, read_healthy
from pedref.study.batching import for_each_test
from pedref.study.children import file_findings, judged_in_context, measured, working_on
from pedref.study.curve_tables import Breaks, CurveFiles, StepWishes
from pedref.study.grouping import GroupFiles, compared_groups, read_groups
from pedref.study.outcome import Study, combined, command
from pedref.study.record import LEVEL
from pedref.study.reviewing import ReviewFiles, curve_review


@for_each_test
@command("curves", f"{inputs.RESULTS} {inputs.AXIS} repeats weights")
def curves(
    data: Data,
    *,
    indirect: bool = False,
    healthy: Data | None = None,
    illness: str = "both",
    method: str = "auto",
    coverage: float = 0.95,
    level: float = LEVEL,
    keep_outliers: bool = False,
    exact_ages: bool = False,
    breaks: Breaks = None,
    max_rows: int | None = None,
    only: str | None = None,
    tolerance: float | None = None,
    decimals: int | None = None,
    current: Data | None = None,
    test: str | None = None,
    analyte: str | None = None,
    group: str | None = None,
    seed: int = 0,
    **reading: Any,
) -> Study:
    """Limits that change with age, and a step table for a laboratory system: `pedref curves`.

    `along` names a column that takes the place of age. `group` names one of groups, such as Tanner stages,
    which get limits of their own if they need them.

    Examples
    --------
    >>> from pedref.simulate.healthy import healthy_children
    >>> simulated = healthy_children(2000, age_range=(2, 12))
    >>> study = curves(simulated, value="creatinine", age="age", sex="sex")
    >>> study.verdict.grade, list(study.limits), list(study.tables)
    ('sound', ['F', 'M'], ['limits', 'steps', 'flag-rates', 'rows'])
    """
    if indirect and (method != "auto" or keep_outliers):
        raise InputError(
            f"{option('indirect', True)} has one method and keeps all results; leave out "
            f"{option('method')} and "
            f"{option('keep_outliers')}."
        )
    inputs.check_weights(reading, indirect)
    check_indirect_options(indirect, healthy, illness)
    if group is not None and (indirect or method in ("windows", "radial")):
        other = option("indirect", True) if indirect else option("method", method)
        raise InputError(
            f"{option('group')} compares healthy children's z-scores, and cannot go with {other}."
        )
    source = inputs.open_source(data, reading)
    labels = None if group is None else read_groups(source, group)
    results = results_of(source, need={"age"}, routine=indirect)
    inputs.check_along_age(results, indirect=indirect, current=current)
    inputs.settle_ages(results)
    axis = results.axis
    bands, about_file = inputs.current_intervals(current, test, results), file_findings(results)
    analyte, unless = (
        analyte or results.analyte,
        None if indirect or keep_outliers else option("keep_outliers", True),
    )
    fits: dict[str, Curve] = {}
    children, groups = {}, {}
    well = read_healthy(healthy, results, by_age=True, exact_ages=exact_ages)
    for sex, rows in list(results.by_sex()):
        rows = rows if labels is None else rows.assign(group=labels)
        with working_on(sex, rows):
            sample, children[sex] = measured(results, rows, by_age=True, exact_ages=exact_ages, unless=unless)
            fit: Curve
            if indirect:
                from pedref.indirect.curve import indirect_curve_of  # slow to load

                fit = indirect_curve_of(
                    sample, healthy=well.get(sex), illness=illness, analyte=analyte, sex=sex or None
                )
            else:
                own = holding(method, coverage)
                fit = curve_of(sample, method, analyte=analyte, sex=sex or None, rng=seed, **own)
        wider = support(fit, sample.age, coverage) if coverage > 0.95 else []
        fits[sex] = judged_in_context(fit, source, sample, children[sex], [*about_file, *wider])
        if labels is not None:
            with working_on(sex, rows):
                groups[sex] = compared_groups(fits[sex], source, sample, children[sex], method, about_file)
            fits[sex] = groups[sex].pooled

    decimals = results.decimals if decimals is None else decimals
    wishes = StepWishes(breaks, max_rows, only, tolerance)
    files = CurveFiles(
        fits, coverage, level, decimals, wishes, {sex: rows.age for sex, rows in children.items()}
    )
    rates = {
        sex: _flag_rates(source, fits[sex], rows, files.bands[sex], bands.get(sex), coverage)
        for sex, rows in children.items()
    }
    points = drawn(
        lambda: pedref.report.charts.centiles,
        curves=fits,
        children=children,
        coverage=coverage,
        level=level,
        binned=False,
    )
    verdict = combined(fits)
    report = Report(
        title=f"Reference curves for {wording.label(analyte, results.unit)}",
        source=source,
        headline=wording.headline(verdict),
        troubled=verdict.troubled,
        caution=CAUTION,
        advice=wording.advice(verdict),
        test=analyte,
        label=wording.label(analyte, results.unit),
        cohort=Cohort.of(results, indirect),
        facts={"Method": wording.method(fits, coverage, indirect)},
        decimals=decimals,
        notes=[*wording.premises(results, indirect), *files.notes(), files.describe_misflagged(children)],
        table=files.limits,
        table_name="limits.csv",
        sections=[
            files.limits_section(children),
            *files.timing_sections(),
            files.steps_section(bands),
            _rates_section(rates, coverage, indirect, axis),
        ],
        late_sections=partial(checking.curve_checks, fits, children, indirect, seed),
        methods=[
            *wording.curves(fits, "indirect" if indirect else method, not keep_outliers),
            *wording.treatment(results, list(well.values()), illness),
            *([] if indirect else checking.methods(fits)),
            *files.methods(),
        ],
        findings=[prose.models(fits), f"{prose.flagged(rates, 'curve')} {prose.checks(verdict)}"],
        tables={"steps.csv": files.steps, "flag-rates.csv": tables.by_sex(rates)},
        curves=fits,
        private_charts=[Chart("results", "Each result over the centiles.", points)],
    )
    report = GroupFiles(groups, files).added_to(report) if groups else report
    if bands:
        reviews = {
            sex: curve_review(source, fits[sex], children[sex], bands[sex], files, sex) for sex in bands
        }
        studied = sum(map(len, children.values()))
        report = ReviewFiles(reviews, studied, analyte, verdict, decimals, level).added_to(report)
    return Study(report=report, verdict=verdict, limits=fits, unit=results.unit, groups=groups)


def _flag_rates(
    source: Source,
    curve: Curve,
    rows: pd.DataFrame,
    steps: pd.DataFrame,
    current: pd.DataFrame | None,
    coverage: float,
) -> pd.DataFrame:
    ages = rows.age.to_numpy()
    limits = {"curve": curve.limits(ages, coverage), "steps": tables.band_limits(steps, ages)}
    if current is not None:
        limits["current"] = tables.band_limits(
            current, source.for_bands(rows.age, current[["age_from", "age_to"]])
        )
    flagged = {name: inputs.flags(rows, pairs) for name, pairs in limits.items()}
    return tables.flag_rates(ages, flagged, round_ages(curve.age_range, curve.axis), curve.axis)


def _rates_section(rates: Mapping[str, pd.DataFrame], coverage: float, indirect: bool, axis: Axis) -> Section:
    tail = f"{50 * (1 - coverage):g}%"
    reading = (
        f"Routine results include ill children, so more than {tail} may rightly be flagged."
        if indirect
        else f"About {tail} of healthy children should be flagged on each side, at every {axis.name}."
    )
    compared = {sex: table for sex, table in rates.items() if "current low %" in table}
    caption = "The percentage of results flagged by the current intervals and by the new steps, by age."
    return Section(
        f"Flag rates by {axis.name}",
        [f"{reading} No rate is given for fewer than {tables.FEWEST_FOR_A_RATE} children."],
        tables.by_sex(rates),
        [Chart("flag-rates", caption, drawn(lambda: pedref.report.charts.flag_rates, rates=compared), 4.4)]
        if compared
        else [],
    )
