"""Placing tables that took no part in a fit, and groups of those that did."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._threads import slices
from pydistatis.core.distatis import cross_products, normalize, similarities
from pydistatis.core.linalg import Array, ratio, unshuffled_parts
from pydistatis.core.similarity import Similarity
from pydistatis.fit._ceiling import noise_ceiling
from pydistatis.fit._result import DistatisResult, check_fit
from pydistatis.fit.frames import by_component, stacked
from pydistatis.tables import Data, Tables, tables_like
from pydistatis.tables.labels import matching_order


@dataclass(frozen=True, eq=False, repr=False)
class ProjectedTables:
    """What `project_tables` found.

    Attributes
    ----------
    partial_scores : pandas.DataFrame
        Where each new table puts each item on the map, indexed by (table, item).
    rv_with_compromise : pandas.Series
    fit : DistatisResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> pds.project_tables(fit, {"new": [1, 2, 2, 1, 1, 3, 1, 3]}).rv.shape
    (1, 10)
    """

    partial_scores: pd.DataFrame
    rv_with_compromise: pd.Series
    fit: DistatisResult
    _new: Similarity
    _cosines: Array

    @property
    def chance(self) -> pd.Series:
        """The mean of `rv_with_compromise` when a new table's items are shuffled."""
        compromise = self.fit.solution.compromise / self.fit.solution.eigenvalues[0]
        parts = np.tensordot(unshuffled_parts(len(compromise)), compromise)
        return self._by_table(self._new.unshuffled @ parts / np.linalg.norm(compromise), "chance")

    @property
    def rv(self) -> pd.DataFrame:
        """New x active tables, in the measure of ``fit.rv``."""
        new, active = (x.lengths * x.unit for x in (self._new, self._active))
        values = self._cosines * np.outer(new, active)
        return pd.DataFrame(values, self.rv_with_compromise.index, self.fit.tables.names)

    @property
    def mean_rv(self) -> pd.Series:
        """Each new table's mean RV with the active ones, to be read against `noise_ceiling`."""
        return self._by_table(self._cosines[:, self._active.lengths > 0].mean(axis=1), "mean_rv")

    @property
    def mean_rv_chance(self) -> pd.Series:
        """The mean of `mean_rv` when a new table's items are shuffled."""
        typical = self._active.unshuffled[self._active.lengths > 0].mean(axis=0)
        return self._by_table(self._new.unshuffled @ typical, "mean_rv_chance")

    @property
    def noise_ceiling(self) -> tuple[float, float]:
        """The `mean_rv` that the other people's tables reach, and the one that nothing can beat."""
        return noise_ceiling(self._active, self.fit.tables.clusters)

    @property
    def table_scores(self) -> pd.DataFrame:
        """The new tables' places on the table map."""
        rv, scores = self.rv, self.fit.table_scores.to_numpy()
        return by_component(rv.to_numpy() @ scores / (scores**2).sum(axis=0), rv.index)

    @property
    def _active(self) -> Similarity:
        if self.fit.tables.missing is not None:
            raise InputError("New tables cannot be compared one by one with incomplete tables.")
        return self.fit.solution.similarity

    def _by_table(self, values: Array, name: str) -> pd.Series:
        return pd.Series(values, self.rv_with_compromise.index, name=name)

    def __repr__(self) -> str:
        columns = {"RV with the compromise": self.rv_with_compromise, "by chance": self.chance}
        ceiling = ""
        if self.fit.tables.missing is None:
            columns |= {"mean RV": self.mean_rv, "mean RV by chance": self.mean_rv_chance}
            low, high = self.noise_ceiling
            ceiling = f"\nThe noise ceiling of the mean RV is {low:.3f} to {high:.3f}."
        return pd.concat(columns, axis=1).round(3).to_string(max_rows=20) + ceiling


def project_tables(fit: DistatisResult, tables: Tables | Data) -> ProjectedTables:
    """Place supplementary tables on a fit's maps, without changing them.

    Parameters
    ----------
    fit : DistatisResult
    tables : Tables, or data of the same kind as the fit's
        Complete tables of the fit's items. They are normalised as the fit's tables were.

    Returns
    -------
    ProjectedTables

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> new = pds.project_tables(fit, {"new": [1, 2, 2, 1, 1, 3, 1, 3]})
    >>> new.rv_with_compromise.round(2).to_dict()
    {'new': 0.75}
    """
    check_fit(fit)
    if not isinstance(tables, Tables):
        tables = tables_like(fit.tables, tables)
    if tables.missing is not None:
        raise InputError(f"Supplementary tables must be complete, but {tables.missing}.")
    order = matching_order(fit.tables.items, tables.items, "The supplementary tables")
    normalized = normalize(cross_products(tables.storage), fit.normalization)
    active, new = fit.solution.similarity, similarities(normalized, fit.similarity)
    if (unusable := ~normalized.usable & (new.survey.sizes > 0)).any():
        raise InputError(f"Table {listing(tables.names[unusable])} has no positive variance.")

    back = np.argsort(order)
    partial = new.storage.times(fit.solution.projection[back], normalized.coefficients)[:, order]
    compromise = fit.solution.compromise[np.ix_(back, back)] / fit.solution.eigenvalues[0]
    cosines = ratio(new.storage.inner(compromise[None])[:, 0], new.survey.sizes)
    inner = np.concatenate(
        [
            active.storage.inner(new.storage.take(part)[:, order[:, None], order]).T
            for part in slices(tables.n_tables, 2**22 // tables.n_items**2)
        ]
    )
    return ProjectedTables(
        stacked(partial, tables.names, fit.tables.items),
        pd.Series(cosines / np.linalg.norm(compromise), tables.names, name="rv"),
        fit,
        new,
        ratio(inner, np.outer(new.survey.sizes, active.survey.sizes)),
    )
