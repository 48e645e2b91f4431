"""Support in the first days of life, gaps, and the ages that a table chooses. All children are simulated."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pedref import fit_curve, load_curve, study, verify
from pedref.limits.ages import empty_spans, round_ages, rounded_outward, thin_spans, within
from pedref.simulate import TrueCentiles, bilirubin_children, healthy_children, healthy_results

LIMITS, DAY = [0.025, 0.975], 1 / 365.25
DAYS = (np.arange(30) + 0.5) * DAY
TRUTH = TrueCentiles("bilirubin", "F").quantile(DAYS, LIMITS)


def first_month(newborns, seed):
    """For each day that has limits: their misses in SDs, and whether the day is marked."""
    children = bilirubin_children(newborns=newborns, rng=seed)
    curve = fit_curve(children.age, children.bilirubin)
    given = curve.has_limits(DAYS)
    days, truth = DAYS[given], TRUTH[given]
    misses = np.abs(np.log(curve.quantile(days, LIMITS) / truth)) / (
        np.log(truth[:, 1:] / truth[:, :1]) / 3.92
    )
    return misses, np.array([bool(curve.verdict.marks(day)) for day in days], dtype=bool)


@pytest.mark.parametrize("newborns", [5, 120])
def test_a_bad_limit_in_the_first_month_is_marked(newborns):
    misses, marked = map(
        np.concatenate, zip(*(first_month(newborns, seed) for seed in range(8)), strict=True)
    )
    assert np.mean((misses.max(axis=1) > 1) & ~marked) < 0.05
    assert newborns < 120 or misses.mean() < 0.35


def test_many_newborns_leave_most_days_unmarked():
    assert first_month(1000, 0)[1].mean() < 0.2


def test_no_limit_before_the_youngest_baby():
    children = bilirubin_children(newborns=np.random.default_rng(0).uniform(3, 30, 100))
    curve = fit_curve(children.age, children.bilirubin)
    assert curve.covers(np.array([0, 2, 3.5]) * DAY).tolist() == [False, False, True]
    assert curve.steps().from_day[0] == 3 and "3 days to 19 years" in repr(curve)


def test_marks_reach_the_printed_table_the_steps_and_a_studys_files():
    children = bilirubin_children(newborns=5)
    curve, fitted = fit_curve(children.age, children.bilirubin), study.curves(children, value="bilirubin")
    for table in (curve.marked(), curve.steps(), fitted.table(), fitted.tables["steps"]):
        assert "few children" in table.note.iloc[0] and (table.note == "").any()


def test_a_long_gap_has_no_limit_step_flag_or_score(tmp_path):
    everyone = healthy_children(3000, sex="F", age_range=(1, 18))
    children = everyone[~everyone.age.between(5, 12)]
    fit_curve(children.age, children.urea).save(tmp_path / "curve.json")
    curve = load_curve(tmp_path / "curve.json")
    assert curve.has_limits([3, 8, 15]).tolist() == [True, False, True]
    assert np.isnan(curve.limits(8).numbers).all() and curve.flag(8, 4).tolist() == ["cannot tell"]
    steps = curve.steps()
    assert not ((steps.from_day <= 8 / DAY) & (steps.to_day > 8 / DAY)).any()
    assert not within(curve.empty_ages, curve.table().index).any() and "no children" in repr(curve)
    scores = study.score(curve, everyone, value="urea").table()
    assert (scores.flag.astype(str).str.startswith("not scored") == ~curve.has_limits(everyone.age)).all()
    assert verify(curve, everyone.urea, ages=everyone.age).n == curve.has_limits(everyone.age).sum()


def test_adults_do_not_cost_a_table_its_pubertal_peak():
    rng = np.random.default_rng(0)
    age = np.r_[rng.uniform(0, 19, 3000), rng.uniform(19, 65, 300)]
    curve = fit_curve(age, healthy_results(age.clip(max=19), ["M"] * len(age), rng=rng).alp)
    table, fine = curve.table(), np.linspace(8, 18, 200)
    assert table.loc[8:18, "P97.5"].max() > 0.95 * curve.quantile(fine, 0.975).max()
    assert (table.index < 20).sum() > 2 * (table.index > 20).sum()


def test_lines_between_a_tables_rows_follow_the_curve():
    children = bilirubin_children(newborns=300)
    curve = fit_curve(children.age, children.bilirubin)
    table, ages = curve.table(), np.r_[DAYS[1:], np.linspace(0.1, 19, 200)]
    assert np.abs(curve.zscore(ages, np.interp(ages, table.index, table["P97.5"])) - 1.96).max() < 0.4


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(0, 80).map(lambda age: round(age, 4)), min_size=2, max_size=60, unique=True))
def test_spans_of_any_ages_lie_in_order_within_the_range(ages):
    ages = np.sort(ages)
    first, last = reach = rounded_outward(ages)
    assert first <= ages[0] + 1e-9 and ages[-1] <= last + 1e-9
    assert not within(empty_spans(ages), ages).any()
    for spans in (empty_spans(ages), thin_spans(ages, np.ones(len(ages)), reach), round_ages(reach)):
        assert np.all(np.diff(np.r_[first - 1e-4, np.ravel(spans), last + 1e-4]) >= 0)
