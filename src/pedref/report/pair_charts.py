"""Two methods' results as charts that can be shared: each point stands for a group of samples."""

import warnings

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pedref.comparison import Comparison
from pedref.comparison.comparison import TITLES, allowable_bias
from pedref.errors import PedrefWarning
from pedref.plots.style import BLUE, GREEN, INK, plain

_MOST_GROUPS = 24


def pairs(figure: Figure, comparison: Comparison, labels: tuple[str, str], smallest: int) -> None:
    ax, groups, line = figure.subplots(), _grouped(comparison, smallest), _line(comparison)
    x = line.index.to_numpy()
    ax.plot(x, x, color=INK, linestyle="--", linewidth=1, label="Identity")
    ax.plot(x, x + line.bias, color=BLUE, linewidth=1.4, label=TITLES[comparison.method])
    ax.fill_between(x, x + line.low, x + line.high, color=BLUE, alpha=0.2, linewidth=0)
    _points(ax, groups, groups.x + groups.difference)
    ax.set(xlabel=plain(labels[0]), ylabel=plain(labels[1]))


def differences(
    figure: Figure,
    comparison: Comparison,
    labels: tuple[str, str],
    smallest: int,
    allowable: float | None = None,
    allowable_percent: float | None = None,
) -> None:
    ax, groups, line = figure.subplots(), _grouped(comparison, smallest), _line(comparison)
    x = line.index.to_numpy()
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.plot(x, line.bias, color=BLUE, linewidth=1.4, label="Bias")
    ax.fill_between(x, line.low, line.high, color=BLUE, alpha=0.2, linewidth=0)
    if allowable is not None or allowable_percent is not None:
        limit = allowable_bias(x, allowable, allowable_percent)
        ax.plot(x, limit, color=GREEN, linestyle="--", label="Allowable")
        ax.plot(x, -limit, color=GREEN, linestyle="--")
    _points(ax, groups, groups.difference)
    ax.set(xlabel=plain(labels[0]), ylabel="Difference, new less present")


def _grouped(comparison: Comparison, smallest: int) -> pd.DataFrame:
    """Neighbours by the mean of both results: by x alone, its error would tilt the differences."""
    x, y = comparison.pairs.x, comparison.pairs.y
    count = np.clip(len(x) // smallest, 1, _MOST_GROUPS)
    parts = np.array_split(np.argsort(x + (y - comparison.intercept) / (comparison.slope or 1)), count)
    rows = [(x[part].mean(), (y - x)[part].mean(), comparison.residuals[part].std(ddof=1)) for part in parts]
    return pd.DataFrame(rows, columns=["x", "difference", "sd"])


def _line(comparison: Comparison) -> pd.DataFrame:
    """Over the rounded range: in a vector file, a line's end would give a sample's result exactly."""
    with warnings.catch_warnings(action="ignore", category=PedrefWarning):
        return comparison.bias_at(np.linspace(*comparison.shared_range, 100))


def _points(ax: Axes, groups: pd.DataFrame, heights: pd.Series) -> None:
    ax.errorbar(groups.x, heights, groups.sd, fmt="o", color=INK, elinewidth=0.8, label="Groups of samples")
    ax.legend(fontsize="small", loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2)
