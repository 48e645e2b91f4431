"""From one call that names many tests to one study of each."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from typing import Any, ParamSpec

import pedref
from pedref.curves import Curve
from pedref.errors import InputError, PedrefWarning, option
from pedref.files.panels import Test, tests_in_columns, tests_in_rows
from pedref.files.references import NoSuchTest
from pedref.files.sameness import columns_naming_tests
from pedref.files.source import Reading, Source
from pedref.files.text import key_of, listed, quoted
from pedref.intervals import Interval
from pedref.study import inputs, parallel
from pedref.study.batch import Batch, batch_of
from pedref.study.outcome import Study
from pedref.study.record import ROLES, Run
from pedref.study.shared_inputs import OwnInputs, SharedInputs, check_are_for
from pedref.study.sharing import cause_of, shown_conditions

Options = ParamSpec("Options")

# The options that may be a mapping from tests to values, in which "" stands for the rest.
BY_TEST = (
    "unit",
    "analyte",
    "test",
    "signs",
    "method",
    "side",
    "illness",
    "decimals",
    "only",
    "max_rows",
    "breaks",
)
_ROWS_A_SECOND = 10_000  # roughly, besides a second for each test


def for_each_test(analyse: Callable[Options, Study]) -> Callable[Options, Any]:
    """Let a study take `by`, or a list for `value`, and then return a Batch."""
    signature = inspect.signature(analyse)

    @wraps(analyse)
    def run(*arguments: Options.args, **options: Options.kwargs) -> Study:
        by, jobs = options.pop("by", None), options.pop("jobs", None)
        if by is None and not isinstance(options.get("value"), list | tuple):
            if named := [name for name in BY_TEST if isinstance(options.get(name), Mapping)]:
                raise InputError(
                    f"{option(named[0])} is given by test, which needs {option('by')} or several of "
                    f"{option('value')}."
                )
            return analyse(*arguments, **options)
        given = dict(signature.bind(*arguments, **options).arguments)
        given |= given.pop("reading", {})
        batch = _run_many(analyse, given, by, jobs)
        if batch.failures or batch.verdict.grade == "unreliable":
            warnings.warn(batch.headline, PedrefWarning, stacklevel=2)
        return batch

    return run


def _run_many(analyse: Callable[..., Study], given: dict[str, Any], by: Any, jobs: Any) -> Batch:
    command = analyse.__name__
    options = {name: each for name, each in given.items() if name not in ROLES}
    whole, tests = _opened(given["data"], options, by)
    shared = SharedInputs(given, tests)
    takes_a_title = "analyte" in inspect.signature(analyse).parameters
    pieces = []
    for test, own in zip(tests, _options_by_test(options, tests, whole), strict=True):
        if test.pick:
            others = [str(each) for each in whole.conditions if each.heading != test.pick[0].heading]
            own["where"] = [str(test.pick[0]), *others]
        else:
            own["value"] = test.column
        source = whole.narrowed(Reading(**_reading(own)), test.pick)
        if takes_a_title and test.pick and not own.get("analyte") and _is_nameless(source):
            own["analyte"] = test.name
        pieces.append(
            partial(_run_one, command, test.name, source, own, shared.of(test, source, own.get("test")))
        )
    rows = len(whole.ledger.used) * (1 if by else len(tests))
    processes = parallel.processes(jobs, len(tests), len(tests) + rows / _ROWS_A_SECOND)
    outcomes = dict(
        zip((test.name for test in tests), parallel.run_all(pieces, processes, "Analysing"), strict=True)
    )
    studies = {name: each for name, each in outcomes.items() if isinstance(each, Study)}
    for name, study in studies.items():
        if by is None:  # or each would keep a copy of the whole file
            study.report.source.table = whole.table
        # The record names the inputs as they were given, and not as they were passed on.
        named = {ROLES[role]: given[role] for role in ("data", "healthy") if ROLES[role] in study.run.inputs}
        outcomes[name] = replace(study, run=replace(study.run, inputs={**study.run.inputs, **named}))
    _account_for_rows(whole, tests, studies)
    bound = inspect.signature(analyse).bind(**given)
    bound.apply_defaults()
    arguments = bound.arguments.pop("reading") | bound.arguments | {"by": by}
    if (
        studies
        and isinstance(given.get("limits"), Study | Curve | Interval | Mapping)
        and not isinstance(given["limits"], Batch)
    ):
        arguments["limits"] = next(iter(studies.values())).run.inputs[ROLES["limits"]]
    run = Run.of(command, arguments, shown_conditions(whole, one_row_each=by is None))
    return batch_of(whole, outcomes, run, processes)


def _reading(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in options.items() if name in Reading.__dataclass_fields__}


def _opened(data: Any, options: Mapping[str, Any], by: Any) -> tuple[Source, list[Test]]:
    """The file is read here, and nowhere else."""
    reading = {name: each for name, each in _reading(options).items() if name not in BY_TEST}
    if not isinstance(by, str | None):
        raise InputError(f"{option('by')} takes the name of a column, not a {type(by).__name__}.")
    if by is None:
        values = reading.pop("value")
        whole = inputs.open_source(data, reading, *map(str, values))
        tests = tests_in_columns(whole, values)
        whole.columns |= {f"value of {test.name}": str(test.column) for test in tests}
    elif isinstance(reading.get("value"), list | tuple):
        raise InputError(
            f"{option('by')} is for a long file, with one column of results; several of "
            f"{option('value')} are "
            "for a wide one. Give one or the other."
        )
    else:
        whole = inputs.open_source(data, reading, by)
        whole.column("value")
        tests = tests_in_rows(whole, by)
        whole.column("test", by)
    return whole, tests


def _options_by_test(options: Mapping[str, Any], tests: list[Test], whole: Source) -> list[dict[str, Any]]:
    own = [dict(options) for _ in tests]
    places = {key_of(name): at for at, test in enumerate(tests) for name in (test.column, test.name) if name}
    for name in BY_TEST:
        given = options.get(name)
        if isinstance(given, Mapping):
            for each in own:
                each.pop(name)
                each |= {name: given[""]} if "" in given else {}
            for test in filter(None, given):
                if key_of(test) not in places:
                    raise InputError(
                        f"{option(name)} names {quoted(test)}, which is not among the tests: "
                        f"{listed(each.name for each in tests)}."
                    )
                own[places[key_of(test)]][name] = given[test]
        elif given and name in ("analyte", "test") and len(tests) > 1 and not _are_of_one_test(whole, tests):
            raise InputError(
                f"{option(name, given)} would give every test one name. Give each its own, as in "
                f"{option(name, {tests[0].name: given})}."
            )
    return own


def _are_of_one_test(whole: Source, tests: list[Test]) -> bool:
    """Whether the column that parts the rows may be one of sites or analysers, say."""
    return tests[0].pick is not None and tests[0].pick[0].heading not in columns_naming_tests(
        whole.glance(whole.ledger.used)
    )


def _is_nameless(source: Source) -> bool:
    """Whether the results would otherwise be called "Result"."""
    return not columns_naming_tests(source) and source.heading("value") == source.usual("value")


def _run_one(command: str, name: str, source: Source, options: dict[str, Any], own: OwnInputs) -> Study | str:
    """One test, by the same function as alone; or the cause of its failure. A process is sent this."""
    analyse, remarks = getattr(pedref.study, command), own.remarks
    options = options | ({} if own.healthy is None else {"healthy": own.healthy})

    def attempt(**more: Any) -> Study:
        return analyse(data=source.narrowed(source.reading), **options | more)

    def with_its_limits() -> Study | None:
        for test in own.names or ():
            with suppress(NoSuchTest):
                if "limits" in own.limits:
                    check_are_for(own.limits["limits"], test)
                return attempt(**own.limits, test=test)
        return None

    try:
        with warnings.catch_warnings(action="ignore", category=PedrefWarning):  # the summary says it
            study = attempt(**own.limits, test=None) if own.names is None else with_its_limits()
            if study is None and "limits" in own.limits:
                raise InputError(
                    "The limits have none for this test. If they call it by another name, give that as in "
                    f"{option('test', {name: 'NAME'})}."
                )
            if study is None:
                study = attempt(test=None)
                remarks = [*remarks, "The table of present limits has none for this test."]
    except Exception as error:  # whatever it is, the other tests go on
        return cause_of(error, source)
    return replace(study, report=replace(study.report, notes=[*remarks, *study.report.notes]))


def _account_for_rows(whole: Source, tests: list[Test], studies: Mapping[str, Study]) -> None:
    """A long file's rows each belong to one test. A wide file's count if any test used them."""
    unused = whole.ledger.used
    for test in tests:
        if test.pick and test.name in studies:
            whole.ledger.follow(studies[test.name].report.source.ledger)
        elif test.pick:
            whole.ledger.leave_out(test.pick[1], "its test failed")
        elif test.name in studies:
            unused = unused[~studies[test.name].report.source.ledger.uses(unused)]
    if not tests[0].pick:
        whole.ledger.leave_out(unused, "used for no test")
