"""`pedref.study` from a notebook, on simulated data."""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pedref
from pedref import InputError, Interval, PedrefWarning, study
from pedref.cli.options import COMMANDS, build_parser
from pedref.simulate.comparison import paired_results
from pedref.simulate.healthy import healthy_children
from pedref.study.record import ROLES

CHILDREN = healthy_children(1200, age_range=(2, 12), rng=4).round(2)
PAIRS = pd.DataFrame(
    dict(
        zip(
            "xy",
            paired_results(np.linspace(5, 130, 60), intercept=2, slope=1.08, sd_x=0.5, sd_y=0.5),
            strict=True,
        )
    )
)


@pytest.fixture(scope="module")
def curves():
    censored = CHILDREN.assign(
        creatinine=CHILDREN.creatinine.map(lambda value: "<20" if value < 20 else value)
    )
    return study.curves(censored, value="creatinine", sex="sex")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_study_has_its_commands_options_and_defaults(command):
    parsed = vars(build_parser().parse_args([command, *["x"] * len(COMMANDS[command][1])]))
    parameters = inspect.signature(getattr(study, command.replace("-", "_"))).parameters
    for name, parameter in parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            assert (parsed[ROLES.get(name, name)] or None) == (parameter.default or None), name


def test_a_study_of_tables_in_memory_can_be_repeated_from_its_folder(curves, tmp_path):
    studies = {
        "curves": curves,
        "transfer": study.transfer(curves, PAIRS),
        "score": study.score(Interval(lower="<20", upper=54), CHILDREN, value="creatinine"),
        "verify": study.verify(curves, CHILDREN, value="creatinine", where="sex=F"),
    }
    for name, each in studies.items():
        each.save(tmp_path / name)
        assert study.rerun(tmp_path / name).changed == (), name
    with pytest.raises(InputError, match="overwrite=True"):
        curves.save(tmp_path / "curves")


def test_the_notebook_view_is_the_report_and_text_stays_text():
    rows = CHILDREN.rename(columns={"urea": "<b>urea"})
    view = study.interval(rows, value="<b>urea", age_range=(5, 7))._repr_html_()
    assert "Reference interval for" in view and "data:image/svg+xml" in view and "<b>" not in view


def test_rows_of_a_table_keep_their_positions_and_the_table_is_untouched():
    rows = pd.DataFrame({"value": pd.array([10, None, 99], "Int64"), "id": list("abc")}, index=[7, 7, 3])
    before = rows.copy()
    flags = study.score(Interval(lower=0, upper=36), rows).table().flag
    assert flags.to_dict() == {0: "within", 1: "not scored: result is empty", 2: "high"}
    pd.testing.assert_frame_equal(rows, before)


def test_a_transferred_reporting_limit_is_no_new_one(curves):
    moved = study.transfer(curves, PAIRS)
    assert "<20" in set(curves.tables["steps"].lower)
    for name in ("limits", "steps"):
        assert not moved.tables[name].map(str).stack().str.startswith("<").any()
    assert (
        float(moved.tables["steps"].lower[0]) == 0
        and "<2" not in repr(moved.limits["F"]).split("Transferred")[1]
    )
    toddler = pd.DataFrame({"sex": "F", "age": 2.1, "creatinine": ["<15", "17"]})
    assert study.score(moved, toddler).table().flag.tolist() == ["within", "within"]


def test_steps_from_zero_stay_from_zero():
    table = pd.DataFrame({"age_from": [0, 5], "age_to": [5, 12], "lower": [0, 10], "upper": [40, 60]})
    assert study.transfer(table, PAIRS).tables["steps"].lower.astype(float).round().tolist() == [0, 13]


def test_a_poor_grade_goes_wherever_the_limits_do(tmp_path):
    with pytest.warns(PedrefWarning, match="Unreliable"):
        pooled = study.interval(CHILDREN, value="creatinine")
    pooled.save(tmp_path / "run")
    copy = Path(tmp_path, "copy.csv")
    copy.write_bytes((tmp_path / "run" / "limits.csv").read_bytes())
    for limits in (pooled, tmp_path / "run", copy):
        for job, data in (
            (study.score, {"value": [40]}),
            (study.verify, {"value": range(30, 50)}),
            (study.transfer, PAIRS),
        ):
            with pytest.warns(PedrefWarning, match="(?i)unreliable"):
                used = job(limits, pd.DataFrame(data))
            assert used.verdict.grade == "unreliable" and used.report.troubled
            assert ("one interval does not suit" in used.headline) == (limits is not copy)


def test_replicates_in_rows_are_told_from_one_patients_samples():
    rng = np.random.default_rng(0)
    true = np.linspace(30, 150, 15).repeat(4)
    rows = pd.DataFrame({"x": rng.normal(true, 1), "y": rng.normal(true + rng.normal(0, 4, 15).repeat(4), 1)})
    assert study.compare(rows.assign(Specimen=np.arange(15).repeat(4))).comparison.n == 15
    patients = rows.assign(patient=np.tile(np.arange(15), 4))
    assert study.compare(patients).comparison.n == 60 and "each counts as a sample" in repr(
        study.compare(patients)
    )
    assert study.compare(rows.assign(Tube=np.arange(15).repeat(4)), id="Tube").comparison.n == 15


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"value": None}, "with value="),
        ({"age_range": (9, 4)}, r"age_range=\(9, 4\) must rise"),
        ({"repeats": "last"}, "needs id="),
        ({"method": "lms", "indirect": True}, "indirect=True"),
        ({"colour": "red"}, "no option 'colour'"),
        ({"age": CHILDREN.age}, "name of a column"),
    ],
)
def test_errors_give_python_advice(options, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        study.curves(CHILDREN, **{"value": "urea"} | options)
    assert "--" not in str(refusal.value)


def test_a_record_with_unusable_options_is_refused(tmp_path):
    study.interval(pd.DataFrame({"value": range(100, 300)})).save(tmp_path / "run")
    record = json.loads((path := tmp_path / "run" / "record.json").read_text())
    for damage in ({"command": "save"}, {"options": {"age_range": 3}}, {"options": {"coverage": "most"}}):
        path.write_text(json.dumps(record | damage))
        with pytest.raises(InputError):
            study.rerun(path)


def test_subpackages_need_only_import_pedref():
    names = "plots.plot_qq, study.curves, curves.diagnostics.residuals, simulate.healthy, files.read_table"
    code = "import pedref; " + ", ".join(f"pedref.{name}" for name in names.split(", "))
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("package", [pedref, study])
def test_type_checkers_see_every_public_name(package):
    imports = [line for line in inspect.getsource(package).splitlines() if line.startswith("    from ")]
    seen = {name for line in imports for name in line.split(" import ")[1].split(", ")}
    assert set(package.__all__) == set(package._HOMES) <= seen


def test_a_run_s_table_gives_no_limits_where_it_had_no_children(tmp_path):
    children = healthy_children(3000, sex="F", age_range=(1, 18))
    study.curves(children[~children.age.between(6, 12)], value="creatinine", age="age").save(tmp_path / "run")
    patients = pd.DataFrame({"age": [3.5, 9.5], "creatinine": [30, 40]})
    scored = study.score(tmp_path / "run" / "limits.csv", patients, value="creatinine").table()
    assert scored.upper.isna().tolist() == [False, True]
