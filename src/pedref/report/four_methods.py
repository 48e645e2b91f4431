"""The report of the four-method comparison: the tables and figures of Li et al. (2020), and their prose."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import pedref
from pedref.curves import Curve, ModelCurve
from pedref.curves.scoring import by_chance, percentages
from pedref.curves.validation import FOUR_METHODS, Validation
from pedref.files.results import Results
from pedref.files.sexes import NAMES
from pedref.limits import Censored, Limits, Verdict
from pedref.limits.reportable import as_column
from pedref.report import tables, wording
from pedref.report.cohort import Cohort
from pedref.report.content import Chart, Report, Section, drawn
from pedref.report.readable import number

LABELS = {
    "windows": "Windows",
    "radial": "Radial",
    "lms": "LMS",
    "bcpe": "GAMLSS",
    "steps": "Tree steps",
    "current": "Present limits",
}
_RATES = {"% below": "below_percent", "% above": "above_percent", "% outside": "outside_percent"}
_ABLE = ["able_below", "able_above"]
_QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
_METHODS = (
    "Continuous reference intervals were estimated by the four methods of an earlier comparison [@li2020]. "
    "In the non-parametric method (windows), centiles were estimated in overlapping frames of consecutive "
    "ages, and smoothed over age by penalised splines [@eilers2015]. "
    "In radial smoothing, the mean, variance, skewness and "
    "kurtosis of the Box-Cox transformed results were each smoothed by a thin-plate spline, and centiles "
    "were obtained by the Cornish-Fisher expansion. In the LMS method [@cole1992], "
    "the median, coefficient of variation "
    "and Box-Cox power were penalised B-splines of age, with smoothness chosen by marginal likelihood. The "
    "GAMLSS model added a parameter for kurtosis, by the Box-Cox power exponential (BCPE) distribution "
    "[@rigby2004; @rigby2005]."
)
_ADVICE = {
    True: "Choose among the methods whose tails are as intended, and see that no stretch of ages departs.",
    False: "See which tail departs, and at which ages, before relying on any of these curves.",
}
_STEPS = (
    " For comparison, discrete intervals (tree steps) were estimated by rank, in age groups of at least 120 "
    "children that were found by a regression tree."
)


@dataclass(frozen=True, eq=False)
class FourMethods:
    """All but `validation` go by sex. `curves` holds each method's fit to all the `children`.

    `present` counts the children beyond the present `bands`, by year, as `Validation.counts` does.
    """

    validation: Validation
    test_share: float
    children: Mapping[str, pd.DataFrame]
    curves: Mapping[str, Mapping[str, Curve]]
    bands: Mapping[str, pd.DataFrame]
    present: Mapping[str, pd.DataFrame]

    @property
    def _outside(self) -> float:
        return 100 * (1 - self.validation.coverage)

    def _own(self, table: pd.DataFrame, sex: str) -> pd.DataFrame:
        return table[table.sex == sex] if sex else table

    @cached_property
    def _counts(self) -> dict[str, pd.DataFrame]:
        """By method and year: the counts over all splits, and the different children behind them."""
        found = {}
        for sex, rows in self.children.items():
            held_out = self._own(self.validation.counts, sex)
            parts = {
                method: own.groupby("year")[["n", "below", "above"]].sum()
                for method, own in held_out.groupby("method", sort=False)
            }
            fits = self.curves[sex]
            able = {
                method: able_to_flag(rows.age, curve.limits(rows.age, self.validation.coverage))
                for method, curve in fits.items()
            }
            # A method that fitted only some of the children takes after another.
            parts = {
                method: parts[method].join(able.get(method, next(iter(able.values()))))
                for method in LABELS
                if method in parts
            }
            if len(self.present.get(sex, ())):
                parts["current"] = self.present[sex]
            if not parts:
                continue
            counts = pd.concat(parts, names=["method", "year"]).reset_index()
            sizes = counts.year.map((rows.age // 1).value_counts()).fillna(0)
            # A child is held out in only some of the splits, and perhaps in none.
            met = 1 - (1 - self.test_share) ** (counts.n / (self.test_share * sizes))
            children = counts.n.where(counts.method == "current", np.minimum(counts.n, (sizes * met).round()))
            intended = {
                f"intended_{side}": counts[f"able_{side}"].fillna(1) * self._outside / 2
                for side in ("below", "above")
            }
            found[sex] = counts.assign(children=children.astype(int), **intended)
        return found

    @cached_property
    def by_age(self) -> pd.DataFrame:
        found = {}
        for sex, counts in self._counts.items():
            rates = percentages(counts).where(counts.children >= tables.FEWEST_FOR_A_RATE)
            intended = counts.intended_below + counts.intended_above
            chance = _against_chance(rates["% outside"], intended, counts.children, "more", "fewer")
            found[sex] = counts[["method", "year", "children"]].join(rates.rename(columns=_RATES).round(1))
            found[sex] = found[sex].assign(intended_percent=intended.round(2), beyond_chance=chance)
        return tables.by_sex(found)

    @cached_property
    def rates(self) -> pd.DataFrame:
        found, spread = {}, self.validation.table().SD.reset_index()
        for sex, counts in self._counts.items():
            totals = counts.groupby("method", sort=False)[["children", "n", "below", "above"]].sum()
            rates, years = percentages(totals), self._own(self.by_age, sex)
            failed = self._own(self.validation.fits, sex).groupby("method").failure.count()
            intended = {
                side: (counts[f"intended_{side}"] * counts.n).groupby(counts.method, sort=False).sum()
                / totals.n
                for side in ("below", "above")
            }
            tails = [
                _against_chance(
                    rates[f"% {side}"],
                    intended[side],
                    totals.children,
                    f"too many {side}",
                    f"too few {side}",
                )
                for side in ("below", "above")
            ]
            table = totals[["children"]].join(rates.rename(columns=_RATES).round(2))
            table = table.assign(
                intended_percent=(intended["below"] + intended["above"]).round(2),
                sd_between_splits=self._own(spread, sex).set_index("method").SD,
                tails=["; ".join(filter(None, both)) or "as intended" for both in zip(*tails, strict=True)],
                years_beyond_chance=(years.beyond_chance != "").groupby(years.method).sum(),
                failed_fits=failed.reindex(totals.index, fill_value=0),
            )
            found[sex] = table.reset_index()
        return tables.by_sex(found)

    @cached_property
    def sample(self) -> pd.DataFrame:
        return tables.by_sex(
            {
                sex: pd.DataFrame(
                    [{"year": int(year), **_described(own)} for year, own in rows.groupby(rows.age // 1)],
                    dtype=object,
                )
                for sex, rows in self.children.items()
            }
        )

    @cached_property
    def reference_values(self) -> pd.DataFrame:
        found = {}
        for sex, curves in self.curves.items():
            ages = (curves.get("lms") or next(iter(curves.values()))).table_ages(22, 0.15)
            found[sex] = pd.DataFrame({"age": ages})
            for method, curve in curves.items():
                cells = curve.limits(ages, self.validation.coverage).cells()
                found[sex][f"{method}_lower"], found[sex][f"{method}_upper"] = map(as_column, cells.T)
        return tables.by_sex(found)

    @cached_property
    def models(self) -> pd.DataFrame:
        def row(method: str, curve: Curve) -> dict[str, object]:
            fitted = isinstance(curve, ModelCurve) and (sum(curve.edf.values()), f"{curve.gaic(2):.1f}")
            edf, aic = fitted or (np.nan, "")
            return {"method": method, "edf": round(edf, 1), "aic": aic, "verdict": curve.verdict.grade}

        return tables.by_sex(
            {
                sex: pd.DataFrame([row(*each) for each in curves.items() if each[0] in FOUR_METHODS])
                for sex, curves in self.curves.items()
            }
        )

    @property
    def _censored(self) -> bool:
        """Whether some of the four methods' limits cannot flag anyone."""
        return bool(
            (self.rates.intended_percent[self.rates.method.isin(FOUR_METHODS)] < self._outside - 0.01).any()
        )

    @cached_property
    def _passed(self) -> list[str]:
        """Those of the four that kept both tails where chance would, for every sex."""
        passes = self.rates.method[self.rates.tails == "as intended"].value_counts()
        return [method for method in FOUR_METHODS if passes.get(method) == len(self.children)]

    def headline(self) -> str:
        four, good = self.rates[self.rates.method.isin(FOUR_METHODS)], self._passed
        if four.empty:
            return "None of the four methods could be fitted to any split."
        count = (
            "The four methods"
            if four.method.nunique() == len(FOUR_METHODS)
            else "The methods that could be fitted"
        )
        flagged = " to ".join(
            dict.fromkeys(f"{each:.1f}%" for each in four.outside_percent.agg(["min", "max"]))
        )
        tails = (
            f"Both tails were as intended, within chance, with {_named(good)}."
            if good
            else "No method kept both tails as intended, within chance."
        )
        intended = f"{four.intended_percent.mean():.2g}%" if self._censored else f"{self._outside:g}%"
        return f"{count} flagged {flagged} of held-out children, where {intended} is intended. {tails}"

    def findings(self) -> list[str]:
        """The results, as a paper would give them."""
        lines = []
        for sex in self._counts:
            rates, whole = self._own(self.rates, sex), self._own(self.by_age, sex)
            parts = (
                f"{row.outside_percent:.1f}% ({row.below_percent:.1f}% below, {row.above_percent:.1f}% "
                f"above) with {_named([row.method])}"
                for row in rates.itertuples()
            )
            years = whole.dropna(subset="outside_percent").year.nunique()
            strayed = (f"{row.years_beyond_chance} with {_named([row.method])}" for row in rates.itertuples())
            lines.append(
                f"Among {len(self.children[sex]):,} {NAMES[sex]}, the out-of-range rate was "
                f"{wording.joined(list(parts))}. "
                f"Of {years} years of age, the number whose rate departed from its target by more than "
                f"chance was {wording.joined(list(strayed))}; "
                f"true limits would average at most {years / 20:.1f}."
            )
        return lines

    def methods(self) -> list[str]:
        validation, share = self.validation, self.test_share
        within = "Within each sex, children" if "" not in self.children else "Children"
        splits = (
            f"{within} were divided at random into a training set ({100 * (1 - share):g}%) and a test set "
            f"({100 * share:g}%). A division was drawn again if the ages of the two sets differed (Wilcoxon "
            "rank-sum test, P < 0.05). Each method was fitted to the training set, after gross errors "
            "had been "
            "removed from it; no result was removed from the test set. The out-of-range rate was the "
            "percentage "
            f"of test children beyond the central {100 * validation.coverage:g}% limits, pooled over "
            f"{validation.splits} such division{'s' * (validation.splits > 1)}, and was calculated for "
            "each tail and "
            "each completed year of age. A rate was taken to depart from its target by more than "
            "chance if it "
            "lay outside the central 95% of the binomial distribution for the number of different children "
            "behind it. As all divisions reuse one sample, this is approximate."
        )
        splits += " The present limits were applied to all the children that they cover." * bool(self.present)
        splits += " Fits that failed were left out of the rates." * bool(validation.fits.failure.count())
        if self._censored:
            splits += (
                " A limit beyond the measuring range flags nobody, so the target was lowered accordingly."
            )
        stepped = (validation.fits.method == "steps").any()
        return [_METHODS + _STEPS * bool(stepped), splits]

    def notes(self) -> list[str]:
        fits, lines = self.validation.fits, {}
        for sex, curves in self.curves.items():
            failed = self._own(fits, sex).groupby("method", sort=False).failure.count()
            lines[sex] = [
                *(
                    (
                        f"{LABELS[method]} failed in {count} of {self.validation.splits} splits, which "
                        "are not in "
                        "its rates."
                    )
                    for method, count in failed[failed > 0].items()
                ),
                *(
                    f"{LABELS[method]} could not be fitted to all the children."
                    for method in failed.index
                    if method not in curves
                ),
                *(
                    (
                        f"The curve by {_named([method])} is {curve.verdict.grade}: "
                        f"{'; '.join(curve.verdict.reasons)}."
                    )
                    for method, curve in curves.items()
                    if curve.verdict.troubled and method != "bcpe"
                ),
            ]
        treeless = "The regression tree makes 95% intervals only, so it was left out."
        return [*wording.by_sex(lines), *([] if (fits.method == "steps").any() else [treeless])]

    def sections(self, decimals: int) -> list[Section]:
        coverage, outside = self.validation.coverage, self._outside
        curves = {
            sex: {LABELS[method]: each for method, each in own.items()} for sex, own in self.curves.items()
        }
        four = {
            sex: {name: each for name, each in own.items() if each.edges is None}
            for sex, own in curves.items()
        }
        models = {sex: own.get("GAMLSS") or list(own.values())[-1] for sex, own in four.items()}
        steps = {
            sex: {name: each for name, each in own.items() if each is models[sex] or each.edges is not None}
            for sex, own in curves.items()
        }
        yearly = self.by_age.assign(method=self.by_age.method.map(LABELS))
        figures = {
            "methods": Chart(
                "four-methods",
                "Each method's limits, from all the children.",
                drawn(
                    lambda: pedref.report.method_charts.overlaid, curves=four, coverage=coverage, present={}
                ),
            ),
            "steps": Chart(
                "steps",
                "Continuous limits beside discrete ones.",
                drawn(
                    lambda: pedref.report.method_charts.overlaid,
                    curves=steps,
                    coverage=coverage,
                    present=self.bands,
                ),
            ),
            "by age": Chart(
                "by-age",
                "Children flagged in each year of age. With true limits, chance would keep about 19 points "
                "in 20 inside the grey band.",
                drawn(lambda: pedref.report.method_charts.flagged_by_age, rates=yearly),
                0.5 + 1.35 * yearly.method.nunique(),
            ),
            "children": Chart(
                "children",
                "The children, under the fitted centiles. Darker cells hold more of them.",
                drawn(
                    lambda: pedref.report.charts.centiles,
                    curves=models,
                    children=self.children,
                    coverage=coverage,
                    level=0.9,
                ),
            ),
        }
        rates = self.rates.assign(method=self.rates.method.map(LABELS))
        rates = (
            rates
            if (rates.intended_percent < outside - 0.01).any()
            else rates.drop(columns="intended_percent")
        )
        rates = rates.rename(columns={"sd_between_splits": "SD between splits"})
        rates = rates.drop(columns="failed_fits") if not rates.failed_fits.any() else rates
        return [
            Section(
                "Children flagged",
                [
                    f"True limits would flag {outside / 2:g}% of healthy children on each side. More "
                    "means limits "
                    "that are too narrow, and fewer means too wide. The customary pass mark, a total under "
                    "10%, is "
                    "too easy to tell methods apart, so each tail is judged against chance. The SD shows the "
                    "luck of "
                    "the split, and understates the uncertainty of a rate."
                ],
                rates,
            ),
            Section(
                "By year of age",
                [
                    "A total can hide too many flags at one age and too few at another. No rate is given "
                    "for fewer "
                    f"than {tables.FEWEST_FOR_A_RATE} children. The numbers are in by-age.csv."
                ],
                charts=[figures["by age"]],
            ),
            Section(
                "The four curves",
                [
                    "Expect the methods to part most at the ends, where a curve has children on one "
                    "side only. "
                    "Ages are in years."
                ],
                self._paired_limits(decimals),
                [figures["methods"]],
            ),
            *(
                [
                    Section(
                        "Curves and steps",
                        ["Steps are furthest from a curve on either side of each jump."],
                        charts=[figures["steps"]],
                    )
                ]
                if self.bands or any(len(own) > 1 for own in steps.values())
                else []
            ),
            Section(
                "The children",
                [f"Results by completed year of age. Quartiles need {tables.FEWEST_FOR_A_RATE} children."],
                self.sample,
                [figures["children"]],
            ),
            Section(
                "The models",
                [
                    "The lower AIC fits better for its degrees of freedom; a difference under 2 means "
                    "little. "
                    "Windows and radial smoothing have no likelihood, and so no AIC."
                ],
                self.models.assign(method=self.models.method.map(LABELS)).rename(
                    columns={"aic": "AIC", "edf": "degrees of freedom"}
                ),
            ),
        ]

    def _paired_limits(self, decimals: int) -> pd.DataFrame:
        """The reference values with a column for each method, to fit a page."""
        text = self.reference_values.filter(regex="_(lower|upper)$").map(number, decimals=decimals)
        pairs = {
            LABELS[method]: (text[f"{method}_lower"] + " to " + text[f"{method}_upper"]).replace(" to ", "")
            for method in FOUR_METHODS
            if f"{method}_lower" in text
        }
        return self.reference_values[["sex", "age"]].assign(**pairs)

    def report(self, results: Results, analyte: str, verdict: Verdict) -> Report:
        return Report(
            title=f"Four methods compared for {wording.label(analyte, results.unit)}",
            source=results.source,
            headline=self.headline() + wording.carried(verdict),
            troubled=verdict.troubled,
            notes=[
                "All the children are taken to be healthy.",
                *wording.premises(results, indirect=True),
                *self.notes(),
            ],
            table=self.rates,
            table_name="out-of-range.csv",
            late_sections=lambda: self.sections(results.decimals),
            grade=verdict.grade if verdict.troubled or self._passed else "doubtful",
            advice=wording.advice(verdict) if verdict.troubled else [_ADVICE[bool(self._passed)]],
            test=analyte,
            label=wording.label(analyte, results.unit),
            cohort=Cohort.of(results, indirect=False),
            facts={
                "Method": f"Each method was fitted {self.validation.splits} times, and tested on "
                f"the {self.test_share:.0%} of children set aside"
            },
            decimals=results.decimals,
            methods=[*self.methods(), *wording.censored(results.frame)],
            findings=self.findings(),
            tables={
                "by-age.csv": self.by_age,
                "reference-values.csv": self.reference_values,
                "children.csv": self.sample,
                "models.csv": self.models,
            },
            more_curves={
                "-".join(filter(None, [method, sex])) + ".json": curve
                for sex, own in self.curves.items()
                for method, curve in own.items()
                if method in FOUR_METHODS
            },
        )


def able_to_flag(ages: pd.Series, limits: Limits) -> pd.DataFrame:
    """By year, the share of children whose limit on each side can flag anyone. One of "<x" cannot."""
    able = pd.DataFrame(np.isfinite(limits.cuts), columns=_ABLE, dtype=float).mask(np.isnan(limits.cuts))
    return able.groupby(pd.Index(ages // 1, name="year").astype(int)).mean()


def _against_chance(
    rates: pd.Series, target: pd.Series, children: pd.Series, more: str, fewer: str
) -> np.ndarray:
    least, most = by_chance(target, children)
    return np.select([rates > most + 1e-9, rates < least - 1e-9], [more, fewer], "")


def _described(rows: pd.DataFrame) -> dict[str, object]:
    """A quartile that falls among results such as "<5" is one of them."""
    found: dict[str, object] = {"children": len(rows)}
    ranked = rows.assign(sign=rows.above.astype(int) - rows.below).sort_values(["value", "sign"])
    for name, share in _QUARTILES.items():
        value = float(rows.value.quantile(share))
        nearest = ranked.iloc[round(share * (len(rows) - 1))]
        shown = Censored(nearest.value, "<" if nearest.below else ">") if nearest.sign else value
        found[name] = shown if len(rows) >= tables.FEWEST_FOR_A_RATE else np.nan
    return found


def _named(methods: list[str]) -> str:
    spoken = {
        "windows": "windows",
        "radial": "radial smoothing",
        "steps": "tree steps",
        "current": "the present limits",
    }
    return wording.joined([spoken.get(each, LABELS[each]) for each in methods])
