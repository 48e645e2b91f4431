"""What is written about a set of curves, whether they were fitted or transferred."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import pedref
from pedref.curves import Curve, TimingCurve
from pedref.errors import PedrefWarning
from pedref.files.sexes import NAMES
from pedref.measurements import Axis
from pedref.report import tables, wording
from pedref.report.content import Chart, Section, drawn


@dataclass(frozen=True, eq=False)
class CurveFiles:
    """Curves by sex, with the settings of their tables."""

    curves: Mapping[str, Curve]
    coverage: float
    level: float
    tolerance: float
    decimals: int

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
        bands = {}
        for sex, curve in self.curves.items():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", PedrefWarning)  # `notes` speaks of coarse rounding
                # Limits that are already steps keep their own bands.
                tolerance = self.tolerance if curve.edges is None else 1e-6
                steps = curve.steps(tolerance=tolerance, coverage=self.coverage, decimals=self.decimals)
            bands[sex] = tables.step_bands(steps, curve.axis)
        return bands

    @cached_property
    def steps(self) -> pd.DataFrame:
        return tables.by_sex(
            {
                sex: tables.loadable_steps(self.bands[sex], curve, self.decimals)
                for sex, curve in self.curves.items()
            }
        )

    def notes(self) -> list[str]:
        timed = {
            sex: [each.describe_timing()]
            for sex, each in self.curves.items()
            if isinstance(each, TimingCurve)
        }
        lines = [*wording.by_sex(timed), *wording.notes_of(self.curves)]
        if (furthest := self.steps.distance.max()) > self.tolerance + 0.005:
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
        )
        return Section(
            "Steps for a laboratory system",
            [text],
            self.steps,
            [Chart("steps", "The steps over the curves.", draw)],
        )

    def methods(self) -> list[str]:
        if all(curve.edges is not None for curve in self.curves.values()):
            return [
                f"The age bands were kept, and the limits rounded to the nearest {10.0**-self.decimals:g}."
            ]
        ends = (
            "on every day, or as near as rounding allows. Steps include their first day of age"
            if self.axis.is_age
            else f"throughout, or as near as rounding allows. Steps include their first {self.axis.name}"
        )
        return [
            f"The limits are the centiles that enclose the central {100 * self.coverage:g}% of healthy "
            f"children, with pointwise {100 * self.level:g}% confidence intervals. The curves were cut into "
            f"the fewest {self.axis.name} steps ({len(self.steps)} in all) whose limits, rounded to the "
            f"nearest {10.0**-self.decimals:g}, stay within {self.tolerance:g} z-score units of the curve "
            f"{ends} and exclude their last."
        ]
