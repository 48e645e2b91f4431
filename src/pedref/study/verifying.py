"""Limits checked against a laboratory's own results."""

from typing import Any

import pandas as pd

import pedref
from pedref.comparison import verification
from pedref.comparison.verification import Verification
from pedref.comparison.verification_counts import ACCEPTED, DECISIONS, REJECTED
from pedref.curves import Curve
from pedref.errors import InputError, option
from pedref.files.source import Data
from pedref.files.tabulated import require_centiles
from pedref.indirect.curve import indirect_curve_of
from pedref.indirect.interval import indirect_interval_of
from pedref.intervals import Interval
from pedref.limits import Finding, Verdict
from pedref.measurements import Measurements
from pedref.measurements.children import centred_ages
from pedref.report import tables, wording
from pedref.report.content import Chart, Report, Section, drawn
from pedref.study import inputs
from pedref.study.batching import for_each_test
from pedref.study.children import judged_in_context, measured, other_columns, working_on
from pedref.study.outcome import Study, combined, command

_BY_COUNTING = (
    "Healthy children's results were counted against the limits for their {axis} and sex. Twenty are judged "
    "by the rule of CLSI EP28: up to 2 outside are accepted, and 3 or 4 call for a second round. Larger "
    "samples are judged by binomial confidence intervals for the share outside: overall, and in each band of "
    "{axis} and sex, allowing for the number of bands. Each band was also examined for a trend, and for a "
    "limit far beyond the results."
)
_BY_MARGINS = (
    "Limits were estimated from routine results by the indirect method. Each was compared with the stated "
    "limit, within the margin of uncertainty that a study of 120 children would have."
)


_BANDS = "The results below and above the limits in each band of {axis}, and in each part of a wide one."


@for_each_test
@command("verify", f"{inputs.RESULTS} {inputs.AXIS} repeats")
def verify(
    limits: inputs.GivenLimits,
    data: Data,
    *,
    indirect: bool = False,
    coverage: float | None = None,
    test: str | None = None,
    second_round: bool = False,
    exact_ages: bool = False,
    **reading: Any,
) -> Study:
    """Check limits against healthy children's results, or with `indirect` routine ones: `pedref verify`.

    The study's verdict is doubtful if the check is inconclusive, and unreliable if it rejects the limits.

    Examples
    --------
    >>> verify(Interval(lower=27, upper=54), pd.DataFrame({"value": range(30, 50)})).headline
    'Accepted: 20 of 20 results are inside the limits.'
    """
    if indirect and second_round:
        raise InputError(
            f"{option('second_round', True)} applies to healthy children's results, not to "
            f"{option('indirect', True)}."
        )
    source = inputs.open_source(data, reading)
    stated = inputs.read_limits(limits, coverage, test, source)
    if indirect:
        require_centiles(stated.limits, "verify them on routine results")
    results, matched = inputs.results_with_limits(source, stated, exact_ages=exact_ages)
    inputs.check_along_age(results, indirect=indirect)
    children, checks = {}, {}
    for sex, rows in list(results.by_sex()):
        reference = matched[sex]
        with working_on(sex, rows):
            sample, rows = measured(results, rows, by_age=isinstance(reference, Curve), exact_ages=exact_ages)
            if indirect:
                local = judged_in_context(_estimate(reference, sample), source, sample, rows, [])
                by_age = stated.coverage if isinstance(reference, Curve) else None
                checks[sex] = verification.verify(reference, local, coverage=by_age)
            else:
                others = other_columns(source, rows.index)
                ages = (
                    sample.age
                    if isinstance(reference, Curve)
                    else centred_ages(others.age.to_numpy(), exact_ages)[0]
                )
                checks[sex] = verification.verify_by_counting(
                    reference, sample, ages, others.sex.to_numpy(), stated.coverage, second_round
                )
        children[sex] = rows
    table = tables.by_sex({sex: _evidence(check) for sex, check in checks.items()})
    bands = {
        sex: check.bands for sex, check in checks.items() if check.bands is not None and len(check.bands) > 1
    }
    more = (
        {
            "bands.csv": pd.concat(
                [each.replace({"sex": {"all": sex or "all"}}) for sex, each in bands.items()],
                ignore_index=True,
            )
        }
        if bands
        else {}
    )
    worst = min((check.verdict for check in checks.values()), key=DECISIONS.index)
    reasons = wording.by_sex({sex: check.summary()[:1] for sex, check in checks.items()})
    brought = combined({sex: matched[sex] for sex in checks})
    found = [each for each in brought.findings if each.grade != "unchecked"]
    if worst != ACCEPTED:
        found.append(Finding("not verified", "unreliable" if worst == REJECTED else "doubtful"))
    points = drawn(lambda: pedref.report.charts.against_limits, references=matched, children=children)
    flags = [
        pd.Series(inputs.flags(rows, inputs.limits_for(matched[sex], rows, stated.coverage)), rows.index)
        for sex, rows in children.items()
    ]
    axis = results.axis.name
    report = Report(
        title=f"Verification of the limits for {wording.label(results.analyte, results.unit)}",
        source=source,
        headline=" ".join([f"{worst.capitalize()}.", *reasons] if any(checks) else reasons)
        + wording.carried(brought),
        troubled=worst != ACCEPTED or brought.troubled,
        notes=[
            *([] if indirect else [wording.all_healthy()]),
            *wording.by_sex({sex: check.notes for sex, check in checks.items()}),
        ],
        table=table,
        table_name="verification.csv",
        sections=[
            Section("Evidence", table=table),
            *(Section("Each band", [_BANDS.format(axis=axis)], each) for each in more.values()),
        ],
        methods=[
            *wording.censored(results.frame),
            _BY_MARGINS if indirect else _BY_COUNTING.format(axis=axis),
        ],
        citations=["beck2025"] if indirect else [],
        tables=more,
        private_columns=pd.concat(flags).to_frame("flag"),
        private_charts=[] if indirect else [Chart("results", "Each result over the limits.", points)],
    )
    return Study(
        report=report,
        verdict=Verdict(tuple(found)),
        limits=stated.limits,
        unit=stated.unit,
        verifications=checks,
        run=stated.run,
    )


def _estimate(reference: Curve | Interval, sample: Measurements) -> Curve | Interval:
    if isinstance(reference, Curve):
        return indirect_curve_of(sample, analyte=None, sex=None)
    return indirect_interval_of(sample, "auto", coverage=reference.coverage, side=reference.side)


def _evidence(check: Verification) -> pd.DataFrame:
    table = check.table()
    return (
        table.rename_axis([name or "limit" for name in table.index.names])
        .reset_index(allow_duplicates=True)
        .assign(decision=check.verdict)
    )
