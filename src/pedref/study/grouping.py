"""What a study of curves says about groups of its children, such as Tanner stages or sites."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

import pedref
from pedref.curves import Curve
from pedref.curves.groups import MATTERS, MOST_GROUPS, SPLIT, GroupComparison, group_labels, groups_of
from pedref.errors import InputError, option
from pedref.files.sexes import NAMES
from pedref.files.source import Source
from pedref.files.text import quoted, tidied
from pedref.limits import Finding
from pedref.measurements import Measurements
from pedref.report import prose, tables, wording
from pedref.report.content import Chart, Report, Section, drawn
from pedref.study.children import judged_in_context
from pedref.study.curve_tables import CurveFiles

POOLED, OTHERS = "(all)", "(others)"
_EVIDENCE = (
    "Each group's z-scores on the pooled curve. If that curve suits the group, their mean (shift) is 0 and "
    "their SD is 1. Gap is the group's typical distance, in SDs, from all the children of the same {axis}."
)
_METHOD = (
    "Groups were compared by their z-scores on the pooled curve. A group was split off if its mean or SD "
    f"would move a limit by over {MATTERS} SD, and by more than chance explains, overall or in one of up to "
    "six bands; or if it lay that far from its peers in a stratified analysis of variance. After a split, "
    "each group was fitted on its own."
)
_USE_OWN = "Use each group's own limits in place of the pooled ones, unless a warning below is about them."


def _finding(sex: str, comparison: GroupComparison) -> str:
    return f"{prose.for_whom(sex)}, {comparison.headline.partition(': ')[2]}"


def read_groups(source: Source, column: str) -> pd.Series:
    """Each row's group. A label that few rows have might be a child's own, so those are put together."""
    if not isinstance(column, str):
        raise InputError(f"{option('group')} takes the name of a column, not a {type(column).__name__}.")
    cells = source.column("group", column)
    labels = pd.Series(group_labels(tidied(cells)), cells.index)
    source.leave_out(labels.index[labels.isna()], "no group")
    sizes = labels.value_counts()
    named = sizes.index[sizes >= tables.FEWEST_FOR_A_RATE]
    if not 2 <= len(named) < MOST_GROUPS:
        raise InputError(
            f"{quoted(cells.name)} has {len(named):,} groups of {tables.FEWEST_FOR_A_RATE} children or more; "
            f"{option('group')} needs 2 to {MOST_GROUPS - 1}."
        )
    return labels.where(labels.isin(named), OTHERS)


def compared_groups(
    pooled: Curve,
    source: Source,
    sample: Measurements,
    rows: pd.DataFrame,
    method: str,
    shared: list[Finding],
) -> GroupComparison:
    """`rows` are in the order of `sample`. Each group's curve is judged as the pooled one was."""
    labels = rows.group.to_numpy()
    found = groups_of(pooled, sample, labels, method, analyte=pooled.analyte, sex=pooled.sex, rng=0)
    curves = {
        name: judged_in_context(curve, source, sample.part(labels == name), rows[labels == name], shared)
        for name, curve in found.curves.items()
    }
    return replace(found, curves=curves)


@dataclass(frozen=True, eq=False)
class GroupFiles:
    """Each sex's comparison, and the files of the pooled curves, whose settings the groups' tables share."""

    comparisons: Mapping[str, GroupComparison]
    pooled: CurveFiles

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.comparisons.values() for name in each.curves))

    def _file(self, name: str, sex: str) -> str:
        """Numbered, as a label may be no name for a file."""
        return "-".join(filter(None, [f"group-{self._names.index(name) + 1}", sex])) + ".json"

    def _evidence(self) -> pd.DataFrame:
        parts = {}
        for sex, each in self.comparisons.items():
            table = each.evidence.reset_index()
            table["file"] = [self._file(name, sex) if name in each.curves else "" for name in table.group]
            few = table.children < tables.FEWEST_FOR_A_RATE
            table.loc[few, ["shift", "SD", "gap", "% below", "% above"]] = None
            parts[sex] = table
        return tables.by_sex(parts)

    def added_to(self, report: Report) -> Report:
        """After a split, the groups' limits are the main table, and the pooled ones stay in limits.csv."""
        evidence, comparisons = self._evidence(), self.comparisons
        said = wording.by_sex({sex: [each.headline] for sex, each in comparisons.items()})
        report = replace(
            report,
            headline=" ".join(
                [*said, "The pooled curve is", report.headline[0].lower() + report.headline[1:]]
            ),
            notes=[*report.notes, *wording.by_sex({sex: each.notes for sex, each in comparisons.items()})],
            sections=[
                Section("Groups", [_EVIDENCE.format(axis=self.pooled.axis.name)], evidence),
                *report.sections,
            ],
            methods=[*report.methods, _METHOD],
            findings=[*report.findings, " ".join(_finding(sex, each) for sex, each in comparisons.items())],
            tables={**report.tables, "groups.csv": evidence},
        )
        return self._with_own_limits(report) if self._names else report

    def _with_own_limits(self, report: Report) -> Report:
        files: dict[tuple[str, str], CurveFiles] = {}
        for sex, each in self.comparisons.items():
            own: Mapping[str, Curve] = each.curves if each.decision == SPLIT else {POOLED: each.pooled}
            files |= {(sex, name): replace(self.pooled, curves={sex: curve}) for name, curve in own.items()}
        limits, steps = (
            _stacked({key: getattr(each, table) for key, each in files.items()})
            for table in ("limits", "steps")
        )
        split = {sex: each.curves for sex, each in self.comparisons.items() if each.curves}
        charts = [
            Chart(
                f"groups-{sex}",
                f"The limits of each group of {NAMES[sex]}.",
                drawn(lambda: pedref.report.charts.groups, curves=curves, coverage=self.pooled.coverage),
            )
            for sex, curves in split.items()
        ]
        text = "These are in group-limits.csv, and their steps in group-steps.csv. Later sections are pooled."
        described = [
            f"{prose.models({f'{NAMES[sex]} in group {name}': curve})} {prose.checks(curve.verdict)}"
            for sex, curves in split.items()
            for name, curve in curves.items()
        ]
        cautions = {
            sex: [f"{name}: {curve.verdict}" for name, curve in curves.items() if curve.verdict.troubled]
            for sex, curves in split.items()
        }
        first, *rest = report.sections
        return replace(
            report,
            table=limits,
            table_name="group-limits.csv",
            notes=[*report.notes, *wording.by_sex(cautions)],
            sections=[first, Section("Limits for each group", [text], limits, charts), *rest],
            findings=[*report.findings, *described],
            advice=report.advice
            if any(each.pooled.verdict.grade == "unreliable" for each in self.comparisons.values())
            else [_USE_OWN],
            tables={"limits.csv": report.table, **report.tables, "group-steps.csv": steps},
            more_curves={
                self._file(name, sex): curve
                for sex, curves in split.items()
                for name, curve in curves.items()
            },
        )


def _stacked(parts: Mapping[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([part.assign(group=name) for (_, name), part in parts.items()], ignore_index=True)
    last = [name for name in ("note", "verdict") if name in table]
    order = dict.fromkeys(["sex", "group", *table.columns.drop(last), *last])
    return table[list(order)].fillna(dict.fromkeys(last, ""))
