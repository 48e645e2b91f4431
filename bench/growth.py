"""Accuracy and speed of the growth cleaners. Only the Berkeley and CONTENT children are real.

python bench/growth.py            all of the following
python bench/growth.py study      Harrall's Monte Carlo, beside the published table
python bench/growth.py accuracy   wrong decisions on varied records; errors caught and named, by kind
python bench/growth.py peer       time and agreement beside growthcleanr (needs Rscript with it)
python bench/growth.py real       the CONTENT children (needs R's refund too); WHO_FOLDER adds z-scores
python bench/growth.py scale      time and memory on large and awkward tables
"""

import io
import itertools
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from recording import has_r, main, named_path, peak_megabytes, timed

from pedref.files import read_growth_tables
from pedref.growth import METHODS, clean_growth, growth_zscores
from pedref.simulate.growth import growth_records
from pedref.simulate.growth_errors import ERROR_RATES, add_record_errors, score_cleaning
from pedref.simulate.growth_monitoring import monitoring_records
from pedref.simulate.growth_study import AS_IN_STUDY, DIRT, POPULATIONS, PUBLISHED, harrall_study

HERE = Path(__file__).parent
MEASURES = ("height", "weight")
SETS = 200  # in each cell of Harrall's study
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


def study():
    scores = {}
    for seed, (population, dirt, _) in enumerate(itertools.product(POPULATIONS, DIRT, range(0, SETS, 50))):
        # The published cleaners judge each child alone, so 50 data sets can share one call.
        design = {
            "children": 100 * 50,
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
    return table.filter(regex="kept|caught").rename_axis(["Measure", "Method"])


def accuracy():
    frames = {name: records(1000 + 2 * i, **options) for i, (name, options) in enumerate(SCENARIOS.items())}
    frames |= {f"monthly, {share:.0%} copied": monthly(1100, 1200, share) for share in (0, 0.06)}
    frames["Harrall's design"] = harrall_study(600, dirt="high", rng=1000)
    frames["Berkeley (real)"] = add_record_errors(pd.read_csv(HERE.parent / "data/berkeley.csv"), rng=1000)
    cleaned = {(name, m): clean_growth(frame, method=m) for name, frame in frames.items() for m in METHODS}

    def wrong(each):
        counted, unscored = (
            score_cleaning(each, ties=ties)["wrong per 100"].mean() for ties in (True, False)
        )
        return f"{counted:.2f} ({unscored:.2f})"

    mistakes = pd.Series({key: wrong(each) for key, each in cleaned.items()}).unstack(sort=False)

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
    offered = ours.dropna(subset="suggested")
    table["its suggestion is within 1%"] = (
        (abs(offered.suggested / offered.true - 1) < 0.01).groupby(offered.error).mean()
    )
    return {"accuracy": mistakes.rename_axis("Records"), "caught": table.rename_axis("Error")}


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


def with_their_flags(frame, flags):
    return frame.assign(**{f"{m}_flag": flags[m].replace("Include", "ok") for m in MEASURES})


def peer():
    if not has_r("growthcleanr"):
        return None
    frames = {
        "small clinic": records(2000, 100, ages=(0, 19.9)),
        "clinic": records(2002, 1000, ages=(0, 19.9)),
        "monthly": monthly(2004, 500, 0.06),
        "60 visits each": records(2006, 100, ages=(0, 19.9), visits=60),
        "Harrall's design": harrall_study(550, rng=2000),
    }
    rows = {}
    for name, frame in frames.items():
        flags, seconds = run_growthcleanr(frame)
        wrong = score_cleaning(with_their_flags(frame, flags))["wrong per 100"].mean()
        auto, auto_seconds = timed(partial(clean_growth, frame))
        daymont, daymont_seconds = timed(partial(clean_growth, frame, method="daymont"))
        same = np.mean([(daymont[f"{m}_flag"] == "ok") == (flags[m] == "Include") for m in MEASURES])
        rows[name] = {
            "Visits": len(frame),
            "growthcleanr, s": seconds,
            "auto, times faster": seconds / auto_seconds,
            "Its mistakes, as a share of growthcleanr's": score_cleaning(auto)["wrong per 100"].mean()
            / wrong,
            "daymont, times faster": seconds / daymont_seconds,
            "daymont decides the same": f"{same:.2%}",
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Records")


def real():
    """Peruvian babies, measured every week or two. Their file has z-scores by WHO's standards."""
    if not has_r("refund", "growthcleanr"):
        return None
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
    tables = {
        "real": pd.DataFrame(
            rows.values(), pd.MultiIndex.from_tuples(rows, names=["Weights", "Method"]), columns
        )
    }
    if who := named_path("WHO_FOLDER"):
        scored = growth_zscores(visits, read_growth_tables(who))
        theirs = {"height": "zlen", "weight": "zwei", "bmi": "zbmi", "weight_for_height": "zwfl"}
        apart = pd.concat((scored[f"{name}_z"] - content[other]).abs() for name, other in theirs.items())
        row = {"Z-scores": apart.count(), "Over 0.01 apart": (apart > 0.01).sum(), "Most apart": apart.max()}
        tables |= {"who": pd.DataFrame([row])}
    return tables


def scale():
    frames = {
        "clinic, 100,000": records(3000, 6700),
        "clinic, a million": records(3002, 67_000),
        "Harrall's design, a million": harrall_study(33_600, rng=3000),
        "single visits, a million": records(3004, 1_000_000, visits=1),
        "one child": records(3006, 1, visits=6000).head(2000),
    }
    rows = {
        name: {method: timed(partial(clean_growth, frame, method=method))[1] for method in METHODS}
        | {"auto's peak MB": peak_megabytes(partial(clean_growth, frame))}
        for name, frame in frames.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Records")


if __name__ == "__main__":
    main(study, accuracy, peer, real, scale)
