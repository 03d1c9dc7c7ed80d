"""From R's serialisation format ("R Internals", section 1.8) to the neutral tree.

rdata decodes the numbers and strings of the three formats. Its parser of objects is not used: it
recurses on every cell of a list, and does not know all that a workspace can hold.
"""

import struct
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rdata.parser._ascii import ParserASCII, map_float_na
from rdata.parser._binary import ParserBinary
from rdata.parser._xdr import ParserXDR

from pydistatis._errors import InputError
from pydistatis.rvalues._compact import Expander
from pydistatis.rvalues._tree import (
    DTYPES,
    MOST_BYTES,
    MOST_ENTRIES,
    MOST_LENGTH,
    MOST_NESTING,
    NULL,
    Node,
    text,
    unreadable,
)

# The low byte of an item's flags is its type.
_SYMBOL, _ENVIRONMENT, _STRING, _CHARACTER, _LIST, _EXPRESSION = 1, 4, 9, 16, 19, 20
_BYTECODE, _S4, _COMPACT, _NULL, _REFERENCE = 21, 25, 238, 254, 255
_NUMBERS = {10: "logical", 13: "integer", 14: "double", 15: "complex", 24: "raw"}
_CHAINS = {2: "list", 3: "closure", 5: "promise", 6: "language", 17: "..."}
_OPAQUE = {4: "environment", 7: "special", 8: "builtin", 9: "char", 20: "expression"}
_OPAQUE |= {21: "bytecode", 22: "externalptr", 23: "weakref", 25: "S4"}
# The types that are written once and referred to after that, and how many parts they have.
_SHARED_PARTS = {4: 3, 22: 2, 23: 0}
_MARKERS = dict.fromkeys((241, 242, 250, 253), "environment") | {251: "symbol", 252: "symbol"}
_NAMED_ENVIRONMENTS = 247, 248, 249
# Byte code spells the cells of its calls in its own way.
_CELLS, _CELLS_WITH_ATTRIBUTES, _CELL_AGAIN, _SHARED_CELL = (2, 6), (239, 240), 243, 244
_HAS_ATTRIBUTES, _HAS_TAG, _IS_LATIN1, _IS_UTF8 = 1 << 9, 1 << 10, 4 << 12, 8 << 12

# Code and environments are only read past, like data below this depth. They nest far deeper.
_PASSING = MOST_NESTING + 1
_MOST_STEPS_WAITING = 20_000
_TOO_DEEP = unreadable(f"it is nested more than {MOST_NESTING} levels deep")
# A step of the reading. It yields the step for each of its parts, and is sent that one's result.
Step = Generator[Any, Any, Any]


def damaged(cause: object) -> InputError:
    """Return the error for bytes that make no sense."""
    return InputError(f"it is damaged or cut short ({cause})")


class _Ascii(ParserASCII):
    file: Any

    def _readline(self) -> str:
        return self.file.readline(2**24).decode("ascii").rstrip("\r\n")

    def _parse_array_values(self, dtype: Any, length: int) -> Any:
        if dtype == np.uint8:
            return np.array([int(self._readline(), 16) for _ in range(length)], dtype)
        if dtype == np.float64:
            return np.fromiter((_double(self._readline()) for _ in range(length)), dtype, length)
        return super()._parse_array_values(dtype, length)


def _double(line: str) -> float:
    return float.fromhex(line) if "x" in line else map_float_na(line)


def parse(form: bytes, stream: Any, is_workspace: bool = False) -> Node:
    """Read a stream from just after the line that names its format: X, B or A."""
    parser = _Parser(form, stream)
    # The steps wait on a list, since code nests deeper than Python's calls can.
    waiting = [parser.next_item(depth=-1 if is_workspace else 0)]
    result: Any = None
    while waiting:
        try:
            waiting.append(waiting[-1].send(result))
            result = None
        except StopIteration as finished:
            waiting.pop()
            result = finished.value
        if len(waiting) > _MOST_STEPS_WAITING:
            raise InputError(f"{_TOO_DEEP.problem}, and too deep to read past")
    # Reading to the end also makes the decompressor verify its checksum.
    if stream.read(1):
        raise damaged("it goes on after its end")
    return parser.expander.matrices(result)


class _Parser:
    def __init__(self, form: bytes, stream: Any) -> None:
        self.expander = Expander()
        self._bytes, self._entries = 0, 0.0
        self._references: list[Node] = []
        # The native format's byte order shows in its first number, the version.
        order = ">" if stream.peek(1)[:1] == b"\0" else "<"
        self._unpack = None if form == b"A" else struct.Struct(f"{order}i").unpack
        two = struct.pack(f"{order}i", 2)
        kind: Any = {b"X": ParserXDR, b"B": ParserBinary, b"A": _Ascii}[form]
        self._source = kind(memoryview(two), expand_altrep=False, altrep_constructor_dict={})
        self._source.file = stream
        if (version := self._numbers("i4", 3)[0]) not in (2, 3):
            raise InputError(f"it is in version {version} of R's format, and not 2 or 3")
        # Only version 3 names the encoding of the texts that carry no mark.
        self._encoding = "utf-8"
        if version == 3:
            self._encoding = str(self._string(0))

    def _reserve(self, length: int, itemsize: int) -> int:
        """Count a vector against the limits, by its declared length."""
        # R writes -1 before the length of a vector with more than 2**31 values.
        if not 0 <= length <= MOST_LENGTH:
            raise InputError(f"it declares a vector of more than {MOST_LENGTH:,} values")
        self._bytes += length * itemsize
        if self._bytes > MOST_BYTES:
            raise InputError(f"it holds more than {MOST_BYTES >> 30} GiB once decompressed")
        return length

    def _entries_of(self, count: int, depth: int) -> range:
        """Count texts and list entries, which cost far more than their bytes if they are kept."""
        self._entries += self._reserve(count, 0) * (1 if depth < _PASSING else 0.1)
        if self._entries > MOST_ENTRIES:
            raise InputError(f"it holds more than {MOST_ENTRIES:,} texts and list entries")
        return range(count)

    def _decode(self, method: Any, *arguments: Any) -> Any:
        """Call one of rdata's decoders, whose last argument is the length."""
        try:
            values = method(*arguments)
        except (AssertionError, OverflowError, ValueError) as error:
            raise damaged(str(error) or "a text has the wrong length") from None
        if len(values) < arguments[-1]:
            raise damaged("it ends too soon")
        return values

    def _numbers(self, code: str, length: int) -> NDArray[Any]:
        dtype = np.dtype(code)
        self._reserve(length, dtype.itemsize)
        return self._decode(self._source._parse_array_values, dtype, length)

    def _int(self) -> int:
        # Code is nearly all single numbers, for which an array costs ten times as much.
        if self._unpack is None:
            return self._numbers("i4", 1).item()
        if len(data := self._source.file.read(4)) < 4:
            raise damaged("it ends too soon")
        return self._unpack(data)[0]

    def _string(self, flags: int) -> str | None:
        if (length := self._int()) == -1:
            return None
        data = self._decode(self._source.parse_string, self._reserve(length, 1))
        # R, too, reads what is marked "latin1" as Windows-1252.
        marked = "cp1252" if flags & _IS_LATIN1 else "utf-8" if flags & _IS_UTF8 else None
        try:
            return data.decode(marked or self._encoding)
        except (LookupError, ValueError):
            # As from a session. The C locale, for one, calls itself ASCII but passes UTF-8 on.
            return data.decode("utf-8", "surrogateescape")

    def _text(self) -> str | None:
        if (flags := self._int()) & 0xFF != _STRING:
            raise damaged("a text is not where it should be")
        return self._string(flags)

    def _remembered(self, node: Node) -> Node:
        self._references.append(node)
        return node

    def next_item(self, depth: int) -> Step:
        return self._item(self._int(), depth)

    def _items(self, count: int, depth: int) -> Step:
        items = []
        for _ in self._entries_of(count, depth):
            items.append((yield self.next_item(depth)))
        return items

    def _item(self, flags: int, depth: int) -> Step:
        code = flags & 0xFF
        if code == _NULL:
            return NULL
        if code in _MARKERS:
            return Node(_MARKERS[code])
        if code == _REFERENCE:
            if not 0 < (place := flags >> 8 or self._int()) <= len(self._references):
                raise damaged("a reference leads nowhere")
            return self._references[place - 1]
        if code == _SYMBOL:
            return self._remembered(Node("symbol", None, {"name": text([self._text()])}))
        if code in _NAMED_ENVIRONMENTS:
            yield self._items(self._numbers("i4", 2).item(1), _PASSING)
            return self._remembered(Node("environment"))
        if code == _COMPACT:
            return (yield self._compact(depth))
        if code in _CHAINS:
            kind = _CHAINS[code]
            own, names, values = yield self._cells(flags, depth + 1 if kind == "list" else _PASSING)
            if kind != "list":
                return Node(kind, None, own)
            return _list(values, depth, own | {"names": text(names)})
        node = yield self._contents(flags, depth)
        if flags & _HAS_ATTRIBUTES or code == _ENVIRONMENT:
            node.attributes.update((yield self._attributes(depth + 1)))
        return _list(node.values, depth, node.attributes) if code == _LIST else node

    def _contents(self, flags: int, depth: int) -> Step:
        """Read an item of one of the types whose attributes come last."""
        code = flags & 0xFF
        if code in _NUMBERS:
            return Node(_NUMBERS[code], self._numbers(DTYPES[_NUMBERS[code]], self._int()))
        if code == _CHARACTER:
            return text(self._text() for _ in self._entries_of(self._int(), depth))
        if code == _LIST:
            return Node("list", (yield self._items(self._int(), depth + 1)))
        if code not in _OPAQUE:
            raise damaged(f"{code} is not one of R's types")
        node = Node(_OPAQUE[code])
        if code in _SHARED_PARTS:
            self._numbers("i4", int(code == _ENVIRONMENT))  # whether it is locked
            self._remembered(node)
            yield self._items(_SHARED_PARTS[code], _PASSING)
        elif code == _EXPRESSION:
            yield self._items(self._int(), _PASSING)
        elif code == _BYTECODE:
            self._int()  # how many of its cells are shared
            yield self._bytecode()
        elif code != _S4:
            self._string(flags)
        return node

    def _cells(self, flags: int, depth: int) -> Step:
        """Read a pairlist or code: linked cells, each with attributes, a tag and a value."""
        attributes: dict[str, Node] = {}
        names, values = [], []
        while flags & 0xFF in _CHAINS:
            self._entries_of(1, depth)
            if flags & _HAS_ATTRIBUTES:
                attributes = (yield self._attributes(depth)) | attributes
            names.append(_name((yield self.next_item(_PASSING))) if flags & _HAS_TAG else "")
            values.append((yield self.next_item(depth)))
            flags = self._int()
        if flags & 0xFF != _NULL:
            names.append("")
            values.append((yield self._item(flags, depth)))
        return attributes, names, values

    def _attributes(self, depth: int) -> Step:
        _, names, values = yield self._cells(self._int(), depth)
        return dict(zip(names, values, strict=True))

    def _compact(self, depth: int) -> Step:
        _, _, about = yield self._cells(self._int(), _PASSING)
        state = yield self.next_item(depth)
        attributes = yield self._attributes(depth + 1)
        if depth >= MOST_NESTING:
            return _TOO_DEEP
        return replace(self.expander.vector(_name(*about[:1]), state), attributes=attributes)

    def _bytecode(self) -> Step:
        """Read past the instructions, and then the constants, each of which follows its type."""
        yield self.next_item(_PASSING)
        for _ in self._entries_of(self._int(), _PASSING):
            code = self._int()
            yield self._bytecode() if code == _BYTECODE else self._constant(code)

    def _constant(self, code: int) -> Step:
        while code in (*_CELLS, *_CELLS_WITH_ATTRIBUTES, _SHARED_CELL):
            if code == _SHARED_CELL:
                code = self._numbers("i4", 2).item(1)
            # Any attributes and the tag, and then the value.
            yield self._items(1 + (code in _CELLS_WITH_ATTRIBUTES), _PASSING)
            yield self._constant(self._int())
            code = self._int()
        flags = self._int()
        if code != _CELL_AGAIN:
            yield self._item(flags, _PASSING)


def _name(symbol: Node = NULL) -> str:
    is_named = symbol.type == "symbol" and "name" in symbol.attributes
    return (symbol.attributes["name"].values[0] or "") if is_named else ""


def _list(values: list[Node], depth: int, attributes: dict[str, Node]) -> Node:
    """Return a list, or a placeholder if all that it holds lies too deep."""
    if depth >= MOST_NESTING or (depth >= 0 and set(values) == {_TOO_DEEP}):
        return _TOO_DEEP
    return Node("list", values, attributes)
