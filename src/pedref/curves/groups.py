"""Whether groups of children, such as Tanner stages, sexes or sites, need curves of their own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtri

from pedref.curves.curve import Curve
from pedref.curves.fitting import curve_of
from pedref.curves.judging import drawn_zscores
from pedref.curves.model_curve import ModelCurve
from pedref.errors import InputError, option
from pedref.inputs import (
    Floats,
    Indices,
    Mask,
    Seed,
    Span,
    as_floats,
    as_labels,
    check_same_length,
    check_same_order,
)
from pedref.limits import Finding, checks
from pedref.limits.reportable import HIGH, LOW
from pedref.measurements import Measurements, measure
from pedref.measurements.axis import AGE, Axis
from pedref.measurements.reading import GROSS_ERRORS
from pedref.results import Result, describe_left_out

MOST_GROUPS = 20
NO_GROUP = "with no group"
SPLIT, COMBINE, UNDECIDED = "split", "combine", "undecided"
# In SDs: the move of a limit that puts 4.1% beyond it, or 1.5%, where 2.5% belong. Lahti splits from there.
MATTERS = 0.22
_CHANCE = 0.02  # that one of them is split off, if the groups are alike; half as much again for their gaps
_STRATUM, _MOST_STRATA = 12, 200  # children in each, at least; and strata
_LIMIT = float(ndtri(0.975))
_FEWEST_JUDGED, _FEWEST_FOR_A_BAND, _BANDS = 10, 40, 6


@dataclass(frozen=True, repr=False, eq=False)
class GroupComparison(Result):
    """What `compare_groups` found.

    Attributes
    ----------
    decision
        "split" if a group needs its own limits, "combine" if none does, and "undecided" if there are too few
        children to say.
    evidence
        For each group, against the pooled curve: its `shift` and its `SD` in z-scores; its `gap`, the
        typical distance in SDs from all children of the same age; the percentages below and above the
        limits; its own decision; and the ages that decided it, if only some did.
    pooled
        The curve of all the children.
    curves
        After "split", the curve of each group that has enough children.
    notes
        Why any group has no curve.
    """

    decision: str
    evidence: pd.DataFrame
    pooled: Curve
    curves: Mapping[str, Curve]
    notes: tuple[str, ...] = ()

    def table(self) -> pd.DataFrame:
        return self.evidence

    @property
    def headline(self) -> str:
        named = ", ".join(self.evidence.index[self.evidence.decision == self.decision])
        allowed = f"with {self.pooled.axis.name} allowed for"
        return {
            SPLIT: f"Split: {allowed}, the pooled limits do not suit {named}.",
            COMBINE: f"Combine: {allowed}, the pooled limits suit every group.",
            UNDECIDED: f"Undecided: {allowed}, the data cannot say if the pooled limits suit {named}.",
        }[self.decision]

    def summary(self) -> list[str]:
        own = [
            f"{name}: {' '.join([curve.describe()[0], str(curve.verdict)])}"
            for name, curve in self.curves.items()
        ]
        return [self.headline, *own, *self.notes, *describe_left_out(self.pooled.left_out)]


def compare_groups(
    age: ArrayLike,
    value: ArrayLike,
    group: ArrayLike,
    *,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    exact_ages: bool = False,
    age_range: Span | None = None,
    axis: Axis = AGE,
    method: str = "auto",
    screen: bool = True,
    analyte: str | None = None,
    unit: str | None = None,
    sex: str | None = None,
    rng: Seed = 0,
    **options: Any,
) -> GroupComparison:
    """Ask whether groups need their own limits once age is allowed for, and fit them if so.

    All the children get one curve. A group is split off if its z-scores on that curve would move a 95% limit
    by over 0.22 SD, and by more than chance explains, at all ages or in one band of them; or if it lies that
    far from other children of the same age. Groups can be told apart only where their ages overlap. `group`
    has a label for each child; `pedref.fit_curve` explains the other arguments.

    Examples
    --------
    >>> from pedref.simulate import healthy_children
    >>> simulated = healthy_children(3000, age_range=(6, 19))
    >>> by_sex = compare_groups(simulated.age, simulated.creatinine, simulated.sex)
    >>> by_sex.decision, list(by_sex.curves)
    ('split', ['F', 'M'])
    """
    check_same_order(value=value, group=group)
    labels = group_labels(group)
    check_same_length(value=as_floats("value", value), group=labels)
    sample = measure(
        value,
        age=age,
        below=below,
        above=above,
        exact_ages=exact_ages,
        age_range=age_range,
        unit=unit,
        axis=axis,
    )
    sample = sample.without(pd.isna(labels[sample.position]), NO_GROUP)
    sample = screened_within(sample, labels[sample.position]) if screen else sample
    settings = {"analyte": analyte, "sex": sex, "rng": rng, **options}
    pooled = curve_of(sample, method, **settings)
    sample.warn_of_outliers(value)
    found = groups_of(pooled, sample, labels[sample.position], method, **settings)
    for curve in found.curves.values() or [pooled]:
        curve.verdict.warn()
    return found


def group_labels(group: ArrayLike) -> np.ndarray:
    """Labels as text. Stage 2 is "2", even if gaps in its column have made it 2.0."""
    return as_labels(pd.Series(np.asarray(group, dtype=object).ravel()).convert_dtypes())


def screened_within(sample: Measurements, labels: np.ndarray) -> Measurements:
    """Without gross errors. A small group that lies far from the rest is what is sought, and is no error."""
    wild = [sample.part(labels == name).screened().outliers for name in _names(labels)]
    return sample.without(np.isin(sample.position, np.concatenate(wild)), GROSS_ERRORS)


def groups_of(
    pooled: Curve, sample: Measurements, labels: np.ndarray, method: str, **settings: Any
) -> GroupComparison:
    """`compare_groups`, for results that have been read and have their curve. `labels` are in their order."""
    if not isinstance(pooled, ModelCurve):
        raise InputError(
            f"Groups are compared by z-scores, which {option('method', method)} lacks in the tails."
        )
    names, zscores = _names(labels), drawn_zscores(pooled, sample).clip(-4, 4)
    flags = pooled.limits(sample.age).flag(sample.value, below=sample.marked_below, above=sample.marked_above)
    codes = pd.Categorical(labels, names).codes.astype(np.intp)
    rows, (gaps, chance) = {}, _gaps(sample, zscores, codes)
    for code, name in enumerate(names):
        own = codes == code
        weight, ages = sample.weight[own], sample.age[own]
        bands = checks.age_groups(ages, ages, _BANDS, _FEWEST_FOR_A_BAND)
        errors = -float(ndtri(_CHANCE / 4 / len(names) / (1 + len(bands))))
        whole, apart = _Standing.of(zscores, sample.weight, own), []
        for span, part in bands.items():
            peers = slice(
                np.searchsorted(sample.age, part[0]), np.searchsorted(sample.age, part[-1], "right")
            )
            if _Standing.of(zscores[peers], sample.weight[peers], own[peers]).decision(errors) == SPLIT:
                apart.append(span)
        decision = whole.decision(errors, gap=gaps[code], real_gap=chance < _CHANCE / 2)
        rows[name] = {
            "children": int(own.sum()),
            "shift": round(whole.shift, 2) + 0.0,
            "SD": round(whole.sd, 2),
            "gap": round(gaps[code], 2),
            "% below": round(100 * np.average(flags[own] == LOW, weights=weight), 1),
            "% above": round(100 * np.average(flags[own] == HIGH, weights=weight), 1),
            "decision": SPLIT if apart else decision,
            "where": pooled.axis.describe(checks.joined(apart)) if apart and decision != SPLIT else "",
        }
    evidence = pd.DataFrame.from_dict(rows, orient="index").rename_axis("group")
    decision = min(evidence.decision, key=(SPLIT, UNDECIDED, COMBINE).index)
    curves, notes = {}, []
    for name in names if decision == SPLIT else ():
        # Each group keeps to its own ages: no child of three is in stage 5.
        alone = replace(sample.part(labels == name), stated_range=None)
        try:
            curve = curve_of(alone, method, **settings)
        except InputError as error:
            notes.append(f"{name} has no curve of its own. {error}")
        else:
            curves[name] = replace(curve, notes=(f"For the group {name} alone.", *curve.notes))
    if decision == SPLIT:
        pooled = replace(pooled, verdict=pooled.verdict.adding([Finding("groups differ", "doubtful")]))
    return GroupComparison(decision, evidence, pooled, curves, tuple(notes))


def _gaps(sample: Measurements, zscores: Floats, codes: Indices) -> tuple[Floats, float]:
    """Each group's typical distance from its peers in age, and the chance of such gaps among like groups.

    A Tanner stage is ahead of its peers when young and behind them when old, so its mean z-score is near 0
    however distinct it is. An analysis of variance within strata of age still sees it.
    """
    count = int(np.clip(len(sample) // _STRATUM, 1, _MOST_STRATA))
    cuts = np.quantile(sample.age, np.arange(1, count) / count)
    strata = np.unique(np.searchsorted(cuts, sample.age), return_inverse=True)[1]
    sizes, sums = np.zeros((2, strata.max() + 1, codes.max() + 1))
    np.add.at(sizes, (strata, codes), sample.weight)
    np.add.at(sums, (strata, codes), sample.weight * zscores)
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    information = np.diag(sizes.sum(axis=0)) - sizes.T @ shares
    score = sums.sum(axis=0) - sums.sum(axis=1) @ shares
    effects, _, freedom, _ = np.linalg.lstsq(information, score, rcond=1e-9)
    departures = effects - (shares @ effects)[:, None]
    gaps = np.sqrt(np.average(departures**2, axis=0, weights=sizes))
    return gaps, float(chdtrc(freedom, score @ effects)) if freedom else 1.0


class _Standing(NamedTuple):
    """A group's z-scores beside all the children's, so that a flaw of the curve is not laid to the group."""

    shift: float
    sd: float
    size: float
    share: float

    @classmethod
    def of(cls, zscores: Floats, weights: Floats, own: Mask) -> "_Standing":
        (centre, spread), (mean, sd) = _moments(zscores, weights), _moments(zscores[own], weights[own])
        size = weights[own].sum() ** 2 / np.sum(weights[own] ** 2)
        return cls(
            (mean - centre) / spread, sd / spread, float(size), float(np.average(own, weights=weights))
        )

    def decision(self, errors: float, *, gap: float = 0.0, real_gap: bool = False) -> str:
        """A difference must pass this many standard `errors`."""
        if self.size < _FEWEST_JUDGED:
            return UNDECIDED
        # A large group draws the whole towards itself, so it strays less by chance.
        unit = np.sqrt((1 - self.share) / self.size)
        move = abs(self.shift) + _LIMIT * abs(self.sd - 1)  # of the limit that moves further
        real = abs(self.shift) > errors * unit or abs(np.log(self.sd)) > errors * unit / np.sqrt(2)
        if (real and move > MATTERS) or (real_gap and gap > max(MATTERS, 2 * unit)):
            return SPLIT
        error = unit * np.sqrt(1 + _LIMIT**2 / 2)
        return COMBINE if max(move, gap) < MATTERS and error < MATTERS / 2 else UNDECIDED


def _moments(zscores: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(np.average(zscores, weights=weights))
    return mean, max(float(np.sqrt(np.average((zscores - mean) ** 2, weights=weights))), 1e-9)


def _names(labels: np.ndarray) -> list[str]:
    """In natural order: 2 before 10."""
    names = sorted(
        pd.unique(labels), key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
    )
    if not 2 <= len(names) <= MOST_GROUPS:
        raise InputError(
            f"Groups must number from 2 to {MOST_GROUPS}, and these children have {len(names):,}."
        )
    return names
