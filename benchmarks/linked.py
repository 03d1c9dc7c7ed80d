"""Sessions that share a few anchor items, and the usual way to join them."""

from typing import NamedTuple

import numpy as np

import pydistatis as pds
from benchmarks.studies import distances_between, structured_sorts
from pydistatis.core.linalg import double_center


class Design(NamedTuple):
    """A chain of sessions of `size` items. Noise is in units of the items' standard deviation.

    The kinds are "nappings", "ratings" of distance, "covariances" and "sorts".
    """

    kind: str = "nappings"
    n_sessions: int = 2
    n_anchors: int = 4
    n_tables: int = 5
    noise: float = 0.01
    n_axes: int = 2
    size: int = 12

    def item_sets(self):
        step = self.size - self.n_anchors
        return [np.arange(self.size) + k * step for k in range(self.n_sessions)]

    def truth(self, rng):
        return rng.normal(size=(self.item_sets()[-1][-1] + 1, self.n_axes))


def session_cube(points, design, rng):
    """Return one session's tables as squared distances, in units of its own."""
    count, n = design.n_tables, len(points)
    if design.kind == "sorts":
        groups = structured_sorts(points, count, design.noise, rng).to_numpy().T
        return (groups[:, :, None] != groups[:, None]) * 1.0
    if design.kind == "nappings":
        cube = distances_between(points + design.noise * rng.normal(size=(count, *points.shape)))
    elif design.kind == "ratings":
        errors = np.triu(design.noise * rng.normal(size=(count, n, n)), 1)
        cube = (np.sqrt(distances_between(points).clip(0)) + errors + errors.mT) ** 2
    else:
        # The covariances of 100 observations, as the distances that they imply.
        signals = points @ rng.normal(size=(count, design.n_axes, 100))
        cube = distances_between(signals + design.noise * rng.normal(size=(count, n, 100)))
    return cube * 10 ** rng.uniform(-1, 1)


def linked_cube(truth, item_sets, design, rng):
    """Return all sessions' tables, with NaN for the pairs that each lacks."""
    cube = np.full((len(item_sets), design.n_tables, len(truth), len(truth)), np.nan)
    for tables, items in zip(cube, item_sets, strict=True):
        tables[:, items[:, None], items] = session_cube(truth[items], design, rng)
    return cube.reshape(-1, len(truth), len(truth))


def procrustes_map(cube, item_sets, n_axes):
    """Scale each session in the true number of axes, and join it to the earlier ones."""
    points = np.full((cube.shape[1], n_axes), np.nan)
    for tables, items in zip(np.split(cube, len(item_sets)), item_sets, strict=True):
        mean = tables[:, items[:, None], items].mean(axis=0)
        values, vectors = np.linalg.eigh(-double_center(mean) / 2)
        own = vectors[:, -n_axes:] * np.sqrt(values[-n_axes:].clip(0))
        is_anchor = ~np.isnan(points[items, 0])
        if is_anchor.any():
            target = points[items[is_anchor]]
            own -= own[is_anchor].mean(axis=0)
            left, _, right = np.linalg.svd(own[is_anchor].T @ (target - target.mean(axis=0)))
            scale = np.sqrt(target.var(axis=0).sum() / (own[is_anchor].var(axis=0).sum() + 1e-12))
            own = scale * own @ left @ right + target.mean(axis=0)
            own[is_anchor] = (own[is_anchor] + target) / 2
        points[items] = own
    return points


def rv_between(first, second):
    """Return the RV coefficient of two maps."""
    first, second = (x - x.mean(axis=0) for x in (np.asarray(first), np.asarray(second)))
    return pds.rv_coefficient(first @ first.T, second @ second.T)


def fit_linked(cube, n_axes):
    tables = pds.Tables.from_distances(cube, square=False, table_axis=0)
    return pds.distatis(tables, n_components=n_axes)


def trials(design, n_trials, item_sets=None):
    """Return, for each trial, the RV with the truth of our map (NaN if refused) and Procrustes'."""
    rng, item_sets, found = np.random.default_rng(0), item_sets or design.item_sets(), []
    for _ in range(n_trials):
        truth = rng.normal(size=(np.max(np.concatenate(item_sets)) + 1, design.n_axes))
        cube = linked_cube(truth, item_sets, design, rng)
        try:
            ours = rv_between(truth, fit_linked(cube, design.n_axes).scores)
        except pds.InputError:
            ours = np.nan
        found.append([ours, rv_between(truth, procrustes_map(cube, item_sets, design.n_axes))])
    return np.transpose(found)
