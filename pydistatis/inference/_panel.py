"""A fit's tables as a sample of independent people, whose spread says how sure their mean is."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from pydistatis._threads import add_up
from pydistatis.core.distatis import balance
from pydistatis.core.linalg import Array, double_center, ratio, squared_distances
from pydistatis.core.passes import part_length, person_parts, person_sums, remembered
from pydistatis.fit import DistatisResult
from pydistatis.inference._resampling import independent_units
from pydistatis.tables.labels import Labelling


class Panel:
    """One table for each person: the mean of their normalised tables, which are never copied.

    The fit's weights favour the tables that happen to agree, and so find structure in noise.
    Here every person has the same entry in `shares`, but for the balance between groups.

    Attributes
    ----------
    kept, people
        Which tables hold anything, and the person behind each of those.
    unit
        What the normalised tables are divided by, to keep their squares in range.
    n_unknown
        The number of pairs of items that too few people saw to show any spread.
    """

    n_unknown = 0

    def __init__(self, fit: DistatisResult, clusters: Labelling | None) -> None:
        solution = fit.solution
        self.storage, coefficients, self.kept, survey = solution.tables
        self.people = independent_units(fit, clusters, self.kept)
        self.n_people, self.n_items = int(self.people.max()) + 1, self.storage.n_items
        self.unit = float((coefficients * survey.sizes)[self.kept].max())
        fractions = 1 / np.bincount(self.people)[self.people]
        self._coefficients = coefficients[self.kept] / self.unit * fractions
        groups = None if solution.groups is None else solution.groups[self.kept]
        self.shares = np.bincount(self.people, balance(fractions / self.n_people, groups))
        row_sums = solution.compromise.sum(axis=1)
        self.is_centred = np.abs(row_sums).max() <= 1e-8 * solution.eigenvalues[0]

    def sums(self, weights: Array) -> Array:
        """Return one sum of the people's tables for each row of `weights`."""
        by_table = np.zeros((self.storage.n_tables, len(weights)))
        by_table[self.kept] = weights.T[self.people] * self._coefficients[:, None]
        return self.storage.weighted_sums(by_table)

    def tables(self) -> Iterator[Array]:
        """Yield the people's tables in their order, a few at a time."""
        for own, places in self._parts():
            tables = self.storage.pick(places)
            tables *= self._coefficients[own, None, None]
            yield person_sums(tables, self.people[own])

    def _parts(self) -> Iterator[tuple[Array, Array]]:
        """Yield the positions of some people's tables: among the kept ones, and among all."""
        places = np.flatnonzero(self.kept)
        for own in person_parts(self.people, part_length(len(places), self.n_items)):
            yield own, places[own]

    def beyond_chance(self, tables: Array) -> Array:
        """Return tables without what a shuffle of their items would leave as it is."""
        # That is their means on and off the diagonal.
        n = self.n_items
        on = np.einsum("kii->k", tables) / n
        off = (tables.sum(axis=(1, 2)) / n - on) / (n - 1)
        rest = tables - off[:, None, None]
        np.einsum("kii->ki", rest)[:] -= (on - off)[:, None]
        return self.known_part(rest) if self.is_centred else double_center(self.known_part(rest))

    def known_part(self, matrices: Array) -> Array:
        """Return cross-products without what they say of the unknown pairs."""
        return matrices


class IncompletePanel(Panel):
    """Stand-ins for incomplete tables, which once filled in would agree too well.

    A stand-in is the mean of the observed cells, plus the person's departures from it on their
    own cells. Where few people saw a cell, their departures are stretched, so that the stand-ins'
    spread gives that cell's standard error.
    """

    def __init__(self, fit: DistatisResult, clusters: Labelling | None) -> None:
        super().__init__(fit, clusters)
        self._scales = fit.solution.tables.coefficients / self.unit
        witnesses, seen_share, sums = np.zeros((3, self.n_items, self.n_items))
        for people, cells, seen in self._observed():
            witnesses += seen.sum(axis=0)
            seen_share += np.tensordot(self.shares[people], seen, 1)
            sums += np.tensordot(self.shares[people], cells, 1)
        self._known = witnesses > 1
        self.n_unknown = int(np.triu(~self._known, 1).sum())
        equal = self._scales * self.kept / self.kept.sum()
        filled = self._cells(self.storage.weighted_sums(equal[:, None]))[0]
        mean = np.where(self._known, ratio(sums, seen_share), filled)
        # Departures from the mean of m values are too small by the root of (m - 1) / m.
        stretch = np.sqrt(ratio(witnesses * (1 - 1 / self.n_people), np.maximum(witnesses - 1, 0)))
        stretch = ratio(stretch, seen_share)

        # A stand-in is kept as the upper triangle of its cells.
        upper = np.triu_indices(self.n_items)
        self._columns = np.empty(mean.shape, int)
        self._columns[upper] = self._columns.T[upper] = np.arange(len(upper[0]))

        def stand_ins() -> Iterator[tuple[slice, Array]]:
            for people, cells, seen in self._observed():
                yield people, (mean + (cells - mean) * seen * stretch)[:, *upper]

        self._stand_ins = remembered(stand_ins, self.storage.is_in_memory)

    def _observed(self) -> Iterator[tuple[slice, Array, Array]]:
        """Yield some people, each one's mean of the cells that they saw, and which those are."""
        for own, places in self._parts():
            people, observed = self.people[own], self.storage.observed[places]
            cells = self._cells(self.storage.pick(places))
            cells *= observed * self._scales[places, None, None]
            cells, counts = person_sums(cells, people), person_sums(observed * 1.0, people)
            yield slice(people[0], people[-1] + 1), ratio(cells, counts), counts > 0

    def sums(self, weights: Array) -> Array:
        sums = reduce(add_up, (weights[:, people] @ rows for people, rows in self._stand_ins()))
        return self._products(sums.take(self._columns, axis=1))

    def tables(self) -> Iterator[Array]:
        return (self._products(rows.take(self._columns, axis=1)) for _, rows in self._stand_ins())

    def known_part(self, matrices: Array) -> Array:
        return self._products(self._cells(matrices) * self._known)

    def _cells(self, products: Array) -> Array:
        """Undo the centring, which mixes the observed cells with the filled ones."""
        return squared_distances(products) if self.is_centred else products

    def _products(self, cells: Array) -> Array:
        return double_center(cells) / -2 if self.is_centred else cells


def panel_of(fit: DistatisResult, clusters: Labelling | None) -> Panel:
    """Return the people behind a fit."""
    return (Panel if fit.tables.missing is None else IncompletePanel)(fit, clusters)
