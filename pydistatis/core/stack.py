"""Tables stored as whole matrices, borrowed from their owner."""

from functools import partial
from typing import NamedTuple

import numpy as np

from pydistatis._errors import InputError
from pydistatis._threads import slices
from pydistatis.core.blocks import Block, DenseBlock
from pydistatis.core.gram import gram_from_panels
from pydistatis.core.inspection import Inspection, fingerprints
from pydistatis.core.linalg import EPS, Array, row_offsets, square_sums
from pydistatis.core.sources import ArraySource, Source
from pydistatis.core.storage import SMALL_CELLS, Kernel, Storage


class Recipe(NamedTuple):
    """The steps from the user's cells to cross-products, in their order."""

    symmetrize: bool = False
    square: bool = False
    center: bool = False
    factor: float = 1.0


class Stack(Storage):
    """Matrices that are read from a source, and prepared a block at a time, on every pass."""

    def __init__(self, source: Source, recipe: Recipe, found: Inspection) -> None:
        self.n_tables, self.n_items, _ = source.shape
        self.source, self.recipe, self.has_panels = source, recipe, source.has_panels
        self.factor, self.center = recipe.factor, recipe.center
        self.is_streamed = not source.has_panels or source.is_large_map

        magnitudes, self.scales = found.magnitudes, np.ones(self.n_tables)
        self._shrink: Array | None = None
        if magnitudes.max() > 1e30 or magnitudes.min() < 1e-30:
            # Powers of four rescale exactly, and have exact roots.
            exponents = np.clip(np.frexp(magnitudes)[1] // 2 * 2, -1000, 1000)
            self._shrink = np.ldexp(1.0, -exponents)
            self.scales = np.ldexp(1.0, exponents if recipe.square else exponents // 2)
            magnitudes = magnitudes * self._shrink
        self.floors = 8 * EPS * self.n_items**0.5 * magnitudes ** (1 + recipe.square)

        self._guard: Array | None = None
        if self.n_tables * self.n_items**2 > SMALL_CELLS:
            slack = 8 * EPS * self.n_items * found.magnitudes
            self._guard = np.array([found.fingerprints, slack, np.arange(self.n_tables)]).T
        else:
            original = np.array(source.read(slice(None)))
            tables = _prepare(recipe, original, None, self._shrink).dense()
            self._copy, self.source = DenseBlock(tables, 1.0, False), ArraySource(original)
            self.factor, self.center, self.has_panels = 1.0, False, True

    def sweep(
        self, kernel: Kernel, shape: tuple[int, ...], coefficients: Array | None, operands: int = 0
    ) -> tuple[Array, Array]:
        if self._guard is None:
            return kernel(self._copy, coefficients)  # type: ignore[return-value]
        return self.source.sweep(
            partial(_run, kernel, self.recipe),
            shape,
            (self._guard, self._shrink, coefficients),
            operands=operands,
            copies=self.recipe.symmetrize or self.recipe.square or self._shrink is not None,
        )

    def take(self, tables: slice) -> Array:
        if self._guard is None:
            return self._copy.cells[tables]
        shrink = None if self._shrink is None else self._shrink[tables]
        return _prepare(self.recipe, self.source.read(tables), self._guard[tables], shrink).dense()

    def cells(self) -> Array:
        """Return a copy of the tables as they enter the analysis, before centring."""
        return np.array(
            _prepare(self.recipe, self.source.read(slice(None)), self._guard, None).cells
        )

    def offsets(self) -> Array:
        """Return what double centring takes from each row and column of each stored table."""
        if self._guard is None:
            return _offsets(
                _prepare(self.recipe, self.source.read(slice(None)), None, self._shrink)
            )[0]
        return self.sweep(_offsets, (self.n_items,), None)[0]

    def large_gram(self) -> Array:
        count, n = self.n_tables, self.n_items
        if not self.has_panels:
            groups = slices(count, 2**24 // n**2)
            return np.concatenate([self.inner(self.take(group)) for group in groups], axis=1)

        # This pass also proves that the tables are unchanged, which a panel alone cannot.
        offsets = self.offsets()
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
        onward, every = slice(rows.start, None), slice(None)
        panel = self.source.read(every, rows, onward)
        if self.recipe.symmetrize:
            panel = (panel + self.source.read(every, onward, rows).mT) / 2
        panel = np.require(_rescale(self.recipe, panel, self._shrink), requirements=["O", "C", "W"])
        self.source.release(every)
        if offsets is not None and self.center:
            panel -= offsets[:, None, onward]
            panel -= offsets[:, rows, None]
            panel *= self.factor
        return panel


def _run(
    kernel: Kernel,
    recipe: Recipe,
    cells: Array,
    guard: Array,
    shrink: Array | None,
    coefficients: Array | None,
) -> tuple[Array | None, Array | None]:
    return kernel(_prepare(recipe, cells, guard, shrink), coefficients)


def _prepare(recipe: Recipe, cells: Array, guard: Array | None, shrink: Array | None) -> DenseBlock:
    if guard is not None:
        same = np.abs(fingerprints(cells) - guard[:, 0]) <= guard[:, 1]
        if not same.all():
            raise InputError(
                f"The table at position {guard[same.argmin(), 2]:.0f} has changed since it was "
                "checked. Large inputs are borrowed, not copied: build the tables and the fit "
                "again, or pass a copy."
            )
    if recipe.symmetrize:
        cells = cells + cells.mT
        cells /= 2
    return DenseBlock(_rescale(recipe, cells, shrink), recipe.factor, recipe.center)


def _rescale(recipe: Recipe, cells: Array, shrink: Array | None) -> Array:
    if shrink is not None:
        cells = cells * shrink[:, None, None]
    return np.square(cells) if recipe.square else cells


def _offsets(block: Block, _: None = None) -> tuple[Array, None]:
    assert isinstance(block, DenseBlock)
    return row_offsets(block.cells) if block.center else np.zeros(block.cells.shape[:2]), None
