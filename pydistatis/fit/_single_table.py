"""Companions of DISTATIS for one or two tables."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis._options import whole_number
from pydistatis.core.linalg import (
    Array,
    descending_eigh,
    principal_axes,
    round_off,
    squared_distances,
)
from pydistatis.fit._alignment import reference_scores, signs_towards
from pydistatis.fit.frames import by_axis, by_component
from pydistatis.tables import Data, Tables
from pydistatis.tables.labels import Labelling, matching_order
from pydistatis.tables.numbers import as_numbers


class ScalingResult(NamedTuple):
    """What `classical_scaling` found.

    Attributes
    ----------
    scores, contributions : pandas.DataFrame of shape (items, components)
    eigenvalues, explained : pandas.Series
        The mass-weighted variance of each axis, and its fraction of the positive total.

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.classical_scaling([[0, 4], [4, 0]]).scores["dim1"].round(6).tolist()
    [1.0, -1.0]
    """

    scores: pd.DataFrame
    eigenvalues: pd.Series
    explained: pd.Series
    contributions: pd.DataFrame

    def align_to(self, reference: Data) -> "ScalingResult":
        """Return the same map, with each axis pointing as it does in R or in a paper.

        Examples
        --------
        >>> import pydistatis as pds
        >>> scaling = pds.classical_scaling([[0, 4], [4, 0]])
        >>> scaling.align_to([-1, 1]).scores["dim1"].round().tolist()
        [-1.0, 1.0]
        """
        signs = signs_towards(self.scores, reference_scores(reference)[0])
        return self._replace(scores=self.scores * signs)


def classical_scaling(
    distances: Data,
    masses: Labelling | None = None,
    *,
    n_components: int | None = None,
    square: bool | None = None,
) -> ScalingResult:
    """Map one table of squared distances, with a mass for each item.

    Parameters
    ----------
    distances : square array, DataFrame or condensed vector
    masses : sequence, dict or Series, optional
        Equal by default, and rescaled to sum to 1. An item of mass 0 does not shape the axes.
    n_components : int, optional
        All axes with a positive eigenvalue by default.
    square : bool, optional
        Square the distances first, as in `Tables.from_distances`.

    Returns
    -------
    ScalingResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> pds.classical_scaling([3, 4, 5], square=True).explained.round(2).tolist()
    [0.78, 0.22]
    """
    tables = Tables.from_distances(distances, square=square)
    if tables.n_tables != 1 or tables.missing is not None:
        raise InputError("Classical scaling takes one complete table; distatis() takes the rest.")
    if n_components is not None:
        n_components = whole_number("n_components", n_components)
    given = pd.Series(np.ones(tables.n_items) if masses is None else masses)
    given = given.iloc[matching_order(tables.items, given.index, "The masses")]
    shares = _non_negative(given.to_frame("mass"), "The masses")[:, 0]
    shares /= shares.sum()

    # Centre on the masses' mean, and decompose M^(1/2) S M^(1/2). The scores are projections of
    # the rows of S M^(1/2), so an item without mass gets them too.
    products = tables.cross_products()[0]
    products -= shares @ products
    products -= (products @ shares)[:, None]
    products *= np.sqrt(shares)
    spectrum, vectors = descending_eigh(np.sqrt(shares)[:, None] * products)
    values, vectors = principal_axes(spectrum, vectors, n_components)
    if not len(values):
        raise InputError("The table has no positive eigenvalue, so there is no map to draw.")
    positive = spectrum[spectrum > round_off(spectrum, len(spectrum))].sum()
    return ScalingResult(
        by_component(products @ vectors / np.sqrt(values), tables.items),
        by_axis(values, "eigenvalue"),
        by_axis(values / positive, "explained"),
        by_component(vectors**2, tables.items),
    )


def chi2_distances(counts: Data) -> tuple[pd.DataFrame, pd.Series]:
    """Return the squared chi-square distances between the rows of a table, and their masses.

    Passing both to `classical_scaling` gives the table's correspondence analysis.

    Parameters
    ----------
    counts : DataFrame or array of shape (items, categories)

    Returns
    -------
    distances : pandas.DataFrame
    masses : pandas.Series

    Examples
    --------
    >>> import pydistatis as pds
    >>> distances, masses = pds.chi2_distances([[2, 0], [0, 2]])
    >>> distances.round(6).to_numpy().tolist(), masses.tolist()
    ([[0.0, 4.0], [4.0, 0.0]], [0.5, 0.5])
    """
    frame = pd.DataFrame(counts)
    values = _non_negative(frame, "The counts")
    values = values[:, values.any(axis=0)] / values.sum()
    masses, centre = values.sum(axis=1), values.sum(axis=0)
    if not masses.all():
        raise InputError(f"Row {quote(frame.index[masses.argmin()])} has no counts; remove it.")
    profiles = (values / masses[:, None] - centre) / np.sqrt(centre)
    distances = np.maximum(squared_distances(profiles @ profiles.T), 0)
    return pd.DataFrame(distances, frame.index, frame.index), pd.Series(
        masses, frame.index, name="mass"
    )


def rv_coefficient(a: Data, b: Data) -> float:
    """Return the cosine between two matrices of one shape: for cross-products, their RV.

    Nothing is centred. For raw distances or variables, build `Tables` and read ``fit.rv``.

    Parameters
    ----------
    a, b : arrays or DataFrames
        Two DataFrames are aligned by label.

    Returns
    -------
    float

    Examples
    --------
    >>> import pydistatis as pds
    >>> round(pds.rv_coefficient([[1, 0], [0, 1]], [[2, 0], [0, 0]]), 4)
    0.7071
    """
    if isinstance(a, pd.DataFrame) and isinstance(b, pd.DataFrame):
        rows = matching_order(a.index, b.index, "The rows of b")
        b = b.iloc[rows, matching_order(a.columns, b.columns, "The columns of b")]
    units = []
    for name, matrix in (("a", a), ("b", b)):
        values = as_numbers(matrix, f"Matrix {name}").astype(float)
        largest = np.abs(values).max(initial=0)
        if not 0 < largest < np.inf:
            raise InputError(f"Matrix {name} must be finite, and not all zero.")
        units.append(values / largest / np.linalg.norm(values / largest))
    if units[0].shape != units[1].shape:
        raise InputError(f"The matrices differ in shape: {units[0].shape} and {units[1].shape}.")
    return float(np.vdot(*units))


def _non_negative(frame: pd.DataFrame, what: str) -> Array:
    values = as_numbers(frame, what).astype(float)
    for i, j in np.argwhere(~np.isfinite(values) | (values < 0))[:1]:
        raise InputError(
            f"{what} must be finite and not negative, but ({quote(frame.index[i])}, "
            f"{quote(frame.columns[j])}) is {values[i, j]:g}."
        )
    if not values.any():
        raise InputError(f"{what} are all zero.")
    return values
