"""From the neutral tree to NumPy, pandas and xarray.

What the Python value cannot show stays in its `attrs`, for the way back: "r_shape" (matrix, dist
or array), "r_attributes" (the attributes not used up), "r_columns" (those of each column), and
"r_source" (the whole tree, where the rest could not rebuild it). "r_declared_missing" counts, by
column, the cells that were made missing because haven's attributes declare them so.
"""

import io
import math
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.rvalues._tree import (
    ATOMIC,
    MARKED_NAN_BITS,
    NA_INTEGER,
    NA_INTEGER64,
    NULL,
    Node,
    classes,
)
from pydistatis.rvalues._types import RList, RObject, TypedNA

Attributes = dict[str, Node]
# pandas 2 has no type for text whose gaps are NaN.
_TEXT = pd.StringDtype("python", *([] if pd.__version__.startswith("2.") else [np.nan]))
# How a byte that is not UTF-8 appears in a text.
_ESCAPED = re.compile("[\udc80-\udcff]")


def to_python(node: Node) -> Any:
    """Convert a tree to the nearest Python value, with its labels and missing values.

    Parameters
    ----------
    node : Node

    Returns
    -------
    None, scalar, array, Series, DataFrame, DataArray, RList or RObject

    Examples
    --------
    >>> from pydistatis.rvalues import to_python, to_tree
    >>> to_python(to_tree([1.5, None]))
    array([1.5, nan])
    """
    if node.type == "NULL":
        return None
    if node.type == "S4" and b"Dimnames" in (node.values or b""):
        return _session_matrix(node)
    if node.type not in (*ATOMIC, "list"):
        return RObject(node, node.problem)
    if problem := _flaw(node):
        return RObject(node, problem)
    rest = dict(node.attributes)
    if node.type == "list":
        if "data.frame" in classes(rest) and all(map(_is_column, node.values)):
            return _data_frame(node, rest)
        names = _readable(rest.pop("names").values) if "names" in rest else None
        return RList([to_python(entry) for entry in node.values], names, rest)
    if not rest:
        return _bare_vector(node)
    if _is_dist(node):
        return _dist(node, rest)
    if "dim" in rest:
        return _array(node, rest)
    names = _labels(rest.pop("names", NULL))
    series, count = _without_declared(_series(_column(node, rest), names), rest)
    if count:
        series.attrs |= {"r_declared_missing": {None: count}, "r_source": node}
    return _noted(series, rest)


def _session_matrix(node: Node) -> Any:
    """Convert an S4 object if it is a Matrix. A session sends it serialised, in a list of one."""
    from pydistatis.rvalues._parser import parse

    stream = io.BufferedReader(io.BytesIO(node.values))
    plain = NULL
    # An object past the limits for files can still be passed back.
    with suppress(InputError):
        plain = parse(stream.readline().strip(), stream).values[0]
    if not isinstance(frame := to_python(plain), pd.DataFrame):
        return RObject(node, plain.problem)
    frame.attrs["r_source"] = node
    return frame


def _is_vector(node: Node, length: int) -> bool:
    """Say whether labels are absent, or else a vector of the right length."""
    return node.type == "NULL" or (node.type in ATOMIC and len(node.values) == length)


def _flaw(node: Node) -> str | None:
    """Say which attribute does not fit a vector's values, if any."""
    own, length = node.attributes, len(node.values)
    if "names" in own and (own["names"].type != "character" or len(own["names"].values) != length):
        return "its names do not fit its values"
    if "dim" in own and node.type != "list":
        shape = own["dim"].values.tolist() if own["dim"].type == "integer" else []
        if not 0 < len(shape) <= 32 or min(shape) < 0 or math.prod(shape) != length:
            return "its dimensions do not fit its values"
        axes = own.get("dimnames", Node("list", [NULL] * len(shape)))
        fits = axes.type == "list" and len(axes.values) == len(shape) and not _flaw(axes)
        if not fits or not all(map(_is_vector, axes.values, shape)):
            return "its labels do not fit its dimensions"
    if "factor" in classes(own) and node.type == "integer":
        levels, codes = own.get("levels", NULL), node.values[node.values != NA_INTEGER]
        if levels.type not in ATOMIC or ((codes < 1) | (codes > len(levels.values))).any():
            return "it is a factor with codes that have no level"
    return None


def _readable(texts: list[str | None]) -> list[str | None]:
    """Read texts that are not UTF-8 as Windows-1252, in which R on Windows long saved them."""

    def read(text: str | None) -> str | None:
        if text is None or not _ESCAPED.search(text):
            return text
        return text.encode("utf-8", "surrogateescape").decode("cp1252", "backslashreplace")

    return list(map(read, texts)) if _ESCAPED.search("".join(filter(None, texts))) else texts


def _without_declared(column: pd.Series, attributes: Attributes) -> tuple[pd.Series, int]:
    """Make missing the values that haven's attributes declare so, and count them."""
    codes, ends = attributes.get("na_values", NULL), attributes.get("na_range", NULL)
    if codes is NULL and ends is NULL:
        return column, 0
    declared = column.isin(_cells(codes) if codes.type in ATOMIC else [])
    if ends.type in ("double", "integer") and len(ends.values) == 2 and column.dtype.kind in "if":
        declared |= column.between(*ends.values)
    gaps = (declared & column.notna()).to_numpy(bool)
    if gaps.any() and column.dtype.kind == "i":
        column = column.astype("Int64")
    return column.mask(gaps), int(gaps.sum())


def _noted(value: Any, rest: Attributes, shape: str | None = None) -> Any:
    if shape:
        value.attrs["r_shape"] = shape
    if rest:
        value.attrs["r_attributes"] = rest
    return value


def _series(values: Any, index: pd.Index | None = None) -> pd.Series:
    return pd.Series(values, index=index, dtype=values.dtype, copy=False)


def _labels(node: Node, name: str | None = None) -> pd.Index | None:
    return pd.Index(_cells(node), name=name or None) if node.type in ATOMIC else None


def _cells(node: Node) -> Any:
    """Return an atomic vector as an array, or as a pandas array if it needs one."""
    values = node.values
    if node.type == "character":
        return pd.array(_readable(values), dtype=_TEXT)
    if node.type == "raw":
        return values
    if node.type == "double" and "integer64" in classes(node.attributes):
        return _whole(values.view(np.int64), NA_INTEGER64)
    if node.type in ("double", "complex"):
        parts = values.view(float)
        if (gaps := np.isnan(parts)).any():
            bits = parts.view(np.uint64).copy()
            # R's NA is the NaN whose lower half is 1954.
            is_na = bits[gaps].astype(np.uint32) == 1954
            bits[gaps] = np.where(is_na, np.float64("nan").view(np.uint64), MARKED_NAN_BITS)
            return bits.view(values.dtype)
        return values
    if node.type == "logical":
        gaps = values == NA_INTEGER
        return pd.arrays.BooleanArray(values != 0, gaps) if gaps.any() else values != 0
    return _whole(values.astype(np.int64), NA_INTEGER)


def _whole(values: Any, missing: int) -> Any:
    gaps = values == missing
    return pd.arrays.IntegerArray(values, gaps) if gaps.any() else values


def _bare_vector(node: Node) -> Any:
    if node.type == "raw":
        return node.values.tobytes()
    cells = _cells(node)
    if node.type == "character" and None not in node.values:
        # A lone text may be a path or plain bytes, so it keeps its escapes.
        cells = np.array(node.values if len(cells) == 1 else cells, dtype=object)
    if isinstance(cells, np.ndarray):
        return cells.item() if len(cells) == 1 else cells
    if len(cells) == 1:
        return pd.NA if node.type == "logical" else TypedNA(node.type)
    return _series(cells)


def _column(node: Node, rest: Attributes) -> Any:
    """Return a vector's values as its class means them, and take what was used out of `rest`."""
    kinds = classes(rest)
    if node.type == "list":
        return np.fromiter(map(to_python, node.values), dtype=object, count=len(node.values))
    if kinds in (("factor",), ("ordered", "factor")) and node.type == "integer":
        levels = pd.Index(_cells(rest["levels"]))
        if levels.is_unique and not levels.hasnans:
            del rest["levels"], rest["class"]
            codes = np.where(node.values == NA_INTEGER, 0, node.values) - 1
            return pd.Categorical.from_codes(codes, levels, ordered="ordered" in kinds)
    cells = _cells(node)
    if node.type == "double" and kinds in (("Date",), ("POSIXct", "POSIXt")):
        seconds = cells * 86400 if kinds == ("Date",) else cells
        # Further from 1970, nanoseconds overflow; such times stay numbers.
        if not (np.abs(seconds) > 9e9).any():
            whole = np.floor(seconds)
            times = pd.to_datetime(whole, unit="s") + pd.to_timedelta(seconds - whole, unit="s")
            return times.array if kinds == ("Date",) else times.tz_localize("UTC").array
    return cells


def _is_column(node: Node) -> bool:
    if node.type not in (*ATOMIC, "list") or _flaw(node):
        return False
    if node.type == "list":
        return classes(node.attributes) in ((), ("AsIs",)) and "dim" not in node.attributes
    return "dim" not in node.attributes


def _data_frame(node: Node, rest: Attributes) -> pd.DataFrame | RObject:
    names, rows = _labels(rest.pop("names", NULL)), rest.pop("row.names", NULL)
    index = _labels(rows)
    if rows.type == "integer":
        # R stores 1 to n as (NA, n), and as (NA, -n) if they are no names but only a count.
        if len(rows.values) == 2 and rows.values[0] == NA_INTEGER:
            count = int(rows.values[1])
            index = pd.RangeIndex(1, count + 1) if count > 0 else pd.RangeIndex(-count)
        elif not len(rows.values):
            index = pd.RangeIndex(0)
    lengths = {len(column.values) for column in node.values}
    if len(lengths if index is None else lengths | {len(index)}) > 1:
        return RObject(node, "its columns and row names differ in length")
    columns, notes, declared = {}, {}, {}
    for place, column in enumerate(node.values):
        own = dict(column.attributes)
        name = place if names is None else names[place]
        columns[place], count = _without_declared(_series(_column(column, own)), own)
        if count:
            declared[name] = count
        if own or column.type == "list":
            notes[name] = Node(column.type, None, own)
    frame = pd.DataFrame(columns) if columns else pd.DataFrame(index=index)
    if index is not None:
        frame.index = index
    if names is not None:
        frame.columns = names
    if notes:
        frame.attrs["r_columns"] = notes
    if declared:
        frame.attrs |= {"r_declared_missing": declared, "r_source": node}
    if classes(rest) == ("data.frame",):
        del rest["class"]
    return _noted(frame, rest)


def _is_dist(node: Node) -> bool:
    size = node.attributes.get("Size", NULL)
    are_numbers = {node.type, size.type} <= {"double", "integer"}
    if "dist" not in classes(node.attributes) or not are_numbers:
        return False
    # The number of items that have this many pairs.
    n = (1 + math.isqrt(1 + 8 * len(node.values))) // 2
    fits = size.values.tolist() == [n] and len(node.values) == n * (n - 1) // 2
    return fits and _is_vector(node.attributes.get("Labels", NULL), n)


def _dist(node: Node, rest: Attributes) -> pd.DataFrame:
    from scipy.spatial.distance import squareform

    labels = _labels(rest.pop("Labels", NULL))
    square = squareform(node.values, checks=False)
    frame = _matrix(_cells(Node(node.type, square.ravel())), square.shape, [labels, labels])
    return _noted(frame, rest, "dist")


def _matrix(cells: Any, shape: tuple[int, ...], labels: list[pd.Index | None]) -> pd.DataFrame:
    if isinstance(cells, np.ndarray):
        return pd.DataFrame(cells.reshape(shape, order="F"), *labels, copy=False)
    grid = np.asarray(cells, dtype=object).reshape(shape, order="F")
    # pandas makes one array for each column of these types, which a very wide matrix cannot afford.
    return pd.DataFrame(grid, *labels, dtype=cells.dtype if shape[1] <= 20_000 else object)


def _array(node: Node, rest: Attributes) -> Any:
    shape = tuple(map(int, rest.pop("dim").values))
    labels: list[pd.Index | None] = [None] * len(shape)
    titles: list[str | None] = [""] * len(shape)
    if (dimnames := rest.pop("dimnames", None)) is not None:
        if "names" in dimnames.attributes:
            titles = _readable(dimnames.attributes["names"].values)
        labels = [_labels(*axis) for axis in zip(dimnames.values, titles, strict=True)]
        if dimnames.attributes or all(axis is None for axis in labels):
            rest["dimnames"] = Node("list", None, dimnames.attributes)
    if len(shape) == 1:
        return _noted(_series(_column(node, rest), labels[0]), rest, "array")
    cells = _cells(node)
    if len(shape) == 2:
        return _noted(_matrix(cells, shape, labels), rest, "matrix")

    import xarray as xr

    usable = all(titles) and len(set(titles)) == len(shape)
    dims = titles if usable else [f"dim_{axis}" for axis in range(len(shape))]
    coords = {
        dim: axis.to_numpy(dtype=object)
        for dim, axis in zip(dims, labels, strict=True)
        if axis is not None
    }
    # xarray has no missing integers or logicals, so the type is noted for the way back.
    note = {} if isinstance(cells, np.ndarray) else {"r_type": node.type}
    if note:
        cells = cells.to_numpy(object if node.type == "character" else float, na_value=np.nan)
    return _noted(xr.DataArray(cells.reshape(shape, order="F"), coords, dims, attrs=note), rest)
