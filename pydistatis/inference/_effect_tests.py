"""The p-values of an effect: the test of maps, and PERMANOVA's.

The test of maps asks whether different people agree on the effect's contrasts. A person's product
with themselves is their noise, and is left out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pydistatis._random import Rng, generator
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.passes import person_sums
from pydistatis.inference._effects import Effect, Shapes
from pydistatis.inference._permute import Scheme, rounds, shuffles, sign_flips

# Takes a stack of arrangements, and returns a row of statistics for each.
Statistics = Callable[[Array], Array]
# With more people than this, shuffles hardly ever tie, so single precision will do to rank them.
_MOST_IN_DOUBLE = 64


class Outcome(NamedTuple):
    """A p-value, and the smallest that it could have been."""

    pvalue: float = 1.0
    floor: float = 1.0
    n_resamples: int = 0


def judge(effect: Effect, gram: Array, n_resamples: int | None, rng: Rng) -> list[Outcome]:
    """Return the outcomes of the test of maps, and of PERMANOVA."""
    shapes, stream = effect.shapes(gram), generator(rng)
    count, q = effect.tested.shape

    def run(statistics: Statistics, scheme: Scheme, observed: Array, floor: float) -> list[Outcome]:
        def exceedances(batch: Array) -> Array:
            return np.asarray(np.sum(statistics(batch) >= least, axis=0))

        least = statistics(observed[None])[0]
        least = least - 1e-9 * np.abs(least) - 1e-13
        # Batches stay in the cache, yet make the matrix products worth their while.
        batch = min(max(2**16 // effect.columns.size, 100), 2**21 // effect.columns.size + 1)
        cells = count * q * (4 + count // 100)
        for resamples in rounds(
            "Test of groups", scheme, n_resamples, stream, cells=cells, batch=batch
        ):
            reach = min(max(floor, resamples.floor), 1)
            pvalues = np.maximum(resamples.pvalues(resamples.total(exceedances)), reach)
            if resamples.settles(pvalues[0]):
                break
        return [Outcome(float(pvalue), reach, resamples.n_resamples) for pvalue in pvalues]

    shuffling = shuffles(effect.blocks[None]), np.arange(count)[None], effect.shuffle_floor()
    if not effect.within:
        maps, permanova = run(_between_people(effect, shapes), *shuffling)
        # A lone table that differs cannot be told from one that is noisy.
        has_company = effect.is_covariate or np.count_nonzero(np.bincount(effect.values) > 1) > 1
        return [maps if has_company else Outcome(), permanova]

    def explained(orders: Array) -> Array:
        tested = effect.tested.T[:, orders[:, 0]]
        return np.asarray(np.vecdot(_times(tested, gram), tested).sum(axis=0)[:, None])

    n_people = int(effect.informative.sum())
    flipping = sign_flips(n_people), np.ones(n_people), 0.5 ** (n_people - 1)
    return run(_within_people(effect, shapes), *flipping) + run(explained, *shuffling)


def _within_people(effect: Effect, shapes: Shapes) -> Statistics:
    """Do people change in the same way? If not, each one's change may have either sign."""
    contrasts, informative = effect.contrasts(shapes.strengths), effect.informative
    pairs = person_sums(contrasts @ contrasts.T * shapes.gram, effect.people)
    pairs = person_sums(pairs.T, effect.people)[np.ix_(informative, informative)]
    np.fill_diagonal(pairs, 0)
    return lambda signs: np.vecdot(signs @ pairs, signs)[:, None]


def _between_people(effect: Effect, shapes: Shapes) -> Statistics:
    """Return the people's agreement on a shuffled design's contrasts, and its sum of squares.

    The agreement is in standard errors, which keeps shuffling valid if groups differ in spread.
    The design has the orthonormal columns Q, and predicts the strengths Qa, where |a| = 1. So
    P = Q(I - aa')Q' projects on its contrasts, which need never be formed.
    """
    squares = shapes.gram.diagonal()
    # Taking out the mean table gave a person the share u of everyone's noise. So their square is
    # (1 - 2u) times their own variance, plus u^2 times the total.
    shares = ratio(shapes.strengths, np.abs(shapes.strengths).sum()).clip(0, 0.25)
    inflation = 1 / (1 - 2 * shares)
    total = inflation @ squares / (1 + inflation @ shares**2)
    variances = (squares - shares**2 * total) * inflation

    # How widely a person's products with the others spread. Noise in few directions spreads them
    # more than as much noise in many does.
    spreads = np.vecdot(shapes.gram, shapes.gram) - squares**2

    precision = np.float32 if effect.n_rows > _MOST_IN_DOUBLE else np.float64
    arrays = [*shapes, effect.columns.T, variances, ratio(spreads, spreads.mean())]
    arrays = [np.ascontiguousarray(x, precision) for x in arrays]
    gram, removed, strengths, columns, variances, spreads = arrays
    own_leverages = np.sum(columns**2, axis=0)

    def statistics(orders: Array) -> Array:
        design = columns.take(orders[:, 0], axis=1)
        a = (design @ strengths).T
        a[:, 0] = np.maximum(a[:, 0], 1e-12)
        a /= np.linalg.norm(a, axis=1, keepdims=True)
        fitted = np.vecmat(a, design.transpose(1, 0, 2))
        leverages = own_leverages.take(orders[:, 0]) - fitted**2

        # The shapes add up to zero, so the constant column has no part in these.
        products = np.vecdot(_times(design[1:], gram)[:, None], design[1:]).T
        squared = np.einsum("baa->b", products)
        agreement = squared - np.vecdot(np.matvec(products, a[:, 1:]), a[:, 1:])
        agreement -= leverages @ variances

        # Its variance is proportional to the sum of P_kl^2 s_k s_l over different people.
        inner = np.vecdot((design * spreads)[:, None], design).T
        inner -= a[:, :, None] * (a[:, None] @ inner)
        variance = np.einsum("bac,bca->b", inner, inner) - leverages**2 @ spreads**2
        explained = squared + np.square(_times(design[1:], removed)).sum(axis=(0, 2))
        return np.column_stack([ratio(agreement, np.sqrt(np.maximum(variance, 0))), explained])

    return statistics


def _times(rows: Array, matrix: Array) -> Array:
    """Multiply a stack of rows as one large product, which is far faster than many thin ones."""
    return (rows.reshape(-1, len(matrix)) @ matrix).reshape(*rows.shape[:-1], -1)
