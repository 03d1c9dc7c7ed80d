"""From Python values to the neutral tree."""

import datetime
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.rvalues._from_r import to_python
from pydistatis.rvalues._tree import (
    MOST_NESTING,
    NA_INTEGER,
    NA_INTEGER64,
    NULL,
    Node,
    classes,
    integers,
    text,
)
from pydistatis.rvalues._types import RList, RObject, TypedNA
from pydistatis.rvalues._vectors import is_scalar, scalars, vector

Convert = Callable[[Any], Node]


def to_tree(value: Any, adapt: Callable[[Any], Any] = lambda value: value) -> Node:
    """Convert a Python value to the tree of the nearest R value.

    Parameters
    ----------
    value
        None, a scalar, a sequence, a mapping, a NumPy, pandas or xarray object, or anything that
        `to_python` returned.
    adapt : callable
        Applied first to the value and to each of its entries, to convert other types.

    Returns
    -------
    Node

    Examples
    --------
    >>> from pydistatis.rvalues import to_tree
    >>> to_tree({"sizes": [1, 2]}).values[0].type
    'integer'
    """

    def convert(value: Any, depth: int) -> Node:
        if depth > MOST_NESTING:
            raise InputError(f"A value for R is nested more than {MOST_NESTING} levels deep.")
        return _convert(adapt(value), lambda entry: convert(entry, depth + 1))

    return convert(value, 0)


def _convert(value: Any, convert: Convert) -> Node:
    if value is None:
        return NULL
    if isinstance(value, Node):
        return value
    if isinstance(value, RObject):
        return value._node
    if isinstance(value, pd.DataFrame | pd.Series) and "r_source" in value.attrs:
        source = value.attrs["r_source"]
        if value.equals(to_python(source)):
            return source
    if isinstance(value, TypedNA):
        return vector(pd.array([None], dtype="Int32" if value.type == "integer" else "string"))
    if isinstance(value, bytes | bytearray):
        return Node("raw", np.frombuffer(value, np.uint8))
    if isinstance(value, os.PathLike):
        return text([os.fsdecode(value)])
    if is_scalar(value):
        return scalars([value])
    if isinstance(value, RList):
        names = {} if value.names is None else {"names": text(value.names)}
        return Node("list", list(map(convert, value.values())), names | value._attributes)
    if isinstance(value, Mapping):
        return Node("list", list(map(convert, value.values())), {"names": _text(value)})
    if isinstance(value, list | tuple | range):
        return _sequence(list(value), convert)
    if isinstance(value, pd.DataFrame):
        return _frame(value, convert)
    if isinstance(value, pd.Series):
        return _series(value, convert)
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value), convert)
    if isinstance(value, np.ndarray):
        flat = _cells(np.asanyarray(value).ravel(order="F"), convert)
        return _with(flat, {"dim": integers(value.shape)} if value.ndim > 1 else {})
    if hasattr(value, "dims") and hasattr(value, "to_numpy"):
        return _labelled_array(value, convert)
    raise InputError(f"A {type(value).__name__} cannot be passed to R.")


def _with(node: Node, attributes: dict[str, Node]) -> Node:
    return Node(node.type, node.values, node.attributes | attributes)


def _sequence(entries: list[Any], convert: Convert) -> Node:
    """Return a vector if the entries are scalars of one kind, and otherwise a list."""
    if entries and all(entry is None or is_scalar(entry) for entry in entries):
        known = [entry for entry in entries if not pd.isna(entry)]
        if len({(isinstance(x, str), isinstance(x, datetime.date)) for x in known}) < 2:
            return scalars(entries)
    return Node("list", list(map(convert, entries)))


def _cells(cells: Any, convert: Convert, noted: dict[str, Node] | None = None) -> Node:
    if noted and "integer64" in classes(noted) and cells.dtype.kind == "i":
        whole = pd.array(cells).to_numpy(np.int64, na_value=NA_INTEGER64)
        return Node("double", whole.view(float), {"class": noted["class"]})
    if cells.dtype != object:
        return vector(cells)
    return _sequence(cells.tolist(), convert) if len(cells) else text([])


def _column(series: pd.Series, convert: Convert, noted: Node = NULL) -> Node:
    if noted.type == "list":
        return _restored(Node("list", list(map(convert, series))), noted.attributes)
    return _restored(_cells(_array_of(series), convert, noted.attributes), noted.attributes)


def _array_of(series: pd.Series) -> Any:
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _restored(node: Node, noted: dict[str, Node]) -> Node:
    """Put back the attributes that a value had in R, unless it has since outgrown them."""
    kinds = classes(noted)
    if "integer64" in kinds and classes(node.attributes) != kinds:
        return node
    if "Date" in kinds or "POSIXct" in kinds:
        if not classes(node.attributes) and node.type not in ("double", "integer"):
            return node
        return Node(node.type, node.values, _without(node.attributes, "tzone") | noted)
    if "tsp" in noted:
        start, end, frequency = noted["tsp"].values
        rows = node.attributes["dim"].values[0] if "dim" in node.attributes else len(node.values)
        if round((end - start) * frequency) + 1 != rows:
            return node
    if "names" in noted and len(noted["names"].values) != len(node.values):
        noted = _without(noted, "names")
    return _with(node, _without(noted, "dimnames"))


def _without(attributes: dict[str, Node], name: str) -> dict[str, Node]:
    return {key: value for key, value in attributes.items() if key != name}


def _text(labels: Any) -> Node:
    def spell(label: Any) -> str | None:
        if isinstance(label, tuple):
            return ".".join(map(str, label))
        return None if pd.isna(label) else str(label)

    return text(map(spell, labels))


def _labels(axis: pd.Index | None) -> Node:
    """Return an axis's labels as text, or NULL if it only counts 0, 1, 2..."""
    counts = isinstance(axis, pd.RangeIndex) and (axis.start, axis.step) == (0, 1)
    return NULL if axis is None or counts else _text(axis)


def _shaped(flat: Node, value: Any, axes: list[pd.Index | None], titles: list[Any]) -> Node:
    noted = value.attrs.get("r_attributes", {})
    attributes = {"dim": integers(value.shape)}
    labels = list(map(_labels, axes))
    if any(titles):
        names = {"names": text(str(title or "") for title in titles)}
    else:
        names = noted["dimnames"].attributes if "dimnames" in noted else {}
    if names and len(names["names"].values) != len(axes):
        names = {}
    if "dimnames" in noted or any(axis is not NULL for axis in labels):
        attributes["dimnames"] = Node("list", labels, names)
    return _restored(_with(flat, attributes), noted)


def _series(series: pd.Series, convert: Convert) -> Node:
    shape, noted = series.attrs.get("r_shape"), series.attrs.get("r_attributes", {})
    # A column inherits its frame's notes, which are not about it.
    if shape in ("matrix", "dist") or "data.frame" in classes(noted):
        noted = {}
    elif (column := series.attrs.get("r_columns", {}).get(series.name)) is not None:
        noted = column.attributes
    flat = _cells(_array_of(series), convert, noted)
    if shape == "array":
        return _shaped(flat, series, [series.index], [series.index.name])
    if (names := _labels(series.index)) is not NULL:
        flat = _with(flat, {"names": names})
    return _restored(flat, noted)


def _frame(frame: pd.DataFrame, convert: Convert) -> Node:
    shape, noted = frame.attrs.get("r_shape"), frame.attrs.get("r_attributes", {})
    if shape in ("matrix", "dist") and frame.dtypes.nunique() <= 1:
        if frame.size and not isinstance(dtype := frame.dtypes.iloc[0], np.dtype):
            cells = pd.array(frame.to_numpy(object).ravel(order="F"), dtype=dtype)
        else:
            cells = frame.to_numpy().ravel(order="F")
        if shape == "dist":
            return _dist(frame, cells, noted, convert)
        titles = [axis.name for axis in frame.axes]
        return _shaped(_cells(cells, convert, noted), frame, frame.axes, titles)

    notes = frame.attrs.get("r_columns", {})
    columns = [_column(column, convert, notes.get(name, NULL)) for name, column in frame.items()]
    attributes = {"names": _text(frame.columns), "class": text(["data.frame"])}
    if (rows := _labels(frame.index)) is NULL:
        rows = integers([NA_INTEGER, -len(frame)] if len(frame) else [])
    elif frame.index.dtype.kind == "i" and vector(frame.index.to_numpy()).type == "integer":
        rows = integers(frame.index)
    if shape:
        noted = {}
    return Node("list", columns, attributes | {"row.names": rows} | noted)


def _dist(frame: pd.DataFrame, cells: Any, noted: dict[str, Node], convert: Convert) -> Node:
    """Return a dist object if the frame still is one, and otherwise a matrix."""
    n = len(frame)
    if frame.index.equals(frame.columns) and frame.equals(frame.T):
        diagonal = cells[:: n + 1]
        if not pd.isna(diagonal).any() and (diagonal == 0).all():
            below = _cells(cells[~np.tri(n, dtype=bool).ravel()], convert)
            size = Node(noted["Size"].type, np.array([n], noted["Size"].values.dtype))
            labels = _labels(frame.index)
            return _with(
                below, noted | {"Size": size} | ({} if labels is NULL else {"Labels": labels})
            )
    plain = frame.copy(deep=False)
    plain.attrs = {"r_shape": "matrix"}
    return _frame(plain, convert)


def _labelled_array(array: Any, convert: Convert) -> Node:
    cells = array.to_numpy().ravel(order="F")
    kind = array.attrs.get("r_type")
    if kind == "character" and cells.dtype == object:
        cells = pd.array(cells, dtype="string")
    elif kind and cells.dtype == float:
        known = cells[~np.isnan(cells)]
        if kind == "logical" and np.isin(known, (0, 1)).all():
            cells = pd.array(cells, dtype="boolean")
        elif (known == known.round()).all() and (np.abs(known) < 2**31).all():
            cells = pd.array(cells, dtype="Int64")
    titles = [None if str(dim).startswith("dim_") else dim for dim in array.dims]
    axes = [array.indexes.get(dim) for dim in array.dims]
    flat = _cells(cells, convert, array.attrs.get("r_attributes"))
    return _shaped(flat, array, axes, titles) if axes else flat
