"""Matrices given as a list of pairs."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis.core.linalg import Array
from pydistatis.files._request import Extract, Request
from pydistatis.files.layouts import long
from pydistatis.files.layouts.arrays import completed
from pydistatis.files.layouts.columns import Columns
from pydistatis.tables.roles import are_pair_ends, role, words_of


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
        if not is_binary[body.codes[:1000]].all(axis=0).any():
            return None
    for ends in pairwise(range(min(len(names), 9))):
        one, other = (names[k] for k in ends)
        # J1 and J2 are assessors, and item1 and item2 are a matrix's if there is an item3.
        stem = one.rstrip("12ABab_. ")
        is_series = stem != one and (
            sum(name.startswith(stem) for name in names) > 2
            or (is_sort and role(stem) != "item" and stem.lower() not in ("var", "node"))
        )
        is_named = not is_series and (are_pair_ends(one, other) or are_pair_ends(other, one))
        is_words = not is_sort and body.is_text(body.codes[:1000, ends]).mean() > 0.75
        if (is_named or is_words) and _overlap(table, *ends):
            return ends[::-1] if are_pair_ends(other, one) else ends
    return None


def _overlap(table: Columns, first: int, second: int) -> bool:
    size = len(table.body.values)
    one, other = (np.bincount(table.body.codes[:, k], minlength=size) > 0 for k in (first, second))
    return bool(3 * (one & other).sum() >= (one | other).sum())


def read_pairs(table: Columns, request: Request, first: int, second: int) -> Extract:
    """Make one matrix for each table, with NaN for the pairs that it does not list."""
    body = table.body
    ends = np.column_stack([body.keys(first, "item"), body.keys(second, "item")]).ravel()
    positions, codes = pd.factorize(ends)

    def place(item: int) -> tuple[int, int]:
        row, end = divmod(int((positions == item).argmax()), 2)
        return row, (first, second)[end]

    long.refuse_lookalikes(body, "item", codes, place)
    (row, column), n = positions.reshape(-1, 2).T, len(codes)
    pair = row * n + column
    source, value_columns = _other_columns(table, request, [first, second], pair)
    values = body.take(columns=value_columns).numbers()
    _refuse_similarities(table, request, value_columns[0])
    if source is None:
        request.refuse(["replicates", "average"], f"{table.where}, which names no assessor")
        long.refuse_repeats(body, pair, [first, second])
        names = [table.names[k] for k in value_columns]
        owners = long.Owners(np.zeros(len(row), dtype=int), names, None, [])
    else:
        owners = long.owners(table, request, source, pair, [first, second])
    count = len(owners.names)
    require_memory(20 * count * n * n, f"The {count:,} matrices of {n:,} items in {table.where}")

    cube = np.full((count, n, n), np.nan)
    tables = owners.of_row[:, None] + np.arange(values.shape[1])
    cube.reshape(count, -1)[tables, pair[:, None]] = values
    # Each pair stands for both directions, unless the other direction is listed too.
    matrices = completed(np.where(np.isnan(cube), cube.mT, cube), request)[0]
    used = [*owners.columns, first, second, *value_columns]
    notes = long.long_note(table, used, "a list of pairs")
    named = owners.names if source is not None or count > 1 else None
    return Extract(matrices, [pd.Index(body.texts(codes))] * count, named, notes, owners.people)


def _refuse_similarities(table: Columns, request: Request, column: int) -> None:
    """Without a diagonal, only their name tells similarities from distances."""
    name = table.names[column]
    is_named = re.search(r"(?<![a-z])(sim\b|similarit|corr|cov|same)", " ".join(words_of(name)))
    if request.kind == "distances" and is_named and not request.columns:
        raise InputError(
            f"{table.where} lists {name!r}, which is largest for the closest items. Pass "
            f"{option('kind', 'covariances')}, and the top of its scale in {option('diagonal')}; "
            f"or, if these are distances after all, name the columns in {option('columns')}."
        )


def _other_columns(
    table: Columns, request: Request, ends: list[int], pairs: Array
) -> tuple[int | None, list[int]]:
    """Return the column that names the tables, if there is one, and the columns of values."""
    if request.columns:
        source = table.column(request.columns[0]) if len(request.columns) == 4 else None
        return source, [table.column(request.columns[-1])]
    sources, sessions = table.with_role("assessor"), long.session_columns(table, request)
    taken = ends + sessions * bool(sources)
    rest = [k for k, name in enumerate(table.names) if k not in taken and name]
    values = table.with_role("value")
    if not sources and not pd.Index(pairs).is_unique:
        sources = [k for k in rest if k not in values]
        if not values:
            sources = [k for k in rest if not table.is_numeric(k)] or rest[:-1][:1]
    source = table.one_of(sources, "tables") if sources else None
    numbers = [k for k in values or rest if k not in sources and table.is_numeric(k)]
    if source is None and numbers and not values:
        return None, numbers
    if not numbers and not values:
        raise InputError(
            f"{table.where} lists pairs, but none of {listing(table.names)} holds their values."
        )
    return source, [table.one_of(values or numbers, "values")]
