"""The map of the tables, with their groups or a covariate."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pydistatis._errors import InputError, option
from pydistatis._options import fraction
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit import MAP_TOLERANCE, DistatisResult, check_fit
from pydistatis.fit.frames import axis_positions
from pydistatis.inference import table_groups, table_values
from pydistatis.plots._items import Pair, add_ellipse, dots, map_axes, plane, region_style
from pydistatis.plots._labels import LabelChoice, Labels, chosen_labels
from pydistatis.plots.style import (
    INK,
    PALETTE,
    add_legend,
    figure_size,
    new_axes,
    plain_text,
    series_style,
    shown,
)
from pydistatis.tables.labels import Labelling, group_codes
from pydistatis.tables.wording import noun_of


def table_map(
    fit: DistatisResult,
    ax: Axes | None = None,
    *,
    groups: Labelling | None = None,
    covariate: Labelling | None = None,
    level: float | None = 0.95,
    clusters: Labelling | None = None,
    axes: Pair = (1, 2),
    labels: LabelChoice = None,
) -> Axes:
    """Draw the tables by their similarities. The further right, the more a table agrees.

    Parameters
    ----------
    fit, ax, axes
        As in `compromise_map`.
    groups : sequence, dict or Series, optional
        Each table's group, or each person's by label; by default the fit's own groups.
    covariate : sequence, dict or Series, optional
        A number for each table or person, drawn as a colour scale in place of any groups.
    level : float or None
        Each group's mean gets an outlined marker and, from four people on, a confidence ellipse at
        this level. None draws neither.
    clusters : sequence, dict or Series, optional
        The person behind each table; by default ``fit.tables.clusters``. A person counts once in
        a group's mean.
    labels : bool, int or sequence, optional
        Name all tables, none, so many of those furthest from the rest, or those listed. By
        default all are named, but of more than 40 only 12.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.plots.table_map(pds.distatis(pds.datasets.load_faces())).get_ylabel()
    'Axis 2 (20.0% of the inertia)'
    """
    check_fit(fit)
    if groups is not None and covariate is not None:
        raise InputError(f"Colour can show {option('groups')} or {option('covariate')}, not both.")
    wanted = max(axis_positions(axes, max(fit.tables.n_tables, 2))) + 1
    scores, explained = fit.table_map(wanted, tolerance=MAP_TOLERANCE)
    points = plane(scores.to_numpy(), axes)
    title = f"{noun_of(fit.tables).title()} map"
    ax = map_axes(new_axes(ax, figure_size(0)), explained, axes, title)
    many = len(points) > 40
    look: dict[str, Any] = {
        "s": 12 if many else 30,
        "alpha": 0.6 if many else 1,
        "linewidths": 0,
        "zorder": 3,
        "rasterized": len(points) > 5000,
    }
    if covariate is not None:
        look |= {"c": table_values(fit, covariate, clusters), "cmap": "viridis", "alpha": 1}
        scale = ax.figure.colorbar(dots(ax, points, **look), ax=ax, shrink=0.7)
        if (name := getattr(covariate, "name", None)) is not None:
            scale.set_label(shown([name])[0], **plain_text(10))
    elif groups is None and fit.groups is None:
        dots(ax, points, color=PALETTE[0], **look)
    else:
        codes, names = table_groups(fit, groups, clusters)
        for k in range(len(names)):
            dots(ax, points[codes == k], **series_style(k), **look)
        add_legend(ax, names)
        if level is not None:
            _draw_means(ax, fit, points, codes, clusters, fraction("level", level))
    offsets = ratio(points - np.median(points, axis=0), points.std(axis=0))
    remote = np.argsort(-np.linalg.norm(offsets, axis=1))
    named = chosen_labels(
        (12 if many else True) if labels is None else labels, scores.index, "table", remote
    )
    Labels(ax, points[remote[:500]]).add(points[named], scores.index[named])
    return ax


def _draw_means(
    ax: Axes,
    fit: DistatisResult,
    points: Array,
    codes: Array,
    clusters: Labelling | None,
    level: float,
) -> None:
    """Mark the mean of each group's people, inside Hotelling's confidence ellipse."""
    from scipy.special import fdtri

    clusters, names = fit.tables.clusters if clusters is None else clusters, fit.tables.names
    people = group_codes(names if clusters is None else clusters, names, "clusters")[0]
    for k in range(codes.max() + 1):
        members = (codes == k) & fit.solution.tables.usable
        own, sizes = np.unique(people[members], return_inverse=True, return_counts=True)[1:]
        if (count := len(sizes)) < 2:
            continue
        places = np.column_stack([np.bincount(own, x) / sizes for x in points[members].T])
        mean = places.mean(axis=0)
        size = 70 if len(points) <= 100 else 24
        dots(ax, mean[None], s=size, edgecolors=INK, linewidths=0.9, zorder=4, **series_style(k))
        # Three people leave one degree of freedom, and an ellipse that would dwarf the map.
        if count > 3:
            variances, directions = np.linalg.eigh(np.cov(places.T) / count)
            squared_radius = 2 * (count - 1) / (count - 2) * fdtri(2, count - 2, level)
            height, width = 2 * np.sqrt(np.maximum(variances, 0) * squared_radius)
            angle = np.degrees(np.arctan2(directions[1, 1], directions[0, 1]))
            add_ellipse(
                ax,
                [*mean, width, height, angle],
                **region_style(series_style(k)["color"], False),
                zorder=3.5,
            )
    if ax.patches:
        ax.set_title(f"{ax.get_title()}, with {level * 100:g}% ellipses of the group means")
    ax.autoscale_view()
