"""Reading .rda, .RData and .rds files into the neutral tree. Nothing in them is ever run."""

import bz2
import gzip
import lzma
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.rvalues._from_r import to_python
from pydistatis.rvalues._tree import DTYPES, MOST_NESTING, NA_INTEGER, NULL, Node, text

if TYPE_CHECKING:
    from pydistatis.rvalues._parser import Guarded

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_NUMBERS = {"LGL": "logical", "INT": "integer", "REAL": "double", "CPLX": "complex", "RAW": "raw"}
_CODE = {"CLO": "closure", "LANG": "language", "SYM": "symbol", "EXPR": "expression", "S4": "S4"}
_LATIN1, _UTF8 = 4, 8
# What the decompressors, the parser and pandas raise on bytes that make no sense.
_DAMAGE = (
    *(ArithmeticError, AssertionError, AttributeError, EOFError, LookupError, NameError),
    *(NotImplementedError, OSError, TypeError, ValueError, lzma.LZMAError, zlib.error),
)


def read_r(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read an .rda, .RData or .rds file, without R and without running anything in it.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    dict
        The objects by name; an .rds file's one object is named after the file. Data frames,
        matrices and ``dist`` objects are DataFrames, higher arrays are xarray, and lists are
        mappings. Functions and environments are placeholders.

    Raises
    ------
    InputError
        If the file is damaged, or passes a limit: 4 GiB decompressed, 500 million values in a
        vector, 5 million texts and list entries, or 100 levels of nesting.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis.rvalues import read_r
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sizes.rds")
    ...     _ = path.write_text("A 2 263424 131840 14 2 1.5 NA ".replace(" ", "\\n"))
    ...     read_r(path)
    {'sizes': array([1.5, nan])}
    """
    path = Path(path)
    with path.open("rb") as file:
        opener = _OPENERS.get(file.peek(2)[:2])
        try:
            with opener(file) if opener else file as stream:
                trees = _read(stream, path.stem)
            return {name: to_python(tree) for name, tree in trees.items()}
        except InputError as error:
            cause = str(error)
        except RecursionError:
            cause = f"it is nested more than {MOST_NESTING} levels deep"
        except _DAMAGE as error:
            cause = f"it is damaged or cut short ({str(error) or type(error).__name__})"
    raise InputError(f"Cannot read {str(path)!r}: {cause}.")


def _read(stream: Any, stem: str) -> dict[str, Node]:
    from pydistatis.rvalues._parser import open_parser

    form = stream.readline(8).strip()
    is_workspace = form[:2] == b"RD" and form[3:] in (b"2", b"3")
    if is_workspace:
        form = stream.readline(8).strip()
    if form not in (b"X", b"B", b"A"):
        raise InputError("it is not an R data file compressed with gzip, bzip2, xz or nothing")
    parser = open_parser(form, stream)
    parsed = parser.parse_all()
    # Reading to the end makes the decompressor verify its checksum.
    parser.check_complete()
    builder = _Builder(parser, parsed.extra.encoding)
    return (
        builder.tagged(parsed.object, 0) if is_workspace else {stem: builder.node(parsed.object, 0)}
    )


class _Builder:
    """Turns rdata's objects into nodes."""

    def __init__(self, parser: "Guarded", encoding: str | None) -> None:
        self.parser = parser
        # The C locale calls itself ASCII, but passes other bytes through; they are UTF-8 today.
        self.encoding = "utf-8" if encoding in (None, "ANSI_X3.4-1968", "US-ASCII") else encoding

    def string(self, found: Any) -> Any:
        if found.value is None:
            return None
        marks = found.info.gp
        encoding = "latin-1" if marks & _LATIN1 else "utf-8" if marks & _UTF8 else self.encoding
        return found.value.decode(encoding, "surrogateescape")

    def name(self, symbol: Any) -> str:
        return "" if symbol is None else self.string((symbol.referenced_object or symbol).value)

    def tagged(self, pairlist: Any, depth: int) -> dict[str, Node]:
        cells = pairlist.value if pairlist is not None and pairlist.value else ()
        return {self.name(tag): self.node(value, depth) for tag, value in cells}

    def node(self, found: Any, depth: int) -> Node:
        if depth > MOST_NESTING:
            raise RecursionError
        found = found.referenced_object or found
        kind = found.info.type.name
        if kind in ("NIL", "NILVALUE"):
            return NULL
        if kind == "ALTREP":
            description, state, attributes = found.value
            plain = self.expanded(self.name(description.value[0][1]), state, depth + 1)
            return Node(plain.type, plain.values, self.tagged(attributes, depth + 1))
        if kind not in (*_NUMBERS, "STR", "VEC", "LIST"):
            return Node(_CODE.get(kind, "environment" if "ENV" in kind else "object"))
        attributes = self.tagged(found.attributes, depth + 1)
        if kind in _NUMBERS:
            return Node(_NUMBERS[kind], found.value, attributes)
        if kind == "STR":
            return Node("character", list(map(self.string, found.value)), attributes)
        entries = found.value
        if kind == "LIST":
            attributes["names"] = text(self.name(tag) for tag, _ in entries)
            entries = [value for _, value in entries]
        return Node("list", [self.node(entry, depth + 1) for entry in entries], attributes)

    def expanded(self, form: str, state: Any, depth: int) -> Node:
        """Return the vector that one of R's compact forms stands for."""
        if form in ("compact_intseq", "compact_realseq"):
            length, start, step = state.value
            kind = "integer" if form == "compact_intseq" else "double"
            self.parser.reserve(int(length), 8)
            values = np.arange(int(length), dtype=DTYPES[kind])
            values *= int(step)
            values += int(start)
            return Node(kind, values)
        if not form.startswith("wrap_") and form != "deferred_string":
            raise InputError(f"it holds a vector that only an R package can read ({form})")
        parts = self.node(state, depth).values
        if form != "deferred_string":
            return parts[0]
        self.parser.reserve_entries(len(parts[0].values))
        penalty = int(parts[1].values[0])
        if parts[0].type == "integer":
            return text(None if x == NA_INTEGER else str(x) for x in parts[0].values.tolist())
        return text(_as_character(number, penalty) for number in parts[0].values)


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
