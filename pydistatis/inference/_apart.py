"""The pairs of items that the tables set apart from everything, and so from each other.

Such items relate alike to all others, so only their own distance tells them apart. But that
distance is no evidence by itself: two samples of one product, or two items sorted at random, are
seldom together either. So it counts only if both items stand alone in most tables, and the tables
agree on which items stand alone.
"""

import numpy as np

from pydistatis.core.linalg import Array, ratio, square_sums
from pydistatis.core.passes import person_sums

# With equal noise, two samples of one product are nearer than average in most tables.
_MOST_TABLES = 0.75
# What this adds to the chance of a false finding, when the items are placed at random.
_RISK = 0.001


def stand_alone(distances: Array, observed: Array | bool, are_sorts: bool) -> Array:
    """Mark each table's items that have no neighbour nearer than the table's average pair.

    In a sort, whatever its metric, those are the items with a group to themselves.
    """
    pairs = ~np.eye(distances.shape[-1], dtype=bool) & observed
    nearest = distances.min(axis=2, where=pairs, initial=np.inf)
    average = distances.mean(axis=(1, 2), where=pairs)[:, None]
    alone: Array = (nearest > (1e-9 if are_sorts else 1 - 1e-9) * average) & (nearest < np.inf)
    return alone


def set_apart(alone: Array, seen: Array, people: Array) -> Array:
    """Mark the pairs of items that are set apart, given two tables x items masks."""
    alone, seen = alone.astype(float), seen.astype(float)
    pairs: Array = np.triu(alone.T @ alone >= _MOST_TABLES * np.maximum(seen.T @ seen, 1), 1)
    # Tables that set every item alone agree perfectly, though no test could show it.
    if pairs.any() and (alone != seen).any() and _pvalue_of_agreement(alone, seen, people) > _RISK:
        pairs[:] = False
    return pairs


def _pvalue_of_agreement(alone: Array, seen: Array, people: Array) -> float:
    """Test that every item is as likely to stand alone: Cochran's Q, allowing for unseen items."""
    from scipy.special import chdtrc

    excess = person_sums(alone - seen * (alone.sum(axis=1) / seen.sum(axis=1))[:, None], people)
    seen = person_sums(seen, people) > 0
    variances = (square_sums(excess) / (seen.sum(axis=1) - 1)) @ seen
    return float(chdtrc(alone.shape[1] - 1, ratio(excess.sum(axis=0) ** 2, variances).sum()))
