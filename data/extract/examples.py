"""Write data/examples/: simulated files, each with the faults of a real export. No row is a real child."""

from pathlib import Path

import numpy as np
import pandas as pd

from pedref.simulate.caliper import caliper_steps
from pedref.simulate.comparison import paired_results
from pedref.simulate.growth import growth_records
from pedref.simulate.growth_errors import add_record_errors
from pedref.simulate.healthy import healthy_children, healthy_results

FOLDER = Path(__file__).parents[1] / "examples"
TITLE = "SIMULATED by pedref: no row is a real child\n\n"
AGES = (1, 18)
LOWEST_CREATININE = 15
# The new analyser reads 2 + 1.08 times the old one.
INTERCEPT, SLOPE = 2.0, 1.08
# The tests of the review: each one's name, unit and decimals.
PANEL = {
    "sodium": ("Sodium", "mmol/L", 0),
    "urea": ("Urea", "mmol/L", 1),
    "creatinine": ("Creatinine", "µmol/L", 0),
    "albumin": ("Albumin", "g/L", 0),
    "alp": ("ALP", "U/L", 0),
    "uric_acid": ("Uric acid", "µmol/L", 0),
}


def write(name: str, frame: pd.DataFrame, separator: str = ",") -> None:
    text = TITLE + frame.to_csv(index=False, sep=separator, lineterminator="\n")
    (FOLDER / f"simulated_{name}.csv").write_text(text, encoding="utf-8")


def study() -> pd.DataFrame:
    """A reference study as a long table: two tests, dates, repeat visits, text and slips."""
    rng = np.random.default_rng(12)
    children = healthy_children(2400, age_range=AGES, recruitment="even", rng=rng)
    children["id"] = [f"S{number:04}" for number in range(1, len(children) + 1)]
    children["sampled"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        rng.integers(0, 300, len(children)), "D"
    )
    children["born"] = children.sampled - pd.to_timedelta(np.ceil(children.age * 365.25), "D")
    again = children[children.age < 17].sample(80, random_state=rng)
    again = again.assign(sampled=again.sampled + pd.Timedelta(days=42))
    again[["alp", "creatinine"]] = healthy_results(again.age + 42 / 365.25, again.sex, rng=rng)[
        ["alp", "creatinine"]
    ].to_numpy()
    visits = pd.concat([children, again]).sort_values(["sampled", "id"], ignore_index=True)

    slipped = rng.choice(len(visits), 3, replace=False)
    visits.loc[slipped, "creatinine"] *= 10
    creatinine = visits.creatinine.map("{:.1f}".format).str.replace(".", ",")
    tests = {
        ("Creatinine", "µmol/L"): creatinine.mask(
            visits.creatinine < LOWEST_CREATININE, f"<{LOWEST_CREATININE}"
        ),
        ("ALP", "U/L"): visits.alp.map("{:.0f}".format),
    }
    sample = pd.DataFrame(
        {
            "Patient": visits.id,
            "Sex": visits.sex.mask(rng.random(len(visits)) < 0.003, "U"),
            "Born": visits.born.dt.strftime("%d.%m.%Y"),
            "Sampled": visits.sampled.dt.strftime("%d.%m.%Y"),
        }
    )
    fault = rng.choice(
        ["Haemolysed", "Insufficient", "9999999", "", "none"],
        len(visits),
        p=[0.012, 0.005, 0.002, 0.006, 0.975],
    )
    parts = [
        sample.assign(Test=test, Result=results.where(fault == "none", fault), Unit=unit)
        for (test, unit), results in tests.items()
    ]
    return pd.concat(parts).sort_index(kind="stable")


def current() -> pd.DataFrame:
    """CALIPER's creatinine intervals (Colantonio et al. 2012), standing in for a laboratory's own."""
    steps = pd.concat([caliper_steps("creatinine", sex).assign(sex=sex) for sex in "FM"])
    steps = steps[steps.age_to > AGES[0]].assign(age_from=lambda rows: rows.age_from.clip(AGES[0]))
    return steps.set_index("sex").astype(int).reset_index().assign(unit="µmol/L")


def review() -> pd.DataFrame:
    """Six tests of 1,600 well children, as a long table. Uric acid was added late, and has few results."""
    rng = np.random.default_rng(17)
    children = healthy_children(1600, age_range=AGES, recruitment="even", rng=rng)
    children["sodium"] = rng.normal(139.5, 2.0, len(children))
    children["albumin"] = rng.normal(40 + 0.08 * children.age, 2.6)
    sampled = pd.Timestamp("2025-01-06") + pd.to_timedelta(np.sort(rng.integers(0, 330, len(children))), "D")
    born = sampled - pd.to_timedelta(np.ceil(children.age.to_numpy() * 365.25), "D")
    sample = pd.DataFrame(
        {
            "Patient": [f"R{number:04}" for number in range(1, len(children) + 1)],
            "Sex": children.sex,
            "Born": born.strftime("%Y-%m-%d"),
            "Sampled": sampled.strftime("%Y-%m-%d"),
        }
    )
    parts = []
    for column, (test, unit, decimals) in PANEL.items():
        results = children[column].map(f"{{:.{decimals}f}}".format)
        results = results.mask(rng.random(len(results)) < 0.005, "Haemolysed")
        part = sample.assign(Test=test, Result=results, Unit=unit)
        parts.append(part.tail(110) if column == "uric_acid" else part)
    return pd.concat(parts).sort_index(kind="stable")


def present() -> pd.DataFrame:
    """An imagined laboratory's limits. Those for creatinine and urea are CALIPER's."""
    invented = {
        "alp": [("all", 1, 12, 140, 400), ("all", 12, 19, 50, 390)],  # one band for all of puberty
        "sodium": [("all", 1, 19, 136, 143)],
        "albumin": [("all", 1, 19, 38, 50)],  # from a method that read higher
        "uric_acid": [
            ("all", 1, 4, 105, 290),
            ("all", 4, 8, 110, 295),
            ("all", 8, 12, 115, 310),
            ("all", 12, 15, 145, 390),
            ("F", 15, 19, 155, 350),
            ("M", 15, 19, 200, 480),
        ],
    }
    tables = []
    for column, (test, unit, _) in PANEL.items():
        if column in invented:
            bands = pd.DataFrame(invented[column], columns=["sex", "age_from", "age_to", "lower", "upper"])
        else:
            bands = pd.concat([caliper_steps(column, sex).assign(sex=sex) for sex in "FM"])
            bands = bands[bands.age_to > AGES[0]].assign(age_from=lambda rows: rows.age_from.clip(AGES[0]))
        tables.append(bands.assign(test=test, unit=unit))
    return pd.concat(tables)[["test", "sex", "age_from", "age_to", "lower", "upper", "unit"]]


def pairs() -> pd.DataFrame:
    true = np.random.default_rng(2).permutation(np.geomspace(10, 180, 80))
    old, new = paired_results(true, intercept=INTERCEPT, slope=SLOPE, cv_x=0.025, cv_y=0.025, rng=3)
    return pd.DataFrame({"sample": range(1, len(true) + 1), "old": old.round(1), "new": new.round(1)})


def verification() -> pd.DataFrame:
    """Healthy children, measured on the new analyser."""
    children = healthy_children(120, age_range=AGES, recruitment="even", rng=4)
    return children[["sex"]].assign(
        age=children.age.round(2), creatinine=(INTERCEPT + SLOPE * children.creatinine).round(1)
    )


def patients() -> pd.DataFrame:
    """One child whose creatinine climbs through the centiles, and a few others."""
    rows = [
        *(
            ("P1", "F", age, result)
            for age, result in [(5.2, 33), (6.4, 38), (7.5, 44), (8.6, 53), (9.8, 64)]
        ),
        ("P2", "M", 1.3, "<15"),
        ("P3", "M", 14.1, "Haemolysed"),
        ("P4", "F", 24.0, 71),
    ]
    return pd.DataFrame(rows, columns=["id", "sex", "age", "creatinine"])


def growth() -> pd.DataFrame:
    visits = add_record_errors(growth_records(60, ages=(2, 18), visits=10, rng=5), rng=6)
    days = (visits.age * 365.25).round().astype(int)
    return visits[["id", "sex"]].assign(
        age_days=days, height_cm=visits.height.round(1), weight_kg=visits.weight.round(1)
    )


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write("study", study(), separator=";")
    for make in (review, pairs, verification, patients, growth):
        write(make.__name__, make())
    current().to_csv(FOLDER / "current_intervals.csv", index=False, lineterminator="\n")
    present().to_csv(FOLDER / "present_limits.csv", index=False, lineterminator="\n", float_format="%g")
