"""Checks that every subject shares, tried through the public functions."""

import numpy as np
import pandas as pd
import pytest

import pedref
from pedref.comparison import analytical_errors, bland_altman
from pedref.curves import cdc_curve
from pedref.curves.scoring import out_of_range
from pedref.curves.validation import validate_curves
from pedref.inputs import as_floats
from pedref.intervals import clean_reference, partition

AGE = pd.Series(np.random.default_rng(0).uniform(3, 18, 200))
VALUE = (15 + AGE / 3) * np.random.default_rng(1).lognormal(0, 0.1, 200)
BMI = cdc_curve("bmi", "F")


@pytest.mark.parametrize(
    "call",
    [
        pedref.fit_curve,
        pedref.compare_methods,
        clean_reference,
        partition,
        validate_curves,
        BMI.zscore,
        lambda age, value: out_of_range(BMI, age, value),
        lambda age, value: pedref.verify(BMI, value, ages=age),
        lambda age, value: pedref.direct_interval(value, below=age < 4),
    ],
)
def test_columns_sorted_apart_are_refused(call):
    with pytest.raises(pedref.InputError, match="different order"):
        call(AGE, VALUE.sort_values())


def test_columns_with_unrelated_labels_pair_by_position():
    moved = VALUE.set_axis(range(500, 700))
    np.testing.assert_array_equal(BMI.zscore(AGE, moved), BMI.zscore(AGE, VALUE))


@pytest.mark.parametrize("dtype", ["string", object])
def test_a_blank_in_a_mask_marks_nothing(dtype):
    text = pd.Series(["<15"] * 20 + [None] + ["20"] * 179, dtype=dtype)
    values = np.r_[[15] * 20, np.nan, np.linspace(16, 30, 179)]
    assert f"{pedref.direct_interval(values, below=text.str.startswith('<')).lower:g}" == "<15"


def test_single_precision_results_on_a_limit_are_inside():
    results = np.array([2.1, 2.7, 2.4, 2.4] * 5, dtype=np.float32)
    assert pedref.verify(pedref.Interval(lower=2.1, upper=2.7), results).outside == ()


def test_single_precision_loses_nothing():
    single = np.float32([0, np.nan, 1e-30, -3e30, *VALUE])
    np.testing.assert_array_equal(as_floats("values", single).astype(np.float32), single)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("rng", lambda: pedref.direct_interval(VALUE, method="robust", rng="seed")),
        ("power", lambda: pedref.direct_interval(VALUE, method="parametric", power="log")),
        ("power", lambda: pedref.direct_interval(VALUE, power="log")),
        ("sex", lambda: pedref.fit_curve(AGE, VALUE, sex=["M", "F"] * 100)),
        ("tolerance", lambda: BMI.steps(tolerance="wide")),
        ("decimals", lambda: BMI.steps(decimals=0.1)),
    ],
)
def test_an_option_of_the_wrong_kind_is_named(name, call):
    with pytest.raises(pedref.InputError, match=name):
        call()


@pytest.mark.parametrize("call", [pedref.fit_curve, clean_reference, partition])
def test_ages_in_days_are_refused(call):
    with pytest.raises(pedref.InputError, match="give ages in years"):
        call(365 * AGE, VALUE)


@pytest.mark.parametrize("call", [clean_reference, partition])
def test_a_blank_sex_is_missing_and_padding_is_ignored(call):
    result = call(AGE, VALUE, sex=["M", "F", "M ", " "] * 50)
    assert (result.n, sum(result.left_out.values())) == (150, 50)


@pytest.mark.parametrize("call", [pedref.compare_methods, bland_altman, analytical_errors])
def test_every_comparison_accounts_for_its_rows(call):
    result = call(VALUE, (VALUE + AGE / 20).mask(AGE.index < 3))
    assert (result.n, sum(result.left_out.values())) == (197, 3)
