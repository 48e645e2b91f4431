"""Nothing leaks, and nothing is left behind."""

import io
import json
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("no_charts")
INTERVAL = "interval data.csv --value value --method rank"
posix = pytest.mark.skipif(os.name == "nt", reason="modes and signals differ")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    number = np.arange(600)
    one_child = number < 150
    simulated = {
        "mrn": np.where(one_child, 880017, 100000 + number),
        "called": np.where(one_child, "Qq", "Someone"),
        "clinic": np.where(number % 4, "Day case", "Inpatient"),
        "sampled": pd.Timestamp("2021-03-01") + pd.to_timedelta(number, "D"),
        "CRP": np.select([number % 10 == 0, number % 10 == 1], ["<0.5", "<20"], (number % 10).astype(str)),
        "value": np.random.default_rng(0).normal(50, 5, 600).round(1),
    }
    pd.DataFrame(simulated).to_csv("data.csv", index=False)


def shared(folder="run"):
    return " ".join(path.read_text(encoding="utf-8") for path in Path(folder).glob("*.*"))


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [(["CRP<5"], 240), (["CRP>=5"], 300), (["CRP>2", "CRP≤4"], 120), (["sampled<2021-06-09"], 100)],
)
def test_where_compares(pedref, conditions, rows):
    assert pedref(INTERVAL, *(f"--where={each}" for each in conditions)).table.n.item() == rows


@pytest.mark.parametrize(
    ("condition", "secret"),
    [
        ("called=Qq", "=Qq"),
        ("mrn!=100300", "100300"),
        ("called!=Qq", "=Qq"),
        ("mrn>=880017", "880017"),
        ("sampled>2021-05-17", "2021-05-17"),
    ],
)
def test_a_private_value_stays_private_and_the_run_still_repeats(pedref, condition, secret):
    assert pedref(f"{INTERVAL} --where {condition} --out run").status == 0
    assert secret not in shared() and "(private)" in shared()
    assert pedref("rerun run --out again").status == 0 and secret not in shared("again")
    assert pedref(f"{INTERVAL} --out again --overwrite").status == 0
    Path("run/private/options.json").unlink()
    assert "private value" in pedref("rerun run").said


def test_a_category_of_many_children_is_in_the_appendix(pedref):
    pedref(f"{INTERVAL} --where CRP<5 --out run --where", "clinic=Day case")
    assert "CRP<5, clinic=Day case" in Path("run/methods.md").read_text()


@pytest.mark.parametrize("command", ["compare", "transfer limits.csv"])
def test_no_samples_result_ends_a_range(pedref, command):
    old = np.r_[13.37, np.linspace(20, 200, 50), 271.3]
    pd.DataFrame({"old": old, "new": np.random.default_rng(0).normal(old, 1)}).to_csv(
        "pairs.csv", index=False
    )
    Path("limits.csv").write_text("from,to,lower,upper\n0,5,30,90\n5,9,40,120\n")
    assert pedref(f"{command} pairs.csv --out run").status == 0
    assert "within 10 to 300" in shared() and "13.37" not in shared() and "271.3" not in shared()


def test_standard_input_is_kept_for_a_rerun(pedref, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("data.csv").read_bytes())))
    assert pedref("interval - --method rank --out run").table.equals(pedref(INTERVAL).table)
    assert pedref("rerun run").status == 0


def test_survey_weights_undo_oversampling(pedref):
    rng = np.random.default_rng(1)
    value = rng.normal(50, 5, 40_000)
    chance = np.where(value > 50, 0.3, 0.1)
    simulated = pd.DataFrame({"age": rng.uniform(2, 9, 40_000), "value": value, "w": 1000 / chance})
    simulated[rng.random(40_000) < chance].round(2).to_csv("survey.csv", index=False)
    for command in ("interval", "curves"):
        plain, weighted = (pedref(f"{command} survey.csv {more}").table for more in ("", "--weights w"))
        assert weighted.lower.median() == pytest.approx(40.2, abs=0.5) and plain.lower.median() > 41.2


@posix
def test_a_folder_stays_itself_with_its_mode_and_its_litter(pedref):
    (run := Path("run")).mkdir()
    run.chmod(0o2750)
    (run / "lost+found").mkdir()
    before = run.stat()
    for more in ("", "--overwrite"):
        assert pedref(f"{INTERVAL} --out run {more}").status == 0
        (run / ".DS_Store").touch()
        (run / "private" / "Thumbs.db").touch()
    assert (run.stat().st_ino, run.stat().st_mode) == (before.st_ino, before.st_mode)
    assert {"lost+found", ".DS_Store", "limits.csv"} <= {path.name for path in run.iterdir()}
    assert not list(run.glob(".pedref*")) and stat.S_IMODE((run / "private").stat().st_mode) & 0o077 == 0
    Path("plain").mkdir()
    pedref(f"{INTERVAL} --out new")
    assert Path("new").stat().st_mode == Path("plain").stat().st_mode


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_stopped_run_leaves_no_rows(name):
    code = (
        "import os, signal, pedref.report.documents as pages; from pedref.cli import main; "
        f"signal.signal(signal.{name}, signal.SIG_DFL); "
        f"pages.page = lambda *_: os.kill(os.getpid(), signal.{name}); main('{INTERVAL} --out run'.split())"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert done.returncode == 128 + getattr(signal, name)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


@pytest.mark.parametrize("name", ["limits.csv", "report.html", "private/rows.csv"])
def test_a_rerun_notices_an_edited_file_but_not_new_line_ends(pedref, name):
    pedref(f"{INTERVAL} --out run")
    (path := Path("run", name)).write_bytes(path.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
    assert pedref("rerun run").status == 0
    path.write_bytes(path.read_bytes().replace(b"5", b"6"))
    again = pedref("rerun run")
    assert again.status == 1 and f"edited after the run: {name}" in again.said


def test_a_record_of_format_1_repeats_and_guards_its_tables(pedref):
    pedref(f"{INTERVAL} --out run")
    record = json.loads((path := Path("run/record.json")).read_text())
    del record["checksums"], record["withheld"], record["options"]["hidden_rows"]
    path.write_text(json.dumps(record | {"version": 1}))
    assert pedref("rerun run").status == 0
    Path("run/limits.csv").write_text("lower,upper\n1,2\n")
    assert "edited after the run: limits.csv" in pedref("rerun run").said


@pytest.mark.parametrize("damage", [lambda text: text[:200], lambda text: text.replace('"coverage"', '"c"')])
@pytest.mark.parametrize("limits", ["run", "run/limits.csv"])
def test_limits_with_a_damaged_record_are_refused(pedref, damage, limits):
    pedref(f"{INTERVAL} --coverage 0.8 --out run")
    (path := Path("run/record.json")).write_text(damage(path.read_text()))
    refused = pedref(f"verify {limits} data.csv")
    assert refused.status == 2 and "record" in refused.said


def test_slow_work_says_what_it_is_doing(pedref, monkeypatch):
    from pedref.files import source

    monkeypatch.setattr("pedref.cli.run._PATIENCE", 600)
    assert "..." not in pedref(INTERVAL).said
    read = source.read_table
    monkeypatch.setattr("pedref.cli.run._PATIENCE", 0)
    monkeypatch.setattr(source, "read_table", lambda *a, **k: time.sleep(0.05) or read(*a, **k))
    assert "Working on 600 results" in pedref(INTERVAL).said


def test_progress_can_be_turned_off_however_slow_the_work(pedref, monkeypatch):
    monkeypatch.setattr("pedref.cli.run._PATIENCE", 0)
    monkeypatch.setattr("pedref.study.progress._SECONDS_BETWEEN_LOGGED_BARS", 0)
    many = "interval @review --by Test --value Result --age-range 5 7 --born Born --sampled Sampled --jobs 1"
    assert "0/6" in pedref(many).said and "..." in pedref(INTERVAL).said
    monkeypatch.setenv("PEDREF_NO_PROGRESS", "1")
    assert "0/6" not in pedref(many).said and "..." not in pedref(INTERVAL).said


def test_a_run_without_files_loads_nothing_for_drawing():
    pd.read_csv("data.csv").assign(age=np.linspace(1, 9, 600)).to_csv("data.csv", index=False)
    code = (
        "import sys; from pedref.cli import main; assert main('curves data.csv'.split()) == 0; "
        "assert not {'matplotlib', 'jinja2', 'scipy.stats', 'pedref.indirect'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
