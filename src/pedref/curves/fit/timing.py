"""The timing model's fit, and when the automatic method prefers it."""

from dataclasses import replace
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np

from pedref.curves.fit.model import nearest_coefficients
from pedref.curves.fit.penalised import Candidate, best_candidate, finished, fit_penalised, model_fields
from pedref.curves.fit.priors import DELAY_PRIORS, NEWBORN_SCALE, course_penalty, level_prior
from pedref.curves.fit.solver import Solution, Term, solve
from pedref.curves.fit.timing_likelihood import FAMILY, TimingLikelihood, TimingTable
from pedref.curves.model_curve import ModelCurve
from pedref.curves.sample import age_range_of, curve_fields
from pedref.curves.timing_curve import TimingCurve
from pedref.distributions.delays import NUMBERS, Delays
from pedref.errors import InputError, option
from pedref.inputs import Floats, Span
from pedref.measurements import Measurements
from pedref.smoothing import AgeScale, Basis
from pedref.smoothing.penalties import Penalty

# In years.
_PUBERTY, _SHORTEST_RANGE = (7.0, 18.0), 3.0
_OVERHANG = 1.5  # of the course beyond the children's ages, where the earliest and the latest of them are
_KNOTS_APART = {"M": 0.7, "S": 1.5, "L": 3.0}
_STATIONS_APART, _MOST_STATIONS = (0.06, 0.2), 500
_RESOLUTION, _MOST_LEVELS = 0.25, 600  # of log results; the first is in the least SD at any age
# A trial's table is this much coarser each way. It is enough to send most ordinary data on their way.
_TRIAL_COARSENESS = 2.2
_TRIAL_TOLERANCE, _TOLERANCE = 1.0, 0.02  # in deviance
# Timing shows only where the median moves this many SDs a year, and results there are this much wider spread.
_STEEP, _WIDER = 0.4, 1.2
_PROMISING, _CLEAR = -0.5, 2.0  # in log evidence over the best of the Box-Cox families
_UNSEEN = "These results say little about timing: its SD is mostly the one expected of any analyte."
_UNSETTLED = "The timing model looked better, but did not converge. Check the limits through puberty."


class _Fit(NamedTuple):
    solution: Solution
    likelihood: TimingLikelihood
    log_likelihood: float

    def gain(self, pilot: Candidate) -> float:
        """The mean of two views on it: the evidence, which leans on the priors, and AIC, which is noisier."""
        own, other = self.solution, pilot.solution
        evidence = own.log_evidence - own.likelihood.value + self.log_likelihood - other.log_evidence
        freedom = sum(own.edf().values()) - sum(other.edf().values())
        return (evidence + self.log_likelihood - other.likelihood.value - freedom) / 2


def fit_timing(sample: Measurements) -> TimingCurve:
    """Fit the timing model, whatever the evidence for it."""
    if not sample.axis.is_age:
        raise InputError(f"{option('method', 'timing')} is for curves along age, and not {sample.axis.name}.")
    if not _spans_puberty(sample):
        raise InputError(
            f"{option('method', 'timing')} needs children of many ages, over {_SHORTEST_RANGE:g} years or "
            f"more between {_PUBERTY[0]:g} and {_PUBERTY[1]:g}; use {option('method', 'auto')}."
        )
    pilot = best_candidate("auto", sample)
    return _as_curve(_fit(pilot, sample, after=_fit(pilot, sample)), pilot, sample)


@wraps(partial(fit_penalised, "auto"))
def fit_auto(sample: Measurements, **options: Any) -> ModelCurve:
    """The best Box-Cox family, or the timing model if clearly better. Any option rules the latter out."""
    if options or not _spans_puberty(sample):
        return fit_penalised("auto", sample, **options)
    pilot = best_candidate("auto", sample)
    _, slopes, spreads = _through_puberty(pilot, sample)
    steepest = np.argmax(slopes / spreads)
    if slopes[steepest] > _STEEP * spreads[steepest] and spreads[steepest] > _WIDER * spreads.min():
        trial = _fit(pilot, sample)
        if trial.gain(pilot) > _PROMISING:
            fit = _fit(pilot, sample, after=trial)
            if fit.gain(pilot) > _CLEAR:
                if fit.solution.converged:
                    return _as_curve(fit, pilot, sample)
                pilot = pilot._replace(notes=(*pilot.notes, _UNSETTLED))
    return finished(pilot, sample)


def _pubertal_ages(sample: Measurements) -> Span:
    return max(_PUBERTY[0], sample.age[0]), min(_PUBERTY[1], sample.age[-1])


def _spans_puberty(sample: Measurements) -> bool:
    first, last = _pubertal_ages(sample)
    ages = sample.age[slice(*np.searchsorted(sample.age, [first, last + 1e-9]))]
    return bool(
        sample.axis.is_age and last - first >= _SHORTEST_RANGE and np.count_nonzero(np.diff(ages)) >= 3
    )


def _pilot_at(pilot: Candidate, name: str, ages: Floats) -> Floats:
    term = pilot.solution.terms[name]
    return term.basis.combine(term.coefficients, ages.clip(*pilot.data.cells.ages[[0, -1]]))


def _through_puberty(pilot: Candidate, sample: Measurements) -> tuple[Floats, Floats, Floats]:
    """Ages, with the steepness of the pilot's log median at each, and its S."""
    ages = np.linspace(*_pubertal_ages(sample), 45)
    return ages, np.abs(np.gradient(_pilot_at(pilot, "M", ages), ages)), np.exp(_pilot_at(pilot, "S", ages))


def _fit(pilot: Candidate, sample: Measurements, *, after: _Fit | None = None) -> _Fit:
    """A trial on a coarse table, or the full fit that comes `after` one."""
    first, last = Delays.reached(np.array(age_range_of(sample)), np.array([_OVERHANG, -_OVERHANG]))
    span = max(float(first), 0.0), float(last)
    scale = NEWBORN_SCALE if first < 0.5 else AgeScale()
    length, coarseness = float(np.ptp(scale(np.array(span)))), 1.0 if after else _TRIAL_COARSENESS
    _, slopes, spreads = _through_puberty(pilot, sample)
    # Neighbouring stations must overlap, even where the course is steeper than the median and noise is least.
    apart = float(np.clip(spreads.min() / max(slopes.max(), 1e-9), *_STATIONS_APART))
    stations = scale.spaced(span, round(min(length / apart, _MOST_STATIONS) / coarseness) + 1)
    if after:
        terms = {
            name: replace(term, design=term.basis.design(stations)) if name in _KNOTS_APART else term
            for name, term in after.solution.terms.items()
        }
    else:
        terms = _terms(pilot, sample, stations, scale)
    least = float(np.exp(pilot.solution.terms["S"].at_bins().min()))
    logs = pilot.data.cells.points.log_value
    reach = float(np.ptp(logs)) if len(logs) else 0.0
    step = max(_RESOLUTION * max(least, spreads.min() / 2), reach / _MOST_LEVELS)
    table = TimingTable.of(pilot.data, stations, coarseness * step)
    solution = solve(
        partial(TimingLikelihood, table), terms, tolerance=_TOLERANCE if after else _TRIAL_TOLERANCE
    )
    assert isinstance(solution.likelihood, TimingLikelihood)
    return _Fit(solution, solution.likelihood, solution.likelihood.exact_value())


def _terms(pilot: Candidate, sample: Measurements, stations: Floats, scale: AgeScale) -> dict[str, Term]:
    ages, slopes, spreads = _through_puberty(pilot, sample)
    puberty, least, length = (
        np.average(ages, weights=slopes**3 + 1e-30),
        spreads.min(),
        np.ptp(scale(stations)),
    )
    span, spread, terms = (stations[0], stations[-1]), pilot.data.sketch.spread, {}
    starts = {
        "M": _pilot_at(pilot, "M", stations),
        # Delays explain the pilot's wider spread in puberty.
        "S": np.minimum(
            _pilot_at(pilot, "S", stations), np.where(stations > _PUBERTY[0], np.log(1.2 * least), np.inf)
        ),
        "L": np.zeros(len(stations)),
    }
    for name, stride in {"M": 2 * spread, "S": 0.5, "L": 0.25 / spread}.items():
        basis = Basis.even(span, max(round(length / _KNOTS_APART[name]), 2), scale)
        penalty, centre = course_penalty(name, basis, span, spread, puberty), 0.0
        if name == "L":
            centre, sd = level_prior(name, FAMILY, spread)
            penalty = penalty.holding(np.full(basis.size, 1 / basis.size), sd)
        design = basis.design(stations)
        terms[name] = Term(
            basis, design, nearest_coefficients(design, basis, starts[name]), penalty, centre, stride
        )
    for name, (centre, sd) in {"tau": level_prior("tau", FAMILY, spread), **DELAY_PRIORS}.items():
        penalty = Penalty(np.ones((1, 1)), np.array([sd**-2]))
        terms[name] = Term(Basis.constant(), np.ones((1, 1)), np.array([centre]), penalty, centre, sd)
    return terms


def _as_curve(fit: _Fit, pilot: Candidate, sample: Measurements) -> TimingCurve:
    edf = fit.solution.edf()
    scale = fit.solution.blocks["log_scale"].start
    notes = [_UNSEEN] if fit.solution.covariance[scale, scale] > DELAY_PRIORS["log_scale"][1] ** 2 / 2 else []
    delays = sum(edf.pop(name) for name in NUMBERS)
    return TimingCurve(
        method="timing",
        offset=pilot.data.offset,
        delays=fit.likelihood.delays,
        stations=fit.likelihood.stations,
        deviance=-2 * fit.log_likelihood,
        edf=edf | {"delays": delays},
        **model_fields(fit.solution.allowing_for_smoothness(sample.weight.sum())),
        **curve_fields(sample, *pilot.notes, *notes),
    )
