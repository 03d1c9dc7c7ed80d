"""Which items differ, and how well each item's place is known."""

from functools import partial

import numpy as np

import pydistatis as pds
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import LEVEL, MOST_NAMED, Grid, Section

_CORRECTIONS = {
    "holm": "Holm's correction for the number of pairs",
    "fdr": "a correction that holds the expected share of false findings to 5%",
}


def pairs(analysis: Analysis) -> Section:
    fit, options, count = analysis.fit, analysis.options, analysis.options.n_permutations
    # Past 30 items, Holm's correction needs very many resamples and has little power.
    adjust = "holm" if fit.tables.n_items <= 30 else "fdr"
    run = partial(pds.pairwise_test, fit, count, options.stream(), adjust=adjust)

    section = Section("Which items differ?", facts={"pairwise": None})
    if (test := analysis.attempt("pairwise", run, count, most_cells=10**8)) is None:
        section.say(f"The test of pairs of items was not run. {analysis.skipped['pairwise']}")
        return section
    section.facts["pairwise"] = {"adjust": test.adjust, "pvalues": test.pvalues}
    section.tables["pairwise_pvalues"] = lambda: test.pvalues
    section.settings["Pairwise test"] = f"{test.n_resamples:,} resamples, adjust={test.adjust}"

    first, second = np.nonzero(np.triu(test.pvalues.notna(), 1))
    pvalues, items = test.pvalues.to_numpy()[first, second], fit.tables.items
    closest = np.argsort(fit.distances.to_numpy()[first, second], kind="stable")
    differ = pvalues[closest] <= LEVEL
    section.say(
        f"{differ.sum():,} of {len(differ):,} pairs of items differ at the 5% level, after "
        f"{_CORRECTIONS[adjust]}. A pair that is not shown to differ may still do so",
        ": there are few tables to tell from." if fit.tables.n_tables < 15 else ".",
        style="lead",
    )
    for caption, chosen in (
        ("Pairs that differ, from the furthest apart", closest[differ][::-1][:MOST_NAMED]),
        ("Pairs not shown to differ, from the closest", closest[~differ][:MOST_NAMED]),
    ):
        columns = {"Item": items[first[chosen]], "Other item": items[second[chosen]]}
        columns["Adjusted p"] = [f"{pvalue:.3f}" for pvalue in pvalues[chosen]]
        if len(chosen):
            section.blocks.append(Grid(caption, columns, ["Adjusted p"]))
    text = f"Each list stops at {MOST_NAMED} pairs; pairwise_pvalues.csv has them all."
    section.say(text, style="aside")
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

    section = Section("", facts={"bootstrap": None})
    if (boot := analysis.attempt("bootstrap", run, count, most_cells=10**8)) is None:
        section.say(f"The bootstrap was not run. {analysis.skipped['bootstrap']}")
        return section
    facts = {"method": boot.method, "caveat": boot.caveat, "ratios": boot.ratios}
    section.facts["bootstrap"] = facts
    section.tables["intervals"] = lambda: boot.intervals().assign(ratio=boot.ratios.stack())
    section.settings["Bootstrap"] = f"{boot.method}, {len(boot.scores):,} resamples"
    if boot.caveat:
        section.say(boot.caveat, style="caveat")
    if fit.n_components > 1:
        section.tables["ellipses"] = boot.ellipses
        caption = (
            "Each ellipse shows how well an item's place is known. "
            "Overlap is not a test of whether two items differ."
        )
        section.show("bootstrap_map", caption, boot, n_labels=fit.tables.n_items)
    return section
