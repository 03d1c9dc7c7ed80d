"""Colours, text and axes that all figures share."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox, TextArea

from pydistatis._errors import InputError, quote
from pydistatis._options import one_of
from pydistatis._output import staged_files
from pydistatis._shipped import shipped
from pydistatis.core.linalg import Array

# Okabe and Ito's colour-blind-safe set, with Tol's wine and indigo for its faint yellow.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#332288")
# For more than eight groups: as far apart as so many can be, and all dark enough on white.
MANY_COLORS = (
    *PALETTE,
    *("#7A9A01", "#8C564B", "#E7298A", "#00CED1", "#9B30FF", "#005F3C", "#FA8072", "#606060"),
    *("#D4C400", "#C00000", "#9999E0", "#66D066"),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
INK, GREY = "#222222", "#999999"
DPI = 300

_is_off_screen = ContextVar("is_off_screen", default=False)
_LONGEST_LABEL, _LEGEND_ROWS = 32, 24
# Linux's, macOS's and Windows's. The Korean ones go last, since they draw some Chinese signs too.
_EAST_ASIAN_FONTS = (
    "Noto Sans CJK JP",
    *("Hiragino Sans", "Hiragino Sans GB", "Apple SD Gothic Neo"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)


def figure_size(n_labels: int) -> tuple[float, float]:
    """Return a size in inches with room for this many labels."""
    return (6.4, 5.2) if n_labels <= 40 else (9.5, 8.0)


@contextmanager
def off_screen() -> Iterator[None]:
    """Make new figures without pyplot, which would keep them and may open a window."""
    token = _is_off_screen.set(True)
    try:
        yield
    finally:
        _is_off_screen.reset(token)


def new_figure(size: tuple[float, float], has_panels: bool = False) -> Figure:
    if _is_off_screen.get():
        # Without a rectangle, the tight layout measures the text once. It cannot fit square panels.
        once = TightLayoutEngine(rect=None)  # type: ignore[arg-type]
        return Figure(size, DPI, layout="constrained" if has_panels else once)
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def new_axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    ax = new_figure(size).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def for_print() -> AbstractContextManager[None]:
    """Save text as text, and pixels at print resolution. Matplotlib would outline the letters."""
    return rc_context(
        {"svg.fonttype": "none", "pdf.fonttype": 42, "ps.fonttype": 42, "savefig.dpi": DPI}
    )


def save(figure: Figure | Axes, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Save a figure for print: with editable text in SVG and PDF, or as PNG at 300 dpi.

    Parameters
    ----------
    figure : matplotlib.figure.Figure, or Axes in one
    path : str or path
        Its suffix gives the format.
    overwrite : bool

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.plots.save(pds.plots.compromise_map(pds.distatis(pds.datasets.load_beers())), "map.svg")
    """
    whole, suffix = figure.figure.figure, Path(path).suffix[1:]
    suffix = one_of("The file's suffix", suffix, sorted(whole.canvas.get_supported_filetypes()))
    with staged_files([Path(path)], overwrite) as (staged,), for_print():
        whole.savefig(staged, format=suffix)


def note_style() -> dict[str, Any]:
    return {"color": "#555555", "fontstyle": "italic", **plain_text(8.5)}


def add_note(ax: Axes, text: str) -> None:
    """Write a caveat under the axis, so that it goes wherever the figure does."""
    place: dict[str, Any] = {"xycoords": ax.xaxis.label, "boxcoords": "offset points"}
    area = TextArea(text, textprops=note_style())
    ax.add_artist(
        AnnotationBbox(
            area,
            (0.5, 0),
            (0, -3),
            box_alignment=(0.5, 1),
            frameon=False,
            pad=0,
            annotation_clip=False,
            **place,
        )
    )


@cache
def _fallback_fonts() -> list[str]:
    installed = font_manager.get_font_names()
    return [name for name in _EAST_ASIAN_FONTS if name in installed]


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


def chosen_colors(colors: Array | Sequence[object] | str) -> Array:
    """Return one colour, or several, as rows of red, green, blue and opacity."""
    return to_rgba_array(list(map(_known_color, [colors] if isinstance(colors, str) else colors)))


def distinct_colors(count: int) -> Array:
    """Return a colour for each of some groups; past 20 they repeat."""
    return chosen_colors(MANY_COLORS)[np.arange(count) % len(MANY_COLORS)]


def series_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of a table or group; no two of the first 56 share both."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[index % len(MARKERS)]}


def add_legend(
    ax: Axes, labels: Sequence[object] | pd.Index, styles: Sequence[dict[str, Any]] | None = None
) -> None:
    """Name tables or groups beside the axes, where the names cover nothing.

    They follow any that an earlier call named. `styles` are by default those of `series_style`.
    """
    if not 0 < len(labels) <= 2 * _LEGEND_ROWS:
        return
    styles = styles or [series_style(k) for k in range(len(labels))]
    handles, texts = [Line2D([], [], linestyle="", **style) for style in styles], shown(labels)
    if (earlier := ax.get_legend()) is not None and earlier.get_gid() == "groups":
        handles = [*earlier.legend_handles, Line2D([], [], linestyle=""), *handles]  # type: ignore[list-item]
        texts = [*(text.get_text() for text in earlier.get_texts()), "", *texts]
    legend = ax.legend(
        handles,
        ["."] * len(texts),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=-(-len(texts) // _LEGEND_ROWS),
        frameon=False,
        handletextpad=0.1,
        columnspacing=0.5,
        fontsize=8,
    )
    legend.set_gid("groups")
    for text, label in zip(legend.get_texts(), texts, strict=True):
        text.set(text=label, **plain_text(8))
