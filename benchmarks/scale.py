"""Many tables, tables beyond memory, and incomplete tables.

phylter's R is taken from PHYLTER_RSCRIPT if it differs from the one on the PATH. The streamed fits
write 10 GB to the temporary folder, and their in-memory reference takes as much memory.
"""

import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import pydistatis as pds
from benchmarks.harness import best_time, duration, extra_memory, heading, r_time, row, versus
from benchmarks.studies import euclidean_cube, structured_sorts, without_items

REGIONS, PEOPLE = 400, 8000


def many_tables():
    heading(
        "Many tables", "items x tables", "time", "phylter's DistatisFast", "extra memory / input"
    )
    for count in (1446, 14_463):
        cube = np.sqrt(euclidean_cube(53, count, shared=1))
        ours = best_time(lambda cube=cube: pds.distatis(cube, square=False))
        theirs = r_time(
            "library(phylter)",
            "DistatisFast(matrices)",
            os.environ.get("PHYLTER_RSCRIPT"),
            prepare="""dimnames(x) <- lapply(dim(x), function(n) paste0("x", seq_len(n)))
                matrices <- sapply(dimnames(x)[[3]], function(k) x[, , k], simplify = FALSE)""",
            x=cube.T,
        )
        memory = extra_memory(lambda cube=cube: pds.distatis(cube, square=False)) / cube.nbytes
        row(f"53 x {count:,}", duration(ours), versus(theirs, ours), f"{memory:.0%}")


def incomplete():
    rng = np.random.default_rng(0)
    sorts = structured_sorts(rng.normal(size=(62, 4)), 174, 0.7, rng)
    gappy, whole = without_items(sorts, 46 / 62, rng), pds.Tables.from_sorting(sorts).to_cube()
    ours = best_time(lambda: pds.distatis(pds.Tables.from_sorting(gappy)))
    heading("An incomplete sort", "study", "time", "DistatisR on a complete cube")
    theirs = r_time("library(DistatisR)", "distatis(x)", x=whole.T)
    row("174 assessors, each with 16 of 62 items", duration(ours), versus(theirs, ours))


def write_cohort(folder):
    """Write the correlation matrices of a cohort, as one float32 cube."""
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(REGIONS, 12)).astype(np.float32)
    header = {"descr": "<f4", "fortran_order": False, "shape": (PEOPLE, REGIONS, REGIONS)}
    with open(folder / "cohort.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(PEOPLE):
            signals = loadings @ rng.standard_normal((12, 150), np.float32)
            signals += 3 * rng.standard_normal(signals.shape, np.float32)
            signals /= np.linalg.norm(signals, axis=1, keepdims=True)
            (signals @ signals.T).tofile(file)


def read_part(path, start, stop):
    return np.array(np.load(path, mmap_mode="r")[start:stop])


def streamed_fit(path, count, route):
    """Return the seconds, the peak resident bytes and the weights of a fit in this process."""
    cube = np.load(path, mmap_mode="r")[:count]
    if route == "Dask array":
        import dask
        import dask.array as da

        parts = [dask.delayed(read_part)(path, k, k + 100) for k in range(0, count, 100)]
        cube = da.concatenate(
            [da.from_delayed(x, (100, *cube.shape[1:]), cube.dtype) for x in parts]
        )
    start = time.perf_counter()
    if route == "folder of files":
        fit = pds.distatis(pds.read(sorted(path.parent.glob("person*.npy"))[:count], "covariances"))
    else:
        fit = pds.distatis(pds.Tables.from_covariances(cube, table_axis=0))
    seconds = time.perf_counter() - start
    # The high-water mark in /proc starts afresh in this process, which getrusage's does not.
    status = Path("/proc/self/status")
    peak = (
        status.read_text().split("VmHWM:")[1].split()[0]
        if status.exists()
        else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    )
    return seconds, 1024 * float(peak), fit.weights.to_numpy()


def beyond_memory():
    columns = ("input", "tables", "size", "time", "peak resident memory", "weights differ by")
    heading(f"Streamed fits of {REGIONS} regions, float32", *columns)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cohort(folder)
        cube = np.load(folder / "cohort.npy", mmap_mode="r")
        for k, table in enumerate(cube):
            np.save(folder / f"person{k:05}.npy", table)
        for count in (PEOPLE // 10, PEOPLE):
            in_memory = pds.Tables.from_covariances(np.array(cube[:count], float), table_axis=0)
            expected = pds.distatis(in_memory).weights.to_numpy()
            del in_memory
            for route in ("memory map", "folder of files", "Dask array"):
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    job = fresh.submit(streamed_fit, folder / "cohort.npy", count, route)
                    seconds, peak, weights = job.result()
                gap = np.abs(weights / expected - 1).max()
                size = f"{cube[:count].nbytes / 1e9:.1f} GB"
                row(
                    route,
                    f"{count:,}",
                    size,
                    duration(seconds),
                    f"{peak / 1e9:.2f} GB",
                    f"{gap:.0e}",
                )


def main():
    many_tables()
    incomplete()
    beyond_memory()


if __name__ == "__main__":
    main()
