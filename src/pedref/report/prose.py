"""The appendix's paragraphs on the data and the results. They name no option, file or column."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pedref.curves import Curve, ModelCurve, TimingCurve
from pedref.files.sexes import NAMES
from pedref.intervals import Interval
from pedref.limits import Verdict
from pedref.report.content import Report
from pedref.report.readable import number
from pedref.report.wording import FAMILIES, joined

# Each completes "n were excluded because". Any other reason is given as the ledger has it.
_BECAUSE = {
    "beyond a reporting limit": "a result was beyond a reporting limit",
    "copy of another row": "they duplicated another record",
    "could not be judged": "no measurement could be assessed",
    "empty row": "they were empty",
    "far older than the rest": "the age was implausibly high",
    "no group": "the group was not recorded",
    "no id": "the child could not be identified",
    "no limits for this sex": "there were no limits for the child's sex",
    "no plausible value": "no measurement was plausible",
    "no usable age": "the age was missing or impossible",
    "no weight": "they had no survey weight",
    "outside the chosen ages": "the child was outside the age range of the study",
    "outside the limits' ages": "there were no limits for the child's age",
    "repeat in the same child": "the child had been tested more than once",
    "result is a code": "the result was a code",
    "result is empty": "there was no result",
    "result is implausible": "the result was a gross outlier",
    "result is in another unit": "the result was in another unit",
    "result is text": "the result was not numerical",
    "sex not known": "the sex was not recorded",
}
_REPEATS = {
    "first": "Only each child's first result was used.",
    "last": "Only each child's last result was used.",
    "none": "Children with more than one result were excluded, as repeat testing suggests illness.",
}
_PARAMETERS = {
    "M": "the median",
    "S": "the spread",
    "L": "the skewness",
    "tau": "the tails",
    "delays": "the delays",
}


def data(report: Report, options: Mapping[str, Any]) -> str:
    source, cohort, lines = report.source, report.cohort, []
    if cohort:
        about = [cohort.size, *([f"aged {cohort.ages}"] if cohort.ages else [])]
        about += [f"with {cohort.reach}"] * bool(cohort.reach)
        subject = f"For {report.label}, we" if report.label else "We"
        when = f"The data were collected {'from' if ' to ' in cohort.period else 'in'} {cohort.period}."
        lines += [f"{subject} analysed {', '.join(about)}.", when * bool(cohort.period), cohort.premise]
    laboratory, analyser = map(options.get, ("laboratory", "analyser"))
    lines += [f"Measurements were made at {laboratory}."] * bool(laboratory)
    lines += [f"The analyser was {analyser}."] * bool(analyser)
    if "born" in source.columns:
        lines.append("Age was calculated from the dates of birth and of sampling.")
    if cohort and cohort.counted == "results" and source.reading.repeats in _REPEATS:
        assumed = "Children were not identified, so each result was taken to be from a different child."
        lines.append(_REPEATS[source.reading.repeats] if "id" in source.columns else assumed)
    if source.reading.weights:
        lines.append(
            "Results were weighted by their survey weights, with no allowance for strata or clusters."
        )
    return " ".join(filter(None, [*lines, _exclusions(report, options)]))


def _exclusions(report: Report, options: Mapping[str, Any]) -> str:
    source = report.source
    left_out, picks = source.ledger.left_out(), {f"not picked by {heading}" for heading in source.picked}
    others = {reason: count for reason, count in left_out.items() if reason not in picks}
    eligible, total = (len(source.ledger.used) + sum(each.values()) for each in (others, left_out))
    where = options.get("where") or []
    criteria = where if isinstance(where, str) else "; ".join(where)
    chosen = f"Of {total:,} records, {eligible:,} met the selection criteria ({criteria}). " * (
        eligible < total
    )
    if not others:
        return f"{chosen}No {'other ' * bool(chosen)}record was excluded."
    counts = [
        f"{count:,} because {_BECAUSE[reason]}" if reason in _BECAUSE else f"{count:,} ({reason})"
        for reason, count in others.items()
    ]
    return f"{chosen}Of {'these' if chosen else f'{total:,} records'}, we excluded {joined(counts)}."


def software(record: Mapping[str, Any]) -> str:
    versions = record["versions"]
    return (
        f"Analyses were made with pedref {versions['pedref']} in Python {versions['python']}, with NumPy "
        f"{versions['numpy']}, SciPy {versions['scipy']} and pandas {versions['pandas']}."
    )


def for_whom(whom: str) -> str:
    """The opening of a sentence on one sex, on a group, or on all."""
    return f"For {NAMES.get(whom, whom)}" if whom else "Overall"


def models(curves: Mapping[str, Curve]) -> str:
    """What was fitted to each sex, or to each of the groups that the keys name."""
    lines = []
    for whom, curve in curves.items():
        line = f"{for_whom(whom)}, the curves cover {curve.axis.describe([curve.age_range])}"
        line += f" and rest on {curve.n:,} results." if curve.n else "."
        if isinstance(curve, ModelCurve) and curve.method in FAMILIES and not isinstance(curve, TimingCurve):
            edf = [f"{edf:.1f} for {_PARAMETERS[name]}" for name, edf in curve.edf.items() if edf]
            line += f" The {FAMILIES[curve.method]} model had effective degrees of freedom of {joined(edf)}."
        lines += [line, *([curve.describe_timing()] if isinstance(curve, TimingCurve) else [])]
    return " ".join(lines)


def intervals(fits: Mapping[str, Interval], level: float, decimals: int, unit: str | None) -> str:
    lines = []
    for sex, fit in fits.items():
        limits = []
        for name, limit in fit.limits.items():
            words = " ".join(filter(None, [f"the {name} limit was", number(limit, decimals), unit]))
            if fit.uncertainty is not None:
                ends = (
                    number(end, decimals) or "unbounded"
                    for end in getattr(fit.confidence_intervals(level), name)
                )
                words += f" ({100 * level:g}% CI {' to '.join(ends)})"
            limits.append(words)
        lines.append(f"{for_whom(sex)}, {joined(limits)}.")
    return " ".join(lines)


def flagged(rates: Mapping[str, pd.DataFrame], kind: str) -> str:
    """The last row of each sex's flag rates, for the limits of this kind."""
    totals = {sex: table.iloc[-1][[f"{kind} low %", f"{kind} high %"]] for sex, table in rates.items()}
    return " ".join(
        (
            f"Of the results{f' from {NAMES[sex]}' * bool(sex)}, {low:.1f}% lay below the limits and "
            f"{high:.1f}% above."
        )
        for sex, (low, high) in totals.items()
        if pd.notna(low)
    )


def checks(verdict: Verdict, subject: str = "the limits") -> str:
    """The verdict, with every reason and every local weakness."""

    def listed(lowering: bool) -> str:
        found = (each for each in verdict.findings if (each.grade != "sound") == lowering)
        return "; ".join(f"in {NAMES[each.sex]}, {each}" if each.sex else str(each) for each in found)

    if verdict.troubled:
        graded = f"The software's checks graded {subject} as {verdict.grade}: {listed(True)}."
    elif verdict.grade == "sound":
        graded = f"The software's checks of {subject} showed no sign of trouble."
    else:
        graded = f"No check of {subject} was made."
    return graded + f" They marked these local weaknesses: {listed(False)}." * bool(listed(False))
