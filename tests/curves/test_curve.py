"""One contract for every kind of curve."""

import json
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm

from pedref import Axis, InputError, PedrefWarning, fit_curve, load_curve
from pedref.curves import GridCurve, cdc_curve, step_curve

SAVED = Path(__file__).parents[1] / "reference" / "saved"
RNG = np.random.default_rng(5)
AGE = RNG.uniform(2, 18, 800)
VALUE = (20 + 3 * AGE) * RNG.lognormal(0, 0.2, 800)
CENTILES = np.array([[10.0, 20, 35], [20, 40, 70], [30, 50, 80]])
CURVES = {
    "fitted": fit_curve(AGE, VALUE, method="bct", analyte="<b>x</b>", unit="µmol/L", sex="F"),
    "negative": fit_curve(AGE, VALUE - 50, method="lms"),
    "timing": fit_curve(AGE, VALUE * (1 + 4 * expit(2 * (AGE - RNG.normal(12, 1, 800)))), method="timing"),
    "by weight": fit_curve(AGE, VALUE, axis=Axis("weight", "kg")),
    "published": cdc_curve("bmi", "M"),
    "steps": step_curve([2, 9, 18], lower=[3, 5], upper=[8, 12]),
    "grid": GridCurve(
        age_range=(2, 18),
        method="windows",
        ages=np.array([2.0, 10, 18]),
        probabilities=np.array([0.025, 0.5, 0.975]),
        centiles=CENTILES,
        standard_errors=CENTILES / 10,
    ),
}
AGES, LIMITS = np.linspace(2.5, 17.5, 9), [0.025, 0.975]
each_curve = pytest.mark.parametrize("curve", CURVES.values(), ids=CURVES)


@each_curve
def test_zscore_undoes_quantile(curve):
    limits = curve.quantile(AGES, LIMITS)
    assert limits.shape == (9, 2)
    for probability, limit in zip(LIMITS, limits.T, strict=True):
        assert_allclose(curve.zscore(AGES, limit), norm.ppf(probability))
    assert np.isnan(curve.zscore(5, [np.nan])).all()


@each_curve
def test_refuses_what_it_cannot_answer(curve):
    assert curve.covers([1, 5, 25, np.nan]).tolist() == [False, True, False, False]
    for call in (curve.quantile, curve.zscore, curve.band):
        with pytest.raises(InputError, match="outside this curve"):
            call([5, 25], 0.975)
    with pytest.raises(InputError, match="between 0 and 1"):
        curve.quantile(5, 97.5)


@each_curve
def test_saves_and_loads_whole(curve, tmp_path):
    curve = curve.rescaled(1, 2, covariance=[[0.2, -0.01], [-0.01, 0.001]])
    curve.save(tmp_path / "curve.json")
    loaded = load_curve(tmp_path / "curve.json")
    assert repr(loaded) == repr(curve)
    assert_allclose(loaded.band(AGES, 0.975), curve.band(AGES, 0.975), rtol=1e-12)
    assert [path.name for path in tmp_path.iterdir()] == ["curve.json"]


def test_a_saved_curve_holds_no_child(tmp_path):
    value = np.r_[VALUE[0] * 100, VALUE[1:].clip(25)]
    with pytest.warns(PedrefWarning):
        fit_curve(AGE, value).save(tmp_path / "curve.json")
    numbers = []
    record = json.loads(
        (tmp_path / "curve.json").read_text(), parse_float=lambda text: numbers.append(float(text))
    )
    assert "outliers" not in record
    assert not np.isin(np.round(numbers, 7), np.r_[AGE, value[value > 25]].round(7)).any()


@pytest.mark.parametrize("name", ["distribution", "grid"])
def test_files_of_every_format_still_open(name):
    curve, expected = load_curve(SAVED / f"{name}-1.json"), pd.read_csv(SAVED / f"{name}-1.csv")
    assert_allclose(curve.quantile(expected.age, 0.975)[:, 0], expected.upper)
    assert_allclose(curve.band(expected.age, 0.975), [expected.low, expected.high], rtol=1e-6)
    assert curve.verdict.grade == "unchecked"
    again = load_curve(SAVED / f"{name}-2.json")
    assert_allclose(again.band(expected.age, 0.975), [expected.low, expected.high], rtol=1e-6)
    assert [finding.kind for finding in again.verdict.findings] == ["left out", "few children"]
    saved = set(json.loads((SAVED / f"{name}-2.json").read_text()))
    assert {field.name for field in fields(curve)} - saved == {"outliers"}, "a new field needs a new version"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "not a usable curve"),
        (lambda text: "[1, 2]", "not written by Curve.save"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "upgrade pedref"),
        (lambda text: text.replace('"family"', '"kin"'), "lacks 'family'"),
        (lambda text: text.replace('"coefficients": [', '"coefficients": [1, '), "do not match"),
    ],
)
def test_damaged_files_are_refused(damage, message, tmp_path):
    (tmp_path / "curve.json").write_text(damage((SAVED / "distribution-1.json").read_text()))
    with pytest.raises(InputError, match=message):
        load_curve(tmp_path / "curve.json")


@each_curve
def test_rescaling_moves_centiles_and_carries_its_uncertainty(curve):
    covariance = np.array([[0.5, -0.004], [-0.004, 0.0001]])
    moved, upper = (
        curve.rescaled(-3, 1.1, covariance=covariance).rescaled(1, 2),
        curve.quantile(10, 0.975).item(),
    )
    assert moved.quantile(10, 0.975).item() == pytest.approx(1 + 2 * (-3 + 1.1 * upper))
    certain = replace(
        moved, **{name: None for name in ("covariance", "standard_errors") if hasattr(moved, name)}
    )
    width = 2 * 2 * norm.ppf(0.95) * np.sqrt([1, upper] @ covariance @ [1, upper])
    assert np.ptp(certain.band(10, 0.975)) == pytest.approx(width)


@pytest.mark.parametrize("tolerance", [0.1, 0.4])
def test_steps_tile_the_days_and_keep_within_tolerance(tolerance):
    curve = CURVES["fitted"]
    steps = curve.steps(tolerance=tolerance, decimals=1)
    assert steps.from_day.tolist()[1:] == steps.to_day.tolist()[:-1]
    assert (steps.from_day.iloc[0], steps.to_day.iloc[-1]) == (730, 6575)
    daily = steps.loc[steps.index.repeat(steps.to_day - steps.from_day)]
    ages = (np.arange(730, 6575) / 365.25).clip(2)
    z = np.array([curve.zscore(ages, daily.lower), curve.zscore(ages, daily.upper)]).T
    assert 0.9 * tolerance < np.abs(z - norm.ppf(LIMITS)).max() <= tolerance + 1e-6
    unrounded = np.abs(norm.cdf(z) - LIMITS).sum(axis=1).mean()
    assert daily.misflagged.mean() == pytest.approx(unrounded, rel=0.02)


def test_steps_of_a_step_curve_are_its_own():
    assert CURVES["steps"].steps(tolerance=0.05)[["lower", "upper"]].round(9).to_numpy().tolist() == [
        [3, 8],
        [5, 12],
    ]


def test_a_grid_answers_only_for_what_it_holds():
    grid = CURVES["grid"]
    assert grid.quantile(6, 0.5).item() == 30
    with pytest.raises(InputError, match="answers only for"):
        grid.quantile(6, 0.9)
    with pytest.warns(PedrefWarning, match="2 values"):
        assert grid.zscore(2, [9, 20, 36]).tolist() == [-np.inf, 0, np.inf]
    with pytest.raises(InputError, match="must not cross"):
        replace(grid, centiles=CENTILES[:, ::-1])


def test_labels_stay_text_in_a_notebook():
    assert "&lt;b&gt;x" in CURVES["fitted"]._repr_html_()


def test_a_verdict_in_the_notes_of_format_1_becomes_data():
    curve = load_curve(SAVED / "indirect-1.json")
    assert curve.verdict.grade == "unreliable" and "no dominant healthy peak" in curve.verdict.reasons[0]
    assert curve.transferred and repr(curve).count("Verdict:") == 1


def test_a_saved_timing_curve_still_opens():
    curve, expected = load_curve(SAVED / "timing-2.json"), pd.read_csv(SAVED / "timing-2.csv")
    assert_allclose(curve.quantile(expected.age, 0.975)[:, 0], expected.upper, rtol=1e-6)
    assert_allclose(curve.band(expected.age, 0.975), [expected.low, expected.high], rtol=1e-5)
    saved = set(json.loads((SAVED / "timing-2.json").read_text()))
    assert {field.name for field in fields(curve)} - saved == {"outliers"}, "a new field needs a new version"
