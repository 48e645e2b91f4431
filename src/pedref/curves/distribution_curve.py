"""A curve that is a Box-Cox family with parameters that change with age."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.curves.model_curve import NUDGE, ModelCurve
from pedref.curves.tail_rules import TAIL_RULES, TailRule
from pedref.distributions import KERNELS, BoxCox
from pedref.inputs import Floats, check_choice
from pedref.results import format_number


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DistributionCurve(ModelCurve):
    """One Box-Cox distribution at each age: `family` names it, and `parameters` has L, M, S and any tau.

    Attributes
    ----------
    truncated
        The convention on truncation at zero: see `pedref.distributions.BoxCox`.
    tail_rule
        "model", or a publisher's replacement for the far tails: "who" or "cdc-bmi".
    """

    truncated: bool = True
    tail_rule: str = "model"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("tail_rule", self.tail_rule, TAIL_RULES)

    def distribution(self, ages: ArrayLike) -> BoxCox:
        """The distribution of (result - offset) / scale at each age."""
        return self._distribution(self._ages(ages))

    def table(
        self, ages: ArrayLike | None = None, probabilities: ArrayLike = (0.025, 0.5, 0.975)
    ) -> pd.DataFrame:
        """L, M, S, tau and centiles by age. The parameters describe (result - offset) / scale."""
        index = self._table_ages(ages)
        years = index.to_numpy()
        columns = {
            name: self.parameters[name](years) for name in ("L", "M", "S", "tau") if name in self.parameters
        }
        return pd.concat(
            [pd.DataFrame(columns, index), self._centile_table(index, probabilities)], axis="columns"
        )

    def describe(self) -> list[str]:
        model = super().describe()
        if self.edf:
            model.append(self._describe_scale() + self._describe_edf())
        if (self.offset, self.scale) != (0, 1):
            line = f"{format_number(self.offset)} + {format_number(self.scale)} Y"
            model.append(f"L, M and S describe Y, where a result is {line}.")
        return model

    def _describe_scale(self) -> str:
        if self.age_scale.infancy:
            return "Age was stretched in infancy. "
        return f"{self.axis.title} power {self.age_power:g}. " if self.parameters["M"].basis.degree else ""

    def _headline(self) -> str:
        return f"{KERNELS[self.family].title} curve"

    def _distribution(self, ages: Floats) -> BoxCox:
        values = {name: spline(ages) for name, spline in self.parameters.items()}
        return BoxCox(self.family, truncated=self.truncated, **values)

    def _rule(self, ages: Floats) -> TailRule:
        return TAIL_RULES[self.tail_rule](self._distribution(ages), ages, self.sex)

    def _value_at(self, ages: Floats, zscores: Floats) -> Floats:
        return self._rule(ages[:, None]).value_at(zscores)

    def _some_zscores(self, ages: Floats, values: Floats) -> Floats:
        return self._rule(ages).zscore(values)

    def _band(self, ages: Floats, zscore: float, standard_errors: float) -> tuple[Floats, Floats] | None:
        """The delta method on the log of the centile."""
        if self.covariance is None:
            return None
        centile, *nudged = BoxCox(self.family, truncated=self.truncated, **self._nudged(ages)).value_at(
            zscore
        )
        gradient = np.hstack(
            [
                np.log(moved / centile)[:, None] * spline.basis.design(ages) / NUDGE
                for moved, spline in zip(nudged, self.parameters.values(), strict=True)
            ]
        )
        factor = np.exp(standard_errors * np.sqrt(np.sum(gradient @ self.covariance * gradient, axis=1)))
        return centile / factor, centile * factor
