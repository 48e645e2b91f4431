"""Published LMS tables, such as WHO's, as curves."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from pedref.curves import DistributionCurve, lms_curve
from pedref.curves.published import CDC_UNITS
from pedref.distributions import BoxCox
from pedref.errors import InputError, option
from pedref.files import ages
from pedref.files.limit_layouts import one_test, sexes_in_rows
from pedref.files.reading import read_table
from pedref.files.sexes import read_sexes
from pedref.files.table import Table
from pedref.files.text import key_of, tidy
from pedref.files.units import is_unit
from pedref.growth.references import BY_SIZE, CONVENTIONS, FOR_HEIGHT, FOR_LENGTH, OTHER, GrowthTable
from pedref.inputs import DAYS_PER_YEAR, MAX_AGE, check_choice

# WHO, CDC and RCPCH all write 1 for boys and 2 for girls.
_PUBLISHERS_CODES = {"1": "M", "2": "F"}
_DAY = 1 / DAYS_PER_YEAR
FOR_CLEAN_GROWTH = "The command clean-growth scores weight for length or height, given its reference."


def read_lms_table(
    path: str | PathLike[str],
    *,
    sex: str | None = None,
    age: str | None = None,
    age_unit: str | None = None,
    sex_codes: Mapping[str, str] | None = None,
    test: str | None = None,
    tail_rule: str | None = None,
    analyte: str | None = None,
    unit: str | None = None,
) -> DistributionCurve:
    """Read a CSV, text or Excel table with columns for age, L, M and S.

    Parameters
    ----------
    sex, sex_codes
        "F" or "M" picks the rows of a table that has both. Unless you say otherwise, 1 is "M" and 2 is "F".
    age, age_unit
        The age column and its unit ("days", "weeks", "months" or "years"), if the headings do not say.
    test
        The measure, in a table of several: "Weight" picks its rows, or the columns "Weight L" and so on.
    tail_rule
        "model" for the plain formula, "who" for WHO's restricted z-score or "cdc-bmi" for CDC's extended
        BMI. By default, WHO's and CDC's tables get their publisher's rule, and others the plain formula.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "lms.csv").write_text("Month,L,M,S\\n48,0.3,13.6,0.147\\n60,0.2,15.4,0.15")
    ...     read_lms_table(Path(folder, "lms.csv")).zscore(4, 15.0).round(3)
    array([0.676])
    """
    if sex is not None:
        check_choice("sex", sex, ("F", "M"))
    table = sexes_in_rows(one_test(read_table(path, expect=("L", "M", "S")), test, ()))
    labels = {"tail_rule": tail_rule, "analyte": analyte, "unit": unit}
    curves = lms_curves(table, age=age, age_unit=age_unit, sex_codes=sex_codes, **labels)
    if sex is None and len(curves) > 1:
        raise InputError(f"{table.name} has rows for both sexes; choose with sex='F' or sex='M'.")
    if sex is not None and not curves.keys() & {sex, ""}:
        raise InputError(f"{table.name} has no rows for sex={sex!r}.")
    curve = curves.get(sex or "", next(iter(curves.values())))
    return replace(curve, sex=sex or curve.sex)


def side_by_side(table: Table) -> list[str]:
    """The measures that each have their own columns of L, M and S."""
    names = (heading[:-1] for heading in table.frame if heading.endswith("L"))
    return [name.strip(" _.") for name in names if {f"{name}M", f"{name}S"} <= set(table.frame)]


def lms_curves(
    table: Table,
    *,
    age: str | None = None,
    age_unit: str | None = None,
    sex_codes: Mapping[str, str] | None = None,
    tail_rule: str | None = None,
    **labels: Any,
) -> dict[str, DistributionCurve]:
    """A curve for each sex in the table, or one under "" if nothing shows its sex."""
    units = set(map(tidy, table.column("unit"))) if table.find("unit") else set()
    if len(units) == 1 and is_unit(min(units)):
        labels["unit"] = labels.get("unit") or min(units)
    curves = {}
    for rows, before_term in lms_rows(table, age=age, age_unit=age_unit, sex_codes=sex_codes):
        if rows.indicator in BY_SIZE:
            raise InputError(f"{table.name} goes by length or height, and not by age. {FOR_CLEAN_GROWTH}")
        rule, own = CONVENTIONS[rows.publisher].tail_rules.get(rows.indicator, "model"), dict(labels)
        if rows.publisher != OTHER and rows.indicator in CDC_UNITS:
            own["unit"] = own.get("unit") or CDC_UNITS[rows.indicator]
            own["analyte"] = own.get("analyte") or f"{rows.publisher} {rows.indicator}"
        # The last row holds for the rest of its day: 60 months are 1826.25 days, and such tables end at 1826.
        L, M, S = (np.append(column, column[-1]) for column in (rows.L, rows.M, rows.S))
        years = np.append(rows.x, rows.x[-1] + 0.999 * _DAY)
        curve = lms_curve(years, L=L, M=M, S=S, tail_rule=tail_rule or rule, sex=rows.sex or None, **own)
        notes = ("The table's rows for ages before term were not read.",) if before_term else ()
        curves[rows.sex] = replace(curve, notes=notes)
    return curves


def lms_rows(
    table: Table,
    *,
    age: str | None = None,
    age_unit: str | None = None,
    sex_codes: Mapping[str, str] | None = None,
) -> list[tuple[GrowthTable, bool]]:
    """Each sex's rows, with what is known of them, and whether any were left out for being before term."""
    if table.find("tau"):
        raise InputError(f"{table.name} has a column for tau, so it is no LMS table; give the saved curve.")
    # Of several columns of age, one may mix weeks and months, or stop early.
    timed = [
        name for name in table.frame if ages.age_unit(name if "age" in name.lower() else name.rstrip("Mm"))
    ]
    size = None if age or timed or table.find("age") else table.find("length", "height", "stature")
    heading = (
        age
        or size
        or min(timed, key=lambda name: np.sum(~(np.diff(table.numbers(name).value) >= 0)), default="age")
    )
    rows = pd.DataFrame({name: table.numbers(name).value for name in (heading, *"LMS")}, table.frame.index)
    column = table.find("sex", "gender")
    coded = column and set(map(key_of, table.column(column))) <= _PUBLISHERS_CODES.keys()
    codes = sex_codes or (_PUBLISHERS_CODES if coded else None)
    sexes = read_sexes(table.column(column), codes=codes) if column else np.full(len(rows), "")
    parts = [_complete(table, own, str(sex)) for sex, own in rows.groupby(sexes)]
    if size:
        indicator = FOR_LENGTH if size == table.find("length") else FOR_HEIGHT
        return [(replace(part, indicator=indicator).identified(), cut) for part, cut in parts]

    def in_years(unit: str) -> list[tuple[GrowthTable, bool]]:
        return [(replace(part, x=part.x / ages.PER_YEAR[unit]).identified(), cut) for part, cut in parts]

    age_unit = age_unit or ages.age_unit(table.find(heading))
    if age_unit is None and rows[heading].max() > 12 * MAX_AGE:
        age_unit = "days"
    if age_unit is None and all(part.publisher != OTHER for part, _ in in_years("months")):
        age_unit = "months"
    if age_unit is None:
        raise InputError(
            f"{table.name} does not say what unit {heading!r} is in; give {option('age_unit', 'days')} or "
            "so on."
        )
    check_choice("age_unit", age_unit, ages.PER_YEAR)
    return in_years(age_unit)


def _complete(table: Table, rows: pd.DataFrame, sex: str) -> tuple[GrowthTable, bool]:
    # A table of several measures leaves each blank at the ages that it does not cover.
    filled = (table.frame.loc[rows.index, [table.find(name) for name in "LMS"]].map(tidy) != "").any(
        axis="columns"
    )
    rows = rows[filled.cummax() & filled[::-1].cummax()[::-1]]
    for name, numbers in rows.items():
        if numbers.isna().any():
            raise InputError(f"{table.name} has no number for {name} in row {numbers.isna().idxmax()}.")
    x, L, M, S = rows[rows.iloc[:, 0] >= 0].to_numpy().T
    BoxCox("lms", L=L, M=M, S=S)  # refuses an impossible row
    if not len(x) or (np.diff(x) < 0).any():
        raise InputError(
            f"{rows.columns[0]!r} must rise down the rows of {table.name}; sort the table, and give each sex "
            "and measure its own."
        )
    return GrowthTable(x, L, M, S, sex), len(x) < len(rows)
