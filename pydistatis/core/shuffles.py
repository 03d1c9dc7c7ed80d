"""The tables with their items shuffled: how far they then agree, overall and one by one."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pydistatis._threads import add_up, slices
from pydistatis.core.eigen import dominant_eigenvalues
from pydistatis.core.linalg import Array, orders_within, ratio, square_sums
from pydistatis.core.passes import (
    Pass,
    part_length,
    person_parts,
    person_sums,
    remembered,
    table_parts,
)
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.incomplete import Incomplete
from pydistatis.core.storage.protocol import Storage

# Tables in memory are copied in single precision if they have up to this many cells.
_HELD_CELLS = 2**25
_BATCH_CELLS, _TURNED_CELLS, _CACHE_CELLS = 2**20, 2**19, 2**16
_ITEMS_PER_TURN, _MOST_TURNS = 12, 8
# With up to this many tables, a whole eigenproblem costs less than iterating.
_DIRECT_SIZE = 16
# The larger a study, the less its quality varies between shuffles, so the fewer it needs.
_CHANCE_CELLS, _FEWEST_SHUFFLES, _MOST_SHUFFLES = 2**22, 4, 200


class Part(NamedTuple):
    """Some people's tables at size one, which have these positions among the shuffled tables.

    `others` holds, for each table, the triangle of the other people's sum at size one.
    """

    positions: Array
    cells: Array
    others: Array


class Shuffler:
    """Shuffles the tables that hold anything; those with the same number in `people` alike.

    An order has a row for each person, and may exchange the items that have the same `strata`.
    """

    def __init__(self, similarity: Similarity, people: Array, lengths: Array) -> None:
        self.storage = storage = similarity.storage
        self.sizes, self.people = similarity.survey.sizes, people
        self.tables, self.n = np.flatnonzero(self.sizes), storage.n_items
        self.lengths = lengths[self.tables].astype(np.float32)
        self.strata = _common_strata(storage, self.tables, people)
        self.hold = storage.is_in_memory and len(people) * self.n**2 <= _HELD_CELLS
        self.pool = storage.pool(np.float32) if isinstance(storage, Incomplete) else None

        can_turn = self.pool is None and self.n >= _ITEMS_PER_TURN
        self.n_turns = min(self.n // _ITEMS_PER_TURN, _MOST_TURNS) if can_turn else 1

    @cached_property
    def parts(self) -> Pass[Part]:
        """A pass over the tables as they were given."""
        return self._hold() if self.hold else self._with_others(self._read)

    def _hold(self) -> Pass[Part]:
        """Return all tables as one part."""
        count, n = len(self.people), self.n
        cells = np.empty((count, n, n), np.float32)
        for some in table_parts(count, n):
            cells[some] = self._read(some)
        others = np.empty((count, _triangle_size(n)), np.float32)
        for part in self._with_others(cells.__getitem__)():
            others[part.positions] = part.others
        return [Part(np.arange(count), cells, others)].__iter__

    def _with_others(self, read: Callable[[Array], Array]) -> Pass[Part]:
        # The fit's weights depend on every table, so the others count the same here.
        groups = person_parts(self.people, part_length(len(self.people), self.n))
        total = as_given(reduce(add_up, (read(x).sum(axis=0, dtype=float)[None] for x in groups)))

        def part(positions: Array) -> Part:
            cells, own = read(positions), self.people[positions] - self.people[positions[0]]
            others = total - as_given(person_sums(cells, own))
            others *= ratio(1.0, np.sqrt(square_sums(others)))[:, None]
            return Part(positions, cells, others.astype(np.float32)[own])

        return lambda: map(part, groups)

    def _read(self, positions: Array | slice) -> Array:
        tables = self.tables[positions]
        cells = self.storage.pick(tables)
        cells /= self.sizes[tables, None, None]
        if isinstance(self.storage, Incomplete):
            cells = self.storage.observed_part(cells, tables)
            cells = ratio(cells, np.sqrt(square_sums(cells))[:, None, None])
        # A cell off the diagonal stands for its mirror image too.
        return np.multiply(cells, np.where(np.eye(self.n), 1, 2**0.5), dtype=np.float32)

    def draw(self, stream: np.random.Generator, size: int) -> Array:
        """Return random orders, as small whole numbers, in runs of `n_turns`.

        Moving every cell to a new order takes most of the time, while turning an order round by
        some places only turns its triangle round. So a run is one order, turned by different
        amounts. Each is as random as a fresh order, and their statistics correlate by about 1 / n.
        """
        orders = np.empty((size, *self.strata.shape), np.min_scalar_type(self.n))
        step = self.n_turns * max(1, _CACHE_CELLS // self.strata.size)
        for some in np.split(orders, range(step, size, step)):
            shape = -(-len(some) // self.n_turns), *self.strata.shape
            fresh = orders_within(self.strata, stream.random(shape))
            some[:: self.n_turns] = fresh
            if self.n_turns > 1:
                turned = sliding_window_view(np.tile(fresh, 2), self.n, axis=2)
                amounts = 1 + stream.random((*shape[:2], self.n - 1)).argsort()
                for k in range(1, self.n_turns):
                    rows = some[k :: self.n_turns]
                    rows[:] = turned[*np.indices(shape[:2]), amounts[..., k]][: len(rows)]
        return orders

    def statistics(self, orders: Array) -> Array:
        """Return a row for each order: the quality, then each table's RV with the others.

        The orders must be from `draw`, unless there is only one or `n_turns` is 1.
        """
        return np.concatenate([self._statistics(batch) for batch in self._batches(orders)])

    def qualities(self, orders: Array) -> Array:
        """Return the first of the `statistics`."""
        if self.pool is None:
            return self.statistics(orders)[:, 0]
        people = np.zeros(len(self.sizes), int)
        people[self.tables] = self.people
        each = (self.pool.shuffled_quality(x[:, people], self.hold) for x in self._batches(orders))
        return np.concatenate(list(each))

    def _batches(self, orders: Array) -> list[Array]:
        """Shuffled tables are held for a few orders. Those that must be read serve all at once."""
        n_runs = max(1, _BATCH_CELLS // (len(self.people) * _triangle_size(self.n)))
        step = n_runs * self.n_turns if self.hold else len(orders)
        return np.split(orders, range(step, len(orders), step))

    def _statistics(self, orders: Array) -> Array:
        results = np.empty((len(orders), 1 + len(self.people)), np.float32)
        start = np.zeros((len(orders), _triangle_size(self.n)), np.float32)
        if self.pool is not None:
            # First, so that its shuffled copy is gone before the next one is made.
            results[:, 0] = self.qualities(orders)
        shuffled = self._shuffled(orders)
        for positions, triangles, others in shuffled():
            results[:, 1 + positions] = np.vecdot(triangles, others)
            # By chance, a table agrees with the rest about as much as its trace is large.
            traces = np.abs(triangles[0, :, :: self.n // 2 + 1].sum(axis=1)) + 0.1
            start += (traces * self.lengths[positions] ** 2) @ triangles
        if self.pool is None:
            results[:, 0] = self._first_eigenvalues(shuffled, start) / (self.lengths @ self.lengths)
        return results

    def _shuffled(self, orders: Array) -> Pass[Part]:
        """Return a pass over parts whose cells are (orders, tables, cells) triangles."""
        fresh = orders[:: self.n_turns]

        def moved() -> Iterator[Part]:
            length = len(self.people) if self.hold else _BATCH_CELLS // (len(fresh) * self.n**2)
            for positions, cells, others in short_parts(self.parts(), length):
                yield Part(positions, _triangles(cells, fresh[:, self.people[positions]]), others)

        parts = remembered(moved, self.hold and self.pool is None)
        if self.n_turns == 1:
            return parts
        # An order is turned by as many places as its first item is from the start of the fresh one.
        run = np.arange(len(orders)) // self.n_turns
        amounts = (fresh[run] == orders[..., :1]).argmax(axis=2)

        def turned() -> Iterator[Part]:
            for positions, cells, others in parts():
                width = cells.shape[2]
                for some in slices(len(positions), max(4, _TURNED_CELLS // (len(orders) * width))):
                    turns = sliding_window_view(np.tile(cells[:, some], 2), width, axis=2)
                    starts = amounts[:, self.people[positions[some]]] * (width // self.n)
                    triangles = turns[run[:, None], np.arange(starts.shape[1]), starts]
                    yield Part(positions[some], triangles, others[some])

        return turned

    def _first_eigenvalues(self, shuffled: Pass[Part], start: Array) -> Array:
        """With the tables as the rows of X, X'X has the eigenvalues of XX', and takes one pass."""
        if len(self.people) <= _DIRECT_SIZE:
            rows = np.hstack([x.cells * self.lengths[x.positions, None] for x in shuffled()])
            return np.linalg.eigvalsh((rows @ rows.mT).astype(float))[:, -1]

        def multiply(vectors: Array) -> Array:
            images = np.zeros_like(vectors)
            for positions, triangles, _ in shuffled():
                inner = (triangles @ vectors[:, :, None]).mT * self.lengths[positions] ** 2
                images += (inner @ triangles)[:, 0]
            return images

        return dominant_eigenvalues(multiply, start)


def short_parts(parts: Iterable[Part], length: int) -> Iterator[Part]:
    """Cut parts into ones of at most `length` tables."""
    for part in parts:
        for some in slices(len(part.positions), length):
            yield Part(*(field[some] for field in part))


def chance_quality(similarity: Similarity, people: Array) -> float | None:
    """Return the mean quality in some shuffles, or None if that would not be quick."""
    count, n = similarity.storage.seen.shape
    n_shuffles = min(_CHANCE_CELLS // (count * n * n), _MOST_SHUFFLES)
    if n_shuffles < _FEWEST_SHUFFLES:
        return None
    people = np.unique(people[similarity.survey.sizes > 0], return_inverse=True)[1]
    shuffler = Shuffler(similarity, people, similarity.lengths)
    orders = shuffler.draw(np.random.default_rng(0), n_shuffles)
    return float(shuffler.qualities(orders).mean())


def _common_strata(storage: Storage, tables: Array, people: Array) -> Array:
    """Let two items change places for a person only if they could in each of their tables.

    One order then moves all of them, and they agree with each other as much as before.
    """
    strata = np.zeros((people.max() + 1, storage.n_items), int)
    if not isinstance(storage, Incomplete):
        return strata
    labels = np.where(storage.seen, storage.strata, -1)[tables]
    strata[people] = labels
    for person in np.unique(people[(strata[people] != labels).any(axis=1)]):
        strata[person] = np.unique(labels[people == person], axis=1, return_inverse=True)[1]
    # An item that a person never saw has a number of its own, and so stays in its place.
    is_seen = person_sums(labels >= 0, people) > 0
    return np.where(is_seen, strata, storage.n_items + np.arange(storage.n_items))


def _triangle_size(n: int) -> int:
    return n * (n // 2 + 1)


@lru_cache(maxsize=4)
def triangle_cells(n: int) -> tuple[Array, Array, Array]:
    """Return the rows, the columns and the weights of a triangle: half of a symmetric table.

    Each row has its cells from the diagonal to half way round. If n is even, the last of them is
    in two rows, and counts half in each.
    """
    rows, steps = np.divmod(np.arange(_triangle_size(n)), n // 2 + 1)
    return rows, (rows + steps) % n, np.where(2 * steps == n, 0.5**0.5, 1).astype(np.float32)


def as_given(cells: Array) -> Array:
    """Return the triangles of tables that are not shuffled."""
    count, n, _ = cells.shape
    rows, columns, weights = triangle_cells(n)
    return cells.reshape(count, -1).take(rows * n + columns, axis=1) * weights


def _triangles(cells: Array, orders: Array) -> Array:
    """Turn tables, and (orders, tables, items) orders, into (orders, tables, cells) triangles."""
    n_orders, count, n = orders.shape
    rows, columns, weights = triangle_cells(n)
    by_item = np.ascontiguousarray(orders.T, np.intp).reshape(n, -1)
    row_starts = (by_item + n * np.arange(count).repeat(n_orders)) * n
    triangles = np.empty((count * n_orders, len(rows)), cells.dtype)
    # A few orders at a time, so that the tables and their cells' places stay in the cache.
    for some in slices(len(triangles), _CACHE_CELLS // len(rows)):
        places = row_starts[:, some].take(rows, axis=0)
        places += by_item[:, some].take(columns, axis=0)
        triangles[some] = cells.take(places, mode="wrap").T
    triangles[:, n // 2 :: n // 2 + 1] *= weights[-1]
    return triangles.reshape(count, n_orders, -1).swapaxes(0, 1)
