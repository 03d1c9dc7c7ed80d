"""Estimating the pairs that no table has from a map, with few axes, of the other pairs."""

import numpy as np

from pydistatis.core.linalg import Array, descending_eigh, double_center, squared_distances

_MOST_AXES = 10
_MOST_STEPS = 60


def fill_from_map(consensus: Array, unseen: Array, is_distance: bool) -> Array:
    """Return the consensus with its unseen pairs estimated, within the range of the others.

    The map gets as many axes as help it to predict known pairs that are hidden from it.
    """
    known = np.triu(~unseen, 1)
    hidden = known & (np.random.default_rng(0).random(known.shape) < 0.1)
    hidden |= hidden.T
    trial = np.where(hidden, consensus[known].mean(), consensus)
    best, n_axes = np.sum((trial - consensus) ** 2), 0
    for rank in range(1, min(known.sum() // (2 * len(known)), _MOST_AXES) + 1):
        trial = _refill(trial, unseen | hidden, rank, is_distance)
        if (error := np.sum((trial - consensus)[hidden] ** 2)) < 0.95 * best:
            best, n_axes = error, rank
        elif rank > n_axes + 1:
            break
    for rank in range(1, n_axes + 1):
        consensus = _refill(consensus, unseen, rank, is_distance)
    return consensus


def _refill(matrix: Array, unknown: Array, rank: int, is_distance: bool) -> Array:
    """Alternate between a map of `rank` axes and the unknown cells that it implies."""
    matrix, known = matrix.copy(), ~unknown & ~np.eye(len(matrix), dtype=bool)
    low, high = matrix[known].min(), matrix[known].max()
    for _ in range(_MOST_STEPS):
        estimates = np.clip(_model(matrix, known, rank, is_distance)[unknown], low, high)
        change = np.abs(estimates - matrix[unknown]).max()
        matrix[unknown] = estimates
        if change <= 1e-3 * (high - low):
            break
    return matrix


def misfit(matrix: Array, unknown: Array, rank: int, is_distance: bool) -> float:
    """Return the sum of squares by which a filled matrix's map misses its known cells."""
    known = ~unknown & ~np.eye(len(matrix), dtype=bool)
    return float(np.sum((matrix - _model(matrix, known, rank, is_distance))[known] ** 2))


def _model(matrix: Array, known: Array, rank: int, is_distance: bool) -> Array:
    values, vectors = descending_eigh(-double_center(matrix) / 2 if is_distance else matrix, rank)
    model = (vectors[:, :rank] * values[:rank]) @ vectors[:, :rank].T
    if is_distance:
        model = squared_distances(model)
    # The axes left out add about as much to an unknown pair as to a known one.
    return np.asarray((model + model.T) / 2 + np.mean((matrix - model)[known]))
