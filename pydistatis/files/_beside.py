"""Files that describe the items, and the sheets beside a study that an option could use."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis.files._companions import _columns, _from_one_part, _single_column, read_vocabulary
from pydistatis.files._folders import existing
from pydistatis.files._request import OtherContentError, PathLike, Request
from pydistatis.files.formats.cells import Content, name_list
from pydistatis.files.formats.parts import OBJECT_FILES, WORKBOOKS, open_parts
from pydistatis.files.layouts.columns import Columns
from pydistatis.tables import Tables
from pydistatis.tables.roles import VOCABULARY

_ABOUT_ITEMS = re.compile(r"item|product|sample|object|stimul|region", re.I)
# Larger files are not opened a second time just for a hint.
_MOST_BYTES = 2**21
# A number with more values than this is a covariate, and not a grouping.
_MOST_CODES, _MOST_GROUPS = 5, 12


def read_variables(path: PathLike, items: pd.Index, *, part: str | None = None) -> pd.DataFrame:
    """Read numbers that describe the items, such as liking or chemistry.

    Parameters
    ----------
    path : str or path
        A table with a column that names the items. Other rows, and columns of text, are left out.
    items : pandas.Index
        The study's items. If they have no labels, the rows are taken in order.
    part : str, optional
        The sheet or object, if several would do.

    Returns
    -------
    pandas.DataFrame of shape (items, variables)
        With NaN for an empty cell.

    Examples
    --------
    >>> _ = Path("lab.csv").write_text("wine,sugar,origin\\nMuscat,9.5,FR\\nMerlot,1.5,CL")
    >>> read_variables("lab.csv", pd.Index(["Merlot", "Muscat"])).to_dict("list")
    {'sugar': [1.5, 9.5]}
    """
    request = _request(file := existing(path), "variables", part)

    def read(content: Content, where: str) -> pd.DataFrame:
        table, rows = _about(_columns(content, where, request), items)
        texts = [k for k in range(len(table.names)) if not table.is_numeric(k)]
        if not (table := table.without(texts, None)).names:
            raise OtherContentError(f"{where} has no column of numbers.")
        return pd.DataFrame(table.body.numbers()[rows], items, table.names)

    variables = _from_one_part(file, request, _ABOUT_ITEMS, read)
    variables.attrs["paths"] = (str(file.resolve()),)
    return variables


def read_item_groups(
    path: PathLike, items: pd.Index, *, column: str | None = None, part: str | None = None
) -> pd.Series:
    """Read each item's group, for the `item_groups` option of the maps and the report.

    Parameters
    ----------
    path, items, part
        As in `read_variables`. A single column gives the groups in the order of the items.
    column : str, optional
        The description to use, if there are several.

    Returns
    -------
    pandas.Series

    Examples
    --------
    >>> _ = Path("wines.csv").write_text("wine,colour\\nMuscat,white\\nMerlot,red")
    >>> read_item_groups("wines.csv", pd.Index(["Merlot", "Muscat"])).tolist()
    ['red', 'white']
    """
    request = _request(file := existing(path), "item groups", part)

    def read(content: Content, where: str) -> pd.Series:
        if (groups := _single_column(content)) is not None:
            has_heading = len(groups) == len(items) + 1 and groups[0] not in groups[1:]
            if len(groups) - has_heading != len(items):
                raise OtherContentError(
                    f"{where} has {len(groups)} rows, but there are {len(items)} items."
                )
            groups = groups[has_heading:]
        else:
            table, rows = _about(_columns(content, where, request), items)
            if column is None and len(table.names) != 1:
                raise InputError(
                    f"{where} describes the items in several ways: {listing(table.names, 20)}. "
                    f"Choose one, as in {file.name}:COLUMN."
                )
            chosen = 0 if column is None else table.column(column, "item_groups")
            groups = table.body.texts(table.body.codes[rows, chosen])
        if blank := [item for item, group in zip(items, groups, strict=True) if not group]:
            raise InputError(f"{where} gives no group for the item {listing(blank)}.")
        return pd.Series(groups, items, name="item_group")

    groups = _from_one_part(file, request, _ABOUT_ITEMS, read)
    groups.attrs["paths"] = (str(file.resolve()),)
    return groups


def part_option(path: PathLike, part: str | None) -> dict[str, str]:
    """Return the option that chooses a part of this kind of file; none for a text file.

    Parameters
    ----------
    path : str or path
    part : str or None

    Returns
    -------
    dict

    Examples
    --------
    >>> part_option("panel.xlsx", "Judges"), part_option("panel.rda", "judges")
    ({'sheet': 'Judges'}, {'object': 'judges'})
    """
    suffix = Path(path).suffix.lower()
    if part is None or suffix not in {*WORKBOOKS, *OBJECT_FILES}:
        return {}
    return {"sheet" if suffix in WORKBOOKS else "object": part}


def _request(path: Path, what: Literal["variables", "item groups"], part: str | None) -> Request:
    if "object" in part_option(path, part):
        return Request(what, object=name_list(part))
    return Request(what, name_list(part))


def _about(table: Columns, labels: pd.Index) -> tuple[Columns, list[int]]:
    """Return the columns beside the one that holds these labels, and each label's row."""
    wanted, fewest = list(map(str, labels)), list(map(str, labels))
    if labels.dtype.kind == "i" and list(labels) == list(range(len(table.body.codes))):
        keys = [k for k in range(len(table.names)) if table.is_unique(k)][: len(table.names) > 1]
        return table.without([k for k in keys if k == 0], None), list(labels)
    for key, codes in enumerate(table.body.codes.T):
        own = table.body.texts(codes)
        rows = {label: row for row, label in enumerate(own)}
        if not (absent := [label for label in wanted if label not in rows]):
            if repeated := [x for row, x in enumerate(own) if rows[x] != row and x in wanted]:
                raise OtherContentError(
                    f"{table.where} has several rows for {listing(dict.fromkeys(repeated))}."
                )
            return table.without([key], None), [rows[label] for label in wanted]
        fewest = min(fewest, absent, key=len)
    raise OtherContentError(f"{table.where} has no row for {listing(fewest)}.")


class SidePart(NamedTuple):
    """A sheet or object beside a study: what it could be used as, and by which columns."""

    path: Path
    part: str
    use: Literal["groups", "covariates", "vocabulary"]
    columns: list[str]


def side_parts(tables: Tables) -> list[SidePart]:
    """Find the sheets or objects of a study's file that describe its assessors or hold words.

    Parameters
    ----------
    tables : Tables
        As `pydistatis.read` returned them.

    Returns
    -------
    list of SidePart

    Examples
    --------
    >>> import pydistatis as pds
    >>> side_parts(pds.datasets.load_beers())
    []
    """
    path, found = next(iter(tables.paths), Path()), list[SidePart]()
    if path.suffix.lower() not in {*WORKBOOKS, *OBJECT_FILES} or path.stat().st_size > _MOST_BYTES:
        return found
    people = tables.names if tables.clusters is None else pd.Index(tables.clusters.unique())
    parts = open_parts(path, request := Request("groups"))[1]
    for part in parts if len(parts) > 1 else ():
        # A part that cannot be used is simply no hint.
        with suppress(InputError):
            if VOCABULARY.search(part.name):
                words = read_vocabulary(path, **part_option(path, part.name))
                if set(map(str, words.index)) == set(map(str, tables.items)):
                    found.append(SidePart(path, part.name, "vocabulary", []))
            elif part.n_axes == 2:
                table, rows = _about(_columns(part.load(), part.where, request), people)
                found += [SidePart(path, part.name, *use) for use in _uses(table, rows).items()]
    return found


def _uses(table: Columns, rows: list[int]) -> dict[Literal["groups", "covariates"], list[str]]:
    uses: dict[Literal["groups", "covariates"], list[str]] = {}
    for k, name in enumerate(table.names):
        codes = table.body.codes[rows, k]
        if not codes.all() or (count := len(set(codes))) < 2:
            continue
        if table.is_numeric(k) and count > _MOST_CODES:
            uses.setdefault("covariates", []).append(name)
        elif count <= min(_MOST_GROUPS, len(rows) // 2):
            uses.setdefault("groups", []).append(name)
    return uses
