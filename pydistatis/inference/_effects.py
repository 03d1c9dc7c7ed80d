"""The arithmetic of a known effect on the tables: groups, or a covariate.

Each table is a vector of length one. PERMANOVA asks whether the design moves their mean. But noise
alone does that: it shrinks a group's mean table towards the one in which all items are equally far
apart. So the test of maps takes out the directions in which noise moves a table, and asks whether
the design explains any of what is left.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pydistatis.core.linalg import Array, double_center, ratio
from pydistatis.core.passes import person_sums
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.protocol import Storage

# Fewer items have too few distances to spare a third direction for noise.
_FEWEST_FOR_FADING = 8


class Shapes(NamedTuple):
    """The rows' inner products, without their coordinates in the directions that were `removed`.

    A row's strength is how far it agrees with the other people, beyond chance.
    """

    gram: Array
    removed: Array
    strengths: Array


class Effect:
    """A design, and the tables that it is tested on.

    `values` has a group's number, or the covariate, for each `kept` table, and `people` its person.
    If some person's values vary, the effect is tested within people, and a row is a table.
    Otherwise a row is the mean of one person's tables. For covariances, `fading` gives the
    `fading_pattern` of a weighted mean of the tables.

    Attributes
    ----------
    blocks
        The rows that may change places: a person's, or all.
    columns
        Rows x (q + 1): an orthonormal basis of the design, of which the first is constant.
    tested
        A basis of what the blocks' means leave of the design.
    informative
        The people who say anything about the effect.
    """

    def __init__(
        self,
        tables: Similarity,
        kept: Array,
        people: Array,
        values: Array,
        *,
        is_covariate: bool,
        fading: Callable[[Array], Array] | None,
    ) -> None:
        self.tables, self.kept, self.is_covariate = tables, kept, is_covariate
        self.fading = fading if tables.storage.n_items >= _FEWEST_FOR_FADING else None
        _, first, people = np.unique(people, return_index=True, return_inverse=True)
        varies = np.bincount(people, values != values[first][people]) > 0
        self.within = bool(varies.any())
        self.informative = varies | (not self.within)
        self.rows = np.arange(len(people)) if self.within else people
        self.people = people if self.within else np.arange(len(first))
        self.blocks = self.people * self.within
        self.values = values if self.within else values[first]
        self.n_rows = len(self.values)

        design = self.values[:, None]
        if not is_covariate:
            design = 1.0 * (design == np.unique(self.values))
        constant = np.full((self.n_rows, 1), self.n_rows**-0.5)
        self.columns = np.hstack([constant, basis(design - design.mean(axis=0))])
        self.tested = basis(self._without(np.ones(self.n_rows)))
        self.freedom = self.n_rows - int(self.blocks.max()) - 1 - self.tested.shape[1]

    def gram(self) -> Array:
        """Return the inner products of the rows."""
        rv = self.tables.matrix
        if not self.kept.all():
            rv = rv[np.ix_(self.kept, self.kept)]
        return self._row_means(self._row_means(rv).T)

    def sums(self, weights: Array) -> Array:
        """Return a sum of the rows' tables for each row of `weights`, in one pass."""
        by_table = self._by_table(weights) * self.tables.factors[:, None]
        return self.tables.storage.weighted_sums(by_table)

    @cached_property
    def of_noise(self) -> Array:
        """The matrices along which noise alone moves the rows' mean; the last is that mean."""
        evenly = np.full((1, self.n_rows), 1 / self.n_rows)
        faded = [] if self.fading is None else [self.fading(self._by_table(evenly))]
        return np.concatenate([*faded, self.sums(evenly)])

    def shapes(self, gram: Array) -> Shapes:
        """Take the directions of noise out of the rows' inner products."""
        storage, n = self.tables.storage, self.tables.storage.n_items
        directions = basis(np.column_stack([np.eye(n).ravel(), np.ones(n * n)]))
        for matrix in self.of_noise.reshape(-1, n * n, 1):
            new = matrix - directions @ (directions.T @ matrix)
            length = np.linalg.norm(new)
            directions = np.hstack([directions, new * (1 / length if length > 1e-9 else 0)])
        inner = storage.inner(directions.T.reshape(-1, n, n))
        inner = self._row_means((inner * self.tables.factors[:, None])[self.kept])

        # Strength is measured once the fading is out. Only then do the contrasts cancel the
        # tables' own noise that came in with both patterns.
        shapes = gram - inner[:, :-1] @ inner[:, :-1].T
        strengths = shapes.sum(axis=1, where=self.people[:, None] != self.people)
        shapes -= np.outer(inner[:, -1], inner[:, -1])
        # Tables that are all alike leave only round-off.
        shapes *= shapes.trace() > 1e-12 * self.n_rows
        others = self.n_rows - np.bincount(self.people)[self.people]
        return Shapes(shapes, inner, ratio(strengths, others))

    def contrasts(self, strengths: Array) -> Array:
        """Return the rows x q weights that cancel tables which differ only in their strength.

        For two groups, that is each one's mean table over its strength, one less the other.
        """
        fitted = self.columns @ (strengths @ self.columns)
        vectors = np.linalg.svd(
            self._without(fitted if fitted.any() else 1 + fitted), full_matrices=False
        )[0]
        return vectors[:, : self.tested.shape[1]] * self.informative[self.people, None]

    def permanova(self, gram: Array) -> tuple[float, float]:
        """Return F, and the effect's share of the whole sum of squares."""
        total = gram.trace() - gram.sum() / self.n_rows
        if total < 1e-12 * self.n_rows:
            return math.nan, 0.0
        explained = float(np.vdot(self.tested, gram @ self.tested))
        by_block = person_sums(person_sums(gram, self.blocks).T, self.blocks).diagonal()
        residual = gram.trace() - by_block @ (1 / np.bincount(self.blocks)) - explained
        if not self.freedom:
            return math.nan, explained / total
        if residual < 1e-12 * total:
            return math.inf if explained > 1e-12 * total else math.nan, explained / total
        return explained / self.tested.shape[1] / (residual / self.freedom), explained / total

    def shuffle_floor(self) -> float:
        """Return the share of the shuffles that give the observed design again."""
        levels, codes = np.unique(self.values, return_inverse=True)
        counts = np.zeros((self.blocks.max() + 1, len(levels)), int)
        np.add.at(counts, (self.blocks, codes), 1)
        if self.is_covariate:
            # A symmetric covariate gives the same statistic when it is reversed.
            is_even = np.allclose(levels + levels[::-1], levels[0] + levels[-1])
            exchangeable = np.array([1 + (is_even and np.array_equal(counts, counts[:, ::-1]))])
        else:
            exchangeable = np.unique(counts, axis=1, return_counts=True)[1]
        logs = np.log(np.arange(self.n_rows + 2).clip(1)).cumsum()
        return math.exp(logs[counts].sum() + logs[exchangeable].sum() - logs[counts.sum(1)].sum())

    def _without(self, nuisance: Array) -> Array:
        """Return what is left of the design, once each block has its own multiple of a column."""
        slopes = ratio(
            person_sums(nuisance[:, None] * self.columns, self.blocks),
            person_sums(nuisance[:, None] ** 2, self.blocks),
        )
        return self.columns - nuisance[:, None] * slopes[self.blocks]

    def _by_table(self, weights: Array) -> Array:
        by_table = np.zeros((len(self.kept), len(weights)))
        by_table[self.kept] = (weights / np.bincount(self.rows)).T[self.rows]
        return by_table

    def _row_means(self, values: Array) -> Array:
        sums = person_sums(values, self.rows)
        return sums if len(sums) == len(values) else sums / np.bincount(self.rows)[:, None]


def fading_pattern(covariances: Storage, sizes: Array, weights: Array) -> Array:
    """Return how noise changes a mean of correlation matrices, beyond shrinking them all alike.

    An item's correlations fade the faster, the less of its variance it shares with the others.
    That share is about its part in the positive eigenvalues, taken before any centring.
    """
    (mean,) = covariances.weighted_sums(ratio(weights, sizes[:, None]))
    mean = mean - np.diag(mean.diagonal())
    values, vectors = np.linalg.eigh(mean)
    shared = vectors**2 @ np.maximum(values, 0)
    excess = ratio(shared, shared.mean()) - 1
    pattern = (mean * (excess[:, None] + excess))[None]
    return double_center(pattern) if covariances.holds == "covariances" else pattern


def basis(columns: Array) -> Array:
    """Return orthonormal columns with the same span, but for round-off."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > 1e-10]
