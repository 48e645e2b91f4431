"""Reference intervals for growing children."""

from typing import TYPE_CHECKING

from pedref.lazy import on_demand

_HOMES = {
    "InputError": "errors",
    "PedrefWarning": "errors",
    "Axis": "measurements",
    "Curve": "curves",
    "compare_groups": "curves",
    "Smooth": "curves",
    "fit_curve": "curves",
    "load_curve": "curves",
    "Interval": "intervals",
    "direct_interval": "intervals",
    "Finding": "limits",
    "Verdict": "limits",
    "verify": "comparison",
    "review_limits": "comparison",
    "indirect_curve": "indirect",
    "indirect_interval": "indirect",
    "clean_growth": "growth",
    "compare_methods": "comparison",
    "transfer": "comparison",
}

__all__ = [
    "Axis",
    "Curve",
    "Finding",
    "InputError",
    "Interval",
    "PedrefWarning",
    "Smooth",
    "Verdict",
    "clean_growth",
    "compare_groups",
    "compare_methods",
    "direct_interval",
    "fit_curve",
    "indirect_curve",
    "indirect_interval",
    "load_curve",
    "review_limits",
    "transfer",
    "verify",
]

if TYPE_CHECKING:
    from pedref import comparison as comparison
    from pedref import curves as curves
    from pedref import distributions as distributions
    from pedref import files as files
    from pedref import growth as growth
    from pedref import indirect as indirect
    from pedref import intervals as intervals
    from pedref import limits as limits
    from pedref import measurements as measurements
    from pedref import plots as plots
    from pedref import report as report
    from pedref import simulate as simulate
    from pedref import smoothing as smoothing
    from pedref import study as study
    from pedref.comparison import compare_methods, review_limits, transfer, verify
    from pedref.curves import Curve, Smooth, compare_groups, fit_curve, load_curve
    from pedref.errors import InputError, PedrefWarning
    from pedref.growth import clean_growth
    from pedref.indirect import indirect_curve, indirect_interval
    from pedref.intervals import Interval, direct_interval
    from pedref.limits import Finding, Verdict
    from pedref.measurements import Axis
else:
    __getattr__ = on_demand(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
