"""Inner products of all pairs of symmetric matrices, from bands of their upper triangles."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pydistatis._threads import slices, thread_count, threaded_sum
from pydistatis.core.linalg import Array

_STRIP = 112


def gram_from_panels(read: Callable[[slice], Array], count: int, n: int) -> Array:
    """Add up over bands; `read` returns a new array of some rows of all tables, diagonal onward."""

    def packed(rows: slice) -> Array:
        panel = read(rows)
        # Cells right of the band's own square stand for their mirror images too, so the sum is
        # doubled at the end. The square holds its own mirror images, so its products are halved.
        panel[:, :, : rows.stop - rows.start] *= 0.5**0.5
        return panel.reshape(count, -1)

    def product(rows: slice) -> Array:
        flat = packed(rows)
        return flat @ flat.T

    # With many tables, a tables x tables matrix for each thread would outweigh the input.
    if count > n * n / 8:
        gram = np.zeros((count, count))
        for rows in _bands(n, n * n // 6):
            _add_upper_product(gram, packed(rows))
        threaded_sum(partial(_mirror, gram), slices(count, _STRIP))
        return gram
    cells = min(n * n // (10 * thread_count()), max(2**19 // count, 4 * count))
    gram = threaded_sum(product, _bands(n, cells))
    gram *= 2
    return gram


def _bands(n: int, cells: int) -> list[slice]:
    """Cut the upper triangle into bands of rows, each of about `cells` cells."""
    bands, top = [], 0
    while top < n:
        bands.append(slice(top, min(n, top + max(1, cells // (n - top)))))
        top = bands[-1].stop
    return bands


def _add_upper_product(gram: Array, flat: Array) -> None:
    def add(strip: slice) -> None:
        for first in range(strip.start, len(flat), 4 * _STRIP):
            columns = slice(first, first + 4 * _STRIP)
            gram[strip, columns] += flat[strip] @ flat[columns].T

    threaded_sum(add, slices(len(flat), _STRIP))


def _mirror(gram: Array, strip: slice) -> None:
    gram[strip, strip.start :] *= 2
    gram[strip.stop :, strip] = gram[strip, strip.stop :].T
