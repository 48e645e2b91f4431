"""Every command's options, each described once."""

import argparse
import math
import re
from typing import Any, NoReturn

from pedref.errors import InputError

COVERAGE = 0.95


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"pedref {version('pedref')}")
        parser.exit()


class _Once(argparse.Action):
    """Refuses a second, different value, which would otherwise replace the first in silence."""

    _parsing: Any = None
    _kept: dict[str, Any]

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        self._keep(namespace, "", values)
        setattr(namespace, self.dest, values)

    def _keep(self, namespace: Any, test: str, given: Any) -> dict[str, Any]:
        if namespace is not self._parsing:
            self._parsing, self._kept = namespace, {}
        kept = self._kept
        if kept.setdefault(test, given) != given:
            raise argparse.ArgumentError(self, f"was given twice{f' for {test}' * bool(test)}; give it once")
        return kept


class _ByTest(_Once):
    """A value for all tests, or TEST=VALUE for one. Values by test make a mapping, with "" for the rest."""

    def __init__(self, *, type: Any = str, choices: Any = None, **settings: Any) -> None:
        if choices is not None:
            settings.setdefault("metavar", f"{{{','.join(map(str, choices))}}}")
        super().__init__(**settings)
        self._convert, self._allowed = type, choices

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        first, *more = values if self.nargs else [values]
        test, text = named.groups() if (named := re.fullmatch(r"(.*\w.*)=([^=]+)", first)) else ("", first)
        try:
            value = [text, *more] if self.nargs else self._convert(text)
        except ValueError:
            raise argparse.ArgumentError(self, f"invalid value: {text!r}") from None
        if self._allowed is not None and value not in self._allowed:
            allowed = ", ".join(map(repr, self._allowed))
            raise argparse.ArgumentError(self, f"invalid choice: {text!r} (choose from {allowed})")
        kept = self._keep(namespace, test, value)
        setattr(namespace, self.dest, kept if any(kept) else value)


class _Several(argparse.Action):
    """One value as it is, and more as a list."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        earlier = getattr(namespace, self.dest)
        listed = [earlier] if isinstance(earlier, str) else earlier
        setattr(namespace, self.dest, values if listed is None else [*listed, values])


def number(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)


def seed(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def _option(help: str, metavar: str | tuple[str, str] | None = None, **rest: Any) -> dict[str, Any]:
    return {"help": help, **({"metavar": metavar} if metavar else {}), **rest}


_COLUMNS = {
    "value": _option("the results", "COL"),
    "by": _option("the tests' names, in a long file: one run for each test", "COL"),
    "signs": _option("the '<' and '>' of the results, alone or as in '<10', if that is in doubt", "COL"),
    "weights": _option("survey weights", "COL"),
    "age": _option("the ages", "COL"),
    "along": _option("what the curve runs along in place of age, such as height", "COL"),
    "group": _option("groups that may need their own limits, such as Tanner stages or sites", "COL"),
    "born": _option("dates of birth, to use with --sampled in place of --age", "COL"),
    "sampled": _option("dates of sampling or measurement", "COL"),
    "sex": _option("the children's sex", "COL"),
    "id": _option("what tells one child from another", "COL"),
    "x": _option("results of the present method; repeat it for replicates", "COL", action="append"),
    "y": _option("results of the new method; repeat it for replicates", "COL", action="append"),
    "height": _option("heights or lengths", "COL"),
    "weight": _option("weights", "COL"),
    "head": _option("head circumferences", "COL"),
    "position": _option("whether each child was measured lying or standing", "COL"),
}
_ROWS = {
    "where": _option(
        "pick rows, such as one test; also with !=, <, <=, > or >=; may be repeated",
        "COL=VALUE",
        action="append",
        default=[],
    ),
    "age-range": _option(
        "use ages from FROM up to, but not at, TO years", nargs=2, type=number, metavar=("FROM", "TO")
    ),
    "repeats": _option(
        "with --id, which of a child's results to keep; none drops such children",
        choices=("first", "last", "none"),
        default="first",
    ),
    "unit": _option("the results' unit; rows in any other are left out", "UNIT"),
    "missing": _option(
        "a number that stands for no result; may be repeated",
        "CODE",
        type=number,
        action="append",
        default=[],
    ),
}
_SPELLING = {
    "along-unit": _option("the unit of --along; by default the heading's", "UNIT"),
    "age-unit": _option(
        "by default the heading's, or else years", choices=("hours", "days", "weeks", "months", "years")
    ),
    "height-unit": _option("by default the heading's, or else cm", choices=("cm", "m", "mm", "in")),
    "weight-unit": _option("by default the heading's, or else kg", choices=("kg", "g", "lb", "oz")),
    "head-unit": _option("by default the heading's, or else cm", choices=("cm", "mm", "in")),
    "dates": _option("the order of day, month and year", choices=("dmy", "mdy", "ymd")),
    "sex-codes": _option("what the codes for sex mean", "1=M,2=F"),
    "decimal": _option("the decimal mark", choices=("point", "comma")),
    "epoch": _option(
        "the year from which dates that are numbers count", choices=("1900", "1904", "1960", "1970")
    ),
    "ignore": _option(
        "a column that has no bearing on the results; may be repeated", "COL", action="append", default=[]
    ),
    "test": _option("the test to take from a table of limits for several", "NAME"),
    "hidden-rows": _option("what to do with rows that a workbook hides", choices=("use", "skip")),
    "sheet": _option("the sheet of a workbook", "NAME"),
    "header-row": _option("the row of headings; with 0, the columns are called 1, 2, 3...", "N", type=int),
    "encoding": _option("for text that is not Unicode or Western European, such as cp1250 or gbk", "NAME"),
}
_ANALYSIS = {
    "indirect": _option("the results are routine ones, from ill and healthy children", action="store_true"),
    "healthy": _option("with --indirect, a table of 20 or more children known to be well", "FILE"),
    "illness": _option(
        "with --indirect, the side to which illness moves results",
        choices=("both", "high", "low"),
        default="both",
    ),
    "method": _option("the statistical method", default="auto"),
    "coverage": _option(
        "the share of healthy children within the limits", "P", type=number, default=COVERAGE
    ),
    "side": _option("which limits to estimate", choices=("both", "lower", "upper"), default="both"),
    "level": _option("the level of confidence intervals", "P", type=number, default=0.90),
    "keep-outliers": _option("keep results that look like gross errors", action="store_true"),
    "exact-ages": _option(
        "whole-number ages are exact, and not completed years, months or weeks", action="store_true"
    ),
    "breaks": _option(
        "the ages at which steps break, such as 14d 6m 2y; by default round ones", "AGE", nargs="+"
    ),
    "max-rows": _option("the greatest number of rows of steps, for both sexes together", "N", type=int),
    "only": _option("give the steps this limit alone, at the same centile", choices=("upper", "lower")),
    "tolerance": _option(
        "break steps on any day, to stay within this many z-score units of the curve", "Z", type=number
    ),
    "decimals": _option(
        "decimals of the steps' limits; by default those of the results", "N", type=int, choices=range(-3, 10)
    ),
    "current": _option(
        "a table of the intervals now in use, for one test or many: says which to keep or change", "FILE"
    ),
    "analyte": _option("the test's name, for titles", "NAME"),
    "levels": _option(
        "medical decision levels at which to give the bias", "X", type=number, nargs="+", action="extend"
    ),
    "allowable": _option("the allowable bias, in the results' unit", "BIAS", type=number),
    "allowable-percent": _option("the allowable bias, as a percentage", "PERCENT", type=number),
    **{
        f"{kind}-{side}": _option(
            f"the analytical {what} of {side}, for Deming regression", kind.upper(), type=number
        )
        for kind, what in (("sd", "SD"), ("cv", "CV (a fraction)"))
        for side in "xy"
    },
    "new-unit": _option("the new method's unit, if it differs", "UNIT"),
    "second-round": _option("these results follow an inconclusive first round", action="store_true"),
    "no-unit-check": _option(
        "go on even if a column looks as if it were in another unit", action="store_true"
    ),
    "reference": _option(
        "for z-scores: cdc, or a table of L, M and S such as WHO's, or a folder of them; may be repeated",
        "TABLE",
        action="append",
        default=[],
    ),
    "tail-rule": _option(
        "how a table of L, M and S is read in its far tails", choices=("model", "who", "cdc-bmi")
    ),
    "splits": _option("how many times to set children aside", "N", type=int, default=100),
    "test-share": _option("the share of children set aside each time", "P", type=number, default=0.2),
    "jobs": _option(
        "the number of processes; by default as many as the work and the cores allow", "N", type=int
    ),
    "seed": _option("for methods that draw random numbers", "N", type=seed, default=0),
}
_OUTPUT = {
    "chart": _option("with --out, chart this child's values", "ID"),
    "input": _option(
        "an input that has moved since the run; may be repeated", "FILE", action="append", default=[]
    ),
    "laboratory": _option("the laboratory's name, for the report", "NAME"),
    "analyser": _option("the analyser's name, for the report", "NAME"),
    "out": _option("write the tables, report, figures, methods appendix and record to this folder", "DIR"),
    "overwrite": _option("let --out replace an earlier run", action="store_true"),
    "format": _option(
        "of the printed table; by default text on a terminal, and otherwise csv", choices=("text", "csv")
    ),
}
_GROUPS = {
    "columns": _COLUMNS,
    "rows": _ROWS,
    "analysis": _ANALYSIS,
    "output": _OUTPUT,
    "if the file is ambiguous": _SPELLING,
}

_ARGUMENTS = {
    "file": "a table: text such as CSV, a workbook, Parquet, Stata, SAS or JSON; - reads standard input",
    "curve": "a saved curve, the --out folder of an earlier run, a table of intervals or of L, M and S, or "
    "the name of a CDC reference",
    "pairs": "a file of samples measured by both methods",
    "record": "an earlier run's record.json, or its folder",
}
_TABLE = "where ignore missing decimal sheet header-row encoding hidden-rows"
_CHILDREN = f"{_TABLE} age born sampled sex id age-unit dates epoch sex-codes"
_RESULTS = f"{_CHILDREN} value signs age-range unit coverage test"
_PAIRS = f"{_TABLE} x y id unit method sd-x sd-y cv-x cv-y seed"
_ALONG = ("curves", "verify", "score")  # the commands that read children's results for a curve
_MANY = ("curves", "interval", "verify")  # those that run many tests at once
_BY_TEST = (
    "unit",
    "analyte",
    "test",
    "signs",
    "method",
    "side",
    "illness",
    "decimals",
    "only",
    "max-rows",
    "breaks",
)
_REGRESSIONS = ("ols", "wls", "deming", "weighted-deming", "passing-bablok")

# Each command's purpose, arguments, options and methods.
COMMANDS = {
    "curves": (
        "limits that change with age, and a step table for a laboratory system",
        ("file",),
        f"{_RESULTS} repeats weights indirect healthy illness method level keep-outliers exact-ages "
        "breaks max-rows only tolerance decimals current analyte seed group",
        ("lms", "bcpe", "bct", "timing", "windows", "radial"),
    ),
    "interval": (
        "one reference interval, or one for each sex",
        ("file",),
        f"{_RESULTS} repeats weights indirect healthy illness method side level current analyte seed",
        ("rank", "robust", "parametric", "bootstrap", "gmm", "som", "hoffmann", "bhattacharya"),
    ),
    "validate": (
        "compare four ways to fit curves, on children set aside",
        ("file",),
        f"{_RESULTS} repeats exact-ages current analyte splits test-share jobs seed",
        (),
    ),
    "compare": (
        "the bias between two methods",
        ("file",),
        f"{_PAIRS} levels allowable allowable-percent analyte",
        _REGRESSIONS,
    ),
    "transfer": (
        "carry limits to a new method's scale",
        ("curve", "pairs"),
        f"{_PAIRS} age-range coverage level breaks max-rows only tolerance decimals new-unit test analyte",
        _REGRESSIONS,
    ),
    "verify": (
        "check limits against your own results",
        ("curve", "file"),
        f"{_RESULTS} repeats indirect second-round exact-ages",
        (),
    ),
    "score": (
        "each result's centile, z-score and flag",
        ("curve", "file"),
        f"{_RESULTS} tail-rule chart",
        (),
    ),
    "clean-growth": (
        "flag implausible heights, weights and head sizes, and give z-scores",
        ("file",),
        f"{_CHILDREN} height weight head position height-unit weight-unit head-unit age-range exact-ages "
        "reference tail-rule method no-unit-check chart",
        ("harrall", "daymont", "shi", "phan"),
    ),
    "rerun": ("repeat an earlier run, and check that the numbers are the same", ("record",), "input", ()),
}


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pedref",
        description="Reference intervals for growing children, from a laboratory's own export.",
        epilog="Nothing is sent over a network. Binder is public, and is no place for patient data. "
        "Limits need verification in your own laboratory before clinical use.",
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="show the version and exit"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (purpose, arguments, options, methods) in COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        command = commands.add_parser(name, help=purpose, description=description, allow_abbrev=False)
        command.usage = f"%(prog)s {' '.join(arguments).upper()} [options]"
        command.prog = f"pedref {name}"
        for argument in arguments:
            command.add_argument(argument, metavar=argument.upper(), help=_ARGUMENTS[argument])
        taken = [*options.split(), "out", "overwrite", "format"]
        taken += ["laboratory", "analyser"] if name != "rerun" else []
        taken += ["along", "along-unit"] if name in _ALONG else []
        taken += ["by", "jobs"] if name in _MANY else []
        for title, group in _GROUPS.items():
            section = command.add_argument_group(title)
            for option in filter(taken.__contains__, group):
                settings = dict(group[option])
                if option == "method":
                    settings["choices"] = ("auto", *methods)
                if option == "id" and "x" in taken:
                    settings["help"] = "what tells one sample from another, if replicates stand in rows"
                if option == "coverage" and "curve" in arguments:
                    settings["default"] = None
                    settings["help"] += f" (default: that of the run that made CURVE, or else {COVERAGE})"
                if option == "value" and name in _MANY:
                    settings |= {
                        "action": _Several,
                        "help": "the results; repeat it for each test of a wide file",
                    }
                if option in _BY_TEST and name in _MANY:
                    settings |= {
                        "action": _ByTest,
                        "help": f"{settings['help']}; TEST=... for one test of many",
                    }
                settings.setdefault("action", _Once)
                if settings.get("default"):
                    settings["help"] += " (default: %(default)s)"
                section.add_argument(f"--{option}", **settings)
    return parser


def as_flag(name: str, value: object) -> str:
    """One of the library's options as it is typed at the command.

    Examples
    --------
    >>> as_flag("age_range", (0, 19)), as_flag("where", "Test=Uric acid"), as_flag("exact_ages", True)
    ('--age-range 0 19', '--where "Test=Uric acid"', '--exact-ages')
    """
    if isinstance(value, dict):  # by test
        return " ".join(as_flag(name, f"{test}={each}" if test else each) for test, each in value.items())
    values = () if value is None or value is True else value if isinstance(value, tuple) else (value,)
    words = (f"{each:g}" if isinstance(each, float) else str(each) for each in values)
    return " ".join(
        [
            f"--{name.replace('_', '-')}",
            *(word if re.fullmatch(r"[\w.,=-]+", word) else f'"{word}"' for word in words),
        ]
    )
