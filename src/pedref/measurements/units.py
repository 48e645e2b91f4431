"""Units of results. They are compared, and never converted."""

import re
import unicodedata

from pedref.errors import InputError


def unit_key(unit: str) -> str:
    """What is the same in all spellings of one unit.

    Examples
    --------
    >>> unit_key("µmol/l") == unit_key("umol/L"), unit_key("IU/L") == unit_key("U/I")
    (True, True)
    """
    key = re.sub(r"\s|^[x*\u00d7]|(?<=10)[\^*e]", "", unicodedata.normalize("NFKC", unit).strip().casefold())
    return re.sub(r"/i$", "/l", re.sub(r"^(μ|mc|micro|iu(?=/))", "u", key))


def check_units(
    of_results: str | None, of_limits: str | None, names: tuple[str, str] = ("The results", "the limits")
) -> None:
    """Refuse units that are both known, and differ."""
    if of_results and of_limits and unit_key(of_results) != unit_key(of_limits):
        raise InputError(
            f"{names[0]} are in {of_results!r} and {names[1]} in {of_limits!r}. Convert one of them."
        )
