"""The mean and spread of an inner product of two tables, when one's items are shuffled."""

import numpy as np

from pydistatis.core.linalg import Array, ratio
from pydistatis.core.shuffles import Shuffler, as_given, short_parts, triangle_cells


def shuffled_moments(shuffler: Shuffler) -> tuple[Array, Array]:
    """Return the mean and the spread of each table's RV with the others.

    Shuffling items within their strata moves a cell only within its class: the cells between
    the same two strata, on the diagonal or off it. The mean is exact. The spread is that of
    shuffling each class freely, which is close and, unlike an estimate, owes nothing to a seed.
    """
    rows, columns, weights = triangle_cells(shuffler.n)
    # Each cell once, at its full weight.
    once = np.flatnonzero((weights == 1) | (rows < columns))
    rows, columns, weights = rows[once], columns[once], weights[once].astype(float)
    # A table is zero on the items that its person never saw, so one stratum will do for those.
    strata = np.where(shuffler.strata < shuffler.n, shuffler.strata + 1, 0)
    mean, variance = np.empty((2, len(shuffler.people)))
    for positions, cells, others in short_parts(shuffler.parts(), 2**15 // len(rows)):
        own, count = strata[shuffler.people[positions]], len(positions)
        ends = own.take(rows, axis=1), own.take(columns, axis=1)
        low, high = np.minimum(*ends), np.maximum(*ends)
        classes = high * (high + 1) + 2 * low + (rows == columns)
        width = classes.max() + 1
        classes = (classes + width * np.arange(count)[:, None]).ravel()
        a, b = ((x.take(once, axis=1) / weights).ravel() for x in (as_given(cells), others))
        sizes, a_sums, b_sums, a_squares, b_squares = (
            np.bincount(classes, x, count * width).reshape(count, width)
            for x in (None, a, b, a * a, b * b)
        )
        mean[positions] = ratio(a_sums * b_sums, sizes).sum(axis=1)
        scatters = (a_squares - ratio(a_sums**2, sizes)) * (b_squares - ratio(b_sums**2, sizes))
        variance[positions] = ratio(np.maximum(scatters, 0), np.maximum(sizes - 1, 0)).sum(axis=1)
    return mean, np.sqrt(variance)
