"""Reading files, beside pandas, NumPy, SciPy and rdata doing the same read by hand."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import rdata
import scipy.io

import pydistatis as pds
from benchmarks.harness import best_times, duration, heading, row, versus
from benchmarks.studies import euclidean_cube, random_sorts

# items, tables
SIZES = [(16, 30), (100, 300)]
MOST_PAIRS = 300_000


def pairs_by_hand(path):
    rows = pd.read_csv(path)
    by_table = rows.groupby("subject", sort=False)
    return pds.Tables.from_distances(
        {name: own.pivot(index="from", columns="to", values="distance") for name, own in by_table}
    )


def long_sort_by_hand(path):
    wide = pd.read_csv(path).pivot(index="item", columns="subject", values="group")
    return pds.Tables.from_sorting(wide)


def profile_by_hand(path):
    by_table = pd.read_csv(path, index_col="item").groupby("subject", sort=False)
    return pds.Tables.from_blocks({name: own.drop(columns="subject") for name, own in by_table})


def cases(folder, n, count):
    """Write a study in each layout; yield its name, path, kind, and the read by hand."""
    items = pd.Index([f"item {k:04}" for k in range(n)], name="item")
    names = pd.Index([f"J{k:04}" for k in range(count)], name="subject")
    sorts = pd.DataFrame(np.asarray(random_sorts(n, count)), items, names)
    cube = euclidean_cube(n, count)
    from_sorting, from_distances = pds.Tables.from_sorting, pds.Tables.from_distances

    sorts.to_csv(path := folder / "wide.csv")
    yield "wide sort, CSV", path, "sorting", lambda p: from_sorting(pd.read_csv(p, index_col=0))

    sorts.to_excel(path := folder / "wide.xlsx")
    yield (
        "wide sort, xlsx",
        path,
        "sorting",
        lambda p: from_sorting(pd.read_excel(p, index_col=0, engine="calamine")),
    )

    sorts.unstack().rename("group").to_csv(path := folder / "long.csv")
    yield "long sort, CSV", path, "sorting", long_sort_by_hand

    few = max(2, MOST_PAIRS // n**2)
    index = pd.MultiIndex.from_product([names[:few], items, items], names=["subject", "from", "to"])
    pd.Series(cube[:few].ravel(), index, name="distance").to_csv(path := folder / "pairs.csv")
    yield f"{len(index):,} pairs, CSV", path, "distances", pairs_by_hand

    many = pd.MultiIndex.from_product([range(MOST_PAIRS // n), items], names=["subject", "item"])
    if n >= 100:
        groups = pd.Series(np.random.default_rng(0).integers(1, 8, len(many)), many, name="group")
        groups.rename("J{:04}".format, level=0).to_csv(path := folder / "longer.csv")
        yield f"long sort, {len(groups):,} rows", path, "sorting", long_sort_by_hand

        scores = np.random.default_rng(0).integers(0, 1000, (len(many) // 10, 10)) / 10
        profile = pd.DataFrame(scores, many[: len(scores)], [f"attribute {k}" for k in range(10)])
        profile.to_csv(path := folder / "profile.csv")
        yield f"long profile, {len(profile):,} rows", path, "blocks", profile_by_hand

    (path := folder / "matrices").mkdir()
    for name, matrix in zip(names, cube, strict=True):
        np.savetxt(path / f"{name}.txt", matrix, "%.15g", "\t")
    yield (
        "a folder of text matrices",
        path,
        "distances",
        lambda p: from_distances([np.loadtxt(file) for file in sorted(p.iterdir())]),
    )

    np.save(path := folder / "cube.npy", cube)
    yield "cube, .npy", path, "distances", lambda p: from_distances(np.load(p))

    scipy.io.savemat(path := folder / "cube.mat", {"cube": cube.T}, do_compression=True)
    yield "cube, .mat", path, "distances", lambda p: from_distances(scipy.io.loadmat(p)["cube"])

    np.savez(path := folder / "cube.npz", cube=cube)
    yield "cube, .npz", path, "distances", lambda p: from_distances(np.load(p)["cube"])

    pds.rbridge.save_rds(from_distances(cube), path := folder / "cube.rds")
    yield "cube, .rds", path, "distances", lambda p: from_distances(np.asarray(rdata.read_rds(p)))


def compare(label, path, kind, by_hand):
    np.testing.assert_allclose(pds.read(path, kind).to_cube(), by_hand(path).to_cube(), atol=1e-9)
    ours, theirs = best_times(lambda: pds.read(path, kind), lambda: by_hand(path))
    row(label, duration(ours), versus(theirs, ours))


def main(sizes=SIZES):
    for n, count in sizes:
        heading(f"From a file to Tables: {n} items x {count} tables", "file", "time", "by hand")
        with tempfile.TemporaryDirectory() as folder:
            for case in cases(Path(folder), n, count):
                compare(*case)


if __name__ == "__main__":
    main()
