"""Tables stored as whole matrices, borrowed from their owner."""

from copy import copy
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from pydistatis._errors import InputError
from pydistatis._threads import slices
from pydistatis.core.linalg import EPS, Array, row_offsets, square_sums
from pydistatis.core.similarity import Similarity
from pydistatis.core.storage.blocks import Block, DenseBlock
from pydistatis.core.storage.gram import gram_from_panels
from pydistatis.core.storage.inspection import Inspection, fingerprints, inspect
from pydistatis.core.storage.protocol import SMALL_CELLS, Contents, Kernel, Storage, Survey
from pydistatis.core.storage.sources import ArraySource, Source, Swept

_ALL = slice(None)


class Reading(NamedTuple):
    """What the user asked to be done to the cells as they are read, in this order."""

    symmetrize: bool = False
    square: bool = False


class Stack(Storage):
    """Matrices that are read from a source, and prepared a block at a time, on every pass.

    A small source is copied. A large one is borrowed, so each pass checks its fingerprints.
    """

    _centring = (1.0, False)

    def __init__(
        self, source: Source, holds: Contents, reading: Reading, found: Inspection
    ) -> None:
        self.n_tables, self.n_items, _ = source.shape
        self.source, self.holds, self.reading = source, holds, reading

        magnitudes, self.scales = found.magnitudes, np.ones(self.n_tables)
        self._shrink: Array | None = None
        if magnitudes.max() > 1e30 or magnitudes.min() < 1e-30:
            # Powers of four rescale exactly, and have exact roots.
            exponents = np.clip(np.frexp(magnitudes)[1] // 2 * 2, -1000, 1000)
            self._shrink = np.ldexp(1.0, -exponents)
            self.scales = np.ldexp(1.0, exponents if reading.square else exponents // 2)
            magnitudes = magnitudes * self._shrink
        self.floors = 8 * EPS * self.n_items**0.5 * magnitudes ** (1 + reading.square)

        # For each borrowed table: its fingerprint, how far round-off may move that, its position.
        self._guard: Array | None = None
        if self.n_tables * self.n_items**2 > SMALL_CELLS:
            slack = 8 * EPS * self.n_items * found.magnitudes
            self._guard = np.array([found.fingerprints, slack, np.arange(self.n_tables)]).T
            self.has_panels, self.is_in_memory = source.has_panels, source.is_in_memory
            self.is_streamed = not source.has_panels or source.is_large_map
        else:
            original = np.array(source.read(_ALL))
            self.source = ArraySource(original)
            self._copy = self._raw = _prepare(reading, None, self._shrink, original)

    def centred(self, factor: float) -> Self:
        view = copy(self)
        view.holds, view._centring = "products", (factor, True)
        if self._guard is None:
            view._copy = DenseBlock(self._raw, factor, True).dense()
        else:
            view.factor, view.center = factor, True
        return view

    def select(self, tables: Array, items: Array) -> "Stack":
        """Return some of the tables and items."""
        if self._guard is not None:
            whole = self.source.select(tables, np.arange(self.n_items))
            _check_unchanged(inspect(whole).fingerprints, self._guard[tables])
        source = self.source.select(tables, items)
        return Stack(source, self.holds, self.reading, inspect(source))

    def sweep(self, kernel: Kernel, shape: tuple[int, ...], operands: int = 0) -> Swept:
        if self._guard is None:
            return kernel(DenseBlock(self._copy, 1.0, False), _ALL)  # type: ignore[return-value]
        prepare = partial(_prepare, self.reading, self._guard, self._shrink)
        block = partial(DenseBlock, factor=self.factor, center=self.center)
        copies = any(self.reading) or self._shrink is not None
        return self.source.sweep(
            lambda cells, at: kernel(block(prepare(cells, at)), at), shape, operands, copies
        )

    def take(self, tables: slice) -> Array:
        if self._guard is None:
            return self._copy[tables]
        cells = _prepare(self.reading, self._guard, self._shrink, self.source.read(tables), tables)
        return DenseBlock(cells, self.factor, self.center).dense()

    def cells(self) -> Array:
        return np.array(_prepare(self.reading, self._guard, None, self.source.read(_ALL)))

    def check_unchanged(self, cells: Array, tables: slice) -> Array:
        """Return cells that were read from the source, if they are still as they were."""
        return _prepare(Reading(), self._guard, None, cells, tables)

    def centred_rows(self, rows: Array) -> Array:
        factor, center = self._centring
        if center:
            rows = factor * (rows - self._offsets()[:, None])
            rows -= rows.mean(axis=2, keepdims=True)
        return rows

    def similarity(self, survey: Survey, lengths: Array) -> Similarity:
        return Similarity(self, survey, lengths)

    def _offsets(self) -> Array:
        """Return what double centring takes from each row and column of each stored table."""
        if self._guard is None:
            return row_offsets(self._raw)
        return self.sweep(_row_offsets, (self.n_items,))[0]

    def large_gram(self) -> Array:
        count, n = self.n_tables, self.n_items
        if not self.has_panels:
            groups = slices(count, 2**24 // n**2)
            return np.concatenate([self.inner(self.take(group)) for group in groups], axis=1)

        # This pass also proves that the tables are unchanged, which a panel alone cannot.
        offsets = self._offsets()
        if self.center and count <= n * n / 8:
            # What centring removes is orthogonal to what it leaves, so it can go afterwards,
            # unless a large constant part would cancel too many digits.
            gram = gram_from_panels(partial(self._panel, None), count, n)
            removed = np.column_stack([offsets * (2 * n) ** 0.5, offsets.sum(axis=1) * 2**0.5])
            gram -= removed @ removed.T
            if (square_sums(removed) <= 2000 * gram.diagonal()).all():
                gram *= self.factor**2
                return gram
        return gram_from_panels(partial(self._panel, offsets), count, n)

    def _panel(self, offsets: Array | None, rows: slice) -> Array:
        """Return some rows of all tables, diagonal onward; as cross-products if given offsets."""
        onward = slice(rows.start, None)
        panel = self.source.read(_ALL, rows, onward)
        if self.reading.symmetrize:
            panel = (panel + self.source.read(_ALL, onward, rows).mT) / 2
        panel = _rescale(self.reading, panel, self._shrink)
        panel = np.require(panel, requirements=["OWNDATA", "C_CONTIGUOUS", "WRITEABLE"])
        self.source.release(_ALL)
        if offsets is not None and self.center:
            panel -= offsets[:, None, onward]
            panel -= offsets[:, rows, None]
            panel *= self.factor
        return panel


def _prepare(
    reading: Reading, guard: Array | None, shrink: Array | None, cells: Array, tables: slice = _ALL
) -> Array:
    """Check the cells of some tables against their fingerprints, and do what `reading` asks."""
    if guard is not None:
        _check_unchanged(fingerprints(cells), guard[tables])
    if reading.symmetrize:
        cells = cells + cells.mT
        cells /= 2
    return _rescale(reading, cells, None if shrink is None else shrink[tables])


def _check_unchanged(prints: Array, guard: Array) -> None:
    same = np.abs(prints - guard[:, 0]) <= guard[:, 1]
    if not same.all():
        raise InputError(
            f"The table at position {guard[same.argmin(), 2]:.0f} has changed since it was "
            "checked. Large inputs are borrowed, not copied: build the tables and the fit "
            "again, or pass a copy."
        )


def _rescale(reading: Reading, cells: Array, shrink: Array | None) -> Array:
    if shrink is not None:
        cells = cells * shrink[:, None, None]
    return np.square(cells) if reading.square else cells


def _row_offsets(block: Block, _: object) -> tuple[Array, None]:
    assert isinstance(block, DenseBlock)
    return row_offsets(block.cells), None
