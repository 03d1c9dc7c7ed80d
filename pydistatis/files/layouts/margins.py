"""Which rows and columns of a sheet of matrices hold labels, even labels that are numbers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.files._request import OtherContentError, skipped
from pydistatis.files.formats.cells import Cells
from pydistatis.tables.numbers import has_fractions
from pydistatis.tables.roles import is_corner, role
from pydistatis.tables.totals import sums_up


class Margins(NamedTuple):
    grid: Cells
    is_data: Array
    is_header: Array
    is_label_column: Array


def find_margins(grid: Cells) -> Margins:
    """Tell headers, titles and label columns from the numbers."""
    grid = _aligned(_without_totals(grid.trimmed()))
    codes = grid.codes
    filled, text = codes != 0, grid.is_text(codes)
    # A comment such as '# run 3' falls into words and numbers where spaces separate.
    text[np.isin(codes[:, 0], np.flatnonzero(grid.words == "#"))] = True
    _mark_codes(grid, text)
    numeric = filled & ~text
    counts = numeric.sum(axis=1)
    # A header may name an item 1664 or NA among its words.
    is_data = counts > 0
    is_data &= text[:, 2:].sum(axis=1) <= counts
    if not is_data.any():
        raise OtherContentError(f"{grid.where} has no matrix of numbers.")
    texts, numbers = text[is_data].sum(axis=0), numeric[is_data].sum(axis=0)
    is_label = (texts > 0) & (texts >= numbers)
    if is_label[-1] and 1 == is_label.sum() < len(is_label):
        return find_margins(grid.take(columns=np.roll(np.arange(len(is_label)), 1)))
    # Left of the first labels stand the tables' names, which may be numbers.
    if is_label[:2].any():
        is_label[: is_label.argmax()] = True
    is_data &= (numeric & ~is_label).any(axis=1)
    if not is_data.any():
        raise OtherContentError(f"{grid.where} has no matrix of numbers.")

    over_values = filled[:, ~is_label].sum(axis=1)
    is_header = np.zeros(len(codes), dtype=bool)
    for row in np.flatnonzero(~is_data & (over_values > 1)):
        below = row + int(is_data[row:].argmax())
        end = below + int(np.append(is_data[below:], False).argmin())
        used = filled[below:end].any(axis=0) & ~is_label
        is_header[row] = used.any() and filled[row, used].all()
    # An item whose row is empty, as the first row of a triangle is.
    heads = np.unique(codes[is_header][:, ~is_label])
    if is_label.any():
        label = np.flatnonzero(is_label & ~np.append(is_label[1:], False))[0]
        is_data |= (over_values == 0) & filled[:, label] & np.isin(codes[:, label], heads)
    return Margins(grid, is_data, is_header, is_label)


def _without_totals(grid: Cells) -> Cells:
    """Drop a last row and column of totals. An item named Total is on both margins, and no sum."""
    codes = grid.codes[_first_wide_row(grid) :]
    row, column = (role(grid.word(code)) == "summary" for code in (codes[-1, 0], codes[0, -1]))
    if not (row or column):
        return grid
    values, name = grid.values[codes[1:, 1:-1]], grid.word(codes[0, -1])
    if row and column and not sums_up(values[-1], values[:-1], name):
        return grid
    notes = [*grid.notes, *skipped("row", grid.rows[-1:].tolist() * row, ", of totals")]
    notes += skipped("column", grid.columns[-1:].tolist() * column, ", of totals")
    kept = grid.take(slice(-1 if row else None), slice(-1 if column else None))
    return replace(kept, notes=notes)


def _first_wide_row(grid: Cells) -> int:
    """Return the first row that has about as many cells as the widest: the header, if any."""
    filled = np.count_nonzero(grid.codes, axis=1)
    least = min(filled.max(), 3) - (len(filled) < 4)
    return int((filled >= max(0.6 * filled.max(), least)).argmax())


def _aligned(grid: Cells) -> Cells:
    """Move each header that has no field for the row labels one cell to the right."""
    codes = grid.codes
    short = []
    for row in np.flatnonzero((codes[:-1, :2] != 0).all(axis=1)) if codes.shape[1] > 1 else ():
        if codes[row, 0] != codes[row + 1, 0] and codes[row, 1] != codes[row + 1, 0]:
            continue
        heads = codes[row][codes[row] != 0]
        below = codes[row + 1 : row + 1 + len(heads), 0]
        if len(np.unique(heads)) < len(heads):
            continue
        is_narrow, is_text = not codes[row, -1], grid.is_text(heads)
        is_whole = np.array_equal(heads, below) and (is_narrow or is_text.any())
        # R prints a dist without its first row and last column.
        is_dist = is_narrow and is_text.all() and np.array_equal(heads[1:], below[:-1])
        if is_whole or (is_dist and codes[row + 1 : row + 1 + len(heads), len(heads)].any()):
            short.append(row)
    if not short:
        return grid
    codes = np.pad(codes, ((0, 0), (0, 1)))
    codes[short] = np.roll(codes[short], 1, axis=1)
    columns = np.append(grid.columns, grid.columns[-1] + 1)
    return replace(grid, codes=codes, columns=columns).trimmed()


def _mark_codes(grid: Cells, text: Array) -> None:
    """Mark as text the labels that are numbers, such as the product codes 239 and 007."""
    codes, top = grid.codes, _first_wide_row(grid)
    below = codes[top + 1 :]
    for column in range(min(2, codes.shape[1] - 2)):
        corner, row = codes[top, column], codes[top, column + 1 :]
        if (corner and not text[top, column]) or not row[0]:
            continue
        heads = np.array(list(dict.fromkeys(row[row != 0].tolist())))
        heads = heads[np.isin(heads, below[:, column]) | ~grid.is_text(heads)]
        listed = np.isin(heads, below[:, column])
        if listed.sum() < max(len(heads) - 1, 1 + (len(heads) != 2)):
            continue
        if not _are_labels(grid, top, column, heads):
            continue
        text[:top] = True
        text[(codes[:, column + 1 :] == row)[:, np.isin(row, heads)].all(axis=1)] = True
        text[:, : column + 1] = True
        body = ~text[:, column + 1 :].all(axis=1) & np.isin(codes[:, column], heads)
        text[:, (codes[body] == codes[body, column, None]).all(axis=0) & body.any()] = True
        return
    if text[top:].any() or not (codes[top:] != 0).all():
        return
    # Numbers on one margin only make a square one row or one column too large.
    height, width = codes[top:].shape
    margin = codes[top] if height == width + 1 else codes[top:, 0]
    if abs(height - width) == 1 and len(np.unique(margin)) == len(margin) > 2:
        rest = grid.values[codes[top + 1 :] if height > width else codes[top:, 1:]]
        if not has_fractions(grid.values[margin]) and np.allclose(rest, rest.T, equal_nan=True):
            text[top if height > width else (slice(top, None), 0)] = True


def _are_labels(grid: Cells, top: int, column: int, heads: Array) -> bool:
    """Tell two margins of numbers from those of a symmetric matrix, which are equal too."""
    corner = grid.word(grid.codes[top, column])
    if grid.is_text(heads).any() or (corner and is_corner(corner)):
        return True
    codes = grid.codes[top:, column:]
    n = min(len(heads) + 1, *codes.shape)
    numbers, rest = np.sort(grid.values[heads]), grid.values[codes[1:n, 1:n]]
    rest = rest[np.isfinite(rest)]
    is_count = np.array_equal(numbers - numbers[0], np.arange(len(heads))) and numbers[0] in (0, 1)
    stand_out = np.median(numbers) > 2 * rest.max(initial=0)
    stand_out |= len(heads) > 3 and has_fractions(rest)
    are_distinct = len(heads) > 1 and len(np.unique(codes[0, 1:n])) == n - 1
    is_all = len(heads) == np.count_nonzero(codes[0, 1:]) or not is_count or len(heads) > 3
    if are_distinct and is_all and not has_fractions(numbers) and (is_count or stand_out):
        return True
    if not corner and (gaps := grid.gaps[codes[1:n, 1:n].diagonal()]).all():
        return False
    if not corner and n > 3 and are_distinct and not gaps.any():
        return True  # sample ids such as 555.000101: no other cell of the diagonal is empty
    raise InputError(
        f"{grid.place(top, column)}: with {corner!r} in this corner, the first row and column "
        "could be labels or data. Write 'item' there if they are labels, or else the number."
    )
