"""Where a stack of whole matrices comes from, and how to pass over it in blocks."""

import contextlib
import mmap
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pydistatis._progress import progress
from pydistatis._threads import slices, thread_count, threaded_sum
from pydistatis.core.linalg import Array

# What a pass gives: a row for each table, and a sum over them all.
Swept: TypeAlias = tuple[Array, Array]
# A task takes float64 cells and those tables' positions, and returns what a `Kernel` does.
Task: TypeAlias = Callable[[Array, slice], tuple[Array | None, Array | None]]

_SMALLEST_BLOCK, _CACHE_BLOCK, _LARGEST_BLOCK = 2**18, 2**20, 2**23
_RESIDENT_BYTES = 2**28


class Source(ABC):
    """Square matrices of one size, which are never written to."""

    shape: tuple[int, int, int]
    dtype: np.dtype[Any]
    has_panels = True
    # Whether `read` returns a view, so that a block costs no memory.
    is_direct = False
    is_large_map = False
    is_in_memory = False

    @abstractmethod
    def read(self, tables: slice, rows: slice = slice(None), columns: slice = slice(None)) -> Array:
        """Return part of the stack as float64."""

    def table(self, k: int) -> Array:
        """Return one table the way round that it was given."""
        return self.read(slice(k, k + 1))[0]

    def select(self, tables: Array, items: Array) -> "Source":
        """Return some tables and items: a copy of what is in memory, and a view of what is not."""
        matrices = OnDemand(partial(self._cut, tables, items), len(tables))
        cut = SequenceSource(matrices, len(items), self.dtype)
        return ArraySource(cut.read(slice(None))) if self.is_in_memory else cut

    def _cut(self, tables: Array, items: Array, k: int) -> Array:
        one = slice(tables[k], tables[k] + 1)
        table = self.read(one)[0].take(items, axis=0).take(items, axis=1)
        self.release(one)
        return table

    def release(self, tables: slice) -> None:  # noqa: B027
        """Give back the memory that reading these tables took."""

    def sweep(
        self, task: Task, shape: tuple[int, ...], operands: int = 0, copies: bool = False
    ) -> Swept:
        """Run `task` on every block; return its rows and its sum."""
        count, n, _ = self.shape
        if count * n * n <= _SMALLEST_BLOCK:
            return task(self.read(slice(None)), slice(0, count))  # type: ignore[return-value]
        results = np.empty((count, *shape))

        def work(tables: slice) -> Array | None:
            rows, total = task(self.read(tables), tables)
            self.release(tables)
            if rows is not None:
                results[tables] = rows
            advance(tables.stop - tables.start)
            return total

        # A block should outweigh the operands that are read with it.
        cells = min(max(_CACHE_BLOCK, 6 * operands * n * n), self.largest_block(copies))
        # Give each thread about the same number of blocks.
        n_blocks = thread_count() * -(-count // (max(cells // (n * n), 1) * thread_count()))
        with progress("Passing over the tables", count) as advance:
            return results, threaded_sum(work, slices(count, -(-count // n_blocks)))

    def largest_block(self, copies: bool) -> int:
        """Return the most cells that a block may have, to stay a small share of the input."""
        count, n, _ = self.shape
        share = 1 if self.is_direct and not copies else 16 * 8 // min(self.dtype.itemsize, 8)
        return min(max(count * n * n // (share * thread_count()), _SMALLEST_BLOCK), _LARGEST_BLOCK)


class ArraySource(Source):
    """A (tables, items, items) array in any memory layout, in memory or mapped from a file."""

    def __init__(self, cube: Array) -> None:
        # Tables are symmetric or about to be checked for it, so either orientation will do.
        self._transposed = abs(cube.strides[1]) < abs(cube.strides[2])
        self.cube = cube.mT if self._transposed else cube
        self.shape, self.dtype = cube.shape, cube.dtype
        self.is_direct = cube.dtype == np.float64 and self.cube[0].flags.c_contiguous
        mode = cube.mode if isinstance(cube, np.memmap) else None
        self.is_in_memory = mode is None
        # Dropping the pages of a copy-on-write map would drop the user's changes with them.
        self.is_large_map = mode not in (None, "c") and cube.nbytes >= _RESIDENT_BYTES
        self._interleaved = len(cube) > 1 and 0 < abs(cube.strides[0]) < abs(self.cube.strides[2])

    def read(self, tables: slice, rows: slice = slice(None), columns: slice = slice(None)) -> Array:
        part = np.asarray(self.cube)[tables, rows, columns]
        if self.is_direct:
            return part
        cells = np.empty(part.shape)
        # With the table axis fastest, a few rows at a time use each cache line for many tables.
        step = 2048 // part.shape[2] if self._interleaved else part.shape[1]
        for band in slices(part.shape[1], step):
            cells[:, band] = part[:, band]
        return cells

    def table(self, k: int) -> Array:
        return super().table(k).T if self._transposed else super().table(k)

    def release(self, tables: slice) -> None:
        mapping = getattr(self.cube, "_mmap", None)
        if mapping is None or not self.is_large_map:
            return
        origin = np.frombuffer(mapping, np.uint8).ctypes.data
        low, high = (end - origin for end in np.lib.array_utils.byte_bounds(self.cube[tables]))
        low -= low % mmap.PAGESIZE
        with contextlib.suppress(AttributeError):  # Windows has no madvise
            mapping.madvise(mmap.MADV_DONTNEED, low, high - low)


@dataclass
class OnDemand(Sequence[Array]):
    """Matrices that a function of their position makes, when they are asked for."""

    load: Callable[[int], Array]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, k: Any) -> Any:
        return self.load(k)


class SequenceSource(Source):
    """Separate matrices: a list, or a sequence that loads each one when it is asked for."""

    def __init__(self, matrices: Sequence[Array], n_items: int, dtype: np.dtype[Any]) -> None:
        self.matrices, self.dtype = matrices, dtype
        self.shape = (len(matrices), n_items, n_items)
        self.has_panels = self.is_in_memory = isinstance(matrices, list)

    def read(self, tables: slice, rows: slice = slice(None), columns: slice = slice(None)) -> Array:
        wanted, n = range(self.shape[0])[tables], self.shape[1]
        cells = np.empty((len(wanted), len(range(n)[rows]), len(range(n)[columns])))
        for table, k in zip(cells, wanted, strict=True):
            table[:] = self.matrices[k][rows, columns]
        return cells


class DerivedSource(Source):
    """What `derive` makes of another source's cells and those tables' positions, at every read."""

    has_panels = False

    def __init__(self, source: Source, derive: Callable[[Array, slice], Array]) -> None:
        self.source, self.derive = source, derive
        self.shape, self.dtype, self.is_in_memory = source.shape, source.dtype, source.is_in_memory

    def read(self, tables: slice, rows: slice = slice(None), columns: slice = slice(None)) -> Array:
        cells = self.derive(self.source.read(tables), tables)
        self.source.release(tables)
        return cells[:, rows, columns]

    def sweep(
        self, task: Task, shape: tuple[int, ...], operands: int = 0, copies: bool = False
    ) -> Swept:
        derive = self.derive
        return self.source.sweep(lambda x, at: task(derive(x, at), at), shape, operands, True)
