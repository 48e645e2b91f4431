import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pedref import InputError, PedrefWarning, indirect_interval
from pedref.indirect.candidates import candidates
from pedref.indirect.heaps import unheaped
from pedref.indirect.histogram import tally
from pedref.indirect.judging import side_findings
from pedref.indirect.known_shapes import FIXED, known_shapes
from pedref.indirect.mixture import likelihood, study_likelihood
from pedref.measurements import measure
from pedref.simulate.routine import DISEASE_LAWS, SHAPES, routine_sample

SAMPLE = routine_sample(20_000, law="skewed cluster", rng=3)
WHOLE = indirect_interval(SAMPLE.values)


def counted(values):
    return tally(measure(values))


def test_scores_are_the_slopes_of_the_misfit():
    prior, histogram = (
        candidates(known_shapes(), study=True),
        counted(SAMPLE.values / np.median(SAMPLE.values)).histogram(30),
    )
    rows = prior.means + np.random.default_rng(0).normal(size=prior.means.shape) * np.minimum(
        prior.sds, 0.1
    ) * (prior.sds > FIXED)
    rows[:, :2] = 0, -1.7

    def both(rows):
        return (
            likelihood(rows, prior.laws, histogram.edges, histogram.counts),
            study_likelihood(rows, histogram.edges, histogram.counts),
            prior.beliefs(rows, np.arange(len(rows))),
        )

    for column, nudge in enumerate(1e-5 * np.eye(rows.shape[1])):
        for here, up, down in zip(both(rows), both(rows + nudge), both(rows - nudge), strict=True):
            free, slopes = prior.sds[:, column] > FIXED, (down.misfit - up.misfit) / 2e-5
            assert here.score[free, column] == pytest.approx(slopes[free], rel=2e-3, abs=0.5)


def test_recovers_the_truth_across_shapes_and_laws():
    errors, covered = [], []
    for seed, (shape, law) in enumerate(zip(SHAPES, 2 * DISEASE_LAWS, strict=False)):
        sample = routine_sample(30_000, shape=shape, law=law, steps=80, rng=seed)
        interval = indirect_interval(sample.values)
        errors.append(sample.error(interval.lower, interval.upper))
        pairs = zip(interval.confidence_intervals(), sample.quantile([0.025, 0.975]), strict=True)
        covered += [low < truth < high for (low, high), truth in pairs]
    assert np.mean(errors) < 0.12
    assert np.mean(covered) >= 0.7


def test_healthy_results_are_left_whole():
    sample = routine_sample(20_000, diseased=0)
    interval = indirect_interval(sample.values)
    assert sample.error(interval.lower, interval.upper) < 0.04
    assert interval.healthy_share > 0.99


@settings(derandomize=True, max_examples=4, deadline=None)
@given(st.floats(-6, 6))
def test_units_and_order_do_not_matter(power):
    interval = indirect_interval(SAMPLE.values[::-1] * 10**power)
    assert interval.limits == pytest.approx(WHOLE.rescaled(0, 10**power).limits, rel=1e-3)


@pytest.mark.parametrize("factor", [17.1, 88.4, 8.84])
def test_rounding_before_a_change_of_unit(factor):
    rng = np.random.default_rng(0)
    exact = np.r_[rng.lognormal(0, 0.25, 40_000), rng.lognormal(0.8, 0.3, 8000)] * 2
    interval = indirect_interval((exact.round(1) * factor).round())
    assert np.log([interval.lower, interval.upper] / np.float64(2 * factor)) == pytest.approx(
        [-0.49, 0.49], abs=0.03
    )


def test_a_sharp_peak_at_zero_is_not_taken_for_a_change_of_unit():
    values = np.random.default_rng(0).lognormal(-1.1, 1.7, 50_000).round(1)
    assert counted(values).boundaries[:4] == pytest.approx([0.05, 0.15, 0.25, 0.35])


@pytest.mark.parametrize("marked", [True, False])
def test_a_detection_limit_does_not_move_the_upper_limit(marked):
    limit = np.quantile(SAMPLE.values, 0.25)
    interval = indirect_interval(SAMPLE.values.clip(limit), below=(SAMPLE.values < limit) & marked)
    assert SAMPLE.zscore([interval.upper]) == pytest.approx(1.96, abs=0.15)
    assert f"{interval.lower:.2f}".startswith("<")


def test_a_few_high_reporting_limits_are_shared_out():
    below = np.arange(len(SAMPLE.values)) < 200
    interval = indirect_interval(
        np.where(below, np.quantile(SAMPLE.values, 0.99), SAMPLE.values), below=below
    )
    assert interval.limits == pytest.approx(WHOLE.limits, rel=0.01)


def test_results_above_the_range_and_wild_codes():
    top = np.quantile(SAMPLE.values, 0.95)
    for interval in (
        indirect_interval(SAMPLE.values.clip(max=top), above=SAMPLE.values > top),
        indirect_interval(np.r_[SAMPLE.values, np.full(200, 9999999.0)]),
        indirect_interval(np.r_[SAMPLE.values, np.full(300, -999.0)]),
    ):
        assert SAMPLE.error(interval.lower, interval.upper) < 0.12


def test_negative_results():
    rng = np.random.default_rng(0)
    interval = indirect_interval(np.r_[rng.normal(0, 1.5, 16_000), rng.normal(-6, 3, 4000)].round(1))
    assert (interval.lower, interval.upper) == pytest.approx((-2.94, 2.94), abs=0.15)


def test_one_limit_and_missing_values():
    interval = indirect_interval(np.r_[SAMPLE.values, np.nan], side="upper", coverage=0.975)
    assert (interval.lower, interval.left_out) == (-np.inf, {"with no value": 1})
    assert interval.upper == pytest.approx(WHOLE.upper)
    assert interval.confidence_intervals().lower is None


def test_the_verdict_follows_the_limits_everywhere():
    rng = np.random.default_rng(0)
    with pytest.warns(PedrefWarning, match="unreliable"):
        interval = indirect_interval(rng.normal([50, 70, 90], 4, (3000, 3)).ravel())
    moved = pickle.loads(pickle.dumps(interval.rescaled(1, 2)))
    for shown in (repr(moved), moved._repr_html_(), moved.table(0.9).to_csv()):
        assert "unreliable" in shown
    assert WHOLE.verdict.grade == "sound"


@pytest.mark.parametrize("method", ["hoffmann", "bhattacharya"])
def test_classical_methods_recover_a_rounded_normal(method):
    interval = indirect_interval(np.random.default_rng(0).normal(140, 2.5, 200_000).round(), method=method)
    assert (interval.lower, interval.upper) == pytest.approx((135.1, 144.9), abs=0.2)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.arange(199.0), {}, "at least 200"),
        (np.arange(5000) % 4, {}, "only 4 different"),
        (np.r_[np.arange(500.0), 1e300], {}, "that large"),
        (np.ones(5000), {}, "only 1 different"),
        (np.arange(5000.0), {"below": np.ones(5000, bool)}, "0 measured"),
        (np.arange(5000.0), {"clusters": 2}, "no option"),
        (np.arange(5000.0), {"method": "refineR"}, "not known"),
    ],
)
def test_bad_input_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        indirect_interval(values, **options)


def kinds(result):
    return [finding.kind for finding in result.verdict.findings]


@pytest.mark.parametrize(("coarse", "factor"), [(0.2, 1), (0.2, 88.4), (0.8, 1), (0.97, 1)])
def test_periods_of_different_rounding(coarse, factor):
    rng = np.random.default_rng(0)
    exact = rng.lognormal(np.log(0.67), 0.17, 3000)
    values = np.where(rng.random(3000) < coarse, exact.round(1), exact.round(2)) * factor
    interval = indirect_interval(values.round(2))
    assert np.log(np.array([interval.lower, interval.upper]) / factor / 0.67) / 0.17 == pytest.approx(
        [-1.96, 1.96], abs=0.15
    )
    assert any("rounded to steps" in note for note in interval.notes)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([0.0, 0.1, 0.4, 0.7]), st.sampled_from([2, 5, 10]))
def test_spreading_heaps_moves_no_result_out_of_its_step(seed, coarse, step):
    rng = np.random.default_rng(seed)
    exact = rng.normal(100, 12, 4000)
    sample = measure(np.where(rng.random(4000) < coarse, (exact / step).round() * step, exact.round()))
    spread, notes = unheaped(sample)
    assert np.abs(spread.value - sample.value).max() <= step / 2 + 1e-9
    assert spread.value.mean() == pytest.approx(sample.value.mean(), abs=0.15)
    assert coarse or not notes


def test_a_stated_side_keeps_the_other_tail_unless_it_is_plainly_ill():
    rng = np.random.default_rng(0)
    well = 100 + 5 * rng.standard_t(4, 4000)
    values = np.r_[well, rng.normal(130, 10, 500)]
    stated = indirect_interval(values, illness="high")
    assert stated.lower == pytest.approx(np.quantile(well, 0.025), abs=0.5)
    assert stated.lower < indirect_interval(values, illness="low").lower
    assert "unexpected side" not in kinds(stated)
    assert "unexpected side" in kinds(indirect_interval(np.r_[well, rng.normal(65, 3, 600)], illness="high"))


def test_illness_that_is_all_on_the_short_side_is_suspect():
    rng = np.random.default_rng(0)
    values = np.r_[rng.lognormal(4, 0.5, 9000), rng.lognormal(2, 0.4, 1500)]
    assert "ill on the short side" in kinds(indirect_interval(values))
    assert "ill on the short side" not in kinds(indirect_interval(values, illness="low"))


def test_a_limit_beyond_the_raw_centile_on_an_ill_side_is_suspect():
    ill, centiles = np.array([0.0, 0.1]), np.array([1.0, 2.0, 3.0])
    assert not side_findings(ill, np.array([0.01, 0.1]), centiles, "both")
    (finding,) = side_findings(ill, np.array([0.025, 0.01]), centiles, "both")
    assert (finding.kind, finding.numbers["side"]) == ("limit too far", "high")
