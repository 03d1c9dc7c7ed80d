"""Putting incomplete tables on one scale, averaging their cells, and measuring who agrees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pydistatis._threads import slices
from pydistatis.core.completion.observed import Observed
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.passes import Pass, remembered, table_parts

_MOST_ITERATIONS = 1000
# Far below the Monte Carlo error of any test.
_SHUFFLE_TOLERANCE = 1e-4


class Run(NamedTuple):
    """Some tables, with a row for each table and a column for each cell of a triangle.

    `mask` marks the cells that a table has. `values` are over the table's `largest`, and 0 where
    it has none. Both may have a leading axis of shuffles.
    """

    tables: slice
    values: Array
    mask: Array
    largest: Array


@dataclass(frozen=True, eq=False)
class Pool:
    """Incomplete tables, which every step passes over in `runs`.

    `columns[i, j]` is the column of cell (i, j); a distance's diagonal, which says nothing, points
    to an empty last column. `items` lists each table's items, padded with ones that it did not see
    to a common length. `energy` is the sum of squares of its `n_cells` values.
    """

    runs: Pass[Run]
    largest: Array
    energy: Array
    n_cells: Array
    columns: Array
    items: Array
    is_distance: bool
    tolerance: float = 1e-12

    @classmethod
    def of(
        cls,
        read: Callable[[slice], Array],
        observed: Observed,
        is_distance: bool,
        hold: bool,
        dtype: type = float,
    ) -> Self:
        """Take the observed cells of distances, or of covariances that stay uncentred."""
        count, n = observed.seen.shape
        upper = np.triu_indices(n, int(is_distance))
        columns = np.full((n, n), len(upper[0]))
        columns[upper] = columns.T[upper] = np.arange(len(upper[0]))
        flat = np.append(upper[0] * n + upper[1], 0)

        def run(tables: slice) -> Run:
            mask = observed[tables].reshape(-1, n * n).take(flat, axis=1)
            mask[:, -1] = False
            values = np.where(mask, read(tables).reshape(-1, n * n).take(flat, axis=1), 0)
            largest = np.maximum(values.max(axis=1), -values.min(axis=1))
            values *= ratio(1.0, largest)[:, None]
            return Run(tables, values.astype(dtype, copy=False), mask, largest)

        # A triangle is half a table, so a run can be twice as long.
        runs = remembered(lambda: map(run, table_parts(count, int(n / 2**0.5))), hold)
        largest, energy, n_cells = np.hstack(
            [(x.largest, np.vecdot(x.values, x.values), x.mask.sum(axis=1)) for x in runs()]
        )
        width = observed.seen.sum(axis=1).max()
        items = np.argsort(~observed.seen, axis=1, kind="stable")[:, :width]
        return cls(runs, largest, energy, n_cells, columns, items, is_distance)

    @property
    def equal_shares(self) -> Array:
        """The same share for every table that holds anything. Shares average 1."""
        holds = np.sign(self.largest)
        return ratio(holds, holds.mean(keepdims=True))

    @property
    def has_ceiling(self) -> bool:
        """Whether over a quarter of the distances tie for their table's largest, as in sorts."""
        n_largest = sum(np.count_nonzero(run.values > 1 - 1e-9) for run in self.runs())
        return bool(self.is_distance and n_largest - len(self.largest) > self.n_cells.sum() / 4)

    def sums(self, of_values: Array, *of_masks: Array) -> list[Array]:
        """Return a weighted sum of the tables' values, and any number of their masks."""
        totals: list[Array] = [np.zeros(())] * (1 + len(of_masks))
        for tables, values, mask, _ in self.runs():
            ones = mask.astype(float) if of_masks else mask
            found = [_times(of_values[..., tables], values), *(x[tables] @ ones for x in of_masks)]
            totals = [total + part for total, part in zip(totals, found, strict=True)]
        return totals

    def align(self, shares: Array) -> Array:
        """Return the tables' sizes: what each must be divided by to match the others.

        It alternates between the cells' means and the sizes. Matching a table's sum of squares to
        that of the means keeps its size positive, and does not inflate a noisy table.
        """
        sizes = np.sqrt(self.energy / self.n_cells)
        sums, *counts = self.sums(ratio(shares, sizes), shares, shares**2)
        average, step = _Average(self, shares, *counts), np.zeros_like(sizes)
        for count in range(1, _MOST_ITERATIONS):
            previous, (sizes, sums) = sizes, self._match(shares, average.shrunk(sums, sizes) ** 2)
            drift = ratio(sizes @ shares, np.asarray(previous @ shares))[..., None]
            sizes, sums = ratio(sizes, drift), sums * drift
            last_step, step = step, ratio(sizes - previous, previous)
            if np.abs(step).max() <= self.tolerance:
                break
            if count % 8 == 0:
                # Weakly linked tables creep, each step a share of the last: take the rest at once.
                rate = ratio(np.vecdot(step, last_step), np.vecdot(last_step, last_step))
                rate = np.clip(rate, 0, 0.999)[..., None]
                sizes = sizes * np.exp(np.clip(step * rate / (1 - rate), -0.5, 0.5))
                (sums,) = self.sums(ratio(shares, sizes))
        return sizes

    def _match(self, shares: Array, squares: Array) -> tuple[Array, Array]:
        """Return the sizes that match these squared means, and the cells' sums at those sizes."""
        sizes, sums = np.empty((*squares.shape[:-1], len(shares))), np.zeros_like(squares)
        for tables, values, mask, _ in self.runs():
            expected = _times(squares, mask.astype(float).mT)
            sizes[..., tables] = np.sqrt(ratio(self.energy[tables], expected))
            sums += _times(ratio(shares[tables], sizes[..., tables]), values)
        return sizes, sums

    def consensus(self, shares: Array, sizes: Array) -> Array:
        """Return the matrix of the cells' shrunk means. An unseen pair gets the mean of all."""
        sums, *counts = self.sums(ratio(shares, sizes), shares, shares**2)
        means = _Average(self, shares, *counts).shrunk(sums, sizes)
        means[-1] = 0
        return means[self.columns]

    def agreement(self, shares: Array, sizes: Array) -> tuple[Array, Array]:
        """Return each table's RV with the mean of the others, and its size relative to that mean.

        Both are measured on the cells that the table and the others have.
        """
        sums, totals = self.sums(ratio(shares, sizes), shares)
        agreement, contrast = np.empty((2, *sizes.shape))
        diagonal = np.eye(self.items.shape[1], dtype=bool)
        n_shuffles = sizes.size // len(shares)
        for part, values, has, _ in self._short_runs(2**16 // (diagonal.size * n_shuffles)):
            items = self.items[part]
            places = self.columns.take(items[:, :, None] * len(self.columns) + items[:, None])
            in_run = places + has.shape[-1] * np.arange(len(items))[:, None, None]
            own = ratio(_cells(values, in_run), sizes[..., part, None, None])
            share = shares[part, None, None]
            witnesses = totals.take(places, axis=-1) - share
            mask = _cells(has, in_run) & (witnesses > 1e-9)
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

        known = ~np.isnan(agreement)
        n_known = known.sum(axis=-1, keepdims=True)
        typical = ratio(np.nansum(agreement, axis=-1, keepdims=True), n_known) + (n_known == 0)
        return np.where(known, agreement, typical) * (self.largest > 0), contrast

    def shuffled_quality(self, orders: Array, hold: bool) -> Array:
        """Return the fit's quality for each of the (shuffles, tables, items) orders.

        Item i of a table takes the cells of its item orders[i], and all is worked out afresh.
        """
        n = len(self.columns)
        rows, columns = np.triu_indices(self.items.shape[1], int(self.is_distance))

        def shuffled(run: Run) -> Run:
            items = self.items[run.tables]
            ordered = np.take_along_axis(orders[:, run.tables], items[None], axis=2).astype(int)
            starts = run.mask.shape[1] * np.arange(len(items))[:, None]
            targets, sources = (
                starts + self.columns.take((x * n).take(rows, axis=-1) + x.take(columns, axis=-1))
                for x in (items, ordered)
            )

            def moved(cells: Array) -> Array:
                result = np.zeros((len(orders), cells.size), cells.dtype)
                result[:, targets] = cells.take(sources)
                return result.reshape(-1, *cells.shape)

            # Where whole items are missing, the gaps stay where they are.
            stays = (run.mask.take(sources) == run.mask.take(targets)).all()
            return run._replace(
                values=moved(run.values), mask=run.mask if stays else moved(run.mask)
            )

        length = 2**19 // (len(orders) * self.columns.size)
        runs = remembered(lambda: map(shuffled, self._short_runs(length)), hold)
        pool, shares = replace(self, runs=runs, tolerance=_SHUFFLE_TOLERANCE), self.equal_shares
        agreement, _ = pool.agreement(shares, pool.align(shares))
        present = self.largest > 0
        return first_from_agreement(agreement, present)[0] / present.sum()

    def _short_runs(self, length: int) -> Iterator[Run]:
        for tables, values, mask, largest in self.runs():
            for part in slices(len(largest), length):
                short = slice(tables.start + part.start, tables.start + part.stop)
                yield Run(short, values[..., part, :], mask[..., part, :], largest[part])


class _Average:
    """The mean of each cell over the tables that have it, weighted by their shares.

    `totals` and `squares` add up those tables' shares, and their squares, for each cell.
    """

    def __init__(self, pool: Pool, shares: Array, totals: Array, squares: Array) -> None:
        self.energy, self.shares, self.totals = pool.energy, shares, totals
        self.total = np.maximum(totals.sum(axis=-1), 1)
        self.n_cells = np.count_nonzero(totals, axis=-1)
        # The observations, less one for each cell's mean and each table's size but the first.
        spent = ratio(squares, totals).sum(axis=-1) + shares.sum() - 1
        self.freedom = np.maximum(totals.sum(axis=-1) - spent, 1)
        # Variances and covariances are two kinds of cell, each with a mean of its own.
        is_variance = np.isin(np.arange(totals.shape[-1]), pool.columns.diagonal())
        self.kinds = np.array([is_variance, ~is_variance], dtype=float)
        self.kind_totals = totals @ self.kinds.T

    def shrunk(self, sums: Array, sizes: Array) -> Array:
        """Turn the cells' sums into means, drawn towards the mean of all cells (empirical Bayes).

        That mean counts as `noise / signal` more tables: the variance between tables within a
        cell, over the true variance between cells. Without noise, nothing is shrunk.
        """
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
    rows = rows.astype(matrices.dtype, copy=False)
    return rows @ matrices if matrices.ndim == 2 else (rows[..., None, :] @ matrices)[:, 0]


def _cells(rows: Array, places: Array) -> Array:
    return rows.reshape(*rows.shape[:-2], -1).take(places, axis=-1)


def _inner(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("...ij,...ij->...", first, second))


def center_observed(cells: Array, mask: Array, tolerance: float = 1e-12) -> Array:
    """Remove row and column effects from the marked cells, and set the others to zero.

    Where whole items are missing, one step gives the double centring of what is left.
    """
    mask = mask.astype(float)
    centred, ones = cells * mask, np.ones(mask.shape[-1])
    counts = mask @ ones
    small = tolerance * np.sqrt(_inner(centred, centred))[..., None] / len(ones)
    for _ in range(_MOST_ITERATIONS):
        sums = centred @ ones
        offsets = ratio(sums, counts)
        if (np.abs(offsets) <= small).all():
            break
        offsets -= ratio(sums @ ones, 2 * counts @ ones)[..., None]
        centred -= offsets[..., :, None]
        centred -= offsets[..., None, :]
        centred *= mask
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
