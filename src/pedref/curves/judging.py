"""The verdict on a fitted curve."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy import special

from pedref.curves.curve import Curve
from pedref.curves.distribution_curve import DistributionCurve
from pedref.curves.grid_curve import GridCurve
from pedref.curves.model_curve import ModelCurve
from pedref.curves.timing_curve import TimingCurve
from pedref.inputs import Floats, Seed, as_generator
from pedref.limits import Finding, Verdict, checks, limit_probabilities
from pedref.limits.ages import ages_across, clipped, round_infant_age, spans_where, within
from pedref.limits.verdict import convergence
from pedref.measurements import Measurements

_CENTILES = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
# Half the width of a limit's 90% band, in SDs: enough to mark an age, and, at most ages, to doubt the curve.
_UNCERTAIN, _LOOSE = 0.375, 0.65
# Among the youngest and oldest few children, smoothing adds an error that the bands leave out.
_OUTER_SHARE, _OUTER_WIDENING = 0.03, 1.3
_NEWBORN, _CALM = 0.04, 0.25  # years; and the SDs by which a limit that is carried back to birth may move
_HEAVY_TAU = 5.5  # simulated routine results with 5% ill give about 5
AnyCurve = TypeVar("AnyCurve", bound=Curve)


def from_the_youngest(curve: AnyCurve, sample: Measurements) -> AnyCurve:
    """The curve without any days before its youngest baby, unless it is calm there or they were asked for."""
    first, last = curve.age_range
    if sample.stated_range or sample.completed or not curve.axis.is_age:
        return curve
    start = round_infant_age(sample.age[0])
    if not first < start < _NEWBORN:
        return curve
    # Judged by the days that follow too, since a curve may level off just where its children end.
    ages = np.array([first, start, min(start + _NEWBORN, last)])
    limits = curve.quantile(ages, [0.025, 0.975])
    zscores = curve.unbounded_zscore(np.full(limits.size, start), limits.ravel()).reshape(limits.shape)
    if np.ptp(zscores, axis=0).max() < _CALM:
        return curve
    return replace(curve, age_range=(start, last), thin_ages=clipped(curve.thin_ages, start, last))


def judge(curve: Curve, sample: Measurements) -> Verdict:
    """For a curve through healthy children."""
    some = checks.thinned(sample)
    found = [*convergence(curve.converged), *checks.losses(sample)]
    if sample.weight_kind is not None:
        # The checks count children, so they get a draw by weight, in which no surveyed child comes twice.
        running = np.cumsum(sample.weight)
        each = sample.weight.max() if sample.weight_kind == "survey" else 1
        size = min(int(np.ceil(running[-1] / each)), checks.ENOUGH)
        some = sample.part(np.searchsorted(running, (np.arange(size) + 0.5) / size * running[-1]))
    zscores = drawn_zscores(_tabulated(curve, some.age), some)
    # In mid-puberty a timing curve expects two peaks.
    settled = curve.settled(some.age) if isinstance(curve, TimingCurve) else slice(None)
    found += checks.two_peaks(some, settled) or _tails(curve, some.age)
    found += checks.misfit(zscores, _CENTILES, some.age) + checks.two_groups(some.age, zscores)
    if sample.weight_kind is None and curve.axis.is_age:
        found += checks.clumps(some.age, some.value)
    return Verdict((*found, *support(curve, some.age)))


def support(curve: Curve, ages: Floats, coverage: float = 0.95) -> list[Finding]:
    """Where few children, or wide bands, leave the limits weak. `ages` are the children's."""
    found = [Finding("few children", "sound", curve.thin_ages)] if curve.thin_ages else []
    if curve.empty_ages:
        found.append(Finding("no children", "sound", curve.empty_ages))
    grid = ages_across(curve.age_range, curve.axis, 120)
    margins = curve.margins(grid, limit_probabilities(coverage, "both"))
    if np.median(np.interp(ages, grid, margins)) > _LOOSE:
        return [*found, Finding("uncertain", "doubtful", (), {"margin": _LOOSE})]
    youngest, oldest = np.quantile(ages, [_OUTER_SHARE, 1 - _OUTER_SHARE])
    weak = margins * np.where((grid < youngest) | (grid > oldest), _OUTER_WIDENING, 1) > _UNCERTAIN
    weak = np.convolve(weak, [1, 1, 1])[1:-1] > 0  # out to the next age that is sound
    if spans := spans_where(grid, weak & ~within(curve.empty_ages, grid)):
        found.append(Finding("uncertain", "sound", tuple(spans), {"margin": _UNCERTAIN}))
    return found


def drawn_zscores(curve: Curve, sample: Measurements, rng: Seed = 0) -> Floats:
    """A rounded or censored result gets a z-score drawn from those that it could have."""
    low, high = sample.bounds
    margin, share = sample.step / 2 * (low == high), as_generator(rng).uniform(size=len(low))
    low, high = low - margin, high + margin
    # Where rounding is fine, a draw among the values is the same thing at half the cost.
    # A step that is fine for a teenager's testosterone is coarse for a young child's.
    spread = np.minimum(np.std(np.diff(sample.typical)), 0.3 * np.abs(sample.typical))
    exact = np.isfinite(low + high) & (sample.step < 0.2 * spread)
    zscores = np.empty(len(low))
    zscores[exact] = curve.unbounded_zscore(sample.age[exact], (low[exact] + 2 * (margin * share)[exact]))
    low, high = (curve.unbounded_zscore(sample.age[~exact], end[~exact]) for end in (low, high))
    # Drawn in the nearer tail and on the log scale, so that extreme results keep their digits.
    side = np.where(low > -high, -1.0, 1.0)
    parts = special.log_ndtr(side * [low, high]) + np.log([share[~exact], 1 - share[~exact]])
    zscores[~exact] = side * special.ndtri_exp(np.logaddexp(*parts))
    return zscores


def _tabulated(curve: Curve, sorted_ages: Floats) -> Curve:
    """A table of the curve's centiles, in which results are far quicker to place than in its distribution."""
    if not isinstance(curve, DistributionCurve):  # the others are tables already
        return curve
    ages = np.unique(
        np.r_[sorted_ages[:: 1 + len(sorted_ages) // 40], ages_across(curve.age_range, curve.axis, 60)]
    )
    probabilities = np.unique(np.r_[_CENTILES, 0.001, 0.999])
    centiles = np.maximum.accumulate(np.nan_to_num(curve.quantile(ages, probabilities), posinf=1e100), axis=1)
    return GridCurve(
        age_range=curve.age_range, method="table", ages=ages, probabilities=probabilities, centiles=centiles
    )


def _tails(curve: Curve, ages: Floats) -> list[Finding]:
    """A curve can fit ill children well, but only by growing heavy tails."""
    if isinstance(curve, ModelCurve) and curve.family == "bct":
        tau = float(curve.parameters["tau"](np.median(ages, keepdims=True))[0])
        if tau < _HEAVY_TAU:
            return [Finding("heavy tails", "doubtful", (), {"tau": tau})]
    return []
