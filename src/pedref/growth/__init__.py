"""Children's records of height, weight and head size: cleaning them, and scoring them."""

from pedref.growth.auto import GrowthSettings
from pedref.growth.cleaning import METHODS, clean_growth, count_flags
from pedref.growth.references import GrowthTable
from pedref.growth.zscores import growth_zscores

__all__ = ["METHODS", "GrowthSettings", "GrowthTable", "clean_growth", "count_flags", "growth_zscores"]
