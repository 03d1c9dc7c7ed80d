"""Arrays of numbers: cubes, matrices, their triangles, and condensed vectors."""

import math
from typing import Any

import numpy as np

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import Extract, OtherContentError, Request, counted
from pydistatis.files.formats.cells import spell
from pydistatis.tables import gather


def from_numbers(values: Array, where: str, request: Request) -> Extract:
    """Read an array of one or two axes as matrices, or as condensed vectors of distances."""
    height, width = np.atleast_2d(values).shape
    n = min(height, width)
    if n > 1 and max(height, width) % n == 0:
        blocks = np.split(values, max(height, width) // n, axis=int(width > height))
        matrices, notes = completed(blocks, request, where)
        if len(blocks) == 1 or (
            np.allclose(matrices[0], matrices[0].T, equal_nan=True)
            and (request.kind != "distances" or np.allclose(matrices[0].diagonal(), 0, atol=1e-6))
        ):
            note = layout_note(len(blocks), height > width, False)
            return Extract(matrices, [None] * len(blocks), None, [note, *notes])
    n = (1 + math.isqrt(1 + 8 * width)) // 2
    # A short vector among other objects is more likely a colour or a size than three distances.
    if request.kind != "distances" or n * (n - 1) // 2 != width or n < 3 + request.among_several:
        raise OtherContentError(f"{where} has shape {values.shape}, which is not a square matrix.")
    source = gather(list(np.atleast_2d(values)), "distances", None, None, None).source
    note = f"Layout: {counted(height, 'condensed vector')} of the distances above the diagonal."
    return Extract(source.read(slice(None)), [None] * height, None, [note])


def layout_note(count: int, is_stacked: bool, is_labelled: bool) -> str:
    how = "" if count == 1 else ", one below the other" if is_stacked else ", side by side"
    return f"Layout: {counted(count, 'matrix')}{how}, with{'' if is_labelled else 'out'} labels."


def from_cube(cube: Any, where: str, request: Request) -> Extract:
    """Read a stack of matrices, which stays mapped unless it holds triangles."""
    if len(set(cube.shape)) == 3:
        raise OtherContentError(f"{where} has shape {cube.shape}, so its tables are not square.")
    source, items, names = gather(cube, "covariances", request.table_axis, None, None)
    extract = Extract(
        source,
        [None if items.inferred_type == "integer" else items] * len(names),
        None if names.inferred_type == "integer" else list(map(spell, names)),
        [f"Layout: a cube of shape {cube.shape}, with {counted(len(names), 'matrix')}."],
    )
    if _filled_side(first := source.table(0)) or np.isnan(first.diagonal()).all():
        extract.tables, notes = completed(extract.arrays(), request, where)
        extract.notes += notes
    return extract


def from_block_cube(cube: Any, where: str, request: Request) -> Extract:
    """Read a stack of items x variables blocks."""
    axis = request.table_axis
    if axis is None and request.kind == "napping" and cube.shape.count(2) == 1:
        axis = {1: 2, 2: 0}.get(cube.shape.index(2))
    if axis not in (0, 2, -1):
        raise OtherContentError(
            f"{where} has shape {cube.shape}. Pass {option('table_axis', 0)} for (assessors, "
            f"items, variables) or {option('table_axis', 2)} for (items, variables, assessors)."
        )
    axes = [cube.indexes.get(dim) for dim in cube.dims] if hasattr(cube, "dims") else [None] * 3
    names = axes.pop(axis)
    blocks = list(np.moveaxis(np.asarray(cube), axis, 0))
    note = f"Layout: a cube of shape {cube.shape}, with {counted(len(blocks), 'block')}."
    return Extract(blocks, [axes[0]] * len(blocks), None if names is None else list(names), [note])


def completed(matrices: Any, request: Request, where: str) -> tuple[list[Array], list[str]]:
    """Return whole matrices from triangles and those without a diagonal, and a note if need be."""
    whole, notes = [], []
    for matrix in matrices:
        if side := _filled_side(matrix):
            is_kept = np.tri(len(matrix), k=-1, dtype=bool) == (side == "lower")
            matrix = np.where(is_kept, matrix, matrix.T)
            notes = ["One triangle was given, and mirrored."]
        if request.wants_matrices and (empty := np.isnan(matrix.diagonal())).any():
            known = ~np.isnan(matrix := np.array(matrix))
            seen = np.flatnonzero(empty & (known.any(axis=0) | known.any(axis=1)))
            if request.kind == "distances":
                matrix[seen, seen] = 0
            elif empty.all() and np.isin(matrix[known], (0, 1)).all():
                matrix[seen, seen] = 1
            elif empty.all():
                raise InputError(f"{where} has no diagonal: add the variances, or 1 throughout.")
        whole.append(matrix)
    return whole, notes


def _filled_side(matrix: Array) -> str | None:
    """Name the triangle that has the values, if the other is all empty or all zero."""
    if len(matrix) < 2 or (abs(matrix[0, -1]) > 0 and abs(matrix[-1, 0]) > 0):
        return None
    below = np.tri(len(matrix), k=-1, dtype=bool)
    sides = matrix[below], matrix.T[below]
    unused = [np.isnan(side).all() for side in sides]
    unused = unused if any(unused) else [not side.any() for side in sides]
    return None if unused[0] == unused[1] else "upper" if unused[0] else "lower"
