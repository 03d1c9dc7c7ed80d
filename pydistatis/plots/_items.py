"""What all maps share: their axes, and how the items and their groups look."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Ellipse

from pydistatis._errors import InputError
from pydistatis._options import one_of
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult
from pydistatis.fit.frames import axis_positions, poorly_shown
from pydistatis.plots._labels import LabelChoice, Labels, chosen_labels
from pydistatis.plots.style import (
    INK,
    MARKERS,
    PALETTE,
    add_legend,
    add_note,
    chosen_colors,
    distinct_colors,
    figure_size,
    new_axes,
)
from pydistatis.tables.labels import Labelling, group_codes

Pair: TypeAlias = tuple[int, int]
Shown: TypeAlias = Literal["items", "means", "both"]

# More items than this get smaller marks, and give way to their groups' means.
FEW_ITEMS = 40


class Items:
    """A map's options for its items, checked. Without groups or `colors`, all have `plain`."""

    mean_size = 64

    def __init__(
        self,
        items: pd.Index,
        colors: Labelling | None = None,
        item_groups: Labelling | None = None,
        labels: LabelChoice = None,
        show: Shown | None = None,
        plain: Array | str = PALETTE[0],
    ) -> None:
        self.items, self.codes, self.groups = items, np.zeros(len(items), int), items[:0]
        if item_groups is not None:
            self.codes, self.groups = group_codes(item_groups, items, "item_groups")
        if show is None:
            show = (
                "items" if item_groups is None else "both" if len(items) <= FEW_ITEMS else "means"
            )
        whose = one_of("show", show, ("items", "means", "both"))
        if whose != "items" and item_groups is None:
            raise InputError(f'show="{whose}" needs item_groups, whose means it draws.')
        self.shows_items, self.shows_means = whose != "means", whose != "items"
        self.labels = self.shows_items if labels is None else labels
        self.names_means = labels is not False

        if colors is None and item_groups is None:
            self.colors = np.broadcast_to(chosen_colors(plain), (len(items), 4))
        elif colors is None:
            self.colors = distinct_colors(len(self.groups))[self.codes]
        else:
            self.colors = self._given(colors)
        # A group has the colour of its first item.
        self.group_colors = self.colors[np.unique(self.codes, return_index=True)[1]]
        # Past the colour-blind-safe colours, the markers help to tell the groups apart.
        self.markers = MARKERS if len(self.groups) > len(PALETTE) else MARKERS[:1]

    def _given(self, colors: Labelling) -> Array:
        if isinstance(colors, str):
            return np.broadcast_to(chosen_colors(colors), (len(self.items), 4))
        if isinstance(colors, Mapping | pd.Series):
            keys = pd.Index(list(colors.keys()), tupleize_cols=False)
            is_by_group = self.groups.isin(keys).any() and not self.items.isin(keys).all()
            is_by_group &= len(keys) != len(self.items) or self.groups.isin(keys).all()
        else:
            colors = list(colors)
            is_by_group = 0 < len(self.groups) == len(colors) < len(self.items)
        owners = self.groups.set_names("item group") if is_by_group else self.items
        codes, given = group_codes(colors, owners, "colors")
        return chosen_colors(list(given))[codes[self.codes] if is_by_group else codes]

    def grouping(self) -> pd.Index:
        """Return each item's group."""
        return self.groups[self.codes]

    def draw(self, ax: Axes, points: Array, rows: Array | slice = slice(None)) -> Labels:
        """Mark and name the items, or those in `rows`, and their groups' means."""
        codes, labels = self.codes[rows], Labels(ax, points[:0] if self.labels is False else points)
        size = 42 if len(points) <= FEW_ITEMS else 26
        style: dict[str, Any] = {"s": size, "edgecolors": "white", "linewidths": 0.6, "zorder": 4.5}
        if not self.shows_items:
            style |= {"s": 20, "alpha": 0.65, "linewidths": 0, "zorder": 1.5}
        self._mark(dots(ax, points, c=self.colors[rows], **style), codes)

        if self.shows_means:
            present = np.unique(codes)
            means = np.array([points[codes == code].mean(axis=0) for code in present])
            style = {"s": self.mean_size, "edgecolors": INK, "linewidths": 1.0, "zorder": 4.6}
            self._mark(dots(ax, means, c=self.group_colors[present], **style), present)
            labels.avoid(means, radius=4.5)
            for code, mean in zip(present, means, strict=True):
                if self.names_means:
                    # Darkened, so that the palest colours can be read.
                    look = {"color": 0.65 * self.group_colors[code, :3], "fontweight": "bold"}
                    labels.add(mean[None], self.groups[[code]], **look)
        # Items far from the origin shape the axes, so they are named first.
        order = np.argsort(-np.linalg.norm(points, axis=1), kind="stable")
        places = np.arange(len(self.items))[rows]
        named = order[
            np.isin(places[order], chosen_labels(self.labels, self.items, "item", places[order]))
        ]
        return labels.add(points[named], self.items[places[named]])

    def add_legend(self, ax: Axes) -> None:
        """Name the groups beside the axes."""
        styles = [
            {"color": color, "marker": self.markers[k % len(self.markers)]}
            for k, color in enumerate(self.group_colors[: len(self.groups)])
        ]
        add_legend(ax, self.groups, styles)

    def draw_map(
        self, fit: DistatisResult, ax: Axes | None, axes: Pair, title: str
    ) -> tuple[Axes, Labels]:
        """Draw a fit's items on two of its axes."""
        points = plane(fit.solution.scores, axes)
        ax = map_axes(new_axes(ax, figure_size(len(points))), fit.explained, axes, title)
        self.add_legend(ax)
        return ax, self.draw(ax, points)

    def mark_poorly_shown(self, ax: Axes, fit: DistatisResult, axes: Pair) -> None:
        """Hollow out the items that lie mostly outside the plane, whose neighbours mean little."""
        points = plane(fit.solution.scores, axes)
        if (is_poor := poorly_shown(points, fit.inertia.to_numpy())).any():
            size = 14 if len(points) <= FEW_ITEMS else 8
            size, level = (size, 4.55) if self.shows_items else (4, 1.55)
            dots(ax, points[is_poor], s=size, c="white", linewidths=0, zorder=level, gid="hollow")
            add_note(ax, "Hollow: this plane shows less than half of what sets the item apart.")

    def _mark(self, marks: PathCollection, codes: Array) -> None:
        if len(self.markers) > 1:
            shapes = [MarkerStyle(marker) for marker in self.markers]
            paths = [shape.get_path().transformed(shape.get_transform()) for shape in shapes]
            marks.set_paths([paths[code % len(paths)] for code in codes])


def dots(ax: Axes, points: Array, **style: Any) -> PathCollection:
    return ax.scatter(points[:, 0], points[:, 1], **style)


def plane(scores: Array, axes: Pair) -> Array:
    """Return the two chosen columns; a second axis that does not exist is all zero."""
    if scores.shape[-1] == 1:
        scores = np.concatenate([scores, 0 * scores], axis=-1)
    return scores[..., axis_positions(axes, scores.shape[-1])]


def map_axes(ax: Axes, explained: pd.Series, axes: Pair, title: str) -> Axes:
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


def add_ellipse(ax: Axes, ellipse: Iterable[float], **style: Any) -> None:
    x, y, width, height, angle = ellipse
    # The bounding square gives the limits, far faster than tracing the curve.
    turn = np.radians(angle)
    reach = np.hypot(
        [np.cos(turn) * width, np.sin(turn) * width],
        [np.sin(turn) * height, np.cos(turn) * height],
    )
    ax.update_datalim([(x, y) - reach / 2, (x, y) + reach / 2])
    ax.add_artist(Ellipse((x, y), width, height, angle=angle, **style))


def region_style(color: Any, is_crowded: bool) -> dict[str, Any]:
    """Return the look of an ellipse or hull, which among many is only a faint outline."""
    return {
        "edgecolor": (color, 0.45 if is_crowded else 1),
        "facecolor": (color, 0 if is_crowded else 0.12),
        "linewidth": 0.5 if is_crowded else 0.9,
    }
