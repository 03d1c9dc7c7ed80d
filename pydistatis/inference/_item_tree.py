"""The hierarchy of the items, and how well the tables support it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._options import one_of, whole_number
from pydistatis._progress import progress
from pydistatis._random import Rng, generator
from pydistatis._threads import serial_blas, slices
from pydistatis.core import trees
from pydistatis.core.linalg import Array, squared_distances
from pydistatis.core.refit import Refit
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._piles import Piles
from pydistatis.inference._resampling import drawer, independent_units, strata_of
from pydistatis.tables.labels import Labelling, Selection, selected

Method: TypeAlias = Literal["ward", "average", "complete", "single"]

FIRM_SUPPORT = 0.8
_MOST_NAMES = 3


def item_tree(
    fit: DistatisResult,
    method: Method = "ward",
    *,
    n_resamples: int = 1000,
    rng: Rng = None,
    clusters: Labelling | None = None,
) -> "ItemTree":
    """Find which items group together, on all axes of the compromise.

    Parameters
    ----------
    fit : DistatisResult
    method : {"ward", "average", "complete", "single"}
        As in R's ``hclust`` on the roots of ``fit.distances``, where "ward" is "ward.D2".
    n_resamples, rng, clusters
        As in `bootstrap`. With 0 resamples the branches have no support.

    Returns
    -------
    ItemTree

    Examples
    --------
    >>> import pydistatis as pds
    >>> tree = pds.item_tree(pds.distatis(pds.datasets.load_beers()), rng=0)
    >>> tree.cut(3).tolist()
    [1, 2, 2, 1, 2, 3, 1, 3]
    """
    check_fit(fit)
    method = one_of("method", method, get_args(Method))
    n_resamples, stream = whole_number("n_resamples", n_resamples, 0), generator(rng)
    if clusters is not None:
        clusters = fit.tables.with_clusters(clusters).clusters
    linkage = _linkages(_distances(fit.solution.compromise[None]), method)[0]
    try:
        support, caveat = _support(fit, linkage, method, n_resamples, stream, clusters), None
    except InputError as error:
        # The study cannot be resampled, which takes nothing from its tree.
        support, caveat = np.full(len(linkage), np.nan), f"The branches have no support. {error}"
    return ItemTree(fit, method, n_resamples, caveat, linkage, support)


def _distances(compromises: Array) -> Array:
    """Return each compromise's distances, condensed. A negative square counts as 0."""
    rows, columns = np.triu_indices(compromises.shape[-1], 1)
    return np.sqrt(np.maximum(squared_distances(compromises)[:, rows, columns], 0))


def _linkages(distances: Array, method: Method) -> Array:
    from scipy.cluster.hierarchy import linkage

    return np.array([linkage(row, method) for row in distances])


def _support(
    fit: DistatisResult,
    linkage: Array,
    method: Method,
    n_resamples: int,
    stream: np.random.Generator,
    clusters: Labelling | None,
) -> Array:
    """Return the share of resamples of the tables whose own tree has each branch."""
    if not n_resamples:
        raise InputError("No resamples were asked for.")
    kept, count, n = fit.solution.weights > 0, fit.tables.n_tables, fit.tables.n_items
    units = independent_units(fit, clusters, kept)
    draw = drawer(stream, strata_of(units, fit.solution.groups, kept), units, kept)
    refit, keys = Refit(fit.solution, 1e-6), []
    with serial_blas(), progress("Item tree", n_resamples) as advance:
        for batch in slices(n_resamples, 2**22 // (count + n * n)):
            counts = draw(batch.stop - batch.start)
            distances = _distances(refit.compromises(refit.weights(counts), counts))
            # Ties must fall at random, or the order of the items would earn a branch support.
            distances += 1e-6 * distances.max() * stream.random(distances.shape)
            keys.append(trees.branch_keys(_linkages(distances, method)))
            advance(len(counts))
    found, wanted = np.sort(np.concatenate(keys).ravel()), trees.branch_keys(linkage[None])[0]
    return (found.searchsorted(wanted, "right") - found.searchsorted(wanted)) / n_resamples


@dataclass(frozen=True, eq=False, repr=False)
class ItemTree:
    """What `item_tree` found.

    Attributes
    ----------
    fit : DistatisResult
    method : str
    n_resamples : int
    caveat : str or None
        Why `support` is NaN, if the tables are too few to resample.

    Examples
    --------
    >>> import pydistatis as pds
    >>> tree = pds.item_tree(pds.distatis(pds.datasets.load_beers()), rng=0)
    >>> tree.groups(3).loc[1, "items"]
    ('Killian', 'Affligen', 'Fruit Defendu')
    """

    fit: DistatisResult
    method: Method
    n_resamples: int
    caveat: str | None
    _linkage: Array
    _support: Array

    @property
    def linkage(self) -> Array:
        """The merges, in SciPy's form. Leaf i is ``fit.tables.items[i]``."""
        return self._linkage.copy()

    @property
    def support(self) -> pd.Series:
        """For each merge, the share of resamples whose tree has a branch of just those items."""
        return pd.Series(self._support, name="support", copy=True).rename_axis("merge")

    @property
    def order(self) -> pd.Index:
        """The items, in the order in which the tree is drawn."""
        return self.fit.tables.items[self._members[-1]]

    @cached_property
    def n_groups(self) -> int:
        """The suggested number of groups, from 2 to 20 or half the items."""
        squares = np.maximum(squared_distances(self.fit.solution.compromise), 0)
        return trees.best_count(self._linkage, squares)

    @property
    def branches(self) -> pd.DataFrame:
        """A row for each merge: its size, support, items, commonest pile names and height."""
        n = self.fit.tables.n_items
        branches = self._describe(np.arange(n, 2 * n - 1)).assign(height=self._linkage[:, 2])
        return branches.rename_axis("merge")

    @property
    def sentence(self) -> str:
        """The conclusion in plain words."""
        nodes = np.unique(trees.cut_nodes(self._linkage, self.n_groups))
        support = self._support[nodes[nodes > len(self._support)] - self.fit.tables.n_items]
        text = f"The best cut of the tree has {self.n_groups} groups"
        if alone := self.n_groups - len(support):
            text += f", {alone} of them a single item"
        if self.caveat is not None or not len(support):
            return f"{text}. {self.caveat or ''}".strip()
        return (
            f"{text}. Groups that recur whole in at least {FIRM_SUPPORT:.0%} of resamples: "
            f"{np.count_nonzero(support >= FIRM_SUPPORT)} of {len(support)}."
        )

    def cut(self, k: int | None = None) -> pd.Series:
        """Return each item's group, numbered from 1 as R's ``cutree`` does.

        Parameters
        ----------
        k : int, optional
            The number of groups; by default `n_groups`.

        Returns
        -------
        pandas.Series

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.item_tree(pds.distatis(pds.datasets.load_faces()), rng=0).cut(2).nunique()
        2
        """
        items = self.fit.tables.items
        k = self.n_groups if k is None else whole_number("k", k)
        if k > len(items):
            raise InputError(f"{len(items)} items cannot be cut into {k} groups.")
        return pd.Series(trees.cut(self._linkage, k) + 1, items, name="group")

    def groups(self, k: int | None = None) -> pd.DataFrame:
        """Describe each group of a cut: its size, support, items and commonest pile names.

        Parameters
        ----------
        k : int, optional
            As in `cut`.

        Returns
        -------
        pandas.DataFrame
            A single item is no branch, so its support is NaN.

        Examples
        --------
        >>> import pydistatis as pds
        >>> pds.item_tree(pds.distatis(pds.datasets.load_beers()), rng=0).groups(2)["size"].tolist()
        [3, 5]
        """
        count = self.cut(k).max()
        groups = self._describe(pd.unique(trees.cut_nodes(self._linkage, count)))
        return groups.set_axis(pd.RangeIndex(1, count + 1, name="group"))

    def pile_names(self, items: Selection) -> pd.Series:
        """Count the names that assessors gave to a pile of about these items.

        Parameters
        ----------
        items : sequence of labels, or mask of booleans
            A pile counts if over half of the items in either are in both.

        Returns
        -------
        pandas.Series
            Assessors by name, the most first. Codes such as 3 or "G3" are no names.

        Examples
        --------
        >>> import pydistatis as pds
        >>> sorts = {"Ann": ["fruit", "fruit", "nuts"], "Bo": ["Fruit", "Fruit", "snack"]}
        >>> pds.item_tree(pds.distatis(pds.Tables.from_sorting(sorts))).pile_names([0, 1]).to_dict()
        {'fruit': 2}
        """
        counts = self._piles.behind(selected(self.fit.tables.items, items, "item"))
        return pd.Series(counts, dtype=int, name="assessors").rename_axis("name")

    @cached_property
    def _members(self) -> list[Array]:
        return trees.branch_members(self._linkage)

    @cached_property
    def _piles(self) -> Piles:
        return Piles(self.fit.tables)

    def _describe(self, nodes: Array) -> pd.DataFrame:
        items, members = self.fit.tables.items, [self._members[node] for node in nodes]
        return pd.DataFrame(
            {
                "size": [len(own) for own in members],
                "support": np.concatenate([np.full(len(items), np.nan), self._support])[nodes],
                "items": [tuple(items[own]) for own in members],
                "names": [tuple(self._piles.behind(own))[:_MOST_NAMES] for own in members],
            }
        )

    def __repr__(self) -> str:
        lines = [self.sentence]
        for number, (_, support, items, names) in self.groups().iterrows():
            shown = "" if np.isnan(support) else f" ({support:.0%})"
            called = f"; called {listing(names)}" if names else ""
            lines.append(f"{number}{shown}: {listing(items)}{called}")
        return "\n".join(lines)
