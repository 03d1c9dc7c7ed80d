"""Leading eigenpairs of a positive semidefinite matrix that is known only by its products."""

from collections.abc import Callable

import numpy as np

from pydistatis._errors import DistatisError
from pydistatis.core.linalg import Array, descending_eigh

_MOST_PRODUCTS = 2000


def block_lanczos(
    multiply: Callable[[Array], tuple[Array, Array]],
    start: Array,
    count: int,
    tolerance: float = 1e-12,
) -> tuple[Array, Array]:
    """Find the `count` leading eigenpairs in few calls of `multiply`.

    Vectors are rows. `multiply` returns their images, and a second linear function of them.
    The result is the eigenvalues, and that function of the eigenvectors.
    """
    fresh = _new_directions(start, 1e-13 * np.linalg.norm(start))
    basis = np.empty((6 * len(start), start.shape[1]))
    projected = np.zeros((len(basis), len(basis)))
    companions: list[Array] = []
    size = 0

    for _ in range(_MOST_PRODUCTS):
        new = slice(size, size + len(fresh))
        size = new.stop
        basis[new] = fresh
        known = basis[:size]
        images, companion = multiply(fresh)
        companions.append(companion)
        # `projected` is the matrix as the basis sees it. What the basis cannot hold of the images
        # gives the residuals and the next directions; two subtractions keep them orthogonal.
        projected[new, :size] = images @ known.T
        images -= projected[new, :size] @ known
        images -= (images @ known.T) @ known

        values, vectors = descending_eigh(projected[:size, :size])
        residuals = np.linalg.norm(vectors[new, :count].T @ images, axis=1)
        if residuals.max() <= tolerance * values[0]:
            return values[:count], vectors[:, :count].T @ np.concatenate(companions)

        fresh = _new_directions(images, tolerance * values[0] / 10)
        fresh = _new_directions(fresh - (fresh @ known.T) @ known, 0.1)
        if size + len(fresh) > len(basis):
            # The basis is full: go on from its better half.
            size = len(basis) // 2
            basis[:size] = vectors[:, :size].T @ known
            companions = [vectors[:, :size].T @ np.concatenate(companions)]
            projected[:size, :size] = np.diag(values[:size])
    raise DistatisError("The leading eigenvectors of the tables' similarities did not converge.")


def _new_directions(rows: Array, floor: float) -> Array:
    """Return orthonormal rows that span `rows`, without the directions shorter than `floor`."""
    directions, lengths, _ = np.linalg.svd(rows.T, full_matrices=False)
    return np.ascontiguousarray(directions.T[lengths > floor])
