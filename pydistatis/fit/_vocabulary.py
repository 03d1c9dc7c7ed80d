"""The words that assessors used: counting them, and placing them on the map."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis._options import require_memory
from pydistatis.core.linalg import Array, ratio
from pydistatis.fit._phrases import are_lists, split_phrases, split_verbatim, split_words, tidy
from pydistatis.fit._result import DistatisResult, check_fit
from pydistatis.fit.frames import by_component
from pydistatis.tables import Data
from pydistatis.tables.labels import as_labels, matching_order
from pydistatis.tables.numbers import as_numbers


def count_words(
    texts: Data,
    *,
    separator: str | None = None,
    stop_words: Iterable[str] = (),
    by_assessor: bool = False,
    verbatim: bool = False,
) -> pd.DataFrame:
    """Count how many assessors used each word or phrase for each item.

    English and French fillers such as "the" are left out, and so are pile codes such as G1.

    Parameters
    ----------
    texts : DataFrame or dict of shape (items, assessors)
        Free text. Letter case does not matter, and an empty cell has no words.
    separator : str, optional
        What stands between phrases. By default, if the texts are lists with semicolons, commas,
        slashes, bars or line breaks, each entry stays whole. Otherwise, or with ``" "``, they are
        split into words, and each keeps its modifiers, as in "not too sweet".
    stop_words : iterable of str
        More words or phrases to leave out.
    by_assessor : bool
        Return one 0/1 row for each (assessor, item), instead of the sums.
    verbatim : bool
        Count every single word, as DistatisR's ``vocabulary2CT`` does; or, with a `separator`,
        every entry as it was typed.

    Returns
    -------
    pandas.DataFrame of shape (items, words)

    Examples
    --------
    >>> import pydistatis as pds
    >>> texts = {"Ann": ["Sweet; ripe pear", "not too sweet"], "Bo": ["sweet", "G2"]}
    >>> pds.count_words(texts).to_dict("list")
    {'not too sweet': [0, 1], 'ripe pear': [1, 0], 'sweet': [2, 0]}
    """
    frame = pd.DataFrame(texts)
    items = as_labels(frame.index, "The items").set_names("item")
    if separator == "" or isinstance(stop_words, str):
        raise InputError("separator must not be empty, and stop_words must be a list of words.")
    cells = ["" if pd.isna(cell) else tidy(cell) for cell in frame.to_numpy(dtype=object).T.ravel()]
    has_phrases = not verbatim and (are_lists(cells) if separator is None else separator != " ")

    def split(text: str) -> set[str]:
        if verbatim:
            return split_verbatim(text, separator)
        return split_phrases(text, separator) if has_phrases else split_words(text)

    unwanted = set(map(tidy, stop_words)) | {""}
    words_of = {text: split(text) - unwanted for text in set(cells)}
    column = {word: j for j, word in enumerate(sorted(set().union(*words_of.values())))}
    index = items
    if by_assessor:
        index = pd.MultiIndex.from_product([frame.columns, items], names=["table", "item"])
    require_memory(8 * len(index) * len(column), f"Counting {len(column):,} different words")
    counts = np.zeros((len(index), len(column)), int)
    for cell, text in enumerate(cells):
        counts[cell % len(index), [column[word] for word in words_of[text]]] += 1
    return pd.DataFrame(counts, index, pd.Index(list(column), name="word"), copy=False)


def checked_counts(counts: pd.DataFrame) -> Array:
    """Return counts of words as numbers, with 0 for an empty cell.

    Parameters
    ----------
    counts : DataFrame of shape (items, words)

    Returns
    -------
    numpy.ndarray

    Examples
    --------
    >>> import pandas as pd
    >>> checked_counts(pd.DataFrame({"dry": [2, None]})).tolist()
    [[2.0], [0.0]]
    """
    values = np.nan_to_num(as_numbers(counts, "The table of word counts") * 1.0, posinf=np.inf)
    for i, j in np.argwhere((values < 0) | np.isinf(values))[:1]:
        raise InputError(
            f"The count of {quote(counts.columns[j])} for item {quote(counts.index[i])} is "
            f"{values[i, j]:g}; counts must be finite and not negative."
        )
    return values


def project_words(fit: DistatisResult, counts: Data, *, stretch: bool = False) -> pd.DataFrame:
    """Place each word at the mean of the items that it describes.

    Parameters
    ----------
    fit : DistatisResult
    counts : DataFrame of shape (items, words)
        For instance from `count_words`. A word that nobody used is left out.
    stretch : bool
        Stretch each axis until the words' sum of squares is its eigenvalue, as the items' is.

    Returns
    -------
    pandas.DataFrame of shape (words, components)

    Examples
    --------
    >>> import pandas as pd, pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> counts = pd.DataFrame({"male": [1, 1, 1, 0, 0, 0]}, index=fit.scores.index)
    >>> pds.project_words(fit, counts)["dim1"].round(2).to_dict()
    {'male': 0.28}
    """
    check_fit(fit)
    frame = pd.DataFrame(counts)
    frame = frame.iloc[matching_order(fit.tables.items, frame.index, "The word counts' items")]
    values = checked_counts(frame)
    used = values.any(axis=0)
    scores = (values[:, used] / values[:, used].sum(axis=0)).T @ fit.solution.scores
    if stretch:
        scores *= np.sqrt(ratio(fit.solution.eigenvalues, (scores**2).sum(axis=0)))
    return by_component(scores, frame.columns[used].set_names("word"))
