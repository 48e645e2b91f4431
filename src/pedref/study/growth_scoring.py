"""The z-scores that follow cleaning, and what a report says of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pedref.errors import InputError, option
from pedref.files import read_growth_tables
from pedref.files.source import Data
from pedref.files.text import quoted
from pedref.growth import GrowthTable, growth_zscores
from pedref.growth.records import OK
from pedref.growth.references import CDC, CONVENTIONS, FOR_HEIGHT, OTHER, PUBLISHER_OF_RULE, WHO
from pedref.growth.zscores import IMPLAUSIBLE, INDICATORS, OUTSIDE
from pedref.report.content import Section
from pedref.report.wording import joined
from pedref.study.record import is_built_in, is_path

GivenReferences: TypeAlias = Data | Sequence[Data]

_TITLES = {
    "height": "Height",
    "weight": "Weight",
    "bmi": "BMI",
    FOR_HEIGHT: "Weight for height",
    "head": "Head size",
}
_FEWEST_SUMMARISED = 10
_HOW = {
    WHO: "Ages were rounded to days, and z-scores of weight, BMI and weight for length or height were "
    "restricted beyond 3 SD, as WHO does. By WHO's limits a z-score was implausible",
    CDC: "BMI above the 95th centile was scored by CDC's extended method. By CDC's limits a value was "
    "implausible if its modified z-score was",
    OTHER: "Z-scores came from the plain LMS formula, and none was judged for plausibility.",
}
_CALLED = {WHO: "WHO's tables", CDC: "the CDC 2000 reference", OTHER: "the tables given"}
_CITED = {WHO: " [@who2006]", CDC: " [@kuczmarski2002]"}


class Scored(NamedTuple):
    visits: pd.DataFrame
    summary: pd.DataFrame
    section: Section
    notes: list[str]
    methods: list[str]
    findings: list[str]


def read_references(given: GivenReferences, tail_rule: str | None) -> list[str | GrowthTable]:
    found: list[str | GrowthTable] = []
    for each in given if isinstance(given, list | tuple) else [given]:
        if is_built_in(each):
            found.append("cdc")
        elif isinstance(each, str) and each.lower() == "who" and not Path(each).exists():
            raise InputError(
                "WHO's tables are not built in. Download them, and give their folder with "
                f"{option('reference')}."
            )
        elif is_path(each) or isinstance(each, pd.DataFrame):
            found += read_growth_tables(each)
        else:
            raise InputError(f"{option('reference')} takes cdc, a path or a DataFrame, not {quoted(each)}.")
    if tail_rule and not found:
        raise InputError(f"{option('tail_rule')} needs {option('reference')}.")
    return found


def score(
    cleaned: pd.DataFrame, references: list[str | GrowthTable], tail_rule: str | None, exact_ages: bool
) -> Scored:
    visits = growth_zscores(cleaned, references, tail_rule=tail_rule, exact_ages=exact_ages)
    names = [name for name in INDICATORS if f"{name}_z" in visits]
    summary = pd.DataFrame([_summary(visits, name) for name in names])
    notes = [
        f"{row['z-score']}: {row['scored']:,} z-scores"
        + "".join(f"; {row[flag]:,} {flag}" for flag in (IMPLAUSIBLE, OUTSIDE) if row[flag])
        + "."
        for row in summary.to_dict("records")
    ]
    tables = [each for each in references if isinstance(each, GrowthTable)]
    if taken := sorted({each.indicator.replace("_", " ") for each in tables if each.publisher == OTHER}):
        notes.append(f"Tables that are not known as WHO's or CDC's were taken for: {', '.join(taken)}.")
    publishers = list(dict.fromkeys(CDC if isinstance(each, str) else each.publisher for each in references))
    against = ", and otherwise ".join(_CALLED[each] for each in publishers)
    text = [
        f"Values that passed cleaning were scored against {against}.",
        "Weight for height is weight for length under two years. The mean, SD and shares leave out "
        f"implausible scores, and need {_FEWEST_SUMMARISED} others. They are of visits, so a child may count "
        "many times.",
    ]
    methods = [
        (
            f"{'Otherwise they' if place else 'Values that passed'} were scored against "
            f"{_CALLED[publisher]}{_CITED.get(publisher, '')}. "
        )
        + _method(PUBLISHER_OF_RULE[tail_rule or "model"] if publisher == OTHER else publisher, visits)
        for place, publisher in enumerate(publishers)
    ]
    means = [
        f"{row['mean']:.2f} (SD {row['SD']:.2f}) for {'BMI' if name == 'bmi' else _TITLES[name].lower()}"
        for name, row in zip(names, summary.to_dict("records"), strict=True)
        if pd.notna(row["mean"])
    ]
    findings = [f"Over all visits, the mean plausible z-score was {joined(means)}."] * bool(means)
    return Scored(visits, summary, Section("Z-scores", text, summary), notes, methods, findings)


def _summary(visits: pd.DataFrame, name: str) -> dict[str, object]:
    z, flag = visits[f"{name}_z"], visits[f"{name}_z_flag"]
    counts = {"scored": z.count(), **{each: (flag == each).sum() for each in (IMPLAUSIBLE, OUTSIDE)}}
    z = z[flag == OK]
    figures = {
        "mean": z.mean(),
        "SD": z.std(),
        "% under -2": 100 * (z < -2).mean(),
        "% over 2": 100 * (z > 2).mean(),
    }
    shown = {
        key: round(figure, 1 if "%" in key else 2) + 0 if len(z) >= _FEWEST_SUMMARISED else np.nan
        for key, figure in figures.items()
    }
    return {"z-score": _TITLES[name], **counts, **shown}


def _method(publisher: str, visits: pd.DataFrame) -> str:
    conventions = CONVENTIONS[publisher]
    limits = [
        f"under {least} or over {most} for {'BMI' if name == 'bmi' else _TITLES[name].lower()}"
        for name, (least, most) in conventions.plausible.items()
        if f"{name}_z" in visits
    ]
    how = _HOW[publisher] + (f" {'; '.join(limits)}." if limits else "")
    if "position" in visits:
        return (
            f"{how} {conventions.lying_adds} cm was added to a standing height under two years, and taken "
            "from a lying length from two."
        )
    return f"{how} Children were taken to have lain under two years, and to have stood from two."
