"""The map, and which items group together."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

import pydistatis as pds
from pydistatis.fit.frames import poorly_shown
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import MOST_NAMED, Section, counted, joined, name, names

_TITLE = "Which items group together?"
_MOST_SPELLED_OUT, _MOST_FALSE_NEIGHBOURS = 20, 5
_LINKAGES = {"ward": "Ward's criterion"}


def the_map(analysis: Analysis) -> Section:
    fit, section = analysis.fit, Section("Summary")
    section.facts = {key: getattr(fit, key) for key in ("eigenvalues", "explained", "scores")}
    section.tables = {
        "scores": lambda: fit.scores,
        "eigenvalues": lambda: pd.concat([fit.eigenvalues, fit.explained], axis=1),
        "contributions": lambda: fit.contributions,
        "cos2": lambda: fit.cos2,
        "partial_scores": lambda: fit.partial_scores.dropna(),
        "compromise": lambda: fit.compromise,
        "distances": lambda: fit.distances.rename_axis(index="item (squared distances)"),
    }
    share = fit.explained.iloc[_plane(analysis)].sum()
    caption = f"The consensus map. It shows {share:.0%} of the differences between the items."
    if len(_poorly_shown(analysis)):
        caption += " Hollow items lie mostly outside its plane, and may be unlike their neighbours."
    section.show("compromise_map", caption, fit, **analysis.map_options)
    return section


def item_tree(analysis: Analysis) -> Section:
    section, tree, cut = Section(_TITLE, facts={"tree": None}), analysis.tree, analysis.options.cut
    if tree is None:
        _limits_of_the_plane(analysis, section)
        return section
    groups, is_noise = tree.groups(cut), analysis.n_real_axes == 0
    section.record(
        "tree", tree, "method", "n_resamples", "caveat", n_groups=len(groups), groups=tree.cut(cut)
    )
    section.tables = {"tree_groups": tree.cut(cut).to_frame, "tree_branches": lambda: tree.branches}
    if analysis.tables.kind == "sorting":
        section.tables["cooccurrence"] = analysis.tables.cooccurrence
    support = ""
    if tree.caveat is None:
        support = (
            f"; a branch's support is the share of {tree.n_resamples:,} bootstrap resamples "
            "whose tree holds it"
        )
    section.methods.append(
        "The items were clustered on their distances in the whole compromise, by "
        f"{_LINKAGES.get(tree.method, f'{tree.method} linkage')}{support}. The tree was cut into "
        f"{counted(len(groups), 'group')}{'' if cut else ', by the silhouette (Rousseeuw, 1987)'}."
    )

    if is_noise:
        section.answer("The items form no clear groups.")
    else:
        alike = _alike(analysis, groups)
        alone = analysis.tables.items[~tree.cut(cut).isin(alike.index)]
        section.answer(_grouping(analysis, alike, alone))
        columns = {
            "Items": [names(own, 3 * MOST_NAMED) for own in alike["items"]],
            "Recurs in": ["" if np.isnan(x) else f"{x:.0%}" for x in alike["support"]],
            "Called": [", ".join(own) for own in alike["names"]],
        }
        if analysis.tables.n_items > _MOST_SPELLED_OUT or any(columns["Called"]):
            section.tabulate("The groups, judged on all axes", columns, ["Recurs in"])
        for own in groups.drop(alike.index).query("size > 1")["items"]:
            section.say(f"The tree joins {names(own)} only because they are unlike the rest.")
    _limits_of_the_plane(analysis, section)
    note = "These groups are not clear: another panel could give quite other ones." * is_noise
    caption = "Items that join further left are more alike."
    section.show("item_tree", caption, tree, n_groups=cut, note=note)
    caption = "How alike every two items are, in the order of the tree. Boxes mark its groups."
    section.show("item_heatmap", caption, tree, n_groups=cut, note=note)
    return section


def _alike(analysis: Analysis, groups: pd.DataFrame) -> pd.DataFrame:
    """Return the groups whose items are closer than the average pair.

    A tree must put every item somewhere, so it also joins some that are only unlike the rest.
    """
    distances = analysis.fit.distances

    def spread(items: Iterable[object]) -> float:
        places = distances.index.get_indexer(list(items))
        total = distances.to_numpy()[np.ix_(places, places)].sum()
        return total / (len(places) * (len(places) - 1)) if len(places) > 1 else np.inf

    return groups[groups["items"].map(spread) <= spread(distances.index)]


def _grouping(analysis: Analysis, alike: pd.DataFrame, alone: pd.Index) -> str:
    """Give the support as figures, since a verdict at some threshold would hang on the seed."""
    start = "The items fall best into" if len(alike) > 1 else "The clearest division leaves"
    start = "Cut as asked, the tree has" if analysis.options.cut else start
    start, support = f"{start} {counted(len(alike), 'group')}", alike["support"].dropna()
    apart = f"{names(alone)} {'stand' if len(alone) > 1 else 'stands'} apart." * (len(alone) > 0)
    if alike.empty:
        return "No group of this cut holds items that are alike."
    if analysis.tables.n_items > _MOST_SPELLED_OUT:
        sizes = sorted(alike["size"], reverse=True)
        shown = joined(map(str, sizes)) if len(sizes) <= 6 else f"{sizes[-1]} to {sizes[0]}"
        shares = " to ".join(dict.fromkeys(f"{x:.0%}" for x in (support.min(), support.max())))
        firmness = f" They recur whole in {shares} of resampled panels."
        return f"{start}, of {shown} items.{firmness * (len(support) > 0)} {apart}".strip()
    parts = [
        names(items, _MOST_SPELLED_OUT) + f" ({share:.0%})" * (share >= 0)
        for items, share in zip(alike["items"], alike["support"], strict=True)
    ]
    key = "In brackets is how often a group recurs in resampled panels." * (len(support) > 0)
    return " ".join(filter(None, [f"{start}: {'; '.join(parts)}.", apart, key]))


def _plane(analysis: Analysis) -> list[int]:
    return [axis - 1 for axis in analysis.options.axes if axis <= analysis.fit.n_components]


def _poorly_shown(analysis: Analysis) -> pd.Index:
    fit = analysis.fit
    points = fit.solution.scores[:, _plane(analysis)]
    return fit.tables.items[poorly_shown(points, fit.inertia.to_numpy())]


def _limits_of_the_plane(analysis: Analysis, section: Section) -> None:
    fit, poor = analysis.fit, _poorly_shown(analysis)
    section.facts["poorly_shown"] = list(map(str, poor))
    if len(poor):
        which = "every item" if len(poor) == fit.tables.n_items else names(poor)
        section.say(
            f"The map shows less than half of what sets apart {which}.",
            "Judge such items by the tree, and not by their neighbours on the map.",
        )
    if pairs := _false_neighbours(analysis):
        text = f"Close on the map, yet as different as most items are: {'; '.join(pairs)}."
        section.say(text, style="caveat")
    if fit.negative_share >= 0.01:
        section.say(
            f"The distances are not quite Euclidean: {fit.negative_share:.1%} of the inertia is "
            "negative, and no map can show it."
        )


def _false_neighbours(analysis: Analysis) -> list[str]:
    """Name pairs among the closest fifth on the map whose true distance is a typical one."""
    fit, items = analysis.fit, analysis.tables.items
    first, second = np.triu_indices(len(items), 1)
    points = fit.solution.scores[:, _plane(analysis)]
    # Both are squared: the map must show under half of the distance.
    on_map = np.square(points[first] - points[second]).sum(axis=1)
    true = fit.distances.to_numpy()[first, second]
    is_false = (on_map <= np.quantile(on_map, 0.2)) & (true > 0.85 * np.median(true))
    is_false &= true > np.quantile(true, 1 / 3)
    if analysis.tree is not None and analysis.n_real_axes != 0:
        groups = analysis.tree.cut().to_numpy()
        is_false &= (groups[first] != groups[second]) | (true > true.mean())
    found = np.flatnonzero(is_false & (true > 4 * on_map))
    texts, frame = [], analysis.tables.frame if analysis.tables.kind == "sorting" else None
    for pair in found[np.argsort(on_map[found], kind="stable")][:_MOST_FALSE_NEIGHBOURS]:
        texts.append(f"{name(items[first[pair]])} with {name(items[second[pair]])}")
        if frame is not None:
            piles = frame.iloc[[first[pair], second[pair]]].dropna(axis=1)
            texts[-1] += f" (together in {(piles.nunique() == 1).sum()} of {piles.shape[1]} sorts)"
    more = len(found) - len(texts)
    return texts + [f"and {counted(more, 'more pair')}"] * (more > 0)


def known_groups(analysis: Analysis) -> Section:
    section, known = Section(_TITLE), analysis.item_groups
    if known is None:
        return section
    boot = analysis.bootstrap
    means = pds.by_item_group(boot or analysis.fit, known)
    section.tables["item_group_scores"] = lambda: means.scores.assign(size=means.sizes)
    if boot is not None:
        section.tables["item_group_intervals"] = means.intervals
    columns = {"Item group": means.scores.index, "Items": means.sizes}
    for axis in _plane(analysis):
        columns[f"Mean on axis {axis + 1}"] = [f"{x:.3g}" for x in means.scores.iloc[:, axis]]
    numeric = list(columns)[1:]
    if analysis.tree is not None:
        cut = analysis.tree.cut(analysis.options.cut)
        together = pd.crosstab(known, cut).max(axis=1)
        columns["Most in one group of the tree"] = together[means.scores.index]
        numeric = list(columns)[1:]
    section.tabulate("Your groups of items", columns, numeric)
    return section
