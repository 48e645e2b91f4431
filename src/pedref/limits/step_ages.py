"""The round ages at which a laboratory's steps break, and spans of age in words."""

import numpy as np

from pedref.inputs import DAYS_PER_YEAR, MAX_AGE, Floats

_DAYS = np.array([1, 2, 3, 4, 7, 14, 21])
_MONTHS = np.r_[1, 2, 3, 4, 6, 9, 18, 12 * np.r_[1:21, 25:MAX_AGE:5]]
_MORE_DAYS = np.array([5, 10, 42])
_MORE_MONTHS = np.r_[5, 8, 10, 15, 21, 30:240:12]
_PLACES = 30  # at most, along another axis


def whole_days(ages: Floats, per_year: float = DAYS_PER_YEAR) -> np.ndarray:
    """Rounded down, so that a child recorded as 1 year old is in the step that starts at 1 year."""
    return np.floor(np.asarray(ages) * per_year + 1e-6).astype(int)


def round_days(finer: bool = False) -> np.ndarray:
    """Days and weeks in the first month, then months, then years. `finer` adds half-years and the like."""
    days, months = (np.r_[_DAYS, _MORE_DAYS], np.r_[_MONTHS, _MORE_MONTHS]) if finer else (_DAYS, _MONTHS)
    return np.unique(np.r_[days, whole_days(months / 12)])


def round_places(first: int, last: int, finer: bool = False) -> np.ndarray:
    """Round numbers between two whole ones, for an axis other than age."""
    sizes = np.outer(10 ** np.arange(8), [1, 2, 5]).ravel()
    size = sizes[np.searchsorted(sizes * _PLACES * (2 if finer else 1), last - first)]
    return np.arange(first // size * size, last + 1, size)


def age_in_words(age: float) -> str:
    """An age in years, in the largest unit that counts it. From two months on, that may be a day out.

    Examples
    --------
    >>> [age_in_words(days / 365.25) for days in (3, 14, 30, 365, 547, 4565, 4000)]
    ['3 days', '2 weeks', '1 month', '1 year', '18 months', '12.5 years', '10.95 years']
    """
    days, months = age * DAYS_PER_YEAR, round(12 * age)
    if months and abs(days - months * DAYS_PER_YEAR / 12) <= (1.01 if months > 1 else 0.5):
        in_years = months % 12 == 0 or (months > 24 and months % 6 == 0)
        count, unit = (months / 12, "year") if in_years else (months, "month")
    elif age >= 2:
        count, unit = round(age, 2), "year"
    elif round(days, 1) % 7 == 0 and days > 1:
        count, unit = round(days / 7), "week"
    else:
        count, unit = round(days, 1), "day"
    return f"{count:g} {unit}{'' if count == 1 else 's'}"


def span_in_words(first: float, last: float) -> str:
    """The ages from `first` years up to, but not at, `last`.

    Examples
    --------
    >>> span_in_words(0, 14 / 365.25), span_in_words(0.5, 2), span_in_words(1, 5), span_in_words(18, np.inf)
    ('birth to <2 weeks', '6 months to <2 years', '1 to <5 years', '18 years and over')
    """
    if np.isinf(last):
        return f"{age_in_words(first)} and over" if first else "all ages"
    start, end = age_in_words(first) if first else "birth", age_in_words(last)
    count, _, unit = start.partition(" ")
    return f"{count if unit and unit.rstrip('s') in end else start} to <{end}"
