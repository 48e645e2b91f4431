"""The charts of the reports. Those that can be shared show counts or fitted lines, and never one child."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pedref.curves import Curve, TimingCurve
from pedref.curves.diagnostics import QStatistics
from pedref.files.sexes import NAMES
from pedref.files.tabulated import PartialSteps
from pedref.inputs import Floats
from pedref.intervals.interval import Interval
from pedref.limits import limit_probabilities
from pedref.limits.reportable import HIGH, LOW
from pedref.plots.age_axis import needs_room, set_age_axis
from pedref.plots.curves import SMALLEST_CELL, drawing_ages, plot_centile_chart, plot_courses, value_label
from pedref.plots.diagnostics import group_start
from pedref.plots.indirect import plot_indirect_fit
from pedref.plots.intervals import plot_steps
from pedref.plots.style import BLUE, COLOURS, DASHES, GREY, INK, MARKERS, VERMILION, plain

_WIDE_RANGE = 15  # an upper limit that changes by more than this factor is drawn on a logarithmic axis


def centiles(
    figure: Figure,
    curves: Mapping[str, Curve],
    children: Mapping[str, pd.DataFrame],
    *,
    coverage: float,
    level: float,
    binned: bool = True,
) -> None:
    scales = _scales(curves, coverage)
    for ax, (sex, curve) in zip(panels(figure, curves), curves.items(), strict=True):
        rows = children.get(sex)
        lower, upper = limit_probabilities(coverage, "both")
        plot_centile_chart(
            curve,
            *(() if rows is None else (rows.age, rows.value)),
            probabilities=[lower, *([0.5] if curve.edges is None and curve.method != "table" else []), upper],
            level=level if curve.has_bands else None,
            binned=binned,
            exact_ages=True,
            ax=ax,
            **scales,
        )
    _show_every_top(figure)


def steps(
    figure: Figure,
    curves: Mapping[str, Curve],
    bands: Mapping[str, pd.DataFrame],
    current: Mapping[str, pd.DataFrame],
    *,
    coverage: float,
) -> None:
    scales = _scales(curves, coverage)
    for ax, (sex, curve) in zip(panels(figure, curves), curves.items(), strict=True):
        plot_centile_chart(curve, probabilities=limit_probabilities(coverage, "both"), ax=ax, **scales)
        label = ax.get_xlabel()
        plot_steps(bands[sex], label="New steps", color=INK, linewidth=1, ax=ax)
        first, last = curve.age_range
        if sex in current:
            old = current[sex].query("age_to > @first and age_from < @last")
            shown = old.assign(age_from=old.age_from.clip(first), age_to=old.age_to.clip(upper=last))
            if len(shown):
                plot_steps(shown, label="Current", color=VERMILION, linestyle="--", linewidth=1.2, ax=ax)
        ax.set_xlabel(label)
        ax.legend(fontsize="small")
    _show_every_top(figure)


def _show_every_top(figure: Figure) -> None:
    """A panel that sets its floor also fixes the top, which the panels share."""
    ax = figure.axes[0]
    if ax.get_yscale() == "log":
        ax.set_ylim(top=max(ax.get_ylim()[1], 1.2 * max(each.dataLim.y1 for each in figure.axes)))


def courses(figure: Figure, curve: TimingCurve) -> None:
    ax = plot_courses(curve, ax=figure.subplots())
    if _scales({"": curve}, 0.95)["log"]:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
    if (floor := curve.measuring_range[0]) is not None:  # the course beneath it is the model's guess
        ax.set_ylim(bottom=max(floor, ax.get_ylim()[0]))


def groups(figure: Figure, curves: Mapping[str, Curve], *, coverage: float) -> None:
    """Each group's limits, in one panel."""
    ax, first = figure.subplots(), next(iter(curves.values()))
    for (name, curve), colour, dashes in zip(curves.items(), cycle(COLOURS), cycle(DASHES[:5])):
        ages = drawing_ages(curve)
        lower, upper = np.ma.masked_invalid(curve.limits(ages, coverage).measurable).T
        ax.plot(ages, lower, color=colour, linestyle=dashes)
        ax.plot(ages, upper, color=colour, linestyle=dashes, label=plain(f" {name}"))
    set_age_axis(ax, first, _scales(curves, coverage)["stretch"])
    ax.set_ylabel(value_label(first))
    ax.legend(fontsize="small")


def _scales(curves: Mapping[str, Curve], coverage: float) -> dict[str, Any]:
    """Panels side by side share their choice of a logarithmic axis, and of room for the first year."""
    stretch, log, positive = False, False, True
    for curve in curves.values():
        ages = drawing_ages(curve)
        limits = curve.limits(ages, coverage).numbers
        stretch |= needs_room(curve, ages, limits)
        positive &= bool(np.nanmin(limits) > 0)
        log |= bool(np.nanmax(limits[:, 1]) > _WIDE_RANGE * np.nanmin(limits[:, 1]))
    return {"stretch": stretch, "log": log and positive}


def flag_rates(figure: Figure, rates: Mapping[str, pd.DataFrame]) -> None:
    grid = figure.subplots(2, len(rates), sharex="col", sharey="row", squeeze=False)
    for column, (sex, table) in zip(grid.T, rates.items(), strict=True):
        bands, places = table.iloc[:-1], np.arange(len(table) - 1)
        for ax, side in zip(column, (HIGH, LOW), strict=True):
            ax.bar(
                places - 0.2, bands[f"current {side} %"], 0.4, color=VERMILION, hatch="//", label="Current"
            )
            ax.bar(places + 0.2, bands[f"steps {side} %"], 0.4, color=BLUE, label="New steps")
            ax.set(title=f"{NAMES[sex].capitalize()} flagged {side}", ylabel="%")
        column[1].set_xticks(places, [label.split()[0] for label in bands.ages])
        column[1].set_xlabel("Start of age band (years)")
    grid[0, 0].legend(fontsize="small")


def misfit(figure: Figure, results: Mapping[str, QStatistics]) -> None:
    for ax, result in zip(panels(figure, results), results.values(), strict=True):
        deviates = result.groups.drop(columns="n")
        ax.axhspan(-2, 2, color=GREY, alpha=0.2, linewidth=0)
        for (name, column), marker in zip(deviates.items(), MARKERS, strict=False):
            ax.plot(column.to_numpy(), marker, label=name.capitalize())
        places = range(0, len(deviates), 1 + len(deviates) // 7)
        ax.set_xticks(places, [group_start(deviates.index[at], result.axis) for at in places], size="small")
        ax.set(xlabel=plain(f"{result.axis.label}, at the start of the group"), ylabel="Normal deviate")
        ax.margins(y=0.3)
        ax.legend(fontsize="x-small", ncols=4, loc="upper center", columnspacing=0.3, handletextpad=0)


def histograms(
    figure: Figure, intervals: Mapping[str, Interval], values: Mapping[str, Floats], label: str
) -> None:
    for ax, (sex, interval) in zip(panels(figure, intervals), intervals.items(), strict=True):
        low, high = np.quantile(values[sex], [0.05, 0.95])
        spread = high - low or abs(high) or 1
        # Round edges give away no result, and do not split rounded results unevenly.
        least = max(spread / 20, 0.99 * np.diff(np.unique(values[sex])).min(initial=spread))
        widths = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
        width = widths[widths >= least][0]
        start = max(low - spread / 2, 0 if values[sex].min() >= 0 else -np.inf)
        edges = width * (np.arange(start // width, (high + spread) // width + 2) - 1e-6)
        counts = np.histogram(values[sex], edges)[0]
        ax.stairs(np.where(counts < SMALLEST_CELL, 0, counts), edges, fill=True, color=GREY)
        for limit in interval.limits.values():
            ax.axvline(limit, color=BLUE)
        ax.set(xlabel=plain(label), ylabel="Results")


def indirect_fits(figure: Figure, intervals: Mapping[str, Any], label: str) -> None:
    for ax, (sex, interval) in zip(panels(figure, intervals), intervals.items(), strict=True):
        fit = interval.decomposition
        few = fit.observed * np.diff(fit.edges) * interval.n < SMALLEST_CELL - 0.5
        shown = replace(fit, observed=np.where(few, 0, fit.observed))
        plot_indirect_fit(replace(interval, decomposition=shown), ax=ax)
        ax.set(title=NAMES[sex].capitalize(), xlabel=plain(label))


def counts(figure: Figure, table: pd.DataFrame, label: str) -> None:
    """A bar for each row of a table of counts."""
    ax = figure.subplots()
    for number, (name, column) in enumerate(table.items()):
        width = 0.8 / table.shape[1]
        ax.barh(np.arange(len(table)) + (number + 0.5) * width - 0.4, column, width, label=name)
    ax.set_yticks(range(len(table)), table.index)
    ax.invert_yaxis()
    ax.set_xlabel(label)
    if table.shape[1] > 1:
        ax.legend()


def against_limits(
    figure: Figure,
    references: Mapping[str, Curve | Interval],
    children: Mapping[str, pd.DataFrame],
    *,
    joined: bool = False,
) -> None:
    """Single results over their limits: by age for a curve, and by row for an interval."""
    for ax, (sex, rows) in zip(panels(figure, children), children.items(), strict=True):
        reference = references[sex]
        rows = rows.sort_values("age") if isinstance(reference, Curve) else rows
        if isinstance(reference, PartialSteps):
            ages = np.linspace(reference.age_range[0], min(reference.age_range[1], rows.age.max() + 1), 1000)
            limits = reference.limits(ages, np.diff(reference.probabilities).item()).measurable
            ax.plot(ages, np.ma.masked_invalid(limits), color=BLUE)
            ax.set(xlabel="Age (years)", ylabel="Result")
        elif isinstance(reference, Curve):
            plot_centile_chart(reference, ax=ax)
        else:
            for limit in reference.limits.values():
                ax.axhline(limit, color=BLUE)
            ax.set(xlabel="Row of the file", ylabel="Result")
        places = rows.age if isinstance(reference, Curve) else rows.index
        ax.plot(places, rows.value, "o-" if joined else "o", color=VERMILION, linewidth=1)


def panels(figure: Figure, by_sex: Mapping[str, object]) -> np.ndarray:
    axes = figure.subplots(1, len(by_sex), sharey=True, squeeze=False)[0]
    for ax, sex in zip(axes, by_sex, strict=True):
        ax.set_title(NAMES[sex].capitalize())
    return axes
