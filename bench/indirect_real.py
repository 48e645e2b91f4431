"""Indirect limits on real well children, alone and with simulated illness added.

Usage: NHANES_FILE=path python bench/indirect_real.py [intervals] [anchored] [curves]

well_children.py says where CDC publishes the file. Each interval is fitted with shapes that were learnt
without its analyte. The truth is the well children's own 95% limits, and an error is a distance in their
z-scores.
"""

from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pandas as pd
from healthy_shapes import evidence_of, learn
from recording import main, named_path
from well_children import BLOOD_COUNT, Series, all_series, well_children

from pedref import InputError, direct_interval, fit_curve, indirect_curve, indirect_interval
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


def intervals():
    if not (path := named_path("NHANES_FILE")):
        return None
    rng, rows = np.random.default_rng(2027), []
    for each in left_out_in_turn(path):
        for share in (0, ILL):
            fit = indirect_interval(archive(each.values, share, rng))
            rows.append(
                {"analyte": each.analyte, "ill": share, "verdict": fit.verdict.grade, **marks(each, fit)}
            )
    table = pd.DataFrame(rows)
    groups = {"All": table, "Nobody added": table[table.ill == 0], f"{ILL:.0%} ill": table[table.ill > 0]}
    groups |= {f"Graded {grade}": part for grade, part in table.groupby("verdict")}
    means = {name: part.drop(columns="ill").mean(numeric_only=True) for name, part in groups.items()}
    by_analyte = table.pivot_table("error", "analyte", "ill").set_axis(list(groups)[1:3], axis="columns")
    return {
        "intervals": pd.DataFrame(means).T.assign(fits=list(map(len, groups.values()))),
        "analytes": by_analyte,
    }


def anchored():
    if not (path := named_path("NHANES_FILE")):
        return None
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
    return pd.DataFrame(rows).astype(float).groupby("well children").mean()


def curves():
    """The truth here is a direct curve of the well children. The shapes were learnt with these analytes."""
    if not (path := named_path("NHANES_FILE")):
        return None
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
                row = {"analyte": analyte, "ill": f"({share:.0%} ill)"}
                for name, healthy in {
                    "alone": None,
                    "anchored": (age[well], value[well]),
                }.items():
                    limits = indirect_curve(*routine, healthy=healthy).quantile(ages, [0.025, 0.975])
                    row[name] = np.abs(
                        direct.zscore(ages.repeat(2), limits.ravel()).reshape(-1, 2) - TRUTH
                    ).mean()
                rows.append(row)
    return pd.DataFrame(rows).pivot_table(index="analyte", columns="ill")


if __name__ == "__main__":
    main(intervals, anchored, curves)
