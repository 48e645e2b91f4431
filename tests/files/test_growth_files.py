"""Sizes in the units and layouts that clinics use."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pedref import InputError, PedrefWarning
from pedref.files import read_growth_tables
from pedref.files.growth import read_visits
from pedref.files.sizes import worded_size
from pedref.files.source import Reading, Source


@pytest.fixture
def visits(saved):
    """Read rows of cells, parted by bars, for a girl of four."""

    def read(headings, *rows, **options):
        text = f"id|sex|age|{headings}\n" + "".join(f"{child}|F|4|{row}\n" for child, row in enumerate(rows))
        return read_visits(Source(saved(text), Reading(**options)))

    return read


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Height in centimetres", 101.6),
        ("Height in cm", 101.6),
        ("height_in_m", "1.0160"),
        ("Height in (cm)", 101.6),
        ("Height in clinic", 101.6),
        ("Height (in) at visit", 40),
        ("Height in inches at visit", 40),
        ("HEIGHTIN", 40),
        ("ht_in", 40),
        ("Height [mm]", 1016),
        ("Größe in Zentimeter", "101,6"),
        ("Height (ft/in)", "3' 4\""),
        ("height", "3 ft 4 in"),
        ("height", "40 inches"),
        ("height", "40″"),
        ("Height (in)", "101.6 cm"),
    ],
)
def test_heights(visits, heading, cell):
    assert visits(heading, cell, height=heading).height.item() == pytest.approx(101.6)


@pytest.mark.parametrize(
    ("headings", "row"),
    [
        ("Weight in pounds", "36.5"),
        ("WEIGHTLBS", "36.5"),
        ("Body weight (g)", "16556"),
        ("weight", "36 lb 8 oz"),
        ("weight", "36lbs8"),
        ("weight", "36 ½ lbs"),
        ("weight", "2 st 8.5 lb"),
        ("weight", "16 kg 556 g"),
        ("weight|unit", "36.5|LB"),
        ("weight|anything", "36.5|pounds"),
        ("weight|height|units", "36.5|40|imperial"),
        ("weight|height|weight_uom", "36.5|101|[lb_av]"),
        ("weight|height|u", "36.5|101|lb"),
        ("weight|birth_weight|birth_weight_unit", "16.5560|7|lb"),
        ("weight|marital", "16.5560|G"),
        ("weight_lb|weight_oz", "36|8"),
        ("weight_lb|weight_oz", "36.5|584"),
        ("weight_lb|weight_kg", "36|16.5560"),
    ],
)
def test_weights(visits, headings, row):
    assert visits(headings, row, row).weight.tolist() == pytest.approx([16.556] * 2, abs=0.001)


@settings(derandomize=True)
@given(major=st.integers(0, 300), minor=st.integers(0, 11), gap=st.sampled_from(["", " "]))
def test_two_units_add_up(major, minor, gap):
    assert worded_size("weight", f"{major}{gap}lb {minor}{gap}oz") == pytest.approx(
        0.45359237 * (major + minor / 16)
    )
    assert worded_size("height", f"{major}'{gap}{minor}\"") == pytest.approx(2.54 * (12 * major + minor))


def test_each_measure_has_its_own_column_of_units(visits):
    read = visits("height|unit|weight|unit|head|unit", "40|in|16|kg|50|cm", "101.6|cm|35.274|lb|19.685|in")
    np.testing.assert_allclose(read[["height", "weight", "head"]], [[101.6, 16, 50]] * 2, atol=0.001)
    assert visits("height_ft|height_in", "3|4", "3|0").height.tolist() == pytest.approx([101.6, 91.44])


def test_units_are_not_guessed(visits):
    rows = "16|kg", "35|lb", "36|"
    with pytest.raises(InputError, match=r"row 4.*weight_unit"):
        visits("weight|unit", *rows)
    assert visits("weight|unit", *rows, weight_unit="lb").weight.round(1).tolist() == [16, 15.9, 16.3]
    assert visits("weight|unit", "16|kg", "17|kg", "35|jin").weight.isna().tolist() == [False, False, True]
    assert visits("weight", "16 cm", "7 lb 40 oz", "16").weight.isna().tolist() == [True, True, False]
    with pytest.raises(InputError, match="read as lb, but looks like kg"):
        visits("weight", "16", "15.2", weight_unit="lb")


def test_a_long_file_with_any_names_and_units(saved):
    rows = "Body height,40,in\n29463-7,35.274,lb\nHEADCM,50,\nPulse,90,/min\nLENGTHCM,102.3,cm\n".splitlines()
    text = "id,sex,age,param,value,unit\n" + "".join(f"1,F,4,{row}\n" for row in rows)
    read = read_visits(Source(saved(text), Reading()))
    assert read[["height", "weight", "head"]].iloc[0].tolist() == pytest.approx([101.6, 16, 50], abs=0.001)
    assert read.position.tolist() == ["", "lying"]


def test_lying_and_standing(visits, saved):
    assert visits("lenhei|measure", "101|l", "100|H", "99|").position.tolist() == ["lying", "standing", ""]
    with pytest.raises(InputError, match="lying or standing"):
        visits("height|how", "101|1", position="how")
    text = "id,sex,age,length,height\n1,F,1.5,81,80.3\n1,F,2.5,91,90.2\n1,F,2.7,92.6,\n"
    read = read_visits(Source(saved(text), Reading()))
    assert read.height.tolist() == [81, 90.2, 92.6] and read.position.tolist() == [
        "lying",
        "standing",
        "lying",
    ]


@pytest.mark.parametrize("heading", ["Length/Height (cm)", "Height or length", "length_height_cm"])
def test_one_column_for_length_and_height(visits, heading):
    assert visits(heading, 101.6).height.item() == 101.6


def test_a_size_that_was_not_read_is_mentioned(saved):
    source = Source(saved("id,sex,age,weight,Height at visit\n1,F,4,16,101\n"), Reading())
    assert "height" not in read_visits(source)
    assert "No column was read as height. If it is 'Height at visit', name it with height=." in source.said


def test_how_a_child_was_measured_is_no_date(saved):
    text = "id,sex,dob,{},Measured,height\n1,F,2020-01-31,2024-01-31,L,101\n"
    read = read_visits(Source(saved(text.format("Visit date")), Reading()))
    assert (read.age.item(), read.position.item()) == (4, "lying")
    with pytest.raises(InputError, match="No row has a date in both 'dob' and 'Measured'"):
        read_visits(Source(saved(text.format("Seen")), Reading()))


def test_the_head_of_the_household_is_no_size(visits):
    assert "head" not in visits("height|head", "101|mother")


def test_a_folder_of_tables_is_known_by_its_numbers(tmp_path):
    tables = {
        "a.txt": "sex\tage\tl\tm\ts\n1\t96\t-0.5482\t25.4163\t0.14344\n1\t108\t-0.6337\t28.1092\t0.15233\n",
        "b.csv": "Day,L,M,S\n0,1,49.1477,0.0379\n30,1,53.6,0.036\n",
        "c_girls.csv": "Month,L,M,S\n12,1,45.3,0.03\n24,1,47.5,0.03\n",
        "d.csv": "Month,L,M,S\n36,-0.1,15.6456,0.08\n48,-0.2,16.2,0.09\n",
        "e.txt": "Read me\nfirst\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
    with pytest.warns(PedrefWarning, match="d.csv.*e.txt"):
        found = [(table.indicator, table.sex, table.publisher) for table in read_growth_tables(tmp_path)]
    assert found == [("weight", "M", "WHO"), ("height", "F", "WHO"), ("head", "F", "other")]
    with pytest.raises(InputError, match="boys or girls"):
        read_growth_tables((tmp_path / "c_girls.csv").rename(tmp_path / "c.csv"))
