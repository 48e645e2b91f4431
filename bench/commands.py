"""Time and memory of the commands on simulated exports, and a check of the installed package.

Usage: python bench/commands.py [speed] [many] [install]
"""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import wraps
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from recording import main

from pedref.simulate.growth import growth_records
from pedref.simulate.healthy import UNITS, healthy_children, healthy_results

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "data" / "examples"
COLUMNS = "--value Result --born Born --sampled Sampled --sex Sex --id Patient"


def in_scratch(job: Callable[[Path], pd.DataFrame | None]) -> Callable[[], pd.DataFrame | None]:
    @wraps(job)
    def run() -> pd.DataFrame | None:
        with TemporaryDirectory() as folder:
            return job(Path(folder))

    return run


def write_export(path: Path, rows: int, ill: float) -> None:
    """Semicolons, decimal commas, dates with times, repeats, censored results and text."""
    rng = np.random.default_rng(rows)
    children = healthy_children(rows, age_range=(1, 18), recruitment="even", rng=rng)
    results = children.creatinine * np.where(rng.random(rows) < ill, rng.lognormal(0.5, 0.3, rows), 1)
    day = rng.integers(7000, 8500, rows)
    dates = (
        (pd.Timestamp("2000-01-01") + pd.to_timedelta(np.arange(8500), "D")).strftime("%d.%m.%Y").to_numpy()
    )
    times = np.array([f" {minute // 60:02}:{minute % 60:02}" for minute in range(1440)], dtype=object)
    text = results.map("{:.1f}".format).str.replace(".", ",").mask(results < 15, "<15")
    columns = {
        "Patient": np.char.add("P", rng.integers(0, 5 * rows, rows).astype(str)),
        "Sex": children.sex,
        "Born": dates[day - (children.age * 365.25).astype(int)],
        "Sampled": dates[day] + rng.choice(times, rows),
        "Test": "Creatinine",
        "Result": text.mask(rng.random(rows) < 0.01, "Haemolysed"),
        "Unit": "µmol/L",
    }
    pd.DataFrame(columns).to_csv(path, sep=";", index=False, encoding="cp1252")


def measure(arguments: list[str], folder: Path, times: int = 3) -> dict[str, float]:
    """The best of several runs of Python. A small process starts it, as a child inherits a peak of memory.

    The CPU time includes that of the processes that it starts. The memory is that of the largest.
    """
    launcher = (
        "import os, subprocess as s, sys; "
        "_, status, use = os.wait4(s.Popen(sys.argv[1:], stdout=s.DEVNULL).pid, 0); "
        "print(use.ru_utime + use.ru_stime, use.ru_maxrss); sys.exit(status > 0)"
    )
    # An installed package has its bytecode.
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    command, runs = [sys.executable, "-c", launcher, sys.executable, *arguments], []
    for _ in range(times):
        done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr}")
        runs.append(list(map(float, done.stdout.split())))
    cpu, peak = min(runs)
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return {"CPU s": round(cpu, 2), "MB": round(megabytes)}


@in_scratch
def speed(folder: Path, routine: int = 2_000_000) -> pd.DataFrame:
    write_export(folder / "small.csv", 1000, ill=0)
    write_export(folder / "study.csv", 10_000, ill=0)
    write_export(folder / "large.csv", 100_000, ill=0)
    write_export(folder / "routine.csv", routine, ill=0.2)
    visits = growth_records(5000)
    visits.round(3).to_csv(folder / "growth.csv", index=False)
    read = "import pandas; pandas.read_csv('routine.csv', sep=';', encoding='cp1252')"
    hide = "import sys; sys.modules['pyarrow'] = None"
    peers = {
        "import pandas, scipy.special": "import pandas, scipy.special",
        f"pandas.read_csv, {routine:,} rows": read,
        f"pandas.read_csv without pyarrow, {routine:,} rows": f"{hide}; {read}",
    }
    out = "--overwrite --out"
    jobs = {
        "--help": "--help",
        "curves, 1,000 rows": f"curves small.csv {COLUMNS}",
        "interval, 1,000 rows": f"interval small.csv {COLUMNS}",
        "curves --out, 10,000 rows": f"curves study.csv {COLUMNS} {out} study",
        "curves --out, 100,000 rows": f"curves large.csv {COLUMNS} {out} large",
        f"curves --indirect --out, {routine:,} rows": f"curves routine.csv {COLUMNS} --indirect {out} a",
        f"interval --indirect --out, {routine:,} rows": f"interval routine.csv {COLUMNS} --indirect {out} b",
        f"score, {routine:,} rows": "score study routine.csv",
        f"clean-growth --out, {len(visits):,} rows": f"clean-growth growth.csv {out} c",
    }
    runs = {name: ["-c", code] for name, code in peers.items()}
    runs |= {name: ["-m", "pedref", *job.split()] for name, job in jobs.items()}
    return pd.DataFrame.from_dict({name: measure(run, folder) for name, run in runs.items()}, orient="index")


def write_panel(folder: Path, tests: int) -> list[str]:
    """Tests of 1,200 children, long and wide. They take turns among four analytes, each drawn afresh."""
    children = healthy_children(1200, age_range=(1, 18), recruitment="even")[["sex", "age"]].round(3)
    columns = {}
    for number, analyte in zip(range(tests), cycle(UNITS)):
        columns[f"{analyte} {number + 1}"] = healthy_results(children.age, children.sex, rng=number)[analyte]
    wide = children.join(pd.DataFrame(columns))
    wide.to_csv(folder / "wide.csv", index=False)
    long = wide.melt(["sex", "age"], var_name="test")
    long.to_csv(folder / "long.csv", index=False)
    for name in list(columns)[: len(UNITS)]:
        long[long.test == name].to_csv(folder / f"{name}.csv", index=False)
    return list(columns)


@in_scratch
def many(folder: Path, tests: int = 40) -> pd.DataFrame:
    """Many tests with their reports, against the mean of one test's whole command on a file of its own."""
    names = write_panel(folder, tests)
    common = ["--age", "age", "--sex", "sex", "--overwrite", "--out"]
    alone = [
        measure(["-m", "pedref", "curves", f"{name}.csv", *common, "one"], folder)
        for name in names[: len(UNITS)]
    ]
    jobs = {
        "long": ["long.csv", "--by", "test"],
        "wide": ["wide.csv", *(f"--value={name}" for name in names)],
    }
    found = {"one test": dict(pd.DataFrame(alone).mean())}
    for name, job in jobs.items():
        found[f"{tests} tests, {name}"] = measure(["-m", "pedref", "curves", *job, *common, name], folder, 1)
    table = pd.DataFrame.from_dict(found, orient="index")
    return table.assign(**{"times the CPU of one": table["CPU s"] / table["CPU s"].iloc[0]}).round(1)


@in_scratch
def install(folder: Path) -> None:
    """Install the last commit in two ways, and run every command in a new environment outside the tree."""
    quiet = {"cwd": folder, "check": True, "capture_output": True}
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{ROOT.as_uri()}"], **quiet)
    for name, package in {"wheel": next(folder.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}.items():
        subprocess.run([sys.executable, "-m", "venv", name], **quiet)
        programs = folder / name / ("Scripts" if os.name == "nt" else "bin")
        subprocess.run([programs / "pip", "install", "--no-compile", package], **quiet)
        commands = [
            f"curves @study {COLUMNS} --where Test=Creatinine --out {name}-old",
            f"interval @study {COLUMNS} --where Test=ALP --age-range 4 9",
            f"curves @review {COLUMNS} --by Test --out {name}-many",
            f"validate @study {COLUMNS} --where Test=ALP --splits 2 --out {name}-methods",
            "compare @pairs --x old --y new",
            f"transfer {name}-old @pairs --out {name}-new",
            f"verify {name}-new @verification",
            f"score {name}-old @patients",
            f"clean-growth @growth --out {name}-growth",
            f"rerun {name}-old",
        ]
        for command in commands:
            words = [
                EXAMPLES / f"simulated_{word[1:]}.csv" if word[0] == "@" else word for word in command.split()
            ]
            subprocess.run([programs / "pedref", *words], **quiet)
        print(f"Installed from {name}: all {len(commands)} commands ran.")


if __name__ == "__main__":
    main(speed, many, install)
