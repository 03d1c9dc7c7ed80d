"""What the map of the items shows, and the words that describe it."""

from functools import partial

import pandas as pd

import pydistatis as pds
from pydistatis._errors import InputError
from pydistatis.fit import count_words, project_words
from pydistatis.inference import by_group
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import LEVEL, Section
from pydistatis.report.sections.agreement import consensus

_TITLE = "What the map shows"
_MOST_DESCRIBED = 5


def _dimensions(analysis: Analysis) -> pds.DimensionResult | None:
    count = analysis.options.n_permutations
    # The test refuses too few resamples to reach 5%.
    run = partial(
        pds.dimension_test, analysis.fit, count and max(count, 19), analysis.options.stream()
    )
    return analysis.attempt("dimensions", run, count, most_cells=10**8)


def real_axes(analysis: Analysis) -> Section:
    section = Section("How many axes are real?", facts={"dimensions": None})
    if (test := _dimensions(analysis)) is None:
        section.say(f"The axes were not tested against noise. {analysis.skipped['dimensions']}")
    else:
        names = ("n_axes", "is_lower_bound", "pvalues")
        section.facts["dimensions"] = {name: getattr(test, name) for name in names}
        section.tables["dimension_pvalues"] = test.pvalues.to_frame
        section.settings["Dimension test"] = f"up to {test.n_resamples:,} resamples"
        section.say(str(test), style="lead")
        if test.n_axes > (kept := analysis.fit.n_components):
            section.say(f"The results keep {kept}. A real axis can still be too small to matter.")
    caption = "How much each axis shows. The coloured axes were kept."
    section.show("scree", caption, analysis.fit, height=3.6)
    return section


def axes(analysis: Analysis) -> Section:
    fit, groups, n = analysis.fit, analysis.groups, analysis.fit.tables.n_items
    section = Section(_TITLE)
    section.facts = {name: getattr(fit, name) for name in ("eigenvalues", "explained", "scores")}
    section.tables = {
        "scores": lambda: fit.scores,
        "eigenvalues": lambda: pd.concat([fit.eigenvalues, fit.explained], axis=1),
        "contributions": lambda: fit.contributions,
        "cos2": lambda: fit.cos2,
        "partial_scores": lambda: fit.partial_scores.dropna(),
        "compromise": lambda: fit.compromise,
        "distances": lambda: fit.distances,
    }
    if groups is not None:
        totals, scores = by_group(fit, groups)
        section.tables |= {"group_scores": lambda: scores, "group_weights": totals.to_frame}

    n_real = _how_to_read(analysis, section)
    caption = "The compromise: the weighted consensus of all tables."
    section.show("compromise_map", caption, fit, n_labels=n)
    for number, name in enumerate(fit.scores.columns[: min(n_real, _MOST_DESCRIBED)], 1):
        # The items at either end that contribute more than their share.
        leading = fit.scores[name][fit.contributions[name] >= 0.999 / n].sort_values()
        low, high = list(leading.index[leading < 0][:4]), list(leading.index[leading > 0][::-1][:4])
        text = f"Axis {number} ({fit.explained[name]:.1%}) sets "
        section.say(text, high or low, " against ", low if high and low else "the rest", ".")
    if fit.negative_share >= 0.01:
        text = f"The tables are not quite Euclidean: {fit.negative_share:.1%} of the inertia is"
        section.say(text, " negative, and no map can show it.")
    if fit.tables.n_tables > 1:
        caption = (
            "Where each table, or group of tables, puts each item. "
            "A wide spread marks an item that they disagree on."
        )
        section.show("partial_scores", caption, fit, groups=groups, n_labels=n)
    return section


def _how_to_read(analysis: Analysis, section: Section) -> int:
    """Say how far the map can be trusted, and return the number of axes that may be described."""
    fit, test, agreement = analysis.fit, _dimensions(analysis), consensus(analysis)
    agrees = agreement is not None and agreement.pvalue <= LEVEL
    disagrees = agreement is not None and agreement.floor <= LEVEL < agreement.pvalue
    is_tested = test is not None and not test.pvalues.empty
    n_real = test.n_axes if test and is_tested else 0 if disagrees else fit.n_components
    share = fit.explained.iloc[: min(n_real, 2)].sum()
    holds = f"holds {share:.1%} of the differences between the items (their inertia)"

    if n_real == 0:
        text = "The map may show little but noise, so its axes are not described."
        if agrees:
            text = (
                "The tables share something, but no single axis is firm enough to describe. "
                "Other tables could give quite another map."
            )
    elif n_real == 1 < fit.n_components:
        text = f"Read the map from left to right only: up and down may be noise. Axis 1 {holds}."
    else:
        text = f"Items that lie together were found alike. The map {holds}."
    section.say(text, style="lead")
    if n_real and disagrees:
        text = "The evidence is slight, since the tables as a whole are not shown to agree."
        section.say(text, style="caveat")
    elif n_real and not is_tested and fit.tables.n_tables > 1:
        section.say("Any of these axes may be noise: they were not tested.", style="caveat")
    return n_real


def words(analysis: Analysis) -> Section:
    fit, section = analysis.fit, Section(_TITLE)
    if analysis.options.vocabulary is not None:
        counts = pd.DataFrame(analysis.options.vocabulary)
        if not all(map(pd.api.types.is_numeric_dtype, counts.dtypes)):
            counts = count_words(counts)
        if (scores := project_words(fit, counts)).empty:
            raise InputError("The vocabulary has no words.")
        section.tables["word_scores"] = lambda: scores
        caption = "Each word lies among the items that it was used for."
        n_labels = len(counts) + min(len(scores), 40)
        section.show("vocabulary", caption, fit, counts, n_labels=n_labels)
    return section
