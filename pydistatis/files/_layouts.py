"""Choosing the layout of one sheet, data frame or array."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.files._blocks import read_blocks
from pydistatis.files._grid import Grid, make_grid, spell
from pydistatis.files._pairs import pair_ends, read_pairs
from pydistatis.files._panels import read_panel
from pydistatis.files._same_group import as_sorts
from pydistatis.files._squares import layout_note, read_squares
from pydistatis.files._study import OtherContentError, Request, Study, counted
from pydistatis.files._table import Table, find_table, frame_table
from pydistatis.files._triangles import completed, is_triangle, with_diagonals
from pydistatis.tables import gather


def interpret(content: Any, where: str, request: Request) -> Study:
    """Read a Grid, a DataFrame or an array as the kind of tables that was asked for."""
    if isinstance(content, Grid):
        return _from_grid(content, request)
    if isinstance(content, pd.DataFrame):
        return _from_frame(content, where, request)
    if content.ndim == 2 and not request.wants_matrices:
        return _from_frame(pd.DataFrame(content), where, request)
    if (
        np.dtype(getattr(content.dtype, "numpy_dtype", None) or content.dtype.type).kind
        not in "fiub"
    ):
        raise OtherContentError(f"{where} does not hold real numbers.")
    request.refuse(["columns", "skip", "missing", "decimal"], f"{where}, which is an array")
    if content.ndim == 3 and request.kind in ("napping", "blocks"):
        return _from_block_cube(content, where, request)
    if content.ndim == 3 and request.kind != "ranks":
        study = _from_cube(content, where, request)
        return study if request.wants_matrices else as_sorts(study, where)
    if content.ndim < 3 and request.wants_matrices:
        return from_numbers(np.asarray(content), where, request)
    raise OtherContentError(
        f"{where} has shape {content.shape}, which does not hold {request.kind}."
    )


def _from_grid(grid: Grid, request: Request) -> Study:
    if request.wants_matrices:
        table = None
        if request.columns or request.skip or _may_list_pairs(grid, request):
            table = find_table(grid, request)
        if table is not None and (ends := pair_ends(table, request)):
            return _from_pairs(table, request, ends)
        if table is not None and request.skip:
            kept = np.isin(grid.columns, table.body.columns)
            grid = grid.take(columns=kept)
        return read_squares(grid, request)
    if request.kind == "sorting" and (study := _same_group_squares(grid, request)):
        return as_sorts(study, grid.where)
    return _from_table(find_table(grid, request), request)


def _may_list_pairs(grid: Grid, request: Request) -> bool:
    """Tell whether a sheet lists pairs; what would be a fault in a list is none in a matrix."""
    with suppress(InputError):
        return pair_ends(find_table(replace(grid, widths=None), request), request) is not None
    return False


def _same_group_squares(grid: Grid, request: Request) -> Study | None:
    """Return the sheet's matrices, if it holds square, symmetric matrices of 0 and 1."""
    if request.columns or not (grid.values == 0).any():
        return None
    with suppress(InputError):
        last = grid.trimmed().codes[-1, -2:]
        if not (np.isin(grid.values[last], (0, 1)) | grid.gaps[last]).all():
            return None
        study = read_squares(grid, request)
        if all(map(_is_same_group, study.tables)):
            return study
    return None


def _is_same_group(matrix: Array) -> bool:
    return bool(
        len(matrix) > 2
        and np.isin(matrix[~np.isnan(matrix)], (0, 1)).all()
        and np.array_equal(matrix, matrix.T, equal_nan=True)
        and len(set(matrix.diagonal().tolist()) & {0, 1}) < 2
    )


def _from_table(table: Table, request: Request) -> Study:
    if request.kind in ("napping", "blocks"):
        return read_blocks(table, request)
    if request.kind == "sorting" and (ends := pair_ends(table, request)):
        return as_sorts(_from_pairs(table, request, ends), table.where)
    return read_panel(table, request)


def _from_pairs(table: Table, request: Request, ends: tuple[int, int]) -> Study:
    study = read_pairs(table, request, *ends)
    study.tables = with_diagonals(study.tables, request, table.where)
    return study


def _from_frame(frame: pd.DataFrame, where: str, request: Request) -> Study:
    is_numeric = all(dtype.kind in "fiub" for dtype in frame.dtypes)
    is_square = is_numeric and frame.shape[0] == frame.shape[1] > 1
    has_rows, has_columns = (not isinstance(axis, pd.RangeIndex) for axis in frame.axes)
    is_plain = not (request.columns or request.skip or request.missing)
    if is_square and is_plain and (not has_rows or frame.index.equals(frame.columns)):
        matrix = frame.to_numpy(dtype=float, na_value=np.nan)
        if request.wants_matrices or (request.kind == "sorting" and _is_same_group(matrix)):
            study = from_numbers(matrix, where, request)
            study.labels = [pd.Index(list(map(spell, frame.columns))) if has_columns else None]
            study.notes[0] = layout_note(1, False, has_columns)
            return study if request.wants_matrices else as_sorts(study, where)
        if request.kind == "sorting" and has_rows:
            raise OtherContentError(f"{where} is a matrix of items by items, but not of 0 and 1.")
    table = frame_table(frame, where, request)
    if not request.wants_matrices:
        return _from_table(table, request)
    if ends := pair_ends(table, request):
        return _from_pairs(table, request, ends)
    cells = table.body.words[table.body.codes]
    if has_columns:
        cells = np.vstack([np.array(table.names, dtype=object), cells])
    widths = np.full(len(cells), cells.shape[1])
    return read_squares(make_grid(cells.ravel(), widths, where, request), request)


def from_numbers(values: Array, where: str, request: Request) -> Study:
    """Read an array of one or two axes as matrices, or as condensed vectors of distances."""
    height, width = np.atleast_2d(values).shape
    n = min(height, width)
    if n > 1 and max(height, width) % n == 0:
        blocks = np.split(values, max(height, width) // n, axis=int(width > height))
        matrices, notes = zip(*(completed(block, request, where) for block in blocks), strict=True)
        is_stack = np.allclose(matrices[0], matrices[0].T, equal_nan=True) and (
            request.kind != "distances" or np.allclose(matrices[0].diagonal(), 0, atol=1e-6)
        )
        if len(blocks) == 1 or is_stack:
            note = layout_note(len(blocks), height > width, False)
            return Study(list(matrices), [None] * len(blocks), None, [note, *max(notes)])
    n = (1 + math.isqrt(1 + 8 * width)) // 2
    # A short vector among other objects is more likely a colour or a size than three distances.
    least = 4 if request.among_several else 3
    if request.kind != "distances" or n * (n - 1) // 2 != width or n < least:
        raise OtherContentError(f"{where} has shape {values.shape}, which is not a square matrix.")
    from scipy.spatial.distance import squareform

    squares = [squareform(row, checks=False) for row in np.atleast_2d(values)]
    note = f"Layout: {counted(height, 'condensed vector')} of the distances above the diagonal."
    return Study(squares, [None] * height, None, [note])


def _from_cube(cube: Any, where: str, request: Request) -> Study:
    if len(set(cube.shape)) == 3:
        raise OtherContentError(f"{where} has shape {cube.shape}, so its tables are not square.")
    source, items, names = gather(cube, "covariances", request.table_axis, None, None)
    note = f"Layout: a cube of shape {cube.shape}, with {counted(len(names), 'matrix')}."
    study = Study(
        source.cube.mT if source._transposed else source.cube,  # type: ignore[attr-defined]
        [None if isinstance(items, pd.RangeIndex) else items] * len(names),
        None if isinstance(names, pd.RangeIndex) else list(map(spell, names)),
        [note],
    )
    first = source.table(0)
    if is_triangle(first) or np.isnan(first.diagonal()).all():
        matrices, notes = zip(
            *(completed(own, request, where) for own in study.tables), strict=True
        )
        study.tables, study.notes = list(matrices), [note, *max(notes)]
    return study


def _from_block_cube(cube: Any, where: str, request: Request) -> Study:
    axis = request.table_axis
    if axis is None and request.kind == "napping" and cube.shape.count(2) == 1:
        axis = {1: 2, 2: 0}.get(cube.shape.index(2))
    if axis not in (0, 2, -1):
        raise OtherContentError(
            f"{where} has shape {cube.shape}. Pass table_axis=0 for (assessors, items, variables) "
            "or table_axis=2 for (items, variables, assessors)."
        )
    axes = [cube.indexes.get(dim) for dim in cube.dims] if hasattr(cube, "dims") else [None] * 3
    names = axes.pop(axis)
    blocks = list(np.moveaxis(np.asarray(cube), axis, 0))
    note = f"Layout: a cube of shape {cube.shape}, with {counted(len(blocks), 'block')}."
    return Study(blocks, [axes[0]] * len(blocks), None if names is None else list(names), [note])
