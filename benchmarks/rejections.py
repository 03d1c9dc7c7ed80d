"""Do the permutation tests reject as often as they claim? Seeded simulations."""

import warnings

import numpy as np

import pydistatis as pds
from benchmarks.harness import heading, row
from benchmarks.studies import distances_between, random_sorts, structured_sorts, without_items

N_ITEMS, N_RESAMPLES = 12, 199
TWINS = ([0, 2, 4], [1, 3, 5])
RATES = (
    "consensus",
    "one table",
    "any table",
    "one pair",
    "any pair, of noise",
    "any of three twins",
)


def places_with_twins(rng):
    """Return places in a plane for the items. Three pairs share theirs, and one is far out."""
    places = rng.normal(size=(N_ITEMS, 2))
    places[4] = 4
    places[TWINS[1]] = places[TWINS[0]]
    return places


def sorts(count, rng):
    """Return a panel of noise, and one with twins whose first table is noise."""
    noise = random_sorts(N_ITEMS, count, 6, rng)
    twins = structured_sorts(places_with_twins(rng), count, 0.5, rng)
    twins[0] = noise[0]
    return noise, twins


def nappings(count, rng):
    """Return the same as `sorts`. The far twins are four times as noisy as the other items."""
    noise, twins = 0.5 * rng.normal(size=(2, count, N_ITEMS, 2))
    twins[1:, 4:6] *= 4
    twins[1:] += places_with_twins(rng)
    return distances_between(noise), distances_between(twins)


def fit_study(study, missing, rng):
    study = without_items(study, missing, rng) if missing else study
    build = pds.Tables.from_distances if study.ndim == 3 else pds.Tables.from_sorting
    with warnings.catch_warnings():
        # Now and then a simulated assessor puts all the items that are left in one group.
        warnings.simplefilter("ignore", pds.DistatisWarning)
        return pds.distatis(build(study))


def false_rejections(panels, count, n_panels, missing=0.0, seed=0):
    """Return how often each of `RATES` rejects a true null hypothesis at the 5% level."""
    rng, rejected = np.random.default_rng(seed), []
    for _ in range(n_panels):
        noise, twins = (fit_study(study, missing, rng) for study in panels(count, rng))
        agreement = pds.consensus_test(noise, N_RESAMPLES, rng)
        pairs = pds.pairwise_test(twins, N_RESAMPLES, rng)
        pvalues = [
            agreement.pvalue,
            pds.consensus_test(twins, N_RESAMPLES, rng).tables["raw_pvalue"].iloc[0],
            agreement.table_pvalues,
            pairs.raw_pvalues.iloc[0, 1],
            pds.pairwise_test(noise, N_RESAMPLES, rng).pvalues.to_numpy(),
            pairs.pvalues.to_numpy()[TWINS],
        ]
        rejected.append([np.any(p <= 0.05) for p in pvalues])
    return np.mean(rejected, axis=0)


def main():
    heading("True nulls rejected at 5%: 1,000 panels a row", "panel", *RATES)
    for panels in (sorts, nappings):
        for count, missing in [(8, 0), (25, 0), (80, 0), (25, 0.3)]:
            label = f"{count} {panels.__name__}" + f", {missing:.0%} of items missing" * (
                missing > 0
            )
            row(label, *(f"{rate:.1%}" for rate in false_rejections(panels, count, 1000, missing)))


if __name__ == "__main__":
    main()
