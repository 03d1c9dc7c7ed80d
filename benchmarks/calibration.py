"""Do the ellipses cover as often as they claim? Seeded simulations."""

import warnings

import numpy as np
from scipy.linalg import orthogonal_procrustes

import pydistatis as pds
from benchmarks.harness import heading, row
from benchmarks.studies import structured_sorts, without_items

N_ITEMS = 12
NOISE = {"clear": 0.5, "weak": 1.0}


def fit_sorts(sorts, missing=0.0, rng=None, **options):
    if missing:
        sorts = without_items(sorts, missing, rng)
    with warnings.catch_warnings():
        # Now and then a simulated assessor puts all the items that are left in one group.
        warnings.simplefilter("ignore", pds.DistatisWarning)
        return pds.distatis(pds.Tables.from_sorting(sorts), **options)


def coverage(n_assessors, noise, n_panels, method="total", axes=2, missing=0.0, seed=0):
    """Return the share of 95% ellipses that hold the item's place in a population of 3,000."""
    rng, covered = np.random.default_rng(seed), []
    for panel in range(n_panels):
        if panel % 10 == 0:
            positions = rng.normal(size=(N_ITEMS, 2)) * [1.3, 1]
            everyone = structured_sorts(positions, 3000, noise, rng)
            truth = fit_sorts(everyone, n_components=axes).scores.to_numpy()
        sorts = structured_sorts(positions, n_assessors, noise, rng)
        fit = fit_sorts(sorts, missing, rng, n_components=axes)
        rotated = truth @ orthogonal_procrustes(truth, fit.scores)[0]
        covered.append(pds.bootstrap(fit, 300, method, rng).covers(rotated).mean())
    return np.mean(covered)


def main():
    columns = (
        "partial",
        "compromise",
        "total",
        "total, 3 axes kept",
        "total, 30% of items missing",
    )
    heading("Coverage of 95% ellipses: 200 panels a cell", "panel", *columns)
    for structure, noise in NOISE.items():
        for size in (25, 80):
            rates = [coverage(size, noise, 200, method) for method in columns[:3]]
            rates += [coverage(size, noise, 200, axes=3), coverage(size, noise, 200, missing=0.3)]
            row(f"{structure} structure, {size} assessors", *(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    main()
