"""Tables stored as thin factors: sorts, ranks and blocks of variables."""

import numpy as np

from pydistatis._threads import slices, threaded_sum
from pydistatis.core.linalg import Array, squared_distances
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.blocks import FactorBlock
from pydistatis.core.storage.gram import gram_from_panels
from pydistatis.core.storage.protocol import Kernel, Storage, Survey
from pydistatis.core.storage.sources import Swept

_BLOCK_CELLS = 2**17


class Factors(Storage):
    """Tables X'X, from variables x items arrays X whose rows are centred.

    `rows` holds the variables of all tables, one table after another; `widths` counts them.
    """

    def __init__(self, rows: Array, widths: Array) -> None:
        self.n_tables, self.n_items = len(widths), rows.shape[1]
        # Passes work on items x items matrices, which thin factors' own products do not.
        self.most_formed = max(self.most_formed, 3 * self.n_items)
        self.floors = np.zeros(self.n_tables)
        starts = np.cumsum(widths) - widths
        largest = np.maximum.reduceat(np.maximum(rows.max(axis=1), -rows.min(axis=1)), starts)
        # The next power of two, by which division is exact.
        self.scales = np.ldexp(1.0, np.clip(np.frexp(largest)[1], -1000, 1000))

        # Tables of equal width go through BLAS as one batch.
        self.blocks: list[tuple[Array, FactorBlock]] = []
        for width in np.unique(widths):
            members = np.flatnonzero(widths == width)
            for part in slices(len(members), _BLOCK_CELLS // (width * self.n_items)):
                tables = members[part]
                factors = rows[starts[tables, None] + np.arange(width)]
                factors /= self.scales[tables, None, None]
                if width > self.n_items:
                    factors = np.linalg.qr(factors, mode="r")
                self.blocks.append((tables, FactorBlock(factors)))
        self._n_rows = int(np.minimum(widths, self.n_items).sum())

    def sweep(self, kernel: Kernel, shape: tuple[int, ...], operands: int = 0) -> Swept:
        results = np.empty((self.n_tables, *shape))

        def work(entry: tuple[Array, FactorBlock]) -> Array | None:
            tables, block = entry
            rows, total = kernel(block, tables)
            if rows is not None:
                results[tables] = rows
            return total

        worth_threads = operands > 0 and self._n_rows * self.n_items > _BLOCK_CELLS
        return results, threaded_sum(work, self.blocks, threads=worth_threads)

    def take(self, tables: slice) -> Array:
        wanted = range(self.n_tables)[tables]
        dense = np.empty((len(wanted), self.n_items, self.n_items))
        for members, block in self.blocks:
            part = slice(*members.searchsorted([wanted.start, wanted.stop]))
            dense[members[part] - wanted.start] = block.part(part).dense()
        return dense

    def cells(self) -> Array:
        return squared_distances(self.take(slice(None))) * self.scales[:, None, None] ** 2

    def centred_rows(self, rows: Array) -> Array:
        # A squared distance is two squared lengths, less twice the cross-product.
        lengths = np.empty((self.n_tables, 1, self.n_items))
        for tables, (factors,) in self.blocks:
            lengths[tables, 0] = np.square(factors).sum(axis=1)
        rows = (lengths - rows) / 2
        return rows - rows.mean(axis=2, keepdims=True)

    def similarity(self, survey: Survey, lengths: Array) -> Similarity:
        return Similarity(self, survey, lengths)

    def _panel(self, rows: slice) -> Array:
        panel = np.empty((self.n_tables, rows.stop - rows.start, self.n_items - rows.start))
        for tables, (factors,) in self.blocks:
            panel[tables] = factors[:, :, rows].mT @ factors[:, :, rows.start :]
        return panel

    def large_gram(self) -> Array:
        n = self.n_items
        # The factors cost (all variables)^2 x items; the tables' cells, tables^2 x items^2 / 2.
        if self._n_rows**2 * (n + 40) > self.n_tables**2 * n * n * 0.8:
            return gram_from_panels(self._panel, self.n_tables, n)
        gram = np.empty((self.n_tables, self.n_tables))

        def fill(pair: tuple[int, int]) -> None:
            # The inner product of X'X and Y'Y is the sum of the squares of XY'.
            (these, (left,)), (those, (right,)) = (self.blocks[index] for index in pair)
            products = left.reshape(-1, n) @ right.reshape(-1, n).T
            products *= products
            sums = products.reshape(len(these), left.shape[1], -1).sum(axis=1)
            sums = sums.reshape(len(these), len(those), -1) @ np.ones(right.shape[1])
            gram[these[:, None], those], gram[those[:, None], these] = sums, sums.T

        threaded_sum(fill, [(i, j) for i in range(len(self.blocks)) for j in range(i + 1)])
        return gram
