"""A test's limits as a small line drawing. Forty of these cost less than one of matplotlib's figures."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pedref.curves import Curve
from pedref.files.sexes import NAMES
from pedref.files.tabulated import BandInterval
from pedref.inputs import Floats
from pedref.intervals import Interval
from pedref.report.summary import ALTERED, Entry
from pedref.report.wording import ADULT

WIDTH, HEIGHT = 130, 70  # of one sex's panel
_POINTS = 90
_CHILDHOOD = (0.0, 19.0)
_WIDE_RANGE = 15


class Panel(NamedTuple):
    """`area` and `present` are SVG paths. `marked` gives the left and the width of each band in question."""

    title: str
    area: str
    present: str
    marked: list[tuple[float, float]]


class Sketch(NamedTuple):
    """The texts are those at the ends of the axes."""

    panels: list[Panel]
    ages: tuple[str, str]
    values: tuple[str, str]
    log: bool


def sketch(entry: Entry) -> Sketch:
    drawn = {
        sex: each
        for sex, each in entry.limits.items()
        if not entry.verifications or "" in entry.verifications or sex in ("", *entry.verifications)
    }
    span, unit = _span(entry, list(drawn.values()))
    first, last = span or (0.0, 1.0)
    lines = {sex: _limits(each, first, last, entry.coverage) for sex, each in drawn.items()}
    present = {sex: _present(entry, sex, first, last) for sex in drawn}
    numbers = np.concatenate(
        [*(each[1].ravel() for each in lines.values()), *(each[:, 2:].ravel() for each in present.values())]
    )
    numbers = numbers[np.isfinite(numbers)]
    low, high = (numbers.min(), numbers.max()) if len(numbers) else (0.0, 1.0)
    tops = np.concatenate([each[1][:, 1] for each in lines.values()])
    log = bool(low > 0 and tops[np.isfinite(tops)].max(initial=0) > _WIDE_RANGE * np.nanmin(tops))
    scale = np.log if log else np.asarray
    low, high = (low, high) if high > low else (min(low, 0), max(high, 0) or 1)

    def across(ages: Floats) -> Floats:
        return np.round(WIDTH * (np.clip(ages, first, last) - first) / (last - first), 1)

    def points(ages: Floats, values: Floats) -> str:
        share = (scale(np.clip(values, low, high)) - scale(low)) / (scale(high) - scale(low))
        return " ".join(f"{x:g},{HEIGHT * (1 - y):.1f}" for x, y in zip(across(ages), share, strict=True))

    panels = []
    for sex, (ages, limits) in lines.items():
        runs = np.ma.clump_unmasked(np.ma.masked_where(np.isnan(limits).any(axis=1), ages))
        area = (
            f"M{points(ages[run], limits[run, 0])} {points(ages[run][::-1], limits[run, 1][::-1])}Z"
            for run in runs
        )
        old = (
            f"M{points(band[:2], np.full(2, limit))}"
            for band in present[sex]
            for limit in band[2:]
            if np.isfinite(limit)
        )
        marked = [
            (left, round(max(right - left, 1), 1))
            for left, right in across(_in_question(entry, sex, first, last))
        ]
        panels.append(Panel(NAMES[sex].capitalize(), "".join(area), "".join(old), marked))
    ends = (f"{round(first, 1):g}", f"{last:.3g} {unit}") if span else ("", "")
    return Sketch(panels, ends, (_short(low), _short(high)), log)


def _short(number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _span(entry: Entry, limits: list[Curve | Interval]) -> tuple[tuple[float, float] | None, str]:
    """None for limits that have nothing to do with age."""
    curves = [each for each in limits if isinstance(each, Curve)]
    if curves and not curves[0].axis.is_age:
        ends = [end for each in curves for end in each.age_range]
        return (min(ends), max(ends)), curves[0].axis.unit or ""
    ends = [end for each in curves for end in each.age_range]
    ends += [end for each in limits if isinstance(each, BandInterval) for end in (each.age_from, each.age_to)]
    if not ends and entry.review is not None and np.isfinite(entry.review.age_to).any():
        judged = entry.review[entry.review.children > 0]
        ends = [*judged.age_from, *judged.age_to]
    if not ends:
        return None, ""
    first, last = min(ends), max(ends)
    # A stated band often runs on through adulthood.
    stated = not any(each.n for each in curves)
    return (first, max(_CHILDHOOD[1], first + 1) if stated and last > ADULT else last), "y"


def _limits(limits: Curve | Interval, first: float, last: float, coverage: float) -> tuple[Floats, Floats]:
    if isinstance(limits, Interval):
        return np.array([first, last]), np.tile(limits.reported.numbers, (2, 1))
    ages = first + (last - first) * np.linspace(0, 1, _POINTS) ** 1.5
    if limits.edges is not None:
        ages = np.union1d(ages[[0, -1]], np.add.outer(limits.edges, [-1e-4, 1e-4]).clip(first, last))
    ages = np.unique(ages.clip(*limits.age_range))
    numbers, covered = np.full((len(ages), 2), np.nan), limits.has_limits(ages)
    numbers[covered] = limits.limits(ages[covered], coverage).numbers
    return ages, numbers


def _own(table: pd.DataFrame, sex: str) -> pd.DataFrame:
    return table[table.sex.isin([sex, "all"])] if sex else table


def _present(entry: Entry, sex: str, first: float, last: float) -> Floats:
    """A row for each band: its two ages and its two limits."""
    if entry.review is None:
        return np.empty((0, 4))
    bands = _own(entry.review, sex)
    bands = bands[(bands.age_to > first) & (bands.age_from < last)]
    return bands[["age_from", "age_to", "old_lower", "old_upper"]].to_numpy(float)


def _in_question(entry: Entry, sex: str, first: float, last: float) -> Floats:
    """The ages of the bands to alter, or of those that were not accepted."""
    tables = [] if entry.review is None else [entry.review[entry.review.decision.isin(ALTERED)]]
    for checked, check in entry.verifications.items():
        if not check.accepted and (sex == checked or "" in (sex, checked)):
            bands = pd.DataFrame({"sex": ["all"], "age_from": first, "age_to": last})
            if check.bands is not None and len(found := check.bands.query("decision != 'accepted'")):
                bands = found.dropna(subset="age_from") if found.age_from.notna().any() else found
            tables.append(bands)
    spans = [
        _own(each, sex)[["age_from", "age_to"]].astype(float).fillna({"age_from": first, "age_to": last})
        for each in tables
    ]
    return np.concatenate([np.empty((0, 2)), *spans])
