"""The statistic of every pair of items, when their labels are swapped in some people's tables.

For a pair, d_k is the difference between the two items' rows of squared distances in person k's
tables, and swapping their labels there reverses its sign s_k. The statistic is |sum of s_k d_k|^2.
Let G hold the inner products of the d_k. Over all signs the statistic has the mean tr G, and a
variance of twice the sum of squares of G off its diagonal. Those put all pairs on one scale.
"""

from collections.abc import Iterator

import numpy as np

from pydistatis._threads import slices, threaded_sum
from pydistatis.core.linalg import Array, ratio, square_sums, squared_distances
from pydistatis.fit import DistatisResult
from pydistatis.inference._apart import set_apart, stand_alone
from pydistatis.inference._resampling import person_sums

_HELD_CELLS, _READ_CELLS, _CACHE_CELLS = 2**23, 2**19, 2**16
_FEWEST_HELD = 16


class Swaps:
    """Scores all pairs of items, in the order of `numpy.triu_indices`, under many swaps.

    Attributes
    ----------
    witnesses
        How many people saw both items of each pair.
    observed
        Each pair's score without swaps, less its round-off, so that equal scores count as ties.
        A pair that no swap changes always scores minus infinity.
    """

    def __init__(self, fit: DistatisResult, kept: Array, people: Array) -> None:
        storage, coefficients, _, survey = fit.solution.tables
        self.storage, self.n = storage, storage.n_items
        self.tables, self.people, self.n_people = np.flatnonzero(kept), people, people.max() + 1
        # The fit's weights depend on the items' labels, so every table counts the same here.
        self.coefficients = coefficients[kept] / (coefficients * survey.sizes)[kept].max()
        self.known = None if fit.tables.missing is None else storage.observed[kept]
        self.first, self.second = np.triu_indices(self.n, 1)

        seen = storage.seen[kept]
        alone = np.empty_like(seen)
        for which, distances in self._read(np.arange(len(people))):
            known = True if self.known is None else self.known[which]
            alone[which] = stand_alone(distances, known, fit.tables.kind == "sorting")
        # Two items are compared on the other items only, unless they are set apart.
        self.is_apart = set_apart(alone, seen, people)[self.first, self.second]

        self.witnesses = np.full(len(self.first), self.n_people)
        # The pairs whose two rows lack different cells, each with the tables where they do.
        self.gapped: list[tuple[int, Array, Array]] = []
        if self.known is not None:
            self._find_gapped(self.known, seen)
        self._standardise()

    def scores(self, signs: Array) -> Array:
        """Return each pair's standardised statistic, for every row of signs."""
        if self.rows is not None:
            sums = (signs @ self.rows.reshape(self.n_people, -1)).reshape(-1, self.n, self.n)
        else:
            weights = np.zeros((self.storage.n_tables, len(signs)))
            weights[self.tables] = (signs[:, self.people] * self.coefficients).T
            sums = squared_distances(self.storage.weighted_sums(weights))
        lengths = np.empty((len(signs), len(self.first)))
        cells = self.first * self.n + self.second
        for part in slices(len(signs), _CACHE_CELLS // self.n**2):
            rows = sums[part]
            between = squared_distances(rows @ rows).reshape(len(rows), -1).take(cells, axis=1)
            own = rows.reshape(len(rows), -1).take(cells, axis=1)
            lengths[part] = between - 2.0 * ~self.is_apart * own**2
        if self.gapped:
            by_person = np.ascontiguousarray(signs.T)
            for pair, both, uneven in self.gapped:
                lengths[:, pair] = self._gapped_lengths(pair, both, uneven, by_person, sums)
        lengths -= self.mean
        lengths /= self.spread
        return lengths

    def _read(self, wanted: Array) -> Iterator[tuple[Array, Array]]:
        """Yield some of the kept tables as scaled squared distances, with zeros in their gaps."""
        for part in slices(self.storage.n_tables, _READ_CELLS // self.n**2):
            which = wanted[slice(*self.tables[wanted].searchsorted([part.start, part.stop]))]
            if not len(which):
                continue
            distances = squared_distances(self.storage.take(part)[self.tables[which] - part.start])
            distances *= self.coefficients[which, None, None]
            if self.known is not None:
                # Scaled by its own cells alone, a table keeps its size when labels are swapped.
                distances *= self.known[which]
                sizes = np.sqrt(square_sums(distances) / self.known[which].sum(axis=(1, 2)))
                distances = ratio(distances, sizes[:, None, None])
            yield which, distances

    def _standardise(self) -> None:
        """Find each pair's mean and spread over all signs, and its observed score.

        If the people's tables are too many to hold, G is taken in blocks along its diagonal. The
        spread is then an estimate, but one that no swap changes, which keeps the test valid.
        """
        most = max(_FEWEST_HELD, _HELD_CELLS // self.n**2)
        blocks = slices(self.n_people, most if self.known is None else self.n_people)
        self.mean, squares = np.zeros((2, len(self.first)))
        size = 0.0
        for block in blocks:
            self.rows: Array | None = None
            self.rows = rows = self._hold(block)
            size += np.sqrt(np.vecdot(rows, rows).max(axis=1)).sum()

            def add_moments(pairs: slice) -> None:
                d = self._differences(pairs).swapaxes(0, 1)
                diagonal = np.vecdot(d, d)
                # G = dd' has the same sum of squares as d'd, so the smaller one will do.
                products = d @ d.mT if d.shape[1] <= self.n else d.mT @ d
                self.mean[pairs] += diagonal.sum(axis=1)
                squares[pairs] += square_sums(products) - square_sums(diagonal)

            threaded_sum(add_moments, slices(len(squares), _CACHE_CELLS // rows[:, 0].size))
        if len(blocks) > 1:
            self.rows = None
            couples = sum((b.stop - b.start) * (b.stop - b.start - 1) for b in blocks)
            squares *= self.n_people * (self.n_people - 1) / couples

        spread, round_off = np.sqrt(2 * np.maximum(squares, 0)), 1e-14 * size**2
        varies = spread > 100 * round_off + 1e-6 * self.mean
        self.mean[~varies], self.spread = np.inf, np.where(varies, spread, 1)
        self.observed = self.scores(np.ones((1, self.n_people)))[0] - round_off / self.spread - 1e-8

    def _hold(self, block: slice) -> Array:
        """Return the sum of the tables of each of some people. Incomplete ones are kept too."""
        parts = self._read(
            np.flatnonzero((self.people >= block.start) & (self.people < block.stop))
        )
        if self.known is not None:
            self.cube = np.concatenate([distances for _, distances in parts])
            return person_sums(self.cube, self.people)
        rows = np.zeros((block.stop - block.start, self.n, self.n))
        for which, distances in parts:
            people = self.people[which] - block.start
            rows[np.unique(people)] += person_sums(distances, people)
        return rows

    def _differences(self, pairs: slice, tables: Array | slice = slice(None)) -> Array:
        """Return d_k for some pairs, as (people, pairs, items), on the cells that both rows have.

        Incomplete tables can be narrowed down to some of them.
        """
        first, second = self.first[pairs], self.second[pairs]
        if self.known is None:
            assert self.rows is not None
            d: Array = self.rows[:, first] - self.rows[:, second]
        else:
            cube, known = self.cube, self.known
            d = cube[:, first][tables] - cube[:, second][tables]
            d *= (known[:, first] & known[:, second])[tables]
            d = person_sums(d, self.people[tables])
        for own in (first, second):
            d[:, np.arange(len(own)), own] *= self.is_apart[pairs]
        return d

    def _find_gapped(self, known: Array, seen: Array) -> None:
        lacking = np.flatnonzero(~known.all(axis=(1, 2)))
        rows = np.packbits(known[lacking], axis=2)
        for pair, (i, j) in enumerate(zip(self.first, self.second, strict=True)):
            both = np.flatnonzero(seen[:, i] & seen[:, j])
            self.witnesses[pair] = np.count_nonzero(np.bincount(self.people[both]))
            uneven = lacking[(rows[:, i] != rows[:, j]).any(axis=1)]
            if len(both) and len(uneven):
                self.gapped.append((pair, both, uneven))

    def _gapped_lengths(
        self, pair: int, both: Array, uneven: Array, signs: Array, sums: Array
    ) -> Array:
        """Return one pair's statistic: from the sums if they need little mending, or else anew."""
        assert self.known is not None
        i, j = self.first[pair], self.second[pair]
        if len(uneven) * self.n < len(both) * min(len(both), self.n):
            # A cell that only one of the rows has must come out again.
            lone = self.known[uneven, i] != self.known[uneven, j]
            excess = (self.cube[uneven, i] - self.cube[uneven, j]) * lone
            total = sums[:, i] - sums[:, j]
            total -= np.dot(signs[self.people[uneven]].T, excess)
            total[:, [i, j]] *= self.is_apart[pair]
            return square_sums(total)
        d = self._differences(slice(pair, pair + 1), both)[:, 0]
        if len(d) < len(signs):
            signs = signs[np.unique(self.people[both])]
        if len(d) < self.n:
            return np.einsum("kb,kb->b", d @ d.T @ signs, signs)
        return square_sums(signs.T @ d)
