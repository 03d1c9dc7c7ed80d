"""Filling a large array piece by piece, across threads."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pydistatis._options import require_memory
from pydistatis._threads import slices, threaded_sum

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Raw = TypeVar("Raw")

# Small enough to stay in cache, large enough that a NumPy call outlasts a hand-over of the GIL.
CHUNK = 2**16
# Below this many values, starting threads costs more than they save.
THREADED_FROM = 2**18


def allocate(count: int, dtype: type = np.float64) -> NDArray[Any]:
    """Return an empty array for `count` draws, or refuse if it cannot fit."""
    require_memory(8 * min(count, 10**30), f"A sample of {count:,} values")
    return np.empty(count, dtype)


def in_turn(
    out: NDArray[Any], draw: Callable[[int], Raw], finish: Callable[[Raw, NDArray[Any]], object]
) -> NDArray[Any]:
    """Fill `out` from a serial source: one thread draws while the others finish earlier pieces."""
    pieces = slices(len(out), CHUNK)
    waiting, turn = iter(pieces), threading.Lock()

    def work(_: slice) -> None:
        with turn:
            part = out[next(waiting)]
            raw = draw(len(part))
        finish(raw, part)

    threaded_sum(work, pieces, threads=len(out) >= THREADED_FROM)
    return out
