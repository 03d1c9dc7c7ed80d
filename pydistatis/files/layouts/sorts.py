"""Sorts and ranks: one value for each item and assessor."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis.core.linalg import Array
from pydistatis.files._names import are_assessor_codes, role
from pydistatis.files._request import Extract, OtherContentError, Request
from pydistatis.files.formats.cells import Cells
from pydistatis.files.layouts import rows
from pydistatis.files.layouts.columns import Columns


def read_sorts(table: Columns, request: Request) -> Extract:
    """Read sorts or ranks from a wide or a long table."""
    if (columns := rows.long_columns(table, request)) is not None:
        return _long(table, request, *columns)
    by_row = _has_assessors_in_rows(table, request)
    labels, table = rows.split_wide(table, request)
    rows.check_names(table)
    if not by_row and table.has_header:
        _refuse_other_content(table, labels, request)
    body = table.body
    layout = ("assessor", "item") if by_row else ("item", "assessor")
    notes = ["Layout: a row for each {} and a column for each {}.".format(*layout), *table.notes]
    if request.kind == "ranks":
        cells = body.numbers()
    else:
        scopes = np.indices(body.codes.shape)[0 if by_row else 1].ravel()
        cells = _groups(body, scopes, request, notes).reshape(body.codes.shape)
    header = table.names if table.has_header else None
    if by_row:
        items = None if header is None else pd.Index(header)
        return Extract(cells, [items] * len(cells), None if labels is None else list(labels), notes)
    return Extract(cells.T, [labels] * cells.shape[1], header, notes)


def _refuse_other_content(table: Columns, labels: pd.Index | None, request: Request) -> None:
    """Refuse a matrix of items by items, and a description of the items beside the assessors."""
    names = table.names
    if request.table_axis is not None:
        return
    if labels is not None and set(labels) == set(names) and not all(map(str.isdecimal, names)):
        raise OtherContentError(
            f"{table.where} has the same labels in its rows and columns, like a matrix of items "
            f"by items. Pass {option('kind', 'distances')} or {option('kind', 'covariances')}; "
            f"or, if each column is an assessor, {option('table_axis', 1)}."
        )
    odd = [k for k, name in enumerate(names) if not name[-1:].isdecimal()]
    if request.kind != "sorting" or not odd or len(names) - len(odd) < max(3, 3 * len(odd)):
        return
    numeric = [k for k in range(len(names)) if table.is_numeric(k)]
    if sorted(odd + numeric) == list(range(len(names))):
        raise InputError(
            f"{table.where}, column {table.body.columns[odd[0]]}: {names[odd[0]]!r} holds words, "
            "beside numbered assessors with numbered groups. If it describes the items, pass "
            f"{option('skip', ','.join(names[k] for k in odd))}; if not, {option('table_axis', 1)}."
        )


def _has_assessors_in_rows(table: Columns, request: Request) -> bool:
    if request.table_axis is not None:
        if request.table_axis not in (0, 1):
            raise InputError(f"{option('table_axis')} is 0 for assessors in rows, else 1.")
        return request.table_axis == 0
    if are_assessor_codes(table.names[1:]) or not table.has_header:
        return False
    is_named = role(table.names[0]) == "assessor"
    first = table.body.texts(table.body.codes[:, 0])
    # Under an empty corner, S1, S2 may as well be samples.
    if are_assessor_codes(first) and (is_named or (not table.names[0] and first[0][0] in "Jj")):
        return True
    if is_named:
        raise InputError(
            f"In {table.where}, {table.names[0]!r} could name the first column or the header. "
            f"Pass {option('table_axis', 0)} if rows are assessors, else {option('table_axis', 1)}."
        )
    return False


def _long(table: Columns, request: Request, assessor: int, item: int, rest: list[int]) -> Extract:
    what = "group" if request.kind == "sorting" else "value"
    named = [] if request.columns else table.with_role(what)
    if not named and len(rest) != 1:
        raise InputError(
            f"{table.where} needs one column of {what}s beside the assessor and the item; its "
            f"columns are {listing(table.names)}. Name the three with {option('columns')}."
        )
    value = table.one_of(named or rest, what + "s", within=assessor)
    body = table.body
    owner, names = rows.distinct(body, assessor, "assessor")
    position, items = rows.distinct(body, item, "item")
    rows.refuse_repeats(body, owner * len(items) + position, [assessor, item])
    notes = rows.long_note(table, [assessor, item, value])
    column = body.take(columns=[value])
    values = column.numbers()[:, 0] if what == "value" else _groups(column, owner, request, notes)
    require_memory(32 * len(names) * len(items), f"The table in {table.where}")
    cells = np.full((len(names), len(items)), np.nan, dtype=values.dtype)
    cells[owner, position] = values
    return Extract(cells, [pd.Index(items)] * len(names), names, notes)


def _groups(body: Cells, owners: Array, request: Request, notes: list[str]) -> Array:
    """Return the cells, row after row, as names of groups; NaN where an item was skipped."""
    codes = np.where(body.absent[body.codes], 0, body.codes).ravel()

    def place(cell: int) -> tuple[int, int]:
        return divmod(cell, body.codes.shape[1])

    rows.refuse_lookalikes(body, "group", codes, place, owners)
    if request.missing is None:
        notes += _check_markers(body, codes, owners, place)
    words = body.words.copy()
    words[0] = np.nan
    return words[codes]


def _check_markers(
    body: Cells, codes: Array, owners: Array, place: Callable[[int], tuple[int, int]]
) -> list[str]:
    """A word such as NA is a name among names, but among numbers it may be a skipped item."""
    is_error = np.zeros(len(body.words), dtype=bool)
    others = np.flatnonzero(np.isnan(body.values))
    is_error[others] = [word[:1] == "#" and word[-1] in "!?" for word in body.words[others]]
    marked = (body.gaps & ~body.absent | is_error)[codes]
    if not marked.any():
        return []
    has_names = np.bincount(owners, body.is_text(codes) & ~marked) > 0
    unclear = marked & (~has_names[owners] | is_error[codes] | (body.words == "#N/A")[codes])
    cell = int((unclear if unclear.any() else marked).argmax())
    word = body.words[codes[cell]]
    if unclear.any():
        raise InputError(
            f"{body.place(*place(cell))}: {word!r} could be a group or a skipped item. Pass "
            f"{option('missing', word)} if it marks skipped items, else {option('missing', '')}."
        )
    return [f"{word!r} was read as a group; if it marks gaps, pass {option('missing', word)}."]
