"""Add the mistakes of a records system to growth data, and score a cleaner against them."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
import pandas as pd

from pedref.errors import InputError
from pedref.growth.records import CARRIED, MEASURES, MISSING, OK, SAME_DAY, SWAPPED, Series, read_records
from pedref.growth.units import CM_PER_INCH, POUNDS_PER_KG
from pedref.inputs import Floats, Seed, check_choice

NO_ERROR = "none"
# The share of values that each kind of error strikes, unless the caller says otherwise.
ERROR_RATES = MappingProxyType(
    {
        "misread": 0.01,
        "another child": 0.005,
        "wrong unit": 0.005,
        "decimal slip": 0.003,
        "swapped digits": 0.003,
        SWAPPED: 0.002,
        CARRIED: 0.06,
        SAME_DAY: 0.02,
        MISSING: 0.03,
    }
)


def check_count(name: str, count: int) -> None:
    if not isinstance(count, int | np.integer) or count < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {count!r}.")


def add_record_errors(
    frame: pd.DataFrame,
    *,
    rates: Mapping[str, float] = ERROR_RATES,
    misread: float = 1.0,
    copied_again: float = 0.0,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Spoil a table of good growth records, keeping a note of what was done.

    Parameters
    ----------
    frame
        id, age, and height (cm) or weight (kg) or both.
    rates
        The share of values struck by each kind of error; kinds left out do not occur. See `ERROR_RATES`.
        "another child" takes the value of a child of about the same age. "same day" repeats a visit, half
        the time with the same numbers and otherwise with slightly different ones; it is not itself an error.
    misread
        Scales a misreading, which is otherwise 3 to 15 cm, or 8% to 40% of the weight, in either direction.
    copied_again
        The further chance that a value which was carried forward is carried to the next visit too.

    Returns
    -------
    DataFrame
        The spoilt table, with `_true` (the value before) and `_error` ("none" or the kind) for each measure.

    Examples
    --------
    >>> good = pd.DataFrame({"id": 1, "age": [4.0, 5.0], "height": [102.0, 109.2]})
    >>> add_record_errors(good, rates={"wrong unit": 1.0}).height.tolist()
    [40.2, 43.0]
    """
    for kind, rate in rates.items():
        check_choice("rates", kind, ERROR_RATES)
        if not 0 <= rate <= 1:
            raise InputError(f"rates[{kind!r}] must lie from 0 to 1, not {rate!r}; write 5% as 0.05.")
    if not 0 <= copied_again <= 1:
        raise InputError(f"copied_again must lie from 0 to 1, not {copied_again!r}; write 40% as 0.4.")
    rng = np.random.default_rng(rng)
    rate_of = dict.fromkeys(ERROR_RATES, 0.0) | dict(rates)
    frame = _repeat_visits(frame, rate_of[SAME_DAY], rng)
    series = read_records(frame, needs_sex=False).only(MEASURES, np.inf).series
    true = {measure: frame[measure].to_numpy(dtype=float) for measure in series}
    values = {measure: column.copy() for measure, column in true.items()}
    errors = {
        measure: np.where(np.isnan(true[measure]), MISSING, NO_ERROR).astype(object) for measure in series
    }

    def strike(measure: str, rows: np.ndarray, wrong: Floats, kind: str) -> None:
        changed = (errors[measure][rows] == NO_ERROR) & (wrong != values[measure][rows])
        values[measure][rows[changed]], errors[measure][rows[changed]] = wrong[changed], kind

    if len(series) == len(MEASURES):
        rows = np.flatnonzero((rng.random(len(frame)) < rate_of[SWAPPED]) & ~np.isnan(sum(true.values())))
        strike("height", rows, true["weight"][rows], SWAPPED)
        strike("weight", rows, true["height"][rows], SWAPPED)
    for measure, good in series.items():
        for kind, wrong in _wrong_values(measure, good, misread, rng).items():
            hit = rng.random(len(good)) < rate_of[kind]
            strike(measure, good.row[hit], wrong[hit], kind)
        present = good.take(~np.isnan(values[measure][good.row]))
        exposed = (present.age > present.before(present.age)) & (errors[measure][present.row] == NO_ERROR)
        copied = exposed & (rng.random(len(present)) < rate_of[CARRIED])
        if copied_again:
            again = exposed & (rng.random(len(present)) < copied_again)
            while (more := again & np.roll(copied, 1) & ~copied).any():
                copied |= more
        source = np.maximum.accumulate(np.where(copied, 0, np.arange(len(present))))
        strike(measure, present.row, values[measure][present.row[source]], CARRIED)
    truth: dict[str, np.ndarray] = {}
    for measure in series:
        truth |= {f"{measure}_true": true[measure], f"{measure}_error": errors[measure]}
    return frame.assign(**values, **truth)


def _repeat_visits(frame: pd.DataFrame, rate: float, rng: np.random.Generator) -> pd.DataFrame:
    rows = np.repeat(np.arange(len(frame)), 1 + (rng.random(len(frame)) < rate))
    frame = frame.iloc[rows].reset_index(drop=True)
    remeasured = (np.diff(rows, prepend=-1) == 0) & (rng.random(len(rows)) < 0.5)
    for measure in [measure for measure in MEASURES if measure in frame]:
        again = (frame[measure] * rng.normal(1, 0.003, len(rows))).round(1 if measure == "height" else 2)
        frame[measure] = np.where(remeasured, again, frame[measure])
    return frame


def _wrong_values(measure: str, good: Series, misread: float, rng: np.random.Generator) -> dict[str, Floats]:
    """What every value would become under each kind of error that needs no other visit."""
    value, count = good.value, len(good)
    size = misread * rng.choice([-1, 1], count) * 5 ** rng.random(count)
    by_age = np.argsort(good.age, kind="stable")
    place = np.argsort(by_age) + rng.integers(-1 - count // 20, 2 + count // 20, count)
    other = by_age[place.clip(0, max(count - 1, 0))]
    tens, units = np.divmod(np.floor(value) % 100, 10)
    tenths = np.floor(np.round(value % 1 * 10, 6))
    changed = {
        "misread": value + 3 * size if measure == "height" else value * np.exp(0.08 * size),
        "wrong unit": value / CM_PER_INCH if measure == "height" else value * POUNDS_PER_KG,
    }
    return {kind: wrong.round(1) for kind, wrong in changed.items()} | {
        "another child": np.where(good.child[other] == good.child, value, value[other]),
        "decimal slip": (value * rng.choice([0.1, 10], count)).round(3),
        "swapped digits": (value + np.where(value < 10, 0.9 * (tenths - units), 9 * (units - tens))).round(3),
        MISSING: np.full(count, np.nan),
    }


def score_cleaning(cleaned: pd.DataFrame, *, ties: bool = True) -> pd.DataFrame:
    """Compare a cleaner's flags with the known errors, for each measure.

    Missing values are not scored. Of several good values on one day, keeping any one keeps them all.
    With `ties=False`, a good value that happens to equal the last visit's is not scored either, since it
    cannot be told from one that was carried forward.

    Returns
    -------
    DataFrame
        The shares of good values kept and of errors caught, and the wrong decisions per 100 values.
        Harrall and colleagues call the first two sensitivity and specificity.

    Examples
    --------
    >>> cleaned = pd.DataFrame({"id": 1, "age": [4, 5, 6, 7], "height_flag": ["ok", "ok", "cap", "cup"]})
    >>> score_cleaning(cleaned.assign(height_error=["none", "none", "cap", "none"])).round(2)
            good values kept  errors caught  wrong per 100
    height              0.67            1.0           25.0
    """
    scores = {}
    for measure in [measure for measure in MEASURES if {f"{measure}_flag", f"{measure}_error"} <= {*cleaned}]:
        rows = cleaned[cleaned[f"{measure}_error"] != MISSING].reset_index(drop=True)
        good, kept = rows[f"{measure}_error"] == NO_ERROR, rows[f"{measure}_flag"] == OK
        kept |= good & (good & kept).groupby([rows["id"], rows["age"]]).transform("any")
        if not ties:
            series = read_records(rows, needs_sex=False).series[measure]
            scored = ~(good & rows.index.isin(series.row[series.repeats_last_visit()]))
            good, kept = good[scored], kept[scored]
        scores[measure] = (kept[good].mean(), (~kept[~good]).mean(), 100 * (kept != good).mean())
    if not scores:
        raise InputError(
            "cleaned needs height_flag and height_error, or the same for weight; clean it first."
        )
    columns = ["good values kept", "errors caught", "wrong per 100"]
    return pd.DataFrame.from_dict(scores, orient="index", columns=columns)
