"""Spelling out what R stores compactly: sequences, deferred texts and the Matrix package's classes.

A few bytes can stand for gigabytes here, so what does not fit becomes a placeholder.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis.rvalues._tree import (
    DTYPES,
    MOST_BYTES,
    MOST_ENTRIES,
    MOST_LENGTH,
    NA_INTEGER,
    NA_REAL_BITS,
    NULL,
    Node,
    classes,
    text,
    unreadable,
)

MOST_CELLS = 100_000_000


class _UnfitError(Exception):
    """Says why one value cannot be spelt out."""


def _part(node: Node | None, *types: str) -> Any:
    """Return the values of a part that must be of one of some types."""
    if node is None or node.type not in types:
        raise _UnfitError("a part of it is missing or of the wrong type")
    return node.values


def _require(condition: Any) -> None:
    if not condition:
        raise _UnfitError("its parts do not fit together")


class Expander:
    """Spells out the values of one file, within one allowance of memory."""

    def __init__(self) -> None:
        self._room = MOST_BYTES

    def _reserve(self, count: float, most: int, what: str, itemsize: int = 8) -> None:
        if not 0 <= count <= most:
            raise _UnfitError(f"it stands for more than {most:,} {what}")
        if count * itemsize > self._room:
            raise _UnfitError(f"the file's compact values stand for over {MOST_BYTES >> 30} GiB")
        self._room -= int(count) * itemsize

    def vector(self, form: str, state: Node) -> Node:
        """Return the vector that one of R's ALTREP forms stands for."""
        try:
            if form in ("compact_intseq", "compact_realseq"):
                return self._sequence("integer" if "int" in form else "double", state)
            if form != "deferred_string" and not form.startswith("wrap_"):
                raise _UnfitError(f"only an R package can read its form, {form}")
            _require(len(parts := _part(state, "list")) == 2)
            return self._texts(*parts) if form == "deferred_string" else parts[0]
        except _UnfitError as error:
            return unreadable(str(error))

    def _sequence(self, kind: str, state: Node) -> Node:
        _require(len(numbers := _part(state, "double", "integer")) == 3)
        length, start, step = numbers.tolist()
        self._reserve(length, MOST_LENGTH, "values")
        _require(abs(step) == 1 and abs(start) < (2**31 if kind == "integer" else math.inf))
        values = np.arange(int(length), dtype=DTYPES[kind])
        values *= int(step)
        values += values.dtype.type(start)
        return Node(kind, values)

    def _texts(self, source: Node, scipen: Node) -> Node:
        numbers = _part(source, "integer", "double")
        self._reserve(len(numbers), MOST_ENTRIES, "texts", MOST_BYTES // MOST_ENTRIES)
        if source.type == "integer":
            return text(None if x == NA_INTEGER else str(x) for x in numbers.tolist())
        penalty = int(_part(scipen, "integer").sum())
        return text(_as_character(number, penalty) for number in numbers)

    def matrices(self, node: Node) -> Node:
        """Return a tree with plain matrices for the Matrix package's, at any depth of lists."""
        if node.type == "list":
            return Node("list", list(map(self.matrices, node.values)), node.attributes)
        name = "".join(map(str, classes(node.attributes)))
        if node.type != "S4" or not name.endswith("Matrix") or "Dim" not in node.attributes:
            return node
        try:
            return self._matrix(name, node.attributes)
        except _UnfitError as error:
            return unreadable(str(error), node)

    def _matrix(self, name: str, slots: dict[str, Node]) -> Node:
        shape = _part(slots["Dim"], "integer").tolist()
        _require(len(shape) == 2 and min(shape) >= 0)
        self._reserve(max(math.prod(shape), *shape), MOST_CELLS, "cells")
        _require(shape[0] == shape[1] or not slots.keys() & {"uplo", "diag"})
        # The slots tell the structure: a triangle has both, a symmetric matrix has only "uplo",
        # and a diagonal one only "diag".
        is_upper = "uplo" in slots and _part(slots["uplo"], "character") == ["U"]
        cells = _stored_cells(slots, shape, is_upper)
        dimnames = slots.get("Dimnames", NULL)
        _require(len(labels := _part(dimnames, "list")) == 2)
        if "uplo" in slots:
            kept, unused = (cells.T if is_upper else cells), ~np.tri(shape[0], dtype=bool)
            kept[unused] = 0 if "diag" in slots else kept.T[unused]
            if "diag" not in slots:
                labels = [labels[labels[1] is not NULL]] * 2
        if "diag" in slots and _part(slots["diag"], "character") == ["U"]:
            np.fill_diagonal(cells, 1)

        attributes = {"dim": slots["Dim"]}
        if any(axis is not NULL for axis in labels):
            attributes["dimnames"] = Node("list", labels, dimnames.attributes)
        flat = cells.ravel(order="F")
        if slots.get("x", NULL).type in ("double", "integer"):
            return Node("double", flat, attributes)
        # A pattern matrix, whose name starts with n, counts NA as TRUE.
        truths = np.where(np.isnan(flat) & (name[0] != "n"), NA_INTEGER, flat != 0)
        return Node("logical", truths.astype(np.int32), attributes)


def _stored_cells(slots: dict[str, Node], shape: list[int], is_upper: bool) -> NDArray[Any]:
    """Return a matrix with the values that are stored, and zeros elsewhere."""
    x = _part(slots["x"], "double", "logical", "integer") if "x" in slots else np.ones(1)
    if x.dtype != float:
        x = np.where(x == NA_INTEGER, np.uint64(NA_REAL_BITS).view(float), x)
    if not slots.keys() & {"i", "j", "perm"} and len(x) == math.prod(shape):
        return x.reshape(shape, order="F").copy(order="F")
    rows, columns = _places(slots, shape, is_upper, len(x))
    _require(len(rows) == len(columns) and ("x" not in slots or len(x) == len(rows)))
    for places, size in zip((rows, columns), shape, strict=True):
        _require(((places >= 0) & (places < size)).all())
    cells = np.zeros(shape, order="F")
    # Triplets that name the same cell add up. Adding to R's NA sets off a warning.
    with np.errstate(all="ignore"):
        np.add.at(cells, (rows, columns), x)
    return cells


def _places(slots: dict[str, Node], shape: list[int], is_upper: bool, count: int) -> Any:
    """Return the row and the column of each stored value."""
    if "perm" in slots:
        ones = _part(slots["perm"], "integer") - 1
        by_column = "margin" in slots and 2 in _part(slots["margin"], "integer")
        return (ones, np.arange(len(ones))) if by_column else (np.arange(len(ones)), ones)
    given = {name: _part(slots[name], "integer") for name in "ij" if name in slots}
    if len(given) == 1:
        # Compressed: "p" says where each column's (or row's) values start.
        lengths = np.diff(_part(slots.get("p"), "integer").astype(np.int64))
        _require((lengths >= 0).all() and lengths.sum() == sum(map(len, given.values())))
        given["j" if "i" in given else "i"] = np.repeat(np.arange(len(lengths)), lengths)
    if given:
        return given["i"], given["j"]
    if "uplo" in slots:
        # Packed: one triangle, column by column.
        _require(count == shape[0] * (shape[0] + 1) // 2)
        return (np.tril_indices if is_upper else np.triu_indices)(shape[0])[::-1]
    _require("diag" in slots)
    return np.arange(count), np.arange(count)


def _as_character(number: np.float64, penalty: int) -> str | None:
    """Spell a number as R does: 15 digits, in the shorter of fixed and scientific notation."""
    if np.isnan(number):
        return None if number.view(np.uint64) & 0xFFFFFFFF == 1954 else "NaN"
    if np.isinf(number):
        return "Inf" if number > 0 else "-Inf"
    rounded = float(f"{number:.15g}") + 0.0
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) + penalty else scientific
