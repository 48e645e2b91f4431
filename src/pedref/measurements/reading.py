"""From the caller's columns to `Measurements`: every decision on what a reported number means."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtri_exp

from pedref.errors import InputError, PedrefWarning, Quoting
from pedref.inputs import (
    Floats,
    Indices,
    Mask,
    Span,
    as_censoring,
    as_floats,
    check_same_length,
    check_same_order,
    refuse_rows,
)
from pedref.measurements.axis import AGE, Axis, checked_axis
from pedref.measurements.children import as_children, centred_ages, copied_rows
from pedref.measurements.ends import Floor, find_codes, find_floor, shared_out
from pedref.measurements.gross_errors import detached
from pedref.measurements.sketch import Sketch
from pedref.measurements.tally import Tally
from pedref.results import format_number

MAX_RESULTS = 50_000_000
CODES, COPIES, GROSS_ERRORS = "codes for no result", "copies of another row", "implausibly far from the rest"
# In SDs for each unit of `Sketch.remoteness`: how far results may honestly drift where there are no children.
_UNSEEN_DRIFT = 4.0

MeasuringRange = tuple[float | None, float | None]


@dataclass(frozen=True, eq=False)
class Measurements:
    """The usable results, in order of age, and what each says about the true value. Made by `measure`.

    Attributes
    ----------
    age, value, weight, position
        Years or the values of another `axis` (0 if none were given), the number reported, the number of
        children that the row stands for, and its place in the caller's input.
    marked_below, marked_above
        The results reported as "<value" and ">value". `below` and `above` add any unmarked piles.
    dropped
        The places in the input of the rows that are not used, by reason.
    completed
        "years", "months" or "weeks", if ages were whole numbers of them and now stand at their midpoints.
    """

    age: Floats
    value: Floats
    weight: Floats
    position: Indices
    marked_below: Mask
    marked_above: Mask
    dropped: Mapping[str, Indices] = field(default_factory=dict)
    weight_kind: str | None = None
    completed: str | None = None
    stated_range: Span | None = None
    unit: str | None = None
    axis: Axis = AGE
    whole: "Measurements | None" = None

    def __len__(self) -> int:
        return len(self.value)

    @property
    def size(self) -> int:
        """The number of children that the rows are worth."""
        return len(self) if self.weight_kind is None else round(self.weight.sum())

    @property
    def left_out(self) -> dict[str, int]:
        return {reason: len(rows) for reason, rows in self.dropped.items()}

    @property
    def outliers(self) -> tuple[int, ...]:
        """The places in the input of codes and gross errors."""
        return tuple(
            sorted(int(row) for reason in (CODES, GROSS_ERRORS) for row in self.dropped.get(reason, ()))
        )

    @cached_property
    def marked(self) -> Mask:
        return self.marked_below | self.marked_above

    @cached_property
    def measured(self) -> Tally:
        """The results that were reported as plain numbers."""
        return self._tally(~self.marked if self.marked.any() else slice(None))

    @cached_property
    def step(self) -> float:
        """The rounding step, or 0."""
        return self.measured.step if self.whole is None else self.whole.step

    @property
    def measuring_range(self) -> MeasuringRange:
        """Where results were really measured; None at an end with no sign of a limit."""
        floor, ceiling = self.floors
        return floor.limit, None if ceiling.limit is None else 0.0 - ceiling.limit

    @cached_property
    def below(self) -> Mask:
        floor = self.floors[0]
        return self.marked_below | (floor.unmarked and ~self.marked_above & (self.value <= floor.through))

    @cached_property
    def above(self) -> Mask:
        ceiling = self.floors[1]
        return self.marked_above | (
            ceiling.unmarked and ~self.marked_below & (self.value >= -ceiling.through)
        )

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Each true value lies between these. They are equal if it was measured, apart from rounding."""
        low, high = (
            np.where(self.marked_below, -np.inf, self.value),
            np.where(self.marked_above, np.inf, self.value),
        )
        floor, ceiling = self.floors
        rows = ~self.marked_above & (self.value <= floor.through)
        low[rows], high[rows] = -np.inf, floor.bound
        rows = ~self.marked_below & (self.value >= -ceiling.through)
        low[rows], high[rows] = -ceiling.bound, np.inf
        return low, high

    @cached_property
    def typical(self) -> Floats:
        """One number per result: the bound of a censored one."""
        low, high = self.bounds
        return np.where(np.isinf(high), low, high)

    @cached_property
    def tally(self) -> Tally:
        """All results by value. Those beyond the measuring range are counted at -inf and inf."""
        counted = self.measured
        for floor, marked, sign in zip(
            self.floors, (self.marked_below, self.marked_above), (1, -1), strict=True
        ):
            marks = self._tally(marked)
            limit = np.nextafter(floor.through, np.inf) if floor.unmarked else floor.limit
            counted, beyond = shared_out(counted, marks if sign == 1 else marks.mirrored(), limit)
            counted = Tally(np.r_[-np.inf, counted.values], np.r_[beyond, counted.counts]).mirrored()
        return counted.only(counted.counts > 0)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was decided about the ends of the scale, and about weights."""
        lines = []
        sides = (self.marked_below, self.marked_above), (self.below, self.above), self.measuring_range, "<>"
        for marked, read, limit, symbol in zip(*sides, strict=True):
            if piled := np.count_nonzero(read) - np.count_nonzero(marked):
                lines.append(
                    f"Results at the end of the scale ({piled:,}) were read as "
                    f"{symbol}{format_number(limit or 0)} rather than as exact."
                )
            if marked.any():
                lines.append(f"Results marked '{symbol}' ({marked.sum():,}) were kept as censored.")
        if self.weight_kind == "survey":
            lines.append(f"The survey weights give an effective sample size of {self.size:,}.")
        return tuple(lines)

    @cached_property
    def sketch(self) -> Sketch:
        """The rough course over age: of the logs, if all results are positive."""
        return Sketch.of(self.age, self._scaled(self.typical), self.weight)

    def _scaled(self, values: Floats) -> Floats:
        return np.log(np.maximum(values, 1e-300)) if self.typical.min() > 0 else values

    @cached_property
    def filled(self) -> Floats:
        """For methods that need a number from every child: censored results drawn from beyond their bounds.

        The draws follow the sketch. They decide only centiles that lie beyond the measuring range.
        """
        rows, values = self.below | self.above, self.value.copy()
        if rows.any():
            side, centre = np.where(self.below[rows], 1, -1), self.sketch(self.age[rows])
            spread = self.sketch.spread or 1.0
            bound = side * (self._scaled(self.typical[rows]) - centre) / spread
            drawn = centre + side * spread * ndtri_exp(
                log_ndtr(bound) - np.random.default_rng(0).exponential(size=len(side))
            )
            values[rows] = np.exp(drawn) if self.typical.min() > 0 else drawn
        return values

    def scores(self, *, charitable: bool = False) -> Floats:
        """Each result's distance from those of about its age, in the SDs of the sketch.

        A rounded result is placed at random within its step. With `charitable`, each result is instead as
        near the others as its rounding, its censoring and a lack of children at its age allow.
        """
        scaled, sketch = self._scaled, self.sketch
        centre, (low, high) = sketch(self.age), self.bounds
        if sketch.spread == 0:
            return np.zeros(len(self))
        spreads = sketch.spreads(self.age, scaled(self.typical) - centre)
        if not charitable:
            shift = self.step * (low == high) * np.random.default_rng(0).uniform(-0.5, 0.5, len(self))
            return (scaled(self.typical + shift) - centre) / spreads
        nearest = np.clip(centre, scaled(low - self.step / 2), scaled(high + self.step / 2))
        if self.typical.min() > 0:
            # A tenth of the usual result is as low as "too little to measure" is taken to be.
            nearest = np.where(self.below, np.maximum(nearest, centre - np.log(10)), nearest)
        scores = (nearest - centre) / np.maximum(spreads, sketch.spread)
        return np.sign(scores) * np.maximum(np.abs(scores) - _UNSEEN_DRIFT * sketch.remoteness(self.age), 0)

    def without(self, rows: Mask, reason: str) -> "Measurements":
        """The rest, read afresh, with `rows` left out under `reason`."""
        if not rows.any():
            return self
        gone = np.sort(np.r_[self.dropped.get(reason, self.position[:0]), self.position[rows]])
        return replace(self.only(~rows), dropped={**self.dropped, reason: gone})

    def only(self, rows: Mask | Indices | slice) -> "Measurements":
        columns = ("age", "value", "weight", "position", "marked_below", "marked_above")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def part(self, rows: Mask | Indices) -> "Measurements":
        """Some of the results, which keep the rounding and the measuring range that all of them showed."""
        return replace(self.only(rows), dropped={}, whole=self)

    def screened(self) -> "Measurements":
        """Without gross errors. This is for healthy children: far routine results are the ill."""
        if not len(self):
            return self
        log_sd = self.sketch.spread if self.typical.min() > 0 else 0.0
        return self.without(detached(self.scores(charitable=True), log_sd), GROSS_ERRORS)

    def warn_of_outliers(self, given: ArrayLike) -> None:
        """Tell the caller of a public function which of her results were codes or gross errors."""
        if rows := self.outliers:
            values = as_floats("value", given)
            some = ", ".join(f"{values[row]:g} (position {row})" for row in rows[:5])
            message = (
                f"Left out {len(rows):,} of {len(self) + len(rows):,} results as codes or implausible: {some}"
                f"{' and others' if len(rows) > 5 else ''}. Check them."
            )
            shared = f"Left out {len(rows):,} results as codes or implausible."
            warnings.warn(Quoting(message, shared), PedrefWarning, stacklevel=3)

    def _tally(self, rows: Mask | slice) -> Tally:
        return Tally.of(self.value[rows], None if self.weight_kind is None else self.weight[rows])

    @cached_property
    def floors(self) -> tuple[Floor, Floor]:
        """The floor, and the floor of the mirror image."""
        if self.whole is not None:
            return self.whole.floors
        measured, below, above = self.measured, self._tally(self.marked_below), self._tally(self.marked_above)
        return (
            find_floor(measured, below, self.step, lowest=True),
            find_floor(measured.mirrored(), above.mirrored(), self.step, lowest=False),
        )


def measure(
    value: ArrayLike,
    *,
    age: ArrayLike | None = None,
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    weight_kind: str | None = None,
    exact_ages: bool = False,
    age_range: Span | None = None,
    unit: str | None = None,
    axis: Axis = AGE,
) -> Measurements:
    """Read a column of results as every estimator does. `pedref.fit_curve` explains the arguments.

    Missing results, codes and copied rows are left out and counted. `.screened()` drops gross errors too.

    Examples
    --------
    >>> simulated = np.random.default_rng(0).lognormal(2.7, 0.4, 500).round().clip(10)
    >>> read = measure([*simulated, -1, 9999999, None])
    >>> read.step, read.measuring_range, read.left_out
    (1.0, (10.0, None), {'with no value': 1, 'codes for no result': 2})
    """
    name = "values" if age is None else "value"
    check_same_order(age=age, value=value, below=below, above=above, weights=weights)
    values = as_floats(name, value)
    if len(values) > MAX_RESULTS:
        raise InputError(
            f"{name} has {len(values):,} results; the most is {MAX_RESULTS:,}. Take a random sample."
        )
    ages = np.broadcast_to(0.0, len(values)) if age is None else as_floats("age", age)
    if age is not None and np.ndim(age) == 0:
        ages = np.broadcast_to(ages[:1], len(values))
    weight = np.broadcast_to(1.0, len(values)) if weights is None else as_floats("weights", weights)
    check_same_length(age=ages, value=values, **({} if weights is None else {"weights": weight}))
    if weights is None and weight_kind is not None:
        raise InputError(f"weight_kind={weight_kind!r} has no use without weights; leave it out.")
    stated = checked_axis(axis).checked_range(age_range)
    read = Measurements(
        ages,
        values,
        weight,
        np.arange(len(values)),
        *as_censoring(below, above, len(values)),
        unit=unit,
        axis=axis,
    )
    read = read.without(np.isnan(ages), f"with no {axis.name}")
    read = read.without(np.isnan(read.value), "with no value")
    read = read.without(np.isnan(read.weight) | (read.weight == 0), "with no weight")
    if age is not None:
        years, completed = centred_ages(read.age, exact_ages or not axis.is_age)
        youngest, oldest = stated or (-np.inf, np.inf)
        read = replace(read, age=years, completed=completed, stated_range=stated)
        read = read.without((years < youngest) | (years > oldest), "outside age_range")
    usable = np.ones(len(values), dtype=bool)
    for rows in read.dropped.values():
        usable[rows] = False
    refuse_rows(name, values, usable & (np.abs(values) > 1e100), "no result is that large, so mark it as NaN")
    if weights is not None:
        refuse_rows("weights", weight, usable & (weight < 0), "weights cannot be negative")
        read = replace(read, weight=as_children(read.weight, weight_kind), weight_kind=weight_kind)
    if age is not None:
        axis.check(np.where(usable, ages, np.nan))
        read = read.only(np.argsort(read.age))
    if weights is None:
        read = read.without(copied_rows(read.age, read.value), COPIES)
    codes = find_codes(read.measured)
    return read.without(~read.marked & np.isin(read.value, codes), CODES) if len(codes) else read
