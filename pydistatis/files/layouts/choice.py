"""Choosing the layout of one sheet, data frame or array."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.files._request import Extract, OtherContentError, Request
from pydistatis.files.formats.cells import Cells, make_cells, spell
from pydistatis.files.formats.parts import Content
from pydistatis.files.layouts import arrays
from pydistatis.files.layouts.blocks import read_blocks
from pydistatis.files.layouts.columns import Columns, find_columns, frame_columns
from pydistatis.files.layouts.pairs import pair_ends, read_pairs
from pydistatis.files.layouts.same_group import as_sorts, is_same_group
from pydistatis.files.layouts.sorts import read_sorts
from pydistatis.files.layouts.squares import read_squares


def interpret(content: Content, where: str, request: Request) -> Extract:
    """Read cells, a data frame or an array as the kind of tables that was asked for."""
    if isinstance(content, Cells):
        return _from_cells(content, request)
    if isinstance(content, pd.DataFrame):
        return _from_frame(content, where, request)
    if content.ndim == 2 and not request.wants_matrices:
        return _from_frame(pd.DataFrame(content), where, request)
    if content.dtype.kind not in "fiub":
        raise OtherContentError(f"{where} does not hold real numbers.")
    request.refuse(["columns", "skip", "missing", "decimal"], f"{where}, which is an array")
    if content.ndim == 3 and request.kind in ("napping", "blocks"):
        return arrays.from_block_cube(content, where, request)
    if content.ndim == 3 and request.kind != "ranks":
        extract = arrays.from_cube(content, where, request)
        return extract if request.wants_matrices else as_sorts(extract, where)
    if content.ndim < 3 and request.wants_matrices:
        return arrays.from_numbers(np.asarray(content), where, request)
    raise OtherContentError(f"{where} has shape {content.shape}, unlike {request.kind}.")


def _from_cells(cells: Cells, request: Request) -> Extract:
    if not request.wants_matrices:
        if request.kind == "sorting" and (extract := _same_group_squares(cells, request)):
            return as_sorts(extract, cells.where)
        return _from_columns(find_columns(cells, request), request)
    if request.columns or request.skip or _lists_pairs(cells, request):
        table = find_columns(cells, request)
        if ends := pair_ends(table, request):
            return read_pairs(table, request, *ends)
        cells = cells.take(columns=np.isin(cells.columns, table.body.columns))
    if len(cells.rows) == 1 and not cells.is_text(cells.codes).any():
        return arrays.from_numbers(cells.numbers(), cells.where, request)
    return read_squares(cells, request)


def _lists_pairs(cells: Cells, request: Request) -> bool:
    """Tell whether a sheet lists pairs; what would be a fault in a list is none in a matrix."""
    with suppress(InputError):
        return pair_ends(find_columns(replace(cells, widths=None), request), request) is not None
    return False


def _same_group_squares(cells: Cells, request: Request) -> Extract | None:
    """Return the sheet's matrices, if it holds square, symmetric matrices of 0 and 1."""
    if not request.columns and (cells.values == 0).any():
        with suppress(InputError):
            last = cells.trimmed().codes[-1, -2:]
            if (np.isin(cells.values[last], (0, 1)) | cells.gaps[last]).all():
                extract = read_squares(cells, request)
                return extract if all(map(is_same_group, extract.tables)) else None
    return None


def _from_columns(table: Columns, request: Request) -> Extract:
    if request.kind in ("napping", "blocks"):
        return read_blocks(table, request)
    if request.kind == "sorting" and (ends := pair_ends(table, request)):
        return as_sorts(read_pairs(table, request, *ends), table.where)
    return read_sorts(table, request)


def _from_frame(frame: pd.DataFrame, where: str, request: Request) -> Extract:
    is_numeric = all(dtype.kind in "fiub" for dtype in frame.dtypes)
    is_square = is_numeric and frame.shape[0] == frame.shape[1] > 1
    has_rows, has_columns = (not isinstance(axis, pd.RangeIndex) for axis in frame.axes)
    is_plain = not (request.columns or request.skip or request.missing)
    if is_square and is_plain and (not has_rows or frame.index.equals(frame.columns)):
        matrix = frame.to_numpy(dtype=float, na_value=np.nan)
        if request.wants_matrices or (request.kind == "sorting" and is_same_group(matrix)):
            extract = arrays.from_numbers(matrix, where, request)
            extract.labels = [pd.Index(list(map(spell, frame.columns))) if has_columns else None]
            extract.notes[0] = arrays.layout_note(1, False, has_columns)
            return extract if request.wants_matrices else as_sorts(extract, where)
        if request.kind == "sorting" and has_rows:
            raise OtherContentError(f"{where} is a matrix of items by items, but not of 0 and 1.")
    table = frame_columns(frame, where, request)
    if not request.wants_matrices:
        return _from_columns(table, request)
    if ends := pair_ends(table, request):
        return read_pairs(table, request, *ends)
    words = [*[table.names] * has_columns, *table.body.words[table.body.codes]]
    return read_squares(make_cells(np.array(words, dtype=object), where, request), request)
