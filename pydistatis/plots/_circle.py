"""The correlation circle."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from pydistatis._errors import InputError
from pydistatis.inference import VariablesResult
from pydistatis.plots._items import FEW_ITEMS, Pair, dots, map_axes, plane
from pydistatis.plots._labels import LabelChoice, Labels, chosen_labels
from pydistatis.plots.style import GREY, PALETTE, add_legend, figure_size, new_axes

_MOST_CROSSES = 24


def correlation_circle(
    variables: VariablesResult,
    ax: Axes | None = None,
    *,
    level: float | None = 0.95,
    axes: Pair = (1, 2),
    labels: LabelChoice = None,
) -> Axes:
    """Draw each variable's correlations with two axes. The nearer the circle, the better it fits.

    Shared attributes that are not shown to tell the items apart are grey.

    Parameters
    ----------
    variables : VariablesResult
        From `pydistatis.project_variables`.
    ax, axes
        As in `compromise_map`.
    level : float or None
        A cross shows the two intervals of each variable, if there are at most 24.
        None draws none.
    labels : bool, int or sequence, optional
        Name all variables, none, so many of the longest, or those listed. By default 40.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> variables = pds.project_variables(fit, {"male": [1, 1, 1, 0, 0, 0]}, rng=0)
    >>> pds.plots.correlation_circle(variables).texts[0].get_text()
    'male'
    """
    if not isinstance(variables, VariablesResult):
        raise InputError(
            f"Expected the result of project_variables(); got a {type(variables).__name__}."
        )
    names, points = variables.correlations.index, plane(variables.correlations.to_numpy(), axes)
    lengths = np.linalg.norm(points, axis=1)
    drawn = np.argsort(-lengths, kind="stable")[: np.count_nonzero(~np.isnan(lengths))]
    named = chosen_labels(FEW_ITEMS if labels is None else labels, names, "variable", drawn)
    is_few, test = len(drawn) <= FEW_ITEMS, variables.test
    differs = np.ones(len(names), bool) if test is None else test.variables["differ"].to_numpy()
    colors = np.where(differs, PALETTE[0], GREY)

    ax = new_axes(ax, figure_size(len(named)))
    map_axes(ax, variables.fit.explained, axes, "Correlation circle")
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=0.8))
    ax.set_aspect("equal", adjustable="box")
    ax.set(xlim=(-1.45, 1.45), ylim=(-1.15, 1.15), xticks=np.linspace(-1, 1, 5))
    rayed = drawn if is_few else named
    rays = list(np.stack([0 * points[rayed], points[rayed]], axis=1))
    ax.add_collection(LineCollection(rays, colors=colors[rayed], linewidths=0.9 if is_few else 0.4))
    dots(ax, points[drawn], c=colors[drawn], s=22 if is_few else 10, linewidths=0, zorder=3)

    if level is not None and len(drawn) <= _MOST_CROSSES:
        ends = variables.intervals(level).to_numpy().reshape(len(names), -1, 2).mT
        # One bar runs along each axis, through the point.
        bars = np.where(np.eye(2, dtype=bool)[:, None, None], plane(ends, axes), points[:, None])
        if not np.isnan(ends).all():
            crosses, tints = list(bars[:, drawn].reshape(-1, 2, 2)), np.tile(colors[drawn], 2)
            ax.add_collection(LineCollection(crosses, colors=tints, linewidths=2.2, alpha=0.18))
            ax.set_title(f"Correlation circle, with {level * 100:g}% intervals")
    if variables.caveat is not None:
        caveat = variables.caveat
        if test is not None and differs.any() and variables.intervals().isna().all(axis=None):
            caveat = "No intervals: the attributes differ, but the axes are not firm."
        ax.set_title("\n".join(["Correlation circle", *textwrap.wrap(caveat, 56)]))
    if not differs.all():
        styles = [{"color": color, "marker": "o"} for color in (PALETTE[0], GREY)]
        add_legend(ax, ["tells items apart", "not shown to"], styles)
    texts = [f"{x[1]} ({x[0]})" if names.nlevels == 2 else x for x in names[named]]
    Labels(ax, points[drawn[:500]]).add(points[named], texts)
    return ax
