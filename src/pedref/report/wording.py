"""Sentences for the notes and the methods appendix, written from the fits themselves."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from pedref.curves import Curve, ModelCurve
from pedref.errors import option
from pedref.files.results import Results
from pedref.files.sexes import NAMES
from pedref.intervals.interval import Interval
from pedref.limits import Verdict

if TYPE_CHECKING:
    from pedref.comparison import Comparison

ADULT = 21

_PENALISED = (
    "Centiles were modelled by a Box-Cox distribution whose median (M), relative spread (S) and skewness (L) "
    "were penalised B-splines of {scale}. Smoothness was chosen by marginal likelihood{chosen}. Confidence "
    "bands come from the covariance of the coefficients, by the delta method."
)
_CURVE_METHODS = {
    "timing": "Children were taken to follow one course through puberty, each with an unobserved delay. "
    "Along the course, results had a Box-Cox t distribution whose median, relative spread and skewness were "
    "penalised B-splines of age. Delays had a sinh-arcsinh distribution, and shrank in proportion to age "
    "below 8 years. The likelihood was averaged over the delays, and smoothness was chosen by marginal "
    "likelihood. Confidence bands come from the covariance of all the coefficients, by the delta method.",
    "indirect": "Routine results were modelled as a mixture of healthy children, with a skewed distribution "
    "that changes smoothly with age and may have heavy tails, and ill children, whose share and severity "
    "may also change with age. Models of health and of illness were averaged by their evidence, and their "
    "disagreement is part of the confidence bands. No result was removed as an outlier.",
    "windows": "Centiles were estimated in overlapping windows of {axis}, and smoothed across the windows.",
    "radial": "Centiles came from radial smoothing of the moments of Box-Cox transformed results by {axis}.",
}
_INTERVAL_METHODS = {
    "rank": "interpolation between the ranked results, at ranks p(n + 1)",
    "bootstrap": "the mean over all bootstrap resamples of the limits by rank",
    "parametric": "a normal distribution fitted on the Box-Cox scale",
    "robust": "Horn's robust biweight method on the Box-Cox scale",
    "indirect auto": "a mixture of healthy and ill children fitted to the histogram of routine results, "
    "averaged by evidence over several laws of illness and several healthy shapes, some of them learnt from "
    "well children in NHANES",
    "indirect gmm": "the healthy cluster of a Gaussian mixture",
    "indirect som": "the healthy cluster of a self-organising map",
    "indirect hoffmann": "Hoffmann's method",
    "indirect bhattacharya": "Bhattacharya's method",
}
_CONFIDENCE_METHODS = {
    "rank": "from the ranks",
    "bootstrap": "from the ranks",
    "parametric": "from the non-central t distribution, widened for the fitted power",
    "indirect auto": "the central range of the averaged models' posterior",
}
_ADVICE = {
    "sound": "no sign of trouble in the fit",
    "unchecked": "these limits were not checked",
    "doubtful": "look into this before going on",
    "unreliable": "do not use these limits",
}


def label(analyte: str, unit: str | None) -> str:
    return analyte + f" ({unit})" * bool(unit)


def by_sex(lines: Mapping[str, Sequence[str]]) -> list[str]:
    """Each sex's lines under its name. What is said of both is said once.

    Examples
    --------
    >>> by_sex({"F": ["Rounded.", "Few."], "M": ["Rounded."]})
    ['Rounded.', 'Girls: Few.']
    """
    shared = set.intersection(*map(set, lines.values())) if len(lines) > 1 else set()
    said = (
        line if line in shared or not sex else f"{NAMES[sex].capitalize()}: {line}"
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


def anchoring(with_healthy: bool, illness: str) -> list[str]:
    """For the methods of an indirect fit."""
    study = (
        "Results of children known to be well were fitted at the same time, by the model's healthy part "
        "alone. Models in which they differ from it in centre and spread were among those averaged."
    )
    side = f"Illness was expected only to {'raise' if illness == 'high' else 'lower'} results."
    return [study] * with_healthy + [side] * (illness != "both")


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
    return [f"{count:,} results beyond a reporting limit were kept as censored values."] * bool(count)


def curves(fits: Mapping[str, Curve], method: str, screened: bool) -> list[str]:
    axis, paragraphs = next(iter(fits.values())).axis.name, {}
    for sex, fit in fits.items():
        stretched = isinstance(fit, ModelCurve) and fit.age_scale.infancy
        paragraph = _CURVE_METHODS.get("timing" if fit.method == "timing" else method, _PENALISED).format(
            axis=axis,
            scale="age, stretched in infancy" if stretched else f"a power of {axis}",
            chosen=", as was the family (LMS, BCPE or BCT)" * (method == "auto"),
        )
        if fit.method == "timing" and method == "auto":
            paragraph += " This model was chosen because it fitted clearly better than LMS, BCPE and BCT."
        paragraphs[sex] = [paragraph]
    general = by_sex(paragraphs)
    if screened and method != "indirect":
        screening = f"Gross errors, judged against children of about the same {axis}, were left out first."
        general[0] = f"{screening} {general[0]}"
    return [*general, *(" ".join(fit.describe()) for fit in fits.values())]


def intervals(fits: Mapping[str, Interval], level: float, automatic: bool) -> list[str]:
    screening = ["Results were first screened for gross errors, and any found were left out."] * automatic
    return screening + [
        f"For {NAMES[sex]}, the {100 * fit.coverage:g}% reference interval came from {fit.n:,} results, by "
        f"{_INTERVAL_METHODS.get(fit.method, fit.method)}. Confidence intervals are {100 * level:g}%, "
        f"{_confidence_method(fit, automatic)}."
        for sex, fit in fits.items()
    ]


def _confidence_method(fit: Interval, automatic: bool) -> str:
    own = _CONFIDENCE_METHODS.get(fit.method, "from bootstrap resamples")
    if automatic and fit.method != "rank":
        return f"from the ranks where the sample is large enough, and otherwise {own}"
    return own


def comparison(fit: "Comparison") -> list[str]:
    kept = f"Possible outliers by the generalised ESD test: {len(fit.outliers)}. None was removed."
    lines = fit.describe()
    return [" ".join([f"{lines[0]}.", *lines[1:], kept])]
