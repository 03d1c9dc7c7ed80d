"""The words that assessors used: counting them, and placing them on the map."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis.core.linalg import ratio
from pydistatis.fit._result import DistatisResult, check_fit
from pydistatis.fit.frames import by_component
from pydistatis.tables import Data
from pydistatis.tables.labels import as_labels, matching_order
from pydistatis.tables.numbers import as_numbers

# Apostrophes and decimal points stay inside a word; combining marks belong to their letter.
_WORD = re.compile(r"(?:[\w\u0300-\u036f\u0900-\u0dff]|(?<=\w)'(?=\w)|(?<=\d)[.,](?=\d))+")


def count_words(
    texts: Data,
    *,
    separator: str | None = None,
    stop_words: Iterable[str] = (),
    by_assessor: bool = False,
) -> pd.DataFrame:
    """Count how many assessors used each word for each item.

    Parameters
    ----------
    texts : DataFrame or dict of shape (items, assessors)
        Free text. Letter case does not matter, and an empty cell has no words.
    separator : str, optional
        Split only here, to keep phrases such as "very dry" whole. By default, split into words.
    stop_words : iterable of str
        Words to leave out.
    by_assessor : bool
        Return one 0/1 row for each (assessor, item), instead of the sums.

    Returns
    -------
    pandas.DataFrame of shape (items, words)

    Examples
    --------
    >>> import pydistatis as pds
    >>> counts = pds.count_words({"Ann": ["Sweet, fruity", "dry"], "Bo": ["sweet", None]})
    >>> counts.iloc[0].to_dict()
    {'dry': 0, 'fruity': 1, 'sweet': 2}
    """
    frame = pd.DataFrame(texts)
    items = as_labels(frame.index, "The items").set_names("item")
    if separator == "" or isinstance(stop_words, str):
        raise InputError("separator must not be empty, and stop_words must be a list of words.")
    unwanted = {word.lower() for word in stop_words} | {""}

    def words_of(cell: Any) -> set[str]:
        text = "" if pd.isna(cell) else unicodedata.normalize("NFC", str(cell))
        text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        parts = _WORD.findall(text) if separator is None else text.split(separator)
        return {" ".join(part.lower().split()) for part in parts} - unwanted

    used = [words_of(cell) for cell in frame.to_numpy(dtype=object).T.ravel()]
    column = {word: j for j, word in enumerate(sorted(set().union(*used)))}
    index = items
    if by_assessor:
        index = pd.MultiIndex.from_product([frame.columns, items], names=["table", "item"])
    counts = np.zeros((len(index), len(column)), int)
    for cell, words in enumerate(used):
        counts[cell % len(index), [column[word] for word in words]] += 1
    return pd.DataFrame(counts, index, pd.Index(list(column), name="word"))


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
    values = np.nan_to_num(as_numbers(frame, "The table of word counts") * 1.0, posinf=np.inf)
    for i, j in np.argwhere((values < 0) | np.isinf(values))[:1]:
        raise InputError(
            f"The count of {quote(frame.columns[j])} for item {quote(frame.index[i])} is "
            f"{values[i, j]:g}; counts must be finite and not negative."
        )
    used = values.any(axis=0)
    scores = (values[:, used] / values[:, used].sum(axis=0)).T @ fit.solution.scores
    if stretch:
        scores *= np.sqrt(ratio(fit.solution.eigenvalues, (scores**2).sum(axis=0)))
    return by_component(scores, frame.columns[used].set_names("word"))
