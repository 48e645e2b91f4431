"""Running a benchmark's jobs, and writing their tables into the benchmarks page.

A job returns a table, a mapping of names to tables, or None if something that it needs is missing. The page
marks each table's place with a comment, such as `<!-- curves.speed -->`. A job that is skipped leaves its
table as it was.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pedref import PedrefWarning

PAGE = Path(__file__).parents[1] / "book" / "benchmarks.md"
Job = Callable[[], pd.DataFrame | Mapping[str, pd.DataFrame] | None]


def main(*jobs: Job) -> None:
    """Run the jobs that the command line names, or all."""
    script, named = sys.modules["__main__"], {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(
        description=script.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", help=f"any of: {', '.join(named)}")
    chosen = parser.parse_args().jobs or list(named)
    if unknown := set(chosen) - set(named):
        parser.error(f"there is no job {unknown.pop()!r}")
    warnings.simplefilter("ignore", PedrefWarning)
    for name in chosen:
        found = named[name]()
        for part, table in ({name: found} if isinstance(found, pd.DataFrame) else found or {}).items():
            key, text = f"{Path(sys.argv[0]).stem}.{part}", as_markdown(table)
            print(f"\n{key}\n{text}", flush=True)
            PAGE.write_text(with_table(PAGE.read_text(encoding="utf-8"), key, text), encoding="utf-8")


def with_table(page: str, key: str, table: str) -> str:
    marker = f"<!-- {key} -->\n"
    changed, count = re.subn(rf"{re.escape(marker)}(\n(\|.*\n)+)?", lambda _: f"{marker}\n{table}\n", page)
    if count != 1:
        raise ValueError(f"The benchmarks page needs one line {marker.strip()}, and has {count}.")
    return changed


def as_markdown(table: pd.DataFrame) -> str:
    """Numbers get three digits, but no more than four decimals."""
    table = table if isinstance(table.index, pd.RangeIndex) else table.reset_index()
    headings = [
        " ".join(map(_cell, each)).strip() if isinstance(each, tuple) else _cell(each) for each in table
    ]
    rules = ["--:" if pd.api.types.is_numeric_dtype(kind) else "---" for kind in table.dtypes]
    rows = [headings, rules, *(map(_cell, row) for row in table.itertuples(index=False))]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, str | bool | np.bool_):
        return "" if value == "index" or re.fullmatch(r"level_\d", str(value)) else str(value)
    if isinstance(value, int | np.integer) or abs(value) >= 100 or abs(value - round(value)) < 1e-9:
        return f"{value:,.0f}"
    return f"{value:.{min(2 - int(np.floor(np.log10(abs(value)))), 4)}f}"


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """Its result, and its CPU seconds."""
    start = time.process_time()
    return work(), time.process_time() - start


def peak_megabytes(work: Callable[[], Any]) -> int:
    """The most that is allocated during the call."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6)


def has_r(*packages: str) -> bool:
    probe = ["Rscript", "-e", ";".join(f"find.package('{each}')" for each in packages)]
    found = bool(shutil.which("Rscript")) and not subprocess.run(probe, capture_output=True).returncode
    if not found:
        print(f"Skipped: there is no Rscript with {' and '.join(packages)} on the PATH.")
    return found


def named_path(variable: str) -> Path | None:
    """Real data that cannot be shipped."""
    if not os.environ.get(variable):
        print(f"Skipped: {variable} is not set. The benchmarks page says where its data are published.")
        return None
    return Path(os.environ[variable])
