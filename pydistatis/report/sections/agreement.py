"""Whether the tables agree, and which of them do not."""

from functools import partial

import numpy as np

import pydistatis as pds
from pydistatis.fit import MAP_TOLERANCE
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import LEVEL, Grid, Section


def _consensus(analysis: Analysis) -> pds.ConsensusResult | None:
    options, count = analysis.options, analysis.options.n_permutations
    run = partial(pds.consensus_test, analysis.fit, count or 999, options.stream())
    return analysis.attempt("consensus", run, count, most_cells=10**7)


def whole_panel(analysis: Analysis) -> Section:
    fit, groups, test = analysis.fit, analysis.groups, _consensus(analysis)
    section = Section("Do the tables agree?", facts={"quality": fit.quality, "consensus": None})
    if fit.tables.n_tables <= 1000:
        section.tables["rv"] = lambda: fit.rv
    if fit.tables.n_tables == 1:
        section.say("There is only one table, so this is its classical scaling.")
        return section

    text = f"What the tables share accounts for {fit.quality:.1%} of their variation"
    if test is None:
        text += f". The test against chance was not run. {analysis.skipped['consensus']}"
    else:
        facts = {"pvalue": test.pvalue, "chance": test.chance, "tables": test.tables}
        section.facts["consensus"] = facts
        section.settings["Consensus test"] = f"{len(test.null_distribution):,} resamples"
        if test.statistic == fit.quality:
            text += f"; with the items shuffled it would be about {test.chance:.1%}"
        verdict = "Yes, more" if test.pvalue <= LEVEL else "Not clearly more"
        text = f"{verdict} than by chance (p = {test.pvalue:.3g}). {text}."
        text += " The map below may show little but noise." * (test.pvalue > LEVEL)
    section.say(text, style="lead")

    # Incomplete tables cannot be mapped without their tables x tables matrix.
    if fit.tables.missing is None or fit.tables.n_tables <= 2000:
        section.tables["table_scores"] = lambda: fit.table_map(2, tolerance=MAP_TOLERANCE)[0]
        caption = (
            "Each point is a table. Tables that lie together see the items alike; "
            "the further right, the more a table agrees with the rest."
        )
        section.show("table_map", caption, fit, groups=groups)
        caption = "How alike each two tables are. An RV coefficient of 1 means the same view."
        section.show("rv_heatmap", caption, fit, groups=groups, height=5.4)
    return section


def dissenters(analysis: Analysis) -> Section:
    fit, groups, test = analysis.fit, analysis.groups, _consensus(analysis)
    section = Section("Who does not?", facts={"weights": fit.weights})
    table = fit.rv_with_compromise.to_frame("rv_with_compromise")
    if test is not None:
        table = table.join(test.tables.rename(columns={"rv": "rv_with_others"}))
    section.tables = {"weights": fit.weights.to_frame, "residuals": lambda: fit.residuals}
    section.tables["agreement"] = lambda: table
    if len(table) == 1:
        return section

    if len(weightless := table.index[fit.weights == 0]):
        text = "Left out of the map, for opposing the others or telling no items apart: "
        section.say(text, weightless, ".", style="caveat")
    if test is not None and len(unproved := table.index[table["raw_pvalue"] > LEVEL]):
        text = f"For {len(unproved):,} of {len(table):,} tables, agreement with the others could be"
        section.say(text, " chance (unadjusted p above 0.05): ", unproved, ".", style="lead")
    elif test is not None:
        text = "Every table that was tested agrees with the others more than by chance"
        section.say(text, " (unadjusted p at most 0.05).", style="lead")

    least = np.argsort(table["rv_with_compromise"].to_numpy(), kind="stable")[:5]
    pvalues = table.reindex(columns=["raw_pvalue"]).iloc[least, 0]
    residuals = [row for _, row in fit.residuals.iloc[least].iterrows()]
    columns = {
        "Table": table.index[least],
        "RV": [f"{rv:.2f}" for rv in table["rv_with_compromise"].iloc[least]],
        "Weight": [f"{weight:.3g}" for weight in fit.weights.iloc[least]],
        "p": ["n/a" if np.isnan(pvalue) else f"{pvalue:.3f}" for pvalue in pvalues],
        "Departs most on": [row.idxmax() if row.max() > 1e-9 else "none" for row in residuals],
    }
    caption = "The tables that agree least with the compromise"
    section.blocks.append(Grid(caption, columns, ["RV", "Weight", "p"]))
    caption = "Tables that agree with the others count for more in the map."
    section.show("weights", caption, fit, groups=groups, height=4.2)
    caption = "A bright cell is an item that a table sees differently from the compromise."
    section.show("residuals", caption, fit, groups=groups, height=5.4)
    return section
