"""The tables x tables similarity matrix, formed only when it is small or asked for."""

from functools import cached_property

import numpy as np

from pydistatis._errors import InputError
from pydistatis._options import require_memory
from pydistatis._threads import slices, threaded_sum
from pydistatis.core.krylov import block_lanczos
from pydistatis.core.linalg import Array, descending_eigh, principal_axes, ratio, square_sums
from pydistatis.core.storage import Storage

_DENSE_SOLVER_TABLES = 40
_KRYLOV_CELLS = 2**22


class Similarity:
    """Inner products of the normalised tables, or their cosines (RV coefficients).

    Attributes
    ----------
    sizes
        The stored tables' Frobenius norms, zero for a table that holds nothing.
    usable
        Whether each table has positive variance to be normalised by.
    coefficients
        What turns each stored table into its normalised form.
    factors
        What turns each stored table into one whose inner products are `matrix`.
    lengths
        The root of the matrix's diagonal, divided by `unit` to keep its squares in range.
    """

    uses_gram = True

    def __init__(self, storage: Storage, normalization: str, kind: str) -> None:
        self.storage = storage
        self._leading: dict[tuple[int, float], tuple[Array, Array]] = {}
        is_cheap = storage.n_tables <= storage.most_formed and storage.has_panels
        self.is_formed = self.uses_gram and is_cheap
        if self.is_formed:
            norms, gram = storage.norms(normalization), storage.gram()
            sizes = np.sqrt(gram.diagonal())
        else:
            # More vectors at once cost arithmetic and save passes.
            width = self._affordable(1, 8) if storage.is_streamed else 1
            norms, sizes, self._start = storage.survey(normalization, self._mixtures(width))
        self.sizes = np.where(sizes > storage.floors, sizes, 0)
        self._normalize(normalization, norms)

        self.unit, self.lengths = 1.0, np.sign(self.sizes)
        if kind == "scalar" and self.sizes.any():
            self.lengths = self.coefficients * self.sizes
            self.unit = float(self.lengths.max())
            self.lengths /= self.unit
        self.factors = ratio(self.lengths, self.sizes)
        if self.is_formed:
            vars(self)["matrix"] = self._from_gram(gram)

    def _normalize(self, normalization: str, norms: Array) -> None:
        reference = np.sqrt(self.sizes) if normalization == "nuclear" else self.sizes
        self.usable = (self.sizes > 0) & (norms > 1e-10 * reference)
        if normalization == "none":
            self.usable = self.sizes > 0
            if not 1e-150 < self.storage.scales.max() < 1e150:
                raise InputError(
                    "The tables' values are too large or small to analyse without normalisation."
                )
            self.coefficients = self.storage.scales**2
            return
        # A table that cannot be normalised gets no weight, and any finite scale will do for it.
        self.coefficients = ratio(1.0, np.where(self.usable, norms, reference))
        if normalization == "nuclear":
            self.coefficients *= self.storage.scales

    @cached_property
    def matrix(self) -> Array:
        """The whole matrix, divided by the square of `unit`."""
        count = self.storage.n_tables
        require_memory(8 * count**2, f"The {count:,} x {count:,} matrix of similarities")
        return self._from_gram(self.storage.gram())

    def _from_gram(self, gram: Array) -> Array:
        def scale(rows: slice) -> None:
            gram[rows] *= self.factors[rows, None] * self.factors

        threaded_sum(scale, slices(len(gram), 2**16 // len(gram)), threads=not self.is_formed)
        gram.flat[:: len(gram) + 1] = self.lengths**2
        return gram

    def times(self, vectors: Array) -> Array:
        """Return vectors @ matrix."""
        if "matrix" in vars(self):
            return vectors @ self.matrix
        sums = self.storage.weighted_sums((vectors * self.factors).T)
        products: Array = self.storage.inner(sums).T * self.factors
        return products

    def first(self, kept: Array) -> tuple[float, Array]:
        """Return the first eigenpair of the rows and columns of the kept tables."""
        if not self.is_formed:
            values, vectors = self._without_matrix(self._start, 1, kept)
            return float(values[0]), vectors[:, 0]
        return first_eigenpair(self.matrix if kept.all() else self.matrix * np.outer(kept, kept))

    def among(self, tables: Array) -> Array:
        """Return some tables' rows and columns of the matrix, in its true units."""
        if "matrix" in vars(self):
            return self.matrix[np.ix_(tables, tables)] * self.unit**2
        rows = packed_tables(self.storage, self.factors * self.unit, tables)
        return rows @ rows.T

    def leading(self, count: int, tolerance: float) -> tuple[Array, Array]:
        """Return the first `count` eigenvalues and eigenvectors, up to the rank."""
        if self.is_formed or "spectrum" in vars(self):
            return principal_axes(*self.spectrum, count)
        if (count, tolerance) not in self._leading:
            mixtures = self._mixtures(self._affordable(count + 1, count + 14))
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
        rows = packed_tables(self.storage, self.factors)
        values, vectors = principal_axes(*descending_eigh(rows.T @ rows), None)
        return principal_axes(values, rows @ (vectors / np.sqrt(values)), None)

    def _affordable(self, least: int, most: int) -> int:
        """Return how many items x items matrices to iterate on at once."""
        return max(least, min(most, _KRYLOV_CELLS // self.storage.n_items**2))

    def _mixtures(self, width: int) -> Array:
        """Return start vectors: equal weights, which are close to the answer, then random ones."""
        mixtures = np.random.default_rng(0).standard_normal((self.storage.n_tables, width))
        mixtures[:, 0] = 1
        return mixtures

    def _without_matrix(
        self, start: Array, count: int, kept: Array | float, tolerance: float = 1e-12
    ) -> tuple[Array, Array]:
        """Iterate on items x items matrices, where a product takes one pass instead of two."""
        factors = self.factors * kept

        def multiply(rows: Array) -> tuple[Array, Array]:
            # Centring assumes symmetry, which round-off wears away as the residuals shrink.
            matrices = rows.reshape(-1, *start.shape[1:])
            inner, sums = self.storage.round_trip((matrices + matrices.mT) / 2, factors**2)
            return sums.reshape(rows.shape), inner.T * factors

        values, vectors = block_lanczos(multiply, start.reshape(len(start), -1), count, tolerance)
        return values, ratio(vectors.T, np.sqrt(square_sums(vectors)))


def packed_tables(storage: Storage, coefficients: Array, tables: Array | None = None) -> Array:
    """Return the tables' upper triangles as rows, weighted so that inner products are kept."""
    n = storage.n_items
    rows, columns = np.triu_indices(n)
    count = storage.n_tables if tables is None else len(tables)
    require_memory(8 * count * len(rows), "A copy of the tables")
    weights = np.where(rows == columns, 1, 2**0.5)
    packed, done = np.empty((count, len(rows))), 0
    for part in (
        slices(count, 2**20 // n**2) if tables is None else [slice(k, k + 1) for k in tables]
    ):
        some = storage.take(part)[:, rows, columns] * weights * coefficients[part, None]
        packed[done : done + len(some)] = some
        done += len(some)
    return packed


def first_eigenpair(matrix: Array) -> tuple[float, Array]:
    """Return a similarity matrix's first eigenpair; among ties, the vector nearest to equal."""
    if len(matrix) > _DENSE_SOLVER_TABLES and matrix.min() >= 0:
        # Without negative entries, powers lead from equal weights to the first eigenvector.
        vector = matrix.sum(axis=1)
        for _ in range(12):
            vector = matrix @ (matrix @ (matrix @ vector))
            vector /= np.sqrt(vector @ vector)
            image = matrix @ vector
            value = float(vector @ image)
            if np.abs(image - value * vector).max() <= 1e-14 * value * vector.max():
                return value, vector
            vector = image
    values, vectors = descending_eigh(matrix)
    if len(values) > 1 and values[1] > values[0] * (1 - 1e-12):
        tied = vectors[:, values > values[0] * (1 - 1e-12)]
        nearest = tied @ tied.sum(axis=0)
        return float(values[0]), ratio(nearest, np.sqrt(nearest @ nearest))
    return float(values[0]), vectors[:, 0]
