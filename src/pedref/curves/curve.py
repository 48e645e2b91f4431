"""What every curve can do, however it was made."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from pedref.curves.daily import Daily, days_per_unit
from pedref.curves.steps import step_tables
from pedref.errors import InputError
from pedref.inputs import (
    Floats,
    Mask,
    Span,
    as_complete_floats,
    as_floats,
    as_probabilities,
    as_probability,
    check_same_length,
    check_same_order,
)
from pedref.limits import Limits, Verdict, limit_probabilities
from pedref.limits.ages import ages_across, spans_where, table_ages, within
from pedref.limits.reportable import UNKNOWN, as_column, wanted_limits
from pedref.limits.verdict import STATED
from pedref.measurements.axis import AGE, Axis, checked_axis
from pedref.measurements.reading import MeasuringRange
from pedref.measurements.units import check_units
from pedref.results import Result, describe_left_out, format_number


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Curve(Result):
    """Centiles of a result as they change with age, in years, or along another axis.

    Attributes
    ----------
    age_range
        The ages that the curve answers for, both ends included. Others are refused.
    axis
        What the curve runs along. If it is not age, then every "age" here is a value of that axis.
    method
        How it was made: "lms", "bcpe", "bct", "timing", "windows", "radial", "published" and so on.
    offset, scale
        A result is offset + scale * Y, where Y is what the curve models.
    rescaling_covariance
        The 2 x 2 covariance of offset and scale after a transfer. It widens the bands.
    n, left_out, converged, notes
        The number of results used, the number left out by reason, and what the fit has to say.
    outliers
        Positions in the input of results left out as codes or gross errors. They are not saved.
    thin_ages, empty_ages
        Spans of age with few children; and long gaps with none, in which no limit is reported.
    measuring_range
        Where results were really measured. Centiles beyond it are the model's alone, and are not reported.
    transferred
        True after `pedref.transfer`. The measuring range is then the first analyser's, on the new scale.
    verdict
        How far the limits can be trusted, and why.
    """

    age_range: Span
    method: str
    axis: Axis = AGE
    offset: float = 0.0
    scale: float = 1.0
    rescaling_covariance: Floats | None = None
    analyte: str | None = None
    unit: str | None = None
    sex: str | None = None
    n: int | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    converged: bool = True
    notes: tuple[str, ...] = ()
    outliers: tuple[int, ...] = field(default=(), metadata={"private": True})
    thin_ages: tuple[Span, ...] = ()
    empty_ages: tuple[Span, ...] = ()
    measuring_range: MeasuringRange = (None, None)
    transferred: bool = False
    verdict: Verdict = STATED

    def __post_init__(self) -> None:
        if not self.age_range[0] <= self.age_range[1]:
            raise InputError(f"age_range={self.age_range} must run from the youngest age to the oldest.")
        if not (np.isfinite(self.offset) and 0 < self.scale < np.inf):
            raise InputError(f"offset={self.offset} must be finite, and scale={self.scale} positive.")
        if self.rescaling_covariance is not None and np.shape(self.rescaling_covariance) != (2, 2):
            raise InputError("rescaling_covariance must be a 2 x 2 matrix.")
        if not checked_axis(self.axis).is_age:
            object.__setattr__(self, "verdict", self.verdict.along(self.axis))

    @abstractmethod
    def _value_at(self, ages: Floats, zscores: Floats) -> Floats:
        """Y for each age (rows) and z-score (columns)."""

    @abstractmethod
    def _zscore(self, ages: Floats, values: Floats) -> Floats:
        """The z-score of each Y at its own age."""

    @abstractmethod
    def _band(self, ages: Floats, zscore: float, standard_errors: float) -> tuple[Floats, Floats] | None:
        """Y this many standard errors below and above one centile; None if the uncertainty is unknown."""

    @abstractmethod
    def _headline(self) -> str: ...

    @property
    def has_bands(self) -> bool:
        """Whether the curve knows its own uncertainty."""
        return self.rescaling_covariance is not None

    @property
    def edges(self) -> Floats | None:
        """The ages that bound each step, if the limits are steps."""
        return None

    def _centile_zscores(self, probabilities: ArrayLike) -> Floats:
        return ndtri(as_probabilities("probabilities", probabilities))

    def covers(self, ages: ArrayLike) -> Mask:
        """Which ages the curve answers for."""
        years = as_floats("ages", ages)
        return (years >= self.age_range[0] - 1e-9) & (years <= self.age_range[1] + 1e-9)

    def has_limits(self, ages: ArrayLike) -> Mask:
        """Which ages the curve covers, and are not among its `empty_ages`."""
        return self.covers(ages) & ~within(self.empty_ages, as_floats("ages", ages))

    def quantile(self, ages: ArrayLike, probabilities: ArrayLike) -> Floats:
        """Centiles: one row per age and one column per probability."""
        return self._reported(self._value_at(self._ages(ages), self._centile_zscores(probabilities)))

    def zscore(self, ages: ArrayLike, values: ArrayLike) -> Floats:
        """The z-score of each value at its age. One age may serve for all values; missing values give NaN."""
        return self.unbounded_zscore(*self._paired(ages, values))

    def unbounded_zscore(self, ages: Floats, values: Floats) -> Floats:
        """The model's z-scores as they are, for checked ages and any values, even infinite ones."""
        return self._zscore(ages, (values - self.offset) / self.scale)

    def limits(self, ages: ArrayLike, coverage: float = 0.95) -> Limits:
        """The reference limits at each age, as a laboratory can report them. They are NaN in `empty_ages`."""
        codes, distinct = pd.factorize(self._ages(ages))
        limits = self.reportable(self._supported(distinct, limit_probabilities(coverage, "both")))
        return (limits.as_printed() if self.edges is None else limits)[codes]

    def reportable(self, pairs: ArrayLike) -> Limits:
        """Rows of (low, high), such as limits or the ends of a band, kept within the measuring range."""
        limits = Limits.of(pairs, self.measuring_range)
        return limits.on_another_analyser() if self.transferred else limits

    def flag(
        self,
        ages: ArrayLike,
        values: ArrayLike,
        *,
        below: ArrayLike | None = None,
        above: ArrayLike | None = None,
        coverage: float = 0.95,
    ) -> NDArray[np.object_]:
        """Each result's flag: "low", "within", "high" or "cannot tell". `below` marks "<x", and `above` ">x".

        Examples
        --------
        >>> from pedref.curves import step_curve
        >>> step_curve([0, 5], lower=[3], upper=[8]).flag(2, [2, 8, 9, 5], below=[0, 0, 0, 1]).tolist()
        ['low', 'within', 'high', 'cannot tell']
        """
        check_same_order(values=values, below=below, above=above)
        years, results = self._paired(ages, values)
        flags = self.limits(years, coverage).flag(results, below=below, above=above)
        flags[within(self.empty_ages, years)] = UNKNOWN
        return np.asarray(flags, dtype=object)

    def margins(self, ages: Floats, probabilities: Floats) -> Floats:
        """At each age, half the widest 90% band of these centiles, in SDs. Only measurable parts count."""
        if not self.has_bands:
            return np.zeros(len(ages))
        ends = Limits.of([self.band(ages, each) for each in probabilities], self.measuring_range).numbers
        zscores = self.unbounded_zscore(np.broadcast_to(ages, ends.shape).ravel(), ends.ravel())
        return np.ptp(zscores.clip(-8, 8).reshape(ends.shape), axis=1).max(axis=0) / 2

    def band(self, ages: ArrayLike, probability: float, level: float = 0.90) -> tuple[Floats, Floats]:
        """The confidence band (low, high) around one centile. It holds at each age, not at all at once."""
        years = self._ages(ages)
        zscore = self._centile_zscores(as_probability("probability", probability))
        reach = ndtri((1 + as_probability("level", level)) / 2)
        centile = self._value_at(years, zscore)[:, 0]
        ends = self._band(years, zscore[0], reach)
        if ends is None and self.rescaling_covariance is None:
            raise InputError(f"This {self.method} curve carries no uncertainty, so it has no bands.")
        rescaling = 0.0
        if self.rescaling_covariance is not None:
            rows = np.column_stack([np.ones_like(centile), centile])
            rescaling = reach**2 * np.sum(rows @ self.rescaling_covariance * rows, axis=1)
        below, above = (
            np.sqrt((self.scale * (end - centile)) ** 2 + rescaling) for end in ends or [centile] * 2
        )
        return self._reported(centile) - below, self._reported(centile) + above

    def steps(
        self,
        *,
        breaks: ArrayLike | None = None,
        max_rows: int | None = None,
        only: str | None = None,
        tolerance: float | None = None,
        coverage: float = 0.95,
        decimals: int | None = None,
    ) -> pd.DataFrame:
        """Age steps for a laboratory system: at round ages, and no finer than the data justify.

        Parameters
        ----------
        breaks
            The ages, in years, at which to break instead. With `max_rows`, the best of them are taken.
        max_rows
            The greatest number of steps.
        only
            "upper" or "lower" for that limit alone. It is the same centile as with both.
        tolerance
            Gives instead the fewest steps, breaking on any day, whose limits stay within this many z-score
            units of the curve on every day. It warns where no rounded number is near enough.
        decimals
            Those to which limits are rounded.

        Returns
        -------
        DataFrame
            `from_day` is included and `to_day` is not; `ages` says so in words, except with `tolerance`.
            `misflagged` is the share of a step's healthy children whom the step and the curve flag
            differently, and `distance` is its furthest from the curve, in z-score units. A limit that is not
            wanted, or flags nobody as it is beyond the measuring range, is infinite. No other limit lies
            beyond that range. `note` marks any steps that are weakly supported, and `empty_ages` have no
            step. Along another axis, the first two columns are named for it, and are in its unit.

        Examples
        --------
        >>> from pedref.curves import lms_curve
        >>> rising = lms_curve([2, 12], L=[0, 0], M=[30, 50], S=[0.15, 0.15])
        >>> rising.steps(max_rows=2, decimals=0)[["ages", "lower", "upper"]]
                     ages  lower  upper
        0   2 to <6 years   25.0   45.0
        1  6 to <12 years   33.0   59.0
        """
        daily = self._daily(days_per_unit(self.age_range, self.axis), coverage, only, decimals)
        return step_tables([daily], tolerance=tolerance, breaks=breaks, max_rows=max_rows)[0]

    def _daily(self, per_year: float, coverage: float, only: str | None, decimals: int | None) -> Daily:
        probabilities = limit_probabilities(coverage, "both")

        def errors(ages: Floats) -> Floats:
            return np.column_stack([self.margins(ages, each) for each in probabilities[:, None]]) / ndtri(
                0.95
            )

        return Daily(
            age_range=self.age_range,
            axis=self.axis,
            per_year=per_year,
            gaps=self.empty_ages,
            edges=self.edges,
            marks=self.verdict.marks,
            value_at=lambda ages, zscores: self._reported(self._value_at(ages, zscores)),
            zscore=self.unbounded_zscore,
            errors=errors,
            limits=self._centile_zscores(probabilities),
            wanted=wanted_limits(only),
            measuring_range=self.measuring_range,
            decimals=decimals,
        )

    def table_ages(self, rows: int = 12, tolerance: float = 0.3) -> Floats:
        """About `rows` round ages where there are children, and more wherever the curve bends.

        Straight lines between them keep within `tolerance` SDs of the 95% limits, as far as round ages can.
        """

        def limits_at(ages: Floats) -> Floats:
            centiles = self._reported(self._value_at(ages, ndtri([0.025, 0.975])))
            return Limits.of(centiles, self.measuring_range).numbers.T

        return table_ages(
            self.age_range, self.axis, self.empty_ages, limits_at, self.unbounded_zscore, rows, tolerance
        )

    def rescaled(self, intercept: float, slope: float, *, covariance: ArrayLike | None = None) -> Self:
        """The curve of intercept + slope * result. `covariance` is that of (intercept, slope)."""
        if not slope > 0:
            raise InputError(f"slope={slope} would reverse or flatten the centiles; it must be positive.")
        parts = [] if self.rescaling_covariance is None else [slope**2 * self.rescaling_covariance]
        if covariance is not None:
            carry = np.array([[1, self.offset], [0, self.scale]])
            parts.append(carry @ np.asarray(covariance, dtype=float) @ carry.T)
        low, high = (None if end is None else intercept + slope * end for end in self.measuring_range)
        return replace(
            self,
            offset=intercept + slope * self.offset,
            scale=slope * self.scale,
            rescaling_covariance=np.sum(parts, axis=0) if parts else None,
            measuring_range=(low, high),
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the curve as versioned JSON. It holds no child's age or result."""
        from pedref.curves.storage import save_curve  # storage needs the subclasses

        save_curve(self, path)

    def marked(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """A table by age, by default the curve's own, with a `note` on any rows that are weakly supported."""
        table = self.table() if table is None else table
        marks = [self.verdict.marks(age) for age in table.index]
        return table.assign(note=marks) if any(marks) else table

    def _shown(self) -> pd.DataFrame:
        return self.marked()

    def summary(self) -> list[str]:
        return [
            *self.describe(),
            *describe_left_out(self.left_out),
            *self.cautions(),
            *self.verdict.summary(),
        ]

    def describe(self) -> list[str]:
        """What the curve is, and how it was modelled."""
        subject = ", ".join(label for label in (self.analyte, self.unit, self.sex) if label)
        size = "" if self.n is None else f", from {self.n:,} results"
        reach = self.axis.describe([self.age_range])
        return [f"{subject}{': ' * bool(subject)}{self._headline()} for {reach}{size}."]

    def cautions(self) -> list[str]:
        """The notes, and the ages at which a 95% limit lies beyond what was measured."""
        ages, lines = ages_across(self.age_range, self.axis, 400), list(self.notes)
        centiles = self._reported(self._value_at(ages, ndtri([0.025, 0.975])))
        signs, shown = Limits.of(centiles, self.measuring_range).signs, self.reportable(centiles).cells()
        for column, name in enumerate(("2.5th", "97.5th")):
            for sign in (-1, 1):
                if (beyond := signs[:, column] == sign).any():
                    where = self.axis.describe(spans_where(ages, beyond))
                    lines.append(
                        f"At {where} the {name} centile lies beyond what "
                        f"{'the first analyser' if self.transferred else 'was'} measured: report it as "
                        f"{format_number(shown[beyond.argmax(), column])}."
                    )
        return lines

    def _centile_table(self, ages: pd.Index, probabilities: ArrayLike) -> pd.DataFrame:
        """Centiles as they can be reported: those beyond the measuring range are "<x" or ">x"."""
        chosen, columns = as_probabilities("probabilities", probabilities), {}
        for probability, centile in zip(chosen, self._supported(ages.to_numpy(), chosen).T, strict=True):
            cells = self.reportable(np.column_stack([centile, centile])).cells()[:, int(probability > 0.5)]
            columns[centile_name(probability)] = as_column(cells)
        return pd.DataFrame(columns).set_axis(ages)

    def _table_ages(self, ages: ArrayLike | None) -> pd.Index:
        return pd.Index(self.table_ages() if ages is None else self._ages(ages), name=self.axis.heading)

    def _supported(self, ages: Floats, probabilities: ArrayLike) -> Floats:
        return np.where(within(self.empty_ages, ages)[:, None], np.nan, self.quantile(ages, probabilities))

    def _reported(self, modelled: Floats) -> Floats:
        return self.offset + self.scale * modelled

    def _paired(self, ages: ArrayLike, values: ArrayLike) -> tuple[Floats, ...]:
        check_same_order(ages=ages, values=values)
        years, results = self._ages(ages), as_floats("values", values)
        if 1 not in (len(years), len(results)):
            check_same_length(ages=years, values=results)
        return np.broadcast_arrays(years, results)

    def _ages(self, ages: ArrayLike) -> Floats:
        years = as_complete_floats("ages", ages)
        outside = ~self.covers(years)
        if outside.any():
            units = "Ages are years" if self.axis.is_age else f"They stand for {self.axis.heading}"
            raise InputError(
                f"ages holds {years[outside][0]:g} ({outside.sum():,} such in all), outside this curve's "
                f"{self.axis.describe([self.age_range])}. {units}; curve.covers(ages) marks usable ones."
            )
        return np.clip(years, *self.age_range)


def steps_by_sex(
    curves: Mapping[str, Curve],
    *,
    ages: Mapping[str, ArrayLike] | None = None,
    breaks: ArrayLike | None = None,
    max_rows: int | None = None,
    only: str | None = None,
    tolerance: float | None = None,
    coverage: float = 0.95,
    decimals: int | None = None,
) -> dict[str, pd.DataFrame]:
    """`Curve.steps` for girls and boys together, who get the same step wherever they agree.

    Such a step counts once towards `max_rows`, and `shared_rows` writes it once. `ages` are those of each
    sex's children: the steps then follow the curves most closely where there are most children.

    Examples
    --------
    >>> from pedref.curves import lms_curve
    >>> medians = {"F": [50, 50, 50], "M": [50, 50, 65]}
    >>> curves = {sex: lms_curve([2, 12, 18], L=[0] * 3, M=M, S=[0.15] * 3) for sex, M in medians.items()}
    >>> steps_by_sex(curves, breaks=[12], decimals=0)["M"].upper.tolist()
    [67.0, 77.0]
    """
    if not 1 <= len(curves) <= 2 or (ages is not None and set(ages) != set(curves)):
        raise InputError("curves must hold one curve or two, by sex, and any ages must have the same keys.")
    first, *others = curves.values()
    for other in others:
        first.axis.check_same(other.axis)
        check_units(first.unit, other.unit)
    per_year = max(days_per_unit(curve.age_range, curve.axis) for curve in curves.values())
    tables = step_tables(
        [curve._daily(per_year, coverage, only, decimals) for curve in curves.values()],
        tolerance=tolerance,
        breaks=breaks,
        max_rows=max_rows,
        ages=None if ages is None else [as_complete_floats("ages", ages[sex]) for sex in curves],
    )
    return dict(zip(curves, tables, strict=True))


def centile_name(probability: float) -> str:
    """A table's heading for one centile, such as P97.5."""
    return f"P{100 * probability:g}"
