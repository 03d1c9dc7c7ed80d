"""Tables in a Dask array: each pass sends the fit's own kernels to where the chunks are."""

import uuid
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis._progress import progress
from pydistatis._threads import one_thread, serial_blas, slices
from pydistatis.core.linalg import Array
from pydistatis.core.storage.sources import ArraySource, Source, Swept, Task

_CHUNK_BYTES = 2**26
_FAN_IN = 4


class DaskSource(Source):
    """A Dask array, or a Zarr or HDF5 array read through Dask, cut into runs of whole tables."""

    has_panels = False

    def __init__(self, cube: Any, table_axis: int, columns: Array | None) -> None:
        try:
            import dask.array as da
        except ImportError:
            raise InputError(
                "Chunked arrays are read through Dask: pip install 'dask[array]'."
            ) from None
        if cube.dtype.kind not in "fiub":
            raise InputError(f"The array must hold real numbers, not {cube.dtype}.")
        length = max(1, _CHUNK_BYTES // (cube.dtype.itemsize * cube.shape[table_axis - 1] ** 2))
        if not isinstance(cube, da.Array):
            chunks = tuple(length if axis == table_axis else -1 for axis in range(3))
            cube = da.from_array(cube, chunks, name=False)
        cube = da.moveaxis(cube, table_axis, 0)
        if columns is not None:
            cube = cube[:, :, columns]
        # The user's chunks stay as they are, unless they cut tables or are not worth a task.
        if cube.numblocks[1:] != (1, 1) or (
            cube.numblocks[0] > 64 and cube.chunksize[0] < length / 8
        ):
            cube = cube.rechunk((length, -1, -1))
        self.cube, self.shape, self.dtype = cube, cube.shape, cube.dtype

    def read(self, tables: slice, rows: slice = slice(None), columns: slice = slice(None)) -> Array:
        return np.ascontiguousarray(self.cube[tables, rows, columns].compute(), dtype=float)

    def select(self, tables: Array, items: Array) -> Source:
        return DaskSource(self.cube[tables][:, items], 0, items)

    def sweep(
        self, task: Task, shape: tuple[int, ...], operands: int = 0, copies: bool = False
    ) -> Swept:
        from dask.delayed import delayed

        # One node holds the task and its operands, so each worker receives them once.
        job = delayed(task, name=f"job-{uuid.uuid4().hex}", traverse=False)
        chunks, sizes = self.cube.to_delayed().ravel(), self.cube.chunks[0]
        results = [
            delayed(_sweep_chunk)(job, chunk, end - size, shape, operands)
            for chunk, end, size in zip(chunks, np.cumsum(sizes), sizes, strict=True)
            if size
        ]
        with serial_blas(), progress("Passing over the tables", len(results)) as advance:
            return _compute(results, advance)


class _Chunk(ArraySource):
    def largest_block(self, copies: bool) -> int:
        return self.cube.size


def _sweep_chunk(task: Task, chunk: Array, first: int, *options: Any) -> Swept:
    def shifted(cells: Array, tables: slice) -> tuple[Array | None, Array | None]:
        return task(cells, slice(first + tables.start, first + tables.stop))

    # Dask decides how many chunks run at once.
    with serial_blas(), one_thread():
        return _Chunk(np.asarray(chunk)).sweep(shifted, *options)


def _merge(*parts: tuple[Array | None, Array | None]) -> tuple[Array | None, Array | None]:
    # Nothing is added in place: a task may run again on the same inputs if a worker dies.
    rows = [part[0] for part in parts if part[0] is not None]
    sums = [part[1] for part in parts if part[1] is not None]
    return np.concatenate(rows) if rows else None, reduce(np.add, sums) if sums else None


def _compute(results: list[Any], advance: Callable[[int], object]) -> Any:
    """Merge the chunks' results on the user's scheduler, and count the chunks as they finish."""
    from dask.base import get_scheduler
    from dask.callbacks import Callback
    from dask.delayed import delayed

    def count(key: object, *_: Any) -> None:
        advance(str(key).startswith("_sweep_chunk"))

    # A cluster runs no callbacks, so there a tiny task reports on each chunk.
    signals = [delayed(len)(result) for result in results]
    # The sums are added up on the workers, so only one comes back.
    while len(results) > 1:
        results = [delayed(_merge)(*results[part]) for part in slices(len(results), _FAN_IN)]
    client = getattr(get_scheduler(), "__self__", None)
    if client is None or not hasattr(client, "scheduler_info"):
        with Callback(posttask=count):
            return results[0].compute()

    from dask.distributed import as_completed

    total, *finished = client.compute([results[0], *signals])
    for _ in as_completed(finished):
        advance(1)
    return total.result()
