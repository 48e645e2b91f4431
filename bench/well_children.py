"""Real results of well children, from NHANES 2005-2018 (US CDC/NCHS).

The file is not shipped. CDC publishes its parts at https://wwwn.cdc.gov/nchs/nhanes/: for each cycle, join
the tables DEMO, BMX, BIOPRO, CBC, HUQ and HSQ on SEQN, keep CDC's variable names, and save all cycles as one
CSV.
"""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pedref.measurements import measure

CHEMISTRY = {
    "LBXSAPSI": "ALP",
    "LBXSCR": "creatinine",
    "LBXSBU": "urea nitrogen",
    "LBXSUA": "uric acid",
    "LBXSAL": "albumin",
    "LBXSATSI": "ALT",
    "LBXSASSI": "AST",
    "LBXSGTSI": "GGT",
    "LBXSCA": "calcium",
    "LBXSPH": "phosphate",
    "LBXSTB": "bilirubin",
    "LBXSCH": "cholesterol",
}
BLOOD_COUNT = {
    "LBXHGB": "haemoglobin",
    "LBXHCT": "haematocrit",
    "LBXRBCSI": "red cells",
    "LBXMCVSI": "MCV",
    "LBXWBCSI": "white cells",
    "LBXPLTSI": "platelets",
}
TEENS, YOUNGER = [(12, 14), (15, 19)], [(2, 6), (7, 11)]


class Series(NamedTuple):
    """One analyte in one sex and age band."""

    analyte: str
    group: str
    values: np.ndarray

    def zscore(self, limits: np.ndarray) -> np.ndarray:
        """Each limit's z-score among these children, whose results are spread over their rounding step."""
        step = measure(self.values).step
        shares = np.clip((np.asarray(limits)[:, None] - self.values) / step + 0.5, 0, 1).mean(axis=1)
        return ndtri(shares).clip(-3, 3)


def well_children(path: Path) -> pd.DataFrame:
    """In good health by report, with no recent infection, not pregnant, and with a BMI under 27."""
    people = pd.read_csv(path)
    unwell = (people[["HSQ500", "HSQ510", "HSQ520", "RIDEXPRG"]] == 1).any(axis=1)
    return people[people.HUQ010.isin([1, 2, 3]) & ~unwell & ~(people.BMXBMI >= 27)]


def all_series(path: Path) -> list[Series]:
    children, found = well_children(path), []
    for column, analyte in (CHEMISTRY | BLOOD_COUNT).items():
        bands = TEENS if column in CHEMISTRY else YOUNGER + TEENS
        for (sex, name), (first, last) in product({1: "boys", 2: "girls"}.items(), bands):
            chosen = (sex == children.RIAGENDR) & children.RIDAGEYR.between(first, last)
            found.append(
                Series(analyte, f"{name} {first}-{last}", children[column][chosen].dropna().to_numpy())
            )
    return found
