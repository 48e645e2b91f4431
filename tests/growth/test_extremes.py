"""What no child can be, what some children are, head sizes, and ages that are coarse or adult."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pedref import InputError, clean_growth
from pedref.curves import cdc_curve
from pedref.growth import METHODS, GrowthSettings
from pedref.simulate import growth_records, monitoring_records

DATA = Path(__file__).parents[2] / "data"
# Made-up girls: months, cm and kg.
EXTREMES = {
    "23 weeks": (
        [0, 0.25, 0.5, 1, 2, 3, 6, 12],
        [28, 28.5, 29.5, 32, 37, 42, 55, 68],
        [0.5, 0.46, 0.55, 0.72, 1.25, 2, 4.6, 7.6],
    ),
    "25 weeks": (
        [0, 0.5, 1, 2, 3, 4, 6, 9, 12, 24],
        [32, 33.5, 36, 41, 46, 50, 58, 65, 71, 84],
        [0.7, 0.75, 1, 1.7, 2.6, 3.5, 5.2, 7, 8.2, 11],
    ),
    "30 weeks": ([0, 0.25, 1, 2, 4, 12], [39, 39.6, 43.5, 48.5, 57, 72.5], [1.3, 1.22, 1.9, 2.9, 4.9, 8.7]),
    "27 weeks, one visit": ([0], [35], [0.9]),
    "achondroplasia": ([0, 6, 12, 24, 60, 120], [47.5, 58, 64, 72, 86, 106], [3.3, 6, 7.5, 9.5, 14, 24]),
    "primordial dwarfism": ([24, 48, 72, 96, 144], [57, 66, 74, 80, 90], [4, 5.6, 7.2, 8.8, 12]),
    "extreme obesity": ([36, 60, 96, 144, 192], [101, 117, 137, 160, 170], [30, 52, 88, 140, 190]),
}


@pytest.fixture(scope="module")
def learnt():
    return GrowthSettings.of(clean_growth(growth_records(300, rng=1)))


def girl(settings, **columns):
    table = pd.DataFrame({"id": 1, "sex": "F", **columns})
    return clean_growth(table, settings=settings, check_units=False, exact_ages=True)


@pytest.mark.parametrize("name", EXTREMES)
def test_real_extremes_are_kept(learnt, name):
    months, height, weight = EXTREMES[name]
    cleaned = girl(learnt, age=np.array(months) / 12, height=height, weight=weight)
    assert (cleaned[["height_flag", "weight_flag"]] == "ok").all(axis=None)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    age=st.floats(2, 18), share=st.one_of(st.floats(0.05, 0.48), st.floats(1.6, 5)), visits=st.integers(1, 6)
)
def test_an_impossible_height_is_never_ok_however_steady(learnt, age, share, visits):
    ages = age + 0.1 * np.arange(visits)
    height = (share * cdc_curve("height", "F").quantile(ages, 0.5).ravel()).round()
    assert not girl(learnt, age=ages, height=height).height_flag.isin(["ok", "carried forward"]).any()


def test_height_and_weight_are_judged_together(learnt):
    ages, heights, weights = np.array([13, 13.1, 13.2]), [149.6, 150, 150.3], [17.0, 17.1, 17.1]
    cleaned = girl(learnt, age=ages, height=heights, weight=weights)
    assert (
        set(cleaned.height_flag) == {"ok"} and not cleaned.weight_flag.isin(["ok", "carried forward"]).any()
    )
    nothing = [np.nan] * 3
    apart = girl(learnt, age=[*ages, *ages + 0.03], height=heights + nothing, weight=nothing + weights)
    assert "ok" not in set(apart.weight_flag)
    stout = girl(learnt, age=ages, height=[92, 92.2, 92.5], weight=[96, 96.5, 97.4])
    assert not ((stout.height_flag == "ok") & (stout.weight_flag == "ok")).any()


def test_a_copy_of_an_error_has_that_errors_flag(learnt):
    cleaned = girl(learnt, age=[4, 5, 6, 6.5, 7, 8, 9], height=[101, 108, 131.5, 131.5, 131.5, 127, 133])
    assert cleaned.height_flag.tolist() == ["ok", "ok", *["too high"] * 3, "ok", "ok"]


def test_real_dutch_children_are_kept():
    children = pd.read_csv(DATA / "fdgs.csv")
    flags = clean_growth(children.assign(id=children.index)).filter(like="_flag")
    assert flags.isin(["ok", "missing"]).mean(axis=None) > 0.999
    heads = pd.read_csv(DATA / "dbhead.csv")
    assert (clean_growth(heads.assign(id=heads.index, sex="M")).head_flag == "ok").mean() > 0.998


@pytest.mark.parametrize("method", ["auto", "daymont"])
def test_head_size_is_cleaned(method):
    rng = np.random.default_rng(2)
    table = growth_records(200, ages=(0, 3), rng=2).assign(sex="M")
    z = rng.normal(size=201)[table.id] + 0.3 * rng.normal(size=201)[table.id] * (table.age - 1.5)
    head = cdc_curve("head", "M").distribution(table.age).value_at(z) + rng.normal(0, 0.25, len(table))
    kind = rng.choice(["none", "inches", "misread"], len(table), p=[0.97, 0.01, 0.02])
    head = np.select(
        [kind == "inches", kind == "misread"], [head / 2.54, head + rng.choice([-3, 3], len(table))], head
    )
    cleaned = clean_growth(table.assign(head=head.round(1)), method=method)
    kept = (cleaned.head_flag == "ok").groupby(kind).mean()
    assert kept["none"] > 0.99 and kept["misread"] < 0.1
    assert set(cleaned.head_flag[kind == "inches"]) == {"wrong unit (inches)"}
    assert cleaned.height_flag.equals(clean_growth(table, method=method).height_flag)
    if method == "auto":
        again = clean_growth(cleaned.head(200), settings=GrowthSettings.of(cleaned).to_json())
        assert again.head_flag[:150].equals(cleaned.head_flag[:150])
        assert GrowthSettings.of(again).table()["head", "noise SD, cm"].iloc[2] == pytest.approx(
            0.25, abs=0.05
        )


def test_a_head_that_grows_fast_or_slowly_is_kept():
    age = np.array([0, 1, 2, 4, 6, 9, 12]) / 12
    for head in ([35, 38.5, 41.8, 46, 49, 52, 54], [29, 31, 32.5, 34.6, 36, 37.2, 38]):
        assert set(girl(None, age=age, head=head).head_flag) == {"ok"}


@pytest.mark.parametrize("per_year", [12, 365.25 / 7, 10])
def test_visits_that_share_a_coarse_age_are_not_one_day(per_year):
    table = growth_records(150, ages=(0, 2), visits=25, rounding=(0.1, 0.01), rng=3)
    table["age"] = (np.round if per_year == 10 else np.floor)(table.age * per_year) / per_year
    assert table.duplicated(["id", "age"]).mean() > 0.05
    for rows in (table, table[::-1]):
        assert (clean_growth(rows)[["height_flag", "weight_flag"]] == "ok").mean().min() > 0.98
    assert (clean_growth(table, exact_ages=True).weight_flag == "same day").mean() > 0.05


@pytest.mark.parametrize("method", METHODS)
def test_no_cleaner_takes_a_month_for_a_day(method):
    table = growth_records(50, ages=(1, 3), rng=4)
    assert "same day" not in set(
        clean_growth(table.assign(age=table.age * 12 // 1 / 12), method=method).height_flag
    )


def test_adults_do_not_stop_the_run():
    table = pd.DataFrame({"id": range(7), "sex": "F", "age": [6.1, 10.1, 34, 39, 46, 54, 58]})
    table = table.assign(height=[116, 139, 165, 161, 168, 160, 163], weight=[21, 33, 130, 125, 99, 140, 118])
    for dropped in ([], "height", "weight"):
        flags = clean_growth(table.drop(columns=dropped)).filter(like="_flag")
        assert flags.iloc[:, 0].tolist() == ["ok"] * 2 + ["age out of range"] * 5


def test_months_are_still_told_from_adults():
    table = growth_records(30, ages=(3, 10), rng=5).drop(columns="weight")
    with pytest.raises(InputError, match="age looks like months"):
        clean_growth(table.assign(age=12 * table.age))


def test_a_column_that_was_converted_twice_is_refused_but_not_a_ward_of_preterm_babies():
    table = growth_records(30, rng=6)
    for twice in ({"weight": table.weight / 2.2046}, {"height": table.height * 2.54}):
        with pytest.raises(InputError, match="were taken for"):
            clean_growth(table.assign(**twice))
    ward = pd.DataFrame({"id": range(30), "sex": "M", "age": 0.0, "weight": np.linspace(1, 2, 30)})
    assert set(clean_growth(ward).weight_flag) == {"ok"}
    assert (clean_growth(monitoring_records(30)).weight_flag == "ok").mean() > 0.98
