"""The technical checks that end a report, each with its conclusion."""

from collections.abc import Mapping

import pandas as pd

import pedref
from pedref.comparison import Comparison, check_assumptions
from pedref.curves import Curve, ModelCurve
from pedref.curves.diagnostics import q_statistics, residuals
from pedref.intervals import Interval
from pedref.report import prose, tables, wording
from pedref.report.content import Chart, Section, drawn
from pedref.study.outcome import combined

_MISFIT = 0.01  # a p-value, low since each sex has four tests
_Q = (
    "If a curve is right, the children's z-scores are standard normal at every {axis}. Each row tests one "
    "part of that. With thousands of children, a misfit may be real and yet too slight to matter."
)
_PARTS = "The parts should add up to the histogram, and the healthy part should account for its main peak."


def methods(curves: Mapping[str, Curve]) -> list[str]:
    axis = next(iter(curves.values())).axis.name
    text = f"The fit was assessed by Q statistics of the z-scores in groups of {axis} [@royston2000]."
    return [text] * any(isinstance(curve, ModelCurve) for curve in curves.values())


def curve_checks(
    curves: Mapping[str, Curve], children: Mapping[str, pd.DataFrame], indirect: bool, seed: int
) -> list[Section]:
    results = {
        sex: q_statistics(
            residuals(
                curve, rows.age, rows.value, below=rows.below, above=rows.above, exact_ages=True, rng=seed
            )
        )
        for (sex, curve), rows in zip(curves.items(), children.values(), strict=True)
        if isinstance(curve, ModelCurve) and not indirect
    }
    if not results:
        return [_general(curves)]
    axis, parts, lines = next(iter(curves.values())).axis.name, {}, {}
    for sex, result in results.items():
        tests = result.tests
        words = tests.p.map(lambda p: "not tested" if pd.isna(p) else "doubtful" if p < _MISFIT else "met")
        shown = tests.round(1).assign(p=tests.p.map(_p_value), conclusion=words)
        parts[sex] = shown.rename_axis("z-scores").reset_index()
        failed = wording.joined(list(tests.index[tests.p < _MISFIT]))
        lines[sex] = [
            f"The z-scores depart from normal in their {failed}, so read the flag rates by {axis}."
            if failed
            else "The z-scores show no sign of misfit."
        ]
    table = tables.by_sex(parts)
    caption = (
        f"Misfit of the z-scores in each {axis} group, as normal deviates. About one in twenty lies outside "
        "the grey band by chance."
    )
    chart = Chart("fit", caption, drawn(lambda: pedref.report.charts.misfit, results=results), 3)
    conclusion = " ".join(wording.by_sex(lines))
    grade = "doubtful" if (table.conclusion == "doubtful").any() else "sound"
    return [
        _general(curves),
        Section("The shape of the fit", [_Q.format(axis=axis)], table, [chart], conclusion, grade),
    ]


def interval_check(fits: Mapping[str, Interval], label: str, indirect: bool) -> Section:
    parts = drawn(lambda: pedref.report.charts.indirect_fits, intervals=fits, label=label)
    caption = f"Routine results for {label}, the parts fitted to them, and the reference limits (dotted)."
    return _general(fits, _PARTS, Chart("fit", caption, parts, 3.2)) if indirect else _general(fits)


def line_check(comparison: Comparison) -> Section:
    title = "The line's assumptions"
    if not comparison.checks:
        return Section(title, conclusion="The pairs are too few to check the line.", grade="doubtful")
    checks = comparison.checks
    table = check_assumptions(comparison).table().rename_axis("assumption")
    # Their evidence would name rows.
    table.loc["no outliers", "evidence"] = f"{checks['no outliers'].statistic} by generalised ESD"
    table.loc["no dominant pair", "evidence"] = f"Cook's distance {checks['no dominant pair'].statistic:.2f}"
    table["verdict"] = table.verdict.where(table.pop("matters") == "yes", "not needed")
    failed = {name: check for name, check in checks.items() if check.matters and check.verdict != "met"}
    conclusion = " ".join(
        f'"{name.capitalize()}" is {check.verdict}. {check.remedy}' for name, check in failed.items()
    )
    return Section(
        title,
        ["An assumption is not needed if this regression does not rely on it."],
        table.rename(columns={"verdict": "conclusion"}).reset_index(),
        conclusion=conclusion or "Every assumption that this regression relies on is met.",
        grade="doubtful" if failed else "sound",
    )


def _general(fits: Mapping[str, Curve | Interval], text: str = "", *charts: Chart) -> Section:
    verdict = combined(fits)
    caveat = "No check can reveal illness or bias that leaves the results looking healthy."
    return Section(
        "The results and the limits",
        [f"{text} {caveat}".strip()],
        charts=charts,
        conclusion=prose.checks(verdict),
        grade=verdict.grade,
    )


def _p_value(p: float) -> str:
    return "" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
