"""The mean and spread of an inner product of two tables, when one's items are shuffled."""

import numpy as np

from pydistatis._threads import slices
from pydistatis.core.linalg import Array, ratio


def shuffled_moments(tables: Array, others: Array, strata: Array) -> tuple[Array, Array]:
    """Return the mean and the spread for each row of packed `tables`, with that row of `others`.

    Shuffling items within their `strata` moves a cell only within its class: the cells between
    the same two strata, on the diagonal or off it. The mean is exact. The spread is that of
    shuffling each class freely, which is close and, unlike an estimate, owes nothing to a seed.
    """
    rows, columns = np.triu_indices(strata.shape[1])
    width = strata.max() + 1
    mean, variance = np.empty((2, len(tables)))
    for part in slices(len(tables), 2**17 // len(rows)):
        a, b = tables[part].astype(float).ravel(), others[part].astype(float).ravel()
        ends = strata[part, rows], strata[part, columns]
        low, high = np.minimum(*ends), np.maximum(*ends)
        table = np.arange(len(low))[:, None]
        classes = (((table * width + low) * width + high) * 2 + (rows == columns)).ravel()
        sizes = np.bincount(classes)[classes]
        a_means, b_means = (np.bincount(classes, x)[classes] / sizes for x in (a, b))
        b_squares = np.bincount(classes, (b - b_means) ** 2)[classes]
        mean[part] = (a * b_means).reshape(len(low), -1).sum(axis=1)
        shares = ratio((a - a_means) ** 2 * b_squares, sizes - 1)
        variance[part] = shares.reshape(len(low), -1).sum(axis=1)
    return mean, np.sqrt(variance)
