"""Limits as the tables that a laboratory reads and loads."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from pedref.curves import Curve
from pedref.files.tabulated import BandInterval
from pedref.inputs import DAYS_PER_YEAR, Floats
from pedref.intervals.interval import Interval
from pedref.limits import Censored, Limits, Verdict, limit_probabilities
from pedref.limits.reportable import HIGH, LOW, OUTWARD, as_column
from pedref.measurements.axis import AGE, Axis
from pedref.results import format_number

# No rate is shown for fewer children than this: it would mean little, and might point to one of them.
FEWEST_FOR_A_RATE = 10
# A row for each year of childhood, and the SDs by which lines between rows may miss.
_ROWS, _FOLLOWING = 22, 0.15


def by_sex(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from one for each sex. Under "", the rows hold for both."""
    stacked = pd.concat({sex or "all": table for sex, table in tables.items()}, names=["sex"])
    return stacked.reset_index("sex").reset_index(drop=True)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A table's numbers to four digits, and nothing where one is missing."""
    return table.map(
        lambda cell: "" if pd.isna(cell) else format_number(cell) if isinstance(cell, float) else cell
    )


def band_limits(bands: pd.DataFrame, ages: Floats) -> Limits:
    """Each age's limits from a table with age_from, age_to, lower and upper; NaN where it has no band."""
    at = np.searchsorted(bands.age_from, ages + 1e-9, side="right") - 1
    covered = (at >= 0) & (ages + 1e-9 < bands.age_to.to_numpy()[at])
    return Limits.of(np.where(covered[:, None], bands[["lower", "upper"]].to_numpy()[at], np.nan))


def flag_rates(
    ages: Floats, flagged: Mapping[str, pd.Categorical], edges: Floats, axis: Axis = AGE
) -> pd.DataFrame:
    """For each age band and for all ages: the percentage of children that each set of limits flags."""
    bands = np.clip(np.searchsorted(edges, ages + 1e-9, side="right") - 1, 0, len(edges) - 2)

    def count(rows: np.ndarray) -> Floats:
        counts = np.bincount(bands, rows, minlength=len(edges) - 1)
        return np.append(counts, counts.sum())

    labels = [*(f"{start:.4g} to {end:.4g}" for start, end in pairwise(edges)), "all"]
    table = pd.DataFrame({axis.spans_heading: labels, "children": count(np.ones(len(ages))).astype(int)})
    for name, flag in flagged.items():
        judged = count(~flag.isna())
        for side in (LOW, HIGH):
            rates = 100 * count(flag == side) / np.where(judged < FEWEST_FOR_A_RATE, np.nan, judged)
            table[f"{name} {side} %".strip()] = rates.round(1)
    return table


def limits_table(curve: Curve, coverage: float, level: float) -> pd.DataFrame:
    """The limits at round ages, with their confidence intervals if the curve has them."""
    ages = curve.table_ages(_ROWS, _FOLLOWING) if curve.edges is None else curve.edges[:-1]
    limits, columns = curve.limits(ages, coverage).cells(), {curve.axis.heading: ages}
    for name, limit, probability in zip(
        ("lower", "upper"), limits.T, limit_probabilities(coverage, "both"), strict=True
    ):
        columns[name] = limit
        if curve.has_bands:
            ends = curve.reportable(np.column_stack(curve.band(ages, probability, level))).cells()
            columns[f"{name}_ci_low"], columns[f"{name}_ci_high"] = ends.T
    table = pd.DataFrame({name: as_column(column) for name, column in columns.items()})
    if curve.edges is not None:  # bands, which a single age would not describe
        table.insert(1, "age_to", curve.edges[1:].round(5))
        table = table.rename(columns={"age": "age_from"})
    return _judged(
        table.assign(unit=curve.unit or ""), curve.verdict, [curve.verdict.marks(age) for age in ages]
    )


def interval_table(interval: Interval, level: float, unit: str | None) -> pd.DataFrame:
    """An interval as one row of `limits_table`."""
    row = {}
    if isinstance(interval, BandInterval):
        row = {"age_from": interval.age_from, "age_to": interval.age_to if interval.age_to < np.inf else ""}
    for name, limit in interval.limits.items():
        row[name] = limit
        if interval.uncertainty is not None:
            row[f"{name}_ci_low"], row[f"{name}_ci_high"] = getattr(
                interval.confidence_intervals(level), name
            )
    cells = {"n": interval.n, **row, "unit": unit}
    table = pd.DataFrame({name: as_column([cell]) for name, cell in cells.items() if cell is not None})
    return _judged(table, interval.verdict, [])


def step_bands(steps: pd.DataFrame, axis: Axis = AGE) -> pd.DataFrame:
    """`Curve.steps` with its ends as age_from and age_to too: in years, or in the unit of another axis."""
    first, last = (steps[name] / (DAYS_PER_YEAR if axis.is_age else 1) for name in axis.step_headings)
    return steps.assign(age_from=first, age_to=last)


def written_limit(limit: float, decimals: int) -> str:
    """As the assay reports it, and blank if there is none."""
    if isinstance(limit, Censored):
        return format_number(limit)
    return f"{limit:z.{max(decimals, 0)}f}" if np.isfinite(limit) else ""


def loadable_steps(steps: pd.DataFrame, curve: Curve, decimals: int, only: str | None = None) -> pd.DataFrame:
    """`Curve.steps` as a laboratory system takes it, with the limits written as the assay reports them."""
    # An upper limit at the floor stands for "<x", as a lower limit at the ceiling does for ">x".
    pairs = steps[["lower", "upper"]].to_numpy()
    at_an_end = pairs == np.array(curve.measuring_range[::-1], dtype=float)
    limits = curve.reportable(np.where(at_an_end, -OUTWARD * np.inf, pairs)).cells()
    table = pd.DataFrame(
        {
            **{name: steps[name] for name in curve.axis.step_headings},
            **{
                name: [written_limit(limit, decimals) if only in (None, name) else "" for limit in column]
                for name, column in zip(("lower", "upper"), limits.T, strict=True)
            },
            "unit": curve.unit or "",
            **steps.filter(["ages"]),
            "misflagged_percent": (100 * steps.misflagged).round(2),
            "distance": steps.distance.round(2),
        }
    )
    return _judged(table, curve.verdict, list(steps.get("note", ())))


def _judged(table: pd.DataFrame, verdict: Verdict, marks: list[str]) -> pd.DataFrame:
    """A local weakness marks its own rows, and a poor grade goes wherever the table does."""
    table = table.assign(note=marks) if any(marks) else table
    return table.assign(verdict=verdict.grade) if verdict.troubled else table
