"""A short notebook that repeats a run, for its author to extend. It is written with no outputs."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pedref.study
from pedref.files.source import Reading
from pedref.study import record as records

_OPENING = """\
# Repeating this run

Open this notebook in its own folder, and run every cell. It reads the same inputs with the same options as
`pedref {command}` did, so change either to ask a new question. `record.json` has the software's versions, and
`study.rerun(".").changed` names any table that no longer comes out as it did.

Once it has been run, its outputs may quote single results. **Clear them before you share it.**"""
_FIGURES = """\
from pathlib import Path
from tempfile import mkdtemp

folder = Path(mkdtemp())  # or one of your own
for name, figure in result.figures().items():
    figure.savefig(folder / f"{name}.pdf")
sorted(path.name for path in folder.iterdir())"""


def notebook(record: Mapping[str, Any]) -> str:
    """Users' text is only ever in it as a Python string."""
    cells = [
        ("markdown", _OPENING.format(command=record["command"])),
        ("code", _call(record)),
        ("markdown", "Each table is a DataFrame, under the name of its file."),
        ("code", "tables = result.tables\nlist(tables)"),
        (
            "markdown",
            "Each figure is matplotlib's, to restyle or to save in the format that a journal asks for.",
        ),
        ("code", _FIGURES),
        (
            "markdown",
            "Go on from here. `result.limits` has any curves or intervals, by sex, and "
            "`result.comparison` any "
            "line between two methods. `result.save(folder)` writes a new report.",
        ),
        ("code", "result.verdict"),
    ]
    unrun: dict[str, dict[str, Any]] = {"code": {"execution_count": None, "outputs": []}, "markdown": {}}
    whole = {
        "cells": [
            {
                "cell_type": kind,
                "id": f"cell-{at}",
                "metadata": {},
                "source": text.splitlines(True),
                **unrun[kind],
            }
            for at, (kind, text) in enumerate(cells, 1)
        ],
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(whole, indent=1) + "\n"


def _call(record: Mapping[str, Any]) -> str:
    name = record["command"].replace("-", "_")
    parameters = inspect.signature(getattr(pedref.study, name)).parameters
    defaults = asdict(Reading()) | {each.name: each.default for each in parameters.values()}
    paths = {role: entry["path"] for role, entry in record["inputs"].items()}
    given = {argument: paths[role] for argument, role in records.ROLES.items() if role in paths}
    for option, value in record["options"].items():
        if option == records.REFERENCE:
            value = [paths.get(each, each) for each in value]
        if option == "seed" or (value != defaults.get(option) and value != []):
            given[option] = value
    written = {option: _literal(value) for option, value in given.items()}
    imports = "from pedref import study"
    if record["withheld"]:
        written |= {option: f"private[{option!r}]" for option in record["withheld"]}
        imports = (
            f"import json\nfrom pathlib import Path\n\n{imports}\n\n# This may name a child, so it is "
            "kept apart.\n"
            f"private = json.loads(Path({records.PRIVATE_OPTIONS!r}).read_text())"
        )
    arguments = "".join(f"    {option}={text},\n" for option, text in written.items())
    return f"{imports}\n\nresult = study.{name}(\n{arguments})\nresult"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return (
        f"float({str(value)!r})"
        if isinstance(value, float) and not abs(value) < float("inf")
        else repr(value)
    )
