"""What a curve runs along: age, or something else that children grow by, such as height."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from pedref.errors import InputError
from pedref.inputs import DAYS_PER_YEAR, MAX_AGE, Floats, Span, as_complete_floats, check_years, refuse_rows
from pedref.measurements.units import unit_key
from pedref.results import format_number

_IN_DAYS = 61 / DAYS_PER_YEAR


@dataclass(frozen=True)
class Axis:
    """The name and unit of what a curve runs along. Its values are numbers of 0 or more.

    Examples
    --------
    >>> height = Axis("height", "cm")
    >>> height.label, height.describe([(50, 62.5)])
    ('Height (cm)', 'height 50 to 62.5 cm')
    """

    name: str
    unit: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and isinstance(self.unit, str | None)):
            raise InputError(
                f"An axis needs a name and a unit as text, such as Axis('height', 'cm'), not {self}."
            )
        if self.name.strip().casefold() == "age" and (self.name, self.unit) != ("age", "years"):
            raise InputError("Age is always in years, and needs no axis: convert it, and leave the axis out.")

    @property
    def is_age(self) -> bool:
        return self.name == "age"

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    @property
    def label(self) -> str:
        """For a chart."""
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def heading(self) -> str:
        """For a column of a table."""
        return self.name if self.is_age or not self.unit else f"{self.name} ({self.unit})"

    @property
    def spans_heading(self) -> str:
        """For a column of spans."""
        return "ages" if self.is_age else self.heading

    @property
    def range_name(self) -> str:
        """For phrases such as "outside the curve's ages"."""
        return "ages" if self.is_age else f"range of {self.name}"

    @property
    def step_headings(self) -> tuple[str, str]:
        """For the two ends of a step. Ages are counted in days there."""
        name = "day" if self.is_age else self.heading
        return f"from_{name}", f"to_{name}"

    def check(self, values: Floats) -> None:
        if self.is_age:
            check_years(values)
        refuse_rows(self.name, values, values < 0, "a curve runs along numbers of 0 or more")

    def checked_range(self, age_range: Span | None) -> Span | None:
        if age_range is None:
            return None
        ends = as_complete_floats("age_range", age_range)
        if len(ends) != 2 or not 0 <= ends[0] < ends[1] <= (MAX_AGE if self.is_age else np.inf):
            wanted = (
                f"(youngest, oldest) in years, from 0 to {MAX_AGE}"
                if self.is_age
                else f"the lowest and the highest {self.heading}"
            )
            raise InputError(f"age_range={age_range!r} must be {wanted}.")
        return float(ends[0]), float(ends[1])

    def describe(self, spans: Iterable[Span], *, named: bool = True) -> str:
        """Spans in words. Ages within the first two months of life are in days.

        Examples
        --------
        >>> AGE.describe([(0, 0.01), (17.5, 19)]), AGE.describe([(0.05, 2)])
        ('0 to 4 days and 17.5 to 19 years', '18 days to 2 years')
        """
        spans = list(spans)
        if not self.is_age:
            return " ".join(filter(None, [self.name * named, _listed(spans, format_number), self.unit]))
        early = [span for span in spans if 0 < span[1] < _IN_DAYS]
        later = [span for span in spans if span not in early]
        parts = [_counted(_listed(early, _days))] if early else []
        if later:
            years = _listed(
                later, lambda age: _counted(_days(age)) if 0 < age < _IN_DAYS else f"{round(age, 2):g}"
            )
            parts.append(f"{years} years")
        return " and ".join(parts)

    def check_same(self, other: "Axis") -> None:
        """Refuse an axis with another name, or another known unit."""
        units = {unit_key(each.unit) for each in (self, other) if each.unit}
        if self.name.casefold() != other.name.casefold() or len(units) > 1:
            raise InputError(f"One curve runs along {self.heading} and the other along {other.heading}.")


AGE = Axis("age", "years")


def checked_axis(axis: object) -> Axis:
    if not isinstance(axis, Axis):
        raise InputError(f"axis={axis!r} must give a name and a unit, as in pedref.Axis('height', 'cm').")
    return axis


def _listed(spans: list[Span], written: Callable[[float], str]) -> str:
    return ", ".join(" to ".join(dict.fromkeys(map(written, span))) for span in spans)


def _days(age: float) -> str:
    return f"{age * DAYS_PER_YEAR:.0f}"


def _counted(days: str) -> str:
    return "1 day" if days == "1" else f"{days} days"
