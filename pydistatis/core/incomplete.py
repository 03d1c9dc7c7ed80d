"""Similarities between incomplete tables, measured on observed cells only."""

from functools import cached_property

import numpy as np

from pydistatis._options import require_memory
from pydistatis.core.completion import Gaps, center_observed, first_from_agreement
from pydistatis.core.inspection import inspect
from pydistatis.core.linalg import Array, descending_eigh, principal_axes, ratio
from pydistatis.core.similarity import Similarity
from pydistatis.core.sources import ArraySource
from pydistatis.core.stack import Stack


class IncompleteSimilarity(Similarity):
    """Stands in for `Similarity`: a table filled in from the consensus would agree with it."""

    storage: Stack
    uses_gram = False

    def __init__(self, storage: Stack, normalization: str, kind: str, gaps: Gaps) -> None:
        self.gaps = gaps
        super().__init__(storage, normalization, kind)

    def _normalize(self, normalization: str, norms: Array) -> None:
        """Restore what filling took from the norms: a filled cell has none of a table's noise.

        The loss is measured by stretching each table's observed departures from the consensus
        to the energy that a complete table's would have, and is pooled over the tables.
        """
        self.norm_correction = 0.0
        if normalization in ("mfa", "nuclear"):
            gaps, lacking = self.gaps, 1 - self.gaps.coverage
            expected = gaps.units[:, None, None] * gaps.consensus
            cells = self.storage.cells()
            cells -= expected
            cells /= np.sqrt(gaps.coverage)[:, None, None]
            cells += expected
            source = ArraySource(cells)
            stretched = Stack(source, self.storage.recipe, inspect(source, zero_diagonal=False))
            rescale = (stretched.scales / self.storage.scales) ** (1 + (normalization == "mfa"))
            gains = ratio(stretched.norms(normalization) * rescale, norms)
            sound = (gains > 0) & (gaps.shares > 0) & (norms > 0)
            losses = lacking * ratio(np.log(gains[sound]).sum(), np.asarray(lacking[sound].sum()))
            norms, self.norm_correction = norms * np.exp(losses), float(losses.mean())
        super()._normalize(normalization, norms)

    def first(self, kept: Array) -> tuple[float, Array]:
        value, vector = first_from_agreement(self.gaps.agreement, kept)
        # RV runs higher by chance on fewer items, which must not earn a table weight.
        vector = vector * self.lengths * self.gaps.coverage
        return value * float(np.mean(self.lengths[kept] ** 2)), vector / np.linalg.norm(vector)

    def observed_part(self, tables: Array, part: slice) -> Array:
        """Return matrices as these tables would have them: on their cells, and centred there."""
        mask = self.gaps.observed[part]
        return center_observed(tables, mask) if self.storage.recipe.center else tables * mask

    @cached_property
    def pairwise(self) -> tuple[Array, Array, Array]:
        """Each pair's RV on the cells that they share, its chance level, and their overlap.

        The first two are NaN where a pair shares too few items.
        """
        count, n, _ = self.gaps.observed.shape
        require_memory(100 * count**2, f"The {count:,} x {count:,} matrix of similarities")
        every = slice(None)
        tables = self.observed_part(self.storage.take(every), every)
        # Entry [k, l] of each is a sum over the cells that tables k and l share.
        products, squares, traces, totals, n_cells, n_items = np.zeros((6, count, count))
        for i in range(n):
            rows, mask = tables[:, i], self.gaps.observed[:, i].astype(float)
            sums, counts = rows @ mask.T, mask @ mask.T
            products += rows @ rows.T
            squares += rows**2 @ mask.T
            traces += np.outer(rows[:, i], mask[:, i])
            totals += sums
            n_cells += counts
            n_items += counts > 0
            if self.storage.recipe.center:
                means = ratio(2 * sums, counts)
                products -= means * sums.T
                squares -= means * sums
        constant = ratio(totals, np.sqrt(n_cells))
        chance = ratio((traces - constant) * (traces - constant).T, n_items - 1)
        if self.storage.recipe.center:
            products += constant * constant.T
            squares += constant**2
        else:
            chance += constant * constant.T
        sizes = np.sqrt(squares * (squares > 1e-12 * self.sizes[:, None] ** 2))
        # Any two tables agree perfectly on two items.
        known = np.where(n_items > 2, 1, np.nan)
        rv = np.clip(ratio(products, sizes * sizes.T), -1, 1) * known
        np.fill_diagonal(rv, self.sizes > 0)
        own = np.sqrt(n_cells.diagonal())
        return rv, ratio(chance, sizes * sizes.T) * known, n_cells / np.outer(own, own)

    @cached_property
    def matrix(self) -> Array:
        return self.pairwise[0] * np.outer(self.lengths, self.lengths)

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        # RV on a few items is noisy and runs high. So where two tables do not overlap, they are
        # taken to agree as far as each agrees with the rest.
        rv, _, overlap = self.pairwise
        expected = np.outer(self.gaps.agreement, self.gaps.agreement)
        filled = expected + np.nan_to_num(overlap * (rv - expected))
        filled *= np.outer(self.lengths, self.lengths)
        return principal_axes(*descending_eigh(filled), None)

    def among(self, tables: Array) -> Array:
        return self.matrix[np.ix_(tables, tables)] * self.unit**2

    def leading(self, count: int, tolerance: float) -> tuple[Array, Array]:
        return principal_axes(*self.spectrum, count)
