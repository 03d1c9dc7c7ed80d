"""Choosing the storage for checked input, and filling its gaps if it has any."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis.core.completion import Gaps, Observed, Pool, complete
from pydistatis.core.linalg import EPS, Array, squared_distances
from pydistatis.core.passes import table_parts
from pydistatis.core.storage.factors import Factors
from pydistatis.core.storage.incomplete import Incomplete
from pydistatis.core.storage.inspection import inspect
from pydistatis.core.storage.protocol import SMALL_CELLS, Contents, Storage
from pydistatis.core.storage.sources import ArraySource, DerivedSource, Source
from pydistatis.core.storage.stack import Reading, Stack
from pydistatis.tables._checks import check_cells
from pydistatis.tables._matrices import Matrices
from pydistatis.tables._missing import Missing, check_anchors, check_design, check_variances
from pydistatis.tables._variables import Variables, centred, distance_cube


class Stored(NamedTuple):
    """Labelled tables in their storage, and what their kind keeps of the input."""

    items: pd.Index
    names: pd.Index
    storage: Storage
    missing: Missing | None = None
    # The items x assessors frame of sorts and ranks.
    frame: pd.DataFrame | None = None
    # The variables of ranks and blocks.
    variables: Variables | None = None
    # The variances of incomplete covariances, which are stored as distances.
    diagonals: Array | None = None


def store_matrices(matrices: Matrices, holds: Contents, reading: Reading) -> Stored:
    """Check the cells of distances or covariances, and store them."""
    source, items, names = matrices
    found = inspect(source, zero_diagonal=holds == "distances")
    if found.is_suspect:
        check_cells(source, found, items, names, reading.symmetrize)
    # Averaging away single-precision asymmetry makes every route through the fit agree.
    symmetrize = found.is_suspect and bool((found.asymmetry > 64 * EPS).any())
    reading = Reading(symmetrize, reading.square)
    if found.missing.any():
        return _store_incomplete(matrices, holds, reading)
    return Stored(items, names, Stack(source, holds, reading, found))


def store_variables(variables: Variables, scale: bool = False, is_binary: bool = False) -> Stored:
    """Store sorts, ranks or blocks: as thin factors, or as distances if they have gaps."""
    rows = centred(variables.rows, scale)
    if not np.isnan(rows).any():
        return Stored(variables.items, variables.names, Factors(rows, variables.widths))
    cells = distance_cube(rows, variables.widths)
    if is_binary:
        np.abs(np.rint(cells, out=cells), out=cells)
    matrices = Matrices(ArraySource(cells), variables.items, variables.names)
    return _store_incomplete(matrices, "distances", Reading())


def _store_incomplete(matrices: Matrices, holds: Contents, reading: Reading) -> Stored:
    """Store tables that have NaNs. They are tidied and filled as they are read, and not copied."""
    given, items, names = matrices
    count, n, _ = given.shape
    if count * n * n <= SMALL_CELLS:
        given = ArraySource(np.array(given.read(slice(None))))
    observed, diagonals, is_lopsided = _find_gaps(given, holds)
    source = DerivedSource(given, partial(_tidy, reading, holds == "distances", is_lopsided))
    has_diagonal = observed.seen & ~np.isnan(diagonals)
    if has_diagonal.all() and observed.coverage.min() == 1:
        # A triangle, or distances without their diagonal, lack nothing.
        whole = source.select(np.arange(count), np.arange(n)) if given.is_in_memory else source
        return store_matrices(Matrices(whole, items, names), holds, Reading(symmetrize=True))

    missing, variances = check_design(observed, has_diagonal, items, names), None
    if holds == "covariances":
        # Distances carry all that centring keeps, and no constant that it removes.
        variances, holds = check_variances(diagonals, names), "distances"
        source = DerivedSource(source, partial(_as_distances, variances))
    gaps = complete(
        Pool.of(source.read, observed, holds == "distances", given.is_in_memory), observed
    )
    missing = check_anchors(missing, gaps.weak_links)
    source = DerivedSource(source, partial(_fill, gaps))
    found = inspect(source)
    check_cells(source, found, items, names, symmetrize=True)
    storage = Incomplete(source, holds, found, gaps, given)
    return Stored(items, names, storage, missing, diagonals=variances)


def _find_gaps(source: Source, holds: Contents) -> tuple[Observed, Array, bool]:
    """Return the known cells, the diagonals, and whether any cell is known on one side only."""
    count, n, _ = source.shape
    diagonals, is_lopsided = np.zeros((count, n)), np.zeros(count, bool)

    def known_cells(tables: slice) -> Array:
        cells = source.read(tables)
        if holds != "distances":
            diagonals[tables] = _diagonals(cells)
        given = ~np.isnan(cells)
        source.release(tables)
        known = given | given.mT
        is_lopsided[tables] = not np.array_equal(known, given)
        # An item's diagonal cell alone, such as a distance of zero, says nothing about the item.
        _diagonals(known)[:] = False
        has_diagonal = ~np.isnan(diagonals[tables]) | (holds == "covariances")
        _diagonals(known)[:] = has_diagonal & known.any(axis=2)
        return known

    observed = Observed(map(known_cells, table_parts(count, n)))
    return observed, diagonals, bool(is_lopsided.any())


def _tidy(reading: Reading, is_distance: bool, is_lopsided: bool, given: Array, _: slice) -> Array:
    """Return a copy that has the cells which symmetry gives, and is as `reading` asks."""
    cells = np.where(np.isnan(given), given.mT, given) if is_lopsided else np.array(given)
    if reading.symmetrize:
        cells = (cells + cells.mT) / 2
    if is_distance:
        _diagonals(cells)[:] = 0
    return np.square(cells, out=cells) if reading.square else cells


def _as_distances(variances: Array, cells: Array, tables: slice) -> Array:
    _diagonals(cells)[:] = variances[tables]
    return squared_distances(cells)


def _fill(gaps: Gaps, cells: Array, tables: slice) -> Array:
    np.multiply(gaps.units[tables, None, None], gaps.consensus, cells, where=~gaps.observed[tables])
    return cells


def _diagonals(cells: Array) -> Array:
    """Return a view of each table's diagonal, which can be written to."""
    return np.einsum("kii->ki", cells)
