"""The page that sums up many tests."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

import pandas as pd

from pedref.report import documents, sketches
from pedref.report.cohort import Cohort
from pedref.report.content import Report
from pedref.report.summary import ATTENTION, DECISIONS, Entry


def page(report: Report, record: Mapping[str, Any], entries: Sequence[Entry], *, linked: bool) -> str:
    """If `linked`, each test's name leads to its own report."""
    lead, _, reasons = report.headline.partition(". ")
    source, results = report.source, sum(each.results or 0 for each in entries)
    period = Cohort(source, lambda: pd.DataFrame(index=source.ledger.used)).facts()["Period"]
    return (
        documents.templates(html=True)
        .get_template("summary.html")
        .render(
            documents.shared(report, record),
            title=report.title,
            facts={"Analysed": f"{results:,} results in {source.table.name}", "Period": period},
            lead=f"{lead}.",
            reasons=reasons,
            entries=entries,
            attention=ATTENTION,
            decisions=DECISIONS,
            sketches=sketches,
            address=lambda entry: f"{quote(entry.folder)}/report.html" if linked and entry.folder else "",
        )
    )
