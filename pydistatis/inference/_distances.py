"""A fit's tables as the squared distances that the pairwise test compares, by person."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from pydistatis._threads import add_up
from pydistatis.core.linalg import Array, ratio, square_sums, squared_distances
from pydistatis.core.passes import person_sums, table_parts
from pydistatis.fit import DistatisResult
from pydistatis.inference._apart import stand_alone

_HELD_CELLS = 2**23
_NO_GAPS = np.empty(0, bool)


class Rows(NamedTuple):
    """Some matrices of distances and the person behind each; zero where a cell is not `known`.

    Complete ones have an empty `known`.
    """

    people: Array
    cells: Array
    known: Array

    def differences(self, item: int, others: slice) -> Array:
        """Return one item's row less the others' rows, on the cells that both have."""
        d = self.cells[:, item, None] - self.cells[:, others]
        if self.known.size:
            d *= self.known[:, item, None] & self.known[:, others]
        return d


class Distances:
    """The kept tables. Those with gaps are held, as `gapped`; the others only if they are few.

    `alone` marks each table's items that stand alone.
    """

    def __init__(self, fit: DistatisResult, kept: Array, people: Array) -> None:
        self.storage, coefficients, _, survey = fit.solution.tables
        self.tables, self.people = np.flatnonzero(kept), people
        count, n = len(people), self.storage.n_items
        # The fit's weights depend on the items' labels, so every table counts the same here.
        self.scales = coefficients[kept] / (coefficients * survey.sizes)[kept].max()
        self.alone, self.has_gaps = np.empty((count, n), bool), np.zeros(count, bool)
        for part in table_parts(count, n):
            cells = self._read(part)
            known: Array | bool = True
            if fit.tables.missing is not None:
                known = self.storage.observed[self.tables[part]]
                self.has_gaps[part] = ~known.all(axis=(1, 2))
                # Scaled by its own cells alone, a table keeps its size when labels are swapped.
                sizes = np.sqrt(square_sums(cells * known) / known.sum(axis=(1, 2)))
                self.scales[part] = ratio(self.scales[part], sizes)
            self.alone[part] = stand_alone(cells, known, fit.tables.kind == "sorting")

        gapped = np.flatnonzero(self.has_gaps)
        masks = self.storage.observed[self.tables[gapped]]
        self.gapped = Rows(people[gapped], np.empty(masks.shape), masks)
        for part in table_parts(len(gapped), n):
            self.gapped.cells[part] = self._read(gapped[part]) * masks[part]
        self._held: Rows | None = None
        if self.storage.is_in_memory and (people.max() + 1) * n * n <= _HELD_CELLS:
            self._held = self.complete(slice(0, people.max() + 1))

    def _read(self, which: Array | slice) -> Array:
        cells = squared_distances(self.storage.pick(self.tables[which]))
        cells *= self.scales[which, None, None]
        return cells

    def complete(self, people: slice) -> Rows:
        """Return the sum of the complete tables of each of some people, if they have any."""
        if self._held is not None:
            some = slice(*self._held.people.searchsorted([people.start, people.stop]))
            return Rows(self._held.people[some], self._held.cells[some], _NO_GAPS)
        n, is_wanted = (
            self.storage.n_items,
            (people.start <= self.people) & (self.people < people.stop),
        )
        wanted = np.flatnonzero(is_wanted & ~self.has_gaps)
        owners, places = np.unique(self.people[wanted], return_inverse=True)
        sums = np.zeros((len(owners), n, n))
        for part in table_parts(len(wanted), n):
            sums[np.unique(places[part])] += person_sums(self._read(wanted[part]), places[part])
        return Rows(owners, sums, _NO_GAPS)

    def sums(self, signs: Array) -> Array:
        """Return the sum of all tables for each row of the people's signs."""
        if self._held is None and not self.has_gaps.all():
            weights = np.zeros((self.storage.n_tables, len(signs)))
            weights[self.tables] = (signs[:, self.people] * self.scales * ~self.has_gaps).T
            sums = squared_distances(self.storage.weighted_sums(weights))
            return sums + _signed_sums(signs, self.gapped) if self.has_gaps.any() else sums
        held = (x for x in (self._held, self.gapped) if x is not None and len(x.people))
        return reduce(add_up, (_signed_sums(signs, rows) for rows in held))


def _signed_sums(signs: Array, rows: Rows) -> Array:
    return np.tensordot(signs.take(rows.people, axis=1), rows.cells, 1)
