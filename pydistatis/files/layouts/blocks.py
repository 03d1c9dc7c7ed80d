"""Napping and other blocks: several variables for each item and assessor."""

import os
import re
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import require_memory
from pydistatis.files._request import Extract, OtherContentError, Request, join
from pydistatis.files.formats.cells import Cells
from pydistatis.files.layouts import long, wide
from pydistatis.files.layouts.columns import Columns
from pydistatis.tables.roles import are_assessor_codes
from pydistatis.tables.totals import count_totals

_MARK = r"[\s_.:|/-]"
_AXIS = r"(?:[xy]|(?:d|dim|axis|axe)\W?[12])"
_COPY = re.compile(r"\.+\d+$")
# Each pattern captures the assessor in a column's name.
_NAPPING = [rf"(.+?){_MARK}+{_AXIS}", rf"{_AXIS}{_MARK}*(.*)", rf"(.+?){_AXIS}"]
_BLOCKS = [
    rf"(.+?){_MARK}+.+",
    rf"(\D*\d+){_MARK}*\D.*",
    r"(.+?)\s*[_:|/].+",
    r"(.+?)\.[^.]+",
    rf".+{_MARK}(.+)",
    r"\D+?(\d+)",
]


def read_blocks(table: Columns, request: Request) -> Extract:
    """Read blocks from a wide or a long table."""
    if not request.widths and (columns := long.long_columns(table, request)) is not None:
        return _long(table, request, *columns)
    request.refuse(["table_axis"], f"{table.where}, which is no cube")
    labels, table = wide.split_wide(_with_both_headers(table), request)
    table = _without_text(table)
    owners = _by_widths(table, request) if request.widths else _owners(table, request)
    cells = table.body.numbers()
    if owners is None:
        note = "Layout: one assessor's block, with a row for each item."
        return Extract([cells], [labels], None, [note, *table.notes], None, [table.names])
    columns_of: dict[str, list[int]] = {}
    for column, owner in enumerate(owners):
        columns_of.setdefault(owner, []).append(column)
    sizes = sorted(set(map(len, columns_of.values())))
    span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
    note = f"Layout: a row for each item, and {span} columns for each of {listing(columns_of)}."
    blocks = [cells[:, own] for own in columns_of.values()]
    variables: list[list[str] | None] = [
        [_variable(table.names[k], owner) for k in own] if table.has_header else None
        for owner, own in columns_of.items()
    ]
    notes = [note, *table.notes]
    return Extract(blocks, [labels] * len(blocks), list(columns_of), notes, None, variables)


def _variable(name: str, owner: str) -> str:
    """Take the assessor out of a column's name, and the .1 that R and pandas add to a repeat."""
    bare = name.removeprefix(owner) if name.startswith(owner) else _COPY.sub("", name)
    return (bare.removesuffix(owner) if bare == name else bare).strip(" _.:|/-") or name


def read_stacked(cells: Cells, request: Request) -> Extract | None:
    """Read blocks that stand one below another, each under its own header or title."""
    if request.columns or request.widths or len(cells.rows) < 6:
        return None
    cells = cells.trimmed()
    first, rest = cells.codes[:, 0], cells.codes[:, 1:]
    is_data = np.isin(first, first[(first > 0) & np.isfinite(cells.values)[rest].any(axis=1)])
    edges = np.flatnonzero(np.diff(is_data, prepend=False, append=False)).reshape(-1, 2)
    if len(edges) < 2 or cells.is_text(rest[is_data]).mean() > 0.5:
        return None
    items = [set(first[start:end].tolist()) for start, end in edges]
    share_items = all(2 * len(x & y) >= len(y) for x, y in pairwise(items))
    if not share_items or sum(map(len, items)) < is_data.sum():
        return None
    blocks, titles, header = [], list[tuple[str, ...]](), list(map(str, cells.columns))
    for previous, (start, end) in zip([0, *edges[:-1, 1]], edges, strict=True):
        above = [cells.texts(row) for row in cells.codes[previous:start]]
        header = next((row for row in reversed(above) if any(row[1:])), header)
        lone = [row[0] for row in above if not any(row[1:])]
        titles.append((header[0], lone[-1] if lone else "", str(len(titles) + 1)))
        used = np.asarray(cells.codes[start:end].any(axis=0))
        names = ["", *(name for name, is_used in zip(header[1:], used[1:], strict=True) if is_used)]
        table = Columns(names, cells.take(slice(start, end), used), [])
        if table.with_role("assessor"):
            return None
        unwanted = [k for k, name in enumerate(names) if name in request.skip]
        labels, table = wide.split_wide(table.without(unwanted), request)
        numbers = (table := _without_text(table)).body.numbers()
        blocks.append(Extract([numbers], [labels], None, table.notes, None, [table.names]))
    options = zip(*titles, strict=True)
    stacked = join(blocks, next(own for own in options if len(set(own) - {""}) == len(blocks)))
    stacked.notes[:0] = [f"Layout: {len(blocks)} blocks, one below the other.", *cells.notes]
    return stacked


def _by_widths(table: Columns, request: Request) -> list[str]:
    """Cut the columns as the user says, and name each block by what its columns' names share."""
    names, widths = table.names, request.widths
    widths = widths * (len(names) // widths[0]) if len(widths) == 1 else widths
    if sum(widths) != len(names):
        raise InputError(
            f"{table.where} has {len(names)} columns of numbers, {listing(names)}, which "
            f"{option('widths', ','.join(map(str, request.widths)))} does not divide."
        )
    blocks = [names[start:end] for start, end in pairwise([0, *np.cumsum(widths)])]
    starts = [_shared(own) for own in blocks]
    ends = [_shared([name[::-1] for name in own])[::-1] for own in blocks]
    numbers = [str(k + 1) for k in range(len(blocks))]
    found = next(own for own in (starts, ends, numbers) if len(set(own) - {""}) == len(blocks))
    return np.repeat(found, widths).tolist()


def _shared(names: list[str]) -> str:
    return os.path.commonprefix(names).strip(" _.:|/-")  # noqa: RUF071


def _without_text(table: Columns) -> Columns:
    if (is_text := np.isnan(table.body.values)[table.body.codes].all(axis=0)).all():
        raise OtherContentError(f"{table.where} has no columns of numbers.")
    return table.without(np.flatnonzero(is_text).tolist(), ", with text and no numbers")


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
    above = pd.Series(above).replace("", None).ffill().fillna("").tolist()
    if are_assessor_codes(table.names[1:]):
        above, table = table.names, replace(table, names=["", *above[1:]])
    return replace(table, above=above)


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
            wide.check_names(table)
        # The same variables again and again, perhaps with the .1 that R and pandas add.
        plain = [_COPY.sub("", name).lower() for name in names]
        width = len(set(plain))
        is_cycle = 1 < width < len(plain) and plain == plain[:width] * (len(plain) // width)
        options = [[str(k // width + 1) for k in range(len(plain))]] * is_cycle
        if is_cycle and not is_napping:
            return options[0]
        for pattern in _NAPPING * is_napping + _BLOCKS:
            found = [re.fullmatch(pattern, name, re.I) for name in names]
            if all(found):
                options.append([match[1] for match in found if match])
    if is_napping:
        options = [owners for owners in options if set(Counter(owners).values()) == {2}]
    elif table.above is None:
        options = _likely(options, names, request.among_several)
    if options:
        return options[0]
    if request.among_several and not is_napping:
        return None
    example = "X and Y columns for each assessor, such as X1, Y1, X2, Y2"
    if not is_napping:
        example = "column names that start with the assessor, such as J1_sweet, J1_sour, J2_dry"
    raise OtherContentError(
        f"{table.where} needs {example}; its {len(names)} columns of numbers are {listing(names)}. "
        f"Or give the number of columns in each block, in {option('widths')}."
    )


def _likely(options: list[list[str]], names: list[str], among_several: bool) -> list[list[str]]:
    """Keep the splits that give codes such as J1, or else runs of neighbouring columns."""
    options = [owners for owners in options if len(set(owners)) > 1]
    if coded := [owners for owners in options if are_assessor_codes(owners)]:
        return coded
    for owners in options:
        runs = [len(list(run)) for _, run in groupby(owners)]
        are_blocks = len(runs) == len(set(owners)) and 2 * runs.count(1) <= len(runs)
        # In sweet_1, sweet_2 the number is more likely the assessor than the variable.
        are_named = not "".join(map(_variable, names, owners)).isdecimal()
        if are_blocks and are_named and not (among_several and 1 in runs):
            return [owners]
    return []


def _long(table: Columns, request: Request, assessor: int, item: int, rest: list[int]) -> Extract:
    body, sessions = table.body, long.session_columns(table, request)
    position, items = long.distinct(body, item, "item")
    keys = table.keys(assessor, item, *sessions)
    rest = [k for k in rest if k not in sessions]
    variable, rest = _variables(table, request, rest, keys.max() + 1 == len(keys))
    values, used = body.take(columns=rest).numbers(), [item]
    if variable is None:
        owners = long.owners(table, request, assessor, position, used)
        slots = owners.of_row[:, None] * len(rest) + np.arange(len(rest))
        variables = [[table.names[k] for k in rest]] * len(owners.names)
    else:
        words, codes = pd.factorize(body.keys(variable, "variable"))
        used, cell = [item, variable], words * len(items) + position
        owners = long.owners(table, request, assessor, cell, used)
        spelled = codes[words]
        long.refuse_lookalikes(body, "variable", spelled, lambda k: (k, variable), owners.of_row)
        # Assessors have their own words, so a variable is an assessor's word.
        pairs, slots = np.unique(owners.of_row * len(codes) + words, return_inverse=True)
        starts, slots = np.flatnonzero(np.diff(pairs // len(codes))) + 1, slots[:, None]
        variables = list(map(body.texts, np.split(codes[pairs % len(codes)], starts)))
    widths = np.array(list(map(len, variables)))
    if request.kind == "napping" and (widths != 2).any():
        k = int((widths != 2).argmax())
        raise InputError(
            f"In {table.where}, assessor {owners.names[k]!r} has {widths[k]} coordinates, not 2. "
            f"Pass {option('columns', 'ASSESSOR,ITEM,X,Y')}, or {option('kind', 'blocks')}."
        )
    require_memory(24 * len(items) * widths.sum(), f"The blocks in {table.where}")
    cells = np.full((len(items), widths.sum()), np.nan)
    cells[position[:, None], slots] = values
    blocks = np.split(cells, np.cumsum(widths)[:-1], axis=1)
    notes = long.long_note(table, owners.columns + used + rest)
    labels, is_settled = [pd.Index(items)] * len(blocks), len(request.columns) > 2
    return Extract(blocks, labels, owners.names, notes, owners.people, list(variables), is_settled)


def _variables(
    table: Columns, request: Request, rest: list[int], one_row_each: bool
) -> tuple[int | None, list[int]]:
    """Return the column that names the variables, if there is one, and the columns of values."""
    body, names = table.body, table.names
    if len(request.columns) > 2:
        is_named = len(rest) == 2 and not (one_row_each and table.is_numeric(rest[0]))
        is_named = is_named and not (request.kind == "napping" and table.is_numeric(rest[0]))
        return (rest[0], rest[1:]) if is_named else (None, rest)
    if request.kind == "napping" and len(axes := table.with_role("x", "y")) == 2:
        return None, axes
    texts = [k for k in rest if np.isnan(body.values)[body.codes[:, k]].all()]
    texts += [k for k in table.with_role("remark", "item") if k in rest and not table.is_numeric(k)]
    named = [] if one_row_each else [k for k in table.with_role("variable") if k in rest]
    numbers = [k for k in rest if k not in texts + named]
    if not numbers:
        raise OtherContentError(f"{table.where} has no columns of numbers.")
    values = [k for k in table.with_role("value") if k in numbers and names[k].lower() != "rank"]
    if not named and (one_row_each or not texts or not (len(numbers) == 1 or values)):
        count = count_totals(body.values[body.codes[:, numbers].T], [names[k] for k in numbers])
        return None, numbers[: len(numbers) - count]
    return table.one_of(named or texts, "variables"), [table.one_of(values or numbers, "values")]
