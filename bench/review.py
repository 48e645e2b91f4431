"""Steps on real assays, and the review's errors on simulated truth.

Usage: python bench/review.py [steps] [decisions]

For `steps`, CALIPER_FILE names a table with the columns
analyte, unit, sex, age_days and value, for the healthy children of Colantonio et al., Clin Chem 2012;58:854.
The AdRI project (github.com/SandraKla/AdRI) publishes them, one file for each assay.
"""

import numpy as np
import pandas as pd
from recording import main, named_path

from pedref import direct_interval, fit_curve, review_limits, study
from pedref.comparison.review import DECISIONS, FEWEST, TOO_FEW
from pedref.curves import lms_curve
from pedref.files.references import read_intervals
from pedref.inputs import DAYS_PER_YEAR
from pedref.report.tables import band_limits

Z = np.array([-1.959964, 1.959964])
BANDS = pd.DataFrame({"age_from": [2, 6, 10, 14], "age_to": [6, 10, 14, 18]})
SHIFTS = {"right": 0, "0.2 SD out": 0.2, "0.75 SD out": 0.75, "1 SD out": 1.0}


def steps():
    """Rows, and the share misflagged: under the curve, and counted among the real children."""
    if not (path := named_path("CALIPER_FILE")):
        return None
    found = {}
    for assay, rows in pd.read_csv(path).groupby("analyte"):
        for name, options in {"round": {}, "tolerance 0.25": {"tolerance": 0.25}}.items():
            run = study.curves(rows, value="value", age="age_days", sex="sex", **options)
            table, expected, counted = run.tables["steps"], [], []
            bands = read_intervals(table)[0]
            for sex, curve in run.limits.items():
                own = rows[(rows.sex == sex) & curve.has_limits(rows.age_days / DAYS_PER_YEAR)].dropna()
                ages, of_sex = own.age_days.to_numpy() / DAYS_PER_YEAR, table[table.sex.isin([sex, "all"])]
                flags = band_limits(bands.get(sex, bands.get("")), ages).flag(own.value)
                counted += list(np.asarray(flags) != curve.flag(ages, own.value))
                expected += list(
                    of_sex.misflagged_percent.iloc[of_sex.from_day.searchsorted(own.age_days, "right") - 1]
                )
            found.setdefault(assay, {}).update(
                {
                    (name, "rows"): len(table),
                    (name, "expected %"): np.mean(expected),
                    (name, "counted %"): 100 * np.mean(counted),
                }
            )
    table = pd.DataFrame(found).T
    table.loc["median"] = table.median()
    return table.round(1).rename_axis("Assay")


def _truth(rng, rise):
    """Normal to log-normal results, whose median moves by `rise` SDs in each band."""
    power, spread = rng.uniform(0, 1), rng.uniform(0.1, 0.22)
    ages = np.linspace(2, 18, 17)
    medians = 50 * np.exp(spread * rise * (ages - 2) / 4)
    return lms_curve(ages, L=np.full(17, power), M=medians, S=np.full(17, spread))


def _present(truth, shift, rng):
    """The true limits at each band's middle, with one of them moved in or out by `shift` SDs."""
    moves = np.eye(2)[rng.integers(2, size=len(BANDS))] * rng.choice([-shift, shift], (len(BANDS), 1))
    middles = truth.distribution(BANDS.mean(axis=1).to_numpy())
    lower, upper = (middles.value_at(z) for z in (Z + moves).T)
    return BANDS.assign(lower=lower, upper=upper)


def decisions(sizes=(30, 60, 120, 500), repeats=30, seed=0):
    """The percentage of bands given each decision, on simulated children. `sizes` are for each band."""
    rng, found = np.random.default_rng(seed), []
    for size in sizes:
        for _ in range(repeats):
            ages = rng.uniform(2, 18, 4 * size)
            for rise, shifts in ((0.25, SHIFTS), (2.5, {"2.5 SD drift": 0})):
                truth = _truth(rng, rise)
                values = truth.distribution(ages).quantile(rng.uniform(size=len(ages)))
                curve, band = fit_curve(ages, values), np.searchsorted(BANDS.age_to, ages)
                # An interval's trend with age is checked by the study, which is not run here.
                groups = {at: values[band == at] for at in BANDS.index if rise < 1}
                intervals = {at: direct_interval(own) for at, own in groups.items() if len(own) >= FEWEST}
                for name, shift in shifts.items():
                    present = _present(truth, shift, rng)
                    for decision in review_limits(curve, present, values, age=ages).decision:
                        found.append(("curves", name, size, decision))
                    for at, own in groups.items():
                        review = (
                            review_limits(intervals[at], present.loc[[at]], own) if at in intervals else None
                        )
                        found.append(
                            ("interval", name, size, TOO_FEW if review is None else review.decision[0])
                        )
    table = pd.DataFrame(found, columns=["by", "present limits", "children", "decision"])
    shares = table.groupby(["by", "present limits", "children"]).decision.value_counts(normalize=True)
    shares = 100 * shares.unstack(fill_value=0).reindex(columns=list(DECISIONS), fill_value=0)
    text = shares.apply(lambda row: " / ".join(f"{share:.0f}" for share in row), axis=1)
    return text.unstack().add_suffix(" children a band")


if __name__ == "__main__":
    main(steps, decisions)
