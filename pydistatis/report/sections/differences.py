"""Which items differ, and how well each item's place is known."""

from functools import partial

import numpy as np

import pydistatis as pds
from pydistatis.inference import format_pvalue
from pydistatis.report._analysis import Analysis, effort
from pydistatis.report._section import LEVEL, MOST_NAMED, Grid, Section

_TITLE = "Which items differ?"


def pairs(analysis: Analysis) -> Section:
    fit, options, count = analysis.fit, analysis.options, analysis.options.n_permutations
    run = partial(pds.pairwise_test, fit, count, options.stream())
    section = Section(_TITLE, facts={"pairwise": None})
    if (test := analysis.attempt("pairwise", run, count, most_cells=10**8)) is None:
        section.say(f"The test of pairs of items was not run. {analysis.skipped['pairwise']}")
        return section
    # A pair that could not have reached 5% is no evidence that its items are alike.
    tested, caveat = test.pairs.query(f"floor <= {LEVEL}"), analysis.caveat(test)
    differ = tested["differ"]
    section.facts["pairwise"] = {
        "adjust": test.adjust,
        "n_tested": len(tested),
        "n_different": int(differ.sum()) if len(tested) else None,
        "floor": test.floor,
        "caveat": caveat,
        "pvalues": test.pvalues,
    }
    section.tables["pairwise_pvalues"] = lambda: test.pvalues
    section.settings["Pairwise test"] = f"{effort(test)}; step-down maximum"

    if len(tested):
        section.say(
            f"{differ.sum():,} of {len(tested):,} pairs of items differ at the 5% level, "
            "allowing for the number of pairs.",
            " A pair that is not shown to differ may still do so." * (not differ.all()),
            style="lead",
        )
    if caveat:
        section.say(caveat, style="caveat")
    places = (fit.tables.items.get_indexer(tested[end]) for end in ("first", "second"))
    closest = tested.iloc[np.argsort(fit.distances.to_numpy()[*places], kind="stable")]
    for caption, chosen in (
        ("Pairs that differ, from the furthest apart", closest[closest["differ"]][::-1]),
        ("Pairs not shown to differ, from the closest", closest[~closest["differ"]]),
    ):
        shown = chosen.head(MOST_NAMED)
        columns = {"Item": list(shown["first"]), "Other item": list(shown["second"])}
        columns["Adjusted p"] = list(map(format_pvalue, shown["pvalue"], shown["floor"]))
        if len(shown):
            section.blocks.append(Grid(caption, columns, ["Adjusted p"]))
        if len(shown) < len(chosen):
            more = len(chosen) - len(shown)
            section.say(f"{more:,} more are in pairwise_pvalues.csv.", style="aside")
    return section


def regions(analysis: Analysis) -> Section:
    fit, options, count = analysis.fit, analysis.options, analysis.options.n_resamples

    def run(clusters: object) -> pds.BootstrapResult:
        as_in_r = options.method != "total" and options.seed is not None
        rng = pds.RRandom(options.seed) if as_in_r else options.stream()
        boot = pds.bootstrap(fit, count or 1000, options.method, rng, clusters=clusters)
        # Too few tables or resamples are refused only when a region is asked for.
        boot.ellipses() if fit.n_components > 1 else boot.intervals()
        return boot

    section = Section(_TITLE, facts={"bootstrap": None})
    if (boot := analysis.attempt("bootstrap", run, count, most_cells=10**8)) is None:
        section.say(f"The bootstrap was not run. {analysis.skipped['bootstrap']}")
        return section
    names = ("method", "caveat", "has_regions", "n_aligned", "ratios")
    section.facts["bootstrap"] = {name: getattr(boot, name) for name in names}
    section.settings["Bootstrap"] = f"{boot.method}, {len(boot.scores):,} resamples"
    if boot.n_aligned:
        section.settings["Bootstrap"] += f"; axes rotated: {boot.n_aligned}"
    if boot.caveat:
        section.say(boot.caveat, style="caveat")
    section.tables["intervals"] = lambda: boot.intervals().assign(
        ratio=boot.ratios.to_numpy().ravel()
    )
    if fit.n_components > 1:
        section.tables["ellipses"] = boot.ellipses
        caption = (
            "Each ellipse shows how well an item's place is known. "
            "Overlap is not a test of whether two items differ."
        )
        caption = caption if boot.has_regions else "The items, without confidence regions."
        section.show("bootstrap_map", caption, boot, n_labels=fit.tables.n_items)
    return section
