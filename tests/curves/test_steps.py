from dataclasses import replace

import numpy as np
import pytest

from pedref import PedrefWarning
from pedref.curves import lms_curve

RISING = lms_curve([0, 4], L=[0, 0], M=[20, 60], S=[0.15, 0.15])


def daily(steps):
    return steps.loc[steps.index.repeat(steps.to_day - steps.from_day)]


@pytest.mark.parametrize("decimals", [None, 1])
def test_steps_tile_the_days_within_the_tolerance_and_are_the_fewest(decimals):
    steps = RISING.steps(tolerance=0.25, decimals=decimals)
    assert steps.from_day.tolist() == [0, *steps.to_day[:-1]] and steps.to_day.iloc[-1] == 1462
    ages = np.arange(1462) / 365.25
    for name, z in {"lower": -1.959964, "upper": 1.959964}.items():
        assert np.abs(RISING.zscore(ages, daily(steps)[name]) - z).max() <= 0.25 + 1e-6
    # Each step can span 2 x 0.25 SD of the median's rise, which is log(3) / 0.15 SD in all.
    assert 0 <= len(steps) - np.ceil(np.log(3) / 0.15 / 0.5) <= (decimals is not None)


def test_misflagged_is_the_share_of_simulated_children_flagged_differently():
    curve = RISING.rescaled(0, 3)
    steps, days = curve.steps(decimals=0, tolerance=0.4), np.tile(np.arange(1462), 200)
    results = 3 * RISING.distribution(days / 365.25).sample()
    results, rows = results.round(), daily(steps).iloc[days]
    lower, upper = curve.quantile(days / 365.25, [0.025, 0.975]).T
    differently = ((results < lower) != (results < rows.lower)) | (
        (results > upper) != (results > rows.upper)
    )
    assert differently.mean() == pytest.approx(rows.misflagged.mean(), rel=0.05)


def test_an_unmeasurable_limit_flags_nobody():
    steps = replace(RISING, measuring_range=(20, None)).steps(tolerance=0.25, decimals=1)
    assert steps.lower.iloc[0] == -np.inf and steps.lower[steps.lower > -np.inf].min() >= 20
    assert steps.distance.max() <= 0.2501


def test_coarse_rounding_gets_the_nearest_limits_and_a_warning():
    sodium = lms_curve([0, 4], L=[1, 1], M=[138, 140], S=[0.01, 0.01])
    with pytest.warns(PedrefWarning, match="nearest"):
        steps = sodium.steps(tolerance=0.25, decimals=0)
    exact = sodium.quantile(np.arange(1462) / 365.25, [0.025, 0.975])
    assert np.abs(daily(steps)[["lower", "upper"]] - exact).max(axis=None) <= 0.5
    assert steps.distance.max() > 0.3
