"""Halves of symmetric matrices: condensed vectors, and squares with one side left empty."""

import math
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.tables.numbers import as_numbers


def are_condensed(x: Any) -> bool:
    """Tell whether the rows of a 2-D array are condensed vectors, and no matrix or part of one."""
    height, width = x.shape
    if height == width or _condensed_size(width) < 3:
        return False
    # A matrix that is cut short, stacked or under a header still shows its diagonal of zeros.
    corner = as_numbers(x[: width + 1], "The table")
    diagonals = [np.nan_to_num(corner[top:].diagonal()) for top in (0, 1)]
    return all(own.any() or len(own) < 2 for own in diagonals)


def _condensed_size(length: int) -> int:
    """Return the number of items that have this many pairs, or 0 if there is none."""
    n = (1 + math.isqrt(1 + 8 * length)) // 2
    return n if n * (n - 1) // 2 == length else 0


def expanded(condensed: Array, what: str, triangle: str) -> Array:
    """Return the matrix, with a zero diagonal, whose triangle the vector lists row by row."""
    if not (n := _condensed_size(len(condensed))):
        raise InputError(
            f"{what} is a vector of {len(condensed)} values, which is not a condensed matrix: "
            "no number of items has so many pairs."
        )
    square, below = np.zeros((n, n), condensed.dtype), np.tri(n, k=-1, dtype=bool)
    filled = below if triangle == "lower" else below.T
    square[filled] = square.T[filled] = condensed
    return square


def whole_matrix(matrix: Array, kind: str) -> Array:
    """Mirror a triangle, and fill an empty diagonal where the kind leaves no doubt about it."""
    if side := filled_side(matrix):
        is_kept = np.tri(len(matrix), k=-1, dtype=bool) == (side == "lower")
        matrix = np.where(is_kept, matrix, matrix.T)
    if (empty := np.isnan(matrix.diagonal())).any():
        known = ~np.isnan(matrix := np.array(matrix))
        seen = np.flatnonzero(empty & (known.any(axis=0) | known.any(axis=1)))
        if kind == "distances":
            matrix[seen, seen] = 0
        elif kind == "covariances" and empty.all() and np.isin(matrix[known], (0, 1)).all():
            matrix[seen, seen] = 1
    return matrix


def filled_side(matrix: Array) -> str | None:
    """Name the triangle that has the values, if the other is all empty or all zero."""
    if len(matrix) < 2 or (abs(matrix[0, -1]) > 0 and abs(matrix[-1, 0]) > 0):
        return None
    below = np.tri(len(matrix), k=-1, dtype=bool)
    sides = matrix[below], matrix.T[below]
    unused = [np.isnan(side).all() for side in sides]
    unused = unused if any(unused) else [not side.any() for side in sides]
    return None if unused[0] == unused[1] else "upper" if unused[0] else "lower"
