"""The bias between two methods, from a table of paired results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import pedref
from pedref.comparison import Comparison, bland_altman
from pedref.comparison.compare import comparison_of
from pedref.comparison.comparison import TITLES
from pedref.comparison.pairs import FEWEST_PAIRS, as_pairs
from pedref.errors import option
from pedref.files.analytes import named_in_headings
from pedref.files.headings import HEADINGS
from pedref.files.results import read_column
from pedref.files.sameness import name_of_test, unit_of_results
from pedref.files.source import Data, Source
from pedref.files.table import unit_of
from pedref.files.text import quoted, tidy
from pedref.files.units import is_unit
from pedref.limits import Verdict
from pedref.limits.verdict import GRADES
from pedref.measurements.units import unit_key
from pedref.report import prose, wording
from pedref.report.cohort import Cohort
from pedref.report.content import Chart, Report, Section, drawn, on_axes
from pedref.results import format_number
from pedref.study import checking, inputs
from pedref.study.outcome import Study, command

PAIRS = f"{inputs.TABLE} id unit"
Columns = str | Sequence[str] | None
# Replicates differ by far less than samples do, and one patient's samples need not.
_REPLICATE_SHARE = 0.05
_SMALLEST_GROUP = 5
# By the worst judgement of the bias, the worst first. With no allowance there is none.
_GRADES = {
    "not acceptable": "unreliable",
    "not compared": "doubtful",
    "inconclusive": "doubtful",
    "acceptable": "sound",
    None: "unchecked",
}
_TO_DO = {
    "not acceptable": (
        "Do not use the present limits on the new method. Recalibrate it, or transfer and verify them."
    ),
    "not compared": "Measure samples at the decision levels that lie outside the compared range.",
    "inconclusive": "Compare more samples, above all near the decision levels.",
    "acceptable": "At these levels the present limits can be kept. Verify them on the new method.",
    None: "Decide how much bias would matter at each decision level, and run this again with that allowance.",
}
_IN_DOUBT = "Look into the line's failed checks, at the end of this report, before acting on the bias."


@command("compare", PAIRS)
def compare(
    data: Data,
    *,
    x: Columns = None,
    y: Columns = None,
    method: str = "auto",
    levels: Sequence[float] | None = None,
    allowable: float | None = None,
    allowable_percent: float | None = None,
    sd_x: float | None = None,
    sd_y: float | None = None,
    cv_x: float | None = None,
    cv_y: float | None = None,
    analyte: str | None = None,
    seed: int = 0,
    **reading: Any,
) -> Study:
    """The bias of method y against method x: `pedref compare`. Several columns for one method are replicates.

    Examples
    --------
    >>> old = np.linspace(20, 200, 50)
    >>> simulated = pd.DataFrame({"old": old, "new": np.random.default_rng(1).normal(1.02 * old, 1)})
    >>> compare(simulated, levels=[100], allowable_percent=5).headline
    'Acceptable: the bias is within the allowance at 100.'
    """
    source, comparison, units = compared(data, x, y, method, (sd_x, sd_y), (cv_x, cv_y), seed, reading)
    unlike = len({unit_key(unit) for unit in units if unit}) > 1
    warning = f"x is in {units[0]} and y in {units[1]}, so the bias includes any change of unit."
    table = comparison.table().rename_axis("term").reset_index()
    # Rounded quartiles, so that the report repeats no sample's result.
    quartiles = [float(f"{level:.2g}") for level in np.quantile(comparison.pairs.x, [0.25, 0.5, 0.75])]
    low, high = comparison.compared_range
    inside = [each for each in quartiles if low < each < high] or [float(f"{comparison.pairs.x.mean():.4g}")]
    at = np.unique(inside) if levels is None else np.array(levels)
    allowance: dict[str, Any] = {"allowable": allowable, "allowable_percent": allowable_percent}
    bias = comparison.bias_at(at)
    if judged := any(limit is not None for limit in allowance.values()):
        bias = bias.join(comparison.acceptance(at, **allowance)[["allowable", "verdict"]])
    bias = bias.reset_index()
    verdict, test = comparison.verdict, analyte or test_of(source)
    worst = _worst(bias) if judged else None
    grade = max(_GRADES[worst], verdict.grade, key=GRADES.index)
    shown = bias.drop(columns="standard_error").rename(columns={"low": "bias_ci_low", "high": "bias_ci_high"})
    report = Report(
        title=f"Comparison of {source.columns['y']} with {source.columns['x']}" + f" for {test}" * bool(test),
        source=source,
        headline=_in_doubt(verdict, _judged(bias) if judged else _described(comparison)),
        troubled=verdict.troubled or (judged and worst != "acceptable"),
        grade=grade,
        advice=[_IN_DOUBT] * verdict.troubled + [_TO_DO[worst]],
        test=test,
        label=wording.label(test, None if unlike else units[0]) if test else "",
        cohort=cohort(source, comparison),
        facts=facts(source, comparison),
        notes=[*([warning] if unlike else []), *notes(comparison), *map(_describe_bias, bias.itertuples())],
        table=table,
        table_name="regression.csv",
        sections=[
            Section(
                "Bias",
                [
                    "The bias is the new method's result less the present one's; in brackets is its 95% "
                    "confidence interval."
                ],
                shown.rename(columns={"percent": "bias_percent", "allowable": "allowable bias"}).round(
                    {"bias_percent": 1}
                ),
            ),
            *sections(source, comparison, units, **allowance),
        ],
        methods=[
            *wording.comparison(comparison),
            _bias_method(levels is not None, allowable, allowable_percent),
        ],
        findings=[findings(comparison), _bias_findings(bias)],
        tables={"bias.csv": bias},
        private_columns=residual_columns(source, comparison),
        private_charts=point_charts(comparison),
    )
    return Study(report=report, verdict=verdict, comparison=comparison)


def compared(
    data: Data,
    x: Columns,
    y: Columns,
    method: str,
    sds: tuple[float | None, ...],
    cvs: tuple[float | None, ...],
    seed: int,
    reading: Mapping[str, Any],
) -> tuple[Source, Comparison, tuple[str | None, str | None]]:
    """The regression on a file's pairs, and the units of x and y. A pair with "<x" or ">x" is left out."""
    named = {
        side: [names] if isinstance(names, str) else list(names or ())
        for side, names in {"x": x, "y": y}.items()
    }
    source = inputs.open_source(
        data, reading, *(name for side in named for name in named[side] or HEADINGS[side])
    )
    roles = {
        side: {f"{side}{turn + 1 if turn else ''}": name for turn, name in enumerate([*names] or [""])}
        for side, names in named.items()
    }
    for role, name in (roles["x"] | roles["y"]).items():
        source.column(role, name)
    name_of_test(source)
    columns = {role: read_column(source, role, heading) for role, heading in list(source.columns.items())}
    units = {}
    for role, column in columns.items():
        source.leave_out(column.index[column.below | column.above], "beyond a reporting limit")
        cells, in_heading = column.unit.loc[source.ledger.used], unit_of(source.columns[role])
        if source.reading.unit:  # it picks rows, and does not say that both methods are in that unit
            unit_of_results(source, source.columns[role], cells, "")
            units[role] = in_heading if is_unit(in_heading) else None
        else:
            units[role] = unit_of_results(source, source.columns[role], cells, in_heading)
    old, new = (
        np.column_stack([columns[role].value.loc[source.ledger.used] for role in side])
        for side in roles.values()
    )
    pairs = as_pairs(old, new, _sample_ids(source, old.mean(axis=1)))
    pairs = replace(pairs, rows=source.ledger.used.to_numpy()[pairs.rows], row_name="row")
    return source, comparison_of(pairs, method, sds=sds, cvs=cvs, rng=seed), (units["x"], units["y"])


def _sample_ids(source: Source, levels: np.ndarray) -> pd.Series | None:
    """The ids of replicates in rows: the column that was named, or a usual one whose repeats agree."""
    if source.reading.id:
        return source.ids()
    for heading in filter(None, map(source.usual, ("sample", "id"))):
        ids = source.cells(heading).map(tidy)
        groups = pd.Series(levels, ids.index)[ids != ""].groupby(ids)
        if groups.ngroups < FEWEST_PAIRS or groups.size().max() == 1:
            continue
        if groups.var().mean() <= _REPLICATE_SHARE * levels.var():
            source.column("id", heading)
            return ids
        source.notes.append(
            f"Rows that share a value of {quoted(heading)} differ too much for replicates, so each counts "
            "as a "
            f"sample. {option('id', heading)} averages them."
        )
    return None


def notes(comparison: Comparison) -> list[str]:
    lines = comparison.describe()
    if count := len(comparison.outliers):
        lines.append(f"Possible outliers, kept in the fit: {count}. The file of rows marks them.")
    for name, check in comparison.checks.items():
        if check.matters and check.verdict != "met":
            lines.append(f'The check "{name}" is {check.verdict}. {check.remedy}')
    return lines


def test_of(source: Source) -> str | None:
    """The pairs' test, from a column that names it or from the headings of the results."""
    headings = [heading for role, heading in source.columns.items() if role[0] in "xy"]
    return name_of_test(source) or named_in_headings(headings)


def cohort(source: Source, comparison: Comparison) -> Cohort:
    return Cohort(source, lambda: pd.DataFrame(index=pd.Index(comparison.pairs.rows)), counted="pairs")


def facts(source: Source, comparison: Comparison) -> dict[str, str]:
    span = " to ".join(map(format_number, comparison.shared_range))
    return {
        "Compared": f"{source.columns['y']} (new, y) with {source.columns['x']} (present, x), within {span}",
        "Method": f"{TITLES[comparison.method]} regression",
    }


def findings(comparison: Comparison) -> str:
    terms = [
        f"the {term} was {format_number(row.estimate)}"
        + (f" (95% CI {format_number(row.low)} to {format_number(row.high)})" if "low" in row else "")
        for term, row in comparison.table().iloc[::-1].iterrows()
    ]
    span = " and ".join(map(format_number, comparison.shared_range))
    count = len(comparison.outliers)
    outliers = f"Possible outliers (n = {count}) were kept." if count else "No outlier was found."
    return (
        f"Results of the present method lay between {span}. In the regression, {wording.joined(terms)}. "
        f"{outliers} {prose.checks(comparison.verdict, 'the line')}"
    )


def sections(
    source: Source, comparison: Comparison, units: Sequence[str | None], **allowance: float | None
) -> list[Section]:
    line = comparison.table().rename_axis("term").reset_index()
    line = line.rename(columns={"low": "estimate_ci_low", "high": "estimate_ci_high"})
    labels = tuple(
        wording.label(name, None if unit_of(name) else unit)
        for name, unit in zip(map(source.columns.__getitem__, "xy"), units, strict=True)
    )
    shared = {"comparison": comparison, "labels": labels, "smallest": _SMALLEST_GROUP}
    grouped = (
        f"Each point is the mean of at least {min(_SMALLEST_GROUP, comparison.n)} samples of similar level, "
        "and its bar their SD about the line. Shading gives the 95% confidence band, over the compared range "
        "rounded outward."
    )
    charts = [
        Chart(
            "pairs",
            f"Results of the new method against the present one, with the fitted line. {grouped}",
            drawn(lambda: pedref.report.pair_charts.pairs, **shared),
        ),
        Chart(
            "differences",
            f"Differences between the methods, with the fitted bias. {grouped}",
            drawn(lambda: pedref.report.pair_charts.differences, **shared, **allowance),
            3.4,
        ),
    ]
    text = (
        "y = intercept + slope x. In brackets are 95% confidence intervals. Charts of the single "
        "pairs are in the folder private."
    )
    return [Section("The pairs and their line", [text], line, charts), checking.line_check(comparison)]


def residual_columns(source: Source, comparison: Comparison) -> pd.DataFrame:
    """Replicates in rows each show their sample's residual."""
    outlying, samples = comparison.scatter.outlying, comparison.pairs.sample_of
    columns = {
        "residual": map(format_number, comparison.residuals),
        "note": np.where(outlying, "possible outlier", ""),
    }
    table = pd.DataFrame(columns)
    return (table if samples is None else table.iloc[samples]).set_axis(source.ledger.used)


def point_charts(comparison: Comparison) -> list[Chart]:
    differences = bland_altman(comparison.pairs.x, comparison.pairs.y)
    return [
        Chart(
            "pairs", "The pairs and the line.", on_axes(lambda: pedref.plots.plot_comparison, comparison), 5
        ),
        Chart(
            "residuals", "Distances from the line.", on_axes(lambda: pedref.plots.plot_residuals, comparison)
        ),
        Chart(
            "differences",
            "Differences between the methods.",
            on_axes(lambda: pedref.plots.plot_differences, differences),
        ),
    ]


def _describe_bias(row: tuple) -> str:
    level, bias, low, high = (format_number(getattr(row, name)) for name in ("level", "bias", "low", "high"))
    return f"Bias at {level}: {bias} (95% confidence interval {low} to {high})."


def _in_doubt(verdict: Verdict, conclusion: str) -> str:
    if not verdict.troubled:
        return conclusion
    return f"{conclusion} The line is {verdict.grade}: {'; '.join(verdict.reasons)}."


def _bias_method(chosen: bool, allowable: float | None, percent: float | None) -> str:
    where = "the medical decision levels" if chosen else "the rounded quartiles of the results"
    method = f"The bias was estimated from the line at {where} [@clsi2013]."
    limits = [f"{limit:g}{sign}" for limit, sign in ((allowable, ""), (percent, "%")) if limit is not None]
    if not limits:
        return method
    return (
        f"{method} The allowable bias was {'the greater of ' * (len(limits) > 1)}{wording.joined(limits)}. A "
        "bias was acceptable if its whole confidence interval lay within the allowance, not acceptable if "
        "it lay wholly beyond, and otherwise inconclusive."
    )


def _bias_findings(bias: pd.DataFrame) -> str:
    return " ".join(
        "At {}, the bias was {} (95% CI {} to {})".format(
            *map(format_number, (row.level, row.bias, row.low, row.high))
        )
        + (f", which was {row.verdict}." if "verdict" in bias else ".")
        for row in bias.itertuples()
    )


def _worst(bias: pd.DataFrame) -> str:
    return next(word for word in _GRADES if word and word in set(bias.verdict))


def _judged(bias: pd.DataFrame) -> str:
    worst = _worst(bias)
    where = ", ".join(map(format_number, bias.level[bias.verdict == worst]))
    reasons = {
        "not acceptable": "the bias exceeds the allowance",
        "not compared": "no samples were measured",
        "inconclusive": "these samples cannot show that the bias is within the allowance",
        "acceptable": "the bias is within the allowance",
    }
    return f"{worst.capitalize()}: {reasons[worst]} at {where}."


def _described(comparison: Comparison) -> str:
    ends = comparison.confidence_intervals()
    errors = [
        kind
        for kind, term, none in (("constant", "intercept", 0), ("proportional", "slope", 1))
        if not ends.low[term] <= none <= ends.high[term]
    ]
    found = (
        f"There is {' and '.join(errors)} error"
        if errors
        else "No error is shown, which does not prove agreement"
    )
    allowances = f"{option('allowable')} or {option('allowable_percent')}"
    return f"{found}. To judge whether the bias matters, give {allowances}."
