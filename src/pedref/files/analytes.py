"""Telling that two names are those of different tests, where laboratories have several names for each."""

import re
from collections.abc import Sequence

from pedref.files.limit_layouts import may_be_one_test

# The longest name found decides, so "creatine kinase" is not taken for "crea".
_NAMES = """
    alp|alkaline phosphatase|alk phos|alkp; alt|alanine aminotransferase|alat|sgpt
    ast|aspartate aminotransferase|asat|sgot; ggt|gamma glutamyl transferase|gamma gt; albumin|alb
    ldh|lactate dehydrogenase; ck|creatine kinase|cpk; amylase; lipase; total protein
    creatinine|creat|crea|kreatinin; urea|bun|urea nitrogen|harnstoff; uric acid|urate|harnsäure
    bilirubin|bili|tbil; crp|c reactive protein; glucose|gluc; cholesterol|chol; triglycerides|triglyceride
    sodium|natrium; potassium|kalium; chloride; calcium; magnesium; phosphate|phosphorus; bicarbonate
    iron; ferritin; transferrin; haemoglobin|hemoglobin|hb|hgb; hba1c; platelets|platelet|plt
    tsh|thyrotropin; ft4|free t4|free thyroxine; ft3|free t3; testosterone; estradiol|oestradiol; cortisol
    shbg; cystatin c; pth|parathyroid hormone
"""
_TESTS = {
    name: names.strip().split("|")[0]
    for names in re.split(r"[;\n]", _NAMES.strip())
    for name in names.strip().split("|")
}


def known_test(text: str) -> str | None:
    """The usual name of a common test that this text names.

    Examples
    --------
    >>> known_test("S-Alkaline_Phosphatase (old)"), known_test("Method A")
    ('alp', None)
    """
    words = re.sub(r"[\W_]+", " ", f" {text.casefold()} ")
    found = max((name for name in _TESTS if f" {name} " in words), key=len, default=None)
    return _TESTS[found] if found else None


def named_in_headings(headings: Sequence[str]) -> str | None:
    """The one common test that these headings name. Their other words may name only an analyser."""
    found = set(filter(None, map(known_test, headings)))
    name = found.pop() if len(found) == 1 else None
    return name and (name.upper() if len(name) <= 4 and name not in ("urea", "iron") else name)


def differ(one: str, other: str) -> bool:
    """Whether the names are not known to be, and do not look like, those of one test.

    Examples
    --------
    >>> differ("ALP", "Alkaline phosphatase"), differ("Urea", "Uric acid"), differ("Result", "ALP")
    (False, True, False)
    """
    if all(known := [known_test(one), known_test(other)]):
        return known[0] != known[1]
    return not may_be_one_test(one, other)
