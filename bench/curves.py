"""LMS, BCPE and BCT curves on simulated data: speed and error beside gamlss, scaling, and band coverage.

python bench/curves.py [peer] [large] [coverage] [slips]
"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from centile_cases import Case, draw_case
from recording import has_r, main, peak_megabytes, timed

from pedref import fit_curve

# The library's priors were chosen on seeds below 2,000.
FRESH = 10_008
LIMITS = [0.025, 0.975]
# Each of gamlss's models, and the call that does the same job.
PAIRS = {
    "bcpe": {"method": "bcpe", "smoother": "pspline", "age_power": 1, "tau": "smooth"},
    "lms": {"method": "auto"},
}


def ours(case: Case, **options) -> tuple[float, float]:
    """CPU seconds (the median of five fits) and error."""
    times = []
    for _ in range(5):
        start = time.process_time()
        curve = fit_curve(case.age, case.value, **options)
        times.append(time.process_time() - start)
    return float(np.median(times)), case.error(curve.quantile(case.grid.clip(*curve.age_range), LIMITS))


def gamlss_limits(
    age: np.ndarray, value: np.ndarray, grid: np.ndarray, model: str
) -> tuple[float, np.ndarray]:
    """CPU seconds and the limits at each age of the grid, or NaN if gamlss stopped."""
    with tempfile.TemporaryDirectory() as folder:
        sample, ages = Path(folder, "sample.csv"), Path(folder, "ages.csv")
        pd.DataFrame({"age": age, "value": value}).to_csv(sample, index=False)
        pd.DataFrame({"age": grid}).to_csv(ages, index=False)
        script = Path(__file__).with_suffix(".R")
        run = subprocess.run(
            ["Rscript", script, model, sample, ages], capture_output=True, text=True, cwd=folder
        )
    if run.returncode:
        return np.nan, np.full((len(grid), 2), np.nan)
    seconds, *limits = np.array(run.stdout.replace("NA", "nan").split(), dtype=float)
    return seconds, np.reshape(limits, (2, -1)).T


def gamlss(case: Case, model: str) -> tuple[float, float]:
    """CPU seconds and error."""
    seconds, limits = gamlss_limits(case.age, case.value, case.grid, model)
    return seconds, case.error(limits)


def peer() -> pd.DataFrame | None:
    if not has_r("gamlss"):
        return None
    rows = []
    for n, count, models in ((5000, 4, list(PAIRS)), (600, 24, ["lms"])):
        for case in (draw_case(FRESH + 5 * seed, n) for seed in range(count)):
            rows += [(model, n, *gamlss(case, model), *ours(case, **PAIRS[model])) for model in models]
    columns = ["Model", "Children", "gamlss, s", "gamlss's error", "pedref, s", "pedref's error"]
    answered = pd.DataFrame(rows, columns=columns).dropna().groupby(columns[:2], sort=False)
    table = answered.mean().assign(Samples=answered.size())
    table["Times faster"] = table["gamlss, s"] / table["pedref, s"]
    table["Error ratio"] = table["pedref's error"] / table["gamlss's error"]
    return table


def large() -> pd.DataFrame:
    rows = []
    for n in (150, 5000, 100_000, 1_000_000, 10_000_000):
        case = draw_case(FRESH, n)
        fit = partial(fit_curve, case.age, case.value)
        rows.append((n, timed(fit)[1], peak_megabytes(fit)))
    return pd.DataFrame(rows, columns=["Children", "Seconds", "Peak MB"])


def coverage() -> pd.DataFrame:
    """The share of ages at which a 90% band holds the true limit, over 120 samples of each size."""
    rows = []
    for n in (150, 600, 5000):
        for case in (draw_case(FRESH + seed, n) for seed in range(120)):
            for method in ("auto", "lms", "bcpe", "bct"):
                curve = fit_curve(case.age, case.value, method=method)
                for probability, truth in zip(LIMITS, case.limits.T, strict=True):
                    low, high = curve.band(case.grid.clip(*curve.age_range), probability)
                    rows.append((n, method, np.mean((low <= truth) & (truth <= high))))
    return 100 * pd.DataFrame(rows, columns=["Children", "method", "covered"]).pivot_table(
        "covered", "Children", "method", sort=False
    )


def slips() -> pd.DataFrame:
    """One result times 100 or 0.01, in 120 samples of each size; and false alarms in the same samples."""
    rows = []
    for n in (150, 600, 5000):
        for seed in range(120):
            case = draw_case(FRESH + seed, n)
            row = [case.age.argmin(), case.age.argmax(), 1, 2, 3][seed % 5]
            clean = fit_curve(np.delete(case.age, row), np.delete(case.value, row))
            for factor in (100, 0.01):
                curve = fit_curve(case.age, case.value * np.where(np.arange(n) == row, factor, 1))
                ages = case.grid.clip(*clean.age_range).clip(*curve.age_range)
                limits = clean.quantile(ages, LIMITS)
                shift = np.abs(curve.quantile(ages, LIMITS) - limits) / (np.diff(limits) / 3.92)
                rows.append((n, row in curve.outliers, shift.max() < 0.05, bool(clean.outliers)))
    columns = [
        "Children",
        "Slips reported, %",
        "Slips that move no limit by 0.05 SD, %",
        "Clean samples that lose a result, %",
    ]
    return 100 * pd.DataFrame(rows, columns=columns).groupby("Children").mean()


if __name__ == "__main__":
    main(peer, large, coverage, slips)
