"""Do the ellipses cover as often as they claim, and is noise kept from looking like a finding?

    python -m benchmarks.calibration [KIND:FILE ...]

also takes studies of your own as populations, and shuffles them. All simulations are seeded.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.linalg import orthogonal_procrustes

import pydistatis as pds
from benchmarks.harness import heading, row
from benchmarks.studies import distances_between, random_sorts, structured_sorts, without_items

SIZES = (10, 25, 80)
COLUMNS = [f"{size} tables" for size in SIZES]
SHAPES = {"one axis": [1.3], "a plane": [1.3, 1], "axes 2 and 3 nearly tied": [1.3, 1, 0.97]}


def fit_sorts(sorts, missing=0.0, rng=None, **options):
    if missing:
        sorts = without_items(sorts, missing, rng)
    with warnings.catch_warnings():
        # Now and then a simulated assessor puts all the items that are left in one group.
        warnings.simplefilter("ignore", pds.DistatisWarning)
        return pds.distatis(pds.Tables.from_sorting(sorts), **options)


def fit_cube(cube, n_components=3):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pds.DistatisWarning)
        is_bare = not isinstance(cube, pds.Tables)
        return pds.distatis(cube, n_components, square=False if is_bare else None)


def places(n_items, spreads, rng):
    """Return items with exactly these standard deviations on uncorrelated axes."""
    points = rng.normal(size=(n_items, len(spreads)))
    return np.linalg.qr(points - points.mean(axis=0))[0] * n_items**0.5 * spreads


def as_distances(sorts):
    groups = np.asarray(sorts).T
    return (groups[:, :, None] != groups[:, None]).astype(float)


def sorters(points, count, rng, noise=0.5):
    return as_distances(structured_sorts(points, count, noise, rng))


def nappers(points, count, rng, noise=0.5, erratic=1.0, skills=(0.5, 2)):
    """Return assessors of varied skill, who place the first item `erratic` times as badly."""
    points = np.pad(points, [(0, 0), (0, points.shape[1] == 1)])
    errors = noise * rng.uniform(*skills, (count, 1, 1)) * rng.normal(size=(count, *points.shape))
    errors[:, 0] *= erratic
    return distances_between(points + errors)


def shuffled(cube, rng):
    orders = rng.permuted(np.tile(np.arange(cube.shape[1]), (len(cube), 1)), axis=1)
    return cube[np.arange(len(cube))[:, None, None], orders[:, :, None], orders[:, None]]


def laid_over(truth, scores, n_aligned):
    """Turn the population's map as the replicates are turned: by rotation, then by signs."""
    truth = np.pad(truth, [(0, 0), (0, scores.shape[1])])[:, : scores.shape[1]]
    truth = truth * np.where(np.sum(truth * scores, axis=0) < 0, -1, 1)
    first = slice(n_aligned)
    truth[:, first] = truth[:, first] @ orthogonal_procrustes(truth[:, first], scores[:, first])[0]
    return truth


def coverage(population, n_tables, n_panels, rng, method="total", missing=0.0):
    """Return the share of 95% ellipses that hold their item's place in the population's map.

    `population` is a cube, or a function that makes one, anew for every five panels. Panels
    without regions are left out; their share is returned too.
    """
    covered = []
    for panel in range(n_panels):
        if panel == 0 or (callable(population) and panel % 5 == 0):
            everyone = population() if callable(population) else population
            truth = fit_cube(everyone, 6).scores.to_numpy()
        cube = everyone[rng.integers(len(everyone), size=n_tables)]
        fit = fit_cube(without_items(cube, missing, rng) if missing else cube, 6)
        boot = pds.bootstrap(fit, 200, method, rng)
        if boot.has_regions:
            points = laid_over(truth, fit.scores.to_numpy(), boot.n_aligned or 2)
            covered.append(boot.covers(points).mean())
    return np.mean(covered), 1 - len(covered) / n_panels


def simulated(assessors, n_items, spreads, rng, **options):
    """Return a function that makes a population of 1,000 assessors."""
    return lambda: assessors(places(n_items, spreads, rng), 1000, rng, **options)


def disjoint_pairs(boot):
    """Count the pairs of ellipses that some line separates."""
    x, y, width, height, angle = boot.ellipses().to_numpy().T[:, :, None]
    normals = np.linspace(0, 2 * np.pi, 360)
    turns = normals - np.radians(angle)
    centres = x * np.cos(normals) + y * np.sin(normals)
    reach = np.hypot(width * np.cos(turns), height * np.sin(turns)) / 2
    return int(((centres - reach)[:, None] > centres + reach).any(axis=2).sum()) // 2


def findings_in_noise(cube, n_panels, rng):
    """Shuffle each table's items. Return the shares with regions, disjoint pairs and any axis."""
    found = []
    for _ in range(n_panels):
        fit = fit_cube(shuffled(cube, rng), 10)
        boot = pds.bootstrap(fit, 100, rng=rng)
        ratios = (boot.ratios.abs() > 2).mean(axis=None)
        axes = pds.dimension_test(fit, 99, rng).n_axes
        found.append([boot.has_regions, disjoint_pairs(boot) > 0, ratios, axes > 0])
    return np.mean(found, axis=0)


def false_ratios(n_items, n_tables, spreads, n_panels, rng):
    """Return the share of ratios beyond 2 on the axes that follow the true ones."""
    shares = []
    for _ in range(n_panels):
        fit = fit_cube(nappers(places(n_items, spreads, rng), n_tables, rng), None)
        ratios = pds.bootstrap(fit, 100, rng=rng).ratios.iloc[:, len(spreads) :]
        shares.append((ratios.abs() > 2).mean(axis=None))
    return np.mean(shares)


def clustered_sorts(count, rng, erratic=False):
    """Return sorts of 12 items in 3 clusters, with a fifth of the items put anywhere."""
    astray = rng.random((12, count)) < 0.2
    astray[0] |= erratic
    return as_distances(
        np.where(astray, rng.integers(4, size=astray.shape), np.arange(12)[:, None] % 3)
    )


def correlations(count, rng):
    """Return the correlations of 30 regions over 60 time points, from 3 factors."""
    series = rng.normal(size=(30, 3)) / 2 @ rng.normal(size=(count, 3, 60))
    series += rng.normal(size=series.shape)
    return pds.Tables.from_covariances([np.corrcoef(person) for person in series])


def dimension_studies(rng):
    """Return, by name, the true number of axes and a function of the number of tables."""

    def napping(spreads, count, missing=0.0, **options):
        cube = nappers(places(12, spreads, rng), count, rng, **options)
        return without_items(cube, missing, rng) if missing else cube

    return {
        "random sorts": (0, lambda count: as_distances(random_sorts(12, count, 6, rng))),
        "sorts of 3 clusters": (2, partial(clustered_sorts, rng=rng)),
        "the same, one item put anywhere": (2, partial(clustered_sorts, rng=rng, erratic=True)),
        "nappings of a plane": (2, partial(napping, [1.3, 1])),
        "the same, one item 5 times as noisy": (2, partial(napping, [1.3, 1], erratic=5)),
        "the same, 25% of items missing": (2, partial(napping, [1.3, 1], missing=0.25)),
        "three clear axes": (3, partial(napping, [1.3, 1.1, 0.9])),
        "correlations from 3 factors": (3, partial(correlations, rng=rng)),
    }


def axes_found(study, n_tables, n_panels, rng):
    fits = (fit_cube(study(n_tables)) for _ in range(n_panels))
    return np.array([pds.dimension_test(fit, 199, rng).n_axes for fit in fits])


def coverage_row(label, population, rng, sizes=SIZES, **options):
    cells = dict.fromkeys(SIZES, "")
    for size in sizes:
        rate, without = coverage(population, size, 200, rng, **options)
        cells[size] = f"{rate:.1%}" + (f" ({without:.0%})" if without >= 0.005 else "")
    row(label, *cells.values())


def coverage_table(real):
    rng = np.random.default_rng(0)
    heading("Coverage of 95% ellipses: 200 panels a cell", "population", *COLUMNS)
    for name, assessors in [("sorts", sorters), ("nappings", nappers)]:
        for shape, spreads in SHAPES.items():
            for n in (6, 12, 30):
                population = simulated(assessors, n, spreads, rng)
                coverage_row(f"{name} of {n} items, {shape}", population, rng)
    for label, options in [("equal skill", {"skills": (1, 1)}), ("one noisy item", {"erratic": 4})]:
        population = simulated(nappers, 20, SHAPES["a plane"], rng, **options)
        coverage_row(f"nappings of 20 items, a plane, {label}", population, rng)
    coverage_row("sorts of 3 clusters", lambda: clustered_sorts(1000, rng), rng)
    for name, cube in real.items():
        coverage_row(name, cube, rng)


def methods_table():
    rng = np.random.default_rng(0)
    heading("Coverage on sorts of 12 items in a plane: 200 panels a cell", "bootstrap", *COLUMNS)
    plane = simulated(sorters, 12, SHAPES["a plane"], rng)
    coverage_row('"total", 30% of items missing', plane, rng, SIZES[1:], missing=0.3)
    for method in ("compromise", "partial"):
        coverage_row(f'"{method}"', plane, rng, method=method)


def noise_tables(real):
    rng = np.random.default_rng(0)
    found = ("has regions", "any disjoint pair", "ratios beyond 2", "any axis by `dimension_test`")
    heading("Items shuffled in each table: 200 panels a row, 10 axes kept", "study", *found)
    for name, cube in real.items():
        row(name, *(f"{rate:.1%}" for rate in findings_in_noise(cube, 200, rng)))

    heading(
        "Ratios beyond 2 on the axes after the true ones: 50 panels a cell", "nappings", *COLUMNS
    )
    for shape in ("one axis", "a plane"):
        for n in (6, 12):
            rates = (false_ratios(n, size, SHAPES[shape], 50, rng) for size in SIZES)
            row(f"{n} items, {shape}", *(f"{rate:.1%}" for rate in rates))


def dimension_table():
    rng = np.random.default_rng(0)
    heading("Too many axes; too few: 200 panels a cell", "study", "true axes", *COLUMNS)
    for name, (truth, study) in dimension_studies(rng).items():
        found = (axes_found(study, size, 200, rng) for size in SIZES)
        row(name, truth, *(f"{np.mean(x > truth):.1%}; {np.mean(x < truth):.1%}" for x in found))


def main(own_studies=()):
    real = {"the beers": pds.datasets.load_beers().to_cube()}
    for study in own_studies:
        kind, path = study.split(":", 1)
        real[Path(path).name] = pds.read(path, kind).to_cube()
    coverage_table(real)
    methods_table()
    noise_tables(real)
    dimension_table()


if __name__ == "__main__":
    main(sys.argv[1:])
