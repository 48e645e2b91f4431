"""Simulated bilirubin, which rises fivefold after birth and falls again within a month."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.errors import InputError
from pedref.inputs import DAYS_PER_YEAR, Seed, as_complete_floats, as_generator
from pedref.simulate.healthy import AGE_RANGE, TrueCentiles, check_children

FIRST_MONTH = 30 / DAYS_PER_YEAR


def bilirubin_children(n: int = 3000, *, newborns: int | ArrayLike = 120, rng: Seed = 0) -> pd.DataFrame:
    """Simulate a reference study from birth to 19 years. `TrueCentiles("bilirubin", "F")` is its truth.

    Parameters
    ----------
    n : int
        The number of children. The sexes do not differ.
    newborns : int or array
        How many of them are in their first 30 days, over which they are spread evenly; or their ages in days.

    Returns
    -------
    DataFrame
        Columns age, in years, and bilirubin, in µmol/L to one decimal.

    Examples
    --------
    >>> int((bilirubin_children(500, newborns=40).age < FIRST_MONTH).sum())
    40
    """
    check_children(n)
    generator = as_generator(rng)
    if isinstance(newborns, int | np.integer):
        count, early = int(newborns), generator.uniform(0, FIRST_MONTH, max(newborns, 0))
    else:
        early = as_complete_floats("newborns", newborns) / DAYS_PER_YEAR
        count = len(early)
    if not 0 <= count <= n:
        raise InputError(f"newborns must number from 0 to n={n}, not {count}.")
    age = np.r_[early, generator.uniform(FIRST_MONTH, AGE_RANGE[1], n - count)]
    result = TrueCentiles("bilirubin", "F").value(age, generator.standard_normal(n))
    return pd.DataFrame({"age": age, "bilirubin": result.round(1)})
