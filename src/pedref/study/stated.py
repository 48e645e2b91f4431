"""What a report says of limits that the run was given: where they came from, and what they are."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

import pedref
from pedref.curves import Curve
from pedref.errors import InputError
from pedref.files.sameness import name_of_test
from pedref.files.source import Reading, Source
from pedref.intervals import Interval
from pedref.report import tables, wording
from pedref.report.content import Chart, Section, drawn
from pedref.study.inputs import GivenLimits, Stated
from pedref.study.outcome import Study
from pedref.study.record import LEVEL, earlier_run, is_path

_OPEN_ENDED = 100  # years


@dataclass(frozen=True, eq=False)
class LimitsUsed:
    """`chosen` is the test that was picked from a table of several."""

    given: GivenLimits
    stated: Stated
    chosen: str | None

    @property
    def _first(self) -> Curve | Interval:
        return next(iter(self.stated.limits.values()))

    @cached_property
    def _record(self) -> Mapping:
        return earlier_run(self.given)

    @cached_property
    def test(self) -> str | None:
        """That which the limits are for, if anything says."""
        recorded = self.given.report.test if isinstance(self.given, Study) else self._record.get("test")
        if named := getattr(self._first, "analyte", None) or recorded or self.chosen:
            return str(named)
        if self.stated.tabled and (is_path(self.given) or isinstance(self.given, pd.DataFrame)):
            with suppress(InputError):
                return name_of_test(Source(self.given, Reading()))
        return None

    @property
    def described(self) -> str:
        """Such as "95% limits for ALP (U/L), estimated from 1,200 results"."""
        sizes = [each.n for each in self.stated.limits.values()]
        words = f"{100 * self.stated.coverage:g}% limits"
        words += f" for {wording.label(self.test, self.stated.unit)}" if self.test else ""
        return words + f", estimated from {sum(filter(None, sizes)):,} results" * all(sizes)

    @property
    def name(self) -> str:
        """With their file, and the date of any run that made them."""
        if not is_path(self.given) or not (path := Path(str(self.given))).exists():
            return self.described
        made = f" (the run of {self._record['date']})" if self._record.get("date") else ""
        return f"{self.described}, in {path.resolve().name}{made}"

    @property
    def citation(self) -> str:
        built_in = self._first.method == "published" and "limits" in self.stated.run.options
        return " [@kuczmarski2002]" * (built_in and isinstance(self.given, str))

    def section(self, others: Mapping[str, Mapping[str, Curve | Interval]] | None = None) -> Section:
        """`others` are further limits for the chart, by their name."""
        limits, stated = self.stated.limits, self.stated
        table = tables.by_sex({sex: self._table(each) for sex, each in limits.items()})
        label = wording.label(self.test or "Result", stated.unit)
        sets = {**(others or {}), "Limits used": limits}
        draw = drawn(
            lambda: pedref.report.stated_charts.limits, sets=sets, coverage=stated.coverage, label=label
        )
        caption = f"The existing {self.described}" + "".join(
            f", beside the {name.lower()}" for name in others or {}
        )
        charts = [Chart("limits-used", f"{caption}.", draw, 3.2)] * bool(
            others or isinstance(self._first, Curve)
        )
        return Section("The limits used", [f"{self.name}."], table, charts)

    def _table(self, limits: Curve | Interval) -> pd.DataFrame:
        table = plain_table(limits, self.stated.coverage, self.stated.unit)
        if limits.method in ("steps", "stated"):  # as they were written, and not rounded again
            table[table.filter(["lower", "upper"]).columns] = tables.as_text(table.filter(["lower", "upper"]))
        return table.replace(["inf", "-inf"], "")


def plain_table(limits: Curve | Interval, coverage: float, unit: str | None) -> pd.DataFrame:
    """The limits alone, at round ages or in their own bands."""
    if isinstance(limits, Interval):
        table = tables.interval_table(limits, LEVEL, unit)
    else:
        table = tables.limits_table(limits, coverage, LEVEL)
        if "age_to" in table:
            table["age_to"] = table.age_to.where(table.age_to < _OPEN_ENDED)
    return table.drop(columns=[*table.filter(regex="_ci_|^n$|^verdict$")])
