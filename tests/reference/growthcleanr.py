"""Writes growthcleanr.csv.gz: simulated visits, and the flags that growthcleanr 2.2.1 gives them.

The case "example" is the children of growthcleanr's own synthetic data, syngrowth (MIT licence).

Needs Rscript with growthcleanr on PATH.
"""

import io
import runpy
import subprocess
from pathlib import Path

import pandas as pd

from pedref.simulate.growth import growth_records
from pedref.simulate.growth_errors import ERROR_RATES, add_record_errors

HERE = Path(__file__).parent
CASES = {
    "large": {"children": 200, "ages": (0, 19.9)},  # recentred on its own medians
    "infants": {"children": 80, "ages": (0, 3.5), "height_noise": 1},
    "sparse": {"children": 400, "ages": (0, 19.9), "visits": 2.5, "unusual": 0.2},
    "units": {"children": 80, "ages": (2, 19.9)},  # with unit errors recovered
}


def example():
    command = ["Rscript", "-e", "write.csv(growthcleanr::syngrowth, stdout())"]
    long = pd.read_csv(io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout))
    long = long[long.agedays < 20 * 365.25]
    long = long.assign(turn=long.groupby(["subjid", "param", "agedays"]).cumcount())
    wide = long.pivot(index=["subjid", "sex", "agedays", "turn"], columns="param", values="measurement")
    wide = wide.reset_index()
    child = {"id": wide.subjid.factorize()[0] + 1, "sex": wide.sex.map({0: "M", 1: "F"})}
    return pd.DataFrame(child).assign(age=wide.agedays / 365.25, height=wide.HEIGHTCM, weight=wide.WEIGHTKG)


if __name__ == "__main__":
    run_growthcleanr = runpy.run_path(str(HERE.parents[1] / "bench/growth.py"))["run_growthcleanr"]
    rates = {kind: 2 * rate for kind, rate in ERROR_RATES.items()} | {"misread": 0.05}
    tables = {
        case: add_record_errors(growth_records(**options, rng=50 + seed), rates=rates, rng=60 + seed)
        for seed, (case, options) in enumerate(CASES.items())
    }
    parts = []
    for case, visits in (tables | {"example": example()}).items():
        table = visits[["id", "sex", "age", "height", "weight"]].round(4)
        flags, _ = run_growthcleanr(table, *["units"] * (case == "units"))
        parts.append(table.join(flags.add_suffix("_peer")).assign(case=case))
    pd.concat(parts).to_csv(
        HERE / "growthcleanr.csv.gz", index=False, compression={"method": "gzip", "mtime": 0}
    )
