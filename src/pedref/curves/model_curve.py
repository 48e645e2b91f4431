"""What curves with a whole distribution at each age have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from pedref.curves.curve import Curve
from pedref.distributions import KERNELS
from pedref.errors import InputError
from pedref.inputs import Floats, check_choice
from pedref.smoothing import AgeScale, Spline

_ROWS_AT_ONCE = 50_000
NUDGE = 1e-6


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ModelCurve(Curve):
    """A curve built on a Box-Cox family, so that it has every centile and they cannot cross.

    Attributes
    ----------
    family
        "lms", "bcpe" or "bct".
    parameters
        L, M, S and, except for "lms", tau, each as a function of age.
    covariance
        Of all the coefficients, in the order of `parameters`.
    edf, deviance
        Each parameter's effective degrees of freedom, and -2 times the log likelihood.
    """

    family: str
    parameters: Mapping[str, Spline]
    covariance: Floats | None = None
    edf: Mapping[str, float] = field(default_factory=dict)
    deviance: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("family", self.family, KERNELS)
        expected = {"L", "M", "S", "tau"} if KERNELS[self.family].has_tau else {"L", "M", "S"}
        if set(self.parameters) != expected:
            raise InputError(f"family={self.family!r} needs {sorted(expected)}, not {list(self.parameters)}.")
        size = self._coefficient_count()
        if self.covariance is not None and np.shape(self.covariance) != (size, size):
            raise InputError(f"covariance must be {size} x {size}, one row for each coefficient.")

    @abstractmethod
    def _some_zscores(self, ages: Floats, values: Floats) -> Floats:
        """`_zscore`, for a modest number of rows."""

    @property
    def age_scale(self) -> AgeScale:
        return self.parameters["M"].basis.age_scale

    @property
    def age_power(self) -> float:
        """The power of age over which the median was smoothed."""
        return self.age_scale.power

    @property
    def has_bands(self) -> bool:
        return self.covariance is not None or super().has_bands

    def gaic(self, penalty: float = 3.0) -> float:
        """Deviance + penalty * total edf. A penalty of 2 gives AIC, and log(n) gives BIC."""
        if self.deviance is None:
            raise InputError(f"This {self.method} curve has no likelihood, so it has no GAIC.")
        return self.deviance + penalty * sum(self.edf.values())

    def zscore(self, ages: ArrayLike, values: ArrayLike) -> Floats:
        years, results = self._paired(ages, values)
        zscores = self.unbounded_zscore(years, results)
        lowest, zero = self.measuring_range[0], results <= self.offset
        if lowest is not None and zero.any():
            # A zero means "too little to measure": give it the middle centile of all such results.
            zscores[zero] = ndtri(ndtr(self.unbounded_zscore(years[zero], np.full(zero.sum(), lowest))) / 2)
        return zscores

    def _zscore(self, ages: Floats, values: Floats) -> Floats:
        if len(ages) <= _ROWS_AT_ONCE:
            return self._some_zscores(ages, values)
        # A score takes dozens of working arrays, which are kept small.
        cuts = np.arange(_ROWS_AT_ONCE, len(ages), _ROWS_AT_ONCE)
        return np.concatenate(list(map(self._some_zscores, np.split(ages, cuts), np.split(values, cuts))))

    def _coefficient_count(self) -> int:
        return sum(spline.basis.size for spline in self.parameters.values())

    def _nudged(self, ages: Floats) -> dict[str, Floats]:
        """The parameters in rows: first as they are, and then with one of them moved by `NUDGE` in each."""
        nudges = NUDGE * np.eye(len(self.parameters) + 1)[1:, :, None]
        return {
            name: spline(ages, nudge)
            for (name, spline), nudge in zip(self.parameters.items(), nudges, strict=True)
        }

    def _describe_edf(self) -> str:
        parts = (f"{name} {edf:.1f}" if edf else f"{name} fixed" for name, edf in self.edf.items())
        return f"Effective degrees of freedom: {', '.join(parts)}."
