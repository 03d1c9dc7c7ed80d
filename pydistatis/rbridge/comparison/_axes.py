"""Turning Python's axes to face R's. An axis has no sign, and tied axes have no direction."""

from itertools import pairwise

import numpy as np

from pydistatis.core.linalg import Array
from pydistatis.rbridge._labelled import Labelled
from pydistatis.rbridge.comparison._rule import MismatchError, Rule

# Axes below this share of the first eigenvalue have lost half their digits, in any program.
_SMALLEST_AXIS = 1e-8


def tied_axes(eigenvalues: Array, tolerance: float) -> list[slice]:
    """Group the axes by equal eigenvalues, and leave out the last ones that are round-off."""
    largest = eigenvalues.max(initial=0)
    count = np.flatnonzero(eigenvalues > _SMALLEST_AXIS * largest).max(initial=-1) + 1
    # Round-off turns two axes by its size over their gap, which must stay within the tolerance.
    least_gap = min(max(1e4 * tolerance, 1e-5), 1e-3) * largest
    starts = np.flatnonzero(np.abs(np.diff(eigenvalues[:count])) > least_gap) + 1
    return [slice(*ends) for ends in pairwise([0, *starts.tolist(), int(count)]) if count]


def own_ties(scores: Labelled, rule: Rule) -> list[slice]:
    """Group the axes of scores that come without eigenvalues: those are their sums of squares."""
    rows = _as_rows(scores.values)
    products = rows.T @ rows
    sizes = products.diagonal()
    groups = tied_axes(sizes, rule.tolerance)
    is_orthogonal = np.abs(products - np.diag(sizes)).max() <= 1e-8 * sizes.max()
    # Eigenvectors and standardised columns are all of one size, whatever their eigenvalues.
    is_scaled = any(np.allclose(sizes, size) for size in (1, len(rows) - 1, len(rows)))
    if is_orthogonal and not is_scaled and rule.axes is not False and scores.values.ndim == 2:
        return groups
    return [slice(axis, axis + 1) for axis in range(len(sizes))]


class Axes:
    """The axes of one map. The first scores that are paired fix their signs for all the rest."""

    def __init__(self, groups: list[slice], rule: Rule, notes: list[str]) -> None:
        self.groups, self.rule, self.notes = groups, rule, notes
        self._turns: dict[int, Array] = {}

    def paired(self, ours: Labelled, theirs: Array) -> tuple[Labelled, Array]:
        """Return both sides on the axes that they share, which the second dimension counts."""
        n_ours, n_theirs = ours.values.shape[1], theirs.shape[1]
        groups = [x for x in self.groups if x.start < n_theirs and x.stop <= n_ours]
        if not groups:
            raise MismatchError("No axis can be compared: the first is tied with one not kept.")
        count = min(groups[-1].stop, n_theirs)
        if len(groups) < groups[-1].stop:
            self.notes.append("Axes with equal eigenvalues were compared as subspaces.")
        if ours.roles[1] == "component":
            return _summed_over_ties(ours, theirs, [x for x in groups if x.stop <= count])
        turn = np.zeros((groups[-1].stop, count))
        own_rows, their_rows = _as_rows(ours.values), _as_rows(theirs)
        for group in groups:
            shared = slice(group.start, min(group.stop, count))
            known = self._turns.get(group.start)
            if known is None or known.shape != turn[group, shared].shape:
                self._turns[group.start] = self._facing(own_rows[:, group], their_rows[:, shared])
            turn[group, shared] = self._turns[group.start]
        turned = np.moveaxis(np.nan_to_num(ours.values[:, : len(turn)]), 1, -1) @ turn
        is_number = np.isfinite(kept := ours.values[:, :count])
        turned = np.where(is_number, np.moveaxis(turned, -1, 1), kept)
        return ours.with_values(turned), theirs[:, :count]

    def _facing(self, ours: Array, theirs: Array) -> Array:
        """Return the matrix that flips one axis, or turns tied ones, to lie closest to R's."""
        if ours.shape[1] > 1:
            left, _, right = np.linalg.svd(ours.T @ theirs, full_matrices=False)
            return left @ right
        # By a vote of the rows, so that one large wrong row is blamed, and not all the others.
        products = (ours * theirs).ravel()
        votes = np.sign(products[np.abs(products) > 1e-10 * np.abs(products).max()]).sum()
        is_mirrored = (votes or products.sum()) < 0 and self.rule.axes is not False
        return np.array([[-1.0 if is_mirrored else 1.0]])


def _summed_over_ties(ours: Labelled, theirs: Array, groups: list[slice]) -> tuple[Labelled, Array]:
    """Contributions and cos2 depend on how tied axes are turned, but their sums do not."""
    count = groups[-1].stop if groups else 0
    own, other = ours.values[:, :count].copy(), theirs[:, :count].copy()
    for group in groups:
        for values in (own, other):
            values[:, group] = values[:, group].sum(axis=1, keepdims=True)
    return ours.with_values(own), other


def _as_rows(values: Array) -> Array:
    rows = np.moveaxis(values, 1, -1).reshape(-1, values.shape[1])
    return np.where(np.isfinite(rows), rows.real, 0.0)
