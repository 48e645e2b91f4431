"""Keep or change: the limits in use, band by band, against newly estimated ones."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pedref.curves import Curve
from pedref.errors import InputError
from pedref.inputs import Floats, as_censoring, as_complete_floats, as_probability, check_same_length
from pedref.intervals import Interval
from pedref.limits import Limits, limit_probabilities
from pedref.limits.reportable import HIGH, LOW, OUTWARD, as_column, wanted_limits
from pedref.measurements.children import centred_ages

KEEP, CHANGE, SPLIT, TOO_FEW = DECISIONS = ("keep", "change", "split", "too few children")
NAMES, _ENDS = ("lower", "upper"), ("floor", "ceiling")
FEWEST = 20  # children in a band
# In SDs. A limit that is MATTERS from the 97.5th centile flags 5.9% or 0.9% of healthy children.
MATTERS, SURELY, GROSS = 0.4, 0.15, 1.0
DECIDING_LEVEL = 0.90
_PROBES = 200


class _Evidence(NamedTuple):
    """One band's new limits. `scores` takes a pair of limits to their mean z-scores in the band.

    `bounds` takes a level to the confidence intervals (by end and limit), if they are known.
    """

    new: Limits
    probabilities: Floats
    scores: Callable[[Floats], Floats]
    bounds: Callable[[float], Floats | None]
    uneven: bool
    ends: Floats


def review_limits(
    new: Curve | Interval,
    present: pd.DataFrame,
    values: ArrayLike,
    *,
    age: ArrayLike | None = None,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    exact_ages: bool = False,
    coverage: float = 0.95,
    level: float = 0.90,
    only: str | None = None,
    decimals: int | None = None,
) -> pd.DataFrame:
    """For each band of the present limits: keep it, change it, split it, or too few children to say.

    A limit is changed if it is over 0.4 SD from the new one, and surely over 0.15 SD. A band is split if a
    curve moves too much within it for any one pair of limits, or if an interval has a trend with age.

    Parameters
    ----------
    new
        Limits estimated from `values`. An Interval stands for one band, and has its own coverage.
    present
        Bands with `age_from` (included) and `age_to` (excluded) in years, `lower` and `upper`.
    only
        "upper" or "lower" to judge that limit alone. An absent limit, or a lower one of 0, is never judged.
    decimals
        Those of the results. New limits are rounded to them, and a limit that is then the same is kept.

    Returns
    -------
    DataFrame
        For each limit, the old, the new, its confidence interval at `level`, and the SDs from the old to the
        new (`lower_shift`, `upper_shift`). The new limits are the best single pair for the band's children.
        The percentages flagged are by the old pair and by the new, or in a band to split by the curve.

    Examples
    --------
    >>> import pedref
    >>> from pedref.simulate.healthy import healthy_children
    >>> girls = healthy_children(4000, age_range=(6, 16)).query("sex == 'F'")  # simulated
    >>> curve = pedref.fit_curve(girls.age, girls.creatinine)
    >>> present = pd.DataFrame(
    ...     {"age_from": [6, 7, 8, 16], "age_to": [7, 8, 16, 18], "lower": [26, 28, 30, 45],
    ...      "upper": [47, 65, 70, 75]}
    ... )
    >>> review_limits(curve, present, girls.creatinine, age=girls.age).decision.tolist()
    ['keep', 'change', 'split', 'too few children']
    """
    results = as_complete_floats("values", values)
    under, over = as_censoring(below, above, len(results))
    level, wanted = as_probability("level", level), wanted_limits(only)
    if lacking := [name for name in ("age_from", "age_to", *NAMES) if name not in present]:
        raise InputError(f"present lacks the columns {', '.join(lacking)}; add them.")
    if age is None and (isinstance(new, Curve) or len(present) > 1):
        raise InputError("The limits depend on age, so give the children's as age=.")
    if age is None:
        ages = np.full(len(results), float(present.age_from.iloc[0]))
    else:
        ages = centred_ages(as_complete_floats("age", age), exact_ages)[0]
        check_same_length(values=results, age=ages)
    known = new.has_limits(ages) if isinstance(new, Curve) else True
    members = [in_band(ages, band.age_from, band.age_to) & known for band in present.itertuples()]
    if isinstance(new, Interval) and sum(each.any() for each in members) > 1:
        raise InputError(
            "These children are in several of the present bands, and one interval cannot judge them all; "
            "review one band at a time, or fit a curve."
        )
    rows = []
    for (_, band), own in zip(present.iterrows(), members, strict=True):
        old, row = stated_limits(band), unjudged(band, int(own.sum()))
        if own.sum() >= FEWEST:
            judged = wanted & (np.isfinite(old.cuts) | (old.signs != 0))[0]
            if isinstance(new, Curve):
                evidence = _of_curve(new, ages[own], coverage, judged)
            else:
                evidence = _of_interval(new, results[own])
                judged &= np.isfinite([new.lower, new.upper])
            proposed = _proposed(evidence.new, judged, old, decimals)
            row |= _judged(evidence, old, proposed, judged, int(own.sum()), level)
            if row["decision"] == SPLIT and isinstance(new, Curve):
                moving = new.limits(ages[own], coverage)
                proposed = Limits(
                    np.where(judged, moving.numbers, old.numbers), np.where(judged, moving.signs, old.signs)
                )
            for when, limits in (("before", old), ("after", proposed)):
                row |= percent_flagged(when, limits.flag(results[own], below=under[own], above=over[own]))
        rows.append(row)
    return review_table(rows)


def in_band(ages: Floats, first: float, last: float) -> np.ndarray:
    return (ages + 1e-9 >= first) & (ages + 1e-9 < last)


def stated_limits(band: pd.Series) -> Limits:
    """A band's limits. A blank one is absent, unless `floor` or `ceiling` says that it is "<x" or ">x"."""
    numbers, ends = (np.array([band.get(name) for name in names], float) for names in (NAMES, _ENDS))
    numbers = np.where(np.isnan(numbers), OUTWARD * np.inf, numbers)
    return Limits(np.where(np.isnan(ends), numbers, ends)[None], (OUTWARD * ~np.isnan(ends))[None])


def unjudged(band: pd.Series, children: int) -> dict[str, Any]:
    """A band's row when there are too few children."""
    row = {"age_from": band.age_from, "age_to": band.age_to, "children": children, "decision": TOO_FEW}
    return row | _by_side("old_{}", stated_limits(band).cells()[0])


def percent_flagged(when: str, flags: pd.Categorical) -> dict[str, float]:
    low, high = (100 * float(np.mean(flags == side)) for side in (LOW, HIGH))
    return {f"flagged_{when}_percent": low + high, f"low_{when}_percent": low, f"high_{when}_percent": high}


def review_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Every column, whichever the rows have."""
    names = [
        *("age_from", "age_to", "children", "decision", "old_lower", "old_upper", "new_lower", "new_upper"),
        *(f"{name}_ci_{end}" for name in NAMES for end in ("low", "high")),
        *(f"{name}_shift" for name in NAMES),
        *(f"{what}_{when}_percent" for what in ("flagged", LOW, HIGH) for when in ("before", "after")),
    ]
    return pd.DataFrame({name: as_column([row.get(name, np.nan) for row in rows]) for name in names})


def _by_side(name: str, pair: Any) -> dict[str, Any]:
    return {name.format(side): cell for side, cell in zip(NAMES, pair, strict=True) if np.isfinite(cell)}


def _proposed(new: Limits, judged: np.ndarray, old: Limits, decimals: int | None) -> Limits:
    """The new limits as they would be entered. A band keeps any that is not judged, and gains none."""
    numbers = (
        new.numbers if decimals is None else np.where(new.signs, new.numbers, new.numbers.round(decimals))
    )
    return Limits(np.where(judged, numbers, old.numbers), np.where(judged, new.signs, old.signs))


def _judged(
    evidence: _Evidence, old: Limits, proposed: Limits, judged: np.ndarray, children: int, level: float
) -> dict[str, Any]:
    """A limit beyond the measuring range is compared at its end, since nothing is known further out."""
    new = evidence.new.numbers[0]

    def scores(pair: Floats) -> Floats:
        return evidence.scores(np.where(judged, pair, 0).clip(*evidence.ends))

    start = scores(old.numbers[0])
    same = (proposed.cuts == old.cuts)[0] | ~judged
    shift = np.where(judged, scores(new) - start, 0)
    if (bounds := evidence.bounds(DECIDING_LEVEL)) is not None:
        low, high = (np.where(judged, scores(end) - start, 0) for end in bounds)
    else:  # as uncertain as a centile of these children alone
        p = evidence.probabilities
        error = np.sqrt(2 * np.pi * p * (1 - p) / children) * np.exp(ndtri(p) ** 2 / 2)
        low, high = (shift + sign * judged * ndtri((1 + DECIDING_LEVEL) / 2) * error for sign in (-1, 1))
    matters = ~same & (np.abs(shift) > MATTERS)
    if evidence.uneven:
        decision = SPLIT
    elif (matters & ((low > SURELY) | (high < -SURELY))).any():
        decision = CHANGE
    else:
        decision = TOO_FEW if matters.any() or max(-low.min(), high.max()) > GROSS else KEEP
    row = {"decision": decision, **_by_side("new_{}", proposed.cells()[0])}
    row |= _by_side("{}_shift", np.where(judged, shift, np.nan))
    if (bounds := evidence.bounds(level)) is not None:
        for name, end in zip(("low", "high"), bounds, strict=True):
            cells = Limits.of(np.where(judged & np.isfinite(end), end, np.nan), tuple(evidence.ends)).cells()
            row |= _by_side(f"{{}}_ci_{name}", cells)
    return row


def _of_curve(curve: Curve, ages: Floats, coverage: float, wanted: np.ndarray) -> _Evidence:
    """A band's limit is the number whose mean z-score over its children is that of the curve's own limit."""
    probabilities = limit_probabilities(coverage, "both")
    probes = np.quantile(ages, (np.arange(_PROBES) + 0.5) / _PROBES, method="nearest")
    ends = np.array(curve.measuring_range, dtype=float)
    ends = np.where(np.isnan(ends), OUTWARD * np.inf, ends)

    def zscores(values: Floats) -> Floats:
        """For a column of values for each limit."""
        wide = np.broadcast_to(values, (_PROBES, values.shape[-1]))
        return (
            curve.unbounded_zscore(np.repeat(probes, wide.shape[1]), wide.ravel())
            .reshape(wide.shape)
            .clip(-8, 8)
        )

    def single(moving: Floats) -> Floats:
        tried = np.quantile(moving, np.linspace(0, 1, 15), axis=0)
        goals = zscores(moving).mean(axis=0)
        return np.array(
            [
                np.interp(goal, zscores(each).mean(axis=0), each)
                for goal, each in zip(goals, tried.T, strict=True)
            ]
        )

    def bounds(level: float) -> Floats | None:
        if not curve.has_bands:
            return None
        bands = np.array([curve.band(probes, each, level) for each in probabilities])
        return np.array([single(end) for end in bands.transpose(1, 2, 0)])

    exact = curve.quantile(probes, probabilities)
    best = single(exact)
    strays = ((zscores(best.clip(*ends)) - zscores(exact.clip(*ends))) ** 2).mean(axis=0)
    # Some of the movement is the curve's own error.
    noise = [np.mean((curve.margins(probes, each) / ndtri(0.95)) ** 2) for each in probabilities[:, None]]
    return _Evidence(
        Limits.of(best[None], curve.measuring_range),
        probabilities,
        lambda pair: zscores(pair).mean(axis=0),
        cache(bounds),
        bool((strays - noise > MATTERS**2)[wanted].any()),
        ends,
    )


def _of_interval(interval: Interval, results: Floats) -> _Evidence:
    """Z-scores follow the shifted log-normal through the limits and the median, or else a line."""
    new, exists = Limits.stated(interval.lower, interval.upper), np.isfinite([interval.lower, interval.upper])
    probabilities = np.broadcast_to(interval.probabilities, 2)
    median = float(np.median(results)) if interval.median is None else interval.median
    # Where the median is at a limit, as in a pile of "<x", the results' own spread stands in.
    arms = np.abs(np.where(exists, new.numbers[0], median) - median)
    arms = np.where(arms > 0, arms, max(arms.max(), 2 * results.std(), 1e-12))
    z = np.abs(ndtri(probabilities))
    bend = np.log(arms[1] / arms[0]) if interval.centiles is not None else 0.0

    def scores(pair: Floats) -> Floats:
        if abs(bend) < 1e-6:
            return np.asarray((z * (pair - median) / arms).clip(-8, 8))
        ratio = np.maximum(1 + (pair - median) * np.expm1(bend) / arms[1], 1e-300)
        return np.asarray((z * np.log(ratio) / bend).clip(-8, 8))

    def bounds(level: float) -> Floats | None:
        if interval.uncertainty is None:
            return None
        return np.array([pair or (0, 0) for pair in interval.confidence_intervals(level)], dtype=float).T

    ends = np.where(new.signs[0] == OUTWARD, new.numbers[0], OUTWARD * np.inf)
    return _Evidence(new, probabilities, scores, cache(bounds), follows_age(interval), ends)


def follows_age(interval: Interval) -> bool:
    return any(finding.kind == "age trend" for finding in interval.verdict.findings)
