"""Which cells the tables have, at one bit for each cell of each different pattern of gaps."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from pydistatis.core.linalg import Array
from pydistatis.core.passes import table_parts


class Observed:
    """A (tables, items, items) mask that is never formed whole: index it by some tables.

    Attributes
    ----------
    patterns, pattern_of
        The different masks, with each row packed into bits, and which of them each table has.
    partners
        For each table and item, the number of other items that it is paired with.
    """

    def __init__(self, masks: Iterable[Array]) -> None:
        numbers: dict[bytes, int] = {}
        pattern_of, partners = [], []
        for mask in masks:
            bits = np.packbits(mask, axis=2)
            pattern_of += [numbers.setdefault(table.tobytes(), len(numbers)) for table in bits]
            n_cells = np.bitwise_count(bits).sum(axis=2, dtype=np.int32)
            partners.append(n_cells - mask.diagonal(axis1=1, axis2=2))
        self.pattern_of, self.partners = np.array(pattern_of), np.concatenate(partners)
        self.n_tables, self.n_items = self.partners.shape
        self.patterns = np.frombuffer(b"".join(numbers), np.uint8).reshape(-1, *bits.shape[1:])
        self.seen = self.partners > 0

    def __getitem__(self, tables: slice | Array) -> Array:
        return self._unpacked(self.pattern_of[tables])

    @property
    def coverage(self) -> Array:
        """The share of the pairs of items that each table has."""
        return self.partners.sum(axis=1) / (self.n_items * (self.n_items - 1))

    @cached_property
    def counts(self) -> Array:
        """How many tables have each cell."""
        return self._count(self.pattern_of)

    def counts_among(self, is_counted: Array) -> Array:
        """Return how many of the marked tables have each cell."""
        return self.counts - self._count(self.pattern_of[~is_counted])

    def _count(self, patterns: Array) -> Array:
        patterns, uses = np.unique(patterns, return_counts=True)
        counts = np.zeros((self.n_items, self.n_items), int)
        for part in table_parts(len(uses), self.n_items):
            counts += np.einsum("k,kij->ij", uses[part], self._unpacked(patterns[part]))
        return counts

    def has_any(self, cells: Array) -> Array:
        """Mark the tables that have any of the cells in an items x items mask."""
        shared = self.patterns & np.packbits(cells, axis=1)
        return np.take(shared.any(axis=(1, 2)), self.pattern_of)

    def _unpacked(self, patterns: Array) -> Array:
        return np.unpackbits(self.patterns[patterns], axis=-1, count=self.n_items).view(bool)
