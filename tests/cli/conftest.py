import contextlib
import io
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from pedref.cli import main

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"


@pytest.fixture(scope="session")
def pedref():
    """Run a command. A word such as @pairs stands for that example file."""

    def run(words, *more):
        arguments = [
            str(next(EXAMPLES.glob(f"*{word[1:]}*"))) if word[0] == "@" else word for word in words.split()
        ]
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()) as err,
        ):
            status = main([*arguments, *map(str, more)])
        table = pd.read_csv(io.StringIO(out.getvalue())) if out.getvalue() else None
        return SimpleNamespace(status=status, table=table, said=err.getvalue())

    return run


@pytest.fixture(scope="session")
def creatinine(pedref, tmp_path_factory):
    """The folder of a whole run on the example study."""
    folder = tmp_path_factory.mktemp("runs") / "creatinine"
    options = "--value Result --where Test=Creatinine --born Born --sampled Sampled --sex Sex --id Patient"
    assert pedref(f"curves @study {options} --current @current --out", folder).status == 0
    return folder
