"""The neutral tree: an R value as its type, its values and its attributes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from pydistatis._errors import InputError
from pydistatis._options import MOST_R_NESTING

MOST_BYTES = 2**32
MOST_LENGTH = 500_000_000
MOST_ENTRIES = 5_000_000
MOST_NESTING = MOST_R_NESTING

NA_INTEGER = -(2**31)
# bit64's integer64 is a vector of doubles whose bits are whole numbers.
NA_INTEGER64 = -(2**63)
NA_REAL_BITS = 0x7FF00000000007A2
# Python has one NaN where R has NA and NaN. R's NaN gets this mark, so that it can go back.
MARKED_NAN_BITS = 0x7FF8000000000001

DTYPES = {"logical": "i4", "integer": "i4", "double": "f8", "complex": "c16", "raw": "u1"}
ATOMIC = (*DTYPES, "character")


@dataclass(frozen=True, eq=False)
class Node:
    """One R value.

    Attributes
    ----------
    type : str
        R's ``typeof``, or "object" for a value in a file that could not be read.
    values
        A flat array in R's order and with R's codes for NA; a list of text and None; a list of
        nodes; or, for code and environments, their serialised bytes if they came from a session.
    attributes : dict of Node
    problem : str, optional
        Why the value could not be read.

    Examples
    --------
    >>> from pydistatis.rvalues import Node, to_python
    >>> to_python(Node("character", ["a"]))
    'a'
    """

    type: str
    values: Any = None
    attributes: dict[str, "Node"] = field(default_factory=dict)
    problem: str | None = None

    def __deepcopy__(self, _: object) -> Self:
        # pandas copies `attrs` deeply at every operation, and nodes never change.
        return self


NULL = Node("NULL")


def text(values: Iterable[str | None]) -> Node:
    """Return a character vector."""
    return Node("character", list(values))


def unreadable(problem: str, original: Node = NULL) -> Node:
    """Return the placeholder of a value that could not be read."""
    return Node("object", None, original.attributes, problem)


def encoded(value: str) -> bytes:
    """Return text as UTF-8; escapes for bytes that were not text become those bytes again."""
    if "\0" not in value:
        with suppress(UnicodeEncodeError):
            return value.encode("utf-8", "surrogateescape")
    raise InputError(f"R cannot hold the text {value[:60]!r}: it has a non-character.")


def integers(values: Any) -> Node:
    """Return an integer vector."""
    return Node("integer", np.array(values, dtype=np.int32))


def classes(attributes: dict[str, Node]) -> tuple[str, ...]:
    """Return the class attribute's names."""
    found = attributes.get("class", NULL)
    return tuple(found.values) if found.type == "character" else ()
