"""What a run of many tests returns, and the folder that it writes."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import pedref.report
from pedref.errors import InputError, Quoting, prefixed, shareable
from pedref.files.folders import folder_names
from pedref.files.source import Source
from pedref.files.text import quoted
from pedref.limits import Verdict
from pedref.report import summary
from pedref.report.content import Report
from pedref.report.summary import Entry
from pedref.study import parallel
from pedref.study import record as records
from pedref.study.outcome import Study
from pedref.study.sharing import cause_of

_CAUSES_SHOWN = 5
_OWN_FOLDERS = ("private", "figures")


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
        For each test that could not be run, the cause. `save` adds any whose report could not be made.
    """

    studies: Mapping[str, Study]
    failures: dict[str, str]
    entries: list[Entry]
    processes: int

    def __getitem__(self, test: str) -> Study:
        if test in self.failures:
            raise InputError(f"{test} could not be analysed. {self.failures[test]}")
        return self.studies[test]

    def notes(self) -> list[str]:
        causes = (prefixed(f"{name}: ", cause) for name, cause in self.failures.items())
        said = (line for each in self.entries for line in each.lines)
        return [*super().notes(), *said, *causes]

    def _page(self, record: Mapping[str, Any], figures: object = None) -> str:
        return pedref.report.summary_page.page(self.report, record, self.entries, linked=figures is not None)

    def _write(self, draft: Path, target: Path) -> None:
        folders = {entry.test: entry.folder for entry in self.entries if entry.test in self.studies}
        kept = records.keep_shared(self.run, draft, target)
        pieces = [
            partial(_write_one, self.studies[name], draft / folder, target / folder, kept)
            for name, folder in folders.items()
        ]
        causes = zip(folders, parallel.run_all(pieces, self.processes, "Writing"), strict=True)
        unwritten = {name: cause for name, cause in causes if cause}
        self.failures.update(unwritten)
        outcomes: dict[str, Study | str] = {**self.studies, **self.failures}
        saved = (
            batch_of(self.report.source, outcomes, self.run, self.processes, folders) if unwritten else self
        )
        index = {name: folder for name, folder in folders.items() if name not in unwritten}
        (draft / records.INDEX).write_text(json.dumps(index, indent=1) + "\n", encoding="utf-8")
        Study._write(saved, draft, target)


def _write_one(study: Study, draft: Path, target: Path, kept: tuple[Path, str] | None) -> Quoting | None:
    """Returns the cause of any failure. Results that were no file are `kept` once, for all the tests."""
    if kept:
        source = study.report.source
        source.table = replace(source.table, sha256=kept[1])
        study = replace(study, run=replace(study.run, inputs={**study.run.inputs, "file": kept[0]}))
    draft.mkdir()
    try:
        study._write(draft, target)
    except OSError:  # a full disk is no fault of this test's
        raise
    except Exception as error:
        shutil.rmtree(draft)
        return cause_of(error, study.report.source)
    return None


def batch_of(
    whole: Source,
    outcomes: Mapping[str, Study | str],
    run: records.Run,
    processes: int,
    folders: Mapping[str, str] | None = None,
) -> Batch:
    """Each test's outcome is its study, or the cause of its failure."""
    studies = {name: each for name, each in outcomes.items() if isinstance(each, Study)}
    failures = {name: each for name, each in outcomes.items() if isinstance(each, str)}
    if not studies:
        raise InputError(_common_cause(failures))
    folders = folders or dict(zip(outcomes, folder_names(list(outcomes), taken=_OWN_FOLDERS), strict=True))
    entries = summary.ranked(
        [
            *(_entry(name, folders[name], study, "current" in run.inputs) for name, study in studies.items()),
            *(Entry(test=name, cause=shareable(failure)) for name, failure in failures.items()),
        ]
    )
    verdict = Verdict(tuple(finding for each in studies.values() for finding in each.verdict.findings))
    return Batch(
        report=summary.report(
            whole, run.command, entries, _stacked(studies), [each.report for each in studies.values()]
        ),
        verdict=verdict,
        studies=studies,
        failures=failures,
        entries=entries,
        processes=processes,
        run=run,
    )


def _common_cause(causes: Mapping[str, str]) -> str:
    """When every test fails, it is mostly for one reason, such as a wrong option."""
    if len(set(causes.values())) == 1:
        return next(iter(causes.values()))
    some = (f"{quoted(name)}: {cause}" for name, cause in list(causes.items())[:_CAUSES_SHOWN])
    return " ".join([f"None of the {len(causes)} tests could be analysed.", *some])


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
        review=report.review,
        unreviewed=reviewing and report.review is None,
        analyte=report.test or "",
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
