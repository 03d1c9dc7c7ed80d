"""What separates the items: the axes, and the variables and words that go with them."""

from typing import Any

import numpy as np
import pandas as pd

import pydistatis as pds
from pydistatis.core.linalg import Array
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import LEVEL, MOST_NAMED, Section, counted, name, names

_TITLE = "What separates them?"
_MOST_DESCRIBED, _MOST_VARIABLES, _MOST_ROWS = 5, 5, 40
# An axis has two sides if they hold this share of its variance. Evenly spread items give 75%.
_TWO_SIDED = 0.85


def axes(analysis: Analysis) -> Section:
    fit, section, n_real = analysis.fit, Section(_TITLE), analysis.n_real_axes
    attributes = analysis.attributes
    told_apart = ""
    if attributes is not None and (count := len(attributes.differing)):
        verb = "tell" if count > 1 else "tells"
        told_apart = (
            f"{count} of the {len(attributes.variables)} attributes {verb} the items apart."
        )
    if n_real == 0:
        if analysis.shows_agreement:
            text = f"The {analysis.noun}s do see differences, but no one contrast leads the others."
        else:
            text = "Nothing clearly separates the items: the map may show little but noise."
        section.answer(text, told_apart)
        return section

    for axis in range(1, min(n_real or _MOST_DESCRIBED, _MOST_DESCRIBED, fit.n_components) + 1):
        share = f"{fit.explained.iloc[axis - 1]:.0%} of the differences"
        contrast = _contrast(fit.scores.iloc[:, axis - 1], analysis.item_groups)
        first, *others = _meanings(analysis, axis) or [""]
        if axis == 1:
            section.answer(f"The main contrast (axis 1, {share}) {contrast}.", first, told_apart)
            section.say(*others)
        else:
            section.say(f"Axis {axis} ({share}) {contrast}.", first, *others)
    test = analysis.consensus
    if test is not None and test.floor <= LEVEL and not analysis.shows_agreement:
        text = f"The evidence is slight: the {analysis.noun}s as a whole are not shown to agree."
        section.answer(text, style="caveat")
    elif n_real is None and fit.tables.n_tables > 1:
        section.answer("Any axis may be noise: they were not tested.", style="caveat")
    return section


def _contrast(scores: pd.Series, item_groups: pd.Series | None) -> str:
    """Describe an axis by whole sides if it has two, and else by its ends and what lies between."""
    n, (low, high) = len(scores), _end_labels(scores)
    n_between = n - len(low) - len(high)
    if item_groups is not None and n_between and n > 2 * MOST_NAMED:
        means = scores.groupby(item_groups).mean()
        # Too many items to name are better told by their groups, if those hold most of the axis.
        if item_groups.map(means).var() > scores.var() / 2:
            low, high = _end_labels(means)
            return f"runs, by the means of your groups, from {names(low)} to {names(high)}"
    if n_between:
        return (
            f"runs from {_side(low, item_groups)} to {_side(high, item_groups)}, "
            f"with {counted(n_between, 'item')} between them"
        )
    few, many = sorted([low, high], key=len)
    rest = _side(many, item_groups, f"the other {len(many):,} items")
    return f"sets {_side(few, item_groups)} against {rest}"


def _end_labels(scores: pd.Series) -> tuple[pd.Index, pd.Index]:
    """Return the labels at the low end and at the high end, each from the outermost."""
    scores = scores.sort_values(kind="stable")
    n_low, n_high = _sides(scores.to_numpy())
    return scores.index[:n_low], scores.index[::-1][:n_high]


def _sides(values: Array) -> tuple[int, int]:
    """Return how many of the sorted values are at the low end, and how many at the high end."""
    n, sums, gaps = len(values), np.cumsum(values - values.mean())[:-1], np.diff(values)
    below = np.arange(1, n)
    # A run of centred values adds its squared sum, over its length, to the variance between runs.
    low, high = sums**2 / below, sums**2 / (n - below)
    best = int(np.argmax(low + high))
    is_two_sided = low[best] + high[best] >= _TWO_SIDED * n * values.var()
    if (
        n < 3
        or (is_two_sided and gaps[best] >= 0.2 * gaps.sum())
        or gaps[best] >= 0.35 * gaps.sum()
    ):
        return best + 1, n - best - 1
    middle = (sums - sums[:, None]) ** 2 / np.maximum(below - below[:, None], 1)
    first, second = np.unravel_index(
        np.triu(low[:, None] + middle + high, 1).argmax(), middle.shape
    )
    return int(first) + 1, n - int(second) - 1


def _side(items: pd.Index, item_groups: pd.Series | None, if_many: str = "") -> str:
    """Name some items, by the user's groups as far as they hold whole ones."""
    if item_groups is not None:
        own = item_groups[items]
        whole = own[~own.isin(item_groups.drop(items))]
        if 2 * len(whole) > len(own) and whole.nunique() < len(whole):
            others = own.index.difference(whole.index, sort=False)
            plus = f" (with {names(others, 5)})" if len(others) else ""
            return f"all {len(whole):,} items of {names(whole.unique())}{plus}"
    if len(items) <= MOST_NAMED + 1:
        return names(items)
    return if_many or f"{len(items):,} items ({names(items, 5)})"


def _meanings(analysis: Analysis, axis: int) -> list[str]:
    """Say what goes with each end of an axis: attributes, the user's variables, and words."""
    ends = _end_labels(analysis.fit.scores.iloc[:, axis - 1])
    found = [
        ("there is more", [_terms(end) for end in own.ends_of(axis)])
        for own in analysis.variables.values()
    ]
    if analysis.word_test is not None:
        used = analysis.word_test.characteristic
        found.append(
            ("the items are called", [_words_of(used, *ends), _words_of(used, *ends[::-1])])
        )
    sentences = []
    for verb, sides in found:
        clauses = [
            f"towards {name(items[0])} {verb} {names(labels, _MOST_VARIABLES)}"
            for items, labels in zip(ends, sides, strict=True)
            if len(labels)
        ]
        if text := "; ".join(clauses):
            sentences.append(f"T{text[1:]}.")
    return sentences


def _terms(variables: pd.Index) -> pd.Index:
    """Pool the assessors' own terms by name, the commonest first."""
    if variables.nlevels == 1:
        return variables
    return (
        variables.get_level_values(1)
        .value_counts(sort=False)
        .sort_values(ascending=False, kind="stable")
        .index
    )


def _words_of(used: pd.DataFrame, items: pd.Index, opposite: pd.Index) -> pd.Index:
    """Return the words that mark at least half of one end's items, and none of the other's."""
    counts = used["word"][used["item"].isin(items)].value_counts()
    is_own = ~counts.index.isin(used["word"][used["item"].isin(opposite)])
    return counts.index[is_own & (2 * counts >= len(items))]


def variables(analysis: Analysis) -> Section:
    section = Section(_TITLE, facts={"attributes": None})
    if (test := analysis.attributes) is not None:
        _describe_items(analysis, section, test)
        section.methods.append(
            "Each attribute was tested by shuffling the items within each assessor "
            f"({test.n_resamples:,} permutations), with control of the false discovery rate "
            "(Benjamini & Hochberg, 1995)."
        )
    for kind, result in analysis.variables.items():
        section.tables[f"{kind}_correlations"] = result.correlations.copy
        section.tables[f"{kind}_intervals"] = result.intervals
        what = f"the {analysis.noun}s' own variables" if kind == "attribute" else "your variables"
        section.methods.append(
            f"The {'attributes' if kind == 'attribute' else 'supplementary variables'} were "
            "correlated with the axes."
        )
        caption = f"How {what} go with the axes. One that is near the circle is well shown."
        file = "correlation_circle" if kind == "attribute" else "variable_circle"
        options = analysis.plane_options | {"file": file}
        section.show("correlation_circle", caption, result, **options)
    return section


def words(analysis: Analysis) -> Section:
    section, counts, options = (
        Section(_TITLE, facts={"words": None}),
        analysis.word_counts,
        analysis.options,
    )
    if counts is None:
        return section
    fit = analysis.fit
    section.tables["word_scores"] = lambda: pds.project_words(fit, counts, stretch=options.stretch)
    test = analysis.word_test
    if options.vocabulary is None and (test is None or test.characteristic.empty):
        return section
    if test is not None:
        _describe_items(analysis, section, test)
        section.methods.append(
            f"Each item's characteristic words were found by permutation ({test.n_resamples:,} "
            "resamples), with the step-down maximum (Westfall & Young, 1993)."
        )
    source = "names of the piles" if options.vocabulary is None else "words"
    caption = f"The commonest {source}, each placed among the items that it was used for."
    drawing: dict[str, Any] = analysis.map_options | {
        "n_words": options.n_words,
        "stretch": options.stretch,
    }
    section.show("vocabulary", caption, fit, counts, **drawing)
    return section


def _describe_items(analysis: Analysis, section: Section, test: pds.DescriptionResult) -> None:
    noun = test.noun
    section.record(f"{noun}s", test, "floor", "caveat", "variables", "by_item")
    section.tables |= {
        f"{noun}_tests": lambda: test.variables,
        f"{noun}_{'counts' if noun == 'word' else 'means'}": lambda: test.values,
        f"characteristic_{noun}s": lambda: test.characteristic.set_index(["item", noun]),
    }
    is_in_summary = noun == "attribute" and len(test.differing)
    section.say(test.sentence, style="" if is_in_summary else "lead")
    described = test.by_item[test.by_item != ""]
    shown = described.head(_MOST_ROWS)
    section.tabulate(
        f"Each item's characteristic {noun}s", {"Item": shown.index, f"{noun.title()}s": shown}
    )
    if len(described) > len(shown):
        section.say(f"All {len(described):,} are in characteristic_{noun}s.csv.", style="aside")
