"""Which tables and items `Tables.select` and `Tables.drop` leave."""

import numpy as np
import pandas as pd

from pydistatis._errors import listing
from pydistatis.core.linalg import Array
from pydistatis.tables._checks import check_size
from pydistatis.tables._storing import Stored
from pydistatis.tables.labels import Selection, selected


def remaining(
    stored: Stored, tables: Selection | None, items: Selection | None, keep: bool
) -> tuple[Array, Array, list[str]]:
    """Return the positions of the tables and items that stay, and notes on any that fell empty."""
    rows = _places(stored.names, tables, "table", keep)
    columns = _places(stored.items, items, "item", keep)
    check_size(len(rows), len(columns))
    notes, seen = [], stored.storage.seen[np.ix_(rows, columns)]
    has_pair = seen.sum(axis=1) > 1
    if (tables is None or not keep) and not has_pair.all():
        notes.append(f"Left out table {listing(stored.names[rows[~has_pair]])}: no pair is left.")
        rows = rows[has_pair]
    if (items is None or not keep) and not (used := seen[has_pair].any(axis=0)).all():
        notes.append(f"Left out item {listing(stored.items[columns[~used]])}: no table has it.")
        columns = columns[used]
    check_size(len(rows), len(columns))
    return rows, columns, notes


def _places(labels: pd.Index, chosen: Selection | None, what: str, keep: bool) -> Array:
    every = np.arange(len(labels))
    if chosen is None:
        return every
    found = selected(labels, chosen, what)
    return found if keep else np.delete(every, found)
