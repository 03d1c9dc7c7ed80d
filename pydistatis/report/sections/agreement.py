"""Whether the panel agrees, who departs from it, and whether people agree with themselves."""

import numpy as np
import pandas as pd

from pydistatis.core.trees import cut
from pydistatis.fit import MAP_TOLERANCE
from pydistatis.inference import format_pvalue
from pydistatis.report._analysis import Analysis, effort
from pydistatis.report._section import LEVEL, Section, counted, name, names

_MOST_LISTED, _MOST_IN_MATRIX = 5, 1000


def whole_panel(analysis: Analysis) -> Section:
    fit, groups, noun, test = analysis.fit, analysis.groups, analysis.noun, analysis.consensus
    title = "Do the tables agree?" if noun == "table" else "Does the panel agree?"
    section = Section(title, facts={"quality": fit.quality, "consensus": None})
    if fit.tables.n_tables <= _MOST_IN_MATRIX:
        section.tables["rv"] = lambda: fit.rv
    if fit.tables.n_tables == 1:
        return section

    chance = fit.quality_chance or (None if test is None else test.chance)
    section.facts["quality_chance"] = chance
    share = f"What they share accounts for {fit.quality:.1%} of their variation"
    share += "." if chance is None else f", against about {chance:.0%} with the items shuffled."
    if test is None:
        section.answer(f"The {noun}s' agreement was not tested.", share)
    else:
        section.record("consensus", test, "pvalue", "floor", "chance", "tables")
        section.methods.append(
            f"Agreement was tested by shuffling the items within {noun}s ({effort(test)}), on the "
            "first eigenvalue of the matrix of RV coefficients."
        )
        pvalue = format_pvalue(test.pvalue, test.floor)
        if test.floor > LEVEL:
            section.answer(analysis.caveat(test), share)
        elif test.pvalue <= LEVEL:
            section.answer(f"The {noun}s agree more than by chance ({pvalue}).", share)
        elif analysis.shows_agreement:
            text = f"The {noun}s agree on single attributes, but not clearly on the whole map"
            section.answer(f"{text} ({pvalue}).", share)
        else:
            section.answer(
                f"The {noun}s do not clearly agree more than by chance ({pvalue}).", share
            )

    # Incomplete tables cannot be mapped without their tables x tables matrix.
    if fit.tables.missing is None or fit.tables.n_tables <= 2 * _MOST_IN_MATRIX:
        section.tables["table_scores"] = lambda: fit.table_map(2, tolerance=MAP_TOLERANCE)[0]
        caption = f"Each point is one {noun}. The further right, the more it is like the rest."
        section.show("table_map", caption, fit, groups=groups, note=_empty_note(analysis))
        caption = f"How alike every two {noun}s are. An RV coefficient of 1 means the same view."
        section.show("rv_heatmap", caption, fit, groups=groups)
    whose = f"each {noun}" if groups is None else "each group"
    caption = f"Where {whose} puts each item. A wide spread marks an item that they disagree on."
    section.show("partial_scores", caption, fit, groups=groups, **analysis.map_options)
    return section


def _empty_note(analysis: Analysis) -> str:
    if analysis.uninformative.empty:
        return ""
    return f"No information, with all items equally far apart: {names(analysis.uninformative, 4)}."


def dissenters(analysis: Analysis) -> Section:
    fit, groups, noun, test = analysis.fit, analysis.groups, analysis.noun, analysis.consensus
    title = f"{'Which tables depart' if noun == 'table' else 'Who departs'} from the consensus?"
    section, empty = Section(title), analysis.uninformative
    section.facts = {"weights": fit.weights, "uninformative": list(map(str, empty))}
    table = fit.rv_with_compromise.to_frame("rv_with_compromise")
    if test is not None:
        table = table.join(test.tables.rename(columns={"rv": "rv_with_others"}))
    section.tables = {"weights": fit.weights.to_frame, "residuals": lambda: fit.residuals}
    section.tables["agreement"] = lambda: table
    if len(table) == 1:
        return section

    is_sorting = fit.tables.kind == "sorting"
    if len(empty):
        how = (
            "put every item in a group of its own"
            if is_sorting
            else "set all items equally far apart"
        )
        section.say(
            f"{names(empty)} {how}.",
            f"Such a {'sort' if is_sorting else 'table'} holds no information.",
            "As in DistatisR it still gets a weight, often a high one, being a little like any.",
            style="caveat",
        )
    # A table of zeros is unusable; any other without weight was outvoted.
    is_blank = ~fit.solution.tables.usable
    if is_blank.any():
        how = "put all items in one group" if is_sorting else "told no items apart"
        text = (
            f"{names(table.index[is_blank])} {how}, which holds no information and gets no weight."
        )
        section.say(text, style="caveat")
    if len(opposed := table.index[(fit.weights == 0) & ~is_blank]):
        section.say(
            f"Left out of the map, for opposing the others: {names(opposed)}.", style="caveat"
        )
    informative = table[~is_blank].drop(empty, errors="ignore")
    # Without a shared view, there is none to depart from.
    if test is not None and test.pvalue <= LEVEL:
        _unproved(analysis, section, informative)
    _least_agreeing(analysis, section, informative)

    caption = f"{noun.title()}s that are more like the others count for more in the map."
    section.show("weights", caption, fit, groups=groups, note=_empty_note(analysis))
    caption = f"A bright cell is an item that one {noun} sees differently from the consensus."
    section.show("residuals", caption, fit, groups=groups, item_groups=analysis.item_groups)
    return section


def _unproved(analysis: Analysis, section: Section, table: pd.DataFrame) -> None:
    """Name those not shown to share the panel's view, which is not to say they have none."""
    noun, tested = analysis.noun, table[table["floor"] <= LEVEL]
    unproved = tested.index[tested["raw_pvalue"] > LEVEL]
    among = counted(len(tested), noun) + " that could be tested" * (
        len(tested) < len(analysis.tables)
    )
    if len(unproved):
        section.say(
            f"{len(unproved):,} of the {among} {'are' if len(unproved) > 1 else 'is'} not shown to "
            f"share the view of the rest (unadjusted p above 0.05): {names(unproved)}.",
            "They may see other differences, or the same ones less sharply,",
            "so this is no reason to leave them out.",
            style="lead",
        )
    elif len(tested):
        text = f"Each of the {among} shares the view of the rest (unadjusted p at most 0.05)."
        section.say(text, style="lead")
    if len(unproved) > 1:
        _allies(analysis, section, unproved)
    if len(untested := table.index[table["floor"] > LEVEL]):
        which = names(untested) if len(tested) else f"any one {noun}"
        section.say(f"The items have too few distinct orders to test {which}.", style="caveat")


def _allies(analysis: Analysis, section: Section, unproved: pd.Index) -> None:
    """Say who among them agree with each other, even if they are too few to count as a segment."""
    segments, test, closest = analysis.segments, analysis.minority, unproved[:0]
    if segments is not None and len(segments.leaves) == len(segments.labels) > 3:
        labels = segments.labels
        if segments.n_segments == 1:
            labels = pd.Series(cut(segments.linkage, segments.n_if_split), labels.index)
        else:
            labels = labels[labels > 0]
        shares = pd.Series(labels.index.isin(unproved), labels.index).groupby(labels).mean()
        for number in shares.index[shares > 0.5]:
            own = labels.index[labels == number].intersection(unproved, sort=False)
            if len(own) > 1 and segments.n_segments > 1 and segments.pvalue <= LEVEL:
                text = (
                    f"{names(own)} belong to segment {number}, whose members agree with each other."
                )
                section.say(text, style="lead")
                return
            closest = max(closest, own, key=len)
    if test is not None and test.pvalue <= LEVEL:
        section.facts["minority"] = {"pvalue": test.pvalue, "tables": list(map(str, closest))}
        section.say(
            f"{'They' if len(unproved) == 2 else 'Some of them'} do agree with each other",
            f"({format_pvalue(test.pvalue, test.floor)}).",
            f"{names(closest)} lie together, though they are not shown to be a segment."
            * (1 < len(closest) < len(unproved)),
            style="lead",
        )


def _least_agreeing(analysis: Analysis, section: Section, table: pd.DataFrame) -> None:
    fit, least = analysis.fit, table.nsmallest(_MOST_LISTED, "rv_with_compromise")
    pvalues = least.reindex(columns=["raw_pvalue", "floor"]).to_numpy()
    residuals = [row for _, row in fit.residuals.loc[least.index].iterrows()]
    columns = {
        analysis.noun.title(): least.index,
        "RV": [f"{rv:.2f}" for rv in least["rv_with_compromise"]],
        "Unadjusted p": [format_pvalue(p, floor) if floor <= LEVEL else "" for p, floor in pvalues],
        "Departs most on": [row.idxmax() if row.max() > 1e-9 else "" for row in residuals],
    }
    if len(table) > 2 and len(fit.tables) <= _MOST_IN_MATRIX and fit.similarity == "rv":
        others = [fit.rv.loc[own, table.index].drop(own).dropna() for own in least.index]
        columns["Most like"] = [
            f"{rv.idxmax()} (RV {rv.max():.2f})" if len(rv) else "" for rv in others
        ]
    caption = f"The {analysis.noun}s that are least like the consensus"
    section.tabulate(caption, columns, ["RV", "Unadjusted p"])


def repeatability(analysis: Analysis) -> Section:
    section, table = Section("Do people repeat themselves?"), analysis.repeatability
    if table is None or (repeated := table.dropna(subset="repeatability")).empty:
        return section
    section.tables["repeatability"] = lambda: table
    own, chance, others = np.nanmean(repeated[["rv", "chance", "rv_with_others"]], axis=0)
    section.say(
        f"One person's {analysis.noun}s have a mean RV of {own:.2f} with each other, against "
        f"{chance:.2f} with the items shuffled and {others:.2f} with other people's.",
        style="lead",
    )
    least = repeated.nsmallest(_MOST_LISTED, "repeatability")
    columns = {
        "Person": map(name, least.index),
        "RV with own": [f"{x:.2f}" for x in least["rv"]],
        "If shuffled": [f"{x:.2f}" for x in least["chance"]],
    }
    section.tabulate("The people who repeat themselves least", columns, list(columns)[1:])
    return section
