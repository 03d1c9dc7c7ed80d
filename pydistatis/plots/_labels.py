"""Labels that keep clear of each other, however the figure is later sized."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from matplotlib.transforms import IdentityTransform

from pydistatis._options import whole_number
from pydistatis.core.linalg import Array
from pydistatis.plots.style import GREY, INK, plain_text, shown
from pydistatis.tables.labels import selected

# All, none, so many, or those listed; None leaves the choice to the map.
LabelChoice: TypeAlias = bool | int | Iterable[Hashable] | None

_MOST_LABELS = 200
# In points. From the second ring on, a line leads from the label to its marker.
_RINGS = np.array([4.5, 11, 19, 29, 41, 56, 74, 96])
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])
_MARKER_RADIUS, _GAP = 3.0, 0.8


def chosen_labels(choice: LabelChoice, names: pd.Index, what: str, order: Array) -> Array:
    """Return the positions of the names to write, from those in `order`, the first served first."""
    if isinstance(choice, bool | np.bool_):
        return order if choice else order[:0]
    if isinstance(choice, Real):
        return order[: whole_number("labels", choice, least=0)]
    return order[np.isin(order, selected(names, choice, what))]


class _Label(Annotation):
    """A label that remembers what the user did to it, as against what `Labels` did."""

    is_wanted, offset = True, (0.0, 0.0)

    def set_visible(self, b: bool) -> None:
        self.is_wanted = b
        super().set_visible(b)

    def set_placed(self, is_placed: bool) -> None:
        super().set_visible(is_placed)


class Labels(Artist):
    """Places its labels each time the figure is drawn, when sizes are final.

    Earlier labels choose first. One that finds no free place is left out. One that the user hid,
    removed or moved stays so.
    """

    zorder = 4

    def __init__(self, ax: Axes, obstacles: Array) -> None:
        super().__init__()
        self.ax, self.points, self.radii = ax, np.empty((0, 2)), np.empty(0)
        self.texts: list[_Label] = []
        self.avoid(obstacles).set_in_layout(False)
        ax.add_artist(self)

    def avoid(self, points: Array, radius: float = _MARKER_RADIUS) -> Self:
        """Keep the labels off the markers at these points."""
        points = points[~np.isnan(points).any(axis=1)]
        self.points = np.concatenate([self.points, points])
        self.radii = np.append(self.radii, np.full(len(points), radius))
        return self

    def add(self, points: Array, labels: Iterable[object], **style: Any) -> Self:
        texts = shown(labels)
        size = 9 if len(texts) <= 30 else 7.5 if len(texts) <= 60 else 6.5
        style = {
            "color": INK,
            "ha": "center",
            "va": "center",
            "zorder": 5,
            **plain_text(size),
            **style,
        }
        style["bbox"] = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.4}
        for point, text in zip(points[:_MOST_LABELS], texts, strict=False):
            note = _Label(text, tuple(point), (0, 0), textcoords="offset points", **style)
            note.set(in_layout=False, clip_on=False)
            self.ax.add_artist(note)
            self.texts.append(note)
        return self

    def draw(self, renderer: RendererBase) -> None:
        scale = float(renderer.points_to_pixels(1.0))  # type: ignore[arg-type]
        markers, frame = self.ax.transData.transform(self.points), self.ax.bbox.get_points()
        directions = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_RINGS), 1))
        reaches = scale * np.repeat(_RINGS, len(_ANGLES))[:, None] * directions
        sides = directions / np.abs(directions).max(axis=1, keepdims=True)
        # Obstacles are boxes, as centres and half sizes.
        centres, halves = markers, np.repeat(scale * self.radii[:, None], 2, axis=1)
        leaders = []

        for text in self.texts:
            if not text.is_wanted or text.axes is None:
                continue
            text.set_placed(True)
            if tuple(text.xyann) != text.offset:
                continue
            anchor = self.ax.transData.transform(text.xy)
            half = np.divide(text.get_window_extent(renderer).size, 2) + scale * _GAP
            places = anchor + reaches + sides * half
            free = ((places - half >= frame[0]) & (places + half <= frame[1])).all(axis=1)
            apart = np.abs(places[:, None] - centres) >= half + halves
            free &= (apart[:, :, 0] | apart[:, :, 1]).all(axis=1)
            if not free.any() or not self.ax.bbox.contains(*anchor):
                text.set_placed(False)
                continue
            best = int(free.argmax())
            text.xyann = text.offset = tuple((places[best] - anchor) / scale)
            centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])
            if best >= len(_ANGLES):
                leaders.append([anchor, anchor + reaches[best]])

        lines = LineCollection(leaders, colors=GREY, linewidths=0.5, transform=IdentityTransform())
        lines.set_figure(self.ax.figure)
        lines.draw(renderer)
