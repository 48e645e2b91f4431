import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from pedref import InputError, Interval, fit_curve, review_limits, study
from pedref.files.references import NoSuchTest

RNG = np.random.default_rng(0)
AGES = RNG.uniform(0, 16, 16_000)
# Normal with an SD of 5. The mean is 50 until 12 years, and then rises by 4 SDs.
CHILDREN = pd.DataFrame(
    {
        "age": AGES,
        "sex": RNG.choice(["F", "M"], len(AGES)),
        "urea": RNG.normal(50 + 5 * np.maximum(AGES - 12, 0), 5).round(1),
    }
)
# Right; 0.2 SD out, which is significant; 1 SD out; right on average; and adults.
PRESENT = pd.DataFrame(
    {
        "test": "urea",
        "age_from": [0, 4, 8, 12, 18],
        "age_to": [4, 8, 12, 16, np.nan],
        "lower": [40.2, 40.2, 40.2, 50.2, 60],
        "upper": [59.8, 60.8, 54.8, 69.8, 80],
    }
)
ALL_TESTS = pd.concat([PRESENT.assign(test="sodium", lower=135, upper=145), PRESENT], ignore_index=True)
READING = {"value": "urea", "age": "age", "sex": "sex"}


@pytest.mark.filterwarnings("ignore::pedref.PedrefWarning")
@pytest.mark.parametrize("command", [study.curves, study.interval])
def test_each_band_gets_the_decision_that_the_truth_calls_for(command):
    review = command(CHILDREN, current=ALL_TESTS, **READING).tables["review"]
    assert review.decision.tolist() == ["keep", "keep", "change", "split", "too few children"] * 2
    wrong = review[review.decision == "change"]
    assert wrong.upper_shift.to_numpy() == pytest.approx(1, abs=0.15)
    assert wrong.new_upper.to_numpy(float) == pytest.approx(59.8, abs=0.6)
    assert ((wrong.upper_ci_low < wrong.new_upper) & (wrong.new_upper < wrong.upper_ci_high)).all()
    assert wrong.flagged_before_percent.to_numpy() == pytest.approx(2.5 + 100 * ndtr(-0.96), abs=2)
    assert wrong.flagged_after_percent.to_numpy() == pytest.approx(5, abs=1.2)


def test_the_sentence_says_what_clinicians_will_notice_and_the_run_repeats(tmp_path):
    run = study.curves(CHILDREN, current=PRESENT, breaks=["6m", 12, "14 years"], **READING)
    sentence = run.report.actions[0]
    assert "change 2, split 2 and keep 4 of the 10" in sentence and "fewer high flags" in sentence
    assert "8 to <12 years" in sentence and set(run.tables["review"].split_at) == {"", "14 years"}
    assert sorted(set(run.tables["steps"].from_day)) == [0, 182, 4383, 5113]
    assert sentence in repr(run)
    run.save(tmp_path)
    assert "Keep or change" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert study.rerun(tmp_path).changed == ()


def test_a_runs_own_steps_are_kept():
    steps = study.curves(CHILDREN, **READING).tables["steps"]
    again = study.curves(CHILDREN, current=steps, **READING)
    assert set(again.tables["review"].decision) == {"keep"} and "no difference" in again.report.actions[0]


def test_an_upper_limit_alone_is_written_and_judged_alone():
    run = study.curves(CHILDREN, current=PRESENT.assign(lower=10), only="upper", max_rows=4, **READING)
    assert set(run.tables["steps"].lower) == {""} and len(run.tables["steps"]) <= 4
    assert run.tables["review"].decision[0] == "keep"


def test_limits_beyond_the_measuring_range_agree():
    floored = CHILDREN.assign(urea=CHILDREN.urea.astype(str).mask(CHILDREN.urea < 44, "<44"))
    present = PRESENT.assign(lower=["<44", "30", "47", "50", "60"], upper=59.8).head(3)
    review = study.curves(floored, current=present, **READING).tables["review"]
    assert review.decision[:3].tolist() == ["keep", "keep", "change"] and repr(review.new_lower[2]) == "<44.0"


def test_a_wide_confidence_interval_decides_nothing():
    few = CHILDREN[CHILDREN.age < 4].head(25)
    interval = Interval(lower=40.2, upper=62)
    assert review_limits(interval, PRESENT[:1], few.urea).decision[0] == "too few children"
    with pytest.raises(InputError, match="several of the present bands"):
        review_limits(interval, PRESENT, CHILDREN.urea, age=CHILDREN.age)


def test_decisions_do_not_depend_on_the_unit():
    curve, scaled = fit_curve(CHILDREN.age, CHILDREN.urea), PRESENT.fillna(np.inf)
    before = review_limits(curve, scaled, CHILDREN.urea, age=CHILDREN.age)
    scaled[["lower", "upper"]] *= 88.4
    after = review_limits(curve.rescaled(0, 88.4), scaled, 88.4 * CHILDREN.urea, age=CHILDREN.age)
    pd.testing.assert_frame_equal(*(each.filter(regex="decision|shift") for each in (before, after)))


@pytest.mark.parametrize("test", [None, "te"])
def test_a_test_with_no_present_limits_has_its_own_error(test):
    with pytest.raises(NoSuchTest):
        study.interval(CHILDREN.rename(columns={"urea": "iron"}), value="iron", current=ALL_TESTS, test=test)


def test_unreadable_breaks_are_refused():
    with pytest.raises(InputError, match="14d 6m 2y"):
        study.curves(CHILDREN.head(500), breaks=["1,5,12"], **READING)
