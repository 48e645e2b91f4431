"""A report as one self-contained page, as a methods appendix in Markdown, and as references in BibTeX."""

import base64
import re
import textwrap
from collections.abc import Mapping
from datetime import date
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pedref.errors import shareable
from pedref.report import citations, prose
from pedref.report.cohort import MONTHS
from pedref.report.content import Chart, Report
from pedref.report.figures import Drawing, as_drawing
from pedref.report.readable import Shown, laid_out

Figures = Mapping[Chart, Drawing]
_LONGEST_FOOTER, _LONGEST_REPEATED, _LONGEST_REASONS = 300, 60, 350


def figures(report: Report) -> dict[Chart, Drawing]:
    """The charts that can be shared, numbered as the page has them."""
    return {chart: as_drawing(number, chart) for number, chart in enumerate(report.charts, 1)}


def page(report: Report, record: Mapping[str, Any], drawn: Figures | None = None) -> str:
    lead, *rest = re.split(r"(?<=\.)(?= )", report.headline, maxsplit=1)
    parts, reasons = shared(report, record), "".join(rest)
    if len(reasons) > _LONGEST_REASONS:  # they would push what to do off the first screen
        parts["notes"].insert(0, report.headline)
        reasons = f" {report.gist} The first note below gives the reasons."
    return (
        templates(html=True)
        .get_template("report.html")
        .render(
            parts,
            title=report.title,
            facts=_facts(report),
            lead=lead,
            reasons=reasons,
            actions=[*report.actions, *report.advice],
            figures=figures(report) if drawn is None else drawn,
            laid_out=partial(laid_out, decimals=report.decimals),
        )
    )


def appendix(report: Report, record: Mapping[str, Any], drawn: Figures | None = None) -> str:
    options = {name.replace("_", "-"): _shown(value) for name, value in record["options"].items()}
    return (
        templates(html=False)
        .get_template("methods.md")
        .render(
            shared(report, record),
            data=prose.data(report, record["options"]),
            settings={name: value for name, value in options.items() if value},
            figures=drawn or {},
            table=_main_table(report),
        )
    )


def bibtex(report: Report) -> str:
    """No text of the user's is in it."""
    return "\n\n".join(work.bibtex for work in citations.cited(report.methods, report.citations)) + "\n"


@cache
def templates(*, html: bool) -> Environment:
    """Whatever is put into one of these stays text. A page extends base.html."""
    found = Environment(
        loader=PackageLoader("pedref.report"),
        autoescape=html,
        finalize=None if html else _markdown_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    found.filters |= {
        "base64": lambda data: base64.b64encode(data).decode(),
        "css_text": _css_text,
        "in_words": _date_in_words,
    }
    return found


def shared(report: Report, record: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "report": report,
        "record": record,
        "reading": _describe_reading(report),
        "notes": list(dict.fromkeys(map(shareable, [*report.source.notes, *report.notes]))),
        "flow": report.source.ledger.flow().reset_index(),
        "methods": [*map(citations.with_names, report.methods), prose.software(record)],
        "references": list(map(str, citations.cited(report.methods, report.citations))),
    }


def _facts(report: Report) -> dict[str, str]:
    cohort = report.cohort
    # A long name is in the title, just above.
    test = f"{report.label}, in " if 0 < len(report.label) <= _LONGEST_REPEATED else ""
    facts = {"Analysed": f"{test}{report.source.table.name}", **(cohort.facts() if cohort else {})}
    return facts | dict(report.facts)


def _main_table(report: Report) -> Shown | None:
    """The first that has estimates with their confidence intervals."""
    tables = (section.table for section in report.sections if section.table is not None)
    found = next((table for table in tables if not table.filter(like="_ci_low").empty), None)
    return None if found is None else laid_out(found, report.decimals)


def _describe_reading(report: Report) -> str:
    source = report.source
    columns = ", ".join(f'{role} from "{heading}"' for role, heading in source.columns.items())
    opening = f"Data came from {source.table.name} ({source.table.layout}): {columns}."
    return " ".join(dict.fromkeys([opening, *source.steps, *source.said, source.ledger.summary()]))


def _shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "", True: "yes", False: "no"}[value]
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _date_in_words(text: str) -> str:
    day = date.fromisoformat(text)
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def _css_text(text: str) -> str:
    """For a string in a style sheet, where HTML's escapes mean nothing."""
    short = text if len(text) <= _LONGEST_FOOTER else textwrap.shorten(text, _LONGEST_FOOTER)
    return re.sub(r"[^A-Za-z0-9 ]", lambda found: f"\\{ord(found[0]):06x} ", short)


def _markdown_text(value: Any) -> str:
    """Text that stays text: no tag, link, emphasis or table cell can start in it."""
    return re.sub(r"[\\`*\[\]|$]|<(?![\d.=])|\b_|_\b|&(?=#?\w+;)", r"\\\g<0>", " ".join(str(value).split()))
