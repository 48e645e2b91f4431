"""Growth records before and after cleaning."""

from collections.abc import Hashable, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import Bbox

from pedref.errors import InputError
from pedref.growth.records import OK, UNITS, Series, read_records
from pedref.inputs import Mask, check_choice
from pedref.plots.style import BLUE, GREEN, GREY, VERMILION, axes_or_new


def plot_trajectories(
    cleaned: pd.DataFrame, measure: str = "height", *, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Every child's line as recorded, beside the lines through the values that were kept.

    Both panels share a scale set by the kept values. Flagged values beyond it are drawn as triangles on
    its edge.

    Examples
    --------
    >>> from pedref import clean_growth
    >>> from pedref.simulate.growth_study import harrall_study
    >>> before, after = plot_trajectories(clean_growth(harrall_study(10), method="harrall"))
    >>> plt.close(before.figure)
    """
    series, flag = _flagged_series(cleaned, measure)
    before, after = plt.subplots(1, 2, sharex=True, sharey=True)[1] if axes is None else axes
    kept = series.take(flag == OK)
    shown = kept.value if len(kept) else series.value
    margin = 0.25 * np.ptp(shown) + 0.02 * np.abs(shown).max() + 0.1
    low, high = shown.min() - margin, shown.max() + margin
    opacity = float(np.clip(4 / np.sqrt(series.group[-1] + 1), 0.05, 0.8))
    for ax, part, title in ((before, series, "As recorded"), (after, kept, "After cleaning")):
        lines = np.split(np.column_stack([part.age, part.value]), np.flatnonzero(part.first)[1:])
        ax.add_collection(LineCollection(lines, colors=BLUE, linewidths=0.7, alpha=opacity))
        ax.plot(part.age[part.count == 1], part.value[part.count == 1], ".", color=BLUE, alpha=opacity)
        ax.autoscale_view()
        ax.set(title=f"{title}: {len(part):,} values", xlabel="Age (years)", ylim=(low, high))
    flagged = series.take(flag != OK)
    side = np.digitize(flagged.value, [low, high])
    for place, marker in enumerate("vx^"):
        part = flagged.take(side == place)
        before.plot(
            part.age, part.value.clip(low, high), marker, color=VERMILION, ms=3, mew=0.7, clip_on=False
        )
    before.set_ylabel(_label(measure))
    return before, after


def plot_child_record(
    cleaned: pd.DataFrame, child: Hashable, measure: str = "height", *, ax: Axes | None = None
) -> Axes:
    """One child's values, with the reason beside each flagged one and any suggested value.

    Examples
    --------
    >>> from pedref import clean_growth
    >>> visits = pd.DataFrame({"id": "A", "sex": "F", "age": [4, 5, 6, 7], "height": [101, 108, 45.2, 121]})
    >>> ax = plot_child_record(clean_growth(visits), "A")
    >>> [text.get_text() for text in ax.texts]
    ['wrong unit (inches)']
    >>> plt.close(ax.figure)
    """
    rows = cleaned[cleaned["id"] == child]
    if rows.empty:
        raise InputError(f"child={child!r} is not in the id column; give an id as it is written there.")
    series, flag = _flagged_series(rows, measure)
    ax = axes_or_new(ax)
    kept, flagged = series.take(flag == OK), series.take(flag != OK)
    ax.plot(kept.age, kept.value, "o-", color=BLUE, label="Kept")
    if len(flagged):
        ax.plot(flagged.age, flagged.value, "x", color=VERMILION, ms=7, mew=1.6, label="Flagged")
    suggested = rows.get(f"{measure}_suggested", pd.Series(np.nan, rows.index)).to_numpy(float)[flagged.row]
    if np.isfinite(suggested).any():
        ax.vlines(flagged.age, flagged.value, suggested, color=GREY, linestyles=":", linewidth=1)
        ax.plot(flagged.age, suggested, "D", color=GREEN, mfc="white", ms=6, label="Suggested")
    if series.value.min() > 0 and series.value.max() > 3 * np.median(series.value):
        ax.set_yscale("log")  # or one decimal slip would flatten the rest
        ax.yaxis.set_major_formatter("{x:g}")
    ax.margins(0.06, 0.12)
    ax.set(xlabel="Age (years)", ylabel=_label(measure))
    ax.legend()
    line = np.interp(flagged.age, kept.age, kept.value) if len(kept) else np.inf
    _write_reasons(ax, flagged, flag[flag != OK], flagged.value > line)
    return ax


def _write_reasons(ax: Axes, flagged: Series, reasons: np.ndarray, above: Mask) -> None:
    """Put each reason on the side away from the rising line, and further out until it covers no other."""
    youngest, oldest = ax.get_xlim()
    boxes: list[Bbox] = []
    for age, value, reason, up in zip(flagged.age, flagged.value, reasons, above, strict=True):
        leftwards = (age - youngest) / (oldest - youngest) > (0.3 if up else 0.7)
        align = {"ha": "right" if leftwards else "left", "va": "bottom" if up else "top"}
        text = ax.annotate(reason, (age, value), (0, 0), textcoords="offset points", fontsize=9)
        text.update(align)
        for distance in range(4, 50, 11):
            text.set_position((-4 if leftwards else 4, distance if up else -distance))
            if not text.get_window_extent().count_overlaps(boxes):
                break
        boxes.append(text.get_window_extent())


def _flagged_series(cleaned: pd.DataFrame, measure: str) -> tuple[Series, np.ndarray]:
    check_choice("measure", measure, UNITS)
    if f"{measure}_flag" not in cleaned:
        raise InputError(f"cleaned has no {measure}_flag; pass the table that clean_growth gave.")
    series = read_records(cleaned, needs_sex=False).series[measure]
    if not len(series):
        raise InputError(f"There is no {measure} with an age to plot; choose another measure or child.")
    return series, cleaned[f"{measure}_flag"].to_numpy()[series.row]


def _label(measure: str) -> str:
    return f"{measure.capitalize()} ({UNITS[measure]})"
