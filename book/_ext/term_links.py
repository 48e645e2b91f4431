"""Sphinx extension that links each glossary term to its entry, where a chapter first uses it."""

import re
from typing import Any

from docutils import nodes
from site_wording import is_notebook
from sphinx.util.nodes import make_refnode

# These are ordinary words too, so they count as terms only where they stand alone, as in bold.
EVERYDAY_WORDS = {
    *("band", "bias", "cap", "cleaner", "cup", "evidence", "export", "frame", "limit", "margin"),
    *("partition", "tolerance", "transfer", "verdict", "windows"),
    *("axis", "course", "delay"),
}
_APOSTROPHE = "['\N{RIGHT SINGLE QUOTATION MARK}]"
_NOT_PROSE = (
    nodes.block_quote,
    nodes.reference,
    nodes.title,
    nodes.caption,
    nodes.literal,
    nodes.math,
    nodes.raw,
)


def link_terms(app: Any, doctree: nodes.document, page: str) -> None:
    if not is_notebook(app.env, page):
        return
    objects = app.env.get_domain("std").objects
    entries = {name: place for (kind, name), place in objects.items() if kind == "term"}
    # The longest first, so that "marginal likelihood" is not taken for "likelihood".
    for term in sorted(entries, key=len, reverse=True):
        pattern = _pattern(term)
        for text in list(doctree.findall(nodes.Text)):
            if (found := pattern.search(text)) and _may_link(text, term):
                link = make_refnode(app.builder, page, *entries[term], nodes.Text(found[0]))
                link["classes"].append("term-link")
                before, after = nodes.Text(text[: found.start()]), nodes.Text(text[found.end() :])
                text.parent.replace(text, [before, link, after])
                break


def _pattern(term: str) -> re.Pattern[str]:
    """The term or its plural, across a line break, with either kind of apostrophe."""
    words = r"\s+".join(map(re.escape, term.split()))
    words = re.sub(_APOSTROPHE, _APOSTROPHE, words)
    return re.compile(rf"(?<![\w-]){words}s?(?![\w-])", 0 if term.isupper() else re.IGNORECASE)


def _may_link(text: nodes.Text, term: str) -> bool:
    if term in EVERYDAY_WORDS and not _pattern(term).fullmatch(text.parent.astext()):
        return False
    in_prose, node = False, text.parent
    while node is not None:
        if isinstance(node, _NOT_PROSE):
            return False
        in_prose, node = in_prose or isinstance(node, nodes.paragraph | nodes.term), node.parent
    return in_prose


def setup(app: Any) -> dict[str, bool]:
    app.connect("doctree-resolved", link_terms)
    return {"parallel_read_safe": True}
