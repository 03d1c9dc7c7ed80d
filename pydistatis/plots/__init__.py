"""Matplotlib figures of a fit. Every function takes an optional ``ax``, and returns it."""

from pydistatis.plots._charts import residuals, rv_heatmap, scree, weights
from pydistatis.plots._circle import correlation_circle
from pydistatis.plots._groups import table_map
from pydistatis.plots._maps import (
    bootstrap_map,
    compromise_map,
    vocabulary,
)
from pydistatis.plots._partial import group_map, partial_scores
from pydistatis.plots._trees import item_heatmap, item_tree, segment_maps, segment_tree
from pydistatis.plots.style import save

__all__ = [
    "bootstrap_map",
    "compromise_map",
    "correlation_circle",
    "group_map",
    "item_heatmap",
    "item_tree",
    "partial_scores",
    "residuals",
    "rv_heatmap",
    "save",
    "scree",
    "segment_maps",
    "segment_tree",
    "table_map",
    "vocabulary",
    "weights",
]
