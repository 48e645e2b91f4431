"""The figures of the four-method comparison."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pedref.curves import Curve
from pedref.curves.scoring import by_chance
from pedref.files.sexes import NAMES
from pedref.plots.age_axis import set_age_axis
from pedref.plots.curves import value_label
from pedref.plots.intervals import plot_steps
from pedref.plots.methods import plot_methods
from pedref.plots.style import BLUE, GREY, INK, VERMILION
from pedref.report.charts import _scales, panels


def overlaid(
    figure: Figure,
    curves: Mapping[str, Mapping[str, Curve]],
    present: Mapping[str, pd.DataFrame],
    coverage: float,
) -> None:
    """`curves` goes by sex and then by label."""
    models = {sex: [each for each in own.values() if each.edges is None][-1] for sex, own in curves.items()}
    scales = _scales(models, coverage)
    for ax, (sex, own) in zip(panels(figure, curves), curves.items(), strict=True):
        plot_methods(own, coverage=coverage, ax=ax)
        first, last = models[sex].age_range
        if sex in present and len(old := present[sex].query("age_to > @first and age_from < @last")):
            shown = old.assign(age_from=old.age_from.clip(first), age_to=old.age_to.clip(upper=last))
            plot_steps(shown, label="Present limits", color=INK, linestyle=":", linewidth=1.2, ax=ax)
        set_age_axis(ax, models[sex], scales["stretch"])
        if scales["log"]:
            ax.set_yscale("log", nonpositive="mask")
            ax.yaxis.set_major_formatter("{x:g}")
        ax.set_ylabel(value_label(models[sex]))
        ax.legend(fontsize="small", loc="upper center", ncols=2)
    # Room for the legend, above the curves.
    top = max(each.dataLim.y1 for each in figure.axes)
    bottom = min(each.dataLim.minposy for each in figure.axes) if scales["log"] else ax.get_ylim()[0]
    floors = [floor for each in models.values() if (floor := each.measuring_range[0]) is not None]
    if floors and min(floors) > bottom:  # a limit beneath the measuring range is the model's guess
        bottom = ax.set_ylim(bottom=min(floors))[0]
    ax.set_ylim(top=top * (top / bottom) ** 0.22 if scales["log"] else top + 0.22 * (top - bottom))


def flagged_by_age(figure: Figure, rates: pd.DataFrame) -> None:
    """A row of panels for each method, and a column for each sex."""
    methods, sexes = list(rates.method.unique()), list(rates.sex.unique())
    grid = figure.subplots(len(methods), len(sexes), sharex=True, sharey=True, squeeze=False)
    for (method, sex), own in rates.dropna(subset="outside_percent").groupby(["method", "sex"]):
        ax, beyond = grid[methods.index(method), sexes.index(sex)], own.beyond_chance != ""
        least, most = by_chance(own.intended_percent, own.children)
        ax.bar(own.year + 0.5, most - least, 1, least, color=GREY, alpha=0.3, linewidth=0)
        ax.hlines(own.intended_percent, own.year, own.year + 1, color=INK, linewidth=0.6)
        ax.plot(own.year[~beyond] + 0.5, own.outside_percent[~beyond], "o", color=BLUE)
        ax.plot(own.year[beyond] + 0.5, own.outside_percent[beyond], "D", color=VERMILION)
    highest = grid[0, 0].get_ylim()[1]
    for (row, column), ax in np.ndenumerate(grid):
        title = f"{methods[row]}, {NAMES.get(sexes[column], NAMES[''])}"
        ax.set_title(title, fontsize="medium")
        ax.set(ylim=(-0.05 * highest, 1.05 * highest), ylabel="Flagged (%)")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    for ax in grid[-1]:
        ax.set_xlabel("Age (years)")
