"""Arrays with labels, in R's order of dimensions: the form in which results are compared."""

from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pydistatis._errors import InputError, quote


@dataclass(frozen=True, eq=False)
class Labelled:
    """An array, with what each dimension counts and its labels.

    Two roles are special. Each entry along "axis" is an axis of a map, whose sign is arbitrary.
    Along "component" there is one entry for each axis too, but it has no sign: an eigenvalue, say.
    """

    values: NDArray[Any]
    roles: tuple[str, ...]
    labels: tuple[pd.Index | None, ...]

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "biufc"

    def with_values(self, values: NDArray[Any]) -> Self:
        return replace(self, values=values)

    def first_to_last(self) -> Self:
        """Turn Python's (tables, items, items) into R's (items, items, tables)."""
        values = np.moveaxis(self.values, 0, -1)
        return replace(self, values=values, labels=(*self.labels[1:], self.labels[0]))

    def label(self, dimension: int, place: int) -> object:
        """Return an entry's label, or else its number from 1."""
        labels = self.labels[dimension]
        is_axis = self.roles[dimension] in ("axis", "component")
        return place + 1 if labels is None or is_axis else labels[place]

    def where(self, places: tuple[int, ...]) -> str:
        """Name one cell."""
        return ", ".join(
            f"{role.replace('component', 'axis')} {quote(self.label(dimension, int(place)))}"
            for dimension, (role, place) in enumerate(zip(self.roles, places, strict=True))
        )


def by(values: Any, roles: str, *labels: Any) -> Labelled:
    """Label an array, as in ``by(scores, "item axis", items, None)``."""
    axes = tuple(None if axis is None else pd.Index(axis) for axis in labels)
    return Labelled(np.asarray(values), tuple(roles.split()), axes)


def labelled(value: Any) -> Labelled:
    """Take a scalar, a sequence, or a NumPy, pandas or xarray object."""
    if isinstance(value, Labelled):
        return value
    values = _array(value)
    labels: list[pd.Index | None] = [None] * values.ndim
    if isinstance(value, pd.DataFrame | pd.Series):
        labels = list(value.axes)
    elif hasattr(value, "indexes"):
        labels = [value.indexes.get(dimension) for dimension in value.dims]
    roles = ("row", "column", *["layer"] * values.ndim)[: values.ndim]
    return Labelled(values, ("entry",) if values.ndim == 1 else roles, tuple(labels))


def unstacked(frame: pd.DataFrame, roles: str = "row column layer") -> Labelled:
    """Turn rows of (table, item), as in ``fit.partial_scores``, into R's items x axes x tables."""
    outer, inner = (frame.index.unique(level) for level in (0, 1))
    whole = frame.reindex(pd.MultiIndex.from_product([outer, inner]))
    cube = _array(whole).reshape(len(outer), len(inner), -1)
    return by(np.moveaxis(cube, 0, 2), roles, inner, frame.columns, outer)


def _array(value: Any) -> NDArray[Any]:
    """Return numbers with NaN where they are missing, or else objects with None."""
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(object), np.nan)
    values = np.atleast_1d(value)
    if values.dtype.kind in "biufc":
        return values
    values = values.astype(object)
    is_missing = pd.isna(values)
    kinds = set(map(type, values[~is_missing]))
    if all(issubclass(kind, Number | np.bool_) for kind in kinds):
        return np.where(is_missing, np.nan, values).astype(float)
    if any(kind.__module__.startswith("pydistatis") for kind in kinds):
        raise InputError(f"{values[~is_missing][0]!r} holds no numbers to compare.")
    values[is_missing] = None
    return values
