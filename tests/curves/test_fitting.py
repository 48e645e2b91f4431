"""The default fit on awkward simulated data, against the simulated truth."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from pedref import InputError, PedrefWarning, fit_curve

AGES = np.linspace(0.2, 17.8, 45)
LIMITS, Z = [0.025, 0.975], np.array([-1.959964, 1.959964])


def rising(level, sd):
    return lambda age, z: level * (1 + age / 18) * np.exp(sd * z)


def draw(truth, n=3000, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.uniform(0, 18, n)
    return age, truth(age, rng.normal(size=n))


def error(curve, truth):
    """The mean miss of the limits, in local SDs along the true distribution's own slope."""
    ages = AGES.clip(*curve.age_range)[:, None]
    slope = (truth(ages, Z + 0.01) - truth(ages, Z - 0.01)) / 0.02
    return np.mean(np.abs(curve.quantile(ages, LIMITS) - truth(ages, Z)) / slope)


SHAPES = {
    "neonatal fall": lambda age, z: (5 + 60 * np.exp(-age / 0.3)) * np.exp(0.25 * z),
    "pubertal cliff": lambda age, z: (300 - 220 * expit((age - 14) / 0.4)) * np.exp(0.2 * z),
    "base excess": lambda age, z: -4 * np.exp(-age / 3) + (1.8 + np.exp(-age)) * z,
    "skewed through zero": lambda age, z: rising(2, 0.5)(age, z) - 2,
    "heavy tails": lambda age, z: (30 + age) * np.exp(0.1 * np.sinh(0.8 * z)),
    "tiny numbers": rising(1e-12, 0.3),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_follows_awkward_shapes(shape):
    curve = fit_curve(*draw(SHAPES[shape]))
    assert curve.converged
    assert error(curve, SHAPES[shape]) < 0.12


REPORTS = {
    "coarse rounding": (rising(3, 0.15), lambda y: {"value": y.round()}, "rounding to steps of 1"),
    "rounded, then converted": (
        rising(3, 0.15),
        lambda y: {"value": (0.884 * (y / 0.884).round()).round(2)},
        "rounding",
    ),
    "zeros": (rising(0.8, 0.8), lambda y: {"value": y.round()}, "report it as <1"),
    "unmarked limit": (rising(1.3, 0.7), lambda y: {"value": y.clip(1).round(1)}, "report it as <1."),
    "half the limit": (rising(1.3, 0.7), lambda y: {"value": np.where(y < 1, 0.5, y)}, "report it as <1"),
    "marked below": (rising(1, 0.7), lambda y: {"value": y.clip(1), "below": y < 1}, "report it as <1"),
    "marked above": (rising(50, 0.3), lambda y: {"value": y.clip(0, 130), "above": y > 130}, "as >130"),
    "unmarked ceiling": (rising(50, 0.3), lambda y: {"value": y.clip(0, 130).round()}, "read as >1"),
}


@pytest.mark.parametrize("report", REPORTS)
def test_recovers_the_truth_behind_how_results_are_reported(report):
    truth, reported, note = REPORTS[report]
    age, value = draw(truth)
    curve = fit_curve(age, **reported(value))
    assert error(curve, truth) < 0.13
    assert note in repr(curve)
    assert np.isfinite(curve.zscore(age, reported(value)["value"])).all()


def test_real_counts_with_zeros_leave_the_right_share_in_each_tail():
    counts = pd.read_csv(Path(__file__).parents[2] / "data/cd4.csv")
    z = fit_curve(counts.age, counts.cd4).zscore(counts.age, counts.cd4)
    assert (counts.cd4 == 0).any()
    assert_allclose([np.mean(z < Z[0]), np.mean(z > Z[1])], 0.025, atol=0.013)


def test_whole_number_ages_are_completed_years_unless_said_to_be_exact():
    rng = np.random.default_rng(0)
    age, truth = rng.integers(0, 19, 2000), rising(40, 0.2)
    curve = fit_curve(age, truth(age + rng.random(2000), rng.normal(size=2000)))
    exact = fit_curve(age, truth(age, rng.normal(size=2000)), exact_ages=True)
    assert max(error(curve, truth), error(exact, truth)) < 0.08
    # Completed years say nothing of the first weeks.
    assert all(last < 0.5 for _, last in curve.thin_ages) and curve.covers([0, 18.99]).all()
    assert "completed years" in repr(curve) and "completed years" not in repr(exact)


@pytest.mark.parametrize(("n", "allowed"), [(150, 0.3), (60_000, 0.02)])
def test_small_and_large_samples(n, allowed):
    assert error(fit_curve(*draw(rising(40, 0.3), n)), rising(40, 0.3)) < allowed


@pytest.mark.parametrize("n", [150, 2000])
@pytest.mark.parametrize("factor", [100, 0.01])
@pytest.mark.parametrize("pick", [np.argmin, np.argmax, lambda age: 7], ids=["youngest", "oldest", "any"])
def test_a_slipped_decimal_is_reported_and_changes_nothing(n, factor, pick):
    age, value = draw(SHAPES["pubertal cliff"], n)
    row = pick(age)
    without = fit_curve(np.delete(age, row), np.delete(value, row))
    value[row] *= factor
    with pytest.warns(PedrefWarning, match=f"position {row}"):
        curve = fit_curve(age, value)
    assert curve.outliers == (row,)
    assert (curve.n, sum(curve.left_out.values())) == (n - 1, 1)
    assert_allclose(curve.table(), without.table())


def test_codes_for_missing_results_are_reported():
    age, value = draw(rising(200, 0.25), 1000)
    value[:32] = [-1, 0, *[9999999] * 30]
    with pytest.warns(PedrefWarning, match="Left out 32"):
        assert fit_curve(age, value).outliers == tuple(range(32))


def test_screening_can_be_turned_off():
    age, value = draw(rising(200, 0.25), 500)
    value[3] *= 100
    assert fit_curve(age, value, screen=False).n == 500


def test_bands_cover_the_truth_nine_times_in_ten():
    truth, covered = SHAPES["pubertal cliff"], []
    for seed in range(30):
        curve = fit_curve(*draw(truth, 1000, seed), age_range=(0, 18), screen=False)
        for probability, z in zip(LIMITS, Z, strict=True):
            low, high = curve.band(AGES, probability)
            covered.append((low < truth(AGES, z)) & (truth(AGES, z) < high))
    assert 0.85 < np.mean(covered) < 0.95


def test_a_gap_in_the_ages_and_a_stretched_range_are_reported():
    age, value = draw(rising(40, 0.2))
    kept = (age < 6) | (age > 9)
    newborn, gap, beyond = fit_curve(age[kept], value[kept], age_range=(0, 20)).thin_ages
    assert newborn[0] == 0 and newborn[1] < 0.25
    assert_allclose([gap, beyond], [(6.5, 8.5), (18, 20)], atol=0.2)


def test_range_is_rounded_outward_but_not_back_to_birth():
    age, value = draw(rising(40, 0.2))
    assert fit_curve(age, value).age_range == (0, 18)
    assert 0.2 <= fit_curve(age + 0.25, value).age_range[0] <= 0.25 + age.min()


@settings(derandomize=True, max_examples=8, deadline=None)
@given(seed=st.integers(0, 1000), unit=st.floats(1e-3, 1e3))
def test_order_and_unit_do_not_matter_and_centiles_never_cross(seed, unit):
    age, value = draw(SHAPES["heavy tails"], 300, seed)
    probabilities = np.linspace(0.001, 0.999, 15)
    curve, other = fit_curve(age, value, screen=False), fit_curve(age[::-1], unit * value[::-1], screen=False)
    ages = AGES.clip(*curve.age_range)
    assert_allclose(
        unit * curve.quantile(ages, probabilities), other.quantile(ages, probabilities), rtol=1e-4
    )
    assert (np.diff(curve.quantile(ages, probabilities)) > 0).all()


def test_every_missing_row_is_counted_and_the_input_is_untouched():
    age, value = (pd.Series(column, dtype="Float64") for column in draw(rising(40, 0.2), 300))
    age[:2], value[1:5] = pd.NA, pd.NA
    before = value.copy()
    curve = fit_curve(age, value, age_range=(0, 17))
    assert curve.n + sum(curve.left_out.values()) == 300
    assert (curve.left_out["with no age"], curve.left_out["with no value"]) == (2, 3)
    pd.testing.assert_series_equal(value, before)


AGE, VALUE = draw(rising(40, 0.2), 100)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"age": AGE * 365}, "in years"),
        ({"age": AGE - 1}, "count from birth"),
        ({"age": AGE[1:]}, "Lengths differ"),
        ({"age": AGE[:9], "value": VALUE[:9]}, "at least 30"),
        ({"age": [], "value": []}, "at least 30"),
        ({"value": ["<5", *VALUE[1:]]}, "'<5'"),
        ({"value": [np.inf, *VALUE[1:]]}, "inf at position 0"),
        ({"value": np.ones(100)}, "1 different values"),
        ({"below": np.ones(100, bool)}, "0 measured"),
        ({"below": VALUE < 50, "above": VALUE < 50}, "both True"),
        ({"weights": -np.ones(100)}, "cannot be negative"),
        ({"age_range": (5, 1)}, "youngest, oldest"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        fit_curve(**{"age": AGE, "value": VALUE} | arguments)


@pytest.mark.parametrize("method", ["auto", "lms", "bcpe", "bct"])
def test_ages_with_nothing_measurable_do_not_send_the_fit_astray(method):
    for seed in range(6):
        age, value = draw(SHAPES["pubertal cliff"], 150, seed)
        curve = fit_curve(age, value.clip(250), below=value < 250, method=method)
        assert curve.converged
        assert_allclose(curve.quantile(6, 0.975), 444, rtol=0.2)
        assert curve.quantile(17, 0.975) < 330


def test_results_with_no_trend_do_not_bend_at_birth():
    curves = [
        fit_curve(*draw(lambda age, z: np.exp(z / 2), 1500, seed), age_range=(0, 18)) for seed in range(10)
    ]
    assert np.mean([abs(2 * np.log(curve.quantile(0, 0.975)) - Z[1]) for curve in curves]) < 0.17


def test_zeros_at_ages_where_no_result_is_low_are_placeholders():
    age, value = draw(SHAPES["pubertal cliff"])
    value[::25] = 0
    with pytest.warns(PedrefWarning, match="Left out 120"):
        assert error(fit_curve(age, value), SHAPES["pubertal cliff"]) < 0.12


def test_midpoints_of_whole_years_support_all_but_the_first_weeks():
    age, value = draw(rising(40, 0.2))
    ((first, last),) = fit_curve(age // 1 + 0.5, value, age_range=(0, 18 - 1e-6)).thin_ages
    assert first == 0 and last < 0.25


@pytest.mark.parametrize("method", ["lms", "bcpe"])
def test_a_named_familys_bands_hold_in_small_samples(method):
    truth, covered = SHAPES["pubertal cliff"], []
    for seed in range(60):
        curve = fit_curve(*draw(truth, 150, seed), method=method, age_range=(0, 18))
        for probability, z in zip(LIMITS, Z, strict=True):
            low, high = curve.band(AGES, probability)
            covered.append((low < truth(AGES, z)) & (truth(AGES, z) < high))
    assert 0.86 < np.mean(covered) < 0.96
