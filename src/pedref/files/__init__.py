"""Laboratories' files, read as people save them. Nothing ambiguous is guessed."""

from pedref.files.dates import read_dates
from pedref.files.growth_tables import read_growth_tables
from pedref.files.lms_tables import read_lms_table
from pedref.files.numbers import Numbers, read_numbers
from pedref.files.reading import read_table
from pedref.files.references import read_intervals
from pedref.files.results import Results, read_results
from pedref.files.sexes import read_sexes
from pedref.files.table import Table

__all__ = [
    "Numbers",
    "Results",
    "Table",
    "read_dates",
    "read_growth_tables",
    "read_intervals",
    "read_lms_table",
    "read_numbers",
    "read_results",
    "read_sexes",
    "read_table",
]
