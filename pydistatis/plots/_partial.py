"""Where each table, or each group of tables, puts the items or their groups' means."""

import textwrap
from collections.abc import Collection
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from pydistatis._errors import InputError
from pydistatis._options import one_of
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference import GroupRegions, by_group, by_item_group
from pydistatis.plots._items import Items, Pair, Shown, add_ellipse, dots, plane, region_style
from pydistatis.plots._labels import LabelChoice
from pydistatis.plots.style import (
    INK,
    MANY_COLORS,
    MARKERS,
    PALETTE,
    add_legend,
    chosen_colors,
    distinct_colors,
    series_style,
)
from pydistatis.tables.labels import Labelling
from pydistatis.tables.wording import noun_of

ColorBy: TypeAlias = Literal["table", "group", "item"]
# The circle is the items' own.
_TABLE_MARKERS = MARKERS[1:]


class _Layer(NamedTuple):
    """The items or their groups' means, with each table's or group's places and ellipses."""

    scores: pd.DataFrame
    partial: pd.DataFrame
    colors: Array
    ellipses: pd.DataFrame | None = None


def partial_scores(
    fit: DistatisResult,
    ax: Axes | None = None,
    *,
    groups: Labelling | None = None,
    color_by: ColorBy | None = None,
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
    item_groups: Labelling | None = None,
    labels: LabelChoice = None,
    show: Shown | None = None,
) -> Axes:
    """Draw where each table, or each group of tables, puts each item.

    Parameters
    ----------
    fit, ax, axes, colors, item_groups, labels, show
        As in `compromise_map`.
    groups : sequence, dict or Series, optional
        Each table's group; by default the fit's own groups.
    color_by : {"table", "group", "item"}, optional
        By default the tables or groups have the colours if there are at most eight, and the items
        have no groups. Otherwise up to six of them are told apart by their markers.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> pds.plots.partial_scores(fit, groups=pds.datasets.load_beer_assessors()).get_title()
    'Partial scores by group'
    """
    check_fit(fit)
    if groups is None and fit.groups is None:
        partial = fit.partial_scores
    else:
        groups = groups if groups is None or isinstance(groups, Collection) else list(groups)
        partial = by_group(fit, groups).partial_scores
    names = partial.index.unique(0)
    if color_by is None:
        color_by = "table" if len(names) <= len(PALETTE) and item_groups is None else "item"
    by_table = one_of("color_by", color_by, ("table", "group", "item")) != "item"
    plain = INK if by_table else _own_colors(fit.tables.items)
    items = Items(fit.tables.items, colors, item_groups, labels, show, plain)
    layers = [_Layer(fit.scores, partial, items.colors)] * items.shows_items
    if items.shows_means:
        means = by_item_group(fit, items.grouping(), groups)
        layers.append(_Layer(means.scores, means.partial_scores, items.group_colors))
    title = f"Partial scores by {noun_of(fit.tables) if names.name == 'table' else names.name}"
    return _draw(fit, ax, axes, items, layers, by_table, title)


def group_map(
    regions: GroupRegions,
    ax: Axes | None = None,
    *,
    level: float = 0.95,
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
    item_groups: Labelling | None = None,
    labels: LabelChoice = None,
    show: Shown | None = None,
) -> Axes:
    """Draw where each group of tables puts each item, with its confidence ellipse.

    Parameters
    ----------
    regions : GroupRegions
        From ``by_group(bootstrap(fit), groups)``.
    ax, axes, colors, item_groups, labels, show
        As in `compromise_map`.
    level : float

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> boot = pds.bootstrap(pds.distatis(pds.datasets.load_beers()), 200, rng=0)
    >>> len(pds.plots.group_map(pds.by_group(boot, pds.datasets.load_beer_assessors())).patches)
    16
    """
    if not isinstance(regions, GroupRegions):
        raise InputError(
            f"Expected by_group(bootstrap(fit), groups); got a {type(regions).__name__}."
        )
    fit = regions.boot.fit
    items, layers = Items(fit.tables.items, colors, item_groups, labels, show, INK), []
    if items.shows_items:
        ellipses = regions.ellipses(level, axes)
        layers.append(_Layer(fit.scores, regions.partial_scores, items.colors, ellipses))
    if items.shows_means:
        means = by_item_group(regions, items.grouping())
        ellipses = means.ellipses(level, axes)
        layers.append(_Layer(means.scores, means.partial_scores, items.group_colors, ellipses))
    title = f"{level * 100:g}% ellipses" if regions.bootstraps else "Partial scores"
    lines = [f"{title} by group", *textwrap.wrap(regions.caveat or "", 56)]
    by_table = item_groups is None or len(regions.weights) > len(_TABLE_MARKERS)
    ax = _draw(fit, ax, axes, items, layers, by_table, "")
    ax.set_title("\n".join(lines), parse_math=False, usetex=False)
    return ax


def _own_colors(items: pd.Index) -> Array | str:
    """Give each item a colour that follows its label, unless some would have to share one."""
    if len(items) > len(MANY_COLORS):
        return PALETTE[0]
    return distinct_colors(len(items))[np.array(list(map(str, items))).argsort().argsort()]


def _draw(
    fit: DistatisResult,
    ax: Axes | None,
    axes: Pair,
    items: Items,
    layers: list[_Layer],
    by_table: bool,
    title: str,
) -> Axes:
    names = layers[0].partial.index.unique(0)
    styles: list[dict[str, Any]] = []
    if by_table:
        styles = [series_style(k) for k in range(len(names))]
    elif len(names) <= len(_TABLE_MARKERS):
        styles = [{"color": INK, "marker": marker} for marker in _TABLE_MARKERS[: len(names)]]
    if styles:
        items.markers = MARKERS[:1]
    items.mean_size = 30
    ax, labels = items.draw_map(fit, ax, axes, title)
    add_legend(ax, names[: len(styles)], styles)

    for scores, partial, colors, ellipses in layers:
        ends = plane(partial.to_numpy().reshape(len(names), len(scores), -1), axes)
        if by_table:
            colors = chosen_colors([style["color"] for style in styles])[:, None]
        tints = np.broadcast_to(colors, (*ends.shape[:2], 4))
        count = int(np.sum(~np.isnan(ends[:, :, 0])))
        look: dict[str, Any] = {"linewidths": 0, "zorder": 2, "rasterized": count > 5000}
        look["s"], look["alpha"] = (
            (16, 0.85) if count <= 300 else (6, 0.5) if count <= 5000 else (2, 0.2)
        )
        if scores.index.name == "item_group" and count <= 300:
            look |= {"s": 26, "alpha": 1, "edgecolors": "white", "linewidths": 0.4, "zorder": 4.7}
            labels.avoid(ends.reshape(-1, 2))
        for style, own, tint in zip(styles, ends, tints, strict=False):
            dots(ax, own, c=tint, marker=style["marker"], **look)
        if not styles:
            # A cloud of a million dots looks no different from an even share of them.
            step = 1 + count // 50_000
            dots(ax, ends[::step].reshape(-1, 2), c=tints[::step].reshape(-1, 4), **look)
        if count <= 600:
            starts = np.broadcast_to(plane(scores.to_numpy(), axes), ends.shape)
            rays = list(np.stack([starts, ends], axis=2).reshape(-1, 2, 2))
            lines = LineCollection(
                rays, colors=tints.reshape(-1, 4), linewidths=0.7, alpha=0.45, zorder=1
            )
            ax.add_collection(lines, autolim=False)
        if ellipses is not None:
            for ellipse, tint in zip(ellipses.to_numpy(), tints.reshape(-1, 4), strict=True):
                if not np.isnan(ellipse).any():
                    add_ellipse(ax, ellipse, **region_style(tint, is_crowded=count > 60))
    ax.autoscale_view()
    return ax
