"""Turning a user's cells into real numbers, or saying which cell is not one."""

import math
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis.core.linalg import Array

# 1,234 and 1.234 are each a decimal in one country and over a thousand in another.
_TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LOCAL = {
    mark: re.compile(
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)?(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def as_numbers(table: Any, what: str) -> Array:
    """Return a real array, without a copy where possible. Masked and NA cells become NaN."""
    if isinstance(table, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(table), np.nan, as_numbers(table.data, what))
    if type(table) is np.memmap:
        values: Array = table
    else:
        try:
            values = np.asarray(table.toarray() if hasattr(table, "toarray") else table)
        except ValueError:
            raise InputError(f"{what} has rows of different lengths.") from None
    if values.dtype.kind in "fiub":
        return values
    if values.dtype.kind not in "OUT":
        raise InputError(f"{what} must hold real numbers, not {values.dtype}.")

    cells = values.astype(object).ravel()
    present = ~pd.isna(cells)
    numbers = np.full(cells.shape, np.nan)
    try:
        numbers[present] = cells[present].astype(float)
    except (TypeError, ValueError):
        first = next(i for i in np.flatnonzero(present) if not _is_number(cells[i]))
        place: Any = np.unravel_index(first, values.shape)
        if isinstance(table, pd.DataFrame | pd.Series):
            place = [axis[i] for axis, i in zip(table.axes, place, strict=True)]
        raise InputError(
            f"{what} has {cells[first]!r} at ({', '.join(map(quote, place))}), "
            "which is not a number."
        ) from None
    return numbers.reshape(values.shape)


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True


def has_fractions(numbers: Array) -> bool:
    """Tell whether any number is not whole, and so is no label."""
    return bool((numbers > np.floor(numbers)).any())


def parse_number(word: str) -> float:
    """Return the number that a word spells with a decimal point, or NaN."""
    if word[:1].isalpha() and word[0] not in "iInNTF":
        return math.nan
    try:
        # Python would take the label 1_2 for twelve.
        return math.nan if "_" in word else float(word)
    except ValueError:
        return {"TRUE": 1.0, "FALSE": 0.0, "True": 1.0, "False": 0.0}.get(word, math.nan)


def _local_number(word: str, mark: str) -> float:
    word = unicodedata.normalize("NFKC", word).replace("\u2212", "-")
    if not _LOCAL[mark].fullmatch(word):
        return math.nan
    return parse_number(re.sub(rf"[^-+\deE{mark}]", "", word).replace(",", "."))


def parse_numbers(
    words: Array, decimal: str | None = None, separator: str = ""
) -> tuple[Array, Array]:
    """Return each word's number, and whether its decimal mark is in doubt.

    `separator` is that of the text file that the words come from, if they do.
    """
    values = np.fromiter(map(parse_number, words), float, len(words))
    doubtful = np.zeros(len(words), dtype=bool)
    has_commas = False
    for k in np.flatnonzero(np.isnan(values)):
        if words[k][:1].isalpha():
            continue
        for mark in decimal or (",." if "," in words[k] else ".,"):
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
