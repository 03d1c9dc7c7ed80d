"""The tables x tables matrix C of step 3, formed only when it is small or asked for."""

from functools import cached_property

import numpy as np

from pydistatis._options import require_memory
from pydistatis._threads import slices, threaded_sum
from pydistatis.core.eigen import first_eigenpair, power_iteration
from pydistatis.core.krylov import block_lanczos
from pydistatis.core.linalg import (
    Array,
    descending_eigh,
    packed,
    principal_axes,
    ratio,
    square_sums,
    unshuffled_parts,
)
from pydistatis.core.storage.protocol import Storage, Survey

# Up to this many tables, forming the matrix costs less than a pass for each of many resamples.
_FORMED_FOR_RESAMPLES = 1500


class Similarity:
    """The inner products of tables that are scaled to given lengths: RVs if those are all 1.

    Everything here is in multiples of `unit`, the longest length, so that squares stay in range.
    `factors` scales each stored table to its entry in `lengths`.
    """

    def __init__(self, storage: Storage, survey: Survey, lengths: Array) -> None:
        self.storage, self.survey = storage, survey
        self.unit = float(lengths.max()) or 1.0
        self.lengths = lengths / self.unit
        self.factors = ratio(self.lengths, survey.sizes)
        self.is_formed = survey.gram is not None
        self._leading: dict[tuple[int, float], tuple[Array, Array]] = {}

    @property
    def can_form(self) -> bool:
        """Whether resamples get their weights without passes over the tables."""
        return self.storage.n_tables <= _FORMED_FOR_RESAMPLES and self.storage.has_panels

    @cached_property
    def matrix(self) -> Array:
        """The whole matrix."""
        count = self.storage.n_tables
        require_memory(8 * count**2, f"The {count:,} x {count:,} matrix of similarities")
        gram = self.storage.gram() if self.survey.gram is None else self.survey.gram.copy()

        def scale(rows: slice) -> None:
            gram[rows] *= self.factors[rows, None] * self.factors

        threaded_sum(scale, slices(count, 2**16 // count), threads=not self.is_formed)
        gram.flat[:: count + 1] = self.lengths**2
        return gram

    def first(self, kept: Array) -> tuple[float, Array]:
        """Return the first eigenpair of the rows and columns of the kept tables."""
        if self.survey.start is not None:
            values, vectors = self._without_matrix(self.survey.start, 1, kept)
            return float(values[0]), vectors[:, 0]
        return first_eigenpair(self.matrix if kept.all() else self.matrix * np.outer(kept, kept))

    def resampled(self, counts: Array, fitted: Array, tolerance: float) -> Array:
        """Return the first eigenvector for each row of counts, starting from the fitted weights.

        A resample's matrix repeats rows and columns of this one, so its first eigenvector is that
        of this matrix times the counts.
        """

        def multiply(vectors: Array, counts: Array) -> Array:
            if self.can_form:
                return (vectors * counts) @ self.matrix
            sums = self.storage.weighted_sums((vectors * counts * self.factors).T)
            return self.storage.inner(sums).T * self.factors

        stride = 5 if self.can_form else 1
        return power_iteration(multiply, counts, multiply(fitted, counts), tolerance, stride)[1]

    def among(self, tables: Array) -> Array:
        """Return some tables' rows and columns of the matrix, in its true units."""
        if self.is_formed:
            return self.matrix[np.ix_(tables, tables)] * self.unit**2
        rows = self._packed([slice(k, k + 1) for k in tables]) * self.unit
        return rows @ rows.T

    def chance(self) -> Array:
        """Return the mean RV of every two tables over all orders of one's items."""
        return self.unshuffled @ self.unshuffled.T

    @cached_property
    def unshuffled(self) -> Array:
        """Each table's cosines with `linalg.unshuffled_parts`."""
        parts = self.storage.inner(unshuffled_parts(self.storage.n_items))
        return ratio(parts, self.survey.sizes[:, None])

    def leading(self, count: int, tolerance: float) -> tuple[Array, Array]:
        """Return the first `count` eigenvalues and eigenvectors, up to the rank."""
        if self.is_formed:
            return principal_axes(*self.spectrum, count)
        if (count, tolerance) not in self._leading:
            mixtures = self.storage.mixtures(count + 1, count + 14)
            start = self.storage.weighted_sums(mixtures * self.factors[:, None])
            pairs = self._without_matrix(start, count, 1.0, tolerance)
            self._leading[count, tolerance] = principal_axes(*pairs, count)
        return self._leading[count, tolerance]

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        """All positive eigenvalues and their eigenvectors, from the smaller Gram matrix."""
        count, n = self.storage.n_tables, self.storage.n_items
        if count <= n * (n + 1) // 2:
            return principal_axes(*descending_eigh(self.matrix), None)
        rows = self._packed(slices(count, 2**20 // n**2))
        values, vectors = principal_axes(*descending_eigh(rows.T @ rows), None)
        return principal_axes(values, rows @ (vectors / np.sqrt(values)), None)

    def _packed(self, parts: list[slice]) -> Array:
        """Return some tables as rows, whose inner products are entries of the matrix."""
        count = sum(part.stop - part.start for part in parts)
        require_memory(8 * count * self.storage.n_items**2, "A copy of the tables")
        return np.concatenate(
            [packed(self.storage.take(part)) * self.factors[part, None] for part in parts]
        )

    def _without_matrix(
        self, start: Array, count: int, kept: Array | float, tolerance: float = 1e-12
    ) -> tuple[Array, Array]:
        """Iterate on items x items matrices, where a product takes one pass instead of two.

        With the tables as the rows of X, the matrix is XX', and X'X has the same eigenvalues.
        """
        factors = self.factors * kept

        def multiply(rows: Array) -> tuple[Array, Array]:
            # Centring assumes symmetry, which round-off wears away as the residuals shrink.
            matrices = rows.reshape(-1, *start.shape[1:])
            inner, sums = self.storage.round_trip((matrices + matrices.mT) / 2, factors**2)
            return sums.reshape(rows.shape), inner.T * factors

        values, vectors = block_lanczos(multiply, start.reshape(len(start), -1), count, tolerance)
        return values, ratio(vectors.T, np.sqrt(square_sums(vectors)))
