"""The files that go with a study: item labels, the tables' groups, and the vocabulary."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, on_command_line
from pydistatis.files._folders import existing
from pydistatis.files._one_file import Result, candidates, only
from pydistatis.files._request import OtherContentError, PathLike, Request
from pydistatis.files.formats.cells import Cells, Content, name_list, spell
from pydistatis.files.formats.parts import open_parts
from pydistatis.files.layouts import long, wide
from pydistatis.files.layouts.columns import Columns, check_widths, find_columns, frame_columns
from pydistatis.tables.numbers import has_fractions
from pydistatis.tables.roles import ABOUT_ASSESSORS, VOCABULARY, is_corner, role, words_of


def read_groups(
    path: PathLike,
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
    >>> _ = Path("panel.csv").write_text("judge,age,level\\nAnn,41,expert\\nBo,25,novice")
    >>> read_groups("panel.csv", column="level").to_dict()
    {'Ann': 'expert', 'Bo': 'novice'}
    """
    request = Request("groups", name_list(sheet), name_list(object), encoding=encoding)

    def read(content: Content, where: str) -> pd.Series:
        if (groups := _single_column(content)) is not None:
            # A heading is a word such as 'group', which no table has for its group.
            is_named = groups[0] == column or is_corner(groups[0])
            has_heading = groups[0] not in groups[1:] and (is_named or len(groups) - 1 == n_tables)
            return pd.Series(groups[has_heading:], name=groups[0] if has_heading else "group")
        table = _columns(content, where, request)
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
        positions, labels = long.distinct(table.body, chosen[0], "group")
        names = table.body.labels(key, "table").set_names("table")
        name = table.names[chosen[0]] if table.has_header else "group"
        return pd.Series([labels[k] for k in positions], names, name=name)

    groups = _from_one_part(file := existing(path), request, ABOUT_ASSESSORS, read)
    groups.attrs["paths"] = (str(file.resolve()),)
    return groups


def read_vocabulary(
    path: PathLike,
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
        As in `pydistatis.read`. One named like "Vocabulary" or "words" is the default.

    Returns
    -------
    pandas.DataFrame
        As the file has it: counts of items x words, where an empty cell is 0; or the free text
        of items x assessors, where an empty cell is "".

    Examples
    --------
    >>> _ = Path("words.csv").write_text("wine,dry,sweet\\nMerlot,4,\\nMuscat,1,7")
    >>> read_vocabulary("words.csv").to_dict("list")
    {'dry': [4, 1], 'sweet': [0, 7]}
    """
    request = Request("vocabulary", name_list(sheet), name_list(object), encoding=encoding)

    def read(content: Content, where: str) -> pd.DataFrame:
        if hasattr(content, "dims") and len(content.dims) == 3:
            content = content.sum(content.dims[2]).to_pandas()  # type: ignore[union-attr]
        table = _columns(content, where, request)
        if not table.has_header or len(table.names) < 2:
            raise OtherContentError(f"{where} has no header that names the words or assessors.")
        key = (table.with_role("item") or [0])[0] if table.names[0] else 0
        items = table.body.labels(key, "item").set_names("item")
        wide.check_names(table := table.without([key], None))
        body, names = table.body, pd.Index(table.names)
        # Napping files keep their words beside the coordinates.
        if texts := [k for k, own in enumerate(body.codes.T) if own.any() > table.is_numeric(k)]:
            return pd.DataFrame(list(map(body.texts, body.codes[:, texts])), items, names[texts])
        counts = np.nan_to_num(body.numbers())
        are_whole = not has_fractions(counts) and np.abs(counts).max() < 2**53
        return pd.DataFrame(counts.astype(int) if are_whole else counts, items, names)

    words = _from_one_part(file := existing(path), request, VOCABULARY, read)
    words.attrs["paths"] = (str(file.resolve()),)
    return words


def read_labels(path: Path, count: int, what: str) -> list[str]:
    """Read `count` labels: one a line, or the column of a table that names them."""
    request = Request("labels")

    def read(content: Content, where: str) -> list[str]:
        if (labels := _single_column(content)) is not None:
            columns = [labels]
        elif isinstance(content, Cells):
            codes = content.trimmed().codes
            columns = list(map(content.texts, codes if len(codes) == 1 else codes.T))
        else:
            table = _columns(content, where, request)
            cells = map(table.body.texts, table.body.codes.T)
            columns = [[name, *own] for name, own in zip(table.names, cells, strict=True)]
        if (n := len(columns[0])) not in (count, count + 1):
            raise OtherContentError(
                f"{where} has {n} rows, but there are {count} {what}s to label."
            )
        usable = [own for own in columns if len(set(own[-count:]) - {""}) == count]
        usable = [own for own in usable if not all(map(str.isdecimal, own[-count:]))] or usable
        if not usable:
            raise InputError(f"{where} has no column with a different label for each {what}.")
        named = [own for own in usable if {"label", "name"} & set(words_of(own[0]))]
        return (named or [own for own in usable if role(own[0]) == "item"] or usable)[0][-count:]

    return _from_one_part(path, request, re.compile("label|item|name", re.I), read)


def _single_column(content: Content) -> list[str] | None:
    if isinstance(content, Cells):
        codes = content.trimmed().codes
        return content.texts(codes[:, 0]) if codes.shape[1] == 1 < len(codes) else None
    return list(map(spell, content)) if getattr(content, "ndim", 0) == 1 < len(content) else None


def _columns(content: Content, where: str, request: Request) -> Columns:
    if isinstance(content, Cells):
        return check_widths(find_columns(content, request))
    if isinstance(content, dict) or content.ndim != 2:
        raise OtherContentError(f"{where} is not a table.")
    return frame_columns(pd.DataFrame(content), where, request)


def _from_one_part(
    path: Path, request: Request, usual: re.Pattern[str], read: Callable[[Content, str], Result]
) -> Result:
    """Read the file's one suitable part, first among those with a `usual` name."""
    noun, parts = open_parts(path, request)
    likely = [part for part in parts if usual.search(part.name.rpartition("/")[2])]
    likely = [part for part in likely if "legend" not in part.name.lower()]
    how = f"{path.name}:{noun.upper()}" if on_command_line.get() and usual is VOCABULARY else ""
    return only(candidates(likely or parts, read, path.name, request.kind), path.name, noun, how)
