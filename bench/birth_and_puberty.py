"""The timing model, newborns and groups, on simulated data with known truth.

python bench/birth_and_puberty.py [puberty] [peer] [ordinary] [large] [newborns] [groups]
"""

from functools import partial

import centile_cases
import newborn_cases
import numpy as np
import pandas as pd
import timing_cases
from curves import FRESH, LIMITS, gamlss_limits
from recording import has_r, main, peak_megabytes, timed

from pedref import Curve, compare_groups, fit_curve
from pedref.inputs import DAYS_PER_YEAR
from pedref.simulate import TrueCentiles, bilirubin_children

# Any option of the Box-Cox families keeps `auto` to them.
WITHOUT_TIMING = {"smoother": "auto"}


def timed_fit(age: np.ndarray, value: np.ndarray, **options) -> tuple[Curve, float]:
    return timed(lambda: fit_curve(age, value, **options))


def puberty() -> pd.DataFrame:
    """Each child has a delay of their own: 60 samples of each size. Misses are in true z-scores."""
    rows = []
    for n in (300, 800, 3000):
        for case in (timing_cases.draw_case(FRESH + seed, n) for seed in range(60)):
            for name, options in {
                "Box-Cox": WITHOUT_TIMING,
                "auto": {},
            }.items():
                curve, seconds = timed_fit(case.age, case.value, **options)
                ages = case.grid.clip(*curve.age_range)
                misses = case.misses(curve.quantile(ages, LIMITS))
                low, high = (
                    case.zscore(end.T) for end in np.swapaxes([curve.band(ages, p) for p in LIMITS], 0, 1)
                )
                row = {
                    "n": n,
                    "method": name,
                    "seconds": seconds,
                    "error": misses.mean(),
                    "worst age": misses.max(),
                }
                row["bands cover"] = np.mean((low <= timing_cases.LIMITS) & (high >= timing_cases.LIMITS))
                row["timing chosen"] = curve.method == "timing"
                if curve.method == "timing":
                    least, most = curve.timing_interval()
                    row["spread missed by"] = abs(curve.timing_sd - case.spread)
                    row["its interval covers"] = float(least <= case.spread <= most)
                rows.append(row)
    return pd.DataFrame(rows).groupby(["n", "method"]).mean()


def peer() -> pd.DataFrame | None:
    """Beside gamlss's BCT with P-splines on three parameters: ten samples of each size."""
    if not has_r("gamlss"):
        return None
    rows = []
    for n in (800, 3000):
        for case in (timing_cases.draw_case(FRESH + seed, n) for seed in range(10)):
            theirs, limits = gamlss_limits(case.age, case.value, case.grid, "bct")
            curve, ours = timed_fit(case.age, case.value)
            if np.isfinite(limits).all():
                for name, seconds, misses in (
                    ("gamlss", theirs, case.misses(limits)),
                    ("auto", ours, case.misses(curve.quantile(case.grid.clip(*curve.age_range), LIMITS))),
                ):
                    rows.append((n, name, seconds, misses.mean(), misses.max()))
    groups = pd.DataFrame(rows, columns=["n", "method", "seconds", "error", "worst age"]).groupby(
        ["n", "method"]
    )
    return groups.mean().assign(samples=groups.size())


def ordinary() -> pd.DataFrame:
    """What looking for timing costs `auto` on the samples of bench/curves.py: 120 of each size."""
    rows = []
    for n in (150, 600, 5000):
        for case in (centile_cases.draw_case(FRESH + seed, n) for seed in range(120)):
            for name, options in {"Box-Cox": WITHOUT_TIMING, "auto": {}}.items():
                curve, seconds = timed_fit(case.age, case.value, **options)
                error = case.error(curve.quantile(case.grid.clip(*curve.age_range), LIMITS))
                rows.append((case.noise == "timing", n, name, seconds, error, curve.method == "timing"))
    columns = ["children have delays", "n", "method", "seconds", "error", "timing chosen"]
    return pd.DataFrame(rows, columns=columns).groupby(columns[:3]).mean()


def large() -> pd.DataFrame:
    """The default fit to a steep rise, as the sample grows."""
    rows = []
    for n in (3000, 30_000, 300_000, 3_000_000):
        case = timing_cases.draw_case(FRESH + 2, n)
        curve, seconds = timed_fit(case.age, case.value)
        megabytes = peak_megabytes(partial(fit_curve, case.age, case.value))
        rows.append(
            (n, curve.method, seconds, megabytes, case.misses(curve.quantile(case.grid, LIMITS)).mean())
        )
    return pd.DataFrame(rows, columns=["n", "method", "seconds", "peak MB", "error"]).set_index("n")


def first_month(age: np.ndarray, value: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """`truth` holds the two limits at the middle of each of the first 30 days."""
    curve, days = fit_curve(age, value), (np.arange(30) + 0.5) / DAYS_PER_YEAR
    limits, covered = np.full(truth.shape, np.nan), curve.covers(days)
    limits[covered] = curve.limits(days[covered]).numbers
    sd = np.log(truth[:, 1:] / truth[:, :1]) / 3.92
    misses = np.abs(np.log(np.maximum(limits, 1e-9) / truth)) / sd
    given, marked = ~np.isnan(limits[:, 0]), np.array([bool(curve.verdict.marks(day)) for day in days])
    off = misses.max(axis=1) > 1
    return {
        "error": misses[given].mean() if given.any() else np.nan,
        "no limit": 1 - given.mean(),
        "marked": np.mean(given & marked),
        "off by 1 SD": off.mean(),
        "off and unmarked": np.mean(off & ~marked),
    }


def newborns() -> pd.DataFrame:
    """The days of the first month, in 60 studies of 3,000 children of all ages. Error is in local SDs."""
    rows = []
    bilirubin = TrueCentiles("bilirubin", "F").quantile((np.arange(30) + 0.5) / DAYS_PER_YEAR, LIMITS)
    for count in (0, 5, 20, 120, 500):
        for seed in range(FRESH, FRESH + 60):
            study, case = (
                bilirubin_children(newborns=count, rng=seed),
                newborn_cases.draw_case(seed, 3000, count),
            )
            rows += [
                {
                    "analyte": "bilirubin",
                    "newborns": count,
                    **first_month(study.age, study.bilirubin, bilirubin),
                },
                {
                    "analyte": "six shapes",
                    "newborns": count,
                    **first_month(case.age, case.value, case.limits),
                },
            ]
    return pd.DataFrame(rows).groupby(["analyte", "newborns"]).mean()


def groups() -> pd.DataFrame:
    """Decisions on two sites of equal size, one of them shifted by some SDs: 100 samples in each row."""
    rows = []
    for n in (400, 4000):
        for seed in range(FRESH, FRESH + 100):
            case, site = centile_cases.draw_case(seed, n), np.arange(n) % 2
            sd = np.interp(case.age, case.grid, np.log(case.limits[:, 1] / case.limits[:, 0]) / 3.92)
            for shift in (0, 0.25, 0.5, 1):
                rows.append(
                    (
                        n,
                        shift,
                        compare_groups(case.age, case.value * np.exp(shift * sd * site), site).decision,
                    )
                )
    table = pd.DataFrame(rows, columns=["n", "shift", "decision"])
    return pd.crosstab([table.n, table["shift"]], table.decision, normalize="index")


if __name__ == "__main__":
    main(puberty, peer, ordinary, large, newborns, groups)
