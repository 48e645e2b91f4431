"""The saved form of a curve. docs/curves.md describes it; files of every version must keep opening."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pedref.curves.curve import Curve
from pedref.curves.distribution_curve import DistributionCurve
from pedref.curves.grid_curve import GridCurve
from pedref.curves.timing_curve import TimingCurve
from pedref.distributions.delays import Delays
from pedref.errors import InputError
from pedref.limits import Finding, Verdict
from pedref.limits.verdict import convergence
from pedref.measurements.axis import AGE, Axis
from pedref.smoothing import AgeScale, Basis, Spline

FORMAT = "pedref-curve"
VERSION = 2
MAX_BYTES = 50_000_000
_KINDS: dict[str, type[Curve]] = {"distribution": DistributionCurve, "grid": GridCurve, "timing": TimingCurve}
_ARRAYS = {
    "rescaling_covariance",
    "covariance",
    "ages",
    "probabilities",
    "centiles",
    "standard_errors",
    "stations",
}


def save_curve(curve: Curve, path: str | PathLike[str]) -> None:
    kind = next(name for name, kind in _KINDS.items() if isinstance(curve, kind))
    record = {"format": FORMAT, "version": VERSION, "kind": kind}
    record |= {name: getattr(curve, name) for name in _saved_fields(kind)}
    lines = [
        f" {json.dumps(name)}: {json.dumps(item, default=_plain, allow_nan=False)}"
        for name, item in record.items()
    ]
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"path={str(path)!r} is in a folder that does not exist; create it first.")
    # Written beside the target and then moved, so that a failure cannot damage an earlier file.
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, "curve.json")
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
        draft.replace(target)


def load_curve(path: str | PathLike[str]) -> Curve:
    """Read a curve that `Curve.save` wrote.

    Examples
    --------
    >>> from pedref.curves import cdc_curve
    >>> with TemporaryDirectory() as folder:
    ...     cdc_curve("weight", "F").save(f"{folder}/weight.json")
    ...     load_curve(f"{folder}/weight.json").quantile(4, 0.5).round(1)
    array([[15.8]])
    """
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB")
        return _from_record(json.loads(Path(path).read_bytes()))
    except KeyError as error:
        raise InputError(f"{path} is not a usable curve: it lacks {error}. Save the curve again.") from None
    except (OSError, ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"{path} is not a usable curve: {str(error).rstrip('.')}.") from None


def _from_record(record: Any) -> Curve:
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError("it was not written by Curve.save")
    if record["version"] == 1:
        record = _from_version_1(record)
    if record["version"] != VERSION:
        raise InputError(f"it has format version {record['version']}, not {VERSION}; upgrade pedref")
    values = {name: _restored(name, record[name]) for name in _saved_fields(record["kind"])}
    curve = _KINDS[record["kind"]](**values)
    repr(curve)  # uses every field, so that a damaged file fails now rather than in use
    return curve


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no verdict, except that an indirect fit wrote one among its notes."""
    noted = {note: re.fullmatch(r"Verdict: (\w+) \((.*)\)\.", note) for note in record["notes"]}
    found = [Finding("recorded", match[1], (), {"reason": match[2]}) for match in noted.values() if match]
    found = (
        [each for each in found if each.grade != "sound"] if found else [Finding("older file", "unchecked")]
    )
    found += convergence(record["converged"])
    if record["thin_ages"]:
        found.append(Finding("few children", "sound", _restored("", record["thin_ages"])))
    return record | {
        "version": 2,
        "axis": asdict(AGE),
        "empty_ages": [],
        "notes": [note for note in record["notes"] if not noted[note]],
        "transferred": any(note.startswith("Transferred by ") for note in noted),
        "verdict": Verdict(tuple(found)).as_record(),
    }


def _saved_fields(kind: str) -> list[str]:
    return [field.name for field in fields(_KINDS[kind]) if not field.metadata.get("private")]


def _plain(item: Any) -> Any:
    if isinstance(item, Verdict):
        return item.as_record()
    if isinstance(item, Axis | Delays):
        return asdict(item)
    if isinstance(item, Spline):
        basis, scale = item.basis, item.basis.age_scale
        axis = {"age_power": scale.power, "age_shift": scale.shift} | (
            {"infancy": scale.infancy} if scale.infancy else {}
        )
        return {
            "log": item.log,
            **axis,
            "degree": basis.degree,
            "knots": basis.knots,
            "coefficients": item.coefficients,
        }
    return dict(item) if isinstance(item, Mapping) else item.tolist()


def _restored(name: str, item: Any) -> Any:
    if name == "verdict":
        return Verdict.from_record(item)
    if name == "axis":
        return Axis(**item)
    if name == "delays":
        return Delays(**{part: float(_finite(number)) for part, number in item.items()})
    if name == "parameters":
        return {parameter: _spline(record) for parameter, record in item.items()}
    if name in _ARRAYS and item is not None:
        return _finite(item)
    return tuple(_restored("", part) for part in item) if isinstance(item, list) else item


def _spline(record: Any) -> Spline:
    basis = Basis(
        _finite(record["knots"]),
        record["degree"],
        AgeScale(record["age_power"], record["age_shift"], record.get("infancy", 0.0)),
    )
    coefficients = _finite(record["coefficients"])
    if (
        coefficients.shape != (basis.size,)
        or not 0 <= basis.degree < basis.size
        or (np.diff(basis.knots) < 0).any()
    ):
        raise InputError("a spline's knots do not match its coefficients")
    return Spline(basis, coefficients, record["log"])


def _finite(numbers: Any) -> np.ndarray:
    array = np.array(numbers, dtype=float)
    if not np.isfinite(array).all():
        raise InputError("a number is missing")
    return array
