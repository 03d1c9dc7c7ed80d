"""Tables with a row for each item: which column holds the labels, and which hold data."""

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, option
from pydistatis.files._request import Request
from pydistatis.files.layouts.columns import Columns
from pydistatis.files.layouts.long import refuse_unnamed_long
from pydistatis.tables.numbers import has_fractions
from pydistatis.tables.roles import is_code_name, is_corner, is_one_of_a_series, role


def split_wide(table: Columns, request: Request) -> tuple[pd.Index | None, Columns]:
    """Return a wide table's item labels, if it has any, and its columns of data."""
    request.refuse(["replicates", "average"], f"{table.where}, which has a row for each item")
    labels, column = None, label_column(table, request)
    if column is None or not table.is_unique(column):
        refuse_unnamed_long(table, request, is_likely=column is not None)
    if column is not None:
        labels = table.body.labels(column, "item")
        table = table.without([column], None).emptied(labels.isin(request.drop))
    aliases = [k for k in table.with_role("item") if _names_items(table, k)]
    table = table.without(aliases + table.with_role("remark") * (len(table.names) > 1))
    return labels, with_values(table.without_totals())


def with_values(table: Columns) -> Columns:
    """Drop the columns that are empty."""
    if (empty := table.body.absent[table.body.codes].all(axis=0)).all():
        raise InputError(f"{table.where} has labels, but no values.")
    return table.without(np.flatnonzero(empty).tolist(), ", with no values")


def check_names(table: Columns) -> None:
    """Refuse a column of data that has no name, or the name of another."""
    seen: dict[str, int] = {}
    for name, number in zip(table.names, table.body.columns.tolist(), strict=True):
        start, skip = f"{table.where}, column {number}", option("skip", str(number))
        if not name:
            raise InputError(f"{start} has values but no name. Name it, or pass {skip}.")
        if seen.setdefault(name, number) != number:
            raise InputError(f"{start} has the same name, {name!r}, as column {seen[name]}.")


def _names_items(table: Columns, column: int) -> bool:
    """Tell a column of labels or codes from scores that are merely named Wine."""
    values, name = table.body.values[table.body.codes[:, column]], table.names[column]
    is_code = is_code_name(name) or (np.fmin.reduce(values) > 99 and not has_fractions(values))
    return table.is_unique(column) and (is_code or not table.is_numeric(column))


def label_column(table: Columns, request: Request) -> int | None:
    """Find the column that labels the rows, if there is one."""
    if request.columns:
        return table.column(request.columns[0])
    names, body = table.names, table.body
    if table.is_bare:
        return None
    is_named = table.has_header and is_corner(names[0])
    named = [k for k in table.with_role("item") if _names_items(table, k)]
    if named and not (is_named and table.is_unique(0) and not table.is_numeric(0)):
        return table.one_of(named, "items")
    if is_named and (role(names[0]) not in ("x", "y", "value", "group") or not table.is_numeric(0)):
        return 0 if table.is_unique(0) or role(names[0]) != "group" else None
    for column in (0, len(names) - 1) if len(names) > 1 else ():
        own, others = body.codes[:, column], np.delete(body.codes, column, axis=1)
        # A few repeats are typing errors in the labels; many make it an assessor's groups.
        is_varied = len(pd.unique(own)) > (0.6 * len(own) if column == 0 else len(own) - 1)
        is_assessor = table.has_header and is_one_of_a_series(names, column)
        is_words = is_varied and not is_assessor and not table.is_numeric(column)
        if is_words and np.isin(own, others).mean() < 0.5:
            return column
    numbers, rest = body.values[body.codes[:, 0]], body.values[body.codes[:, 1:]]
    is_data = request.has_items or len(names) == 1
    is_data |= table.has_header and is_one_of_a_series(names, 0)
    if is_data or not table.is_unique(0) or has_fractions(numbers):
        return None
    if np.fmin.reduce(numbers) > 2 * np.fmax.reduce(rest, None, initial=0):
        return 0
    raise InputError(
        f"In {table.where}, the first column, {names[0]!r}, could hold item labels or data. For "
        f"labels, pass {option('columns', names[0])}; if not, add some or pass {option('items')}."
    )
