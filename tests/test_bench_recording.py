import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
RECORDING = runpy.run_path(str(ROOT / "bench" / "recording.py"))


def test_a_table_replaces_only_its_own():
    table = pd.DataFrame({"error": [0.012345, np.nan], "n": [1200, 3]}, pd.Index(["a", "b"], name="case"))
    page = "Text\n\n<!-- x.one -->\n\n| old |\n|---|\n\nMore\n\n<!-- x.two -->\n\n| kept |\n"
    new = "| case | error | n |\n| --- | --: | --: |\n| a | 0.0123 | 1,200 |\n| b |  | 3 |"
    assert RECORDING["with_table"](page, "x.one", RECORDING["as_markdown"](table)) == page.replace(
        "| old |\n|---|", new
    )
    assert (
        RECORDING["with_table"]("<!-- x.one -->\n\nMore\n", "x.one", new)
        == f"<!-- x.one -->\n\n{new}\n\nMore\n"
    )
    with pytest.raises(ValueError, match="has 0"):
        RECORDING["with_table"](page, "x.three", new)


def test_every_table_on_the_page_is_written_by_a_benchmark():
    page = (ROOT / "book" / "benchmarks.md").read_text(encoding="utf-8")
    before_tables = re.findall(r"^([^|\n].*)\n\n\|", page, re.MULTILINE)
    assert len(before_tables) == page.count("<!-- ") > 20
    for line in before_tables:
        subject, part = re.fullmatch(r"<!-- (\w+)\.(\w+) -->", line).groups()
        assert re.search(rf'def {part}\(|"{part}":', (ROOT / "bench" / f"{subject}.py").read_text("utf-8"))
