"""The four published cleaners, against their authors' programs and tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pedref import clean_growth
from pedref.growth.lines import fit_lines
from pedref.growth.records import read_records
from pedref.simulate.growth_errors import score_cleaning
from pedref.simulate.growth_study import AS_IN_STUDY, DIRT, POPULATIONS, PUBLISHED, harrall_study

REFERENCE = Path(__file__).parents[1] / "reference"
GROWTHCLEANR = {
    "Include": "ok",
    "Missing": "missing",
    "Swapped": "height and weight swapped",
    "Unit-Error": "unit error",
    "Exclude-Carried": "carried forward",
    "Exclude-Extraneous": "same day",
    "Exclude-SD": "beyond cut-off",
    "Exclude-EWMA-Extreme": "extreme outlier",
    "Exclude-EWMA": "moderate outlier",
    "Exclude-Min": "height change",
    "Exclude-Max": "height change",
    "Exclude-Pair": "pair disagrees",
    "Exclude-Single": "lone extreme value",
    "Exclude-Too": "too many errors",
}


def flags(ages, method, measure="height", values=(), **options):
    table = pd.DataFrame({"id": 1, "sex": "M", "age": ages, measure: values})
    return clean_growth(table, method=method, check_units=False, **options)[f"{measure}_flag"].tolist()


@pytest.mark.parametrize("measure", ["height", "weight"])
def test_harrall_decides_as_the_authors_code(measure):
    # Simulated visits, noiseless and noisy, with the recorded decisions of the R code at
    # github.com/HarrallKK/HarrallAlgorithms.
    table = pd.read_csv(REFERENCE / "harrall.csv.gz")
    removed = clean_growth(table, method="harrall")[f"{measure}_flag"] != "ok"
    assert (removed == table[f"{measure}_removed"]).all()


def test_harrall_tolerance_spares_small_falls_only():
    ages, heights = [5, 6, 6.1, 7, 8, 9, 10], [109, 115.4, 114.4, 122, 108, 133, 138]
    assert flags(ages, "harrall", values=heights) == ["ok", "cap", "ok", "ok", "cup", "ok", "ok"]
    assert flags(ages, "harrall", values=heights, tolerance=1) == ["ok"] * 4 + ["cup", "ok", "ok"]
    assert flags(ages, "harrall", values=heights, tolerance=0.9)[1] == "cap"


def test_harrall_choice_among_same_day_values():
    ages, heights = [5, 6, 6, 7], [109, 121, 115, 122]
    assert flags(ages, "harrall", values=heights) == ["ok", "ok", "same day", "ok"]
    assert flags(ages, "harrall", values=heights, same_day="closest") == ["ok", "same day", "ok", "ok"]


@pytest.mark.parametrize("case", ["large", "infants", "sparse", "units", "example"])
def test_daymont_decides_as_growthcleanr_and_for_the_same_reasons(case):
    table = pd.read_csv(REFERENCE / "growthcleanr.csv.gz").query("case == @case")
    cleaned = clean_growth(table, method="daymont", unit_errors=case == "units")
    for measure in ("height", "weight"):
        theirs = table[f"{measure}_peer"].map(
            lambda name: next(ours for start, ours in GROWTHCLEANR.items() if name.startswith(start))
        )
        assert ((cleaned[f"{measure}_flag"] == "ok") == (theirs == "ok")).mean() >= 0.998
        assert (cleaned[f"{measure}_flag"] == theirs).mean() >= 0.998


def test_daymont_chooses_again_on_a_day_with_a_copy():
    table = pd.read_csv(REFERENCE / "growthcleanr.csv.gz").query("case == 'example'")
    cleaned, day = clean_growth(table, method="daymont"), [table.id, table.age]
    for measure in ("height", "weight"):
        theirs = table[f"{measure}_peer"]
        beside_a_copy = (theirs == "Exclude-Carried-Forward").groupby(day).transform("any")
        kept = theirs[beside_a_copy] == "Include"
        assert kept.sum() > 5 and ((cleaned[f"{measure}_flag"][beside_a_copy] == "ok") == kept).all()


def test_daymont_recentring_follows_the_population():
    table = pd.DataFrame({"id": range(60), "sex": "F", "age": 8.5, "height": np.linspace(92, 99, 60)})
    assert set(clean_growth(table, method="daymont", recentre="file", check_units=False).height_flag) == {
        "ok"
    }
    assert set(clean_growth(table, method="daymont", check_units=False).height_flag) == {"lone extreme value"}


@pytest.mark.parametrize("intercept", [True, False])
def test_line_diagnostics_match_statsmodels(intercept):
    from statsmodels.regression.linear_model import OLS

    table = harrall_study(3)
    series = read_records(table, needs_sex=False).series["height"]
    lines = fit_lines(series, series.age, series.value, intercept=intercept)
    child = series.child == 1
    design = np.vander(series.age[child], 2)[:, : 1 + intercept]
    theirs = OLS(series.value[child], design).fit().get_influence()
    np.testing.assert_allclose(lines.jackknife[child], theirs.resid_studentized_external)
    np.testing.assert_allclose(lines.cook[child], theirs.cooks_distance[0])
    np.testing.assert_allclose(lines.dffits[child], theirs.dffits[0])
    np.testing.assert_allclose(lines.dfbetas[child], theirs.dfbetas[:, 0])


def test_shi_rules():
    ages = [4, 5, 6, 7, 8, 9]
    assert flags(ages, "shi", values=[102, 109, 123, 122, 128, 134])[2:4] == ["decrease", "ok"]
    high = [102, 109, 120, 122, 128, 134]
    assert flags(ages, "shi", values=high)[2] == "outlier"
    assert set(flags(ages, "shi", values=high, cutoff=None)) == {"ok"}
    weights = [16, 18.5, 21, 19, 25.5, 28.5]
    assert set(flags(ages, "shi", "weight", weights, cutoff=None)) == {"ok"}
    assert flags(ages, "shi", "weight", weights, cutoff=None, weight_fall=0)[3] == "decrease"
    assert set(flags(ages[:3], "shi", values=[102, 90, 115])) == {"ok"}


def test_phan_rules():
    assert flags([5, 6], "phan", values=[109, 60]) == ["ok", "beyond cut-off"]
    assert flags([5, 5.1, 5.2], "phan", values=[109, 107.5, 108]) == ["ok", "change too large", "ok"]
    assert flags([5, 5.2, 5.5], "phan", "weight", [18, 26, 26]) == ["ok", "change too large", "ok"]
    adult = flags(np.linspace(18, 20, 6), "phan", values=[174.6, 175, 176.3, 176.4, 177.5, 177.6])
    assert adult == ["adult height differs"] * 2 + ["ok"] * 2 + ["adult height differs"] * 2
    thin = pd.DataFrame({"id": [1], "sex": "M", "age": 10, "height": 165, "weight": 24})
    assert clean_growth(thin, method="phan").weight_flag[0] == "BMI beyond cut-off"


@pytest.fixture(scope="module")
def study():
    cells = [(population, dirt) for population in POPULATIONS for dirt in DIRT]
    return [
        harrall_study(400, population=population, dirt=dirt, spike_sd=(20, 12), rng=seed)
        for seed, (population, dirt) in enumerate(cells)
    ]


@pytest.mark.parametrize(("measure", "method"), PUBLISHED.index)
def test_the_published_table_is_reproduced(study, measure, method):
    columns = ["id", "sex", "age", measure, f"{measure}_error"]
    scores = [
        score_cleaning(clean_growth(each[columns], method=method, **AS_IN_STUDY[method])) for each in study
    ]
    published = PUBLISHED.loc[measure, method]
    np.testing.assert_allclose(pd.concat(scores).mean()[published.index], published, atol=0.02)
