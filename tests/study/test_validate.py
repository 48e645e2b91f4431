import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pedref import InputError, study
from pedref.curves.scoring import by_chance
from pedref.curves.validation import FOUR_METHODS, validate_curves
from pedref.simulate.healthy import healthy_children

CHILDREN = healthy_children(1600, age_range=(2, 12), recruitment="even", rng=2).round(2)
PRESENT = pd.DataFrame({"age_from": [2], "age_to": [12], "lower": [25], "upper": [45]})


@pytest.fixture(scope="module")
def validated():
    return study.validate(CHILDREN, value="creatinine", sex="sex", splits=3, seed=5, current=PRESENT)


def test_the_rates_are_the_librarys(validated):
    library = validate_curves(
        CHILDREN.age, CHILDREN.creatinine, sex=CHILDREN.sex, methods=[*FOUR_METHODS, "steps"], splits=3, rng=5
    ).table()
    rates = validated.table().set_index(["sex", "method"]).loc[library.index]
    np.testing.assert_allclose(
        rates[["below_percent", "above_percent", "outside_percent"]], library.iloc[:, :3]
    )


def test_present_limits_are_counted_on_all_the_children(validated):
    row = validated.table().query("sex == 'F' and method == 'current'").iloc[0]
    girls = CHILDREN.query("sex == 'F' and age < 12").creatinine
    assert row.children == len(girls) and row.tails == "too many below; too many above"
    assert row.above_percent == pytest.approx(100 * (girls > 45).mean(), abs=0.005)


def test_the_folder_has_the_papers_parts_and_can_be_repeated(validated, tmp_path):
    validated.save(tmp_path / "out")
    appendix = (tmp_path / "out/methods.md").read_text(encoding="utf-8")
    outside = validated.table().query("sex == 'M' and method == 'lms'").outside_percent.item()
    assert "pooled over 3 such divisions" in appendix and f"{outside:.1f}% (" in appendix
    assert len(list((tmp_path / "out/figures").glob("*.svg"))) == 4
    assert validated.tables["children"].children.sum() == len(CHILDREN)
    assert study.rerun(tmp_path / "out").changed == ()


def test_results_under_a_reporting_limit_are_not_taken_for_numbers():
    floor = round(CHILDREN.urea.quantile(0.3), 1)
    rows = CHILDREN.assign(urea=CHILDREN.urea.astype(object).mask(CHILDREN.urea < floor, f"<{floor}"))
    found = study.validate(rows, value="urea", splits=2)
    assert (found.table().below_percent == 0).all() and found.table().above_percent.between(0.5, 6).all()
    assert (found.table().intended_percent == 2.5).all() and "where 2.5% is intended" in found.headline
    assert {repr(each) for each in found.tables["reference-values"].lms_lower} == {f"<{floor}"}


def test_another_coverage_has_its_own_target():
    found = study.validate(CHILDREN, value="urea", splits=3, coverage=0.85)
    assert tuple(found.table().method) == FOUR_METHODS and found.table().outside_percent.between(11, 19).all()


@pytest.mark.parametrize("options", [{"splits": 0}, {"test_share": 20}, {"jobs": -2}])
def test_bad_settings_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        study.validate(CHILDREN, value="urea", **options)


@pytest.mark.parametrize("target", [2.5, 5, 15])
def test_the_range_of_chance_is_the_binomials(target):
    sizes = np.r_[1:200, 1000, 54321]
    expected = stats.binom.ppf([[0.025], [0.975]], sizes, target / 100)
    np.testing.assert_allclose(by_chance(target, sizes), 100 * expected / sizes)
