"""The statistic of every pair of items, when their labels are swapped in some people's tables.

For a pair, d_k is the difference between the two items' rows of squared distances in person k's
tables, and swapping their labels there reverses its sign s_k. The statistic is |sum of s_k d_k|^2.
Let G hold the inner products of the d_k. Over all signs the statistic has the mean tr G, and a
variance of twice the sum of squares of G off its diagonal. Those put all pairs on one scale.
"""

from functools import partial

import numpy as np

from pydistatis._threads import slices, threaded_sum
from pydistatis.core.linalg import Array, square_sums
from pydistatis.core.passes import person_sums
from pydistatis.fit import DistatisResult
from pydistatis.inference._apart import set_apart
from pydistatis.inference._distances import Distances, Rows

_BLOCK_CELLS, _CACHE_CELLS = 2**20, 2**17
_FEWEST_IN_BLOCK = 16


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
        self.distances, self.n = Distances(fit, kept, people), fit.tables.n_items
        self.n_people = people.max() + 1
        self.first, self.second = np.triu_indices(self.n, 1)
        seen = fit.tables.storage.seen[kept]
        # Two items are compared on the other items only, unless they are set apart.
        self.is_apart = set_apart(self.distances.alone, seen, people)
        self.witnesses = np.full(len(self.first), self.n_people)
        # The pairs whose two rows lack different cells, each with the gapped tables where they do.
        self.uneven: list[tuple[int, Array]] = []
        if self.distances.has_gaps.any():
            self._find_uneven(seen[self.distances.has_gaps])

        self.mean, spread, round_off = self._moments()
        varies = spread > 100 * round_off + 1e-6 * self.mean
        self.mean[~varies], self.spread = np.inf, np.where(varies, spread, 1)
        self.observed = self.scores(np.ones((1, self.n_people)))[0] - round_off / self.spread - 1e-8

    def scores(self, signs: Array) -> Array:
        """Return each pair's standardised statistic, for every row of signs."""
        sums, cells = self.distances.sums(signs), self.first * self.n + self.second
        is_left_out = 1.0 * ~self.is_apart.take(cells)
        lengths = np.empty((len(signs), len(cells)))
        for part in slices(len(signs), _CACHE_CELLS // self.n**2):
            # The squared distance between two rows of the sum, less the pair's own two cells.
            rows = sums[part]
            products = rows @ rows
            own, cross = (x.reshape(len(x), -1).take(cells, axis=1) for x in (rows, products))
            squares = products.diagonal(axis1=1, axis2=2).copy()
            ends = squares.take(self.first, axis=1) + squares.take(self.second, axis=1)
            np.subtract(ends, 2 * (cross + is_left_out * own**2), out=lengths[part])
        by_table = signs.T[self.distances.gapped.people]
        for pair, tables in self.uneven:
            lengths[:, pair] = self._uneven_lengths(pair, tables, by_table, sums)
        lengths -= self.mean
        lengths /= self.spread
        return lengths

    def _moments(self) -> tuple[Array, Array, float]:
        """Return each pair's mean and spread over all signs, and the round-off of a statistic.

        In a large study, G is taken in blocks of people along its diagonal. The spread is then an
        estimate, but one that no swap changes, which keeps the test valid.
        """
        count, n, gapped = self.n_people, self.n, self.distances.gapped
        # Where most tables have gaps, the few people who saw a pair may be far apart in the list.
        is_sparse = self.distances.has_gaps.mean() > 0.5
        blocks = slices(count, count if is_sparse else max(_FEWEST_IN_BLOCK, _BLOCK_CELLS // n**2))
        moments, size = np.zeros((2, n, n)), 0.0
        for block in blocks:
            some = (block.start <= gapped.people) & (gapped.people < block.stop)
            own = gapped if some.all() else Rows(*(field[some] for field in gapped))
            parts = [x for x in (self.distances.complete(block), own) if len(x.people)]
            size += sum(np.sqrt(np.vecdot(x.cells, x.cells).max(axis=1)).sum() for x in parts)
            if len(blocks) > 1:
                # An estimate needs no more than single precision.
                parts = [x._replace(cells=x.cells.astype(np.float32)) for x in parts]
            step = _CACHE_CELLS // (n * sum(len(x.people) for x in parts))
            pairs = [
                (i, slice(i + 1 + x.start, i + 1 + x.stop))
                for i in range(n - 1)
                for x in slices(n - 1 - i, step)
            ]
            threaded_sum(partial(self._add_moments, moments, parts), pairs)
        mean, squares = moments[:, self.first, self.second]
        couples = sum((x.stop - x.start) * (x.stop - x.start - 1) for x in blocks)
        squares *= count * (count - 1) / couples
        return mean, np.sqrt(2 * np.maximum(squares, 0)), 1e-14 * size**2

    def _add_moments(self, moments: Array, parts: list[Rows], pairs: tuple[int, slice]) -> None:
        """Add G's trace, and its sum of squares off the diagonal, for an item and some others."""
        item, others = pairs
        each = [rows.differences(item, others) for rows in parts]
        d = each[0] if len(each) == 1 else np.concatenate(each)
        people = np.concatenate([rows.people for rows in parts])
        # Only a person with several tables needs them added up; their order does not matter.
        d = (person_sums(d, people) if np.bincount(people).max() > 1 else d).swapaxes(0, 1)
        left_out = np.flatnonzero(~self.is_apart[item, others])
        d[left_out, :, item] = d[left_out, :, others.start + left_out] = 0
        diagonal = np.vecdot(d, d)
        # G = dd' has the same sum of squares as d'd, so the smaller one will do.
        products = d @ d.mT if d.shape[1] <= self.n else d.mT @ d
        moments[0, item, others] += diagonal.sum(axis=1)
        moments[1, item, others] += square_sums(products) - square_sums(diagonal)

    def _find_uneven(self, seen: Array) -> None:
        """List the uneven pairs and count their witnesses, given the gapped tables' items."""
        people, _, known = self.distances.gapped
        self.seen, rows = seen, np.packbits(known, axis=2)
        has_all = np.zeros(self.n_people, bool)
        has_all[self.distances.people[~self.distances.has_gaps]] = True
        for pair, (i, j) in enumerate(zip(self.first, self.second, strict=True)):
            has_both = has_all.copy()
            has_both[people[seen[:, i] & seen[:, j]]] = True
            self.witnesses[pair] = np.count_nonzero(has_both)
            tables = np.flatnonzero((rows[:, i] != rows[:, j]).any(axis=1))
            if self.witnesses[pair] and len(tables):
                self.uneven.append((pair, tables))

    def _uneven_lengths(self, pair: int, uneven: Array, signs: Array, sums: Array) -> Array:
        """Return one pair's statistic, given the gapped tables' signs as rows."""
        (_, cells, known), i, j = self.distances.gapped, self.first[pair], self.second[pair]
        both = np.flatnonzero(self.seen[:, i] & self.seen[:, j])
        counted = np.ones(self.n)
        counted[[i, j]] = self.is_apart[i, j]
        mending_is_quicker = len(uneven) * self.n < len(both) * min(len(both), self.n)
        if mending_is_quicker or not self.distances.has_gaps.all():
            # A cell that only one of the rows has must come out of the sums again.
            excess = (cells[uneven, i] - cells[uneven, j]) * (known[uneven, i] != known[uneven, j])
            return (sums[:, i] - sums[:, j] - np.dot(signs[uneven].T, excess)) ** 2 @ counted
        # Few tables have both items, so their differences are added up anew.
        d = (cells[both, i] - cells[both, j]) * (known[both, i] & known[both, j]) * counted
        if len(d) < self.n:
            return np.einsum("kb,kb->b", d @ d.T @ signs[both], signs[both])
        return square_sums(signs[both].T @ d)
