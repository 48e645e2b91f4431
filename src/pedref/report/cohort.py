"""Whose results were analysed: how many children, of what ages, and when. None of it points to one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from pedref.errors import InputError
from pedref.files.results import Results
from pedref.files.sexes import NAMES
from pedref.files.source import Source
from pedref.inputs import Span
from pedref.limits.ages import rounded_outward
from pedref.measurements.axis import AGE, Axis
from pedref.report.tables import FEWEST_FOR_A_RATE

# Not the calendar module's, which follow the computer's language.
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Cohort:
    """`rows` gives those used, with any of sex, age and id. It is called only if a report is written.

    `counted` is what a row is. "pairs" are of samples, and need not be children's.
    """

    source: Source
    rows: Callable[[], pd.DataFrame]
    axis: Axis = AGE
    counted: str = "results"
    premise: str = ""

    @classmethod
    def of(cls, results: Results, indirect: bool | None = None) -> "Cohort":
        premises = {
            None: "",
            False: "All the children were taken to be healthy.",
            True: "These were routine results, from both healthy and ill children.",
        }
        return cls(results.source, lambda: results.frame, results.axis, premise=premises[indirect])

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return self.rows()

    @cached_property
    def _children(self) -> pd.DataFrame:
        """A row for each child, as far as they can be told apart."""
        rows, heading = self._rows, self.source.usual("id")
        if "id" in rows:
            return rows.drop_duplicates("id")
        if heading and self.counted != "pairs":
            return rows[~self.source.table.frame[heading].loc[rows.index].duplicated()]
        return rows

    @property
    def _few(self) -> bool:
        return len(self._children) < FEWEST_FOR_A_RATE

    @property
    def size(self) -> str:
        """Such as "1,200 results from 1,150 children (600 girls and 550 boys)"."""
        count = _counted(len(self._rows), self.counted[:-1], self.counted)
        if self.counted == "pairs":
            return f"{count} of results"
        children = self._children
        sexes = children.sex.value_counts() if "sex" in children and not self._few else pd.Series()
        each = [_counted(sexes[sex], NAMES[sex][:-1], NAMES[sex]) for sex in "FM" if sexes.get(sex)]
        whom = _counted(len(children), "child", "children")
        return (
            f"{count} from {each[0] if len(each) == 1 and sexes.max() == len(children) else whom}"
        ) + f" ({' and '.join(each)})" * (len(each) > 1)

    @cached_property
    def ages(self) -> str:
        """Rounded outward, as each end is one child's. Empty if they are not known, or too few to share."""
        if self._few or self.counted == "pairs":
            return ""
        ages = self._rows.age if "age" in self._rows and self.axis.is_age else self._glance(Source.ages)
        return AGE.describe([_span(ages, AGE)]) if ages.notna().any() else ""

    @property
    def reach(self) -> str:
        """The span of an axis other than age."""
        if self._few or self.axis.is_age:
            return ""
        return self.axis.describe([_span(self._rows.age, self.axis)])

    @cached_property
    def period(self) -> str:
        """To the month, as a day would be one child's."""
        days = pd.Series() if self._few else self._glance(Source.sampling_days).dropna()
        if days.empty:
            return ""
        ends = (date.fromordinal(int(day)) for day in (days.min(), days.max()))
        return " to ".join(dict.fromkeys(f"{MONTHS[day.month - 1]} {day.year}" for day in ends))

    def _glance(self, read: Callable[[Source], pd.Series]) -> pd.Series:
        with suppress(InputError):
            return read(self.source.glance(self._rows.index))
        return pd.Series(dtype=float)

    def facts(self) -> dict[str, str]:
        """For the top of the page."""
        withheld = f"Not shown for fewer than {FEWEST_FOR_A_RATE} children" * self._few
        undated = (
            "The dates could not be read" if self.source.has("sampled") else "No dates of sampling were read"
        )
        if self.counted == "pairs":
            return {"Samples": self.size, "Period": self.period or withheld or undated}
        ages = "; ".join(filter(None, [self.ages, self.reach])) or withheld or "The file gives no ages"
        return {
            "Children": self.size,
            "Ages": ages,
            "Period": self.period or withheld or undated,
        }


def _span(ages: pd.Series, axis: Axis) -> Span:
    first, last = rounded_outward(np.sort(ages.dropna().to_numpy()), axis)
    if not axis.is_age:
        return first, last
    # To a tenth of a year, except among newborns.
    return float(np.floor(first * 10 + 1e-6) / 10), last if last < 0.2 else float(
        np.ceil(last * 10 - 1e-6) / 10
    )


def _counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
