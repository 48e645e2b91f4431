"""Does an existing reference interval, or curve, fit this laboratory's children?"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.comparison.verification_bands import Children, judge_bands
from pedref.comparison.verification_counts import (
    ACCEPTED,
    DECISIONS,
    INCONCLUSIVE,
    REJECTED,
    RULE_SIZE,
    Counts,
    describe_power,
    judge_counts,
    twenty_sample_acceptance,
    with_pass_mark,
)
from pedref.comparison.verification_margins import compare_limits, judge_margins
from pedref.curves import Curve, ModelCurve
from pedref.curves.judging import drawn_zscores
from pedref.errors import InputError, option
from pedref.inputs import (
    Floats,
    as_complete_floats,
    as_floats,
    as_labels,
    check_same_length,
    check_same_order,
)
from pedref.intervals.interval import Interval
from pedref.limits import Limits, Verdict, limit_probabilities
from pedref.limits.ages import round_ages, rounded_outward
from pedref.measurements import Measurements, measure
from pedref.measurements.axis import AGE
from pedref.measurements.children import centred_ages, describe_completed
from pedref.measurements.units import check_units
from pedref.results import Result, describe_left_out

__all__ = ["Verification", "twenty_sample_acceptance", "verify"]

_MOST_NAMED = 6


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Verification(Result):
    """What `verify` returns.

    Attributes
    ----------
    verdict : str
        "accepted", "inconclusive" or "rejected".
    reason : str
        Why, and what to do next.
    evidence : pandas.DataFrame
        The counts beyond each limit, or the limits with their margins.
    bands : pandas.DataFrame or None
        With more than 20 results: the counts and the decision for each band of age and sex.
    limits_verdict : Verdict
        The verdict that the limits came with.
    n, left_out
        The number of results behind the verdict, if known, and the number not used, by reason.
    outside : tuple of int
        Positions in `values` of the results outside the limits.
    """

    verdict: str
    reason: str
    evidence: pd.DataFrame
    bands: pd.DataFrame | None = None
    limits_verdict: Verdict
    n: int | None
    left_out: Mapping[str, int] = field(default_factory=dict)
    outside: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    def __bool__(self) -> bool:
        """So that `if verify(...)` is not true of a rejection."""
        return self.accepted

    def table(self) -> pd.DataFrame:
        return self.evidence.copy()

    def summary(self) -> list[str]:
        lines = [
            f"{self.verdict.capitalize()}: {self.reason}",
            *describe_left_out(self.left_out),
            *self.notes,
        ]
        if self.limits_verdict.troubled:
            lines.append(f"The limits came with a warning. {self.limits_verdict}")
        return lines


def verify(
    curve_or_interval: Curve | Interval,
    values: ArrayLike | Curve | Interval,
    *,
    ages: ArrayLike | None = None,
    sex: ArrayLike | None = None,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    exact_ages: bool = False,
    second_round: bool = False,
    coverage: float | None = None,
    power: float | None = None,
    median: float | None = None,
) -> Verification:
    """Judge reference limits against healthy children's results, or against limits from routine data.

    Parameters
    ----------
    curve_or_interval
        The limits in question.
    values
        Results of at least 20 *healthy* children. Twenty are judged by CLSI EP28's rule: up to 2 outside are
        accepted, and 3 or 4 call for a second round. More are also judged in each band of age and sex,
        where they can show a misplaced limit, one far too wide, or a trend that the limits do not follow.
        For routine data, give instead the `Interval` or `Curve` estimated from them by an indirect method:
        each pair of limits is compared within the margin that a study of 120 children would have. An
        unreliable estimate decides nothing.
    ages, sex
        Each child's age in years, which a curve needs, and sex. Or the ages at which to compare two curves.
    exact_ages
        As for `pedref.fit_curve`.
    below, above
        Masks of results reported as "<x" or ">x".
    second_round
        These results follow an inconclusive first round, so anything short of acceptance is a rejection.
    coverage
        For a curve: the reference interval to judge, 0.95 by default.
    power
        For margins: the Box-Cox power that makes healthy results normal. By default the power and shift that
        suit the estimate. If that is bare limits, it is 0 (logarithms), or 1 if a limit is not above zero.
    median
        For margins around a single limit: the median of healthy results, which gives their spread. By
        default, that of the estimate.

    Examples
    --------
    >>> stated = Interval(lower=27, upper=54)
    >>> verify(stated, [*range(30, 48), 55, 58]).verdict
    'accepted'
    >>> verify(stated, Interval(lower=33, upper=65)).verdict
    'rejected'
    """
    reference = curve_or_interval
    if not isinstance(reference, Curve | Interval):
        raise InputError(
            f"curve_or_interval is a {type(reference).__name__}; give a Curve, or limits as "
            "Interval(lower=..., upper=...)."
        )
    if isinstance(reference, Interval):
        _refuse_unused("an Interval", coverage=coverage)
        coverage = reference.coverage
    coverage = 0.95 if coverage is None else coverage
    if isinstance(values, Curve | Interval):
        _refuse_unused(
            "estimated limits", sex=sex, below=below, above=above, second_round=second_round or None
        )
        return _verify_by_margins(reference, values, ages, coverage, power, median)
    _refuse_unused("counting results", power=power, median=median)
    check_same_order(values=values, ages=ages, sex=sex, below=below, above=above)
    if isinstance(reference, Curve) and ages is None:
        wanted = "age in years" if reference.axis.is_age else reference.axis.heading
        raise InputError(
            f"A curve's limits depend on {reference.axis.name}; give each child's {wanted} as ages=."
        )
    results = as_floats("values", values)
    years = np.full(len(results), np.nan) if ages is None else as_floats("ages", ages)
    sexes = np.full(len(results), None) if sex is None else as_labels(sex)
    check_same_length(values=results, ages=years, sex=sexes)
    age = years if isinstance(reference, Curve) else None
    axis = reference.axis if isinstance(reference, Curve) else AGE
    sample = measure(results, age=age, below=below, above=above, exact_ages=exact_ages, axis=axis)
    if isinstance(reference, Curve):
        sample = sample.without(~reference.has_limits(sample.age), f"outside the curve's {axis.range_name}")
    years = (
        sample.age if isinstance(reference, Curve) else centred_ages(years, exact_ages)[0][sample.position]
    )
    return verify_by_counting(reference, sample, years, sexes[sample.position], coverage, second_round)


def verify_by_counting(
    reference: Curve | Interval,
    sample: Measurements,
    ages: Floats,
    sexes: np.ndarray,
    coverage: float,
    second_round: bool,
) -> Verification:
    """`verify`, for results that have been read. `ages` and `sexes` are in their order, and may have gaps."""
    n, scores, edges = len(sample), sample.value, None
    if n < RULE_SIZE:
        problem = f"values holds {n} usable results; give at least {RULE_SIZE}."
        raise InputError(" ".join([problem, *describe_left_out(sample.left_out)]))
    notes = describe_power(n, coverage)
    if isinstance(reference, Curve):
        limits, edges = reference.limits(ages, coverage), reference.edges
        sides = np.array(["lower", "upper"])[np.isfinite(limits.numbers).any(axis=0)].tolist()
        scores = drawn_zscores(reference, sample) if edges is None else scores
        reach = sample.axis.describe([rounded_outward(ages, sample.axis)])
        notes.append(
            f"The children were aged {reach}; other ages are untested."
            if sample.axis.is_age
            else f"The children had {reach}; the rest of the curve is untested."
        )
    else:
        limits, sides = reference.reported[np.zeros(n, dtype=int)], list(reference.limits)
    counts = Counts.of(limits, sample, (1 - coverage) / len(sides))
    if not counts.most.any():
        raise InputError("The limits are 0 or beyond the measuring range, so they can flag no result.")
    if np.count_nonzero(counts.chances) < n * len(sides):
        notes.append("Limits of zero or beyond the measuring range were not judged.")
    if unknown := np.count_nonzero(counts.unknown):
        notes.append(
            f'{unknown:,} "<x" or ">x" results could lie on either side of a limit, and count as inside.'
        )
    if sample.completed:
        notes.append(describe_completed(sample.completed))

    shown = ["lower" in sides, "upper" in sides, True]
    table = with_pass_mark(counts.table(), coverage)[shown]
    (decision, reason), bands = judge_counts(table, n), None
    if n > RULE_SIZE:
        bands = judge_bands(Children(sample, limits, counts, scores, ages, sexes), edges)
        failed = bands[bands.decision != ACCEPTED].sort_values("decision", ascending=False, kind="stable")
        if len(failed):
            reasons = dict.fromkeys([*([] if decision == ACCEPTED else [reason]), *failed.problem])
            decision = min(decision, failed.decision.iloc[0], key=DECISIONS.index)
            more = f"; and {len(reasons) - _MOST_NAMED} more" if len(reasons) > _MOST_NAMED else ""
            reason = "; ".join(list(reasons)[:_MOST_NAMED]) + more
    decision = REJECTED if second_round and decision != ACCEPTED else decision
    advice = {
        ACCEPTED: "",
        INCONCLUSIVE: f" Test {n:,} more children, with {option('second_round', True)}.",
        REJECTED: " Review the method and the population, or establish new limits.",
    }
    return Verification(
        verdict=decision,
        reason=f"{reason}.{advice[decision]}",
        evidence=table.drop(columns="finding").round(2),
        bands=bands,
        limits_verdict=reference.verdict,
        n=n,
        left_out=sample.left_out,
        outside=tuple(np.sort(sample.position[counts.beyond.any(axis=1)]).tolist()),
        notes=tuple(notes),
    )


def _verify_by_margins(
    reference: Curve | Interval,
    local: Curve | Interval,
    ages: ArrayLike | None,
    coverage: float,
    power: float | None,
    median: float | None,
) -> Verification:
    if not local.converged:
        raise InputError("values is an estimate that did not converge, so it cannot judge other limits.")
    if isinstance(reference, Interval) and isinstance(local, Interval):
        _refuse_unused("two intervals", ages=ages)
        if (reference.side, reference.coverage) != (local.side, local.coverage):
            raise InputError(
                f"values has side={local.side!r} and coverage={local.coverage:g}; estimate it with "
                f"side={reference.side!r} and coverage={reference.coverage:g} to match."
            )
        both = [Limits.stated(each.lower, each.upper) for each in (reference, local)]
        index, probabilities, notes = pd.Index(list(reference.limits)), reference.probabilities, []
        columns, centres = np.isin(["lower", "upper"], index), local.centiles
        if centres is None and local.median is not None:
            centres = np.array([np.nan, local.median, np.nan])
        centres = None if centres is None else centres[None]
    elif isinstance(reference, Curve) and isinstance(local, Curve):
        _refuse_unused("curves", median=median)
        check_units(local.unit, reference.unit)
        reference.axis.check_same(local.axis)
        years = _shared_ages(reference, local) if ages is None else as_complete_floats("ages", ages)
        both = [curve.limits(years, coverage) for curve in (reference, local)]
        index = pd.MultiIndex.from_product(
            [years, ["lower", "upper"]], names=[reference.axis.heading, "limit"]
        )
        probabilities, notes = (
            limit_probabilities(coverage, "both"),
            ["Only the ages in the table were judged."],
        )
        columns = np.array([True, True])
        centres = local.quantile(years, [0.025, 0.5, 0.975]) if isinstance(local, ModelCurve) else None
    else:
        raise InputError("Compare an Interval with an Interval, or a Curve with a Curve.")
    judged = np.all([np.isfinite(each.cuts) & (each.signs == 0) for each in both], axis=0)[:, columns]
    if not judged.any():
        raise InputError("Every limit is 0 or beyond a measuring range, so none can be compared.")
    if not judged.all():
        notes.append("Limits of zero or beyond the measuring range were not judged.")
    limits = np.array([each.numbers[:, columns] for each in both])
    evidence, scale = compare_limits(limits, judged, probabilities, power, median, centres)
    evidence = evidence.set_axis(index)[judged.ravel()]
    verdict, reason = judge_margins(evidence)
    notes.append(f"Margins are the 90% uncertainty of a limit from 120 children, at {scale}.")
    if local.verdict.troubled:
        notes.append(f"The local estimate is {local.verdict.grade}: {'; '.join(local.verdict.reasons)}.")
    if local.verdict.grade == "unreliable":
        verdict, reason = INCONCLUSIVE, "the local results give no reliable limits."
    return Verification(
        verdict=verdict,
        reason=reason,
        evidence=evidence,
        limits_verdict=reference.verdict,
        n=local.n,
        notes=tuple(notes),
    )


def _shared_ages(first: Curve, second: Curve) -> Floats:
    youngest, oldest = (
        max(first.age_range[0], second.age_range[0]),
        min(first.age_range[1], second.age_range[1]),
    )
    if youngest > oldest:
        raise InputError("The two curves have no age in common; estimate values over the same ages.")
    if first.edges is None:
        return round_ages((youngest, oldest), first.axis)
    edges = np.unique(first.edges.clip(youngest, oldest))
    return (edges[1:] + edges[:-1]).round(4) / 2 if len(edges) > 1 else edges


def _refuse_unused(purpose: str, **options: object) -> None:
    for name, given in options.items():
        if given is not None:
            raise InputError(f"{name} does not apply to {purpose}; leave it out.")
