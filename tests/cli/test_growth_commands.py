"""From a clinic's file to z-scores, and `score` against growth references."""

import shutil

import numpy as np
import pandas as pd
import pytest

from pedref import study
from pedref.curves import cdc_curve
from pedref.simulate import growth_records

# Rows of WHO's BMI for boys, by which a BMI of 30 at 11 years has a z-score of 3.35, or 3.24 unrestricted.
ROWS = ["96,-1.4629,15.7368,0.09526", "132,-1.7862,16.9392,0.1107", "192,-1.3529,20.4951,0.12579"]


def write(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def test_wide_and_long_files_end_with_the_same_scores(pedref, tmp_path):
    visits = growth_records(30, ages=(0, 6), rng=1).drop(columns="kind").round(4)
    visits.to_csv(tmp_path / "wide.csv", index=False)
    visits.melt(["id", "sex", "age"], var_name="param").to_csv(tmp_path / "long.csv", index=False)
    wide, long = (
        pedref("clean-growth --reference cdc", tmp_path / f"{name}.csv").table for name in ("wide", "long")
    )
    boys = wide[(wide.sex == "M") & (wide.height_flag == "ok")]
    np.testing.assert_allclose(
        boys.height_z, cdc_curve("height", "M").zscore(boys.age, boys.height), atol=0.006
    )
    np.testing.assert_array_equal(long.z, [*wide.height_z, *wide.weight_z])
    np.testing.assert_array_equal(long.weight_for_height_z[len(wide) :], wide.weight_for_height_z)
    assert wide.bmi_z_flag[wide.age < 2].isin(["outside the reference", "value flagged"]).all()
    some = pedref("clean-growth --age-range 2 4", tmp_path / "wide.csv")
    assert (
        len(some.table) == visits.age.between(2, 4, "left").sum() and "outside the chosen ages" in some.said
    )


def test_a_run_with_tables_can_be_repeated_and_notices_their_change(pedref, tmp_path, no_charts):
    table = write(tmp_path / "who" / "download.csv", "Month,L,M,S", *ROWS)
    data = write(tmp_path / "d.csv", "id,sex,agedays,height,weight", "1,M,4018,150,67.5", "2,F,4018,145,37")
    run = pedref(f"clean-growth {data} --reference {table.parent} --reference cdc --out", tmp_path / "out")
    assert run.table.bmi_z[0] == 3.35 and run.table.bmi_z_from.tolist() == ["WHO", "CDC"]
    assert "bmi_z" in pd.read_csv(tmp_path / "out/private/rows.csv")
    assert pd.read_csv(tmp_path / "out/zscores.csv")["mean"].isna().all()  # two children are too few to share
    assert "restricted" in (tmp_path / "out/methods.md").read_text()
    assert "% carried forward" in (tmp_path / "out/report.html").read_text()
    assert pedref("rerun", tmp_path / "out").status == 0
    moved = shutil.move(table.parent, tmp_path / "moved")
    assert pedref("rerun", tmp_path / "out").status == 2
    assert pedref("rerun", tmp_path / "out", "--input", moved).status == 0
    study.clean_growth(data, reference=pd.read_csv(moved / table.name)).save(tmp_path / "memory")
    assert study.rerun(tmp_path / "memory").changed == ()
    assert "not built in" in pedref("clean-growth --reference who", data).said


def test_score_takes_cdc_references_by_name(pedref, tmp_path, no_charts):
    data = write(
        tmp_path / "d.csv", "sex,age,BMI,Weight (kg),weight_lb", "M,10.5,40,80,176", "F,3.2,15.6,14,31"
    )
    run = pedref(f"score cdc-bmi {data} --out", tmp_path / "out")
    assert run.table.z[0] == pytest.approx(cdc_curve("bmi", "M").zscore(10.5, 40).item(), abs=0.005)
    assert "extended method" in run.said and pedref("rerun", tmp_path / "out").status == 0
    assert pedref("score cdc-weight", data).table.flag.tolist() == ["high", "within"]
    assert "'lb'" in pedref(f"score cdc-weight {data} --value weight_lb").said
    assert "cdc-height" in pedref("score cdc-arm", data).said


def test_score_applies_whos_rule_or_asks(pedref, tmp_path):
    data = write(tmp_path / "d.csv", "sex,age,value", "M,11,30", "F,11,30")
    whole = write(tmp_path / "whole.csv", "Month,L,M,S", *ROWS)
    run = pedref("score", whole, data)
    assert run.table.z[0] == 3.35 and run.table.flag[1] == "not scored: no limits for this sex"
    assert pedref("score --tail-rule model", whole, data).table.z[0] == 3.24
    excerpt = write(tmp_path / "excerpt.csv", "Month,L,M,S", *ROWS[1:])
    asked = pedref("score", excerpt, data)
    assert asked.status == 2 and "--tail-rule who" in asked.said
    assert pedref("score --tail-rule who", excerpt, data).table.z[0] == 3.35
    analyte = write(tmp_path / "alp.csv", "Month,L,M,S", "120,0,250,0.25", "144,0,250,0.25")
    assert pedref("score", analyte, data).table.z[0] == pytest.approx(np.log(30 / 250) / 0.25, abs=0.005)
    assert pedref("score --tail-rule who", write(tmp_path / "i.csv", "lower,upper", "1,2"), data).status == 2
