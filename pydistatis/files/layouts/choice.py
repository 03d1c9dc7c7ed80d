"""Choosing the layout of one sheet, data frame or array."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.files._request import Extract, OtherContentError, Request, join
from pydistatis.files.formats.cells import Cells, Content, make_cells, spell
from pydistatis.files.layouts import arrays
from pydistatis.files.layouts.blocks import read_blocks, read_stacked
from pydistatis.files.layouts.columns import Columns, check_widths, find_columns, frame_columns
from pydistatis.files.layouts.pairs import pair_ends, read_pairs
from pydistatis.files.layouts.sorts import read_sorts
from pydistatis.files.layouts.squares import read_squares
from pydistatis.files.layouts.surveys import qualtrics_columns
from pydistatis.tables.numbers import as_numbers
from pydistatis.tables.roles import role
from pydistatis.tables.same_group import NotSortsError, groups_from_pairs, is_same_group


def interpret(content: Content, where: str, request: Request) -> Extract:
    """Read cells, a data frame or an array as the kind of tables that was asked for."""
    if request.wants_matrices and not request.among_several and getattr(content, "ndim", 2) < 3:
        request.refuse(["table_axis"], f"{where}, which is no cube")
    if isinstance(content, Cells):
        return _from_cells(content, request)
    if isinstance(content, pd.DataFrame):
        return _from_frame(content, where, request)
    if isinstance(content, dict):
        return join([_from_frame(frame, where, request) for frame in content.values()], [*content])
    if content.ndim == 2 and not request.wants_matrices:
        return _from_frame(pd.DataFrame(content), where, request)
    if content.dtype.kind not in "fiub":
        raise OtherContentError(f"{where} does not hold real numbers.")
    request.refuse(["columns", "skip", "missing", "decimal", "widths"], f"{where}, an array")
    if content.ndim == 3 and request.kind in ("napping", "blocks"):
        return arrays.from_block_cube(content, where, request)
    if content.ndim == 3 and request.kind != "ranks":
        return _as_kind(arrays.from_cube(content, where, request), where, request)
    if content.ndim < 3 and request.wants_matrices:
        return arrays.from_numbers(as_numbers(content, where), where, request)
    raise OtherContentError(f"{where} has shape {content.shape}, unlike {request.kind}.")


def _from_cells(cells: Cells, request: Request) -> Extract:
    if request.kind == "sorting" and (extract := _same_group_squares(cells, request)):
        return _as_kind(extract, cells.where, request)
    if request.kind in ("napping", "blocks") and (extract := read_stacked(cells, request)):
        return extract
    if request.kind in ("sorting", "ranks") and (survey := qualtrics_columns(cells)):
        return read_sorts(survey, request)
    if not request.wants_matrices:
        return _from_columns(check_widths(find_columns(cells, request)), request)
    table = ends = None
    # What would be a fault in a list of pairs is none in a matrix.
    with suppress(*[InputError] * (not (request.columns or request.skip))):
        ends = pair_ends(table := find_columns(cells, request), request)
    if table is not None and ends:
        return read_pairs(check_widths(table), request, *ends)
    if table is not None and request.skip:
        cells = cells.take(columns=np.isin(cells.columns, table.body.columns))
    return _from_matrix_cells(cells.trimmed(), request)


def _from_matrix_cells(cells: Cells, request: Request) -> Extract:
    """Read matrices; or condensed vectors, one a row and perhaps after its table's name."""
    has_names = bool(cells.is_text(cells.codes[:, 0]).all())
    numbers = cells.take(columns=slice(int(has_names), None))
    is_full = numbers.codes.all() and not cells.is_text(numbers.codes).any()
    if is_full and (extract := arrays.from_condensed(numbers.numbers(), request)):
        extract.names = list(cells.labels(0, "table")) if has_names else None
        return extract
    return read_squares(cells, request)


def _same_group_squares(cells: Cells, request: Request) -> Extract | None:
    """Return the sheet's matrices, if it holds square, symmetric matrices of 0 and 1."""
    if not request.columns and (cells.values == 0).any():
        with suppress(InputError):
            last = cells.trimmed().codes[-1, -2:]
            if (np.isin(cells.values[last], (0, 1)) | cells.gaps[last]).all():
                extract = read_squares(cells, request)
                return extract if all(map(is_same_group, extract.tables)) else None
    return None


def _as_kind(extract: Extract, where: str, request: Request) -> Extract:
    """Return matrices as they are, or as the sorts that their 0 and 1 stand for."""
    if request.wants_matrices:
        return extract
    names = extract.names or range(len(extract))
    each = zip(extract.arrays(), names, strict=True)
    matrices = [np.full(x.shape, np.nan) if name in request.drop else x for x, name in each]
    try:
        sorts, same = groups_from_pairs(matrices, extract.labels, names, where)
    except NotSortsError as error:
        raise OtherContentError(str(error)) from None
    note = f"The groups were rebuilt from the pairs, where {same} means the same group."
    return replace(extract, tables=sorts, notes=[*extract.notes, note])


def _from_columns(table: Columns, request: Request) -> Extract:
    if request.kind in ("napping", "blocks"):
        return read_blocks(table, request)
    if request.kind == "sorting" and (ends := pair_ends(table, request)):
        return _as_kind(read_pairs(table, request, *ends), table.where, request)
    return read_sorts(table, request)


def _from_frame(frame: pd.DataFrame, where: str, request: Request) -> Extract:
    is_numeric = all(dtype.kind in "fiub" for dtype in frame.dtypes)
    is_square = is_numeric and frame.shape[0] == frame.shape[1] > 1 and not request.triangle
    has_rows, has_columns = (not isinstance(axis, pd.RangeIndex) for axis in frame.axes)
    is_plain = is_square and not (request.columns or request.skip or request.missing)
    is_plain = is_plain and role(spell(frame.columns[-1])) != "summary"
    if is_plain and (not has_rows or frame.index.equals(frame.columns)):
        matrix = frame.to_numpy(dtype=float, na_value=np.nan)
        if request.wants_matrices or (request.kind == "sorting" and is_same_group(matrix)):
            extract = arrays.from_numbers(matrix, where, request)
            extract.labels = [pd.Index(list(map(spell, frame.columns))) if has_columns else None]
            extract.notes[0] = arrays.layout_note(1, False, has_columns)
            return _as_kind(extract, where, request)
        if request.kind == "sorting" and has_rows:
            raise OtherContentError(f"{where} is a matrix of items by items, but not of 0 and 1.")
    table = frame_columns(frame, where, request)
    if not request.wants_matrices:
        return _from_columns(table, request)
    if ends := pair_ends(table, request):
        return read_pairs(table, request, *ends)
    words = [*[table.names] * has_columns, *map(table.body.texts, table.body.codes)]
    return _from_matrix_cells(make_cells([np.array(words, dtype=object)], where, request), request)
