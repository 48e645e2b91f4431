"""What a run of many tests returns, and the folder that it writes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import pedref.report
from pedref.errors import InputError, shareable
from pedref.files.folders import folder_names
from pedref.files.source import Source
from pedref.limits import Verdict
from pedref.report import summary
from pedref.report.content import Report
from pedref.report.summary import Entry
from pedref.study import parallel
from pedref.study import record as records
from pedref.study.outcome import Study

_OWN_FOLDERS = ("private", "figures")


class Failure(NamedTuple):
    """Why a test could not be run. `cause` may quote cells, and `shared` does not."""

    cause: str
    shared: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        if isinstance(error, InputError):
            return cls(str(error), shareable(str(error)))
        failed, advice = "The analysis failed", "If the test's results are right, this is a fault in pedref."
        kind = type(error).__name__
        return cls(f"{failed} ({kind}: {error}). {advice}", f"{failed} ({kind}). {advice}")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Batch(Study):
    """One study for each test of a file. `batch["ALP"]` is that test's, and `table()` is the summary.

    The verdict has every test's findings, so its grade is the worst of theirs. `tables` also holds each of
    their tables in one, such as "all-steps".

    Attributes
    ----------
    studies : mapping
        Each test's Study by its name, in the order of the file.
    failures : mapping
        For each test that could not be run, the cause.
    """

    studies: Mapping[str, Study]
    failures: Mapping[str, str]
    entries: list[Entry]
    processes: int

    def __getitem__(self, test: str) -> Study:
        if test in self.failures:
            raise InputError(f"{test} could not be analysed. {self.failures[test]}")
        return self.studies[test]

    def notes(self) -> list[str]:
        own = (f"{name}: {cause}" for name, cause in self.failures.items())
        return [*super().notes(), *self.report.actions, *own]

    def _page(self, record: Mapping[str, Any], drawn: Any = None, *, saved: bool = True) -> str:
        return pedref.report.summary_page.page(self.report, record, self.entries, linked=saved)

    def _write(self, draft: Path, target: Path) -> None:
        folders = {entry.test: entry.folder for entry in self.entries if entry.folder}
        kept = records.keep_shared(self.run, draft, target)
        pieces = [
            partial(_write_one, self.studies[name], draft / folder, target / folder, kept)
            for name, folder in folders.items()
        ]
        parallel.run_all(pieces, self.processes, "Writing")
        (draft / records.INDEX).write_text(json.dumps(folders, indent=1) + "\n", encoding="utf-8")
        super()._write(draft, target)


def _write_one(study: Study, draft: Path, target: Path, kept: tuple[Path, str] | None) -> None:
    """Results that were no file are `kept` once, in the private folder of the whole run."""
    if kept:
        source = study.report.source
        source.table = replace(source.table, sha256=kept[1])
        study = replace(study, run=replace(study.run, inputs={**study.run.inputs, "file": kept[0]}))
    draft.mkdir()
    study._write(draft, target)


def batch_of(
    whole: Source, outcomes: Mapping[str, Study | Failure], run: records.Run, processes: int
) -> Batch:
    studies = {name: each for name, each in outcomes.items() if isinstance(each, Study)}
    failures = {name: each for name, each in outcomes.items() if isinstance(each, Failure)}
    folders = dict(zip(outcomes, folder_names(list(outcomes), taken=_OWN_FOLDERS), strict=True))
    entries = summary.ranked(
        [
            *(_entry(name, folders[name], study, "current" in run.inputs) for name, study in studies.items()),
            *(Entry(test=name, cause=failure.shared) for name, failure in failures.items()),
        ]
    )
    verdict = Verdict(tuple(finding for each in studies.values() for finding in each.verdict.findings))
    return Batch(
        report=summary.report(
            whole, run.command, entries, _stacked(studies), [each.report for each in studies.values()]
        ),
        verdict=verdict,
        studies=studies,
        failures={name: each.cause for name, each in failures.items()},
        entries=entries,
        processes=processes,
        run=run,
    )


def _entry(name: str, folder: str, study: Study, reviewing: bool) -> Entry:
    report: Report = study.report
    return Entry(
        test=name,
        folder=folder,
        unit=study.unit,
        results=len(report.source.ledger.used),
        grade=study.verdict.grade,
        headline=study.headline,
        actions=report.actions,
        limits=study.limits,
        coverage=study.run.options["coverage"],
        review=report.tables.get("review.csv"),
        unreviewed=reviewing and "review.csv" not in report.tables,
        ages=report.cohort.ages if report.cohort else "",
        verifications=study.verifications,
    )


def _stacked(studies: Mapping[str, Study]) -> dict[str, pd.DataFrame]:
    """Each kind of table, with every test's rows. `rerun` checks these, and a laboratory can load them."""
    kinds: dict[str, dict[str, pd.DataFrame]] = {}
    for test, study in studies.items():
        for name, table in {study.report.table_name: study.report.table, **study.report.tables}.items():
            # As objects, so that one test's whole numbers and "<x" stay so beside another's gaps.
            kinds.setdefault(f"all-{name}", {})[test] = table.astype(object)
    return {
        name: pd.concat(tables, names=["test"]).reset_index("test").reset_index(drop=True)
        for name, tables in kinds.items()
    }
