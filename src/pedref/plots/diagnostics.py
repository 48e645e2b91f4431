"""Pictures of how far z-scores, or results, are from a normal distribution."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from pedref.curves.diagnostics import QStatistics, Residuals, worm
from pedref.inputs import as_complete_floats
from pedref.measurements import Axis
from pedref.plots.style import BLUE, GREY, INK, VERMILION, axes_or_new, plain

_MOST_POINTS = 2000


def plot_qq(values: ArrayLike, *, label: str = "Observed", ax: Axes | None = None) -> Axes:
    """Sorted values against normal quantiles, with the line of their mean and SD.

    Examples
    --------
    >>> plot_qq(np.random.default_rng(0).normal(size=50)).get_xlabel()
    'Expected z-score if normal'
    """
    ax, numbers = axes_or_new(ax), as_complete_floats("values", values)
    points = worm(numbers).iloc[_thinned(len(numbers))]
    ax.scatter(points.expected, points.expected + points.deviation, s=9, color=BLUE, linewidth=0)
    ax.axline((0, numbers.mean()), slope=numbers.std(ddof=1), color=INK, linewidth=1)
    ax.set(xlabel="Expected z-score if normal", ylabel=plain(label))
    return ax


def plot_boxes(scores: Residuals, *, groups: int | None = None, ax: Axes | None = None) -> Axes:
    """Box plots of z-scores by age group. Lines mark where the median and quartiles should be.

    Examples
    --------
    >>> scores = Residuals(np.linspace(1, 18, 600), np.random.default_rng(0).normal(size=600), {}, {})
    >>> len(plot_boxes(scores, groups=4).get_xticks())
    4
    """
    ax = axes_or_new(ax)
    labels, parts = zip(*scores.groups(scores.usual_groups(8) if groups is None else groups), strict=True)
    for quartile in ndtri([0.25, 0.5, 0.75]):
        ax.axhline(quartile, color=BLUE, linewidth=0.8, linestyle="--")
    ticks = [label.removesuffix(f" {scores.axis.unit}").replace(" to ", "\nto ") for label in labels]
    dots = {"marker": ".", "markerfacecolor": GREY, "markeredgewidth": 0}
    ax.boxplot(parts, tick_labels=ticks, flierprops=dots, medianprops={"color": VERMILION, "linewidth": 2})
    ax.set(xlabel=plain(scores.axis.label), ylabel="z-score")
    ax.grid(False)
    return ax


def plot_worm(z: ArrayLike, *, reach: float | None = None, ax: Axes | None = None) -> Axes:
    """One worm plot. If the model is right, about 95% of the points lie in the unshaded middle.

    The frame runs from -reach to reach. Points beyond it are drawn on its edge as triangles.

    Examples
    --------
    >>> plot_worm(np.random.default_rng(0).normal(size=200)).get_xlabel()
    'Expected z-score'
    """
    ax, whole = axes_or_new(ax), worm(z)
    points = whole.iloc[_thinned(len(whole))]
    reach = reach or _reach(whole)
    for side in (-1, 1):
        ax.fill_between(points.expected, side * points.margin, side * 100, color="#E6E6E6", linewidth=0)
    outside = points.deviation.abs() > reach
    ax.scatter(points.expected[~outside], points.deviation[~outside], s=5, color=BLUE, linewidth=0)
    for side, marker in ((1, "^"), (-1, "v")):
        far = points.expected[outside & (side * points.deviation > 0)]
        ax.scatter(far, np.full(len(far), 0.96 * side * reach), s=14, color=BLUE, marker=marker, linewidth=0)
    ax.plot(points.expected, points.cubic, color=VERMILION, linewidth=1.2)
    ax.axhline(0, color=INK, linewidth=0.6)
    ax.set(xlabel="Expected z-score", ylabel="Observed - expected", ylim=(-reach, reach))
    ax.grid(False)
    return ax


def plot_worms(
    scores: Residuals, *, groups: int | None = None, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """A worm plot for each age group, on a common scale.

    Examples
    --------
    >>> scores = Residuals(np.linspace(1, 18, 600), np.random.default_rng(0).normal(size=600), {}, {})
    >>> plot_worms(scores, groups=2)[0].get_title()
    '1 to 9.49 years'
    """
    usual = scores.usual_groups(6) if axes is None else len(axes)
    parts: Mapping[str, np.ndarray] = dict(scores.groups(usual if groups is None else groups))
    if axes is None:
        rows, columns = -(-len(parts) // 3), min(3, len(parts))
        figure = plt.figure(figsize=(7.2, 0.4 + 2 * rows))
        axes = [figure.add_subplot(rows, columns, place + 1) for place in range(len(parts))]
    reach = max(_reach(worm(z)) for z in parts.values())
    for ax, (label, z) in zip(axes, parts.items(), strict=False):
        plot_worm(z, reach=reach, ax=ax).set_title(plain(label), size=9)
        ax.label_outer()
    return axes


def plot_q_statistics(result: QStatistics, *, ax: Axes | None = None) -> Axes:
    """Each age group's four deviates as a coloured grid, with those beyond 2 written in.

    Examples
    --------
    >>> from pedref.curves.diagnostics import q_statistics
    >>> scores = Residuals(np.linspace(1, 18, 600), np.random.default_rng(0).normal(size=600), {}, {})
    >>> plot_q_statistics(q_statistics(scores)).images[0].get_array().shape
    (4, 10)
    """
    ax, deviates = axes_or_new(ax), result.groups.drop(columns="n").T
    image = ax.imshow(deviates, cmap="PuOr_r", vmin=-5, vmax=5, aspect="auto")
    for row, column in np.argwhere(deviates.abs().to_numpy() > 2):
        deviate = deviates.iloc[row, column]
        colour = "white" if abs(deviate) > 3.2 else INK
        ax.text(column, row, f"{deviate:.0f}", ha="center", va="center", color=colour, size=8)
    starts = [group_start(label, result.axis) for label in deviates.columns]
    ax.set_xticks(range(len(starts)), starts, rotation=90, size=8)
    ax.set_yticks(range(len(deviates)), deviates.index)
    ax.set_xlabel(
        "Youngest age in the group (years)"
        if result.axis.is_age
        else plain(f"Lowest {result.axis.heading} in the group")
    )
    ax.grid(False)
    ax.figure.colorbar(image, ax=ax, label="Deviate", extend="both")
    return ax


def group_start(label: str, axis: Axis) -> str:
    """The first number of a span, with its unit if that is not the axis's."""
    days = label.endswith("days") or " day" in label.partition(" to ")[0]
    return label.split()[0] + (" d" if days and axis.is_age else "")


def _reach(points: pd.DataFrame) -> float:
    return max(16 / np.sqrt(len(points)), 1.15 * points.deviation[points.expected.abs() < 2.5].abs().max())


def _thinned(count: int) -> np.ndarray:
    """Ranks spread evenly along the normal axis, so that a huge sample keeps its tails."""
    if count <= _MOST_POINTS:
        return np.arange(count)
    reach = -ndtri(0.5 / count)
    return np.unique((ndtr(np.linspace(-reach, reach, _MOST_POINTS)) * count).astype(int))
