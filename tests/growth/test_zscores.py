"""Z-scores, against CDC's SAS program and rows of WHO's tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pedref import InputError, clean_growth
from pedref.files import read_growth_tables
from pedref.growth import growth_zscores

# Four rows of WHO's BMI for boys.
WHO_BMI = pd.DataFrame(
    [
        (96, -1.4629, 15.7368, 0.09526),
        (108, -1.6318, 16.049, 0.10038),
        (132, -1.7862, 16.9392, 0.1107),
        (192, -1.3529, 20.4951, 0.12579),
    ],
    columns=["Month", "L", "M", "S"],
)
BOYS = pd.DataFrame(
    {"sex": "M", "age": [11, 16, 9], "height": 150.0, "weight": 2.25 * np.array([30, 14, 19])}
)


def made_up(axis, x, M, S=0.04):
    return read_growth_tables(pd.DataFrame({"sex": "F", axis: x, "L": 1, "M": M, "S": S}))


def test_as_cdcs_own_program():
    sas = pd.read_csv(Path(__file__).parents[1] / "reference/cdc_sas.csv.gz")
    scored = growth_zscores(sas.assign(age=sas.agemos / 12, sex=sas.sex.map({1: "M", 2: "F"})))
    for ours, theirs in {"height": "haz", "weight": "waz", "bmi": "bmiz", "weight_for_height": "whz"}.items():
        given = sas[theirs].notna()
        assert given.sum() > 300
        np.testing.assert_allclose(scored[f"{ours}_z"][given], sas[theirs][given], atol=1e-3)
    assert (scored.weight_for_height_z_flag[sas.height > 121.5] == "outside the reference").all()


def test_cdc_flags_by_modified_scores_where_the_plain_ones_level_off():
    girls = pd.DataFrame({"sex": "F", "age": 15.04, "weight": [55, 150, 550, 15]})
    scored = growth_zscores(girls, check_units=False)
    assert (
        scored.weight_z_flag.tolist() == ["ok", "ok", "implausible", "implausible"] and scored.weight_z[2] < 5
    )


def test_whos_restricted_scores_and_its_limits():
    tables = read_growth_tables(WHO_BMI)
    assert [(table.indicator, table.sex, table.publisher) for table in tables] == [("bmi", "M", "WHO")]
    scored = growth_zscores(BOYS, tables, exact_ages=True)
    # By hand: 3 + (30 - 28.03) / (28.03 - 22.45), and -3 + (14 - 15.11) / (16.50 - 15.11).
    np.testing.assert_allclose(scored.bmi_z, [3.35, -3.80, 1.47], atol=0.011)
    flags = growth_zscores(BOYS.assign(weight=[95, 26, 43]), tables, exact_ages=True).bmi_z_flag
    assert flags.tolist() == ["implausible", "implausible", "ok"]


def test_an_unknown_table_is_asked_about_only_if_its_tails_matter():
    tables = read_growth_tables(WHO_BMI[1:].assign(sex="M"))
    assert growth_zscores(BOYS[2:], tables).bmi_z.item() == pytest.approx(1.47, abs=0.01)
    with pytest.raises(InputError, match="tail_rule='who'"):
        growth_zscores(BOYS, tables, exact_ages=True)
    who, plain = (
        growth_zscores(BOYS, tables, exact_ages=True, tail_rule=rule).bmi_z[0] for rule in ("who", "model")
    )
    assert (who, plain) == pytest.approx((3.35, 3.24), abs=0.01)
    with pytest.raises(InputError, match="their own rules"):
        growth_zscores(BOYS, "cdc", tail_rule="who")


def test_the_first_reference_that_covers_a_value_scores_it():
    visits = pd.DataFrame({"sex": ["M", "M", "F"], "age": [5.5, 11.2, 11.2], "height": 130, "weight": 28})
    scored = growth_zscores(visits, [*read_growth_tables(WHO_BMI), "cdc"])
    assert scored.bmi_z_from.tolist() == ["CDC", "WHO", "CDC"] and set(scored.height_z_from) == {"CDC"}


def test_length_gives_way_to_height_on_day_731():
    tables = [
        *made_up("Month", [24, 36], [85.0, 95]),
        *made_up("Month", [12, 24], [74.0, 85.7]),
        *made_up("Length", [80, 90], [10.0, 12], 0.08),
        *made_up("Height", [80, 90], [10.5, 12.5], 0.08),
    ]
    visits = pd.DataFrame({"sex": "F", "age": np.array([730, 730, 731, 731]) / 365.25, "weight": 11.14})
    visits = visits.assign(height=[85.7, 85.0, 85.7, 85.0], position=["lying", "standing"] * 2)
    scored = growth_zscores(visits, tables, tail_rule="who")
    np.testing.assert_allclose(scored.height_z, 0, atol=0.01)
    np.testing.assert_allclose(scored.weight_for_height_z, [0, 0, -0.39, -0.39], atol=0.01)
    unsaid = growth_zscores(visits.drop(columns="position"), tables, tail_rule="who")
    np.testing.assert_allclose(unsaid.height_z, [0, -0.2, 0.2, 0], atol=0.01)
    by_cdc = growth_zscores(visits.assign(height=[85.8, 85.0, 85.8, 85.0])).height_z
    assert by_cdc[0] == pytest.approx(by_cdc[1]) and by_cdc[2] == pytest.approx(by_cdc[3])


def test_a_month_between_two_tables_is_bridged_but_no_more():
    tables = [
        *made_up("Month", [48, 60], [103.0, 109]),
        *made_up("Month", [61, 72], [110.0, 115]),
        *made_up("Month", [84, 96], [121.0, 127]),
    ]
    scored = growth_zscores(pd.DataFrame({"sex": "F", "age": [60.5 / 12, 6.51], "height": 109.5}), tables)
    assert scored.height_z[0] == pytest.approx(0) and scored.height_z_flag[1] == "outside the reference"


def test_only_kept_values_are_scored_and_a_days_rows_are_paired():
    visits = pd.DataFrame({"id": 1, "sex": "F", "age": [4.02, 5.03, 5.03, 6.01, 7.05]})
    visits = visits.assign(height=[101, 108, None, 45.2, 121], weight=[16, None, 18, 20.3, 22.8])
    scored = growth_zscores(clean_growth(visits))
    assert scored.height_z_flag.tolist() == ["ok", "ok", "missing", "value flagged", "ok"]
    assert scored.bmi_z_flag.tolist() == ["ok", "missing", "ok", "value flagged", "ok"]
    assert scored.bmi[2] == pytest.approx(18 / 1.08**2) and scored.bmi_z.isna().tolist() == [0, 1, 0, 1, 0]


def test_completed_months_are_scored_at_their_middle():
    visits = pd.DataFrame({"sex": "M", "age": np.array([3, 4, 6]) / 12, "head": [41.5, 42.5, 44]})
    middle = growth_zscores(visits.assign(age=visits.age + 1 / 24), exact_ages=True).head_z
    np.testing.assert_allclose(growth_zscores(visits).head_z, middle)
    assert (growth_zscores(visits, exact_ages=True).head_z > middle + 0.1).all()


@pytest.mark.parametrize(
    ("changes", "reference", "message"),
    [
        ({}, "who", "read_growth_tables"),
        ({}, [], "empty"),
        ({"position": "L"}, "cdc", "lying"),
        ({"height": 56}, "cdc", "inches"),
    ],
)
def test_bad_input_is_explained(changes, reference, message):
    with pytest.raises(InputError, match=message):
        growth_zscores(BOYS.assign(**changes), reference)
