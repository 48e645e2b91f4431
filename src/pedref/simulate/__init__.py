"""Simulated populations whose truth is known."""

from pedref.simulate.caliper import caliper_steps
from pedref.simulate.comparison import paired_results
from pedref.simulate.growth import growth_records
from pedref.simulate.growth_errors import add_record_errors, score_cleaning
from pedref.simulate.growth_monitoring import monitoring_records
from pedref.simulate.growth_study import harrall_study
from pedref.simulate.healthy import TrueCentiles, healthy_children, healthy_results, with_record_faults
from pedref.simulate.hospital import hospital_records
from pedref.simulate.newborns import bilirubin_children
from pedref.simulate.puberty import TrueTestosterone, testosterone_boys
from pedref.simulate.routine import routine_sample
from pedref.simulate.routine_by_age import routine_population

__all__ = [
    "TrueCentiles",
    "TrueTestosterone",
    "add_record_errors",
    "bilirubin_children",
    "caliper_steps",
    "growth_records",
    "harrall_study",
    "healthy_children",
    "healthy_results",
    "hospital_records",
    "monitoring_records",
    "paired_results",
    "routine_population",
    "routine_sample",
    "score_cleaning",
    "testosterone_boys",
    "with_record_faults",
]
