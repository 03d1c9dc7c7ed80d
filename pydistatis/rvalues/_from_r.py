"""From the neutral tree to NumPy, pandas and xarray.

What the Python value cannot show stays in its `attrs`, for the way back: "r_shape" (matrix, dist
or array), "r_attributes" (the attributes not used up), and "r_columns" (those of each column).
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from pydistatis.rvalues._tree import ATOMIC, MARKED_NAN_BITS, NA_INTEGER, Node, classes
from pydistatis.rvalues._types import RList, RObject, TypedNA

Attributes = dict[str, Node]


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
    rest = dict(node.attributes)
    if node.type == "list":
        if "data.frame" in classes(rest) and all(map(_is_column, node.values)):
            return _data_frame(node, rest)
        names = rest.pop("names").values if "names" in rest else None
        return RList([to_python(entry) for entry in node.values], names, rest)
    if node.type not in ATOMIC:
        return RObject(node)
    if not rest:
        return _bare_vector(node)
    if _is_dist(node):
        return _dist(node, rest)
    if "dim" in rest:
        return _array(node, rest)
    names = _labels(rest.pop("names", None))
    return _noted(_series(_column(node, rest), names), rest)


def _noted(value: Any, rest: Attributes, shape: str | None = None) -> Any:
    if shape:
        value.attrs["r_shape"] = shape
    if rest:
        value.attrs["r_attributes"] = rest
    return value


def _series(values: Any, index: pd.Index | None = None) -> pd.Series:
    return pd.Series(values, index=index, dtype=values.dtype, copy=False)


def _labels(node: Node | None, name: str | None = None) -> pd.Index | None:
    if node is None or node.type == "NULL":
        return None
    return pd.Index(_cells(node), name=name or None)


def _cells(node: Node) -> Any:
    """Return an atomic vector as an array, or as a pandas array if it needs one."""
    values = node.values
    if node.type == "character":
        # Arrow's storage refuses the escapes that stand for bytes which are not text.
        return pd.array(values, dtype=pd.StringDtype("python", na_value=np.nan))
    if node.type == "raw":
        return values
    if node.type in ("double", "complex"):
        parts = values.view(float)
        if (gaps := np.isnan(parts)).any():
            bits = parts.view(np.uint64).copy()
            is_na = bits[gaps].astype(np.uint32) == 1954
            bits[gaps] = np.where(is_na, np.float64("nan").view(np.uint64), MARKED_NAN_BITS)
            return bits.view(values.dtype)
        return values
    gaps = values == NA_INTEGER
    if node.type == "logical":
        return pd.arrays.BooleanArray(values != 0, gaps) if gaps.any() else values != 0
    values = values.astype(np.int64)
    return pd.arrays.IntegerArray(values, gaps) if gaps.any() else values


def _bare_vector(node: Node) -> Any:
    if node.type == "raw":
        return node.values.tobytes()
    cells = _cells(node)
    if node.type == "character" and None not in node.values:
        cells = np.array(node.values, dtype=object)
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
    if kinds in (("factor",), ("ordered", "factor")) and "levels" in rest:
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
    if node.type == "list":
        return classes(node.attributes) in ((), ("AsIs",)) and "dim" not in node.attributes
    return node.type in ATOMIC and "dim" not in node.attributes


def _data_frame(node: Node, rest: Attributes) -> pd.DataFrame:
    names, rows = _labels(rest.pop("names", None)), rest.pop("row.names", None)
    index = _labels(rows)
    if rows is not None and rows.type == "integer":
        # R stores 1 to n as (NA, n), and as (NA, -n) if they are no names but only a count.
        if len(rows.values) == 2 and rows.values[0] == NA_INTEGER:
            count = int(rows.values[1])
            index = pd.RangeIndex(1, count + 1) if count > 0 else pd.RangeIndex(-count)
        elif not len(rows.values):
            index = pd.RangeIndex(0)
    columns, notes = {}, {}
    for place, column in enumerate(node.values):
        own = dict(column.attributes)
        columns[place] = _series(_column(column, own))
        if own or column.type == "list":
            notes[place if names is None else names[place]] = Node(column.type, None, own)
    frame = pd.DataFrame(columns) if columns else pd.DataFrame(index=index)
    if index is not None:
        frame.index = index
    if names is not None:
        frame.columns = names
    if notes:
        frame.attrs["r_columns"] = notes
    if classes(rest) == ("data.frame",):
        del rest["class"]
    return _noted(frame, rest)


def _is_dist(node: Node) -> bool:
    if "dist" not in classes(node.attributes) or "Size" not in node.attributes:
        return False
    n = int(node.attributes["Size"].values[0])
    return node.type in ("double", "integer") and n > 0 and len(node.values) == n * (n - 1) // 2


def _dist(node: Node, rest: Attributes) -> pd.DataFrame:
    from scipy.spatial.distance import squareform

    labels = _labels(rest.pop("Labels", None))
    if node.type == "double":
        square = squareform(_cells(node), checks=False)
        return _noted(pd.DataFrame(square, labels, labels, copy=False), rest, "dist")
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
    if math.prod(shape) != len(node.values):
        raise ValueError(f"an array of shape {shape} has {len(node.values)} values")
    labels: list[pd.Index | None] = [None] * len(shape)
    titles = [""] * len(shape)
    if (dimnames := rest.pop("dimnames", None)) is not None:
        titles = dimnames.attributes["names"].values if "names" in dimnames.attributes else titles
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
