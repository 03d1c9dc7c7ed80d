"""Writing a tree as an .rds file, in version 2 of R's XDR format."""

import gzip
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.rvalues._tree import DTYPES, Node, encoded

_CODES = {"logical": 10, "integer": 13, "double": 14, "complex": 15, "raw": 24}
_CODES |= {"character": 16, "list": 19}
_SYMBOL, _PAIR, _STRING, _NULL = 1, 2, 9, 254
_HAS_CLASS, _HAS_ATTRIBUTES, _HAS_TAG, _IS_UTF8 = 1 << 8, 1 << 9, 1 << 10, 8 << 12
# The format's version, the R that wrote it (4.0.0), and the oldest that can read it (2.3.0).
_VERSIONS = 2, 0x040000, 0x020300


def write_rds(tree: Node, path: Path) -> None:
    """Write a tree, lightly compressed, and the same bytes every time."""
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:
        stream.write(b"X\n" + _ints(*_VERSIONS))
        stream.writelines(_pieces(tree))


def _ints(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}i", *numbers)


def _string(value: str | None) -> bytes:
    if value is None:
        return _ints(_STRING, -1)
    data = encoded(value)
    is_text = data.decode("utf-8", "replace") == value
    return _ints(_STRING | _IS_UTF8 * is_text, len(data)) + data


def _pieces(node: Node) -> Iterator[Any]:
    if node.type == "NULL":
        yield _ints(_NULL)
        return
    if node.type not in _CODES:
        raise InputError(f"An R {node.type} can only be saved by R: use saveRDS in a Session.")
    flags = _HAS_ATTRIBUTES * bool(node.attributes) | _HAS_CLASS * ("class" in node.attributes)
    yield _ints(_CODES[node.type] | flags, len(node.values))
    if node.type == "character":
        yield b"".join(map(_string, node.values))
    elif node.type == "list":
        for entry in node.values:
            yield from _pieces(entry)
    else:
        yield np.ascontiguousarray(node.values, ">" + DTYPES[node.type]).view(np.uint8).data
    for name, value in node.attributes.items():
        yield _ints(_PAIR | _HAS_TAG, _SYMBOL) + _string(name)
        yield from _pieces(value)
    if node.attributes:
        yield _ints(_NULL)
