"""The timing model, against the truth of simulated boys."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, ndtri

from pedref import Axis, InputError, compare_methods, fit_curve, load_curve, transfer, verify
from pedref.curves import TimingCurve
from pedref.curves.diagnostics import q_statistics, residuals
from pedref.curves.fit import solver, timing
from pedref.curves.fit.penalised import best_candidate
from pedref.curves.fit.timing_likelihood import TimingLikelihood
from pedref.distributions.delays import Delays
from pedref.measurements import measure
from pedref.simulate import TrueTestosterone
from pedref.simulate import testosterone_boys as boys_of

LIMITS, Z = [0.025, 0.975], ndtri([0.025, 0.975])
AGES, TRUTH, BOYS = np.linspace(6.5, 18.5, 25), TrueTestosterone(), boys_of(3000)
CURVE = fit_curve(BOYS.age, BOYS.testosterone, below=BOYS.below)
quick = settings(max_examples=40, deadline=None, derandomize=True)


def misses(curve, truth=TRUTH):
    """How far each limit's true z-score is from the intended one."""
    return np.abs([truth.zscore(AGES, limit) for limit in curve.quantile(AGES, LIMITS).T] - Z[:, None])


def shifted(course, n=2000, seed=0, ages=(6, 19), noise=0.2):
    rng = np.random.default_rng(seed)
    age = rng.uniform(*ages, n)
    return age, np.exp(course(age - rng.normal(12, 1.1, n)) + rng.normal(0, noise, n))


def test_auto_takes_the_timing_model_where_one_peak_fails():
    assert isinstance(CURVE, TimingCurve) and CURVE.verdict.grade == "sound"
    assert misses(CURVE).mean() < 0.1 and misses(CURVE).max() < 0.3
    assert misses(fit_curve(BOYS.age, BOYS.testosterone, below=BOYS.below, method="bct")).max() > 0.8


@pytest.mark.parametrize("spread", [0.7, 1.1, 1.6])
def test_the_spread_of_timing_is_recovered(spread):
    boys = boys_of(2000, timing_sd=spread, rng=1)
    curve = fit_curve(boys.age, boys.testosterone, below=boys.below)
    low, high = curve.timing_interval(0.99)
    assert low < spread < high < 1.5 * low
    assert_allclose(curve.course([9, 12, 16], 1), TRUTH.course([9, 12, 16], 1), rtol=0.2)


@pytest.mark.parametrize(
    "course",
    [
        lambda since: 5 - 2 * expit(2 * since),
        lambda since: 5 + 0.8 * np.exp(-(since**2) / 2) - 1.2 * expit(2 * since - 4),
    ],
    ids=["fall", "peak"],
)
def test_falls_and_peaks(course):
    curve, (age, value) = fit_curve(*shifted(course)), shifted(course, 100_000, seed=1)
    assert curve.method == "timing"
    flags = curve.flag(age.clip(*curve.age_range), value)
    for side in ("low", "high"):
        rates = (
            np.bincount((age // 2).astype(int), flags == side)[3:9] / np.bincount((age // 2).astype(int))[3:9]
        )
        assert np.all((rates > 0.012) & (rates < 0.045))


def test_results_below_a_limit_and_coarse_rounding():
    censored = fit_curve(BOYS.age, BOYS.testosterone.clip(lower=10), below=BOYS.testosterone < 10)
    assert censored.method == "timing" and misses(censored)[1, AGES > 10].max() < 0.3
    assert repr(censored.limits(8).cells()[0, 0]) == "<10.0"
    rounded = fit_curve(BOYS.age, (BOYS.testosterone / 3).round())
    assert rounded.verdict.grade == "sound"
    assert misses(rounded.rescaled(0, 3))[1].max() < 0.35


def test_bands_cover_the_truth_nine_times_in_ten():
    truth, covered = TRUTH.quantile(AGES, LIMITS), []
    for seed in range(25):
        boys = boys_of(800, rng=100 + seed)
        curve = fit_curve(boys.age, boys.testosterone, below=boys.below)
        for probability, limit in zip(LIMITS, truth.T, strict=True):
            low, high = curve.band(AGES, probability)
            covered.append((low < limit) & (limit < high))
    assert 0.85 < np.mean(covered) < 0.96


@pytest.mark.parametrize("seed", range(4))
def test_auto_leaves_ordinary_data_to_the_families(seed):
    rng = np.random.default_rng(seed)
    age = rng.uniform(1, 18, 1000)
    assert fit_curve(age, (30 + 40 * expit(age - 13)) * rng.lognormal(0, 0.15, 1000)).method != "timing"


def test_a_flat_analyte_says_that_it_shows_no_timing():
    assert "say little about timing" in repr(fit_curve(*shifted(np.zeros_like, 500), method="timing"))
    assert "say little about timing" not in repr(CURVE)


def test_a_few_babies_do_not_stall_the_fit(monkeypatch):
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 25)
    for seed in range(6):
        age, value = shifted(lambda since: 5 - 1.5 * expit(2 * since), 300, seed, ages=(0, 19), noise=0.1)
        assert fit_curve(age, value, method="timing").converged


def test_mixed_units_are_noticed_and_mid_puberty_is_not_taken_for_them():
    age, value = shifted(lambda since: 1 + 4.5 * expit(2.5 * since), 1500)
    assert fit_curve(age, value).verdict.grade == "sound"
    mixed = fit_curve(age, np.where(np.arange(1500) % 12, value, 3.47 * value))
    assert "two peaks" in [finding.kind for finding in mixed.verdict.findings]


def test_it_is_a_full_curve(tmp_path):
    assert list(CURVE.table())[:5] == ["P2.5", "P10", "P50", "P90", "P97.5"] and 11 in CURVE.table().index
    scores = residuals(CURVE, BOYS.age, BOYS.testosterone, below=BOYS.below)
    assert q_statistics(scores).tests.p.min() > 0.005
    assert CURVE.steps(tolerance=0.25).distance.max() <= 0.25 + 1e-6
    new = boys_of(400, rng=7)
    assert verify(CURVE, new.testosterone, ages=new.age, below=new.below).verdict == "accepted"
    old = np.geomspace(0.5, 1500, 80)
    line = compare_methods(old, 1.2 * old * np.random.default_rng(0).normal(1, 0.01, 80))
    moved = transfer(CURVE, line)
    assert_allclose(moved.quantile(AGES, 0.975), 1.2 * CURVE.quantile(AGES, 0.975), rtol=0.02)
    moved.save(tmp_path / "curve.json")
    assert repr(load_curve(tmp_path / "curve.json")) == repr(moved)
    assert np.isin(json.loads((tmp_path / "curve.json").read_text())["stations"], BOYS.age).sum() == 0


def test_bands_stay_finite_far_beyond_the_children():
    curve = fit_curve(BOYS.age, BOYS.testosterone, below=BOYS.below, age_range=(0, 25))
    assert np.isfinite(curve.band([0, 1, 25], 0.975)).all() and curve.verdict.marks(1)


def test_refusals_name_their_cause():
    with pytest.raises(InputError, match="between 7 and 18"):
        fit_curve(BOYS.age / 3, BOYS.testosterone, method="timing")
    with pytest.raises(InputError, match="along age, and not height"):
        fit_curve(10 * BOYS.age, BOYS.testosterone, method="timing", axis=Axis("height", "cm"))
    with pytest.raises(InputError, match="no option 'L'"):
        fit_curve(BOYS.age, BOYS.testosterone, method="timing", L=1)


def test_the_scores_are_the_likelihoods_derivatives():
    boys = BOYS.head(300)
    sample = measure(boys.testosterone, age=boys.age, below=boys.below)
    fit = timing._fit(best_candidate("auto", sample), sample)
    table, at = fit.likelihood._table, {name: term.at_bins() for name, term in fit.solution.terms.items()}
    at = {name: value + 0.05 for name, value in at.items()}  # off the peak, where every score is near 0
    cells = TimingLikelihood(table, at).derivatives()
    for name, value in at.items():
        way = np.random.default_rng(0).uniform(0.5, 1.5, len(value))
        up, down = (TimingLikelihood(table, at | {name: value + step * way}).value for step in (1e-5, -1e-5))
        assert cells.counts @ cells.scores[name] @ way == pytest.approx((up - down) / 2e-5, rel=2e-3), name


@quick
@given(st.floats(6, 19), st.lists(st.floats(1e-6, 1 - 1e-6), min_size=2, max_size=6))
def test_centiles_never_cross_and_zscores_undo_them(age, probabilities):
    (centiles,) = CURVE.quantile(age, sorted(probabilities))
    assert np.all(np.diff(centiles) >= 0)
    assert_allclose(CURVE.zscore(age, centiles), ndtri(sorted(probabilities)), atol=1e-6)


@quick
@given(st.floats(-1, 1), st.floats(-0.6, 0.6), st.floats(-0.3, 0.3), st.floats(0, 20))
def test_any_law_of_delays_shares_out_every_child(log_scale, skew, log_tails, age):
    delays, zscores = Delays(log_scale, skew, log_tails), np.linspace(-3, 3, 7)
    assert_allclose(delays.zscore(delays.value_at(zscores)), zscores, atol=1e-9)
    (shares,) = delays.shares(np.array([age]), np.linspace(0, 22, 100))
    assert shares.min() >= 0 and shares.sum() == pytest.approx(1)
    assert delays.reached(np.array(age), 0.0) == pytest.approx(age, abs=1e-9)


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.floats(0.01, 100), st.randoms())
def test_neither_the_unit_nor_the_order_of_rows_matters(factor, random):
    age, value = shifted(lambda since: 1 + 3 * expit(2 * since), 600)
    order = random.sample(range(600), 600)
    first, second = fit_curve(age, value), fit_curve(age[order], factor * value[order])
    assert_allclose(second.quantile(AGES, LIMITS), factor * first.quantile(AGES, LIMITS), rtol=0.05)
