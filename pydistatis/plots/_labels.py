"""Labels that keep clear of each other, however the figure is later sized."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from matplotlib.transforms import IdentityTransform

from pydistatis.core.linalg import Array
from pydistatis.plots.style import GREY, INK, plain_text, shown

_MOST_LABELS = 200
# In points. From the second ring on, a line leads from the label to its marker.
_RINGS = np.array([4.5, 11, 19, 29, 41, 56, 74, 96])
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])
_MARKER_RADIUS, _GAP = 3.0, 0.8


class Labels(Artist):
    """Places its labels each time the figure is drawn, when sizes are final.

    Earlier labels choose first. One that finds no free place is left out.
    """

    zorder = 4

    def __init__(self, ax: Axes, obstacles: Array | None = None) -> None:
        super().__init__()
        self.ax, self.points = ax, np.empty((0, 2)) if obstacles is None else obstacles
        self.texts: list[Annotation] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, points: Array, labels: Iterable[object], **style: Any) -> "Labels":
        texts = shown(labels)
        self.points = np.concatenate([self.points, points])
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
            note = self.ax.annotate(text, point, (0, 0), textcoords="offset points", **style)
            note.set_in_layout(False)
            self.texts.append(note)
        return self

    def draw(self, renderer: RendererBase) -> None:
        scale = float(renderer.points_to_pixels(1.0))  # type: ignore[arg-type]
        markers, frame = self.ax.transData.transform(self.points), self.ax.bbox.get_points()
        directions = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_RINGS), 1))
        reaches = scale * np.repeat(_RINGS, len(_ANGLES))[:, None] * directions
        sides = directions / np.abs(directions).max(axis=1, keepdims=True)
        # Obstacles are boxes, as centres and half sizes.
        centres, halves = markers, np.full(markers.shape, scale * _MARKER_RADIUS)
        leaders = []

        for text in self.texts:
            anchor = self.ax.transData.transform(text.xy)
            text.set_visible(True)
            half = np.divide(text.get_window_extent(renderer).size, 2) + scale * _GAP
            places = anchor + reaches + sides * half
            free = ((places - half >= frame[0]) & (places + half <= frame[1])).all(axis=1)
            apart = np.abs(places[:, None] - centres) >= half + halves
            free &= (apart[:, :, 0] | apart[:, :, 1]).all(axis=1)
            if not free.any() or not self.ax.bbox.contains(*anchor):
                text.set_visible(False)
                continue
            best = int(free.argmax())
            text.xyann = (places[best] - anchor) / scale
            centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])
            if best >= len(_ANGLES):
                leaders.append([anchor, anchor + reaches[best]])

        lines = LineCollection(leaders, colors=GREY, linewidths=0.5, transform=IdentityTransform())
        lines.set_figure(self.ax.figure)
        lines.draw(renderer)
