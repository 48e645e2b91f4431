"""A curve that is a table of chosen centiles by age, with no distribution behind it."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pedref.curves.curve import Curve
from pedref.errors import InputError, PedrefWarning
from pedref.inputs import Floats, Span, as_probabilities, check_choice
from pedref.smoothing import Basis


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GridCurve(Curve):
    """Centiles for a fixed set of probabilities. It answers for no others.

    Attributes
    ----------
    ages, probabilities, centiles
        Rising ages, two or more rising probabilities, and one row of centiles per age.
    interpolation
        "linear" joins the rows. With "step", each row holds from its age up to, but not at, the next.
    standard_errors
        Of the centiles, in the same shape, if known.
    rearranged_ages
        Spans where the raw centiles crossed and were sorted.
    """

    ages: Floats
    probabilities: Floats
    centiles: Floats
    interpolation: str = "linear"
    standard_errors: Floats | None = None
    rearranged_ages: tuple[Span, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("interpolation", self.interpolation, ("linear", "step"))
        shape = (len(self.ages), len(as_probabilities("probabilities", self.probabilities)))
        errors = self.centiles if self.standard_errors is None else self.standard_errors
        if shape[1] < 2 or np.shape(self.centiles) != shape or np.shape(errors) != shape:
            raise InputError(
                "centiles needs one row per age and a column for each of two or more probabilities."
            )
        if not (np.all(np.diff(self.ages) > 0) and np.all(np.diff(self.probabilities) > 0)):
            raise InputError("ages and probabilities must each rise, without repeats; sort them.")
        if not (np.isfinite(self.centiles).all() and np.all(np.diff(self.centiles, axis=1) >= 0)):
            raise InputError("centiles must be finite and must not cross; check the order of the columns.")
        last = self.ages[-1] if self.interpolation == "linear" else np.inf
        if self.age_range[0] < self.ages[0] - 1e-9 or self.age_range[1] > last + 1e-9:
            raise InputError(f"age_range={self.age_range} reaches beyond the table's ages; narrow it.")

    def zscore(self, ages: ArrayLike, values: ArrayLike) -> Floats:
        """Z-scores, interpolated between the centiles held. Beyond the outermost they are -inf or inf."""
        zscores = super().zscore(ages, values)
        lowest, highest = ndtri(self.probabilities[[0, -1]])
        beyond = (zscores < lowest - 1e-9) | (zscores > highest + 1e-9)
        if beyond.any():
            message = (
                f"{beyond.sum():,} values lie beyond the centiles that this curve holds: their z is infinite."
            )
            warnings.warn(message, PedrefWarning, stacklevel=2)
        return np.where(beyond, np.where(zscores < lowest, -np.inf, np.inf), zscores)

    def table(self, ages: ArrayLike | None = None, probabilities: ArrayLike | None = None) -> pd.DataFrame:
        """Centiles by age: by default, all that the curve holds."""
        if ages is None and self.edges is not None:
            ages = self.edges[: max(len(self.edges) - 1, 1)]
        return self._centile_table(
            self._table_ages(ages), self.probabilities if probabilities is None else probabilities
        )

    def cautions(self) -> list[str]:
        lines = super().cautions()
        if self.rearranged_ages:
            lines.append(
                f"Raw centiles crossed, and were sorted, at {self.axis.describe(self.rearranged_ages)}."
            )
        return lines

    @property
    def has_bands(self) -> bool:
        return self.standard_errors is not None or super().has_bands

    @property
    def edges(self) -> Floats | None:
        if self.interpolation != "step":
            return None
        return np.unique(np.r_[self.age_range, self.ages[self.covers(self.ages)]])

    def _headline(self) -> str:
        return f"Table of centiles ({self.method})"

    def _centile_zscores(self, probabilities: ArrayLike) -> Floats:
        wanted = as_probabilities("probabilities", probabilities)
        held = np.isclose(wanted[:, None], self.probabilities, rtol=0, atol=1e-9)
        if not held.any(axis=1).all():
            raise InputError(
                f"probabilities holds {wanted[~held.any(axis=1)][0]:g}, but this curve answers only for "
                f"{', '.join(f'{p:g}' for p in self.probabilities)}."
            )
        return ndtri(self.probabilities[held.argmax(axis=1)])

    def _rows(self, table: Floats, ages: Floats) -> Floats:
        if self.interpolation == "step" or len(self.ages) == 1:
            return table[np.searchsorted(self.ages, ages + 1e-9, side="right") - 1]
        return Basis.joining(self.ages).combine(table, ages)

    def _across(self, table: Floats, zscores: Floats) -> Floats:
        """Straight lines between the columns, which give a column back exactly."""
        held = ndtri(self.probabilities)
        left = np.searchsorted(held[1:-1], zscores)
        along = (zscores - held[left]) / np.diff(held)[left]
        return table[:, left] * (1 - along) + table[:, left + 1] * along

    def _value_at(self, ages: Floats, zscores: Floats) -> Floats:
        return self._across(self._rows(self.centiles, ages), zscores)

    def _zscore(self, ages: Floats, values: Floats) -> Floats:
        rows, held = self._rows(self.centiles, ages), ndtri(self.probabilities)
        left = np.sum(values[:, None] > rows[:, 1:-1], axis=1)
        low, high = np.take_along_axis(rows, np.column_stack([left, left + 1]), axis=1).T
        return held[left] + np.diff(held)[left] * (values - low) / np.maximum(high - low, 1e-200)

    def _band(self, ages: Floats, zscore: float, standard_errors: float) -> tuple[Floats, Floats] | None:
        if self.standard_errors is None:
            return None
        centile = self._value_at(ages, np.array([zscore]))[:, 0]
        reach = (
            standard_errors * self._across(self._rows(self.standard_errors, ages), np.array([zscore]))[:, 0]
        )
        return centile - reach, centile + reach
