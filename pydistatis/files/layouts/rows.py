"""Tables with a row for each item (wide), or for each assessor and item (long)."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis.core.linalg import Array
from pydistatis.files._names import is_corner, role
from pydistatis.files._request import Request
from pydistatis.files.formats.cells import Cells, has_fractions
from pydistatis.files.layouts.columns import Columns
from pydistatis.tables.labels import label_key


def split_wide(table: Columns, request: Request) -> tuple[pd.Index | None, Columns]:
    """Return a wide table's item labels, if it has any, and its columns of data."""
    column = _label_column(table, request)
    labels = None
    if column is not None:
        labels = table.body.labels(column, "item")
        table = table.without([column], None)
    if not request.columns or len(table.names) > 1:
        table = table.without(table.with_role("summary", "remark", "item"))
    empty = table.body.absent[table.body.codes].all(axis=0)
    if not empty.all():
        table = table.without(np.flatnonzero(empty).tolist(), ", with no values")
    if not table.names or empty.all():
        raise InputError(f"{table.where} has item labels, but no values.")
    return labels, table


def check_names(table: Columns) -> None:
    """Refuse a column of data that has no name, or the name of another."""
    seen: dict[str, int] = {}
    for name, number in zip(table.names, table.body.columns, strict=True):
        start, skip = f"{table.where}, column {number}", option("skip", str(number))
        if not name:
            raise InputError(f"{start} has values but no name. Name it, or pass {skip}.")
        if seen.setdefault(name, number) != number:
            raise InputError(f"{start} has the same name, {name!r}, as column {seen[name]}.")


def _label_column(table: Columns, request: Request) -> int | None:
    if request.columns:
        return table.column(request.columns[0])
    names, body = table.names, table.body
    if table.is_bare:
        return None
    if named := table.with_role("item"):
        return table.one_of(named, "items")
    if table.has_header and (not names[0] or is_corner(names[0])):
        return None if role(names[0]) in ("x", "y", "value", "group") else 0
    if len(names) == 1:
        return None
    first, rest = body.codes[:, 0], body.codes[:, 1:]
    for column, others in (0, rest), (len(names) - 1, body.codes[:, :-1]):
        own = body.codes[:, column]
        is_own_words = not table.is_numeric(column) and np.isin(own, others).mean() < 0.5
        # A few repeats are typing errors in the labels; many make it an assessor's groups.
        is_varied = len(pd.unique(own)) > (0.6 * len(own) if column == 0 else len(own) - 1)
        is_assessor = table.has_header and _is_one_of_a_series(names, column)
        if is_own_words and is_varied and not is_assessor:
            return column
    if request.has_items or (table.has_header and _is_one_of_a_series(names, 0)):
        return None
    if len(pd.unique(first)) < len(first):
        _refuse_long(table, request)
        return None
    numbers = body.values[first]
    if has_fractions(numbers):
        return None
    if np.fmin.reduce(numbers) > 2 * np.fmax.reduce(body.values[rest], None, initial=0):
        return 0
    raise InputError(
        f"In {table.where}, the first column, {names[0]!r}, could hold item labels or data. For "
        f"labels, pass {option('columns', names[0])}; if not, add some or pass {option('items')}."
    )


def _is_one_of_a_series(names: list[str], column: int) -> bool:
    """Tell whether a column is numbered like another, as J1 is like J2."""
    stems = [re.split(r"\d", name)[0] if re.search(r"\d", name) else None for name in names]
    return stems[column] is not None and stems.count(stems[column]) > 1


def _refuse_long(table: Columns, request: Request) -> None:
    """Refuse what looks like a long table whose columns have unknown names."""
    codes = table.body.codes
    keys = codes[:, 0] * len(table.body.words) + codes[:, 1]
    counts = [len(pd.unique(column)) for column in (codes[:, 0], codes[:, 1], keys)]
    if 2 < len(table.names) < 8 and 1.5 * max(counts[:2]) <= counts[2] == len(codes):
        last = {"sorting": "GROUP", "ranks": "RANK", "napping": "X,Y"}.get(
            request.kind, "VARIABLE,VALUE"
        )
        raise InputError(
            f"{table.where} seems to have a row for each assessor and item, but the names "
            f"{listing(table.names)} do not say which column is which. "
            f"Name them in this order: {option('columns', 'ASSESSOR,ITEM,' + last)}."
        )


def long_columns(table: Columns, request: Request) -> tuple[int, int, list[int]] | None:
    """Return a long table's assessor column, item column and the others; None if it is wide."""
    if len(request.columns) == 2:
        raise InputError(
            f"{option('columns')} takes the name of the item labels; or those of the assessor, "
            f"item and the values. Got {listing(request.columns)}."
        )
    if request.columns:
        if len(request.columns) == 1:
            return None
        assessor, item, *rest = map(table.column, request.columns)
        return assessor, item, rest
    assessors, items = table.with_role("assessor"), table.with_role("item")
    unnamed = table.with_role(None)
    if len(unnamed) == 1 and table.names[unnamed[0]] and table.with_role("group", "value", "x"):
        assessors, items = assessors or unnamed, items or unnamed
    if not assessors or not items or assessors == items or len(table.names) < 3:
        return None
    assessor = table.one_of(assessors, "assessors")
    rest = [k for k in range(len(table.names)) if k not in assessors + items]
    return assessor, table.one_of(items, "items"), rest


def long_note(table: Columns, used: list[int], layout: str = "a long table") -> list[str]:
    """Return a long table's notes, with the columns that were read and those that were not."""
    others = [k for k in range(len(table.names)) if k not in used]
    read = listing((table.names[k] for k in used), 12)
    return [f"Layout: {layout}, in the columns {read}.", *table.without(others).notes]


def distinct(body: Cells, column: int, what: str) -> tuple[Array, list[str]]:
    """Return each row's position among a column's labels, and those labels."""
    positions, codes = pd.factorize(body.keys(column, what))
    labels = body.texts(codes)
    refuse_lookalikes(body, what, codes, lambda k: (int((positions == k).argmax()), column))
    return positions, labels


def refuse_lookalikes(
    body: Cells,
    what: str,
    codes: Array,
    place: Callable[[int], tuple[int, int]],
    scopes: Array | None = None,
) -> None:
    """Refuse labels of one scope that differ only by case, spacing, or a final . or .0"""
    own, used = pd.factorize(codes)
    plain = [re.sub(r"(?<=.)\.0*$", "", label_key(word)) for word in body.texts(used)]
    if len(set(plain)) == len(plain):
        return
    keys = pd.factorize(np.array(plain, dtype=object))[0][own]
    _, firsts, which = np.unique(
        keys if scopes is None else scopes * len(plain) + keys,
        return_index=True,
        return_inverse=True,
    )
    if (differs := codes != codes[firsts[which]]).any():
        second = int(differs.argmax())
        first = int(firsts[which[second]])
        raise InputError(
            f"{body.place(*place(second))}: the {what} {body.words[codes[second]]!r} is spelled "
            f"{body.words[codes[first]]!r} in row {body.rows[place(first)[0]]}. "
            "Spell them alike, or give them clearly different names."
        )


def refuse_repeats(body: Cells, keys: Array, columns: list[int]) -> None:
    """Refuse two rows of a long table that give the same cell."""
    if not (index := pd.Index(keys)).is_unique:
        again = int(index.duplicated().argmax())
        raise InputError(
            f"{body.place(again)} repeats {listing(body.texts(body.codes[again, columns]))} from "
            f"row {body.rows[(keys == keys[again]).argmax()]}. If these are replicates, "
            "give each its own assessor name."
        )
