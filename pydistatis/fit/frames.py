"""Putting labels on result arrays. Callers get copies, so they cannot change a result."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array


@lru_cache(maxsize=32)
def _component_labels(count: int) -> pd.Index:
    return pd.Index([f"dim{axis + 1}" for axis in range(count)], name="component")


def components(count: int) -> pd.Index:
    """Return the labels dim1, dim2..., as an index that the caller may rename."""
    return _component_labels(count).view()


def axis_positions(axes: Any, available: int) -> list[int]:
    """Return the columns of two axes that the user counts from 1."""
    if (
        np.shape(axes) != (2,)
        or axes[0] == axes[1]
        or not set(axes) <= set(range(1, available + 1))
    ):
        raise InputError(
            f"axes must be two different numbers from 1 to {available}, the number of axes kept; "
            f"got {axes!r}."
        )
    return [int(axis) - 1 for axis in axes]


def by_component(values: Array, rows: pd.Index) -> pd.DataFrame:
    """Label a rows x components array."""
    return pd.DataFrame(values.copy(), index=rows, columns=components(values.shape[1]), copy=False)


def by_axis(values: Array, name: str) -> pd.Series:
    """Label one value for each component."""
    return pd.Series(values.copy(), index=components(len(values)), name=name, copy=False)


def stacked(values: Array, outer: pd.Index, items: pd.Index) -> pd.DataFrame:
    """Label an (outer, items, components) array as rows of (outer, item)."""
    index = pd.MultiIndex(
        levels=[outer, items],
        codes=list(np.indices((len(outer), len(items))).reshape(2, -1)),
        names=[outer.name, items.name],
        verify_integrity=False,
    )
    return by_component(values.reshape(len(index), -1), index)


def poorly_shown(points: Array, inertia: Array) -> Array:
    """Say which items hide over half of their inertia from a plane.

    An item at the centre may hide most of very little, and is still where the plane shows it.
    """
    hidden = inertia - np.square(points).sum(axis=1)
    return hidden > np.maximum(inertia / 2, inertia.mean() / 10)
