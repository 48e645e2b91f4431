"""The page that sums up many tests."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from pedref.report import documents, sketches
from pedref.report.content import Report
from pedref.report.summary import ATTENTION, DECISIONS, Entry


def page(report: Report, record: Mapping[str, Any], entries: Sequence[Entry], *, linked: bool) -> str:
    """If `linked`, each test's name leads to its own report."""
    lead, _, reasons = report.headline.partition(". ")
    return (
        documents.templates(html=True)
        .get_template("summary.html")
        .render(
            documents.shared(report, record),
            title=report.title,
            lead=f"{lead}.",
            reasons=reasons,
            entries=entries,
            attention=ATTENTION,
            decisions=DECISIONS,
            sketches=sketches,
            address=lambda entry: f"{quote(entry.folder)}/report.html" if linked and entry.folder else "",
        )
    )
