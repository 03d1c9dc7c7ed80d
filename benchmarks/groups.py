"""The tests of groups beside vegan's, their error rates, and the coverage of groups' ellipses.

    python -m benchmarks.groups [KIND:FILE ...]

also splits studies of your own at random. All simulations are seeded.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

import pydistatis as pds
from benchmarks.calibration import fit_cube, laid_over, nappers, places, sorters
from benchmarks.harness import best_time, duration, heading, r_time, row, versus
from benchmarks.studies import distances_between, euclidean_cube, without_items

N_RESAMPLES = 199


# A simulator takes each table's own (items, axes) map, and how noisy that table is.


def sorts(maps, noise, rng):
    seen = maps + 0.5 * noise[:, None, None] * rng.normal(size=maps.shape)
    is_prototype = np.arange(maps.shape[1]) < rng.integers(3, 7, size=(len(maps), 1))
    is_prototype = rng.permuted(is_prototype, axis=1)[:, None]
    piles = np.where(is_prototype, distances_between(seen), np.inf).argmin(axis=2)
    return 1.0 * (piles[:, :, None] != piles[:, None])


def nappings(maps, noise, rng):
    noise = 0.5 * noise * rng.uniform(0.5, 2, len(maps))
    return distances_between(maps + noise[:, None, None] * rng.normal(size=maps.shape))


def ratings(maps, noise, rng):
    """Free-choice profiles on a 7-point scale, with heavy tails. The test was not tuned to it."""
    scores = maps @ rng.normal(size=(len(maps), maps.shape[2], 5)) / 1.5
    scores += 0.5 * noise[:, None, None] * rng.standard_t(4, scores.shape)
    return distances_between(scores.round().clip(-3, 3))


def correlations(maps, noise, rng):
    series = 0.6 * maps @ rng.normal(size=(len(maps), maps.shape[2], 60))
    series += noise[:, None, None] * rng.normal(size=series.shape)
    series -= series.mean(axis=2, keepdims=True)
    series /= np.linalg.norm(series, axis=2, keepdims=True)
    return pds.Tables.from_covariances(series @ series.mT)


def with_global_signal(maps, noise, rng):
    """Correlations of items that all follow one signal, as brain regions do."""
    return correlations(np.concatenate([1 + maps[..., :1] / 2, maps[..., 1:]], axis=2), noise, rng)


def between(*sizes):
    """Return each table's group and person."""
    return np.repeat(range(len(sizes)), sizes), np.arange(sum(sizes))


def within(n_people, n_conditions):
    return np.tile(range(n_conditions), n_people), np.repeat(range(n_people), n_conditions)


def twice(*sizes):
    return tuple(np.repeat(x, 2) for x in between(*sizes))


def study(simulator, values, people, rng, noisier=0.0, shift=0.0, missing=0.0):
    """Return a fit in which the lowest values are noisier, or have their first two items moved."""
    shape = (30, 3) if simulator in (correlations, with_global_signal) else (12, 2)
    lowness = 1 - values / values.max() if values.dtype == float else 1.0 * (values == 0)
    habits = 0.3 * rng.normal(size=(people.max() + 1, *shape)) * (people.max() + 1 < len(people))
    maps = rng.normal(size=shape) + habits[people]
    moves = rng.normal(size=(2, shape[1]))
    maps[:, :2] += shift * lowness[:, None, None] * moves / np.linalg.norm(moves, axis=1)[:, None]
    tables = simulator(maps, 1 + noisier * lowness, rng)
    return fit_cube(without_items(tables, missing, rng) if missing else tables)


def rates(simulator, design, n_panels, rng, **options):
    """Return how often these reject: the test of maps, F, a moved item and an unmoved one."""
    (values, people), found = design, []
    run = pds.covariate_test if values.dtype == float else pds.group_test
    for _ in range(n_panels):
        fit = study(simulator, values, people, rng, **options)
        test = run(fit, values, N_RESAMPLES, rng, clusters=people)
        moved = test.moved
        found.append([test.differ, test.f_pvalue <= 0.05, any(moved < 2), any(moved >= 2)])
    return np.mean(found, axis=0)


def false_items(simulator, design, n_panels, rng, **options):
    """Return how often any item has p <= 0.05, whatever the test of maps says."""
    (groups, people), found = design, []
    for _ in range(n_panels):
        fit = study(simulator, groups, people, rng, **options)
        found.append(pds.group_test(fit, groups, N_RESAMPLES, rng, clusters=people).items["pvalue"])
    return np.mean(np.min(found, axis=1) <= 0.05)


def random_splits(tables, share, n_splits, rng):
    """Return how often random groups of a real panel are found to differ."""
    fit = fit_cube(tables)
    is_first = np.arange(len(fit.tables)) < max(2, round(share * len(fit.tables)))
    splits = (rng.permutation(is_first) for _ in range(n_splits))
    return np.mean([pds.group_test(fit, x, N_RESAMPLES, rng).differ for x in splits])


def group_coverage(populations, sizes, n_panels, rng, missing=0.0):
    """Return, by group, the share of 95% ellipses that hold the group's place in the population.

    `populations` makes a cube for each group, anew for every five panels.
    """
    groups, covered = between(*sizes)[0], []
    for panel in range(n_panels):
        if panel % 5 == 0:
            cubes = populations()
            counts = np.multiply(sizes, len(cubes[0]) // max(sizes))
            cubes = [cube[:count] for cube, count in zip(cubes, counts, strict=True)]
            everyone = fit_cube(np.concatenate(cubes), 6)
            truth = pds.by_group(everyone, between(*counts)[0]).partial_scores.to_numpy()
        drawn = [x[rng.integers(len(x), size=size)] for x, size in zip(cubes, sizes, strict=True)]
        cube = np.concatenate(drawn)
        fit = fit_cube(without_items(cube, missing, rng) if missing else cube, 6)
        boot = pds.bootstrap(fit, 200, rng=rng)
        if boot.has_regions:
            scores = everyone.scores.to_numpy()
            turned = laid_over(scores, fit.scores.to_numpy(), boot.n_aligned)
            points = truth @ np.linalg.lstsq(scores, turned)[0]
            covered.append(pds.by_group(boot, groups).covers(points).groupby("group").mean())
    return np.mean(covered, axis=0)


def two_populations(assessors, rng):
    """Return two groups of assessors, who disagree on two items."""
    points = places(12, [1.3, 1], rng)
    other = points + (np.arange(12) < 2)[:, None] * rng.normal(size=points.shape)
    return [assessors(x, 1000, rng) for x in (points, other)]


def speed():
    heading("999 permutations of 200 tables", "design", "time", "`adonis2`")
    fit = fit_cube(euclidean_cube(16, 200, shared=1))
    distances = np.sqrt(np.maximum(2 - 2 * fit.rv.to_numpy(), 0))
    blocks = 'd ~ p + g, by = "terms", permutations = how(blocks = p, nperm = 999)'
    for label, (values, people), call in [
        ("two groups", between(80, 120), "d ~ g"),
        ("four groups", between(20, 40, 60, 80), "d ~ g"),
        ("a covariate", (np.arange(200.0) ** 2, np.arange(200)), "d ~ x"),
        ("two conditions within people", within(100, 2), blocks),
    ]:
        run = pds.covariate_test if values.dtype == float else pds.group_test
        ours = best_time(partial(run, fit, values, 999, 0, clusters=people))
        prepare = "d <- as.dist(d); x <- c(x); g <- factor(x); p <- factor(p)"
        arrays = {"d": distances, "x": values, "p": people}
        theirs = r_time("library(vegan)", f"adonis2({call})", prepare=prepare, **arrays)
        row(label, duration(ours), versus(theirs, ours))


DESIGNS = {
    "5 and 20": between(5, 20),
    "20 and 5": between(20, 5),
    "16 and 64": between(16, 64),
    "64 and 16": between(64, 16),
    "20 and 20": between(20, 20),
    "6, 10 and 20": between(6, 10, 20),
    "6 and 14, two tables each": twice(6, 14),
    "12 people, 2 conditions": within(12, 2),
    "20 people, 3 conditions": within(20, 3),
    "a skewed covariate, 30": (np.linspace(0, 1, 30) ** 2, np.arange(30)),
    "a covariate within 12 people": (1.0 * within(12, 3)[0], within(12, 3)[1]),
}


def error_rates(n_panels, rng):
    cases = {"no difference": {}, "first group twice as noisy": {"noisier": 1}}
    columns = *(f"{x} (F)" for x in cases), "two items moved (F)", "either named", "another named"
    heading(f"Rejections at 5%: {n_panels} panels a cell", "tables", "design", *columns)
    simulators = sorts, nappings, ratings, correlations, with_global_signal
    studies = [(x, name, 0) for x in simulators for name in DESIGNS]
    studies += [(x, y, 0.25) for x in (sorts, nappings) for y in list(DESIGNS)[2::6]]
    for simulator, name, missing in studies:
        run = partial(rates, simulator, DESIGNS[name], rng=rng, missing=missing)
        found = [run(n_panels, **options) for options in cases.values()]
        found.append(run(n_panels // 4, shift=1.5))
        cells = [f"{x[0]:.1%} ({x[1]:.0%})" for x in found] + [f"{x:.0%}" for x in found[-1][2:]]
        row(simulator.__name__ + f", {missing:.0%} missing" * (missing > 0), name, *cells)


def item_errors(n_panels, rng):
    names = ["5 and 20", "20 and 20", "12 people, 2 conditions"]
    heading(f"Any item at 5%, with no difference; one group noisier: {n_panels} panels", "", *names)
    for simulator in (sorts, nappings, ratings):
        runs = (partial(false_items, simulator, DESIGNS[name], n_panels, rng) for name in names)
        row(simulator.__name__, *(f"{run():.1%}; {run(noisier=1):.1%}" for run in runs))


def real_splits(real, rng):
    heading("Random groups that differ: 500 splits a cell", "study", "halves", "a fifth")
    for name, tables in real.items():
        row(name, *(f"{random_splits(tables, share, 500, rng):.1%}" for share in (0.5, 0.2)))


def coverages(real, n_panels, rng):
    sizes = [(5, 20), (12, 12), (40, 40)]
    title = f"Coverage of each group's 95% ellipses: {n_panels} panels a cell"
    heading(title, "population", *(f"{a} and {b}" for a, b in sizes))
    studies = [(x.__name__, partial(two_populations, x, rng), 0) for x in (sorters, nappers)]
    studies.append(("nappers, 25% missing", studies[1][1], 0.25))
    for name, tables in real.items():
        # Whole copies, so that every table is as common in the population as in the study.
        cube = np.tile(tables.to_cube(), (-(-600 // len(tables)), 1, 1))
        if tables.kind != "covariances" and tables.missing is None:
            studies.append((name, partial(list, [cube, cube]), 0))
    for name, populations, missing in studies:
        found = (group_coverage(populations, x, n_panels, rng, missing) for x in sizes)
        row(name, *(f"{first:.1%}, {second:.1%}" for first, second in found))


def main(own_studies=()):
    real = {"the beers": pds.datasets.load_beers()}
    for kind, path in (study.split(":", 1) for study in own_studies):
        real[Path(path).name] = pds.read(path, kind)
    speed()
    coverages(real, 40, np.random.default_rng(0))
    real_splits(real, np.random.default_rng(0))
    error_rates(200, np.random.default_rng(0))
    item_errors(200, np.random.default_rng(0))


if __name__ == "__main__":
    main(sys.argv[1:])
