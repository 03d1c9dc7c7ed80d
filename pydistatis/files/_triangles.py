"""Completing matrices of which a file gives one triangle, or no diagonal."""

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.files._study import Request


def is_triangle(matrix: Array) -> bool:
    """Tell whether one side of the diagonal is all empty, or all zero, and the other is not."""
    if len(matrix) < 2 or (matrix[0, -1] == matrix[-1, 0] and abs(matrix[0, -1]) > 0):
        return False
    if abs(matrix[0, -1]) > 0 and abs(matrix[-1, 0]) > 0:
        return False
    below = np.tri(len(matrix), k=-1, dtype=bool)
    sides = matrix[below], matrix.T[below]
    unused = [np.isnan(side).all() for side in sides]
    if not any(unused):
        unused = [not side.any() for side in sides]
    return bool(unused[0] != unused[1])


def mirrored(matrix: Array) -> Array:
    """Copy the filled triangle onto the other."""
    below = np.tri(len(matrix), k=-1, dtype=bool)
    lower, upper = matrix[below], matrix.T[below]
    is_lower = np.isnan(upper).all() or not (np.isnan(lower).all() or upper.any())
    return np.where(below == is_lower, matrix, matrix.T)


def with_diagonals(cube: Array, request: Request, where: str) -> Array:
    """Fill the empty diagonal cells of the items that a table has values for."""
    diagonals = np.einsum("kii->ki", cube)
    empty = np.isnan(diagonals)
    if request.kind == "sorting" or not empty.any():
        return cube
    known = ~np.isnan(cube)
    empty &= known.any(axis=1) | known.any(axis=2)
    if request.kind == "distances":
        diagonals[empty] = 0
    elif empty.any() and np.isnan(diagonals).all():
        if not np.isin(cube[known], (0, 1)).all():
            raise InputError(
                f"{where} has no diagonal, which covariances need: "
                "add each item's variance, or 1 for correlations."
            )
        diagonals[empty] = 1
    return cube


def completed(matrix: Array, request: Request, where: str) -> tuple[Array, list[str]]:
    """Return a whole matrix, and a note if it was a triangle."""
    notes = []
    if is_triangle(matrix):
        matrix, notes = mirrored(matrix), ["One triangle was given, and mirrored."]
    if np.isnan(matrix.diagonal()).any():
        matrix = with_diagonals(np.array(matrix)[None], request, where)[0]
    return matrix, notes
