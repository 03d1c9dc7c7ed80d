"""rdata's parser, made to stream and to refuse what is too large before reading it."""

from typing import Any

import numpy as np
from rdata.parser._ascii import ParserASCII
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import Parser, RObject, RObjectType, parse_r_object_info
from rdata.parser._xdr import ParserXDR

from pydistatis._errors import InputError
from pydistatis.rvalues._tree import MOST_NESTING

MOST_BYTES = 2**32
MOST_LENGTH = 500_000_000
MOST_ENTRIES = 5_000_000

# Environments and markers that R writes as a bare code, and that rdata does not know.
_BASE_NAMESPACE, _UNBOUND, _PACKAGE = 250, 252, 248
_HAS_TAG = 1 << 10
_MAY_HAVE_TAG = [RObjectType[name].value for name in ("CLO", "PROM", "LANG", "DOT", "REF")]


class Guarded(Parser):
    """Adds limits, raw vectors, and pairlists of any length. ALTREP is left to the caller."""

    file: Any
    _bytes = _entries = _depth = 0
    _peeked: int | None = None

    def reserve(self, length: int, itemsize: int) -> None:
        """Count a vector against the limits, by its declared length."""
        # R writes -1 before the length of a vector with more than 2**31 values.
        if not 0 <= length <= MOST_LENGTH:
            raise InputError(f"it declares a vector of more than {MOST_LENGTH:,} values")
        self._bytes += length * itemsize
        if self._bytes > MOST_BYTES:
            raise InputError(f"it holds more than {MOST_BYTES >> 30} GiB once decompressed")

    def reserve_entries(self, count: int) -> None:
        """Count texts and list entries, which cost far more than their bytes."""
        self.reserve(count, 4)
        self._entries += count
        if self._entries > MOST_ENTRIES:
            raise InputError(f"it holds more than {MOST_ENTRIES:,} texts and list entries")

    def parse_int(self) -> int:
        peeked, self._peeked = self._peeked, None
        return super().parse_int() if peeked is None else peeked

    def _parse_array(self, dtype: Any) -> Any:
        length = self.parse_int()
        self.reserve(length, np.dtype(dtype).itemsize)
        values = self._parse_array_values(dtype, length)
        if len(values) < length:
            raise EOFError
        return values

    def parse_nullable_int_array(self, **_: Any) -> Any:
        return self._parse_array(np.int32)

    parse_nullable_bool_array = parse_nullable_int_array

    def parse_string(self, length: int) -> bytes:
        self.reserve(length, 1)
        found: bytes = super().parse_string(length)  # type: ignore[safe-super]
        if len(found) < length:
            raise EOFError
        return found

    def _parse_vector_value(self, *tables: Any, **_: Any) -> list[RObject]:
        length = self.parse_int()
        self.reserve_entries(length)
        return [self.parse_R_object(*tables) for _ in range(length)]

    def _parse_bytecode(self, references: Any, repeats: Any = None) -> Any:
        if repeats is None:
            count = self.parse_int()
            self.reserve_entries(count)
            repeats = [None] * count
        return super()._parse_bytecode(references, repeats)

    def parse_R_object(  # noqa: N802
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int is not None:
            # Inside byte code each argument of a call is a level, so Python's own limit serves.
            self.reserve_entries(1)
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        self._depth += 1
        if self._depth > 2 * MOST_NESTING:
            raise RecursionError
        found = self._parse_flagged(self.parse_int(), references)
        self._depth -= 1
        return found

    def _parse_flagged(self, flags: int, references: list[RObject]) -> RObject:
        code = flags & 0xFF
        if code == RObjectType.LIST.value:
            return self._parse_pairlist(flags, references)
        if code == RObjectType.RAW.value:
            info, values = parse_r_object_info(flags), self._parse_array(np.uint8)
            return RObject(
                info, values, self.parse_R_object(references) if info.attributes else None
            )
        if code in (_BASE_NAMESPACE, _UNBOUND):
            flags = RObjectType.BASEENV.value
        elif code == _PACKAGE:
            flags = RObjectType.NAMESPACE.value
        if flags & _HAS_TAG and code not in _MAY_HAVE_TAG:
            raise ValueError("a value has a tag")
        self._peeked = flags
        return super().parse_R_object(references)

    def _parse_pairlist(self, flags: int, references: list[RObject]) -> RObject:
        """Read a chain of cells in a loop, as a list of (tag, value); rdata would recurse."""
        first = RObject(parse_r_object_info(flags), [], None)
        while flags & 0xFF == RObjectType.LIST.value:
            self.reserve_entries(1)
            info = parse_r_object_info(flags)
            attributes = self.parse_R_object(references) if info.attributes else None
            first.attributes = first.attributes or attributes
            tag = self.parse_R_object(references) if info.tag else None
            first.value.append((tag, self.parse_R_object(references)))
            flags = self.parse_int()
        self._peeked = flags
        if (last := self.parse_R_object(references)).info.type != RObjectType.NILVALUE:
            first.value.append((None, last))
        return first


class _Xdr(Guarded, ParserXDR):
    pass


class _Native(Guarded, ParserBinary):
    pass


class _Ascii(Guarded, ParserASCII):
    def _readline(self) -> str:
        if not (line := self.file.readline(2**24)):
            raise EOFError
        return line.decode("ascii").rstrip("\r\n")

    def check_complete(self) -> None:
        assert not self.file.read(1)

    def _parse_array_values(self, dtype: Any, length: int) -> Any:
        if dtype is np.uint8:
            return np.array([int(self._readline(), 16) for _ in range(length)], dtype)
        return super()._parse_array_values(dtype, length)


def open_parser(form: bytes, stream: Any) -> Guarded:
    """Return the parser of a format (X, B or A), reading from just after the format's line."""
    kind: Any = {b"X": _Xdr, b"B": _Native, b"A": _Ascii}[form]
    # The native format's byte order shows in its first number.
    start = memoryview(stream.peek(4)[:4])
    parser: Guarded = kind(start, expand_altrep=False, altrep_constructor_dict={})
    parser.file = stream
    return parser
