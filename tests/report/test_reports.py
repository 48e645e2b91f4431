"""What every --out folder holds, for a director and for an author. All the data are simulated."""

import base64
import json
import pickle
import re
from datetime import date
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pybtex.database
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient

from pedref import InputError, Interval, PedrefWarning, study
from pedref.errors import Quoting, shareable
from pedref.report import citations
from pedref.report.readable import laid_out
from pedref.simulate import testosterone_boys as simulated_boys
from pedref.simulate.healthy import healthy_children
from pedref.study.record import result_checksums

GROWTH = Path(__file__).parents[2] / "data" / "examples" / "simulated_growth.csv"
HOSTILE = "</style><script>x</script> \"$a_b$\" ''' [@cole1992x] } | \\ \x0b" + " a very long name" * 9
SECRETS = ("Qqsecret", "Zzclotted", "91234", "880017", "2023-03-17", "17 March")
COMMANDS = ("curves", "interval", "compare", "transfer", "verify", "score", "clean-growth")


def children():
    rows = healthy_children(900, age_range=(2, 12), rng=4).round({"creatinine": 1, "age": 3})
    rows = rows[["age", "sex", "creatinine"]].astype({"creatinine": object})
    rows.loc[[5, 6], "creatinine"] = ["Zzclotted", 91234.5]
    days = pd.Timestamp("2023-03-17") + pd.to_timedelta(rows.index // 3, "D")
    return rows.assign(
        mrn=880017 + rows.index, sampled=days, called=np.where(rows.index == 9, "Qqsecret", "x")
    )


def pairs(**columns):
    old = np.r_[3.37, np.linspace(6, 150, 58), 171.3]
    return pd.DataFrame(
        {"old": old, "new": np.random.default_rng(0).normal(1.1 * old, 1).round(1), **columns}
    )


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Each command's study, and its folder."""
    home = tmp_path_factory.mktemp("runs")
    children().to_csv(file := home / "children.csv", index=False)
    reading = {"value": "creatinine", "sex": "sex", "id": "mrn", "where": "called!=Qqsecret"}
    named = {"laboratory": "North <b>Lab</b>", "analyser": "Model 7"}
    curves = study.curves(file, **reading, **named)
    curves.save(home / "curves")
    studies = {
        "interval": study.interval(file, **reading, age_range=(5, 7), analyte=HOSTILE, **named),
        "compare": study.compare(pairs(test="ALP"), levels=[50, 400], allowable_percent=2, **named),
        "transfer": study.transfer(home / "curves", pairs(), **named),
        "verify": study.verify(home / "curves", file, **reading, **named),
        "score": study.score(curves, file, **reading, **named),
        "clean-growth": study.clean_growth(GROWTH, reference="cdc", **named),
    }
    for name, each in studies.items():
        each.save(home / name)
    return {name: (each, home / name) for name, each in ({"curves": curves} | studies).items()}


def page(folder):
    return BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser")


def facts(soup):
    return {name.text: name.find_next("dd").text for name in soup.select(".facts dt")}


def test_the_first_screen_says_who_when_and_how(runs):
    soup = page(runs["curves"][1])
    found = facts(soup)
    assert found["Children"].startswith("897 results from 897 children (")
    assert (found["Ages"], found["Period"]) == ("2 to 12 years", "March 2023 to January 2024")
    assert found["Method"].startswith("Direct") and "creatinine" in found["Analysed"]
    assert date.fromisoformat(soup.time["datetime"]) == runs["curves"][0].run.day


@pytest.mark.parametrize("command", COMMANDS)
def test_every_page_can_be_signed_and_has_every_warning(runs, command):
    made, folder = runs[command]
    soup = page(folder)
    assert "North <b>Lab</b>" in soup.header.text and "Model 7" in soup.header.text
    assert "Signature" in soup.select_one(".first").text and "counter(pages)" in soup.style.text
    assert soup.select_one(".verdict p").text == made.headline
    assert all(shareable(note) in soup.text for note in made.notes())
    assert not soup.script and not any("_" in heading.text for heading in soup.select("th"))
    for check in soup.select("h3"):
        assert check.find_next_sibling()["class"] == ["conclusion"] and not check.find_next("h2")


@pytest.mark.parametrize("command", COMMANDS)
def test_nothing_private_is_outside_its_folder(runs, command):
    folder = runs[command][1]
    for path in folder.rglob("*.*"):
        if "private" not in path.relative_to(folder).parts:
            text = re.sub(r"base64,[^\"]+|[0-9a-f]{64}|\d*\.\d{5,}", "", path.read_text(encoding="utf-8"))
            assert not [secret for secret in SECRETS if secret in text], path.name


def test_what_a_warning_quotes_is_kept_in_the_private_folder(runs):
    quoted = (runs["curves"][1] / "private" / "notes.txt").read_text()
    assert "Zzclotted" in quoted and "91234.5" in quoted
    assert "171.3" not in page(runs["compare"][1]).text and "171.3" in " ".join(runs["compare"][0].notes())
    assert shareable(pickle.loads(pickle.dumps(Quoting("7", "one")))) == "one"


def test_no_line_or_point_of_a_comparison_is_one_samples(runs):
    x = runs["compare"][0].comparison.pairs.x
    for figure in runs["compare"][0].figures().values():
        lines = figure.axes[0].lines
        points = [line for line in lines if line.get_marker() == "o"]
        assert sum(len(line.get_xdata()) for line in points) == len(x) // 5
        assert not {x.min(), x.max()} & {place for line in lines for place in line.get_xdata()}


def test_the_ages_and_dates_of_a_few_children_are_withheld(runs, tmp_path):
    study.score(runs["curves"][0], children().head(3), value="creatinine").save(tmp_path)
    found = facts(page(tmp_path))
    assert found["Ages"] == found["Period"] == "Not shown for fewer than 10 children"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_figure_of_the_page_is_a_vector_file(runs, command):
    folder = runs[command][1]
    paths = sorted((folder / "figures").iterdir())
    shown = [base64.b64decode(each.img["src"].partition(",")[2]) for each in page(folder).select("figure")]
    assert shown and [path.read_bytes() for path in paths] == shown
    for path in paths:
        tags = {each.tag.rpartition("}")[2] for each in ElementTree.parse(path).iter()}
        assert {"path", "text"} <= tags and not tags & {"image", "script"}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_appendix_is_prose_whose_citations_are_in_the_bibtex(runs, command):
    folder = runs[command][1]
    paper = (folder / "methods.md").read_text(encoding="utf-8").partition("\n---\n")[0]
    text, _, listed = paper.partition("## References")
    entries = pybtex.database.parse_file(folder / "references.bib").entries
    assert "## Results" in text and len(entries) == listed.count("\n- ")
    assert all(citations.works()[key].short in text for key in entries if key != "pedref")
    assert not re.search(r"--\w|\w=True|\.csv|\[@\w+\d\\?\]|\bnan\b|None", text)


def test_the_references_are_read_as_bibtex_reads_them():
    entries = pybtex.database.parse_string((files("pedref.report") / "references.bib").read_text(), "bibtex")
    assert {*entries.entries, "pedref"} == set(citations.works())
    for key, entry in entries.entries.items():
        assert entry.fields["year"] in citations.works()[key].short
        assert not re.search(r"[{}\\]|None", str(citations.works()[key]))
    assert str(citations.works()["eilers2015"]).startswith("Eilers PHC, Marx BD, Durbán M. Twenty years")


def test_every_work_that_the_source_cites_exists():
    source = " ".join(path.read_text(encoding="utf-8") for path in Path(str(files("pedref"))).rglob("*.py"))
    assert set(re.findall(r"(?:\[|; )@([a-z]+\d{4})", source)) <= set(citations.works())


def test_the_notebook_runs_in_jupyter(runs):
    folder = runs["curves"][1]
    notebook = nbformat.read(folder / "repeat.ipynb", 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell("print(result.table().upper.sum())"))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    assert float(notebook.cells[-1].outputs[0].text) == pytest.approx(runs["curves"][0].table().upper.sum())
    assert "figure-1-limits.pdf" in str(notebook.cells[5].outputs)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_notebook_gives_the_recorded_numbers(runs, command, monkeypatch):
    monkeypatch.chdir(runs[command][1])
    names = {}
    exec(nbformat.read("repeat.ipynb", 4).cells[1].source, names)
    assert result_checksums(names["result"].report) == json.loads(Path("record.json").read_text())["results"]


def test_work_in_the_notebook_is_no_edit_and_is_never_overwritten(tmp_path):
    made = study.interval(pd.DataFrame({"value": range(100, 300)}))
    made.save(tmp_path)
    made.save(tmp_path, overwrite=True)
    (tmp_path / "repeat.ipynb").write_text("my own work")
    assert study.rerun(tmp_path).edited == ()
    with pytest.raises(InputError, match="worked in"):
        made.save(tmp_path, overwrite=True)


def test_a_long_or_hostile_name_is_whole_and_stays_text(runs):
    made, folder = runs["interval"]
    assert HOSTILE in page(folder).h1.text and "script" not in (folder / "references.bib").read_text()
    for figure in made.figures().values():
        figure.draw_without_rendering()
        for ax in figure.axes:
            box = ax.xaxis.label.get_window_extent()
            assert box.x0 >= 0 and box.x1 <= figure.bbox.x1


@pytest.mark.parametrize(("outside", "grade"), [(0, "sound"), (3, "doubtful"), (8, "unreliable")])
@pytest.mark.filterwarnings("ignore", category=PedrefWarning)
def test_the_colour_follows_the_worse_sex(outside, grade, tmp_path):
    girls = np.r_[np.linspace(30, 50, 20 - outside), 55 + np.arange(outside)]
    rows = pd.DataFrame({"value": np.r_[girls, np.linspace(31, 49, 20)], "sex": np.repeat(["F", "M"], 20)})
    study.verify(Interval(lower=27, upper=54), rows, sex="sex").save(tmp_path)
    assert page(tmp_path).select_one(".verdict")["data-grade"] == grade


def test_a_bias_beyond_its_allowance_is_red_and_the_test_is_named(runs):
    soup = page(runs["compare"][1])
    assert soup.select_one(".verdict")["data-grade"] == "unreliable" and "for ALP" in soup.h1.text


def test_limits_are_at_the_assays_precision_beside_their_intervals(runs):
    girls, boys = page(runs["curves"][1]).select(".tables")[0].select("table")
    assert (girls.caption.text, boys.caption.text) == ("Girls", "Boys")
    first = runs["curves"][0].table().iloc[0]
    cell = girls.select("tbody td")[2]
    assert cell.b.text == f"{first.upper:.1f}"
    assert cell.small.text == f"({first.upper_ci_low:.1f} to {first.upper_ci_high:.1f})"


def test_a_timing_curve_is_described(tmp_path):
    boys = simulated_boys(500)
    study.curves(boys[~boys.below], value="testosterone", method="timing").save(tmp_path)
    text = (tmp_path / "methods.md").read_text(encoding="utf-8")
    assert "(Jones and Pewsey 2009)" in text and "The timing of puberty has an SD" in text


def test_a_shared_step_stands_under_both_sexes():
    steps = pd.DataFrame({"sex": ["F", "M", "all"], "from_day": [30, 30, 0], "misflagged_percent": 1.0})
    starts = {sex: [row[0].text for row in rows] for sex, rows in laid_out(steps).parts.items()}
    assert starts == {"Girls": ["0", "30"], "Boys": ["0", "30"]}


def test_an_end_that_the_sample_cannot_fix_is_said_in_words():
    row = {"upper": 5.0, "upper_ci_low": 4.0, "upper_ci_high": np.inf}
    assert laid_out(pd.DataFrame([row]), 0).parts[""][0][0].interval == "4 to unbounded"


def test_given_limits_are_named_and_shown(runs):
    upper = f"{runs['curves'][0].table().upper[0]:.1f}"
    for command in ("verify", "score"):
        soup = page(runs[command][1])
        assert facts(soup)["Limits"].startswith("95% limits for creatinine, estimated from 897 results")
        assert upper in soup.find("h2", string="The limits used").find_next("table").text
    assert (runs["verify"][1] / "figures" / "figure-1-by-age.svg").exists()
    headings = page(runs["transfer"][1]).table.select("th")
    assert [each.text for each in headings[1:3]] == ["Old lower limit", "New lower limit"]


@pytest.mark.parametrize("form", ["study", "folder", "table"])
def test_transfer_stops_at_pairs_of_another_test(runs, form):
    table = pd.DataFrame([{"test": "Creatinine", "lower": 30, "upper": 60}])
    limits = dict(zip(("study", "folder", "table"), (*runs["curves"], table), strict=True))[form]
    with pytest.raises(InputError, match="pairs are of 'Urea'"):
        study.transfer(limits, pairs(test="Urea"))
    with pytest.raises(InputError, match="pairs are of 'ALP'"):
        study.transfer(limits, pairs().add_prefix("ALP "), x="ALP old", y="ALP new")
    assert study.transfer(limits, pairs(test="S-Krea"), analyte="creatinine").limits
    assert study.transfer(limits, pairs(test="Kreatinin")).limits
    assert study.transfer(limits, pairs().add_prefix("Cobas "), x="Cobas old", y="Cobas new").limits
