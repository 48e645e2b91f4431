"""What is written about the limits in use: a decision for each band, and what clinicians will notice."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from pedref.comparison import review
from pedref.comparison.review import CHANGE, KEEP, SPLIT, TOO_FEW
from pedref.curves import Curve
from pedref.errors import InputError
from pedref.files.sexes import NAMES
from pedref.files.source import Source
from pedref.inputs import Floats
from pedref.intervals import Interval
from pedref.limits import Verdict
from pedref.limits.reportable import HIGH, LOW
from pedref.limits.step_ages import age_in_words, span_in_words
from pedref.report import tables, wording
from pedref.report.content import Report, Section
from pedref.report.wording import joined
from pedref.results import format_number
from pedref.study import inputs
from pedref.study.curve_tables import CurveFiles

_RULE = (
    f"A band was to be changed if a limit lay over {review.MATTERS:g} SD from the new one, and the whole "
    f"{review.DECIDING_LEVEL:.0%} confidence interval of that difference lay beyond {review.SURELY:g} SD; "
    "and split if age moved the limits too much within it for any one pair to serve. It was kept if it had "
    f"at least {review.FEWEST} children, no limit differed by over {review.MATTERS:g} SD, and a difference "
    f"of {review.GROSS:g} SD could be excluded. Any other band had too few children for a decision."
)


def _ages(source: Source, rows: pd.DataFrame, bands: pd.DataFrame) -> Floats:
    return source.for_bands(rows.age, bands[["age_from", "age_to"]])


def curve_review(
    source: Source, curve: Curve, rows: pd.DataFrame, bands: pd.DataFrame, files: CurveFiles, sex: str
) -> pd.DataFrame:
    """A band to split gives way to the new steps, so it is they that flag its children afterwards."""
    ages, steps = _ages(source, rows, bands).clip(*curve.age_range), files.bands[sex]
    table = review.review_limits(
        curve,
        bands,
        rows.value,
        age=ages,
        below=rows.below,
        above=rows.above,
        exact_ages=True,
        coverage=files.coverage,
        level=files.level,
        only=files.wishes.only,
        decimals=files.decimals,
    ).assign(split_at="")
    for at, band in table[table.decision == SPLIT].iterrows():
        own = review.in_band(ages, band.age_from, band.age_to)
        after = review.percent_flagged("after", inputs.flags(rows[own], tables.band_limits(steps, ages[own])))
        table.loc[at, list(after)] = list(after.values())
        # A step of years may start up to a day before the band that it matches.
        starts, slack = steps.age_from[1:], np.where(steps.age_from[1:] > 0.08, 0.003, 1e-6)
        inside = starts[(starts > band.age_from + slack) & (starts < band.age_to - slack)]
        table.loc[at, "split_at"] = ", ".join(map(age_in_words, inside))
    return _noting_ages(table, curve.age_range)


def interval_review(
    source: Source,
    fit: Interval,
    refit: Callable[[np.ndarray], Interval],
    rows: pd.DataFrame,
    bands: pd.DataFrame,
    level: float,
    decimals: int,
) -> pd.DataFrame:
    """Limits pooled over several bands suit none of them, so `refit` gives each band its own."""
    ages, found = _ages(source, rows, bands) if "age" in rows else np.zeros(len(rows)), []
    for at, (_, band) in enumerate(bands.iterrows()):
        own = review.in_band(ages, band.age_from, band.age_to)
        row, estimate = review.unjudged(band, int(own.sum())), fit if own.all() else None
        if estimate is None and own.sum() >= review.FEWEST:
            with suppress(InputError):  # too few for the method
                estimate = refit(np.flatnonzero(own))
        if estimate is not None and (
            own.all() or estimate.verdict.grade != "unreliable" or review.follows_age(estimate)
        ):
            some = rows[own]
            judged = review.review_limits(
                estimate,
                bands.iloc[[at]],
                some.value,
                below=some.below,
                above=some.above,
                level=level,
                decimals=decimals,
            )
            row = {str(name): cells.iloc[0] for name, cells in judged.items()}
        found.append(row)
    table = review.review_table(found)
    studied = source.reading.age_range or (np.floor(ages.min()), np.floor(ages.max()) + 1)
    return _noting_ages(table, (studied[0], studied[1])) if "age" in rows else table.assign(note="")


def _noting_ages(table: pd.DataFrame, studied: tuple[float, float]) -> pd.DataFrame:
    """A decision says nothing of a band's ages that were not studied."""
    first, last = table.age_from.clip(lower=studied[0]), table.age_to.clip(upper=studied[1])
    part = (last - first < 0.9 * (table.age_to - table.age_from)) & (table.decision != TOO_FEW)
    spans = [f"judged at {span_in_words(*ends)} only" for ends in zip(first[part], last[part], strict=True)]
    return table.assign(
        note=pd.Series(spans, table.index[part], dtype=object).reindex(table.index).fillna("")
    )


@dataclass(frozen=True, eq=False)
class ReviewFiles:
    """Each sex's review. `children` counts all that were studied, whether or not a band holds them."""

    reviews: Mapping[str, pd.DataFrame]
    children: int
    test: str
    verdict: Verdict
    decimals: int
    level: float

    @cached_property
    def bands(self) -> pd.DataFrame:
        table = tables.by_sex(self.reviews)
        idle = (table.decision == KEEP) & table.lower_shift.isna() & table.upper_shift.isna()
        table.loc[idle, "note"] = "none of its limits was estimated"
        table.insert(3, "ages", list(map(span_in_words, table.age_from, table.age_to)))
        return table

    def table(self) -> pd.DataFrame:
        """As review.csv has it."""
        table = self.bands.round(
            {name: 1 if name.endswith("percent") else 2 for name in self.bands.filter(regex="percent|shift")}
        )
        table = table.assign(age_to=table.age_to.replace(np.inf, np.nan))
        return table.assign(verdict=self.verdict.grade) if self.verdict.troubled else table

    def sentence(self) -> str:
        """What clinicians will notice, if the bands to change or split are altered and the others are not."""
        bands = self.bands
        counts, altered = bands.decision.value_counts(), bands[bands.decision.isin([CHANGE, SPLIT])]
        if self.verdict.grade == "unreliable":
            return f"{self.test}: change nothing on this evidence, as the new limits are unreliable."
        if counts.get(TOO_FEW, 0) == len(bands):
            return f"{self.test}: there are too few children to judge the present limits, so nothing changes."
        parts = [f"{name} {counts[name]}" for name in (CHANGE, SPLIT, KEEP) if name in counts]
        listed = wording.joined(parts)
        unjudged = f" ({counts[TOO_FEW]} with too few children to judge)" if TOO_FEW in counts else ""
        opening = f"{self.test}: {listed} of the {len(bands)} present band{'s' * (len(bands) > 1)}{unjudged}"
        if altered.empty:
            return f"{opening}; clinicians will notice no difference."
        counted = bands.dropna(subset="flagged_before_percent")
        after = altered.flagged_after_percent.combine_first(counted.flagged_before_percent)
        before, after = (
            np.average(rates, weights=counted.children) for rates in (counted.flagged_before_percent, after)
        )
        gains = pd.DataFrame(
            {
                side: altered[f"{side}_after_percent"] - altered[f"{side}_before_percent"]
                for side in (LOW, HIGH)
            }
        )
        at, side = gains.abs().mul(altered.children, axis=0).stack().idxmax()
        band, overall = altered.loc[at], f"{before:.1f}% to {after:.1f}%"
        if gains.loc[at, side] == 0:
            return f"{opening}; the share of these children who are flagged stays at {before:.1f}%."
        who = NAMES["" if band.sex == "all" else band.sex].removeprefix("all ")
        aged = "" if band.ages == "all ages" else f" aged {band.ages}"
        return (
            f"{opening}; clinicians will notice {'more' if gains.loc[at, side] > 0 else 'fewer'} {side} "
            f"flags in {who}{aged} (from {band[f'{side}_before_percent']:.1f}% to "
            f"{band[f'{side}_after_percent']:.1f}%), and flags overall go from {overall} of children."
        )

    def _findings(self) -> str:
        counts = self.bands.decision.value_counts()
        fates = {
            KEEP: "to be kept",
            CHANGE: "to be changed",
            SPLIT: "to be split",
            TOO_FEW: "without a decision",
        }
        parts = [
            (f"{counts[name]} {'was' if counts[name] == 1 else 'were'} {fate}")
            for name, fate in fates.items()
            if name in counts
        ]
        return f"Of the bands in use (n = {len(self.bands)}), {joined(parts)}."

    def _shown(self) -> pd.DataFrame:
        """The review in a few columns of words."""

        def pair(ends: pd.Series, written: Callable[[float], str]) -> str:
            low, high = ("" if pd.isna(end) else written(end) for end in ends)
            text = f"{low} to {high}" if low and high else f"up to {high}" if high else low and f"from {low}"
            return text.replace(" ", "\N{NO-BREAK SPACE}")

        def row(band: pd.Series) -> dict[str, object]:
            rounded, split_at = partial(tables.written_limit, decimals=self.decimals), band.get("split_at")
            return {
                "sex": band.sex,
                "ages": band.ages,
                "children": band.children,
                "decision": band.decision,
                "present limits": pair(band[["old_lower", "old_upper"]], format_number),
                "new limits": pair(band[["new_lower", "new_upper"]], rounded),
                **{
                    f"{self.level:.0%} CI, {name}": pair(band.filter(like=f"{name}_ci"), rounded)
                    for name in review.NAMES
                },
                "flagged before (%)": round(band.flagged_before_percent, 1),
                "flagged after (%)": round(band.flagged_after_percent, 1),
                "note": "; ".join(filter(None, [split_at and f"split at {split_at}", band.note])),
            }

        return pd.DataFrame([row(band) for _, band in self.bands.iterrows()])

    def added_to(self, report: Report) -> Report:
        text = [
            f"A limit should change if it is clearly over {review.MATTERS:g} SD from the new one; a smaller "
            "difference matters little, even where it is significant. The new limits are the best single "
            "pair for each band, and 'flagged after' is what they would flag, whatever the decision.",
            "No one pair serves a band that is to be split: "
            + (
                "enter the new steps for its ages, which give its share flagged after."
                if report.curves
                else "fit curves to find its steps."
            ),
        ]
        outside = self.children - self.bands.children.sum()
        section = Section("Keep or change", text[: 1 + (self.bands.decision == SPLIT).any()], self._shown())
        return replace(
            report,
            actions=[self.sentence(), *report.actions],
            notes=[
                *report.notes,
                *([f"Children in none of the present bands: {outside:,}."] if outside else []),
            ],
            sections=[section, *report.sections],
            methods=[*report.methods, f"The limits in use were reviewed for each band and sex. {_RULE}"],
            findings=[*report.findings, self._findings()],
            tables={**report.tables, "review.csv": self.table()},
            review=self.bands,
        )
