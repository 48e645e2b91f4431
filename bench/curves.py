"""LMS, BCPE and BCT curves on simulated data: speed and error beside gamlss, scaling, and band coverage.

python bench/curves.py [speed] [error] [large] [coverage] [slips]
"""

import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from centile_cases import Case, draw_case

from pedref import PedrefWarning, fit_curve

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


def beside_gamlss(n: int, count: int, models: list[str]) -> pd.DataFrame:
    if not shutil.which("Rscript"):
        return pd.DataFrame({"skipped": ["Rscript is not on the PATH"]})
    rows = []
    for seed in range(count):
        case = draw_case(FRESH + 5 * seed, n)
        rows += [(model, *gamlss(case, model), *ours(case, **PAIRS[model])) for model in models]
    table = pd.DataFrame(rows, columns=["model", "gamlss s", "gamlss error", "pedref s", "pedref error"])
    summary = table.dropna().groupby("model").mean()
    return summary.assign(
        **{
            "times faster": summary["gamlss s"] / summary["pedref s"],
            "error ratio": summary["pedref error"] / summary["gamlss error"],
            "gamlss failed": table["gamlss error"].isna().groupby(table.model).sum(),
        }
    )


def speed() -> pd.DataFrame:
    """Four samples of 5,000 children."""
    return beside_gamlss(5000, 4, list(PAIRS))


def error() -> pd.DataFrame:
    """Twenty-four samples of 600 children."""
    return beside_gamlss(600, 24, ["lms"])


def large() -> pd.DataFrame:
    """The default fit as the sample grows."""
    rows = []
    for n in (150, 5000, 100_000, 1_000_000, 10_000_000):
        case = draw_case(FRESH, n)
        start = time.process_time()
        curve = fit_curve(case.age, case.value)
        seconds = time.process_time() - start
        tracemalloc.start()
        fit_curve(case.age, case.value)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        rows.append((n, seconds, megabytes, case.error(curve.quantile(case.grid, LIMITS))))
    return pd.DataFrame(rows, columns=["n", "seconds", "peak MB", "error"]).set_index("n")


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
    return pd.DataFrame(rows, columns=["n", "method", "covered"]).pivot_table("covered", "n", "method")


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
    return pd.DataFrame(rows, columns=["n", "reported", "within 0.05 SD", "false alarm"]).groupby("n").mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore", PedrefWarning)
    jobs = {job.__name__: job for job in (speed, error, large, coverage, slips)}
    for name in sys.argv[1:] or jobs:
        print(f"\n{jobs[name].__doc__}\n{jobs[name]().round(3).to_string()}", flush=True)
