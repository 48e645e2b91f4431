"""Copies against honest repeats, on simulated children whose truth is known."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pedref import clean_growth
from pedref.growth import GrowthSettings
from pedref.growth.auto.gathering import gather
from pedref.growth.auto.repeats import Runs
from pedref.growth.records import MEASURES, read_records
from pedref.simulate import add_record_errors, growth_records, monitoring_records, score_cleaning

COPIED = "carried forward"


def repeats(table, measure="weight"):
    return table.groupby("id")[measure].diff() == 0


def not_gaining(table):
    return (table.groupby("id").weight.diff().dropna() <= 0).mean()


def test_a_clinic_that_never_copies_keeps_its_repeats():
    cleaned = clean_growth(monitoring_records(rng=1))
    assert repeats(cleaned).sum() > 300
    assert (cleaned.weight_flag[repeats(cleaned)] == "ok").mean() > 0.99


@pytest.mark.parametrize("rate", [0.03, 0.1])
def test_the_rate_of_copying_and_the_share_who_do_not_gain_are_recovered(rate):
    honest = monitoring_records(300, rng=2)
    cleaned = clean_growth(add_record_errors(honest, rates={COPIED: rate}, rng=3))
    np.testing.assert_allclose(GrowthSettings.of(cleaned).model.carried_rate, rate, atol=0.02)
    assert not_gaining(cleaned[cleaned.weight_flag == "ok"]) == pytest.approx(not_gaining(honest), abs=0.03)


def test_the_time_between_visits_counts():
    settings = GrowthSettings.of(clean_growth(add_record_errors(monitoring_records(rng=4), rng=4)))
    girl = pd.DataFrame({"id": 1, "sex": "F", "age": [1.2, 1.5, 1.52], "weight": [8.0, 8.7, 8.7]})
    assert clean_growth(girl, settings=settings).weight_flag[2] == "ok"
    assert clean_growth(girl.assign(age=[1.2, 1.5, 2.2]), settings=settings).weight_flag[2] == COPIED


def test_a_round_number_is_likelier_to_come_again():
    honest = monitoring_records(300, rng=5)
    to_halves = np.random.default_rng(5).random(len(honest)) < 0.5
    honest["height"] = honest.height.mask(to_halves, (2 * honest.height).round() / 2)
    cleaned = clean_growth(add_record_errors(honest, rates={COPIED: 0.08}, rng=6))
    again = cleaned[repeats(cleaned, "height")]
    kept = (again.height_flag == "ok").groupby(again.height % 0.5 == 0).mean()
    assert kept[True] > 0.4 and kept[False] < 0.1
    assert GrowthSettings.of(cleaned).model.carried_rate[0] == pytest.approx(0.08, abs=0.02)


def test_whole_rows_that_are_copied_give_themselves_away():
    table = add_record_errors(monitoring_records(300, rng=7), rates={})
    copied = (np.random.default_rng(7).random(len(table)) < 0.08) & table.id.duplicated()
    for measure in ("height", "weight"):
        table[measure] = table[measure].mask(copied).ffill()
        table.loc[copied, f"{measure}_error"] = COPIED
    scores = score_cleaning(clean_growth(table))
    assert scores["errors caught"].min() > 0.9 and scores["good values kept"].min() > 0.98


def test_runs_of_copies_are_learnt_and_give_their_first_copy_away():
    honest = growth_records(500, ages=(2, 19), rng=9)
    table = add_record_errors(honest, rates={COPIED: 0.03}, copied_again=0.6, rng=10)
    cleaned = clean_growth(table)
    base, _, after_copy, _ = GrowthSettings.of(cleaned).model.copying[1]
    assert expit(base) == pytest.approx(0.03, abs=0.01)
    assert expit(base + after_copy) == pytest.approx(0.6, abs=0.08)
    copied = table.weight_error == COPIED
    first, goes_on = copied & ~copied.shift(1, fill_value=False), copied.shift(-1, fill_value=False)
    caught = (cleaned.weight_flag == COPIED)[first].groupby(goes_on).mean()
    assert caught[True] > 0.85 and caught[True] > caught[False] + 0.15


def test_the_chances_along_a_run_are_those_of_counting_every_case():
    girl = pd.DataFrame({"id": 1, "sex": "F", "age": [1, 1.25, 1.5, 1.75, 2], "weight": [9, 9, 9, 9, 10]})
    runs = Runs(gather(read_records(girl, needs_sex=True), MEASURES))
    by_chance, cases = np.array([0.3, 0.02, 0.5]), np.array(list(product((0, 1), repeat=3)))
    states = np.pad(cases, ((0, 0), (1, 1)))
    copying = expit(-2 + 2.5 * states[:, :-1])
    weights = np.where(states[:, 1:], copying, 1 - copying).prod(1) * np.where(cases, 1, by_chance).prod(1)
    found = runs.chances(np.array([[-2, 0, 2.5, 0]] * 2), np.append(np.log(by_chance), np.inf))
    np.testing.assert_allclose(np.add(*found), [*(weights @ cases / weights.sum()), 0])


def test_a_weight_that_is_copied_for_years_is_flagged_throughout():
    girl = pd.DataFrame({"id": 1, "sex": "F", "age": 1 + np.arange(300) * 9 / 365.25, "weight": 9.5})
    others = add_record_errors(growth_records(100, rng=11), rng=11)
    assert (clean_growth(pd.concat([others, girl.assign(id=0)])).weight_flag.tail(290) == COPIED).all()


def test_babies_may_have_finer_scales():
    table = growth_records(300, ages=(0, 8), rounding=(0.1, 0.01), rng=8)
    table["weight"] = table.weight.mask(table.age >= 1, table.weight.round(1))
    steps = GrowthSettings.of(clean_growth(table)).model.steps[1]
    np.testing.assert_allclose(steps, [0.01, 0.1, 0.1], rtol=1e-6)


def test_settings_of_format_1_still_clean():
    text = (Path(__file__).parents[1] / "reference/saved/growth-settings-1.json").read_text()
    visits = pd.DataFrame({"id": 1, "sex": "F", "age": [4, 5, 6, 7, 8], "height": [101, 108, 45.3, 121, 121]})
    cleaned = clean_growth(visits.assign(head=[50, 50.6, 51, 5.14, 51.7]), settings=text)
    assert cleaned.height_flag.tolist() == ["ok", "ok", "wrong unit (inches)", "ok", COPIED]
    assert cleaned.head_flag.tolist() == ["ok", "ok", "ok", "decimal slip", "ok"]
    before, after = (json.loads(each)["model"] for each in (text, GrowthSettings.of(cleaned).to_json()))
    assert {name: after[name] for name in before} == before
