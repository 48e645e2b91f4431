"""The comparison of Li et al. (2020) at full size, on simulated children, and each method's speed.

Usage: python bench/four_methods.py [splits] [accuracy] [speed]
"""

import resource
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor
from recording import main, peak_megabytes, timed

from pedref import PedrefWarning, fit_curve
from pedref.curves.repeats import repeat
from pedref.curves.scoring import against_truth
from pedref.curves.validation import FOUR_METHODS, errors_by_part, validate_curves
from pedref.simulate.healthy import TrueCentiles, healthy_children

ANALYTES = ("alp", "creatinine")
SPLITS, STUDIES, JOBS = 100, 100, 2
AGES = np.arange(1.05, 19, 0.1)


def cpu_seconds():
    """Of this process and its workers, which count only once they have ended."""
    get_reusable_executor().shutdown()
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def splits():
    children = healthy_children(11_500, age_range=(1, 19))
    cpu, start = cpu_seconds(), time.perf_counter()
    for analyte in ANALYTES:
        validate_curves(children.age, children[analyte], sex=children.sex, splits=SPLITS, n_jobs=JOBS)
    elapsed = time.perf_counter() - start
    return pd.DataFrame([{"Processes": JOBS, "Seconds elapsed": elapsed, "CPU seconds": cpu_seconds() - cpu}])


def fresh_study(rng):
    children = healthy_children(9200, age_range=(1, 19), rng=rng)  # the training part of 11,500
    scores = {}
    for sex, rows in children.groupby("sex"):
        for analyte in ANALYTES:
            truth = TrueCentiles(analyte, sex)
            for method in FOUR_METHODS:
                with warnings.catch_warnings(action="ignore", category=PedrefWarning):
                    curve = fit_curve(rows.age, rows[analyte], method=method, age_range=(1, 19))
                low, high = curve.band(AGES, 0.975)
                upper = truth.quantile(AGES, 0.975)[:, 0]
                covered = (low <= upper) & (upper <= high)
                scores[analyte, sex, method] = against_truth(curve, truth, AGES).assign(covered=covered)
    return pd.concat(scores, names=["analyte", "sex", "method"]).reset_index()


def accuracy():
    scores = pd.concat(repeat(fresh_study, STUDIES, rng=1, n_jobs=JOBS), ignore_index=True)
    keys = ["analyte", "sex", "method"]
    years = scores.groupby([*keys, scores.age // 1], sort=False)[["below", "above"]].mean()

    def ranges(shares):
        return shares.stack().groupby("method").apply(lambda each: f"{each.min():.2f} to {each.max():.2f}")

    table = errors_by_part(scores, by=["method"]).add_prefix("Error, ")
    table["True % beyond a limit, all ages"] = ranges(years.groupby(keys).mean())
    table["The same in any year of age"] = ranges(years)
    table["The upper limit's 90% band covers, %"] = 100 * scores.groupby("method").covered.mean()
    return table.T[list(FOUR_METHODS)]


def speed():
    table = {}
    for n in (5000, 50_000, 500_000):
        girls = healthy_children(n, sex="F", age_range=(1, 19), rng=n)
        for method in FOUR_METHODS:
            fits = [partial(fit_curve, girls.age, girls[analyte], method=method) for analyte in ANALYTES * 2]
            megabytes = peak_megabytes(fits[0])
            table[n, method] = f"{1000 * np.mean([timed(fit)[1] for fit in fits]):,.0f} ({megabytes})"
    return pd.Series(table).unstack(sort=False).rename_axis("Children")


if __name__ == "__main__":
    main(splits, accuracy, speed)
