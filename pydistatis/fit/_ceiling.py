"""How well any one table could agree with all of a fit's tables."""

import numpy as np
import pandas as pd

from pydistatis.core.linalg import ratio
from pydistatis.core.similarity import Similarity


def noise_ceiling(similarity: Similarity, clusters: pd.Series | None) -> tuple[float, float]:
    """Return the tables' mean RV with the other people's mean table, and with the mean of all.

    No table can beat the second, and the true one should reach at least the first.
    """
    storage, sizes = similarity.storage, similarity.survey.sizes
    units = ratio(1.0, sizes)
    # Each table's RVs with all tables, added up; and the sum of those.
    rows = storage.inner(storage.weighted_sums(units[:, None]))[:, 0] * units
    total, present = rows.sum(), sizes > 0
    # The same sums over one person's own tables, and what they add to the total.
    own, removed = present * 1.0, 2 * rows - present
    if clusters is not None:
        lengths = similarity.lengths * similarity.unit
        for tables in clusters.groupby(clusters.factorize()[0]).indices.values():
            cosines = ratio(similarity.among(tables), np.outer(lengths[tables], lengths[tables]))
            own[tables] = cosines.sum(axis=1)
            removed[tables] = 2 * rows[tables].sum() - cosines.sum()
    others = total - removed
    with_others = ratio(rows - own, np.sqrt(others * (others > 1e-9)))
    return float(with_others[present].mean()), float(np.sqrt(total) / present.sum())
