"""Penalised Fisher scoring for all parameters at once, with the penalties chosen inside the same loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

from pedref.inputs import Floats
from pedref.smoothing import Basis
from pedref.smoothing.penalties import Evidence, Penalty

MAX_ITERATIONS = 200
_PENALTY_UPDATES = 2


class CellScores(NamedTuple):
    """The derivatives of a likelihood in which each cell of results draws on many bins.

    `scores` has one result's (cells x bins) for each parameter. Their scatter stands for the information.
    """

    counts: Floats
    scores: Mapping[str, Floats]


class Likelihood(Protocol):
    """A log likelihood at one value of each parameter in each age bin."""

    family: str
    order: tuple[str, ...]
    value: float

    def derivatives(self) -> tuple[Floats, Floats] | CellScores:
        """Scores (parameters x bins) and information (parameters x parameters x bins), as in `order`."""


@dataclass(frozen=True, eq=False)
class Term:
    """One parameter on its working scale. With no penalty it is fixed; the penalty draws it to `centre`."""

    basis: Basis
    design: Floats
    coefficients: Floats
    penalty: Penalty | None = None
    centre: float = 0.0
    stride: float = np.inf  # the most that one step may change it

    def at_bins(self, coefficients: Floats | None = None) -> Floats:
        coefficients = self.coefficients if coefficients is None else coefficients
        return coefficients if self.basis.size == 1 else self.design @ coefficients

    def strides(self, change: Floats) -> float:
        return float(np.abs(self.design @ change).max() / self.stride)


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted model. `blocks` places each free term's coefficients in `information` and `covariance`."""

    family: str
    terms: Mapping[str, Term]
    likelihood: Likelihood
    blocks: Mapping[str, slice]
    information: Floats
    covariance: Floats
    log_evidence: float  # Laplace's approximation to the marginal likelihood
    converged: bool

    def edf(self) -> dict[str, float]:
        return {
            name: term.penalty.edf(self.information[self.blocks[name], self.blocks[name]])
            if term.penalty
            else 0.0
            for name, term in self.terms.items()
        }

    def allowing_for_smoothness(self, n: float, *, warily: bool = False) -> "Solution":
        """Widen the covariance by what a penalty e times lighter or heavier would change.

        It is then widened as Student's t would, on the results (`n` in all) behind each degree of freedom.
        `warily` also allows for bends that a small sample could not reveal, and that were smoothed away.
        """
        covariance = self.covariance.copy()
        if warily:
            precision = self.information.copy()
            for name, block in self.blocks.items():
                if penalty := self.terms[name].penalty:
                    precision[block, block] += penalty.lightened(covariance[block, block]).matrix
            covariance = _invert(precision)[0]
        for name, block in self.blocks.items():
            term = self.terms[name]
            if term.penalty and term.basis.size > 1:
                change = self.covariance[:, block] @ term.penalty.matrix @ (term.coefficients - term.centre)
                covariance += np.outer(change, change)
        return replace(self, covariance=covariance / max(1 - 2 * sum(self.edf().values()) / n, 0.5))


class _Proposal(NamedTuple):
    """The peak of the penalised likelihood's quadratic approximation."""

    penalties: dict[str, Penalty]
    precision: Floats
    covariance: Floats
    log_determinant: float
    peak: Floats


def solve(
    likelihood_of: Callable[[Mapping[str, Floats]], Likelihood],
    terms: Mapping[str, Term],
    *,
    tolerance: float = 1e-3,
    restricted: bool = False,
) -> Solution:
    """Fit from the terms' coefficients until a step would gain less than `tolerance` in deviance.

    Results lie closer to a median fitted to them than to the true one, and S can even collapse onto a lone
    child. `restricted` makes up for that, as the restricted likelihood does: at one age, n becomes n - 1.
    """
    penalties = {name: term.penalty for name, term in terms.items() if term.penalty}
    edges = np.cumsum([0, *(terms[name].basis.size for name in penalties)])
    blocks = {name: slice(edges[i], edges[i + 1]) for i, name in enumerate(penalties)}
    centre = np.repeat([terms[name].centre for name in blocks], np.diff(edges))
    # The unknowns are the coefficients' departures from their centres.
    present = np.concatenate([terms[name].coefficients for name in blocks]) - centre

    def terms_at(departures: Floats) -> dict[str, Term]:
        moved = dict(terms)
        for name, at in blocks.items():
            moved[name] = replace(
                terms[name], coefficients=centre[at] + departures[at], penalty=penalties[name]
            )
        return moved

    def likelihood_at(departures: Floats) -> Likelihood:
        coefficients = centre + departures
        return likelihood_of(
            {
                name: term.at_bins(coefficients[blocks[name]] if name in blocks else None)
                for name, term in terms.items()
            }
        )

    # A trial step may overflow. Its likelihood is then not finite, and the step is halved.
    with np.errstate(all="ignore"):
        likelihood, length, previous = likelihood_at(present), 1.0, np.zeros_like(present)
        tilt, damping = np.zeros_like(present), np.zeros_like(present)
        for _ in range(MAX_ITERATIONS):
            derivatives = likelihood.derivatives()
            if isinstance(derivatives, CellScores):
                score, information = _scatter(derivatives, terms, blocks)
                # Where children are few, their scatter can be near 0 by chance, and a step would not end.
                damping = np.repeat([terms[name].stride ** -2 for name in blocks], np.diff(edges))
                information += np.diag(damping)
            else:
                score, information = _assemble(*derivatives, likelihood.order, terms, blocks)
                if restricted and {"M", "S"} <= set(blocks):
                    median, at = blocks["M"], likelihood.order.index("M")
                    leverage = _leverage(
                        terms["M"].design,
                        derivatives[1][at, at],
                        information[median, median] + penalties["M"].matrix,
                    )
                    tilt[blocks["S"]] = leverage @ terms["S"].design
            penalties, precision, covariance, log_determinant, peak = _propose(
                information, score + tilt + information @ present, penalties, blocks
            )
            penalty, step = precision - information, peak - present
            gain, objective = step @ precision @ step, likelihood.value - present @ penalty @ present / 2
            if gain < tolerance:
                break
            swinging = step @ precision @ previous < -0.5 * gain
            length = max(length / 2, 0.1) if swinging else min(1.0, 1.5 * length)
            strides = max(terms[name].strides(step[at]) for name, at in blocks.items())
            for fraction in length / max(1.0, strides) / 2 ** np.arange(20):
                moved = present + fraction * step
                trial = likelihood_at(moved)
                if objective < trial.value - moved @ penalty @ moved / 2 + tilt @ (moved - present) < np.inf:
                    present, likelihood, previous = moved, trial, step
                    break
            else:
                break
    if damping.any():
        information = information - np.diag(damping)
        covariance, log_determinant = _invert(information + penalty)
    log_prior_volume = sum(each.log_determinant for each in penalties.values())
    return Solution(
        family=likelihood.family,
        terms=terms_at(present),
        likelihood=likelihood,
        blocks=blocks,
        information=information,
        covariance=covariance,
        log_evidence=objective + (log_prior_volume - log_determinant) / 2,
        converged=bool(gain < max(tolerance, 0.1)),
    )


def _propose(
    information: Floats, pull: Floats, penalties: dict[str, Penalty], blocks: Mapping[str, slice]
) -> _Proposal:
    """Update the penalties on the quadratic approximation, which is far cheaper than the likelihood."""

    def under(penalties: dict[str, Penalty]) -> _Proposal:
        precision = information.copy()
        for name, at in blocks.items():
            precision[at, at] += penalties[name].matrix
        covariance, log_determinant = _invert(precision)
        return _Proposal(penalties, precision, covariance, log_determinant, covariance @ pull)

    proposal = under(penalties)
    for _ in range(_PENALTY_UPDATES):
        evidence = {
            name: Evidence(information[at, at], proposal.peak[at], proposal.covariance[at, at])
            for name, at in blocks.items()
        }
        proposal = under({name: proposal.penalties[name].updated(evidence[name]) for name in blocks})
    return proposal


def _leverage(design: Floats, bin_information: Floats, precision: Floats) -> Floats:
    """Each bin's share of a term's degrees of freedom."""
    return bin_information * np.einsum("ij,ij->i", design @ _invert(precision)[0], design)


def _assemble(
    scores: Floats,
    bin_information: Floats,
    order: tuple[str, ...],
    terms: Mapping[str, Term],
    blocks: Mapping[str, slice],
) -> tuple[Floats, Floats]:
    places = [order.index(name) for name in blocks]
    designs = [terms[name].design for name in blocks]
    score = np.concatenate([scores[place] @ design for place, design in zip(places, designs, strict=True)])
    information, columns = np.empty((len(score), len(score))), np.hstack(designs).T.copy()
    owners = np.repeat(places, [design.shape[1] for design in designs])
    for place, design, at in zip(places, designs, blocks.values(), strict=True):
        later = slice(at.start, None)
        weighted = bin_information[place].take(owners[later], axis=0)
        weighted *= columns[later]
        information[later, at] = product = weighted @ design
        information[at, later] = product.T
    return score, information


def _scatter(
    cells: CellScores, terms: Mapping[str, Term], blocks: Mapping[str, slice]
) -> tuple[Floats, Floats]:
    rows = np.hstack([cells.scores[name] @ terms[name].design for name in blocks])
    rooted = rows * np.sqrt(cells.counts)[:, None]
    return cells.counts @ rows, rooted.T @ rooted


def _invert(precision: Floats) -> tuple[Floats, float]:
    # The matrices are so small that numpy's wrapper of this call would cost as much as the call.
    root, failed = lapack.dpotrf(precision.T, lower=True)
    if failed:
        raise np.linalg.LinAlgError("The precision is not positive definite.")
    log_determinant = 2 * float(np.log(root.diagonal()).sum())
    inverse_root = lapack.dtrtri(root, lower=True, overwrite_c=True)[0]
    return inverse_root.T @ inverse_root, log_determinant
