"""How far a fit can be trusted: bootstraps and permutation tests."""

from pydistatis.inference._bootstrap import bootstrap
from pydistatis.inference._consensus import ConsensusResult, consensus_test
from pydistatis.inference._dimensions import DimensionResult, dimension_test
from pydistatis.inference._item_tree import FIRM_SUPPORT, ItemTree, item_tree
from pydistatis.inference._pairwise import PairwiseResult, pairwise_test
from pydistatis.inference._panel_size import PanelSizeResult, panel_size
from pydistatis.inference._pvalues import format_pvalue
from pydistatis.inference._regions import BootstrapResult
from pydistatis.inference._segments import SegmentResult, segment

__all__ = [
    "FIRM_SUPPORT",
    "BootstrapResult",
    "ConsensusResult",
    "DimensionResult",
    "ItemTree",
    "PairwiseResult",
    "PanelSizeResult",
    "SegmentResult",
    "bootstrap",
    "consensus_test",
    "dimension_test",
    "format_pvalue",
    "item_tree",
    "pairwise_test",
    "panel_size",
    "segment",
]
