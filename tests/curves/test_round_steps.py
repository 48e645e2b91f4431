from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pedref import InputError, fit_curve
from pedref.curves import lms_curve, shared_rows, step_curve, steps_by_sex
from pedref.files.ages import split_span, worded_age
from pedref.files.references import read_intervals
from pedref.limits.step_ages import round_days
from pedref.report.tables import band_limits, loadable_steps

RISING = lms_curve([0, 18], L=[0, 0], M=[30, 70], S=[0.15, 0.15])


def random_curves(rng):
    """Two sexes that part at some age, and may differ in their ages, gaps and measuring range."""
    ages, curves = np.array([0, 0.05, 0.5, 3, 8, 12, 15, 19]), {}
    medians = 50 * np.exp(rng.normal(0, 0.2, 8).cumsum())
    floor, gap = rng.choice([None, 30.0]), ((4.3, 6.6),) if rng.random() < 0.3 else ()
    for sex in "FM":
        own = medians * np.exp(rng.normal(0, 0.15) * (ages > rng.uniform(0, 19)))
        curves[sex] = replace(
            lms_curve(ages, L=np.zeros(8), M=own, S=np.full(8, 0.2)),
            age_range=(rng.choice([0, 0, 0.008, 1.3]), rng.choice([19, 19, 18.7, 12])),
            measuring_range=(floor if rng.random() < 0.8 else 25.0, None),
            empty_ages=gap,
        )
    return curves


@pytest.mark.parametrize("seed", range(25))
def test_steps_tile_the_ages_within_the_rows_allowed_and_read_back(seed):
    rng = np.random.default_rng(seed)
    curves, most = random_curves(rng), rng.choice([None, 4, 7, 12])
    only, breaks = rng.choice([None, None, "upper"]), rng.uniform(0, 19, 6) if seed % 4 == 0 else None
    tables = steps_by_sex(curves, breaks=breaks, max_rows=most, only=only, decimals=1)
    written = shared_rows({sex: loadable_steps(tables[sex], curves[sex], 1, only) for sex in curves})
    assert len(written) <= (most or np.inf)
    read = read_intervals(written)[0]
    for sex, curve in curves.items():
        steps = tables[sex]
        days = np.concatenate(list(map(np.arange, steps.from_day, steps.to_day)))
        first, last = (np.array(curve.age_range) * 365.25).astype(int)
        wanted = np.arange(first, last + 1)
        assert days.tolist() == wanted[curve.has_limits((wanted / 365.25).clip(*curve.age_range))].tolist()
        limits = band_limits(read.get(sex, read.get("")), days / 365.25).numbers
        assert limits == pytest.approx(
            steps[["lower", "upper"]].to_numpy().repeat(steps.to_day - steps.from_day, 0)
        )
        joins = set(steps.from_day) & set(steps.to_day)
        assert joins <= set(round_days(finer=True) if breaks is None else (breaks * 365.25).astype(int))
        for words, *ends in steps[["ages", "from_day", "to_day"]].to_numpy():
            said = [worded_age(end.lstrip("<")) for end in split_span(words)]
            assert said == pytest.approx(np.array(ends) / 365.25, abs=0.0051)


def test_the_breaks_are_as_good_as_any_others():
    def squares(steps):
        rows = steps.loc[steps.index.repeat(steps.to_day - steps.from_day)]
        ages = np.arange(steps.from_day[0], steps.to_day.iloc[-1]) / 365.25
        return np.mean((curve.zscore(ages, rows.upper) - 1.96) ** 2)

    curve = lms_curve([8, 12, 13, 16], L=[0] * 4, M=[30, 31, 40, 44], S=[0.15] * 4)
    others = [squares(curve.steps(breaks=pair)) for pair in combinations(range(9, 16), 2)]
    assert squares(curve.steps(max_rows=3)) <= 1.02 * min(others)


def test_few_children_are_misflagged_and_a_flat_curve_has_one_row():
    steps = RISING.steps(decimals=1)
    assert np.average(steps.misflagged, weights=steps.to_day - steps.from_day) < 0.021
    flat = lms_curve([0, 18], L=[0, 0], M=[30, 30], S=[0.15, 0.15])
    table = shared_rows(steps_by_sex({"F": flat, "M": flat}, decimals=1))
    assert table[["sex", "ages", "lower", "upper"]].to_numpy().tolist() == [
        ["all", "birth to <18 years", 22.4, 40.3]
    ]


def test_a_short_peak_after_birth_gets_its_own_rows():
    curve = lms_curve([0, 0.03, 0.04, 18], L=[0] * 4, M=[90, 90, 30, 30], S=[0.2] * 4)
    steps = curve.steps(decimals=0)
    assert steps.upper.iloc[0] > 120 and steps.upper.iloc[-1] == 44 and steps.from_day.iloc[-1] <= 21


def test_fewer_children_get_fewer_rows():
    def rows(n):
        ages = np.linspace(0, 18, n)
        return len(fit_curve(ages, RISING.distribution(ages).sample(), method="lms").steps())

    assert rows(80) < rows(8000)


def test_given_breaks_are_all_used_and_hold_a_child_of_that_age():
    assert RISING.steps(breaks=[1, 5, 18, 30]).from_day.tolist() == [0, 365, 1826]


def test_steps_keep_their_bands_or_join_them():
    bands = step_curve([0, 2, 7, 18], lower=[1, 1.1, 5], upper=[4, 4.1, 9])
    assert bands.steps(decimals=1).upper.tolist() == [4, 4.1, 9]
    assert bands.steps(max_rows=2).ages.tolist() == ["birth to <7 years", "7 to <18 years"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_rows": 0}, "1 or more"),
        ({"max_rows": 1}, "at least 2 rows"),
        ({"breaks": [14, 365]}, "in years"),
        ({"breaks": [1], "tolerance": 0.3}, "alone"),
        ({"only": "top"}, "only"),
    ],
)
def test_wishes_that_cannot_be_met_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        replace(RISING, empty_ages=((4, 6),)).steps(**options)


def test_a_shared_row_has_both_notes():
    row = pd.DataFrame({"from_day": [0], "to_day": [9], "lower": [1], "upper": [2]})
    assert shared_rows({"F": row, "M": row.assign(note="few children")}).note.tolist() == ["few children"]
