"""The values of both measures in one series, and the model's parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pedref.growth.auto import causes, shapes
from pedref.growth.records import Series
from pedref.inputs import Floats, Indices, Mask


@dataclass(frozen=True)
class Values(Series):
    """Heights and weights together. The two values of one row are neighbours."""

    measure: Indices
    source: Indices  # the row of an equal value at the measure's last visit, or -1
    follows: Indices  # the row of the last visit's value if that was itself a repeat, or -1
    gap: Floats  # years since the measure's last visit, or NaN
    impossible: Mask
    blur: Floats  # the SD of the log that comes of not knowing the exact age

    @cached_property
    def repeated(self) -> Mask:
        return self.source >= 0

    @cached_property
    def partner(self) -> Indices:
        """The offset (1 or -1) to the other value of the same row; 0 if there is none."""
        return 1 * (self.after(self.row) == self.row) - (self.before(self.row) == self.row)


@dataclass(frozen=True)
class Model:
    """Everything that is estimated from a file. The first axis, where it has two entries, is the measure."""

    median: Floats  # logs, by measure, sex and knot
    spreads: Floats  # as shapes.START
    kind_shares: Floats
    error_rates: Floats  # by measure and cause
    rough_share: Floats  # of honest values that were measured less well than the rest
    carried_rate: Floats  # over the whole file
    copying: Floats  # its log odds, and the effect of each circumstance
    step: Floats  # the rounding over the whole file, in cm or kg
    steps: Floats  # and in each band of age
    heaps: Floats  # by band of age, the shares of values that are rounded further, to each round size
    together: Floats  # how many times likelier an error is when the row's other value is wrong
    length: str = "height"  # what measure 0 is: "height" or "head"

    @property
    def start(self) -> Floats:
        return shapes.STARTS[self.length]

    def error_chances(self, measure: Indices, *described: Floats) -> Floats:
        """The rate of each cause times the value's density under it; see `causes.densities`."""
        densities = causes.densities(causes.MISREADINGS[self.length], measure, *described)
        return self.error_rates[measure] * densities

    def noise(self, measure: str, age: Floats) -> Floats:
        """The SD of measurement over all children: in cm for height, and as a share for weight."""
        variance = shapes.stage_weights(age) @ self.spreads[shapes.SOURCES[measure, "noise"]] ** 2
        return np.sqrt(variance * (self.kind_shares @ shapes.KIND_NOISE))

    def log_median(self, values: Values) -> Floats:
        result = np.empty(len(values))
        for measure, sex in np.ndindex(2, 2):
            which = (values.measure == measure) & (values.male == sex)
            result[which] = shapes.spline(self.median[measure, sex])(shapes.stretch(values.age[which]))
        return result
