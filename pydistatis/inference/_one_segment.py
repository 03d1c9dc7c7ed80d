"""The test of "there is one segment", and the number of segments that follows from it."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pydistatis._random import generator
from pydistatis._threads import slices
from pydistatis.core.clustatis import memberships
from pydistatis.core.linalg import Array, ratio, squared_distances
from pydistatis.core.passes import person_sums
from pydistatis.core.splits import FEWEST_MEMBERS, N_CONTRASTS, Split
from pydistatis.fit import DistatisResult
from pydistatis.inference._permute import Scheme, rounds
from pydistatis.inference._pvalues import LEVEL

_MOST_PAIRS = 1000
# A p-value this large in so few resamples could not come down to the level in more.
_GLANCE, _HOPELESS = 99, 0.25


class Verdict(NamedTuple):
    pvalue: float
    floor: float
    n_segments: int


class SegmentTest:
    """Tests sets of people, whose cosines beyond chance are in `agreement`."""

    def __init__(self, fit: DistatisResult, people: Array, agreement: Array, seed: int) -> None:
        self.agreement, self.stream = agreement, generator(seed)
        self.are_sorts = fit.tables.kind == "sorting" or _holds_sorts(fit)
        self.are_discrete = self.are_sorts or fit.tables.kind == "ranks"
        self.are_incomplete = fit.tables.missing is not None
        self.cells = None
        if self.are_discrete or self.are_incomplete:
            kept = fit.solution.tables.usable
            self.cells = [person_sums(x[kept], people) for x in _pair_cells(fit, self.are_sorts)]

    def verdict(self, partitions: Iterable[Array], n_resamples: int | None) -> Verdict:
        """Test the whole panel, then find the finest partition whose segments all differ.

        Three segments that are equally far apart have no first contrast, but any two of them do.
        """
        verdict = self._test(np.arange(len(self.agreement)), n_resamples)
        for labels in partitions:
            finer = self._weakest_pair(labels, n_resamples)
            if finer is not None:
                verdict = min(verdict, finer)._replace(n_segments=labels.max() + 1)
        return verdict

    def _weakest_pair(self, labels: Array, n_resamples: int | None) -> Verdict | None:
        """Return the largest p-value of any two segments, or None if it is not significant."""
        members = memberships(labels, labels.max() + 1)
        sizes = members.sum(axis=1)
        if sizes.min() < FEWEST_MEMBERS:
            return None
        between = members @ self.agreement @ members.T / np.outer(sizes, sizes)
        likest_first = sorted(combinations(range(len(sizes)), 2), key=lambda pair: -between[pair])
        unions = [np.flatnonzero(np.isin(labels, pair)) for pair in likest_first]
        if any(self._test(union, _GLANCE).pvalue > _HOPELESS for union in unions):
            return None
        weakest = max(self._test(union, n_resamples) for union in unions)
        # This is a second look at the panel, at a partition that was chosen to look good.
        weakest = weakest._replace(pvalue=2 * weakest.pvalue, floor=2 * weakest.floor)
        return weakest if weakest.pvalue <= LEVEL else None

    def _test(self, people: Array, n_resamples: int | None) -> Verdict:
        """Every question must speak for a split, so the p-value is the largest of theirs."""
        count = len(people)
        if count < 2 * FEWEST_MEMBERS:
            return Verdict(1.0, 1.0, 1)
        split = Split(self.agreement[np.ix_(people, people)])
        if not split.is_coherent:
            return Verdict(1.0, 0.0, 1)
        cells = None if self.cells is None else [x[people] for x in self.cells]

        def exceedances(draws: Array) -> Array:
            # A sort is too coarse to leave a gap.
            divided = 0 if self.are_sorts else split.as_divided(draws[:, :, 0])
            concordant = 0 if cells is None else split.as_concordant(draws[:, :, 0], *cells)
            return np.array([split.as_prominent(draws), divided, concordant])

        scheme = Scheme(lambda stream, size: stream.random((size, count, N_CONTRASTS)))
        size = 4 * count * N_CONTRASTS + (0 if cells is None else 4 * cells[0].shape[1])
        for resamples in rounds("Segments", scheme, n_resamples, self.stream, cells=size):
            prominence, gap, contradiction = resamples.pvalues(resamples.total(exceedances))
            if self.are_incomplete:
                # Seeing different items blurs a gap, so sides that contradict each other will do.
                gap = min(gap, contradiction)
            # In sorts and ranks, two items that nearly tie divide even a panel that has one map.
            pvalue = float(max(prominence, gap, contradiction if self.are_discrete else 0))
            if resamples.settles(pvalue):
                break
        return Verdict(pvalue, resamples.floor, 2 if pvalue <= LEVEL else 1)


def _holds_sorts(fit: DistatisResult) -> bool:
    """Say whether distance tables are sorts: in the first few, all pairs apart are equally so."""
    if fit.tables.kind != "distances":
        return False
    first = slice(0, min(fit.tables.n_tables, 5))
    cells = squared_distances(fit.solution.tables.take(first)) * fit.tables.storage.observed[first]
    cells = ratio(cells, cells.max(axis=(1, 2), keepdims=True))
    return bool(np.abs(cells - (cells > 0.5)).max() < 1e-6)


def _pair_cells(fit: DistatisResult, are_sorts: bool) -> tuple[Array, Array]:
    """Return tables x pairs of items: the distances, up to 1, and which of them were observed."""
    count, n = fit.tables.n_tables, fit.tables.n_items
    pairs = np.column_stack(np.triu_indices(n, 1))
    rows, columns = np.random.default_rng(0).permutation(pairs)[:_MOST_PAIRS].T
    parts, storage = slices(count, 2**20 // n**2), fit.tables.storage
    observed = np.concatenate([storage.observed[x][:, rows, columns] for x in parts], dtype=float)
    cells = observed * np.concatenate(
        [squared_distances(fit.solution.tables.take(x))[:, rows, columns] for x in parts]
    )
    cells = ratio(cells, cells.max(axis=1, keepdims=True))
    return (1.0 * (cells > 1e-6) if are_sorts else cells), observed
