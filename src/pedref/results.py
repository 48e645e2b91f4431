"""How every result shows itself, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from html import escape

import pandas as pd


class Result(ABC):
    """A few lines of summary above a table. Subclasses are dataclasses with `frozen=True, repr=False`."""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The main numbers."""

    @abstractmethod
    def summary(self) -> list[str]:
        """What was estimated and from what, then anything that the reader must know."""

    def _shown(self) -> pd.DataFrame:
        return self.table()

    def __repr__(self) -> str:
        return "\n".join([*self.summary(), self._shown().to_string(float_format=format_number)])

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in self.summary())
        return f'<div class="pedref-result">{lines}{self._shown().to_html(float_format=format_number)}</div>'


def format_number(number: float) -> str:
    """Four significant digits, without an exponent for large numbers."""
    return f"{number:.0f}" if abs(number) >= 9999.5 else f"{number:.4g}"


def describe_left_out(left_out: Mapping[str, int]) -> list[str]:
    """One summary line for the rows that were not used, by reason; none if all were."""
    counts = [f"{count:,} {reason}" for reason, count in left_out.items() if count]
    return [f"Left out: {'; '.join(counts)}."] if counts else []
