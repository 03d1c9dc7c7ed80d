"""The people behind the tables, whom every bootstrap and test takes as independent."""

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult
from pydistatis.tables.labels import Labelling, group_codes


def independent_units(fit: DistatisResult, clusters: Labelling | None, kept: Array) -> Array:
    """Return a number from 0 for each kept table, shared by the tables of one cluster."""
    if clusters is None:
        clusters = fit.tables.clusters
    if clusters is None:
        units = np.arange(np.count_nonzero(kept))
    else:
        codes = group_codes(clusters, fit.tables.names, "clusters")[0]
        units = np.unique(codes[kept], return_inverse=True)[1]
    if (count := units.max(initial=-1) + 1) < 2:
        what = "tables" if clusters is None else "clusters"
        raise InputError(f"This needs at least 2 usable {what}; the fit has {count}.")
    return units


def person_sums(values: Array, people: Array) -> Array:
    """Add up the rows of `values` that belong to one person, for each person in rising order."""
    if (np.diff(people) > 0).all():
        return values
    order = np.argsort(people, kind="stable")
    starts = np.flatnonzero(np.diff(people[order], prepend=-1))
    return np.add.reduceat(values[order], starts)
