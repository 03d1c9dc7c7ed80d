"""Which items differ, and how well each item's place is known."""

import numpy as np

from pydistatis.inference import format_pvalue
from pydistatis.report._analysis import Analysis, effort
from pydistatis.report._section import LEVEL, MOST_NAMED, Section

_TITLE = "Which items differ?"
# How the page words each adjustment, and how the Methods do.
_ADJUSTMENTS = {
    "max": (
        "allowing for the number of pairs",
        "by the step-down maximum (Westfall & Young, 1993)",
    ),
    "holm": ("after Holm's correction", "by Holm's method (Holm, 1979)"),
    "fdr": ("by false discovery rate", "for the false discovery rate (Benjamini & Hochberg, 1995)"),
    None: ("without allowing for the number of pairs", ""),
}
_BOOTSTRAPS = {
    "total": "a total bootstrap (Cadoret & Husson, 2013)",
    "compromise": "a bootstrap of the compromise, as in DistatisR's BootFromCompromise",
    "partial": "a bootstrap of the partial scores, as in DistatisR's BootFactorScores",
}


def pairs(analysis: Analysis) -> Section:
    fit, test, section = analysis.fit, analysis.pairwise, Section(_TITLE, facts={"pairwise": None})
    if test is None:
        return section
    # A pair that could not have reached 5% is no evidence that its items are alike.
    tested, caveat = test.pairs.query(f"floor <= {LEVEL}"), analysis.caveat(test)
    differ, (on_page, in_methods) = tested["differ"], _ADJUSTMENTS[test.adjust]
    section.facts["pairwise"] = {
        "adjust": test.adjust,
        "n_tested": len(tested),
        "n_different": int(differ.sum()) if len(tested) else None,
        "floor": test.floor,
        "caveat": caveat or None,
        "pvalues": test.pvalues,
    }
    section.tables["pairwise_pvalues"] = lambda: test.pvalues
    section.methods.append(
        f"Every two items were compared by swapping them within {analysis.noun}s ({effort(test)}), "
        f"with p-values {f'adjusted {in_methods}' if in_methods else 'left unadjusted'}."
    )

    if len(tested):
        section.say(
            f"{differ.sum():,} of {len(tested):,} pairs of items differ at the 5% level,",
            f"{on_page}.",
            "A pair that is not shown to differ may still do so." * (not differ.all()),
            style="lead",
        )
    section.say(caveat, style="caveat")
    if not differ.all() and analysis.attributes is not None and len(analysis.attributes.differing):
        section.say(
            "This test sees only the distances. Single attributes can tell more items apart."
        )
    places = (fit.tables.items.get_indexer(tested[end]) for end in ("first", "second"))
    closest = tested.iloc[np.argsort(fit.distances.to_numpy()[*places], kind="stable")]
    for caption, chosen in (
        ("Pairs that differ, from the furthest apart", closest[closest["differ"]][::-1]),
        ("Pairs not shown to differ, from the closest", closest[~closest["differ"]]),
    ):
        shown, heading = chosen.head(MOST_NAMED), "Adjusted p" if test.adjust else "Unadjusted p"
        columns = {"Item": shown["first"], "Other item": shown["second"]}
        columns[heading] = map(format_pvalue, shown["pvalue"], shown["floor"])
        section.tabulate(caption, columns, [heading])
        if len(chosen) > len(shown):
            section.say(f"All {len(chosen):,} are in pairwise_pvalues.csv.", style="aside")
    return section


def regions(analysis: Analysis) -> Section:
    boot, section = analysis.bootstrap, Section(_TITLE, facts={"bootstrap": None})
    if boot is None:
        return section
    section.record("bootstrap", boot, "method", "caveat", "has_regions", "n_aligned", "ratios")
    section.tables["intervals"] = lambda: boot.intervals().assign(
        ratio=boot.ratios.to_numpy().ravel()
    )
    if boot.has_regions:
        rotated = f", each rotated onto the map's first {boot.n_aligned} axes" * (
            boot.n_aligned > 1
        )
        section.methods.append(
            f"Confidence regions (95%) come from {_BOOTSTRAPS[boot.method]}, with "
            f"{len(boot.scores):,} resamples of the {analysis.units}{rotated}."
        )
        section.say(boot.caveat or "", style="caveat")
    else:
        section.say("No confidence regions are drawn: no axis is firm enough.", style="caveat")
    if analysis.fit.n_components > 1:
        section.tables["ellipses"] = lambda: boot.ellipses(axes=analysis.options.axes)
    if analysis.fit.n_components > 1 and boot.has_regions:
        whose = "an item's place" if analysis.item_groups is None else "an item, or a group's mean,"
        caption = (
            f"Each ellipse shows how well {whose} is known. Overlap is not a test of difference."
        )
        section.show("bootstrap_map", caption, boot, **analysis.map_options)
    return section
