"""What every study returns, and the course that they share."""

import inspect
import json
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import wraps
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec

import pandas as pd

import pedref.report
from pedref.curves import Curve, GroupComparison
from pedref.errors import InputError, PedrefWarning, Quoting, option, shareable
from pedref.files.folders import whole_folder
from pedref.files.writing import write_csv
from pedref.intervals import Interval
from pedref.limits import Verdict
from pedref.report.content import Report
from pedref.report.tables import as_text
from pedref.results import Result
from pedref.study import record as records
from pedref.study.notebook import notebook
from pedref.study.progress import announce
from pedref.study.sharing import shown_conditions
from pedref.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pedref.comparison import Comparison, Verification
    from pedref.report.documents import Figures

Options = ParamSpec("Options")
# Every command takes these, which only head its report.
HEADING = ("laboratory", "analyser")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Study(Result):
    """What one of `pedref.study`'s functions found. In a notebook it shows as its report.

    Attributes
    ----------
    verdict : Verdict
        On the limits made or used, or on the comparison. Each finding names its `sex`, if it has one.
    limits : mapping
        The Curve or Interval that was made or used, for "F" and "M", or under "" for both.
    unit : str or None
        That of the limits.
    comparison : Comparison or None
        The line between two methods. Its rows are numbered as the file's are.
    verifications : mapping
        What `verify` found, by sex.
    groups : mapping
        With `group`, each sex's `GroupComparison`, which has any groups' own curves.
    changed, edited : tuple of str
        After `rerun`, the tables that differ from the record, and the files that were altered after the run.
    """

    report: Report
    verdict: Verdict
    limits: Mapping[str, Curve | Interval] = field(default_factory=dict)
    unit: str | None = None
    comparison: "Comparison | None" = None
    verifications: Mapping[str, "Verification"] = field(default_factory=dict)
    groups: Mapping[str, GroupComparison] = field(default_factory=dict)
    changed: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    run: records.Run = field(default_factory=records.Run)

    @property
    def headline(self) -> str:
        """The conclusion, in a sentence or two."""
        return self.report.headline

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that `save` writes, such as "steps", by the name of its file."""
        named = {
            self.report.table_name: self.report.table,
            **self.report.tables,
            "rows.csv": self.report.rows(),
        }
        return {Path(name).stem: table.copy() for name, table in named.items()}

    def table(self) -> pd.DataFrame:
        """The table that the command prints."""
        return self.report.table.copy()

    def notes(self) -> list[str]:
        """What was done and what the reader must know. Some of it may quote single results."""
        source = self.report.source
        return list(dict.fromkeys([source.ledger.summary(), *source.said, *source.notes, *self.report.notes]))

    def _private_notes(self) -> list[str]:
        return [note for note in self.notes() if shareable(note) != note]

    def figures(self) -> dict[str, "Figure"]:
        """The report's charts, drawn afresh, by the names of their files. They show no single child."""
        return {
            chart.file(number): pedref.report.figures.as_figure(chart)
            for number, chart in enumerate(self.report.charts, 1)
        }

    def summary(self) -> list[str]:
        return [self.report.title, self.headline, *self.report.actions, *self.notes()]

    def __repr__(self) -> str:
        return "\n".join([*self.summary(), self.report.written_table.to_string(index=False, max_rows=60)])

    def _page(self, record: Mapping[str, Any], figures: "Figures | None" = None) -> str:
        """Only a page that is being saved is given its `figures`."""
        return pedref.report.documents.page(self.report, record, figures)

    def _repr_html_(self) -> str:
        page = self._page(records.settings(self.run))
        title, style = escape(self.report.title), "width: 100%; height: 40em; border: 1px solid #ddd"
        private = "".join(f"<p>{escape(note)}</p>" for note in self._private_notes())
        return f'{private}<iframe title="{title}" sandbox style="{style}" srcdoc="{escape(page)}"></iframe>'

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the tables, report, figures, appendix, notebook and record, as the command's --out does.

        The folder appears whole or not at all. Inputs that were not files are kept in its `private` folder.
        """
        target = Path(folder)
        records.check_destination(target, self.run.inputs, overwrite)
        try:
            with whole_folder(target) as draft:
                self._write(draft, target)
                # Again, as writing leaves time for the folder to change.
                records.check_destination(target, self.run.inputs, overwrite, draft)
        except OSError as error:
            raise OSError(f"Cannot write to {folder}: {error.strerror}") from None

    def _write(self, draft: Path, target: Path) -> None:
        report, private = self.report, records.private_folder(draft)
        announce("Writing the tables...")
        record = records.make_record(self.run, report, self.limits, draft, target)
        write_csv(private / "rows.csv", report.rows())
        write_csv((private if report.table_is_private else draft) / report.table_name, report.written_table)
        for name, table in report.tables.items():
            write_csv(draft / name, as_text(table))
        records.save_curves(report.curves, draft)
        for name, curve in report.more_curves.items():
            curve.save(draft / name)
        announce("Drawing the report...")
        for chart in report.private_charts:
            (private / f"{chart.name}.png").write_bytes(pedref.report.figures.as_png(chart))
        documents = pedref.report.documents
        figures = documents.figures(report)
        for drawing in figures.values():
            (draft / "figures").mkdir(exist_ok=True)
            (draft / "figures" / f"{drawing.name}.svg").write_bytes(drawing.svg)
        texts = {
            "report.html": self._page(record, figures),
            "methods.md": documents.appendix(report, record, figures),
            "references.bib": documents.bibtex(report),
            records.NOTEBOOK: notebook(record),
        }
        if quoting := self._private_notes():
            texts[records.PRIVATE_NOTES] = "\n".join(quoting) + "\n"
        for name, text in texts.items():
            (draft / name).write_text(text, encoding="utf-8", errors="replace")
        record["checksums"] = records.file_checksums(draft)
        record["files"] = sorted([*records.files_in(draft), records.NAME])
        (draft / records.NAME).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def command(name: str, reading: str) -> Callable[[Callable[Options, Study]], Callable[Options, Study]]:
    """Make a study repeatable: keep its inputs and options, and turn its warnings into notes.

    `reading` names the options for reading data that it takes besides its own.
    """

    def decorate(analyse: Callable[Options, Study]) -> Callable[Options, Study]:
        signature = inspect.signature(analyse)

        @wraps(analyse)
        def run(*arguments: Options.args, **options: Options.kwargs) -> Study:
            bound = signature.bind(*arguments, **options)
            bound.apply_defaults()
            given: dict[str, Any] = dict(bound.arguments)
            extra = given.pop("reading")
            if unknown := [each for each in extra if each not in (*reading.split(), *HEADING)]:
                known = ", ".join([*list(given)[len(bound.args) :], *reading.split(), *HEADING])
                raise InputError(f"{name} has no option {unknown[0]!r}; it takes {known}.")
            for each in HEADING:
                if not isinstance(named := options.pop(each, None), str | None):
                    raise InputError(f"{option(each)} takes a name, not a {type(named).__name__}.")
            with warnings.catch_warnings(record=True) as caught, one_thread():
                warnings.simplefilter("always", PedrefWarning)
                study = analyse(*arguments, **options)
            study.report.source.notes += [_note(warning.message) for warning in caught]
            where = shown_conditions(study.report.source, one_row_each=name not in ("score", "clean-growth"))
            study = replace(
                study,
                report=replace(study.report, grade=study.report.grade or study.verdict.grade),
                run=records.Run.of(name, extra | given | dict(study.run.options), where),
            )
            if study.verdict.grade == "unreliable":
                warnings.warn(study.headline, PedrefWarning, stacklevel=2)
            return study

        return run

    return decorate


def _note(warning: Warning | str) -> str:
    message = next(iter(getattr(warning, "args", ())), None)
    return message if isinstance(message, Quoting) else str(warning)


def combined(fits: Mapping[str, Curve | Interval]) -> Verdict:
    """One verdict from each sex's. A finding that they share names neither."""
    everywhere = [
        each
        for each in next(iter(fits.values())).verdict.findings
        if all(each in fit.verdict.findings for fit in fits.values())
    ]
    own = (
        replace(each, sex=sex or None)
        for sex, fit in fits.items()
        for each in fit.verdict.findings
        if each not in everywhere
    )
    return Verdict((*everywhere, *own))
