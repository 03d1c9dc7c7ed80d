"""Placing items that took no part in a fit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis.fit._result import DistatisResult, check_fit
from pydistatis.fit.frames import by_component, stacked
from pydistatis.tables import Data, new_rows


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


def project_items(fit: DistatisResult, items: Data) -> ProjectedItems:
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
    storage, coefficients = solution.tables.storage, solution.tables.coefficients[:, None, None]
    scales = storage.scales[:, None, None]
    partial = storage.centred_rows(rows / scales / scales) @ solution.projection * coefficients
    return ProjectedItems(
        by_component(np.tensordot(solution.weights, partial, 1), labels),
        stacked(partial, tables.names, labels),
    )
