"""Taking R's side in the forms that it comes in: a file, a tibble, a vector for a column."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pydistatis._errors import InputError
from pydistatis._r_names import make_names
from pydistatis.rbridge._labelled import Labelled, labelled, unstacked
from pydistatis.rvalues import read_r

_TEXT_FILES = (".csv", ".tsv", ".txt")


def from_file(path: str | os.PathLike[str]) -> Any:
    """Return the one object of an R file, or the table of a text file."""
    if Path(path).suffix.lower() in _TEXT_FILES:
        return _read_table(Path(path))
    objects = read_r(path)
    if len(objects) != 1:
        raise InputError(
            f"{os.fspath(path)!r} holds {len(objects)} objects. Pick R's result from read_r(path)."
        )
    return next(iter(objects.values()))


def like(ours: Labelled, value: Any) -> Labelled:
    """Return R's value with the dimensions of ours, where only the packaging differs."""
    if isinstance(value, pd.DataFrame) and ours.is_numeric:
        if ours.values.ndim == 3 and value.index.nlevels == 2:
            return unstacked(value)
        if _starts_with_labels(value, ours.labels[0]):
            value = value.iloc[:, 1:].set_axis(pd.Index(value.iloc[:, 0]))
    theirs = labelled(value)
    shape, own_shape = theirs.values.shape, ours.values.shape
    if len(own_shape) == 1 and len(shape) == 2 and 1 in shape:
        long = int(shape[1] > 1)
        return Labelled(theirs.values.ravel(), ("entry",), theirs.labels[long : long + 1])
    if len(shape) == 1 and len(own_shape) == 2 and (own_shape[1] == 1 or "axis" in ours.roles):
        return replace(ours, values=theirs.values[:, None], labels=(*theirs.labels, None))
    return theirs


def _starts_with_labels(frame: pd.DataFrame, own: pd.Index | None) -> bool:
    if not isinstance(frame.index, pd.RangeIndex) or frame.shape[1] < 2:
        return False
    first = frame.iloc[:, 0]
    if not labelled(first).is_numeric:
        return True
    # Codes such as 263 look like numbers.
    if own is None or own.equals(pd.RangeIndex(len(own))):
        return False
    codes = pd.to_numeric(own.astype(str), errors="coerce")
    return set(first) == set(codes) or set(make_names(map(str, first))) == set(own)


def _read_table(path: Path) -> pd.DataFrame:
    """Read what R's write.csv, write.csv2 or write.table wrote."""
    try:
        header = path.read_text("utf-8-sig").partition("\n")[0]
        separator = max(
            ",;\t ", key=lambda mark: (mark != " " and mark in header, header.count(mark))
        )
        table = pd.read_csv(
            path,
            sep=separator,
            encoding="utf-8-sig",
            decimal="," if separator == ";" else ".",
            converters={0: str} if header.startswith((separator, '""')) else None,
        )
    except ValueError as error:
        raise InputError(f"{str(path)!r} is not a table in UTF-8: {error}") from None
    if table.columns[0] == "Unnamed: 0":
        return table.set_index("Unnamed: 0")
    return table
