"""Taking R's side in the forms that it comes in: a file, a tibble, a vector for a column."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pydistatis._errors import InputError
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
        if (place := _label_column(value, ours.labels[0])) is not None:
            others = [k for k in range(value.shape[1]) if k != place]
            value = value.iloc[:, others].set_axis(pd.Index(value.iloc[:, place]))
    theirs = labelled(value)
    shape, own_shape = theirs.values.shape, ours.values.shape
    if len(own_shape) == 1 and len(shape) == 2 and 1 in shape:
        long = int(shape[1] > 1)
        return Labelled(theirs.values.ravel(), ("entry",), theirs.labels[long : long + 1])
    if len(shape) == 1 and len(own_shape) == 2 and (own_shape[1] == 1 or "axis" in ours.roles):
        return replace(ours, values=theirs.values[:, None], labels=(*theirs.labels, None))
    return theirs


def _label_column(frame: pd.DataFrame, own: pd.Index | None) -> int | None:
    """Return the column that holds the rows' labels, as in a tibble."""
    if not isinstance(frame.index, pd.RangeIndex) or frame.shape[1] < 2:
        return None
    texts = [k for k in range(frame.shape[1]) if not labelled(frame.iloc[:, k]).is_numeric]
    if texts or own is None or own.equals(pd.RangeIndex(len(own))):
        return next(iter(texts), None)
    # Codes such as 263 look like numbers.
    codes = pd.to_numeric(own.astype(str), errors="coerce")
    return 0 if set(frame.iloc[:, 0]) == set(codes) else None


def _read_table(path: Path) -> pd.DataFrame:
    """Read what R's write.csv, write.csv2 or write.table wrote, or a table typed from a paper."""
    try:
        header = path.read_text("utf-8-sig").partition("\n")[0]
        separator = max(",;\t", key=header.count)
        separator = separator if separator in header else r"\s+"
        cells = pd.read_csv(path, sep=separator, encoding="utf-8-sig", dtype=str, na_filter=False)
    except ValueError as error:
        raise InputError(f"{str(path)!r} is not a table in UTF-8: {error}") from None
    cells = cells.apply(lambda column: column.str.strip())
    if cells.columns[0] == "Unnamed: 0":
        cells = cells.set_index("Unnamed: 0")
    is_filled = cells != ""
    is_kept = is_filled.any() | ~cells.columns.str.startswith("Unnamed: ")
    table = cells.loc[is_filled.any(axis=1), is_kept]
    if isinstance(cells.index, pd.RangeIndex):
        table = table.reset_index(drop=True)
    return table.apply(_as_numbers, args=(separator != ",", table.columns[0], path))


def _as_numbers(column: pd.Series, has_commas: bool, first: str, path: Path) -> pd.Series:
    """Return a column as numbers, unless it is one of text or of codes such as 007."""
    text = column.str.replace("\N{MINUS SIGN}", "-")
    numbers = pd.to_numeric(text.str.replace(",", ".") if has_commas else text, errors="coerce")
    is_text = numbers.isna() & ~column.isin(["", "NA", "NaN"])
    if column.name != first and 0 < is_text.sum() < numbers.count():
        shown = f"{column[is_text].iloc[0]!r} among the numbers of column {column.name!r}"
        raise InputError(f"{str(path)!r} has {shown}.")
    return column if is_text.any() or column.str.match(r"0\d").any() else numbers
