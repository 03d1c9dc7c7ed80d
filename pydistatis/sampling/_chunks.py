"""Filling a large array piece by piece, across threads."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pydistatis._options import require_memory
from pydistatis._threads import slices, threaded_sum

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Small enough to stay in cache, large enough that a NumPy call outlasts a hand-over of the GIL.
CHUNK = 2**16
# Below this many values, starting threads costs more than they save.
THREADED_FROM = 2**18


def allocate(count: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return an empty array for `count` draws, or refuse if it cannot fit."""
    require_memory(np.dtype(dtype).itemsize * min(count, 10**30), f"A sample of {count:,} values")
    return np.empty(count, dtype)


def in_turn(
    out: NDArray[Any],
    draw: Callable[[int], Any],
    finish: Callable[..., object],
    *parameters: Any,
    threads: bool = True,
) -> NDArray[Any]:
    """Fill `out` from a serial source: one thread draws while the others finish earlier pieces.

    `finish` gets the draws, their part of `out`, and the parameters, vectors cut to match.
    """
    pieces = slices(len(out), CHUNK)
    waiting, turn = iter(pieces), threading.Lock()

    def work(_: slice) -> None:
        with turn:
            part = out[piece := next(waiting)]
            raw = draw(len(part))
        # Overflow and log(0) give the infinities that they should; the callers judge those.
        with np.errstate(all="ignore"):
            finish(raw, part, *(p[piece] if p.ndim else p for p in parameters))

    threaded_sum(work, pieces, threads and len(out) >= THREADED_FROM)
    return out


def shift_and_scale(values: Floats, location: Any, scale: Any) -> Floats:
    """Compute location + scale * values in place, skipping the steps that change nothing."""
    if isinstance(scale, np.ndarray) or scale != 1:
        values *= scale
    if isinstance(location, np.ndarray) or location != 0:
        values += location
    return values


def looked_up(items: NDArray[Any], indices: Integers) -> NDArray[Any]:
    """Return `items[indices]`, written over the indices if the items are numbers of their size."""
    if type(items) is not np.ndarray or items.dtype not in (np.float64, np.int64):
        return items[indices]
    out = indices.view(items.dtype)
    for piece in slices(len(indices), CHUNK):
        out[piece] = items[indices[piece]]
    return out
