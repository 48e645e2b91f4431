"""Charts of limits that a run was given: alone, beside other limits, and against the children's flags."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pedref.curves import Curve
from pedref.intervals import Interval
from pedref.limits.ages import within
from pedref.plots.age_axis import needs_room, set_age_axis
from pedref.plots.style import BLUE, GREY, INK, VERMILION, plain
from pedref.report.charts import panels

Limits = Mapping[str, Curve | Interval]
_STYLES: list[dict[str, Any]] = [{"color": BLUE}, {"color": VERMILION, "linestyle": "--"}]
_OPEN_ENDED = 100  # years: a last band that runs past this has no real end


def limits(figure: Figure, sets: Mapping[str, Limits], coverage: float, label: str) -> None:
    """One or two named sets of limits, each by sex. The first gives the panels."""
    first = next(iter(sets.values()))
    for ax, sex in zip(panels(figure, first), first, strict=True):
        for place, (name, each) in enumerate(sets.items()):
            if isinstance(own := each[sex], Curve):
                _curve(ax, own, coverage, name, place)
            else:
                ax.hlines(list(own.limits.values()), place - 0.3, place + 0.3, **_STYLES[place])
                ax.vlines([place], min(own.limits.values()), max(own.limits.values()), color=GREY)
                ax.set_xticks(range(len(sets)), list(sets))
        ax.set_ylabel(plain(label))
        if len(sets) > 1 and isinstance(first[sex], Curve):
            ax.legend(fontsize="small")


def _curve(ax: Axes, curve: Curve, coverage: float, name: str, place: int) -> None:
    first, last = curve.age_range
    if curve.edges is not None and last > _OPEN_ENDED:
        last = max(1.2 * curve.edges[-2], 19)
    ages = np.minimum(first + (last - first) * np.linspace(0, 1, 1000) ** 2, last)
    numbers = curve.limits(ages, coverage).measurable
    lines = np.ma.masked_invalid(np.where(within(curve.empty_ages, ages)[:, None], np.nan, numbers))
    if not place:
        set_age_axis(
            ax,
            curve,
            last == curve.age_range[1]
            and lines.count() > 0
            and needs_room(curve, ages, lines.filled(np.nan)),
        )
    ax.plot(ages, lines[:, 0], **_STYLES[place])
    ax.plot(ages, lines[:, 1], label=name, **_STYLES[place])


def shares(figure: Figure, bands: Mapping[str, pd.DataFrame], expected: float, label: str) -> None:
    """Each band has its `span` in words, its `children`, and the percentages `low` and `high`."""
    for ax, table in zip(panels(figure, bands), bands.values(), strict=True):
        places = np.arange(len(table))
        ax.bar(places - 0.2, table.low, 0.4, color=BLUE, label="Below")
        ax.bar(places + 0.2, table.high, 0.4, color=VERMILION, hatch="//", label="Above")
        ax.axhline(expected, color=INK, linestyle="--", linewidth=1, label="Expected")
        names = [f"{span}\n({count:,})" for span, count in zip(table.span, table.children, strict=True)]
        ax.set_xticks(places, names, size="x-small")
        ax.set(xlabel=plain(f"{label}, and number of results"), ylabel="Results beyond a limit (%)")
        ax.set_xlim(-0.7, len(table) - 0.3)
        ax.margins(y=0.25)
        ax.legend(fontsize="small", ncols=3, loc="upper center", columnspacing=1)
