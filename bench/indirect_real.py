"""Indirect limits on real well children, alone and with simulated illness added.

Usage: python bench/indirect_real.py NHANES_FILE [intervals] [anchored] [curves]

The file can also be named by the variable NHANES_FILE; well_children.py says where CDC publishes it. Each
analyte is fitted with shapes that were learnt without it. The truth is the well children's own 95% limits,
and an error is a distance in their z-scores.
"""

import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from healthy_shapes import evidence_of, learn
from well_children import BLOOD_COUNT, Series, all_series, well_children

from pedref import InputError, PedrefWarning, direct_interval, fit_curve, indirect_curve, indirect_interval
from pedref.simulate.routine import DISEASE_LAWS, with_illness

TRUTH = np.array([-1.96, 1.96])
ILL = 0.15


def left_out_in_turn(path):
    """Each series, while the library knows only the shapes of the other analytes."""
    series = all_series(path)
    evidence = evidence_of(series)
    for analyte in dict.fromkeys(evidence.analytes):
        with patch("pedref.indirect.known_shapes.real_shapes", return_value=learn(evidence, without=analyte)):
            yield from (each for each in series if each.analyte == analyte)


def archive(well, share, rng):
    return with_illness(well[well > 0], diseased=share, law=str(rng.choice(DISEASE_LAWS)), rng=rng).values


def marks(truth, fit):
    misses = np.abs(truth.zscore([fit.lower, fit.upper]) - TRUTH)
    low, high = np.array([truth.zscore(bounds) for bounds in fit.confidence_intervals()]).T
    covered = np.mean((low <= TRUTH) & (high >= TRUTH))
    return {"error": misses.mean(), "covered": covered, "a limit out by 0.3": misses.max() > 0.3}


def intervals(path):
    rng, rows = np.random.default_rng(2027), []
    for each in left_out_in_turn(path):
        for share in (0, ILL):
            fit = indirect_interval(archive(each.values, share, rng))
            rows.append(
                {"analyte": each.analyte, "ill": share, "verdict": fit.verdict.grade, **marks(each, fit)}
            )
    table = pd.DataFrame(rows)
    print(table.pivot_table("error", "analyte", "ill").round(2))
    for factor in ("ill", "verdict"):
        print(
            table.groupby(factor).mean(numeric_only=True).round(3).assign(fits=table[factor].value_counts())
        )
    print(f"{len(table)} fits: error {table.error.mean():.3f}; covered {table.covered.mean():.1%}")


def anchored(path):
    rng, rows = np.random.default_rng(2028), []
    for each in left_out_in_turn(path):
        study, well = np.split(rng.permutation(each.values), [120])
        routine, truth = archive(well, rng.choice([0, ILL]), rng), Series(each.analyte, each.group, well)
        rows.append({"well children": 0, **marks(truth, indirect_interval(routine))})
        for n in (20, 40, 120):
            fit = indirect_interval(routine, healthy=study[:n])
            more = {
                "said to disagree": any(found.kind == "study disagrees" for found in fit.verdict.findings)
            }
            with suppress(InputError):  # so few may give no direct interval
                more["they alone"] = np.abs(
                    truth.zscore([*direct_interval(study[:n]).limits.values()]) - TRUTH
                ).mean()
            rows.append({"well children": n, **marks(truth, fit), **more})
    print(pd.DataFrame(rows).astype(float).groupby("well children").mean().round(3))


def curves(path):
    """The truth here is a direct curve of the well children. The shapes were learnt with these analytes."""
    rng, rows, ages = np.random.default_rng(2029), [], np.linspace(2, 17, 31)
    children = well_children(path).query("1 <= RIDAGEYR < 19")
    for column, analyte in BLOOD_COUNT.items():
        for _, group in children.dropna(subset=[column, "age_months_exam"]).groupby("RIAGENDR"):
            age, value = (group.age_months_exam.to_numpy() + 0.5) / 12, group[column].to_numpy()
            direct, well = fit_curve(age, value), np.arange(len(age)) % 40 == 0
            for share in (0, ILL):
                ill = rng.choice(len(age), round(len(age) * share / (1 - share)))
                sds = rng.gamma(2, 1.5, len(ill)) * rng.choice([1, 1, 1, -1], len(ill))
                spread = np.ptp(np.log(direct.quantile(age[ill].clip(2, 17), [0.16, 0.84])), axis=1) / 2
                added = (value[ill] * np.exp(sds * spread)).round(2 if analyte == "red cells" else 1)
                added = added.round() if analyte == "platelets" else added
                routine = np.r_[age[~well], age[ill]], np.r_[value[~well], added]
                row = {"analyte": analyte, "ill": share}
                for name, healthy in {
                    "alone": None,
                    "with a fortieth known well": (age[well], value[well]),
                }.items():
                    limits = indirect_curve(*routine, healthy=healthy).quantile(ages, [0.025, 0.975])
                    row[name] = np.abs(
                        direct.zscore(ages.repeat(2), limits.ravel()).reshape(-1, 2) - TRUTH
                    ).mean()
                rows.append(row)
    table = pd.DataFrame(rows)
    print(table.pivot_table(index="analyte", columns="ill", margins=True).round(2))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (intervals, anchored, curves)}
    chosen = [each for each in sys.argv[1:] if each in jobs]
    file = next((each for each in sys.argv[1:] if each not in jobs), os.environ.get("NHANES_FILE"))
    if file is None:
        print("No NHANES file was named: skipped. See bench/well_children.py.")
        sys.exit()
    warnings.simplefilter("ignore", PedrefWarning)
    for name in chosen or jobs:
        print(f"\n== {name}")
        jobs[name](Path(file))
