"""The horizontal axis of a centile chart, which can give the first year of life room."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter

from pedref.curves import Curve
from pedref.inputs import DAYS_PER_YEAR, Floats
from pedref.limits.ages import round_ages
from pedref.plots.style import plain
from pedref.smoothing import AgeScale

# The first year is stretched if, on an even scale, the centiles would travel this share of the chart's height
# within this share of its width.
_TRAVEL, _SLIVER = 0.3, 1 / 50
_SHORTEST, _OLDEST_START = 2.0, 0.1  # years
_EARLY_TICKS = {7 / DAYS_PER_YEAR: "1\nwk", 1 / 12: "1\nmo", 0.25: "3\nmo", 1.0: "1"}


def needs_room(curve: Curve, ages: Floats, heights: Floats) -> bool:
    """Whether a chart of these centiles (ages x centiles, as drawn) would hide their first weeks."""
    first, last = curve.age_range
    if not curve.axis.is_age or first > _OLDEST_START or last < _SHORTEST:
        return False
    heights = np.ma.masked_invalid(heights)
    travel = np.abs(np.diff(heights[ages <= first + _SLIVER * (last - first)], axis=0)).sum(axis=0)
    return bool(travel.max() > _TRAVEL * np.ptp(heights.compressed()))


def set_age_axis(ax: Axes, curve: Curve, stretched: bool) -> None:
    """Label the axis. If `stretched`, the first year takes about two fifths of it."""
    ax.set_xlabel(plain(curve.axis.label))
    if not stretched:
        return
    last = curve.age_range[1]
    scale = AgeScale(1.0, shift=0.01, infancy=last / 4)
    ages = scale.spaced((0, 3 * last), 2000)
    # Straight beyond birth, where the margin of the chart lies.
    ages, places = np.r_[-ages[1] * 1000, ages], np.arange(-1, len(ages), dtype=float)
    places[0] = -1000
    ax.set_xscale(
        "function", functions=(lambda x: np.interp(x, ages, places), lambda x: np.interp(x, places, ages))
    )
    later = round_ages((0, last), rows=4)[1:-1]
    named = {0.0: "0"} | _EARLY_TICKS | {age: f"{age:g}" for age in later if age > 1}
    ax.xaxis.set_major_locator(FixedLocator(list(named)))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda age, _: named.get(age, "")))
    ax.set_xlabel("Age (years; the first is stretched)")
