"""CLUSTATIS (Llobell, Cariou, Vigneau, Labenne & Qannari): segments of tables, from their RVs.

The first eigenvalue of a set's RV matrix says how much of its tables one compromise can hold: as
many as there are if they all agree. Segments are chosen to make the sum of those values large.
"""

import numpy as np

from pydistatis.core.eigen import first_eigenpair, power_iteration
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.trees import cut

ASIDE = -1
# Tolerances of the eigenvectors: for a result, and for the many partitions that only judge it.
EXACT, ROUGH = 1e-12, 1e-3
_MOST_ROUNDS = 31
_MOST_IN_RESAMPLED_HIERARCHY = 150
# Up to this size, all eigenvalues cost less than iterating to the first.
_DIRECT_SIZE = 64


def first_eigenvalue(rv: Array, members: Array) -> float:
    """Return the first eigenvalue of some tables' rows and columns."""
    block = rv[np.ix_(members, members)]
    if len(block) <= _DIRECT_SIZE:
        return float(np.linalg.eigvalsh(block)[-1])
    return first_eigenpair(block)[0]


def restored(rv: Array, agreement: Array) -> Array:
    """Return the RVs of filled-in tables, as if each departed from the consensus in every cell.

    A filled cell follows the consensus, so a table with few items would seem to agree with all.
    Its departure keeps its direction, and gets the size that its `agreement` with the consensus,
    on the cells that it has, implies.
    """
    consensus = rv.sum(axis=1) / np.sqrt(rv.sum())
    departures = rv - np.outer(consensus, consensus)
    gains = np.sqrt(np.maximum(1 - agreement**2, 0) / np.maximum(departures.diagonal(), 1e-12))
    return np.outer(agreement, agreement) + departures * np.outer(gains, gains)


def hierarchy(rv: Array) -> Array:
    """Merge, again and again, the two sets that lose the least of their first eigenvalues.

    That loss is the height. With a and b the sets' eigenvalues, and f the sum of the squared RVs
    between them, it is at least (a + b)/2 - sqrt((a - b)^2/4 + f). So a pair's eigenproblem is
    solved only if its bound is the least of all, and few are. A set lives in its lowest member's
    row, so that ties go to the first pair.
    """
    count = len(rv)
    members, nodes = [[k] for k in range(count)], list(range(count))
    values, is_merged = np.ones(count), np.zeros(count, bool)
    squares, losses, is_bound = rv**2, 1 - np.abs(rv), np.zeros(rv.shape, bool)
    np.fill_diagonal(losses, np.inf)
    partners, least = losses.argmin(axis=1), losses.min(axis=1)

    def update(rows: Array | list[int]) -> None:
        partners[rows] = losses[rows].argmin(axis=1)
        least[rows] = losses[rows, partners[rows]]

    linkage: list[tuple[int, int, float, int]] = []
    while len(linkage) < count - 1:
        row = int(least.argmin())
        a, b = sorted((row, int(partners[row])))
        if is_bound[a, b]:
            loss = values[a] + values[b] - first_eigenvalue(rv, np.array(members[a] + members[b]))
            losses[a, b] = losses[b, a] = loss
            is_bound[a, b] = False
            update([a, b])
            continue

        members[a] += members[b]
        linkage.append((nodes[a], nodes[b], max(losses[a, b], 0), len(members[a])))
        nodes[a], is_merged[b] = count + len(linkage) - 1, True
        values[a] += values[b] - losses[a, b]
        squares[a] = squares[:, a] = squares[a] + squares[b]
        bounds = (values[a] + values) / 2 - np.sqrt((values[a] - values) ** 2 / 4 + squares[a])
        bounds[is_merged] = bounds[a] = least[b] = losses[:, b] = np.inf
        losses[a] = losses[:, a] = bounds
        is_bound[a] = is_bound[:, a] = True
        is_stale = ((partners == a) | (partners == b) | (bounds <= least)) & ~is_merged
        is_stale[a] = True
        update(np.flatnonzero(is_stale))
    return np.array(linkage, dtype=float).reshape(-1, 4)


def number_if_split(linkage: Array) -> int:
    """Return ClustBlock's number of segments, which is never one: see docs/clustering.md."""
    count = len(linkage) + 1
    most = min(6, count - 2)
    if most < 3:
        return min(2, count)
    # What G segments leave unexplained, for G from 1, and Hartigan's index of adding one more.
    unexplained = linkage[:, 2].cumsum()[::-1][:most] + 1e-12
    index = (unexplained[:-1] / unexplained[1:] - 1) * (count - 1 - np.arange(1, most))
    return int((index[:-1] - index[1:]).argmax()) + 2


def rv_with_segments(rv: Array, counts: Array, tolerance: float = EXACT) -> Array:
    """Return every table's RV with the compromise of each set, a row of `counts` of the tables."""
    rows = counts.reshape(-1, len(rv))
    _, vectors, _ = power_iteration(lambda x, rows: (x * rows) @ rv, rows, rows @ rv, tolerance)
    products = (vectors * rows) @ rv
    lengths = np.sqrt(np.abs(np.vecdot(products, vectors * rows)))
    return ratio(np.abs(products), lengths[:, None]).reshape(counts.shape)


def memberships(labels: Array, n_segments: int) -> Array:
    """Turn (..., tables) labels into (..., segments, tables) zeros and ones."""
    return (labels[..., None, :] == np.arange(n_segments)[:, None]).astype(float)


def automatic_threshold(rv: Array, labels: Array) -> float:
    """Return the mean over the tables of their RVs with their two nearest segments."""
    nearness = rv_with_segments(rv, memberships(labels, labels.max() + 1))
    return float(np.sort(nearness, axis=0)[-2:].mean())


def consolidate(
    rv: Array, start: Array, counts: Array, threshold: float, tolerance: float
) -> Array:
    """Move all tables at once to their nearest segment, until none moves.

    `start` has a row of labels for each row of `counts`, which says how often each table is there.
    A table whose best RV is below `threshold` sits out the round, as `ASIDE`. A round that would
    empty a segment is not made.
    """
    n_segments = start.max() + 1
    labels, moving = start.copy(), np.arange(len(counts))
    for _ in range(_MOST_ROUNDS):
        members = memberships(labels[moving], n_segments) * counts[moving, None]
        nearness = rv_with_segments(rv, members, tolerance)
        best = np.where(nearness.max(axis=1) < threshold, ASIDE, nearness.argmax(axis=1))
        emptied = (members.sum(axis=2) > 0) & (memberships(best, n_segments).sum(axis=2) == 0)
        moves = (best != labels[moving]).any(axis=1) & ~emptied.any(axis=1)
        moving = moving[moves]
        labels[moving] = best[moves]
        if not len(moving):
            break
    return labels


def resegment(rv: Array, labels: Array, counts: Array, threshold: float) -> Array:
    """Segment each resample afresh, and number its segments as those of `labels` that they match.

    Starting from `labels` would find them again even in noise. A large resample's hierarchy is of
    an even selection of its tables, which is enough to start the consolidation of all.
    """
    from scipy.optimize import linear_sum_assignment

    n_segments, start = labels.max() + 1, np.full(counts.shape, ASIDE)
    for row, drawn in zip(start, map(np.flatnonzero, counts), strict=True):
        drawn = drawn[:: -(-len(drawn) // max(_MOST_IN_RESAMPLED_HIERARCHY, 2 * n_segments))]
        block = rv[np.ix_(drawn, drawn)]
        np.fill_diagonal(block, 1)
        row[drawn] = cut(hierarchy(block), min(n_segments, len(drawn)))
    nearest = rv_with_segments(rv, memberships(start, n_segments), ROUGH).argmax(axis=1)
    found = consolidate(rv, np.where(start == ASIDE, nearest, start), counts, threshold, ROUGH)
    overlaps = memberships(found, n_segments) * counts[:, None] @ memberships(labels, n_segments).T
    numbers = np.array([linear_sum_assignment(x, maximize=True)[1] for x in overlaps])
    return np.where(found == ASIDE, ASIDE, np.take_along_axis(numbers, found, axis=1))
