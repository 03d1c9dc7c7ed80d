"""A sheet of cells, kept as codes into its distinct words so that each is parsed once."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import OtherContentError, Request
from pydistatis.tables.numbers import parse_number, parse_numbers

_MARKERS = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "None", "-", ".", "?"}
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff"))


@dataclass(frozen=True)
class Cells:
    """Cells with their places in the file. Code 0 is the empty cell."""

    codes: Array
    where: str
    rows: Array
    columns: Array
    # For each code: its text, if it has one; its number or NaN; whether the user calls it missing;
    # whether it is missing among numbers; whether its decimal mark is in doubt.
    words: Array
    values: Array
    absent: Array
    gaps: Array
    doubtful: Array
    # For each row of a text file, how many fields it had.
    widths: Array | None = None
    notes: Sequence[str] = ()

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> Self:
        return replace(
            self,
            codes=self.codes[rows][:, columns],
            rows=self.rows[rows],
            columns=self.columns[columns],
            widths=None if self.widths is None else self.widths[rows],
        )

    def trimmed(self) -> Self:
        """Drop the empty rows and columns."""
        filled = self.codes != 0
        rows, columns = filled.any(axis=1), filled.any(axis=0)
        if not rows.any():
            raise OtherContentError(f"{self.where} is empty.")
        return self if rows.all() and columns.all() else self.take(rows, columns)

    def is_text(self, codes: Any) -> Array:
        return np.isnan(self.values[codes]) & ~self.gaps[codes]

    def texts(self, codes: Array) -> list[str]:
        return list(map(self.word, codes.tolist()))

    def word(self, code: int) -> str:
        """Return a code's text. Codes past the words stand for cells that came as numbers."""
        return self.words[code] if code < len(self.words) else spell(self.values[code])

    def place(self, row: int, column: int | None = None) -> str:
        """Name a row or a cell for a message."""
        place = f"{self.where}, row {self.rows[row]}"
        return place if column is None else f"{place}, column {self.columns[column]}"

    def numbers(self) -> Array:
        """Return every cell as a number, with NaN for the missing ones."""
        faulty = (np.isnan(self.values) & ~self.gaps) | self.doubtful
        if (wrong := faulty[self.codes]).any():
            row, column = np.argwhere(wrong)[0]
            code = self.codes[row, column]
            word = self.word(code)
            advice = f"is not a number. If it marks a gap, pass {option('missing', word)}"
            if self.doubtful[code]:
                either = f"{option('decimal', '.')} or {option('decimal', ',')}"
                advice = f"could have a decimal mark or a thousands separator. Pass {either}"
            raise InputError(f"{self.place(row, column)}: {word!r} {advice}.")
        return np.where(self.gaps, np.nan, self.values)[self.codes]

    def labels(self, column: int, what: str) -> pd.Index:
        """Return a column as labels, which must all be there and differ."""
        codes = self.keys(column, what)
        labels = pd.Index(self.texts(codes))
        if not labels.is_unique:
            again = int(labels.duplicated().argmax())
            raise InputError(
                f"{self.place(again, column)}: the {what} {labels[again]!r} is also in row "
                f"{self.rows[(codes == codes[again]).argmax()]}."
            )
        return labels

    def keys(self, column: int, what: str) -> Array:
        """Return the codes of a column that may have no empty cell."""
        codes = self.codes[:, column]
        if not codes.all():
            raise InputError(f"{self.place(int(codes.argmin()), column)}: the {what} is empty.")
        return codes


# What a format gives. An array may be xarray's, and a dict has a matrix for each title.
Content: TypeAlias = Cells | pd.DataFrame | Array | dict[str, pd.DataFrame]


def make_cells(
    pieces: Sequence[Array | pd.DataFrame], where: str, request: Request, separator: str = ""
) -> Cells:
    """Code rectangles of cells, one below another. `separator` is that of a text file."""
    shape = sum(map(len, pieces)), pieces[0].shape[1]
    codes, raw, floats = np.zeros(shape, dtype=np.intp, order="F"), [""], []
    for piece, end in zip(pieces, np.cumsum(list(map(len, pieces))), strict=True):
        rows = slice(end - len(piece), end)
        for columns, cells in _by_type(piece):
            # The groups of a sort are names, even where they are numbers.
            if cells.ndim == 2 and cells.dtype.kind == "f" and request.kind != "sorting":
                floats.append((rows, columns, cells))
                continue
            own, distinct = _factorized(cells, where)
            places = np.append(np.arange(len(distinct)) + len(raw), 0)
            codes[rows, columns] = places[own].reshape(len(piece), -1, order="F")
            raw += distinct.tolist()
    merged, words = pd.factorize(np.array([spell(cell) for cell in raw], dtype=object))
    codes = merged[codes.T].T
    values, doubtful = parse_numbers(words, request.decimal, separator)
    for rows, columns, cells in floats:
        # A number takes the code of a word that spells it, or else a code without a word.
        own, distinct = pd.factorize(np.append(values, cells.ravel(order="F")))
        known, firsts = np.unique(own[: len(values)], return_index=True)
        new = distinct[len(known) - 1 :]
        places = np.concatenate([firsts[1:], len(values) + np.arange(len(new)), [0]])
        codes[rows, columns] = places[own[len(values) :]].reshape(cells.shape, order="F")
        values = np.append(values, new)

    absent, gaps = np.zeros((2, len(values)), dtype=bool)
    others = np.flatnonzero(np.isnan(values))
    gaps[others] = [word in _MARKERS for word in words[others]]
    absent[0] = True
    for word in request.missing or ():
        absent[: len(words)] |= words == word
        absent |= values == parse_number(word)
    doubtful = np.append(doubtful, np.zeros(len(values) - len(words), dtype=bool)) & ~absent
    down, across = (np.arange(1, length + 1) for length in shape)
    return Cells(codes, where, down, across, words, values, absent, gaps | absent, doubtful)


def _by_type(piece: Array | pd.DataFrame) -> Iterator[tuple[Any, Any]]:
    """Yield the positions and cells of columns that have one type."""
    if not isinstance(piece, pd.DataFrame):
        yield slice(None), piece
        return
    groups: dict[Any, list[int]] = defaultdict(list)
    for k, dtype in enumerate(piece.dtypes):
        is_numpy = isinstance(dtype, np.dtype)
        groups[dtype if is_numpy else k if len(piece) > 1000 else None].append(k)
    for key, columns in groups.items():
        if isinstance(key, int):
            yield columns, piece.iloc[:, key].array
        else:
            dtype = None if key is not None and key.kind in "fiub" else object
            yield columns, (piece.iloc[:, columns] if len(groups) > 1 else piece).to_numpy(dtype)


def _factorized(cells: Any, where: str) -> tuple[Array, Any]:
    if isinstance(cells, pd.Categorical):
        return cells.codes.ravel(order="F"), cells.categories
    try:
        return pd.factorize(cells.ravel(order="F"))
    except TypeError:  # pandas cannot hash them
        raise OtherContentError(f"{where} has cells that hold lists.") from None


def spell(cell: object) -> str:
    """Write a cell as a spreadsheet shows it: the product code 239.0 is '239'."""
    if isinstance(cell, float | np.floating | bool | np.bool_):
        return repr(float(cell)).removesuffix(".0")
    if not (word := str(cell)).isascii():
        word = unicodedata.normalize("NFC", word).translate(_INVISIBLE)
    return " ".join(word.split())


def name_list(value: object) -> tuple[str, ...]:
    """Take an option as a list, or as the command line gives it: names between commas."""
    if isinstance(value, str):
        return tuple(name.strip() for name in value.split(","))
    values = value if isinstance(value, Iterable) else [value]
    return () if value is None else tuple(map(spell, values))
