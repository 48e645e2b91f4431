"""A table as a page shows it: headings in words, and each limit beside its confidence interval."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pedref.files.sexes import NAMES
from pedref.limits import Censored
from pedref.limits.step_ages import age_in_words
from pedref.results import format_number

_HEADINGS = {
    "n": "Results",
    "lower": "Lower limit",
    "upper": "Upper limit",
    "age_from": "From",
    "age_to": "Up to",
    "to_day": "Up to day",
    "distance": "Distance (SD)",
    "shift": "Shift (SD)",
    "gap": "Gap (SD)",
    "df": "Degrees of freedom",
    "p": "p-value",
    "Q": "Q statistic",
    **{
        f"{kind} {side} %": f"{side.capitalize()} by {words} (%)"
        for kind, words in {
            "curve": "curve",
            "steps": "steps",
            "current": "present limits",
            "new": "new limits",
        }.items()
        for side in ("low", "high")
    },
}
_LIMIT = re.compile(r"((old|new|present|current)_)?(lower|upper)")
_JUDGEMENTS = {"decision", "verdict", "conclusion"}
_GRADES = {
    **dict.fromkeys(["accepted", "acceptable", "met", "keep", "combine"], "sound"),
    **dict.fromkeys(["inconclusive", "doubtful", "change", "split", "undecided"], "doubtful"),
    **dict.fromkeys(["rejected", "not acceptable", "not met", "unreliable"], "unreliable"),
}
_PHONE, _HALF_PAGE, _WHOLE_PAGE = 54, 50, 100  # in characters
_ROWS_ON_A_PAGE = 22


class Cell(NamedTuple):
    text: str
    interval: str = ""
    grade: str = ""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    words: bool
    strong: bool

    @cached_property
    def intervals(self) -> bool:
        return any(cell.interval for cell in self.cells)

    @property
    def width(self) -> int:
        """The characters that it needs, if lines break between words."""
        pieces = [piece for cell in self.cells for piece in (*cell.text.split(" "), cell.interval)]
        sentences = max((len(cell.text) for cell in self.cells), default=0) // 3
        return 1 + max(sentences, *map(len, [*pieces, *self.heading.split(), ""]))


class Shown(NamedTuple):
    """`parts` are the rows under each caption. A `wide` table would not fit a phone.

    Two parts may stand `beside` each other, and `short` ones are kept whole on paper. With `remarks`,
    the last column has no room, and goes on a line of its own.
    """

    columns: list[Column]
    parts: dict[str, list[tuple[Cell, ...]]]
    wide: bool
    beside: bool
    short: bool
    room: int
    remarks: bool


def laid_out(table: pd.DataFrame, decimals: int | None = None) -> Shown:
    """Limits are given to `decimals`. A column x takes in x_ci_low and x_ci_high; each sex has its own part.

    Examples
    --------
    >>> row = {"sex": "F", "upper": 54.27, "upper_ci_low": 52.9, "upper_ci_high": 55.71, "unit": "U/L"}
    >>> shown = laid_out(pd.DataFrame([row]), 0)
    >>> shown.columns[0].heading, shown.parts["Girls"][0][0][:2]
    ('Upper limit (U/L)', ('54', '53 to 56'))
    """
    table = table.loc[:, ~table.columns.duplicated()].rename(columns=str)
    table = _whole_for_each_sex(table) if {"sex", "misflagged_percent"} <= set(table) else table
    captions = pd.Series("", table.index)
    if "sex" in table:
        if (table.sex != "all").any():
            captions = table.sex.map(lambda sex: NAMES.get(sex, "girls and boys").capitalize())
        table = table.drop(columns="sex")
    if "group" in table and "lower" in table:
        captions, table = (captions + ", " + table.group).str.lstrip(", "), table.drop(columns="group")
    if "ages" in table:
        in_years = table.ages.str.fullmatch(r"[\d.e-]+ to [\d.e-]+|all").all()
        table = table[["ages", *table.columns.drop("ages")]]
        if in_years:
            table["ages"] = table.ages.str.replace(
                r"\d\.\d{3,}", lambda age: f"{float(age[0]):.2f}", regex=True
            )
            table = table.rename(columns={"ages": "ages (years)"})
    unit = ""
    if "unit" in table and table.unit.nunique() <= 1:
        unit, table = next(iter(table.unit.dropna()), ""), table.drop(columns="unit")
    columns = [
        _column(table, name, decimals, unit) for name in table if not re.search("_ci_(low|high)$", name)
    ]
    columns = [column for column in columns if any(cell.text for cell in column.cells)]
    parts: dict[str, list[tuple[Cell, ...]]] = {}
    for caption, row in zip(captions, zip(*(column.cells for column in columns), strict=True), strict=False):
        parts.setdefault(caption, []).append(row)
    width = sum(column.width for column in columns)
    room = max((len(cell.interval) for column in columns for cell in column.cells), default=0)
    remarks = width > _WHOLE_PAGE and columns[-1].words
    short = all(len(rows) <= _ROWS_ON_A_PAGE for rows in parts.values())
    return Shown(
        columns, parts, width > _PHONE, len(parts) == 2 and width <= _HALF_PAGE, short, room, remarks
    )


def _whole_for_each_sex(steps: pd.DataFrame) -> pd.DataFrame:
    """Rows that the sexes share stand under both, or each sex's ages would seem to have gaps."""
    if (steps.sex == "all").all():
        return steps
    parts = (
        steps[steps.sex.isin([sex, "all"])].assign(sex=sex)
        for sex in "FM"
        if sex in set(steps.sex) or "all" in set(steps.sex)
    )
    return pd.concat([part.sort_values(steps.columns[1]) for part in parts], ignore_index=True)


def _column(table: pd.DataFrame, name: str, decimals: int | None, unit: str) -> Column:
    limit, column = bool(_LIMIT.fullmatch(name)), table[name]
    if name in ("age", "age_from", "age_to"):
        cells = [Cell(_age(cell)) for cell in column]
        return Column(_heading(name), cells, True, False)
    places = decimals if limit else _common_decimals(column)
    intervals = [""] * len(column)
    if f"{name}_ci_low" in table:
        ends = zip(table[f"{name}_ci_low"], table[f"{name}_ci_high"], strict=True)
        intervals = [_interval(low, high, places) for low, high in ends]
    grades = _GRADES if name in _JUDGEMENTS else {}
    cells = [
        Cell(_unbroken(number(cell, places)), interval, grades.get(re.split(r";| at ", str(cell))[0], ""))
        for cell, interval in zip(column, intervals, strict=True)
    ]
    heading = _heading(name) + f" ({unit})" * bool(limit and unit)
    words = not limit and any(re.search(r"[^\W\d]{2}", cell.text) for cell in cells)
    return Column(heading, cells, words, limit or any(intervals) or name == "new limits")


def _unbroken(text: str) -> str:
    """A short span, such as "1 to <2 years", stays on one line."""
    return text.replace(" ", "\N{NO-BREAK SPACE}") if re.fullmatch(r"\S+ to \S+( \w+)?", text) else text


def _heading(name: str) -> str:
    words = _HEADINGS.get(name) or re.sub(r"_percent$", " (%)", name).replace("_", " ")
    words += " limit" * bool(_LIMIT.fullmatch(name) and name not in _HEADINGS)
    return words[:1].upper() + words[1:]


def _common_decimals(column: pd.Series) -> int | None:
    """So that rounded figures line up, as 2.0 above 2.5."""
    if column.dtype.kind != "f":
        return None
    finite = column[np.isfinite(column)]
    return next((places for places in range(4) if (finite.round(places) == finite).all()), None)


def number(cell: Any, decimals: int | None = None) -> str:
    """A number to these decimals, or else to four digits. An absent one is empty."""
    if pd.isna(cell) or cell in (np.inf, -np.inf):
        return ""
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if not isinstance(cell, float):
        return f"{cell:,}" if isinstance(cell, int | np.integer) else str(cell)
    return (
        format_number(cell)
        if decimals is None or isinstance(cell, Censored)
        else f"{cell:z.{max(decimals, 0)}f}"
    )


def _interval(low: Any, high: Any, decimals: int | None) -> str:
    ends = [number(end, decimals) for end in (low, high)]
    if isinstance(low, Censored) and ends[0] == ends[1]:  # the limit beside it says as much
        return ""
    return " to ".join(end or "unbounded" for end in ends) if any(ends) else ""


def _age(years: Any) -> str:
    if isinstance(years, str) or not np.isfinite(years):
        return number(years)
    if years == 0:
        return "birth"
    words = age_in_words(years)
    # Such as "111 months" or "127.8 days" would be no help.
    if years >= 2 or (years > 0.08 and "." in words):
        words = f"{round(years, 2):g} years"
    return words.replace(" ", "\N{NO-BREAK SPACE}")
