"""Which items does an effect move?

An item's statistic is the effect's sum of squares on its distances to the others. But one moved
item changes a distance of every item. So the most moved is taken out, and the rest are judged again
without it. Giving each person's contribution a random sign keeps every group's own spread.
"""

import numpy as np

from pydistatis._random import Rng
from pydistatis._threads import slices
from pydistatis.core.linalg import Array, ratio, squared_distances
from pydistatis.inference._bootstrap import batch_cells
from pydistatis.inference._effects import Effect, basis
from pydistatis.inference._permute import rounds, sign_flips

_PILOT = 200
# No item is significant below this many standard errors, so there is no need to take more out.
_WEAK = 1.5
_NEAR_TOP = 0.5
_FEWEST_LEFT = 4


def moved_items(effect: Effect, n_resamples: int | None, rng: Rng) -> tuple[Array, Array]:
    """Return each item's share of the effect, and its p-value, allowing for the number of items."""
    n, count = effect.tables.storage.n_items, int(effect.informative.sum())
    shapes, _, strengths = effect.shapes(effect.gram())
    if count < 2 or not shapes.any():
        return np.zeros(n), np.ones(n)
    contrasts, scheme = effect.contrasts(strengths).T, sign_flips(count)
    # Noise adds to all distances, besides moving them along the effect's own patterns.
    patterns = np.concatenate([1 - np.eye(n)[None], squared_distances(effect.of_noise)])
    change = squared_distances(effect.sums(contrasts))
    of_noise = basis(patterns.reshape(len(patterns), -1).T)
    places = (effect.informative.cumsum() - 1)[effect.people]
    # Departures from the mean of m people are too small by the root of (m - 1) / m.
    stretched = contrasts * (1 if effect.within else (count / (count - 1)) ** 0.5)

    def squares(signs: Array) -> Array:
        sums = effect.sums((signs[:, None, places] * stretched).reshape(-1, effect.n_rows))
        sums = sums.reshape(len(signs), -1, n, n)
        for part in slices(len(signs), 2**16 // change.size):
            sums[part, 0] = _unexplained(squared_distances(sums[part]), of_noise)
        return sums[:, 0]

    # Every thread holds a batch, and sums of it.
    batch = max(1, batch_cells(len(effect.kept), n) // 4 // (change.size + contrasts.size))
    expected, totals, stream = np.zeros((n, n)), [], np.random.default_rng(0)
    for part in slices(_PILOT, batch):
        cells = squares(scheme.draw(stream, part.stop - part.start))
        expected += cells.sum(axis=0) / _PILOT
        totals.append(cells.sum(axis=2))
    spreads = np.maximum(ratio(np.concatenate(totals).std(axis=0), expected.sum(axis=1)), 1e-3)

    def scores(cells: Array, left: Array) -> Array:
        """Standardise each item's sum over the items that are left, in each column of `left`."""
        means = np.maximum(expected @ left, 1e-12 * expected.sum())
        return np.where(left, (ratio(cells @ left, means) - 1) / spreads[:, None], -np.inf)

    left = np.ones(n, bool)
    steps: list[Array] = []
    observed, step_of = np.empty(n), np.empty(n, int)
    while not steps or (observed[steps[-1]].max() > _WEAK and left.sum() >= _FEWEST_LEFT):
        cells, gains = np.zeros((n, n)), np.zeros(n)
        i, j = np.ix_(left, left)
        cells[i, j], gains[left] = _refitted(change[:, i, j], patterns[:, i, j])
        own = scores(cells, left[:, None])[:, 0]
        observed[left], step_of[left] = own[left], len(steps)
        # A strong effect raises every item's score alike. Of those near the top, the one to blame
        # is the one whose removal leaves the least to explain.
        is_near_top = own >= min(own.max(), _NEAR_TOP * own.max())
        blamed = np.where(is_near_top, gains - expected @ left, -np.inf).argmax()
        observed[blamed] = own.max()
        steps.append(left.copy())
        left[blamed] = False
    remaining = np.column_stack(steps)

    def exceedances(signs: Array) -> Array:
        maxima = scores(squares(signs), remaining).max(axis=1)
        return np.sum(maxima[:, step_of] >= observed - 1e-8, axis=0)

    order, pvalues = np.lexsort([-observed, step_of]), np.empty(n)
    cost = change.size * (8 + len(effect.kept) // 25)
    for resamples in rounds("Test of items", scheme, n_resamples, rng, cells=cost, batch=batch):
        pvalues[order] = np.maximum.accumulate(
            resamples.pvalues(resamples.total(exceedances))[order]
        )
        if resamples.settles(pvalues):
            break
    shares = _unexplained(change, of_noise).sum(axis=1)
    return ratio(shares, shares.sum()), np.maximum(pvalues, 0.5 ** (count - 1))


def _unexplained(changes: Array, patterns: Array) -> Array:
    """Return each cell's square without the orthonormal `patterns`, summed over the contrasts."""
    flat = changes.reshape(-1, len(patterns))
    rest = flat - flat @ patterns @ patterns.T
    return np.asarray(np.square(rest, out=rest).reshape(changes.shape).sum(axis=-3))


def _refitted(changes: Array, patterns: Array) -> tuple[Array, Array]:
    """Return the unexplained squares, and how much of them would go with each item.

    A moved item also distorts the fit of the patterns, so that is done anew without it.
    """
    n = changes.shape[1]
    patterns = basis(patterns.reshape(len(patterns), -1).T)
    flat = changes.reshape(len(changes), -1)
    rest = (flat - flat @ patterns @ patterns.T).reshape(changes.shape)
    squares, rows = np.square(rest).sum(axis=0), patterns.reshape(n, n, -1)
    # Deleting an item's row and column from a regression on orthonormal columns.
    pulls = rest.transpose(1, 0, 2) @ rows
    inverses = np.linalg.pinv(np.eye(rows.shape[2]) - 2 * rows.mT @ rows, 1e-9, hermitian=True)
    return squares, squares.sum(axis=1) + 2 * np.sum(pulls @ inverses * pulls, axis=(1, 2))
