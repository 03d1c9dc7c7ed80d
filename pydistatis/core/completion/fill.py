"""The steps from incomplete tables to filled ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pydistatis.core.completion.joining import Session, WeakLink, join
from pydistatis.core.completion.low_rank import fill_from_map, misfit
from pydistatis.core.completion.observed import Observed
from pydistatis.core.completion.pooling import Pool, first_from_agreement
from pydistatis.core.completion.sessions import Design, find_design
from pydistatis.core.linalg import Array, ratio

# While every item has met this share of the others, there are no sessions to look for.
_WELL_MET = 0.8


class Gaps(NamedTuple):
    """What the fit needs to know about tables that were filled in.

    `observed` marks the real cells. A table's cells over its entry in `units` are on the scale
    of `consensus`: their mean, weighted by `shares`. `agreement` is each table's RV with that
    mean of the others, on observed cells. `quality` estimates the first eigenvalue's share in the
    RV matrix of complete tables. It lets all tables count the same, so that shuffles can repeat it.
    """

    observed: Observed
    units: Array
    shares: Array
    agreement: Array
    quality: float
    consensus: Array
    weak_links: list[WeakLink]


def complete(pool: Pool, observed: Observed) -> Gaps:
    """Find what fills the gaps in distances, or in covariances that stay uncentred."""
    present = pool.largest > 0

    # 1. Put the tables on one scale, and find who agrees.
    shares = pool.equal_shares
    agreement, contrast = pool.agreement(shares, pool.align(shares))
    quality = float(first_from_agreement(agreement, present)[0]) / max(present.sum(), 1)

    # 2. Do it again, with those who agree counting for more.
    shares = _shares(pool, observed, agreement, contrast)
    sizes = pool.align(shares)
    agreement, _ = pool.agreement(shares, sizes)

    # 3. Estimate the pairs that no table has.
    consensus = pool.consensus(shares, sizes)
    weak_links: list[WeakLink] = []
    unseen = (observed.counts_among(shares > 0) == 0) & ~np.eye(len(consensus), dtype=bool)
    if unseen.any() and present.any():
        design = None
        if unseen.mean(axis=1).max() > 1 - _WELL_MET:
            design = find_design(observed.seen, observed.counts_among(present))
        if design is not None and design.is_linked:
            sizes, consensus, weak_links = _link(pool, shares, sizes, unseen, design)
        else:
            consensus, weak_links = _from_map(consensus, unseen, design, pool.is_distance)

    # 4. Where a table has nothing, it is to get the consensus in its own units.
    units = sizes * pool.largest
    return Gaps(observed, units, shares, agreement, quality, consensus, weak_links)


def _shares(pool: Pool, observed: Observed, agreement: Array, contrast: Array) -> Array:
    """Return how much each table counts in the consensus. Shares average 1."""
    present = pool.largest > 0
    # An RV eigenvector weights tables whose centred sizes are equal.
    weights = first_from_agreement(np.maximum(agreement, 0), present)[1]
    weights = weights / np.clip(contrast, 1 / 3, 3)
    # A table that disagrees still counts a little where it is the only source of a pair.
    is_only_source = present & observed.has_any(observed.counts_among(weights > 0) == 0)
    weights[is_only_source] = 0.01 * weights.max()
    return ratio(weights, weights.mean(keepdims=True))


def _link(
    pool: Pool, shares: Array, sizes: Array, unseen: Array, design: Design
) -> tuple[Array, Array, list[WeakLink]]:
    """Join linked sessions; return the tables' new sizes, the consensus and the weak links."""
    consensus = pool.consensus(shares, sizes)
    sessions = [
        _session(pool, shares * (design.homes == k), sizes, consensus, np.flatnonzero(members))
        for k, members in enumerate(design.members)
    ]
    if pool.has_ceiling:
        # No map holds such distances well, so the cells set the scales, and the estimates stay in
        # their range. Real sorts suit the low-rank map, and sorts of a true plane the joined one.
        joined = join(sessions, is_distance=True, rescale=False)
        estimates = np.minimum(joined.matrix, consensus.max())
        estimates = (estimates + fill_from_map(consensus, unseen, is_distance=True)) / 2
        return sizes, np.where(unseen, estimates, consensus), joined.weak_links

    # The anchors' places show a session's scale better than their few cells do. But a table that
    # spans sessions has put them on one scale already.
    joined = join(sessions, pool.is_distance, rescale=not design.has_spanning_table)
    sizes = sizes / joined.factors[design.homes]
    consensus = np.where(unseen, joined.matrix, pool.consensus(shares, sizes))
    return sizes, consensus, joined.weak_links


def _session(pool: Pool, shares: Array, sizes: Array, consensus: Array, items: Array) -> Session:
    """Average one session's own tables: those with a share. `consensus` gives what they lack."""
    square = np.ix_(items, items)

    def own_cells() -> Iterator[tuple[Array, Array]]:
        for tables, values, mask, _ in pool.runs():
            own = np.flatnonzero(shares[tables])[:, None, None]
            if len(own):
                places = own, pool.columns[square]
                yield mask[places] * shares[tables][own], ratio(values[places], sizes[tables][own])

    totals, sums, scatter, one_over_m = np.zeros((4, len(items), len(items)))
    for weights, cells in own_cells():
        totals += weights.sum(axis=0)
        sums += (weights * cells).sum(axis=0)
    means = np.where(totals > 0, ratio(sums, totals), consensus[square])

    # The mean of m equal tables has the variance of their scatter over m - 1.
    for weights, cells in own_cells():
        weights = ratio(weights, totals)
        scatter += (weights * (cells - means) ** 2).sum(axis=0)
        one_over_m += (weights**2).sum(axis=0)
    variances = scatter * ratio(one_over_m, (1 - one_over_m) * (one_over_m < 1 - 1e-9))
    # A variance v in each coordinate gives a squared distance d the variance 8dv, and gives a
    # product v times the sum of its two squared lengths.
    per_unit = 8 * means.mean() if pool.is_distance else 2 * means.diagonal().mean()
    return Session(items, means, max(float(ratio(variances.mean(), per_unit)), 0))


def _from_map(
    consensus: Array, unseen: Array, design: Design | None, is_distance: bool
) -> tuple[Array, list[WeakLink]]:
    """Estimate the unseen pairs from one map of all the others; also return the weak links.

    A map that starts from nothing can settle with a part folded over. So the design's patches
    are also joined like sessions, and that is taken if it fits the known pairs clearly better.
    """
    filled = fill_from_map(consensus, unseen, is_distance)
    if design is None:
        return filled, []
    placed = np.logical_or.accumulate(design.members)
    adds_items = np.diff(placed.sum(axis=1), prepend=0) > 0
    patches = [np.flatnonzero(members) for members in design.members[adds_items]]
    sessions = [Session(items, consensus[np.ix_(items, items)], 0.0) for items in patches]
    joined = join(sessions, is_distance, rescale=False)

    model = unseen, joined.n_axes, is_distance
    second = np.where(unseen, joined.matrix, consensus)
    # Either map would fit too few pairs, so it takes four for each item to judge them.
    can_judge = np.triu(~unseen, 1).sum() >= 4 * len(unseen)
    if can_judge and misfit(second, *model) < 0.7 * misfit(filled, *model):
        filled = second

    # A patch that is loosely joined is held by other patches, unless its anchors are the only way.
    weak_links = []
    for link in joined.weak_links:
        before = placed[placed[:, link.items[0]].argmax() - 1]
        if unseen[np.setdiff1d(np.flatnonzero(before), link.anchors)][:, ~before].all():
            weak_links.append(link._replace(items=np.flatnonzero(~before)))
    return filled, weak_links
