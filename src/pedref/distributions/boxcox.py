"""The Box-Cox families: one transform in front of any of the three kernels."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pedref.distributions.kernels import KERNELS
from pedref.errors import InputError
from pedref.inputs import Floats, Seed, check_choice


class BoxCox:
    """The distribution of a positive result y whose transform ((y / M)**L - 1) / (L * S) follows a kernel.

    Parameters broadcast against each other and against the arguments of the methods.

    Parameters
    ----------
    family
        "lms" (normal kernel), "bcpe" (power exponential) or "bct" (Student's t).
    L, M, S
        The power that removes skewness (gamlss's nu), the median (mu) and the relative spread (sigma).
    tau
        Weight of the tails. For "bcpe", 2 is normal and less is heavier; for "bct", degrees of freedom.
    truncated
        Positive results reach only part of the kernel: it stops at -1 / (L * S). If True, as in gamlss,
        that part is scaled up to hold the whole probability. If False, as in the published LMS formula,
        it is not, and centiles beyond it are 0 or infinite.
        The two agree closely while L * S is within 0.25 of zero.

    Examples
    --------
    >>> weight = BoxCox("lms", L=0.3, M=13.6, S=0.147)
    >>> print(f"{weight.zscore(15.0):.3f} {weight.quantile(0.75):.1f}")
    0.676 15.0
    """

    def __init__(
        self,
        family: str,
        *,
        L: ArrayLike,
        M: ArrayLike,
        S: ArrayLike,
        tau: ArrayLike | None = None,
        truncated: bool = True,
    ) -> None:
        check_choice("family", family, KERNELS)
        if KERNELS[family].has_tau == (tau is None):
            remedy = "needs tau" if tau is None else "has no tau; use 'bcpe' or 'bct'"
            raise InputError(f"family={family!r} {remedy}.")
        self.family, self.truncated = family, truncated
        self.L = _parameter("L", L, positive=False)
        self.M, self.S = _parameter("M", M), _parameter("S", S)
        self.kernel = KERNELS[family](_parameter("tau", 1.0 if tau is None else tau))
        self._edge = 1 / np.maximum(np.abs(self.L * self.S), 1e-100)
        self._cut_off = self.kernel.tail(self._edge) * truncated

    def transform(self, values: ArrayLike) -> Floats:
        """The Box-Cox transform: for "lms", the published LMS z-score."""
        return special.boxcox(np.maximum(values, 0) / self.M, self.L) / self.S

    def log_density(self, values: ArrayLike) -> Floats:
        values = np.asarray(values, dtype=float)
        with np.errstate(all="ignore"):
            slope = self.L * np.log(values / self.M) - np.log(values * self.S)
            logs = self.kernel.derivatives(self.transform(values)).log_density + slope
        return np.where(values <= 0, -np.inf, logs - np.log1p(-self._cut_off))[()]

    def density(self, values: ArrayLike) -> Floats:
        return np.exp(self.log_density(values))

    def cdf(self, values: ArrayLike) -> Floats:
        """The share of the population at or below each value."""
        return special.ndtr(self.zscore(values))

    def tails(self, values: ArrayLike) -> tuple[Floats, Floats]:
        """The shares below and above each value. It is quicker than `cdf`, but less exact far out."""
        z = self.transform(values)
        outer = self.kernel.tail(np.abs(z)) - self._cut_off * (z * self.L < 0)
        outer = np.maximum(outer, 0) / (1 - self._cut_off)
        return np.where(z < 0, outer, 1 - outer), np.where(z < 0, 1 - outer, outer)

    def zscore(self, values: ArrayLike) -> Floats:
        """The standard normal deviate with the same centile, worked out from the nearer tail."""
        values = np.asarray(values, dtype=float)
        z = self.transform(values)
        side = np.where(z < 0, -1.0, 1.0)
        log_tail = self.kernel.log_tail(np.abs(z))
        if self.truncated:
            log_tail = np.where(side * self.L < 0, self._log_tail_to_edge(values, log_tail), log_tail)
            log_tail = np.minimum(log_tail - np.log1p(-self._cut_off), 0)
        return (-side * special.ndtri_exp(log_tail))[()]

    def quantile(self, probabilities: ArrayLike) -> Floats:
        probabilities = np.asarray(probabilities, dtype=float)
        if ((probabilities < 0) | (probabilities > 1)).any():
            raise InputError("probabilities must lie between 0 and 1; write 97.5% as 0.975.")
        return self.value_at(special.ndtri(probabilities))

    def value_at(self, zscores: ArrayLike) -> Floats:
        """The value with each z-score: the inverse of `zscore`."""
        zscores = np.asarray(zscores, dtype=float)
        side = np.where(zscores < 0, -1.0, 1.0)
        tail = special.ndtr(-np.abs(zscores)) * (1 - self._cut_off)
        towards_edge = side * self.L < 0
        z = side * self.kernel.upper_quantile(tail + self._cut_off * towards_edge)
        with np.errstate(all="ignore"):
            values = self.M * special.inv_boxcox(self.S * z, self.L)
            values = np.where(towards_edge & (side * z >= self._edge), np.where(side < 0, 0, np.inf), values)
            # Next to the edge, 1 + L * S * z has lost its digits; the density there is as good as flat.
            gap = tail / np.exp(self.kernel.derivatives(self._edge).log_density)
            close = towards_edge & (tail < 1e-7 * self._cut_off)
            return np.where(close, self.M * (gap / self._edge) ** (1 / self.L), values)[()]

    def sample(self, size: int | tuple[int, ...] | None = None, *, rng: Seed = 0) -> Floats:
        """Random draws: `size` of them, or one for each element of the parameters."""
        shape = np.broadcast(self.L, self.M, self.S, self.kernel.tau).shape if size is None else size
        return self.value_at(np.random.default_rng(rng).standard_normal(shape))

    def _log_tail_to_edge(self, values: Floats, log_tail: Floats) -> Floats:
        """The log of the kernel's share between each transformed value and the edge."""
        with np.errstate(all="ignore"):
            overlap = self.kernel.log_tail(self._edge) - log_tail
            difference = np.where(np.isfinite(log_tail), log_tail + np.log(-np.expm1(overlap)), log_tail)
            log_gap = self.L * np.log(np.maximum(values, 0) / self.M) + np.log(self._edge)
            sliver = self.kernel.derivatives(self._edge).log_density + log_gap
        return np.where(overlap > -1e-7, sliver, difference)


def _parameter(name: str, values: ArrayLike, *, positive: bool = True) -> Floats:
    array = np.asarray(values, dtype=float)
    wrong = ~np.isfinite(array) | ((array <= 0) & positive)
    if wrong.any():
        raise InputError(f"{name} must be a finite{' positive' * positive} number, not {array[wrong][0]:g}.")
    return array
