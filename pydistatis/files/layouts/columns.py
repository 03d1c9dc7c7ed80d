"""Finding a header and its rows among titles, notes and totals; and finding columns by role."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis.core.linalg import Array
from pydistatis.files._names import is_code_name, is_corner, role
from pydistatis.files._request import OtherContentError, Request, skipped
from pydistatis.files.formats.cells import Cells, has_fractions, make_cells, spell


@dataclass(frozen=True)
class Columns:
    """Named columns. Without a header, they are named '1', '2'..."""

    names: list[str]
    body: Cells
    notes: list[str]
    has_header: bool = True
    # The row above the header, where blocks often have their assessors.
    above: list[str] | None = None
    # Whether it comes from an array, which has no column of labels.
    is_bare: bool = False

    @property
    def where(self) -> str:
        return self.body.where

    def without(self, columns: Sequence[int], why: str | None = "") -> Self:
        """Drop columns, and say so unless `why` is None."""
        if not len(columns):
            return self
        kept = np.delete(np.arange(len(self.names)), list(columns))
        told = [] if why is None else skipped("column", [self.names[k] for k in columns], why)
        return replace(
            self,
            names=[self.names[k] for k in kept],
            body=self.body.take(columns=kept),
            notes=self.notes + told,
            above=self.above and [self.above[k] for k in kept],
        )

    def column(self, name: str, given_as: str = "columns") -> int:
        """Find a column by its name, in any letter case, or else by its number in the file."""
        found = [k for k, own in enumerate(self.names) if own == name]
        found = found or [k for k, own in enumerate(self.names) if own.lower() == name.lower()]
        found = found or [k for k, number in enumerate(self.body.columns) if str(number) == name]
        if len(found) != 1:
            raise OtherContentError(
                f"{option(given_as)} names {name!r}, but {self.where} has {len(found) or 'no'} "
                f"columns of that name. Its columns are {listing(self.names, 20)}."
            )
        return found[0]

    def with_role(self, *roles: str | None) -> list[int]:
        return [k for k, name in enumerate(self.names) if role(name) in roles]

    def is_numeric(self, column: int) -> bool:
        """Tell whether most of a column's filled cells are numbers."""
        codes = self.body.codes[:, column]
        return bool(2 * self.body.is_text(codes).sum() < np.count_nonzero(codes))

    def one_of(self, columns: list[int], what: str, within: int | None = None) -> int:
        """Choose among columns for one role, such as card_id and card_label."""
        if len(columns) == 1:
            return columns[0]
        codes = self.body.codes
        scope = 0 if within is None else codes[:, within] * len(self.body.words)
        partitions = [pd.factorize(scope + codes[:, k])[0] for k in columns]
        if all(np.array_equal(partitions[0], other) for other in partitions):
            return min(columns, key=lambda k: (self.is_numeric(k), is_code_name(self.names[k])))
        codes_named = [k for k in columns if is_code_name(self.names[k])]
        if len(codes_named) == 1 and partitions[columns.index(codes_named[0])].max() == max(
            partition.max() for partition in partitions
        ):
            return codes_named[0]
        raise InputError(
            f"In {self.where}, the columns {listing(self.names[k] for k in columns)} could each "
            f"hold the {what}. Name the ones to use with {option('columns')}, or the others with "
            f"{option('skip')}."
        )


def frame_columns(frame: pd.DataFrame, where: str, request: Request) -> Columns:
    """Take a data frame, whose header and row labels are known."""
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    names = [spell(name) if has_header else str(name + 1) for name in frame.columns]
    cells = frame.to_numpy(dtype=object)
    is_labelled = not isinstance(frame.index, pd.RangeIndex)
    is_bare = not has_header and not is_labelled
    if is_labelled:
        names, cells = ["", *names], np.column_stack([frame.index.to_numpy(object), cells])
    if not all(issubclass(kind, Hashable) for kind in set(map(type, cells.flat))):
        raise OtherContentError(f"{where} has cells that hold lists.")
    grid = make_cells(cells, where, request)
    if not cells.size:
        raise OtherContentError(f"{where} is empty.")
    grid = replace(grid, columns=grid.columns - (len(names) - frame.shape[1]))
    return _tidied(Columns(names, grid, [], has_header or is_labelled, is_bare=is_bare), request)


def find_columns(grid: Cells, request: Request) -> Columns:
    """Find the one table in a sheet."""
    grid = grid.trimmed()
    filled = np.count_nonzero(grid.codes, axis=1)
    if filled.max() < 2 or len(filled) < 2:
        raise OtherContentError(f"{grid.where} has no table of two or more rows and columns.")
    first, last = 0, len(filled)
    while first < last - 2 and _is_title(grid, first, filled):
        first += 1
    while last > first + 2 and (
        filled[last - 1] == 1 < filled.max() - 1
        or (filled[last - 1] == 1 and grid.rows[last - 1] > grid.rows[last - 2] + 1)
        or role(grid.words[grid.codes[last - 1, 0]]) == "summary"
    ):
        last -= 1
    notes = [*grid.notes, *skipped("row", grid.rows[:first].tolist(), ", above the table")]
    notes += skipped("row", grid.rows[last:].tolist(), ", below the table")
    used = grid.codes[first:last].any(axis=0)
    above = grid.texts(grid.codes[first - 1, used]) if first else None
    grid = grid.take(slice(first, last), slice(None) if used.all() else used)

    header, body = grid.codes[0], grid.take(slice(1, None))
    if _is_one_short(grid, 0):
        header = np.roll(header, 1)
    elif not _is_header(grid, request):
        names = list(map(str, grid.columns))
        return _tidied(Columns(names, _complete(grid), notes, has_header=False), request)
    # Files that were pasted together repeat their header.
    again = np.flatnonzero(body.codes[:, 0] == header[0])
    again = again[(body.codes[again] == header).all(axis=1)]
    if len(again):
        notes += skipped("row", body.rows[again].tolist(), ", the header again")
        body = body.take(np.delete(np.arange(len(body.rows)), again))
    if not len(body.rows):
        raise OtherContentError(f"{grid.where} has a header but no rows.")
    return _tidied(Columns(grid.texts(header), _complete(body), notes, above=above), request)


def _is_title(grid: Cells, row: int, filled: Array) -> bool:
    codes, width = grid.codes[row], filled[row + 1 : row + 50].max()
    start = grid.words[codes[codes != 0][0]]
    if start.startswith("# ") and (filled[row] < width or not is_corner(start)):
        return True
    if filled[row] >= width:
        return False
    below = grid.codes[row + 1]
    if filled[row] == width - 1 and not codes[0]:
        # An empty corner; but 'J1, J2' spread over a header's columns is a title.
        return False
    if filled[row] == 1 or (filled[row] <= 1 + width // 2 and filled[row] < width - 1):
        # A sparse first row of data is no title, so the row below must look like a header.
        return filled[row] <= 2 or bool(grid.is_text(codes[codes != 0]).all())
    is_apart = grid.rows[row + 1] > grid.rows[row] + 1
    heads = grid.texts(below[below != 0])
    return (
        (is_apart and filled[row] <= 2)
        or start.endswith(":")
        or ((not below[0] or is_corner(heads[0])) and len(set(heads)) == len(heads))
    )


def _is_one_short(grid: Cells, row: int) -> bool:
    """Tell whether a header has no field for the row labels, as R's write.table leaves it."""
    if grid.widths is None or grid.codes[row, -1] or not grid.codes[row, :-1].all():
        return False
    return bool(grid.widths[row] < grid.widths[row + 1 :].min())


def _is_header(grid: Cells, request: Request) -> bool:
    """Tell a header from a first row of data, also where assessors are numbered."""
    top, body = grid.codes[0], grid.codes[1:]
    names = grid.texts(top)
    if is_corner(names[0]) or sum(role(name) is not None for name in names) > 1:
        return True
    if any(name in names and not name.isdecimal() for name in request.columns):
        return True
    rest = top[1:][top[1:] != 0]
    recurs = np.zeros(len(grid.words), dtype=bool)
    recurs[body] = True
    numbers, texts = grid.values[rest], grid.is_text(rest)
    if 2 * np.count_nonzero(texts & ~recurs[rest]) >= len(rest):
        return True
    numbers = numbers[np.isfinite(numbers)]
    if (
        len(set(rest.tolist())) < len(rest)
        or has_fractions(numbers)
        or (body[:, 0] == top[0]).any()
    ):
        return False
    if len(top) == 2 and texts.all():
        return False
    below = grid.values[body[:, 1:]]
    if not texts.any() and (
        np.array_equal(numbers, np.arange(1, max(len(rest), 3) + 1))
        or 2 * np.count_nonzero(numbers > 2 * np.fmax.reduce(below, axis=None)) > len(rest)
        or np.isnan(below).all()
    ):
        return True
    raise InputError(
        f"{grid.place(0)} could be a header or a row of data. Start a header with an empty cell "
        "or the word 'item'; add one if there is none."
    )


def _complete(body: Cells) -> Cells:
    """Refuse rows with too few fields, whose cells may have slipped to the left."""
    if body.widths is None:
        return body
    needed = body.columns[np.flatnonzero(body.codes.any(axis=0))[-1]]
    if (short := body.widths < needed).any():
        row = int(short.argmax() if 2 * short.sum() <= len(short) else short.argmin())
        usual = body.widths[short != short[row]]
        raise InputError(
            f"{body.place(row)} has {body.widths[row]} fields, but other rows have {usual[0]}."
        )
    return body


def _tidied(table: Columns, request: Request) -> Columns:
    table = table.without([table.column(name, "skip") for name in request.skip])
    if len(table.names) > 2 and re.fullmatch(r"|X|Unnamed: 0|\.\.\.1|#", table.names[0]):
        # The row numbers that R and pandas write beside a data frame's own columns.
        numbers = table.body.values[table.body.codes[:, 0]]
        is_long = bool(table.with_role("assessor")) and len(table.names) < 8
        if (numbers[1:] == numbers[:-1] + 1).all() and (is_long or _holds_labels(table, 1)):
            note = "Skipped the first column, which numbers the rows."
            table = replace(table.without([0], None), notes=[*table.notes, note])
    if not table.names:
        raise InputError(f"{option('skip')} leaves no column of {table.where}.")
    return table


def _holds_labels(table: Columns, column: int) -> bool:
    if table.names[column] and is_corner(table.names[column]):
        return role(table.names[column]) not in ("x", "y", "value", "group")
    codes = table.body.codes[:, column]
    return (
        not table.is_numeric(column)
        and len(pd.unique(codes)) == len(codes)
        and table.is_numeric(column + 1)
    )
