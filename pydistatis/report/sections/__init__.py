"""The report's sections, in the order of the page. Each makes a `Section` from an `Analysis`."""

from pydistatis.report.sections import (
    agreement,
    differences,
    grouping,
    reliability,
    separation,
    study,
    subgroups,
)

SECTIONS = (
    grouping.the_map,
    grouping.item_tree,
    grouping.known_groups,
    separation.axes,
    separation.variables,
    separation.words,
    differences.pairs,
    differences.regions,
    agreement.whole_panel,
    agreement.dissenters,
    agreement.repeatability,
    subgroups.segments,
    subgroups.groups,
    subgroups.covariates,
    reliability.real_axes,
    reliability.panel_size,
    study.what_was_read,
)
