"""Arrays of numbers: cubes, matrices, their triangles, and condensed vectors."""

from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import Extract, OtherContentError, Request, counted
from pydistatis.files.formats.cells import spell
from pydistatis.tables import gather
from pydistatis.tables.numbers import as_numbers
from pydistatis.tables.roles import role
from pydistatis.tables.triangles import are_condensed, filled_side, whole_matrix


def from_numbers(values: Array, where: str, request: Request) -> Extract:
    """Read an array of one or two axes as matrices next to each other, or as condensed vectors."""
    height, width = (values := np.atleast_2d(values)).shape
    n, length = sorted(values.shape)
    if n > 1 and length % n == 0 and request.triangle is None:
        matrices, notes = completed(np.split(values, length // n, int(width > height)), request)
        is_hollow = request.kind != "distances" or not (abs(matrices[0].diagonal()) > 1e-6).any()
        if n == length or (is_hollow and np.allclose(matrices[0], matrices[0].T, equal_nan=True)):
            note = layout_note(len(matrices), height > width, False)
            return Extract(matrices, [None] * len(matrices), None, [note, *notes])
    if (vectors := from_condensed(values, request)) is None:
        advice = f" Vectors of correlations need {option('diagonal', 1)} and {option('triangle')}."
        advice *= request.kind == "covariances" and are_condensed(values)
        raise OtherContentError(f"{where} has shape {values.shape}, which is not square.{advice}")
    return vectors


def from_condensed(values: Array, request: Request) -> Extract | None:
    """Read rows that each list the pairs of a table, if that is what they are."""
    # A short vector among other objects is more likely a colour or a size than three distances.
    is_long = values.shape[1] > 3 * request.among_several
    is_wanted = is_long and (request.kind == "distances" or request.diagonal is not None)
    if not (is_wanted and (request.triangle or are_condensed(values))):
        return None
    side = request.triangle or "upper"
    note = f"Layout: {counted(len(values), 'condensed vector')}, of the {side} triangle by rows."
    source = gather(values, "distances", triangle=side).source
    return Extract(source, [None] * len(values), None, [note], is_condensed=True)


def layout_note(count: int, is_stacked: bool, is_labelled: bool) -> str:
    how = "" if count == 1 else ", one below the other" if is_stacked else ", side by side"
    return f"Layout: {counted(count, 'matrix')}{how}, with{'' if is_labelled else 'out'} labels."


def from_cube(cube: Any, where: str, request: Request) -> Extract:
    """Read a stack of matrices, which stays mapped unless it holds triangles."""
    if len(set(cube.shape)) == 3:
        raise OtherContentError(f"{where} has shape {cube.shape}, so its tables are not square.")
    source, items, names = gather(cube, "covariances", request.table_axis)
    labels = None if isinstance(items, pd.RangeIndex) else pd.Index(map(spell, items))
    named = None if isinstance(names, pd.RangeIndex) else list(map(spell, names))
    note = f"Layout: a cube of shape {cube.shape}, with {counted(len(names), 'matrix')}."
    extract = Extract(source, [labels] * len(names), named, [note])
    lacks_diagonal = np.isnan((first := source.table(0)).diagonal()).all()
    if filled_side(first) or (lacks_diagonal and request.diagonal is None):
        extract.tables, notes = completed(extract.arrays(), request)
        extract.notes += notes
    return extract


def from_block_cube(cube: Any, where: str, request: Request) -> Extract:
    """Read a stack of items x variables blocks."""
    dims = list(map(str, getattr(cube, "dims", ())))
    axis, roles = request.table_axis, list(map(role, dims))
    axis = dims.index(axis) if axis in dims else axis
    if axis is None and "assessor" in roles:
        axis = roles.index("assessor")
    if axis is None and request.kind == "napping" and cube.shape.count(2) == 1:
        axis = {1: 2, 2: 0}.get(cube.shape.index(2))
    if not isinstance(axis, int) or axis not in range(-3, 3):
        raise InputError(
            f"{where} has shape {cube.shape}. Pass {option('table_axis', 0)} for (assessors, "
            f"items, variables) or {option('table_axis', 2)} for (items, variables, assessors)."
        )
    order = [axis % 3, *(k for k in range(3) if k != axis % 3)]
    if roles and (roles[order[2]] == "item" or roles[order[1]] == "variable"):
        order[1:] = order[:0:-1]
    axes = [cube.indexes.get(dims[k]) if dims else None for k in order]
    names, items, variables = (None if x is None else list(map(spell, x)) for x in axes)
    blocks = list(as_numbers(cube, where).transpose(order))
    note = f"Layout: a cube of shape {cube.shape}, with {counted(len(blocks), 'block')}."
    labels = [None if items is None else pd.Index(items)] * len(blocks)
    return Extract(blocks, labels, names, [note], None, [variables] * len(blocks))


def completed(matrices: Any, request: Request) -> tuple[list[Array], list[str]]:
    """Return whole matrices from triangles and those without a diagonal, and a note if need be."""
    notes = ["One triangle was given, and mirrored."] * any(map(filled_side, matrices))
    return [whole_matrix(matrix, request.kind) for matrix in matrices], notes
