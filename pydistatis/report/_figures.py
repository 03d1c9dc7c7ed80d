"""The figures of a report."""

import io
from collections.abc import Callable
from functools import partial

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from pydistatis import plots
from pydistatis.plots.style import figure_size
from pydistatis.report._analysis import Analysis

DPI = 150


def figures(analysis: Analysis) -> dict[str, Figure]:
    """Draw every figure that the analysis allows, under the name of its file."""
    fit, groups, n = analysis.fit, analysis.groups, analysis.fit.tables.n_items
    recipes: dict[str, tuple[Callable[..., object], tuple[float, float]]] = {
        "compromise_map": (partial(plots.compromise_map, fit), figure_size(n)),
        "scree": (partial(plots.scree, fit), (6.4, 3.6)),
    }
    if fit.tables.n_tables > 1:
        recipes["weights"] = partial(plots.weights, fit, groups=groups), (6.4, 4.2)
        recipes["residuals"] = partial(plots.residuals, fit, groups=groups), (6.4, 5.4)
        recipes["partial_scores"] = (
            partial(plots.partial_scores, fit, groups=groups),
            figure_size(n),
        )
    if analysis.has_table_map:
        recipes["table_map"] = partial(plots.table_map, fit, groups=groups), figure_size(0)
        recipes["rv_heatmap"] = partial(plots.rv_heatmap, fit, groups=groups), (6.4, 5.4)
    if analysis.boot is not None and fit.n_components > 1:
        recipes["bootstrap_map"] = partial(plots.bootstrap_map, analysis.boot), figure_size(n)
    if analysis.words is not None:
        size = figure_size(n + min(analysis.words.shape[1], 40))
        recipes["vocabulary"] = partial(plots.vocabulary, fit, analysis.words), size
    return {name: drawn(*recipe) for name, recipe in recipes.items()}


def drawn(draw: Callable[..., object], size: tuple[float, float]) -> Figure:
    """Draw on a figure of its own, which pyplot neither shows nor keeps."""
    figure = Figure(size, DPI, layout="constrained")
    draw(ax=figure.add_subplot())
    return figure


def as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    # savefig would draw the figure twice.
    figure.set_dpi(DPI)
    FigureCanvasAgg(figure).print_png(buffer, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()
