"""The improved non-parametric method: bootstrap centiles in overlapping frames of age, then a smoother."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import linalg
from scipy.special import ndtri

from pedref.curves.grid_curve import GridCurve
from pedref.curves.rearrangement import (
    PROBABILITIES,
    check_plain_sample,
    grid_ages,
    grid_probabilities,
    rearranged_curve,
)
from pedref.curves.sample import checked
from pedref.errors import InputError, option
from pedref.inputs import Floats, Seed, Span, as_complete_floats, as_generator, check_choice
from pedref.intervals.ranks import bootstrap_weights, smallest_sample
from pedref.measurements import Measurements, measure
from pedref.smoothing import AgeScale, Smooth, Spline
from pedref.smoothing.fractional_polynomials import FractionalPolynomial, fit_fractional_polynomial
from pedref.smoothing.penalties import Evidence
from pedref.smoothing.smoothers import SmoothFit, classical_smoother

SMOOTHERS = {
    "pspline": "a penalised spline",
    "cubic": "a cubic spline",
    "fractional": "a fractional polynomial",
}
_BLURRED = 1.25  # chance alone moves this ratio of SDs by about 0.05 in a frame of 120
_RESULTS_PER_SORT = 2_000_000


@dataclass(frozen=True, eq=False)
class SmoothedCentile:
    """One centile as a function of age. Its `aic` treats the frames as independent, which they are not."""

    fit: SmoothFit | FractionalPolynomial
    log: bool
    aic: float

    @property
    def edf(self) -> float:
        return self.fit.edf

    def __call__(self, ages: ArrayLike) -> Floats:
        smoothed = self.fit(as_complete_floats("ages", ages))
        return np.exp(smoothed) if self.log else smoothed


@dataclass(frozen=True, eq=False)
class Frames:
    """`centiles` has a row for each frame, at its mean age, and a column for each probability."""

    centiles: pd.DataFrame
    size: int
    step: int

    @property
    def overlap(self) -> float:
        """The number of frames in which each child is counted."""
        return self.size / self.step

    def smooth(
        self,
        probability: float,
        *,
        smoother: str = "pspline",
        gaic: float | None = None,
        edf: float | None = None,
        log: bool | None = None,
    ) -> SmoothedCentile:
        """Smooth one centile over age, with no regard to the others. For the options see `fit_windows`."""
        check_choice("smoother", smoother, SMOOTHERS)
        if probability not in self.centiles:
            raise InputError(f"probability={probability:g} is not among the frames' {list(self.centiles)}.")
        ages, table = self.centiles.index.to_numpy(), self.centiles.to_numpy()
        if log and table.min() <= 0:
            raise InputError("log=True needs centiles above zero; leave log unset.")
        log = bool(table.min() > 0) if log is None else log
        table = np.log(table) if log else table
        probabilities = self.centiles.columns.to_numpy()
        heights = table[:, self.centiles.columns.get_loc(probability)]

        # Residuals would understate the noise, since neighbouring frames share it. Theory gives it instead:
        # that of one frame's centile, inflated so that each child counts once.
        local_variance = np.mean(np.ptp(table, axis=1) ** 2) / np.ptp(ndtri(probabilities)) ** 2
        per_child = 2 * np.pi * probability * (1 - probability) * np.exp(ndtri(probability) ** 2)
        variance = local_variance * per_child / self.step
        fit: SmoothFit | FractionalPolynomial
        if smoother != "fractional":
            fit = _spline(ages, heights, variance, smoother, 1 if gaic is None else gaic / self.overlap, edf)
        elif ages[0] <= 0:
            raise InputError("smoother='fractional' needs frames whose mean age is above 0; use 'pspline'.")
        elif gaic is None and edf is None:
            fit = fit_fractional_polynomial(ages, heights, variance=variance)
        else:
            raise InputError("gaic and edf have no use with smoother='fractional'; leave them unset.")
        squares = max(np.mean((heights - fit(ages)) ** 2), 1e-300)
        deviance = len(ages) * (np.log(2 * np.pi * squares) + 1) + 2 * log * heights.sum()
        return SmoothedCentile(fit, log, float(deviance + 2 * (fit.edf + 1)))


def age_frames(
    age: ArrayLike,
    value: ArrayLike,
    *,
    size: int | None = None,
    step: int = 2,
    probabilities: ArrayLike = PROBABILITIES,
    exact_ages: bool = False,
    rng: Seed = 0,
) -> Frames:
    """The first half of the method laid open. `fit_curve(method="windows")` makes a curve from the frames.

    Examples
    --------
    >>> age = np.linspace(1, 11, 1000)
    >>> frames = age_frames(age, np.random.default_rng(0).normal(50 + age, 4))
    >>> frames.centiles.shape, frames.smooth(0.5)([6]).round()
    ((468, 9), array([56.]))
    """
    return _frames(
        checked(measure(value, age=age, exact_ages=exact_ages)),
        size,
        step,
        grid_probabilities(probabilities),
        rng,
    )


def fit_windows(
    sample: Measurements,
    *,
    size: int | None = None,
    step: int = 2,
    smoother: str = "pspline",
    gaic: float | None = None,
    edf: float | None = None,
    log: bool | None = None,
    probabilities: ArrayLike = PROBABILITIES,
    rng: Seed = 0,
) -> GridCurve:
    """Centiles by smoothing those of overlapping frames.

    Parameters
    ----------
    size, step : int
        The number of children in a frame, and the number by which each frame moves on. By default
        a frame holds 120, or a fifteenth of a sample of under 1,800, but at least 40.
    smoother : {"pspline", "cubic", "fractional"}
    gaic : float, optional
        The price of one degree of freedom. Plain AIC (2) follows the noise, because it counts each child
        size / step times. The default is size / step: half the full correction, since the frames have
        already done some smoothing.
    edf : float, optional
        Fix each centile's degrees of freedom instead.
    log : bool, optional
        Smooth the logarithms of the centiles. By default, yes if they are all above zero.
    probabilities : array-like
        The centiles to hold, besides the 2.5th, 50th and 97.5th.
    rng : int or Generator
        Orders children of the same age. The bootstrap itself is exact.
    """
    held, ages = grid_probabilities(probabilities), grid_ages(sample)
    frames = _frames(sample, size, step, held, rng)
    fits = [
        frames.smooth(probability, smoother=smoother, gaic=gaic, edf=edf, log=log) for probability in held
    ]
    first, last = frames.centiles.index[[0, -1]]
    notes = [
        f"{len(frames.centiles):,} frames of {frames.size:,} children were smoothed by "
        f"{SMOOTHERS[smoother]}.",
        f"The frames centre on {sample.axis.spans_heading} {first:.3g} to {last:.3g}; beyond those the "
        "centiles are extrapolated.",
        *_describe_blurring(sample, frames.size),
    ]
    centiles, errors = _extended([each.fit for each in fits], held, ages, (first, last))
    if fits[0].log:
        centiles, errors = np.exp(centiles), errors * np.exp(centiles)
    return rearranged_curve(sample, held, centiles, errors, notes, method="windows")


def _frames(sample: Measurements, size: int | None, step: int, probabilities: Floats, rng: Seed) -> Frames:
    check_plain_sample(sample, "windows")
    n, fewest = len(sample.age), smallest_sample(probabilities)
    if size is None:
        # In a small sample, 120 children span so many years that the trend would pass for spread.
        size = max(min(n // 15, 120), fewest + 1)
    if not (isinstance(size, int | np.integer) and isinstance(step, int | np.integer) and 1 <= step <= size):
        raise InputError(f"size={size!r} and step={step!r} must be whole numbers, with step from 1 to size.")
    if size < fewest:
        raise InputError(f"size={size} is too small to rank these centiles; use {fewest} or more.")
    needed = size + max(size, 4 * step)
    if n < needed:
        raise InputError(
            f"value has {n:,} results, but frames of {size} in steps of {step} need {needed:,}; "
            f"use smaller frames, or {option('method', 'auto')}."
        )
    values = _in_frame_order(sample, rng)
    starts = np.unique(np.r_[np.arange(0, n - size, step), n - size])
    weights = np.column_stack([bootstrap_weights(size, probability) for probability in probabilities])
    windows = sliding_window_view(values, size)
    batches = np.array_split(starts, 1 + len(starts) * size // _RESULTS_PER_SORT)
    centiles = np.vstack([np.sort(windows[batch], axis=1) @ weights for batch in batches])
    running = np.r_[0, np.cumsum(sample.age)]
    ages = ((running[starts + size] - running[starts]) / size).clip(sample.age[0], sample.age[-1])
    if len(np.unique(ages.round(9))) < 4 or not np.ptp(centiles, axis=1).max() > 1e-9 * np.ptp(values):
        raise InputError(
            f"The frames are too alike in age, or their results do not vary; use {option('method', 'auto')}."
        )
    return Frames(pd.DataFrame(centiles, pd.Index(ages, name="age"), probabilities), size, step)


def _spline(
    ages: Floats, heights: Floats, variance: float, smoother: str, gaic: float, edf: float | None
) -> SmoothFit:
    """Like `pedref.smoothing.smooth`, for points whose variance is known."""
    if edf is not None and Smooth(edf).edf == 1:
        raise InputError("edf=1 would ignore age; use 2 or more, or direct_interval.")
    span, level = (ages[0], ages[-1]), heights.mean()
    basis, penalty = classical_smoother(smoother, span, AgeScale(), noise=variance**0.5, edf=edf, gaic=gaic)
    design = basis.design(ages)
    information, pull = design.T @ design / variance, (heights - level) @ design / variance
    covariance = linalg.inv(information + penalty.matrix)
    penalty = penalty.updated(Evidence(information, covariance @ pull, covariance))
    covariance = linalg.inv(information + penalty.matrix)
    return SmoothFit(Spline(basis, covariance @ pull + level), penalty.edf(information), covariance)


def _extended(
    fits: list[SmoothFit | FractionalPolynomial], probabilities: Floats, ages: Floats, span: Span
) -> tuple[Floats, Floats]:
    """Smoothed centiles and their standard errors, continued beyond the frames parallel to the median.

    Each centile's own slope at the end is mostly noise, and following it makes them fly apart or cross.
    """
    inside, nudge = ages.clip(*span), 1e-4 * (span[1] - span[0])
    median = fits[int(np.searchsorted(probabilities, 0.5))]
    drift = (median(inside + nudge) - median(inside - nudge)) / (2 * nudge) * (ages - inside)
    centiles = np.column_stack([fit(inside) + drift for fit in fits])
    errors = np.column_stack([fit.standard_error(inside) for fit in fits])
    width = np.ptp(centiles, axis=1, keepdims=True)
    return centiles, np.hypot(errors * width / np.sqrt(np.mean(width**2)), drift[:, None])


def _describe_blurring(sample: Measurements, size: int) -> list[str]:
    """A trend in a frame passes for spread, which then exceeds that between neighbours in age."""
    values = _in_frame_order(sample, 0)
    series = pd.Series(np.log(values) if values.min() > 0 else values)
    spread, local = series.rolling(size).var(), (series.diff() ** 2 / 2).rolling(size - 1).mean()
    ages = pd.Series(sample.age).rolling(size).mean()
    blurred = ages[spread > _BLURRED**2 * local]
    if blurred.empty:
        return []
    span = sample.axis.describe([(blurred.iloc[0], blurred.iloc[-1])])
    return [f"Around {span} some frames hold a steep trend, which makes the limits too wide."]


def _in_frame_order(sample: Measurements, rng: Seed) -> Floats:
    """Children of one age are shuffled, or a file sorted by result would put the low ones in one frame."""
    by_value = np.lexsort((sample.filled, sample.age))
    return sample.filled[by_value[np.lexsort((as_generator(rng).random(len(by_value)), sample.age))]]
