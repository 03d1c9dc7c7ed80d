"""`read`: from files to checked tables."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import one_of
from pydistatis.files._companions import read_labels
from pydistatis.files._folders import existing, list_files, read_files
from pydistatis.files._request import Extract, Kind, PathLike, Request
from pydistatis.files.formats.cells import name_list
from pydistatis.tables import Tables
from pydistatis.tables.labels import all_items, as_labels, choose_labels

# The constructor's options that each kind takes.
_OPTIONS: dict[Kind, tuple[str, ...]] = {
    "sorting": ("metric",),
    "distances": ("square", "symmetrize"),
    "covariances": ("center", "symmetrize"),
    "ranks": (),
    "napping": ("scale",),
    "blocks": ("scale",),
}
KINDS = tuple(_OPTIONS)


def read(
    path_or_paths: PathLike | Iterable[PathLike],
    kind: Kind = "sorting",
    *,
    sheet: str | int | Iterable[str] | None = None,
    object: str | Iterable[str] | None = None,
    columns: str | Iterable[str | int] | None = None,
    skip: str | Iterable[str | int] | None = None,
    items: PathLike | Iterable[Hashable] | None = None,
    missing: str | float | Iterable[str] | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    table_axis: int | str | None = None,
    square: bool | None = None,
    symmetrize: bool | None = None,
    center: bool | None = None,
    metric: Literal["binary", "chi2"] | None = None,
    scale: bool | None = None,
) -> Tables:
    """Read a study from text files, workbooks, or R, NumPy or MATLAB files.

    The layout is found from the file. What is ambiguous raises an error that says where it is and
    which option settles it. Options that take several names take a list, or one string with commas.

    Parameters
    ----------
    path_or_paths : str, path or list of them
        Files, folders or patterns such as ``"scans/*.txt"``.
    kind : {"sorting", "distances", "covariances", "ranks", "napping", "blocks"}
    sheet : str, int or list, optional
        A workbook's sheets, by name or by number from 1.
    object : str or list, optional
        The objects of an R, .npz or .mat file; ``"study/sorts"`` is an entry of a list.
    columns : str or list, optional
        By name or by number from 1. One column holds a wide table's item labels. A long table
        has assessor, item, then the group, rank, X and Y, or variable and value. A list of
        pairs has table, item, item, value.
    skip : str or list, optional
        Columns to leave out.
    items : list or path, optional
        Labels for unlabelled items, or a file of them.
    missing : str or list, optional
        What marks a missing value, such as ``"-999"``. In a sort, ``""`` says that NA is a group.
    decimal : {".", ","}, optional
        The decimal mark, for a file that leaves it in doubt.
    encoding : str, optional
        A text file's encoding, if it is not UTF-8, UTF-16, Windows-1252 or Mac Roman.
    table_axis : int or str, optional
        The axis of a cube that counts the tables; or 0 for sorts or ranks with assessors in rows.
    square, symmetrize, center, metric, scale : optional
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
    given = dict(square=square, symmetrize=symmetrize, center=center, metric=metric, scale=scale)  # noqa: C408
    options = {name: value for name, value in given.items() if value is not None}
    for name in options.keys() - set(_OPTIONS[kind]):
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
        has_items=items is not None,
    )
    if isinstance(items, str) and "," in items and not os.path.exists(items):
        items = name_list(items)
    labels_file = existing(items) if isinstance(items, str | os.PathLike) else None
    paths: Any = path_or_paths
    is_list = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    paths = list(paths) if is_list else [paths]
    files, notes = list_files(paths, labels_file)
    extract, read = read_files(files, request)
    if labels_file is not None:
        items = read_labels(labels_file, extract.n_items)
        notes.insert(0, f"The item labels are from {labels_file.name}.")
    if items is not None:
        found = next((own for own in extract.labels if own is not None), None)
        labels = choose_labels(items, found, extract.n_items, "item")
        extract.labels = [labels if own is None else own for own in extract.labels]
    try:
        tables = _build(extract, kind, options)
    except InputError as error:
        raise InputError(f"{read}: {error}") from None
    folders = [Path(path).expanduser() for path in paths if Path(path).expanduser().is_dir()]
    used = tuple(path.resolve() for path in [*files, *folders, labels_file] if path is not None)
    notes = [f"Read {read}.", *extract.notes, *notes, *tables.notes]
    return replace(tables, notes=tuple(notes), paths=used)


def _build(extract: Extract, kind: Kind, options: dict[str, Any]) -> Tables:
    tables, items = extract.tables, extract.labels[0]
    names = as_labels(extract.names or range(len(extract)), "The tables")
    if isinstance(tables, list):
        all_items(extract.labels, list(map(len, tables)), names)
    is_aligned = all(own is items or own.equals(items) for own in extract.labels if own is not None)
    each = zip(names, tables, extract.labels, strict=True) if hasattr(tables, "__len__") else ()
    if kind in ("distances", "covariances"):
        build = Tables.from_distances if kind == "distances" else Tables.from_covariances
        if not is_aligned:
            return build({k: pd.DataFrame(x, own, own) for k, x, own in each}, **options)
        axis = 0 if isinstance(tables, np.ndarray) else None
        return build(tables, table_axis=axis, items=items, names=names, **options)
    if kind in ("napping", "blocks"):
        return Tables.from_blocks({k: pd.DataFrame(x, own) for k, x, own in each}, **options)
    if is_aligned:
        cells = np.asarray(tables).T
        frame = pd.DataFrame(cells, items, names, dtype=cells.dtype)
    else:
        frame = pd.concat({k: pd.Series(x, own) for k, x, own in each}, axis=1, sort=False)
    return Tables.from_sorting(frame, **options) if kind == "sorting" else Tables.from_ranks(frame)
