"""Putting incomplete tables on one scale, averaging their cells, and measuring who agrees."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pydistatis._threads import slices, threaded_sum
from pydistatis.core.linalg import Array, ratio

_MOST_ITERATIONS = 1000
# Far below the Monte Carlo error of any test.
_SHUFFLE_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Pool:
    """Incomplete tables, with a row for each table and a column for each cell of a triangle.

    `mask` is 1 where a table has the cell. `values` are over the table's `largest`, and 0 where
    it has not. Both may have a leading axis of shuffles. `columns[i, j]` is the column of cell
    (i, j); a distance's diagonal, which says nothing, points to an empty last column. `items`
    lists each table's items, padded with ones that it did not see to a common length.
    """

    values: Array
    mask: Array
    largest: Array
    columns: Array
    items: Array
    is_distance: bool
    tolerance: float = 1e-12

    @classmethod
    def of(cls, cells: Array, observed: Array, is_distance: bool) -> Self:
        """Take the observed cells of distances, or of covariances that stay uncentred."""
        count, n, _ = cells.shape
        upper = np.triu_indices(n, int(is_distance))
        columns = np.full((n, n), len(upper[0]))
        columns[upper] = columns.T[upper] = np.arange(len(upper[0]))
        flat = np.append(upper[0] * n + upper[1], 0)
        has = observed.reshape(count, -1).take(flat, axis=1)
        has[:, -1] = False
        values = np.where(has, cells.reshape(count, -1).take(flat, axis=1), 0)
        largest = np.maximum(values.max(axis=1), -values.min(axis=1))
        values *= ratio(1.0, largest)[:, None]
        seen = observed.any(axis=2)
        items = np.argsort(~seen, axis=1, kind="stable")[:, : seen.sum(axis=1).max()]
        return cls(values, has.astype(float), largest, columns, items, is_distance)

    @property
    def equal_shares(self) -> Array:
        """The same share for every table that holds anything. Shares average 1."""
        holds = np.sign(self.largest)
        return ratio(holds, holds.mean(keepdims=True))

    @property
    def has_ceiling(self) -> bool:
        """Whether over a quarter of the distances tie for their table's largest, as in sorts."""
        n_ties = np.count_nonzero(self.values > 1 - 1e-9) - len(self.values)
        return bool(self.is_distance and n_ties > self.mask.sum() / 4)

    def align(self, shares: Array) -> Array:
        """Return the tables' sizes: what each must be divided by to match the others.

        It alternates between the cells' means and the sizes. Matching a table's sum of squares to
        that of the means keeps its size positive, and does not inflate a noisy table.
        """
        average = _Average(self, shares)
        sizes = np.sqrt(average.energy / self.mask.sum(axis=-1))
        step = np.zeros_like(sizes)
        for count in range(1, _MOST_ITERATIONS):
            expected = _times(average.shrunk(sizes) ** 2, self.mask.mT)
            previous, sizes = sizes, np.sqrt(ratio(average.energy, expected))
            sizes *= ratio(previous @ shares, np.asarray(sizes @ shares))[..., None]
            last_step, step = step, ratio(sizes - previous, previous)
            if np.abs(step).max() <= self.tolerance:
                break
            if count % 8 == 0:
                # Weakly linked tables creep, each step a share of the last: take the rest at once.
                rate = ratio(np.vecdot(step, last_step), np.vecdot(last_step, last_step))
                rate = np.clip(rate, 0, 0.999)[..., None]
                sizes = sizes * np.exp(np.clip(step * rate / (1 - rate), -0.5, 0.5))
        return sizes

    def consensus(self, shares: Array, sizes: Array) -> Array:
        """Return the matrix of the cells' shrunk means. An unseen pair gets the mean of all."""
        means = _Average(self, shares).shrunk(sizes)
        means[-1] = 0
        return np.asarray(means[self.columns])

    def agreement(self, shares: Array, sizes: Array) -> tuple[Array, Array]:
        """Return each table's RV with the mean of the others, and its size relative to that mean.

        Both are measured on the cells that the table and the others have.
        """
        sums, totals = _times(ratio(shares, sizes), self.values), shares @ self.mask
        agreement, contrast = np.empty((2, *sizes.shape))
        diagonal = np.eye(self.items.shape[1], dtype=bool)

        def work(part: slice) -> None:
            places, in_stack = self._places(self.items[part], part)
            own = ratio(_cells(self.values, in_stack), sizes[..., part, None, None])
            share = shares[part, None, None]
            witnesses = totals.take(places, axis=-1) - share
            mask = (_cells(self.mask, in_stack) > 0) & (witnesses > 1e-9)
            others = (sums.take(places, axis=-1) - share * own) / np.where(mask, witnesses, np.inf)
            # Without any pair in common with the others, a table can neither agree nor disagree.
            testable = (mask & ~diagonal).any(axis=(-2, -1))
            if self.is_distance:
                mask |= diagonal & mask.any(axis=-1, keepdims=True)
                own, others = (center_observed(x, mask, self.tolerance) for x in (own, others))
            else:
                own *= mask
            own_size, other_size = np.sqrt(_inner(own, own)), np.sqrt(_inner(others, others))
            both = own_size * other_size
            contrast[..., part] = np.where(both > 0, ratio(own_size, other_size), 1)
            cosines = ratio(_inner(own, others), both * (both > 1e-20))
            agreement[..., part] = np.where(testable, cosines, np.nan)

        n_shuffles = sizes.size // len(shares)
        threaded_sum(work, slices(len(shares), 2**16 // (diagonal.size * n_shuffles)))
        known = ~np.isnan(agreement)
        n_known = known.sum(axis=-1, keepdims=True)
        typical = ratio(np.nansum(agreement, axis=-1, keepdims=True), n_known) + (n_known == 0)
        return np.where(known, agreement, typical) * (self.largest > 0), contrast

    def shuffled_quality(self, orders: Array) -> Array:
        """Return the fit's quality for each of the (shuffles, tables, items) orders.

        Item i of a table takes the cells of its item orders[i], and all is worked out afresh.
        """
        every = slice(None)
        _, targets = self._places(self.items, every)
        _, sources = self._places(np.take_along_axis(orders, self.items[None], axis=2), every)
        upper = np.triu(np.ones(targets.shape[1:], bool), int(self.is_distance))
        targets, sources = targets[:, upper], sources[..., upper]

        def moved(rows: Array) -> Array:
            result = np.zeros((len(orders), rows.size))
            result[:, targets] = rows.take(sources)
            return result.reshape(-1, *rows.shape)

        # Where whole items are missing, the gaps stay where they are.
        stays = (self.mask.take(sources) == self.mask.take(targets)).all()
        mask = self.mask if stays else moved(self.mask)
        pool = replace(self, values=moved(self.values), mask=mask, tolerance=_SHUFFLE_TOLERANCE)
        shares = self.equal_shares
        agreement, _ = pool.agreement(shares, pool.align(shares))
        present = self.largest > 0
        return np.asarray(first_from_agreement(agreement, present)[0] / present.sum())

    def _places(self, items: Array, part: slice) -> tuple[Array, Array]:
        """Return the columns of some tables' own cells, and their places among all tables'."""
        places = self.columns.take(items[..., :, None] * len(self.columns) + items[..., None, :])
        count, width = self.values.shape[-2:]
        return places, places + width * np.arange(count)[part, None, None]


class _Average:
    """The mean of each cell over the tables that have it, weighted by their shares."""

    def __init__(self, pool: Pool, shares: Array) -> None:
        self.values, self.shares = pool.values, shares
        self.energy = np.vecdot(pool.values, pool.values)
        self.totals = shares @ pool.mask
        self.total = np.maximum(self.totals.sum(axis=-1), 1)
        self.n_cells = np.count_nonzero(self.totals, axis=-1)
        # The observations, less one for each cell's mean and each table's size but the first.
        spent = ratio(shares**2 @ pool.mask, self.totals).sum(axis=-1) + shares.sum() - 1
        self.freedom = np.maximum(self.totals.sum(axis=-1) - spent, 1)
        # Variances and covariances are two kinds of cell, each with a mean of its own.
        is_variance = np.isin(np.arange(pool.values.shape[-1]), pool.columns.diagonal())
        self.kinds = np.array([is_variance, ~is_variance], dtype=float)
        self.kind_totals = self.totals @ self.kinds.T

    def shrunk(self, sizes: Array) -> Array:
        """Return the means, drawn towards the mean of all cells (empirical Bayes).

        That mean counts as `noise / signal` more tables: the variance between tables within a
        cell, over the true variance between cells. Without noise, nothing is shrunk.
        """
        sums = _times(ratio(self.shares, sizes), self.values)
        means = ratio(sums, self.totals)
        prior = ratio(sums @ self.kinds.T, self.kind_totals) @ self.kinds
        within = np.vecdot(ratio(self.shares, sizes**2), self.energy) - np.vecdot(means, sums)
        noise = np.maximum(within, 0) / self.freedom
        between = np.vecdot(self.totals, (means - prior) ** 2)
        signal = np.maximum((between - noise * self.n_cells) / self.total, noise / 100)
        extra = ratio(noise, signal)[..., None]
        return np.asarray(prior + ratio(sums - self.totals * prior, self.totals + extra))


def _times(rows: Array, matrices: Array) -> Array:
    """Multiply each row by its own matrix, or all of them by one."""
    return rows @ matrices if matrices.ndim == 2 else (rows[:, None] @ matrices)[:, 0]


def _cells(rows: Array, places: Array) -> Array:
    return rows.reshape(*rows.shape[:-2], -1).take(places, axis=-1)


def _inner(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("...ij,...ij->...", first, second))


def center_observed(cells: Array, mask: Array, tolerance: float = 1e-12) -> Array:
    """Remove row and column effects from the marked cells, and set the others to zero.

    Where whole items are missing, one step gives the double centring of what is left.
    """
    centred, ones = cells * mask, np.ones(mask.shape[-1])
    counts = mask @ ones
    small = tolerance * np.sqrt(_inner(centred, centred))[..., None] / len(ones)
    for _ in range(_MOST_ITERATIONS):
        sums = centred @ ones
        offsets = ratio(sums, counts)
        if (np.abs(offsets) <= small).all():
            break
        offsets -= ratio(sums @ ones, 2 * counts @ ones)[..., None]
        centred -= (offsets[..., :, None] + offsets[..., None, :]) * mask
    return centred


def first_from_agreement(agreement: Array, kept: Array) -> tuple[Array, Array]:
    """Return the first eigenpair of an RV matrix, from each table's RV with all the others.

    With u the eigenvector and L its eigenvalue, table k's RV with the u-weighted sum of the
    others is a = (L - 1) u / sqrt(L - (2L - 1) u^2). Solve for u, and find the L that
    gives it length one. No pair of tables needs to have met. There may be a row for each shuffle.
    """
    squares = np.minimum(agreement**2 * kept, 1)
    n_related = np.count_nonzero(squares, axis=-1, keepdims=True)
    value = np.maximum(n_related, 2.0)
    for _ in range(100):
        below = (value - 1) ** 2 + squares * (2 * value - 1)
        shares = ratio(squares * value, below)
        slopes = shares / value - 2 * shares * ratio(value - 1 + squares, below)
        length = shares.sum(axis=-1, keepdims=True)
        # Newton's step for 1 / length = 1, which is nearly a straight line in L.
        step = ratio(length * (1 - length), slopes.sum(axis=-1, keepdims=True)) * (n_related > 1)
        value = np.maximum(value + step, 1 + (value - 1) / 100)
        if (np.abs(step) <= 1e-14 * value).all():
            break
    value = np.where(n_related > 1, value, 1)
    equal = ratio(kept * 1.0, np.sqrt(kept.sum(keepdims=True)))
    return value[..., 0], np.where(n_related > 1, np.sign(agreement) * np.sqrt(shares), equal)
