"""Curves along other axes than age, and groups that may need their own."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pedref import Axis, InputError, compare_groups, fit_curve, load_curve, study, verify
from pedref.cli import main
from pedref.curves.diagnostics import q_statistics, residuals
from pedref.curves.scoring import out_of_range
from pedref.simulate import testosterone_boys as boys_of

DATA = Path(__file__).parents[2] / "data"
HEIGHT = Axis("height", "cm")
RNG = np.random.default_rng(0)
CHILDREN = pd.DataFrame({"Height (cm)": RNG.integers(50, 190, 1500), "age": RNG.uniform(1, 18, 1500)})
CHILDREN["value"] = (CHILDREN["Height (cm)"] / 50) ** 2 * RNG.lognormal(0, 0.1, 1500)
SITES = pd.DataFrame({"age": RNG.uniform(1, 18, 2400), "site": np.resize(["north", "=south", "west"], 2400)})
SITES["alike"] = (30 + 2 * SITES.age) * RNG.lognormal(0, 0.15, 2400)
SITES["value"] = SITES.alike * np.where(SITES.site == "west", 1.15, 1)


def speaks_of_age(text):
    return re.findall(r".{0,30}\b(?:[Aa]ges?|aged|years|days?)\b.{0,30}", text)


@pytest.mark.parametrize("method", ["auto", "windows", "radial"])
def test_the_axis_is_named_everywhere_and_whole_numbers_are_exact(method, tmp_path):
    heights = CHILDREN["Height (cm)"]
    fit_curve(heights, CHILDREN.value, axis=HEIGHT, method=method).save(tmp_path / "curve.json")
    curve = load_curve(tmp_path / "curve.json")
    assert curve.axis == HEIGHT and curve.table().index.name == "height (cm)"
    assert_allclose(curve.quantile([100, 150], 0.5)[:, 0], [4, 9], rtol=0.03)
    assert list(curve.steps())[:2] == ["from_height (cm)", "to_height (cm)"]
    assert "height 50 to 189 cm" in repr(curve)
    assert not speaks_of_age(repr(curve) + repr(out_of_range(curve, heights, CHILDREN.value)))
    with pytest.raises(InputError, match=r"height \(cm\)"):
        curve.quantile(10, 0.5)


def test_real_fetuses_by_week_of_gestation():
    scans = pd.read_csv(DATA / "abdom.csv")
    curve = fit_curve(scans.gestation, scans.circumference, axis=Axis("gestation", "weeks"))
    tests = q_statistics(residuals(curve, scans.gestation, scans.circumference))
    assert tests.tests.p.min() > 0.01 and tests.groups.index.name == "gestation (weeks)"
    check = verify(curve, scans.circumference, ages=scans.gestation)
    assert check.verdict == "accepted" and not speaks_of_age(repr(check))
    with pytest.raises(InputError, match="runs along gestation"):
        verify(curve, fit_curve(scans.gestation, scans.circumference))


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.sampled_from([0.01, 0.1, 0.3937, 10, 1000]))
def test_the_unit_of_an_axis_does_not_move_the_limits(factor):
    first, second = (
        fit_curve(CHILDREN["Height (cm)"] * each, CHILDREN.value, axis=HEIGHT).quantile(
            each * np.array([60, 120, 180]), [0.025, 0.975]
        )
        for each in (1, factor)
    )
    assert_allclose(first, second, rtol=0.005)


def test_a_study_along_height_is_scored_and_verified_by_height(tmp_path, capsys):
    CHILDREN.to_csv(file := tmp_path / "children.csv", index=False)
    out = tmp_path / "out"
    assert main(["curves", str(file), "--along", "height", "--out", str(out)]) == 0
    assert capsys.readouterr().out.startswith("sex,Height (cm),lower")
    assert study.rerun(out).changed == ()
    scores = study.score(out, file).table()
    assert (scores["Height (cm)"].to_numpy() == CHILDREN["Height (cm)"]).all()
    assert abs(scores.z.mean()) < 0.03 and abs(scores.z.std() - 1) < 0.03
    assert study.verify(out, file).headline.startswith("Accepted")
    renamed = CHILDREN.rename(columns={"Height (cm)": "Length (in)"})
    for data, options, message in [
        (renamed, {}, r"run along Height \(cm\); name that column with along="),
        (renamed, {"along": "Length"}, "is in .in., and not .cm."),
    ]:
        with pytest.raises(InputError, match=message):
            study.score(out, data, **options)
    with pytest.raises(InputError, match="give its folder"):
        study.score(out / "steps.csv", file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"along": "age"}, "holds ages"),
        ({"along_unit": "cm"}, "the unit of the column"),
        ({"along": "height", "indirect": True}, "for curves along age"),
        ({"group": "value"}, "0 groups"),
        ({"group": "height", "method": "windows"}, "cannot go with method='windows'"),
    ],
)
def test_a_study_refuses_what_it_cannot_do(options, message):
    with pytest.raises(InputError, match=message):
        study.curves(CHILDREN, **options)


def test_like_groups_are_combined_and_an_unlike_one_is_fitted():
    alike = compare_groups(SITES.age, SITES.alike, SITES.site)
    assert alike.decision == "combine" and not alike.curves and alike.pooled.verdict.grade == "sound"
    unlike = compare_groups(SITES.age, SITES.value, SITES.site)
    assert unlike.decision == "split" and unlike.pooled.verdict.grade == "doubtful"
    medians = [unlike.curves[name].quantile(10, 0.5).item() for name in ("north", "west")]
    assert_allclose(medians, [50, 57.5], rtol=0.02)
    assert compare_groups(SITES.age[:90], SITES.alike[:90], SITES.site[:90]).decision == "undecided"


def test_groups_that_differ_only_in_age_are_not_split():
    assert (
        compare_groups(SITES.age, SITES.alike, SITES.age + RNG.normal(0, 3, 2400) > 9).decision == "combine"
    )


def test_like_groups_are_seldom_split_by_chance():
    decisions = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        age = rng.uniform(1, 18, 400)
        value = (30 + 2 * age) * rng.lognormal(0, 0.15, 400)
        decisions.append(compare_groups(age, value, rng.integers(0, 2, 400)).decision)
    assert decisions.count("split") <= 4


def test_stages_are_split_though_their_mean_zscores_are_near_zero():
    boys = boys_of(1500)
    found = compare_groups(
        boys.age, boys.testosterone, np.digitize(boys.age - boys.delay, [11.5, 13]), below=boys.below
    )
    middle = found.evidence.loc["1"]
    assert abs(middle["shift"]) < 0.2 and middle.gap > 0.5 and middle.decision == "split"


def test_a_small_distant_group_is_no_gross_error_and_missing_labels_are_counted():
    labels = np.r_[["far"] * 40, [None] * 7, ["lone"], ["near"] * 2352]
    found = compare_groups(SITES.age, SITES.alike * np.where(labels == "far", 30, 1), labels)
    assert found.evidence.children.to_dict() == {"far": 40, "lone": 1, "near": 2352}
    assert found.pooled.left_out == {"with no group": 7} and "lone has no curve" in repr(found)


def test_a_study_writes_each_groups_limits_and_names_no_rare_label(tmp_path):
    rows = SITES.assign(site=SITES.site.mask(SITES.index < 3, "Ann Example")).drop(columns="alike")
    rows.to_csv(tmp_path / "sites.csv", index=False)
    fitted = study.curves(tmp_path / "sites.csv", group="site")
    fitted.save(tmp_path := tmp_path / "out")
    assert fitted.headline.startswith("Split") and set(fitted.table().group) == {"north", "=south", "west"}
    assert "'=south" in (tmp_path / "group-steps.csv").read_text()
    assert not any("Ann" in file.read_text(encoding="utf-8") for file in tmp_path.glob("*.[cmj]*"))
    west = pd.read_csv(tmp_path / "groups.csv").set_index("group").file["west"]
    assert abs(study.score(tmp_path / west, rows, where="site=west").table().z.mean()) < 0.03
    assert study.rerun(tmp_path).changed == ()
    with pytest.raises(InputError, match="one group's rows"):
        study.score(tmp_path / "group-limits.csv", rows)
    alike = study.curves(SITES, value="alike", group="site")
    assert alike.headline.startswith("Combine") and "group" not in alike.table()
