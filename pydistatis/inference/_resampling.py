"""The people behind the tables, whom every bootstrap and test takes as independent."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._random import Rng, RStream, generator
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult
from pydistatis.tables.labels import Labelling, group_codes
from pydistatis.tables.numbers import as_numbers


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


def strata_of(units: Array, groups: Array | None, kept: Array) -> Array:
    """Return each unit's stratum. Units that span groups, as in repeated measures, share one."""
    strata = np.zeros(units.max() + 1, int)
    if groups is not None:
        strata[units] = groups[kept]
        strata *= (strata[units] == groups[kept]).all()
        if np.bincount(strata).max() < 2:
            raise InputError(
                "Every group has one table or cluster, so there is nothing to resample."
            )
    return strata


def drawer(rng: Rng, strata: Array, units: Array, kept: Array) -> Callable[[int], Array]:
    """Return a function that gives, for some replicates, how often each table is drawn."""
    stream = rng if isinstance(rng, RStream) else generator(rng)

    def tally(size: int, n_replicates: int) -> Array:
        if isinstance(stream, RStream):
            drawn = stream.sample(size, size * n_replicates, replace=True).reshape(-1, size) - 1
        else:
            drawn = stream.integers(size, size=(n_replicates, size))
        drawn += np.arange(0, drawn.size, size)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(-1, size).astype(float)

    def draw_units(n_replicates: int) -> Array:
        if not strata.any():
            return tally(len(strata), n_replicates)
        counts = np.empty((n_replicates, len(strata)))
        for stratum in np.unique(strata):
            counts[:, strata == stratum] = tally(int((strata == stratum).sum()), n_replicates)
        return counts

    def draw(n_replicates: int) -> Array:
        if np.array_equal(units, np.arange(len(kept))):
            return draw_units(n_replicates)
        counts = np.zeros((n_replicates, len(kept)))
        counts[:, kept] = draw_units(n_replicates)[:, units]
        return counts

    return draw


def table_groups(
    fit: DistatisResult, groups: Labelling | None, clusters: Labelling | None, name: str = "groups"
) -> tuple[Array, pd.Index]:
    """Return each table's group as a number, and the labels. Groups may be given by person."""
    if groups is None and name == "groups":
        groups = fit.groups
    clusters, names = fit.tables.clusters if clusters is None else clusters, fit.tables.names
    if clusters is not None and isinstance(groups, Mapping | pd.Series):
        people, persons = group_codes(clusters, names, "clusters")
        keys = pd.Index(list(groups.keys()), tupleize_cols=False)
        if not names.isin(keys).all() and persons.isin(keys).any() and len(keys) != len(names):
            codes, labels = group_codes(dict(groups.items()), persons, name)
            return codes[people], labels.set_names("group")
    codes, labels = group_codes(groups, names, name)
    return codes, labels.set_names("group")


def table_values(fit: DistatisResult, values: Labelling, clusters: Labelling | None) -> Array:
    """Return a covariate as one finite number for each table."""
    codes, labels = table_groups(fit, values, clusters, "The covariate")
    by_table = pd.Series(labels[codes], fit.tables.names)
    numbers = as_numbers(by_table, "The covariate").astype(float)
    if (is_bad := ~np.isfinite(numbers)).any():
        raise InputError(
            f"The covariate is not finite for table {listing(by_table.index[is_bad])}."
        )
    return numbers
