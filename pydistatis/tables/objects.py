"""Other packages' objects as pandas or xarray, known by what they offer and never imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pydistatis.tables.roles import is_corner, is_one_of_a_series, is_row_count, role


def familiar(x: Any) -> Any:
    """Convert a polars frame, a scikit-bio matrix or rsatoolbox's RDMs; leave the rest."""
    if isinstance(x, pd.DataFrame) and x.columns.nlevels == 2:
        # `pivot` puts the assessors below the variables.
        return x.swaplevel(axis=1) if role(str(x.columns.names[1])) == "assessor" else x
    if isinstance(x, np.ndarray | pd.DataFrame | pd.Series):
        return x
    if hasattr(x, "collect_schema"):
        columns = x.lazy().collect().get_columns()
        return pd.DataFrame({column.name: column.to_numpy() for column in columns})
    if hasattr(x, "ids") and hasattr(x, "to_data_frame"):
        return x.to_data_frame()
    if hasattr(x, "pattern_descriptors"):
        import xarray as xr

        items, names = _descriptor(x.pattern_descriptors), _descriptor(x.rdm_descriptors)
        labels = {"table": names, "item": items, "other_item": items}
        coords = {dim: own for dim, own in labels.items() if own is not None}
        return xr.DataArray(x.get_matrices(), coords, list(labels))
    return x.to_pandas() if hasattr(x, "indexes") and x.ndim <= 2 else x


def _descriptor(descriptors: Mapping[str, Any]) -> list[Any] | None:
    """Return the descriptor that tells all apart: words before numbers, and the index last."""
    usable = [np.asarray(descriptors[key]) for key in sorted(descriptors, key="index".__eq__)]
    usable = [own for own in usable if own.ndim == 1 and len(set(own.tolist())) == len(own)]
    return min(usable, key=lambda own: own.dtype.kind in "fiu").tolist() if usable else None


def with_item_labels(x: Any) -> Any:
    """Move a frame's column of item labels to its index, where `pandas.read_csv` did not put it."""
    if not isinstance(x := familiar(x), pd.DataFrame) or x.shape[1] < 2 or len(x) < 3:
        return x
    if x.index.dtype.kind != "i" or x.index.name is not None or x.columns.dtype.kind != "O":
        return x
    names = list(map(str, x.columns))
    texts = [k for k, dtype in enumerate(x.dtypes) if dtype.kind == "O"]
    named = [k for k, name in enumerate(names[:8]) if role(name) == "item"]
    first = int(is_row_count(names[0]) and x.iloc[:, 0].dtype.kind == "i" and texts[:1] == [1])
    for k in dict.fromkeys([*named, first, *texts * (len(texts) == 1)]):
        if is_one_of_a_series(names, k):
            continue
        column, rest = x.iloc[:, k], x.iloc[:, np.delete(np.arange(len(names)), [k, *[0] * first])]
        is_named = is_row_count(names[k]) or (is_corner(names[k]) and role(names[k]) in _LABELS)
        if k in texts:
            # Repeats under such a name are typing errors, which are refused later.
            is_labels = (k == first and is_named) or column.is_unique
        else:
            is_code = column.dtype.kind == "i" and k == 0 and column.is_unique
            is_labels = is_code and (is_named or _stands_out(column, rest))
        if is_labels and rest.shape[1]:
            return rest.set_axis(pd.Index(column))
    return x


_LABELS = ("item", None)


def _stands_out(column: pd.Series, rest: pd.DataFrame) -> bool:
    """Tell product codes such as 239 from groups and scores."""
    others = rest.select_dtypes("number").to_numpy(float, na_value=np.nan)
    return bool(column.min() > max(99, 2 * np.fmax.reduce(others, axis=None, initial=0)))
