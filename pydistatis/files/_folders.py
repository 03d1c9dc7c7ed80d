"""Lists and folders of files, and keeping a large folder of matrices out of memory."""

import errno
import glob
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._progress import progress
from pydistatis.core.linalg import Array
from pydistatis.core.storage.sources import ArraySource, SequenceSource, Source
from pydistatis.files._names import is_side_material
from pydistatis.files._one_file import read_file
from pydistatis.files._request import Extract, PathLike, Request, counted, join, skipped
from pydistatis.files.formats.parts import SUFFIXES
from pydistatis.tables.labels import all_items, positions

# A folder whose matrices take more than this stays on disk.
MOST_BYTES_HELD = 2**27


def existing(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file; got a {type(path).__name__}.")
    if not (path := Path(path).expanduser()).exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return path


def list_files(given: Iterable[PathLike], labels: Path | None) -> tuple[list[Path], list[str]]:
    """Return the files that paths, folders and patterns stand for, and notes on those left out."""
    files, aside = [], []
    for entry in given:
        is_pattern = isinstance(entry, str | os.PathLike) and not os.path.exists(entry)
        if is_pattern and (matches := glob.glob(os.path.expanduser(entry))):
            files += sorted(map(Path, matches), key=_natural)
        elif (path := existing(entry)).is_dir():
            inside = sorted(path.iterdir(), key=_natural)
            inside = [file for file in inside if file.name[0] not in ".~" and file.is_file()]
            readable = [file for file in inside if file.suffix.lower() in SUFFIXES]
            readable = [file for file in readable if not (labels and file.samefile(labels))]
            kept = [file for file in readable if not is_side_material(file.stem, is_file=True)]
            # If most names look like side material, they only share a word.
            kept = kept if 2 * len(kept) >= len(readable) else readable
            if not kept:
                raise InputError(f"The folder {path.resolve().name!r} has no file to read.")
            files += kept
            aside += [file.name for file in sorted(set(inside) - set(kept), key=_natural)]
        else:
            files.append(path)
    if not files:
        raise InputError("There are no files to read.")
    return files, skipped("file", aside)


def _natural(path: Path) -> tuple[list[int | str], str]:
    """Order 2 before 10."""
    pieces = re.split(r"(\d+)", str(path).casefold())
    return [int(piece) if k % 2 else piece for k, piece in enumerate(pieces)], str(path)


def _table_names(files: list[Path]) -> list[str]:
    """Name tables by their files, with as much of the path as tells them apart."""
    files = [Path(os.path.abspath(file)) for file in files]
    shared = os.path.commonpath(files)
    for form in ("{0.stem}", "{0.name}", "{0.parent.name}/{0.stem}", "{1}"):
        names = pd.Index([form.format(file, file.relative_to(shared).as_posix()) for file in files])
        if names.is_unique:
            return list(names)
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
        matrices = _FileMatrices([file.absolute() for file in files], request, first.n_items)
        source: Source = SequenceSource(matrices, first.n_items, first.arrays()[0].dtype)
        items = None
    else:
        source, items = _spooled(files, names, request)
    notes = [*first.notes, "The matrices stay on disk, and are loaded a few at a time."]
    return Extract(source, [items] * len(files), names, notes), read


def _each(files: list[Path], request: Request) -> Iterator[Extract]:
    with progress("Reading files", len(files)) as advance:
        for file in files:
            yield read_file(file, request)[0]
            advance(1)


def _matrix(extract: Extract, file: Path) -> Array:
    if len(extract) > 1:
        raise InputError(f"{file.name} has {len(extract)} matrices, but the first file has one.")
    return np.array(extract.arrays()[0])


@dataclass
class _FileMatrices(Sequence[Array]):
    """One matrix for each .npy file, loaded when it is asked for."""

    files: list[Path]
    request: Request
    n_items: int

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, k: Any) -> Any:
        file, first = self.files[k], self.files[0].name
        matrix = _matrix(read_file(file, self.request)[0], file)
        if (n := len(matrix)) != self.n_items:
            raise InputError(f"{file.name} has {n} items, but {first} has {self.n_items}.")
        return matrix


def _spooled(files: list[Path], names: list[str], request: Request) -> tuple[Source, Any]:
    """Parse each file once, for the fit's many passes, into a nameless temporary file."""
    labels, sizes = [], []
    with tempfile.TemporaryFile() as spool:
        for file, extract in zip(files, _each(files, request), strict=True):
            spool.write(np.ascontiguousarray(_matrix(extract, file), dtype=float).data)
            labels.append(extract.labels[0])
            sizes.append(extract.n_items)
        items = all_items(labels, sizes, pd.Index(names))
        n = sizes[0] if items is None else len(items)
        cube = np.memmap(spool, float, "r+", shape=(len(files), n, n))
    # Aligned tables are no smaller, so moving the last one first overwrites none that is to come.
    starts = np.cumsum(np.square(sizes)) - np.square(sizes)
    for k in reversed(range(len(files) if items is not None else 0)):
        if (places := positions(items, labels[k])) is not None or starts[k] != k * n * n:
            own = np.array(cube.reshape(-1)[starts[k] :][: sizes[k] ** 2]).reshape(sizes[k], -1)
            cube[k] = np.nan
            cube[k][... if places is None else np.ix_(places, places)] = own
    return ArraySource(cube), items
