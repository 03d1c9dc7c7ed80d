"""How well the compromise survives missing items, beside the usual remedies.

    python -m benchmarks.incomplete [KIND=FILE ...]

measures simulated studies, the published ones, and any complete studies of your own.
"""

import sys
import warnings
from pathlib import Path

import numpy as np

import pydistatis as pds
from benchmarks.harness import heading, row
from benchmarks.linked import Design, trials
from benchmarks.studies import euclidean_cube, without_items

SHARES = (0.1, 0.3, 0.5)
LINKED = [
    *(Design("nappings", 2, n_anchors, 5, 0.01) for n_anchors in (3, 4, 6)),
    Design("nappings", 2, 3, 1, 0.01),
    Design("nappings", 2, 4, 5, 0.01, n_axes=3),
    Design("nappings", 2, 3, 10, 0.3),
    Design("nappings", 2, 4, 1, 0.3),
    Design("nappings", 2, 5, 10, 0.5, n_axes=3),
    Design("nappings", 5, 4, 5, 0.3),
    Design("ratings", 2, 4, 1, 0.3),
    Design("ratings", 4, 5, 5, 0.4, n_axes=3),
    Design("covariances", 3, 5, 5, 1.0, n_axes=3),
    Design("sorts", 2, 4, 15, 0.3),
    Design("sorts", 2, 6, 15, 0.3),
    Design("sorts", 3, 6, 15, 0.3, n_axes=3),
]


def simulated_cube(n_items, n_tables, seed=0):
    """Return noisy views of one configuration, in units that span a factor of 100."""
    units = 10 ** np.random.default_rng(seed).uniform(-1, 1, (n_tables, 1, 1))
    return euclidean_cube(n_items, n_tables, 3, shared=2, seed=seed) * units


def mean_filled(cube, is_distance):
    """Fill each cell with its mean over the tables that have it, or else the mean of all cells."""
    counts = (~np.isnan(cube)).sum(axis=0)
    off_diagonal = ~np.eye(len(counts), dtype=bool)
    means = np.nansum(cube, axis=0) / np.maximum(counts, 1)
    means[counts == 0] = np.nanmean(cube[:, off_diagonal])
    return np.where(np.isnan(cube), means * off_diagonal if is_distance else means, cube)


def errors(cube, share, n_trials=20, is_distance=True):
    """Return our mean error, that of mean filling, and the number of designs refused."""
    build = pds.Tables.from_distances if is_distance else pds.Tables.from_covariances

    def compromise(x):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pds.DistatisWarning)
            return pds.distatis(build(x, table_axis=0)).compromise

    rng, complete, found = np.random.default_rng(0), compromise(cube), []
    for _ in range(n_trials):
        gappy = without_items(cube, share, rng)
        try:
            estimates = compromise(gappy), compromise(mean_filled(gappy, is_distance))
        except pds.InputError:  # a small study can lose an item altogether
            continue
        found.append([1 - pds.rv_coefficient(complete, estimate) for estimate in estimates])
    return *(np.mean(found, axis=0) if found else (np.nan, np.nan)), n_trials - len(found)


def measure(name, tables):
    cube, cells = tables.to_cube(), []
    for share in SHARES:
        n_trials = 200 if cube.size < 1e5 else 4
        ours, filled, refused = errors(cube, share, n_trials, tables.kind != "covariances")
        cells.append(f"{ours:.4f} ({ours / filled:.2f})" if filled > 1e-12 else "none")
        cells[-1] += f", {refused} refused" * bool(refused)
    row(name, f"{tables.n_items} x {tables.n_tables}", *cells)


def measure_linked(n_trials=200):
    design_columns = "tables", "sessions", "anchors", "tables each", "noise", "axes"
    columns = "refused", "RV over 0.98", "mean RV", "Procrustes' RV where refused"
    heading("Linked sessions: RV with the truth (and Procrustes')", *design_columns, *columns)
    for design in LINKED:
        ours, theirs = trials(design, n_trials)
        refused = np.isnan(ours)
        row(
            *map(str, design[:6]),
            f"{refused.mean():.1%}",
            f"{np.mean(ours > 0.98):.1%} ({np.mean(theirs > 0.98):.1%})",
            f"{ours[~refused].mean():.3f} ({theirs[~refused].mean():.3f})",
            f"{theirs[refused].mean():.2f}" if refused.any() else "",
        )


def main(own_studies=()):
    title = "Error of the compromise, 1 - RV (and as a share of mean filling's error)"
    heading(
        title, "study", "items x tables", *(f"{share:.0%} of items missing" for share in SHARES)
    )
    for size in [(12, 25), (20, 20), (50, 100)]:
        measure("simulated", pds.Tables.from_distances(simulated_cube(*size), table_axis=0))
    measure("beers", pds.datasets.load_beers())
    for kind, _, path in (argument.partition("=") for argument in own_studies):
        measure(Path(path).name, pds.read(path, kind))
    measure_linked()


if __name__ == "__main__":
    main(sys.argv[1:])
