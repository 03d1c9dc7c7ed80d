"""What DISTATIS asks of a set of tables, however they are stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from pydistatis._threads import slices
from pydistatis.core.completion import Observed
from pydistatis.core.diagnostics import departures
from pydistatis.core.linalg import Array, double_center, mean_weights, ratio
from pydistatis.core.storage.blocks import Block
from pydistatis.core.storage.sources import Swept

# A kernel takes a block and its tables' positions. It returns one row of results for each table,
# and a share of a sum over all tables; either may be None. It may be sent to a cluster with all
# that it refers to, so it must not refer to the storage.
Kernel: TypeAlias = Callable[[Block, Array | slice], tuple[Array | None, Array | None]]
# Takes the weights and the counts of some resamples, as rows, and returns their compromises.
Resampler: TypeAlias = Callable[[Array, Array], Array]
# Squared distances, covariances that are to be centred, or what counts as cross-products already.
Contents: TypeAlias = Literal["distances", "covariances", "products"]

# Up to this many cells in all, whole copies of the tables are cheaper than avoiding them.
SMALL_CELLS = 2**17
_KRYLOV_CELLS = 2**22


class Norm(NamedTuple):
    """A measure of each table in a block. A table t times as large measures t**degree as much."""

    measure: Callable[[Block], Array]
    degree: float
    grows_with_noise: bool


class Survey(NamedTuple):
    """Each table's norm, and its size (the root of its sum of squares; 0 if it holds nothing).

    Few tables come with their `gram`; many with `start`, some sums of them to iterate from.
    `correction` is the mean logarithm of what the norms were raised by, to allow for gaps.
    """

    norms: Array
    sizes: Array
    gram: Array | None
    start: Array | None
    correction: float = 0.0


class Storage(ABC):
    """Symmetric tables, each divided by the square of its entry in `scales`.

    The scales keep sums of squares in range whatever a table's units. A stored table whose
    size is at most its entry in `floors` holds nothing but round-off.
    """

    n_tables: int
    n_items: int
    scales: Array
    floors: Array
    holds: Contents = "products"
    # What `centred` left to do to the blocks' cells. It is linear, so it is done to the few
    # operands and results of a pass instead of to every table.
    factor: float = 1.0
    center: bool = False
    # Whether a few rows of every table can be had without reading the tables whole.
    has_panels: bool = True
    # Whether a pass costs more in reading than in arithmetic.
    is_streamed: bool = False
    # Tables that are not in memory may not fit there, so no copy of them all may be kept.
    is_in_memory: bool = True
    # Up to this many tables, their Gram matrix costs less than the passes that avoid it.
    most_formed: int = 500

    # What each storage defines

    @abstractmethod
    def sweep(self, kernel: Kernel, shape: tuple[int, ...], operands: int = 0) -> Swept:
        """Pass once over the tables; return the kernel's rows, each of `shape`, and its sum.

        `operands` counts the items x items matrices that the kernel reads or writes per block.
        """

    @abstractmethod
    def take(self, tables: slice) -> Array:
        """Return some of the tables as whole matrices."""

    @abstractmethod
    def cells(self) -> Array:
        """Return the squared distances or covariances in their own units, NaN where missing."""

    def centred(self, factor: float) -> Self:
        """Return a view of the tables as factor * HDH, if they are not cross-products already."""
        return self

    @abstractmethod
    def centred_rows(self, rows: Array) -> Array:
        """Centre (tables, new items, items) rows of `cells`, over `scales`, as the tables are."""

    @abstractmethod
    def large_gram(self) -> Array:
        """Return `gram` without holding all tables as whole matrices at once."""

    @abstractmethod
    def similarity(self, survey: Survey, lengths: Array) -> Any:
        """Return the `Similarity` of the tables, once they are scaled to these lengths."""

    # What follows from that

    def pick(self, tables: Array) -> Array:
        """Return a copy of the tables at these positions, reading each unbroken run at once."""
        runs = np.split(tables, np.flatnonzero(np.diff(tables) != 1) + 1)
        return np.concatenate([self.take(slice(run[0], run[-1] + 1)) for run in runs])

    def weighted_sums(self, weights: Array) -> Array:
        """Return one sum of the tables for each column of `weights`."""
        _, sums = self.sweep(
            lambda block, tables: (None, block.weighted_sums(weights[tables])),
            shape=(0,),
            operands=weights.shape[1],
        )
        return self._finish(sums)

    def inner(self, matrices: Array) -> Array:
        """Return the inner product of every table (rows) with every matrix (columns)."""
        matrices, count = self._finish(matrices), len(matrices)
        return self.sweep(lambda block, _: (block.inner(matrices), None), (count,), count)[0]

    def round_trip(self, matrices: Array, weights: Array) -> tuple[Array, Array]:
        """Return `inner`, and the sums that it weights together with `weights`, in one pass."""
        matrices = self._finish(matrices)

        def kernel(block: Block, tables: Array | slice) -> Swept:
            inner = block.inner(matrices)
            return inner, block.weighted_sums(inner * weights[tables, None])

        inner, sums = self.sweep(kernel, (len(matrices),), len(matrices))
        return inner, self._finish(sums)

    def times(self, thin: Array, coefficients: Array) -> Array:
        """Return every table, multiplied by its coefficient and by a thin matrix."""
        center, coefficients = self.center, self.factor * coefficients
        thin = np.ascontiguousarray(thin - thin.mean(axis=0) if center else thin)

        def kernel(block: Block, tables: Array | slice) -> tuple[Array, None]:
            products = block.times(thin)
            if center:
                products -= (mean_weights(len(thin)) @ products)[:, None]
            products *= coefficients[tables, None, None]
            return products, None

        return self.sweep(kernel, thin.shape)[0]

    def gram(self) -> Array:
        """Return the inner products of all pairs of tables."""
        if self.n_tables * self.n_items**2 > SMALL_CELLS:
            return self.large_gram()
        flat = self.take(slice(None)).reshape(self.n_tables, -1)
        return flat @ flat.T

    def norms(self, norm: Norm) -> Array:
        """Return each table's norm."""
        return self.sweep(lambda block, _: (norm.measure(block), None), ())[0]

    def mixtures(self, least: int, most: int) -> Array:
        """Return as many columns of weights to iterate from as memory allows, within the bounds.

        The first are equal, which is close to the first eigenvector; the rest are random.
        """
        width = max(least, min(most, _KRYLOV_CELLS // self.n_items**2))
        weights = np.random.default_rng(0).standard_normal((self.n_tables, width))
        weights[:, 0] = 1
        return weights

    def _finish(self, matrices: Array) -> Array:
        if self.center:
            matrices = double_center(matrices)
            matrices *= self.factor
        return matrices

    # What incomplete tables do differently

    @property
    def seen(self) -> Array:
        """Which items each table has."""
        return np.broadcast_to(True, (self.n_tables, self.n_items))

    @property
    def observed(self) -> Array | Observed:
        """Which cells each table has; index it by some of the tables."""
        return np.broadcast_to(True, (self.n_tables, self.n_items, self.n_items))

    @property
    def strata(self) -> Array:
        """A number for each table's items: a shuffle may exchange those that have the same."""
        return np.broadcast_to(0, (self.n_tables, self.n_items))

    def survey(self, norm: Norm) -> Survey:
        """Measure every table, and in the same pass make a start on their similarities."""
        if self.n_tables <= self.most_formed and self.has_panels:
            norms, gram, start = self.norms(norm), self.gram(), None
            sizes = np.sqrt(gram.diagonal())
        else:
            # More vectors at once cost arithmetic and save passes.
            weights = self.mixtures(1, 8 if self.is_streamed else 1)
            rows, sums = self.sweep(partial(_survey, norm, weights), (2,), weights.shape[1])
            norms, sizes, gram, start = rows[:, 0], rows[:, 1], None, self._finish(sums)
        return Survey(norms, np.where(sizes > self.floors, sizes, 0), gram, start)

    def departures(self, reference: Array) -> Array:
        """Return `diagnostics.departures` of every table from one matrix."""
        return self.sweep(partial(_departures, reference[None]), (self.n_items + 1,), 1)[0]

    def resampler(self, survey: Survey, coefficients: Array, fitted: Array) -> Resampler:
        """Return what adds up the normalised tables for resamples of a fit with these weights."""
        return lambda weights, counts: self.weighted_sums((weights * coefficients).T)


def _survey(norm: Norm, weights: Array, block: Block, tables: Array | slice) -> Swept:
    sizes = np.sqrt(block.square_sums())
    rows = np.column_stack([norm.measure(block), sizes])
    return rows, block.weighted_sums(ratio(weights[tables], sizes[:, None]))


def _departures(reference: Array, block: Block, _: object) -> tuple[Array, None]:
    parts = slices(block.n_tables, 2**17 // reference.size)
    return np.concatenate([departures(block.part(x).dense(), reference) for x in parts]), None
