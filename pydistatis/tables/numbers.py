"""Turning a user's cells into real numbers, or saying which cell is not one."""

from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis.core.linalg import Array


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
