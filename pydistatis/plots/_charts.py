"""Bar charts and heat maps."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.image import PcolorImage
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pydistatis._options import one_of, whole_number
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference import table_groups
from pydistatis.plots.style import (
    GREY,
    INK,
    PALETTE,
    add_legend,
    new_axes,
    plain_text,
    series_style,
    shown,
)
from pydistatis.tables.labels import Labelling, group_codes
from pydistatis.tables.wording import noun_of

_MOST_TICKS, _MOST_HEAT_ROWS = 40, 500


def weights(
    fit: DistatisResult, ax: Axes | None = None, *, groups: Labelling | None = None
) -> Axes:
    """Draw the tables' weights in order, beside the weight that all would have if equal.

    Parameters
    ----------
    fit : DistatisResult
    ax : matplotlib.axes.Axes, optional
    groups : sequence, dict or Series, optional
        Each table's group; by default the fit's own groups.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> len(pds.plots.weights(pds.distatis(pds.datasets.load_faces())).patches)
    4
    """
    check_fit(fit)
    values = fit.weights.to_numpy()
    order, few = np.argsort(-values, kind="stable"), len(values) <= _MOST_TICKS
    groups = fit.groups if groups is None else groups
    codes, names = (0 * order, None) if groups is None else table_groups(fit, groups, None)
    ax = new_axes(ax, (6.4, 4.2 + (_overhang(fit.tables.names) if few else 0)))
    ranks = np.arange(1, len(values) + 1)
    colors = np.take(PALETTE, codes[order], mode="wrap")
    if few:
        ax.bar(ranks, values[order], color=colors)
        _name_ticks(ax.xaxis, fit.tables.names[order], first=1)
    else:
        ax.scatter(ranks, values[order], 8, colors, linewidths=0, rasterized=len(values) > 5000)
        ax.set_xlabel(f"{noun_of(fit.tables).title()}s, from the largest weight to the smallest")
    if names is not None:
        add_legend(ax, names, [series_style(k) | {"marker": "o"} for k in range(len(names))])
    ax.axhline(1 / len(values), color=INK, linewidth=0.8, linestyle="--")
    ax.set(ylabel="Weight (dashed: equal weights)", title="Weights", ylim=(0, 1.08 * values.max()))
    return ax


def scree(
    fit: DistatisResult,
    ax: Axes | None = None,
    *,
    of: Literal["compromise", "tables"] = "compromise",
    n_axes: int = 20,
) -> Axes:
    """Draw each axis's share of the inertia. The axes that the fit keeps are coloured.

    Parameters
    ----------
    fit : DistatisResult
    ax : matplotlib.axes.Axes, optional
    of : {"compromise", "tables"}
        The map of the items, or the table map.
    n_axes : int
        The most axes to show.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> len(pds.plots.scree(pds.distatis(pds.datasets.load_faces())).patches)
    5
    """
    check_fit(fit)
    n_axes = whole_number("n_axes", n_axes)
    if one_of("of", of, ("compromise", "tables")) == "tables":
        shares, kept = fit.table_map(n_axes, tolerance=1e-3)[1].to_numpy(), 1
    else:
        positive = fit.spectrum[fit.spectrum > 0].to_numpy()
        shares, kept = positive[:n_axes] / positive.sum(), fit.n_components
    ax = new_axes(ax, (6.4, 3.6))
    numbers = np.arange(1, len(shares) + 1)
    ax.bar(numbers, shares, color=np.where(numbers <= kept, PALETTE[0], GREY))
    ax.xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Axis", ylabel="Share of the inertia", title=f"Scree of the {of.lower()}")
    ax.set_xlim(0.4, len(shares) + 0.6)
    return ax


def rv_heatmap(
    fit: DistatisResult, ax: Axes | None = None, *, groups: Labelling | None = None
) -> Axes:
    """Draw the tables' similarities, by group and then by weight.

    Of more than 500 tables, an even selection is shown. Pairs that never met are grey.

    Parameters
    ----------
    fit, ax, groups
        As in `weights`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.plots.rv_heatmap(pds.distatis(pds.datasets.load_faces())).images[0].get_size()
    (4, 4)
    """
    check_fit(fit)
    chosen, own_groups, note = _ordered_tables(fit, groups)
    matrix = fit.solution.similarity.among(chosen)
    extra = _overhang(fit.tables.names[chosen])
    ax = new_axes(ax, (6.4 + extra, 5.4 + extra))
    _heat(ax, matrix, "RV coefficient" if fit.similarity == "rv" else "Inner product")
    for axis in (ax.xaxis, ax.yaxis):
        _name_cells(axis, fit.tables.names[chosen], own_groups)
    ax.set(xlabel=note, aspect="equal")
    ax.set_title(f"Similarity between {noun_of(fit.tables)}s")
    return ax


def residuals(
    fit: DistatisResult,
    ax: Axes | None = None,
    *,
    groups: Labelling | None = None,
    item_groups: Labelling | None = None,
) -> Axes:
    """Draw ``fit.residuals``: which table departs from the compromise, about which item.

    Parameters
    ----------
    fit, ax, groups
        As in `weights`.
    item_groups : sequence, dict or Series, optional
        Each item's group, by which the rows are ordered and named.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.plots.residuals(pds.distatis(pds.datasets.load_faces())).images[0].get_size()
    (6, 4)
    """
    check_fit(fit)
    chosen, own_groups, note = _ordered_tables(fit, groups)
    rows, row_groups = np.arange(fit.tables.n_items), None
    if item_groups is not None:
        codes, labels = group_codes(item_groups, fit.tables.items, "item_groups")
        rows = np.argsort(codes, kind="stable")
        row_groups = labels[codes[rows]]
    size = 6.4 + _overhang(fit.tables.items), 5.4 + _overhang(fit.tables.names[chosen])
    ax = new_axes(ax, size)
    values = fit.residuals.to_numpy()[np.ix_(chosen, rows)].T
    _heat(ax, values, f"Unexplained share of the {noun_of(fit.tables)}'s view")
    _name_cells(ax.xaxis, fit.tables.names[chosen], own_groups)
    _name_cells(ax.yaxis, fit.tables.items[rows], row_groups)
    ax.set(title="Who disagrees, about what", xlabel=note)
    return ax


def _ordered_tables(
    fit: DistatisResult, groups: Labelling | None
) -> tuple[Array, pd.Index | None, str]:
    """Return the tables to draw, in order; each one's group; and that order in words."""
    codes, labels, note = np.zeros(fit.tables.n_tables, int), None, "by weight"
    if groups is not None or fit.groups is not None:
        (codes, labels), note = table_groups(fit, groups, None), "by group, then by weight"
    order, which = np.lexsort([-fit.weights.to_numpy(), codes]), f"{noun_of(fit.tables)}s"
    if len(order) > _MOST_HEAT_ROWS:
        order = order[np.linspace(0, len(order) - 1, _MOST_HEAT_ROWS // 2).astype(int)]
        which = f"{len(order)} of {fit.tables.n_tables:,} {which}"
    return order, None if labels is None else labels[codes[order]], f"{which.capitalize()}, {note}"


def _name_cells(axis: Axis, names: pd.Index, groups: pd.Index | None) -> None:
    """Name a heat map's rows or columns, and divide and name their groups, which are in runs."""
    if groups is None or groups.nunique() > _MOST_TICKS:
        _name_ticks(axis, names)
        return
    ax, is_across = axis.axes, axis is axis.axes.xaxis
    edges = np.append(np.flatnonzero(~groups.duplicated()), len(groups)) - 0.5
    for edge in edges[1:-1]:
        (ax.axvline if is_across else ax.axhline)(edge, color="white", linewidth=1.5)
    texts = shown(groups.unique())
    if len(names) <= _MOST_TICKS:
        _name_ticks(axis, names)
        axis = ax.secondary_xaxis("top").xaxis if is_across else ax.secondary_yaxis("right").yaxis
        axis.axes.spines[:].set_visible(False)
    is_crowded = (np.diff(edges) / len(groups) * 50 < [len(text) + 1 for text in texts]).any()
    style: dict[str, Any] = plain_text(8 if len(texts) <= 12 else 6.5) | {"fontweight": "bold"}
    axis.set_ticks(
        (edges[1:] + edges[:-1]) / 2, texts, rotation=90 * (is_across and is_crowded), **style
    )
    axis.set_tick_params(length=0)


def _heat(ax: Axes, values: Array, label: str) -> None:
    known = values[~np.isnan(values)]
    largest = float(np.abs(known).max(initial=0)) or 1.0
    signed = known.min(initial=0) < -0.01 * largest
    colors = colormaps["RdBu_r" if signed else "viridis"].with_extremes(bad="#dddddd")
    # imshow would colour every pixel. This colours the cells, and then enlarges them.
    down, across = (np.arange(size + 1) - 0.5 for size in values.shape)
    image = ax.add_image(PcolorImage(ax, across, down, values, cmap=colors))
    image.set(clim=(-largest * signed, largest), extent=(*across[[0, -1]], *down[[-1, 0]]))
    ax.figure.colorbar(image, ax=ax, label=label, shrink=0.8)
    ax.spines[:].set_visible(False)


def _overhang(labels: pd.Index) -> float:
    """Return the inches that long names would otherwise take from the plot."""
    return 0.065 * max(max(map(len, shown(labels))) - 12, 0)


def _name_ticks(axis: Axis, labels: pd.Index, first: int = 0) -> None:
    """Name every position, or as many evenly spaced ones as can be read."""
    places = np.arange(0, len(labels), 1 if len(labels) <= _MOST_TICKS else -(-len(labels) // 25))
    texts = shown(labels[places])
    upright = axis is axis.axes.xaxis and len(texts) * (2 + max(map(len, texts))) > 60
    style = plain_text(8 if len(texts) <= 20 else 6.5)
    axis.set_ticks(places + first, texts, rotation=90 * upright, **style)
