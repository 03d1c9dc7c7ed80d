"""Matplotlib figures of a fit. Every function takes an optional ``ax``, and returns it."""

from pydistatis.plots._charts import residuals, rv_heatmap, scree, weights
from pydistatis.plots._maps import (
    bootstrap_map,
    compromise_map,
    partial_scores,
    table_map,
    vocabulary,
)

__all__ = [
    "bootstrap_map",
    "compromise_map",
    "partial_scores",
    "residuals",
    "rv_heatmap",
    "scree",
    "table_map",
    "vocabulary",
    "weights",
]
