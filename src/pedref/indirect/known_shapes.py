"""What healthy results look like: the textbook laws, and two kinds of shape learnt from real children.

`real_shapes.csv` holds the mean and SD of each parameter of `shape` within each kind. It was learnt from 18
analytes of well children in NHANES 2005-2018 (US CDC/NCHS) by bench/healthy_shapes.py, which gives the
method.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from pedref.indirect.shape import HEALTHY

Prior = tuple[float, float]  # the mean and SD of a normal distribution
FIXED = 1e-5
FLAT: Prior = (0, 100)
ZERO: Prior = (0, FIXED)


class Shape(NamedTuple):
    probability: float
    priors: tuple[Prior, ...]  # from LOG_S on

    @classmethod
    def of(cls, probability: float, *first: Prior) -> "Shape":
        """The parameters that are not given are zero."""
        return cls(probability, (*first, *[ZERO] * (HEALTHY - 1 - len(first))))


# Tightly regulated analytes tend to be normal, and widely spread ones log-normal.
_TEXTBOOK = {
    "log-normal": Shape.of(0.4, (-1.1, 0.9)),
    "normal": Shape.of(0.22, (-2.8, 0.9), (1, FIXED)),
    "Box-Cox": Shape.of(0.22, (-1.7, 0.8), (0.4, 0.3)),
    "shifted": Shape.of(0.16, (-2.1, 0.9), ZERO, (0.1, 0.18)),
}


def is_real(shape: str) -> bool:
    return shape not in _TEXTBOOK


@cache
def real_shapes() -> pd.DataFrame:
    with files("pedref.indirect").joinpath("real_shapes.csv").open() as file:
        return pd.read_csv(file)


def known_shapes(*, signed: bool = False, real_share: float = 0.6) -> dict[str, Shape]:
    """The healthy shapes to try, of which the learnt ones have the probability `real_share`.

    Where results can be negative (`signed`), the distance from zero says nothing about the shape.
    """
    shapes = {name: Shape((1 - real_share) * share, priors) for name, (share, priors) in _TEXTBOOK.items()}
    for name, kind in real_shapes().groupby("kind", sort=False):
        priors = zip(kind["mean"], kind.sd.clip(lower=FIXED), strict=True)
        shapes[str(name)] = Shape(real_share * kind.share.iloc[0], tuple(priors))
    if not signed:
        return shapes
    del shapes["log-normal"], shapes["Box-Cox"]
    return {
        name: Shape(share, (FLAT, power, bend if bend == ZERO else (bend[0], 2 * bend[1]), *rest))
        for name, (share, (_, power, bend, *rest)) in shapes.items()
    }
