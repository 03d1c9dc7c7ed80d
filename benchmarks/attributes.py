"""Attributes and words: do the intervals cover, is noise kept out, and how long do they take?

    python -m benchmarks.attributes

All simulations are seeded.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import pydistatis as pds
from benchmarks.calibration import laid_over, places
from benchmarks.harness import best_time, duration, heading, row

SIZES = (10, 25, 80)
COLUMNS = [f"{size} tables" for size in SIZES]


def ratings(n_items, count, rng, noise=1.0, n_attributes=8):
    """Return (assessors, items, attributes) ratings of a plane. The last attribute is noise."""
    loadings = rng.normal(size=(2, n_attributes)) * rng.uniform(0.3, 1, n_attributes)
    means = places(n_items, [1.3, 1], rng) @ loadings + 0.3 * rng.normal(
        size=(n_items, n_attributes)
    )
    means[:, -1] = 0
    errors = noise * rng.uniform(0.5, 1.5, (count, 1, 1)) * rng.normal(size=(count, *means.shape))
    return means + errors + rng.normal(size=(count, 1, n_attributes))


def ticks(n_items, count, rng):
    return (ratings(n_items, count, rng) > 0.7) * 1.0


def fit_blocks(values, missing=0.0, rng=None, n_components=3):
    values = np.array(values, float)
    if missing:
        n = values.shape[1]
        values[rng.random(values.shape[:2]).argsort() < round(missing * n)] = np.nan
    names = [f"attribute {k}" for k in range(values.shape[2])]
    with warnings.catch_warnings():
        # Now and then a simulated assessor ticks nothing.
        warnings.simplefilter("ignore", pds.DistatisWarning)
        tables = pds.Tables.from_blocks([pd.DataFrame(own, columns=names) for own in values])
        return pds.distatis(tables, n_components)


def correlations(variables, scores):
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.corrcoef(variables.T, scores.T)[: variables.shape[1], variables.shape[1] :]


def coverage(population, n_tables, n_panels, rng, missing=0.0):
    """Return the coverage of 95% intervals: shared, outside and free-choice variables x 3 axes.

    `population` makes the ratings of everyone, anew for every five panels. The truth is a
    variable's correlation with their map, turned onto the fit as the replicates are.
    """
    covered = []
    for panel in range(n_panels):
        if panel % 5 == 0:
            everyone = population()
            truth = fit_blocks(everyone, n_components=6).scores.to_numpy()
            outside = truth[:, :3] @ rng.normal(size=(3, 6)) / truth[:, 0].std()
            outside += rng.normal(size=outside.shape) * np.linspace(0, 2, 6)
        fit = fit_blocks(everyone[rng.integers(len(everyone), size=n_tables)], missing, rng, 6)
        boot = pds.bootstrap(fit, 200, rng=rng)
        if not boot.has_regions:
            continue
        scores, rates = laid_over(truth, fit.scores.to_numpy(), boot.n_aligned)[:, :3], []
        for options in ({}, {"frame": outside}, {"shared": False}):
            result = pds.project_variables(boot, **options)
            variables = everyone.mean(axis=0) if result.shared else result.values.to_numpy()
            true = correlations(variables, scores)
            low, high = result.intervals().to_numpy().T.reshape(2, len(true), -1)[:, :, :3]
            inside = np.where(np.isnan(true + low), np.nan, (low <= true) & (true <= high))
            rates.append(pd.DataFrame(inside).mean())
        covered.append(rates)
    return np.mean(covered, axis=0)


def coverage_of_means(count, n_panels, rng):
    """Return the coverage of the ellipses of four item groups' means: in all, and by condition."""
    covered, item_groups = [], np.arange(12) % 4
    for panel in range(n_panels):
        if panel % 5 == 0:
            everyone = ratings(12, 600, rng)
            truth = fit_blocks(everyone, n_components=6).scores.to_numpy()
        fit = fit_blocks(everyone[rng.integers(600, size=count)], n_components=6)
        if (boot := pds.bootstrap(fit, 200, rng=rng)).has_regions:
            points = pd.DataFrame(laid_over(truth, fit.scores.to_numpy(), boot.n_aligned))
            means = points.groupby(item_groups).mean().to_numpy()
            found = (pds.by_item_group(boot, item_groups, x) for x in (None, np.arange(count) % 2))
            covered.append([own.regions.covers(means).mean() for own in found])
    return np.mean(covered, axis=0)


def shuffled(values, rng):
    orders = rng.random(values.shape[:2]).argsort()
    return np.take_along_axis(values, orders[:, :, None], axis=1)


def comments(n_items, count, n_words, rng):
    """Return noise as items x assessors text. People have favourite words, and most are rare."""
    popularity = rng.dirichlet(20 / np.arange(1, n_words + 1), count)
    return pd.DataFrame(
        {
            k: ["; ".join(f"word{w}" for w in rng.choice(n_words, size, p=own)) for size in sizes]
            for k, (own, sizes) in enumerate(
                zip(popularity, rng.poisson(2, (count, n_items)), strict=True)
            )
        }
    )


def false_findings(count, n_panels, rng, missing=0.0):
    """Return how often noise gives any attribute, any high or low item, and any word, twice."""
    found = []
    for _ in range(n_panels):
        fit = fit_blocks(shuffled(ticks(8, count, rng), rng), missing, rng)
        texts = comments(8, count, 60, rng).where(fit.tables.storage.seen.T)
        attributes = pds.attribute_test(fit, 999, rng)
        words = (pds.word_test(fit, own, 199, rng) for own in (texts, pds.count_words(texts)))
        sizes = [len(test.characteristic) for test in (attributes, *words)]
        found.append([len(attributes.differing), *sizes])
    return np.mean(np.array(found) > 0, axis=0)


def timings():
    rng = np.random.default_rng(0)
    heading("Attributes and words, 1,000 resamples", "job", "8 items x 25", "30 items x 200")
    cells = {}
    for n, count, n_words in [(8, 25, 60), (30, 200, 400)]:
        fit = fit_blocks(ratings(n, count, rng, n_attributes=16))
        texts = comments(n, count, n_words, rng)
        jobs = {
            "project_variables": partial(pds.project_variables, fit, None, 1000, 0),
            "attribute_test": partial(pds.attribute_test, fit, 999, 0),
            "word_test": partial(pds.word_test, fit, texts, 999, 0),
        }
        for name, job in jobs.items():
            cells.setdefault(name, []).append(duration(best_time(job)))
    for name, times in cells.items():
        row(name, *times)


def main(n_panels=50):
    rng = np.random.default_rng(0)
    title = f"Coverage on axes 1 and 2, shared; outside; free-choice: {n_panels} panels a cell"
    heading(title, "population", *COLUMNS)
    for label, study, n, missing in [
        ("ratings of 6 items", ratings, 6, 0),
        ("ratings of 15 items", ratings, 15, 0),
        ("ticks of 10 items", ticks, 10, 0),
        ("ratings of 10 items, 30% missing", ratings, 10, 0.3),
    ]:
        population = partial(study, n, 600, rng)
        # Ten incomplete tables are too few for the bootstrap.
        cells = [""] * (missing > 0)
        for size in SIZES[len(cells) :]:
            rates = coverage(population, size, n_panels, rng, missing)[:, :2].mean(axis=1)
            cells.append("; ".join(f"{rate:.1%}" for rate in rates[~np.isnan(rates)]))
        row(label, *cells)
    rates = (coverage_of_means(size, n_panels, rng) for size in SIZES)
    label = "ellipses of 4 item groups: in all; by condition"
    row(label, *(f"{whole:.1%}; {each:.1%}" for whole, each in rates))
    found = ("any attribute", "any high or low item", "any word", "any word, from counts")
    heading(f"False findings in noise: {4 * n_panels} panels a row", "panel", *found)
    for count, missing in [(10, 0), (25, 0), (80, 0), (25, 0.25)]:
        label = f"{count} assessors" + f", {missing:.0%} of items missing" * (missing > 0)
        row(label, *(f"{x:.1%}" for x in false_findings(count, 4 * n_panels, rng, missing)))
    timings()


if __name__ == "__main__":
    main()
