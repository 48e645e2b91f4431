"""`fit_curve`: the one way in to every method for continuous reference intervals."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pedref.curves.curve import Curve
from pedref.curves.fit.penalised import fit_penalised
from pedref.curves.fit.timing import fit_auto, fit_timing
from pedref.curves.judging import from_the_youngest, judge
from pedref.curves.radial import fit_radial
from pedref.curves.rearrangement import PROBABILITIES
from pedref.curves.sample import checked
from pedref.curves.windows import fit_windows
from pedref.errors import InputError
from pedref.inputs import Seed, Span, check_choice
from pedref.limits import limit_probabilities
from pedref.measurements import Measurements, measure
from pedref.measurements.axis import AGE, Axis
from pedref.threads import one_thread

METHODS: dict[str, Callable[..., Curve]] = {
    "auto": fit_auto,
    **{method: partial(fit_penalised, method) for method in ("lms", "bcpe", "bct")},
    "timing": fit_timing,
    "windows": fit_windows,
    "radial": fit_radial,
}


def fit_curve(
    age: ArrayLike,
    value: ArrayLike,
    *,
    method: str = "auto",
    below: ArrayLike | None = None,
    above: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    weight_kind: str | None = None,
    exact_ages: bool = False,
    age_range: Span | None = None,
    axis: Axis = AGE,
    screen: bool = True,
    analyte: str | None = None,
    unit: str | None = None,
    sex: str | None = None,
    rng: Seed = 0,
    **options: Any,
) -> Curve:
    """Fit centiles that change smoothly with age to results from healthy children.

    Parameters
    ----------
    age, value
        Age in years and the result, one per child. A single age fits one distribution to all results.
        Rows with either missing are left out and counted.
    method
        "auto" chooses among "lms", "bcpe" and "bct" by marginal likelihood. "timing" lets each child reach
        puberty at an age of their own; "auto" takes it if it is clearly better and no option from L onwards
        is given. "windows" and "radial" assume no distribution, and have options of their own.
    below, above
        True where the result was reported as "<value" or ">value".
    weights, weight_kind
        With "counts", each row stands for that many measured children. With "survey", each row is one child
        who represents others, and the weights are scaled to their effective sample size.
    exact_ages
        Ages that are all whole years, months or weeks are taken as completed ones, so that 5 stands for 5.5.
        True takes them as they are. The ages that a curve is asked about are always exact.
    age_range
        The ages that the curve answers for: by default the data's, rounded outward. It goes back to birth
        only from a baby under two weeks old, and if it is calm there. Other rows are left out.
    axis
        What `age` holds, if it is not age: `Axis("height", "cm")`, say. Its values are taken as exact.
    screen
        Leave out gross errors, such as a slipped decimal point, with a warning. `curve.outliers` lists them,
        with codes such as -1 or 9999, which are always left out.
    analyte, unit, sex
        Labels that the curve keeps.
    rng
        The seed, for a method that draws random numbers.
    L, M, S, tau
        For "lms", "bcpe" and "bct": each "smooth", "constant", `Smooth(edf=...)` or a fixed number.
        By default tau is constant and the others are smooth.
    age_power
        Smooth over this power of age (0 is the log). A list is searched in full; "auto" searches 0 to 1, and
        with newborns also tries a scale that stretches the first weeks alone.
    smoother
        "pspline" or "cubic" has one penalty for all ages. "auto" is P-splines whose penalty varies with age,
        unless `gaic` or an edf sets it.
    gaic
        Choose smoothness by GAIC with this penalty, rather than by marginal likelihood.
    start
        Starting values for any parameters, such as {"L": 1}. Those from the data are always tried too.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(1)
    >>> age = rng.uniform(1, 18, 2000)
    >>> simulated = (20 + 3 * age) * rng.lognormal(0, 0.15, 2000)
    >>> fit_curve(age, simulated).quantile([5, 10], [0.025, 0.975]).round()
    array([[26., 47.],
           [37., 67.]])
    """
    sample = measure(
        value,
        age=age,
        below=below,
        above=above,
        weights=weights,
        weight_kind=weight_kind,
        exact_ages=exact_ages,
        age_range=age_range,
        unit=unit,
        axis=axis,
    )
    sample = sample.screened() if screen else sample
    curve = curve_of(sample, method, analyte=analyte, sex=sex, rng=rng, **options)
    sample.warn_of_outliers(value)
    curve.verdict.warn()
    return curve


def holding(method: str, coverage: float) -> dict[str, Any]:
    """A table of centiles answers only for those that it was asked for. These options ask for the limits."""
    wanted = np.r_[PROBABILITIES, limit_probabilities(coverage, "both")]
    return {"probabilities": wanted} if method in ("windows", "radial") else {}


@one_thread()
def curve_of(
    sample: Measurements, method: str, *, analyte: str | None, sex: str | None, rng: Seed, **options: Any
) -> Curve:
    """`fit_curve`, for results that have been read. It warns of nothing."""
    check_choice("method", method, METHODS)
    known = inspect.signature(METHODS[method]).parameters
    own = [name for name, option in known.items() if option.kind is option.KEYWORD_ONLY and name != "rng"]
    if unknown := [name for name in options if name not in own]:
        raise InputError(
            f"method={method!r} has no option {unknown[0]!r}; it takes {', '.join(own) or 'none'}."
        )
    for name, label in {"analyte": analyte, "unit": sample.unit, "sex": sex}.items():
        if not isinstance(label, str | None):
            raise InputError(
                f"{name} must be one text label, not {type(label).__name__}; fit each {name} on its own."
            )
    curve = METHODS[method](checked(sample), **options, **({"rng": rng} if "rng" in known else {}))
    curve = from_the_youngest(curve, sample)
    return replace(curve, analyte=analyte, sex=sex, verdict=judge(curve, sample))
