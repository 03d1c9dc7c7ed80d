"""How the total bootstrap lays a replicate over the fit: the axes to rotate, and the ties.

Nothing here is random, so the seed cannot change what is rotated or whether there are regions.
The constants were chosen by simulation; docs/inference.md has the coverage that they give.
"""

from typing import NamedTuple

import numpy as np

from pydistatis.core.distatis import Solution
from pydistatis.core.linalg import Array, descending_eigh, principal_axes, ratio
from pydistatis.inference._panel import Panel

# The test of structure is approximate, and on few tables rejects up to twice as often as this.
_LEVEL = 0.025
_MOST_ALIGNED = 6
# In units of the noise on one axis, n axes of pure noise spread over about 4. A gap is clear if it
# is 2 more than their share of that.
_NOISE_SPREAD, _CLEAR_GAP = 4, 2
# Two axes that are tied in the population show a gap of up to about this many standard errors.
_TIED_GAP = 3.7


class Alignment(NamedTuple):
    """The map to rotate onto, in its first `n_aligned` axes; 0 if the tables show no structure.

    `ties` says, from 0 to 1, how far each kept axis could be a neighbour that it is not rotated
    with.
    """

    n_aligned: int
    target: Array
    ties: Array

    def apply(self, compromises: Array, out: Array) -> None:
        """Map each compromise, rotate its first axes (Procrustes), and give the rest a sign."""
        first, n_axes = slice(self.n_aligned), self.target.shape[1]
        values, vectors = descending_eigh(compromises, n_axes)
        maps = vectors[:, :, :n_axes] * np.sqrt(np.maximum(values[:, None, :n_axes], 0))
        maps *= np.where(np.einsum("bia,ia->ba", maps, self.target) < 0, -1, 1)[:, None]
        if self.n_aligned > 1:
            left, _, right = np.linalg.svd(maps[:, :, first].mT @ self.target[:, first])
            maps[:, :, first] = maps[:, :, first] @ (left @ right)
        out[:] = maps[:, :, : out.shape[2]]


def choose_alignment(solution: Solution, panel: Panel, strata: Array) -> Alignment:
    """Rotate the first plane, and with it the next axes that could trade places with its own.

    Every further axis that may be rotated lets a replicate imitate the fit, which narrows the
    regions. So if no clear gap follows soon, axis 2 is itself lost in noise, and two are rotated.
    """
    n, n_kept = solution.scores.shape
    most = max(2, min(_MOST_ALIGNED, n // 2))
    count = min(n, max(n_kept, most) + 1)
    values, vectors = descending_eigh(solution.compromise / panel.unit, count)
    positive, axes = principal_axes(values, vectors, count)
    target = axes * np.sqrt(positive)
    target[:, :n_kept] = solution.scores / panel.unit**0.5
    if not shows_structure(panel):
        return Alignment(0, target[:, :n_kept], np.ones(n_kept))

    values, vectors = values[:count], vectors[:, :count]
    between, beyond = _couplings(panel, solution.weights, strata, vectors)
    least = 1e-6 * values[0]
    needed = _CLEAR_GAP + _NOISE_SPREAD * (np.arange(count) - 1) / n
    is_clear = values[1] - values > needed * max(beyond, least)
    n_aligned = min(next((m for m in range(2, most + 1) if is_clear[m]), 2), len(positive))

    # A rotated axis can be confused only with the first that is not; any other, with both sides.
    gaps = np.abs(values[:, None] - values) / np.maximum(between, least)
    closeness = np.pad(np.exp(-((gaps / _TIED_GAP) ** 2) / 2), (0, 1))
    axis = np.arange(n_kept)
    above = closeness[axis, axis - 1] * (axis >= n_aligned)
    below = closeness[axis, np.maximum(axis + 1, n_aligned)]
    return Alignment(n_aligned, target[:, : max(n_kept, n_aligned)], np.maximum(above, below))


def shows_structure(panel: Panel) -> bool:
    """Say whether the tables have more in common than they would with their items shuffled.

    This is an analysis of variance: the share of their sum of squares that lies in their mean.
    Shuffling spreads a table evenly over two spaces, that of the items' distances from the centre
    and that of the pairs, and their sizes give the degrees of freedom.
    """
    from scipy.special import betaincc

    n, count = panel.n_items, panel.n_people
    if n < 3:
        return False
    total, squares, of_items = np.zeros((n, n)), 0.0, 0.0
    for rest in map(panel.beyond_chance, panel.tables()):
        total += rest.sum(axis=0)
        squares += np.vdot(rest, rest)
        of_items += np.einsum("kii,kii->", rest, rest) * n / (n - 2)
    if squares < 1e-20:
        return False
    n_pairs = max(1, n * (n - 3) / 2 - panel.n_unknown)
    freedom = squares**2 / (of_items**2 / (n - 1) + (squares - of_items) ** 2 / n_pairs)
    share = min(np.vdot(total, total) / count / squares, 1)
    return bool(betaincc(freedom / 2, freedom * (count - 1) / 2, share) <= _LEVEL)


def _couplings(panel: Panel, weights: Array, strata: Array, axes: Array) -> tuple[Array, float]:
    """Return the standard errors with which noise mixes the compromise's axes.

    They are those of v'Sw: for every two of `axes`, and in all for axis 2 with those after it.
    """
    weights = np.bincount(panel.people, weights[panel.kept])
    n, count = axes.shape
    # By stratum, the sums of w x, w^2 x and w^2 x^2, where w is a person's weight.
    sums = np.zeros((3, strata.max() + 1, count * count + n))
    start = 0
    for tables in panel.tables():
        people = slice(start, start := start + len(tables))
        images = tables @ axes
        second = images[:, :, 1] - images[:, :, 1] @ axes[:, :2] @ axes[:, :2].T
        entries = np.column_stack([(axes.T @ images).reshape(len(tables), -1), second])
        own = weights[people] * (strata[people] == np.arange(sums.shape[1])[:, None])
        sums += own @ entries, own**2 @ entries, own**2 @ entries**2
    means = ratio(sums[0], np.bincount(strata, weights)[:, None])
    squares = sums[2] - 2 * means * sums[1] + means**2 * np.bincount(strata, weights**2)[:, None]
    freedom = max(1, panel.n_people - len(np.unique(strata)))
    variances = np.maximum(squares.sum(axis=0), 0) * panel.n_people / freedom
    return np.sqrt(variances[:-n]).reshape(count, count), float(variances[-n:].sum()) ** 0.5
