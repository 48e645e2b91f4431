"""One reference interval, or one for each sex, from a table of results."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pedref
from pedref.errors import InputError, option
from pedref.files.results import results_of
from pedref.files.source import Data, Source
from pedref.files.tabulated import BandInterval
from pedref.intervals import Interval
from pedref.intervals.direct import METHODS as DIRECT_METHODS
from pedref.intervals.direct import direct_interval_of
from pedref.report import prose, tables, wording
from pedref.report.cohort import Cohort
from pedref.report.content import CAUTION, Chart, Report, Section, drawn
from pedref.study import checking, inputs
from pedref.study.anchoring import check_indirect_options, read_healthy
from pedref.study.batching import for_each_test
from pedref.study.children import file_findings, judged_in_context, measured, working_on
from pedref.study.outcome import Study, combined, command
from pedref.study.record import LEVEL
from pedref.study.reviewing import ReviewFiles, interval_review


@for_each_test
@command("interval", f"{inputs.RESULTS} repeats weights")
def interval(
    data: Data,
    *,
    indirect: bool = False,
    healthy: Data | None = None,
    illness: str = "both",
    method: str = "auto",
    coverage: float = 0.95,
    side: str = "both",
    level: float = LEVEL,
    current: Data | None = None,
    test: str | None = None,
    analyte: str | None = None,
    seed: int = 0,
    **reading: Any,
) -> Study:
    """One reference interval, or one for each sex: `pedref interval`.

    Examples
    --------
    >>> from pedref.simulate.healthy import healthy_children
    >>> simulated = healthy_children(2000, age_range=(2, 12))
    >>> interval(simulated, value="creatinine", age_range=(6, 7)).verdict.grade
    'sound'
    >>> interval(simulated, value="creatinine", age_range=(4, 8)).verdict.findings[0].kind
    'age trend'
    """
    if method != "auto" and indirect == (method in DIRECT_METHODS):
        raise InputError(
            f"{option('method', method)} {'cannot go with' if indirect else 'needs'} "
            f"{option('indirect', True)}."
        )
    inputs.check_weights(reading, indirect)
    check_indirect_options(indirect, healthy, illness)
    source = inputs.open_source(data, reading)
    results, ages = results_of(source, routine=indirect), source.reading.age_range
    bands, about_file = inputs.current_intervals(current, test, results), file_findings(results)
    automatic = method == "auto" and not indirect
    estimate: Callable[..., Interval] = direct_interval_of
    if indirect:
        from pedref.indirect.interval import indirect_interval_of as estimate  # slow to load
    fits: dict[str, Interval] = {}
    children, samples, well = {}, {}, read_healthy(healthy, results, by_age=False)
    for sex, rows in list(results.by_sex()):
        with working_on(sex, rows):
            unless = f"A named {option('method')}" if automatic else None
            sample, children[sex] = measured(results, rows, by_age=False, unless=unless)
            own = {"healthy": well.get(sex), "illness": illness} if indirect else {}
            fit = estimate(sample, method, coverage=coverage, side=side, rng=seed, **own)
        fits[sex], samples[sex] = judged_in_context(fit, source, sample, children[sex], about_file), sample

    def of_band(sex: str, places: np.ndarray) -> Interval:
        some, own = samples[sex].part(places), {"illness": illness} if indirect else {}
        fit = estimate(some, method, coverage=coverage, side=side, rng=seed, **own)
        return judged_in_context(fit, source, some, children[sex].iloc[places], [])

    source.notes += wording.by_sex({sex: fit.private_notes for sex, fit in fits.items()})
    limits = {sex: _for_ages(fit, *ages) if ages else fit for sex, fit in fits.items()}
    table = tables.by_sex(
        {sex: tables.interval_table(each, level, results.unit) for sex, each in limits.items()}
    )
    rates = tables.by_sex(
        {sex: _flag_rates(source, fits[sex], rows, bands.get(sex)) for sex, rows in children.items()}
    )
    label = wording.label(analyte or results.analyte, results.unit)
    values = {sex: rows.value.to_numpy() for sex, rows in children.items()}
    histograms = Chart(
        "histogram",
        f"Results for {label}, with the reference limits as lines. Bars of fewer than three are omitted.",
        drawn(lambda: pedref.report.charts.histograms, intervals=fits, values=values, label=label),
        3.2,
    )
    notes, verdict = wording.premises(results, indirect), combined(fits)
    if source.has_ages() and ages is None:
        notes.append(f"All ages are pooled; {option('age_range')} picks a band, and curves follow age.")
    report = Report(
        title=f"Reference interval for {label}",
        source=source,
        headline=wording.headline(verdict),
        troubled=verdict.troubled,
        caution=CAUTION,
        advice=wording.advice(verdict),
        test=analyte or results.analyte,
        label=label,
        cohort=Cohort.of(results, indirect),
        facts={"Method": wording.method(fits, coverage, indirect)},
        decimals=results.decimals,
        notes=[*notes, *wording.notes_of(fits)],
        table=table,
        table_name="limits.csv",
        sections=[
            Section(
                "Limits",
                [f"Beside each limit, in brackets, is its {100 * level:g}% confidence interval."],
                table,
                [histograms],
            ),
            checking.interval_check(fits, label, indirect),
            Section("Flag rates", ["The percentage of this file's results beyond each limit."], rates),
        ],
        methods=[
            *wording.intervals(fits, level, automatic),
            *wording.treatment(results, list(well.values()), illness),
        ],
        findings=[f"{prose.intervals(fits, level, results.decimals, results.unit)} {prose.checks(verdict)}"],
        tables={"flag-rates.csv": rates},
    )
    if bands:
        reviews = {
            sex: interval_review(
                source, fits[sex], partial(of_band, sex), children[sex], bands[sex], level, results.decimals
            )
            for sex in bands
        }
        studied, name = sum(map(len, children.values())), analyte or results.analyte
        report = ReviewFiles(reviews, studied, name, verdict, results.decimals, level).added_to(report)
    return Study(report=report, verdict=verdict, limits=limits, unit=results.unit)


def _for_ages(fit: Interval, first: float, last: float) -> BandInterval:
    """So that scoring and verification keep to these ages."""
    return BandInterval(
        **{each.name: getattr(fit, each.name) for each in fields(Interval)}, age_from=first, age_to=last
    )


def _flag_rates(
    source: Source, interval: Interval, rows: pd.DataFrame, current: pd.DataFrame | None
) -> pd.DataFrame:
    ages = rows.age.to_numpy() if "age" in rows else np.zeros(len(rows))
    flagged = {"new": inputs.flags(rows, interval.reported)}
    if current is not None:
        if "age" not in rows and np.isfinite(current.age_to.iloc[0]):
            raise InputError(
                f"The current intervals depend on age; name the results' ages with {option('age')}."
            )
        banded = source.for_bands(rows.age, current[["age_from", "age_to"]]) if "age" in rows else ages
        flagged["current"] = inputs.flags(rows, tables.band_limits(current, banded))
    return tables.flag_rates(ages, flagged, np.array([0, np.inf])).tail(1).drop(columns="ages")
