"""Centiles that change with age: the Curve type, and the ways to fit, check and store one."""

from typing import TYPE_CHECKING

from pedref.curves.curve import Curve, steps_by_sex
from pedref.curves.distribution_curve import DistributionCurve
from pedref.curves.fitting import fit_curve
from pedref.curves.grid_curve import GridCurve
from pedref.curves.groups import GroupComparison, compare_groups
from pedref.curves.model_curve import ModelCurve
from pedref.curves.published import cdc_curve, lms_curve, step_curve
from pedref.curves.steps import shared_rows
from pedref.curves.storage import load_curve
from pedref.curves.timing_curve import TimingCurve
from pedref.lazy import on_demand
from pedref.smoothing import Smooth

if not TYPE_CHECKING:
    __getattr__ = on_demand(__name__, {})  # diagnostics and validation are slow to load

__all__ = [
    "Curve",
    "DistributionCurve",
    "GridCurve",
    "GroupComparison",
    "ModelCurve",
    "Smooth",
    "TimingCurve",
    "cdc_curve",
    "compare_groups",
    "fit_curve",
    "lms_curve",
    "load_curve",
    "shared_rows",
    "step_curve",
    "steps_by_sex",
]
