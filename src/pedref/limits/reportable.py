"""The one form in which a limit is reported, and the one rule that flags a result against it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pedref.inputs import Floats, as_censoring, as_floats, as_probability, check_choice, check_same_order
from pedref.measurements.reading import MeasuringRange

SIDES = ("both", "lower", "upper")
LOW, HIGH, UNKNOWN, _ = FLAGS = ("low", "high", "cannot tell", "within")
OUTWARD = np.array([-1, 1])


class Censored(float):
    """A number known only to lie below or above a reporting limit. It computes as that limit.

    Examples
    --------
    >>> Censored(0.2, "<"), f"{Censored(0.2, '<'):.2f}", Censored(0.2, "<") + 1
    (<0.2, '<0.20', 1.2)
    """

    sign: str

    def __new__(cls, value: float, sign: str) -> Self:
        check_choice("sign", sign, ("<", ">"))
        number = super().__new__(cls, value)
        number.sign = sign
        return number

    def __reduce__(self) -> tuple[type, tuple[float, str]]:
        return Censored, (float(self), self.sign)

    def __repr__(self) -> str:
        return self.sign + super().__repr__()

    def __format__(self, specification: str) -> str:
        return self.sign + format(float(self), specification)


@dataclass(frozen=True, eq=False)
class Limits:
    """Rows of (lower, upper) as a laboratory can report them: never beyond the measuring range.

    `signs` is -1 where the number stands for "<x", and 1 for ">x". An absent limit is infinite, and a row
    with no limits is NaN.

    Examples
    --------
    >>> limits = Limits.of([[3.1, 20]], measuring_range=(5, None))
    >>> limits.cells().tolist(), list(limits.flag([5, 20, 21], below=[True, False, False]))
    ([[<5.0, 20.0]], ['within', 'within', 'high'])
    """

    numbers: Floats
    signs: NDArray[np.int8]

    @classmethod
    def of(cls, pairs: ArrayLike, measuring_range: MeasuringRange = (None, None)) -> "Limits":
        """From plain numbers, which a model may have placed where nothing was measured."""
        numbers = np.asarray(pairs, dtype=float)
        floor, ceiling = np.array(measuring_range, dtype=float)
        signs = (numbers > ceiling).astype(np.int8) - (numbers < floor)
        return cls(np.choose(signs + 1, [floor, numbers, ceiling]), signs)

    @classmethod
    def stated(cls, lower: float, upper: float) -> "Limits":
        """One row, from numbers that may be `Censored`."""
        signs = [{"<": -1, ">": 1, "": 0}[getattr(limit, "sign", "")] for limit in (lower, upper)]
        return cls(np.array([[lower, upper]], dtype=float), np.array([signs], dtype=np.int8))

    def __getitem__(self, rows: np.ndarray) -> "Limits":
        return Limits(self.numbers[rows], self.signs[rows])

    def as_printed(self) -> "Limits":
        """To the four digits of a table, so that a flag agrees with the limit printed beside it."""
        with np.errstate(all="ignore"):
            decimals = np.maximum(3 - np.floor(np.log10(np.abs(self.numbers))), 0)
            rounded = np.round(self.numbers * 10**decimals) / 10**decimals
            harmless = np.abs(rounded - self.numbers) < 0.01 * np.diff(self.numbers)
        return Limits(np.where(harmless & (self.signs == 0), rounded, self.numbers), self.signs)

    def on_another_analyser(self) -> "Limits":
        """The first analyser's "<x" is no reporting limit of the second, so it gives way to a plain number.

        As a lower limit that is 0, which flags nobody. A ">x" stays, since it is all that is known.
        """
        beneath = (self.signs < 0) & (self.numbers >= 0)
        return Limits(np.where(beneath & (OUTWARD < 0), 0.0, self.numbers), self.signs * ~beneath)

    @property
    def measurable(self) -> Floats:
        """The numbers, but infinite for a lower limit of "<x" and an upper limit of ">x"."""
        return np.where(self.signs == OUTWARD, OUTWARD * np.inf, self.numbers)

    @property
    def cuts(self) -> Floats:
        """The numbers beyond which results are flagged. A lower limit of 0 flags nobody."""
        return np.where((self.numbers == 0) & (OUTWARD < 0), -np.inf, self.measurable)

    def cells(self) -> NDArray[np.object_]:
        """The numbers, each `Censored` if it stands for "<x" or ">x"."""
        cells = self.numbers.astype(object)
        for place in zip(*self.signs.nonzero(), strict=True):
            cells[place] = Censored(self.numbers[place], "<" if self.signs[place] < 0 else ">")
        return cells

    def flag(
        self, values: ArrayLike, *, below: ArrayLike | None = None, above: ArrayLike | None = None
    ) -> pd.Categorical:
        """A result equal to a limit is within it, but "<x" at x is low. A row with no limits gets no flag."""
        check_same_order(values=values, below=below, above=above)
        value = as_floats("values", values)
        under, over = as_censoring(below, above, len(value))
        lower, upper = self.cuts.T
        cases = [
            np.isnan(lower),
            ~over & ((value < lower) | (under & (value == lower))),
            ~under & ((value > upper) | (over & (value == upper))),
            np.isnan(value)
            | (under & (np.isfinite(lower) | (value > upper)))
            | (over & (np.isfinite(upper) | (value < lower)))
            # A diluted sample can be measured past the range, where the limit is not known.
            | ((self.signs[:, 1] > 0) & (value > self.numbers[:, 1])),
        ]
        return pd.Categorical.from_codes(np.select(cases, [-1, 0, 1, 2], 3), FLAGS)


def reportable(numbers: ArrayLike, measuring_range: MeasuringRange) -> list[float]:
    """Numbers that are each `Censored` if they lie beyond the measuring range."""
    return Limits.of(numbers, measuring_range).cells().tolist()


def as_column(cells: ArrayLike) -> pd.Series:
    """For a table: plain numbers, unless that would lose the sign of a "<x"."""
    column = pd.Series(cells, dtype=object)
    return column if any(isinstance(cell, Censored) for cell in column) else column.infer_objects()


def wanted_limits(only: str | None) -> NDArray[np.bool_]:
    """Whether the lower and the upper limit are wanted, when `only` may name one of them."""
    if only is not None:
        check_choice("only", only, SIDES[1:])
    return np.array([only != "upper", only != "lower"])


def limit_probabilities(coverage: float, side: str) -> Floats:
    """The share of healthy children below each limit, the lower first. Checks both arguments.

    Examples
    --------
    >>> limit_probabilities(0.95, "both"), limit_probabilities(0.95, "upper")
    (array([0.025, 0.975]), array([0.95]))
    """
    check_choice("side", side, SIDES)
    coverage = as_probability("coverage", coverage)
    shares = {"both": [(1 - coverage) / 2, (1 + coverage) / 2], "lower": [1 - coverage], "upper": [coverage]}
    # Rounded so that 0.95 gives exactly 0.025, whose rank among 119 results is a whole number.
    return np.round(shares[side], 14)
