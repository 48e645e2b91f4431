"""What the default cleaner learnt from a file, in a form to read, keep and use again."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pedref.errors import InputError
from pedref.growth.auto import causes, repeats, shapes
from pedref.growth.auto.estimate import reference_median, starting_model
from pedref.growth.auto.model import Model, Values
from pedref.growth.records import HEAD, MEASURES, UNITS
from pedref.results import Result

ATTRIBUTE = "growth_settings"

_VERSION = 2
# The shape of each part of the model, and the open range of its entries.
_PARTS = {
    "median": ((2, 2, len(shapes.KNOTS)), -10, 10),
    "spreads": (shapes.START.shape, 1e-5, 100),
    "kind_shares": (shapes.KIND_SHARES.shape, 0, 1),
    "error_rates": (causes.START_RATES.shape, 0, 1),
    "rough_share": ((2,), 0, 1),
    "carried_rate": ((2,), 0, 1),
    "step": ((2,), 0, 100),
    "together": ((), 0, np.inf),
    "copying": ((2, len(repeats.PRIOR_SDS)), -100, 100),
    "steps": ((2, len(repeats.BANDS) + 1), 0, 100),
    "heaps": ((2, len(repeats.BANDS) + 1, repeats.ROUND.shape[1]), -1e-9, 1),
}


@dataclass(frozen=True, repr=False, eq=False)
class GrowthSettings(Result):
    """The population, noise and error rates that `clean_growth` estimated. They hold no child's rows.

    Examples
    --------
    >>> from pedref import clean_growth
    >>> from pedref.simulate.growth import growth_records
    >>> settings = GrowthSettings.of(clean_growth(growth_records(40)))
    >>> settings.children
    40
    >>> next_month = clean_growth(growth_records(5, rng=1), settings=settings)
    """

    model: Model
    children: int
    measures: tuple[str, ...]
    age_range: tuple[float, float]  # rounded outward to whole years
    head_model: Model | None = None

    @classmethod
    def learnt(cls, models: Mapping[str, Model], gathered: Mapping[tuple[str, ...], Values]) -> Self:
        measures = tuple(names[at] for names, values in gathered.items() for at in np.unique(values.measure))
        children = np.unique(np.concatenate([values.child[values.first] for values in gathered.values()]))
        ages = np.concatenate([values.age for values in gathered.values()]) if measures else np.zeros(1)
        span = float(ages.min() // 1), float(np.ceil(ages.max()))
        return cls(
            models.get("height") or starting_model("height"), len(children), measures, span, models.get(HEAD)
        )

    @classmethod
    def of(cls, cleaned: pd.DataFrame) -> Self:
        """The settings with which a table was cleaned."""
        if ATTRIBUTE not in cleaned.attrs:
            raise InputError(
                "cleaned carries no settings; pass the table that clean_growth(method='auto') gave."
            )
        return cls.from_json(cleaned.attrs[ATTRIBUTE])

    def to_json(self) -> str:
        models = {
            key: model and {name: getattr(model, name).tolist() for name in _PARTS}
            for key, model in {"model": self.model, "head_model": self.head_model}.items()
        }
        return json.dumps({"version": _VERSION, **vars(self), **models})

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            saved = json.loads(text)
            if saved["version"] not in (1, _VERSION):
                raise ValueError(f"version {saved['version']!r} is not {_VERSION}")
            saved = _from_version_1(saved) if saved["version"] == 1 else saved
            head = saved["head_model"] and _read_model(saved["head_model"], HEAD)
            if not {*saved["measures"]} <= {*(UNITS if head else MEASURES)}:
                raise ValueError("measures is impossible")
            youngest, oldest = map(float, saved["age_range"])
            model, measures = _read_model(saved["model"], "height"), tuple(saved["measures"])
            return cls(model, int(saved["children"]), measures, (youngest, oldest), head or None)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"settings cannot be read ({error}); pass GrowthSettings.of(cleaned), or its to_json() text."
            ) from None

    def table(self) -> pd.DataFrame:
        """By age: how far each sex's median lies from the CDC's, and the SD of measurement."""
        ages = np.unique(np.linspace(*self.age_range, 5).round(1))
        columns = {}
        for name, model, measure in self._each():
            apart = model.median - reference_median(model.length)
            offsets = shapes.spline(apart[measure].T)(shapes.stretch(ages))
            for label, offset in zip(("girls", "boys"), offsets.T, strict=True):
                columns[name, f"{label}, % from CDC"] = (100 * np.expm1(offset)).round(1) + 0  # not -0
            unit, scale = ("%", 100) if measure else ("cm", 1)
            columns[name, f"noise SD, {unit}"] = (scale * model.noise(MEASURES[measure], ages)).round(2)
        return pd.DataFrame(columns, index=pd.Index(ages, name="age"))

    def summary(self) -> list[str]:
        youngest, oldest = self.age_range
        lines = [f"Settings learnt from {self.children:,} children aged {youngest:g} to {oldest:g} years."]
        for name, model, measure in self._each():
            lines.append(
                f"{name.capitalize()}: {model.carried_rate[measure]:.1%} carried forward, "
                f"{model.error_rates[measure].sum():.1%} other errors, "
                f"rounded to about {model.step[measure]:.1g} {UNITS[name]}."
            )
        return lines

    def _each(self) -> Iterator[tuple[str, Model, int]]:
        """Each measure's name, its model, and its place in that."""
        for name in self.measures:
            model = self.head_model if name == HEAD and self.head_model else self.model
            yield name, model, int(name == "weight")


def _read_model(saved: Mapping[str, Any], length: str) -> Model:
    parts = {name: np.array(saved[name], dtype=float) for name in _PARTS}
    for name, (shape, low, high) in _PARTS.items():
        if parts[name].shape != shape or not ((parts[name] > low) & (parts[name] < high)).all():
            raise ValueError(f"{name} has the wrong shape or an impossible value")
    for name in ("error_rates", "heaps"):
        if (parts[name].sum(-1) >= 1).any():
            raise ValueError(f"{name} adds up to 1 or more")
    return Model(**parts, length=length)


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Such settings have one step and one rate of copying for each measure, and nothing on head size."""
    overall = (np.array(saved["model"][name], dtype=float).reshape(2) for name in ("step", "carried_rate"))
    return saved | {"model": saved["model"] | repeats.plain(*overall), "head_model": None}
