"""The `demo` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import pydistatis
from pydistatis._output import check_folder, staged_folder


def demo(
    out: Annotated[
        Path | None, typer.Option(help="The folder for the figures; by default a new one here.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
) -> None:
    """Analyse the published faces and beers, and draw two samples by inverse transform."""
    from pydistatis import datasets, plots, sampling
    from pydistatis.report.figures import as_png, drawn

    if out is None:
        out, number = Path("pydistatis-demo"), 1
        while out.exists() and not overwrite:
            number += 1
            out = Path(f"pydistatis-demo-{number}")
    check_folder(out, "faces_table_map.png", overwrite, ())

    figures = sampling.demo_figures()
    for name, tables in (("faces", datasets.load_faces()), ("beers", datasets.load_beers())):
        fit = pydistatis.distatis(tables)
        print(f"The {name}\n{fit}\n")
        for plot in (plots.compromise_map, plots.table_map, plots.partial_scores):
            figures[f"{name}_{plot.__name__}"] = drawn(partial(plot, fit))
    with staged_folder(out, overwrite, job="demo") as staging:
        for name, figure in figures.items():
            (staging / f"{name}.png").write_bytes(as_png(figure))
    print(f"Saved {len(figures)} figures in {out}")
