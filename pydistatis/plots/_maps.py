"""Maps of the items: alone, with their confidence regions, or among their words."""

import textwrap
from typing import Literal, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from pydistatis._errors import InputError
from pydistatis._options import one_of, whole_number
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult, check_fit, project_words
from pydistatis.inference import BootstrapResult, by_item_group
from pydistatis.plots._items import (
    FEW_ITEMS,
    Items,
    Pair,
    Shown,
    add_ellipse,
    dots,
    plane,
    region_style,
)
from pydistatis.plots._labels import LabelChoice
from pydistatis.plots.style import GREY, figure_size, new_axes
from pydistatis.tables import Data
from pydistatis.tables.labels import Labelling


def compromise_map(
    fit: DistatisResult,
    ax: Axes | None = None,
    *,
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
    item_groups: Labelling | None = None,
    labels: LabelChoice = None,
    show: Shown | None = None,
) -> Axes:
    """Draw the items on two axes of the compromise. Those that the plane shows badly are hollow.

    Parameters
    ----------
    fit : DistatisResult
    ax : matplotlib.axes.Axes, optional
    axes : pair of int
        Counted from 1. A fit with one axis is drawn along a line.
    colors : sequence, dict or Series, optional
        A colour for each item or item group, or one for all. By default only groups differ.
    item_groups : sequence, dict or Series, optional
        Each item's group, which gives it a colour and an entry in the legend.
    labels : bool, int or sequence, optional
        Name all items, none, so many of the outermost, or those listed. By default all are named,
        unless only the means are shown.
    show : {"items", "means", "both"}, optional
        Whether the items or their groups' means get the names, and in other maps the regions and
        partial scores. By default both do, but of more than 40 items in groups only the means.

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
    items = Items(fit.tables.items, colors, item_groups, labels, show)
    ax = items.draw_map(fit, ax, axes, "Compromise map")[0]
    items.mark_poorly_shown(ax, fit, axes)
    return ax


def bootstrap_map(
    boot: BootstrapResult,
    ax: Axes | None = None,
    *,
    level: float = 0.95,
    shape: Literal["ellipse", "hull"] = "ellipse",
    axes: Pair = (1, 2),
    colors: Labelling | None = None,
    item_groups: Labelling | None = None,
    labels: LabelChoice = None,
    show: Shown | None = None,
) -> Axes:
    """Draw each item with its confidence region, or say in the title why there are none.

    Parameters
    ----------
    boot : BootstrapResult
    ax, axes, colors, item_groups, labels, show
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
    shape, fit = one_of("shape", shape, ("ellipse", "hull")), boot.fit
    items = Items(fit.tables.items, colors, item_groups, labels, show)
    layers = [(boot, items.colors)] * items.shows_items
    if items.shows_means:
        means = by_item_group(boot, items.grouping()).regions
        layers.append((cast(BootstrapResult, means), items.group_colors))
    outlines = [own.ellipses(level, axes).to_numpy() for own, _ in layers]
    if not boot.has_regions:
        return items.draw_map(fit, ax, axes, textwrap.fill(str(boot.caveat), 56))[0]
    whose = "" if items.shows_items else " of the means"
    title = f"{level * 100:g}% {shape}s{whose}, {boot.method} bootstrap"
    if boot.caveat:
        title += "\n(as in DistatisR: too small)"
    ax, _ = items.draw_map(fit, ax, axes, title)
    for (own, tints), ellipses in zip(layers, outlines, strict=True):
        for i, ellipse in enumerate(ellipses):
            style = region_style(tints[i], is_crowded=len(tints) > FEW_ITEMS)
            if own is not boot:
                style |= {"linewidth": 1.6, "zorder": 2}
            if shape == "hull":
                ax.add_patch(Polygon(_hull(plane(own.scores[:, i], axes), level), **style))
            else:
                add_ellipse(ax, ellipse, **style)
    items.mark_poorly_shown(ax, fit, axes)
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
    item_groups: Labelling | None = None,
    labels: LabelChoice = None,
    show: Shown | None = None,
) -> Axes:
    """Draw the most used words among the items that they describe.

    Parameters
    ----------
    fit, ax, axes, colors, item_groups, labels, show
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
    items = Items(fit.tables.items, colors, item_groups, labels, show)
    ax, placer = items.draw_map(fit, ax, axes, "Vocabulary")
    points = plane(words.to_numpy(), axes)
    dots(ax, points, s=10, marker="x", linewidths=0.7, color=GREY)
    placer.avoid(points).add(points, words.index, color="#555555", fontstyle="italic")
    return ax


def _hull(cloud: Array, level: float) -> Array:
    from scipy.spatial import ConvexHull, QhullError

    deviations = cloud - cloud.mean(axis=0)
    depth = np.vecdot(deviations @ np.linalg.pinv(deviations.T @ deviations), deviations)
    inner = cloud[depth <= np.quantile(depth, level)]
    try:
        return inner[ConvexHull(inner).vertices]
    except QhullError:  # the replicates lie on a line
        return inner
