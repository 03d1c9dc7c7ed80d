"""Choosing the storage for checked input, and filling its gaps if it has any."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis._options import require_memory
from pydistatis.core.completion import complete
from pydistatis.core.linalg import EPS, Array, squared_distances
from pydistatis.core.storage.factors import Factors
from pydistatis.core.storage.incomplete import Incomplete
from pydistatis.core.storage.inspection import inspect
from pydistatis.core.storage.protocol import Contents, Storage
from pydistatis.core.storage.sources import ArraySource
from pydistatis.core.storage.stack import Reading, Stack
from pydistatis.tables._checks import check_cells
from pydistatis.tables._matrices import Matrices
from pydistatis.tables._missing import Missing, check_anchors, check_design, fill_diagonals, mirror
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
        if found.missing.any():
            size = len(names) * len(items) ** 2
            require_memory(40 * size, "Incomplete tables are held in memory, and this study")
            cells = np.array(source.read(slice(None)))
            observed = mirror(cells, holds == "distances")
            cells = ((cells + cells.mT) / 2) ** (1 + reading.square)
            return _store_incomplete(cells, observed, holds, items, names)
    # Averaging away single-precision asymmetry makes every route through the fit agree.
    symmetrize = found.is_suspect and bool(found.asymmetry.max() > 64 * EPS)
    return Stored(items, names, Stack(source, holds, Reading(symmetrize, reading.square), found))


def store_variables(variables: Variables, scale: bool = False, is_binary: bool = False) -> Stored:
    """Store sorts, ranks or blocks: as thin factors, or as distances if they have gaps."""
    rows = centred(variables.rows, scale)
    if not np.isnan(rows).any():
        return Stored(variables.items, variables.names, Factors(rows, variables.widths))
    cells = distance_cube(rows, variables.widths)
    cells = np.abs(cells.round()) if is_binary else cells
    observed = mirror(cells, is_distance=True)
    return _store_incomplete(cells, observed, "distances", variables.items, variables.names)


def _store_incomplete(
    cells: Array, observed: Array, holds: Contents, items: pd.Index, names: pd.Index
) -> Stored:
    gaps = missing = diagonals = None
    # A triangle, or distances without their diagonal, lack nothing.
    if not observed.all():
        missing = check_design(observed, items, names)
        if holds == "covariances":
            # Distances carry all that centring keeps, and no constant that it removes.
            diagonals, holds = fill_diagonals(cells, observed, names), "distances"
            cells = squared_distances(cells)
        gaps = complete(cells, observed, is_distance=holds == "distances")
        missing = check_anchors(missing, gaps.weak_links)
    source = ArraySource(cells)
    found = inspect(source)
    check_cells(source, found, items, names, symmetrize=True)
    if gaps is None:
        return Stored(items, names, Stack(source, holds, Reading(), found))
    return Stored(
        items, names, Incomplete(source, holds, found, gaps), missing, diagonals=diagonals
    )
