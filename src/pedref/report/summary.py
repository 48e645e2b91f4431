"""Many tests at a glance: what attention each needs, and in what order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pedref.curves import Curve
from pedref.files.source import Source
from pedref.intervals import Interval
from pedref.report import citations
from pedref.report.content import Report

if TYPE_CHECKING:
    from pedref.comparison import Verification

# The most pressing first, each with the grade that colours it and its words after a count of tests.
ATTENTION = {
    "failed": ("unreliable", "could not be analysed"),
    "rejected": ("unreliable", "had limits rejected"),
    "unreliable": ("unreliable", "gave unreliable limits"),
    "split": ("doubtful", "with a band to split"),
    "change": ("doubtful", "with a band to change"),
    "inconclusive": ("doubtful", "inconclusive"),
    "doubtful": ("doubtful", "doubtful"),
    "too few children": ("unchecked", "with too few children to judge"),
    "not reviewed": ("unchecked", "with no present limits"),
    "unchecked": ("unchecked", "unchecked"),
    "keep": ("sound", "with limits to keep"),
    "accepted": ("sound", "had limits accepted"),
    "sound": ("sound", "sound"),
}
DECISIONS = ("keep", "change", "split", "too few children")
ALTERED = ("change", "split")
_TITLES = {
    "curves": "Reference curves",
    "interval": "Reference intervals",
    "verify": "Verification of the limits",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """One test. One that failed has only its name and `cause`.

    `unreviewed` is True if there were present limits, but none for this test.
    """

    test: str
    cause: str = ""
    folder: str = ""
    unit: str | None = None
    results: int | None = None
    analyte: str = ""
    ages: str = ""
    grade: str = ""
    headline: str = ""
    actions: Sequence[str] = ()
    limits: Mapping[str, Curve | Interval] = field(default_factory=dict)
    coverage: float = 0.95
    review: pd.DataFrame | None = None
    unreviewed: bool = False
    verifications: Mapping[str, "Verification"] = field(default_factory=dict)

    @property
    def lines(self) -> list[str]:
        """What to say of it in a terminal."""
        judged = self.grade != "sound" or not self.actions
        return [*self.actions, *([f"{self.test}: {self.headline}"] if judged and not self.cause else [])]

    @cached_property
    def bands(self) -> Counter[str]:
        """How many of the present bands had each decision."""
        return Counter(() if self.review is None else self.review.decision)

    @cached_property
    def attention(self) -> str:
        """The most pressing thing that is true of it."""
        if self.cause:
            return "failed"
        found = {check.verdict for check in self.verifications.values()}
        # A verification's grade only repeats its decision, unless the limits came with a warning.
        found |= {"not reviewed"} if self.unreviewed else set()
        found |= set() if found and self.grade in ("sound", "unchecked") else {self.grade}
        if "inconclusive" in found and self.grade == "doubtful":
            found.discard("doubtful")
        found |= set(self.bands) - ({"too few children"} if self._mostly_judged else set())
        return min(found, key=list(ATTENTION).index)

    @property
    def _mostly_judged(self) -> bool:
        return 2 * self.bands["too few children"] < self.bands.total()

    @cached_property
    def flagged(self) -> tuple[float, float]:
        """The percentage flagged by the present or stated limits, and once the bands to alter are altered."""
        if self.review is not None and len(rows := self.review.dropna(subset="flagged_before_percent")):
            after = rows.flagged_after_percent.where(rows.decision.isin(ALTERED)).fillna(
                rows.flagged_before_percent
            )
            before, after = (
                np.average(each, weights=rows.children) for each in (rows.flagged_before_percent, after)
            )
            return before, after
        counted = [check for check in self.verifications.values() if check.n and "count" in check.evidence]
        total = sum(check.n or 0 for check in counted)
        return (100 * sum(len(check.outside) for check in counted) / total if total else np.nan), np.nan

    @cached_property
    def weight(self) -> float:
        """Among tests of one kind: the points by which children's flag rates are astray."""
        if self.review is None:
            return float(np.nan_to_num(abs(self.flagged[0] - 100 * (1 - self.coverage))))
        rows = self.review[self.review.decision.isin(ALTERED)]
        # Each tail apart, as fewer low flags do not make up for more high ones.
        tails = (rows[f"{side}_before_percent"] - rows[f"{side}_after_percent"] for side in ("low", "high"))
        moved = rows.children * sum(map(abs, tails))
        return float(moved.sum() / max(self.review.children.sum(), 1))


def ranked(entries: Sequence[Entry]) -> list[Entry]:
    """Changing and splitting rank alike: what counts is how many children they touch."""
    places = {name: at for at, name in enumerate(ATTENTION)}
    places["change"] = places["split"]
    return sorted(entries, key=lambda each: (places[each.attention], -round(each.weight, 6)))


def table(entries: Sequence[Entry]) -> pd.DataFrame:
    """As summary.csv has it."""
    reviewed = any(each.review is not None for each in entries)

    def row(rank: int, entry: Entry) -> dict[str, object]:
        counts = {name.replace(" ", "_"): entry.bands[name] if entry.bands else None for name in DECISIONS}
        before, after = (round(float(each), 1) for each in entry.flagged)
        rates = {"flagged_before_percent": before, "flagged_after_percent": after}
        verified = {"flagged_percent": before} if any(each.verifications for each in entries) else {}
        return {
            "rank": rank,
            "test": entry.test,
            "attention": entry.attention,
            "verdict": entry.grade,
            "results": entry.results,
            "unit": entry.unit or "",
            **(counts | rates if reviewed else verified),
            "folder": entry.folder,
            "message": entry.cause or " ".join([*entry.actions, entry.headline]),
        }

    rows = pd.DataFrame([row(*each) for each in enumerate(entries, 1)], dtype=object)
    return rows.astype({"rank": int} | dict.fromkeys(rows.filter(like="percent"), float))


def headline(entries: Sequence[Entry]) -> str:
    counts = Counter(each.attention for each in entries)
    pressing = sum(count for name, count in counts.items() if ATTENTION[name][0] != "sound")
    parts = "; ".join(f"{counts[name]} {words}" for name, (_, words) in ATTENTION.items() if counts[name])
    tests = f"{len(entries)} test{'s' * (len(entries) > 1)}"
    return f"{pressing or 'None'} of {tests} need{'s' * (pressing <= 1)} attention. In all: {parts}."


def report(
    source: Source,
    command: str,
    entries: Sequence[Entry],
    tables: Mapping[str, pd.DataFrame],
    own: Sequence[Report],
) -> Report:
    """`own` are the tests' reports, whose sources this one cites."""
    grade = ATTENTION[entries[0].attention][0]
    unreviewed = [each.test for each in entries if each.unreviewed]
    return Report(
        title=f"{_TITLES[command]} for {len(entries)} test{'s' * (len(entries) > 1)}",
        source=source,
        headline=headline(entries),
        troubled=grade in ("doubtful", "unreliable"),
        grade=grade,
        caution=own[0].caution,
        notes=[f"The table of present limits has none for {', '.join(unreviewed)}."] if unreviewed else [],
        table=table(entries),
        table_name="summary.csv",
        worded_columns=("message",),
        methods=[
            "Each test was analysed on its own, as its own appendix describes. No allowance was made for the "
            "number of tests.",
            *(each for each in own[0].methods if all(each in other.methods for other in own)),
        ],
        citations=list(
            dict.fromkeys(key for each in own for key in (*each.citations, *citations.keys_in(each.methods)))
        ),
        tables=tables,
    )
