"""Verification against limits estimated from routine data, within the uncertainty of a direct study.

Thousands of routine results make any difference significant. Beck and others (2025) ask instead whether two
limits are as close as a study of 120 children could have told apart.
"""

import numpy as np
import pandas as pd
from scipy.special import boxcox, inv_boxcox, ndtri

from pedref.errors import InputError
from pedref.inputs import Floats, Mask, as_number
from pedref.results import format_number

STUDY_SIZE = 120
LEVEL = 0.90
_WIDEST_MARGIN, _MOST_OFFSET = 0.75, 0.04  # as shares of the interval's width


def compare_limits(
    limits: Floats,
    judged: Mask,
    probabilities: Floats,
    power: float | None,
    median: float | None,
    local_centiles: Floats | None,
) -> tuple[pd.DataFrame, str]:
    """A row for each limit, and the scale used. The axes of `limits` are: stated or local, age, centile.

    A limit's margin needs the spread of healthy results, which its distance from another centile gives.
    `local_centiles` has a low centile, the median and a high centile of the local model at each age; the
    outer two may be NaN.
    """
    z = ndtri(probabilities)
    spanned, other_z = limits, np.zeros_like(z)
    if median is not None:
        others = np.full_like(limits, as_number("median", median))
        if (((limits - others) * z <= 0) & judged).any():
            raise InputError(f"median={median} must lie on the inner side of every limit; check its unit.")
    elif local_centiles is not None and not (len(z) == 2 and judged.all()):
        # The local spread serves for both, as a wrong limit may lie on the wrong side of that median.
        spanned, others = limits[[1, 1]], np.broadcast_to(local_centiles[:, 1:2], limits.shape)
    elif len(z) == 2:
        others, other_z = limits[..., ::-1], z[::-1]
    else:
        raise InputError(
            "One limit does not show the spread of healthy results; give their median as median=."
        )
    limits, spanned, others = (np.where(judged, each, np.nan) for each in (limits, spanned, others))
    powers, shifts = _scale(np.fmin(limits, others), power, local_centiles)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    in_sds = ndtri((1 + LEVEL) / 2) * np.sqrt(probabilities * (1 - probabilities) / STUDY_SIZE) / density

    def margins(origin: Floats) -> Floats:
        scaled, outer, inner = (_transformed(each - origin, powers) for each in (limits, spanned, others))
        margin = in_sds * (outer - inner) / (z - other_z)
        return origin + np.array([_restored(scaled + sign * margin, powers) for sign in (-1, 1)])

    offsets = np.zeros_like(limits[..., :1])
    if len(z) == 2:
        # On a very skewed scale the upper margin would span most of the interval. The least offset that
        # prevents this is added to both limits.
        width = np.ptp(limits, axis=-1, keepdims=True)
        tried = np.linspace(0, _MOST_OFFSET, 401)[:, None, None, None] * np.nan_to_num(width)
        too_wide = np.ptp(margins(shifts - tried)[..., 1:], axis=0) > _WIDEST_MARGIN * width
        offsets = np.where(too_wide, tried[-1], tried).min(axis=0)
    low, high = margins(shifts - offsets)
    low = np.where(limits > 0, low.clip(0), low) if offsets.any() else low
    scale = _describe_scale(powers, shifts, bool(offsets.any()))

    within = ((low[::-1] <= limits) & (limits <= high[::-1])).all(axis=0)
    overlap = (low <= high[::-1]).all(axis=0)
    columns = {
        "stated": limits[0],
        "stated_low": low[0],
        "stated_high": high[0],
        "local": limits[1],
        "local_low": low[1],
        "local_high": high[1],
        "margins": np.select([within, overlap], ["agree", "overlap"], "apart"),
    }
    return pd.DataFrame({name: column.ravel() for name, column in columns.items()}), scale


def _scale(lowest: Floats, power: float | None, local_centiles: Floats | None) -> tuple[Floats, Floats]:
    """The power and the shift at each age, as columns: those that make the local model symmetric."""
    positive, nothing = np.nanmin(lowest) > 0, np.zeros((lowest.shape[1], 1))
    if power is not None:
        if as_number("power", power) != 1 and not positive:
            raise InputError(f"power={power:g} needs limits above zero; use power=1.")
        return nothing + power, nothing
    if not positive or local_centiles is None or not local_centiles.min() > 0:
        return nothing + (not positive), nothing
    low, median, high = local_centiles.T[..., None]
    tried = np.linspace(0, 1, 101)
    lopsided = boxcox(low / median, tried) + boxcox(high / median, tried)
    powers = tried[np.abs(lopsided).argmin(axis=1), None]
    # Results that logarithms leave skewed have a shifted origin, which must stay below the stated limits too.
    shifts = np.divide(
        low * high - median**2, low + high - 2 * median, nothing.copy(), where=lopsided[:, :1] > 0
    )
    return powers, np.fmin(shifts, np.fmin.reduce(lowest, axis=(0, 2))[:, None] - 0.01 * (high - low)).clip(0)


def _transformed(values: Floats, powers: Floats) -> Floats:
    return np.where(powers == 1, values, boxcox(values, powers))


def _restored(scaled: Floats, powers: Floats) -> Floats:
    """A margin that runs off the end of the Box-Cox scale reaches zero, or has no end."""
    values = inv_boxcox(scaled, powers)
    return np.where(powers == 1, scaled, np.where(np.isnan(values), np.where(powers > 0, 0, np.inf), values))


def _describe_scale(powers: Floats, shifts: Floats, corrected: bool) -> str:
    def span(numbers: Floats) -> str:
        return " to ".join(dict.fromkeys(map(format_number, (numbers.min(), numbers.max()))))

    shift = f" after a shift of {span(shifts)}" if shifts.any() else ""
    return f"Box-Cox power {span(powers)}{shift}{', corrected for strong skew' * corrected}"


def judge_margins(evidence: pd.DataFrame) -> tuple[str, str]:
    """The verdict and its reason. The worst limit decides."""
    counts, n = evidence["margins"].value_counts(), len(evidence)
    if "apart" in counts:
        return "rejected", f"the margins are apart for {counts['apart']} of {n} limits."
    if "overlap" in counts:
        return (
            "inconclusive",
            f"for {counts['overlap']} of {n} limits, the margins only overlap. Weigh the gap clinically.",
        )
    return "accepted", "every limit lies within the margin of its counterpart."
