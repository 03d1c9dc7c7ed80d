"""Square matrices on a sheet: one, stacked or side by side; labelled or not; whole or halved."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis.core.linalg import Array
from pydistatis.files._request import Extract, OtherContentError, Request, counted
from pydistatis.files.formats.cells import Cells
from pydistatis.files.layouts.arrays import completed, layout_note
from pydistatis.files.layouts.margins import Margins, find_margins

Labels: TypeAlias = list[str] | None
Square: TypeAlias = tuple[Array, Labels]


class Block(NamedTuple):
    """One matrix as the sheet has it, and what may be its name."""

    cells: Cells
    rows: Labels
    columns: Labels
    titles: tuple[str, ...]
    # The lone labels just above and below, one of which a triangle without a diagonal needs.
    neighbours: tuple[str, str] = ("", "")


def read_squares(grid: Cells, request: Request) -> Extract:
    """Read every matrix on a sheet."""
    margins = find_margins(grid)
    blocks = [block for band in _bands(margins) for block in _blocks(margins, *band)]
    matrices, items = zip(*(_square(block, request) for block in blocks), strict=True)
    whole, notes = completed(matrices, request)
    labels = [None if own is None else pd.Index(own) for own in items]
    titles = zip(*(block.titles for block in blocks), strict=True)
    names = next((list(own) for own in titles if len(set(own) - {""}) == len(blocks) > 1), None)
    is_stacked = len({block.cells.rows[0] for block in blocks}) > 1
    note = layout_note(len(blocks), is_stacked, labels[0] is not None)
    return Extract(whole, labels, names, [note, *margins.grid.notes, *notes])


def _bands(margins: Margins) -> Iterator[tuple[Array, int | None, list[int]]]:
    """Yield each run of data rows, with its header row and the title rows above it."""
    header = None
    titles: list[int] = []
    for is_data, run in groupby(range(len(margins.is_data)), margins.is_data.__getitem__):
        rows = list(run)
        if is_data:
            yield np.array(rows), header, titles
        else:
            headers = [row for row in rows if margins.is_header[row]]
            header = headers[-1] if headers else header
            titles = [row for row in rows if row != header]


def _blocks(
    margins: Margins, rows: Array, header: int | None, titles: list[int]
) -> Iterator[Block]:
    grid, is_label = margins.grid, margins.is_label_column

    def lone_label(row: int, column: int | None) -> str:
        is_there = column is not None and 0 <= row < len(grid.rows) and not margins.is_data[row]
        return grid.word(int(grid.codes[row, column])) if is_there else ""

    label = owner = None
    edge = 0
    for is_margin, run in groupby(range(len(is_label)), is_label.__getitem__):
        columns = np.array(list(run))
        if is_margin:
            label, owner = int(columns[-1]), (int(columns[-2]) if len(columns) > 1 else None)
            continue
        # Other bands may be wider than this one.
        above = [] if header is None else [header]
        columns = columns[grid.codes[[*above, *rows]][:, columns].any(axis=0)]
        if not len(columns):
            continue
        items = None if label is None else grid.take(rows).keys(label, "item label")
        heads = None if header is None else grid.texts(grid.codes[header, columns])
        heads, prefixes = _split_heads(heads, None if items is None else grid.texts(items))
        owners = None if owner is None else grid.codes[rows, owner]
        height = len(columns) if heads is None else len(set(heads))
        downs = _cuts(items, owners) if items is not None else _even(len(rows), height)
        width = downs[0].stop
        acrosses = _cuts(np.array(heads)) if heads else _even(len(columns), width)
        starts = [edge, *(columns[across][-1] + 1 for across in acrosses)]
        edge = starts[-1]
        for down in downs:
            for across, start in zip(acrosses, starts, strict=False):
                own = columns[across]
                span = slice(start, own[-1] + 1)
                corner = 0 if header is None or label is None else grid.codes[header, label]
                names = (
                    "" if owners is None else grid.word(owners[down.start]),
                    prefixes[across.start] if prefixes else "",
                    grid.word(corner),
                    *(_title(grid, titles, up, span) for up in (1, 2)),
                )
                yield Block(
                    grid.take(rows[down], own),
                    None if items is None else grid.texts(items[down]),
                    heads and heads[across],
                    names,
                    (lone_label(rows[down][0] - 1, label), lone_label(rows[down][-1] + 1, label)),
                )


def _title(grid: Cells, titles: list[int], up: int, span: slice) -> str:
    if len(titles) < up:
        return ""
    codes = grid.codes[titles[-up], span]
    return " ".join(dict.fromkeys(grid.texts(codes[codes != 0])))


def _cuts(labels: Array, owners: Array | None = None) -> list[slice]:
    """Start a new matrix where a label comes again, or where the table's name changes."""
    starts = [0]
    seen: set[object] = set()
    if owners is not None and len(pd.unique(labels)) == len(labels):
        owners = None
    for position, label in enumerate(labels.tolist()):
        is_new = owners is not None and owners[position] not in (0, owners[starts[-1]])
        if label in seen or is_new:
            starts.append(position)
            seen.clear()
        seen.add(label)
    return [slice(*ends) for ends in pairwise([*starts, len(labels)])]


def _even(length: int, step: int) -> list[slice]:
    step = length if length % step else step
    return [slice(start, start + step) for start in range(0, length, step)]


def _plain(label: str) -> str:
    """Reduce a label to what survives R's read.csv, which makes X007 of 007 and a.b of 'a b'."""
    return re.sub(r"^X(?=[\d\W])|[\W_]", "", label).casefold()


def _split_heads(heads: Labels, items: Labels) -> tuple[Labels, Labels]:
    """Split column names such as 'Ann_Merlot' or 'Merlot.Ann' into items and tables."""
    if heads is None or items is None or set(heads) <= set(items):
        return heads, None
    items = list(dict.fromkeys(items))
    if len(heads) % len(items):
        return heads, None
    expected, rests = items * (len(heads) // len(items)), []
    for head, item in zip(heads, expected, strict=True):
        pattern = "X?" + re.sub(r"[\W_]", ".", item)
        match = re.fullmatch(rf"{pattern}(?:[\W_]+(.+))?|(.+?)[\W_]+{pattern}", head, re.I)
        if match is None:
            return heads, None
        rests.append(match[1] or match[2] or "")
    return expected, rests


def _square(block: Block, request: Request) -> Square:
    """Return a block as a square, with NaN for an absent half, and its items."""
    cells, rows, columns = block.cells, block.rows, block.columns
    values, filled = cells.numbers(), cells.codes != 0
    height, width = values.shape
    lengths = width - np.arange(height)
    shapes = (np.arange(width) < (lengths - short)[:, None] for short in (0, 1))
    if 1 < height <= width and any(np.array_equal(filled, shape) for shape in shapes):
        # An upper triangle whose rows all start at the left margin.
        counts = filled.sum(axis=1, keepdims=True)
        shifted, filled = values[filled], np.arange(width) >= width - counts
        values = np.full(values.shape, np.nan)
        values[filled] = shifted
    if rows is not None and columns is not None:
        return _by_label(cells, values, rows, columns)

    items = rows or columns
    is_lower, is_upper = not np.triu(filled, 1).any(), not np.tril(filled, -1).any()
    if columns is not None and height == width - 1 and (is_lower or is_upper):
        return np.insert(values, 0 if is_lower else height, np.nan, axis=0), items
    if height != width:
        raise OtherContentError(
            f"{cells.place(0, 0)}: the numbers fill {counted(height, 'row')} and "
            f"{counted(width, 'column')}, which is not a square matrix or a stack of them."
        )
    diagonal = values.diagonal()
    if request.kind != "distances" or columns or not (is_lower or is_upper):
        return values, items
    if not np.nan_to_num(diagonal).any() and height > 1:
        return values, items
    extra = block.neighbours[0 if is_lower else 1]
    if (rows and not extra) or (not rows and height > 2 and (diagonal == diagonal[0]).all()):
        # Similarities, most likely; the check of the diagonal will say so.
        return values, items
    edges = ((1, 0), (0, 1)) if is_lower else ((0, 1), (1, 0))
    items = rows and ([extra, *rows] if is_lower else [*rows, extra])
    return np.pad(values, edges, constant_values=np.nan), items


def _by_label(cells: Cells, values: Array, rows: list[str], columns: list[str]) -> Square:
    if rows == columns or list(map(_plain, rows)) == list(map(_plain, columns)):
        return values, rows
    if rows[:-1] == columns[1:] and rows[-1] not in columns:
        items = [columns[0], *rows]
    elif columns[:-1] == rows[1:] and columns[-1] not in rows:
        items = [rows[0], *columns]
    elif set(rows) <= set(columns):
        items = columns
    elif set(columns) <= set(rows) and np.isnan(values[[0, -1]]).all(axis=1).any():
        items = rows
    else:
        error = InputError if set(rows) & set(columns) else OtherContentError
        raise error(
            f"{cells.place(0, 0)}: this matrix has different labels in its rows and columns: "
            f"{listing(x for x in rows if x not in columns) or 'none'} only in the rows, "
            f"{listing(x for x in columns if x not in rows) or 'none'} only in the columns."
        )
    position = {item: k for k, item in enumerate(items)}
    matrix = np.full((len(items), len(items)), np.nan)
    matrix[np.ix_([position[x] for x in rows], [position[x] for x in columns])] = values
    lost = [x for x in items if x not in rows and not np.isnan(matrix[:, position[x]]).all()]
    if lost and (np.isfinite(matrix) & np.isfinite(matrix.T))[np.triu_indices(len(items), 1)].any():
        raise InputError(f"{cells.place(0, 0)}: this matrix has no row for {listing(lost)}.")
    return matrix, items
