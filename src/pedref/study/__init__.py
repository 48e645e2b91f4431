"""Everything that the commands give, from a DataFrame or a file: one function for each, with its options.

Options are spelt with underscores, as in `age_range=(4, 9)`. Those that say how to read the data, such as
`value`, `age`, `sex`, `id` and `where`, are shared with `pedref.files.read_results`.

`curves`, `interval` and `verify` run many tests at once, and return a `Batch`, if `by` names a long file's
column of tests or `value` lists a wide file's columns. `jobs` is then the number of processes.
"""

from typing import TYPE_CHECKING

from pedref.lazy import on_demand

_HOMES = {
    "Study": "outcome",
    "Batch": "batch",
    "curves": "curve_fitting",
    "interval": "interval_fitting",
    "validate": "validating",
    "compare": "comparing",
    "transfer": "transferring",
    "verify": "verifying",
    "score": "scoring",
    "clean_growth": "growth_cleaning",
    "rerun": "rerunning",
}

__all__ = [
    "Batch",
    "Study",
    "clean_growth",
    "compare",
    "curves",
    "interval",
    "rerun",
    "score",
    "transfer",
    "validate",
    "verify",
]

if TYPE_CHECKING:
    from pedref.study.batch import Batch
    from pedref.study.comparing import compare
    from pedref.study.curve_fitting import curves
    from pedref.study.growth_cleaning import clean_growth
    from pedref.study.interval_fitting import interval
    from pedref.study.outcome import Study
    from pedref.study.rerunning import rerun
    from pedref.study.scoring import score
    from pedref.study.transferring import transfer
    from pedref.study.validating import validate
    from pedref.study.verifying import verify
else:
    __getattr__ = on_demand(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
