"""Hierarchies in SciPy's form: row i of a linkage merges two nodes into node n + i."""

import numpy as np

from pydistatis.core.linalg import Array, ratio

_MOST_SUGGESTED = 20


def branch_members(linkage: Array) -> list[Array]:
    """Return the leaves under every node, the n leaves first, each in the order of the drawing."""
    members = list(np.arange(len(linkage) + 1)[:, None])
    for left, right in linkage[:, :2].astype(int):
        members.append(np.concatenate([members[left], members[right]]))
    return members


def cut_nodes(linkage: Array, count: int) -> Array:
    """Return the node that each leaf is under before the last `count` - 1 merges."""
    n = len(linkage) + 1
    nodes = list(range(2 * n - count))
    for node, (left, right) in reversed(list(enumerate(linkage[: n - count, :2].tolist(), n))):
        nodes[int(left)] = nodes[int(right)] = nodes[node]
    return np.array(nodes[:n])


def cut(linkage: Array, count: int) -> Array:
    """Return each leaf's group, numbered from 0 by lowest member, as R's cutree does from 1."""
    _, lowest, groups = np.unique(cut_nodes(linkage, count), True, True)
    return lowest.argsort().argsort()[groups]


def branch_keys(linkages: Array) -> Array:
    """Return a number for each merge of many trees, which is equal where the leaves under it are.

    It adds up a random 64-bit number for each leaf, so two branches all but never collide.
    """
    count, n = len(linkages), linkages.shape[1] + 1
    keys = np.empty((count, 2 * n - 1), np.uint64)
    keys[:, :n] = np.random.default_rng(0).integers(2**64, size=n, dtype=np.uint64)
    children, trees = linkages[:, :, :2].astype(int), np.arange(count)[:, None]
    for merge in range(n - 1):
        keys[:, n + merge] = keys[trees, children[:, merge]].sum(axis=1)
    return keys[:, n:]


def best_count(linkage: Array, distances: Array) -> int:
    """Return the number of groups with the largest silhouette times the rise to the next merge."""
    # Without the offset, the rise from items that nobody parted would be endless.
    heights = linkage[::-1, 2] + linkage[-1, 2] / 2
    scores = {
        count: silhouette(distances, cut(linkage, count)) * heights[count - 2] / heights[count - 1]
        for count in range(2, min((len(distances) + 1) // 2, _MOST_SUGGESTED) + 1)
    }
    # Rounding gives a tie to the coarser cut, whatever the round-off.
    return max(scores, key=lambda count: round(scores[count], 9), default=2)


def silhouette(distances: Array, groups: Array) -> float:
    """Return how much nearer an item is to its own group than to the next, on average.

    That is 1 for groups that are points, and 0 for an item on a border or alone (Rousseeuw, 1987).
    """
    is_member = groups[:, None] == np.arange(groups.max() + 1)
    sums, sizes = distances @ is_member, is_member.sum(axis=0)
    own = ratio(sums[is_member], sizes[groups] - 1)
    nearest = np.where(is_member, np.inf, sums / sizes).min(axis=1)
    return float(np.mean(ratio(nearest - own, np.maximum(nearest, own)) * (sizes[groups] > 1)))
