"""Notice when a whole column is in the wrong unit, before every value in it is called an error."""

import warnings

import numpy as np

from pedref.errors import InputError, PedrefWarning, option
from pedref.growth import cdc
from pedref.growth.records import UNITS, Records, Series
from pedref.inputs import DAYS_PER_YEAR, MAX_AGE, Floats, Mask

CM_PER_INCH, POUNDS_PER_KG = 2.54, 2.20462262

_LENGTHS = {"inches": 1 / CM_PER_INCH, "metres": 0.01, "millimetres": 10}
# How many of each unit make one centimetre, kilogram or year.
_OTHER_UNITS = {
    "height": _LENGTHS | {"feet": 1 / 30.48, "centimetres that were taken for inches": CM_PER_INCH},
    "weight": {"pounds": POUNDS_PER_KG, "ounces": 16 * POUNDS_PER_KG, "grams": 1000},
    "head": _LENGTHS,
    "age": {"months": 12, "weeks": DAYS_PER_YEAR / 7, "days": DAYS_PER_YEAR},
}
_CONVERTED_TWICE = "kilograms that were taken for pounds"
# Typical distances from the CDC median, in logs: beyond the first a column is suspect, within the second a
# conversion explains it.
_SUSPECT = {"height": 0.3, "weight": 0.6, "head": 0.4}
_EXPLAINED = {"height": 0.15, "weight": 0.35, "head": 0.15}
_ENOUGH_VALUES = 2000
_ADULT = 25


def check_columns(records: Records) -> None:
    """Raise if ages, heights, weights or head sizes look as if they were in another unit."""
    ages = records.age[~np.isnan(records.age)]
    if not len(ages):
        return
    if np.median(ages) > MAX_AGE:
        unit = "days" if np.quantile(ages, 0.95) > _ADULT * 12 else "months or days"
        raise InputError(
            f"age looks like {unit}, not years: its median is {np.median(ages):g}. Divide days by 365.25 "
            f"or months by 12. {_escape()}"
        )
    if (ages % 1 == 0).all() and any(map(_grows_within_an_age, records.series.values())):
        raise InputError(
            "age looks like completed years, so that different visits seem to fall on one day. Give it as "
            f"days since birth divided by 365.25. {_escape()}"
        )
    samples = {
        measure: values.take(np.flatnonzero(values.value > 0)[:: 1 + len(values) // _ENOUGH_VALUES])
        for measure, values in records.series.items()
        if (values.value > 0).any()
    }
    # Adults are not judged, and may weigh far more than the reference. But their ages may be months.
    young = {name: part for name, each in samples.items() if len(part := each.take(each.age <= _ADULT))}
    fits = {
        (measure, unit, factor): _distance(measure, sample, value_factor=factor) / _EXPLAINED[measure]
        for measure, sample in young.items()
        if _distance(measure, sample) > _SUSPECT[measure]
        for unit, factor in _OTHER_UNITS[measure].items()
    }
    if "weight" in young and ("weight", "pounds", POUNDS_PER_KG) in fits:
        # A ward of preterm babies does weigh half the median.
        older = young["weight"].take(young["weight"].age >= 1)
        if len(older) and _distance("weight", older) > _SUSPECT["weight"]:
            distance = _distance("weight", older, value_factor=1 / POUNDS_PER_KG)
            fits["weight", _CONVERTED_TWICE, 1 / POUNDS_PER_KG] = distance / _EXPLAINED["weight"]
    if samples and (fits or np.median(ages) > _ADULT):
        as_they_are = min(_misfit(samples, 1), 1)
        for unit, factor in _OTHER_UNITS["age"].items():
            if (misfit := _misfit(samples, factor)) < as_they_are:
                fits["age", unit, factor] = misfit
    if fits and min(fits.values()) < 1:
        _complain(*min(fits, key=fits.__getitem__), samples)


def check_conversion(measure: str, age: Floats, value: Floats, unit: str, factor: float) -> None:
    """Raise if values that were converted from `unit`, by this factor, were metric already."""
    usable = np.flatnonzero((value > 0) & (age <= _ADULT))[:: 1 + len(value) // _ENOUGH_VALUES]
    if not len(usable):
        return
    girls: Mask = np.zeros(len(usable), dtype=bool)  # the sexes differ too little to matter here
    sample = Series(usable, usable, girls, age[usable], value[usable])
    converted, as_written = (_distance(measure, sample, value_factor=each) for each in (1, factor))
    if converted > _SUSPECT[measure] and as_written < _EXPLAINED[measure]:
        raise InputError(
            f"{measure} was read as {unit}, but looks like {UNITS[measure]}: the children are near the CDC "
            f"median as written, and far from it once converted. Give "
            f"{option(f'{measure}_unit', UNITS[measure])}. {_escape()}"
        )


def _grows_within_an_age(series: Series) -> bool:
    """Separate visits show growth; repeated readings at one visit do not."""
    moved = np.abs(series.value - series.before(series.value)) > 0.01 * series.value
    same_age = series.age == series.before(series.age)
    return same_age.sum() >= 20 and moved[same_age].mean() > 0.5


def _misfit(samples: dict[str, Series], age_factor: float) -> float:
    return max(
        _distance(name, each, age_factor=age_factor) / _EXPLAINED[name] for name, each in samples.items()
    )


def _distance(measure: str, sample: Series, *, value_factor: float = 1, age_factor: float = 1) -> float:
    median = cdc.typical(measure, sample.male, sample.age / age_factor)
    return float(np.median(np.abs(np.log(sample.value / value_factor / median))))


def _complain(column: str, unit: str, factor: float, samples: dict[str, Series]) -> None:
    remedy = f"Divide it by {factor:.5g}" if factor > 1 else f"Multiply it by {1 / factor:.5g}"
    message = (
        f"{column} looks like {unit}, not {UNITS.get(column, 'years')}: the children are far from the CDC "
        f"median as recorded, and near it once converted. {remedy}. {_escape()}"
    )
    # A few children can truly weigh twice the median, or be as small as a younger child.
    if (
        column in ("weight", "age")
        and factor < 15
        and max(sample.group[-1] for sample in samples.values()) < 4
    ):
        warnings.warn(message, PedrefWarning, stacklevel=4)
    else:
        raise InputError(message)


def _escape() -> str:
    return f"If the column is right as it is, pass {option('check_units', False)}."
