"""MATLAB files, with their sizes and nesting checked before SciPy allocates anything."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from scipy.io.matlab import MatReadError

from pydistatis.files.formats import limits

DAMAGE = (MatReadError, struct.error)
_HEADER, _MATRIX, _COMPRESSED = 128, 14, 15
_CELL, _STRUCT, _OBJECT, _SPARSE, _OPAQUE = 1, 2, 3, 5, 17


def read_mat(path: Path) -> dict[Any, Any]:
    """Return a file's variables, with structs and cell arrays as dicts."""
    limits.check_bytes(path.stat().st_size, limits.MOST_ARRAY_BYTES, path.name)
    data = path.read_bytes()
    if data[_HEADER - 4 : _HEADER] == b"\0\2IM":
        raise MatReadError("it is in the -v7.3 format; in MATLAB, save it again with -v7")
    if data[_HEADER - 2 : _HEADER] in (b"IM", b"MI"):
        data = _unpacked(data, path.name)
    try:
        variables = scipy.io.loadmat(io.BytesIO(data), simplify_cells=True, spmatrix=False)
    except (OSError, TypeError, IndexError, ValueError) as error:  # SciPy's words for bad bytes
        raise MatReadError(f"SciPy says: {error}") from None
    return {name: _plain(value) for name, value in variables.items() if not name.startswith("__")}


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    start = 0
    while start < len(data):
        kind, size = struct.unpack_from(order + "II", data, start)
        if kind >> 16:  # up to four bytes share their tag
            yield kind & 0xFFFF, data[start + 4 : start + 8]
            start += 8
            continue
        if start + 8 + size > len(data):
            raise MatReadError("it is cut short")
        yield kind, data[start + 8 : start + 8 + size]
        start += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _unpacked(data: bytes, where: str) -> bytes:
    """Return the same file without compression, if it is within the limits."""
    order = "<" if data[_HEADER - 2 : _HEADER] == b"IM" else ">"
    parts: list[Any] = [data[:_HEADER]]
    total = entries = 0
    for kind, body in _elements(memoryview(data)[_HEADER:], order):
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            kind, size = struct.unpack(order + "II", inflater.decompress(body, 8))
            limits.check_bytes(total := total + size + 8, limits.MOST_ARRAY_BYTES, where)
            body = memoryview(inflater.decompress(inflater.unconsumed_tail, size or 1))
        entries = _count_entries(body, order, 1, entries)
        parts += [struct.pack(order + "II", kind, len(body)), body]
    return b"".join(parts)


def _count_entries(matrix: memoryview, order: str, depth: int, entries: int) -> int:
    if depth > limits.MOST_NESTING:
        raise MatReadError(f"it is nested more than {limits.MOST_NESTING} levels deep")
    category = 0
    for position, (kind, body) in enumerate(_elements(matrix, order)):
        entries += kind == _MATRIX or position > 8
        if entries > limits.MOST_ENTRIES:
            raise MatReadError(f"it has more than {limits.MOST_ENTRIES:,} cells and fields")
        if position == 0:
            category = struct.unpack_from(order + "I", body)[0] & 0xFF
        elif position == 1 and category != _OPAQUE:
            count = math.prod(x for (x,) in struct.iter_unpack(order + "I", body[:256]))
            nested = category in (_CELL, _STRUCT, _OBJECT)
            most = limits.MOST_ARRAY_BYTES // 8 if category == _SPARSE else len(matrix)
            if count > most or (nested and count > limits.MOST_ENTRIES):
                raise MatReadError(f"an array declares {count:,} values, more than the limit")
        elif kind == _MATRIX:
            entries = _count_entries(body, order, depth + 1, entries)
    return entries


def _plain(value: Any) -> Any:
    if isinstance(value, scipy.io.matlab.mat_struct):
        value = {name: getattr(value, name) for name in value._fieldnames}
    if isinstance(value, dict):
        return {name: _plain(entry) for name, entry in value.items()}
    if hasattr(value, "toarray"):
        return value.toarray()
    if isinstance(value, np.ndarray) and value.dtype == object:
        if all(isinstance(entry, str) for entry in value.flat):
            return value
        value = list(value.ravel(order="F"))
    if not isinstance(value, list):
        return value
    entries = list(map(_plain, value))
    # A struct array with a name for each element, as the RSA toolbox saves its matrices.
    names = [entry.get("name") if isinstance(entry, dict) else None for entry in entries]
    if all(isinstance(name, str) for name in names) and len(set(names)) == len(names):
        return dict(zip(names, entries, strict=True))
    return dict(enumerate(entries))
