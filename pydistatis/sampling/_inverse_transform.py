"""The sampler."""

import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis._errors import InputError
from pydistatis._options import whole_number
from pydistatis._random import Rng, generator
from pydistatis._threads import slices, threaded_sum
from pydistatis.sampling._adapters import DistributionLike, as_distribution
from pydistatis.sampling._chunks import CHUNK, THREADED_FROM, Floats, allocate, in_turn
from pydistatis.sampling._distribution import LEAST_UNIFORM, Distribution

# Long enough that two threads seldom fault on the same huge page of the output.
_STRETCH = 2**19
_reserving = threading.Lock()


def _transform(distribution: Distribution, u: Floats, part: NDArray[Any]) -> None:
    # Counting has a third of the overhead of a reduction, which matters for small samples.
    if np.count_nonzero(zeros := u == 0):
        u[zeros] = LEAST_UNIFORM
    if (draws := distribution._ppf(u)) is not part:
        part[...] = draws
    if part.dtype == float and np.count_nonzero(finite := np.isfinite(part)) < len(part):
        raise InputError(
            f"{distribution!r} gave the draw {part[~finite][0]}. Its quantile function must be "
            "finite between 0 and 1; check its parameters."
        )


def _leapfrog(out: NDArray[Any], bits: Any, fill: Callable[[Any, NDArray[Any]], None]) -> None:
    """Fill `out` from copies of a bit generator, each moved on to its own stretch of the stream."""
    with _reserving:
        start = bits.state
        # Moving on drops a saved half word, which drawing doubles would have left alone.
        bits.state = start | {"state": bits.advance(len(out)).state["state"]}

    def work(stretch: slice) -> None:
        own = type(bits)(0)
        own.state = start
        fill(np.random.Generator(own.advance(stretch.start)), out[stretch])

    threaded_sum(work, slices(len(out), min(_STRETCH, max(len(out) // 8 + 1, 2 * CHUNK))))


def inverse_transform(
    distribution: DistributionLike, size: int | tuple[int, ...], rng: Rng = None
) -> NDArray[Any]:
    """Draw a sample by applying a quantile function to uniforms.

    The draws are ``distribution.ppf(rng.random(size))`` whatever the number of threads, except
    that a uniform of exactly 0 counts as 2**-54.

    Parameters
    ----------
    distribution : Distribution, SciPy distribution or callable
        A callable is a quantile function.
    size : int or tuple of int
    rng : int, numpy.random.Generator or RRandom, optional
        Whatever `numpy.random.default_rng` takes, or an `RRandom` for R's uniforms.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from pydistatis import sampling
    >>> sampling.inverse_transform(sampling.Logistic(), 3, rng=0).round(3)
    array([ 0.562, -0.996, -3.153])
    """
    distribution = as_distribution(distribution)
    sizes = size if isinstance(size, tuple | list) else [size]
    shape = [whole_number("size", n, 0) for n in sizes]
    out, threads = allocate(math.prod(shape), distribution._dtype), distribution._thread_safe

    def fill(source: np.random.Generator, stretch: NDArray[Any]) -> None:
        with np.errstate(all="ignore"):
            for start in range(0, len(stretch), CHUNK):
                part = stretch[start : start + CHUNK]
                scratch = part if part.dtype == float else np.empty(len(part))
                _transform(distribution, source.random(out=scratch), part)

    if runif := getattr(rng, "runif", None):
        in_turn(out, runif, partial(_transform, distribution), threads=threads)
    elif not threads or len(out) < THREADED_FROM:
        fill(generator(rng), out)
    elif type((source := generator(rng)).bit_generator) in (np.random.PCG64, np.random.PCG64DXSM):
        _leapfrog(out, source.bit_generator, fill)
    else:
        in_turn(out, source.random, partial(_transform, distribution))
    return out.reshape(shape)
