"""Each result's limits, centile, z-score and flag."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

import pedref
from pedref.curves import Curve, DistributionCurve
from pedref.errors import InputError, option
from pedref.files.ledger import USED
from pedref.files.references import Reference
from pedref.files.results import Results
from pedref.files.sizes import size_named
from pedref.files.source import Data
from pedref.files.text import map_cells, tidied, tidy, words_of
from pedref.growth.references import OTHER, SKEWED, GrowthTable, check_tails_agree
from pedref.intervals import Interval
from pedref.limits.reportable import FLAGS, HIGH, LOW, UNKNOWN
from pedref.measurements.children import completed_unit
from pedref.measurements.ends import find_codes
from pedref.measurements.reading import CODES
from pedref.measurements.tally import Tally
from pedref.report import wording
from pedref.report.cohort import Cohort
from pedref.report.content import CAUTION, Chart, Report, Section, drawn
from pedref.study import inputs
from pedref.study.children import FATES
from pedref.study.outcome import Study, combined, command
from pedref.study.progress import announce
from pedref.study.stated import LimitsUsed

_RULES = {
    "who": "Beyond 3 SD, z-scores were restricted as WHO restricts them.",
    "cdc-bmi": "BMI above the 95th centile was scored by CDC's extended method.",
}
_FLAG_WORDS = {
    LOW: "lay below the limits",
    "within": "lay within the limits",
    HIGH: "lay above the limits",
    UNKNOWN: "could not be classified",
}


@command("score", f"{inputs.RESULTS} {inputs.AXIS}")
def score(
    limits: inputs.GivenLimits,
    data: Data,
    *,
    coverage: float | None = None,
    test: str | None = None,
    tail_rule: str | None = None,
    chart: str | None = None,
    **reading: Any,
) -> Study:
    """Each result's limits, centile, z-score and flag: `pedref score`. Ages are taken as exact.

    `limits` may also name a CDC reference: "cdc-height", "cdc-weight", "cdc-bmi" or "cdc-head". WHO's and
    CDC's tables are scored by their own rules for the far tails; `tail_rule` sets that of any table of L, M
    and S.

    Examples
    --------
    >>> score(Interval(lower=0, upper=36), pd.DataFrame({"value": ["<10", 40]})).table().flag.tolist()
    ['within', 'high']
    """
    source = inputs.open_source(data, reading | {"repeats": "all"})
    stated = inputs.read_limits(limits, coverage, test, source)
    if tail_rule is not None:
        stated = stated._replace(
            limits={sex: _with_rule(each, tail_rule) for sex, each in stated.limits.items()}
        )
    results, matched = inputs.results_with_limits(source, stated, exact_ages=True, ids=True)
    if tail_rule is None and stated.tabled:
        _check_tails(results, matched)
    announce(f"Scoring {len(source.ledger.used):,} results...")
    whole = _read_for_scoring(results)
    scores = pd.concat([_scores(matched[sex], rows, stated.coverage) for sex, rows in results.by_sex()])
    counts, verdict = scores.flag.value_counts(sort=False), combined(matched)
    scored, added = len(scores), [name for name in scores if not name.endswith("_sign")]
    table = _lines(results, scores)
    summary = counts.rename_axis("flag").reset_index(name="results")
    unknown = f" Cannot tell: {counts[UNKNOWN]:,}." if counts[UNKNOWN] else ""
    rules = sorted(
        {_RULES[rule] for each in matched.values() if (rule := getattr(each, "tail_rule", None)) in _RULES}
    )
    source.said += rules
    used = LimitsUsed(limits, stated, test)
    shares = wording.joined(
        [f"{count:,} ({count / scored:.1%}) {_FLAG_WORDS[flag]}" for flag, count in counts.items() if count]
    )
    report = Report(
        title=f"Scores for {wording.label(results.analyte, results.unit)}",
        source=source,
        headline=f"Scored: {scored:,}. Low: {counts[LOW]:,}. High: {counts[HIGH]:,}.{unknown}"
        + wording.carried(verdict),
        troubled=verdict.troubled,
        caution=CAUTION,
        grade=verdict.grade if verdict.troubled else "unchecked",
        advice=["Do not act on these flags until the limits are put right."]
        if verdict.troubled
        else ["Review the results that are flagged in private/scores.csv."]
        * bool(counts[LOW] + counts[HIGH] + counts[UNKNOWN]),
        test=results.analyte,
        label=wording.label(results.analyte, results.unit),
        cohort=Cohort.of(results),
        facts={
            "Limits": used.name,
            "Method": f"Each result against the limits for its {results.axis.name} and sex",
        },
        decimals=results.decimals,
        late_sections=lambda: [used.section()],
        findings=[f"Of {scored:,} results, {shares}.{wording.carried(verdict)}"],
        notes=[f"Ages are whole {whole}, and were taken as exact; dates would give finer ones."]
        if whole
        else [],
        table=table,
        table_name="scores.csv",
        table_is_private=True,
        sections=[Section("Flags", ["Each result's score is in private/scores.csv."], summary)],
        methods=[
            f"We used the existing {used.described}{used.citation}. Each result was compared with the "
            "limits for "
            f"the child's {results.axis.name} and sex, and a result equal to a limit was counted as "
            "within it." + " Centiles and z-scores were read from the reference curves, which were not "
            "extrapolated; for a "
            "result beyond a reporting limit they are bounds." * ("z" in added),
            *rules,
        ],
        private_columns=table[added],
        private_charts=[_patient_chart(chart, results, matched)] if chart else [],
    )
    return Study(report=report, verdict=verdict, limits=stated.limits, unit=stated.unit, run=stated.run)


def _with_rule(reference: Curve | Interval, tail_rule: str) -> Curve:
    if not isinstance(reference, DistributionCurve) or reference.method != "published":
        raise InputError(f"{option('tail_rule')} is for a published table of L, M and S; leave it out.")
    return replace(reference, tail_rule=tail_rule)


def _check_tails(results: Results, limits: Reference) -> None:
    """A table of weight or BMI from an unknown publisher may or may not be meant for WHO's rule."""
    size = size_named(results.analyte)
    called_so = (
        results.unit == "kg" or "bmi" in words_of(results.analyte) or (size and size.measure == "weight")
    )
    for sex, rows in results.by_sex():
        curve = limits[sex]
        if isinstance(curve, DistributionCurve) and curve.method == "published":
            ages = np.linspace(*curve.age_range, 200)
            each = curve.distribution(ages)
            table = GrowthTable(ages, each.L, each.M, each.S).identified()
            if (
                table.publisher == OTHER
                and curve.tail_rule == "model"
                and (called_so or table.indicator in SKEWED)
            ):
                check_tails_agree(curve.distribution(rows.age), rows.value.to_numpy(), "L, M and S")


def _read_for_scoring(results: Results) -> str | None:
    """Leave out codes, and give the unit of which all ages are whole numbers, if there is one."""
    frame = results.frame
    # A patient's 0 may be the very result that matters, so it is scored.
    codes = [code for code in find_codes(Tally.of(frame.value.to_numpy())) if code < 0]
    results.source.leave_out(frame.index[frame.value.isin(codes)], FATES[CODES])
    return completed_unit(frame.age.to_numpy()) if "age" in frame and results.axis.is_age else None


def _lines(results: Results, scores: pd.DataFrame) -> pd.DataFrame:
    """A line for each row that was picked. One that has no score keeps its place, with the reason.

    The columns of `scores` are moved into it, as millions of rows are too many to hold twice.
    """
    source, rows = results.source, results.frame
    fates = source.ledger.fates()
    fates = fates if len(fates) == len(source.picked_rows) else fates.loc[source.picked_rows]
    table = pd.DataFrame(index=fates.index)
    if "id" in source.columns:
        table["id"] = tidied(source.table.frame[source.columns["id"]].loc[fates.index])
    rows = rows.filter(["sex", "age"]).round(4).assign(value=rows.value, value_sign=_signs(rows))
    for part in (rows, scores):
        places = np.full(fates.index[-1] + 1, -1)
        places[part.index] = np.arange(len(part))
        places = places[fates.index]
        for name in list(part):
            fill = 0 if name.endswith("_sign") else None
            table[name] = part.pop(name).array.take(places, allow_fill=True, fill_value=fill)
    for name in table.filter(like="_sign"):
        table[name.removesuffix("_sign")] = _signed(table[name.removesuffix("_sign")], table.pop(name))
    labels = [*FLAGS, *(f"not scored: {fate}" for fate in fates.cat.categories)]
    flags = pd.Categorical.from_codes(
        np.where(fates == USED, table.flag.cat.codes, len(FLAGS) + fates.cat.codes), labels
    )
    return table.assign(flag=flags.remove_unused_categories()).rename(columns={"age": results.axis.heading})


def _signed(numbers: pd.Series, signs: pd.Series) -> pd.Series | pd.Categorical:
    """The numbers, as text with "<" or ">" where `signs` is negative or positive."""
    if not signs.any():
        return numbers
    codes, different = pd.factorize(numbers.to_numpy())
    cells = pd.Series([cell for each in different.tolist() for cell in (f"<{each:g}", each, f">{each:g}")])
    places, labels = cells.factorize()
    codes = np.where(codes < 0, -1, places[3 * codes + signs.to_numpy() + 1])
    return pd.Categorical.from_codes(codes, labels)


def _signs(rows: pd.DataFrame) -> np.ndarray:
    return rows.above.to_numpy(np.int8) - rows.below.to_numpy(np.int8)


def _scores(reference: Curve | Interval, rows: pd.DataFrame, coverage: float) -> pd.DataFrame:
    """Beside each column of numbers stands one of their signs, -1 for "<" and 1 for ">"."""
    limits = inputs.limits_for(reference, rows, coverage)
    numbers = np.where(np.isinf(limits.numbers), np.nan, limits.numbers)
    scores = pd.DataFrame(numbers, rows.index, ["lower", "upper"])
    scores["lower_sign"], scores["upper_sign"] = limits.signs.T
    if isinstance(reference, Curve) and reference.method not in ("steps", "table"):
        values, signs = rows.value.to_numpy(), _signs(rows)
        if (floor := reference.measuring_range[0]) is not None and not reference.transferred:
            # A number at or beneath the floor may stand for anything lower.
            values, signs = np.maximum(values, floor), signs - ((values <= floor) & (signs == 0))
        z = reference.zscore(rows.age, values)
        scores["centile"], scores["z"] = (each.round(2) + 0.0 for each in (100 * ndtr(z), z))
        scores["centile_sign"] = scores["z_sign"] = signs
    scores["flag"] = inputs.flags(rows, limits)
    if "age" in rows and any(finding.ages for finding in reference.verdict.findings):
        scores["note"] = map_cells(rows.age.round(3), reference.verdict.marks)
    return scores


def _patient_chart(patient: str, results: Results, limits: Reference) -> Chart:
    if "id" not in results.frame:
        raise InputError(f"{option('chart')} needs the column of ids; name it with {option('id')}.")
    own = {sex: found for sex, rows in results.by_sex() if len(found := rows[rows.id == tidy(patient)])}
    if not own:
        raise InputError(f"{option('chart', patient)}: no scored result has that id.")
    return Chart(
        "child",
        "One child's results.",
        drawn(lambda: pedref.report.charts.against_limits, references=limits, children=own, joined=True),
    )
