"""What the fit asks of a set of tables, however they are stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pydistatis.core.blocks import Block
from pydistatis.core.linalg import EPS, Array, double_center, mean_weights, ratio

# A kernel takes a block and its tables' rows of coefficients. It returns one row of results
# for each table, and a share of a sum over all tables; either may be None.
Kernel: TypeAlias = Callable[[Block, Any], tuple[Array | None, Array | None]]

# Up to this many cells in all, whole copies of the tables are cheaper than avoiding them.
SMALL_CELLS = 2**17


class Storage(ABC):
    """Cross-product tables, each divided by the square of its entry in `scales`.

    The scales keep sums of squares in range whatever a table's units. A stored table whose
    size is at most its entry in `floors` holds nothing but round-off.
    """

    n_tables: int
    n_items: int
    scales: Array
    floors: Array
    # What remains to be done to the blocks' cells to make them cross-products.
    factor: float = 1.0
    center: bool = False
    # Whether a few rows of every table can be had without reading the tables whole.
    has_panels: bool = True
    # Whether a pass costs more in reading than in arithmetic.
    is_streamed: bool = False
    # Up to this many tables, their Gram matrix costs less than the passes that avoid it.
    most_formed: int = 500

    @abstractmethod
    def sweep(
        self, kernel: Kernel, shape: tuple[int, ...], coefficients: Array | None, operands: int = 0
    ) -> tuple[Array, Array]:
        """Pass once over the tables; return the kernel's rows, each of `shape`, and its sum.

        `operands` counts the items x items matrices that the kernel reads or writes per block.
        """

    @abstractmethod
    def take(self, tables: slice) -> Array:
        """Return some of the tables as whole matrices."""

    @abstractmethod
    def large_gram(self) -> Array:
        """Return `gram` without holding all tables as whole matrices at once."""

    def norms(self, normalization: str) -> Array:
        """Return each table's first eigenvalue, trace or sum of roots of eigenvalues."""
        return self.sweep(partial(_norms, normalization), (), None)[0]

    def survey(self, normalization: str, mixtures: Array) -> tuple[Array, Array, Array]:
        """Return `norms`, the tables' sizes, and weighted sums of the tables at size one."""
        kernel = partial(_survey, normalization)
        rows, sums = self.sweep(kernel, (2,), mixtures, mixtures.shape[1])
        return rows[:, 0], rows[:, 1], self._finish(sums)

    def weighted_sums(self, weights: Array) -> Array:
        """Return one sum of the tables for each column of `weights`."""
        return self._finish(self.sweep(_weighted_sums, (0,), weights, weights.shape[1])[1])

    def inner(self, matrices: Array) -> Array:
        """Return the inner product of every table (rows) with every matrix (columns)."""
        kernel = partial(_inner, self._finish(matrices))
        return self.sweep(kernel, (len(matrices),), None, len(matrices))[0]

    def round_trip(self, matrices: Array, weights: Array) -> tuple[Array, Array]:
        """Return `inner`, and the sums that it weights together with `weights`, in one pass."""
        kernel = partial(_round_trip, self._finish(matrices))
        inner, sums = self.sweep(kernel, (len(matrices),), weights[:, None], len(matrices))
        return inner, self._finish(sums)

    def times(self, thin: Array, coefficients: Array) -> Array:
        """Return every table, multiplied by its coefficient and by a thin matrix."""
        if self.center:
            thin = thin - thin.mean(axis=0)
        kernel = partial(_times, np.ascontiguousarray(thin), self.center)
        return self.sweep(kernel, thin.shape, self.factor * coefficients)[0]

    def gram(self) -> Array:
        """Return the inner products of all pairs of tables."""
        if self.n_tables * self.n_items**2 > SMALL_CELLS:
            return self.large_gram()
        flat = self.take(slice(None)).reshape(self.n_tables, -1)
        return flat @ flat.T

    def _finish(self, matrices: Array) -> Array:
        if self.center:
            matrices = double_center(matrices)
            matrices *= self.factor
            return matrices
        return matrices if self.factor == 1 else self.factor * matrices


def _norms(normalization: str, block: Block, _: None) -> tuple[Array, None]:
    if normalization == "mfa":
        return block.largest_eigenvalues(), None
    if normalization == "nuclear":
        spectra = block.spectra()
        # The root of a round-off eigenvalue would cost half the digits.
        noise = 4 * max(spectra.shape[1], 16) * EPS * np.abs(spectra).max(axis=1, keepdims=True)
        return np.sqrt(np.where(spectra > noise, spectra, 0)).sum(axis=1), None
    return block.traces(), None


def _survey(normalization: str, block: Block, mixtures: Array) -> tuple[Array, Array]:
    sizes = np.sqrt(block.square_sums())
    rows = np.column_stack([_norms(normalization, block, None)[0], sizes])
    return rows, block.weighted_sums(ratio(mixtures, sizes[:, None]))


def _weighted_sums(block: Block, weights: Array) -> tuple[None, Array]:
    return None, block.weighted_sums(weights)


def _inner(matrices: Array, block: Block, _: None) -> tuple[Array, None]:
    return block.inner(matrices), None


def _round_trip(matrices: Array, block: Block, weights: Array) -> tuple[Array, Array]:
    inner = block.inner(matrices)
    return inner, block.weighted_sums(inner * weights)


def _times(thin: Array, center: bool, block: Block, coefficients: Array) -> tuple[Array, None]:
    products = block.times(thin)
    if center:
        products -= (mean_weights(len(thin)) @ products)[:, None]
    products *= coefficients[:, None, None]
    return products, None
