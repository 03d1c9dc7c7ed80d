"""Turning Python's axes to face R's. An axis has no sign, and tied axes have no direction."""

from itertools import pairwise

import numpy as np

from pydistatis.core.linalg import Array

# Axes below this share of the first eigenvalue have lost half their digits, in any program.
_SMALLEST_AXIS = 1e-8


def tied_axes(eigenvalues: Array, count: int, tolerance: float) -> list[slice]:
    """Group the first `count` axes by equal eigenvalues; the last group may reach past them."""
    values = eigenvalues[eigenvalues > _SMALLEST_AXIS * eigenvalues[0]]
    # Round-off turns two axes by its size over their gap, which must stay within the tolerance.
    least_gap = min(max(1e4 * tolerance, 1e-5), 1e-3) * values[0]
    edges = [0, *(np.flatnonzero(-np.diff(values) > least_gap) + 1).tolist(), len(values)]
    return [slice(start, stop) for start, stop in pairwise(edges) if start < count]


def facing(ours: Array, theirs: Array, groups: list[slice]) -> Array:
    """Return the matrix that flips our whole axes, and turns tied ones, to lie closest to R's."""
    turn = np.zeros((groups[-1].stop, min(groups[-1].stop, theirs.shape[1])))
    theirs = np.where(np.isfinite(theirs), theirs.real, 0)
    for group in groups:
        if group.stop - group.start > 1:
            left, _, right = np.linalg.svd(ours[:, group].T @ theirs[:, group], full_matrices=False)
            turn[group, group] = left @ right
            continue
        # By a vote of the rows, so that one large wrong row is blamed, and not all the others.
        products = (ours[:, group] * theirs[:, group]).ravel()
        votes = np.sign(products[np.abs(products) > 1e-10 * np.abs(products).max()]).sum()
        turn[group, group] = -1 if (votes or products.sum()) < 0 else 1
    return turn


def turned(values: Array, turn: Array) -> Array:
    """Apply `facing` to an array whose second axis counts the components."""
    return np.moveaxis(np.moveaxis(values[:, : len(turn)], 1, -1) @ turn, -1, 1)
