"""What the verdict notices, and what it leaves alone, in simulated studies."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pedref
from pedref import Finding, Verdict, study
from pedref.limits.checks import misfit

pytestmark = pytest.mark.filterwarnings("ignore::pedref.PedrefWarning")


def children(n=1500, seed=0, ages=(1, 18)):
    rng = np.random.default_rng(seed)
    age, day = (
        rng.uniform(*ages, n),
        pd.Timestamp("2025-03-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
    )
    value = (150 + 6 * age) * rng.lognormal(0, 0.2, n)
    return pd.DataFrame({"age": age, "sex": rng.choice(["F", "M"], n), "sampled": day, "value": value})


def scaled(rows, where, factor):
    return rows.assign(value=rows.value * np.where(where, factor, 1))


def returning(rows):
    rng = np.random.default_rng(1)
    visits = rows.head(4).loc[np.repeat(range(4), 25)]
    visits = visits.assign(
        age=visits.age + rng.uniform(0, 0.1, 100), value=visits.value * rng.normal(1.8, 0.1, 100)
    )
    return pd.concat([rows, visits], ignore_index=True)


def puberty(rows):
    return scaled(
        rows, True, np.exp(4 * expit((rows.age - np.random.default_rng(1).normal(11, 1.3, len(rows))) / 0.15))
    )


SPOILT = {
    "two peaks": lambda rows: scaled(rows, rows.index % 8 == 0, 0.42),
    "left out": lambda rows: scaled(rows, rows.index % 20 == 0, 1 / 59.5),
    "no number": lambda rows: rows.assign(
        value=rows.value.astype(object).mask(rows.index % 3 == 0, "see note")
    ),
    "drift": lambda rows: scaled(rows, rows.sampled > "2025-10-01", 0.85),
    "sex difference": lambda rows: scaled(rows, rows.sex == "M", 1.2),
}


def kinds(result):
    return {finding.kind for finding in result.verdict.findings if finding.grade != "sound"}


@pytest.mark.parametrize("kind", SPOILT)
def test_curves_and_intervals_notice_what_spoils_them(kind):
    assert kind in kinds(study.curves(SPOILT[kind](children())))
    assert kind in kinds(study.interval(SPOILT[kind](children(ages=(8, 9)))))


def test_a_steady_drift_and_an_age_trend_are_noticed():
    rows = children()
    assert kinds(study.curves(scaled(rows, True, 1.3 ** rows.sampled.rank(pct=True)))) == {"drift"}
    assert kinds(study.interval(rows)) == {"age trend"}


def test_local_faults_name_their_ages():
    rows = children(2500)
    teenagers = scaled(rows, (rows.sex == "M") & (rows.age > 14), 1.25)
    for spoilt, kind, age in [
        (returning(rows), "clumps", rows.age[0] + 0.05),
        (puberty(rows), "two groups", 11),
        (teenagers, "sex difference", 17),
    ]:
        fitted = study.curves(spoilt, method="bct" if kind == "two groups" else "auto")
        (found,) = (each for each in fitted.verdict.findings if each.kind == kind)
        assert found.grade == "doubtful" and Verdict((found,)).marks(age)
        assert sum(last - first for first, last in found.ages) < 8


def test_two_groups_are_no_fault_in_a_curve_that_allows_for_them():
    fitted = study.curves(puberty(children(2500)))
    assert fitted.limits[""].method == "timing" and "two groups" not in kinds(fitted)


def test_a_curve_too_stiff_for_its_children_is_a_misfit():
    rows = children()
    peaked = rows.value * (1 + np.exp(-((rows.age - 12) ** 2) / 2))
    assert "misfit" in kinds(
        pedref.fit_curve(rows.age, peaked, method="lms", M=pedref.Smooth(edf=2), S="constant")
    )
    assert pedref.fit_curve(rows.age, peaked).verdict.grade == "sound"


def test_misfit_counts_only_beyond_chance():
    def three_times_too_many(n):
        return misfit(np.where(np.arange(n) < 0.075 * n, 3.0, 0.0), np.array([0.975]))

    assert not three_times_too_many(40) and three_times_too_many(900)[0].numbers["side"] == "above"


def test_clean_studies_are_sound_even_if_sorted_by_result():
    grades = [
        pedref.fit_curve(np.floor(12 * rows.age) / 12, rows.value.round()).verdict.grade
        for rows in (children(n, seed).sort_values("value") for n in (300, 2000) for seed in range(15))
    ]
    grades += [pedref.direct_interval(children(150, seed, (8, 9)).value).verdict.grade for seed in range(30)]
    assert grades.count("sound") >= 56


def test_a_gap_in_age_marks_its_own_rows_and_no_more():
    result = study.curves(children(3000).query("not 5.2 < age < 7.4"))
    notes, steps = result.table().set_index("age").note, result.tables["steps"]
    assert result.verdict.grade == "sound" and "few children" in notes[6] and notes[12] == ""
    assert "few children" in steps.query("from_day <= 2300 < to_day").note.item()


def test_a_verdict_survives_its_file_and_a_trimmed_transfer(tmp_path):
    rows = returning(SPOILT["left out"](children()))
    curve = pedref.fit_curve(rows.age, rows.value)
    curve.save(tmp_path / "curve.json")
    assert pedref.load_curve(tmp_path / "curve.json").verdict == curve.verdict
    assert "Verdict: doubtful" in repr(curve) and {"left out", "clumps"} <= kinds(curve)
    moved = pedref.transfer(curve, pedref.comparison.Equation(intercept=0, slope=1.1), age_range=(16, 17))
    assert kinds(moved) == {"left out"}


def test_a_finding_of_unknown_kind_or_grade_is_refused():
    for arguments in (("gremlins", "sound"), ("clumps", "fine")):
        with pytest.raises(pedref.InputError):
            Finding(*arguments)
