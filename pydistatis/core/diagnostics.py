"""How far tables depart from a reference, as a whole and item by item."""

import numpy as np

from pydistatis.core.linalg import Array, ratio, square_sums


def departures(tables: Array, references: Array) -> Array:
    """Return a row for each table: its cosine with its reference, then one share for each item.

    The table is regressed on the reference. An item's share is its row's residual sum of squares,
    over the table's whole sum of squares.
    """
    own, cross = np.vecdot(tables, tables), np.vecdot(tables, references)
    sizes, reference_sizes = own.sum(axis=1), square_sums(references)
    slopes = ratio(cross.sum(axis=1), reference_sizes)[:, None]
    residuals = own - 2 * slopes * cross + slopes**2 * np.vecdot(references, references)
    cosines = ratio(cross.sum(axis=1), np.sqrt(sizes * reference_sizes))
    return np.column_stack([cosines, ratio(np.maximum(residuals, 0), sizes[:, None])])
