"""Matrices given as a list of pairs."""

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis.files._names import are_pair_ends, role
from pydistatis.files._request import Extract, Request
from pydistatis.files.layouts import rows
from pydistatis.files.layouts.arrays import completed
from pydistatis.files.layouts.columns import Columns


def pair_ends(table: Columns, request: Request) -> tuple[int, int] | None:
    """Return the two columns that name a pair's items, or None if this is no list of pairs."""
    is_sort = request.kind == "sorting"
    if request.columns:
        if len(request.columns) == 4 or (len(request.columns) == 3 and not is_sort):
            return table.column(request.columns[-3]), table.column(request.columns[-2])
        if is_sort:
            return None
        raise InputError(f"For a list of pairs, pass {option('columns', 'TABLE,ITEM,ITEM,VALUE')}.")
    body, names = table.body, table.names
    if len(names) < 3:
        return None
    # Assessors of a wide sort may be called I and J, but pairs come with a column of 0 and 1.
    if is_sort and not table.with_role("value"):
        is_binary = np.isin(body.values, (0, 1)) | body.gaps
        if not is_binary[body.codes].all(axis=0).any():
            return None
    neighbours = [(k, k + 1) for k in range(min(len(names) - 1, 8))]
    for first, second in neighbours:
        for ends in (first, second), (second, first):
            # In a wide sort, J1 and J2 are assessors.
            stem = names[first].rstrip("12ABab_. ")
            is_series = is_sort and stem != names[first] and role(stem) != "item"
            if is_series and stem.lower() not in ("var", "node", "from"):
                continue
            if are_pair_ends(names[ends[0]], names[ends[1]]) and _overlap(table, *ends):
                # A matrix whose items are called item1, item2... has a third such name.
                third = names[second + 1] if second + 1 < len(names) else ""
                if not (stem and third.startswith(stem) and third[-1] in "3cC"):
                    return ends
    if is_sort:
        return None
    for ends in neighbours:
        if body.is_text(body.codes[:1000, ends]).mean() > 0.75 and _overlap(table, *ends):
            return ends
    return None


def _overlap(table: Columns, first: int, second: int) -> bool:
    one, other = (set(pd.unique(table.body.codes[:, k]).tolist()) for k in (first, second))
    return 3 * len(one & other) >= len(one | other)


def read_pairs(table: Columns, request: Request, first: int, second: int) -> Extract:
    """Make one matrix for each table, with NaN for the pairs that it does not list."""
    body = table.body
    ends = np.column_stack([body.keys(first, "item"), body.keys(second, "item")]).ravel()
    positions, codes = pd.factorize(ends)
    rows.refuse_lookalikes(body, "item", ends, lambda k: (k // 2, (first, second)[k % 2]))
    (row, column), n = positions.reshape(-1, 2).T, len(codes)
    source, value_columns = _other_columns(table, request, [first, second], row * n + column)
    values = body.take(columns=value_columns).numbers()
    used = [first, second] if source is None else [source, first, second]
    names: list[str] | None
    if source is None:
        owner = np.zeros(len(row), dtype=int)
        names = [table.names[k] for k in value_columns] if len(value_columns) > 1 else None
    else:
        owner, names = rows.distinct(body, source, "table")
    count = len(names or [0])
    require_memory(20 * count * n * n, f"The {count:,} matrices of {n:,} items in {table.where}")
    rows.refuse_repeats(body, (owner * n + row) * n + column, used)

    cube = np.full((count, n, n), np.nan)
    owners = owner[:, None] + np.arange(values.shape[1])
    # Each pair stands for both directions, unless the other direction is listed too.
    cube[owners, column[:, None], row[:, None]] = values
    listed, slot = np.nonzero(~np.isnan(values))
    cube[owners[listed, slot], row[listed], column[listed]] = values[listed, slot]
    notes = rows.long_note(table, used + value_columns, "a list of pairs")
    matrices = completed(cube, request, table.where)[0]
    return Extract(matrices, [pd.Index(body.texts(codes))] * count, names, notes)


def _other_columns(
    table: Columns, request: Request, ends: list[int], pairs: np.ndarray
) -> tuple[int | None, list[int]]:
    """Return the column that names the tables, if there is one, and the columns of values."""
    if request.columns:
        source = table.column(request.columns[0]) if len(request.columns) == 4 else None
        return source, [table.column(request.columns[-1])]
    rest = [k for k, name in enumerate(table.names) if k not in ends and name]
    sources = table.with_role("assessor")
    values = table.with_role("value")
    if not sources and not pd.Index(pairs).is_unique:
        sources = [k for k in rest if k not in values]
        if not values:
            sources = [k for k in rest if not table.is_numeric(k)] or rest[:-1][:1]
    source = table.one_of(sources, "tables") if sources else None
    numbers = [k for k in rest if k not in sources and table.is_numeric(k)]
    if source is None and numbers and not values:
        return None, numbers
    if not numbers and not values:
        raise InputError(
            f"{table.where} lists pairs, but none of {listing(table.names)} holds their values."
        )
    return source, [table.one_of(values or numbers, "values")]
