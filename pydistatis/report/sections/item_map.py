"""What the map of the items shows, and the words that describe it."""

import pandas as pd

from pydistatis._errors import InputError
from pydistatis.fit import by_group, count_words, project_words
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import Section


def axes(analysis: Analysis) -> Section:
    fit, groups, n = analysis.fit, analysis.groups, analysis.fit.tables.n_items
    section = Section("What the map shows")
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

    text = f"Items that lie together were found alike. The map holds {fit.explained[:2].sum():.1%}"
    section.say(text, " of the differences between the items (their inertia).", style="lead")
    caption = "The compromise: the weighted consensus of all tables."
    section.show("compromise_map", caption, fit, n_labels=n)
    for number, name in enumerate(fit.scores.columns[:5], 1):
        # The items at either end that contribute more than their share.
        leading = fit.scores[name][fit.contributions[name] >= 0.999 / n].sort_values()
        low, high = list(leading.index[leading < 0][:4]), list(leading.index[leading > 0][::-1][:4])
        text = f"Axis {number} ({fit.explained[name]:.1%}) sets "
        section.say(text, high or low, " against ", low if high and low else "the rest", ".")
    if fit.negative_share >= 0.01:
        text = f"The tables are not quite Euclidean: {fit.negative_share:.1%} of the inertia is"
        section.say(text, " negative, and no map can show it.")
    section.show("scree", "How much each axis shows. The coloured axes were kept.", fit, height=3.6)
    if fit.tables.n_tables > 1:
        caption = (
            "Where each table, or group of tables, puts each item. "
            "A wide spread marks an item that they disagree on."
        )
        section.show("partial_scores", caption, fit, groups=groups, n_labels=n)
    return section


def words(analysis: Analysis) -> Section:
    fit, section = analysis.fit, Section("")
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
