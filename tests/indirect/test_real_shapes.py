"""On real children who played no part in learning the shapes, and with well children as an anchor."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtri

from pedref import InputError, indirect_curve, indirect_interval, study
from pedref.indirect.known_shapes import known_shapes
from pedref.indirect.shape import log_quantiles, rippled, smooth_zscores
from pedref.measurements import measure
from pedref.simulate.routine import with_illness
from pedref.simulate.routine_by_age import routine_population

DUTCH = pd.read_csv(Path(__file__).parents[2] / "data" / "dbbmi.csv")
BMI = DUTCH.bmi[DUTCH.age.between(12, 16)].round(1).to_numpy()


def archive(seed, diseased=0.2):
    well, others = np.split(np.random.default_rng(seed).permutation(BMI), [120])
    return well, with_illness(others, diseased=diseased, high_share=1, rng=seed)


def kinds(result):
    return [finding.kind for finding in result.verdict.findings]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(list(known_shapes().values())), st.integers(0, 1000))
def test_centiles_and_zscores_are_inverses(shape, seed):
    means, sds = np.array(shape.priors).T
    row = np.r_[3.0, means + sds * np.random.default_rng(seed).uniform(-1, 1, len(sds))][None]
    probabilities = np.array([0.025, 0.3, 0.5, 0.975])
    z = rippled(row, *smooth_zscores(row, np.exp(log_quantiles(row, probabilities)[0])))[0]
    assert z[0] == pytest.approx(ndtri(probabilities), abs=0.02)


def test_a_real_long_tail_is_not_cut_off():
    interval = indirect_interval(BMI)
    assert np.mean(interval.upper < BMI) < 0.04


@pytest.mark.filterwarnings("ignore::pedref.PedrefWarning")
def test_well_children_narrow_what_an_archive_leaves_open():
    errors, widths, covered, reasons = [], [], [], []
    for seed in range(6):
        well, routine = archive(seed)
        fits = indirect_interval(routine.values), indirect_interval(routine.values, healthy=well)
        ends = np.array([routine.zscore(list(fit.confidence_intervals().upper)) for fit in fits])
        errors.append(np.abs(routine.zscore([fit.upper for fit in fits]) - 1.96))
        widths.append(np.ptp(ends, axis=1))
        covered += list((ends[:, 0] < 1.96) & (ends[:, 1] > 1.96))
        reasons += kinds(fits[0])
        assert "study disagrees" not in kinds(fits[1])
    for alone, anchored in (np.mean(errors, axis=0), np.mean(widths, axis=0)):
        assert anchored < 0.8 * alone
    assert np.mean(covered) >= 0.75
    assert "tail or illness" in reasons


def test_another_analyser_is_a_finding_and_does_not_move_the_limits():
    well, routine = archive(0, diseased=0.05)
    same, other = indirect_interval(routine.values), indirect_interval(routine.values, healthy=1.1 * well)
    (finding,) = (each for each in other.verdict.findings if each.kind == "study disagrees")
    assert (finding.numbers["side"], finding.numbers["shift"]) == ("above", pytest.approx(0.8, abs=0.3))
    assert other.limits == pytest.approx(same.limits, rel=0.04)


def test_well_children_show_which_peak_is_healthy():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(100, 10, 4500), rng.normal(160, 16, 5500)]
    with pytest.warns(UserWarning, match="no dominant healthy peak"):
        interval = indirect_interval(values, healthy=rng.normal(100, 10, 40))
    assert (interval.lower, interval.upper) == pytest.approx((80.4, 119.6), abs=2)


def test_censored_well_children():
    well, routine = archive(1, diseased=0.05)
    censored = measure(well.clip(18), below=well < 18)
    plain, marked = (indirect_interval(routine.values, healthy=each) for each in (well, censored))
    assert marked.limits == pytest.approx(plain.limits, rel=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"healthy": BMI[:19]}, "19 usable"),
        ({"healthy": 88.4 * BMI[:40]}, "one unit"),
        ({"healthy": BMI[:40], "method": "gmm"}, "default method"),
        ({"illness": "upper"}, "not known"),
    ],
)
def test_bad_anchors_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        indirect_interval(BMI, **options)


def test_a_curve_of_real_boys_and_its_anchor():
    boys = DUTCH[DUTCH.age.between(2, 20)]
    well, rest = boys.iloc[::20], boys.drop(boys.index[::20])
    ill = rest.sample(800, random_state=0)
    ill["bmi"] *= np.exp(np.random.default_rng(0).gamma(2, 0.17, 800))
    routine = pd.concat([rest, ill])
    curve = indirect_curve(routine.age, routine.bmi, healthy=(well.age, well.bmi))
    assert np.mean(curve.flag(boys.age, boys.bmi) == "high") == pytest.approx(0.025, abs=0.015)
    assert "study disagrees" not in kinds(curve)
    assert "study disagrees" in kinds(
        indirect_curve(routine.age, routine.bmi, healthy=(well.age, 1.1 * well.bmi))
    )
    with pytest.raises(InputError, match="a pair"):
        indirect_curve(routine.age, routine.bmi, healthy=well.bmi)


def test_a_shifted_analyte_gives_a_curve_that_is_right_far_out():
    rng = np.random.default_rng(0)
    age = rng.uniform(1, 18, 30_000)
    value = 9 + (6 + 0.2 * age) * rng.lognormal(0, 0.55, 30_000) * np.where(rng.random(30_000) < 0.1, 6, 1)
    z = np.array([-2.5, -1.96, 0, 1.96, 2.5])
    curve = indirect_curve(age, value.round())
    assert curve.zscore(np.full(5, 10), 9 + 8 * np.exp(0.55 * z)) == pytest.approx(z, abs=0.2)
    assert curve.verdict.grade != "unreliable"


def test_the_command_reads_well_children_from_a_plainer_table(tmp_path):
    population = routine_population(6000, diseased=0.1, steps=60, rng=3)
    table = pd.DataFrame({"Years": population.age, "Result (U/L)": population.value, "Ward": "out"})
    routine, well = table.iloc[300:], table.iloc[:300][~population.diseased[:300]].iloc[:, :2]
    well.set_axis(["age", "value"], axis=1).to_csv(tmp_path / "well.csv", index=False)
    options = {"value": "Result", "age": "Years", "where": "Ward=out", "indirect": True}
    found = study.curves(routine, healthy=tmp_path / "well.csv", **options)
    direct = indirect_curve(routine.Years, routine.iloc[:, 1], healthy=(well.Years, well.iloc[:, 1]))
    assert found.limits[""].quantile([3, 9], 0.975) == pytest.approx(direct.quantile([3, 9], 0.975), rel=1e-3)
    assert any("no column 'Ward'" in note for note in found.notes())
    found.save(tmp_path / "run")
    assert study.rerun(tmp_path / "run").changed == ()
    with pytest.raises(InputError, match="mg/L"):
        study.interval(routine, healthy=well.set_axis(["Years", "Result (mg/L)"], axis=1), **options)
    with pytest.raises(InputError, match="needs indirect"):
        study.interval(routine, value="Result", healthy=well)


def test_children_who_come_back_do_not_crowd_the_youngest_ages():
    ages = np.r_[np.linspace(1, 5, 1000), np.full(100, 0.8), np.full(100, 1.1)]
    values = np.r_[np.random.default_rng(0).normal(50, 5, 1000), np.full(200, 90.0) + np.arange(200) / 10]
    table = pd.DataFrame({"id": np.r_[:1100, 1000:1100], "age": ages, "value": values})
    options = {"id": "id", "age": "age", "age_range": (1, 6)}
    assert study.interval(table, indirect=True, **options).limits[""].n == 1000
    with pytest.warns(UserWarning, match="two peaks"):
        assert study.interval(table, method="rank", **options).limits[""].n == 1100
