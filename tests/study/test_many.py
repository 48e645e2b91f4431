import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pedref import InputError, PedrefWarning, study
from pedref.files import source
from pedref.files.folders import folder_names
from pedref.simulate.healthy import healthy_children

WIDE = healthy_children(900, age_range=(5, 9), recruitment="even", rng=3).round(2)
WIDE["id"] = [f"child{number}" for number in range(len(WIDE))]
UNITS = {"alp": "U/L", "urea": "mmol/L", "uric_acid": "µmol/L"}
LONG = WIDE.melt(["id", "sex", "age"], list(UNITS), "test").sort_values("id", kind="stable")
LONG = LONG.assign(unit=LONG.test.map(UNITS)).reset_index(drop=True)
# Urea's are right, and ALP's far too low.
PRESENT = pd.DataFrame(
    [("urea", 5, 9, *WIDE.urea.quantile([0.025, 0.975])), ("alp", 5, 9, 50, WIDE.alp.median())],
    columns=["test", "age_from", "age_to", "lower", "upper"],
)


def same_tables(one, other):
    assert one.headline == other.headline and one.notes() == other.notes()
    assert one.tables.keys() == other.tables.keys()
    pd.testing.assert_frame_equal(one.report.source.ledger.flow(), other.report.source.ledger.flow())
    for name in one.tables.keys() - {"rows"}:
        pd.testing.assert_frame_equal(one.tables[name], other.tables[name])


@pytest.mark.parametrize("analyse", [study.curves, study.interval])
def test_a_long_files_test_gets_the_answer_that_it_gets_alone(analyse):
    rows = LONG.assign(site=np.where(LONG.index % 7, "north", "south"), value=LONG.value.astype(object))
    rows.loc[::50, "value"] = "Haemolysed"
    rows.loc[::97, "test"] = ""
    options = {"age": "age", "id": "id", "age_range": (6, 8)}
    batch = analyse(rows, by="test", where="site=north", **options)
    assert set(batch.studies) == set(UNITS)
    for test, unit in UNITS.items():
        same_tables(batch[test], analyse(rows, where=[f"test={test}", "site=north"], **options))
        assert batch[test].unit == unit
    assert len(batch.report.source.ledger.used) == batch.table().results.sum()


def test_a_wide_files_test_gets_the_answer_that_it_gets_alone_in_any_process():
    rows = WIDE.rename(columns={"alp": "ALP (U/L)"})
    batch = study.curves(rows, value=["alp", "urea"], sex="sex", unit={"urea": "mmol/L"}, jobs=2)
    same_tables(batch["ALP"], study.curves(rows, value="alp", sex="sex"))
    same_tables(batch["urea"], study.curves(rows, value="urea", sex="sex", unit="mmol/L"))


def test_the_whole_file_shows_the_decimal_mark(tmp_path):
    rows = [f"A;{value:.1f}" for value in WIDE.urea[:150]] + [
        f"B;{value / 100:.3f}" for value in WIDE.alp[:150]
    ]
    (tmp_path / "a.csv").write_text("\n".join(["test;value", *rows]).replace(".", ","))
    same_tables(
        study.interval(tmp_path / "a.csv", by="test")["B"], study.interval(tmp_path / "a.csv", where="test=B")
    )


def test_the_file_is_read_once(tmp_path, monkeypatch):
    LONG.to_csv(tmp_path / "a.csv", index=False)
    read, usual = [], source.read_table
    monkeypatch.setattr(
        source, "read_table", lambda path, **options: read.append(path) or usual(path, **options)
    )
    study.interval(tmp_path / "a.csv", by="test", age_range=(6, 7), jobs=1)
    assert read == [tmp_path / "a.csv"]


def test_tests_are_ranked_and_one_without_present_limits_says_so():
    batch = study.curves(LONG, by="test", current=PRESENT)
    summary = batch.table().set_index("test")
    assert list(summary.index) == ["alp", "uric_acid", "urea"]
    assert list(summary.attention)[1:] == ["not reviewed", "keep"]
    assert summary.flagged_before_percent["alp"] == pytest.approx(50, abs=1)
    assert summary.flagged_after_percent["alp"] == pytest.approx(5, abs=2)
    assert set(batch.tables["all-review"].test) == {"alp", "urea"}


def test_limits_are_found_by_another_columns_name_or_by_the_users():
    coded = LONG.assign(test_code=LONG.test.map({"alp": 11, "urea": 12, "uric_acid": 13}))
    present = PRESENT.replace({"test": {"urea": "BUN"}})
    batch = study.interval(coded, by="test_code", age_range=(6, 7), current=present, test={"12": "BUN"})
    assert [name for name, each in batch.studies.items() if "review" in each.tables] == ["11", "12"]


def test_a_failure_is_listed_and_its_cells_stay_private(tmp_path):
    rows = LONG.assign(id=LONG.id.mask(LONG.test == "urea", "1.23457E+11"))
    with pytest.warns(PedrefWarning, match="1 could not be analysed"):
        batch = study.interval(rows, by="test", id="id", age_range=(6, 7))
    assert "1.23457E+11" in batch.failures["urea"] and set(batch.studies) == {"alp", "uric_acid"}
    assert batch.table().loc[0, ["test", "attention"]].tolist() == ["urea", "failed"]
    batch.save(tmp_path / "out")
    assert "a spreadsheet has rounded" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    for path in filter(Path.is_file, (tmp_path / "out").rglob("*")):
        if "private" not in path.parts[len(tmp_path.parts) :]:
            assert b"1.23457E+11" not in path.read_bytes() and b"child1" not in path.read_bytes(), path
    # A table in memory is kept once, and every record finds it.
    assert len(list(tmp_path.rglob("file.csv"))) == 1
    assert study.rerun(tmp_path / "out/alp").changed == ()
    with pytest.warns(PedrefWarning):
        assert study.rerun(tmp_path / "out").changed == ()


def test_an_unexpected_error_in_one_test_does_not_stop_the_rest(monkeypatch):
    from pedref.study import interval_fitting

    usual = interval_fitting.file_findings
    monkeypatch.setattr(
        interval_fitting,
        "file_findings",
        lambda results: 1 / 0 if results.analyte == "alp" else usual(results),
    )
    with pytest.warns(PedrefWarning):
        batch = study.interval(LONG, by="test", age_range=(6, 7), jobs=1)
    assert "ZeroDivisionError" in batch.failures["alp"] and len(batch.studies) == 2


def test_a_report_that_cannot_be_made_does_not_stop_the_rest(monkeypatch, tmp_path):
    from pedref.report import documents

    usual = documents.figures
    monkeypatch.setattr(documents, "figures", lambda report: 1 / 0 if report.test == "alp" else usual(report))
    batch = study.interval(WIDE, value=["alp", "urea"], age_range=(6, 7), jobs=1)
    batch.save(tmp_path)
    assert list(batch.failures) == ["alp"] and not (tmp_path / "alp").exists()
    assert pd.read_csv(tmp_path / "summary.csv").attention.tolist()[0] == "failed"
    assert (tmp_path / "urea/report.html").is_file()


def test_each_test_is_verified_against_its_own_limits(tmp_path):
    made = study.interval(LONG, by="test", where=["test=alp", "test=urea"], age_range=(6, 7))
    made.save(tmp_path / "made")
    shifted = LONG.assign(value=LONG.value * np.where(LONG.test == "urea", 1.5, 1))
    for limits in (made, tmp_path / "made", tmp_path / "made/all-limits.csv"):
        with pytest.warns(PedrefWarning):
            checked = study.verify(limits, shifted, by="test")
        found = checked.table().set_index("test").attention
        assert (found["uric_acid"], found["urea"]) == ("failed", "rejected") and found["alp"] != "rejected"
    with pytest.warns(PedrefWarning):
        study.verify(made, shifted, by="test").save(tmp_path / "checked")
        assert study.rerun(tmp_path / "checked").changed == ()


def test_one_tests_curve_is_not_used_for_the_others():
    curves = study.curves(WIDE, value="urea")
    with pytest.warns(PedrefWarning):
        assert list(study.verify(curves, WIDE, value=["urea", "alp"]).failures) == ["alp"]


def test_each_test_has_its_own_well_children():
    routine = healthy_children(1500, age_range=(6, 7), rng=1)
    long = routine.melt("sex", ["alp", "urea"], "test")
    well = LONG.query("test == 'urea'").head(60)[["test", "value"]]
    batch = study.interval(long, by="test", indirect=True, healthy=well)
    same_tables(batch["urea"], study.interval(long, where="test=urea", indirect=True, healthy=well))
    pd.testing.assert_frame_equal(
        batch["alp"].table(), study.interval(long, where="test=alp", indirect=True).table()
    )
    assert "well children has none for this test" in " ".join(batch["alp"].notes())
    with pytest.raises(InputError, match="has none of the tests"):
        study.interval(long, by="test", indirect=True, healthy=well[["value"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "test", "value": ["value", "age"]}, "one or the other"),
        ({"by": "id"}, "is the id"),
        ({"by": "test", "unit": {"ALT": "U/L"}}, "not among the tests"),
        ({"by": "test", "analyte": "ALP"}, "every test one name"),
        ({"by": "test", "jobs": 0}, "1 or more"),
        ({"by": "test", "sex": "gender"}, "^There is no column 'gender'"),
        ({"by": "test", "colour": "red"}, "no option 'colour'"),
        ({"value": ["value", "VALUE"]}, "twice"),
        ({"value": []}, "list of such names"),
        ({"where": "test=alp", "unit": {"alp": "U/L"}}, "is given by test"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        study.interval(LONG, **options)


def test_names_stay_text_and_folders_stay_inside(tmp_path):
    names = {"alp": "../<script>x</script>", "urea": "=1+1", "uric_acid": "PRIVATE"}
    study.interval(LONG.assign(test=LONG.test.map(names)), by="test", age_range=(6, 7)).save(tmp_path / "out")
    folders = json.loads((tmp_path / "out/tests.json").read_text())
    assert [path.name for path in tmp_path.iterdir()] == ["out"] and folders["PRIVATE"] == "PRIVATE-2"
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page and page.count('role="img"') == 3
    assert all((tmp_path / "out" / folder / "limits.csv").is_file() for folder in folders.values())
    assert "'=1+1" in pd.read_csv(tmp_path / "out/summary.csv").test.tolist()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.one_of(st.text(max_size=80), st.sampled_from(["nul", "NUL", "a", "A", "a-2", "."])), max_size=8
    )
)
def test_folder_names_are_safe_and_distinct(names):
    folders = folder_names(names, taken=["private"])
    assert len({each.casefold() for each in folders} - {"private", "nul", ""}) == len(names)
    for folder in folders:
        assert set(folder).isdisjoint('<>:"/\\|?*.') and folder.isprintable() and folder == folder.strip()
        assert len(folder.encode()) < 70
