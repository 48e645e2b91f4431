import numpy as np
import pytest
from scipy import stats

from pedref import InputError, simulate
from pedref.simulate.caliper import caliper_steps
from pedref.simulate.healthy import CORRELATION, UNITS, TrueCentiles, healthy_children


@pytest.mark.parametrize("analyte", UNITS)
def test_pooled_centiles_match_calipers_limits(analyte):
    for sex in "FM":
        for step in caliper_steps(analyte, sex).itertuples():
            ages = np.linspace(step.age_from, step.age_to, 60)
            # Where CALIPER pools the sexes, so do we.
            pooled = [s for s in "FM" if (caliper_steps(analyte, s) == list(step[1:])).all(axis=1).any()]
            for limit, share in ((step.lower, 0.025), (step.upper, 0.975)):
                below = np.mean(
                    [stats.norm.cdf(TrueCentiles(analyte, s).zscore(ages, limit)) for s in pooled]
                )
                assert below == pytest.approx(share, abs=0.012)


def test_draws_follow_the_true_centiles_and_correlation():
    girls = healthy_children(20_000, sex="F", rounded=False)
    scores = np.array([TrueCentiles(analyte, "F").zscore(girls.age, girls[analyte]) for analyte in UNITS])
    assert stats.kstest(scores, "norm", axis=1).statistic.max() < 0.012
    assert np.corrcoef(scores) == pytest.approx(CORRELATION, abs=0.025)


def test_no_box_cox_power_makes_the_noise_normal():
    values = TrueCentiles("alp", "M").quantile(7, np.arange(1, 20_000) / 20_000)[0]
    assert stats.kurtosis(stats.boxcox(values)[0]) > 0.1


def test_default_study_has_princes_size_and_thin_ends():
    children = healthy_children()
    assert (children.age >= 1).sum() == pytest.approx(11_500, abs=100)
    boys = np.bincount(children.age[children.sex == "M"].astype(int))
    assert boys[18] < 100 < boys[0] < boys[9] / 2
    assert children.equals(healthy_children())


def test_refusals():
    with pytest.raises(InputError, match="0 to 19"):
        TrueCentiles("alp", "F").quantile(20, 0.5)
    with pytest.raises(InputError, match="sex='girl'"):
        healthy_children(sex="girl")


def test_testosterone_follows_its_stated_truth():
    boys, truth = simulate.testosterone_boys(20_000, timing_sd=1.4), simulate.TrueTestosterone(1.4)
    older = boys[boys.age > 10]
    assert stats.kstest(truth.zscore(older.age, older.testosterone), "norm").pvalue > 0.01
    assert boys.delay.std() == pytest.approx(1.4, abs=0.03)


def test_bilirubin_rises_fivefold_and_falls_within_a_month():
    birth, peak, month = TrueCentiles("bilirubin", "F").quantile([0, 4 / 365.25, 30 / 365.25], 0.5)[:, 0]
    assert 4.5 < peak / birth < 5.5 and month < birth
