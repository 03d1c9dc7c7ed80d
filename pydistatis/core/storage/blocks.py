"""A cache-sized run of tables, as whole matrices or as thin factors."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from pydistatis._threads import add_up, slices
from pydistatis.core.eigen import largest_eigenvalues
from pydistatis.core.linalg import Array, double_center, mean_weights, square_sums

# With more operands than this, multiplying thin factors out once is cheaper than using them.
_FEW_OPERANDS = 8


class DenseBlock(NamedTuple):
    """Tables S = factor * cells, doubly centred if `center` is set.

    `inner`, `weighted_sums` and `times` act on the bare cells. They are linear, so the storage
    centres their small operands instead of the tables.
    """

    cells: Array
    factor: float
    center: bool

    @property
    def n_tables(self) -> int:
        return len(self.cells)

    def part(self, tables: slice) -> "DenseBlock":
        return self._replace(cells=self.cells[tables])

    def dense(self) -> Array:
        return self.factor * (double_center(self.cells) if self.center else self.cells)

    def largest_eigenvalues(self) -> Array:
        return largest_eigenvalues(*self)

    def spectra(self) -> Array:
        parts = slices(self.n_tables, 2**17 // self.cells[0].size)
        return np.concatenate([np.linalg.eigvalsh(self.part(x).dense()) for x in parts])

    def traces(self) -> Array:
        traces: Array = np.einsum("kii->k", self.cells)
        if self.center:
            traces = traces - self._row_means().sum(axis=1)
        return self.factor * traces

    def square_sums(self) -> Array:
        sums = raw = square_sums(self.cells)
        if self.center:
            # Centring takes out the row means and the column means, and puts back their mean.
            means = self._row_means()
            sums = raw - 2 * means.shape[1] * square_sums(means) + means.sum(axis=1) ** 2
            # A large constant part cancels too many digits in that difference.
            for k in np.flatnonzero(sums < raw / 1000):
                sums[k] = square_sums(double_center(self.cells[k : k + 1]))[0]
        return self.factor**2 * sums

    def inner(self, matrices: Array) -> Array:
        return self._flat() @ matrices.reshape(len(matrices), -1).T

    def weighted_sums(self, weights: Array) -> Array:
        sums: Array = np.dot(weights.T, self._flat())
        return sums.reshape(-1, *self.cells.shape[1:])

    def times(self, thin: Array) -> Array:
        return self.cells @ thin

    def _flat(self) -> Array:
        return self.cells.reshape(len(self.cells), -1)

    def _row_means(self) -> Array:
        return self.cells @ mean_weights(self.cells.shape[-1])


class FactorBlock(NamedTuple):
    """Tables S = X'X, where each X in `factors` is variables x items."""

    factors: Array

    @property
    def n_tables(self) -> int:
        return len(self.factors)

    def part(self, tables: slice) -> "FactorBlock":
        return FactorBlock(self.factors[tables])

    def dense(self) -> Array:
        return self.factors.mT @ self.factors

    def largest_eigenvalues(self) -> Array:
        return largest_eigenvalues(self._small_side())

    def spectra(self) -> Array:
        return np.linalg.eigvalsh(self._small_side())

    def traces(self) -> Array:
        return square_sums(self.factors)

    def square_sums(self) -> Array:
        return square_sums(self._small_side())

    def inner(self, matrices: Array) -> Array:
        if len(matrices) > _FEW_OPERANDS:
            return np.concatenate([block.inner(matrices) for _, block in self._expanded()])
        flat = self.factors.reshape(len(self.factors), -1)
        products = (self._rows() @ matrices).reshape(len(matrices), *flat.shape)
        return np.vecdot(products, flat).T

    def weighted_sums(self, weights: Array) -> Array:
        if weights.shape[1] > _FEW_OPERANDS:
            parts = (block.weighted_sums(weights[part]) for part, block in self._expanded())
            return reduce(add_up, parts)
        by_row = np.repeat(weights.T, self.factors.shape[1], axis=1)
        return self._rows().T @ (by_row[:, :, None] * self._rows())

    def times(self, thin: Array) -> Array:
        return self.factors.mT @ (self.factors @ thin)

    def _expanded(self) -> Iterator[tuple[slice, DenseBlock]]:
        count, _, n = self.factors.shape
        for part in slices(count, 2**21 // n**2):
            yield part, DenseBlock(self.part(part).dense(), 1.0, False)

    def _rows(self) -> Array:
        return self.factors.reshape(-1, self.factors.shape[-1])

    def _small_side(self) -> Array:
        """Return XX', which has the table's non-zero eigenvalues."""
        return self.factors @ self.factors.mT


Block: TypeAlias = DenseBlock | FactorBlock
