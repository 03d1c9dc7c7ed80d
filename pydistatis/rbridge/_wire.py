"""R's values as the plain tuples that pass to and from the worker."""

import pickle
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.rvalues import ATOMIC, DTYPES, Node, encoded


def to_wire(node: Node) -> Any:
    """Return a tree as the tuples that the worker takes."""
    values = node.values
    if node.type in DTYPES:
        values = pickle.PickleBuffer(np.ascontiguousarray(values, DTYPES[node.type]).data)
    elif node.type == "list":
        values = list(map(to_wire, values))
    elif node.type == "character":
        gaps = [place + 1 for place, value in enumerate(values) if value is None]
        values = b"".join(encoded(value or "") + b"\0" for value in values), len(values), gaps
    elif values is None and node.type not in (*ATOMIC, "NULL"):
        raise InputError(f"An R {node.type} that was read from a file cannot be passed to R.")
    return node.type, values, {name: to_wire(value) for name, value in node.attributes.items()}


def from_wire(wire: Any) -> Node:
    """Return the worker's tuples as a tree."""
    kind, values, attributes = wire
    if kind in DTYPES:
        values = np.frombuffer(values, DTYPES[kind])
    elif kind == "list":
        values = list(map(from_wire, values))
    return Node(kind, values, {name: from_wire(value) for name, value in attributes.items()})
