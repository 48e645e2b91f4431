"""The sources that a run cites. They are written once, in references.bib, which the book reads too.

Prose cites them as "[@cole1992]" or "[@cole1992; @rigby2004]".
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files

_CITATION = re.compile(r"\[(@\w+(?:; @\w+)*)\]")
_FIELD = re.compile(r"(\w+) = \{((?:[^{}]|\{[^{}]*\})*)\}")
_ACCENTS = {'"': "\N{COMBINING DIAERESIS}", "'": "\N{COMBINING ACUTE ACCENT}"}
_SOFTWARE = """@misc{pedref,
  author = {{The pedref authors}},
  title = {{pedref}: Reference Intervals for Growing Children},
  howpublished = {Python package, version %s}
}"""


@dataclass(frozen=True)
class Work:
    bibtex: str

    @property
    def _fields(self) -> dict[str, str]:
        return {name: _plain(text) for name, text in _FIELD.findall(self.bibtex)}

    @property
    def short(self) -> str:
        """As it is cited in a sentence."""
        names = [name.partition(",")[0] for name in self._fields["author"].split(" and ")]
        authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        return f"{authors} {self._fields.get('year', '')}".strip()

    def __str__(self) -> str:
        field = self._fields.get
        names = (
            "et al" if name == "others" else re.sub(r"\. ?|,", "", name)
            for name in field("author", "").split(" and ")
        )
        home = field("journal") or field("publisher") or field("howpublished")
        place = f"{field('year', '')};{field('volume', '')}:{field('pages', '')}".strip(";:")
        doi = f" doi:{field('doi')}" if field("doi") else ""
        where = f"{home}{' ' if field('journal') else ', '}{place}".rstrip(", ")
        return f"{', '.join(names)}. {field('title')}. {where}.{doi}"


@cache
def works() -> dict[str, Work]:
    text = files("pedref.report").joinpath("references.bib").read_text(encoding="utf-8")
    entries = re.finditer(r"^@\w+\{(\w+),.*?^\}", f"{text}\n{_SOFTWARE % version('pedref')}", re.M | re.S)
    return {entry[1]: Work(entry[0]) for entry in entries}


def cited(paragraphs: Iterable[str], keys: Iterable[str] = ()) -> list[Work]:
    """The works that these paragraphs cite, those with these keys and pedref itself, by author."""
    found = keys_in(paragraphs)
    return sorted({works()[key] for key in (*found, *keys, "pedref")}, key=lambda work: work.short.casefold())


def keys_in(paragraphs: Iterable[str]) -> list[str]:
    return [key for text in paragraphs for mark in _CITATION.finditer(text) for key in _keys(mark)]


def with_names(paragraph: str) -> str:
    """Citations by author and year, which need no renumbering in a paper.

    Examples
    --------
    >>> with_names("By LMS [@cole1992; @li2020], of [@unknown].")
    'By LMS (Cole and Green 1992; Li et al. 2020), of [@unknown].'
    """

    def named(mark: re.Match[str]) -> str:
        return f"({'; '.join(works()[key].short for key in _keys(mark))})" if _keys(mark) else mark[0]

    return _CITATION.sub(named, paragraph)


def _keys(mark: re.Match[str]) -> list[str]:
    """None if it is a user's text that only looks like a citation."""
    keys = re.findall(r"\w+", mark[1])
    return keys if set(keys) <= set(works()) else []


def _plain(latex: str) -> str:
    text = re.sub(r"\\([\"'])(\w)", lambda found: found[2] + _ACCENTS[found[1]], latex.replace(r"{\o}", "ø"))
    return unicodedata.normalize("NFC", re.sub(r"[{}\\]", "", text).replace("--", "-"))
