from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import binom

from pedref import Finding, InputError, Interval, Verdict, direct_interval, verify
from pedref.comparison.verification import twenty_sample_acceptance
from pedref.curves import step_curve
from pedref.curves.scoring import out_of_range

LIMITS = Interval(lower=10, upper=20)
STEPS = step_curve([1, 5, 12], lower=[10, 30], upper=[20, 60])


def results(below, above, n=20):
    return np.repeat([5.0, 25, 15], [below, above, n - below - above])


@pytest.mark.parametrize("outside", range(21))
def test_twenty_results_follow_the_rule_however_they_split(outside):
    expected = "accepted" if outside <= 2 else "inconclusive" if outside <= 4 else "rejected"
    for below in {0, outside // 2, outside}:
        values = results(below, outside - below)
        assert verify(LIMITS, values).verdict == expected
        assert verify(LIMITS, values, second_round=True).verdict == (
            "accepted" if outside <= 2 else "rejected"
        )
    assert verify(Interval(upper=20), results(0, outside)).verdict == expected


def test_power_matches_the_published_figure_and_the_rule_itself():
    # Beck and others (2025): 29.3% of 80% intervals pass.
    assert twenty_sample_acceptance(0.2) == pytest.approx(0.293, abs=5e-4)
    passes = sum(binom.pmf(k, 20, 0.1) * verify(LIMITS, results(0, k)).accepted for k in range(21))
    assert twenty_sample_acceptance(0.1, rounds=1) == pytest.approx(passes)


@pytest.mark.parametrize(
    ("below", "above", "n", "verdict"),
    [
        (3, 3, 120, "accepted"),
        (0, 11, 120, "inconclusive"),
        (0, 0, 120, "inconclusive"),
        (0, 0, 400, "rejected"),
        (0, 80, 1000, "rejected"),
        (3000, 3000, 100_000, "accepted"),
    ],
)
def test_larger_samples_judge_each_tail_and_the_width(below, above, n, verdict):
    assert verify(LIMITS, results(below, above, n)).verdict == verdict


@pytest.mark.parametrize("n", [40, 120, 500])
def test_true_limits_are_usually_accepted(n):
    counts = np.random.default_rng(0).multinomial(n, [0.025, 0.025, 0.95], 200)
    assert np.mean([verify(LIMITS, results(below, above, n)).accepted for below, above, _ in counts]) > 0.9


def test_a_curve_judges_each_child_at_its_age_and_counts_the_rest():
    values = [15] * 10 + [45] * 9 + [15, 15, 15, np.nan]
    ages = [2] * 10 + [8] * 10 + [30, np.nan, 2]
    verdict = verify(STEPS, values, ages=ages, exact_ages=True)
    assert verdict and (verdict.n, verdict.outside) == (20, (19,))
    assert verdict.left_out == {"with no value": 1, "with no age": 1, "outside the curve's ages": 1}
    assert "aged 2 to 8 years" in repr(verdict)


def test_results_at_a_limit_are_inside_unless_censored():
    values, first = np.r_[10, 20, results(0, 0, 18)], np.arange(20) == 0
    assert verify(LIMITS, values).outside == ()
    assert verify(LIMITS, values, below=first).outside == (0,)
    assert verify(Interval(lower="<10", upper=20), values, below=first).outside == ()
    unsure = verify(Interval(lower=5, upper=20), values, below=first)
    assert unsure.outside == () and "could lie on either side" in repr(unsure)


def test_a_curve_s_unmeasurable_limits_expect_nobody():
    verdict = verify(
        replace(STEPS, measuring_range=(12, None)),
        [12] * 10 + [45] * 10,
        ages=[2] * 10 + [8] * 10,
        below=np.arange(20) < 10,
    )
    assert verdict.accepted and verdict.evidence.loc["below", "expected"] == 1.25


def test_margins_match_the_example_in_refiner_s_vignette():
    limits = Interval(lower=10.31, upper=29.9)
    evidence = verify(limits, limits, power=1).evidence
    np.testing.assert_allclose(
        evidence[["stated_low", "stated_high"]], [[8.31, 12.3], [27.9, 31.9]], atol=0.02
    )


@pytest.mark.parametrize(
    ("shift", "verdict"),
    [(0.39, "accepted"), (0.41, "inconclusive"), (0.79, "inconclusive"), (0.82, "rejected")],
)
def test_margins_are_four_tenths_of_an_sd(shift, verdict):
    low, high = np.exp(0.3 * ndtri([0.025, 0.975]))
    factor = np.exp(0.3 * shift)
    assert (
        verify(Interval(lower=low, upper=high), Interval(lower=low * factor, upper=high * factor)).verdict
        == verdict
    )
    assert (
        verify(Interval(lower=-1.96, upper=1.96), Interval(lower=shift - 1.96, upper=shift + 1.96)).verdict
        == verdict
    )


@pytest.mark.parametrize(
    ("stated", "local", "verdict"),
    [
        ((0.01, 5), (0.01, 20), "rejected"),
        ((0.1, 10), (0.1, 22), "rejected"),
        ((1.5, 114), (2.5, 114), "accepted"),
    ],
)
def test_very_skewed_limits_get_refiner_s_verdicts(stated, local, verdict):
    found = verify(*(Interval(lower=lower, upper=upper) for lower, upper in (stated, local)))
    assert found.verdict == verdict
    upper = found.evidence.loc["upper"]
    assert upper.stated_high - upper.stated_low == pytest.approx(0.75 * (stated[1] - stated[0]), rel=0.01)


@pytest.mark.parametrize(
    "result",
    [lambda z: 50 + 20 * z, lambda z: (5 + z) ** 2, lambda z: np.exp(z / 2), lambda z: 9 + np.exp(z / 2)],
)
def test_margins_are_on_the_local_model_s_own_scale(result):
    z = ndtri([0.025, 0.5, 0.975])
    local = Interval(**dict(zip(("lower", "median", "upper"), result(z), strict=True)))
    evidence = verify(Interval(lower=local.lower, upper=local.upper), local).evidence
    np.testing.assert_allclose(evidence.stated_high, result(z[::2] + 0.401), rtol=0.004)


def test_margins_reject_an_interval_that_is_too_wide():
    assert not verify(Interval(lower=5, upper=40), LIMITS)


def test_margins_for_one_limit_and_for_curves():
    assert verify(Interval(upper=5), Interval(upper=5.5), median=1).accepted
    assert not verify(Interval(upper=5), Interval(upper=5.5), median=4.5).accepted
    local = step_curve([0, 5, 10], lower=[10, 30], upper=[20, 90])
    margins = verify(STEPS, local, ages=[2, 8]).evidence["margins"]
    assert list(margins) == ["agree", "agree", "agree", "apart"]
    assert verify(STEPS, local).evidence.index[[0, -1]].tolist() == [(3, "lower"), (7.5, "upper")]


@pytest.mark.parametrize(
    ("subject", "values", "options", "message"),
    [
        ((10, 20), results(0, 0), {}, "is a tuple"),
        (LIMITS, results(0, 0, 19), {}, "19 usable"),
        (STEPS, results(0, 0), {}, "ages="),
        (STEPS, results(0, 0), {"ages": [40] * 20}, "20 outside the curve's ages"),
        (LIMITS, LIMITS, {"ages": [4] * 20}, "ages does not apply"),
        (LIMITS, results(0, 0), {"power": 0}, "power does not apply"),
        (LIMITS, STEPS, {}, "Interval with an Interval"),
        (LIMITS, replace(LIMITS, converged=False), {}, "did not converge"),
        (LIMITS, replace(LIMITS, coverage=0.9), {}, "coverage=0.95"),
        (Interval(upper=5), Interval(upper=6), {}, "median="),
        (Interval(upper=5), Interval(upper=6), {"median": 7}, "inner side"),
        (Interval(lower=0, upper=5), LIMITS, {"power": 0}, "above zero"),
    ],
)
def test_bad_input(subject, values, options, message):
    with pytest.raises(InputError, match=message):
        verify(subject, values, **options)


def test_a_lower_limit_of_zero_is_not_faulted_for_flagging_nobody():
    results = np.random.default_rng(0).lognormal(0, 0.5, 3000)
    assert verify(Interval(lower=0, upper=2.66), results).accepted
    assert verify(Interval(lower=0, upper=1.5), results).verdict == "rejected"
    assert verify(Interval(lower=0.01, upper=2.66), results).verdict == "rejected"


def test_rounded_results_on_a_limit_do_not_make_it_too_wide():
    sodium = np.random.default_rng(0).normal(140, 1.3, 5000).round()
    assert verify(Interval(lower=137, upper=143), sodium).accepted
    assert verify(Interval(lower=135, upper=145), sodium).verdict == "rejected"


def test_limits_beyond_the_measuring_range_neither_flag_nor_disagree():
    ages = np.linspace(1, 10, 100)
    stated, local = (
        replace(step_curve([1, 10], lower=[lower], upper=[5]), measuring_range=(0.3, None))
        for lower in (0.2, 0.05)
    )
    assert out_of_range(stated, ages, np.resize([0, 1], 100)).below == 0
    assert set(verify(stated, local).evidence.index.get_level_values("limit")) == {"upper"}


def simulated_children(n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, 18, n), rng.normal(size=n)


def test_limits_that_flag_five_percent_overall_can_fail_at_every_age():
    age, z = simulated_children(600)
    value = (60 - 1.5 * age) * np.exp(0.1 * z)
    pooled = Interval(lower=np.quantile(value, 0.025), upper=np.quantile(value, 0.975))
    assert verify(pooled, value).accepted
    assert "SD with age" in verify(pooled, value, ages=age).reason
    assert verify(pooled, value, ages=age).verdict == "rejected"


def test_limits_shared_by_unlike_sexes_fail():
    boys, z = np.arange(400) % 2 == 0, simulated_children(400)[1]
    value = 100 + 10 * z + 18 * boys
    pooled = Interval(lower=np.quantile(value, 0.025), upper=np.quantile(value, 0.975))
    assert "SD with sex" in verify(pooled, value, sex=np.where(boys, "M", "F")).reason


@pytest.mark.parametrize(("side", "factor"), [("upper", 10), ("upper", 0.8), ("lower", 0.1)])
def test_one_wrong_band_is_named(side, factor):
    age, z = simulated_children(300)
    limits = {"lower": np.full(6, 100 * np.exp(-0.196)), "upper": np.full(6, 100 * np.exp(0.196))}
    limits[side][4] *= factor
    check = verify(step_curve(np.arange(0, 19, 3), **limits), 100 * np.exp(0.1 * z), ages=age)
    assert check.verdict == "rejected" and "at 12 to 15 years" in check.reason
    assert check.bands.query("decision != 'accepted'").age_from.tolist() == [12]


def test_many_right_bands_are_not_rejected_for_being_many():
    right = step_curve(
        np.linspace(0, 18, 25), lower=np.full(24, np.exp(-0.98)), upper=np.full(24, np.exp(0.98))
    )
    samples = (simulated_children(900, seed) for seed in range(25))
    assert sum(verify(right, np.exp(z / 2), ages=age).accepted for age, z in samples) >= 23


def test_an_unreliable_estimate_decides_nothing():
    local = replace(LIMITS, verdict=Verdict((Finding("ill share", "unreliable", (), {"size": 0.6}),)))
    assert (
        verify(LIMITS, local).verdict == verify(Interval(lower=1, upper=5), local).verdict == "inconclusive"
    )


@pytest.mark.parametrize("lower", [None, 0])
def test_an_upper_limit_is_judged_by_the_estimates_own_median(lower):
    results = np.random.default_rng(0).lognormal(np.log(18), 0.36, 5000)
    local = direct_interval(results, side="upper" if lower is None else "both")
    verdicts = [
        verify(Interval(lower=lower, upper=times * local.upper), local).verdict for times in (1.05, 1.6, 0.4)
    ]
    assert verdicts == ["accepted", "rejected", "rejected"]


def test_one_unit_in_two_spellings_is_one_unit():
    assert verify(replace(STEPS, unit="µmol/l"), replace(STEPS, unit="umol/L")).accepted
    with pytest.raises(InputError, match="Convert one"):
        verify(replace(STEPS, unit="mg/dL"), replace(STEPS, unit="umol/L"))
