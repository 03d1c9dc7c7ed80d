"""Who disagrees with the compromise, about what, and how much agreement is chance."""

from functools import partial

import numpy as np

from pydistatis._threads import slices
from pydistatis.core.blocks import Block
from pydistatis.core.incomplete import IncompleteSimilarity
from pydistatis.core.linalg import Array, ratio, square_sums
from pydistatis.core.similarity import Similarity


def disagreement(similarity: Similarity, compromise: Array) -> tuple[Array, Array]:
    """Return each table's RV with the compromise, and its residual sum of squares by item."""
    storage = similarity.storage
    compromise = compromise / np.abs(compromise).max()
    if isinstance(similarity, IncompleteSimilarity):
        rows = np.concatenate(
            [
                _compare(
                    similarity.observed_part(storage.take(part), part),
                    similarity.observed_part(compromise, part),
                )
                for part in slices(storage.n_tables, 2**18 // compromise.size)
            ]
        )
        rows[:, 1:][~similarity.gaps.seen] = np.nan
    else:
        kernel = partial(_compare_block, compromise[None])
        rows = storage.sweep(kernel, (storage.n_items + 1,), None, operands=1)[0]
    rows *= similarity.sizes[:, None] > 0
    return rows[:, 0], rows[:, 1:]


def _compare_block(compromise: Array, block: Block, _: None) -> tuple[Array, None]:
    parts = slices(block.n_tables, 2**17 // compromise.size)
    return np.concatenate([_compare(block.part(part).dense(), compromise) for part in parts]), None


def _compare(tables: Array, references: Array) -> Array:
    own, cross = np.vecdot(tables, tables), np.vecdot(tables, references)
    sizes, reference_sizes = own.sum(axis=1), square_sums(references)
    slopes = ratio(cross.sum(axis=1), reference_sizes)[:, None]
    residuals = own - 2 * slopes * cross + slopes**2 * np.vecdot(references, references)
    cosines = ratio(cross.sum(axis=1), np.sqrt(sizes * reference_sizes))
    return np.column_stack([cosines, ratio(np.maximum(residuals, 0), sizes[:, None])])


def chance_factors(similarity: Similarity) -> Array:
    """Return F, such that F F' is the mean RV of two tables over all orders of one's items.

    Shuffling keeps a table's constant part and the trace of the rest, and averages all else away.
    """
    n = similarity.storage.n_items
    constant = np.full((n, n), 1 / n)
    parts = similarity.storage.inner(np.array([constant, (np.eye(n) - constant) / (n - 1) ** 0.5]))
    return ratio(parts, similarity.sizes[:, None])


def chance_rv(similarity: Similarity) -> Array:
    """Return the chance level of every pair of tables' RV."""
    if isinstance(similarity, IncompleteSimilarity):
        return similarity.pairwise[1]
    factors = chance_factors(similarity)
    return factors @ factors.T
