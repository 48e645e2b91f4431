"""Accuracy, confidence-interval coverage and speed of direct intervals, cleaning and partitioning.

Usage: python bench/direct.py [accuracy] [speed]
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from recording import has_r, main
from scipy.special import ndtr

from pedref import InputError, direct_interval
from pedref.intervals import clean_reference, partition
from pedref.intervals.direct import METHODS
from pedref.simulate.healthy import healthy_children

SIZE, STUDIES = 200_000, 300
LIMITS = [0.025, 0.975]


def populations():
    rng = np.random.default_rng(0)
    z = rng.normal(size=SIZE)
    dutch = pd.read_csv(Path(__file__).parents[1] / "data" / "dbbmi.csv")
    return {
        "normal": 10 + z,
        "log-normal 0.4": np.exp(0.4 * z),
        "log-normal 1": np.exp(z),
        "gamma 3": rng.gamma(3, size=SIZE),
        "heavy tails": np.exp(0.2 * rng.standard_t(5, SIZE)),
        "skewed above a floor": 5 + np.exp(0.6 * z),
        "left-skewed": 40 - np.exp(0.4 * z + 1),
        "two groups": 10 + z + 2.5 * (rng.random(SIZE) < 0.5),
        "simulated ALP, 13-17": healthy_children(SIZE, age_range=(13, 17)).alp.to_numpy(),
        "real BMI, boys 0-2": dutch.bmi[dutch.age < 2].to_numpy(),
        "real BMI, boys 12-16": dutch.bmi[dutch.age.between(12, 16)].to_numpy(),
    }


def accuracy():
    rows = []
    for name, population in populations().items():
        truth = np.quantile(population, LIMITS)
        local_sd = (
            np.ptp(np.quantile(population, ndtr(np.add.outer([-0.3, 0.3], [-1.96, 1.96]))), axis=0) / 0.6
        )
        for n in (40, 120, 500):
            for study, values in enumerate(np.random.default_rng(n).choice(population, (STUDIES, n))):
                for method in METHODS:
                    row = {"population": name, "n": n, "method": method}
                    try:
                        interval = direct_interval(values, method=method)
                    except InputError:
                        continue
                    row["error"] = np.mean(np.abs([interval.lower, interval.upper] - truth) / local_sd)
                    if n == 120 and (method != "robust" or study < STUDIES // 5):
                        low, high = np.transpose(interval.confidence_intervals())
                        row["covered"] = np.mean((low <= truth) & (truth <= high))
                    rows.append(row)
    means = pd.DataFrame(rows).groupby(["n", "population", "method"], sort=False).mean()
    errors = means.error.unstack()[list(METHODS)]
    ratios = errors.div(errors["rank"], axis=0).groupby("n")
    rows = {f"Error, n = {n}": each.apply(lambda c: f"{c.mean():.2f} ({c.max():.2f})") for n, each in ratios}
    covered = means.covered.unstack()[list(METHODS)].loc[120]
    rows["90% intervals cover, n = 120"] = covered.apply(lambda c: f"{c.min():.0%} to {c.max():.0%}")
    return pd.DataFrame(rows).T


def seconds(job):
    job()
    start = time.process_time()
    for _ in range(3):
        job()
    return (time.process_time() - start) / 3


def speed():
    table = {}
    for n in (120, 12_000, 120_000):
        children = healthy_children(n, age_range=(1, 19), rng=7)
        age, alp, sex = children.age, children.alp, children.sex
        jobs = {
            method: lambda method=method, alp=alp: direct_interval(alp, method=method).confidence_intervals()
            for method in METHODS
        }
        jobs["clean_reference"] = lambda age=age, alp=alp, sex=sex: clean_reference(age, alp, sex=sex)
        jobs["partition"] = lambda age=age, alp=alp, sex=sex: partition(age, alp, sex=sex, step=None, power=0)
        table[n] = {name: seconds(job) for name, job in jobs.items()} | peers(children)
    return (1000 * pd.DataFrame(table).T).rename_axis("Results")


def peers(children):
    if not has_r("boot", "rpart"):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "children.csv"
        children.to_csv(path)
        output = subprocess.check_output(["Rscript", Path(__file__).with_suffix(".R"), path], text=True)
    return dict(zip(["R boot (1,000 resamples)", "R rpart"], map(float, output.split()), strict=True))


if __name__ == "__main__":
    main(accuracy, speed)
