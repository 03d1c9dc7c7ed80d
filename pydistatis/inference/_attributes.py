"""Attributes that assessors share: the items' means, and which of them differ."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, quote
from pydistatis._random import Rng
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit import DistatisResult, check_fit
from pydistatis.inference._descriptions import DescriptionResult, describe, shuffled_within_people
from pydistatis.inference._resampling import independent_units
from pydistatis.tables import Tables
from pydistatis.tables.labels import Labelling, label_key

# Names such as X, Y2, dim1 and 0 only count a block's columns.
_COORDINATE = re.compile(r"(.*[\W_])?([xyz]|(dim|axis|axe|d|v)\W?\d)[\W\d_]*|[xyz][\W_].*|\d+")
_COPY = re.compile(r"\.+\d+$")
# Attributes are shared if the typical table has more than this share of them.
_LEAST_SHARE = 2 / 3


class Ratings(NamedTuple):
    """A (tables, items, attributes) array with NaN in its gaps, and the attributes' names."""

    values: Array
    names: pd.Index

    def means(self) -> tuple[Array, Array]:
        """Return the items x attributes means, and how far each table pulls them.

        They fit "rating = table's level + item's mean" by least squares, so an item gains nothing
        from having met generous assessors. Without gaps they are the plain means.
        """
        centred, is_rated = centred_ratings(self.values), ~np.isnan(self.values)
        if is_rated.all():
            effects = centred.mean(axis=0)
            return self.values.mean(axis=0), (centred - effects) / len(centred)
        means, pulls = np.full(centred.shape[1:], np.nan), np.zeros_like(centred)
        patterns, pattern_of = np.unique(is_rated, axis=2, return_inverse=True)
        for code, rated in enumerate(patterns.transpose(2, 0, 1) * 1.0):
            own, n_raters = pattern_of.ravel() == code, rated.sum(axis=0)
            design = np.diag(n_raters) - rated.T @ ratio(rated, rated.sum(axis=1, keepdims=True))
            solver = np.linalg.pinv(design, rtol=1e-10, hermitian=True)
            effects = solver @ centred[:, :, own].sum(axis=0)
            rest = self.values[:, :, own] - effects
            means[:, own] = effects + np.nanmean(rest, axis=(0, 1))
            means[np.ix_(n_raters == 0, own)] = np.nan
            # Departures from the mean of m ratings are too small by the root of (m - 1) / m.
            stretch = np.sqrt(ratio(n_raters * (1 - 1 / len(rated)), np.maximum(n_raters - 1, 0)))
            pulls[:, :, own] = solver @ (centred_ratings(rest) * stretch[:, None])
        return means, pulls


def centred_ratings(values: Array) -> Array:
    """Return (tables, items, attributes) without each table's own level, and 0 in the gaps."""
    # Subtracting one of its own values first makes a constant column exactly zero.
    values = values - np.fmax.reduce(values, axis=1, keepdims=True)
    n_rated = np.sum(~np.isnan(values), axis=1, keepdims=True)
    return np.nan_to_num(values - ratio(np.nansum(values, axis=1, keepdims=True), n_rated))


def _attribute_codes(columns: pd.Index) -> tuple[Array, pd.Index]:
    """Number the attributes in (table, variable) columns, whatever their case and spacing."""
    owners, names = columns.get_level_values(0), columns.get_level_values(1)
    # R and pandas add .1, .2 to the names that one file repeats.
    bare = names.map(lambda name: _COPY.sub("", name) if isinstance(name, str) else name)
    if pd.MultiIndex.from_arrays([owners, bare]).is_unique:
        names = bare
    codes = names.map(label_key).factorize()[0]
    return codes, names[np.unique(codes, return_index=True)[1]].set_names("attribute")


def shares_attributes(tables: Tables) -> bool:
    """Tell whether the tables are blocks whose columns name the same attributes.

    Parameters
    ----------
    tables : Tables

    Returns
    -------
    bool
        False for free-choice profiles, for a napping's X and Y, for unnamed columns, and for ranks,
        which may each follow their own criterion.

    Examples
    --------
    >>> import pandas as pd, pydistatis as pds
    >>> block = pd.DataFrame({"sweet": [1, 5, 9], "sour": [4, 2, 3]})
    >>> pds.inference.shares_attributes(pds.Tables.from_blocks([block, block]))
    True
    """
    if (blocks := tables.blocks) is None or tables.kind == "ranks" or tables.n_tables < 2:
        return False
    codes, names = _attribute_codes(blocks.columns)
    return names_variables(tables) and len(codes) > _LEAST_SHARE * len(names) * tables.n_tables


def names_variables(tables: Tables) -> bool:
    """Tell whether the tables are blocks whose columns are terms, and not a napping's X and Y.

    Parameters
    ----------
    tables : Tables

    Returns
    -------
    bool

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.inference.names_variables(pds.datasets.load_beers())
    False
    """
    if tables.kind != "blocks" or (blocks := tables.blocks) is None:
        return False
    names = blocks.columns.get_level_values(1).unique()
    return not all(_COORDINATE.fullmatch(str(name).casefold()) for name in names)


def shared_ratings(tables: Tables) -> Ratings:
    """Line up the blocks' columns by name."""
    blocks = tables.blocks
    if blocks is None:
        raise InputError(f"These are {tables.describe()}, which have no attributes.")
    codes, names = _attribute_codes(blocks.columns)
    owners = tables.names.get_indexer(blocks.columns.get_level_values(0))
    for column in np.flatnonzero(pd.Index(owners * len(names) + codes).duplicated())[:1]:
        table, name = blocks.columns[column]
        raise InputError(f"Table {quote(table)} has the attribute {quote(name)} twice.")
    values = np.full((tables.n_tables, tables.n_items, len(names)), np.nan)
    values[owners, :, codes] = blocks.to_numpy().T
    return Ratings(values, names)


def attribute_test(
    fit: DistatisResult,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
    shared: bool = False,
) -> DescriptionResult:
    """Test which of the assessors' shared attributes tell the items apart.

    Each person's items are shuffled, in all their sessions and attributes alike. It suits ratings,
    ranks and ticks (check-all-that-apply), and can find attributes where the maps agree little.
    Of the attributes found, 5% are false on average (Benjamini and Hochberg).

    Parameters
    ----------
    fit : DistatisResult
        Of blocks whose columns have the same names.
    n_resamples, rng, clusters
        As in `consensus_test`.
    shared : bool
        Take columns of one name as one attribute, even if they are only numbered or few tables
        have them.

    Returns
    -------
    DescriptionResult

    Examples
    --------
    >>> import numpy as np, pandas as pd, pydistatis as pds
    >>> ratings = np.random.default_rng(1).normal(size=(12, 4, 2))
    >>> ratings[:, :, 0] += [0, 1, 2, 4]
    >>> blocks = [pd.DataFrame(own, list("ABCD"), ["sweet", "salty"]) for own in ratings]
    >>> pds.attribute_test(pds.distatis(pds.Tables.from_blocks(blocks)), rng=0).differing.tolist()
    ['sweet']
    """
    check_fit(fit)
    tables = fit.tables
    if (blocks := tables.blocks) is not None and not (shared or shares_attributes(tables)):
        raise InputError(
            "The assessors do not seem to share named attributes: their columns are "
            f"{listing(blocks.columns.unique(1))}. If they do, pass shared=True."
        )
    ratings = shared_ratings(tables)
    people = independent_units(fit, clusters, np.ones(tables.n_tables, bool))
    centred, seen = centred_ratings(ratings.values), np.sum(~np.isnan(ratings.values), axis=2) > 0
    # Any unit will do, and this one keeps the cubes of the ratings in range.
    centred = ratio(centred, np.abs(centred).max(axis=(0, 1)))
    values = pd.DataFrame(ratings.means()[0], tables.items, ratings.names)
    chance = shuffled_within_people(centred, seen, people)
    return describe("attribute", values, chance, n_resamples, rng)
