"""How often verdicts cry wolf, and how often they miss wrong limits.

    python bench/verdicts.py [studies] [verifications] [real]

Every study is simulated, and goes through `pedref.study`. For `real`, CALIPER_FILE names a table of real
children, with the columns analyte, sex, age_days and value. CALIPER's are in the GitHub repository
SandraKla/AdRI.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from recording import main, named_path

import pedref
from pedref.simulate.comparison import paired_results
from pedref.simulate.healthy import TrueCentiles, healthy_children

ANALYTES = ("alp", "creatinine", "urea", "uric_acid")
SIZES = {"curves": (300, 600, 1200, 3000), "interval": (120, 240, 600, 2000)}
REPEATS = 4
OFF = 0.5  # in SDs
Z = np.array([-1.96, 1.96])
Spoiler = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def untouched(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return rows


def codes(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    coded = rows.sample(frac=0.06, random_state=rng).assign(value=rng.choice([-1, 0, 9999]))
    return pd.concat([rows, coded], ignore_index=True)


def a_gap_in_age(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    start = rng.uniform(2, 14)
    return rows[~rows.age.between(start, start + 1.5)]


def another_unit(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    mixed = rng.random(len(rows)) < rng.uniform(0.04, 0.2)
    return rows.assign(value=rows.value * np.where(mixed, rng.choice([2.8, 6.0, 1 / 2.8, 1 / 59.5]), 1))


def ill_children(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    ill = rng.random(len(rows)) < rng.uniform(0.05, 0.2)
    return rows.assign(
        value=rows.value * np.where(ill, rng.lognormal(rng.uniform(0.7, 1.2), 0.3, len(rows)), 1)
    )


def returning_patients(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    visits = rng.integers(10, 40)
    patients = rows.sample(max(len(rows) // 10 // visits, 1), random_state=rng)
    again = patients.assign(value=patients.value * rng.uniform(1.4, 2.2, len(patients))).loc[
        patients.index.repeat(visits)
    ]
    again = again.assign(
        age=again.age - rng.uniform(0, 0.2, len(again)),
        value=again.value * rng.lognormal(0, 0.08, len(again)),
    )
    return pd.concat([rows, again], ignore_index=True)


def new_analyser(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The truth is that of the analyser now in use."""
    return rows.assign(
        value=rows.value * np.where(rows.day < rng.uniform(90, 270), rng.choice([0.75, 1.3]), 1)
    )


def drift(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return rows.assign(value=rows.value * rng.choice([0.7, 1.4]) ** (1 - rows.day / 365))


CLEAN: list[Spoiler] = [untouched, codes, a_gap_in_age]
SPOILT: list[Spoiler] = [another_unit, ill_children, returning_patients, new_analyser, drift]


def trial(job: str, analyte: str, n: int, spoil: Spoiler, seed: int, **design: object) -> dict[str, bool]:
    """`design` may give `ages`, `sex` (None pools both) and `method`."""
    rng = np.random.default_rng(seed)
    ages = design.get("ages", (1, 19) if job == "curves" else (6, 7))
    rows = healthy_children(n, sex=design.get("sex", "FM"[seed % 2]), age_range=ages, rng=rng)
    rows = rows[["age", "sex"]].assign(value=rows[analyte], day=rng.integers(0, 365, n))
    rows = spoil(rows, rng)
    digits = 2 - int(np.log10(rows.value.median()))
    dated = rows.assign(sampled=pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.day, "D"))
    study = getattr(pedref.study, job)(
        dated.drop(columns="day").round({"value": digits, "age": 3}),
        value="value",
        method=design.get("method", "auto"),
    )
    fit, grid = study.limits[""], np.linspace(*ages, 74)[1:-1]
    if job == "curves":
        grid = grid[fit.covers(grid)]
        limits = fit.quantile(grid, [0.025, 0.975])
    else:
        grid = np.quantile(rows.age, [0.1, 0.5, 0.9])
        limits = np.tile([fit.lower, fit.upper], (3, 1))
    misses = [
        np.abs(TrueCentiles(analyte, sex).zscore(grid, limit) - z)
        for sex in rows.sex.unique()
        for limit, z in zip(limits.T, Z, strict=True)
    ]
    off = ~(np.max(misses, axis=0) <= OFF)
    sound = study.verdict.grade == "sound"
    unmarked = np.array([not study.verdict.marks(age) for age in grid])
    return {"not sound": not sound, "off": off.any(), "missed": sound and (off & unmarked).any()}


def simulated(first_seed: int) -> pd.DataFrame:
    plans = [
        (job, spoil.__name__.replace("_", " "), spoil in CLEAN, spoil, {})
        for job in SIZES
        for spoil in (*CLEAN, *SPOILT)
        if job == "curves" or spoil is not a_gap_in_age
    ]
    plans += [
        ("curves", "sexes pooled", False, untouched, {"sex": None}),
        ("curves", "windows from birth", False, untouched, {"ages": (0, 19), "method": "windows"}),
        ("interval", "sexes pooled", False, untouched, {"sex": None, "ages": (15, 16)}),
        ("interval", "ages pooled", False, untouched, {"ages": (8, 18)}),
    ]
    found, seed = [], first_seed
    for job, name, clean, spoil, design in plans:
        for n in SIZES[job] * REPEATS:
            for analyte in ANALYTES:
                seed += 1 + (analyte == ANALYTES[0])
                outcome = trial(job, analyte, n, spoil, seed, **design)
                found.append({"clean": clean, "job": job, "study": name, "n": n, "studies": 1, **outcome})
    return pd.DataFrame(found)


def comparisons() -> dict[str, np.ndarray]:
    shares = {}
    for name, bend in {"straight": 0.0, "a tenth low at the top": 0.1}.items():
        grades = []
        for seed in range(300):
            true = np.geomspace(10, 200, (40, 80, 200)[seed % 3])
            errors = {"cv_x": 0.03, "cv_y": 0.03} if seed % 2 else {"sd_x": 1.5, "sd_y": 1.5}
            x, y = paired_results(true, rng=seed, **errors)
            grades.append(pedref.compare_methods(x, y * (1 - bend * (true / 200) ** 2)).verdict.grade)
        shares[name] = np.array(grades) == "sound"
    return shares


def verifications() -> pd.DataFrame:
    """Limits that are right, and one of five bands with a wrong upper limit."""
    many, edges, rows = (
        healthy_children(200_000, sex="F", age_range=(1, 16), rng=999),
        [1, 4, 7, 10, 13, 16],
        {},
    )
    limits = many.urea.groupby(np.digitize(many.age, edges)).quantile([0.025, 0.975]).unstack().to_numpy()
    for name, factor in {
        "right": 1,
        "a fifth too low": 0.8,
        "twice too high": 2,
        "ten times too high": 10,
    }.items():
        table = pedref.curves.step_curve(edges, lower=limits[:, 0], upper=limits[:, 1] * [1, 1, factor, 1, 1])
        for n in (60, 240, 1200):
            samples = (healthy_children(n, sex="F", age_range=(1, 16), rng=seed) for seed in range(100))
            rows[name, n] = np.mean(
                [pedref.verify(table, each.urea, ages=each.age).accepted for each in samples]
            )
    table = 100 * pd.Series(rows).unstack(sort=False)
    return table.add_suffix(" children").rename_axis("One band's upper limit")


def real() -> pd.DataFrame | None:
    if not (path := named_path("CALIPER_FILE")):
        return None
    series = pd.read_csv(path).dropna(subset="value").groupby(["analyte", "sex"])
    grades = [pedref.study.curves(rows, value="value", age="age_days").verdict.grade for _, rows in series]
    return pd.Series(grades, name="Verdict").value_counts().to_frame("Series")


def studies() -> pd.DataFrame:
    found, sound = simulated(first_seed=10_000), comparisons()
    off = found[found.off]
    kinds = off.groupby(["job", "study"]).missed
    job, study = kinds.mean()[kinds.size() >= 20].idxmax()
    wrong = {
        "Clean, but not sound": found[found.clean]["not sound"],
        f"With a limit off by {OFF} SD, but sound and unmarked at that age": off.missed,
        f"The worst kind of those: {job}, {study}": kinds.get_group((job, study)),
        "Straight comparisons, but not sound": ~sound["straight"],
        "Comparisons that read a tenth low at the top, but sound": sound["a tenth low at the top"],
    }
    rows = [(name, len(each), 100 * each.mean()) for name, each in wrong.items()]
    return pd.DataFrame(rows, columns=["Wrong grade", "Studies at risk", "Wrongly graded, %"])


if __name__ == "__main__":
    main(studies, verifications, real)
