"""Whether the tables agree, and which of them do not."""

from functools import partial

import numpy as np

import pydistatis as pds
from pydistatis.fit import MAP_TOLERANCE
from pydistatis.inference import format_pvalue
from pydistatis.report._analysis import Analysis, effort
from pydistatis.report._section import LEVEL, Grid, Section


def consensus(analysis: Analysis) -> pds.ConsensusResult | None:
    options, count = analysis.options, analysis.options.n_permutations
    run = partial(pds.consensus_test, analysis.fit, count, options.stream())
    return analysis.attempt("consensus", run, count, most_cells=10**7)


def whole_panel(analysis: Analysis) -> Section:
    fit, groups, test = analysis.fit, analysis.groups, consensus(analysis)
    section = Section("Do the tables agree?", facts={"quality": fit.quality, "consensus": None})
    if fit.tables.n_tables <= 1000:
        section.tables["rv"] = lambda: fit.rv
    if fit.tables.n_tables == 1:
        section.say("There is only one table, so this is its classical scaling.")
        return section

    share = f"What the tables share accounts for {fit.quality:.1%} of their variation"
    # The figure of the fit's own summary, unless it has none or knows nothing of the clusters.
    chance = fit.quality_chance if analysis.options.clusters is None else None
    if chance is None and test is not None:
        chance = test.chance
    section.facts["quality_chance"] = chance
    if chance is not None:
        share += f"; with the items shuffled it would be about {chance:.0%}"
    if test is None:
        section.say(f"{share}.", style="lead")
        section.say(f"The test against chance was not run. {analysis.skipped['consensus']}")
    else:
        names = ("pvalue", "floor", "chance", "tables")
        section.facts["consensus"] = {name: getattr(test, name) for name in names}
        section.settings["Consensus test"] = effort(test)
        if test.floor > LEVEL:
            section.say(f"{analysis.caveat(test)} {share}.", style="lead")
        else:
            verdict = "Yes, more" if test.pvalue <= LEVEL else "Not clearly more"
            pvalue = format_pvalue(test.pvalue, test.floor)
            section.say(f"{verdict} than by chance ({pvalue}). {share}.", style="lead")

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
    fit, groups, test = analysis.fit, analysis.groups, consensus(analysis)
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
    if test is not None and test.floor <= LEVEL:
        n_tested = int((table["floor"] <= LEVEL).sum())
        if len(test.unproved):
            tested = f"{n_tested:,} tables" + " that could be tested" * (n_tested < len(table))
            text = f"For {len(test.unproved):,} of {tested}, agreement with the others"
            section.say(
                text,
                " could be chance (unadjusted p above 0.05): ",
                test.unproved,
                ".",
                style="lead",
            )
        elif n_tested:
            text = "Every table that could be tested agrees with the others more than by chance"
            section.say(text, " (unadjusted p at most 0.05).", style="lead")
        if caveat := analysis.caveat(test):
            section.say(caveat, style="caveat")

    least = np.argsort(table["rv_with_compromise"].to_numpy(), kind="stable")[:5]
    pvalues = table.reindex(columns=["raw_pvalue", "floor"]).to_numpy()[least]
    residuals = [row for _, row in fit.residuals.iloc[least].iterrows()]
    columns = {
        "Table": table.index[least],
        "RV": [f"{rv:.2f}" for rv in table["rv_with_compromise"].iloc[least]],
        "Weight": [f"{weight:.3g}" for weight in fit.weights.iloc[least]],
        "Unadjusted p": [
            format_pvalue(p, floor) if floor <= LEVEL else "not tested" for p, floor in pvalues
        ],
        "Departs most on": [row.idxmax() if row.max() > 1e-9 else "none" for row in residuals],
    }
    caption = "The tables that agree least with the compromise"
    section.blocks.append(Grid(caption, columns, ["RV", "Weight", "Unadjusted p"]))
    caption = "Tables that agree with the others count for more in the map."
    section.show("weights", caption, fit, groups=groups, height=4.2)
    caption = "A bright cell is an item that a table sees differently from the compromise."
    section.show("residuals", caption, fit, groups=groups, height=5.4)
    return section
