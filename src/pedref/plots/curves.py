"""The centile chart, and the parameters behind it."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pedref.curves import Curve, GridCurve, ModelCurve, TimingCurve
from pedref.errors import InputError
from pedref.inputs import Floats, as_floats, as_probabilities, check_same_length
from pedref.limits.ages import within
from pedref.measurements.children import centred_ages
from pedref.plots.age_axis import needs_room, set_age_axis
from pedref.plots.style import BLUE, GREEN, GREY, INK, ORANGE, VERMILION, axes_or_new, plain

USUAL_CENTILES = (0.025, 0.1, 0.5, 0.9, 0.975)
# A shareable chart shows no cell with fewer children than this.
SMALLEST_CELL = 3
_MOST_POINTS = 30_000
_MEANINGS = {"M": "M: median", "S": "S: relative spread", "L": "L: Box-Cox power", "tau": "tau: tails"}


def plot_centile_chart(
    curve: Curve,
    age: ArrayLike | None = None,
    value: ArrayLike | None = None,
    *,
    probabilities: ArrayLike | None = None,
    level: float | None = None,
    binned: bool = False,
    log: bool = False,
    stretch: bool | None = None,
    exact_ages: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Centiles against age, over the children's results if given. A strip marks thinly supported ages.

    Parameters
    ----------
    level
        Draw confidence bands of this level around the outermost centiles.
    binned
        Draw counts in cells of at least three children, and no single child, so that the chart can be shared.
        More than 30,000 results are always binned.
    log
        Use a logarithmic axis for the results.
    stretch
        Give the first year of life room. By default, only if the centiles change much in the first weeks.
    exact_ages
        As for `pedref.fit_curve`.

    Examples
    --------
    >>> from pedref.curves import cdc_curve
    >>> plot_centile_chart(cdc_curve("weight", "F")).get_ylabel()
    'CDC 2000 weight (kg)'
    """
    ax = axes_or_new(ax)
    if (age is None) != (value is None):
        raise InputError("Give both age and value to draw the children, or neither.")
    held = curve.probabilities if isinstance(curve, GridCurve) else USUAL_CENTILES
    chosen = np.sort(as_probabilities("probabilities", held if probabilities is None else probabilities))
    ages = drawing_ages(curve)
    centiles = curve.quantile(ages, chosen)
    if stretch and not curve.axis.is_age:
        raise InputError(
            f"stretch is for the first year of life, and this curve runs along {curve.axis.name}."
        )
    set_age_axis(ax, curve, needs_room(curve, ages, centiles) if stretch is None else stretch)
    if log:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if centiles.max() < 300 * centiles.min() else (1,))
        )
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(NullFormatter())
    if age is not None and value is not None:
        _draw_children(
            ax,
            centred_ages(as_floats("age", age), exact_ages or not curve.axis.is_age)[0],
            as_floats("value", value),
            centiles,
            binned,
        )
    # Lines break where there were no children.
    drawn = np.where(within(curve.empty_ages, ages), np.nan, ages)
    for probability, centile in zip(chosen, centiles.T, strict=True):
        outermost = probability in (chosen[0], chosen[-1])
        colour, width = (INK, 1.6) if probability == 0.5 else (BLUE, 1.8 if outermost else 0.9)
        ax.plot(drawn, centile, color=colour, linewidth=width)
        if outermost and level is not None:
            ax.fill_between(drawn, *curve.band(ages, probability, level), color=BLUE, alpha=0.22, linewidth=0)
    for number, span in enumerate(curve.thin_ages):
        ax.axvspan(*span, ymax=0.02, color=ORANGE, label=None if number else "Few children")
    if curve.thin_ages:
        ax.legend(loc="best", fontsize="small")
    if log and (floor := curve.measuring_range[0]) and floor / 2 > centiles.min():
        ax.set_ylim(bottom=floor / 2)  # far beneath it, a centile is the model's guess
    _label_ends(ax, ages[-1], centiles[-1], chosen)
    ax.set_ylabel(value_label(curve))
    return ax


def plot_parameters(curve: ModelCurve, *, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """One panel for each of M, S, L and any tau, against age. A timing curve's are those of its course.

    Examples
    --------
    >>> from pedref.curves import cdc_curve
    >>> len(plot_parameters(cdc_curve("weight", "F")))
    3
    """
    if axes is None:
        axes = list(plt.subplots(1, len(curve.parameters), figsize=(7.6, 2.5))[1])
    ages = drawing_ages(curve)
    for ax, name in zip(axes, [name for name in _MEANINGS if name in curve.parameters], strict=True):
        ax.plot(ages, curve.parameters[name](ages).round(10))
        ax.set(xlabel=plain(curve.axis.label), title=_MEANINGS[name])
    axes[0].set_ylabel(plain(curve.unit or ""))
    return axes


def plot_courses(curve: TimingCurve, *, ax: Axes | None = None) -> Axes:
    """The median course of children whose puberty is on time, and of those at the outer centiles of timing.

    Examples
    --------
    >>> from pedref import fit_curve
    >>> from pedref.simulate import testosterone_boys
    >>> boys = testosterone_boys(600)
    >>> len(plot_courses(fit_curve(boys.age, boys.testosterone, below=boys.below, method="timing")).lines)
    3
    """
    if not isinstance(curve, TimingCurve):
        raise InputError(f"A {curve.method} curve has no course; fit one with method='timing'.")
    ax, ages = axes_or_new(ax), drawing_ages(curve)
    early, late = curve.delays.value_at(ndtri([0.025, 0.975]))
    lines = {f"{-early:.1f} years early": early, "On time": 0.0, f"{late:.1f} years late": late}
    for (label, delay), colour, dashes in zip(
        lines.items(), (VERMILION, INK, GREEN), ("--", "-", "-."), strict=True
    ):
        ax.plot(ages, curve.course(ages, delay), color=colour, linestyle=dashes, label=label)
    ax.set(xlabel=curve.axis.label, ylabel=value_label(curve))
    ax.legend()
    return ax


def drawing_ages(curve: Curve) -> Floats:
    """Ages close enough together to draw a curve, and closer still in infancy."""
    low, high = curve.age_range
    return np.minimum(low + (high - low) * np.linspace(0, 1, 700) ** 2, high)


def value_label(curve: Curve) -> str:
    return plain((curve.analyte or "Result") + (f" ({curve.unit})" if curve.unit else ""))


def _draw_children(ax: Axes, ages: Floats, values: Floats, centiles: Floats, binned: bool) -> None:
    check_same_length(age=ages, value=values)
    log = ax.get_yscale() == "log"
    shown = np.isfinite(ages) & (values > 0 if log else np.isfinite(values))
    ages, values = ages[shown], values[shown]
    if not binned and len(ages) <= _MOST_POINTS:
        alpha = float(np.clip(20 / np.sqrt(len(ages) + 1), 0.15, 0.8))
        ax.scatter(ages, values, s=6, color=GREY, alpha=alpha, linewidth=0, rasterized=True)
        return
    # The grid comes from the curve, so that its edges give away no child's result.
    low, high = centiles[centiles > 0 if log else np.isfinite(centiles)].min(), centiles.max()
    cells = int(np.clip(np.sqrt(len(ages)) / 2, 8, 70))
    margin = 0.3 * (high - low)
    floor = low - margin if low < 0 else max(low - margin, 0)
    rows = np.geomspace(low / 2, high * 2, cells) if log else np.linspace(floor, high + margin, cells)
    ends = np.array([np.floor(ages.min() * 10), np.ceil(ages.max() * 10 + 1e-9)]) / 10
    scale = ax.xaxis.get_transform()
    first, last = scale.transform(ends)
    columns = scale.inverted().transform(np.linspace(first, last, cells))
    counts = np.histogram2d(values, ages, [rows, columns])[0]
    shades = LinearSegmentedColormap.from_list("children", ["#E4E4E4", "#777777"])
    # Unlike a mesh, this leaves the hidden cells out of a vector file altogether.
    ax.pcolor(columns, rows, np.ma.masked_less(counts, SMALLEST_CELL), cmap=shades, edgecolors="face", lw=0.3)


def _label_ends(ax: Axes, age: float, heights: Floats, probabilities: Floats) -> None:
    """Name each centile at its right-hand end, skipping inner ones that would overprint."""
    ax.autoscale_view()
    pixels = ax.transData.transform(np.column_stack([np.full(len(heights), age), heights]))[:, 1]
    taken: list[float] = []
    for index in np.argsort(-np.abs(probabilities - 0.5), kind="stable"):
        if all(abs(pixels[index] - other) > ax.figure.dpi / 9 for other in taken):
            taken.append(pixels[index])
            text = f"{100 * probabilities[index]:g}"
            ax.annotate(text, (age, heights[index]), (3, 0), textcoords="offset points", va="center", size=8)
