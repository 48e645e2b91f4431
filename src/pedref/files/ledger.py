"""What became of every row of a file."""

import copy
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedref.files.table import Table

USED = "used"
Cells = TypeVar("Cells", pd.Series, pd.DataFrame)


class Ledger:
    """Each row is used until it is left out, and keeps the first reason given. Rows go by their numbers."""

    def __init__(self, table: Table) -> None:
        self._rows = table.frame.index.union(pd.Index(list(table.skipped), dtype=int)).rename("row")
        self._fate = np.zeros(self._rows.max() + 1, dtype=np.int8)
        self._reasons, self._partial, self._elsewhere = [USED, *table.elsewhere], False, table.elsewhere
        for reason in dict.fromkeys(table.skipped.values()):
            self.leave_out([row for row, why in table.skipped.items() if why == reason], reason)

    @cached_property
    def used(self) -> pd.Index:
        return self._rows[self._fate[self._rows] == 0]

    def uses(self, rows: pd.Index) -> np.ndarray:
        return self._fate[rows] == 0

    def in_use(self, cells: Cells) -> Cells:
        """The part of a column or table that is in the rows in use."""
        if cells.index.equals(self.used):
            return cells
        return cells.loc[self.used] if self._partial else cells[self.uses(cells.index)]

    def leave_out(self, rows: ArrayLike, reason: str) -> None:
        numbers = np.asarray(rows, dtype=np.intp)
        numbers = numbers[self._fate[numbers] == 0]
        if len(numbers):
            if reason not in self._reasons:
                self._reasons.append(reason)
            self._fate[numbers] = self._reasons.index(reason)
            self.__dict__.pop("used", None)

    def keeping(self, rows: pd.Index) -> "Ledger":
        """A copy in which only these rows are in use."""
        other = copy.copy(self)
        other._rows, other._fate, other._reasons = rows.sort_values(), self._fate.copy(), list(self._reasons)
        other._partial = True
        other.__dict__.pop("used", None)
        return other

    def follow(self, other: "Ledger") -> None:
        """Leave out the rows that another ledger of the same file has left out, for its reasons."""
        rows = min(self._rows, other._rows, key=len)
        for fate, reason in enumerate(other._reasons[1:], 1):
            self.leave_out(rows[other._fate[rows] == fate], reason)

    def fates(self) -> pd.Series:
        """For each row, "used" or the reason that it was not."""
        return pd.Series(
            pd.Categorical.from_codes(self._fate[self._rows], self._reasons), self._rows, name="fate"
        )

    def left_out(self) -> dict[str, int]:
        counts = np.bincount(self._fate[self._rows], minlength=len(self._reasons))
        here = zip(self._reasons[1:], counts[1:].tolist(), strict=True)
        return {reason: count + self._elsewhere.get(reason, 0) for reason, count in here}

    @property
    def _total(self) -> int:
        return len(self._rows) + sum(self._elsewhere.values())

    def flow(self) -> pd.DataFrame:
        """The rows left out at each step, in order, and the number that remained."""
        removed = pd.Series({"rows in the file": 0, **self.left_out()})
        flow = pd.DataFrame({"left out": removed, "remaining": self._total - removed.cumsum()})
        return flow.rename_axis("step")

    def summary(self) -> str:
        counts = "; ".join(f"{reason} ({count:,})" for reason, count in self.left_out().items())
        return f"Used {len(self.used):,} of {self._total:,} rows." + (
            f" Left out: {counts}." if counts else ""
        )
