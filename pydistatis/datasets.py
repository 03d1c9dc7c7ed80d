"""The two published studies that introduced DISTATIS."""

import pandas as pd

from pydistatis._shipped import shipped
from pydistatis.tables import Tables

__all__ = ["load_beer_assessors", "load_beers", "load_faces"]


def _read(name: str, index: int | list[int] = 0) -> pd.DataFrame:
    return pd.read_csv(shipped("data") / name, comment="#", index_col=index)


def load_faces() -> Tables:
    """Load the distances between six faces, as measured in four ways.

    From Abdi, O'Toole, Valentin & Edelman (2005). The printed Pixels table gives .148 and .146
    for one pair; both cells hold their mean here, as in DistatisR.

    Returns
    -------
    Tables

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.datasets.load_faces().names.tolist()
    ['Pixels', 'Measures', 'Ratings', 'Pairwise']
    """
    stacked = _read("faces.csv", [0, 1])
    tables = {name: stacked.loc[name] for name in stacked.index.unique(0)}
    return Tables.from_distances(tables, symmetrize=True)


def load_beers() -> Tables:
    """Load ten assessors' free sorts of eight beers.

    From Abdi, Valentin, Chollet & Chrea (2007).

    Returns
    -------
    Tables

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.datasets.load_beers()
    Tables: 10 sorts of 8 items (0/1 distances)
    """
    return Tables.from_sorting(_read("beers.csv"))


def load_beer_assessors() -> pd.Series:
    """Load the sex of each assessor in `load_beers`, for use as groups.

    Returns
    -------
    pandas.Series

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.datasets.load_beer_assessors().value_counts().to_dict()
    {'m': 6, 'f': 4}
    """
    return _read("beer_assessors.csv")["sex"]
