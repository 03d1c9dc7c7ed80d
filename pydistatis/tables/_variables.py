"""From sorts, ranks and blocks to rows of variables whose cross-products are the tables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, quote
from pydistatis._options import require_memory
from pydistatis.core.linalg import Array, ratio
from pydistatis.tables._checks import check_size
from pydistatis.tables._matrices import gather
from pydistatis.tables.evidence import design_columns, in_read, refuse
from pydistatis.tables.labels import (
    all_items,
    as_labels,
    choose_labels,
    matching_order,
    named_members,
    own_labels,
    positions,
)
from pydistatis.tables.numbers import as_numbers
from pydistatis.tables.objects import familiar, with_item_labels
from pydistatis.tables.same_group import groups_from_pairs


class Variables(NamedTuple):
    """All tables' variables as rows over the items, NaN where missing; and each table's count."""

    rows: Array
    widths: Array
    items: pd.Index
    names: pd.Index
    # Each block's column labels.
    columns: tuple[pd.Index, ...] = ()

    def select(self, tables: Array, items: Array) -> "Variables":
        """Return the blocks and the items at these positions."""
        blocks = np.split(self.rows[:, items], np.cumsum(self.widths))
        rows, columns = (
            np.concatenate([blocks[k] for k in tables]),
            [self.columns[k] for k in tables],
        )
        labels = self.items[items], self.names[tables]
        return _checked(Variables(rows, self.widths[tables], *labels, tuple(columns)))


def panel_frame(frame: Any) -> pd.DataFrame:
    """Return a private items x assessors frame with checked labels."""
    if isinstance(frame := familiar(frame), np.ma.MaskedArray):
        frame = np.where(np.ma.getmaskarray(frame), np.array(None), frame.data)
    elif getattr(frame, "ndim", 0) == 3:
        source, items, names = gather(frame, "covariances")
        cube = source.read(slice(None))
        sorts, _ = groups_from_pairs(list(cube), [items] * len(cube), list(names), "the cube")
        frame = pd.DataFrame(np.transpose(sorts), items, names)
    if isinstance(frame, Mapping):
        frame = dict(zip(as_labels(frame, "The assessors"), frame.values(), strict=True))
        for name, column in frame.items():
            if isinstance(column, pd.Series):
                as_labels(column.index, f"The items of assessor {quote(name)}")
    try:
        frame = pd.DataFrame(frame, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Expected a table of items x assessors, not this {type(frame).__name__} ({error})."
        ) from None
    check_size(*frame.shape[::-1])
    frame.index = as_labels(frame.index, "The items").set_names("item")
    frame.columns = as_labels(frame.columns, "The assessors").set_names("table")
    return frame


def from_sorts(frame: pd.DataFrame, metric: str) -> Variables:
    """Make one indicator row for each group, scaled to give the metric's squared distances."""
    n, count = frame.shape
    cells = frame.to_numpy(dtype=None if frame.dtypes.nunique() == 1 else object)
    codes, labels = pd.factorize(cells.T.ravel())
    blank = [isinstance(label, str) and not label.strip() for label in labels]
    seen = ~np.array([*blank, True])[codes]
    table, item = np.divmod(np.flatnonzero(seen), n)
    group, keys = pd.factorize(table * len(labels) + codes[seen])
    widths = np.bincount(keys // max(len(labels), 1), minlength=count)
    _check_not_empty(widths, frame.columns)

    require_memory(16 * len(keys) * n, f"Sorting {n:,} items into {len(keys):,} groups in all")
    rows = np.zeros((len(keys), n))
    sorted_items, sizes = np.bincount(table)[table], np.bincount(group)[group]
    rows[group, item] = np.sqrt(group_heights(metric, sorted_items, sizes))
    if not seen.all():
        rows[np.repeat(~seen.reshape(count, n), widths, axis=0)] = np.nan
    return Variables(rows, widths, frame.index, frame.columns)


def group_heights(metric: str, n_items: Array | int, sizes: Array) -> Array:
    """Return each group's share of the squared distance between its items and any other's."""
    return np.full(sizes.shape, 0.5) if metric == "binary" else n_items / sizes


def from_ranks(frame: pd.DataFrame) -> Variables:
    """Make one row for each assessor."""
    rows = np.array(as_numbers(frame, "The table of ranks").T, dtype=float, order="C")
    return _checked(Variables(rows, np.ones(len(rows), int), frame.index, frame.columns))


def block_members(blocks: Any) -> tuple[pd.Index | None, list[Any]]:
    """Split blocks into their names, if any, and one items x variables table each."""
    if isinstance(blocks := familiar(blocks), pd.DataFrame) and blocks.columns.nlevels > 1:
        first = blocks.columns.get_level_values(0)
        blocks = {name: blocks.loc[:, first == name] for name in first.unique()}
    elif getattr(blocks, "ndim", 3) != 3:
        raise InputError(
            "Expected a dict or list with one items x variables table for each assessor, or a "
            "DataFrame with (assessor, variable) columns. For one block, pass [block]; for any "
            "other frame, use pydistatis.read(frame, 'blocks')."
        )
    names, members = named_members(blocks)
    return names, list(map(with_item_labels, members))


def from_blocks(blocks: Any) -> Variables:
    """Make one row for each variable of each block, with the blocks aligned by item."""
    found, members = block_members(blocks)
    names = choose_labels(None, found, len(members), "table")
    check_size(len(members), 2)
    labels, arrays = zip(*map(block_values, members, names), strict=True)
    found = all_items(labels, [len(array) for array in arrays], names)
    items = choose_labels(None, found, len(arrays[0]), "item")
    check_size(len(members), len(items))

    widths = np.array([array.shape[1] for array in arrays])
    _check_not_empty(widths, names)
    rows = np.full((widths.sum(), len(items)), np.nan)
    for own, array, end in zip(labels, arrays, np.cumsum(widths), strict=True):
        places = None if found is None else positions(items, own)
        rows[end - array.shape[1] : end, slice(None) if places is None else places] = array.T
    columns = tuple(map(_columns, members, arrays))
    return _checked(Variables(rows, widths, items, names, columns))


def without_design(variables: Variables) -> tuple[Variables, list[str]]:
    """Leave out the codes and serving orders among variables that all blocks share, and say so."""
    rows, widths, _, _, (names, *others) = variables
    if not others or names.dtype.kind != "O" or not all(map(names.equals, others)):
        return variables, []
    cube = rows.reshape(len(widths), len(names), -1)
    sure, doubtful = design_columns(cube.mT, list(names))
    for k, what in doubtful.items():
        advice = in_read("skip", names[[k]])
        refuse(
            f"The column {quote(names[k])} seems to hold {what}. To leave it out, pass {advice}."
        )
    kept = variables._replace(
        rows=np.delete(cube, list(sure), axis=1).reshape(-1, rows.shape[1]),
        widths=widths - len(sure),
        columns=(names.delete(list(sure)),) * len(widths),
    )
    return kept, [f"Skipped the column {quote(names[k])}: it holds {x}." for k, x in sure.items()]


def block_values(member: Any, name: Any) -> tuple[pd.Index | None, Array]:
    """Return one block's item labels, if any, and its items x variables array."""
    values = as_numbers(member, f"Table {quote(name)}")
    if values.ndim not in (1, 2):
        raise InputError(
            f"Table {quote(name)} is not items x variables: its shape is {values.shape}."
        )
    labels = None
    if isinstance(member, pd.DataFrame | pd.Series):
        labels = own_labels(member.index, f"The items of table {quote(name)}")
    return labels, values[:, None] if values.ndim == 1 else values


def _columns(member: Any, values: Array) -> pd.Index:
    return member.columns if isinstance(member, pd.DataFrame) else pd.RangeIndex(values.shape[1])


def new_blocks(
    data: Any, names: pd.Index, columns: Sequence[pd.Index]
) -> tuple[list[Array], pd.Index]:
    """Return each table's new items x columns array, aligned by label, and the new items."""
    found, members = block_members(data)
    order = matching_order(
        names, choose_labels(None, found, len(members), "table"), "The new items' tables"
    )
    blocks, labels = [], None
    for k, name, wanted in zip(order, names, columns, strict=True):
        own, values = block_values(members[k], name)
        own = choose_labels(None, own, len(values), "item")
        labels = own if labels is None else labels
        rows = matching_order(labels, own, f"The rows of table {quote(name)}")
        given = _columns(members[k], values)
        places = matching_order(wanted, given, f"The columns of table {quote(name)}")
        blocks.append(values[np.ix_(rows, places)])
    return blocks, labels


def _checked(variables: Variables) -> Variables:
    """Refuse infinite cells, and drop the variables that have no value at all."""
    rows, widths, items, names, columns = variables
    if np.isfinite(rows).all():
        return variables
    table = np.repeat(np.arange(len(widths)), widths)
    for row, item in np.argwhere(np.isinf(rows))[:1]:
        raise InputError(
            f"Table {quote(names[table[row]])} has an infinite value, {rows[row, item]}, "
            f"for item {quote(items[item])}."
        )
    used = np.asarray(~np.isnan(rows).all(axis=1))
    columns = tuple(own[used[table == k]] for k, own in enumerate(columns))
    widths = np.bincount(table[used], minlength=len(widths))
    _check_not_empty(widths, names)
    return Variables(rows[used], widths, items, names, columns)


def _check_not_empty(widths: Array, names: pd.Index) -> None:
    if not widths.all():
        empty = names[widths == 0]
        raise InputError(f"Table {listing(empty)} has no values; pass {in_read('drop', empty)}.")


def centred(rows: Array, scale: bool = False) -> Array:
    """Return the rows with mean zero, and with length one on request. NaN stays NaN."""
    # Subtracting one of its own values first makes a constant row exactly zero.
    rows = rows - np.fmax.reduce(rows, axis=1, keepdims=True)
    means = rows.mean(axis=1, keepdims=True)
    rows -= np.nanmean(rows, axis=1, keepdims=True) if np.isnan(means).any() else means
    if scale:
        rows = ratio(rows, np.fmax.reduce(np.abs(rows), axis=1, keepdims=True))
        # Scaled by the mean square, so that a variable with gaps is not stretched.
        rows = ratio(rows, np.sqrt(rows.shape[1] * np.nanmean(rows**2, axis=1, keepdims=True)))
    return rows


def distance_cube(rows: Array, widths: Array) -> Array:
    """Return each table's squared distances, scaled up from the variables that both items have."""
    n = rows.shape[1]
    require_memory(16 * len(widths) * n * n, f"An incomplete study of {n:,} items")
    cube = np.full((len(widths), n, n), np.nan)
    present, values = ~np.isnan(rows), np.nan_to_num(rows)
    for table, end, width in zip(cube, np.cumsum(widths), widths, strict=True):
        seen = np.flatnonzero(present[end - width : end].any(axis=0))
        mask, own = present[end - width : end, seen] * 1.0, values[end - width : end, seen]
        halves = (own**2).T @ mask - own.T @ own
        shared = mask.T @ mask
        table[seen[:, None], seen] = (halves + halves.T) * width / np.where(shared, shared, np.nan)
    return cube


def from_napping(data: Any, shape: str, n_variables: int, n_assessors: int | None) -> Variables:
    """Make one row for each coordinate of each assessor, from a flat or a long table."""
    if isinstance(data := familiar(data), np.ma.MaskedArray):
        data = as_numbers(data, "The table of coordinates")
    frame = pd.DataFrame(data)
    if shape == "flat":
        frame = with_item_labels(frame)
        if frame.shape[1] % n_variables:
            raise InputError(
                f"The {frame.shape[1]} columns do not divide into blocks of {n_variables}."
            )
        if frame.columns.nlevels > 1:
            return from_blocks(frame)
        starts = range(0, frame.shape[1], n_variables)
        check_size(len(starts), len(frame))
        rows = np.array(as_numbers(frame, "The table of coordinates").T, dtype=float, order="C")
        return _checked(
            Variables(
                rows,
                np.full(len(starts), n_variables),
                as_labels(frame.index, "The items").set_names("item"),
                pd.Index([f"J{k + 1}" for k in range(len(starts))], name="table"),
                tuple(frame.columns[i : i + n_variables] for i in starts),
            )
        )
    if frame.index.nlevels == 2:
        by_assessor = frame.groupby(level=0, sort=False, dropna=False)
        return from_blocks({name: rows.droplevel(0) for name, rows in by_assessor})
    if n_assessors is None or len(frame) % n_assessors:
        raise InputError(
            f"Long data needs an (assessor, item) index, or an n_assessors that divides its "
            f"{len(frame)} rows; got {n_assessors}."
        )
    n = len(frame) // n_assessors
    # Labels that repeat name the items; labels that do not only number the rows.
    source = frame if frame.index.has_duplicates else frame.to_numpy()
    return from_blocks({f"J{k + 1}": source[k * n : (k + 1) * n] for k in range(n_assessors)})
