"""The one engine behind every test: it draws or enumerates arrangements, and counts.

A test names a `Scheme` of arrangements that its null hypothesis makes equally likely, and loops
over `rounds`::

    for resamples in rounds("My test", sign_flips(n_people), n_resamples, rng, cells=n_people):
        count = resamples.total(lambda signs: (statistic(signs) >= observed).sum())
        pvalue = resamples.pvalues(count)
        if resamples.settles(pvalue):
            break
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from pydistatis._options import whole_number
from pydistatis._progress import progress
from pydistatis._random import Rng, generator
from pydistatis._threads import serial_blas, slices, threaded_sum
from pydistatis.core.linalg import Array, orders_within
from pydistatis.inference._pvalues import LEVEL

_FIRST_ROUND = 999
_MOST_ENUMERATED = 2**15
_BATCH_CELLS = 2**21
# By default a test goes past its first round only within this much work: some seconds.
_AFFORDABLE_CELLS = 2**32


class Scheme(NamedTuple):
    """Equally likely arrangements of a study, stacked along the first axis of an array.

    `draw` gives some at random. If they can be listed, `every` gives all `n_ways` of them, the
    observed one first.
    """

    draw: Callable[[np.random.Generator, int], Array]
    n_ways: float = math.inf
    every: Callable[[], Array] | None = None


def sign_flips(n_people: int) -> Scheme:
    """Give each person a sign, for a statistic that is the same with all signs reversed."""

    def draw(stream: np.random.Generator, size: int) -> Array:
        return 1.0 - 2 * stream.integers(2, size=(size, n_people), dtype=np.int8)

    def every() -> Array:
        return 1.0 - 2 * (np.arange(count)[:, None] >> np.arange(n_people) & 1)

    count = 2 ** (int(n_people) - 1)
    return Scheme(draw, count, every)


def shuffles(strata: Array) -> Scheme:
    """Reorder each row of `strata`, among the places that have the same number there, from 0.

    An arrangement has the shape of `strata`, and says which place each place takes its value from.
    """
    n_rows, n = strata.shape

    def draw(stream: np.random.Generator, size: int) -> Array:
        return orders_within(strata, stream.random((size, n_rows, n)))

    def every() -> Array:
        orders = np.tile(np.arange(n), (1, n_rows, 1))
        for row, labels in enumerate(strata):
            for label in np.unique(labels):
                members = np.flatnonzero(labels == label)
                ways = np.array(list(permutations(members)))
                orders = np.repeat(orders, len(ways), axis=0)
                orders[:, row, members] = np.resize(ways, (len(orders), len(members)))
        return orders

    sizes = np.bincount((strata + (strata.max() + 1) * np.arange(n_rows)[:, None]).ravel())
    log_count = np.log(np.arange(1, n + 1)).cumsum()[sizes[sizes > 0] - 1].sum()
    return Scheme(draw, round(math.exp(log_count)) if log_count < 20 else math.inf, every)


@dataclass(frozen=True)
class Resamples:
    """One round of arrangements. If `exact`, they are all there are but the observed one."""

    title: str
    scheme: Scheme
    n_resamples: int
    exact: bool
    seed: int
    batch: int

    def total(self, work: Callable[[Array], Any]) -> Any:
        """Call `work` on every batch of arrangements, across threads, and add up its results."""
        return self._run(lambda _, arrangements: work(arrangements))

    def collect(self, work: Callable[[Array], Array]) -> Array:
        """Return what `work` makes of every batch, with a row for each arrangement."""
        parts = dict(self._run(lambda start, arrangements: [(start, work(arrangements))]))
        return np.concatenate([parts[start] for start in sorted(parts)])

    def pvalues(self, exceedances: Any) -> Any:
        """Turn counts of resamples at least as extreme into p-values. The data count as one."""
        return (1 + exceedances) / (1 + self.n_resamples)

    @property
    def floor(self) -> float:
        """The smallest p-value that this many resamples can give."""
        return float(self.pvalues(0))

    def settles(self, pvalues: Any, multiplier: int = 1) -> bool:
        """Say whether all p-values lie four Monte Carlo errors or more from 0.05.

        A correction that multiplies p-values leaves them as noisy as fewer resamples would.
        """
        error = math.sqrt(LEVEL * multiplier * self.floor)
        return self.exact or not np.any(np.abs(pvalues - LEVEL) < 4 * error)

    def _run(self, work: Callable[[int, Array], Any]) -> Any:
        listed = self.scheme.every()[1:] if self.exact and self.scheme.every else None

        def run(batch: slice) -> Any:
            size = batch.stop - batch.start
            if listed is None:
                # A stream for each batch gives the same draws on any number of threads.
                stream = np.random.default_rng([self.seed, batch.start])
                result = work(batch.start, self.scheme.draw(stream, size))
            else:
                result = work(batch.start, listed[batch])
            advance(size)
            return result

        with serial_blas(), progress(self.title, self.n_resamples) as advance:
            return threaded_sum(run, slices(self.n_resamples, self.batch))


def rounds(
    title: str,
    scheme: Scheme,
    n_resamples: int | None,
    rng: Rng,
    *,
    cells: int,
    batch: int | None = None,
    least: int = 0,
) -> Iterator[Resamples]:
    """Yield the rounds of a test: one, or by default a second that is ten times as large.

    The arrangements are enumerated if there are no more of them than would be drawn, or by default
    if there are few. One arrangement touches about `cells` numbers, which sets the size of a
    `batch` and what is affordable. By default the first round has at least `least` resamples.
    """
    if n_resamples is None:
        first = max(_FIRST_ROUND, least)
        affordable = max(first, _AFFORDABLE_CELLS // cells)
        sizes = [size for size in (first, 10 * first + 9) if size <= affordable]
        enumerable = max(sizes[-1], min(_MOST_ENUMERATED, affordable))
    else:
        enumerable = whole_number("n_resamples", n_resamples)
        sizes = [enumerable]
    exact = 1 < scheme.n_ways <= enumerable + 1
    stream = generator(rng)
    for size in [int(scheme.n_ways) - 1] if exact else sizes:
        seed = int(stream.integers(2**63))
        yield Resamples(title, scheme, size, exact, seed, batch or _BATCH_CELLS // cells)
