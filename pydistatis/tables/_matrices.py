"""From a cube, a list or a dict of square matrices to one aligned stack."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option, quote
from pydistatis._options import one_of, require_memory
from pydistatis.core.linalg import Array
from pydistatis.core.storage.sources import ArraySource, SequenceSource, Source
from pydistatis.tables._checks import asymmetry_allowed, check_size
from pydistatis.tables.labels import (
    all_items,
    as_labels,
    choose_labels,
    named_members,
    own_labels,
    positions,
)
from pydistatis.tables.numbers import as_numbers
from pydistatis.tables.objects import familiar, with_item_labels
from pydistatis.tables.triangles import are_condensed, expanded

Triangle: TypeAlias = Literal["upper", "lower"]


class Matrices(NamedTuple):
    source: Source
    items: pd.Index
    names: pd.Index


def gather(
    x: Any,
    kind: str,
    table_axis: int | str | None = None,
    items: Any = None,
    names: Any = None,
    triangle: Triangle | None = None,
) -> Matrices:
    """Align the user's matrices, without copying those that are in order already."""
    found_items = found_names = None
    members: list[Any] = []
    if isinstance(x := familiar(x), Source):
        source = x
    elif getattr(x, "ndim", None) == 3:
        source, found_items, found_names = _from_cube(x, table_axis)
    else:
        if getattr(x, "ndim", 0) > 3:
            raise InputError(f"A stack of tables has 3 axes; this array has shape {x.shape}.")
        if table_axis not in (None, 0):
            raise InputError(f"{option('table_axis', table_axis)} applies only to a cube.")
        found_names, members = _members(x, kind, triangle)
        shown = choose_labels(names, found_names, len(members), "table")
        order = one_of("triangle", triangle or "upper", ("upper", "lower"))
        may_be_condensed = kind == "distances" or triangle is not None
        source, found_items = _from_members(members, shown, order if may_be_condensed else None)
    if triangle is not None and not any(np.ndim(member) == 1 for member in members):
        raise InputError(f"{option('triangle')} applies only to condensed vectors.")
    count, n, _ = source.shape
    check_size(count, n)
    return Matrices(
        source,
        choose_labels(items, found_items, n, "item"),
        choose_labels(names, found_names, count, "table"),
    )


def _members(x: Any, kind: str, triangle: Triangle | None) -> tuple[pd.Index | None, list[Any]]:
    """Split the input into its tables' names, if it has any, and their matrices or vectors."""
    is_flat = getattr(x := with_item_labels(x), "ndim", 0) == 2
    if is_flat and (triangle is not None or (kind == "distances" and are_condensed(x))):
        names = own_labels(x.index, "The tables") if isinstance(x, pd.DataFrame) else None
        return names, list(as_numbers(x, "The table of condensed vectors"))
    names, members = (None, [x]) if _is_one_table(x) else named_members(x)
    return names, list(map(with_item_labels, members))


def _is_one_table(x: Any) -> bool:
    if hasattr(x, "ndim"):
        return bool(x.ndim == 2 or (x.ndim == 1 and x.dtype != object))
    if not isinstance(x, list | tuple) or not x:
        return False
    if all(isinstance(cell, int | float) for cell in x):
        return True
    # Nested lists of numbers are one matrix if they are square, else condensed vectors.
    return all(
        isinstance(row, list | tuple) and len(row) == len(x) and np.isscalar(row[0]) for row in x
    )


def _from_cube(x: Any, table_axis: Any) -> tuple[Source, pd.Index | None, pd.Index | None]:
    labels: list[Any] = [None, None, None]
    if hasattr(x, "indexes"):
        labels = [x.indexes.get(dim) for dim in x.dims]
        if table_axis in x.dims:
            table_axis = x.dims.index(table_axis)
        x = x.data
    is_lazy = hasattr(x, "__dask_graph__") or hasattr(x, "chunks")
    cube: Any = x if is_lazy else as_numbers(x, "The array")
    if hasattr(cube, "__dask_graph__") and cube.dtype.kind in "fiub":
        # Only its chunks can tell whether a Dask array has a mask.
        cube = cube.map_blocks(as_numbers, "The array", meta=np.empty((0, 0, 0), cube.dtype))
    if np.isnan(cube.shape).any():  # a Dask array after a selection by a mask
        cube = cube.copy().compute_chunk_sizes()
    if 0 in cube.shape:
        raise InputError(f"There are no tables or no items: the array has shape {cube.shape}.")
    axis = _table_axis(cube, labels, table_axis)
    names = labels.pop(axis)
    names = None if names is None else as_labels(names, "The tables")
    items, columns = _match_axes(labels[0], labels[1], "the cube")
    if is_lazy:
        from pydistatis.core.storage.distributed import DaskSource

        return DaskSource(cube, axis, columns), items, names
    if axis:
        cube = np.moveaxis(cube, axis, 0)
    return ArraySource(cube if columns is None else cube[:, :, columns]), items, names


def _table_axis(cube: Any, labels: list[Any], chosen: Any) -> int:
    shape = cube.shape
    possible = [axis for axis in (0, 1, 2) if shape[axis - 1] == shape[axis - 2]]
    if chosen is not None:
        if chosen not in range(-3, 3):
            raise InputError(f"table_axis must be 0, 1, 2 or a dimension's name; got {chosen!r}.")
        possible = [axis for axis in possible if axis == chosen % 3]
    if not possible:
        along = "" if chosen is None else f" with {option('table_axis', chosen)}"
        raise InputError(f"The tables are not square: the array has shape {shape}{along}.")
    if len(possible) == 1 or shape[0] == 1:
        return possible[0]

    sets = [None if axis is None else set(axis) for axis in labels]
    by_label = [axis for axis in (0, 2) if sets[axis - 1] == sets[axis - 2] != sets[axis]]
    if len(by_label) == 1:
        return by_label[0]
    # Some items and all tables are enough to decide, and keep this quick for a large cube.
    few = slice(64)
    corners = {0: np.asarray(cube[:, few, few]), 2: np.moveaxis(np.asarray(cube[few, few]), 2, 0)}
    by_symmetry = [axis for axis, corner in corners.items() if _is_symmetric(corner)]
    if len(by_symmetry) == 1:
        return by_symmetry[0]
    raise InputError(
        f"All three axes have length {shape[0]}, and symmetry does not show which one counts the "
        f"tables. Pass {option('table_axis', 0)} for (tables, items, items) or "
        f"{option('table_axis', 2)} for R's order."
    )


def _is_symmetric(stack: Array) -> bool:
    cells = np.where(np.isfinite(stack), stack, np.nan).astype(float)
    largest = np.fmax.reduce(np.abs(cells), axis=(1, 2), keepdims=True)
    return not (np.abs(cells - cells.mT) > asymmetry_allowed(stack.dtype) * largest).any()


def _match_axes(rows: Any, columns: Any, what: str) -> tuple[pd.Index | None, Array | None]:
    """Return a table's items, and the order that puts its columns as its rows."""
    if rows is not None:
        rows = own_labels(rows, f"The rows of {what}")
    if columns is not None:
        columns = own_labels(columns, f"The columns of {what}")
    if rows is None or columns is None:
        only = columns if rows is None else rows
        if only is None or only.dtype.kind not in "iu" or set(only) != set(range(len(only))):
            return only, None
        # The other axis does count these same items, as after frame.iloc[order].
        rows, columns = (pd.RangeIndex(len(only)) if x is None else x for x in (rows, columns))
    if rows.equals(columns):
        return rows, None
    order = columns.get_indexer(rows)
    if order.max() < 0:
        # pandas.read_csv makes numbers of row labels, but leaves the header as text.
        order = as_labels(map(str, columns), what).get_indexer(pd.Index(map(str, rows)))
    if order.min() < 0:
        raise InputError(
            f"The rows and columns of {what} have different labels: {listing(rows[order < 0])} "
            f"only in the rows, {listing(columns.delete(order[order >= 0]))} only in the columns."
        )
    return rows, order


def _from_members(members: list[Any], names: pd.Index, triangle: str | None) -> tuple[Source, Any]:
    if not members:
        raise InputError("There are no tables.")
    labels, arrays = zip(
        *(_square(member, name, triangle) for name, member in zip(names, members, strict=True)),
        strict=True,
    )
    items = all_items(labels, [len(array) for array in arrays], names)
    n = len(arrays[0] if items is None else items)
    matrices = list(arrays)
    for k, own in enumerate(labels if items is not None else ()):
        if (places := positions(items, own)) is not None:
            require_memory(8 * len(matrices) * n * n, f"Aligning tables over {n:,} items")
            matrices[k] = np.full((n, n), np.nan)
            matrices[k][places[:, None], places] = arrays[k]
    coarsest = max({array.dtype for array in arrays}, key=asymmetry_allowed)
    return SequenceSource(matrices, n, coarsest), items


def _square(member: Any, name: Any, triangle: str | None) -> tuple[pd.Index | None, Array]:
    what = f"Table {quote(name)}"
    values = as_numbers(member, what)
    if values.ndim == 1 and triangle is not None:
        return None, expanded(values, what, triangle)
    if values.ndim != 2 or len(values) != values.shape[1]:
        raise InputError(f"{what} is not square: its shape is {values.shape}.")
    if not isinstance(member, pd.DataFrame):
        return None, values
    items, columns = _match_axes(member.index, member.columns, f"table {quote(name)}")
    values = values if columns is None else values[:, columns]
    return items, values
