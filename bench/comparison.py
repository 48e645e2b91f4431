"""Method comparison: speed beside mcr, coverage of the bias, and what `auto` gains.

python bench/comparison.py [speed] [large] [coverage] [auto]
"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from recording import has_r, main, peak_megabytes

from pedref import compare_methods
from pedref.simulate.comparison import paired_results

MCR_NAMES = {
    "ols": "LinReg",
    "wls": "WLinReg",
    "deming": "Deming",
    "weighted-deming": "WDeming",
    "passing-bablok": "PaBa",
}
FITS = [(method, intervals) for method in MCR_NAMES for intervals in ("analytical", "jackknife", "bootstrap")]
EXPERIMENTS = 2000
LEVELS = np.array([50, 110, 150])


def skewed_pairs(n, **options):
    rng = np.random.default_rng(n)
    return paired_results(rng.lognormal(4, 0.6, n), slope=1.05, cv_x=0.04, cv_y=0.04, rng=rng, **options)


def seconds(work):
    """CPU seconds for one call, repeated for a second as comparison.R does."""
    start, repeats = time.process_time(), 0
    while time.process_time() - start < 1:
        work()
        repeats += 1
    return (time.process_time() - start) / repeats


def fit(x, y, method, intervals):
    return compare_methods(x, y, method=method, intervals=intervals).confidence_intervals()


def speed():
    """Milliseconds of CPU for a fit with its confidence intervals."""
    if not has_r("mcr"):
        return None
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.csv")
        for n in (100, 1000):
            x, y = skewed_pairs(n)
            pd.DataFrame({"x": x, "y": y}).to_csv(path, index=False)
            for method, intervals in FITS:
                in_mcr = (method, intervals) != ("weighted-deming", "analytical")
                ours = seconds(partial(fit, x, y, method, intervals))
                command = ["Rscript", Path(__file__).with_suffix(".R"), path, MCR_NAMES[method], intervals]
                theirs = float(subprocess.check_output(command)) if in_mcr else np.nan
                rows.append(
                    (n, method, intervals, f"{1000 * ours:,.1f}" + in_mcr * f" / {1000 * theirs:,.1f}")
                )
    return by_intervals(rows)


def by_intervals(rows):
    table = pd.DataFrame(rows, columns=["Pairs", "Method", "intervals", "figure"])
    return table.set_index(["Pairs", "Method", "intervals"]).figure.unstack(sort=False)


def large():
    """CPU seconds and peak memory on many pairs."""
    rows = []
    for n, step, method, intervals in [
        (20_000, 0, "passing-bablok", "analytical"),
        (20_000, 1, "passing-bablok", "analytical"),
        (20_000, 0, "passing-bablok", "bootstrap"),
        (20_000, 0, "weighted-deming", "jackknife"),
        (100_000, 0, "passing-bablok", "analytical"),
        (100_000, 0, "passing-bablok", "bootstrap"),
        (100_000, 0, "auto", "auto"),
    ]:
        work = partial(fit, *skewed_pairs(n, step=step), method, intervals)
        rows.append((n, step, method, intervals, seconds(work), peak_megabytes(work)))
    return pd.DataFrame(rows, columns=["Pairs", "Rounding step", "Method", "Intervals", "Seconds", "Peak MB"])


def coverage():
    """Percent of 95% intervals that hold the true bias, with the errors that each method assumes."""
    errors = {
        "ols": {"sd_y": 4},
        "wls": {"cv_y": 0.04},
        "deming": {"sd_x": 3, "sd_y": 4},
        "weighted-deming": {"cv_x": 0.03, "cv_y": 0.04},
        "passing-bablok": {"cv_x": 0.04, "cv_y": 0.04},
    }
    truth, rows = 3 + 0.05 * LEVELS, []
    fits = [pair for pair in FITS if pair[0] != "passing-bablok" or pair[1] == "bootstrap"]
    for n in (40, 100):
        for method, intervals in fits:
            rng, hits = np.random.default_rng(len(rows)), np.zeros(len(LEVELS))
            stated = errors[method] if "deming" in method else {}
            for _ in range(EXPERIMENTS):
                x, y = paired_results(
                    rng.uniform(30, 300, n), intercept=3, slope=1.05, rng=rng, **errors[method]
                )
                bias = compare_methods(x, y, method=method, intervals=intervals, rng=rng, **stated).bias_at(
                    LEVELS
                )
                hits += ((bias["low"] <= truth) & (truth <= bias["high"])).to_numpy()
            least, most = 100 * np.sort(hits)[[0, -1]] / EXPERIMENTS
            rows.append((n, method, intervals, f"{least:.1f} to {most:.1f}"))
    return by_intervals(rows)


def auto():
    """Root mean square error of the slope (true value 1.06, 60 pairs), and auto's coverage."""
    rng, n = np.random.default_rng(0), 60
    measure = partial(paired_results, slope=1.06, rng=rng)

    def sodium():
        return measure(rng.normal(140, 4, n), intercept=-8.4, sd_x=0.8, sd_y=0.8, step=1)

    def spoiled(pairs, errors):
        return pairs[0], pairs[1] + np.pad(errors, (0, n - len(errors)))

    def even():
        return measure(rng.uniform(40, 300, n), sd_x=3, sd_y=3)

    cases = {
        "constant SD": even,
        "constant CV": lambda: measure(rng.lognormal(4, 0.9, n), cv_x=0.04, cv_y=0.04),
        "mixed": lambda: measure(10 + rng.lognormal(4, 0.9, n), cv_x=0.03, cv_y=0.03, sd_x=2, sd_y=2),
        "three outliers": lambda: spoiled(even(), [60, -30, 60]),
        "sodium": sodium,
        "sodium, one outlier": lambda: spoiled(sodium(), [15]),
    }
    methods, rows = ["auto", "ols", "deming", "weighted-deming", "passing-bablok"], {}
    for name, draw in cases.items():
        slopes, hits = [], []
        for _ in range(EXPERIMENTS // 2):
            x, y = draw()
            comparisons = [compare_methods(x, y, method=method) for method in methods]
            slopes.append({method: c.slope for method, c in zip(methods, comparisons, strict=True)})
            low, high = comparisons[0].confidence_intervals().loc["slope", ["low", "high"]]
            hits.append(low <= 1.06 <= high)
        table = pd.DataFrame(slopes)
        rows[name] = {
            **(((table - 1.06) ** 2).mean() ** 0.5).round(4),
            "auto covers, %": round(100 * np.mean(hits), 1),
            "auto gives exactly 1, %": 100 * (table["auto"] == 1).mean(),
            "passing-bablok does, %": 100 * (table["passing-bablok"] == 1).mean(),
        }
    return pd.DataFrame(rows).T.reset_index(names="Case")


if __name__ == "__main__":
    main(speed, large, coverage, auto)
