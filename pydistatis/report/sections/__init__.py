"""The report's sections, in the order of the page. Each makes a `Section` from an `Analysis`."""

from pydistatis.report.sections import agreement, differences, item_map, study

SECTIONS = (
    study.what_was_read,
    agreement.whole_panel,
    agreement.dissenters,
    item_map.real_axes,
    item_map.axes,
    item_map.words,
    differences.pairs,
    differences.regions,
)
