"""A sheet of cells, kept as codes into its distinct words so that each is parsed once."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import OtherContentError, Request

_MARKERS = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "None", "-", ".", "?"}
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
# 1,234 and 1.234 are each a decimal in one country and over a thousand in another.
_TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LOCAL = {
    mark: re.compile(
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)?(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Cells:
    """Cells with their places in the file. Code 0 is the empty cell."""

    codes: Array
    where: str
    rows: Array
    columns: Array
    # For each code: its text; its number or NaN; whether the user calls it missing; whether it
    # is missing among numbers; whether its decimal mark is in doubt.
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
        return self.words[codes].tolist()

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
            word = self.words[code]
            advice = f"is not a number. If it marks a gap, pass {option('missing', word)}"
            if self.doubtful[code]:
                either = f"{option('decimal', '.')} or {option('decimal', ',')}"
                advice = f"could have a decimal mark or a thousands separator. Pass {either}"
            raise InputError(f"{self.place(row, column)}: {word!r} {advice}.")
        return np.where(self.gaps[self.codes], np.nan, self.values[self.codes])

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


def make_cells(cells: Array, where: str, request: Request, separator: str = "") -> Cells:
    """Code a rectangle of objects. `separator` is that of a text file."""
    codes, raw = pd.factorize(np.append(np.array([""], dtype=object), cells))
    codes[codes < 0] = 0
    merged, words = pd.factorize(np.array([_tidy(spell(cell)) for cell in raw], dtype=object))
    values, doubtful = _parse(words, request.decimal, separator)
    absent, gaps = np.zeros((2, len(words)), dtype=bool)
    others = np.flatnonzero(np.isnan(values))
    gaps[others] = [word in _MARKERS for word in words[others]]
    absent[0] = True
    for word in request.missing or ():
        absent |= (words == word) | (values == _number(word))
    rows, columns = (np.arange(1, length + 1) for length in cells.shape)
    meanings = words, values, absent, gaps | absent, doubtful & ~absent
    return Cells(merged[codes[1:]].reshape(cells.shape), where, rows, columns, *meanings)


def has_fractions(numbers: Array) -> bool:
    """Tell whether any number is not whole, and so is no label."""
    return bool((numbers > np.floor(numbers)).any())


def spell(cell: object) -> str:
    """Write a cell as a spreadsheet shows it: the product code 239.0 is '239'."""
    if isinstance(cell, float | np.floating | bool | np.bool_):
        return repr(float(cell)).removesuffix(".0")
    return str(cell)


def name_list(value: str | float | Iterable[object] | None) -> tuple[str, ...]:
    """Take an option as a list, or as the command line gives it: names between commas."""
    if isinstance(value, str):
        return tuple(name.strip() for name in value.split(","))
    return (
        ()
        if value is None
        else tuple(map(spell, value if isinstance(value, Iterable) else [value]))
    )


def _tidy(word: str) -> str:
    if not word.isascii() or "\0" in word:
        word = unicodedata.normalize("NFC", word).translate(_INVISIBLE)
    return " ".join(word.split())


def _number(word: str) -> float:
    try:
        # Python would take the label 1_2 for twelve.
        return math.nan if "_" in word else float(word)
    except ValueError:
        return {"TRUE": 1.0, "FALSE": 0.0, "True": 1.0, "False": 0.0}.get(word, math.nan)


def _local_number(word: str, mark: str) -> float:
    word = unicodedata.normalize("NFKC", word).replace("\u2212", "-")
    if not _LOCAL[mark].fullmatch(word):
        return math.nan
    return _number(re.sub(rf"[^-+\deE{mark}]", "", word).replace(",", "."))


def _parse(words: Array, decimal: str | None, separator: str) -> tuple[Array, Array]:
    """Return each word's number, and whether the file leaves its decimal mark in doubt."""
    values = np.fromiter(map(_number, words), float, len(words))
    doubtful = np.zeros(len(words), dtype=bool)
    has_commas = False
    for k in np.flatnonzero(np.isnan(values)):
        for mark in decimal or ",.":
            if not math.isnan(number := _local_number(words[k], mark)):
                values[k], has_commas = number, has_commas or "," in words[k]
                break
    if decimal == "." or not (has_commas or separator == ";" or decimal):
        return values, doubtful

    numeric = np.flatnonzero(~np.isnan(values))
    two_ways = [k for k in numeric if _TWO_WAYS.fullmatch(words[k])]
    sure = words[np.setdiff1d(numeric, two_ways)]
    marks = {mark for word in sure for mark in re.findall(r"[.,]", word)[-1:]}
    marks = marks or {"," if separator == ";" else "."}
    for k in two_ways:
        # A workbook's own numbers are spelled with a point, whatever its text cells have.
        if not separator and "." in words[k]:
            continue
        if decimal:
            values[k] = _local_number(words[k], decimal)
        else:
            doubtful[k] = words[k][-4] not in marks
    return values, doubtful
