"""Placing items that took no part in a fit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis._threads import slices
from pydistatis.core.linalg import Array
from pydistatis.core.stack import Stack
from pydistatis.fit._result import DistatisResult, check_fit
from pydistatis.fit.frames import by_component, stacked
from pydistatis.tables._new_items import new_rows


class ProjectedItems(NamedTuple):
    """What `project_items` found.

    Attributes
    ----------
    scores : pandas.DataFrame
    partial_scores : pandas.DataFrame
        Indexed by (table, item).

    Examples
    --------
    >>> import pydistatis as pds
    >>> beers = pds.datasets.load_beers()
    >>> pds.project_items(pds.distatis(beers), beers.frame.head(2)).partial_scores.shape
    (20, 3)
    """

    scores: pd.DataFrame
    partial_scores: pd.DataFrame


def project_items(fit: DistatisResult, items: Any) -> ProjectedItems:
    """Place supplementary items on a fit's map, without changing it.

    Parameters
    ----------
    fit : DistatisResult
    items : DataFrame, dict, list or array
        What every table says of the new items. For sorts and ranks, a frame of new items x
        assessors. For blocks, one table of new items x variables each. For distances and
        covariances, one table of new items x active items each.

    Returns
    -------
    ProjectedItems

    Examples
    --------
    >>> import numpy as np, pydistatis as pds
    >>> beers = pds.datasets.load_beers()
    >>> fit = pds.distatis(beers)
    >>> again = pds.project_items(fit, beers.frame.loc[["Killian"]])
    >>> bool(np.allclose(again.scores, fit.scores.loc[["Killian"]]))
    True
    """
    check_fit(fit)
    tables, solution = fit.tables, fit.solution
    if tables.missing is not None:
        raise InputError(
            "Items cannot be projected on a fit of incomplete tables. Fit them with the others."
        )
    rows, labels = new_rows(tables, items)
    for k, i, j in np.argwhere(~np.isfinite(rows))[:1]:
        raise InputError(
            f"Table {quote(tables.names[k])} has {rows[k, i, j]} for the new item "
            f"{quote(labels[i])}; supplementary items need a finite value in every table."
        )
    products = _cross_products(fit, rows)
    partial = products @ solution.projection * solution.similarity.coefficients[:, None, None]
    return ProjectedItems(
        by_component(np.tensordot(solution.weights, partial, 1), labels),
        stacked(partial, tables.names, labels),
    )


def _cross_products(fit: DistatisResult, rows: Array) -> Array:
    """Centre new rows on the active items, as the stored tables are."""
    storage = fit.tables.storage
    scales = storage.scales[:, None, None]
    rows = rows / scales / scales
    if isinstance(storage, Stack):
        if not storage.recipe.center:
            return rows
        rows = storage.recipe.factor * (rows - storage.offsets()[:, None])
    else:
        parts = slices(storage.n_tables, 2**20 // storage.n_items**2)
        lengths = np.concatenate(
            [np.einsum("kii->ki", storage.take(part)).copy() for part in parts]
        )
        rows = (lengths[:, None] - rows) / 2
    return rows - rows.mean(axis=2, keepdims=True)
