"""Kinds of simulated assessor. Each takes a map of the items, a number of people and a generator.

The test for segments was developed on `TUNED`, and only then tried on `UNSEEN`.
"""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

import pydistatis as pds
from benchmarks.studies import distances_between, structured_sorts


def views(points, count, rng, noise=0.5):
    return points + noise * rng.normal(size=(count, *points.shape))


def skills(count, rng):
    return np.exp(0.6 * rng.normal(size=(count, 1, 1)))


def some_random(rows, rng, share):
    return np.array([rng.permutation(row) if rng.random() < share else row for row in rows])


def prototypes(points, count, rng, noise=0.5):
    return structured_sorts(points, count, noise, rng).to_numpy().T


def cut_trees(seen, rng, method="average", groups=(3, 7)):
    return np.array([fcluster(linkage(x, method), rng.integers(*groups), "maxclust") for x in seen])


def k_means(points, count, rng):
    seen, labels = views(points, count, rng), prototypes(points, count, rng)
    for _ in range(5):
        members = labels[:, None] == np.arange(len(points))[:, None]
        sizes = members.sum(axis=2, keepdims=True)
        centres = np.where(sizes > 0, members @ seen / np.maximum(sizes, 1), np.inf)
        labels = ((seen[:, :, None] - centres[:, None]) ** 2).sum(axis=3).argmin(axis=2)
    return labels


def first_pile_near_enough(points, count, rng):
    sorts = np.empty((count, len(points)), int)
    for sort, distances in zip(sorts, distances_between(views(points, count, rng)), strict=True):
        leaders, reach = [], np.quantile(distances, rng.uniform(0.25, 0.5))
        for item in rng.permutation(len(points)):
            sort[item] = next((x for x in leaders if distances[item, x] < reach), item)
            leaders += [item] * int(sort[item] == item)
    return sorts


def stretched(points, count, rng):
    angles = rng.uniform(0.15, np.pi / 2 - 0.15, count)
    weights = 2**0.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    return points * weights[:, None] + views(0 * points, count, rng)


def along_own_direction(points, count, rng, noise=0.4):
    angles = rng.uniform(0, np.pi, count)
    scores = np.column_stack([np.cos(angles), np.sin(angles)]) @ points.T
    return ranks(scores + noise * rng.normal(size=scores.shape))


def ranks(scores):
    return scores.argsort().argsort()


def swapped_neighbours(points, count, rng):
    orders = np.tile(points[:, 0].argsort(), (count, 1))
    for order in orders:
        for place in rng.integers(len(order) - 1, size=rng.integers(3, 40)):
            order[[place, place + 1]] = order[[place + 1, place]]
    return orders.argsort()


def correlations(points, count, rng, vary=0.0, drift=0.0):
    loadings = points * np.exp(vary * rng.normal(size=(count, 1, points.shape[1])))
    signals = loadings @ rng.normal(size=(count, points.shape[1], 60))
    signals += rng.normal(size=signals.shape)
    signals += drift * rng.random((count, 1, 1)) * rng.normal(size=(count, 1, 60)).cumsum(axis=2)
    return np.array([np.corrcoef(person) for person in signals])


def sorts(rows):
    return pds.Tables.from_sorting(pd.DataFrame(rows.T))


def rankings(rows):
    return pds.Tables.from_ranks(rows.T)


def nappings(rows):
    return pds.Tables.from_napping(np.concatenate(rows, axis=1))


connectivity = pds.Tables.from_covariances

# Each is (what makes the tables, the shape of the map, the assessor).
TUNED = {
    "sorts: round prototypes": (sorts, (12, 2), prototypes),
    "sorts: the same, twice the noise": (sorts, (12, 2), lambda *a: prototypes(*a, noise=1)),
    "sorts: cut trees": (sorts, (12, 2), lambda p, n, r: cut_trees(views(p, n, r), r)),
    "sorts: cut trees, half the noise": (
        sorts,
        (12, 2),
        lambda p, n, r: cut_trees(views(p, n, r, 0.25), r),
    ),
    "sorts: lumpers and splitters": (
        sorts,
        (12, 2),
        lambda p, n, r: cut_trees(views(p, n, r, 0.1), r, groups=(2, 9)),
    ),
    "sorts: slices along one's own direction": (
        sorts,
        (12, 2),
        lambda p, n, r: along_own_direction(p, n, r, 0.3) * r.integers(2, 6, (n, 1)) // len(p),
    ),
    "nappings: unequal skill": (
        nappings,
        (12, 2),
        lambda p, n, r: views(p, n, r, 0.5 * skills(n, r)),
    ),
    "nappings: own weights on the axes": (nappings, (12, 2), stretched),
    "nappings: 30% at random": (
        nappings,
        (12, 2),
        lambda p, n, r: some_random(views(p, n, r, 0.4), r, 0.3),
    ),
    "rankings: with noise": (rankings, (12, 1), lambda *a: ranks(views(*a)[:, :, 0])),
    "rankings: along one's own direction": (rankings, (12, 2), along_own_direction),
    "connectivity: three factors": (connectivity, (30, 3), correlations),
}
UNSEEN = {
    "sorts: k-means": (sorts, (12, 2), k_means),
    "sorts: first pile that is near enough": (sorts, (15, 3), first_pile_near_enough),
    "sorts: single linkage, five axes": (
        sorts,
        (20, 5),
        lambda p, n, r: cut_trees(views(p, n, r, 0.4), r, "single", (4, 11)),
    ),
    "nappings: heavy tails": (
        nappings,
        (10, 2),
        lambda p, n, r: p + 0.3 * r.standard_t(2, (n, *p.shape)),
    ),
    "nappings: two of three attributes, on a grid": (
        nappings,
        (10, 3),
        lambda p, n, r: (views(p, n, r) @ np.linalg.qr(r.normal(size=(n, 3, 2)))[0]).round(),
    ),
    "rankings: neighbours swapped": (rankings, (10, 1), swapped_neighbours),
    "rankings: five-point ratings": (
        rankings,
        (10, 1),
        lambda p, n, r: views(p, n, r, 0.5 * skills(n, r))[:, :, 0].round().clip(-2, 2),
    ),
    "connectivity: own strengths, and drift": (
        connectivity,
        (30, 3),
        lambda *a: correlations(*a, vary=0.5, drift=0.5),
    ),
}


def panel(kind, sizes, rng):
    """Return the tables of segments of these sizes, each of which has a random map of its own."""
    make, shape, assessor = (TUNED | UNSEEN)[kind]
    return make(np.concatenate([assessor(rng.normal(size=shape), size, rng) for size in sizes]))
