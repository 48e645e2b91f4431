"""One entry to the five cleaners."""

from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pedref.errors import InputError
from pedref.growth import auto, cdc, daymont, harrall, phan, shi
from pedref.growth.auto.settings import ATTRIBUTE
from pedref.growth.records import HEAD, MEASURES, UNITS, read_records
from pedref.growth.units import check_columns
from pedref.inputs import check_choice
from pedref.threads import one_thread


class _Method(NamedTuple):
    clean: Callable[..., Any]
    oldest: float = cdc.OLDEST
    needs_sex: bool = True


_METHODS = {
    "auto": _Method(auto.clean, auto.OLDEST),
    "harrall": _Method(harrall.clean, np.inf, needs_sex=False),
    "daymont": _Method(daymont.clean),
    "shi": _Method(shi.clean),
    "phan": _Method(phan.clean),
}
METHODS = tuple(_METHODS)


def clean_growth(
    frame: pd.DataFrame,
    *,
    method: str = "auto",
    check_units: bool = True,
    exact_ages: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Flag implausible heights, weights and head sizes. No row is dropped, moved or changed.

    Parameters
    ----------
    frame
        One row per visit, in any order: id, sex ("M" or "F"), age (years), and any of height (cm),
        weight (kg) and head (its circumference, in cm). Other columns pass through.
    method
        "auto" learns the population, its noise and its errors from the table, and flags a value when an
        error explains it better than growth does. The others are the published methods of Harrall (2024),
        Daymont (2017), Shi (2018) and Phan (2020). They have no rules for head size, which "auto" judges.
    check_units
        Refuse a table in which a whole column looks as if it were in another unit.
    exact_ages
        Take rows of one age as one visit, even if all ages are whole months or weeks, or tenths of a year.
    **options
        - auto: `settings`, from an earlier run, to use in place of learning from this table.
        - harrall: `tolerance`, the fall in height (cm) that is not a turn, 0; `same_day`, "first", or
          "closest" to the line between the neighbouring visits.
        - daymont: `recentre`, "auto", "file" or "nhanes"; `unit_errors`, False.
        - shi: `model`, "zscore" or "raw"; `cutoff`, 5 or None for no outlier rule; `weight_fall`, 0.15.
        - phan: `influence`, "paper" or "code".

    Returns
    -------
    DataFrame
        A copy with `height_flag` and so on: "ok", or the reason. "auto" also adds `height_suggested` and
        so on where it can name the cause, and `GrowthSettings.of` reads what it learnt. These columns
        replace those of an earlier cleaning.

    Examples
    --------
    >>> visits = pd.DataFrame({"id": "A", "sex": "F", "age": [4, 5, 6, 7], "height": [101, 108, 45.2, 121]})
    >>> clean_growth(visits)
      id sex  age  height          height_flag  height_suggested
    0  A   F    4   101.0                   ok               NaN
    1  A   F    5   108.0                   ok               NaN
    2  A   F    6    45.2  wrong unit (inches)            114.81
    3  A   F    7   121.0                   ok               NaN
    """
    check_choice("method", method, _METHODS)
    clean, oldest, needs_sex = _METHODS[method]
    known = list(signature(clean).parameters)[1:]
    for name in options:
        if name not in known:
            raise InputError(f"{name} is not an option of method={method!r}; choose from {', '.join(known)}.")
    records = read_records(frame, needs_sex=needs_sex, exact_ages=exact_ages)
    if check_units:
        check_columns(records)
    settings, suggestions = None, {}
    with one_thread():
        if method == "auto":
            settings, suggestions = clean(records.only(UNITS, oldest), **options)
        else:
            clean(records.only(MEASURES, oldest), **options)
            if HEAD in records.series:
                suggestions = auto.clean(records.only([HEAD], auto.OLDEST))[1]

    earlier = [f"{measure}_{column}" for measure in UNITS for column in ("flag", "suggested")]
    cleaned = frame.drop(columns=earlier, errors="ignore").copy()
    cleaned.attrs.pop(ATTRIBUTE, None)
    for measure, flags in records.flags.items():
        cleaned[f"{measure}_flag"] = flags
    for measure, suggested in suggestions.items():
        cleaned[f"{measure}_suggested"] = suggested
    if settings is not None:
        # As text, because pandas copies attrs at every step and writes them into Parquet files.
        cleaned.attrs[ATTRIBUTE] = settings.to_json()
    return cleaned


def count_flags(cleaned: pd.DataFrame) -> pd.DataFrame:
    """How many rows have each flag, commonest first, with one column per measure.

    Examples
    --------
    >>> count_flags(pd.DataFrame({"height_flag": ["ok", "cap", "ok"]})).to_dict()
    {'height': {'ok': 2, 'cap': 1}}
    """
    counts = {name: cleaned[f"{name}_flag"].value_counts() for name in UNITS if f"{name}_flag" in cleaned}
    if not counts:
        raise InputError("cleaned has no height_flag or weight_flag; pass the table that clean_growth gave.")
    table = pd.DataFrame(counts).fillna(0).astype(int).rename_axis("flag")
    return table.loc[table.sum(axis=1).sort_values(ascending=False, kind="stable").index]
