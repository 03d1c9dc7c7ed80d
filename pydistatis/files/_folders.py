"""Lists and folders of files, and keeping a large folder of matrices out of memory."""

import errno
import glob
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._progress import progress
from pydistatis.core.linalg import Array
from pydistatis.core.storage.sources import OnDemand, SequenceSource, Source
from pydistatis.files._one_file import read_file
from pydistatis.files._request import Extract, PathLike, Request, counted, join, skipped
from pydistatis.files.formats.parts import SUFFIXES
from pydistatis.tables.roles import is_side_material
from pydistatis.tables.streaming import spooled

# A folder whose matrices take more than this stays on disk.
MOST_BYTES_HELD = 2**27


def existing(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file; got a {type(path).__name__}.")
    # A file's own name may start with a tilde.
    if not (path := Path(path if os.path.exists(path) else os.path.expanduser(path))).exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return path


def list_files(given: Iterable[PathLike], labels: list[Path]) -> tuple[list[Path], list[str]]:
    """Return the files that paths, folders and patterns stand for, and notes on those left out."""
    files, aside = [], []
    for entry in given:
        if not os.path.exists(entry) and (matches := glob.glob(os.path.expanduser(entry))):
            files += sorted(map(Path, matches), key=_natural)
        elif (path := existing(entry)).is_dir():
            inside = sorted(path.iterdir(), key=_natural)
            inside = [file for file in inside if file.name[0] not in ".~" and file.is_file()]
            readable = [file for file in inside if _unzipped(file).suffix.lower() in SUFFIXES]
            readable = [file for file in readable if not any(map(file.samefile, labels))]
            kept = [file for file in readable if not is_side_material(file.stem, is_file=True)]
            # If most names look like side material, they only share a word.
            kept = kept if 2 * len(kept) >= len(readable) else readable
            if not kept:
                raise InputError(f"The folder {path.resolve().name!r} has no file to read.")
            files += kept
            aside += [file.name for file in sorted(set(inside) - set(kept), key=_natural)]
        else:
            files.append(path)
    # A pattern, or the shell, also finds the lock file that Office keeps beside an open one.
    files = [file for file in files if not file.name.startswith("~$")]
    if not files:
        raise InputError("There are no files to read.")
    return files, skipped("file", aside)


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _natural(path: Path) -> tuple[list[int | str], str]:
    """Order 2 before 10."""
    pieces = re.split(r"(\d+)", str(path).casefold())
    return [int(piece) if k % 2 else piece for k, piece in enumerate(pieces)], str(path)


def _table_names(files: list[Path]) -> list[str]:
    """Name tables by their files, with as much of the path as tells them apart."""
    files = [_unzipped(Path(os.path.abspath(file))) for file in files]
    shared = os.path.commonpath(files)
    for form in ("{0.stem}", "{0.name}", "{0.parent.name}/{0.stem}", "{1}"):
        names = pd.Index([form.format(file, file.relative_to(shared).as_posix()) for file in files])
        if names.is_unique:
            # macOS may store an accent apart from its letter.
            return [unicodedata.normalize("NFC", name) for name in names]
    raise InputError(f"The file {files[names.duplicated().argmax()].name} is given twice.")


def read_files(files: list[Path], request: Request) -> tuple[Extract, str]:
    """Return the tables that the files hold together, and what was read in words."""
    if len(files) == 1:
        return read_file(files[0], request)
    request, names = replace(request, among_several=True), _table_names(files)
    read = f"{counted(len(files), 'file')} ({listing((file.name for file in files), 3)})"
    first = read_file(files[0], request)[0]
    is_large = len(files) * 8 * first.n_items**2 > MOST_BYTES_HELD
    if not (request.wants_matrices and len(first) == 1 and is_large):
        # A mapped table is copied, since each map keeps its file open.
        each = (replace(x, tables=list(map(np.array, x.arrays()))) for x in _each(files, request))
        return join(list(each), names), read
    if all(file.suffix.lower() == ".npy" for file in files):
        load = partial(_load, [file.absolute() for file in files], request, n := first.n_items)
        source: Source = SequenceSource(OnDemand(load, len(files)), n, first.arrays()[0].dtype)
        items = None
    else:
        parsed = zip(_each(files, request), files, strict=True)
        source, items = spooled(((_matrix(x, y), x.labels[0]) for x, y in parsed), pd.Index(names))
    notes = [*first.notes, "The matrices stay on disk, and are loaded a few at a time."]
    labels = [items] * len(files)
    return Extract(source, labels, names, notes, is_condensed=first.is_condensed), read


def _each(files: list[Path], request: Request) -> Iterator[Extract]:
    with progress("Reading files", len(files)) as advance:
        for file in files:
            yield read_file(file, request)[0]
            advance(1)


def _matrix(extract: Extract, file: Path) -> Array:
    if len(extract) > 1:
        raise InputError(f"{file.name} has {len(extract)} matrices, but the first file has one.")
    return np.array(extract.arrays()[0])


def _load(files: list[Path], request: Request, n: int, k: int) -> Array:
    if len(matrix := _matrix(read_file(files[k], request)[0], files[k])) != n:
        raise InputError(f"{files[k].name} has {len(matrix)} items, but {files[0].name} has {n}.")
    return matrix
