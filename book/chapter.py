"""What every chapter shares: the style of figures and tables, and a way to put computed numbers in prose."""

import os

import pandas as pd
from bs4 import BeautifulSoup
from IPython import get_ipython
from live_text import QUOTED
from myst_nb import glue

from pedref.plots import use_style
from pedref.results import Result


def quote(**texts: object) -> None:
    """Make formatted results available to the prose below, which cites them as {glue:text}`name`."""
    for name, text in texts.items():
        QUOTED[name] = str(text)
        glue(name, str(text), display=False)


def mean_and_error(repeats: pd.DataFrame, by: str | list[str], digits: int = 2) -> pd.DataFrame:
    """Each group's means over a simulation's repeats, as "0.11 ± 0.01" with their standard errors."""
    groups, written = repeats.groupby(by, sort=False), f"{{:.{digits}f}}".format
    # An error too small to show is rounded up, since "± 0.00" would claim that there is none.
    return groups.mean().map(written) + " ± " + groups.sem().clip(lower=10.0**-digits).map(written)


def table_html(shown: pd.DataFrame | Result) -> str:
    """Pandas gives the rows' names a header row to themselves. Move them up beside the columns' names."""
    page = BeautifulSoup(shown._repr_html_(), "html.parser")
    table = shown if isinstance(shown, pd.DataFrame) else shown.table()
    if any(table.index.names) and len(page.select("thead tr")) > 1:
        *_, column_names, row_names = page.thead.find_all("tr")
        for above, name in zip(column_names.find_all("th"), row_names.find_all("th"), strict=False):
            above.string = name.text or above.text
        row_names.decompose()
    for heading in page.find_all("th"):
        heading.string = heading.text.replace("_", " ")
    return str(page)


use_style()
os.environ["PEDREF_NO_PROGRESS"] = "1"  # or a slow machine would print what a fast one does not
pd.set_option("display.width", 160, "display.max_columns", 30)
if shell := get_ipython():
    for kind in (pd.DataFrame, Result):
        shell.display_formatter.formatters["text/html"].for_type(kind, table_html)
