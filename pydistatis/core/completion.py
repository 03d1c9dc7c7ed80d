"""Filling the gaps in incomplete tables from the other tables; see docs/incomplete.md."""

from typing import NamedTuple

import numpy as np

from pydistatis._threads import slices, threaded_sum
from pydistatis.core.linalg import (
    Array,
    descending_eigh,
    double_center,
    ratio,
    square_sums,
    squared_distances,
)

_MOST_ITERATIONS = 1000
_MOST_COMPLETION_AXES = 10


class Gaps(NamedTuple):
    """What the fit needs to know about tables that were filled in.

    `observed` marks the real cells. A table's cells over its entry in `units` are on the scale
    of `consensus`: their mean, weighted by `shares`.
    `agreement` is each table's RV with the others, on observed cells.
    """

    observed: Array
    units: Array
    shares: Array
    agreement: Array
    consensus: Array

    @property
    def seen(self) -> Array:
        """Which items each table has any cell for."""
        return np.asarray(self.observed.any(axis=2))

    @property
    def coverage(self) -> Array:
        """The share of the pairs of items that each table has."""
        n = self.observed.shape[1]
        cells = np.count_nonzero(self.observed, axis=(1, 2))
        return (cells - self.observed.trace(axis1=1, axis2=2)) / (n * (n - 1))


def complete(cells: Array, observed: Array, is_distance: bool) -> Gaps:
    """Fill in place the unobserved cells of distances, or of covariances that stay uncentred."""
    count, n, _ = cells.shape
    np.copyto(cells, 0, where=~observed)
    # Distances have nothing to learn from their diagonal.
    upper = np.triu_indices(n, int(is_distance))
    flat = upper[0] * n + upper[1]
    values = cells.reshape(count, -1).take(flat, axis=1)
    mask = observed.reshape(count, -1).take(flat, axis=1).astype(float)
    largest = np.maximum(values.max(axis=1), -values.min(axis=1))
    values *= ratio(1.0, largest)[:, None]

    def square(packed: Array) -> Array:
        matrix = np.zeros((n, n))
        matrix[upper] = matrix.T[upper] = packed
        return matrix

    # The first round finds who agrees; the second lets them count for more.
    weights = np.sign(largest)
    for _ in range(2):
        shares = ratio(weights, weights.mean(keepdims=True))
        sizes, means = _align(values, mask, shares, upper[0] == upper[1])
        units, totals = sizes * largest, square(shares @ mask)
        if is_distance:
            np.fill_diagonal(totals, shares @ observed.diagonal(axis1=1, axis2=2))
        sums = square(ratio(shares, sizes) @ values)
        agreement, contrast = _agreement(cells, observed, units, shares, sums, totals, is_distance)
        weights = first_from_agreement(np.maximum(agreement, 0), largest > 0)[1]
        # An RV eigenvector weights tables whose centred sizes are equal.
        weights /= np.clip(contrast, 1 / 3, 3)

    consensus = square(means)
    if (unseen := (totals == 0) & ~np.eye(n, dtype=bool)).any():
        _complete_unseen(consensus, unseen, is_distance)
    for part in slices(count, 2**18 // n**2):
        np.copyto(cells[part], units[part, None, None] * consensus, where=~observed[part])
    return Gaps(observed, units, shares, agreement, consensus)


def _align(values: Array, mask: Array, shares: Array, on_diagonal: Array) -> tuple[Array, Array]:
    """Alternate between the tables' scales and the mean of the rescaled tables.

    Each cell's mean is drawn towards the mean of all cells, by as much as the noise between
    tables outweighs the differences between cells (empirical Bayes).
    """
    energy, totals = square_sums(values), shares @ mask
    seen = totals > 0
    freedom = totals.sum() - (ratio(shares**2 @ mask, totals)).sum() - shares.sum() + 1
    sizes = np.sqrt(energy / mask.sum(axis=1))
    kinds = on_diagonal.astype(int)
    for _ in range(_MOST_ITERATIONS):
        sums = ratio(shares, sizes) @ values
        prior = ratio(np.bincount(kinds, sums), np.bincount(kinds, totals))[kinds]
        means = ratio(sums, totals)
        noise = max(ratio(shares, sizes**2) @ energy - means @ sums, 0) / max(freedom, 1)
        spread = totals @ (means - prior) ** 2 / max(totals.sum(), 1)
        signal = max(spread - noise * seen.sum() / max(totals.sum(), 1), noise / 100)
        prior_weight = noise / signal if signal > 0 else 0.0
        means = prior + ratio(sums - totals * prior, totals + prior_weight)

        # Matching sums of squares keeps a scale positive, and does not inflate noisy tables.
        previous, sizes = sizes, np.sqrt(ratio(energy, mask @ means**2))
        sizes *= ratio(shares @ previous, np.asarray(shares @ sizes))
        if (np.abs(sizes - previous) <= 1e-12 * previous).all():
            break
    return previous, means


def _agreement(
    cells: Array,
    observed: Array,
    units: Array,
    shares: Array,
    sums: Array,
    totals: Array,
    center: bool,
) -> tuple[Array, Array]:
    """Return each table's RV with the mean of the others, and its size relative to that mean.

    Both are measured on the cells that the table and the others have.
    """
    agreement, contrast = np.empty((2, len(cells)))

    def work(part: slice) -> None:
        items = own_items(observed[part])
        places = items[:, :, None] * len(sums) + items[:, None, :]
        in_stack = places + sums.size * np.arange(len(items))[:, None, None]
        own = ratio(cells[part].take(in_stack), units[part, None, None])
        share = shares[part, None, None]
        witnesses = totals.take(places) - share
        mask = observed[part].take(in_stack) & (witnesses > 1e-9)
        others = (sums.take(places) - share * own) / np.where(mask, witnesses, np.inf)
        own, others = (center_observed(x, mask) if center else x * mask for x in (own, others))
        own_sizes, other_sizes = np.sqrt(square_sums(own)), np.sqrt(square_sums(others))
        sizes = own_sizes * other_sizes
        contrast[part] = np.where(sizes > 0, ratio(own_sizes, other_sizes), 1)
        # Without any pair in common with the others, a table can neither agree nor disagree.
        testable = np.count_nonzero(mask, axis=(1, 2)) > mask.trace(axis1=1, axis2=2)
        cosines = ratio(np.einsum("kij,kij->k", own, others), sizes * (sizes > 1e-20))
        agreement[part] = np.where(testable, cosines, np.nan)

    widest = int(observed.any(axis=2).sum(axis=1).max())
    threaded_sum(work, slices(len(cells), 2**16 // widest**2))
    known = ~np.isnan(agreement)
    agreement[~known] = agreement[known].mean() if known.any() else 1
    return agreement * (units > 0), contrast


def own_items(observed: Array) -> Array:
    """Return each table's items, padded with items that it did not see to a common length."""
    seen = observed.any(axis=2)
    return np.argsort(~seen, axis=1, kind="stable")[:, : seen.sum(axis=1).max()]


def center_observed(cells: Array, mask: Array) -> Array:
    """Remove row and column effects from the marked cells, and set the others to zero.

    Where whole items are missing, one step gives the double centring of what is left.
    """
    centred = cells * mask
    counts = mask.sum(axis=2)
    tolerance = 1e-13 * np.abs(centred).max(axis=(1, 2))[:, None]
    for _ in range(_MOST_ITERATIONS):
        sums = centred.sum(axis=2)
        offsets = ratio(sums, counts)
        if (np.abs(offsets) <= tolerance).all():
            break
        offsets -= ratio(sums.sum(axis=1), 2 * counts.sum(axis=1))[:, None]
        centred -= (offsets[:, :, None] + offsets[:, None, :]) * mask
    return centred


def first_from_agreement(agreement: Array, kept: Array) -> tuple[float, Array]:
    """Return the first eigenpair of an RV matrix, from each table's RV with all the others.

    With u the eigenvector and L its eigenvalue, table k's RV with the u-weighted sum of the
    others is a = (L - 1) u / sqrt(L - (2L - 1) u^2). Solve for u, and find the L that gives it
    length one. No pair of tables needs to have met.
    """
    squares = np.minimum(agreement * kept, 1) ** 2
    if np.count_nonzero(squares) < 2:
        return 1.0, ratio(kept * 1.0, np.sqrt(kept.sum(keepdims=True)))
    low, high = 1.0, float(np.count_nonzero(squares))
    for _ in range(55):
        value = (low + high) / 2
        shares = ratio(squares * value, (value - 1) ** 2 + squares * (2 * value - 1))
        low, high = (value, high) if shares.sum() > 1 else (low, value)
    return value, np.sign(agreement) * np.sqrt(shares)


def _complete_unseen(consensus: Array, unseen: Array, is_distance: bool) -> None:
    """Estimate, in place, the pairs that no table has from a low-rank map of the other pairs.

    The map gets as many axes as help it to predict known pairs that are hidden from it.
    """
    known = np.triu(~unseen, 1)
    if not known.any():
        return
    hidden = known & (np.random.default_rng(0).random(known.shape) < 0.1)
    hidden |= hidden.T
    trial = np.where(hidden, consensus[known].mean(), consensus)
    best, n_axes = np.sum((trial - consensus) ** 2), 0
    for rank in range(1, min(known.sum() // (2 * len(known)), _MOST_COMPLETION_AXES) + 1):
        _refill(trial, unseen | hidden, rank, is_distance)
        if (error := np.sum((trial - consensus)[hidden] ** 2)) < 0.95 * best:
            best, n_axes = error, rank
        elif rank > n_axes + 1:
            break
    for rank in range(1, n_axes + 1):
        _refill(consensus, unseen, rank, is_distance)


def _refill(matrix: Array, unknown: Array, rank: int, is_distance: bool) -> None:
    """Alternate, in place, between a map of `rank` axes and the unknown cells that it implies."""
    known = matrix[~unknown & ~np.eye(len(matrix), dtype=bool)]
    low, high = known.min(), known.max()
    for _ in range(60):
        products = -double_center(matrix) / 2 if is_distance else matrix
        values, vectors = descending_eigh(products, rank)
        model = (vectors[:, :rank] * values[:rank]) @ vectors[:, :rank].T
        if is_distance:
            model = squared_distances(model)
        # The axes left out add about as much to an unknown pair as to a known one.
        model += np.mean((matrix - model)[~unknown & ~np.eye(len(matrix), dtype=bool)])
        estimates = np.clip((model + model.T)[unknown] / 2, low, high)
        change = np.abs(estimates - matrix[unknown]).max()
        matrix[unknown] = estimates
        if change <= 1e-3 * (high - low):
            return
