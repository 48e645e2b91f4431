"""The default cleaner, against simulated truth and real curves."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pedref import InputError, clean_growth
from pedref.growth import GrowthSettings
from pedref.simulate.growth import UNUSUAL, growth_records
from pedref.simulate.growth_errors import add_record_errors, score_cleaning
from pedref.simulate.growth_monitoring import monitoring_records
from pedref.simulate.growth_study import harrall_study

GIRL = pd.DataFrame(
    {
        "id": 1,
        "sex": "F",
        "age": [3, 4, 5, 6, 7, 8, 9.0],
        "height": [94.5, 101.2, 108.3, 114.9, 121.7, 127.4, 133.2],
        "weight": [14.0, 15.9, 18.1, 20.3, 22.9, 25.8, 29.1],
    }
)


def wrong(table, **options):
    return score_cleaning(clean_growth(table, **options))["wrong per 100"].mean()


@pytest.fixture(scope="module")
def clinic():
    return clean_growth(add_record_errors(growth_records(400, shift=(-0.08, -0.2), rng=11), rng=12))


def test_fewer_mistakes_than_the_best_rival_with_honest_repeats_counted(clinic):
    monitored = add_record_errors(monitoring_records(rng=13), rng=13)
    for table, share in ((clinic, 0.7), (monitored, 0.5), (harrall_study(dirt="high", rng=13), 0.5)):
        assert wrong(table) < share * min(wrong(table, method="daymont"), wrong(table, method="harrall"))


@pytest.mark.parametrize("cause", ["wrong unit", "decimal slip", "height and weight swapped"])
@pytest.mark.parametrize("measure", ["height", "weight"])
def test_causes_are_named_and_corrections_are_right(clinic, measure, cause):
    struck = clinic[clinic[f"{measure}_error"] == cause]
    named = struck[struck[f"{measure}_flag"].str.startswith(cause)]
    assert len(named) >= 0.9 * len(struck) > 5
    np.testing.assert_allclose(named[f"{measure}_suggested"], named[f"{measure}_true"], rtol=0.01)


def test_the_population_and_its_noise_are_recovered(clinic):
    settings = GrowthSettings.of(clinic)
    height = settings.table()["height"].loc[5:15]
    np.testing.assert_allclose(height.iloc[:, :2], -8, atol=1.5)
    np.testing.assert_allclose(height["noise SD, cm"], 0.5, atol=0.1)
    np.testing.assert_allclose(settings.model.carried_rate, 0.06, atol=0.015)
    np.testing.assert_allclose(settings.model.step, 0.1, atol=0.03)
    assert "400 children" in repr(settings)


def test_saved_settings_repeat_a_run_on_any_part_of_the_table(clinic):
    part = clinic[clinic.id % 40 == 0]
    again = clean_growth(part, settings=GrowthSettings.of(clinic).to_json())
    pd.testing.assert_frame_equal(again, part)
    assert GrowthSettings.of(again).children == 400


def test_damaged_settings_are_refused(clinic):
    saved = json.loads(GrowthSettings.of(clinic).to_json())
    negative = saved | {"model": saved["model"] | {"step": [-1, 0.1]}}
    for settings in (3, "{}", json.dumps(saved | {"version": 3}), json.dumps(negative)):
        with pytest.raises(InputError, match="settings cannot be read"):
            clean_growth(GIRL, settings=settings)
    with pytest.raises(InputError, match="no settings"):
        GrowthSettings.of(GIRL)


def test_true_extremes_and_honest_repeats_are_kept():
    cleaned = clean_growth(growth_records(300, unusual=0.3, rng=14))
    kept = (cleaned[["height_flag", "weight_flag"]] == "ok").groupby(cleaned.kind).mean()
    assert set(kept.index) == {"ordinary", *UNUSUAL}
    assert kept.min(axis=None) > 0.985


def test_coarse_rounding_is_not_taken_for_carrying_forward():
    table = add_record_errors(growth_records(200, rounding=(1, 0.5), rng=17), rng=18)
    assert score_cleaning(clean_growth(table))["good values kept"].min() > 0.95


def test_real_curves_are_left_alone():
    cleaned = clean_growth(pd.read_csv(Path(__file__).parents[2] / "data/berkeley.csv"))
    assert (cleaned.height_flag == "ok").mean() > 0.998


@pytest.mark.parametrize(
    ("row", "measure", "value", "flag", "suggested"),
    [
        (0, "height", 104.0, "too high", np.nan),
        (6, "height", 122.0, "too low", np.nan),
        (4, "height", 112.7, "swapped digits", 121.7),
        (6, "weight", 64.2, "wrong unit (pounds)", 29.12),
        (0, "weight", 14000, "wrong unit (grams)", 14),
        (2, "height", 1.083, "wrong unit (metres)", 108.3),
        (3, "weight", 2.03, "decimal slip", 20.3),
        (3, "height", 108.3, "carried forward", np.nan),
        (3, "weight", 0, "impossible", np.nan),
    ],
)
def test_one_error_in_one_child(row, measure, value, flag, suggested):
    table = GIRL.copy()
    table.loc[row, measure] = value
    cleaned = clean_growth(table)
    assert cleaned[f"{measure}_flag"][row] == flag
    np.testing.assert_allclose(cleaned[f"{measure}_suggested"][row], suggested)
    assert (cleaned[["height_flag", "weight_flag"]] != "ok").sum(axis=None) == 1


def test_no_child_is_left_shrinking():
    boy = pd.DataFrame({"id": 1, "sex": "M", "age": [14, 16], "height": [165, 160]})
    assert sorted(clean_growth(boy).height_flag) == ["decrease", "ok"]
    assert set(clean_growth(boy.assign(height=[165, 164])).height_flag) == {"ok"}


def test_a_run_of_visits_in_pounds():
    cleaned = clean_growth(GIRL.assign(weight=GIRL.weight * np.where(GIRL.age > 6, 2.2046, 1)))
    assert cleaned.weight_flag.tolist() == ["ok"] * 4 + ["wrong unit (pounds)"] * 3


def test_one_value_is_kept_of_each_day():
    extra = pd.DataFrame({"id": 1, "sex": "F", "age": [5.0, 5, 7, 8], "height": [109.9, 42.6, 121.7, 12.74]})
    flags = clean_growth(pd.concat([extra, GIRL], ignore_index=True)).height_flag.tolist()
    assert flags[:4] == ["same day", "wrong unit (inches)", "ok", "decimal slip"]
    assert flags[4:] == ["ok"] * 4 + ["same day", "ok", "ok"]


def test_height_vouches_for_weight_at_a_single_visit():
    settings = GrowthSettings.of(clean_growth(growth_records(200, visits=2, rng=15)))
    pair = pd.DataFrame({"id": [1, 2], "sex": "M", "age": 5, "height": [128, 104], "weight": 37})
    flags = clean_growth(pair, settings=settings, check_units=False).weight_flag.tolist()
    assert flags == ["ok", "wrong unit (pounds)"]


def test_a_long_series_is_judged_throughout():
    table = growth_records(1, visits=1500, rounding=(0, 0), rng=16).head(500)
    struck = np.arange(len(table)) % 43 == 0
    table.loc[struck, "height"] += 10
    assert len(table) == 500
    assert ((clean_growth(table).height_flag != "ok") == struck).all()
