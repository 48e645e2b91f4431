"""Tables of L, M and S for body size: whose they are, and how each publisher means them to be used."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple, Self

import numpy as np

from pedref.curves.published import cdc_tables
from pedref.curves.tail_rules import TAIL_RULES
from pedref.distributions import BoxCox
from pedref.errors import InputError, option
from pedref.inputs import DAYS_PER_YEAR, Floats, Mask

BY_AGE = ("height", "weight", "bmi", "head")
FOR_LENGTH, FOR_HEIGHT = BY_SIZE = ("weight_for_length", "weight_for_height")
# Those whose tails WHO restricts. It has tables of the last two, but they are not scored here.
SKEWED = ("weight", "bmi", *BY_SIZE, "arm", "skinfold")
WHO, CDC, OTHER = "WHO", "CDC", "other"


class Conventions(NamedTuple):
    """How a publisher turns measurements into z-scores."""

    tail_rules: Mapping[str, str]
    lying_adds: float  # cm
    plausible: Mapping[str, tuple[float, float]]
    modified: bool = False  # plausibility goes by halves of the distance from the median to 2 SD
    whole_days: bool = False
    oldest_by_size: float = np.inf


CONVENTIONS = {
    WHO: Conventions(
        dict.fromkeys(SKEWED, "who"),
        0.7,
        {"height": (-6, 6), "weight": (-6, 5)} | dict.fromkeys(("bmi", "head", *BY_SIZE), (-5, 5)),
        whole_days=True,
        oldest_by_size=1856 / DAYS_PER_YEAR,
    ),
    CDC: Conventions(
        {"bmi": "cdc-bmi"},
        0.8,
        {"height": (-5, 4), "weight": (-5, 8), "head": (-5, 5)} | dict.fromkeys(("bmi", *BY_SIZE), (-4, 8)),
        modified=True,
    ),
    OTHER: Conventions({}, 0.7, {}),
}
PUBLISHER_OF_RULE = {"who": WHO, "cdc-bmi": CDC, "model": OTHER}

# A few of WHO's medians, for girls and boys at these years or cm, by which its tables are known.
_WHO_MEDIANS = [
    ("height", {0: (49.1477, 49.8842), 3: (95.0515, 96.0835), 8: (126.5558, 127.2651)}),
    ("weight", {0: (3.2322, 3.3464), 3: (13.8503, 14.3429), 8: (25.0262, 25.4163)}),
    ("bmi", {0: (13.3363, 13.4069), 3: (15.3968, 15.5988), 8: (15.681, 15.7368)}),
    ("head", {0: (33.8787, 34.4618), 3: (48.5099, 49.4612)}),
    ("arm", {3: (15.6456, 15.738)}),
    ("skinfold", {3: (8.245, 7.8094)}),
    ("skinfold", {3: (6.0652, 5.743)}),
    (FOR_LENGTH, {80: (10.0891, 10.4475)}),
    (FOR_HEIGHT, {80: (10.2332, 10.5781)}),
]
_SAME, _ALIKE = 1e-4, 0.25  # distances between medians, in logs
_NEARLY_HALF_A_DAY = 0.49 / DAYS_PER_YEAR  # a table in months then reaches the nearest whole day
_LONGEST_BRIDGE = 1.01 / 12  # WHO's standards end at 60 months, and its reference starts at 61
_MATTERS = 0.05  # in z


@dataclass(frozen=True, eq=False)
class GrowthTable:
    """L, M and S for one sex, by age in years or by length or height in cm.

    Attributes
    ----------
    indicator
        "height", "weight", "bmi", "head", "weight_for_length" or "weight_for_height"; "" if unknown.
    publisher
        "WHO", "CDC" or "other".
    """

    x: Floats
    L: Floats
    M: Floats
    S: Floats
    sex: str = ""
    indicator: str = ""
    publisher: str = OTHER

    def covers(self, x: Floats) -> Mask:
        return (x >= self.x[0] - _NEARLY_HALF_A_DAY) & (x <= self.x[-1] + _NEARLY_HALF_A_DAY)

    def distribution(self, x: Floats) -> BoxCox:
        parameters = {name: np.interp(x, self.x, getattr(self, name)) for name in "LMS"}
        return BoxCox("lms", truncated=False, **parameters)

    def zscore(self, x: Floats, values: Floats, tail_rule: str) -> Floats:
        return TAIL_RULES[tail_rule](self.distribution(x), x, self.sex).zscore(values)

    def identified(self) -> Self:
        """The table, with what its numbers show of its indicator, its publisher and, for theirs, its sex."""
        for indicator, medians in _WHO_MEDIANS:
            known = np.array(list(medians), dtype=float)
            for sex, theirs in zip("FM", np.transpose(list(medians.values())), strict=True):
                apart = np.abs(np.log(np.interp(known, self.x, self.M) / theirs))[self.covers(known)]
                if len(apart) and apart.max() < _SAME:
                    return replace(self, indicator=indicator, publisher=WHO, sex=self.sex or sex)
        distances = {table: self._distance(table) for table in cdc_reference()}
        nearest = min(distances, key=distances.__getitem__)
        if distances[nearest] < _SAME:
            return replace(self, indicator=nearest.indicator, publisher=CDC, sex=self.sex or nearest.sex)
        alike = distances[nearest] < _ALIKE
        return replace(self, indicator=self.indicator or (nearest.indicator if alike else ""))

    def _distance(self, other: "GrowthTable") -> float:
        """Weight and BMI have one median at about four years, so the spread counts a little too."""
        if (self.indicator in BY_SIZE) != (other.indicator in BY_SIZE):
            return np.inf
        theirs = other.distribution(self.x)
        return float(np.median(np.abs(np.log(self.M / theirs.M)) + 0.1 * np.abs(np.log(self.S / theirs.S))))


@cache
def cdc_reference() -> tuple[GrowthTable, ...]:
    tables = []
    for (measure, sex), rows in cdc_tables().items():
        x, (L, M, S) = rows.cm if measure in BY_SIZE else rows.months / 12, rows[["L", "M", "S"]].to_numpy().T
        tables.append(GrowthTable(x.to_numpy(), L, M, S, sex, measure, CDC))
    return tuple(tables)


def _bridge(one: GrowthTable, other: GrowthTable) -> GrowthTable:
    x, L, M, S = (np.array([getattr(one, name)[-1], getattr(other, name)[0]]) for name in "xLMS")
    return replace(one, x=x, L=L, M=M, S=S)


def in_order_of_use(tables: Iterable[GrowthTable]) -> list[GrowthTable]:
    """One publisher's tables, the finest first, and then lines across any month that lies between two."""

    def subject(table: GrowthTable) -> tuple[str, str]:
        return table.indicator, table.sex

    by_start = sorted(tables, key=lambda table: (subject(table), table.x[0]))
    bridges = [
        _bridge(one, other)
        for _, same in groupby(by_start, subject)
        for one, other in pairwise(same)
        if 0 < other.x[0] - one.x[-1] <= _LONGEST_BRIDGE
    ]
    return sorted(by_start, key=lambda table: np.median(np.diff(table.x)).round(4)) + bridges


def check_tails_agree(distribution: BoxCox, values: Floats, name: str) -> None:
    """Ask for the tail rule of a table whose publisher is unknown, if any value's score depends on it."""
    plain, restricted = (
        TAIL_RULES[rule](distribution, values, None).zscore(values) for rule in ("model", "who")
    )
    differ = (values > 0) & ~np.isclose(plain, restricted, rtol=0, atol=_MATTERS)
    if differ.any():
        raise InputError(
            f"The table of {name} is not one that pedref knows as WHO's or CDC's, and {differ.sum():,} of "
            "the values lie beyond 3 SD, where publishers differ. Add "
            f"{option('tail_rule', 'who')} for WHO's restricted z-score, or {option('tail_rule', 'model')} "
            "for the plain LMS formula."
        )
