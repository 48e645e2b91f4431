"""What is written about a set of curves, whether they were fitted or transferred."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

import pedref
from pedref.curves import Curve, TimingCurve, shared_rows, steps_by_sex
from pedref.errors import InputError, PedrefWarning, option
from pedref.files.ages import worded_age
from pedref.files.sexes import NAMES
from pedref.limits import limit_probabilities
from pedref.measurements import Axis
from pedref.report import tables, wording
from pedref.report.content import Chart, Section, drawn

Breaks: TypeAlias = Sequence[float | str] | str | None


class StepWishes(NamedTuple):
    """What was asked of the steps; see `Curve.steps`. A break may be an age with its unit, such as "14d"."""

    breaks: Breaks
    max_rows: int | None
    only: str | None
    tolerance: float | None

    def places(self, axis: Axis) -> list[float] | None:
        if self.breaks is None:
            return None
        listed = self.breaks.split() if isinstance(self.breaks, str) else np.ravel(self.breaks).tolist()
        places = [pd.to_numeric(each, errors="coerce") for each in listed]
        for at in np.flatnonzero(pd.isna(places)):
            places[at] = worded_age(listed[at]) if axis.is_age else np.nan
            if np.isnan(places[at]):
                forms = "ages such as 14d 6m 2y, or numbers of years" if axis.is_age else "numbers"
                raise InputError(
                    f"{option('breaks')} takes {forms}, with spaces between; not {listed[at]!r}."
                )
        return places


@dataclass(frozen=True, eq=False)
class CurveFiles:
    """Curves by sex, with the settings of their tables."""

    curves: Mapping[str, Curve]
    coverage: float
    level: float
    decimals: int
    wishes: StepWishes
    ages: Mapping[str, pd.Series] | None = None

    @property
    def axis(self) -> Axis:
        return next(iter(self.curves.values())).axis

    @cached_property
    def limits(self) -> pd.DataFrame:
        return tables.by_sex(
            {sex: tables.limits_table(curve, self.coverage, self.level) for sex, curve in self.curves.items()}
        )

    @cached_property
    def bands(self) -> dict[str, pd.DataFrame]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PedrefWarning)  # `notes` speaks of coarse rounding
            steps = steps_by_sex(
                self.curves,
                ages=self.ages and {sex: self.ages[sex] for sex in self.curves},
                breaks=self.wishes.places(self.axis),
                max_rows=self.wishes.max_rows,
                only=self.wishes.only,
                tolerance=1e-6 if self._bands_are_kept and self.wishes.tolerance else self.wishes.tolerance,
                coverage=self.coverage,
                decimals=self.decimals,
            )
        return {sex: tables.step_bands(table, self.axis) for sex, table in steps.items()}

    @property
    def _bands_are_kept(self) -> bool:
        """Limits that are already steps keep their own bands, unless others are asked for."""
        asked = self.wishes.breaks is not None or self.wishes.max_rows is not None
        return not asked and all(curve.edges is not None for curve in self.curves.values())

    @cached_property
    def steps(self) -> pd.DataFrame:
        own = {
            sex: tables.loadable_steps(self.bands[sex], curve, self.decimals, self.wishes.only)
            for sex, curve in self.curves.items()
        }
        return tables.by_sex(own) if self.wishes.tolerance or self._bands_are_kept else shared_rows(own)

    def notes(self) -> list[str]:
        timed = {
            sex: [each.describe_timing()]
            for sex, each in self.curves.items()
            if isinstance(each, TimingCurve)
        }
        lines = [*wording.by_sex(timed), *wording.notes_of(self.curves)]
        if self.wishes.only:
            centile = limit_probabilities(self.coverage, "both")[int(self.wishes.only == "upper")]
            lines.append(
                f"The steps have the {self.wishes.only} limit alone, still at centile {100 * centile:g}."
            )
        if (furthest := self.steps.distance.max()) > (self.wishes.tolerance or np.inf) + 0.005:
            lines.append(
                f"Results are rounded so coarsely that a step is up to {furthest:g} z-score units from the "
                "curve."
            )
        return lines

    def describe_misflagged(self, children: Mapping[str, pd.DataFrame]) -> str:
        """Each step counts for as many children as the file has in it."""
        shares = np.concatenate(
            [
                self.bands[sex].misflagged.to_numpy()[
                    np.searchsorted(self.bands[sex].age_from, rows.age + 1e-9) - 1
                ]
                for sex, rows in children.items()
            ]
        )
        return f"Steps: {len(self.steps)}. They misflag {shares.mean():.1%} of healthy children."

    def limits_section(self, children: Mapping[str, pd.DataFrame]) -> Section:
        draw = drawn(
            lambda: pedref.report.charts.centiles,
            curves=self.curves,
            children=children,
            coverage=self.coverage,
            level=self.level,
        )
        first = next(iter(self.curves.values()))
        caption = (
            f"Reference limits for {wording.label(first.analyte or 'the test', first.unit)} by "
            f"{self.axis.name}. "
            "The number at the end of each line is its centile."
        )
        caption += f" Shading gives {100 * self.level:g}% confidence bands." * first.has_bands
        caption += " Darker cells hold more children; those with fewer than three are omitted." * bool(
            children
        )
        text = f"The limits hold the central {100 * self.coverage:g}% of healthy children."
        text += f" They follow {self.axis.heading}, and not age." * (not self.axis.is_age)
        text += (
            f" Beside each, in brackets, is its {100 * self.level:g}% confidence interval." * first.has_bands
        )
        return Section("Limits", [text], self.limits, [Chart("limits", caption, draw)])

    def timing_sections(self) -> list[Section]:
        text = (
            "Children of one age are at different points of puberty, so these limits can be wide. A result "
            "within them may still be wrong for the child's own stage."
        )
        caption = (
            "The median course of {} whose puberty is on time, and of those at the outer centiles of timing."
        )
        return [
            Section(
                f"The timing of puberty in {NAMES[sex]}",
                [curve.describe_timing(), text],
                charts=[
                    Chart(
                        "course",
                        caption.format(NAMES[sex]),
                        drawn(lambda: pedref.report.charts.courses, curve=curve),
                        3.2,
                    )
                ],
            )
            for sex, curve in self.curves.items()
            if isinstance(curve, TimingCurve)
        ]

    def steps_section(self, current: Mapping[str, pd.DataFrame]) -> Section:
        draw = drawn(
            lambda: pedref.report.charts.steps,
            curves=self.curves,
            bands=self.bands,
            current=current,
            coverage=self.coverage,
        )
        shared = len(self.curves) > 1 and (self.steps.sex == "all").any()
        ends = (
            "Ages are in days: a step includes its first day and not its last"
            if self.axis.is_age
            else f"A step includes its first {self.axis.name} and not its last"
        )
        gaps = any(curve.empty_ages for curve in self.curves.values())
        joins = "a gap only where there were no children" if gaps else "no gap or overlap"
        text = (
            f"{ends}, so there is {joins}. "
            "Misflagged is the percentage of healthy children whom the step and the curve flag "
            "differently, and distance is the step's furthest from the curve, in z-score units. The table is "
            "in steps.csv."
            + ((' There, girls and boys share one row, for "all", where they agree.') if shared else "")
        )
        return Section(
            "Steps for a laboratory system",
            [text],
            self.steps,
            [
                Chart(
                    "steps",
                    f"The steps for a laboratory system{', and the present limits,' * bool(current)} "
                    "over the "
                    "smooth limits.",
                    draw,
                )
            ],
        )

    def methods(self) -> list[str]:
        rounding, wishes = f"rounded to the nearest {10.0**-self.decimals:g}", self.wishes
        if self._bands_are_kept:
            return [f"The age bands were kept, and the limits {rounding}."]
        name, count = self.axis.name, f"({len(self.steps)} in all)"
        if wishes.tolerance:
            how = (
                f"the fewest {name} steps {count} whose limits, {rounding}, stay within "
                f"{wishes.tolerance:g} z-score units of the curve "
                f"{'on every day' if self.axis.is_age else 'throughout'}, or as near as rounding allows."
            )
        else:
            where = "round" if wishes.breaks is None else "stated"
            most = f", up to {wishes.max_rows}" if wishes.max_rows else ""
            how = (
                f"{name} steps {count} at {where} {'ages' if self.axis.is_age else 'values'}, with limits "
                f"{rounding}. The steps minimised their distance from the curves in z-score units (the mean "
                "of its square and fourth power), weighted down where the curves were uncertain, with a "
                "penalty for each row"
                f"{most}{'; girls and boys could share a row' if len(self.curves) > 1 else ''}."
            )
        alone = f" Only the {wishes.only} limit was kept." if wishes.only else ""
        return [
            f"The limits are the centiles that enclose the central {100 * self.coverage:g}% of healthy "
            f"children, with pointwise {100 * self.level:g}% confidence intervals. The curves were cut into "
            f"{how}{alone} Steps include their first {'day of age' if self.axis.is_age else name} and "
            "exclude their last."
        ]
