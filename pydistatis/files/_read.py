"""`read`: from files to checked tables."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis._options import one_of
from pydistatis.files._companions import name_list, read_labels
from pydistatis.files._many_files import existing, list_files, read_files
from pydistatis.files._study import Request, Study
from pydistatis.tables import Tables
from pydistatis.tables.labels import as_labels, choose_labels

# The constructor's options that each kind takes.
_OPTIONS = {
    "sorting": ("metric",),
    "distances": ("square", "symmetrize"),
    "covariances": ("center", "symmetrize"),
    "ranks": (),
    "napping": ("scale",),
    "blocks": ("scale",),
}
KINDS = tuple(_OPTIONS)


def read(
    path_or_paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    kind: str = "sorting",
    *,
    sheet: str | int | Iterable[str] | None = None,
    object: str | Iterable[str] | None = None,
    columns: str | Iterable[str | int] | None = None,
    skip: str | Iterable[str | int] | None = None,
    items: str | os.PathLike[str] | Iterable[Any] | None = None,
    missing: str | float | Iterable[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    table_axis: int | str | None = None,
    square: bool | None = None,
    symmetrize: bool | None = None,
    center: bool | None = None,
    metric: str | None = None,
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
    >>> import pathlib, tempfile
    >>> import pydistatis as pds
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wines.csv")
    ...     _ = path.write_text("wine;Ann;Bo\\nMerlot;dry;1\\nSyrah;dry;2\\nMuscat;sweet;2")
    ...     tables = pds.read(path, kind="sorting")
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
    files, notes = list_files(path_or_paths, labels_file)
    study, read = read_files(files, request)
    if items is not None:
        _label(study, items, labels_file)
    try:
        tables = _build(study, kind, options)
    except InputError as error:
        raise InputError(f"{read}: {error}") from None
    return replace(tables, notes=(f"Read {read}.", *study.notes, *notes, *tables.notes))


def _label(study: Study, items: Any, file: Path | None) -> None:
    tables = study.tables
    count = tables.shape[1] if hasattr(tables, "shape") else len(tables[0])
    if file is not None:
        items = read_labels(file, count)
        study.notes.append(f"The item labels are from {file.name}.")
    found = next((own for own in study.labels if own is not None), None)
    labels = choose_labels(items, found, count, "item")
    study.labels = [labels if own is None else own for own in study.labels]


def _build(study: Study, kind: str, options: dict[str, Any]) -> Tables:
    tables, items = study.tables, study.labels[0]
    names = (
        pd.RangeIndex(len(study)) if study.names is None else as_labels(study.names, "The tables")
    )
    is_aligned = study.shares_items()
    if is_aligned and isinstance(tables, list):
        for name, table in zip(names, tables, strict=True):
            if len(table) != len(tables[0]):
                raise InputError(
                    f"Table {name!r} has {len(table)} items, but table {names[0]!r} has "
                    f"{len(tables[0])}. Tables with different items need labels."
                )
    elif not is_aligned and any(own is None for own in study.labels):
        bare = [name for name, own in zip(names, study.labels, strict=True) if own is None]
        raise InputError(f"Some tables have item labels, but {listing(bare)} have none.")
    labelled = zip(names, tables, study.labels, strict=True) if not is_aligned else iter(())

    if kind in ("distances", "covariances"):
        build = Tables.from_distances if kind == "distances" else Tables.from_covariances
        if not is_aligned:
            return build({k: pd.DataFrame(x, own, own) for k, x, own in labelled}, **options)
        axis = 0 if isinstance(tables, np.ndarray) else None
        return build(tables, table_axis=axis, items=items, names=names, **options)
    if kind in ("napping", "blocks"):
        blocks = zip(names, tables, study.labels, strict=True)
        return Tables.from_blocks({k: pd.DataFrame(x, own) for k, x, own in blocks}, **options)
    if is_aligned:
        cells = np.asarray(tables).T
        frame = pd.DataFrame(cells, items, names, dtype=cells.dtype)
    else:
        frame = pd.concat({k: pd.Series(x, own) for k, x, own in labelled}, axis=1, sort=False)
    return Tables.from_sorting(frame, **options) if kind == "sorting" else Tables.from_ranks(frame)
