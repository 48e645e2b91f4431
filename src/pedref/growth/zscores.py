"""Z-scores for age and for height, as the publisher of each reference works them out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from pedref.errors import InputError
from pedref.growth import references
from pedref.growth.possible import body_mass_index
from pedref.growth.records import HEAD, NOT_JUDGED, OK, Flags, Records, read_records
from pedref.growth.references import CONVENTIONS, FOR_HEIGHT, FOR_LENGTH, OTHER, Conventions, GrowthTable
from pedref.growth.units import check_columns
from pedref.inputs import DAYS_PER_YEAR, Floats, Mask, check_choice
from pedref.measurements.children import centred_ages

# What is scored, and the measures that each needs.
INDICATORS = {
    "height": ("height",),
    "weight": ("weight",),
    "bmi": ("weight", "height"),
    FOR_HEIGHT: ("weight", "height"),
    HEAD: (HEAD,),
}
IMPLAUSIBLE, FLAGGED, OUTSIDE = "implausible", "value flagged", "outside the reference"
LYING, STANDING = "lying", "standing"
_STANDS_FROM = 2.0  # years; in whole days, from day 731

References: TypeAlias = str | Sequence[str | GrowthTable]


@dataclass(frozen=True)
class _Visits:
    """One entry per row. A size is NaN unless it was kept; "paired" is the height that goes with a weight."""

    male: Mask
    age: Floats
    sizes: dict[str, Floats]
    lying: dict[str, Floats]  # 1, 0 or NaN, for "height" and "paired"
    flags: dict[str, Flags]


def growth_zscores(
    visits: pd.DataFrame,
    reference: References = "cdc",
    *,
    tail_rule: str | None = None,
    exact_ages: bool = False,
    check_units: bool = True,
) -> pd.DataFrame:
    """Add z-scores for height, weight, BMI, weight for length or height, and head size.

    Parameters
    ----------
    visits
        A table for `clean_growth`, or better the one that it gave: flagged values are not scored. A column
        `position` may say "lying" or "standing". Otherwise children under two are taken to have lain.
    reference
        "cdc", or tables from `pedref.files.read_growth_tables`, or a list of both. Each value is scored by
        the first publisher whose tables cover it, with that publisher's tail rule and limits of plausibility.
    tail_rule
        For tables that are not known as WHO's or CDC's: "who" or "cdc-bmi" to use them as that publisher
        would, or "model" for the plain formula. It is asked for if it changes a score.
    exact_ages
        Take whole years, months or weeks as exact, and not as completed ones.
    check_units
        As for `clean_growth`, if the table has not been through it.

    Returns
    -------
    DataFrame
        A copy with `bmi`, and with `height_z`, `weight_z`, `bmi_z`, `weight_for_height_z` and `head_z` as
        far as the table has the measures. Beside each, `_z_flag` is "ok", "implausible", or why there is no
        score. With several publishers, `_z_from` names the one that was used.

    Examples
    --------
    >>> visits = pd.DataFrame({"sex": "M", "age": [10.3, 11.5], "height": [135, 150], "weight": [33, 125]})
    >>> growth_zscores(visits)[["height_z", "bmi", "bmi_z", "bmi_z_flag"]].round(1)
       height_z   bmi  bmi_z   bmi_z_flag
    0      -0.8  18.1    0.6           ok
    1       0.5  55.6    6.5  implausible
    """
    tables = _by_publisher(reference, tail_rule)
    if isinstance(visits, pd.DataFrame) and "id" not in visits:
        records = read_records(visits.assign(id=np.arange(len(visits))), needs_sex=True)
    else:
        records = read_records(visits, needs_sex=True)
    if check_units and not any(f"{measure}_flag" in visits for measure in records.series):
        check_columns(records)
    kept = _kept(visits, records, exact_ages)
    columns: dict[str, np.ndarray] = {}
    for name in [name for name, measures in INDICATORS.items() if {*measures} <= records.series.keys()]:
        columns |= _score(name, kept, tables, ask=tail_rule is None)
    earlier = [f"{name}_z{part}" for name in INDICATORS for part in ("", "_flag", "_from")]
    return visits.drop(columns=earlier, errors="ignore").assign(**columns)


def _by_publisher(reference: References, tail_rule: str | None) -> dict[str, list[GrowthTable]]:
    if tail_rule is not None:
        check_choice("tail_rule", tail_rule, references.PUBLISHER_OF_RULE)
    found: dict[str, list[GrowthTable]] = {}
    for each in reference if isinstance(reference, list | tuple) else [reference]:
        if isinstance(each, str) and each.lower() == "cdc":
            tables = references.cdc_reference()
        elif isinstance(each, GrowthTable):
            tables = (each,)
        else:
            raise InputError(
                f"reference must be 'cdc' or tables from pedref.files.read_growth_tables, not {each!r:.60}."
            )
        for table in tables:
            used_as = references.PUBLISHER_OF_RULE[tail_rule or "model"]
            own = replace(table, publisher=used_as) if table.publisher == OTHER else table
            found.setdefault(table.publisher, []).append(own)
    if not found:
        raise InputError("reference is empty; give 'cdc', or tables from pedref.files.read_growth_tables.")
    if tail_rule and OTHER not in found:
        raise InputError("WHO's and CDC's tables are scored by their own rules; leave out the tail rule.")
    return {publisher: references.in_order_of_use(tables) for publisher, tables in found.items()}


def _kept(visits: pd.DataFrame, records: Records, exact_ages: bool) -> _Visits:
    male, child = np.zeros(len(visits), dtype=bool), np.full(len(visits), -1)
    sizes, flags = {}, {}
    for measure, series in records.series.items():
        male[series.row], child[series.row] = series.male, series.child
        given = visits.get(f"{measure}_flag", pd.Series(OK, visits.index))
        passed = given.where(given.isin([OK, *NOT_JUDGED]), FLAGGED).to_numpy(object)
        flags[measure] = np.where(records.flags[measure] == OK, passed, records.flags[measure])
        sizes[measure] = np.full(len(visits), np.nan)
        sizes[measure][series.row] = series.value
        flags[measure][(sizes[measure] <= 0) & (flags[measure] == OK)] = IMPLAUSIBLE
        sizes[measure][flags[measure] != OK] = np.nan
    lying = {"height": _lying(visits)}
    if "height" in sizes:
        # Of a day's several rows, cleaning may keep the height of one and the weight of another.
        rows = np.arange(len(visits))
        measured = pd.Series(np.where(np.isnan(sizes["height"]), np.nan, rows))
        others = measured.groupby([child, records.age], dropna=False).transform("first")
        rows = measured.fillna(others).fillna(pd.Series(rows)).to_numpy(int)
        sizes["paired"], lying["paired"], flags["paired"] = (
            each["height"][rows] for each in (sizes, lying, flags)
        )
    return _Visits(male, centred_ages(records.age, exact_ages)[0], sizes, lying, flags)


def _lying(visits: pd.DataFrame) -> Floats:
    position = visits.get("position", pd.Series("", visits.index)).astype(object).fillna("")
    for word in position.unique():
        if word != "":
            check_choice("position", word, (LYING, STANDING))
    return position.map({LYING: 1.0, STANDING: 0.0}).to_numpy(float)


def _score(
    name: str, kept: _Visits, tables: dict[str, list[GrowthTable]], ask: bool
) -> dict[str, np.ndarray]:
    flag = kept.flags[INDICATORS[name][0]]
    if len(INDICATORS[name]) > 1:
        flag = np.where(flag == OK, kept.flags["paired"], flag)
    waiting = flag == OK
    flag, z = np.where(waiting, OUTSIDE, flag), np.full(len(flag), np.nan)
    source = np.full(len(flag), None, dtype=object)
    columns = {"bmi": body_mass_index(kept.sizes["paired"], kept.sizes["weight"])} if name == "bmi" else {}
    for publisher, own in tables.items():
        conventions = CONVENTIONS[own[0].publisher]
        x, values, wanted = _as_tabled(name, kept, conventions)
        for table in [table for table in own if table.indicator in wanted]:
            rows = waiting & wanted[table.indicator] & (kept.male == (table.sex == "M")) & table.covers(x)
            if not rows.any():
                continue
            if ask and publisher == OTHER and table.indicator in references.SKEWED:
                references.check_tails_agree(
                    table.distribution(x[rows]), values[rows], name.replace("_", " ")
                )
            z[rows] = table.zscore(
                x[rows], values[rows], conventions.tail_rules.get(table.indicator, "model")
            )
            judged = _modified(table, x[rows], values[rows]) if conventions.modified else z[rows].round(2)
            least, most = conventions.plausible.get(table.indicator, (-np.inf, np.inf))
            flag[rows] = np.where((judged < least) | (judged > most), IMPLAUSIBLE, OK)
            source[rows], waiting[rows] = publisher, False
            if name == "bmi":
                columns["bmi"][rows] = values[rows]
    columns |= {f"{name}_z": z, f"{name}_z_flag": flag}
    return columns | {f"{name}_z_from": source} if len(tables) > 1 else columns


def _as_tabled(name: str, kept: _Visits, conventions: Conventions) -> tuple[Floats, Floats, dict[str, Mask]]:
    """What to look up, the values to score, and the rows for each kind of table."""
    age, everyone = kept.age, np.ones(len(kept.age), dtype=bool)
    if conventions.whole_days:
        age = np.floor(age * DAYS_PER_YEAR + 0.5 + 1e-6) / DAYS_PER_YEAR
    if "height" not in INDICATORS[name]:
        return age, kept.sizes[name], {name: everyone}
    should_lie, which = age < _STANDS_FROM, "height" if name == "height" else "paired"
    height = kept.sizes[which] + conventions.lying_adds * np.nan_to_num(should_lie - kept.lying[which])
    if name == FOR_HEIGHT:
        wanted = {FOR_LENGTH: should_lie, FOR_HEIGHT: ~should_lie & (age <= conventions.oldest_by_size)}
        return height, kept.sizes["weight"], wanted
    return (
        age,
        height if name == "height" else body_mass_index(height, kept.sizes["weight"]),
        {name: everyone},
    )


def _modified(table: GrowthTable, x: Floats, values: Floats) -> Floats:
    distribution = table.distribution(x)
    two_sd = distribution.value_at(np.where(values < distribution.M, -2.0, 2.0))
    return 2 * (values - distribution.M) / np.abs(two_sd - distribution.M)
