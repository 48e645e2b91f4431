"""Each kind of dirty data gets one treatment, through every way in. All results here are simulated."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import pedref
from pedref import study
from pedref.cli import main
from pedref.intervals import partition

pytestmark = pytest.mark.filterwarnings("ignore::pedref.PedrefWarning")
N = 4000
AGE = np.random.default_rng(0).uniform(2, 10, N).round(4)
TRUE = np.random.default_rng(1).lognormal(np.log(50), 0.2, N)
LOWER, UPPER = 50 * np.exp(0.2 * np.array([-1.96, 1.96]))
ROUNDED, ROW = TRUE.round(), np.arange(N)


class Dirt(NamedTuple):
    """Cells as a laboratory writes them, and the one answer: limits as text where they are "<x" or ">x"."""

    cells: np.ndarray
    lower: float | str = LOWER
    upper: float | str = UPPER
    used: int = N
    age: np.ndarray = AGE


def marked(where, sign, limit):
    return np.where(where, np.char.add(sign, np.broadcast_to(limit, N).astype(str)), ROUNDED.astype(str))


MIXED = np.where(ROW % 2, 42, 37)
DIRT = {
    "clean": Dirt(ROUNDED),
    "one extra digit": Dirt(np.r_[50.01, ROUNDED[1:]]),
    "7% coded -1": Dirt(np.where(ROW < 280, -1, ROUNDED), used=N - 280),
    "4% coded 0": Dirt(np.where(ROW < 160, 0, ROUNDED), used=N - 160),
    "coded 9999": Dirt(np.where(ROW < 100, 9999, ROUNDED), used=N - 100),
    "unmarked floor": Dirt(ROUNDED.clip(37), lower="<37"),
    "zeros for too little": Dirt(np.where(ROUNDED < 38, 0, ROUNDED), lower="<38"),
    "unmarked ceiling": Dirt(ROUNDED.clip(max=68), upper=">68"),
    "marked floor": Dirt(marked(ROUNDED < 38, "<", 38), lower="<38"),
    "two marked floors": Dirt(marked(ROUNDED < MIXED, "<", MIXED), lower="<37"),
    "one undiluted sample": Dirt(marked((ROUNDED > 65).argmax() == ROW, ">", 65)),
    "every row twice": Dirt(np.tile(ROUNDED, 2), age=np.tile(AGE, 2)),
}


def of_interval(interval):
    return interval.lower, interval.upper, interval.n


def of_curve(curve):
    return *curve.limits(6).cells()[0], curve.n


def of_study(result):
    limits = result.limits[""]
    return of_curve(limits) if isinstance(limits, pedref.Curve) else of_interval(limits)


WAYS_IN = {
    **{
        f"fit_curve {method}": lambda age, value, method=method, **marks: of_curve(
            pedref.fit_curve(age, value, method=method, **marks)
        )
        for method in ("auto", "lms", "windows", "radial")
    },
    **{
        f"direct_interval {method}": lambda age, value, method=method, **marks: of_interval(
            pedref.direct_interval(value, method=method, **marks)
        )
        for method in ("auto", "rank", "bootstrap", "parametric")
    },
    "partition": lambda age, value, **marks: of_interval(*partition(age, value, **marks).intervals),
    "indirect_interval": lambda age, value, **marks: of_interval(pedref.indirect_interval(value, **marks)),
    "indirect_curve": lambda age, value, **marks: of_curve(pedref.indirect_curve(age, value, **marks)),
}


def check(found, dirt):
    for limit, expected in zip(found[:2], (dirt.lower, dirt.upper), strict=True):
        if isinstance(expected, str):
            assert f"{limit:g}" == expected
        else:
            assert f"{limit:g}"[0] not in "<>" and limit == pytest.approx(expected, rel=0.04)
    assert found[2] == dirt.used


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("kind", DIRT)
def test_the_library_gives_one_treatment(kind, way):
    dirt, cells = DIRT[kind], pd.Series(DIRT[kind].cells).astype(str)
    columns = {
        "value": cells.str.lstrip("<>").astype(float),
        "below": cells.str[0] == "<",
        "above": cells.str[0] == ">",
    }
    check(WAYS_IN[way](dirt.age, **columns), dirt)


@pytest.mark.parametrize("job", ["curves", "interval"])
@pytest.mark.parametrize("kind", DIRT)
def test_a_study_gives_it_too_and_every_form_of_its_limits_flags_alike(kind, job, tmp_path, no_charts):
    dirt = DIRT[kind]
    result = getattr(study, job)(pd.DataFrame({"age": dirt.age, "value": dirt.cells}), value="value")
    check(of_study(result), dirt)
    assert result.verdict.grade == "sound"

    result.save(tmp_path / "run")
    patients = pd.DataFrame({"age": 6.5, "value": ["<20", "20", "50", "200"]})
    low = "within" if isinstance(dirt.lower, str) else "low"
    expected = [low, low, "within", "cannot tell" if isinstance(dirt.upper, str) else "high"]
    files = [tmp_path / "run", *(tmp_path / "run").glob("[ls]*.csv")]
    for limits in (result, result.limits[""], result.table(), *files):
        assert study.score(limits, patients).table().flag.tolist() == expected, limits


@pytest.mark.parametrize("indirect", [False, True])
@pytest.mark.parametrize("job", ["curves", "interval"])
def test_the_command_equals_the_library(job, indirect, tmp_path, capsys):
    cells = marked(ROUNDED < 36, "<", 36)
    cells[:60], cells[60:63] = "-1", "5000"
    rows = pd.DataFrame({"age": AGE.astype(int), "value": cells})
    rows.to_csv(tmp_path / "a.csv", index=False)
    assert main([job, str(tmp_path / "a.csv"), *["--indirect"] * indirect]) == 0
    printed = capsys.readouterr()

    result = getattr(study, job)(rows, indirect=indirect)
    assert printed.out == result.report.written_table.to_csv(index=False, lineterminator="\n")
    assert result.headline in printed.err

    value, below = rows.value.str.lstrip("<").astype(float), rows.value.str[0] == "<"
    own = result.limits[""]
    if job == "curves":
        fit = (pedref.indirect_curve if indirect else pedref.fit_curve)(rows.age, value, below=below)
        pd.testing.assert_frame_equal(fit.table(), own.table())
    else:
        fit = (pedref.indirect_interval if indirect else pedref.direct_interval)(value, below=below)
        pd.testing.assert_frame_equal(fit.table(0.9), own.table(0.9))
    assert (fit.verdict, fit.left_out) == (own.verdict, own.left_out)
