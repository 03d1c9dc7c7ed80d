"""Tables whose gaps were filled, and which are therefore judged on their observed cells only."""

from functools import cached_property

import numpy as np

from pydistatis._errors import InputError
from pydistatis._options import require_memory
from pydistatis._threads import slices
from pydistatis.core.completion import Gaps, Pool, center_observed, first_from_agreement
from pydistatis.core.diagnostics import departures
from pydistatis.core.linalg import (
    Array,
    descending_eigh,
    double_center,
    principal_axes,
    probe,
    ratio,
)
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.inspection import Inspection, inspect
from pydistatis.core.storage.protocol import Contents, Norm, Resampler, Survey
from pydistatis.core.storage.sources import ArraySource
from pydistatis.core.storage.stack import Reading, Stack

_FEWEST_WITNESSES, _MOST_THIN_PAIRS = 4, 0.1


class Incomplete(Stack):
    """Whole matrices, in which `gaps` tells the observed cells from the filled ones."""

    def __init__(self, source: ArraySource, holds: Contents, found: Inspection, gaps: Gaps) -> None:
        super().__init__(source, holds, Reading(), found)
        self.filled, self.gaps, self.is_centred = source.cube, gaps, holds != "products"

    @property
    def seen(self) -> Array:
        return self.gaps.seen

    @property
    def observed(self) -> Array:
        return self.gaps.observed

    @cached_property
    def strata(self) -> Array:
        """Let a table's items change places, with their gaps, unless the design tells them apart.

        Gaps that many tables have in common must stay, or they would pass for agreement.
        """
        seen = self.seen
        # An unseen item has a number of its own, and so stays in its place.
        strata = np.where(seen, 0, self.n_items + np.arange(self.n_items))
        left_out = _common_gaps(seen, self.observed)
        if left_out.any():
            for labels, items in zip(strata, seen, strict=True):
                labels[items] = np.unique(left_out[items][:, items], axis=0, return_inverse=True)[1]
        return strata

    def cells(self) -> Array:
        return np.where(self.gaps.observed, self.filled, np.nan)

    def observed_part(self, tables: Array, part: slice) -> Array:
        """Return matrices as these tables would have them: on their cells, and centred there."""
        mask = self.gaps.observed[part]
        return center_observed(tables, mask) if self.is_centred else tables * mask

    def survey(self, norm: Norm) -> Survey:
        """Restore what filling took from the norms: a filled cell has none of a table's noise.

        The loss is measured by stretching each table's observed departures from the consensus
        to the energy that a complete table's would have, and is pooled over the tables.
        """
        norms = self.norms(norm)
        sizes = self.sweep(lambda block, _: (np.sqrt(block.square_sums()), None), ())[0]
        survey = Survey(norms, np.where(sizes > self.floors, sizes, 0), None, None)
        if not norm.grows_with_noise:
            return survey
        gaps, lacking = self.gaps, 1 - self.gaps.coverage
        expected = gaps.units[:, None, None] * gaps.consensus
        source = ArraySource(
            (self.filled - expected) / np.sqrt(1 - lacking)[:, None, None] + expected
        )
        stretched = Stack(source, self.holds, Reading(), inspect(source))
        if self.is_centred:
            stretched = stretched.centred(self._centring[0])
        rescale = (stretched.scales / self.scales) ** (2 * norm.degree)
        gains = ratio(stretched.norms(norm) * rescale, norms)
        sound = (gains > 0) & (gaps.shares > 0) & (norms > 0)
        losses = lacking * ratio(np.log(gains[sound]).sum(), np.asarray(lacking[sound].sum()))
        return survey._replace(norms=norms * np.exp(losses), correction=float(losses.mean()))

    def similarity(self, survey: Survey, lengths: Array) -> Similarity:
        return ObservedSimilarity(self, survey, lengths)

    def departures(self, reference: Array) -> Array:
        return np.concatenate(
            [
                departures(*(self.observed_part(x, part) for x in (self.take(part), reference)))
                for part in slices(self.n_tables, 2**18 // reference.size)
            ]
        )

    def resampler(self, survey: Survey, coefficients: Array, fitted: Array) -> Resampler:
        """Let the filled cells follow each resample's own means of the cells that it observed."""
        gaps, count, n = self.gaps, self.n_tables, self.n_items
        witnesses = gaps.observed.sum(axis=0)[np.triu_indices(n, 1)]
        if (thin := np.mean(witnesses < min(_FEWEST_WITNESSES, count))) > _MOST_THIN_PAIRS:
            raise InputError(
                f"The bootstrap would understate the uncertainty: {thin:.0%} of the pairs of items "
                f"are in fewer than {_FEWEST_WITNESSES} tables, too few to show their spread."
                + " Sessions that share only some anchors can be bootstrapped one at a time."
                * bool(np.mean(witnesses == 0) > _MOST_THIN_PAIRS)
            )
        mask, consensus = gaps.observed.reshape(count, -1).astype(float), gaps.consensus.ravel()
        residuals = (ratio(self.filled.reshape(count, -1), gaps.units[:, None]) - consensus) * mask
        coefficients = coefficients * gaps.units / self.scales**2
        # The tables' norms were corrected for their gaps, and a third of that may be wrong. A
        # fixed contrast of a resample's counts serves as its standard normal draw.
        contrast = probe(count) - probe(count)[fitted > 0].mean()
        contrast *= survey.correction / 3 / np.linalg.norm(contrast[fitted > 0])

        def compromises(weights: Array, counts: Array) -> Array:
            shares = counts * gaps.shares
            # Plain means, so that what the fit's shrinkage may have cost widens the regions.
            shifts = ratio(shares @ residuals, shares @ mask)
            weights = weights * coefficients * np.exp(counts @ contrast)[:, None]
            totals = weights.sum(axis=1, keepdims=True)
            sums = totals * consensus + weights @ residuals + (totals - weights @ mask) * shifts
            sums = sums.reshape(-1, n, n)
            return self._centring[0] * double_center(sums) if self.is_centred else sums

        return compromises


def _common_gaps(seen: Array, observed: Array) -> Array:
    """Mark the pairs that several tables lack although they have both items, unless by chance."""
    n_tables = (seen.T * 1.0 @ seen) * (1 - np.eye(seen.shape[1]))
    n_gaps = np.maximum(n_tables - observed.sum(axis=0), 0)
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
        vector = vector * self.storage.gaps.coverage
        return value, vector / np.linalg.norm(vector)

    def _first_axis(self, kept: Array) -> tuple[float, Array]:
        """Estimate the first eigenpair that complete tables would have."""
        gaps = self.storage.gaps
        vector = first_from_agreement(gaps.agreement, kept)[1] * self.lengths
        return gaps.quality * float(self.lengths @ self.lengths), vector / np.linalg.norm(vector)

    def shuffled_quality(self, orders: Array) -> Array:
        return self._pool.shuffled_quality(orders)

    @cached_property
    def _pool(self) -> Pool:
        return Pool.of(self.storage.filled, self.storage.observed, self.storage.is_centred)

    def resampled(self, counts: Array, fitted: Array, tolerance: float) -> Array:
        return np.broadcast_to(fitted, counts.shape)

    def chance(self) -> Array:
        return self.pairwise[1]

    @cached_property
    def pairwise(self) -> tuple[Array, Array, Array]:
        """Each pair's RV on the cells that they share, its chance level, and their overlap.

        The first two are NaN where a pair shares too few items.
        """
        count, n, _ = self.storage.gaps.observed.shape
        require_memory(100 * count**2, f"The {count:,} x {count:,} matrix of similarities")
        every = slice(None)
        tables = self.storage.observed_part(self.storage.take(every), every)
        # Entry [k, l] of each is a sum over the cells that tables k and l share.
        products, squares, traces, totals, n_cells, n_items = np.zeros((6, count, count))
        for i in range(n):
            rows, mask = tables[:, i], self.storage.gaps.observed[:, i].astype(float)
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
