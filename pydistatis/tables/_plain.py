"""Telling plain Euclidean distances from squared ones, on a small sample.

Taken as squared, plain distances bend their space: points in a plane get a third axis, and more.
"""

import numpy as np

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array, double_center
from pydistatis.core.storage.sources import Source

_SAMPLED_TABLES, _SAMPLED_ITEMS = 4, 24
# Rounding may leave this share of the first eigenvalue on the other axes, and single precision
# this share of the largest distance in any cell.
_MOST_RESIDUAL, _FINEST_STEP = 0.05, 1e-6


def refuse_plain_distances(source: Source) -> None:
    """Raise if some sampled table is evidently plain distances, and none is evidently not."""
    count, dimensions = source.shape[0], []
    for k in range(0, count, -(-count // _SAMPLED_TABLES)):
        table = _complete_sample(source.table(k))
        if len(table) >= 5 and (found := _dimensions(table)) is not None:
            if not found:
                return
            dimensions.append(found)
    if dimensions:
        raise InputError(
            "These are plain Euclidean distances: their squares lie in "
            f"{max(dimensions)} dimension{'s' * (max(dimensions) > 1)}. DISTATIS needs squared "
            f"ones, or it invents axes. Pass {option('square', True)} to square them, or "
            f"{option('square', False)} to take them as they are, as DistatisR does."
        )


def _complete_sample(table: Array) -> Array:
    """Return the distances between a few evenly spaced items, all of whose pairs are known."""
    if np.isnan(table[0] + table[-1]).any():
        table = np.where(np.isnan(table), table.T, table)
        np.fill_diagonal(table, 0)
        seen = np.flatnonzero(np.count_nonzero(~np.isnan(table), axis=1) > 1)
        table = table[np.ix_(seen, seen)]
    step = len(table) // _SAMPLED_ITEMS + 1
    table = table[::step, ::step]
    while (lacking := np.isnan(table).sum(axis=1)).any():
        table = np.delete(np.delete(table, lacking.argmax(), 0), lacking.argmax(), 1)
    return table


def _dimensions(table: Array) -> int | None:
    """Return how many dimensions hold the squares; 0 if no few do; None if the table cannot say."""
    if not (largest := table.max()) > 0:
        return None
    cells = table / largest
    squared = np.linalg.eigvalsh(double_center(cells**2 / -2))[::-1]
    if squared[-1] < -_MOST_RESIDUAL * squared[0] or cells.min() < -_FINEST_STEP:
        return 0
    as_given = np.linalg.eigvalsh(double_center(cells / -2))

    # Rounding to a step moves a cell of the cross-products by up to a quarter of it, and a cell
    # of the squares' by half. Errors of that size reach about sqrt(n) times as far in the spectrum.
    reach = _rounding_step(table) / largest * len(table) ** 0.5
    given_rank = np.count_nonzero(np.abs(as_given) > min(reach / 2, as_given[-1] / 1000))
    if given_rank < 4:
        return None
    for rank in range(1, given_rank - 1):
        residual = max(squared[rank], -squared[-1])
        # Losing s dimensions takes s(s + 1)/2 coincidences, each about as likely as the residual.
        spare = given_rank - rank
        chance = abs(residual / squared[0]) ** (spare * (spare + 1) / 2)
        if residual <= min(reach, _MOST_RESIDUAL * squared[0]) and chance < 1e-9:
            return rank
    return 0


def _rounding_step(table: Array) -> float:
    """Return the place of the largest cell's last digit, as the larger cells' digits show it."""
    large = np.sort(table[table >= table.max() / 4])
    first_digits = 10.0 ** np.floor(np.log10(large))
    for step in 10.0 ** -np.arange(6):
        digits = large / first_digits / step
        if (np.abs(digits - digits.round()) <= digits * _FINEST_STEP / 5).all():
            return float(step * first_digits[-1])
    return float(large[-1] * _FINEST_STEP)
