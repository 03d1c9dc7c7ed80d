"""Colours, text and axes that all figures share."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_rgba_array
from matplotlib.lines import Line2D

from pydistatis._errors import InputError, quote
from pydistatis._shipped import shipped
from pydistatis.core.linalg import Array
from pydistatis.tables.labels import Labelling, group_codes

# Okabe and Ito's colour-blind-safe set, with Tol's wine and indigo for its faint yellow.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#332288")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
INK, GREY = "#222222", "#999999"

_LONGEST_LABEL = 32
_EAST_ASIAN_FONTS = {"Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Microsoft YaHei"}


def figure_size(n_labels: int) -> tuple[float, float]:
    """Return a size in inches with room for this many labels."""
    return (6.4, 5.2) if n_labels <= 40 else (9.5, 8.0)


def new_axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@cache
def _fallback_fonts() -> list[str]:
    return sorted(_EAST_ASIAN_FONTS.intersection(font_manager.get_font_names()))


def plain_text(size: float) -> dict[str, Any]:
    """Return the text properties under which a user's label is never read as a formula."""
    family = [*rcParams["font.family"], *_fallback_fonts()]
    return {"parse_math": False, "usetex": False, "fontsize": size, "fontfamily": family}


def shown(labels: Iterable[object]) -> list[str]:
    """Return labels on one line each, without the middle of very long ones."""
    texts = ["".join(filter(str.isprintable, " ".join(str(label).split()))) for label in labels]
    half = _LONGEST_LABEL // 2
    return [
        text if len(text) <= 2 * half else f"{text[: half - 1]}…{text[-half:]}" for text in texts
    ]


@cache
def _r_colors() -> dict[str, str]:
    lines = (shipped("data") / "r_colors.csv").read_text("utf-8").split()
    return dict(line.split(",") for line in lines) | {"transparent": "none"}


def _known_color(color: Any) -> Any:
    """Return a colour that Matplotlib knows as it is, and one of R's, as "darkorchid4", in hex."""
    if is_color_like(color):
        return color
    if (name := str(color).lower().replace(" ", "")) not in _r_colors():
        raise InputError(f"{quote(color)} is not a colour of Matplotlib or of R.")
    return _r_colors()[name]


def item_colors(items: pd.Index, chosen: Labelling | None = None) -> Array:
    """Return each item's colour. It follows the label, not the order of the data."""
    if chosen is not None:
        codes, colors = group_codes(chosen, items, "colors")
        return to_rgba_array(list(map(_known_color, colors)))[codes]
    ranks = np.array([str(item) for item in items]).argsort().argsort()
    return to_rgba_array(PALETTE)[ranks % len(PALETTE)]


def series_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of a table or group; no two of the first 56 share both."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[index % len(MARKERS)]}


def add_legend(ax: Axes, labels: Sequence[object] | pd.Index, **style: Any) -> None:
    """Name tables or groups beside the axes, where the names cover nothing."""
    if len(labels) > 24:
        return
    handles = [Line2D([], [], linestyle="", **series_style(k) | style) for k in range(len(labels))]
    legend = ax.legend(
        handles,
        ["."] * len(labels),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        handletextpad=0.1,
        fontsize=8,
    )
    for text, label in zip(legend.get_texts(), shown(labels), strict=True):
        text.set(text=label, **plain_text(8))
