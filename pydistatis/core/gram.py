"""Inner products of all pairs of symmetric matrices, from bands of their upper triangles."""

from collections.abc import Callable

import numpy as np

from pydistatis._threads import slices, thread_count, threaded_sum
from pydistatis.core.linalg import Array


def gram_from_panels(read: Callable[[slice], Array], count: int, n: int) -> Array:
    """Add up over bands; `read` returns a new array of some rows of all tables, diagonal onward."""

    def packed(rows: slice) -> Array:
        panel = read(rows)
        # Cells right of the band's own square stand for their mirror images too.
        panel[:, :, : rows.stop - rows.start] *= 0.5**0.5
        return panel.reshape(count, -1)

    def product(rows: slice) -> Array:
        flat = packed(rows)
        return flat @ flat.T

    # With many tables, a second tables x tables matrix would outweigh a copy of the cells.
    if count > n * n / 4:
        flat = np.concatenate([packed(rows) for rows in _bands(n, n * n // 10)], axis=1)
        flat *= 2**0.5
        return _symmetric_product(flat)
    cells = min(n * n // (10 * thread_count()), max(2**19 // count, 4 * count))
    gram: Array = threaded_sum(product, _bands(n, cells))
    gram *= 2
    return gram


def _bands(n: int, cells: int) -> list[slice]:
    """Cut the upper triangle into bands of rows, each of about `cells` cells."""
    bands, top = [], 0
    while top < n:
        bands.append(slice(top, min(n, top + max(1, cells // (n - top)))))
        top = bands[-1].stop
    return bands


def _symmetric_product(rows: Array) -> Array:
    product = np.empty((len(rows), len(rows)))

    def fill(band: slice) -> None:
        np.matmul(rows[band], rows[band.start :].T, out=product[band, band.start :])
        product[band.stop :, band] = product[band, band.stop :].T

    threaded_sum(fill, slices(len(rows), 128))
    return product
