"""Refusing unusable matrices, with the table, the items and the value at fault."""

from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option, quote
from pydistatis._options import require_memory
from pydistatis.core.linalg import Array
from pydistatis.core.storage.inspection import Inspection
from pydistatis.core.storage.sources import Source
from pydistatis.tables.triangles import filled_side

# The root of a squared distance that should be zero keeps half the digits of its round-off.
_DIAGONAL_ALLOWED = 1e-7


def asymmetry_allowed(dtype: np.dtype[Any]) -> float:
    """Return the asymmetry that counts as round-off, relative to a table's largest cell."""
    return float(np.finfo(dtype if dtype.kind == "f" else float).eps) ** 0.75


def check_size(n_tables: int, n_items: int) -> None:
    """Refuse too few tables or items, and more than the results have room for."""
    if n_tables == 0:
        raise InputError("There are no tables.")
    if n_items < 2:
        raise InputError(f"A map needs at least two items; the tables have {n_items}.")
    require_memory(
        8 * n_items * (4 * n_items + 3 * n_tables),
        f"A fit of {n_items:,} items in {n_tables:,} tables",
    )


def check_cells(
    source: Source, found: Inspection, items: pd.Index, names: pd.Index, symmetrize: bool
) -> None:
    """Raise on the first infinite cell, asymmetry or non-zero diagonal that was found."""

    def first(faulty: Array) -> tuple[str, Array]:
        k = int(faulty.argmax())
        return f"Table {quote(names[k])}", source.table(k)

    def worst(badness: Array) -> tuple[int, int]:
        return divmod(int(np.nanargmax(badness)), len(items))

    def pair(i: int, j: int) -> str:
        return f"({quote(items[i])}, {quote(items[j])})"

    if found.infinite.any():
        table, cells = first(found.infinite)
        i, j = worst(np.isinf(cells))
        raise InputError(f"{table} has an infinite value, {cells[i, j]}, at {pair(i, j)}.")
    overflowed = ~np.isfinite(found.fingerprints) & (found.missing == 0)
    if overflowed.any():
        table, cells = first(overflowed)
        i, j = worst(np.abs(cells))
        raise InputError(f"{table} has {cells[i, j]} at {pair(i, j)}, too large to compute with.")

    allowed = asymmetry_allowed(source.dtype)
    if (faulty := found.diagonal > max(allowed, _DIAGONAL_ALLOWED)).any():
        table, cells = first(faulty)
        i = int(np.nanargmax(np.abs(cells.diagonal())))
        raise InputError(
            f"{table} does not hold distances: its diagonal is not zero, and item "
            f"{quote(items[i])} is {cells[i, i]:.6g} from itself. Similarities, correlations "
            f"and covariances go in Tables.from_covariances (or {option('kind', 'covariances')})."
        )
    if not symmetrize and (faulty := found.asymmetry > allowed).any():
        table, cells = first(faulty)
        i, j = worst(np.abs(cells - cells.T))
        if side := filled_side(cells):
            raise InputError(
                f"{table} is not symmetric: only its {side} triangle is filled. "
                "Put NaN in the other, or give the tables to pydistatis.read."
            )
        raise InputError(
            f"{table} is not symmetric: {pair(i, j)} is {cells[i, j]:.15g} but {pair(j, i)} is "
            f"{cells[j, i]:.15g}. To average the two, pass {option('symmetrize', True)}."
        )
