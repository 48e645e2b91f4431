"""The parts of a report, apart from how they are shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from pedref.curves import Curve
from pedref.files.source import Source
from pedref.report.cohort import Cohort
from pedref.report.tables import as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAUTION = "Limits need verification in your own laboratory before clinical use."


@dataclass(frozen=True, eq=False)
class Chart:
    """`draw` fills an empty figure. It is called only when files are written."""

    name: str
    caption: str
    draw: Callable[["Figure"], Any]
    height: float = 3.8

    def file(self, number: int) -> str:
        return f"figure-{number}-{self.name}"


def drawn(find: Callable[[], Callable[..., Any]], **options: Any) -> Callable[["Figure"], Any]:
    """A `Chart.draw` from a function of a figure, which `find` gives only then, as it is slow to load."""
    return lambda figure: find()(figure, **options)


def on_axes(
    find: Callable[[], Callable[..., Any]], *arguments: Any, **options: Any
) -> Callable[["Figure"], Any]:
    """Like `drawn`, for one of the library's plots."""
    return lambda figure: find()(*arguments, **options, ax=figure.subplots())


@dataclass(frozen=True, eq=False)
class Section:
    """One with a `conclusion` is a technical check, and comes last. `grade` colours that conclusion."""

    title: str
    text: Sequence[str] = ()
    table: pd.DataFrame | None = None
    charts: Sequence[Chart] = ()
    conclusion: str = ""
    grade: str = "unchecked"


@dataclass(frozen=True, kw_only=True, eq=False)
class Report:
    """What one command found. All of it can be shared, except the three parts marked private.

    Attributes
    ----------
    headline, troubled, caution, notes
        One plain judgement, whether it is bad news, a standing warning, and what else the reader must know.
    grade, gist
        That which colours the headline, by default the study's; and what follows its first sentence on the
        first screen, if the whole is too long.
    actions, advice
        What to do about it, and what clinicians will notice: a sentence each, for the first screen. The
        advice follows from the grade alone.
    test, label, cohort, facts
        For the first screen: the test's name, that with its unit, the children, and lines such as "Method".
    decimals
        Those of the assay, to which the page gives limits.
    table
        The main table, which is printed and saved as `table_name`.
    table_is_private
        True if it has a line for each row of the input.
    worded_columns
        Those of its columns that hold sentences, which `rerun` does not compare.
    sections, late_sections
        The page's parts, and those that are worked out only if the page is made.
    methods, findings, citations
        Paragraphs for a paper, on the statistics and on what they found. `methods` cite works as
        "[@cole1992]"; `citations` are the keys of any others.
    tables, curves
        Further tables, by the names of their files, and curves to save, by sex.
    review
        The decision on each present band, before its rates are rounded for review.csv.
    more_curves
        Further curves, by the names of their files.
    private_columns, private_charts
        What the file of rows shows beside each row's fate, by row number; and charts of single points.
    """

    title: str
    source: Source
    headline: str
    troubled: bool = False
    caution: str = ""
    notes: Sequence[str] = ()
    actions: Sequence[str] = ()
    grade: str = ""
    gist: str = ""
    advice: Sequence[str] = ()
    test: str | None = None
    label: str = ""
    cohort: Cohort | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    decimals: int | None = None
    table: pd.DataFrame
    table_name: str
    table_is_private: bool = False
    worded_columns: Sequence[str] = ()
    sections: Sequence[Section] = ()
    late_sections: Callable[[], Sequence[Section]] = tuple
    methods: Sequence[str] = ()
    findings: Sequence[str] = ()
    citations: Sequence[str] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    curves: Mapping[str, Curve] = field(default_factory=dict)
    review: pd.DataFrame | None = None
    more_curves: Mapping[str, Curve] = field(default_factory=dict)
    private_columns: pd.DataFrame | None = None
    private_charts: Sequence[Chart] = ()

    @cached_property
    def all_sections(self) -> list[Section]:
        """In the order of the page."""
        return sorted([*self.sections, *self.late_sections()], key=lambda section: bool(section.conclusion))

    @property
    def charts(self) -> list[Chart]:
        """Those that can be shared."""
        return [chart for section in self.all_sections for chart in section.charts]

    @property
    def written_table(self) -> pd.DataFrame:
        """The main table as it is printed. A line for each row of the input keeps its own rounding."""
        return self.table if self.table_is_private else as_text(self.table)

    def rows(self) -> pd.DataFrame:
        """Every row's fate, beside the cells that were read from it."""
        fates, table = self.source.ledger.fates(), self.source.table
        parts = [fates, table.frame[list(dict.fromkeys(self.source.columns.values()))], self.private_columns]
        joined = pd.concat([part.reindex(fates.index) for part in parts if part is not None], axis="columns")
        return joined.reset_index(allow_duplicates=True)
