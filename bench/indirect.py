"""Accuracy, coverage and speed of indirect intervals and curves, on simulated data.

Usage: python bench/indirect.py [peers] [intervals] [curves] [unfamiliar] [speed]

indirect_cases/ holds simulated cases with the recorded answers of refineR 2.0.0 and reflimR 1.1.0 under their
defaults. The "ribench" cases were drawn afresh from the scenarios of RIbench (Ammer et al., Clin Chem 2022).
The peer for the by_age cases is refineR in up to 25 age windows, its limits smoothed by mgcv.
"""

import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from centile_cases import draw_case
from recording import has_r, main, peak_megabytes, timed
from scipy.special import boxcox

from pedref import fit_curve, indirect_curve, indirect_interval
from pedref.indirect import gaussian_mixture
from pedref.simulate.hospital import hospital_records
from pedref.simulate.routine import DISEASE_LAWS, SHAPES, routine_sample
from pedref.simulate.routine_by_age import TRENDS, routine_population

CASES = Path(__file__).with_name("indirect_cases")
LIMITS = [0.025, 0.975]


def peers():
    cases, values = pd.read_csv(CASES / "cases.csv"), pd.read_csv(CASES / "values.csv.gz").groupby("case")
    ours = []
    for case in cases.itertuples():
        counts = values.get_group(case.case)
        coverage = 0.9 if case.analyte == "CRP" else 0.95  # CRP is judged on its 95th centile alone
        interval = indirect_interval(counts.value.repeat(counts["count"]), coverage=coverage)
        ours.append({"case": case.case, "peer": "pedref", **interval.limits})
    table = pd.concat([pd.read_csv(CASES / "peers.csv.gz"), pd.DataFrame(ours)]).merge(cases, on="case")
    z = {
        name: boxcox((table[name] - table["shift"]).clip(lower=1e-20), table.power) / table.sd
        for name in ("lower", "upper", "true_lower", "true_upper")
    }
    low, high = (abs(z[name] - z[f"true_{name}"]) for name in ("lower", "upper"))
    table["error"] = high.where(table.analyte == "CRP", (low + high) / 2).clip(upper=5)
    ribench = table[table.suite == "ribench"]
    parts = {
        "RIbench scenarios": ribench,
        "Of those, with nobody ill": ribench[ribench.diseased == 0],
        "Graded illness": table[table.suite == "graded"],
    }

    truth, values = (pd.read_csv(CASES / f"by_age_{name}.csv.gz") for name in ("truth", "values"))
    answers, ends = [pd.read_csv(CASES / "by_age_peers.csv.gz")], ["p2.5", "p97.5"]
    for case, rows in values.groupby("case"):
        ages = truth.age[truth.case == case].to_numpy()
        limits = indirect_curve(rows.age, rows.value).quantile(
            ages.clip(rows.age.min(), rows.age.max()), LIMITS
        )
        answers.append(pd.DataFrame(limits, columns=ends).assign(case=case, peer="pedref", age=ages))
    table = pd.concat(answers).merge(truth, on=["case", "age"], suffixes=("", " true"))
    found, true = np.log(table[ends].to_numpy()), np.log(table[[f"{end} true" for end in ends]].to_numpy())
    table["error"] = np.abs(found - true).mean(axis=1) / np.ptp(true, axis=1) * 3.92
    parts["By age"] = table.replace({"peer": {"refineR-windows": "refineR"}})
    return pd.DataFrame({name: part.groupby("peer").error.mean() for name, part in parts.items()}).T


def intervals():
    rng, rows = np.random.default_rng(2024), []
    for index in range(300):
        share, shape = rng.choice([0, 0.05, 0.1, 0.2, 0.3]), SHAPES[index % len(SHAPES)]
        sample = routine_sample(
            rng.choice([1000, 5000, 20_000, 100_000]),
            diseased=share,
            shape=shape,
            law=str(rng.choice(DISEASE_LAWS)),
            steps=rng.choice([20, 50, 200]) * (4 if shape == "very skewed" else 1),
            rng=rng,
        )
        fit = indirect_interval(sample.values)
        for limit, ends, true in zip(
            fit.limits.values(), fit.confidence_intervals(), (-1.96, 1.96), strict=True
        ):
            low, high, found = sample.zscore([*ends, limit])
            marks = {
                "error": abs(found - true),
                "covered": low <= true <= high,
                "half-width": (high - low) / 2,
            }
            rows.append({"diseased": share, "shape": shape, "verdict": fit.verdict.grade, **marks})
    table = pd.DataFrame(rows)
    groups = {"All": table} | {
        name: part for each in ("shape", "verdict") for name, part in table.groupby(each)
    }
    means = {name: part[["error", "covered", "half-width"]].mean() for name, part in groups.items()}
    return pd.DataFrame(means).T.assign(fits=[len(part) // 2 for part in groups.values()])


def curves():
    rng, rows, ages = np.random.default_rng(2025), [], np.linspace(0.5, 17, 34)
    for index in range(50):
        share = [0, 0.1, 0.25][index % 3]
        population = routine_population(
            rng.choice([10_000, 30_000, 100_000]),
            diseased=share,
            trend=str(rng.choice(TRENDS)),
            shape=SHAPES[index % len(SHAPES)],
            law=str(rng.choice(DISEASE_LAWS)),
            steps=rng.choice([15, 50, 200]),
            rng=rng,
        )
        curve, well = indirect_curve(population.age, population.value), ~population.diseased
        low, high = np.stack([curve.band(ages, limit) for limit in LIMITS], axis=-1)
        truth = population.quantile(ages, LIMITS)
        direct = population.error(fit_curve(population.age[well], population.value[well]))
        covered = np.mean((low < truth) & (truth < high))
        rows.append((share, population.error(curve), direct, covered))
    columns = ["Ill share", "indirect_curve", "fit_curve, given only the healthy", "90% bands cover"]
    return pd.DataFrame(rows, columns=columns).groupby("Ill share").mean()


def unfamiliar():
    """Other healthy shapes and another law of illness, beside intervals in 15 age groups."""
    rows = []
    for seed in range(25):
        rng, case = np.random.default_rng(seed), draw_case(30_000 + 5 * seed, 30_000)
        sd = np.interp(case.age, case.grid, np.log(case.limits[:, 1] / case.limits[:, 0]) / 3.92)
        share = rng.uniform(0.1, 0.3) * (1 + rng.uniform(-0.5, 0.8) * np.exp(-case.age / 3))
        severity = rng.gamma(2, 1.5, len(sd)) * rng.choice([1, 1, 1, -0.8], len(sd))
        value = (case.value * np.exp((rng.random(len(sd)) < share) * severity * sd)).round(1)
        curve = indirect_curve(case.age, value)
        groups = np.array_split(np.argsort(case.age), 15)
        intervals = [indirect_interval(value[group]) for group in groups]
        logs = np.log([(max(each.lower, 1e-3), each.upper) for each in intervals])
        middles = [case.age[group].mean() for group in groups]
        joined = np.exp([np.interp(case.grid, middles, limit) for limit in logs.T]).T
        ours = curve.quantile(case.grid.clip(*curve.age_range), LIMITS)
        rows.append((case.noise, case.error(ours), case.error(joined)))
    table = pd.DataFrame(rows, columns=["healthy noise", "indirect_curve", "intervals, joined"])
    return table.groupby("healthy noise").mean()


def speed():
    jobs = {}
    for n in (50_000, 10_000_000):
        values = routine_sample(n, rng=5).values
        jobs[f"Interval and its confidence, {n:,} results"] = lambda v=values: indirect_interval(
            v
        ).confidence_intervals()
    sample = routine_sample(50_000, rng=5)
    jobs["Interval, anchored"] = partial(
        indirect_interval, sample.values, healthy=sample.values[~sample.diseased][:120]
    )
    for n in (20_000, 100_000, 1_000_000):
        population = routine_population(n, steps=50, rng=5)
        jobs[f"Curve, {n:,} results"] = partial(indirect_curve, population.age, population.value)
    urea = hospital_records(60_000).urea.dropna().to_numpy()[:60_000]
    jobs["gmm, 60,000 results"] = partial(gaussian_mixture, urea)
    rows = {name: (timed(job)[1], peak_megabytes(job)) for name, job in jobs.items()}
    if has_r("mixtools"):
        with tempfile.NamedTemporaryFile() as file:
            np.savetxt(file.name, urea)
            lines = subprocess.check_output(
                ["Rscript", Path(__file__).with_suffix(".R"), file.name], text=True
            )
        for peer, seconds in re.findall(r"^(mixtools|refineR) ([\d.]+) s", lines, re.MULTILINE):
            rows[f"{peer}, the same 60,000"] = float(seconds), np.nan
    return pd.DataFrame(rows, ["Seconds", "Peak MB"]).T


if __name__ == "__main__":
    main(peers, intervals, curves, unfamiliar, speed)
