"""A stated model, and the splines, priors and starting values that it comes to on one sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pedref.curves.fit.binning import Binned
from pedref.curves.fit.likelihood import Likelihood
from pedref.curves.fit.priors import adaptive_smoother, level_prior
from pedref.curves.fit.solver import Solution, Term, solve
from pedref.distributions import KERNELS
from pedref.errors import InputError
from pedref.inputs import Floats, Span
from pedref.smoothing import AgeScale, Basis, Smooth
from pedref.smoothing.penalties import Penalty
from pedref.smoothing.smoothers import classical_smoother

Request = str | float | Smooth
_RESULTS_FOR_TAU = 150  # for each multiple of its prior's variance


@dataclass(frozen=True)
class Model:
    """What to fit. Each of `requests` is "smooth", "constant", a fixed number or a `Smooth`.

    `looseness` multiplies the SD of the prior on the overall level of L, and, given enough results, the
    variance of that on tau.
    """

    family: str
    age_scale: AgeScale
    requests: Mapping[str, Request]
    smoother: str = "auto"
    gaic: float | None = None
    looseness: float = 1.0
    start: Mapping[str, float] = field(default_factory=dict)
    along_age: bool = True

    @property
    def automatic(self) -> bool:
        """Whether all smoothness is left to the marginal likelihood."""
        return self.gaic is None and not any(
            isinstance(request, Smooth) for request in self.requests.values()
        )

    def fit(
        self, data: Binned, age_range: Span, *, after: Solution | None = None, tolerance: float
    ) -> Solution:
        """Fit, starting from an earlier solution with the same data and requests, if there is one."""
        names = ("M", "S", "L", "tau")[: 4 if KERNELS[self.family].has_tau else 3]
        terms = {name: self._term(name, data, age_range, after) for name in names}
        if all(term.penalty is None for term in terms.values()):
            raise InputError("Every parameter is fixed, so there is nothing to fit; use lms_curve or BoxCox.")
        likelihood = partial(Likelihood, data.cells, self.family)
        try:
            return solve(likelihood, terms, tolerance=tolerance, restricted=self.automatic)
        except np.linalg.LinAlgError:
            raise InputError(
                "The fit broke down, because at some ages the results have no spread around the curve. Check "
                "that value was not calculated from age, or allow M and S fewer degrees of freedom."
            ) from None

    def _term(self, name: str, data: Binned, age_range: Span, after: Solution | None) -> Term:
        request, ages, spread = self.requests[name], data.cells.ages, data.sketch.spread
        if not isinstance(request, str | Smooth):
            return Term(Basis.constant(), np.ones((len(ages), 1)), np.array([_working(name, request)]))
        # Tau means something else in another family.
        earlier = after.terms.get(name) if after and (name != "tau" or after.family == self.family) else None
        if earlier and (earlier.basis.size == 1 or earlier.basis.age_scale == self.age_scale):
            return earlier
        basis, penalty = self._smoother(name, data, age_range)
        centre = 0.0
        if name in ("L", "tau"):
            centre, sd = level_prior(name, self.family, spread)
            # In a small sample a loose tau finds light tails by chance, and then bands are too narrow.
            tails = np.clip(data.cells.counts.sum() / _RESULTS_FOR_TAU, 1, self.looseness) ** 0.5
            sd *= self.looseness if name == "L" else tails
            penalty = penalty.holding(np.full(basis.size, 1 / basis.size), sd)
        if earlier:
            start = earlier.design @ earlier.coefficients
        elif name in self.start:
            start = np.full(len(ages), _working(name, self.start[name]))
        else:
            start = {"M": data.sketch(ages), "S": np.log(spread), "L": 0.0, "tau": centre}[name] + 0 * ages
        design = basis.design(ages)
        # Longer steps can leap to a false peak, where most of the kernel is cut off.
        stride = {"M": np.inf, "S": 1.0, "L": 0.25 / spread, "tau": 0.7}[name]
        return Term(basis, design, nearest_coefficients(design, basis, start), penalty, centre, stride)

    def _smoother(self, name: str, data: Binned, age_range: Span) -> tuple[Basis, Penalty]:
        request, bins, spread = self.requests[name], len(data.cells.ages), data.sketch.spread
        if request in ("constant", Smooth(1)) or bins == 1:
            return Basis.constant(), Penalty(np.zeros((0, 1)), np.zeros(0))
        if request == "smooth" and self.smoother == "auto" and self.gaic is None:
            return adaptive_smoother(name, age_range, self.age_scale, spread, puberty=self.along_age)
        edf = request.edf if isinstance(request, Smooth) else None
        if edf is not None and edf > bins:
            raise InputError(f"{name}={request} needs at least {edf:g} different ages; there are {bins}.")
        noise = {"M": spread, "S": 0.7, "L": 0.75 / spread, "tau": 2.0}[name]
        smoother = "pspline" if self.smoother == "auto" else self.smoother
        return classical_smoother(smoother, age_range, self.age_scale, noise=noise, edf=edf, gaic=self.gaic)


def _working(name: str, number: float) -> float:
    return float(number if name == "L" else np.log(number))


def nearest_coefficients(design: Floats, basis: Basis, heights: Floats) -> Floats:
    """Coefficients that come close to `heights`, and run level where there are no data."""
    steps = basis.differences(1)
    return np.asarray(np.linalg.solve(design.T @ design + 0.01 * steps.T @ steps, design.T @ heights), float)
