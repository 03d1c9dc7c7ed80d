"""The DISTATIS fit, its labelled results, and what can be projected on it."""

from pydistatis.fit._distatis import distatis
from pydistatis.fit._phrases import is_pile_code
from pydistatis.fit._result import MAP_TOLERANCE, DistatisResult, check_fit
from pydistatis.fit._single_table import (
    ScalingResult,
    chi2_distances,
    classical_scaling,
    rv_coefficient,
)
from pydistatis.fit._supplementary_items import ProjectedItems, project_items
from pydistatis.fit._supplementary_tables import (
    ProjectedTables,
    project_tables,
)
from pydistatis.fit._vocabulary import checked_counts, count_words, project_words

__all__ = [
    "MAP_TOLERANCE",
    "DistatisResult",
    "ProjectedItems",
    "ProjectedTables",
    "ScalingResult",
    "check_fit",
    "checked_counts",
    "chi2_distances",
    "classical_scaling",
    "count_words",
    "distatis",
    "is_pile_code",
    "project_items",
    "project_tables",
    "project_words",
    "rv_coefficient",
]
