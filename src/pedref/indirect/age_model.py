"""One candidate model with its parameters smooth in age, fitted by the engine behind `fit_curve`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from pedref.curves.fit.model import nearest_coefficients
from pedref.curves.fit.priors import adaptive_smoother
from pedref.curves.fit.solver import Solution, Term, solve
from pedref.indirect.age_table import AgeTable
from pedref.indirect.candidates import Candidates, Name
from pedref.indirect.known_shapes import FIXED
from pedref.indirect.mixture import (
    ABSENT,
    GROUPS,
    LOG_TAIL,
    LOG_WIDTH,
    ODDS,
    OFFSET,
    likelihood,
    study_likelihood,
)
from pedref.indirect.shape import BEND, HEALTHY, LOG_M, LOG_S, POWER, log_quantiles
from pedref.inputs import Floats
from pedref.smoothing import Basis
from pedref.smoothing.penalties import LearnedPenalty, Penalty

# The healthy parameters that are smooth in age, and the curve's parameter that each resembles.
_SMOOTH = {LOG_M: "M", LOG_S: "S", POWER: "L", BEND: "L"}
# As in `averaging`, but higher, because the results are spread over all ages.
_MOST_INFORMATIVE = 250_000
_ROUGH, _FINE = 5.0, 0.5  # the gain in deviance that a fit may leave
# Columns that change with age: the spline's intervals, the drift expected over all of childhood, and the
# degrees of freedom that this expectation counts for.
_DRIFTING = {
    **dict.fromkeys(GROUPS[:2] + ODDS, (8, 1.0, 1)),
    **dict.fromkeys(GROUPS[2:] + ODDS, (3, 1.0, 1)),
    **{first + column: (3, 0.15, 10) for first in GROUPS[:2] for column in (OFFSET, LOG_WIDTH, LOG_TAIL)},
}


@dataclass(frozen=True, eq=False)
class AgeFit:
    """A fitted model, with its parameter row at each age of the table."""

    name: Name
    solution: Solution
    rows: Floats
    laws: Floats
    log_evidence: float
    trusted: float  # its part that does not come from the routine results

    def log_centiles(self, ages: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
        """The healthy's (ages x probabilities), and their slopes in the solution's coefficients."""
        rows, solution = np.tile(self.rows[0], (len(ages), 1)), self.solution
        healthy = {name: term for name, term in solution.terms.items() if int(name) < HEALTHY}
        designs = {name: term.basis.design(ages) for name, term in healthy.items()}
        for name, term in healthy.items():
            rows[:, int(name)] = designs[name] @ term.coefficients
        logs, by_row = log_quantiles(rows, probabilities)
        slopes = np.zeros((*logs.shape, len(solution.covariance)))
        for name, design in designs.items():
            slopes[..., solution.blocks[name]] = by_row[..., int(name), None] * design[:, None]
        return logs, slopes

    def edf(self, parameter: str) -> float:
        """The effective degrees of freedom of what stands for the curve's M, S or L."""
        return sum(edf for name, edf in self.solution.edf().items() if _SMOOTH.get(int(name)) == parameter)


class _TableLikelihood:
    family = "mixture"

    def __init__(self, table: AgeTable, prior: Candidates, parameters: Mapping[str, Floats]) -> None:
        self.order = tuple(parameters)
        self._columns = _free_columns(prior)
        self.rows, self.laws = (each.repeat(len(table.ages), axis=0) for each in (prior.means, prior.laws))
        for column, heights in zip(self._columns, parameters.values(), strict=True):
            self.rows[:, column] = heights
        if prior.names[0].illness == "multiplied":
            # The same factor is more SDs at ages where the healthy are less spread.
            narrowing = np.log(table.spread / table.spreads)[:, None]
            self.rows[:, np.r_[GROUPS + OFFSET, GROUPS + LOG_TAIL]] += narrowing
        sizes = table.counts.sum(axis=1)
        models = np.zeros(len(sizes), dtype=np.intp)
        data = likelihood(self.rows, self.laws, table.edges, table.counts)
        misfit, self._score, self._information = (
            (part.T / (1 + sizes.sum() / _MOST_INFORMATIVE) + belief.T * sizes / sizes.sum())
            for part, belief in zip(data, prior.beliefs(self.rows, models), strict=True)
        )
        self.study_misfit = 0.0
        if table.study is not None:
            at = np.flatnonzero(table.study.counts.any(axis=1))
            study = study_likelihood(self.rows[at], table.study.edges[at], table.study.counts[at])
            self.study_misfit = float(study.misfit.sum())
            for total, part in zip((misfit, self._score, self._information), study, strict=True):
                total[..., at] += part.T
        self.value = -float(misfit.sum())

    def derivatives(self) -> tuple[Floats, Floats]:
        return self._score[self._columns], self._information[np.ix_(self._columns, self._columns)]


def fit_by_age(table: AgeTable, prior: Candidates, pooled: Floats) -> AgeFit:
    """Roughly fit the one model in `prior`, starting from its parameter row for the pooled histogram."""
    start = np.tile(pooled, (len(table.ages), 1))
    start[:, LOG_M] = table.log_medians + pooled[LOG_M] * table.spreads / table.spread
    start[:, LOG_S] += np.log(table.spreads / table.spread)
    terms = {str(column): _term(column, table, prior, start[:, column]) for column in _free_columns(prior)}
    return _solved(table, prior, terms, _ROUGH)


def refined(table: AgeTable, prior: Candidates, rough: AgeFit) -> AgeFit:
    return _solved(table, prior, rough.solution.terms, _FINE)


def _solved(table: AgeTable, prior: Candidates, terms: Mapping[str, Term], tolerance: float) -> AgeFit:
    solution = solve(partial(_TableLikelihood, table, prior), terms, tolerance=tolerance)
    fit = solution.likelihood
    assert isinstance(fit, _TableLikelihood)
    belief = np.log(prior.probabilities[0])
    # A healthy tail is there at every age, so it could explain only the illness that is.
    doubts = prior.doubts(fit.rows, np.zeros(len(fit.rows), dtype=np.intp))
    doubt = np.quantile(doubts, 0.1, weights=table.counts.sum(axis=1), method="inverted_cdf")
    return AgeFit(
        prior.names[0],
        solution,
        fit.rows,
        fit.laws,
        solution.log_evidence + belief - doubt,
        belief - fit.study_misfit,
    )


def healthy_smoother(column: int, table: AgeTable) -> tuple[Basis, Penalty]:
    """The spline of a healthy parameter. BEND skews as much as a power of BEND / S does."""
    if len(table.ages) == 1:
        return _constant()
    spread = 1.0 if column == BEND else table.spread
    return adaptive_smoother(_SMOOTH[column], table.age_range, table.age_scale, spread)


def _free_columns(prior: Candidates) -> list[int]:
    free = prior.sds[0] > FIXED
    for first in GROUPS:
        free[first : first + 4] &= prior.means[0, first + ODDS] > ABSENT
    return np.flatnonzero(free).tolist()


def _term(column: int, table: AgeTable, prior: Candidates, heights: Floats) -> Term:
    if column in _SMOOTH:
        basis, penalty = healthy_smoother(column, table)
    elif column in _DRIFTING and len(table.ages) > 1:
        intervals, drift, firmness = _DRIFTING[column]
        basis = Basis.even(table.age_range, intervals, table.age_scale)
        penalty = LearnedPenalty.pooled(basis.differences(1), variance=drift**2 / intervals, count=firmness)
    else:
        basis, penalty = _constant()
    # A loose tie to the pilot keeps a hopeless model from wandering off.
    centre, sd = (
        (table.log_medians.mean(), 2.0) if column == LOG_M else (prior.means[0, column], prior.sds[0, column])
    )
    penalty = penalty.holding(np.full(basis.size, 1 / basis.size), sd)
    stride = {LOG_M: table.spread, POWER: 0.25 / table.spread}.get(column, min(0.8, 2 * sd))
    design = basis.design(table.ages)
    return Term(basis, design, nearest_coefficients(design, basis, heights), penalty, centre, stride)


def _constant() -> tuple[Basis, Penalty]:
    return Basis.constant(), Penalty(np.zeros((0, 1)), np.zeros(0))
