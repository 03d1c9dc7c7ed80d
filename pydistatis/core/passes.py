"""Going through the tables a part at a time, for work that a `Storage` does not do itself."""

from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

import numpy as np

from pydistatis._threads import slices
from pydistatis.core.linalg import Array

Part = TypeVar("Part")
# Each call starts another pass over the same parts.
Pass: TypeAlias = Callable[[], Iterable[Part]]

_FEWEST_CELLS, _MOST_CELLS, _N_PARTS = 2**16, 2**21, 64


def part_length(n_tables: int, n_items: int) -> int:
    """Return how many tables to read at once: a small share of them, but worth a call."""
    cells = min(max(n_tables * n_items**2 // _N_PARTS, _FEWEST_CELLS), _MOST_CELLS)
    return max(1, cells // n_items**2)


def table_parts(n_tables: int, n_items: int) -> list[slice]:
    """Cut the tables into runs of `part_length`."""
    return slices(n_tables, part_length(n_tables, n_items))


def person_parts(people: Array, length: int) -> list[Array]:
    """Cut the positions in `people` into parts of about `length`, in order of whole people."""
    order, sizes = np.argsort(people, kind="stable"), np.bincount(people)
    starts = sizes.cumsum() - sizes
    n_parts = -(-len(people) // length)
    return np.split(order, starts[1:][np.diff(starts * n_parts // len(people)) > 0])


def person_sums(values: Array, people: Array) -> Array:
    """Add up the rows of `values` that belong to one person, for each person in rising order."""
    if (np.diff(people) > 0).all():
        return values
    order = np.argsort(people, kind="stable")
    starts = np.flatnonzero(np.diff(people[order], prepend=-1))
    return np.add.reduceat(values[order], starts)


def remembered(parts: Pass[Part], hold: bool) -> Pass[Part]:
    """Keep the parts of one pass for all later ones if `hold`; otherwise each makes them anew."""
    return list(parts()).__iter__ if hold else parts
