"""Sorts and ranks: one value for each item and assessor."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis.core.linalg import Array
from pydistatis.files._request import Extract, OtherContentError, Request
from pydistatis.files.formats.cells import Cells
from pydistatis.files.layouts import long, wide
from pydistatis.files.layouts.columns import Columns
from pydistatis.files.layouts.surveys import read_piles
from pydistatis.tables.evidence import are_rankings, has_rankings_in_rows, has_sorts_in_rows
from pydistatis.tables.roles import are_assessor_codes, is_corner, role

_COORDINATE = re.compile(r"[xy][\W_]*\d+|.+[\W_][xy]", re.I)


def read_sorts(table: Columns, request: Request) -> Extract:
    """Read sorts or ranks from a wide or a long table."""
    if not table.has_assessors_in_rows and (columns := long.long_columns(table, request)):
        return _long(table, request, *columns)
    if request.table_axis not in (None, 0, 1):
        raise InputError(f"{option('table_axis')} is 0 for assessors in rows, else 1.")
    if request.kind == "sorting" and request.table_axis != 1 and (piles := read_piles(table)):
        return piles
    table, looks_turned = _orientation(table, request)
    if request.table_axis == 0 or (looks_turned and request.table_axis is None):
        return _by_row(table, request)
    labels, table = wide.split_wide(table, request)
    if request.kind == "sorting" and request.table_axis is None:
        table = _without_coordinates(table)
    wide.check_names(table)
    is_square = labels is not None and set(labels) == set(table.names)
    if is_square and request.table_axis is None and not "".join(table.names).isdecimal():
        raise OtherContentError(
            f"{table.where} has the same labels in its rows and columns, like a matrix of items "
            f"by items. Pass {option('kind', 'distances')} or {option('kind', 'covariances')}; "
            f"or, if each column is an assessor, {option('table_axis', 1)}."
        )
    notes = ["Layout: a row for each item and a column for each assessor.", *table.notes]
    cells = _values(table.body, 1, request, notes).T
    names = table.names if table.has_header else None
    return Extract(cells, [labels] * len(cells), names, notes, is_settled=looks_turned)


def _orientation(table: Columns, request: Request) -> tuple[Columns, bool]:
    """Return the table, and whether its content or else its names show assessors in rows."""
    body, names = table.body, table.names
    if request.kind == "ranks":
        # Without a column of labels, the whole rows are the rankings.
        is_bare = table.is_numeric(0) and are_rankings(body.values[body.codes], 1).mean() > 0.75
        if has_rankings_in_rows(body.values[body.codes[:, 1 - is_bare :]]):
            return replace(table, is_bare=table.is_bare or bool(is_bare)), True
    if request.kind == "sorting" and has_sorts_in_rows(body.codes[:, 1:]):
        return table, bool(body.is_text(body.codes[:, 1:]).any())
    if request.table_axis is not None or are_assessor_codes(names[1:]) or not table.has_header:
        return table, False
    is_named, first = role(names[0]) == "assessor", body.texts(body.codes[:, 0])
    # Under an empty corner, S1, S2 may as well be samples.
    is_coded = are_assessor_codes(first) and (is_named or (not names[0] and first[0][0] in "Jj"))
    if is_named and not (is_coded or table.has_assessors_in_rows or not table.is_unique(0)):
        raise InputError(
            f"In {table.where}, {names[0]!r} could name the first column or the header. "
            f"Pass {option('table_axis', 0)} if rows are assessors, else {option('table_axis', 1)}."
        )
    is_repeated = is_named and bool(long.session_columns(table, request))
    return table, is_coded or is_repeated or table.has_assessors_in_rows


def _by_row(table: Columns, request: Request) -> Extract:
    """Read a row for each assessor, where a column of any name may be an item."""
    first = table.names[0]
    named = [0] if is_corner(first) and role(first) is None else table.with_role("assessor")
    named = named or [0] * (table.is_unique(0) and not table.is_numeric(0))
    is_found = named and not (request.columns or table.is_bare)
    column = named[0] if is_found else wide.label_column(table, request)
    names = people = None
    if column is not None:
        own = long.owners(table, request, column, np.zeros(len(table.body.rows), dtype=int), [])
        names, people = own.names, own.people
        table = table.without(own.columns, None).emptied(np.isin(names, request.drop))
    codes = table.body.codes
    # An item called Notes shares its groups with other items, and remarks share nothing.
    words = [k for k in table.with_role("remark", "assessor") if not table.is_numeric(k)]
    shares = [((codes == codes[:, [k]]) & (codes > 0)).sum(axis=1).max() > 1 for k in words]
    table = table.without([k for k, is_item in zip(words, shares, strict=True) if not is_item])
    wide.check_names(table := wide.with_values(table.without_totals()))
    notes = ["Layout: a row for each assessor and a column for each item.", *table.notes]
    cells = _values(table.body, 0, request, notes)
    items = pd.Index(table.names) if table.has_header else None
    turned = has_sorts_in_rows(codes.T) or has_rankings_in_rows(table.body.values[codes.T])
    return Extract(cells, [items] * len(cells), names, notes, people, is_settled=turned)


def _values(body: Cells, table_axis: int, request: Request, notes: list[str]) -> Array:
    if request.kind == "ranks":
        return body.numbers()
    owners = np.indices(body.codes.shape)[table_axis].ravel()
    return _groups(body, owners, request, notes).reshape(body.codes.shape)


def _without_coordinates(table: Columns) -> Columns:
    """Sorted napping has an X and a Y beside each assessor's groups."""
    found = [k for k, name in enumerate(table.names) if _COORDINATE.fullmatch(name)]
    if len(found) == len(table.names) and {table.names[k][0] for k in found} >= {*"XY"}:
        raise InputError(f"{table.where} holds coordinates; pass {option('kind', 'napping')}.")
    is_triples = 3 * len(found) == 2 * len(table.names) and all(map(table.is_numeric, found))
    return table.without(found, ", of coordinates") if is_triples else table


def _long(table: Columns, request: Request, assessor: int, item: int, rest: list[int]) -> Extract:
    what, body = "group" if request.kind == "sorting" else "value", table.body
    position, items = long.distinct(body, item, "item")
    owners = long.owners(table, request, assessor, position, [item])
    rest = [k for k in rest if k not in owners.columns + long.session_columns(table, request)]
    named = [k for k in table.with_role(what) if k in rest]
    if not named and len(rest) != 1:
        raise InputError(
            f"{table.where} needs one column of {what}s beside the assessor and the item; its "
            f"columns are {listing(table.names)}. Name the three in {option('columns')}."
        )
    value = table.one_of(named or rest, what + "s", *owners.columns)
    notes = long.long_note(table, [*owners.columns, item, value])
    column, count = body.take(columns=[value]), len(owners.names)
    is_sort = what == "group"
    values = _groups(column, owners.of_row, request, notes) if is_sort else column.numbers()[:, 0]
    require_memory(32 * count * len(items), f"The table in {table.where}")
    cells = np.full((count, len(items)), np.nan, dtype=values.dtype)
    cells[owners.of_row, position] = values
    return Extract(cells, [pd.Index(items)] * count, owners.names, notes, owners.people)


def _groups(body: Cells, owners: Array, request: Request, notes: list[str]) -> Array:
    """Return the cells, row after row, as names of groups; NaN where an item was skipped."""
    codes = np.where(body.absent[body.codes], 0, body.codes).ravel()

    def place(cell: int) -> tuple[int, int]:
        return divmod(cell, body.codes.shape[1])

    long.refuse_lookalikes(body, "group", codes, place, owners)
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
