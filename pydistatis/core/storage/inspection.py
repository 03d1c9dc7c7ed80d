"""One pass that finds what is wrong with a stack, and fingerprints each table."""

from typing import NamedTuple

import numpy as np

from pydistatis.core.linalg import EPS, Array, probe, ratio
from pydistatis.core.storage.sources import Source


class Inspection(NamedTuple):
    """One entry for each table. Asymmetry and diagonal are relative to its largest cell."""

    fingerprints: Array
    magnitudes: Array
    asymmetry: Array
    diagonal: Array
    missing: Array
    infinite: Array
    is_suspect: bool


def inspect(source: Source, zero_diagonal: bool = False) -> Inspection:
    """Inspect every table; the diagonal only if it should be zero."""
    rows, suspects = source.sweep(lambda cells, _: _inspect(cells, zero_diagonal), (6,))
    return Inspection._make((*rows.T, suspects is not None))


def fingerprints(cells: Array) -> Array:
    """Return a number for each table that moves when any of its cells does."""
    vector = probe(cells.shape[-1])
    with np.errstate(all="ignore"):
        return (cells @ vector) @ vector


def _inspect(cells: Array, zero_diagonal: bool) -> tuple[Array, Array | None]:
    """Return the findings, and a count of one if the block needed a closer look."""
    vector = probe(cells.shape[-1])
    found = np.zeros((6, len(cells)))
    with np.errstate(all="ignore"):
        # Two products clear a sound table several times faster than comparing its cells.
        image = cells @ vector
        found[0], found[1] = image @ vector, np.abs(image).max(axis=1)
        sound = np.abs(image - vector @ cells).max(axis=1) <= 64 * EPS * found[1]
        diagonals = cells.diagonal(axis1=1, axis2=2)
        if sound.all() and found[1].max() < np.inf and not (zero_diagonal and diagonals.any()):
            return found.T, None

        if not np.isfinite(image).all():
            found[4], found[5] = np.isnan(cells).any(axis=(1, 2)), np.isinf(cells).any(axis=(1, 2))
        flat = cells.reshape(len(cells), -1)
        largest = np.fmax(np.fmax.reduce(flat, axis=1), -np.fmin.reduce(flat, axis=1))
        for k in np.flatnonzero(~sound | (found[5] > 0)):
            found[2, k] = ratio(np.fmax.reduce(cells[k] - cells[k].T, axis=None), largest[k])
        if zero_diagonal:
            found[3] = ratio(np.fmax.reduce(np.abs(diagonals), axis=1), largest)
    return found.T, np.ones(1)
