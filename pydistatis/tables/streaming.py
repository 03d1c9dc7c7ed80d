"""Matrices that stay on disk: changing them as they pass, and gathering them in one file."""

import tempfile
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array
from pydistatis.core.storage.sources import ArraySource, OnDemand, SequenceSource, Source
from pydistatis.tables._matrices import Matrices
from pydistatis.tables.labels import all_items, positions


def with_diagonal(matrices: Matrices, value: float) -> Matrices:
    """Return the matrices with this value on their diagonals. A streamed study stays on disk."""
    if not isinstance(value, int | float | np.number) or not np.isfinite(value):
        raise InputError(f"{option('diagonal')} must be a finite number; got {value!r}.")
    source = matrices.source
    count, n, _ = source.shape
    load = partial(_new_diagonal, source, float(value))
    tables = list(map(load, range(count))) if source.is_in_memory else OnDemand(load, count)
    return matrices._replace(source=SequenceSource(tables, n, source.dtype))


def _new_diagonal(source: Source, value: float, k: int) -> Array:
    table = np.array(source.table(k))
    source.release(slice(k, k + 1))
    np.fill_diagonal(table, np.nan)
    # An item that the table lacks stays missing.
    seen = np.flatnonzero(~(np.isnan(table).all(axis=0) & np.isnan(table).all(axis=1)))
    table[seen, seen] = value
    return table


def spooled(
    tables: Iterable[tuple[Array, pd.Index | None]], names: pd.Index
) -> tuple[Source, pd.Index | None]:
    """Align labelled matrices in a nameless temporary file, one at a time; return all the items."""
    labels, sizes = [], []
    with tempfile.TemporaryFile() as spool:
        for matrix, own in tables:
            spool.write(np.ascontiguousarray(matrix, dtype=float).data)
            labels.append(own)
            sizes.append(len(matrix))
        items = all_items(labels, sizes, names)
        n = sizes[0] if items is None else len(items)
        cube = np.memmap(spool, float, "r+", shape=(len(names), n, n))
    # Aligned tables are no smaller, so moving the last one first overwrites none that is to come.
    starts = np.cumsum(np.square(sizes)) - np.square(sizes)
    for k in reversed(range(len(names) if items is not None else 0)):
        if (places := positions(items, labels[k])) is not None or starts[k] != k * n * n:
            cells = np.array(cube.reshape(-1)[starts[k] :][: sizes[k] ** 2]).reshape(sizes[k], -1)
            cube[k] = np.nan
            cube[k][... if places is None else np.ix_(places, places)] = cells
    return ArraySource(cube), items
