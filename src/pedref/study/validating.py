"""Li's comparison of four ways to fit curves, on a table of healthy children."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pedref.curves import Curve
from pedref.curves.validation import FOUR_METHODS, fitter_of, validate_curves
from pedref.errors import InputError, PedrefWarning, option, with_cause
from pedref.files.results import Results, results_of
from pedref.files.sexes import NAMES
from pedref.files.source import Data
from pedref.limits.ages import rounded_outward
from pedref.limits.reportable import HIGH, LOW
from pedref.report import tables
from pedref.report.four_methods import FourMethods, able_to_flag
from pedref.study import inputs, parallel
from pedref.study.children import file_findings, judged_in_context, measured, working_on
from pedref.study.outcome import Study, combined, command
from pedref.study.progress import announce

_TREE_COVERAGE = 0.95
_SPLITS_A_SECOND = 2  # roughly


@command("validate", f"{inputs.RESULTS} repeats")
def validate(
    data: Data,
    *,
    splits: int = 100,
    test_share: float = 0.2,
    coverage: float = 0.95,
    exact_ages: bool = False,
    current: Data | None = None,
    test: str | None = None,
    analyte: str | None = None,
    jobs: int | None = None,
    seed: int = 0,
    **reading: Any,
) -> Study:
    """Compare windows, radial smoothing, LMS and GAMLSS on children set aside: `pedref validate`.

    A regression tree's steps, and any `current` intervals, are counted beside them. The verdict is that on
    the GAMLSS curves of all the children.

    Examples
    --------
    >>> from pedref.simulate.healthy import healthy_children
    >>> simulated = healthy_children(1000, sex="M", age_range=(2, 12))
    >>> validate(simulated, value="urea", splits=2).table().method.tolist()
    ['windows', 'radial', 'lms', 'bcpe', 'steps']
    """
    if not isinstance(splits, int | np.integer) or splits < 1:
        raise InputError(f"{option('splits', splits)} must be a whole number, 1 or more.")
    if not 0 < test_share < 1:
        raise InputError(f"{option('test_share', test_share)} must be between 0 and 1, such as 0.2.")
    processes = parallel.processes(jobs, int(splits), splits / _SPLITS_A_SECOND)
    source = inputs.open_source(data, reading)
    results = results_of(source, need={"age"})
    inputs.settle_ages(results)
    bands, about_file = inputs.current_intervals(current, test, results), file_findings(results)
    analyte = analyte or results.analyte
    methods = [*FOUR_METHODS, *(["steps"] if coverage == _TREE_COVERAGE else [])]
    children, curves, judged = {}, {}, {}
    for sex, rows in list(results.by_sex()):
        with working_on(sex, rows):
            # Gross errors stay among the children: each fit screens its own, and the test is not trimmed.
            sample, children[sex] = measured(results, rows, by_age=True, exact_ages=exact_ages)
            curves[sex] = _fits(results, sex, children[sex], methods, coverage, analyte)
        model = curves[sex].get("bcpe") or list(curves[sex].values())[-1]
        judged[sex] = judged_in_context(model, source, sample, children[sex], about_file)
    everyone = pd.concat(
        children.values()
    ).sort_index()  # in the file's order, as the library would have them
    announce(f"Fitting each method to {splits} splits...")
    validation = validate_curves(
        everyone.age,
        everyone.value,
        sex=everyone.get("sex"),
        below=everyone.below,
        above=everyone.above,
        methods=methods,
        splits=splits,
        test_share=test_share,
        coverage=coverage,
        exact_ages=True,
        rng=seed,
        n_jobs=processes,
    )
    for (method, failure), count in validation.fits.value_counts(["method", "failure"]).head(5).items():
        source.notes.append(with_cause(f"{method} failed in {count} fits", failure))
    verdict = combined(judged)
    present = {sex: _counted(results, children[sex], own) for sex, own in bands.items()}
    comparison = FourMethods(validation, test_share, children, curves, bands, present)
    return Study(report=comparison.report(results, analyte, verdict), verdict=verdict, unit=results.unit)


def _fits(
    results: Results, sex: str, rows: pd.DataFrame, methods: list[str], coverage: float, analyte: str
) -> Mapping[str, Curve]:
    """Each method's curve through all of one sex's children, fitted just as in the splits."""
    curves, refusals = {}, {}
    for method in methods:
        try:
            with warnings.catch_warnings(action="ignore", category=PedrefWarning):  # the report says it
                curve = fitter_of(method, coverage)(
                    rows.age,
                    rows.value,
                    below=rows.below,
                    above=rows.above,
                    age_range=rounded_outward(np.sort(rows.age)),
                )
            curves[method] = replace(curve, analyte=analyte, unit=results.unit, sex=sex or None)
        except InputError as refusal:
            refusals[method] = refusal
    if curves.keys().isdisjoint(FOUR_METHODS):
        raise refusals["lms"]
    results.source.notes += [
        with_cause(f"{method} could not be fitted to {NAMES[sex]}", why) for method, why in refusals.items()
    ]
    return curves


def _counted(results: Results, rows: pd.DataFrame, bands: pd.DataFrame) -> pd.DataFrame:
    """The present limits owe nothing to these children, so all of them count. By completed year."""
    ages = results.source.for_bands(rows.age, bands[["age_from", "age_to"]])
    limits = tables.band_limits(bands, ages)
    flags = inputs.flags(rows, limits)
    marks = pd.DataFrame({"n": ~flags.isna(), "below": flags == LOW, "above": flags == HIGH})
    counts = marks.groupby(pd.Index(rows.age // 1, name="year").astype(int)).sum().query("n > 0")
    return counts.join(able_to_flag(rows.age, limits))
