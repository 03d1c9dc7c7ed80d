"""Finding a header and its rows among titles, notes and totals; and finding columns by role."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import OtherContentError, Request, skipped
from pydistatis.files.formats.cells import Cells, make_cells, spell
from pydistatis.tables.numbers import has_fractions
from pydistatis.tables.roles import is_code_name, is_corner, is_row_count, role, words_of
from pydistatis.tables.totals import count_totals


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
    has_assessors_in_rows: bool = False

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

    def without_totals(self) -> Self:
        """Drop the last columns, if they sum up the others."""
        count = count_totals(self.body.values[self.body.codes.T], self.names)
        return self.without(range(len(self.names) - count, len(self.names)), ", of totals")

    def emptied(self, rows: Array) -> Self:
        """Empty the rows that will be dropped, so that nothing in them is a fault."""
        codes = np.where(rows[:, None], 0, self.body.codes) if rows.any() else self.body.codes
        return replace(self, body=replace(self.body, codes=codes))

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

    def is_unique(self, column: int) -> bool:
        return bool(np.bincount(self.body.codes[:, column]).max() == 1)

    def keys(self, *columns: int) -> Array:
        """Number the rows from 0, alike where they agree in all these columns."""
        keys = np.zeros(len(self.body.rows), dtype=int)
        for column in columns:
            keys = pd.factorize(keys * len(self.body.values) + self.body.codes[:, column])[0]
        return keys

    def is_alias(self, column: int, other: int, *within: int) -> bool:
        """Tell whether two columns split the rows alike, as card_id and card_label do."""
        return np.array_equal(self.keys(*within, column), self.keys(*within, other))

    def one_of(self, columns: list[int], what: str, *within: int) -> int:
        """Choose among columns for one role: the fullest, and then words before numbers."""
        if len(columns) == 1:
            return columns[0]
        names, gaps = self.names, (self.body.codes == 0).sum(axis=0)
        if all(self.is_alias(k, columns[0], *within) for k in columns):
            return min(columns, key=lambda k: (gaps[k], self.is_numeric(k), is_code_name(names[k])))
        ids = [k for k in columns if is_code_name(names[k])]
        counts = {k: self.keys(*within, k).max() for k in columns}
        if len(ids) == 1 and counts[ids[0]] == max(counts.values()):
            return ids[0]
        raise InputError(
            f"In {self.where}, the columns {listing(names[k] for k in columns)} could each be the "
            f"{what}. Name those to use in {option('columns')}, or the rest in {option('skip')}."
        )


def frame_columns(frame: pd.DataFrame, where: str, request: Request) -> Columns:
    """Take a data frame, whose header and row labels are known."""
    if not frame.size:
        raise OtherContentError(f"{where} is empty.")
    has_header, width = not isinstance(frame.columns, pd.RangeIndex), frame.shape[1]
    levels = [list(map(spell, frame.columns.get_level_values(k))) for k in (0, -1)]
    names = levels[1] if has_header else [str(k + 1) for k in range(width)]
    declared = listing(frame.attrs.get("r_declared_missing", ()))
    notes = [f"The values that R declares missing in {declared} are gaps."] if declared else []
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
        names = [spell(name or "") for name in frame.index.names] + names
        frame = frame.set_axis(range(width), axis=1).reset_index(allow_duplicates=True)
    cells = make_cells([frame], where, request)
    cells = replace(cells, columns=cells.columns - (extra := len(names) - width))
    above = [""] * extra + levels[0] if has_header and levels[0] != levels[1] else None
    table = Columns(names, cells, notes, has_header or extra > 0, above, not (has_header or extra))
    return _tidied(table, request)


def find_columns(grid: Cells, request: Request) -> Columns:
    """Find the one table in a sheet. Its reader must call `check_widths`."""
    grid = grid.trimmed()
    filled = np.count_nonzero(grid.codes, axis=1)
    if filled.max() < 2 or len(filled) < 2:
        raise OtherContentError(f"{grid.where} has no table of two or more rows and columns.")
    first, last = 0, len(filled)
    while first < last - 2 and _is_title(grid, first, filled):
        first += 1
    # A footnote is one cell; in a table of two columns, it must also stand apart.
    is_note = (filled == 1) & ((filled.max() > 2) | (np.diff(grid.rows, prepend=0) > 1))
    while last > first + 2 and is_note[last - 1]:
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
        return _tidied(Columns(names, grid, notes, has_header=False), request)
    # Files that were pasted together repeat their header.
    again = np.flatnonzero(body.codes[:, 0] == header[0])
    again = again[(body.codes[again] == header).all(axis=1)]
    if len(again):
        notes += skipped("row", body.rows[again].tolist(), ", the header again")
        body = body.take(np.delete(np.arange(len(body.rows)), again))
    if not len(body.rows):
        raise OtherContentError(f"{grid.where} has a header but no rows.")
    return _tidied(Columns(grid.texts(header), body, notes, above=above), request)


def _is_title(grid: Cells, row: int, filled: Array) -> bool:
    codes, width = grid.codes[row], filled[row + 1 : row + 50].max()
    start = grid.word(codes[codes != 0][0])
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
    if grid.rows[row + 1] > grid.rows[row] + 1 and filled[row] <= 2:
        return True
    heads = grid.texts(below[below != 0])
    has_header_below = (not below[0] or is_corner(heads[0])) and len(set(heads)) == len(heads)
    return start.endswith(":") or has_header_below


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
    recurs = np.zeros(len(grid.values), dtype=bool)
    recurs[body] = True
    numbers, texts = grid.values[rest], grid.is_text(rest)
    if 2 * np.count_nonzero(texts & ~recurs[rest]) >= len(rest):
        return True
    numbers = numbers[np.isfinite(numbers)]
    is_data = len(set(rest.tolist())) < len(rest) or has_fractions(numbers)
    if is_data or (body[:, 0] == top[0]).any() or (len(top) == 2 and texts.all()):
        return False
    below = grid.values[body[:, 1:]]
    is_count = np.array_equal(numbers, np.arange(1, max(len(rest), 3) + 1))
    stand_out = 2 * np.count_nonzero(numbers > 2 * np.fmax.reduce(below, axis=None)) > len(rest)
    if not texts.any() and (is_count or stand_out or np.isnan(below).all()):
        return True
    raise InputError(
        f"{grid.place(0)} could be a header or a row of data. Start a header with an empty cell "
        "or the word 'item'; add one if there is none."
    )


def check_widths(table: Columns) -> Columns:
    """Refuse rows with too few fields, whose cells may have slipped to the left."""
    if (body := table.body).widths is None or not body.codes.any():
        return table
    needed = body.columns[np.flatnonzero(body.codes.any(axis=0))[-1]]
    if (short := body.widths < needed).any():
        row = int(short.argmax() if 2 * short.sum() <= len(short) else short.argmin())
        usual = [*body.widths[short != short[row]], needed]
        raise InputError(
            f"{body.place(row)} has {body.widths[row]} fields, but other rows have {usual[0]}."
        )
    return table


def _tidied(table: Columns, request: Request) -> Columns:
    """Drop the rows of totals, the columns to skip, and a first column that counts the rows."""
    body = table.body
    last = [" ".join(body.texts(row[body.is_text(row)][:1])) for row in body.codes[-5:]]
    # The sums of a long file are looked for only under their name.
    is_worth = len(body.rows) < 5000 or role(last[-1]) == "summary"
    if is_worth and (count := count_totals(body.values[body.codes[:, 1:]], last)):
        note = skipped("row", body.rows[-count:].tolist(), ", of totals")
        table = replace(table, body=body.take(slice(-count)), notes=table.notes + note)
    table = table.without([k for name in request.skip for k in _to_skip(table, name)])
    if not table.names:
        raise InputError(f"{option('skip')} leaves no column of {table.where}.")
    if len(table.names) > 2 and _counts_rows(table, request):
        note = ["Skipped the first column, which numbers the rows."]
        table = replace(table.without([0], None), notes=table.notes + note)
    return table


def _to_skip(table: Columns, name: str) -> list[int]:
    """Find the columns of a name, which in blocks side by side is each assessor's."""
    same = [k for k, own in enumerate(table.names) if own == name]
    shared = [k for k, own in enumerate(table.names) if name.lower() in words_of(own)]
    is_shared = len(shared) > 1 and not name.isdecimal()
    return same or (shared if is_shared else [table.column(name, "skip")])


def _counts_rows(table: Columns, request: Request) -> bool:
    """Tell the row names that R and pandas write from labels of items, which may be 1, 2, 3 too."""
    first, second = table.names[:2]
    numbers = table.body.values[table.body.codes[:, 0]]
    is_count = bool((np.diff(numbers) == 1).all())
    if not (is_row_count(first) or (first == "X" and is_count)) or not table.is_unique(0):
        return False
    people = table.with_role("assessor")
    if len(request.columns) > 1 or (people and not table.is_unique(people[0])):
        given = {table.column(name) for name in request.columns}
        return 0 not in given and bool(given or table.with_role("item") or is_count)
    if np.isnan(numbers).any() or request.columns[:1] in ((first,), ("1",)):
        return False
    if second and is_corner(second) and role(second) in ("item", "assessor", None):
        return table.is_unique(1) and not (table.is_numeric(1) and request.table_axis == 0)
    return is_count and table.is_unique(1) and table.is_numeric(2) > table.is_numeric(1)
