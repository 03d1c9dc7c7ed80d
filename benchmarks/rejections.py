"""Do the permutation tests reject as often as they claim? Seeded simulations."""

import numpy as np

import pydistatis as pds
from benchmarks.calibration import fit_sorts
from benchmarks.harness import heading, row
from benchmarks.studies import random_sorts, structured_sorts

N_ITEMS = 12


def false_rejections(n_assessors, n_panels, missing=0.0, seed=0):
    """Return how often each test rejects a true null hypothesis at the 5% level."""
    rng, rejected = np.random.default_rng(seed), []
    for _ in range(n_panels):
        noise = random_sorts(N_ITEMS, n_assessors, 6, rng)
        overall = pds.consensus_test(fit_sorts(noise, missing, rng), 99, rng).pvalue

        # A structured panel, but for its first assessor, and for its first two items.
        positions = rng.normal(size=(N_ITEMS, 2))
        positions[1] = positions[0]
        sorts = structured_sorts(positions, n_assessors, 0.5, rng)
        sorts[0] = noise[0]
        fit = fit_sorts(sorts, missing, rng)
        one_table = pds.consensus_test(fit, 99, rng).tables["raw_pvalue"].iloc[0]
        one_pair = pds.pairwise_test(fit, 99, rng, adjust=None).pvalues.iloc[0, 1]
        rejected.append(np.array([overall, one_table, one_pair]) <= 0.05)
    return np.mean(rejected, axis=0)


def main():
    tests = ("consensus, overall", "consensus, one table", "one pair of items")
    heading("True nulls rejected at 5%: 2,000 panels a row", "panel", *tests)
    for size, missing in [(25, 0), (80, 0), (25, 0.3), (80, 0.3)]:
        label = f"{size} assessors" + (f", {missing:.0%} of items missing" if missing else "")
        row(label, *(f"{rate:.1%}" for rate in false_rejections(size, 2000, missing)))


if __name__ == "__main__":
    main()
