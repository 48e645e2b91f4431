"""One sex's rows as the library's Measurements, and what the file's other columns say against them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from pedref.curves import Curve
from pedref.curves.groups import screened_within
from pedref.errors import InputError, Quoting
from pedref.files.numbers import CODE, TEXT
from pedref.files.results import Results
from pedref.files.sexes import NAMES
from pedref.files.source import Source
from pedref.intervals import Interval
from pedref.limits import Finding, checks
from pedref.measurements import Measurements, measure
from pedref.measurements.children import copied_rows
from pedref.measurements.reading import CODES, COPIES, GROSS_ERRORS
from pedref.study.progress import announce

Fit = TypeVar("Fit", bound=Curve | Interval)
FATES = {CODES: f"result is {CODE}", COPIES: "copy of another row", GROSS_ERRORS: "result is implausible"}


@contextmanager
def working_on(sex: str, rows: pd.DataFrame) -> Iterator[None]:
    """Announce the work, and say whose results a refusal is about."""
    announce(f"Working on {len(rows):,} results from {NAMES[sex]}...")
    try:
        yield
    except InputError as error:
        raise InputError(f"For {NAMES[sex]}: {error}" if sex else str(error)) from None


def measured(
    results: Results, rows: pd.DataFrame, *, by_age: bool, exact_ages: bool = False, unless: str | None = None
) -> tuple[Measurements, pd.DataFrame]:
    """The measurements, and their rows in the same order. The ledger learns of those left out.

    With `unless`, which says how to keep them, gross errors are left out too.
    """
    source = results.source
    if (
        "age" in rows and "weight" not in rows and not by_age
    ):  # ages tell copies from children who agree by chance
        in_order = rows.sort_values("age", kind="stable")
        copies = in_order.index[copied_rows(in_order.age.to_numpy(), in_order.value.to_numpy())]
        source.leave_out(copies, FATES[COPIES])
        rows = rows.drop(copies)
    ages = rows.age if by_age else None
    sample = measure(
        rows.value,
        age=ages,
        below=rows.below,
        above=rows.above,
        exact_ages=exact_ages,
        unit=results.unit,
        axis=results.axis,
        weights=rows.get("weight"),
        weight_kind="survey" if "weight" in rows else None,
    )
    if unless:
        labels = rows.group.to_numpy()[sample.position] if "group" in rows else None
        sample = sample.screened() if labels is None else screened_within(sample, labels)
    for reason, places in sample.dropped.items():
        source.leave_out(rows.index[places], FATES[reason])
        if reason != COPIES:
            some = ", ".join(f"{value:g} in row {row}" for row, value in rows.value.iloc[places[:5]].items())
            remedy = f" {unless} keeps them." if reason == GROSS_ERRORS else ""
            note = f"Left out as {reason}: {some}{' and others' if len(places) > 5 else ''}.{remedy}"
            whose = NAMES[rows.sex.iloc[0] if "sex" in rows else ""]
            shared = f"Left out as {reason}: {len(places):,} of the results from {whose}.{remedy}"
            source.notes.append(Quoting(note, shared))
    kept = rows.iloc[sample.position]
    return sample, kept.assign(age=sample.age) if by_age else kept


def other_columns(source: Source, rows: pd.Index) -> pd.DataFrame:
    """Age, sex and day of sampling, named or not. Each is missing where it cannot be read."""
    found = pd.DataFrame({"age": np.nan, "sex": None, "day": np.nan}, rows)
    for name, read in {"age": Source.ages, "sex": Source.sexes, "day": Source.sampling_days}.items():
        with suppress(InputError):
            found[name] = read(source.glance(rows))
    return found.assign(sex=found.sex.astype(object).where(found.sex.isin(["F", "M"]), None))


def file_findings(results: Results) -> list[Finding]:
    """What the file as a whole says against its results."""
    left_out, source = results.source.ledger.left_out(), results.source
    unread = sum(left_out.get(f"result is {problem}", 0) for problem in (TEXT, CODE))
    return checks.without_a_number(
        unread, len(source.picked_rows) - unread - left_out.get("result is empty", 0)
    )


def judged_in_context(
    fit: Fit, source: Source, sample: Measurements, rows: pd.DataFrame, shared: list[Finding]
) -> Fit:
    """The fit, with what its results show against the dates, and against any ages and sexes that it pools."""
    some = checks.some_rows(len(sample))
    scores, others = sample.part(some).scores(), other_columns(source, rows.index[some])
    found = checks.drift(others.day.to_numpy(), scores)
    if isinstance(fit, Interval):
        ages = others.age.to_numpy()
        found += checks.age_trend(ages, scores) + [
            replace(each, ages=()) for each in checks.clumps(ages, scores)
        ]
    if "sex" not in rows:
        boys = others.sex.map({"F": 0.0, "M": 1.0}).to_numpy(float)
        found += checks.sex_difference(boys, scores, sample.age[some] if isinstance(fit, Curve) else None)
    return replace(fit, verdict=fit.verdict.adding([*shared, *found]))
