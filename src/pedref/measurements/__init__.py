"""What a column of results means. Every estimator starts from `measure`, so all read the same data alike."""

from pedref.measurements.axis import Axis
from pedref.measurements.reading import Measurements, measure

__all__ = ["Axis", "Measurements", "measure"]
