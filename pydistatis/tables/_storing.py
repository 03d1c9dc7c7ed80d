"""Choosing the storage for checked input, and filling its gaps if it has any."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis._options import require_memory
from pydistatis.core.completion import Gaps, complete
from pydistatis.core.factors import Factors
from pydistatis.core.inspection import inspect
from pydistatis.core.linalg import EPS, Array, squared_distances
from pydistatis.core.sources import ArraySource
from pydistatis.core.stack import Recipe, Stack
from pydistatis.core.storage import Storage
from pydistatis.tables._checks import check_cells
from pydistatis.tables._matrices import Matrices
from pydistatis.tables._missing import Missing, check_design, fill_diagonals, mirror
from pydistatis.tables._variables import Variables, centred, distance_cube

DISTANCES = Recipe(center=True, factor=-0.5)


class Stored(NamedTuple):
    """A storage; for incomplete tables, their gaps; and the variances of converted covariances."""

    storage: Storage
    gaps: Gaps | None = None
    missing: Missing | None = None
    diagonals: Array | None = None


def store_matrices(matrices: Matrices, recipe: Recipe, is_distance: bool) -> Stored:
    """Check the cells of distances or covariances, and store them."""
    source, items, names = matrices
    found = inspect(source, zero_diagonal=is_distance)
    if found.is_suspect:
        check_cells(source, found, items, names, recipe.symmetrize)
        if found.missing.any():
            size = len(names) * len(items) ** 2
            require_memory(40 * size, "Incomplete tables are held in memory, and this study")
            cells = np.array(source.read(slice(None)))
            observed = mirror(cells, is_distance)
            cells = ((cells + cells.mT) / 2) ** (1 + recipe.square)
            recipe = recipe._replace(symmetrize=False, square=False)
            return _store_incomplete(cells, observed, recipe, items, names)
    # Averaging away single-precision asymmetry makes every route through the fit agree.
    symmetrize = found.is_suspect and bool(found.asymmetry.max() > 64 * EPS)
    return Stored(Stack(source, Recipe(symmetrize, *recipe[1:]), found))


def store_variables(variables: Variables, scale: bool, is_binary: bool) -> Stored:
    """Store sorts, ranks or blocks: as thin factors, or as distances if they have gaps."""
    rows = centred(variables.rows, scale)
    if not np.isnan(rows).any():
        return Stored(Factors(rows, variables.widths))
    cells = distance_cube(rows, variables.widths)
    cells = np.abs(cells.round()) if is_binary else cells
    observed = mirror(cells, is_distance=True)
    return _store_incomplete(cells, observed, DISTANCES, variables.items, variables.names)


def _store_incomplete(
    cells: Array, observed: Array, recipe: Recipe, items: pd.Index, names: pd.Index
) -> Stored:
    gaps = missing = diagonals = None
    # A triangle, or distances without their diagonal, lack nothing.
    if not observed.all():
        missing = check_design(observed, items, names)
        if recipe.center and recipe != DISTANCES:
            # Distances carry all that centring keeps, and no constant that it removes.
            diagonals, recipe = fill_diagonals(cells, observed, names), DISTANCES
            cells = squared_distances(cells)
        gaps = complete(cells, observed, is_distance=recipe.center)
    source = ArraySource(cells)
    found = inspect(source, zero_diagonal=False)
    check_cells(source, found, items, names, symmetrize=True)
    return Stored(Stack(source, recipe, found), gaps, missing, diagonals)
