"""Tables whose gaps were filled, and which are therefore judged on their observed cells only."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from pydistatis._errors import InputError
from pydistatis._options import require_memory
from pydistatis._threads import slices
from pydistatis.core.completion import Gaps, Observed, Pool, center_observed, first_from_agreement
from pydistatis.core.diagnostics import departures
from pydistatis.core.linalg import (
    Array,
    descending_eigh,
    principal_axes,
    probe,
    ratio,
)
from pydistatis.core.passes import remembered, table_parts
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.blocks import Block, DenseBlock
from pydistatis.core.storage.inspection import Inspection
from pydistatis.core.storage.protocol import Contents, Norm, Resampler, Survey
from pydistatis.core.storage.sources import Source
from pydistatis.core.storage.stack import Reading, Stack

_FEWEST_WITNESSES, _MOST_THIN_PAIRS = 4, 0.1


class Incomplete(Stack):
    """Matrices whose gaps `source` fills as they are read. `given` has them as they came."""

    def __init__(
        self, source: Source, holds: Contents, found: Inspection, gaps: Gaps, given: Source
    ) -> None:
        super().__init__(source, holds, Reading(), found)
        self.gaps, self.given, self.is_centred = gaps, given, holds != "products"

    @property
    def seen(self) -> Array:
        return self.observed.seen

    @property
    def observed(self) -> Observed:
        return self.gaps.observed

    @cached_property
    def strata(self) -> Array:
        """Let a table's items change places, with their gaps, unless the design tells them apart.

        Gaps that many tables have in common must stay, or they would pass for agreement.
        """
        seen = self.seen
        # An unseen item has a number of its own, and so stays in its place.
        strata = np.where(seen, 0, self.n_items + np.arange(self.n_items))
        left_out = _common_gaps(seen, self.observed.counts)
        if left_out.any():
            for labels, items in zip(strata, seen, strict=True):
                labels[items] = np.unique(left_out[items][:, items], axis=0, return_inverse=True)[1]
        return strata

    def cells(self) -> Array:
        cells = np.empty(self.source.shape)
        for part in table_parts(self.n_tables, self.n_items):
            cells[part] = np.where(self.observed[part], self._filled(part), np.nan)
        return cells

    def select_given(self, tables: Array, items: Array) -> Source:
        """Return some of the tables and items as they came, with their gaps."""
        for part in table_parts(self.n_tables, self.n_items):
            self._filled(part)
        return self.given.select(tables, items)

    def _filled(self, tables: slice) -> Array:
        return self.check_unchanged(self.source.read(tables), tables)

    def pool(self, dtype: type = float) -> Pool:
        """Return the observed cells, as the gaps were filled from them."""
        return Pool.of(self._filled, self.observed, self.is_centred, self.is_in_memory, dtype)

    def observed_part(self, tables: Array, part: slice | Array) -> Array:
        """Return matrices as these tables would have them: on their cells, and centred there."""
        mask = self.observed[part]
        return center_observed(tables, mask) if self.is_centred else tables * mask

    def survey(self, norm: Norm) -> Survey:
        """Restore what filling took from the norms: a filled cell has none of a table's noise.

        The loss is measured by stretching each table's observed departures from the consensus
        to the energy that a complete table's would have, and is pooled over the tables.
        """
        gaps, lacking = self.gaps, 1 - self.observed.coverage
        consensus = DenseBlock(gaps.consensus[None], *self._centring).dense()
        stretching = consensus, gaps.units / self.scales**2, (1 - lacking) ** -0.5
        norms, sizes, stretched = self.sweep(partial(_measure, norm, *stretching), (3,))[0].T
        survey = Survey(norms, np.where(sizes > self.floors, sizes, 0), None, None)
        if not norm.grows_with_noise:
            return survey
        gains = ratio(stretched, norms)
        sound = (gains > 0) & (gaps.shares > 0) & (norms > 0)
        losses = lacking * ratio(np.log(gains[sound]).sum(), np.asarray(lacking[sound].sum()))
        return survey._replace(norms=norms * np.exp(losses), correction=float(losses.mean()))

    def similarity(self, survey: Survey, lengths: Array) -> Similarity:
        return ObservedSimilarity(self, survey, lengths)

    def departures(self, reference: Array) -> Array:
        return np.concatenate(
            [
                departures(*(self.observed_part(x, part) for x in (self.take(part), reference)))
                for part in table_parts(self.n_tables, self.n_items)
            ]
        )

    def resampler(self, survey: Survey, coefficients: Array, fitted: Array) -> Resampler:
        """Let the filled cells follow each resample's own means of the cells that it observed."""
        gaps, count, n = self.gaps, self.n_tables, self.n_items
        n_tables = self.observed.counts
        witnesses = n_tables[np.triu_indices(n, 1)]
        if (thin := np.mean(witnesses < min(_FEWEST_WITNESSES, count))) > _MOST_THIN_PAIRS:
            raise InputError(
                f"The bootstrap would understate the uncertainty: {thin:.0%} of the pairs of items "
                f"are in fewer than {_FEWEST_WITNESSES} tables, too few to show their spread."
                + " Sessions that share only some anchors can be bootstrapped one at a time."
                * bool(np.mean(witnesses == 0) > _MOST_THIN_PAIRS)
            )
        # Only the cells that some table lacks can follow the means.
        rows, columns = np.nonzero(np.triu(n_tables < count))

        def on_those_cells(part: slice) -> tuple[slice, Array, Array]:
            cells = ratio(self._filled(part)[:, rows, columns], gaps.units[part, None])
            mask = self.observed[part][:, rows, columns]
            return part, (cells - gaps.consensus[rows, columns]) * mask, mask

        parts = remembered(lambda: map(on_those_cells, table_parts(count, n)), self.is_in_memory)
        # The tables' norms were corrected for their gaps, and a third of that may be wrong. A
        # fixed contrast of a resample's counts serves as its standard normal draw.
        contrast = probe(count) - probe(count)[fitted > 0].mean()
        contrast *= survey.correction / 3 / np.linalg.norm(contrast[fitted > 0])

        def refills(weights: Array, counts: Array) -> Array:
            """Return what the filled cells add to the sums, once they follow the new means."""
            shares, weights = counts * gaps.shares, weights * gaps.units / self.scales**2
            sums, totals, lacking = np.zeros((3, len(counts), len(rows)))
            for part, residuals, mask in parts():
                sums += shares[:, part] @ residuals
                totals += shares[:, part] @ mask
                lacking += weights[:, part] @ ~mask
            # Plain means, so that what the fit's shrinkage may have cost widens the regions.
            cells = np.zeros((len(counts), n, n))
            cells[:, rows, columns] = cells[:, columns, rows] = lacking * ratio(sums, totals)
            return DenseBlock(cells, *self._centring).dense()

        def compromises(weights: Array, counts: Array) -> Array:
            weights = weights * coefficients * np.exp(counts @ contrast)[:, None]
            sums = self.weighted_sums(weights.T)
            for some in slices(len(sums), max(count // 16, 2**18 // n**2)):
                sums[some] += refills(weights[some], counts[some])
            return sums

        return compromises


def _measure(
    norm: Norm, consensus: Array, units: Array, stretch: Array, block: Block, tables: Array | slice
) -> tuple[Array, None]:
    """Return each table's norm, its size, and its norm with its departures stretched."""
    norms = stretched = norm.measure(block)
    if norm.grows_with_noise and (gains := stretch[tables]).max() > 1:
        cells = block.dense()
        cells *= gains[:, None, None]
        for table, excess in zip(cells, (gains - 1) * units[tables], strict=True):
            table -= excess * consensus[0]
        stretched = norm.measure(DenseBlock(cells, 1.0, False))
    return np.column_stack([norms, np.sqrt(block.square_sums()), stretched]), None


def _common_gaps(seen: Array, n_observed: Array) -> Array:
    """Mark the pairs that several tables lack although they have both items, unless by chance."""
    n_tables = (seen.T * 1.0 @ seen) * (1 - np.eye(seen.shape[1]))
    n_gaps = np.maximum(n_tables - n_observed, 0)
    # Gaps that fall by chance are binomial: a pair's squared excess is about its variance.
    rate = n_gaps.sum() / n_tables.sum()
    excess, variance = n_gaps - rate * n_tables, rate * (1 - rate) * n_tables
    are_bunched = np.sum(excess**2 - variance) > 2.5 * np.sqrt(4 * np.sum(variance**2))
    return np.asarray(are_bunched & (n_gaps > 1) & (excess > 1.5 * np.sqrt(variance)))


class ObservedSimilarity(Similarity):
    """Similarities on observed cells: a table filled in from the consensus would agree with it."""

    storage: Incomplete

    @property
    def can_form(self) -> bool:
        return True

    def first(self, kept: Array) -> tuple[float, Array]:
        value, vector = self._first_axis(kept)
        # RV runs higher by chance on fewer items, which must not earn a table weight.
        vector = vector * self.storage.observed.coverage
        return value, vector / np.linalg.norm(vector)

    def _first_axis(self, kept: Array) -> tuple[float, Array]:
        """Estimate the first eigenpair that complete tables would have."""
        gaps = self.storage.gaps
        vector = first_from_agreement(gaps.agreement, kept)[1] * self.lengths
        return gaps.quality * float(self.lengths @ self.lengths), vector / np.linalg.norm(vector)

    def resampled(self, counts: Array, fitted: Array, tolerance: float) -> Array:
        return np.broadcast_to(fitted, counts.shape)

    def chance(self) -> Array:
        return self.pairwise[1]

    @cached_property
    def pairwise(self) -> tuple[Array, Array, Array]:
        """Each pair's RV on the cells that they share, its chance level, and their overlap.

        The first two are NaN where a pair shares too few items.
        """
        count = self.storage.n_tables
        require_memory(100 * count**2, f"The {count:,} x {count:,} matrix of similarities")
        # Entry [k, l] of each is a sum over the cells that tables k and l share.
        products, squares, traces, totals, n_cells, n_items = np.zeros((6, count, count))
        for i, rows, mask in self._rows():
            sums, counts = rows @ mask.T, mask @ mask.T
            products += rows @ rows.T
            squares += rows**2 @ mask.T
            traces += np.outer(rows[:, i], mask[:, i])
            totals += sums
            n_cells += counts
            n_items += counts > 0
            if self.storage.is_centred:
                means = ratio(2 * sums, counts)
                products -= means * sums.T
                squares -= means * sums
        constant = ratio(totals, np.sqrt(n_cells))
        chance = ratio((traces - constant) * (traces - constant).T, n_items - 1)
        if self.storage.is_centred:
            products += constant * constant.T
            squares += constant**2
        else:
            chance += constant * constant.T
        sizes = np.sqrt(squares * (squares > 1e-12 * self.survey.sizes[:, None] ** 2))
        # Any two tables agree perfectly on two items.
        known = np.where(n_items > 2, 1, np.nan)
        rv = np.clip(ratio(products, sizes * sizes.T), -1, 1) * known
        np.fill_diagonal(rv, self.survey.sizes > 0)
        own = np.sqrt(n_cells.diagonal())
        return rv, ratio(chance, sizes * sizes.T) * known, n_cells / np.outer(own, own)

    def _rows(self) -> Iterator[tuple[int, Array, Array]]:
        """Yield each item's row of every table, and its mask; a pass reads a band of them."""
        storage, (count, n) = self.storage, self.storage.seen.shape
        cells = max(2**20, count * n * n // (2 if storage.is_in_memory else 8))
        for band in slices(n, min(cells, 2**26) // (count * n)):
            rows = np.empty((count, band.stop - band.start, n))
            masks = np.empty(rows.shape, bool)
            for part in table_parts(count, n):
                rows[part] = storage.observed_part(storage.take(part), part)[:, band]
                masks[part] = storage.observed[part][:, band]
            for i in range(band.stop - band.start):
                yield band.start + i, rows[:, i].copy(), masks[:, i].astype(float)

    @cached_property
    def matrix(self) -> Array:
        return self.pairwise[0] * np.outer(self.lengths, self.lengths)

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        """The table map: the first axis of the fit, and then what the pairs' RVs add to it."""
        # RV on a few items is noisy and runs high. So where two tables do not overlap, they are
        # taken to agree as far as each agrees with the rest.
        rv, _, overlap = self.pairwise
        expected = np.outer(self.storage.gaps.agreement, self.storage.gaps.agreement)
        filled = expected + np.nan_to_num(overlap * (rv - expected))
        filled *= np.outer(self.lengths, self.lengths)

        value, vector = self._first_axis(self.lengths > 0)
        filled -= np.outer(vector, vector @ filled)
        filled -= np.outer(filled @ vector, vector)
        values, vectors = descending_eigh(filled)
        # The other axes share what the first leaves, and none of them can overtake it.
        values = np.where(values > 1e-10 * value, values, 0)
        values *= ratio(self.lengths @ self.lengths - value, values.sum())
        values = np.append(value, np.minimum(values, value))
        return principal_axes(values, np.column_stack([vector, vectors]), None)

    def among(self, tables: Array) -> Array:
        return self.matrix[np.ix_(tables, tables)] * self.unit**2

    def leading(self, count: int, tolerance: float) -> tuple[Array, Array]:
        return principal_axes(*self.spectrum, count)
