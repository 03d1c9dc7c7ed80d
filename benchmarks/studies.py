"""Seeded synthetic studies for the benchmarks and the tests."""

import numpy as np
import pandas as pd


def distances_between(points):
    """Return the squared distances within each (items, dimensions) configuration."""
    products = points @ points.mT
    lengths = np.einsum("...ii->...i", products)
    return lengths[..., None] + lengths[..., None, :] - (products + products.mT)


def euclidean_cube(n_items, n_tables, dimensions=5, shared=0.0, seed=0):
    """Return squared distances between random points, with a `shared` part in all tables."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n_tables, n_items, dimensions))
    return distances_between(points + shared * rng.normal(size=(n_items, dimensions)))


def random_sorts(n_items, n_assessors, most_groups=10, seed=0):
    """Return sorts with no structure, each into its own number of groups."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(
        rng.integers(2, most_groups + 1, n_assessors), size=(n_items, n_assessors)
    )
    groups[:2] = [[0], [1]]
    return pd.DataFrame(rng.permuted(groups, axis=0))


def structured_sorts(positions, n_assessors, noise, rng):
    """Return sorts by assessors who see the items with noise, and group them round prototypes."""
    n_items = len(positions)
    seen = positions + noise * rng.normal(size=(n_assessors, *positions.shape))
    is_prototype = np.arange(n_items) < rng.integers(3, 7, size=(n_assessors, 1))
    is_prototype = rng.permuted(is_prototype, axis=1)
    distances = np.where(is_prototype[:, None, :], distances_between(seen), np.inf)
    return pd.DataFrame(distances.argmin(axis=2).T)


def without_items(study, share, rng):
    """Remove that share of the items from each table of a cube, or column of a frame."""
    count, n = study.shape[::-1] if isinstance(study, pd.DataFrame) else study.shape[:2]
    seen = rng.permuted(np.tile(np.arange(n) >= round(share * n), (count, 1)), axis=1)
    if isinstance(study, pd.DataFrame):
        return study.where(seen.T)
    return np.where(seen[:, :, None] & seen[:, None], study, np.nan)
