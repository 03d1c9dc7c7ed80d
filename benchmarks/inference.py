"""The bootstraps and the tests beside DistatisR's bootstraps.

    python -m benchmarks.inference [FILE.npy]

also times a cube of covariances of your own.
"""

import sys
from functools import partial

import numpy as np

import pydistatis as pds
from benchmarks.harness import best_time, duration, extra_memory, heading, r_time, row, versus
from benchmarks.studies import euclidean_cube, random_sorts, without_items

REPLICATES = 1000


def compare(tables, r_replicates=REPLICATES):
    """Time everything at 1,000 replicates. R's time is linear in them, so it may run fewer."""
    fit, cube = pds.distatis(tables), tables.to_cube().T
    distance = "TRUE" if tables.kind == "distances" else "FALSE"
    title = f"{REPLICATES:,} replicates at {tables.n_items} x {tables.n_tables}"
    heading(title, "job", "time", "against", "ratio")

    def in_r(niter):
        call = f"BootFromCompromise(x, {niter}, Distance = {distance})"
        return r_time("library(DistatisR)", call, x=cube)

    refits = in_r(r_replicates)
    if refits is not None and r_replicates < REPLICATES:
        first = in_r(1)
        refits = first + (refits - first) * (REPLICATES - 1) / (r_replicates - 1)
    scores = fit.partial_scores.to_numpy().reshape(tables.n_tables, tables.n_items, -1)
    means = r_time("library(DistatisR)", "BootFactorScores(x)", x=np.moveaxis(scores, 0, 2))
    jobs = {
        f'bootstrap, "{method}"': partial(pds.bootstrap, fit, REPLICATES, method, 0)
        for method in ("partial", "compromise", "total")
    }
    for test in (pds.consensus_test, pds.pairwise_test, pds.dimension_test):
        jobs[test.__name__] = partial(test, fit, REPLICATES - 1, 0)
    for name, run in jobs.items():
        peer, seconds = (
            ("BootFactorScores", means) if "partial" in name else ("BootFromCompromise", refits)
        )
        ours = best_time(run)
        row(name, duration(ours), f"`{peer}`", versus(seconds, ours))


def large_tests():
    """Time the permutation tests where they are slowest, and beside one missing cell."""
    heading("Permutation tests, 999 resamples", "job", "items x tables", "time")
    sorts = pds.Tables.from_sorting(random_sorts(110, 350))
    for name, tables in ("distances", euclidean_cube(110, 350, shared=1)), ("sorts", sorts):
        run = partial(pds.consensus_test, pds.distatis(tables), 999, 0)
        row(f"consensus_test, {name}", "110 x 350", duration(best_time(run)))
    whole = euclidean_cube(24, 600, shared=1)
    gappy = whole.copy()
    gappy[3, 1, 2] = gappy[3, 2, 1] = np.nan
    none, one = (
        best_time(partial(pds.pairwise_test, pds.distatis(x), 999, 0)) for x in (whole, gappy)
    )
    row("pairwise_test", "24 x 600", duration(none))
    row("pairwise_test, one missing cell", "24 x 600", duration(one))


def incomplete_memory():
    """Measure the peak of each step beyond what it returns, in copies of the tables."""
    cube = without_items(euclidean_cube(60, 3000, shared=1), 0.2, np.random.default_rng(0))
    heading("Memory at 60 x 3,000, with 20% of the items missing", "job", "extra memory / input")
    fit = pds.distatis(cube)
    row("fit", f"{extra_memory(partial(pds.distatis, cube)) / cube.nbytes:.2f}")
    for step in pds.bootstrap, pds.consensus_test, pds.pairwise_test, pds.dimension_test:
        row(step.__name__, f"{extra_memory(partial(step, fit, 39, rng=0)) / cube.nbytes:.2f}")


def main(own_cubes=()):
    compare(pds.Tables.from_distances(euclidean_cube(16, 100)))
    compare(pds.Tables.from_distances(euclidean_cube(70, 45, 8, shared=1)), r_replicates=50)
    large_tests()
    incomplete_memory()
    for path in own_cubes:
        compare(pds.read(path, "covariances"), r_replicates=10)


if __name__ == "__main__":
    main(sys.argv[1:])
