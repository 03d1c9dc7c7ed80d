"""Small pieces of linear algebra that the whole package shares."""

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

EPS = float(np.finfo(float).eps)
# Below this size, finding every eigenpair costs less than loading SciPy to find a few.
_PARTIAL_SOLVER_SIZE = 200


@lru_cache(maxsize=16)
def probe(n: int) -> Array:
    """Return a fixed vector with no pattern and no small entry, which no real table can miss."""
    values = np.random.default_rng(n).uniform(-1, 1, n)
    values += np.sign(values)
    values.flags.writeable = False
    return values


@lru_cache(maxsize=16)
def mean_weights(n: int) -> Array:
    """Return the vector whose products are means; BLAS takes them faster than `mean` does."""
    weights = np.full(n, 1 / n)
    weights.flags.writeable = False
    return weights


def row_offsets(cells: Array) -> Array:
    """Return the r for which cells[i, j] - r[i] - r[j] is doubly centred."""
    share = mean_weights(cells.shape[-1])
    means = cells @ share
    return means - (means @ share)[..., None] / 2


def double_center(cells: Array) -> Array:
    """Return a copy of symmetric matrices with zero row and column means."""
    offsets = row_offsets(cells)
    centred: Array = cells - offsets[..., None]
    centred -= offsets[..., None, :]
    return centred


def squared_distances(cross_products: Array) -> Array:
    """Return the squared distances between the points that have these cross-products."""
    lengths = np.diagonal(cross_products, axis1=-2, axis2=-1)
    return lengths[..., None] + lengths[..., None, :] - 2 * cross_products


def square_sums(cells: Array) -> Array:
    """Return the sum of squares of each array in a stack."""
    flat = cells.reshape(len(cells), -1)
    return np.vecdot(flat, flat)


def packed(tables: Array) -> Array:
    """Return symmetric matrices as vectors of half the length, with the same inner products."""
    rows, columns = np.triu_indices(tables.shape[-1])
    return tables[..., rows, columns] * np.where(rows == columns, 1, 2**0.5)


def unshuffled_parts(n: int) -> Array:
    """Return the two unit matrices that no order of the items changes.

    Shuffling keeps a table's constant part and the trace of the rest, and averages all else away.
    """
    constant = np.full((n, n), 1 / n)
    return np.array([constant, (np.eye(n) - constant) / (n - 1) ** 0.5])


def orders_within(strata: Array, keys: Array) -> Array:
    """Sort each row's places by keys in [0, 1), among those with the same whole number."""
    if not strata.any():
        # Sorting is twice as fast as argsort, so each key carries its place in its last bits.
        n = keys.shape[-1]
        last_bits = 2 ** n.bit_length() - 1
        tagged = keys.view(np.int64) & ~last_bits | np.arange(n)
        tagged.sort()
        return tagged & last_bits
    places = np.argsort(strata, axis=1, kind="stable").argsort(axis=1)
    return np.take_along_axis((strata + keys).argsort(), places[None], axis=2)


def ratio(numerator: Any, denominator: Array) -> Array:
    """Divide, with zero where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def descending_eigh(matrix: Array, count: int | None = None) -> tuple[Array, Array]:
    """Return at least `count` leading eigenvalues (all by default), and eigenvectors as columns."""
    n = matrix.shape[-1]
    if count is not None and n > _PARTIAL_SOLVER_SIZE and count < n // 4:
        from scipy.linalg import eigh

        if matrix.ndim == 3:
            each = [descending_eigh(one, count) for one in matrix]
            return np.array([x[:count] for x, _ in each]), np.array([x[:, :count] for _, x in each])
        values, vectors = eigh(matrix.T, subset_by_index=(n - count, n - 1), check_finite=False)
        # LAPACK can come back short when the subset cuts through tied eigenvalues.
        if len(values) == count:
            return values[::-1], vectors[:, ::-1]
    values, vectors = np.linalg.eigh(matrix)
    return values[..., ::-1], vectors[..., ::-1]


def round_off(eigenvalues: Array, n: int) -> float:
    """Return the size below which an eigenvalue of an n x n matrix is zero."""
    return 8 * max(n, 64) * EPS * max(float(eigenvalues[0]), -float(eigenvalues[-1]))


def principal_axes(values: Array, vectors: Array, count: int | None) -> tuple[Array, Array]:
    """Keep up to `count` positive eigenpairs, each with its largest entry positive."""
    rank = np.count_nonzero(values[:count] > round_off(values, len(vectors)))
    vectors = vectors[:, :rank]
    sizes = np.abs(vectors)
    # The first of the nearly largest, so that round-off cannot decide between equals.
    leaders = (sizes > sizes.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
    return values[:rank], vectors * np.sign(vectors[leaders, np.arange(rank)])
