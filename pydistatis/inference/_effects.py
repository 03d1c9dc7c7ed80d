"""The arithmetic of a known effect on the tables: groups, or a covariate.

Each table is a vector of length one. PERMANOVA asks whether the design moves their mean. But noise
alone does that: it shrinks a group's mean table towards the one in which all items are equally far
apart. So the test of maps takes out the directions in which noise moves a table, and asks whether
the design explains any of what is left.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pydistatis._random import Rng, generator
from pydistatis.core.linalg import Array, double_center, ratio, squared_distances
from pydistatis.core.similarity import Similarity
from pydistatis.inference._permute import Scheme, rounds, shuffles, sign_flips
from pydistatis.inference._resampling import person_sums

# Fewer items have too few distances to spare a third direction for noise.
_FEWEST_FOR_FADING = 8


class Outcome(NamedTuple):
    """A p-value, and the smallest that it could have been."""

    pvalue: float = 1.0
    floor: float = 1.0
    n_resamples: int = 0


class Effect:
    """A design, and the tables that it is tested on.

    `values` has a group's number, or the covariate, for each `kept` table, and `people` its person.
    If some person's values vary, the effect is tested within people, and a row is a table.
    Otherwise a row is the mean of one person's tables.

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
        fades: bool,
    ) -> None:
        self.tables, self.kept, self.is_covariate = tables, kept, is_covariate
        self.fades = fades and tables.storage.n_items >= _FEWEST_FOR_FADING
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

    # The tables

    def gram(self) -> Array:
        """Return the inner products of the rows."""
        rv = self.tables.matrix
        if not self.kept.all():
            rv = rv[np.ix_(self.kept, self.kept)]
        return self._row_means(self._row_means(rv).T)

    def sums(self, weights: Array) -> Array:
        """Return a sum of the rows' tables for each row of `weights`, in one pass."""
        by_table = np.zeros((len(self.kept), len(weights)))
        by_table[self.kept] = (weights / np.bincount(self.rows)).T[self.rows]
        return self.tables.storage.weighted_sums(by_table * self.tables.factors[:, None])

    def noise_patterns(self, mean: Array) -> Array:
        """Return the patterns by which noise alone can change the `mean` table's distances.

        It adds to them all, and shrinks their differences. Correlations also fade faster between
        weakly connected items than between strongly connected ones.
        """
        ones = 1 - np.eye(len(mean))
        distances = squared_distances(mean)
        distances -= ones * distances.sum() / ones.sum()
        if not self.fades:
            return np.array([ones, distances])
        values, vectors = np.linalg.eigh(distances)
        strengths = ratio(vectors**2 @ np.abs(values), np.abs(values).mean())
        return np.array([ones, distances, distances * (strengths[:, None] + strengths)])

    def shapes(self, gram: Array) -> tuple[Array, Array]:
        """Return the rows' inner products without the directions of noise, and their strengths.

        A row's strength is how far it agrees with the other people, beyond chance.
        """
        storage, n = self.tables.storage, self.tables.storage.n_items
        (mean,) = self.sums(np.full((1, self.n_rows), 1 / self.n_rows))
        by_chance = basis(np.column_stack([np.eye(n).ravel(), np.ones(n * n)]))
        of_noise = np.array([mean, *double_center(self.noise_patterns(mean)[2:])])
        of_noise = of_noise.reshape(-1, n * n).T
        of_noise = basis(of_noise - by_chance @ (by_chance.T @ of_noise), least=1e-9)
        inner = storage.inner(np.hstack([by_chance, of_noise]).T.reshape(-1, n, n))
        inner = self._row_means((inner * self.tables.factors[:, None])[self.kept])

        shapes = gram - inner[:, :2] @ inner[:, :2].T
        strengths = shapes.sum(axis=1, where=self.people[:, None] != self.people)
        shapes -= inner[:, 2:] @ inner[:, 2:].T
        # Tables that are all alike leave only round-off.
        shapes *= shapes.trace() > 1e-12 * self.n_rows
        return shapes, strengths / (self.n_rows - np.bincount(self.people)[self.people]).clip(1)

    def contrasts(self, strengths: Array) -> Array:
        """Return the rows x q weights that cancel tables which differ only in their strength."""
        if not self.within:
            return _contrasts(self.columns[None], strengths)[0][0].T
        fitted = self.columns @ (strengths @ self.columns)
        vectors = np.linalg.svd(self._without(fitted), full_matrices=False)[0]
        return vectors[:, : self.tested.shape[1]] * self.informative[self.people, None]

    # The tests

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

    def test(self, gram: Array, n_resamples: int | None, rng: Rng) -> tuple[Outcome, Outcome]:
        """Return the outcomes of the test of maps, and of PERMANOVA."""
        shapes, strengths = self.shapes(gram)
        count, q = self.tested.shape
        stream, floor = generator(rng), self._shuffle_floor()

        def sums_of_squares(orders: Array) -> Array:
            tested = self.tested.T[:, orders[:, 0]]
            return np.vecdot(_times(tested, gram), tested).sum(axis=0)

        def shuffled(*statistics: Callable[[Array], Array]) -> list[Outcome]:
            scheme, observed = shuffles(self.blocks[None]), np.arange(count)[None, None]
            cells = count * (q + 1) * (4 + count // 50)
            return _run(statistics, scheme, observed, floor, n_resamples, stream, cells)

        if self.within:
            maps = self._by_signs(shapes, strengths, n_resamples, stream)
            return maps, shuffled(sums_of_squares)[0]
        if not self.is_covariate and np.count_nonzero(np.bincount(self.values) > 1) < 2:
            # A lone table that differs cannot be told from one that is noisy.
            return Outcome(), shuffled(sums_of_squares)[0]
        maps, permanova = shuffled(
            lambda orders: _agreement(self.columns[orders[:, 0]], shapes, strengths),
            sums_of_squares,
        )
        return maps, permanova

    def _by_signs(
        self, shapes: Array, strengths: Array, n_resamples: int | None, rng: Rng
    ) -> Outcome:
        """Do people change in the same way? If not, each one's change may have either sign."""
        count = int(self.informative.sum())
        if count < 2:
            return Outcome()
        contrasts = self.contrasts(strengths)
        pairs = person_sums(contrasts @ contrasts.T * shapes, self.people)
        pairs = person_sums(pairs.T, self.people)[np.ix_(self.informative, self.informative)]
        np.fill_diagonal(pairs, 0)
        statistics = [lambda signs: np.vecdot(signs @ pairs, signs)]
        scheme, observed, cells = sign_flips(count), np.ones((1, count)), count * (4 + count // 50)
        return _run(statistics, scheme, observed, 0.5 ** (count - 1), n_resamples, rng, cells)[0]

    def _shuffle_floor(self) -> float:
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

    def _row_means(self, values: Array) -> Array:
        sums = person_sums(values, self.rows)
        return sums if len(sums) == len(values) else sums / np.bincount(self.rows)[:, None]


def basis(columns: Array, least: float = 1e-10) -> Array:
    """Return orthonormal columns with the same span, but for what is shorter than `least`."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > least]


def _times(rows: Array, matrix: Array) -> Array:
    """Multiply a stack of rows as one large product, which is far faster than many thin ones."""
    return (rows.reshape(-1, len(matrix)) @ matrix).reshape(rows.shape)


def _contrasts(columns: Array, strengths: Array) -> tuple[Array, Array]:
    """Split each of many designs into q contrasts, as rows, and the strengths that it predicts.

    For two groups the contrast is each mean table over its strength, one less the other.
    """
    direction = strengths @ columns
    direction[:, 0] = np.maximum(direction[:, 0], 1e-12)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    # The reflection that takes the constant to this direction takes the rest to the contrasts.
    mirror = direction + np.eye(direction.shape[1])[0]
    reflection = mirror[:, :, None] * mirror[:, None] / mirror[:, :1, None]
    turned = (reflection - np.eye(direction.shape[1])) @ columns.mT
    return turned[:, 1:], turned[:, 0]


def _agreement(columns: Array, shapes: Array, strengths: Array) -> Array:
    """Return, for each design, how far different people agree on its contrasts, in standard errors.

    Each row's product with itself is its noise, and is left out. With the standard error, that
    keeps shuffling valid where groups differ in spread.
    """
    contrasts, fitted = _contrasts(columns, strengths)
    squares, leverages = shapes.diagonal(), np.einsum("bak,bak->bk", contrasts, contrasts)
    # Taking out the mean table gave row k the share u of everyone's noise, so its square is
    # (1 - 2u) times its own variance, plus u^2 times the total.
    shares = (fitted / fitted.sum(axis=1, keepdims=True)).clip(0, 0.4)
    inflation = 1 / (1 - 2 * shares)
    shares *= shares * inflation
    total = inflation @ squares / (1 + shares.sum(axis=1))
    noise = (leverages * inflation) @ squares - total * np.vecdot(leverages, shares)
    agreement = np.vecdot(_times(contrasts, shapes), contrasts).sum(axis=1) - noise
    variance = np.square((contrasts * squares) @ contrasts.mT).sum(axis=(1, 2))
    variance -= leverages**2 @ squares**2
    return ratio(agreement, np.sqrt(np.maximum(variance, 0)))


def _run(
    statistics: Sequence[Callable[[Array], Array]],
    scheme: Scheme,
    observed: Array,
    floor: float,
    n_resamples: int | None,
    rng: Rng,
    cells: int,
) -> list[Outcome]:
    """Compare statistics with their arrangements, until the first of them is settled."""

    def measure(arrangements: Array) -> Array:
        return np.column_stack([statistic(arrangements) for statistic in statistics])

    least = measure(observed)[0]
    least -= 1e-9 * np.abs(least) + 1e-13
    for resamples in rounds("Test of groups", scheme, n_resamples, rng, cells=cells):
        counts = resamples.total(lambda batch: (measure(batch) >= least).sum(axis=0))
        reach = min(max(floor, resamples.floor), 1)
        pvalues = np.maximum(resamples.pvalues(counts), reach)
        if resamples.settles(pvalues[0]):
            break
    return [Outcome(float(pvalue), reach, resamples.n_resamples) for pvalue in pvalues]
