"""Each command on the simulated examples, against their known truth."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pedref import load_curve
from pedref.intervals import Interval
from pedref.report.charts import histograms
from pedref.simulate.healthy import TrueCentiles, healthy_children
from pedref.simulate.hospital import ANALYSER, hospital_records


def test_curves_recover_the_simulated_limits(creatinine):
    limits = pd.read_csv(creatinine / "limits.csv").query("3 <= age <= 17")
    for sex, rows in limits.groupby("sex"):
        truth = TrueCentiles("creatinine", sex).quantile(rows.age, [0.025, 0.975])
        assert rows[["lower", "upper"]].astype(float).to_numpy() == pytest.approx(truth, rel=0.07)
        assert ((rows.upper_ci_low < rows.upper) & (rows.upper < rows.upper_ci_high)).all()


def test_steps_have_no_gap_and_are_written_as_the_assay_reports(creatinine):
    table = pd.read_csv(creatinine / "steps.csv", dtype={"upper": str})
    for steps in (table[table.sex.isin([sex, "all"])] for sex in "FM"):
        assert steps.from_day.tolist()[1:] == steps.to_day.tolist()[:-1]
        assert steps.lower.iloc[0] == "<15" and steps.upper.str.fullmatch(r"\d+\.\d").all()
        assert set(steps.unit) == {"µmol/L"} and steps.misflagged_percent.mean() < 3


def test_every_row_is_accounted_for(creatinine):
    rows = pd.read_csv(creatinine / "private" / "rows.csv", dtype=str)
    counts = json.loads((creatinine / "record.json").read_text())["rows"]
    assert rows.row.astype(int).tolist() == list(range(4, 4964))
    assert rows.fate.value_counts().to_dict() == {"used": counts["used"], **counts["left out"]}
    used = rows[rows.fate == "used"]
    assert used.Patient.is_unique and not used.Result.isin(["9999999", "Haemolysed"]).any()
    assert len(used) == sum(load_curve(creatinine / f"curve-{sex}.json").n for sex in "FM")
    assert rows.Result[rows.fate == "result is implausible"].str.replace(",", ".").astype(float).min() > 150


def test_shared_files_hold_no_id_date_or_address(creatinine):
    day_of_run = json.loads((creatinine / "record.json").read_text())["date"]
    for path in filter(lambda path: path.is_file(), creatinine.iterdir()):
        text = re.sub(rf'base64,[^"]+|{day_of_run}', "", path.read_text(encoding="utf-8"))
        assert not re.search(r"S\d{4}|\d\d\.\d\d\.20\d\d|20\d\d-\d\d-\d\d|https?:|<script", text), path.name


def test_the_current_steps_misflag_by_age(creatinine):
    rates = pd.read_csv(creatinine / "flag-rates.csv").set_index("ages").loc["10 to 12"]
    assert (rates["current high %"] > 8).all() and (rates["steps high %"] < 5).all()


def test_completed_years_stand_for_the_middle_of_the_year(pedref, tmp_path):
    rng = np.random.default_rng(0)
    age = rng.uniform(2, 10, 1500)
    pd.DataFrame({"age": age.astype(int), "value": rng.normal(100 + 10 * age, 6)}).to_csv(
        path := tmp_path / "a.csv"
    )
    for option, middle in {"": 160, "--exact-ages": 165}.items():
        limits = pedref(f"curves --value value --age age --method lms {option}", path).table.set_index("age")
        assert limits.loc[6, ["lower", "upper"]].mean() == pytest.approx(middle, abs=1)


def test_a_placeholder_birth_date_does_not_stretch_the_curve(pedref, tmp_path):
    children = healthy_children(300, age_range=(2, 9))
    children.loc[0, "age"] = 124
    children.to_csv(path := tmp_path / "a.csv")
    run = pedref("curves --value urea --age age --method lms", path)
    assert run.table.age.max() == 9 and "far older than the rest (1)" in run.said and "pooled" in run.said


def test_routine_results_need_the_indirect_method(pedref, tmp_path, no_charts):
    hospital_records(6000).query("sex == 'F' and 2 <= age < 12").to_csv(path := tmp_path / "a.csv")
    options = f"{path} --value urea --id id"
    assert "may be routine results" in pedref(f"curves {options}").said
    truth = ANALYSER["urea"].apply(TrueCentiles("urea", "F").quantile(6, [0.025, 0.975])[0])
    curves = pedref(f"curves {options} --indirect --out", tmp_path / "curves").table.set_index("age")
    interval = pedref(f"interval {options} --indirect --out", tmp_path / "interval").table.iloc[0]
    for limits in (curves.loc[6], interval):
        assert [limits.lower, limits.upper] == pytest.approx(truth, rel=0.1)
    assert set(pedref(f"verify {tmp_path / 'interval'} {options} --indirect").table.decision) == {"accepted"}


def test_interval_by_rank_and_its_outlier(pedref, tmp_path):
    (path := tmp_path / "a.csv").write_text("\n".join(["value", *map(str, range(1, 200))]))
    limits = pedref("interval --value value --method rank", path).table.iloc[0]
    assert limits[["lower", "upper", "upper_ci_low", "upper_ci_high"]].tolist() == [5, 195, 190, 198]
    path.write_text(path.read_text() + "\n50000")
    assert "50000 in row 201" in pedref("interval --value value", path).said


def test_further_centiles_need_more_children(pedref, tmp_path):
    pd.DataFrame({"value": np.random.default_rng(0).lognormal(0, 0.5, 220)}).to_csv(
        path := tmp_path / "a.csv", index=False
    )
    assert "Sound" in pedref("interval --method rank", path).said
    assert "220 results are fewer than the 400" in pedref("interval --method rank --coverage 0.99", path).said


def test_compare_finds_the_simulated_line(pedref, tmp_path):
    run = pedref("compare @pairs --x old --y new --levels 100 --allowable-percent 15 --out", tmp_path / "out")
    line = run.table.set_index("term")
    assert (
        line.estimate["slope"] == pytest.approx(1.08, abs=0.02)
        and line.low["intercept"] < 2 < line.high["intercept"]
    )
    assert (
        "Acceptable" in run.said
        and "position" not in (tmp_path / "out" / "report.html").read_text().split("<body>")[1]
    )
    assert "Not acceptable" in pedref("compare @pairs --method deming --levels 100 --allowable 5").said


def test_transferred_limits_pass_verification_where_the_old_ones_do_not(pedref, creatinine, tmp_path):
    new = tmp_path / "new"
    assert pedref(f"transfer {creatinine} @pairs --out", new).status == 0
    old, moved = (
        load_curve(folder / "curve-F.json").quantile(9, 0.975).item() for folder in (creatinine, new)
    )
    assert moved == pytest.approx(2 + 1.08 * old, rel=0.02)
    assert set(pedref(f"verify {new} @verification --out", tmp_path / "check").table.decision) == {"accepted"}
    assert set(pedref(f"verify {creatinine} @verification").table.decision) != {"accepted"}


def test_one_interval_can_be_transferred_and_scored_against(pedref, tmp_path):
    (path := tmp_path / "limits.csv").write_text("lower,upper\n27,54\n")
    moved = pedref(f"transfer {path} @pairs --method deming").table
    assert moved.upper.item() == pytest.approx(2 + 1.08 * 54, rel=0.02)
    flags = pedref(f"score {path} @patients --value creatinine").table.flag
    assert flags.tolist()[3:6] == ["within", "high", "low"]


def test_a_table_of_intervals_keeps_its_bands_when_transferred(pedref, tmp_path, no_charts):
    assert "--age-range" in pedref("transfer @current @pairs --method deming").said
    pedref("transfer @current @pairs --method deming --age-range 2 19 --out", tmp_path / "out")
    steps = pd.read_csv(tmp_path / "out" / "steps.csv").query("sex == 'F'")
    assert (steps.to_day / 365.25).round(2).tolist() == [5, 12, 15, 19]


def test_score_agrees_with_the_curve_and_never_extrapolates(pedref, creatinine, tmp_path):
    scores = pedref(f"score {creatinine} @patients --chart P1 --out", tmp_path / "out").table
    girl = scores[scores.id == "P1"]
    z = load_curve(creatinine / "curve-F.json").zscore(girl.age, girl.value)
    assert girl.z.astype(float).to_numpy() == pytest.approx(z, abs=0.005)
    assert scores.flag.tolist()[3:] == [
        "high",
        "high",
        "within",
        "not scored: result is text",
        "not scored: outside the limits' ages",
    ]
    assert scores.z[5].startswith("<") and (tmp_path / "out" / "private" / "child.png").exists()
    assert not any(
        "P1" in re.sub(r'base64,[^"]+', "", path.read_text()) for path in (tmp_path / "out").glob("*.*")
    )


def test_an_interval_for_some_ages_scores_no_others(pedref, tmp_path, no_charts):
    options = "--where Test=Creatinine --age-range 5 8 --side upper"
    assert pedref(f"interval @study {options} --out", tmp_path / "old").status == 0
    assert pedref(f"transfer {tmp_path / 'old'} @pairs --method deming --out", tmp_path / "new").status == 0
    for folder in ("old", "new"):
        flags = pedref(f"score {tmp_path / folder} @patients --value creatinine").table.flag
        assert flags.str.contains("outside the limits' ages").tolist()[:5] == [False] * 3 + [True] * 2


def test_a_girls_curve_scores_no_boy(pedref, creatinine):
    scores = pedref(f"score {creatinine / 'curve-F.json'} @patients").table
    assert scores.flag[scores.id == "P2"].item() == "not scored: no limits for this sex"


def test_steps_read_back_with_the_same_edges(pedref, creatinine, tmp_path):
    steps = pd.read_csv(creatinine / "steps.csv").query("sex != 'F'")
    days = [*steps.from_day, *(steps.to_day - 1), steps.to_day.iloc[-1]]
    pd.DataFrame({"sex": "M", "age_days": days, "value": 40}).to_csv(path := tmp_path / "a.csv", index=False)
    upper = pedref("score", creatinine / "steps.csv", path).table.upper
    assert upper[:-1].tolist() == 2 * steps.upper.tolist() and np.isnan(upper.iloc[-1])


def test_results_in_another_unit_are_not_scored(pedref, creatinine, tmp_path):
    (path := tmp_path / "a.csv").write_text("sex,age,Creatinine (mg/dL)\nF,5,0.4\n")
    run = pedref("score", creatinine, path)
    assert run.status == 2 and "mg/dL" in run.said


def test_clean_growth_flags_the_same_values_in_either_layout(pedref, tmp_path):
    wide = pedref("clean-growth @growth --chart 3 --out", tmp_path / "out").table
    assert "wrong unit (inches)" in set(wide.height_flag) or "wrong unit (pounds)" in set(wide.weight_flag)
    long = wide.rename(columns={"height": "HEIGHTCM", "weight": "WEIGHTKG", "id": "subjid"}).melt(
        ["subjid", "sex", "age"], ["HEIGHTCM", "WEIGHTKG"], "param", "measurement"
    )
    long.assign(sex=(long.sex == "F").astype(int)).to_csv(path := tmp_path / "long.csv", index=False)
    assert "--sex-codes" in pedref("clean-growth", path).said
    flags = pedref("clean-growth --sex-codes 0=M,1=F", path).table.flag
    assert flags.tolist() == [*wide.height_flag, *wide.weight_flag]


@pytest.mark.parametrize("command", ["curves", "interval"])
def test_two_tests_under_an_unusual_heading_are_refused(pedref, tmp_path, command):
    children = healthy_children(1200, age_range=(2, 10), rng=1)
    first = np.arange(len(children)) % 2 == 0
    rows = children[["age"]].assign(value=children.alp.where(first, children.creatinine))
    rows = rows.assign(Name=np.where(first, "ALP", "Krea"), Flag=np.where(rows.value > 300, "High", "Normal"))
    rows.round(1).to_csv(tmp_path / "two.csv", index=False)
    assert "'Name' parts the results" in pedref(f"{command} {tmp_path}/two.csv").said
    for remedy in ("--where Name=ALP", "--ignore Name"):
        assert pedref(f"{command} {tmp_path}/two.csv {remedy}").status == 0


def test_a_kept_outlier_is_named_on_the_terminal_only(pedref, tmp_path, no_charts):
    pd.DataFrame({"value": [*range(100, 300), 777123]}).to_csv(tmp_path / "a.csv", index=False)
    assert "777123" in pedref(f"interval {tmp_path}/a.csv --method rank --out", tmp_path / "out").said
    assert not any("777123" in file.read_text() for file in (tmp_path / "out").glob("*.*"))


def test_a_doubtful_verdict_does_not_look_like_a_sound_one(pedref, creatinine, tmp_path, no_charts):
    pd.DataFrame({"value": range(100, 160)}).to_csv(tmp_path / "few.csv", index=False)
    pedref(f"interval {tmp_path}/few.csv --out", tmp_path / "out")
    assert 'class="verdict trouble"' in (tmp_path / "out" / "report.html").read_text()
    assert 'class="verdict"' in (creatinine / "report.html").read_text()


def test_a_histogram_of_positive_results_starts_at_zero():
    figure, values = Figure(), np.random.default_rng(0).lognormal(3, 1, 500)
    histograms(figure, {"": Interval(lower=3, upper=140)}, {"": values}, "GGT")
    assert figure.axes[0].patches[0].get_data().edges[0] == pytest.approx(0, abs=1e-3)
