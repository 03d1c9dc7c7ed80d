"""Maps of the items, the tables and the words."""

import textwrap
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.patches import Ellipse, Polygon

from pydistatis._errors import InputError
from pydistatis._options import one_of, whole_number
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult, check_fit, project_words
from pydistatis.fit.frames import axis_positions
from pydistatis.inference import BootstrapResult, by_group
from pydistatis.plots._labels import Labels
from pydistatis.plots.style import (
    GREY,
    INK,
    PALETTE,
    add_legend,
    figure_size,
    item_colors,
    new_axes,
    series_style,
)
from pydistatis.tables import Data
from pydistatis.tables.labels import Labelling

Pair = tuple[int, int]


def compromise_map(
    fit: DistatisResult,
    ax: Axes | None = None,
    *,
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
) -> Axes:
    """Draw the items on two axes of the compromise.

    Parameters
    ----------
    fit : DistatisResult
    ax : matplotlib.axes.Axes, optional
    axes : pair of int
        Counted from 1. A fit with one axis is drawn along a line.
    colors : sequence, dict or Series, optional
        A colour for each item.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.plots.compromise_map(pds.distatis(pds.datasets.load_beers())).get_xlabel()
    'Axis 1 (28.8% of the inertia)'
    """
    check_fit(fit)
    return _draw_items(fit, ax, axes, colors, "Compromise map")[0]


def partial_scores(
    fit: DistatisResult,
    ax: Axes | None = None,
    *,
    groups: Labelling | None = None,
    color_by: Literal["table", "group", "item"] | None = None,
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
) -> Axes:
    """Draw where each table, or each group of tables, puts each item.

    Parameters
    ----------
    fit, ax, axes, colors
        As in `compromise_map`.
    groups : sequence, dict or Series, optional
        Each table's group; by default the fit's own groups.
    color_by : {"table", "group", "item"}, optional
        By default the tables or groups have the colours if there are at most eight.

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
    names, means, what = fit.tables.names, fit.partial_scores, "table"
    if groups is not None or fit.groups is not None:
        totals, means = by_group(fit, groups)
        names, what = totals.index, "group"
    partial = means.to_numpy().reshape(len(names), fit.tables.n_items, -1)
    if color_by is None:
        color_by = "table" if len(names) <= len(PALETTE) else "item"
    by_table = one_of("color_by", color_by, ("table", "group", "item")) != "item"
    if by_table and colors is None:
        colors = [INK] * fit.tables.n_items
    ax, _ = _draw_items(fit, ax, axes, colors, f"Partial scores by {what}")

    ends = _plane(partial, axes)
    count = np.count_nonzero(~np.isnan(ends[:, :, 0]))
    tints = np.tile(item_colors(fit.tables.items, colors), (len(names), 1, 1))
    dots: dict[str, Any] = {"linewidths": 0, "zorder": 2, "rasterized": count > 5000}
    dots["s"], dots["alpha"] = (
        (16, 0.85) if count <= 300 else (6, 0.5) if count <= 5000 else (2, 0.2)
    )
    if by_table:
        for k, own in enumerate(ends):
            tints[k] = _dots(ax, own, **series_style(k), **dots).get_facecolor()
        add_legend(ax, names)
    else:
        # A cloud of a million dots looks no different from an even share of them.
        step = 1 + count // 50_000
        _dots(ax, ends[::step].reshape(-1, 2), c=tints[::step].reshape(-1, 4), **dots)
    if count <= 600:
        starts = np.broadcast_to(_plane(fit.solution.scores, axes), ends.shape)
        rays = list(np.stack([starts, ends], axis=2).reshape(-1, 2, 2))
        lines = LineCollection(
            rays, colors=tints.reshape(-1, 4), linewidths=0.7, alpha=0.45, zorder=1
        )
        ax.add_collection(lines, autolim=False)
    return ax


def bootstrap_map(
    boot: BootstrapResult,
    ax: Axes | None = None,
    *,
    level: float = 0.95,
    shape: Literal["ellipse", "hull"] = "ellipse",
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
) -> Axes:
    """Draw each item with its confidence region, or say in the title why there are none.

    Parameters
    ----------
    boot : BootstrapResult
    ax, axes, colors
        As in `compromise_map`.
    level : float
    shape : {"ellipse", "hull"}
        A hull wraps the share `level` of the replicates that lie nearest their centre.
        It shows their shape, but is not widened as an ellipse is, so it covers less often.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> boot = pds.bootstrap(pds.distatis(pds.datasets.load_beers()), 200, rng=0)
    >>> len(pds.plots.bootstrap_map(boot, shape="hull").patches)
    8
    """
    if not isinstance(boot, BootstrapResult):
        raise InputError(f"Expected the result of bootstrap(); got a {type(boot).__name__}.")
    shape, ellipses = one_of("shape", shape, ("ellipse", "hull")), boot.ellipses(level, axes)
    if not boot.has_regions:
        return _draw_items(boot.fit, ax, axes, colors, textwrap.fill(str(boot.caveat), 56))[0]
    title = f"{level * 100:g}% {shape}s, {boot.method} bootstrap"
    if boot.caveat:
        title += "\n(as in DistatisR: too small)"
    ax, _ = _draw_items(boot.fit, ax, axes, colors, title)
    tints, clouds = item_colors(boot.fit.tables.items, colors), _plane(boot.scores, axes)
    for i, ellipse in enumerate(ellipses.to_numpy()):
        style: dict[str, Any] = {
            "edgecolor": tints[i],
            "linewidth": 0.9 if len(tints) <= 40 else 0.5,
        }
        style["facecolor"] = (tints[i], 0.12 if len(tints) <= 40 else 0.04)
        if shape == "hull":
            ax.add_patch(Polygon(_hull(clouds[:, i], level), **style))
        else:
            _add_ellipse(ax, ellipse, **style)
    ax.autoscale_view()
    return ax


def vocabulary(
    fit: DistatisResult,
    counts: Data,
    ax: Axes | None = None,
    *,
    n_words: int = 40,
    stretch: bool = False,
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
) -> Axes:
    """Draw the most used words among the items that they describe.

    Parameters
    ----------
    fit, ax, axes, colors
        As in `compromise_map`.
    counts, stretch
        As in `pydistatis.project_words`.
    n_words : int

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd, pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> counts = pd.DataFrame({"male": [1, 1, 1, 0, 0, 0]}, index=fit.scores.index)
    >>> pds.plots.vocabulary(fit, counts).texts[-1].get_text()
    'male'
    """
    check_fit(fit)
    words = project_words(fit, counts, stretch=stretch)
    totals = pd.DataFrame(counts).astype(float).sum()
    order = np.argsort(-totals[totals > 0].to_numpy(), kind="stable")
    words = words.iloc[order[: whole_number("n_words", n_words)]]
    ax = new_axes(ax, figure_size(len(words) + fit.tables.n_items))
    ax, labels = _draw_items(fit, ax, axes, colors, "Vocabulary")
    points = _plane(words.to_numpy(), axes)
    _dots(ax, points, s=10, marker="x", linewidths=0.7, color=GREY)
    labels.add(points, words.index, color="#555555", fontstyle="italic")
    return ax


def _add_ellipse(ax: Axes, ellipse: Iterable[float], **style: Any) -> None:
    x, y, width, height, angle = ellipse
    # The bounding square gives the limits, far faster than tracing the curve.
    turn = np.radians(angle)
    reach = np.hypot(
        [np.cos(turn) * width, np.sin(turn) * width],
        [np.sin(turn) * height, np.cos(turn) * height],
    )
    ax.update_datalim([(x, y) - reach / 2, (x, y) + reach / 2])
    ax.add_artist(Ellipse((x, y), width, height, angle=angle, **style))


def _dots(ax: Axes, points: Array, **style: Any) -> PathCollection:
    return ax.scatter(points[:, 0], points[:, 1], **style)


def _plane(scores: Array, axes: Pair) -> Array:
    """Return the two chosen columns; a second axis that does not exist is all zero."""
    if scores.shape[-1] == 1:
        scores = np.concatenate([scores, 0 * scores], axis=-1)
    return scores[..., axis_positions(axes, scores.shape[-1])]


def _map_axes(ax: Axes, explained: pd.Series, axes: Pair, title: str) -> Axes:
    for axis, number in zip((ax.xaxis, ax.yaxis), axes, strict=True):
        if number <= len(explained):
            axis.set_label_text(f"Axis {number} ({explained.iloc[number - 1]:.1%} of the inertia)")
        else:
            axis.set_ticks([])
    for line in (ax.axhline, ax.axvline):
        line(0, color="#cccccc", linewidth=0.7, zorder=0)
    ax.update_datalim([(0, 0)])
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.1)
    ax.set_title(title)
    return ax


def _draw_items(
    fit: DistatisResult, ax: Axes | None, axes: Pair, colors: Labelling | None, title: str
) -> tuple[Axes, Labels]:
    items, points = fit.tables.items, _plane(fit.solution.scores, axes)
    tints = item_colors(items, colors)
    ax = _map_axes(new_axes(ax, figure_size(len(items))), fit.explained, axes, title)
    size = 42 if len(items) <= 40 else 26
    _dots(ax, points, s=size, c=tints, edgecolors="white", linewidths=0.6, zorder=4.5)
    # Items far from the origin shape the axes, so they are named first.
    order = np.argsort(-np.linalg.norm(points, axis=1))
    return ax, Labels(ax).add(points[order], items[order])


def _hull(cloud: Array, level: float) -> Array:
    from scipy.spatial import ConvexHull, QhullError

    deviations = cloud - cloud.mean(axis=0)
    depth = np.vecdot(deviations @ np.linalg.pinv(deviations.T @ deviations), deviations)
    inner = cloud[depth <= np.quantile(depth, level)]
    try:
        return inner[ConvexHull(inner).vertices]
    except QhullError:  # the replicates lie on a line
        return inner
