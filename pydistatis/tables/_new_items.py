"""From what the tables say of new items to those items' distances from the active ones."""

from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis.core.linalg import Array, ratio
from pydistatis.tables._tables import Tables
from pydistatis.tables._variables import block_members, block_values, centred
from pydistatis.tables.labels import as_labels, choose_labels, matching_order
from pydistatis.tables.numbers import as_numbers


def new_rows(tables: Tables, data: Any) -> tuple[Array, pd.Index]:
    """Return (tables, new items, active items) squared distances or covariances, and labels."""
    if tables.kind in ("sorting", "ranks"):
        frame = data.to_frame().T if isinstance(data, pd.Series) else pd.DataFrame(data)
        frame = frame.iloc[:, matching_order(tables.names, frame.columns, "The new items' tables")]
        labels = as_labels(frame.index, "The new items").set_names("item")
        if tables.kind == "sorting":
            return _from_sorts(tables, frame), labels
        return _from_variables(tables, list(as_numbers(frame, "The ranks").T[:, :, None])), labels

    found, members = block_members(data)
    names = choose_labels(None, found, len(members), "table")
    members = [members[k] for k in matching_order(tables.names, names, "The new items' tables")]
    own_labels, arrays = zip(*map(block_values, members, tables.names), strict=True)
    labels = choose_labels(None, own_labels[0], len(arrays[0]), "item")
    aligned = []
    for k, (member, own, array) in enumerate(zip(members, own_labels, arrays, strict=True)):
        what = f"table {quote(tables.names[k])}"
        rows = matching_order(
            labels, choose_labels(None, own, len(array), "item"), f"The rows of {what}"
        )
        wanted = tables.items
        if (variables := tables._variables) is not None:
            wanted = variables.columns[k]
            wanted = pd.RangeIndex(variables.widths[k]) if wanted is None else wanted
        given = getattr(member, "columns", pd.RangeIndex(array.shape[1]))
        aligned.append(array[np.ix_(rows, matching_order(wanted, given, f"The columns of {what}"))])
    if tables.kind == "blocks":
        return _from_variables(tables, aligned), labels
    return np.array(aligned, dtype=float) ** (1 + bool(tables.options.get("square"))), labels


def _from_sorts(tables: Tables, frame: pd.DataFrame) -> Array:
    assert tables._frame is not None
    active, new = (x.to_numpy(dtype=object).T for x in (tables._frame, frame))
    for k, i in np.argwhere(pd.isna(new) | (frame.to_numpy(dtype=str).T == ""))[:1]:
        raise InputError(
            f"Assessor {quote(tables.names[k])} has no group for item {quote(frame.index[i])}."
        )
    apart = new[:, :, None] != active[:, None, :]
    if tables.options["metric"] == "binary":
        return apart * 1.0
    n = tables.n_items
    sizes = (active[:, :, None] == active[:, None, :]).sum(axis=2)
    # An item in a group of its own counts as a group of one.
    own_sizes = np.maximum(n - apart.sum(axis=2, keepdims=True), 1)
    return apart * (n / own_sizes + n / sizes[:, None])


def _from_variables(tables: Tables, blocks: list[Array]) -> Array:
    assert tables._variables is not None
    rows, widths = tables._variables[:2]
    differences = np.concatenate(blocks, axis=1).T[:, :, None] - rows[:, None]
    if tables.options.get("scale"):
        differences = ratio(differences, np.linalg.norm(centred(rows), axis=1)[:, None, None])
    return np.add.reduceat(differences**2, np.cumsum(widths) - widths)
