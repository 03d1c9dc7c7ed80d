"""Pictures of the item tree and of the segments."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from pydistatis._errors import InputError
from pydistatis._options import one_of
from pydistatis.core.linalg import Array
from pydistatis.core.trees import branch_members, cut
from pydistatis.inference import FIRM_SUPPORT, ItemTree, SegmentResult
from pydistatis.plots._charts import _heat
from pydistatis.plots._items import FEW_ITEMS, Items, Pair, Shown, plane
from pydistatis.plots._labels import LabelChoice
from pydistatis.plots.style import (
    GREY,
    INK,
    PALETTE,
    add_legend,
    new_axes,
    new_figure,
    plain_text,
    series_style,
    shown,
)
from pydistatis.tables.labels import Labelling
from pydistatis.tables.wording import noun_of

# In inches, and in points.
_ROW, _TALLEST = 0.125, 26
_SMALLEST_TEXT, _LARGEST_TEXT = 4.5, 9


def item_tree(tree: ItemTree, ax: Axes | None = None, *, n_groups: int | None = None) -> Axes:
    """Draw the tree of the items, with each branch's support and each group's pile names.

    Parameters
    ----------
    tree : ItemTree
    ax : matplotlib.axes.Axes, optional
    n_groups : int, optional
        The cut to colour; by default the suggested one.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> tree = pds.item_tree(pds.distatis(pds.datasets.load_beers()), rng=0)
    >>> len(pds.plots.item_tree(tree).get_yticklabels())
    8
    """
    _check(tree, ItemTree, "item_tree")
    groups, linkage = tree.cut(n_groups), tree.linkage
    # Groups take their colours from the top down, so that neighbours never share one.
    rows = groups.loc[tree.order].to_numpy()
    ranks = pd.Index(pd.unique(rows)).get_indexer(groups)
    ax = new_axes(ax, (7.5, min(max(3.6, 1.4 + _ROW * len(rows)), _TALLEST)))
    size, gaps = _draw_tree(ax, linkage, groups.index, ranks)

    if size >= _SMALLEST_TEXT and tree.caveat is None:
        for height, gap, share in zip(linkage[:-1, 2], gaps, tree.support, strict=False):
            firm = share >= FIRM_SUPPORT
            ax.annotate(
                f"{100 * share:.0f}",
                (height, gap),
                (-2, 0),
                textcoords="offset points",
                ha="right",
                va="center_baseline",
                fontsize=min(size, 8),
                color=INK if firm else "#777777",
                fontweight="bold" if firm else "normal",
            )
    for rank, (group, names) in enumerate(tree.groups(n_groups)["names"][pd.unique(rows)].items()):
        own, color = np.flatnonzero(rows == group), PALETTE[rank % len(PALETTE)]
        ax.axhspan(own[0] - 0.5, own[-1] + 0.5, color=color, alpha=0.07, linewidth=0)
        if names:
            text, style = "\n".join(shown(names[: len(own)])), plain_text(max(size, _SMALLEST_TEXT))
            place = ax.get_yaxis_transform()
            ax.text(1.01, own.mean(), text, transform=place, va="center", color=color, **style)
    note = "Numbers: the % of resamples that have the branch"
    if tree.caveat is not None:
        note = "How firm the branches are is not known"
    ax.set_xlabel(f"Height ({tree.method} linkage)" + f"\n{note}" * (size >= _SMALLEST_TEXT))
    ax.set_title(f"Tree of the items, cut into {groups.max()}")
    return ax


def item_heatmap(
    tree: ItemTree,
    ax: Axes | None = None,
    *,
    of: Literal["cooccurrence", "compromise"] | None = None,
    n_groups: int | None = None,
) -> Axes:
    """Draw how alike every two items are, in the tree's order, with a box round each group.

    Parameters
    ----------
    tree, ax, n_groups
        As in `item_tree`.
    of : {"cooccurrence", "compromise"}, optional
        By default co-occurrence for sorts. Pairs that nobody saw are grey, as the diagonal is.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> tree = pds.item_tree(pds.distatis(pds.datasets.load_beers()), rng=0)
    >>> pds.plots.item_heatmap(tree).get_title()
    'Co-occurrence'
    """
    _check(tree, ItemTree, "item_tree")
    fit, order, groups = tree.fit, tree.order, tree.cut(n_groups)
    if of is None:
        of = "cooccurrence" if fit.tables.kind == "sorting" else "compromise"
    if one_of("of", of, ("cooccurrence", "compromise")) == "compromise":
        frame, title, label = fit.compromise, "Compromise", "Cross-product (higher: more alike)"
    else:
        frame, title, label = fit.tables.cooccurrence(), "Co-occurrence", "Share who grouped them"
    side = min(max(5.4, 1.5 + 0.08 * len(order)), 12)
    ax = new_axes(ax, (side + 1, side))
    # The diagonal says nothing, and would take up the scale.
    _heat(ax, np.where(np.eye(len(order)), np.nan, frame.loc[order, order]), label)
    rows = groups.loc[order].to_numpy()
    _, firsts, counts = np.unique(rows, return_index=True, return_counts=True)
    for first, count in zip(firsts, counts, strict=True):
        corner, color = (first - 0.5, first - 0.5), INK if title == "Compromise" else "white"
        ax.add_patch(Rectangle(corner, count, count, fill=False, color=color, linewidth=1.5))
    size = _text_size(ax, len(order)) * (0.8 if len(order) <= FEW_ITEMS else 1.05)
    _name_rows(ax.yaxis, order, size)
    if len(order) <= FEW_ITEMS:
        _name_rows(ax.xaxis, order, size)
        ax.tick_params(axis="x", rotation=90)
    else:
        ax.set(xticks=[], xlabel="The same items, in the same order")
    ax.set(title=title, aspect="equal")
    return ax


def segment_tree(segments: SegmentResult, ax: Axes | None = None) -> Axes:
    """Draw the hierarchy of the tables. Markers show where consolidation left each one.

    Parameters
    ----------
    segments : SegmentResult
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> segments = pds.segment(pds.distatis(pds.datasets.load_beers()), 2)
    >>> len(pds.plots.segment_tree(segments).get_yticklabels())
    10
    """
    _check(segments, SegmentResult, "segment")
    leaves, linkage, count = segments.leaves, segments.linkage, segments.n_segments
    ax = new_axes(ax, (6.8, max(3.6, 1.4 + _ROW * len(leaves)) if len(leaves) <= 100 else 7))
    size, _ = _draw_tree(ax, linkage, leaves.index, cut(linkage, count))
    labels = leaves.to_numpy()[branch_members(linkage)[-1]]
    for number in np.unique(labels):
        rows = np.flatnonzero(labels == number)
        style = series_style(number - 1) if number else {"color": GREY, "marker": "X"}
        places = np.full(len(rows), ax.get_xlim()[0] / 2)
        ax.scatter(places, rows, max(0.7 * size, 2) ** 2, linewidths=0, zorder=3, **style)
    add_legend(ax, [f"Segment {number} ({n:,})" for number, n in segments.sizes.items()])
    aside = "\nGrey crosses: set aside" * (0 in labels)
    ax.set(
        xlabel=f"Agreement lost by the merge{aside}",
        title=f"Tree of the {noun_of(segments.fit.tables)}s",
    )
    return ax


def segment_maps(
    segments: SegmentResult,
    ax: Sequence[Axes] | None = None,
    *,
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
    item_groups: Labelling | None = None,
    labels: LabelChoice = None,
    show: Shown | None = None,
) -> list[Axes]:
    """Draw two axes of each segment, on one scale, turned to face as the whole panel's do.

    Parameters
    ----------
    segments : SegmentResult
    ax : sequence of matplotlib.axes.Axes, optional
        One for each segment.
    axes, colors, item_groups, labels, show
        As in `compromise_map`.

    Returns
    -------
    list of matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> len(pds.plots.segment_maps(pds.segment(pds.distatis(pds.datasets.load_beers()), 2)))
    2
    """
    _check(segments, SegmentResult, "segment")
    whole, count = segments.fit, segments.n_segments
    panels = _new_panels(count, whole.tables.n_items) if ax is None else list(np.ravel(ax))  # type: ignore[arg-type]
    if len(panels) != count:
        raise InputError(f"ax must hold one Axes for each of {count} segments; got {len(panels)}.")
    look, reach = Items(whole.tables.items, colors, item_groups, labels, show), 0.0
    look.add_legend(panels[-1])
    for number, fit in segments.fits.items():
        panel, items = panels[number - 1], whole.tables.items.get_indexer(fit.tables.items)
        # A small segment may have fewer axes than the panel.
        lacking = whole.n_components - fit.n_components
        points = plane(np.pad(fit.solution.scores, [(0, 0), (0, lacking)]), axes)
        left, _, right = np.linalg.svd(points.T @ plane(whole.solution.scores[items], axes))
        points = points @ left @ right
        reach = max(reach, 1.2 * np.abs(points).max())
        look.draw(panel, points, items)
        share = fit.explained[np.isin(np.arange(1, fit.n_components + 1), axes)].sum()
        panel.set_xlabel(f"Its axes {axes[0]} and {axes[1]}: {share:.0%} of the inertia")
    for (number, size), panel in zip(segments.sizes.items(), panels, strict=True):
        homogeneity = segments.homogeneity[number]
        fact = f"homogeneity {homogeneity:.0%}" if number in segments.fits else "too few to map"
        panel.set_title(f"Segment {number} (n = {size:,}), {fact}", fontsize=10)
        for line in (panel.axhline, panel.axvline):
            line(0, color="#cccccc", linewidth=0.7, zorder=0)
        limits = (-reach or -1, reach or 1)
        panel.set(xlim=limits, ylim=limits, xticks=[], yticks=[], aspect="equal")
    return panels


def _check(result: object, kind: type, maker: str) -> None:
    if not isinstance(result, kind):
        raise InputError(f"Expected the result of {maker}(); got a {type(result).__name__}.")


def _new_panels(count: int, n_items: int) -> list[Axes]:
    side, across = (3.8, 3) if n_items <= 30 else (7.0, 2)
    n_rows = -(-count // across)
    n_columns = -(-count // n_rows)
    figure = new_figure((side * n_columns, (side + 0.6) * n_rows + 0.3), has_panels=True)
    return [figure.add_subplot(n_rows, n_columns, k + 1) for k in range(count)]


def _draw_tree(ax: Axes, linkage: Array, names: pd.Index, groups: Array) -> tuple[float, Array]:
    """Draw a tree with its leaves on the left, and return the text size that its rows allow.

    Also return, for each merge, the gap between its two branches: no line crosses it, and no
    other merge has it, so a number there covers nothing.
    """
    members, n = branch_members(linkage), len(names)
    places, heights = list(members[-1].argsort().astype(float)), [0.0] * n + list(linkage[:, 2])
    brackets, colors, gaps = [], [], []
    for node, (upper, lower) in enumerate(linkage[:, :2].astype(int), n):
        places.append((places[upper] + places[lower]) / 2)
        gaps.append(places[members[upper][-1]] + 0.5)
        for child in (upper, lower):
            corner = (heights[node], places[child])
            brackets.append([(heights[child], places[child]), corner, (corner[0], places[node])])
            own = groups[members[node]]
            colors.append(PALETTE[own[0] % len(PALETTE)] if (own == own[0]).all() else GREY)
    ax.add_collection(LineCollection(brackets, colors=colors, linewidths=1.3 if n <= 100 else 0.6))
    top, size = max(heights) or 1, _text_size(ax, n)
    ax.set(xlim=(-0.05 * top, 1.03 * top), ylim=(n - 0.5, -0.5))
    ax.spines["left"].set_visible(False)
    _name_rows(ax.yaxis, names[members[-1]], size)
    return size, np.array(gaps)


def _text_size(ax: Axes, n_rows: int) -> float:
    """Return the size in points at which this many rows of text fit."""
    return min(_LARGEST_TEXT, float(72 * ax.bbox.height / ax.figure.dpi / n_rows))


def _name_rows(axis: Axis, names: pd.Index, size: float) -> None:
    """Name every row, or as many evenly spaced ones as can be read."""
    step = 1 if size >= _SMALLEST_TEXT else int(2 * _LARGEST_TEXT / size)
    style = plain_text(size if step == 1 else 7)
    axis.set_ticks(range(0, len(names), step), shown(names[::step]), **style)
    axis.set_tick_params(length=0)
