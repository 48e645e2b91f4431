"""What the automatic fits expect of a curve before they see the data. With thousands of results it fades.

The constants were chosen for small error on simulated analytes (the cases in bench/) and on subsamples
of real growth and blood data. The optimum is flat: none needs more than its first digit.
"""

import numpy as np

from pedref.inputs import Floats, Span
from pedref.smoothing import AgeScale, Basis
from pedref.smoothing.penalties import LearnedPenalty, Penalty

_INTERVALS = {"M": 22, "S": 14, "L": 6, "tau": 6}
_PUBERTY = 13.5
# On this scale the first month is nearly a quarter of childhood, so it gets more knots as well.
NEWBORN_SCALE, _NEWBORN_KNOTS = AgeScale(1.0, shift=0.004, infancy=4.0), 2
_AFTER_BIRTH, _FADING = {"M": 4.5, "S": 1.5}, 0.2
# The centre and SD of each number in the law of delays. Puberty's milestones have SDs of about a year.
DELAY_PRIORS = {"log_scale": (float(np.log(1.1)), 0.3), "skew": (0.0, 0.25), "log_tails": (0.0, 0.1)}


def level_prior(name: str, family: str, spread: float) -> tuple[float, float]:
    """The centre and SD of the prior on the mean over age of L, or of log tau."""
    if name == "L":
        # Skewness goes with L * S, so where the spread is small L must be free to be large.
        return 0.2, float(np.hypot(0.5, 0.1 / spread))
    return (np.log(2), 0.25) if family == "bcpe" else (np.log(20), 1.0)


def adaptive_smoother(
    name: str, age_range: Span, age_scale: AgeScale, spread: float, *, puberty: bool = True
) -> tuple[Basis, Penalty]:
    """P-splines whose penalty varies with age. M is drawn towards a line, the others towards a constant.

    `puberty` is False on an axis other than age, where no stretch is expected to be livelier.
    """
    intervals = round(_INTERVALS[name] * (_NEWBORN_KNOTS if age_scale.infancy else 1))
    basis = Basis.even(age_range, intervals, age_scale)
    if name in ("L", "tau"):
        return basis, _drifting(basis, 0.06 / spread if name == "L" else 0.15)
    if name == "M":
        contrasts = _persistent(basis.differences(2), correlation=0.55)
        logs = _liveliness(name, basis, age_range, len(contrasts), 1.5 * puberty, _PUBERTY, 3)
        return basis, _learned(contrasts, logs, spread**2 / 100, count=0.01).adaptive(
            reach=0.06, firmness=0.2
        )
    contrasts = _persistent(basis.differences(1), correlation=0.3)
    logs = _liveliness(name, basis, age_range, len(contrasts), 2.2 * puberty, _PUBERTY, 3)
    return basis, _learned(contrasts, logs, 0.1**2 / intervals, count=0.3).adaptive(reach=0.15, firmness=0.7)


def course_penalty(name: str, basis: Basis, age_range: Span, spread: float, puberty: float) -> Penalty:
    """For a timing model's course, which is sharp near the age `puberty` and levels off away from it."""
    if name == "L":
        return _drifting(basis, 0.03 / spread)
    slopes = basis.differences(1)
    if name == "M":
        contrasts = _persistent(slopes[1:] - 0.8 * slopes[:-1], correlation=0.55)
        logs = _liveliness(name, basis, age_range, len(contrasts), 5.0, puberty, 2.5)
        return _learned(contrasts, logs, spread**2 / 100, count=0.01).adaptive(reach=0.06, firmness=0.2)
    # Held firmly, as a loose S could do the delays' work, or shrink onto a few children.
    contrasts = _persistent(slopes, correlation=0.3)
    logs = _liveliness(name, basis, age_range, len(contrasts), 2.2, puberty, 2)
    return _learned(contrasts, logs, 0.2**2 / len(slopes), count=2.0).adaptive(reach=0.15, firmness=3.0)


def _drifting(basis: Basis, drift: float) -> Penalty:
    """A random walk that is expected to move by `drift` from one end to the other."""
    return LearnedPenalty.pooled(
        basis.differences(1), variance=drift**2 / (basis.size - basis.degree), count=0.6
    )


def _learned(contrasts: Floats, logs: Floats, variance: float, *, count: float) -> LearnedPenalty:
    return LearnedPenalty.pooled(
        contrasts, variance=variance * np.exp(logs) / np.exp(logs).mean(), count=count
    )


def _persistent(differences: Floats, *, correlation: float) -> Floats:
    """Independent contrasts for differences that each resemble the one before, which rounds off corners."""
    innovations = (differences[1:] - correlation * differences[:-1]) / np.sqrt(1 - correlation**2)
    return np.vstack([differences[0], innovations])


def _liveliness(
    name: str, basis: Basis, age_range: Span, places: int, peak: float, puberty: float, width: float
) -> Floats:
    """Relative log variances along the axis: more change is expected around puberty, and after birth."""
    ages = basis.age_scale.spaced(age_range, places)
    after_birth = _AFTER_BIRTH[name] * np.exp(-ages / _FADING) if basis.age_scale.infancy else 0.0
    return peak * np.exp(-0.5 * ((ages - puberty) / width) ** 2) + after_birth
