"""LMS, BCPE and BCT curves by penalised likelihood, with the search for family, age power and offset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pedref.curves.distribution_curve import DistributionCurve
from pedref.curves.fit.binning import Binned, bin_sample, offsets_to_try
from pedref.curves.fit.likelihood import ORDER
from pedref.curves.fit.model import Model, Request
from pedref.curves.fit.priors import NEWBORN_SCALE
from pedref.curves.fit.solver import Solution
from pedref.curves.sample import age_range_of, curve_fields
from pedref.errors import InputError
from pedref.inputs import as_complete_floats, check_choice
from pedref.measurements import Measurements
from pedref.results import format_number
from pedref.smoothing import AgeScale, Smooth, Spline
from pedref.smoothing.smoothers import SMOOTHER_INTERVALS

AGE_POWERS = (1.0, 0.75, 0.5, 0.25, 0.0)
# In deviance: rough fits are enough to compare models, and only the winner is finished.
ROUGH, FINISHED = 0.2, 0.002
# In log evidence: what a candidate must gain to be chosen. BCT comes first, since it contains LMS.
_FAMILY_HANDICAPS = {"bct": 0.0, "lms": 1.0, "bcpe": 2.0}
_OFFSET_HANDICAP = 2.0
_POWER_HANDICAP = 2.0  # at power 0. Without it, flat data favour stretching ages that have few children.
_NEWBORN_HANDICAP = 4.0
_FALSE_PEAK = 3.0
_NEWBORN, _FEWEST_NEWBORNS = 0.1, 4  # years, and children
_USUAL_REQUESTS = {"L": "smooth", "M": "smooth", "S": "smooth", "tau": "constant"}


class Candidate(NamedTuple):
    model: Model
    data: Binned
    solution: Solution
    notes: tuple[str, ...] = ()

    @property
    def merit(self) -> float:
        """Log evidence; or, if the smoothness was stated or set by GAIC, minus half the GAIC."""
        if self.model.automatic:
            scale = self.model.age_scale
            handicap = _NEWBORN_HANDICAP if scale.infancy else _POWER_HANDICAP * abs(1 - scale.power)
            return self.solution.log_evidence - handicap
        return self.solution.likelihood.value - (self.model.gaic or 3) * sum(self.solution.edf().values()) / 2


def fit_penalised(
    method: str,
    sample: Measurements,
    *,
    L: Request = "smooth",
    M: Request = "smooth",
    S: Request = "smooth",
    tau: Request | None = None,
    age_power: str | float | Sequence[float] = "auto",
    smoother: str = "auto",
    gaic: float | None = None,
    start: Mapping[str, float] | None = None,
) -> DistributionCurve:
    """Fit the family that `method` names, or the best for "auto". `pedref.fit_curve` explains the options."""
    requests = {"L": L, "M": M, "S": S, "tau": "constant" if tau is None else tau}
    _check_options(method, requests, tau, start or {})
    check_choice("smoother", smoother, ["auto", *SMOOTHER_INTERVALS])
    best = best_candidate(method, sample, requests, age_power, smoother, gaic, start)
    return finished(best, sample, named=method != "auto")


def best_candidate(
    method: str,
    sample: Measurements,
    requests: Mapping[str, Request] = _USUAL_REQUESTS,
    age_power: str | float | Sequence[float] = "auto",
    smoother: str = "auto",
    gaic: float | None = None,
    start: Mapping[str, float] | None = None,
) -> Candidate:
    """The roughly fitted winner among the families, age scales and offsets."""
    age_range, offsets = age_range_of(sample), offsets_to_try(sample)
    if offsets != [0] and not all(isinstance(requests[name], str | Smooth) for name in "MS"):
        raise InputError("M and S cannot be fixed when value holds negative results, which need an offset.")
    data = bin_sample(sample, offsets[0])

    def fit(model: Model, data: Binned, after: Candidate | None = None) -> Candidate:
        solution = model.fit(data, age_range, after=after.solution if after else None, tolerance=ROUGH)
        return Candidate(model, data, solution)

    scales = _age_scales(
        age_power, age_range[0], sample.age[0], 0.02 if sample.axis.is_age else age_range[1] / 1000
    )
    place = len(scales) // 2
    family, looseness = ("bct", 1.0) if method == "auto" else (method, 4.0)
    best = fit(
        Model(family, scales[place], requests, smoother, gaic, looseness, along_age=sample.axis.is_age), data
    )
    notes = []
    if start:
        started = fit(replace(best.model, start=start), data)
        if started.merit < best.merit - _FALSE_PEAK:
            notes.append("The given start led to a worse fit than the data's own, which was used instead.")
        else:
            best = started
    for offset in offsets[1:]:
        shifted = fit(best.model, bin_sample(sample, offset, coarse=data.coarse))
        best = shifted if shifted.merit > best.merit + _OFFSET_HANDICAP else best
    if len(data.cells.ages) > 2:
        first = best
        for direction in (scales[:place][::-1], scales[place + 1 :]):
            previous = first
            for scale in direction:
                previous = fit(replace(first.model, age_scale=scale), first.data, previous)
                if previous.merit > best.merit:
                    best = previous
                elif isinstance(age_power, str):
                    break  # the automatic search goes on only while it gains
        if isinstance(age_power, str) and _has_newborns(sample):
            stretched = fit(replace(best.model, age_scale=NEWBORN_SCALE), best.data, best)
            best = max(best, stretched, key=lambda rival: rival.merit)
    if method == "auto":
        rivals = [
            best,
            *(fit(replace(best.model, family=other), best.data, best) for other in ("lms", "bcpe")),
        ]
        best = max(rivals, key=lambda rival: rival.merit - _FAMILY_HANDICAPS[rival.model.family])
    if best.data.coarse.any():
        notes.append(f"The fit allows for rounding to steps of {format_number(sample.step)}.")
    return best._replace(notes=tuple(notes))


def finished(best: Candidate, sample: Measurements, *, named: bool = False) -> DistributionCurve:
    """A family that was `named`, and not chosen by the data, may not suit them, so its bands are warier."""
    solution = best.model.fit(best.data, age_range_of(sample), after=best.solution, tolerance=FINISHED)
    if best.model.automatic:
        solution = solution.allowing_for_smoothness(sample.weight.sum(), warily=named)
    return DistributionCurve(
        method=solution.family,
        offset=best.data.offset,
        deviance=-2 * solution.likelihood.value,
        edf=solution.edf(),
        **model_fields(solution),
        **curve_fields(sample, *best.notes),
    )


def model_fields(solution: Solution) -> dict[str, Any]:
    """The fields of a `ModelCurve` that a solution gives."""
    terms = solution.terms
    free = np.concatenate([np.full(term.basis.size, term.penalty is not None) for term in terms.values()])
    covariance = np.zeros((len(free), len(free)))
    covariance[np.ix_(free, free)] = solution.covariance
    splines = {
        name: Spline(term.basis, term.coefficients, log=name != "L")
        for name, term in terms.items()
        if name in ORDER
    }
    return {
        "family": solution.family,
        "parameters": splines,
        "covariance": covariance,
        "converged": solution.converged,
    }


def _has_newborns(sample: Measurements) -> bool:
    """Whether a few children are in their first weeks, in a study that goes on well beyond them."""
    newborns = sample.weight[: np.searchsorted(sample.age, _NEWBORN)].sum()
    return bool(sample.axis.is_age and newborns >= _FEWEST_NEWBORNS and sample.age[-1] > 5 * _NEWBORN)


def _age_scales(
    age_power: str | float | Sequence[float], youngest: float, first_child: float, least_shift: float
) -> list[AgeScale]:
    if isinstance(age_power, str) and age_power == "auto":
        # The shift keeps the axis from stretching the first hours of life, or any ages before the data.
        shift = max(least_shift, round(4 * float(first_child - youngest) - youngest, 1))
        return [AgeScale(power, 0.0 if power == 1 else shift) for power in AGE_POWERS]
    powers = np.unique(as_complete_floats("age_power", age_power))
    if not len(powers):
        raise InputError("age_power is empty; give 'auto', one power, or a list to search.")
    return [AgeScale.for_power(power, youngest) for power in powers]


def _check_options(
    method: str, requests: Mapping[str, Request], tau: Request | None, start: Mapping[str, float]
) -> None:
    if tau is not None and (method == "lms" or (method == "auto" and not isinstance(tau, str | Smooth))):
        raise InputError(f"tau={tau!r} has no meaning for method={method!r}; use method='bcpe' or 'bct'.")
    for name, request in requests.items():
        if not (
            isinstance(request, Smooth)
            or (isinstance(request, str) and request in ("smooth", "constant"))
            or _possible(name, request)
        ):
            kind = "number" if name == "L" else "positive number"
            raise InputError(
                f"{name}={request!r} must be 'smooth', 'constant', a Smooth(edf=...) or a {kind}."
            )
    if not isinstance(start, Mapping):
        raise InputError(f"start={start!r} must name its parameters, as in {{'L': 1}}.")
    for name, number in start.items():
        if name not in requests or not _possible(name, number):
            raise InputError(f"start has {name!r}: {number!r}; give numbers for any of L, M, S and tau.")


def _possible(name: str, number: object) -> bool:
    return isinstance(number, int | float | np.number) and bool(
        np.isfinite(number) and (name == "L" or number > 0)
    )
