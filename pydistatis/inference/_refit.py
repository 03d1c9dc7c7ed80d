"""The weights and compromises of many bootstrap replicates at once."""

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.incomplete import IncompleteSimilarity
from pydistatis.core.linalg import Array, double_center, probe, ratio
from pydistatis.core.storage import SMALL_CELLS
from pydistatis.fit import DistatisResult

# Up to this many tables, forming their similarities costs less than passing over them.
_FORMED_TABLES = 1500
_MOST_STEPS = 1000
_FEWEST_WITNESSES, _MOST_THIN_PAIRS = 4, 0.1


class CompleteRefit:
    """Refits from the similarities and tables that the fit has already."""

    def __init__(self, fit: DistatisResult, method: str) -> None:
        self.solution, self.similarity = fit.solution, fit.solution.similarity
        storage = self.similarity.storage
        # The total bootstrap has no R result to match, and Monte Carlo error dwarfs this.
        self.tolerance = 1e-6 if method == "total" else 1e-11
        self.reweights = method != "partial"
        has_matrix = self.reweights and storage.n_tables <= _FORMED_TABLES and storage.has_panels
        self.matrix = self.similarity.matrix if has_matrix else None
        is_small = storage.n_tables * storage.n_items**2 <= SMALL_CELLS
        # Whether a replicate can do without passes over the tables.
        self.is_in_memory = not self.reweights or (has_matrix and (is_small or method != "total"))

    def weights(self, counts: Array) -> Array:
        """Return each table's total weight in each replicate.

        A replicate's similarity matrix repeats the fit's rows and columns, so its first
        eigenvector is that of the fit's matrix times the counts.
        """
        weights = counts * (self._first_eigenvectors(counts) if self.reweights else 1)
        weights /= weights.sum(axis=1, keepdims=True)
        if self.reweights and weights.min() < -1e-12:
            again = weights.min(axis=1) < -1e-12
            weights[again] = self.weights(counts[again] * (weights[again] >= -1e-12))
        return weights

    def _first_eigenvectors(self, counts: Array) -> Array:
        vectors = np.empty_like(counts)
        unsolved = np.arange(len(counts))
        current = self._times(counts * self.solution.weights)
        for _ in range(_MOST_STEPS):
            current /= np.sqrt(np.vecdot(current, current))[:, None]
            previous, current = current, self._times(current * counts)
            gap = np.abs(current / np.vecdot(current, previous)[:, None] - previous)
            going = gap.max(axis=1) > self.tolerance * counts.shape[1] ** -0.5
            if going.sum() <= len(going) // 2:
                vectors[unsolved] = current
                unsolved, current, counts = unsolved[going], current[going], counts[going]
                if not len(unsolved):
                    break
            if self.matrix is not None:
                current = self._times(self._times(current * counts) * counts)
        vectors[unsolved] = current
        return vectors

    def _times(self, vectors: Array) -> Array:
        return self.similarity.times(vectors) if self.matrix is None else vectors @ self.matrix

    def compromises(self, weights: Array, counts: Array) -> Array:
        return self.similarity.storage.weighted_sums((weights * self.similarity.coefficients).T)


class IncompleteRefit:
    """Fills the gaps again in each replicate, from the tables that it drew.

    Each table keeps the scale and the agreement that it has in the fit.
    """

    is_in_memory = True

    def __init__(self, fit: DistatisResult, method: str) -> None:
        gaps, missing = fit.tables._gaps, fit.tables.missing
        assert gaps is not None
        assert missing is not None
        count, n, _ = gaps.observed.shape
        witnesses = missing.pair_counts.to_numpy()[np.triu_indices(n, 1)]
        if (thin := np.mean(witnesses < min(_FEWEST_WITNESSES, count))) > _MOST_THIN_PAIRS:
            raise InputError(
                f"The bootstrap would understate the uncertainty: {thin:.0%} of the pairs of items "
                f"are in fewer than {_FEWEST_WITNESSES} tables, too few to show their spread."
            )
        self.gaps, self.fitted = gaps, fit.solution.weights
        similarity = fit.solution.similarity
        assert isinstance(similarity, IncompleteSimilarity)
        storage = similarity.storage
        self.recipe = storage.recipe
        self.mask = gaps.observed.reshape(count, -1).astype(float)
        self.cells = ratio(storage.cells().reshape(count, -1) * self.mask, gaps.units[:, None])
        # The tables' norms were corrected for their gaps, and a third of that may be wrong. A
        # fixed contrast of a replicate's counts serves as its standard normal draw.
        self.doubt = similarity.norm_correction / 3
        contrast = probe(count) - probe(count)[self.fitted > 0].mean()
        self.contrast = contrast / np.linalg.norm(contrast[self.fitted > 0])
        self.coefficients = similarity.coefficients * gaps.units / storage.scales**2

    def weights(self, counts: Array) -> Array:
        return counts * self.fitted / (counts @ self.fitted)[:, None]

    def compromises(self, weights: Array, counts: Array) -> Array:
        gaps, shares = self.gaps, counts * self.gaps.shares
        totals = shares @ self.mask
        # Plain means, so that what the fit's shrinkage may have cost widens the regions.
        means = np.where(totals > 0, ratio(shares @ self.cells, totals), gaps.consensus.ravel())
        doubt = np.exp(self.doubt * (counts @ self.contrast))
        weights = weights * self.coefficients * doubt[:, None]
        sums = weights @ self.cells + (weights.sum(axis=1)[:, None] - weights @ self.mask) * means
        sums = self.recipe.factor * sums.reshape(-1, *gaps.consensus.shape)
        return double_center(sums) if self.recipe.center else sums
