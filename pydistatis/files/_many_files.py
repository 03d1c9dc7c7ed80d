"""Lists and folders of files, and keeping a large folder of matrices out of memory."""

import errno
import glob
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._progress import progress
from pydistatis.core.linalg import Array
from pydistatis.core.storage.sources import SequenceSource
from pydistatis.files._containers import SUFFIXES, open_array
from pydistatis.files._names import is_side_material
from pydistatis.files._one_file import read_file
from pydistatis.files._study import Request, Study, counted, join, skipped
from pydistatis.files._triangles import completed
from pydistatis.tables.labels import all_items, positions

# A folder whose matrices take more than this stays on disk.
MOST_BYTES_HELD = 2**27


def existing(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file; got a {type(path).__name__}.")
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return path


def list_files(given: Any, labels: Path | None) -> tuple[list[Path], list[str]]:
    """Return the files that paths, folders and patterns stand for, and notes on those left out."""
    is_one = isinstance(given, str | bytes | os.PathLike) or not hasattr(given, "__iter__")
    files, aside = [], []
    for entry in [given] if is_one or hasattr(given, "shape") else given:
        is_pattern = isinstance(entry, str | os.PathLike) and not os.path.exists(entry)
        if is_pattern and (matches := glob.glob(os.path.expanduser(entry))):
            files += sorted(map(Path, matches), key=_natural)
        elif (path := existing(entry)).is_dir():
            inside = sorted(path.iterdir(), key=_natural)
            inside = [file for file in inside if file.name[0] not in ".~" and file.is_file()]
            readable = [file for file in inside if file.suffix.lower() in SUFFIXES]
            if labels is not None:
                readable = [file for file in readable if not file.samefile(labels)]
            kept = [file for file in readable if not _is_aside(file)]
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


def _is_aside(file: Path) -> bool:
    return is_side_material(file.stem) or file.stem.lower() in ("participants", "groups")


def _natural(path: Path) -> list[Any]:
    """Order 2 before 10."""
    pieces = re.split(r"(\d+)", str(path).casefold())
    return [[int(piece) if k % 2 else piece for k, piece in enumerate(pieces)], str(path)]


def _table_names(files: list[Path]) -> list[str]:
    """Name tables by their files, with as much of the path as tells them apart."""
    for name in (
        lambda f: f.stem,
        lambda f: f.name,
        lambda f: f"{f.absolute().parent.name}/{f.stem}",
    ):
        if len(set(names := list(map(name, files)))) == len(files):
            return names
    paths = pd.Index([os.path.abspath(file) for file in files])
    if not paths.is_unique:
        raise InputError(f"The file {files[paths.duplicated().argmax()].name} is given twice.")
    shared = os.path.commonpath(list(paths))
    return [Path(path).relative_to(shared).as_posix() for path in paths]


def read_files(files: list[Path], request: Request) -> tuple[Study, str]:
    """Return the study that the files make together, and what was read in words."""
    if len(files) == 1:
        return read_file(files[0], request)
    request, names = replace(request, among_several=True), _table_names(files)
    read = f"{counted(len(files), 'file')} ({listing((file.name for file in files), 3)})"
    first = read_file(files[0], request)[0]
    is_large = len(files) * 8 * np.size(first.tables[0]) > MOST_BYTES_HELD
    if request.wants_matrices and len(first) == 1 and is_large:
        return _on_disk(files, names, first, request), read
    studies = [_held(first)]
    with progress("Reading files", len(files) - 1) as advance:
        for file in files[1:]:
            studies.append(_held(read_file(file, request)[0]))
            advance(1)
    return join(studies, names), read


def _held(study: Study) -> Study:
    """Copy mapped tables, since each map keeps its file open."""
    if study.tables[0].flags.writeable:
        return study
    return replace(study, tables=[np.array(table) for table in study.tables])


def _on_disk(files: list[Path], names: list[str], first: Study, request: Request) -> Study:
    matrices = FileMatrices(files, request, len(first.tables[0]))
    items = None
    if any(file.suffix.lower() != ".npy" for file in files):
        items = matrices.parse(pd.Index(names))
    source = SequenceSource(matrices, matrices.n_items, first.tables[0].dtype)
    notes = [*first.notes, "The matrices stay on disk, and are loaded a few at a time."]
    return Study(source, [items] * len(files), names, notes)


class FileMatrices(Sequence[Array]):
    """One matrix for each file, loaded when it is asked for."""

    def __init__(self, files: list[Path], request: Request, n_items: int) -> None:
        self.files = [file.absolute() for file in files]
        self.request, self.n_items = request, n_items
        self._items: pd.Index | None = None
        self._labels: list[pd.Index | None] = [None] * len(files)
        self._spool: _Spool | None = None

    def parse(self, names: pd.Index) -> pd.Index | None:
        """Parse each file once, for the fit's many passes; return all the items."""
        spool, sizes = _Spool(), []
        with progress("Reading files", len(self)) as advance:
            for k in range(len(self)):
                matrix, own = self._load(k)
                previous = self._labels[k - 1]
                is_same = own is not None and previous is not None and own.equals(previous)
                self._labels[k] = previous if is_same else own
                spool.append(matrix)
                sizes.append(len(matrix))
                advance(1)
        self._spool, self._items = spool, all_items(self._labels, sizes, names)
        self.n_items = sizes[0] if self._items is None else len(self._items)
        return self._items

    def _load(self, k: int) -> tuple[Array, pd.Index | None]:
        file = self.files[k]
        if file.suffix.lower() == ".npy":
            array = open_array(file, mapped=False)
            if array.shape == (self.n_items, self.n_items) and array.dtype.kind in "fiub":
                return completed(array, self.request, file.name)[0], None
        study = read_file(file, self.request)[0]
        if len(study) > 1:
            raise InputError(f"{file.name} has {len(study)} matrices, but the first file has one.")
        return study.tables[0], study.labels[0]

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, k: Any) -> Any:
        matrix = self._load(k)[0] if self._spool is None else self._spool.load(k)
        n = self.n_items
        places = None if self._items is None else positions(self._items, self._labels[k])
        if places is not None:
            matrix, own = np.full((n, n), np.nan), matrix
            matrix[places[:, None], places] = own
        if len(matrix) != n:
            raise InputError(
                f"{self.files[k].name} has {len(matrix)} items, but {self.files[0].name} has {n}."
            )
        return matrix

    def __getstate__(self) -> dict[str, Any]:
        # The temporary file ends with this process; a copy reads the user's files again.
        return {**self.__dict__, "_spool": None}


class _Spool:
    """Parsed matrices in a nameless temporary file, which goes when they do."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: list[tuple[int, int]] = []
        self._lock = threading.Lock()

    def append(self, matrix: Array) -> None:
        self._places.append((self._file.tell(), len(matrix)))
        self._file.write(np.ascontiguousarray(matrix, dtype=float).data)

    def load(self, k: int) -> Array:
        start, n = self._places[k]
        matrix = np.empty((n, n))
        with self._lock:
            self._file.seek(start)
            self._file.readinto(matrix.data)
        return matrix
