"""Two analysers measuring the same samples: their line, their errors, and moving intervals between them."""

from pedref.comparison.assumptions import Assumptions, check_assumptions
from pedref.comparison.compare import compare_methods
from pedref.comparison.comparison import Comparison
from pedref.comparison.differences import Differences, bland_altman
from pedref.comparison.equation import Equation
from pedref.comparison.least_squares import AnalyticalErrors, analytical_errors
from pedref.comparison.review import review_limits
from pedref.comparison.scatter import generalised_esd
from pedref.comparison.transference import transfer, transferable_ages
from pedref.comparison.verification import Verification, verify

__all__ = [
    "AnalyticalErrors",
    "Assumptions",
    "Comparison",
    "Differences",
    "Equation",
    "Verification",
    "analytical_errors",
    "bland_altman",
    "check_assumptions",
    "compare_methods",
    "generalised_esd",
    "review_limits",
    "transfer",
    "transferable_ages",
    "verify",
]
