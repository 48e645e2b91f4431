"""Figures. Each function takes axes, or makes them, and returns them."""

from pedref.plots.comparison import plot_bias, plot_comparison, plot_differences, plot_residuals
from pedref.plots.curves import plot_centile_chart, plot_courses, plot_parameters
from pedref.plots.diagnostics import plot_boxes, plot_q_statistics, plot_qq, plot_worm, plot_worms
from pedref.plots.growth import plot_child_record, plot_trajectories
from pedref.plots.indirect import plot_densities, plot_indirect_fit, plot_line
from pedref.plots.intervals import plot_density_by_age, plot_interval, plot_steps
from pedref.plots.methods import plot_methods, plot_out_of_range, plot_patient
from pedref.plots.style import use_style

__all__ = [
    "plot_bias",
    "plot_boxes",
    "plot_centile_chart",
    "plot_child_record",
    "plot_comparison",
    "plot_courses",
    "plot_densities",
    "plot_density_by_age",
    "plot_differences",
    "plot_indirect_fit",
    "plot_interval",
    "plot_line",
    "plot_methods",
    "plot_out_of_range",
    "plot_parameters",
    "plot_patient",
    "plot_q_statistics",
    "plot_qq",
    "plot_residuals",
    "plot_steps",
    "plot_trajectories",
    "plot_worm",
    "plot_worms",
    "use_style",
]
