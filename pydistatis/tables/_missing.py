"""Incomplete studies: which designs can be fitted, and what is missing from them."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option, quote
from pydistatis.core.completion import Observed, WeakLink
from pydistatis.core.linalg import Array
from pydistatis.tables.evidence import in_read
from pydistatis.tables.labels import label_key


@dataclass(frozen=True, eq=False, repr=False)
class Missing:
    """How much of an incomplete study is missing, and where: ``tables.missing``.

    Attributes
    ----------
    by_table, by_item : pandas.Series
        The share of each table's pairs, and of each item's pairs, that is missing.
    pair_counts : pandas.DataFrame
        The number of tables that have each pair of items.
    doubtful_links : tuple of list
        The anchors of each link between sessions that noise may have mirrored.

    Examples
    --------
    >>> import pydistatis as pds
    >>> sorts = {"Ann": [1, 1, 2, None], "Bo": [None, 1, 2, 2], "Cy": [1, 2, 2, None]}
    >>> missing = pds.Tables.from_sorting(sorts).missing
    >>> missing.share, missing.unseen_pairs
    (0.5, [(0, 3)])
    """

    by_table: pd.Series
    by_item: pd.Series
    pair_counts: pd.DataFrame
    doubtful_links: tuple[list[object], ...] = ()

    @property
    def share(self) -> float:
        """The share of all tables' pairs that is missing."""
        return float(self.by_table.mean())

    @property
    def unseen_pairs(self) -> list[tuple[object, object]]:
        """The pairs of items that no table has. Their distances are estimates from the map."""
        items = self.pair_counts.index.tolist()
        pairs = np.argwhere(np.triu(self.pair_counts.to_numpy() == 0, 1))
        return [(items[i], items[j]) for i, j in pairs]

    def __repr__(self) -> str:
        text = (
            f"{self.share:.1%} of the pairs are missing, from {(self.by_table > 0).sum():,} of "
            f"{len(self.by_table):,} tables; most from table {quote(self.by_table.idxmax())} "
            f"({self.by_table.max():.0%}) and item {quote(self.by_item.idxmax())} "
            f"({self.by_item.max():.0%})"
        )
        if unseen := self.unseen_pairs:
            text += f"; pairs never seen together: {listing(unseen, 3)}"
        for anchors in self.doubtful_links[:3]:
            text += f"; the items joined through {listing(anchors, 5)} may be mirrored about them"
        return text


def check_variances(diagonals: Array, names: pd.Index) -> Array:
    """Give each missing variance its table's mean variance; refuse a table that has none."""
    if (bare := np.isnan(diagonals).all(axis=1)).any():
        raise InputError(
            f"The diagonal of table {listing(names[bare])} is missing. "
            f"For correlations, fill the diagonal with 1: pass {option('diagonal', 1)}."
        )
    return np.where(np.isnan(diagonals), np.nanmean(diagonals, axis=1)[:, None], diagonals)


def check_design(
    observed: Observed, has_diagonal: Array, items: pd.Index, names: pd.Index
) -> Missing:
    """Refuse a design that cannot be fitted or looks mistyped; otherwise describe its gaps."""
    seen, counts, (count, n) = observed.seen, observed.counts, observed.seen.shape
    _check_spelling(seen, items, names)
    if (empty := ~seen.any(axis=1)).any():
        raise InputError(
            f"Every pair of items is missing from table {listing(names[empty])}; "
            f"pass {in_read('drop', names[empty])}."
        )
    if (absent := ~seen.any(axis=0)).any():
        raise InputError(
            f"Item {listing(items[absent])} is missing from every table; "
            f"pass {in_read('drop', items[absent])}."
        )
    if (lacking := ~has_diagonal.any(axis=0)).any():
        raise InputError(
            f"The diagonal cell of item {listing(items[lacking])} is missing from every table. "
            f"For correlations, fill the diagonal with 1: pass {option('diagonal', 1)}."
        )
    _check_links(observed, counts, items, names)

    pairs = observed.partners
    return Missing(
        pd.Series(1 - observed.coverage, index=names, name="missing"),
        pd.Series(1 - pairs.sum(axis=0) / (count * (n - 1)), index=items, name="missing"),
        pd.DataFrame(counts, index=items, columns=items),
    )


def check_anchors(missing: Missing, weak_links: list[WeakLink]) -> Missing:
    """Refuse sessions whose anchors cannot fix the map, and note the links that are in doubt."""
    items = missing.by_item.index
    free = [link for link in weak_links if link.is_free]
    # One or two items that are poorly placed do not spoil the rest of a map.
    if sum(len(link.items) for link in free) < 3:
        return replace(missing, doubtful_links=tuple(items[x.anchors].tolist() for x in weak_links))
    loose, anchors, n_axes, n_needed, n_fixed, _ = free[0]
    if len(anchors) < n_needed:
        cause = f"{n_axes} dimensions need at least {n_needed} anchors"
    else:
        shape = {0: "in one spot", 1: "on one line", 2: "in one plane"}.get(n_fixed, "flat")
        cause = f"they lie {shape}, as far as the data can tell, in a map of {n_axes} dimensions"
    raise InputError(
        f"The design cannot fix the map. Items {listing(items[loose], 5)} are linked to the rest "
        f"only by the anchors {listing(items[anchors])}, and {cause}. So that part could be "
        "mirrored or turned about them without changing any table. Add tables that have items "
        f"from both parts, so that they share {n_needed + 2} or more that lie well apart, or "
        "analyse each session on its own."
    )


def _check_spelling(seen: Array, items: pd.Index, names: pd.Index) -> None:
    spellings = defaultdict(list)
    for i in np.flatnonzero(seen.any(axis=0)):
        spellings[label_key(items[i])].append(i)
    for alike in spellings.values():
        # A table that has both spellings shows that they are two items.
        if len(alike) > 1 and seen[:, alike].sum(axis=1).max() == 1:
            found = [f"{quote(items[i])} in table {listing(names[seen[:, i]], 2)}" for i in alike]
            raise InputError(
                f"These items differ only by case, spacing or type: {'; '.join(found)}. "
                "If they are one item, spell it one way; if not, rename one."
            )


def _check_links(observed: Observed, counts: Array, items: pd.Index, names: pd.Index) -> None:
    parts = _connected_parts(counts > 0)
    if len(parts) > 1:
        shown = "; ".join(
            f"items {listing(items[part], 5)} (table "
            f"{listing(names[observed.seen[:, part].any(axis=1)], 3)})"
            for part in parts[:6]
        )
        raise InputError(
            f"The design falls into {len(parts)} unconnected parts, with no overlap between "
            f"them: {shown}. Check the labels for typing errors, or analyse each part on its own."
        )

    # Tables can be put on one scale only through a pair of items that both have.
    seen, pairs = observed.seen, observed.patterns & np.packbits(~np.eye(len(items), dtype=bool), 1)
    camps = [x[observed.pattern_of] for x in _connected_parts(pairs.reshape(len(pairs), -1))]
    camps.sort(key=np.count_nonzero)
    suspects = camps if len(camps) > 1 else []
    private = seen & (seen.sum(axis=0) == 1)
    # One odd table among several that share all their items is more likely mistyped than linked.
    if len(names) > 2 and private.any(axis=1).sum() == 1:
        loners = np.flatnonzero(private.sum(axis=1) > 2 / 3 * seen.sum(axis=1))
        suspects = [np.arange(len(names)) == k for k in loners] + suspects
    for camp in suspects:
        own, others = seen[camp].any(axis=0), seen[~camp].any(axis=0)
        if (own & ~others).sum() >= 3 and (others & ~own).any():
            raise InputError(
                f"The items of table {listing(names[camp], 3)} barely overlap with the other "
                f"tables': they share {listing(items[own & others], 5)}, while "
                f"{listing(items[own & ~others], 5)} appear nowhere else. "
                "Check the labels for typing errors."
            )


def _connected_parts(links: Array) -> list[Array]:
    """Split rows into the sets that are joined through shared columns or bits, smallest first."""
    parts, left = [], np.ones(len(links), bool)
    while left.any():
        part = fresh = np.arange(len(links)) == left.argmax()
        while fresh.any():
            left &= ~fresh
            fresh = np.zeros_like(left)
            fresh[left] = (links[left] & np.bitwise_or.reduce(links[part])).any(axis=1)
            part = part | fresh
        parts.append(part)
    return sorted(parts, key=np.count_nonzero)
