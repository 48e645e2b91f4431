"""Limits checked against a laboratory's own results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import pedref
from pedref.comparison import verification
from pedref.comparison.verification import Verification
from pedref.comparison.verification_counts import ACCEPTED, DECISIONS, INCONCLUSIVE, REJECTED, RULE_SIZE
from pedref.curves import Curve
from pedref.errors import InputError, option
from pedref.files.results import Results
from pedref.files.sexes import NAMES
from pedref.files.source import Data
from pedref.files.tabulated import require_centiles
from pedref.indirect.curve import indirect_curve_of
from pedref.indirect.interval import indirect_interval_of
from pedref.intervals import Interval
from pedref.limits import Finding, Verdict
from pedref.limits.ages import round_ages, rounded_outward
from pedref.measurements import Measurements
from pedref.measurements.children import centred_ages
from pedref.report import prose, tables, wording
from pedref.report.cohort import Cohort
from pedref.report.content import Chart, Report, Section, drawn
from pedref.study import inputs
from pedref.study.batching import for_each_test
from pedref.study.children import judged_in_context, measured, other_columns, working_on
from pedref.study.outcome import Study, combined, command
from pedref.study.stated import LimitsUsed

_BY_COUNTING = "Healthy children's results were counted against the limits for their {axis} and sex."
# By whether the sample is of just the rule's size.
_RULES = {
    True: "Samples of 20 were judged by the rule of guideline EP28 [@clsi2008]: the limits were "
    "accepted with up "
    "to 2 results outside, and 3 or 4 called for a second round.",
    False: "Extending the 20-sample rule of guideline EP28 [@clsi2008], larger samples were judged by exact "
    "binomial confidence intervals for the share outside, against the bounds for sharing a limit "
    "[@lahti2002]: overall, and in each band of {axis} and sex, allowing for the number of bands. Each band "
    "was also examined for a trend, and for a limit far beyond the results.",
}
_BY_MARGINS = (
    "Local limits were estimated from routine results by an indirect method, which modelled them "
    "as a mixture "
    "of healthy and ill children. Each was compared with the stated limit, within the margin of uncertainty "
    "that a study of 120 children would have [@beck2025]."
)
_BANDS = "The results below and above the limits in each band of {axis}, and in each part of a wide one."
_EVIDENCE = {
    False: "In brackets are the low and high ends of each percentage's 99% confidence interval.",
    True: "In brackets is each limit's margin of uncertainty.",
}
_TO_DO = {
    ACCEPTED: "The limits can be used for children like these. File this report as their verification.",
    INCONCLUSIVE: "Do not adopt the limits yet. Collect more results, and verify them again.",
    REJECTED: (
        "Do not use the limits as they are. Review the method and the population, or establish new limits."
    ),
}
_WEIGH = "Do not adopt the limits until you have judged whether the gaps in the evidence matter clinically."
_MOST_BARS = 6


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
    results, matched = inputs.results_with_limits(source, stated, exact_ages=exact_ages, routine=indirect)
    inputs.check_along_age(results, indirect=indirect)
    children, checks, estimates = {}, {}, {}
    for sex, rows in list(results.by_sex()):
        reference = matched[sex]
        with working_on(sex, rows):
            sample, rows = measured(results, rows, by_age=isinstance(reference, Curve), exact_ages=exact_ages)
            if indirect:
                local = estimates[sex] = judged_in_context(
                    _estimate(reference, sample), source, sample, rows, []
                )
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
    axis, used = results.axis.name, LimitsUsed(limits, stated, test)
    rules = dict.fromkeys(_RULES[check.n == RULE_SIZE] for check in checks.values())
    outcome = Verdict(tuple(found))
    report = Report(
        title=f"Verification of the limits for {wording.label(results.analyte, results.unit)}",
        source=source,
        headline=" ".join([f"{worst.capitalize()}.", *reasons] if any(checks) else reasons)
        + wording.carried(brought),
        troubled=worst != ACCEPTED or brought.troubled,
        gist=" ".join(f"{NAMES[sex].capitalize()}: {check.verdict}." for sex, check in checks.items() if sex)
        + f" The limits are {brought.grade}." * brought.troubled,
        advice=[_WEIGH if indirect and worst == INCONCLUSIVE else _TO_DO[worst]]
        if worst != ACCEPTED or not brought.troubled
        else wording.advice(brought),
        test=results.analyte,
        label=wording.label(results.analyte, results.unit),
        cohort=Cohort.of(results, indirect),
        facts={
            "Limits": used.name,
            "Method": "Comparison with limits estimated from routine results"
            if indirect
            else "Counting healthy children outside the limits",
        },
        decimals=results.decimals,
        notes=[
            *([] if indirect else [wording.all_healthy()]),
            *wording.by_sex({sex: check.notes for sex, check in checks.items()}),
        ],
        table=table,
        table_name="verification.csv",
        sections=[
            Section("Evidence", [_EVIDENCE[indirect]], _readable(table, results.decimals)),
        ],
        late_sections=lambda: [
            *([] if indirect else _by_age(results, children, flags, stated)),
            *(Section("Each band", [_BANDS.format(axis=axis)], each) for each in more.values()),
            used.section({"Local estimates": estimates} if indirect else None),
        ],
        methods=[
            " ".join(
                [
                    f"We verified the existing {used.described}{used.citation}.",
                    _BY_MARGINS if indirect else " ".join([_BY_COUNTING, *rules]).format(axis=axis),
                    *["This was a second round, so anything short of acceptance was a rejection."]
                    * second_round,
                    *wording.censored(results.frame),
                ]
            )
        ],
        findings=[" ".join(_finding(sex, check) for sex, check in checks.items()) + wording.carried(brought)],
        tables=more,
        private_columns=pd.concat(flags).to_frame("flag"),
        private_charts=[] if indirect else [Chart("results", "Each result over the limits.", points)],
    )
    return Study(
        report=report,
        verdict=outcome,
        limits=stated.limits,
        unit=stated.unit,
        verifications=checks,
        run=stated.run,
    )


def _finding(sex: str, check: Verification) -> str:
    outcome = f"{prose.for_whom(sex)}, " + (
        "the verification was inconclusive"
        if check.verdict == INCONCLUSIVE
        else f"the limits were {check.verdict}"
    )
    table = check.evidence
    if "margins" in table:
        counts = table.margins.value_counts()
        return (
            f"{outcome}. Of {len(table)} pairs of limits, {counts.get('agree', 0)} agreed within their "
            "margins, "
            f"{counts.get('overlap', 0)} had only overlapping margins and {counts.get('apart', 0)} lay apart."
        )
    row = table.loc["outside"]
    failed = [] if check.bands is None else check.bands.problem[check.bands.decision != ACCEPTED].tolist()
    return (
        f"{outcome}: {row['count']:,.0f} of {check.n:,} results ({row.percent:.1f}%; 99% confidence interval "
        f"{row.low:.1f}% to {row.high:.1f}%) lay outside them."
    ) + f" They were not accepted in {len(failed)} of the bands examined." * bool(failed)


def _readable(evidence: pd.DataFrame, decimals: int) -> pd.DataFrame:
    names = {"low": "share_percent_ci_low", "high": "share_percent_ci_high", "percent": "share_percent"}
    names |= {"expected": "expected_percent"} | ({"limit": "side"} if "count" in evidence else {})
    names |= {f"{kind}_{end}": f"{kind}_ci_{end}" for kind in ("stated", "local") for end in ("low", "high")}
    places = dict.fromkeys(evidence.filter(regex="^(stated|local)"), max(decimals, 0))
    # The decision is on all the rows together, and would mislead beside each.
    return (
        evidence.drop(columns="decision")
        .round(places | dict.fromkeys(["percent", "low", "high"], 1))
        .rename(columns=names)
    )


def _by_age(
    results: Results, children: Mapping[str, pd.DataFrame], flags: list[pd.Series], stated: inputs.Stated
) -> list[Section]:
    """Bands of round ages, joined until each has enough children for a rate that can be shared."""
    axis, bands = results.axis, {}
    for (sex, rows), flag in zip(children.items(), flags, strict=True):
        ages = (rows.age if "age" in rows else other_columns(results.source, rows.index).age).dropna()
        if len(ages) < tables.FEWEST_FOR_A_RATE:
            continue
        ordered = np.sort(ages)
        first, *inner, last = round_ages(rounded_outward(ordered, axis), axis, rows=_MOST_BARS)
        edges, ordered = [first], ordered + 1e-9
        for edge in inner:
            before, upto = np.searchsorted(ordered, [edges[-1], edge])
            if min(upto - before, len(ages) - upto) >= tables.FEWEST_FOR_A_RATE:
                edges.append(edge)
        rates = tables.flag_rates(
            ages.to_numpy(), {"": flag[ages.index].array}, np.array([*edges, last]), axis
        )
        bands[sex] = rates.iloc[:-1].set_axis(["span", "children", "low", "high"], axis="columns")
        bands[sex]["span"] = bands[sex].span.str.replace(" to ", "\N{EN DASH}")
    if not bands:
        return []
    sides = max(len(each.limits) if isinstance(each, Interval) else 2 for each in stated.limits.values())
    expected = 100 * (1 - stated.coverage) / sides
    draw = drawn(lambda: pedref.report.stated_charts.shares, bands=bands, expected=expected, label=axis.label)
    caption = (
        f"The percentage of results below and above the limits, by {axis.name}. About {expected:.3g}% of "
        "healthy children are expected beyond a limit; in a small band, chance alone moves the bars "
        "far from that."
    )
    return [
        Section(f"Results outside the limits, by {axis.name}", charts=[Chart("by-age", caption, draw, 3.4)])
    ]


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
