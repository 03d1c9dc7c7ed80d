"""How often is a panel split that has one segment, and one that has two? Seeded simulations."""

import warnings

import numpy as np

import pydistatis as pds
from benchmarks.assessors import TUNED, UNSEEN, panel
from benchmarks.harness import heading, row

N_PANELS = 100


def counts_found(kind, sizes, n_panels, seed=0):
    """Return the number of segments that the test finds in each of many panels."""
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings():
        # Now and then a simulated assessor tells no items apart.
        warnings.simplefilter("ignore", pds.DistatisWarning)
        fits = (pds.distatis(panel(kind, sizes, rng)) for _ in range(n_panels))
        return np.array([pds.segment(x, n_resamples=99, rng=rng).n_segments for x in fits])


def main():
    columns = ("one of 25: split", "one of 80: split", "40 + 40: two found")
    for title, kinds in [("developed on", TUNED), ("tried afterwards", UNSEEN)]:
        heading(f"Assessors that the test was {title}: {N_PANELS} panels a cell", "kind", *columns)
        for kind in kinds:
            rates = [np.mean(counts_found(kind, [size], N_PANELS) > 1) for size in (25, 80)]
            rates.append(np.mean(counts_found(kind, [40, 40], N_PANELS) == 2))
            row(kind, *(f"{rate:.0%}" for rate in rates))


if __name__ == "__main__":
    main()
