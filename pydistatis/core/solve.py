"""DISTATIS, written once for every storage."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array, descending_eigh, principal_axes, ratio
from pydistatis.core.similarity import Similarity


class Solution(NamedTuple):
    """The arrays of a fit. `projection` takes a normalised table to its partial scores."""

    similarity: Similarity
    quality: float
    weights: Array
    opposed: Array
    compromise: Array
    eigenvalues: Array
    scores: Array
    projection: Array
    partial_scores: Array


def solve(similarity: Similarity, n_components: int | None, groups: Array | None) -> Solution:
    """Weight the tables, add them up, and map the sum."""
    storage, lengths = similarity.storage, similarity.lengths
    if not similarity.usable.any():
        raise InputError("No table tells any items apart: none has positive variance.")
    present = similarity.sizes > 0
    value, vector = similarity.first(present)
    if (similarity.usable != present).any():
        vector = similarity.first(similarity.usable)[1]
    weights, kept = consensus_weights(vector, similarity.usable, similarity.first)
    if groups is not None:
        weights = balance_groups(weights, groups)

    compromise = storage.weighted_sums((weights * similarity.coefficients)[:, None])[0]
    compromise = (compromise + compromise.T) / 2
    eigenvalues, axes = principal_axes(*descending_eigh(compromise, n_components), n_components)
    if not len(eigenvalues):
        raise InputError("The compromise has no positive eigenvalue, so there is no map to draw.")
    roots = np.sqrt(eigenvalues)
    projection = axes / roots
    return Solution(
        similarity=similarity,
        quality=value / float(lengths @ lengths),
        weights=weights,
        opposed=present & ~kept,
        compromise=compromise,
        eigenvalues=eigenvalues,
        scores=axes * roots,
        projection=projection,
        partial_scores=storage.times(projection, similarity.coefficients),
    )


def consensus_weights(
    vector: Array, kept: Array, refit: Callable[[Array], tuple[float, Array]]
) -> tuple[Array, Array]:
    """Turn a first eigenvector into weights, refitting without the tables that oppose it."""
    while True:
        total = vector.sum()
        if abs(total) < 1e-9:
            raise InputError(
                "The tables form two equal camps that contradict each other (their similarities "
                "are negative), so they have no consensus. Analyse each camp on its own."
            )
        weights = vector * kept / total
        if weights.min() >= 0:
            return np.abs(weights), kept
        opposed = weights < -1e-12
        if not opposed.any():
            return np.where(weights > 0, weights, 0), kept
        kept = kept & ~opposed
        vector = refit(kept)[1]


def balance_groups(weights: Array, groups: Array) -> Array:
    """Rescale weights, along their last axis, so that every group has the same total."""
    totals = weights @ (groups[:, None] == np.arange(groups.max() + 1))
    shares = ratio(weights, totals[..., groups])
    balanced: Array = shares / shares.sum(axis=-1, keepdims=True)
    return balanced
