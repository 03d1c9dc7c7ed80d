"""Drawing figures for files."""

import io
from collections.abc import Callable

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from pydistatis.plots.style import figure_size

DPI = 150


def drawn(draw: Callable[..., object], n_labels: int = 0, height: float = 0) -> Figure:
    """Draw on a figure of its own, which pyplot neither shows nor keeps."""
    width, usual = figure_size(n_labels)
    figure = Figure((width, height or usual), DPI, layout="constrained")
    draw(ax=figure.add_subplot())
    return figure


def as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    # savefig would draw the figure twice.
    figure.set_dpi(DPI)
    FigureCanvasAgg(figure).print_png(buffer, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()
