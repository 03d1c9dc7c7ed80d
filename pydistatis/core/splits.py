"""Do some tables fall into two segments? Three questions, set out in docs/clustering.md.

Each table is a unit vector, without the part that it would share with any other by chance. The
tables' mean is the consensus, and a contrast is a principal axis of what that leaves.
"""

import numpy as np

from pydistatis.core.krylov import block_lanczos
from pydistatis.core.linalg import Array, descending_eigh, ratio

FEWEST_MEMBERS = 3
N_CONTRASTS = 8
# Two sides share a map unless their concordance is shown to be below this.
SHARED_MAP = 0.4
_STEEPEST_SCREE, _CROWDING = 2.0, 0.75
_DIRECT_SIZE = 200
_ROUND_OFF = 1e-9


class Split:
    """The best cut of the tables along their first contrast.

    `agreement` holds their cosines. Each question takes draws that are uniform from 0 to 1, with
    a row for each simulated panel, and counts the panels that speak for one segment.
    """

    def __init__(self, agreement: Array) -> None:
        sums = agreement.sum(axis=1)
        self.consensus = ratio(sums, np.sqrt(np.abs(sums.sum())))
        departures = agreement - np.outer(self.consensus, self.consensus)
        # A few noisy tables must not make a contrast out of their own noise.
        np.fill_diagonal(departures, departures.diagonal().mean())
        values, vector = _leading(departures)
        self.spreads = np.maximum(values, _ROUND_OFF)
        self.contrast = vector * np.sqrt(self.spreads[0])
        # One outlier lies beyond a perfect gap, and is no segment.
        self.fewest = max(FEWEST_MEMBERS, len(sums) // 20)
        self.share, size = best_cut(self.contrast, np.ones(len(sums)), self.fewest)
        is_first = self.contrast.argsort().argsort() < size
        self.sides = (is_first, ~is_first)
        # Careless assessors are no segment either: a member's agreement with its whole side,
        # itself included, must come to two tables' worth.
        self.is_coherent = all(side @ agreement.dot(side) >= 2 * side.sum() for side in self.sides)

    def as_prominent(self, draws: Array) -> int:
        """Does the contrast stand out? In these panels it is no larger than the second."""
        spreads = np.minimum(self.spreads, self.spreads[1])
        panels = (draws - draws.mean(axis=1, keepdims=True)) * np.sqrt(spreads)
        values, vectors = descending_eigh(panels.mT @ panels)
        contrasts = np.matvec(panels, vectors[:, :, 0])
        shares = best_cut(contrasts, np.ones(contrasts.shape), self.fewest)[0]
        observed = _prominence(self.share, self.spreads)
        return int(np.count_nonzero(_prominence(shares, values) >= observed))

    def as_divided(self, draws: Array) -> int:
        """Is there a gap? In these panels each table looks along its own direction in a plane.

        That continuum crowds the ends of the contrast more than any even spread does. They are
        crowded a little further still, as they are in rankings and in maps of few items.
        """
        cosines = np.cos(np.pi * draws)
        contrasts = np.sign(cosines) * np.abs(cosines) ** _CROWDING
        contrasts *= self.contrast.std() / contrasts.std()
        return int(np.count_nonzero(self._gap(contrasts) >= self._gap(self.contrast)))

    def as_concordant(self, draws: Array, cells: Array, observed: Array) -> int:
        """Do the sides contradict each other? These panels are Bayesian bootstraps of the data.

        `cells` holds tables x pairs of items distances, which are 0 where not `observed`.
        """
        shared = np.logical_and(*(observed[side].any(axis=0) for side in self.sides))
        if not shared.any():
            return len(draws)
        weights, cells, observed = -np.log1p(-draws), cells[:, shared], observed[:, shared]
        means = (
            ratio((weights * side) @ cells, (weights * side) @ observed) for side in self.sides
        )
        return int(np.count_nonzero(concordance(*means) >= SHARED_MAP))

    def _gap(self, contrasts: Array) -> Array:
        # Noise draws a table towards the middle, but leaves its direction. So directions are cut,
        # and a table counts for as much of it as the consensus and the contrast hold.
        weights = self.consensus**2 + contrasts**2
        return best_cut(ratio(contrasts, np.sqrt(weights)), weights, self.fewest)[0]


def best_cut(values: Array, weights: Array, fewest: int) -> tuple[Array, Array]:
    """Return the largest share of the variance between two sides, and the lower side's size."""
    order = values.argsort()
    values, weights = (np.take_along_axis(x, order, axis=-1) for x in (values, weights))
    weights = weights / weights.sum(axis=-1, keepdims=True)
    values = values - np.vecdot(values, weights)[..., None]
    cuts = slice(fewest - 1, -fewest)
    masses, sums = (x.cumsum(axis=-1)[..., cuts] for x in (weights, weights * values))
    between = sums**2 / np.maximum(masses * (1 - masses), _ROUND_OFF)
    shares = ratio(between.max(axis=-1), np.vecdot(weights, values**2))
    return shares, between.argmax(axis=-1) + fewest


def concordance(first: Array, second: Array) -> Array:
    """Return the covariance of two rows over the largest that any order of them could have.

    Unlike a correlation it is 1 for two cuts of one tree, however coarse one is and fine the other.
    """
    first, second = (x - x.mean(axis=-1, keepdims=True) for x in (first, second))
    largest = np.vecdot(np.sort(first), np.sort(second))
    return np.where(largest > _ROUND_OFF, ratio(np.vecdot(first, second), largest), 1)


def _prominence(share: Array, spreads: Array) -> Array:
    """Return the variance between the sides, over where the rest of the scree puts a first axis."""
    first, second, third = spreads[..., :3].T
    return share * first / (second * np.minimum(second / third, _STEEPEST_SCREE))


def _leading(matrix: Array) -> tuple[Array, Array]:
    """Return the first `N_CONTRASTS` eigenvalues, and the first eigenvector."""
    if len(matrix) <= _DIRECT_SIZE:
        values, vectors = descending_eigh(matrix)
        return np.pad(values, (0, N_CONTRASTS))[:N_CONTRASTS], vectors[:, 0]
    # The shift keeps the iteration's relative tolerance meaningful when all tables are the same.
    start = np.random.default_rng(0).standard_normal((2 * N_CONTRASTS, len(matrix)))
    values, rows = block_lanczos(lambda x: (x @ matrix + x, x), start, N_CONTRASTS, 1e-7)
    return values - 1, rows[0]
