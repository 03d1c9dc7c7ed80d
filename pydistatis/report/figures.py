"""Drawing figures for files, each once, and on several cores where that is safe."""

import gc
import io
import multiprocessing
import os
import signal
import sys
import textwrap
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from pydistatis._errors import on_command_line
from pydistatis._options import FigureFormat
from pydistatis._threads import one_thread, serial_blas, thread_count
from pydistatis.plots.style import DPI, for_print, note_style, off_screen
from pydistatis.report._section import Chart, plain

# A forked worker finds its work here, so that no fit has to be pickled.
_jobs: list[tuple[Chart, FigureFormat]] = []


def drawn(draw: Callable[[], object], note: str = "") -> Figure:
    """Call a plot, and return its figure, which pyplot neither shows nor keeps."""
    with off_screen():
        figure: Figure = np.ravel(draw())[0].figure  # type: ignore[call-overload]
    # To place a title or a label, even an empty one, Matplotlib measures every tick's text again.
    for ax in figure.axes:
        if not ax.get_ylabel():
            ax.yaxis.set_label_coords(0, 0.5)
        if not ax.child_axes:
            ax.set_title(ax.get_title(), y=1, fontproperties=ax.title.get_fontproperties().copy())
    if note:
        figure.supxlabel(textwrap.fill(plain(note), 90), **note_style())
    return figure


def as_png(figure: Figure) -> bytes:
    """Return a figure at print resolution. savefig would draw it twice."""
    figure.set_dpi(DPI)
    canvas, buffer = FigureCanvasAgg(figure), io.BytesIO()
    canvas.draw()
    image = Image.frombytes("RGB", canvas.get_width_height(), canvas.buffer_rgba(), "raw", "RGBX")
    # Figures are mostly runs of one colour, and looking only for those is quickest.
    image.save(buffer, "png", compress_type=zlib.Z_RLE, dpi=(DPI, DPI))
    return buffer.getvalue()


def rendered(chart: Chart, figure_format: FigureFormat) -> tuple[bytes, bytes]:
    """Return a figure as the page holds it, and as its own file does."""
    figure = drawn(chart.draw, chart.note)
    png = as_png(figure)
    if figure_format == "png":
        return png, png
    figure.set_layout_engine(None)  # it is laid out already
    buffer = io.BytesIO()
    with for_print():
        figure.savefig(buffer, format=figure_format)
    return png, buffer.getvalue()


@contextmanager
def rendering(
    charts: Sequence[Chart], figure_format: FigureFormat
) -> Iterator[Iterator[tuple[bytes, bytes]]]:
    """Yield each chart as `rendered`, in order. Other processes may draw while the block runs.

    Only the command line forks, since it owns its process; and only on Linux, where that is safe.
    """
    n_workers = min(thread_count(), len(charts))
    if n_workers < 2 or not on_command_line.get() or sys.platform != "linux":
        yield (rendered(chart, figure_format) for chart in charts)
        return
    jobs = [(chart, figure_format) for chart in charts]
    pool = ProcessPoolExecutor(
        n_workers, multiprocessing.get_context("fork"), _start_worker, (jobs,)
    )
    try:
        yield pool.map(_render_job, range(len(jobs)))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(jobs: list[tuple[Chart, FigureFormat]]) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    _jobs[:] = jobs
    gc.freeze()  # a collection would copy every page of the parent's objects
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _render_job(number: int) -> tuple[bytes, bytes]:
    with one_thread(), serial_blas():
        return rendered(*_jobs[number])
