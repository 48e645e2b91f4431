"""Heights, weights and head sizes with their flags and z-scores, from a table of visits."""

from functools import partial
from typing import Any

import pandas as pd

import pedref
from pedref import growth
from pedref.errors import InputError, option, respelt
from pedref.files.growth import read_visits
from pedref.files.headings import HEADINGS
from pedref.files.source import Data, Source
from pedref.files.text import tidy
from pedref.growth import GrowthSettings, count_flags
from pedref.growth.records import HEAD, NOT_JUDGED, OK, UNITS
from pedref.growth.zscores import INDICATORS
from pedref.limits import Verdict
from pedref.measurements.children import completed_unit, describe_completed
from pedref.report import wording
from pedref.report.cohort import Cohort
from pedref.report.content import Chart, Report, Section, drawn, on_axes
from pedref.study import growth_scoring, inputs
from pedref.study.children import working_on
from pedref.study.outcome import Study, command

_CITATIONS = {"harrall": "harrall2024", "daymont": "daymont2017", "shi": "shi2018", "phan": "phan2020"}
_AUTOMATIC = (
    "Each child's measurements were compared with a smooth course of growth, learnt from the data with the "
    "CDC 2000 reference [@kuczmarski2002] as a start. A value was flagged if a recording error "
    "explained it better than growth "
    "did, or if no child could have it. A repeat of the last visit's value was flagged if it was more "
    "probably copied than measured afresh."
)
_REPEATS = (
    "These rates are estimates. Where a child grows less between visits than the rounding hides, a copy "
    "looks like an honest repeat, and is kept if honest repeats are the commoner. So fewer may be flagged."
)
_CALLED = {"height": "height", "weight": "weight", HEAD: "head circumference"}
_TO_DO = (
    "Check the values flagged in private/cleaned.csv against the records, or leave them out of any analysis."
)
_MOST_CHILDREN_DRAWN = 500


@command(
    "clean-growth",
    f"{inputs.CHILDREN} height weight head position height_unit weight_unit head_unit age_range",
)
def clean_growth(
    data: Data,
    *,
    method: str = "auto",
    reference: growth_scoring.GivenReferences = (),
    tail_rule: str | None = None,
    exact_ages: bool = False,
    no_unit_check: bool = False,
    chart: str | None = None,
    **reading: Any,
) -> Study:
    """Flag implausible heights, weights and head sizes, and score the rest: `pedref clean-growth`.

    For z-scores, `reference` is "cdc", a table of L, M and S, a folder of them, or a list of these.

    Examples
    --------
    >>> visits = pd.DataFrame({"id": 1, "sex": "F", "age": [4.0, 5, 6, 7], "height": [101, 108, 45.3, 121]})
    >>> clean_growth(visits).headline
    'Flagged 1 of 4 values, from 1 children. None was changed or removed.'
    """
    references = growth_scoring.read_references(reference, tail_rule)
    usual = [name for role in ("id", "sex", "age", *UNITS, "measure") for name in HEADINGS[role]]
    source = inputs.open_source(data, reading, *usual)
    with respelt("check_units", option("no_unit_check", True)):
        visits = read_visits(source, check_units=not no_unit_check)
        exact_ages = exact_ages or "born" in source.columns
        with working_on("", visits):
            cleaned = growth.clean_growth(
                visits, method=method, check_units=not no_unit_check, exact_ages=exact_ages
            )
    measures = [measure for measure in UNITS if measure in cleaned]
    learnt = GrowthSettings.of(cleaned).summary()[1:] if method == "auto" else []
    scored = growth_scoring.score(cleaned, references, tail_rule, exact_ages) if references else None
    cleaned = scored.visits if scored else cleaned
    whole = None if exact_ages else completed_unit(visits.age.to_numpy())
    if whole and (scored or whole != "years"):
        source.say(describe_completed(whole))
    for measure in measures:
        cleaned[f"{measure}_flag"] = cleaned[f"{measure}_flag"].where(cleaned[f"{measure}_row"] >= 0)
    counts = count_flags(cleaned)
    flagged = counts.drop([OK, *NOT_JUDGED], errors="ignore")
    judged = counts.drop(list(NOT_JUDGED), errors="ignore").to_numpy().sum()
    if not judged:
        raise InputError(f"No value can be judged: {', '.join(counts.index)}.")
    table = _by_row(source, cleaned, measures)
    _account(source, table.filter(["flag", *(f"{measure}_flag" for measure in measures)]))
    # The file of rows has all the file's own columns, so that it can take the file's place.
    added = table.filter(regex="flag$|suggested$|^bmi$|(^|_)z(_from)?$")
    others = source.table.frame.drop(columns=[*source.columns.values(), *added], errors="ignore")
    bars = Chart(
        "flags",
        "The number of measurements flagged, by reason.",
        drawn(lambda: pedref.report.charts.counts, table=flagged, label="Values"),
        1.4 + 0.35 * len(flagged),
    )
    described = (
        _AUTOMATIC
        if method == "auto"
        else (
            f"Values were judged by the method of {method.capitalize()} and colleagues "
            f"[@{_CITATIONS[method]}]."
        )
    )
    if method != "auto" and HEAD in measures:
        described += f" That has no rules for head size, for which pedref's own was used. {_AUTOMATIC}"
        source.say(f"Head size was judged by {option('method', 'auto')}, as {method} has no rules for it.")
    report = Report(
        title="Cleaning of growth records",
        source=source,
        headline=f"Flagged {flagged.to_numpy().sum():,} of {judged:,} values, "
        f"from {visits.id.nunique():,} children. None was changed or removed.",
        notes=[
            f"{measure.capitalize()}: "
            + "; ".join(f"{count:,} {flag}" for flag, count in counts[measure].items() if count)
            + "."
            for measure in measures
        ]
        + (scored.notes if scored else []),
        grade="unchecked",
        advice=[_TO_DO] * bool(len(flagged)),
        label=wording.joined([_CALLED[measure] for measure in measures]),
        cohort=Cohort(
            source, lambda: table.filter(["id", "sex", "age"]).loc[source.ledger.used], counted="records"
        ),
        facts={
            "Method": "Each child's own smooth course of growth"
            if method == "auto"
            else f"That of {method.capitalize()} and colleagues"
        },
        table=table,
        table_name="cleaned.csv",
        table_is_private=True,
        sections=[
            Section(
                "Flags",
                ["Each value's flag is in private/cleaned.csv."],
                counts.reset_index(),
                [bars] if len(flagged) else [],
            ),
            *([Section("What was learnt", [*learnt, _REPEATS])] if learnt else []),
            *([scored.section] if scored else []),
        ],
        methods=[described, *(scored.methods if scored else [])],
        findings=[_findings(counts), *(scored.findings if scored else [])],
        tables={"flags.csv": counts.reset_index()} | ({"zscores.csv": scored.summary} if scored else {}),
        private_columns=pd.concat([others, added], axis="columns"),
        private_charts=_charts(cleaned, measures, chart),
    )
    return Study(report=report, verdict=Verdict())


def _findings(counts: pd.DataFrame) -> str:
    lines = []
    for measure, column in counts.drop(list(NOT_JUDGED), errors="ignore").items():
        reasons = [f"{flag}, {count:,}" for flag, count in column.items() if count and flag != OK]
        if total := column.sum():
            count = total - column.get(OK, 0)
            lines.append(
                (
                    f"Of {total:,} measurements of {_CALLED[measure]}, {count:,} ({count / total:.1%}) "
                    "were flagged"
                )
                + f" ({'; '.join(reasons)})" * bool(reasons)
                + "."
            )
    return " ".join(lines)


def _by_row(source: Source, cleaned: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """A line for each row of the file, in years, centimetres and kilograms."""
    child, parts = ["id", "sex", "age"], {}
    for measure in measures:
        rows = cleaned[cleaned[f"{measure}_row"] >= 0].set_index(f"{measure}_row").rename_axis("row")
        own = [measure, f"{measure}_flag", f"{measure}_suggested"]
        # BMI and weight for height stand beside the weight.
        for name in [name for name, needs in INDICATORS.items() if needs[0] == measure]:
            own += [*(["bmi"] if name == "bmi" else []), f"{name}_z", f"{name}_z_flag", f"{name}_z_from"]
        part = rows.filter([*child, *own])
        decimals = dict.fromkeys(part.select_dtypes(float), 2) | {"age": 4, measure: 3}
        parts[measure] = part.round(decimals)
        parts[measure][part.filter(regex="_z$").columns] += 0.0  # not -0
    if "measurement" not in source.columns:
        first, *rest = parts.values()
        return first.join([part.drop(columns=child) for part in rest])
    for measure, part in parts.items():
        shorter = {f"{measure}_{end}": end for end in ("flag", "suggested", "z", "z_flag", "z_from")}
        parts[measure] = part.rename(columns={measure: "value", **shorter})
        parts[measure].insert(len(child), "measure", measure)
    return pd.concat(parts.values()).sort_index()


def _account(source: Source, flags: pd.DataFrame) -> None:
    """A row is used if any of its values passed."""
    failed = flags[~(flags == OK).any(axis="columns")]
    unjudged = failed.isin(NOT_JUDGED).all(axis="columns")
    source.ledger.leave_out(failed.index[unjudged], "could not be judged")
    source.ledger.leave_out(failed.index[~unjudged], "no plausible value")


def _charts(cleaned: pd.DataFrame, measures: list[str], child: str | None) -> list[Chart]:
    def before_and_after(figure: Any, measure: str) -> None:
        some = cleaned[
            cleaned.id.isin(cleaned.id[cleaned[f"{measure}_flag"] == OK].unique()[:_MOST_CHILDREN_DRAWN])
        ]
        pedref.plots.plot_trajectories(some, measure, axes=list(figure.subplots(1, 2, sharey=True)))

    found = []
    for measure in measures:
        judged = cleaned[f"{measure}_flag"].notna() & ~cleaned[f"{measure}_flag"].isin(NOT_JUDGED)
        if (cleaned[f"{measure}_flag"] == OK).any():
            found.append(
                Chart(measure, "Before and after cleaning.", partial(before_and_after, measure=measure))
            )
        if child and (cleaned.id[judged] == tidy(child)).any():
            found.append(
                Chart(
                    f"child-{measure}",
                    "One child.",
                    on_axes(lambda: pedref.plots.plot_child_record, cleaned, tidy(child), measure),
                )
            )
    if child and not any(chart.name.startswith("child") for chart in found):
        raise InputError(f"{option('chart', child)}: no judged value has that id.")
    return found
