"""How far a fit can be trusted: bootstraps and permutation tests."""

from pydistatis.inference._attributes import attribute_test, names_variables, shares_attributes
from pydistatis.inference._bootstrap import bootstrap
from pydistatis.inference._by_group import GroupRegions, GroupScores, by_group
from pydistatis.inference._consensus import ConsensusResult, consensus_test
from pydistatis.inference._descriptions import DescriptionResult
from pydistatis.inference._dimensions import DimensionResult, dimension_test
from pydistatis.inference._group_results import EffectResult, GroupTestResult
from pydistatis.inference._groups import covariate_test, group_test, repeatability
from pydistatis.inference._item_groups import ItemGroupScores, by_item_group
from pydistatis.inference._item_tree import FIRM_SUPPORT, ItemTree, item_tree
from pydistatis.inference._pairwise import PairwiseResult, pairwise_test
from pydistatis.inference._panel_size import PanelSizeResult, panel_size
from pydistatis.inference._pvalues import format_pvalue
from pydistatis.inference._regions import BootstrapResult
from pydistatis.inference._resampling import table_groups, table_values
from pydistatis.inference._segments import SegmentResult, segment
from pydistatis.inference._variables import VariablesResult, project_variables
from pydistatis.inference._words import word_test

__all__ = [
    "FIRM_SUPPORT",
    "BootstrapResult",
    "ConsensusResult",
    "DescriptionResult",
    "DimensionResult",
    "EffectResult",
    "GroupRegions",
    "GroupScores",
    "GroupTestResult",
    "ItemGroupScores",
    "ItemTree",
    "PairwiseResult",
    "PanelSizeResult",
    "SegmentResult",
    "VariablesResult",
    "attribute_test",
    "bootstrap",
    "by_group",
    "by_item_group",
    "consensus_test",
    "covariate_test",
    "dimension_test",
    "format_pvalue",
    "group_test",
    "item_tree",
    "names_variables",
    "pairwise_test",
    "panel_size",
    "project_variables",
    "repeatability",
    "segment",
    "shares_attributes",
    "table_groups",
    "table_values",
    "word_test",
]
