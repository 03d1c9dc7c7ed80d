"""Napping and other blocks: several variables for each item and assessor."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis.files._names import are_assessor_codes
from pydistatis.files._request import Extract, OtherContentError, Request
from pydistatis.files.layouts import rows
from pydistatis.files.layouts.columns import Columns

_MARK = r"[\s_.:|/-]"
_AXIS = r"(?:[xy]|(?:d|dim|axis|axe)\W?[12])"
# Each pattern captures the assessor in a column's name.
_NAPPING = [rf"(.+?){_MARK}+{_AXIS}", rf"{_AXIS}{_MARK}*(.*)", rf"(.+?){_AXIS}"]
_BLOCKS = [
    rf"(.+?){_MARK}+.+",
    rf"(\D*\d+){_MARK}*\D.*",
    r"(.+?)\s*[_:|/].+",
    r"(.+?)\.[^.]+",
    rf".+{_MARK}(.+)",
]


def read_blocks(table: Columns, request: Request) -> Extract:
    """Read blocks from a wide or a long table."""
    if (columns := rows.long_columns(table, request)) is not None:
        return _long(table, request, *columns)
    table = _with_both_headers(table)
    labels, table = rows.split_wide(table, request)
    table = _without_text(table, list(range(len(table.names))))
    owners = _owners(table, request)
    cells = table.body.numbers()
    if owners is None:
        note = "Layout: one assessor's block, with a row for each item."
        return Extract([cells], [labels], None, [note, *table.notes])
    columns_of: dict[str, list[int]] = {}
    for column, owner in enumerate(owners):
        columns_of.setdefault(owner, []).append(column)
    sizes = sorted(set(map(len, columns_of.values())))
    span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
    note = f"Layout: a row for each item, and {span} columns for each of {listing(columns_of)}."
    blocks = [cells[:, own] for own in columns_of.values()]
    return Extract(blocks, [labels] * len(blocks), list(columns_of), [note, *table.notes])


def _without_text(table: Columns, columns: list[int]) -> Columns:
    body = table.body
    has_numbers = ~np.isnan(body.values[body.codes[:, columns]]).all(axis=0)
    if not has_numbers.any():
        raise OtherContentError(f"{table.where} has no columns of numbers.")
    return table.without(np.array(columns)[~has_numbers].tolist(), ", with text and no numbers")


def _with_both_headers(table: Columns) -> Columns:
    """Find assessors in a row of their own above the variables, and spread them to the right."""
    body, above = table.body, table.above
    if table.has_header and len(body.rows) > 2 and len(table.names) > 1:
        top = body.codes[0, 1:]
        if body.is_text(top).all() and table.is_numeric(1):
            # pandas puts the name of the row labels on a third line.
            start = 1 if body.codes[1, 1:].any() else 2
            above, names = table.names, ["", *body.texts(top)]
            table = replace(table, names=names, body=body.take(slice(start, None)))
    if above is None or len(set(above[1:]) - {""}) < 2 or not above[1]:
        return replace(table, above=None)
    return replace(table, above=pd.Series(above).replace("", None).ffill().fillna("").tolist())


def _owners(table: Columns, request: Request) -> list[str] | None:
    """Return each column's assessor, or None if the table is one assessor's."""
    names, is_napping = table.names, request.kind == "napping"
    if is_napping and len(names) == 2 and table.above is None:
        return None
    if table.above is not None:
        options = [table.above]
    elif not table.has_header:
        options = [[str(k // 2 + 1) for k in range(len(names))]] * is_napping
    else:
        if "" in names:
            rows.check_names(table)
        options = []
        if is_napping and re.fullmatch(r"(x(\.\d+)? y(\.\d+)? )+", " ".join([*names, ""]), re.I):
            options.append([str(k // 2 + 1) for k in range(len(names))])
        for pattern in _NAPPING * is_napping + _BLOCKS:
            found = [re.fullmatch(pattern, name, re.I) for name in names]
            if all(found):
                options.append([match[1] for match in found if match])
    if is_napping:
        options = [owners for owners in options if set(Counter(owners).values()) == {2}]
    elif table.above is None:
        options = _likely(options, request.among_several)
    if options:
        return options[0]
    if request.among_several and not is_napping:
        return None
    example = "X and Y columns for each assessor, such as X1, Y1, X2, Y2"
    if not is_napping:
        example = "column names that start with the assessor, such as J1_sweet, J1_sour, J2_dry"
    raise OtherContentError(
        f"{table.where} needs {example}; its {len(names)} columns of numbers are {listing(names)}."
    )


def _likely(options: list[list[str]], among_several: bool) -> list[list[str]]:
    """Keep the splits that give codes such as J1, or else runs of neighbouring columns."""
    options = [owners for owners in options if len(set(owners)) > 1]
    if coded := [owners for owners in options if are_assessor_codes(owners)]:
        return coded
    return [
        owners
        for owners in options
        if len(list(groupby(owners))) == len(set(owners)) < len(owners)
        and not (among_several and min(Counter(owners).values()) < 2)
    ]


def _long(table: Columns, request: Request, assessor: int, item: int, rest: list[int]) -> Extract:
    body = table.body
    owner, names = rows.distinct(body, assessor, "assessor")
    position, items = rows.distinct(body, item, "item")
    keys = owner * len(items) + position
    variable, rest = _variables(table, request, rest, pd.Index(keys).is_unique)
    values = body.take(columns=rest).numbers()
    used = [assessor, item, *([] if variable is None else [variable])]
    if variable is None:
        rows.refuse_repeats(body, keys, used)
        widths = np.full(len(names), len(rest))
        slots = owner[:, None] * len(rest) + np.arange(len(rest))
    else:
        # Assessors have their own words, so a variable is an assessor's word.
        words = body.keys(variable, "variable")
        rows.refuse_lookalikes(body, "variable", words, lambda row: (row, variable), owner)
        pairs, slots = np.unique(owner * len(body.words) + words, return_inverse=True)
        rows.refuse_repeats(body, slots * len(items) + position, used)
        widths, slots = np.bincount(pairs // len(body.words)), slots[:, None]
    if request.kind == "napping" and (widths != 2).any():
        k = int((widths != 2).argmax())
        raise InputError(
            f"In {table.where}, assessor {names[k]!r} has {widths[k]} coordinates, not 2. "
            f"Pass {option('columns', 'ASSESSOR,ITEM,X,Y')}, or {option('kind', 'blocks')}."
        )
    require_memory(24 * len(items) * widths.sum(), f"The blocks in {table.where}")
    cells = np.full((len(items), widths.sum()), np.nan)
    cells[position[:, None], slots] = values
    blocks = np.split(cells, np.cumsum(widths)[:-1], axis=1)
    return Extract(
        blocks, [pd.Index(items)] * len(names), names, rows.long_note(table, used + rest)
    )


def _variables(
    table: Columns, request: Request, rest: list[int], one_row_each: bool
) -> tuple[int | None, list[int]]:
    """Return the column that names the variables, if there is one, and the columns of values."""
    if request.columns:
        is_named = len(rest) == 2 and not (one_row_each and table.is_numeric(rest[0]))
        is_named = is_named and not (request.kind == "napping" and table.is_numeric(rest[0]))
        return (rest[0], rest[1:]) if is_named else (None, rest)
    if request.kind == "napping" and len(axes := table.with_role("x", "y")) == 2:
        return None, axes
    texts = [k for k in rest if np.isnan(table.body.values[table.body.codes[:, k]]).all()]
    named = table.with_role("variable") or ([] if one_row_each else texts)
    numbers = [k for k in rest if k not in texts + named]
    if not numbers:
        raise OtherContentError(f"{table.where} has no columns of numbers.")
    if not named:
        return None, numbers
    value = table.one_of(table.with_role("value") or numbers, "values")
    return table.one_of(named, "variables"), [value]
