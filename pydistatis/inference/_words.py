"""The words that are characteristic of each item."""

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._random import Rng
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult, check_fit, checked_counts, count_words
from pydistatis.inference._descriptions import (
    Chance,
    DescriptionResult,
    dealt_at_random,
    describe,
    shuffled_within_people,
)
from pydistatis.inference._resampling import independent_units
from pydistatis.tables import Data
from pydistatis.tables.labels import Labelling, as_labels, label_key, matching_order


def word_test(
    fit: DistatisResult,
    words: Data | None = None,
    n_resamples: int | None = None,
    rng: Rng = None,
    *,
    clusters: Labelling | None = None,
) -> DescriptionResult:
    """Find the words that each item got more often than chance would give it.

    Each person's comments are shuffled among the items that they saw. The chance of any false
    finding is 5%, however many words and items there are.

    Parameters
    ----------
    fit : DistatisResult
    words : DataFrame or dict, optional
        Free text of shape (items, assessors), which `count_words` splits; or the result of
        `count_words` with ``by_assessor=True``. By default, the names that sorters gave their
        piles. Counts of shape (items, words) do not say who used a word, so their uses are
        taken as independent, and dealt out again with the same totals.
    n_resamples, rng, clusters
        As in `consensus_test`.

    Returns
    -------
    DescriptionResult
        Words that were used only once are left out.

    Examples
    --------
    >>> import pydistatis as pds
    >>> sorts = {k: ["dry", "dry", "not dry", "sweet", "sweet"] for k in range(12)}
    >>> pds.word_test(pds.distatis(pds.Tables.from_sorting(sorts)), rng=0).by_item.tolist()
    ['dry', 'dry', 'not dry', 'sweet', 'sweet']
    """
    check_fit(fit)
    if words is None and fit.tables.kind != "sorting":
        raise InputError("Only sorts have names of piles. Pass the words, as text or as counts.")
    frame = pd.DataFrame(fit.tables.frame if words is None else words)
    is_counts = all(map(pd.api.types.is_numeric_dtype, frame.infer_objects().dtypes))
    if words is None or not is_counts:
        frame = count_words(frame, by_assessor=True)
    as_labels(frame.columns, "The words")
    counts = checked_counts(frame)
    if (counts % 1).any():
        raise InputError("The test needs counts of words, which are whole numbers; not shares.")
    is_repeated = counts.sum(axis=0) > 1
    if not is_repeated.any():
        raise InputError(
            "There are no words to test: none was used twice, apart from fillers and pile codes."
        )
    counts, items = counts[:, is_repeated], fit.tables.items
    if frame.index.nlevels == 2 and frame.index.names[0] is not None:
        chance = _by_assessor(fit, counts, frame.index, clusters)
    elif clusters is not None:
        raise InputError("clusters needs each assessor's words; these counts are added up.")
    elif counts.shape[1] < 2:
        raise InputError("Counts need at least two words, since each is compared with the others.")
    else:
        order = matching_order(items, frame.index, "The word counts' items")
        chance = dealt_at_random(counts[order].astype(int))
    names = frame.columns[is_repeated].set_names("word")
    values = pd.DataFrame(chance.totals.astype(int), items, names)
    return describe("word", values, chance, n_resamples, rng)


def _by_assessor(
    fit: DistatisResult, counts: Array, rows: pd.Index, clusters: Labelling | None
) -> Chance:
    """Match rows of (assessor, item) with the fit's tables, which say who is who and saw what."""
    tables = fit.tables
    (writer, writers), (item, items) = (rows.get_level_values(k).factorize() for k in (0, 1))
    if not rows.is_unique:
        raise InputError(
            f"The words repeat the assessor and item {listing(rows[rows.duplicated()])}."
        )
    cube = np.zeros((len(writers), tables.n_items, counts.shape[1]))
    # An item that nobody commented on may be absent.
    if (places := tables.items.get_indexer(items)).min() < 0:
        counted = pd.RangeIndex(len(items))
        given = counted if items.equals(counted) else items
        places = matching_order(tables.items, given, "The words' items").argsort()
    cube[writer, places[item]] = counts

    place = {label_key(name): k for k, name in enumerate(tables.names)}
    own = np.array([place.get(label_key(name), -1) for name in writers])
    if writers.equals(pd.RangeIndex(tables.n_tables)) and own.min() < 0:
        own = np.arange(len(writers))
    if own.min() >= 0:
        people = independent_units(fit, clusters, np.ones(tables.n_tables, bool))[own]
        people = np.unique(people, return_inverse=True)[1]
        seen = tables.storage.seen[own] | cube.any(axis=2)
    elif clusters is None and tables.clusters is None and tables.missing is None:
        people, seen = np.arange(len(cube)), np.ones(cube.shape[:2], bool)
    else:
        raise InputError(
            f"The words come from {listing(writers[own < 0])}, but the tables are "
            f"{listing(tables.names)}. Name them alike, to show who is who and saw which items."
        )
    return shuffled_within_people(cube, seen, people)
