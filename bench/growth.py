"""Accuracy and speed of the growth cleaners. Only the Berkeley and CONTENT children are real.

python bench/growth.py            all of the following
python bench/growth.py study      Harrall's Monte Carlo, beside the published table (--sets per cell)
python bench/growth.py accuracy   wrong decisions on varied records; errors caught and named, by kind
python bench/growth.py peer       time and agreement beside growthcleanr (needs Rscript with it)
python bench/growth.py real       the CONTENT children (needs R's refund too); --who FOLDER adds z-scores
python bench/growth.py scale      time and memory on large and awkward tables
"""

import argparse
import io
import itertools
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from pedref.files import read_growth_tables
from pedref.growth import METHODS, clean_growth, growth_zscores
from pedref.simulate.growth import growth_records
from pedref.simulate.growth_errors import ERROR_RATES, add_record_errors, score_cleaning
from pedref.simulate.growth_monitoring import monitoring_records
from pedref.simulate.growth_study import AS_IN_STUDY, DIRT, POPULATIONS, PUBLISHED, harrall_study

HERE = Path(__file__).parent
MEASURES = ("height", "weight")
SCENARIOS = {
    "birth to 20 y": {},
    "2 to 19 y": {"ages": (2, 19)},
    "infants": {"ages": (0, 3)},
    "noisy": {"height_noise": 1.3, "weight_noise": 0.03},
    "precise": {"height_noise": 0.15, "weight_noise": 0.004},
    "4 visits": {"children": 4000, "visits": 4},
    "1 or 2 visits": {"children": 10_000, "visits": 1.5},
    "70 visits": {"children": 250, "visits": 70},
    "far from CDC": {"shift": (-0.1, -0.28)},
    "40% unusual": {"unusual": 0.4},
    "whole cm, half kg": {"rounding": (1, 0.5)},
}


def records(seed, children=1000, **options):
    return add_record_errors(growth_records(children, rng=seed, **options), rng=seed + 1)


def monthly(seed, children, copied):
    rates = ERROR_RATES | {"carried forward": copied}
    return add_record_errors(monitoring_records(children, rng=seed), rates=rates, rng=seed + 1)


def study(sets):
    scores = {}
    for seed, (population, dirt, start) in enumerate(
        itertools.product(POPULATIONS, DIRT, range(0, sets, 50))
    ):
        # The published cleaners judge each child alone, so 50 data sets can share one call.
        design = {
            "children": 100 * min(50, sets - start),
            "population": population,
            "dirt": dirt,
            "rng": seed,
        }
        stated, smaller = harrall_study(**design), harrall_study(**design, spike_sd=(20, 12))
        frames = {
            "height": stated.drop(columns="weight"),
            "weight": stated.drop(columns="height"),
            "weight, 12 kg spikes": smaller.drop(columns="height"),
        }
        for name, frame in frames.items():
            for method, options in AS_IN_STUDY.items():
                scores[name, method, seed] = score_cleaning(clean_growth(frame, method=method, **options))
            scores[name, "auto", seed] = score_cleaning(clean_growth(frame[frame.id <= 100]))
    table = pd.concat(scores).groupby(level=[0, 1], sort=False).mean()
    published = PUBLISHED.reindex([(name.split(",")[0], method) for name, method in table.index])
    table[["published kept", "published caught"]] = published.to_numpy()
    print(f"{sets:,} data sets in each of 9 cells; auto on one in 50\n{table.round(4).to_string()}")


def accuracy():
    frames = {name: records(1000 + 2 * i, **options) for i, (name, options) in enumerate(SCENARIOS.items())}
    frames |= {f"monthly, {share:.0%} copied": monthly(1100, 1200, share) for share in (0, 0.06)}
    frames["Harrall's design"] = harrall_study(600, dirt="high", rng=1000)
    frames["Berkeley (real)"] = add_record_errors(pd.read_csv(HERE.parent / "data/berkeley.csv"), rng=1000)
    cleaned = {(name, m): clean_growth(frame, method=m) for name, frame in frames.items() for m in METHODS}
    for ties in (True, False):
        wrong = {
            key: score_cleaning(each, ties=ties)["wrong per 100"].mean() for key, each in cleaned.items()
        }
        table = pd.Series(wrong).unstack().loc[list(frames), list(METHODS)]
        table["auto / best other"] = table.auto / table.drop(columns="auto").min(axis=1)
        print(f"\nWrong decisions per 100 values, ties={ties}\n{table.round(2).to_string()}")

    def by_value(method):
        pooled = pd.concat([cleaned[name, method] for name in SCENARIOS])
        columns = [pooled.filter(like=f"{m}_").rename(columns=lambda c: c.split("_")[1]) for m in MEASURES]
        return pd.concat(columns, ignore_index=True).query("error not in ['none', 'missing']")

    values = {method: by_value(method) for method in METHODS}
    table = pd.DataFrame({m: (each.flag != "ok").groupby(each.error).mean() for m, each in values.items()})
    ours = values["auto"]
    named = pd.Series(
        [flag.startswith(error) for flag, error in zip(ours.flag, ours.error, strict=True)], ours.index
    )
    table["auto names it"] = named.groupby(ours.error).mean().replace(0, np.nan)
    table["count"] = ours.error.value_counts()
    print(f"\nShare of errors caught, over the simulated clinic records\n{table.round(3).to_string()}")
    offered = ours.dropna(subset="suggested")
    print(
        f"Suggestions within 1% of the truth: {(abs(offered.suggested / offered.true - 1) < 0.01).mean():.1%}"
    )


def timed(frame, method):
    start = time.process_time()
    cleaned = clean_growth(frame, method=method)
    return cleaned, time.process_time() - start


def run_growthcleanr(frame, *arguments):
    """Its flags, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        visits, flags = Path(folder, "visits.csv"), Path(folder, "flags.csv")
        frame.to_csv(visits, index=False)
        command = ["Rscript", HERE / "growth.R", visits, flags, *arguments]
        seconds = float(
            subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-1]
        )
        return pd.read_csv(flags), seconds


def has_r(package):
    probe = ["Rscript", "-e", f"find.package('{package}')"]
    found = shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode
    if not found:
        print(f"Skipped: Rscript with {package} is not on PATH.")
    return found


def with_their_flags(frame, flags):
    return frame.assign(**{f"{m}_flag": flags[m].replace("Include", "ok") for m in MEASURES})


def peer():
    if not has_r("growthcleanr"):
        return
    frames = {
        "small clinic": records(2000, 100, ages=(0, 19.9)),
        "clinic": records(2002, 2200, ages=(0, 19.9)),
        "monthly": monthly(2004, 500, 0.06),
        "60 visits each": records(2006, 100, ages=(0, 19.9), visits=60),
        "Harrall's design": harrall_study(1100, rng=2000),
    }
    rows = {}
    for name, frame in frames.items():
        flags, seconds = run_growthcleanr(frame)
        wrong = score_cleaning(with_their_flags(frame, flags))["wrong per 100"].mean()
        rows[name, "growthcleanr"] = [len(frame), seconds, 1, 1, wrong]
        for method in METHODS:
            cleaned, ours = timed(frame, method)
            same = np.mean([(cleaned[f"{m}_flag"] == "ok") == (flags[m] == "Include") for m in MEASURES])
            wrong = score_cleaning(cleaned)["wrong per 100"].mean()
            rows[name, method] = [len(frame), ours, seconds / ours, same, wrong]
    columns = ["visits", "CPU s", "times faster", "same decision", "wrong per 100"]
    print(pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows), columns).round(4).to_string())


def real(who):
    """Peruvian babies, measured every week or two. Their file has z-scores by WHO's standards."""
    if not (has_r("refund") and has_r("growthcleanr")):
        return
    command = ["Rscript", "-e", "data(content, package = 'refund'); write.csv(content, stdout())"]
    content = pd.read_csv(io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout))
    visits = content[["id", "height"]].assign(
        sex=np.where(content.ma1fe0 == 1, "M", "F"), age=content.agedays / 365.25, weight=content.weightkg
    )
    coarse, rows = visits.round({"weight": 1}), {}
    frames = {
        "as recorded": (visits, {}),
        "to 0.1 kg": (coarse, {}),
        "to 0.1 kg, errors added": (coarse, ERROR_RATES),
    }
    for name, (good, rates) in frames.items():
        frame = add_record_errors(good, rates=rates, rng=4000)
        both = {
            "auto": clean_growth(frame),
            "growthcleanr": with_their_flags(frame, run_growthcleanr(frame)[0]),
        }
        for method, cleaned in both.items():
            same = (cleaned.groupby("id").weight.diff() == 0) & (cleaned.weight_error == "none")
            wrong = score_cleaning(cleaned)["wrong per 100"].mean()
            rows[name, method] = [len(frame), wrong, same.sum(), (cleaned.weight_flag[same] == "ok").sum()]
    columns = ["visits", "wrong per 100", "honest repeats of weight", "kept"]
    print(pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows), columns).round(2).to_string())
    if who:
        scored = growth_zscores(visits, read_growth_tables(who))
        theirs = {"height": "zlen", "weight": "zwei", "bmi": "zbmi", "weight_for_height": "zwfl"}
        apart = pd.concat((scored[f"{name}_z"] - content[other]).abs() for name, other in theirs.items())
        print(f"{apart.count():,} z-scores; {(apart > 0.01).sum()} over 0.01 out, at most {apart.max():.3f}.")


def scale():
    frames = {
        "clinic, 100,000": records(3000, 6700),
        "clinic, a million": records(3002, 67_000),
        "Harrall's design, a million": harrall_study(33_600, rng=3000),
        "single visits, a million": records(3004, 1_000_000, visits=1),
        "one child": records(3006, 1, visits=6000).head(2000),
    }
    rows = {}
    for (name, frame), method in itertools.product(frames.items(), METHODS):
        seconds = timed(frame, method)[1]
        rows[name, method] = [len(frame), seconds, np.nan]
        if method == "auto":
            tracemalloc.start()
            clean_growth(frame)
            rows[name, method][2] = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
    columns = ["visits", "CPU s", "peak MB"]
    print(pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows), columns).round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = {
        "study": lambda: study(args.sets),
        "accuracy": accuracy,
        "peer": peer,
        "real": lambda: real(args.who),
        "scale": scale,
    }
    parser.add_argument("job", nargs="?", choices=jobs)
    parser.add_argument("--sets", type=int, default=1000)
    parser.add_argument("--who", help="a folder of WHO's tables")
    args = parser.parse_args()
    for job in [args.job] if args.job else jobs:
        jobs[job]()
