"""Sentences for the notes and the methods appendix, written from the fits themselves."""

from collections.abc import Mapping, Sequence, Sized
from typing import TYPE_CHECKING

import pandas as pd

from pedref.curves import Curve, ModelCurve
from pedref.errors import option, prefixed
from pedref.files.results import Results
from pedref.files.sexes import NAMES
from pedref.intervals.interval import Interval
from pedref.limits import Verdict

if TYPE_CHECKING:
    from pedref.comparison import Comparison

ADULT = 21

FAMILIES = {"lms": "LMS", "bcpe": "BCPE", "bct": "BCT", "timing": "timing"}
_DISTRIBUTIONS = {
    "lms": "a Box-Cox normal distribution, the LMS method [@cole1992]",
    "bcpe": "a Box-Cox power exponential (BCPE) distribution [@rigby2004]",
    "bct": "a Box-Cox t (BCT) distribution [@rigby2006]",
    "auto": "a Box-Cox distribution: normal, as in the LMS method [@cole1992], power exponential (BCPE) "
    "[@rigby2004] or t (BCT) [@rigby2006]",
}
_PENALISED = (
    "results were modelled by {distribution}. Its median, relative spread and skewness were penalised "
    "B-splines [@eilers2015] of {scale}. Smoothness was chosen by marginal likelihood{chosen}. Confidence "
    "bands were derived from the covariance of the coefficients by the delta method."
)
_CURVE_METHODS = {
    "timing": "children were taken to follow one course through puberty, each with an unobserved delay. "
    "Along the course, results had a Box-Cox t distribution [@rigby2006] whose median, relative spread and "
    "skewness were penalised B-splines [@eilers2015] of age. Delays had a sinh-arcsinh distribution "
    "[@jones2009], and shrank in proportion to age below 8 years. The likelihood was averaged "
    "over the delays, "
    "and smoothness was chosen by marginal likelihood. Confidence bands were derived from the covariance of "
    "all the coefficients by the delta method.",
    "indirect": "routine results were modelled as a mixture of healthy children, with a skewed Box-Cox "
    "distribution [@box1964] that changed smoothly with age and could have heavy tails, and ill children, "
    "whose share and severity could also change with age. Models of health and of illness were averaged by "
    "their evidence, and their disagreement is part of the confidence bands. No result was removed as an "
    "outlier.",
    "windows": "centiles were estimated in overlapping windows of {axis}, and smoothed across the windows "
    "[@li2020].",
    "radial": "centiles were estimated by radial smoothing of the moments of Box-Cox transformed results by "
    "{axis} [@li2020].",
}
# For the top of the page.
_SHORT_NAMES = {
    **{name: f"smooth centiles ({FAMILIES[name]})" for name in ("lms", "bcpe", "bct")},
    "timing": "smooth centiles that allow for the timing of puberty",
    "windows": "centiles in overlapping windows",
    "radial": "radial smoothing",
    "rank": "ranks",
    "bootstrap": "bootstrapped ranks",
    "parametric": "a normal distribution on the Box-Cox scale",
    "robust": "Horn's robust method",
    "indirect gmm": "a Gaussian mixture",
    "indirect som": "a self-organising map",
    "indirect hoffmann": "Hoffmann's method",
    "indirect bhattacharya": "Bhattacharya's method",
}
_REGRESSIONS = {
    "ols": "ordinary least squares regression",
    "wls": "weighted least squares regression",
    "deming": "Deming regression [@deming1943]",
    "weighted-deming": "weighted Deming regression [@linnet1990]",
    "passing-bablok": "Passing-Bablok regression [@passing1983]",
}
_TO_DO = {
    "sound": "Verify any limit that is to change, enter it, and tell clinicians the date of the change.",
    "unchecked": "Estimate the limits by the default method, which checks its fit, before relying on them.",
    "doubtful": "Keep the present limits until each reason above is explained or put right.",
    "unreliable": "Keep the present limits. Put right what the reasons above point to, and run this again.",
}
_INTERVAL_METHODS = {
    "rank": "interpolation between the ranked results, at ranks p(n + 1) [@clsi2008]",
    "bootstrap": "the mean over all bootstrap resamples of the limits by rank",
    "parametric": "a normal distribution fitted on the Box-Cox scale [@box1964]",
    "robust": "Horn's robust biweight method [@horn1998] on the Box-Cox scale [@box1964]",
    "indirect auto": "a mixture of healthy and ill children fitted to the histogram of routine results, "
    "averaged by evidence over several laws of illness and several healthy shapes, some of them learnt from "
    "well children in the US National Health and Nutrition Examination Survey",
    "indirect gmm": "the healthy cluster of a Gaussian mixture [@yan2022]",
    "indirect som": "the healthy cluster of a self-organising map [@yan2022]",
    "indirect hoffmann": "Hoffmann's method [@hoffmann1963]",
    "indirect bhattacharya": "Bhattacharya's method [@bhattacharya1967]",
}
_CONFIDENCE_METHODS = {
    "rank": "from the ranks",
    "bootstrap": "from the ranks",
    "parametric": "from the non-central t distribution, widened for the fitted power",
    "indirect auto": "from the posterior distribution of the averaged models",
}
_ADVICE = {
    "sound": "no sign of trouble in the fit",
    "unchecked": "these limits were not checked",
    "doubtful": "look into this before going on",
    "unreliable": "do not use these limits",
}


def label(analyte: str, unit: str | None) -> str:
    return analyte + f" ({unit})" * bool(unit)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def advice(verdict: Verdict) -> list[str]:
    return [_TO_DO[verdict.grade]]


def method(fits: Mapping[str, Curve | Interval], coverage: float, indirect: bool) -> str:
    """In one line."""
    names = {
        sex: _SHORT_NAMES.get(fit.method, "a mixture of healthy and ill children")
        for sex, fit in fits.items()
    }
    each = set(names.values())
    how = (
        each.pop() if len(each) == 1 else joined([f"{name} for {NAMES[sex]}" for sex, name in names.items()])
    )
    kind = "Indirect, from routine results" if indirect else "Direct, from healthy children"
    return f"{kind}: {100 * coverage:g}% limits by {how}"


def by_sex(lines: Mapping[str, Sequence[str]]) -> list[str]:
    """Each sex's lines under its name. What is said of both is said once.

    Examples
    --------
    >>> by_sex({"F": ["Rounded.", "Few."], "M": ["Rounded."]})
    ['Rounded.', 'Girls: Few.']
    """
    shared = set.intersection(*map(set, lines.values())) if len(lines) > 1 else set()
    said = (
        line if line in shared or not sex else prefixed(f"{NAMES[sex].capitalize()}: ", line)
        for sex, own in lines.items()
        for line in own
    )
    return list(dict.fromkeys(said))


def reasons(verdict: Verdict) -> str:
    """Why a verdict is not sound, by sex."""
    found: dict[str | None, list[str]] = {}
    for finding in verdict.findings:
        if finding.grade != "sound" and not (verdict.troubled and finding.grade == "unchecked"):
            found.setdefault(finding.sex, []).append(str(finding))
    return " ".join(
        f"{NAMES[sex].capitalize() if sex else 'Reasons'}: {'; '.join(own)}." for sex, own in found.items()
    )


def headline(verdict: Verdict) -> str:
    """The grade, what to do, and every reason.

    Examples
    --------
    >>> from pedref import Finding
    >>> headline(Verdict((Finding("not converged", "unreliable", sex="M"),)))
    'Unreliable: do not use these limits. Boys: the fit did not converge.'
    """
    local = [each.axis for each in verdict.findings if each.ages]
    marked = f"The tables mark {'the ages ' * local[0].is_age}where the limits are weak." if local else ""
    return " ".join(
        filter(None, [f"{verdict.grade.capitalize()}: {_ADVICE[verdict.grade]}.", reasons(verdict), marked])
    )


def carried(verdict: Verdict) -> str:
    """What must be repeated wherever limits in trouble are used."""
    return f" The limits are {verdict.grade}. {reasons(verdict)}" if verdict.troubled else ""


def notes_of(fits: Mapping[str, Curve | Interval]) -> list[str]:
    """What the fits' reader must know, apart from their grade and anything that quotes a single result."""
    own = {sex: fit.cautions() if isinstance(fit, Curve) else fit.notes for sex, fit in fits.items()}
    return by_sex({sex: [*lines, *fits[sex].verdict.remarks] for sex, lines in own.items()})


def all_healthy() -> str:
    return f"All the children are taken to be healthy; for routine results, add {option('indirect', True)}."


def treatment(results: Results, well: Sequence[Sized], illness: str) -> list[str]:
    """For the methods: any censoring, and what an indirect fit was told of illness and the `well`."""
    study = (
        f"A further {sum(map(len, well)):,} results, from children known to be well, were fitted at the same "
        "time by the model's healthy part alone. Models in which they differed from it in centre and spread "
        "were among those averaged."
    )
    side = f"Illness was expected only to {'raise' if illness == 'high' else 'lower'} results."
    lines = [study] * bool(well) + [side] * (illness != "both") + censored(results.frame)
    return [" ".join(lines)] * bool(lines)


def premises(results: Results, indirect: bool) -> list[str]:
    """What the limits take for granted."""
    lines = [] if indirect else [all_healthy()]
    if "sex" not in results.frame and results.source.usual("sex") not in (None, *results.source.picked):
        lines.append(f"Girls and boys are pooled; {option('sex')} gives each their own limits.")
    if (
        "age" in results.frame
        and results.axis.is_age
        and (adults := (results.frame.age >= ADULT).mean()) > 0.05
    ):
        lines.append(
            f"{adults:.0%} of the results are from adults; {option('age_range', (0, 19))} keeps the children."
        )
    return lines


def censored(rows: pd.DataFrame) -> list[str]:
    count = int(rows.below.sum() + rows.above.sum())
    return [f"Results beyond a reporting limit (n = {count:,}) were treated as censored."] * bool(count)


def curves(fits: Mapping[str, Curve], method: str, screened: bool) -> list[str]:
    axis, paragraphs = next(iter(fits.values())).axis.name, {}
    for sex, fit in fits.items():
        stretched = isinstance(fit, ModelCurve) and fit.age_scale.infancy
        paragraph = _CURVE_METHODS.get("timing" if fit.method == "timing" else method, _PENALISED).format(
            axis=axis,
            distribution=_DISTRIBUTIONS.get(method),
            scale="age, on a scale that was stretched in infancy" if stretched else f"a power of {axis}",
            chosen=", as was the distribution" * (method == "auto"),
        )
        if fit.method == "timing" and method == "auto":
            paragraph += (
                " This model was chosen because it fitted clearly better than Box-Cox models of age alone."
            )
        paragraphs[sex] = paragraph
    screening = f"Gross outliers, judged against children of about the same {axis}, were excluded first. "
    first, *rest = _for_each_sex(paragraphs)
    return [screening * (screened and method != "indirect") + first, *rest]


def _for_each_sex(clauses: Mapping[str, str]) -> list[str]:
    if len(set(clauses.values())) > 1:
        return [f"For {NAMES[sex]}, {clause}" for sex, clause in clauses.items()]
    sex, clause = next(iter(clauses.items()))
    whom = "each sex separately" if len(clauses) > 1 else NAMES[sex] if sex else "all the children together"
    return [f"For {whom}, {clause}"]


def intervals(fits: Mapping[str, Interval], level: float, automatic: bool) -> list[str]:
    screening = ["Results were first screened for gross outliers, and any found were excluded."] * automatic
    clauses = {
        sex: f"the {100 * fit.coverage:g}% reference {'interval' if fit.side == 'both' else 'limit'} was "
        f"estimated by {_INTERVAL_METHODS.get(fit.method, fit.method)}. The {100 * level:g}% confidence "
        f"intervals (CI) were derived {_confidence_method(fit, automatic)}."
        for sex, fit in fits.items()
    }
    return [" ".join([*screening, *_for_each_sex(clauses)])]


def _confidence_method(fit: Interval, automatic: bool) -> str:
    own = _CONFIDENCE_METHODS.get(fit.method, "from bootstrap resamples")
    if automatic and fit.method != "rank":
        return f"from the ranks where the sample was large enough, and otherwise {own}"
    return own


def comparison(fit: "Comparison") -> list[str]:
    chosen = f", chosen on the grounds that {fit.reason}" if fit.reason else ""
    lines = [
        "Results of the new method (y) were related to those of the present method (x) by "
        f"{_REGRESSIONS[fit.method]}{chosen}."
    ]
    if fit.pairs.sample_of is not None:
        lines.append("Replicates of one sample were averaged.")
    if fit.error_ratio:
        lines.append(f"The ratio of the error variances, x over y, was taken as {fit.error_ratio:.3g}.")
    how = {"bootstrap": f"from {fit.resamples:,} bootstrap resamples", "jackknife": "by the jackknife"}
    lines.append(f"The 95% confidence intervals (CI) were derived {how.get(fit.intervals, 'analytically')}.")
    if fit.checks:
        lines.append(
            "Linearity was assessed by a squared term and by the cumulative sum test [@passing1983]; the "
            "residuals were examined for normality, even scatter and influential pairs."
        )
    lines.append(
        "Outliers were sought by the generalised extreme Studentised deviate test [@rosner1983]; "
        "none was removed."
    )
    return [" ".join(lines)]
