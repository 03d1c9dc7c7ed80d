"""From flat Python arrays to R's atomic vectors, with R's codes for missing values."""

import datetime
import numbers
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.rvalues._tree import MARKED_NAN_BITS, NA_INTEGER, NA_REAL_BITS, Node, text


def is_scalar(value: Any) -> bool:
    """Say whether a value is one number, text, truth value, time or NA."""
    kinds = (str, numbers.Number, np.bool_, datetime.date, np.datetime64)
    return value is pd.NA or isinstance(value, kinds)


def scalars(entries: list[Any]) -> Node:
    """Return scalars of one kind as a vector. None, NaN and pandas.NA become NA."""
    gaps = np.array([pd.isna(entry) for entry in entries])
    known = [entry for entry, gap in zip(entries, gaps, strict=True) if not gap]
    if known and isinstance(known[0], str):
        return _characters(entries, gaps)
    if known and isinstance(known[0], datetime.date | np.datetime64):
        return _times(pd.DatetimeIndex(entries))
    if not known:
        numeric = all(isinstance(entry, float | complex | np.inexact) for entry in entries)
        return vector(np.array(entries) if numeric else pd.array(entries, dtype="boolean"))
    found = np.array(known)
    if found.dtype == object:
        _check_exact(known)
        found = found.astype(float)
    cells = np.ma.array(np.zeros(len(entries), found.dtype), mask=True)
    cells[~gaps] = found
    return vector(cells)


def vector(cells: Any) -> Node:
    """Return a flat NumPy or pandas array of any type but object as a vector."""
    if isinstance(cells, pd.Categorical):
        kinds = ["ordered", "factor"] if cells.ordered else ["factor"]
        codes = np.where(cells.codes < 0, NA_INTEGER, cells.codes.astype(np.int32) + 1)
        levels = text(map(str, cells.categories))
        return Node("integer", codes, {"levels": levels, "class": text(kinds)})
    kind = cells.dtype.kind
    if kind == "M":
        return _times(pd.DatetimeIndex(pd.Series(cells)))
    gaps = np.ma.getmask(cells) if isinstance(cells, np.ndarray) else np.asarray(cells.isna())
    if kind in "UT" or isinstance(cells.dtype, pd.StringDtype):
        return _characters(cells.tolist(), gaps | pd.isna(cells))
    if kind not in "biufc":
        raise InputError(f"Values of type {cells.dtype} cannot be passed to R.")
    if isinstance(cells, np.ndarray):
        cells = np.ma.filled(cells, 0)
    else:
        cells = cells.to_numpy(np.asarray(cells.dropna()).dtype, na_value=0)

    if kind in "biu":
        ends = [int(cells.min(initial=0)), int(cells.max(initial=0))]
        if max(map(abs, ends)) < 2**31:
            whole = np.where(gaps, np.int32(NA_INTEGER), cells.astype(np.int32))
            return Node("logical" if kind == "b" else "integer", whole)
        _check_exact(ends)
    values = np.ascontiguousarray(cells, dtype=complex if kind == "c" else float)
    if np.any(gaps):
        values = np.where(gaps, complex(np.nan, np.nan) if kind == "c" else np.nan, values)
    if (missing := np.isnan(values.view(float))).any():
        bits = values.view(np.uint64).copy()
        bits[missing & (bits != MARKED_NAN_BITS)] = NA_REAL_BITS
        values = bits.view(values.dtype)
    return Node("complex" if kind == "c" else "double", values)


def _check_exact(values: list[Any]) -> None:
    for value in values:
        if isinstance(value, int) and abs(value) > 2**53:
            raise InputError(f"R cannot hold the integer {value} exactly; pass it as text.")


def _characters(entries: list[Any], gaps: Any) -> Node:
    return text(None if gap else str(entry) for entry, gap in zip(entries, gaps, strict=True))


def _times(times: pd.DatetimeIndex) -> Node:
    """Return dates as Date, and times as POSIXct; a time without a zone is taken as UTC."""
    since = (times if times.tz is None else times.tz_convert(None)).to_numpy()
    whole = since.astype("M8[s]")
    second = np.timedelta64(1, "s")
    seconds = (whole - np.datetime64(0, "s")) / second + (since - whole) / second
    if times.tz is None and not np.nansum(seconds % 86400):
        return Node("double", vector(seconds / 86400).values, {"class": text(["Date"])})
    # pandas 2 has pytz's zones, which call their name "zone".
    zone = text([getattr(times.tz, "key", None) or getattr(times.tz, "zone", None) or "UTC"])
    attributes = {"class": text(["POSIXct", "POSIXt"]), "tzone": zone}
    return Node("double", vector(seconds).values, attributes)
