"""The fit, input checks and reading the results included, beside DistatisR and plain NumPy."""

import numpy as np

import pydistatis as pds
from benchmarks.harness import best_time, duration, extra_memory, heading, r_time, row, versus
from benchmarks.studies import euclidean_cube, random_sorts

SIZES = [(6, 4), (16, 100), (92, 300), (400, 100), (1000, 20), (30, 2000)]


def fit_and_read(tables, **options):
    fit = pds.distatis(tables, **options)
    return fit.weights, fit.rv, fit.eigenvalues, fit.scores, fit.partial_scores, fit


def plain_numpy(distances):
    """DISTATIS as one would first write it with batched NumPy, without checks or labels."""
    count, n, _ = distances.shape
    centring = np.eye(n) - 1 / n
    tables = -0.5 * centring @ distances @ centring
    tables /= np.linalg.eigvalsh(tables)[:, -1, None, None]
    flat = tables.reshape(count, -1)
    products = flat @ flat.T
    lengths = np.sqrt(products.diagonal())
    rv = products / np.outer(lengths, lengths)
    first = np.linalg.eigh(rv)[1][:, -1]
    weights = first / first.sum()
    values, vectors = np.linalg.eigh(np.tensordot(weights, tables, 1))
    values, vectors = values[:-4:-1], vectors[:, :-4:-1]
    return weights, rv, values, vectors * np.sqrt(values), tables @ (vectors / np.sqrt(values))


def compare(label, cube, square=False):
    plain = np.ascontiguousarray(cube if cube.shape[1] == cube.shape[2] else cube.T, dtype=float)
    np.testing.assert_allclose(
        fit_and_read(cube, square=square)[2], plain_numpy(plain)[2], rtol=1e-9
    )
    ours = best_time(lambda: fit_and_read(cube, square=square))
    memory = extra_memory(lambda: fit_and_read(cube, square=square)) / cube.nbytes
    row(
        label,
        duration(ours),
        versus(r_time("library(DistatisR)", "distatis(x)", x=plain.T), ours),
        versus(best_time(lambda: plain_numpy(plain)), ours),
        f"{memory:.0%}" if cube.nbytes > 1e7 else "",
    )


def main():
    columns = ("items x tables", "time", "DistatisR", "plain NumPy", "extra memory / input")
    heading("The fit: squared distances between random points in 5 dimensions", *columns)
    for n, count in SIZES:
        compare(f"{n} x {count}", euclidean_cube(n, count), square=None)
    sorts = random_sorts(200, 500)
    ours = best_time(lambda: fit_and_read(pds.Tables.from_sorting(sorts)))
    in_r = r_time("library(DistatisR)", "distatis(DistanceFromSort(x))", x=sorts)
    row("a sort, 200 x 500", duration(ours), versus(in_r, ours), "", "")

    heading("The fit: unsquared distances in 10 dimensions, so tables of full rank", *columns)
    for n, count in SIZES[1:]:
        compare(f"{n} x {count}", np.sqrt(euclidean_cube(n, count, 10)))

    heading("The fit: other shapes of input", "input", *columns[1:])
    for n, count in [(20, 60), (150, 120)]:
        cube, rng = np.sqrt(euclidean_cube(n, count, shared=1)), np.random.default_rng(0)
        noise = np.triu(rng.normal(size=cube.shape), 1)
        groups = rng.permuted(np.tile(np.arange(n) % 5, (count, 1)), axis=1)
        for name, x in {
            "sorts with tied eigenvalues": 1.0 * (groups[:, :, None] != groups[:, None]),
            "indefinite tables": cube + noise + noise.mT,
            "flat spectra": euclidean_cube(n, count, n),
            "float32": cube.astype(np.float32),
            "R's order": cube.T,
            "tables last, in C order": np.ascontiguousarray(cube.T),
        }.items():
            compare(f"{name}, {n} x {count}", x)


if __name__ == "__main__":
    main()
