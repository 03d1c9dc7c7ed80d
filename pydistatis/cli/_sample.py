"""The `sample` command."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from pydistatis._errors import InputError
from pydistatis._options import one_of
from pydistatis._output import check_free, staged_files

if TYPE_CHECKING:
    import numpy as np

_FAMILIES = ("logistic", "cauchy", "exponential", "weibull", "gumbel", "laplace", "pareto")
_SHAPED = ("weibull", "pareto")
_DRAWS, _PICTURES = (".csv", ".txt", ".npy"), (".png", ".svg", ".pdf")
_LINES_AT_ONCE = 2**16


def sample(
    distribution: Annotated[str, typer.Argument(help=f"One of {', '.join(_FAMILIES)}.")],
    size: Annotated[int, typer.Option("--size", "-n", min=1, help="How many draws.")] = 1000,
    seed: Annotated[int | None, typer.Option(help="Makes the draws repeatable.")] = None,
    loc: Annotated[float, typer.Option(help="The location.")] = 0.0,
    scale: Annotated[float, typer.Option(help="The scale.")] = 1.0,
    shape: Annotated[float | None, typer.Option(help="The shape of weibull or pareto.")] = None,
    lower: Annotated[float | None, typer.Option(help="Truncate below this value.")] = None,
    upper: Annotated[float | None, typer.Option(help="Truncate above this value.")] = None,
    generator: Annotated[
        str, typer.Option(help="The source of the uniforms: numpy, or r for R's runif.")
    ] = "numpy",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the draws: .csv, .txt or .npy.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw their histogram: .png, .svg or .pdf.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
) -> None:
    """Draw a sample by inverse transform.

    The draws are printed, one a line, unless --output or --plot is given.
    """
    family = one_of("The distribution", distribution, _FAMILIES)
    from_r = one_of("--generator", generator, ("numpy", "r")) == "r"
    if (shape is None) == (family in _SHAPED):
        raise InputError(f"{family} {'needs' if shape is None else 'takes no'} --shape.")
    if seed is not None and seed < 0 and not from_r:
        raise InputError(f"--seed must be at least 0; got {seed}.")
    if output:
        one_of("The ending of --output (for a picture, use --plot)", output.suffix, _DRAWS)
    if plot:
        one_of("The ending of --plot", plot.suffix, _PICTURES)
    paths = [path for path in (output, plot) if path]
    check_free(paths, overwrite)

    import numpy as np

    from pydistatis import sampling

    shapes = {} if shape is None else {"shape": shape}
    law = getattr(sampling, family.title())(loc=loc, scale=scale, **shapes)
    if lower is not None or upper is not None:
        law = law.truncate(
            -math.inf if lower is None else lower, math.inf if upper is None else upper
        )
    rng = sampling.RRandom(seed) if from_r else np.random.default_rng(seed)
    draws = sampling.inverse_transform(law, size, rng)
    if not paths:
        _write_lines(draws, sys.stdout)
        return

    with staged_files(paths, overwrite) as staged:
        if output:
            _save(draws, staged[0], header=family)
        if plot:
            figure = sampling.comparison_figure(draws, law, rng)
            figure.savefig(staged[-1], dpi=150)
    print(f"Wrote {' and '.join(map(str, paths))}")


def _write_lines(draws: "np.ndarray", stream: TextIO) -> None:
    for start in range(0, len(draws), _LINES_AT_ONCE):
        stream.write("\n".join(map(repr, draws[start : start + _LINES_AT_ONCE].tolist())) + "\n")


def _save(draws: "np.ndarray", path: Path, header: str) -> None:
    import numpy as np

    if path.suffix.lower() == ".npy":
        with path.open("wb") as binary:
            np.save(binary, draws)
        return
    with path.open("w", encoding="ascii") as text:
        if path.suffix.lower() == ".csv":
            print(header, file=text)
        _write_lines(draws, text)
