"""`read`: from files to checked tables."""

import os
from collections.abc import Hashable, Iterable, Iterator, Set, ValuesView
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

from pydistatis._errors import InputError, listing, option
from pydistatis._options import one_of, whole_number
from pydistatis.files._building import build
from pydistatis.files._companions import read_labels
from pydistatis.files._folders import existing, list_files, read_files
from pydistatis.files._one_file import read_object
from pydistatis.files._request import Kind, PathLike, Request
from pydistatis.files.formats.cells import name_list, spell
from pydistatis.tables import Data, Tables, Triangle
from pydistatis.tables.labels import choose_labels
from pydistatis.tables.numbers import parse_number

# The options that only some kinds take.
_OPTIONS: dict[Kind, tuple[str, ...]] = {
    "sorting": ("metric",),
    "distances": ("square", "symmetrize", "triangle"),
    "covariances": ("center", "symmetrize", "diagonal", "triangle"),
    "ranks": (),
    "napping": ("scale", "widths"),
    "blocks": ("scale", "widths"),
}
KINDS = tuple(_OPTIONS)


def read(
    path_or_paths: PathLike | Iterable[PathLike] | Data,
    kind: Kind = "sorting",
    *,
    sheet: str | int | Iterable[str] | None = None,
    object: str | Iterable[str] | None = None,
    columns: str | Iterable[str | int] | None = None,
    skip: str | Iterable[str | int] | None = None,
    drop: Hashable | Iterable[Hashable] | None = None,
    items: PathLike | Iterable[Hashable] | None = None,
    names: PathLike | Iterable[Hashable] | None = None,
    replicates: str | int | None = None,
    average: bool = False,
    widths: int | str | Iterable[int] | None = None,
    missing: str | float | Iterable[str] | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    table_axis: int | str | None = None,
    square: bool | None = None,
    symmetrize: bool | None = None,
    center: bool | None = None,
    metric: Literal["binary", "chi2"] | None = None,
    scale: bool | None = None,
    diagonal: float | None = None,
    triangle: Triangle | None = None,
    check: bool = True,
) -> Tables:
    """Read a study from text files, workbooks, R, NumPy or MATLAB files, or a data frame.

    The layout is found from the file. What is ambiguous raises an error that says where it is and
    which option settles it. Options that take several names take a list, or one string with commas.

    Parameters
    ----------
    path_or_paths : str, path, DataFrame, array, or a list of them
        Files, folders or patterns such as ``"scans/*.txt"``; or the same content in memory.
    kind : {"sorting", "distances", "covariances", "ranks", "napping", "blocks"}
    sheet : str, int or list, optional
        A workbook's sheets, by name or by number from 1.
    object : str or list, optional
        The objects of an R, .npz or .mat file; ``"study/sorts"`` is an entry of a list.
    columns : str or list, optional
        By name or by number from 1. One column holds a wide table's item labels. A long table
        has assessor and item, and then, unless the rest are attributes, the group, rank, X and Y,
        or variable and value. A list of pairs has table, item, item, value.
    skip : str or list, optional
        Columns to leave out.
    drop : label or list, optional
        Items, tables or people to leave out. ``"item:3"`` and ``"table:3"`` tell two apart.
    items, names : list or path, optional
        Labels for unlabelled items and tables, or a file of them.
    replicates : str, optional
        The column of sessions, if its name is unusual. Each session is a table of its person.
    average : bool
        Make one table of each person's sessions.
    widths : int or list, optional
        The number of columns in each block, where they stand side by side.
    missing : str or list, optional
        What marks a missing value, such as ``"-999"``. In a sort, ``""`` says that NA is a group.
    decimal : {".", ","}, optional
        The decimal mark, for a file that leaves it in doubt.
    encoding : str, optional
        A text file's encoding, if it is not UTF-8, UTF-16, Windows-1252 or Mac Roman.
    table_axis : int or str, optional
        The axis of a cube that counts the tables; or 0 for sorts or ranks with assessors in rows.
    square, symmetrize, center, metric, scale, diagonal, triangle, check : optional
        As in the `Tables` constructor of this kind.

    Returns
    -------
    Tables
        Its `notes` say what was read and what was skipped.

    Examples
    --------
    >>> import pathlib, pydistatis as pds
    >>> _ = pathlib.Path("wines.csv").write_text("wine;Ann;Bo\\nRed;dry;1\\nFino;dry;2\\nPX;fat;2")
    >>> tables = pds.read("wines.csv", kind="sorting")
    >>> tables
    Tables: 2 sorts of 3 items (0/1 distances)
    >>> tables.notes
    ('Read wines.csv.', 'Layout: a row for each item and a column for each assessor.')
    """
    kind = one_of("kind", kind, KINDS)
    given: dict[str, Any] = {"square": square, "symmetrize": symmetrize, "center": center}
    given |= {"metric": metric, "scale": scale, "diagonal": diagonal}
    for name, value in (given | {"triangle": triangle, "widths": widths}).items():
        if value is not None and name not in _OPTIONS[kind]:
            takers = [own for own in KINDS if name in _OPTIONS[own]]
            raise InputError(f"{option(name)} does not apply to {kind}, only to {listing(takers)}.")
    if isinstance(table_axis, str) and table_axis.removeprefix("-").isdecimal():
        table_axis = int(table_axis)
    request = Request(
        kind,
        sheet=name_list(sheet),
        object=name_list(object),
        columns=name_list(columns),
        skip=name_list(skip),
        missing=None if missing is None else name_list(missing),
        decimal=decimal and one_of("decimal", decimal, (".", ",")),
        encoding=encoding,
        table_axis=table_axis,
        drop=name_list(drop),
        widths=tuple(whole_number("widths", parse_number(x)) for x in name_list(widths)),
        diagonal=diagonal,
        triangle=triangle and one_of("triangle", triangle, get_args(Triangle)),
        replicates=None if replicates is None else spell(replicates),
        average=average or None,
        has_items=items is not None,
    )
    items, names = _list_or_file(items), _list_or_file(names)
    used = [own for own in (items, names) if isinstance(own, Path)]
    source: Any = [path_or_paths] if isinstance(path_or_paths, str | os.PathLike) else path_or_paths
    source = list(source) if isinstance(source, tuple | Set | ValuesView | Iterator) else source
    is_paths = isinstance(source, list) and all(isinstance(x, str | os.PathLike) for x in source)
    if not is_paths:
        (extract, read), notes = read_object(source, request), list[str]()
    else:
        files, notes = list_files(source, used)
        extract, read = read_files(files, request)
        used += files + [Path(own) for own in map(os.path.expanduser, source) if os.path.isdir(own)]
    if extract.people is None:
        request.refuse(["replicates", "average"], f"{read}, where nobody has several sessions")
    if not extract.is_condensed:
        request.refuse(["triangle"], f"{read}, which holds no condensed vectors")

    def labels(given: Any, what: str, count: int, found: Any = None) -> Any:
        if isinstance(given, Path):
            extract.notes.append(f"The {what} labels are from {given.name}.")
            given = read_labels(given, count, what)
        return choose_labels(given, found, count, what)

    if items is not None:
        found = next((own for own in extract.labels if own is not None), None)
        items = labels(items, "item", extract.n_items, found)
        extract.labels = [items if own is None else own for own in extract.labels]
    if names is not None:
        extract.names = list(labels(names, "table", len(extract)))
    options = {name: value for name, value in given.items() if value is not None}
    try:
        tables = build(extract, request, check, **options)
    except InputError as error:
        raise InputError(f"{read}: {error}" if is_paths else str(error)) from None
    notes = [f"Read {read}.", *tables.notes, *notes]
    return replace(tables, notes=tuple(notes), paths=tuple(path.resolve() for path in used))


def _list_or_file(labels: PathLike | Iterable[Hashable] | None) -> Any:
    if isinstance(labels, str) and "," in labels and not os.path.exists(labels):
        return name_list(labels)
    return existing(labels) if isinstance(labels, str | os.PathLike) else labels
