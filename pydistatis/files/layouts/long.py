"""Tables with a row for each assessor and item, and perhaps for each session."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import Request
from pydistatis.files.formats.cells import Cells
from pydistatis.files.layouts.columns import Columns
from pydistatis.tables.evidence import crossed_columns
from pydistatis.tables.labels import label_key
from pydistatis.tables.roles import role

_FINAL_ZEROS = re.compile(r"\.(?<=.\.)0*$")


class Owners(NamedTuple):
    """Each row's table; the tables' names; their people, if they are sessions; the columns used."""

    of_row: Array
    names: list[str]
    people: list[str] | None
    columns: list[int]


def long_columns(table: Columns, request: Request) -> tuple[int, int, list[int]] | None:
    """Return a long table's assessor column, item column and the others; None if it is wide."""
    if len(request.columns) == 1 or (request.table_axis is not None and not request.columns):
        return None
    if request.columns:
        request.refuse(["table_axis"], "a long table")
        assessor, item, *rest = map(table.column, request.columns)
        others = [k for k in range(len(table.names)) if k not in (assessor, item)]
        return assessor, item, rest or others
    assessors, items = table.with_role("assessor"), table.with_role("item")
    unnamed = table.with_role(None)
    if len(unnamed) == 1 and table.names[unnamed[0]] and table.with_role("group", "value", "x"):
        assessors, items = assessors or unnamed, items or unnamed
    if not assessors or not items or assessors == items or len(table.names) < 3:
        return None
    # Scores may be named Wine, and each glass may have a sample code. The items come again for each
    # assessor, and the two together tell the most rows apart.
    if len(items) > 1:
        items = [k for k in items if 2 * table.keys(k).max() < len(table.body.rows)] or items
    pairs = [(assessor, item) for assessor in assessors for item in items]
    counts = [len(pd.unique(table.keys(*pair))) for pair in pairs] if len(pairs) > 1 else [0]
    best = [pair for pair, count in zip(pairs, counts, strict=True) if count == max(counts)]
    assessors, items = (_labels_among(table, set(own)) for own in zip(*best, strict=True))
    assessor, item = table.one_of(assessors, "assessors"), table.one_of(items, "items")
    head = table.body.codes[:1000]
    counts = [len(pd.unique(head[:, k])) for k in (assessor, item)]
    if counts[0] == len(head) and table.is_unique(assessor):
        return None
    if counts[1] == len(head) and counts[0] > 1 and table.is_unique(item):
        return None
    return assessor, item, [k for k in range(len(table.names)) if k not in assessors + items]


def _labels_among(table: Columns, columns: set[int]) -> list[int]:
    """Keep the column most like labels, and those that split the rows as it does."""
    first, *others = sorted(columns, key=table.is_numeric) if len(columns) > 1 else columns
    return [first, *(k for k in others if table.is_alias(k, first) or not table.is_numeric(k))]


def refuse_unnamed_long(table: Columns, request: Request, is_likely: bool) -> None:
    """Refuse what looks like a long table whose columns have unknown names."""
    if table.is_bare or len(table.names) < 3 or request.columns or request.table_axis is not None:
        return
    codes = table.body.codes
    # Wide tables of few columns are not told from long ones by a first column that repeats.
    repeats = not table.is_numeric(0) and 1 < len(pd.unique(codes[:, 0])) <= len(codes) / 2
    if crossed := crossed_columns(codes[:, : 3 if len(table.names) > 7 and not repeats else 8]):
        assessor, item = (table.names[k] for k in crossed)
        if role(assessor) == "item" or role(item) == "assessor":
            assessor, item = item, assessor
        given = option("columns", f"{assessor},{item}")
        advice = f"If {assessor!r} names the assessors and {item!r} the items, pass {given}"
    elif repeats and (is_likely or request.kind != "sorting"):
        advice = f"Name the assessors' column, then the items', in {option('columns')}"
    else:
        return
    raise InputError(
        f"{table.where} seems to have a row for each assessor and item, but the names "
        f"{listing(table.names)} do not say which column is which. {advice}."
    )


def session_columns(table: Columns, request: Request) -> list[int]:
    """Return the column that was named as that of the sessions, or those with a usual name."""
    if request.replicates is not None:
        return [table.column(request.replicates, "replicates")]
    given = list(map(table.column, request.columns))
    return [k for k in table.with_role("session") if k not in given]


def owners(table: Columns, request: Request, assessor: int, cell: Array, used: list[int]) -> Owners:
    """Give each row its table. `cell` is its place there, from 0, which the `used` columns tell."""
    body, size = table.body, int(cell.max()) + 1
    person, people = distinct(body, assessor, "assessor")
    keys = person * size + cell
    if request.replicates is None and not _has_repeats(keys):
        return Owners(person, people, None, [assessor])

    def levels(column: int) -> int:
        return len(pd.unique(body.codes[:, column]))

    def separates(column: int) -> bool:
        return not _has_repeats(pd.factorize(keys)[0] * len(body.values) + body.codes[:, column])

    named = sorted(session_columns(table, request), key=lambda k: (not separates(k), levels(k)))[:1]
    turn = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    if named:
        session, sessions = distinct(body, named[0], "session")
    elif request.average:
        session, sessions = turn, [str(k + 1) for k in range(turn.max() + 1)]
    else:
        spare = [k for k in range(len(table.names)) if levels(k) == turn.max() + 1 and separates(k)]
        advice = option("replicates", table.names[spare[0]]) if spare else option("average", True)
        advice = f" If these are replicates, pass {advice}." * bool(spare or turn.mean() > 0.2)
        refuse_repeats(body, keys, [assessor, *used], advice)
    of_row, pairs = pd.factorize(person * len(sessions) + session)
    refuse_repeats(body, of_row * size + cell, [assessor, *named, *used])
    both = [(people[k // len(sessions)], sessions[k % len(sessions)]) for k in pairs]
    return Owners(of_row, list(map("-".join, both)), [own[0] for own in both], [assessor, *named])


def _has_repeats(keys: Array) -> bool:
    is_dense = keys.max() < 8 * len(keys)
    return bool(np.bincount(keys).max() > 1) if is_dense else not pd.Index(keys).is_unique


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
    plain = [_FINAL_ZEROS.sub("", label_key(word)) for word in body.texts(used)]
    if len(set(plain)) == len(plain):
        return
    keys = pd.factorize(np.array(plain, dtype=object))[0][own]
    keys = keys if scopes is None else scopes * len(plain) + keys
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    if (differs := codes != codes[firsts[which]]).any():
        second = int(differs.argmax())
        first = int(firsts[which[second]])
        raise InputError(
            f"{body.place(*place(second))}: the {what} {body.word(codes[second])!r} is spelled "
            f"{body.word(codes[first])!r} in row {body.rows[place(first)[0]]}. "
            "Spell them alike, or give them clearly different names."
        )


def refuse_repeats(body: Cells, keys: Array, columns: list[int], advice: str = "") -> None:
    """Refuse two rows of a long table that give the same cell."""
    if _has_repeats(keys):
        again = int(pd.Index(keys).duplicated().argmax())
        raise InputError(
            f"{body.place(again)} repeats {listing(body.texts(body.codes[again, columns]))} from "
            f"row {body.rows[(keys == keys[again]).argmax()]}.{advice}"
        )
