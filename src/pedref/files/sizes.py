"""Heights, weights and head sizes as people name them and write them."""

import math
import re
from typing import Any, NamedTuple

from pedref.files.text import loosely, tidy, words_of
from pedref.growth.units import CM_PER_INCH, POUNDS_PER_KG

# Centimetres or kilograms in each unit.
_LENGTHS = {"cm": 1, "m": 100, "mm": 0.1, "in": CM_PER_INCH, "ft": 12 * CM_PER_INCH}
_MASSES = {
    "kg": 1,
    "g": 0.001,
    "lb": 1 / POUNDS_PER_KG,
    "oz": 1 / (16 * POUNDS_PER_KG),
    "st": 14 / POUNDS_PER_KG,
}
FACTORS: dict[str, dict[str, float]] = {"height": _LENGTHS, "weight": _MASSES, "head": _LENGTHS}
# The unit in which the remainder of each is written, as in 4 ft 3 or 7 lb 4.
MINOR = {"ft": "in", "lb": "oz", "st": "lb", "m": "cm", "kg": "g"}

_SPELLINGS = {
    "cm": "cm cms centimetre centimetres centimeter centimeters centimètres centímetros zentimeter см 厘米",
    "m": "m metre metres meter meters mètres metros м 米",
    "mm": "mm millimetre millimetres millimeter millimeters millimètres milímetros мм 毫米",
    "in": "in ins inch inches [in_i] [in_us] \" '' ″ ” zoll pouces pulgadas",
    "ft": "ft foot feet [ft_i] ' \u2032 \u2019",
    "kg": "kg kgs kilo kilos kilogram kilograms kilogramme kilogrammes kilogramm kilogramos кг 千克 公斤",
    "g": "g gm gms gr gram grams gramme grammes gramm gramos \u0433 克",
    "lb": "lb lbs pound pounds [lb_av] # libras",
    "oz": "oz ozs ounce ounces [oz_av] onzas",
    "st": "st stone stones",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_SYSTEMS = {"metric": ("cm", "kg"), "imperial": ("in", "lb")}
# These are words or letters too, so they are units only where a unit is expected.
DOUBTFUL = {"in", "ins", "m", "g", "gr", "gm", "st", "foot", "stone", "#", "м", "\u0433"}

_NAMES = {
    "height": "height ht hgt stature lenhei standingheight größe groesse körpergröße taille talla 身高 "
    "length/height height/length lengthheight heightlength lengthorheight heightorlength 8302-2 8308-9",
    "length": "length recumbentlength supinelength länge körperlänge 身长 8306-3",
    "weight": "weight wt wgt gewicht körpergewicht poids peso 体重 29463-7 3141-9",
    "head": "head headc headcir headcirc headcircumference headsize hc ofc kopfumfang 头围 9843-4 8287-5",
}
_MEASURES = {loosely(word): measure for measure, words in _NAMES.items() for word in words.split()}
_AMOUNT = re.compile(
    r"(\d+(?:[.,]\d+)?)(?: (\d)/(\d\d?)| ?([¼½¾]))? ?((?:[^\W\d]+\.?|''|[\"'#″”\u2032\u2019])?)[ ,-]*"
)


class Size(NamedTuple):
    """What a heading or a parameter's name says."""

    measure: str
    unit: str = ""
    lying: bool = False


def size_named(text: Any) -> Size | None:
    """The measure that a name or LOINC code stands for, if it holds nothing else but a unit.

    Examples
    --------
    >>> size_named("LENGTHCM"), size_named("Body weight in pounds").unit, size_named("Birth weight")
    (Size(measure='height', unit='cm', lying=True), 'lb', None)
    """
    whole = loosely(text).removeprefix("body")
    # The shortest name first, so that HEADCM is not "headc" in metres.
    for word in sorted(filter(whole.startswith, _MEASURES), key=len):
        lying, rest = _MEASURES[word] == "length", whole.removeprefix(word)
        measure = "height" if lying else _MEASURES[word]
        unit = size_unit(measure, rest) or size_unit(measure, rest.removeprefix("in"))
        if unit or not rest:
            return Size(measure, unit or "", lying)
    return None


def measures_mentioned(heading: str) -> set[str]:
    """The measures that any word of a heading names, whatever else it says."""
    return {size.measure for word in words_of(heading) if (size := size_named(word))}


def size_unit(measure: str, text: Any) -> str | None:
    """The unit, if the text holds one of this measure's and nothing else."""
    word = tidy(text).casefold().removesuffix("(s)").rstrip(".")
    return next((unit for unit in _SYSTEMS.get(word, [_UNITS.get(word)]) if unit in FACTORS[measure]), None)


def units_in_heading(measure: str, heading: str) -> list[str]:
    """A word such as "in" is a unit only at the end, or in brackets.

    Examples
    --------
    >>> [units_in_heading("height", text) for text in ("Height in metres", "HEIGHTIN", "Height in clinic")]
    [['m'], ['in'], []]
    """
    if named := size_named(heading):
        return [named.unit] if named.unit in FACTORS[measure] else []
    sure = []
    # What stands in brackets ends a phrase, and so does what stands before them or before a stroke.
    for phrase in re.split(r"[()\[\]/,]", heading):
        words = words_of(phrase)
        sure += [word for word in words[:-1] if word not in DOUBTFUL] + words[-1:]
    found = list(dict.fromkeys(filter(None, (size_unit(measure, word) for word in sure))))
    # As in "Height in (cm)".
    return [unit for unit in found if unit != "in" or len(found) == 1 or "ft" in found]


def worded_size(measure: str, cell: Any) -> float:
    """A size that carries its own units, in centimetres or kilograms; otherwise NaN.

    Examples
    --------
    >>> [round(worded_size("weight", cell), 2) for cell in ("7 lb 4 oz", "7lbs4", "3.3 kilos", "7 lb 20")]
    [3.29, 3.29, 3.3, nan]
    >>> [round(worded_size("height", cell), 1) for cell in ("4' 3.5\\"", "20 1/2 inches", "1m20")]
    [130.8, 52.1, 120.0]
    """
    text = tidy(cell).casefold()[:60]
    parts = _AMOUNT.findall(text)
    if not 1 <= len(parts) <= 2 or _AMOUNT.sub("", text):
        return math.nan
    amounts = [_number(*part[:-1]) for part in parts]
    factors, unit = FACTORS[measure], size_unit(measure, parts[0][-1])
    if unit is None:
        return math.nan
    if len(parts) == 1:
        # 3,250 grams may have a decimal comma or not. The column's other cells decide where they can.
        return math.nan if re.fullmatch(r"[1-9]\d?\d?,\d{3}", parts[0][0]) else amounts[0] * factors[unit]
    minor = size_unit(measure, parts[1][-1] or MINOR.get(unit))
    # 1m2 is 120 cm to some, and 102 to others.
    short = not parts[1][-1] and len(parts[1][0]) != {"m": 2, "kg": 3}.get(unit, len(parts[1][0]))
    if (
        minor is None
        or minor != MINOR.get(unit)
        or short
        or amounts[1] * factors[minor] > 1.001 * factors[unit]
    ):
        return math.nan
    return amounts[0] * factors[unit] + amounts[1] * factors[minor]


def _number(digits: str, above: str, below: str, fraction: str) -> float:
    part = int(above) / int(below) if below.strip("0") else {"¼": 0.25, "½": 0.5, "¾": 0.75}.get(fraction, 0)
    return float(digits.replace(",", ".")) + part
