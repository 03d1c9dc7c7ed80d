"""The files that go with a study: item labels, the tables' groups, and the vocabulary."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, on_command_line
from pydistatis.files import _rows, _text
from pydistatis.files._containers import Part, open_array, open_parts
from pydistatis.files._grid import Grid, has_fractions, spell
from pydistatis.files._many_files import existing
from pydistatis.files._names import ABOUT_ASSESSORS, VOCABULARY, is_corner, role, words_of
from pydistatis.files._one_file import Result, candidates, has_parts, only
from pydistatis.files._study import OtherContentError, Request
from pydistatis.files._table import Table, find_table, frame_table


def name_list(value: str | float | Iterable[Any] | None) -> tuple[str, ...]:
    """Take an option as a list, or as the command line gives it: names between commas."""
    if value is None:
        return ()
    if isinstance(value, str):
        return tuple(name.strip() for name in value.split(","))
    return tuple(map(spell, value)) if isinstance(value, Iterable) else (spell(value),)


def read_groups(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    object: str | None = None,
    column: str | int | None = None,
    n_tables: int | None = None,
    encoding: str | None = None,
) -> pd.Series:
    """Read each table's group, for the `groups` option of the fit and the plots.

    Parameters
    ----------
    path : str or path
        A table with a row for each assessor: its name, and one or more descriptions. A single
        column gives the groups in the order of the tables.
    sheet, object, encoding : str, optional
        As in `pydistatis.read`.
    column : str, optional
        The description to use, if there are several.
    n_tables : int, optional
        Tells whether a single column has a heading, which otherwise only its wording can.

    Returns
    -------
    pandas.Series
        The groups as text, by table name; or by position, for a single column.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis.files import read_groups
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "panel.csv")
    ...     _ = path.write_text("judge,age,level\\nAnn,41,expert\\nBo,25,novice")
    ...     read_groups(path, column="level").to_dict()
    {'Ann': 'expert', 'Bo': 'novice'}
    """
    request = Request("groups", name_list(sheet), name_list(object), encoding=encoding)

    def read(content: Any, where: str) -> pd.Series:
        if (groups := _single_column(content)) is not None:
            # A heading is a word such as 'group', which no table has for its group.
            is_named = groups[0] == column or is_corner(groups[0])
            is_extra = n_tables is not None and len(groups) == n_tables + 1
            has_heading = groups[0] not in groups[1:] and (is_named or is_extra)
            return pd.Series(groups[has_heading:], name=groups[0] if has_heading else "group")
        table = _table(content, where, request)
        key = (table.with_role("assessor") or [0])[0]
        others = [k for k in range(len(table.names)) if k != key]
        if column is not None:
            others = [table.column(str(column), "column")]
        chosen = others if len(others) == 1 else table.with_role("group")
        if len(chosen) != 1:
            how = f"{Path(path).name}:COLUMN" if on_command_line.get() else "column="
            raise InputError(
                f"{where} describes the tables in several ways: "
                f"{listing((table.names[k] for k in others), 20)}. Choose with {how}."
            )
        positions, labels = _rows.distinct(table.body, chosen[0], "group")
        return pd.Series(
            [labels[k] for k in positions],
            table.body.labels(key, "table").set_names("table"),
            name=table.names[chosen[0]] if table.has_header else "group",
        )

    return _from_one_part(existing(path), request, ABOUT_ASSESSORS, read)


def read_vocabulary(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    object: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read the words that describe the items.

    Parameters
    ----------
    path : str or path
        A table with a row for each item. An R cube of items, words and assessors is summed over
        the assessors.
    sheet, object, encoding : str, optional
        As in `pydistatis.read`. A sheet or object named like "Vocabulary" or "words" is the
        default.

    Returns
    -------
    pandas.DataFrame
        As the file has it: counts of items x words, where an empty cell is 0; or the free text
        of items x assessors, where an empty cell is "".

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis.files import read_vocabulary
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "words.csv")
    ...     _ = path.write_text("wine,dry,sweet\\nMerlot,4,\\nMuscat,1,7")
    ...     read_vocabulary(path).to_dict("list")
    {'dry': [4, 1], 'sweet': [0, 7]}
    """
    request = Request("vocabulary", name_list(sheet), name_list(object), encoding=encoding)

    def read(content: Any, where: str) -> pd.DataFrame:
        if getattr(content, "ndim", 0) == 3 and hasattr(content, "dims"):
            content = content.sum(content.dims[2]).to_pandas()
        table = _table(content, where, request)
        if not table.has_header or len(table.names) < 2:
            raise OtherContentError(f"{where} has no header that names the words or assessors.")
        key = (table.with_role("item") or [0])[0] if table.names[0] else 0
        items = table.body.labels(key, "item").set_names("item")
        table = table.without([key], None)
        _rows.check_names(table)
        body = table.body
        # Napping files keep their words beside the coordinates.
        texts = [k for k in range(len(table.names)) if not table.is_numeric(k)]
        texts = [k for k in texts if body.codes[:, k].any()]
        if texts:
            names = [table.names[k] for k in texts]
            return pd.DataFrame(body.words[body.codes[:, texts]], items, names)
        counts = np.nan_to_num(body.numbers())
        return pd.DataFrame(
            counts if has_fractions(counts) or np.isinf(counts).any() else counts.astype(int),
            items,
            table.names,
        )

    return _from_one_part(existing(path), request, VOCABULARY, read)


def read_labels(path: Path, count: int) -> list[str]:
    """Read the labels of `count` items: one a line, or the column of a table that names them."""
    request = Request("labels")

    def read(content: Any, where: str) -> list[str]:
        labels = _single_column(content)
        if labels is not None:
            columns = [labels]
        elif isinstance(content, Grid):
            grid = content.trimmed()
            columns = [grid.texts(codes) for codes in grid.codes.T]
            if len(grid.rows) == 1:
                columns = [grid.texts(grid.codes[0])]
        else:
            table = _table(content, where, request)
            columns = [
                [name, *table.body.texts(codes)]
                for name, codes in zip(table.names, table.body.codes.T, strict=True)
            ]
        if len(columns[0]) not in (count, count + 1):
            raise OtherContentError(
                f"{where} has {len(columns[0])} rows, but there are {count} items to label."
            )
        usable = [own for own in columns if len(set(own[-count:]) - {""}) == count]
        usable = [own for own in usable if not all(map(str.isdecimal, own[-count:]))] or usable
        named = [own for own in usable if {"label", "name"} & set(words_of(own[0]))]
        named = named or [own for own in usable if role(own[0]) == "item"]
        if not usable:
            raise InputError(f"{where} has no column with a different label for each item.")
        return (named or usable)[0][-count:]

    return _from_one_part(path, request, re.compile("label|item|name", re.I), read)


def _single_column(content: Any) -> list[str] | None:
    if isinstance(content, Grid):
        grid = content.trimmed()
        is_column = grid.codes.shape[1] == 1 < len(grid.rows)
        return grid.texts(grid.codes[:, 0]) if is_column else None
    is_vector = content.ndim == 1 and len(content) > 1
    return list(map(spell, content)) if is_vector else None


def _table(content: Any, where: str, request: Request) -> Table:
    if isinstance(content, Grid):
        return find_table(content, request)
    if content.ndim != 2:
        raise OtherContentError(f"{where} is not a table.")
    return frame_table(pd.DataFrame(content), where, request)


def _from_one_part(
    path: Path, request: Request, usual: re.Pattern[str], read: Callable[[Any, str], Result]
) -> Result:
    """Read the file, or its one suitable part, first among those with a `usual` name."""
    if not has_parts(path):
        request.refuse(["sheet", "object"], path.name)
        if path.suffix.lower() == ".npy":
            return read(open_array(path, mapped=False), path.name)
        data = _text.load(path)
        grid = _text.text_grid(data, path.name, request, spaces_separate=request.kind != "labels")
        if grid.widths is not None and (grid.widths[1:] == 1).any():
            # One column, whose entries have spaces in them.
            grid = _text.text_grid(data, path.name, request, spaces_separate=False)
        return read(grid, path.name)

    def read_part(part: Part) -> Result:
        return read(part.load(), part.where)

    option, parts = open_parts(path, request)
    likely = [part for part in parts if usual.search(part.name.rpartition("/")[2])]
    likely = [part for part in likely if "legend" not in part.name.lower()]
    return only(candidates(likely or parts, read_part, path.name, request.kind), path.name, option)
