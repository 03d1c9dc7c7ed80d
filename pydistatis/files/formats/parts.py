"""Opening a file as named parts: a workbook's sheets, or the objects of R, NumPy and MATLAB."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pydistatis._errors import InputError, listing
from pydistatis.core.linalg import Array
from pydistatis.files._request import OtherContentError, Request
from pydistatis.files.formats import limits
from pydistatis.files.formats.cells import Cells, Content, make_cells
from pydistatis.files.formats.text import read_text

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
OBJECT_FILES = {".rda", ".rdata", ".rds", ".npz", ".mat"}
_TEXT_FILES = {".csv", ".tsv", ".txt", ".dat", ".tab", ".1d", ".dist", ".dst", ".phy", ".phylip"}
SUFFIXES = WORKBOOKS | OBJECT_FILES | _TEXT_FILES | {".npy", ".mldist", ".dm"}
_MOST_BYTES_COPIED = 2**25


class Part(NamedTuple):
    """A sheet, an object or a whole file; `where` names it in messages."""

    name: str
    where: str
    load: Callable[[], Content]
    is_hidden: bool = False
    n_axes: int = 2


def open_parts(path: Path, request: Request) -> tuple[str, list[Part]]:
    """Return the option that chooses among a file's parts, and the parts that it chose."""
    if (suffix := path.suffix.lower()) in WORKBOOKS:
        request.refuse(["object", "encoding"], f"{path.name}, which is a workbook")
        noun, parts = "sheet", _sheets(path, request)
    elif suffix in OBJECT_FILES:
        request.refuse(["sheet", "encoding"], f"{path.name}, which holds objects")
        noun, parts = "object", list(leaves(_objects(path), "", path.name))
    else:
        request.refuse(["sheet", "object", *["encoding"] * (suffix == ".npy")], path.name)
        load = partial(_mapped, path) if suffix == ".npy" else partial(_text, path, request)
        noun, parts = "object", [Part("", path.name, load)]
    if not (wanted := getattr(request, noun)):
        return noun, [part for part in parts if not part.is_hidden] or parts
    if any(part.name == ",".join(wanted) for part in parts):
        wanted = [",".join(wanted)]
    return noun, [part for name in wanted for part in _named(parts, name, noun, path.name)]


def _named(parts: list[Part], name: str, noun: str, where: str) -> list[Part]:
    def steps(path: str) -> str:
        return f"/{path.replace('$', '/').strip().casefold()}/"

    found = [part for part in parts if part.name == name]
    found = found or [part for part in parts if steps(name) in steps(part.name)]
    if not found and noun == "sheet" and name.isdecimal() and int(name) > 0:
        found = parts[int(name) - 1 : int(name)]
    if not found:
        names = listing([part.name for part in parts], 30)
        raise InputError(f"{where} has no {noun} {name!r}; it has {names or 'none'}.")
    return found


@contextmanager
def _library_reading(where: str, *errors: type[Exception]) -> Iterator[None]:
    """Add the file's name to what a library says is wrong with it."""
    errors += (zipfile.BadZipFile, zlib.error)
    try:
        yield
    except errors as error:
        raise InputError(f"Cannot read {where}: {str(error).rstrip('.')}.") from None


def _mapped(path: Path) -> Array:
    """Open a .npy file. Arrays of Python objects are refused, since they are pickles."""
    with _library_reading(path.name, ValueError, EOFError):
        array = np.lib.format.open_memmap(path, mode="r")
    # While a map lives, Windows will not replace its file, and elsewhere it changes with the file.
    return array if array.nbytes > _MOST_BYTES_COPIED else np.array(array)


def _text(path: Path, request: Request) -> Content:
    with _library_reading(path.name, gzip.BadGzipFile, EOFError):
        return read_text(path, request)


def _sheets(path: Path, request: Request) -> list[Part]:
    from pydistatis.files.formats.workbook import DAMAGE, Workbook

    with _library_reading(path.name, *DAMAGE):
        book = Workbook(path)

    def load(name: str, where: str) -> Cells:
        with _library_reading(where, *DAMAGE):
            cells = book.cells(name, where)
        return make_cells([cells], where, request)

    places = [(name, f"{path.name}, sheet {name!r}", hidden) for name, hidden in book.sheets()]
    return [Part(name, where, partial(load, name, where), hidden) for name, where, hidden in places]


def _objects(path: Path) -> Mapping[Any, Any]:
    if path.suffix.lower() == ".mat":
        from pydistatis.files.formats.matlab import DAMAGE, read_mat

        with _library_reading(path.name, *DAMAGE):
            return read_mat(path)
    if path.suffix.lower() == ".npz":
        with _library_reading(path.name):
            limits.check_packed(path, limits.MOST_ARRAY_BYTES)
        errors = ValueError, EOFError, MemoryError
        with _library_reading(path.name, *errors), path.open("rb") as file:
            return dict(np.lib.npyio.NpzFile(file))
    from pydistatis.rvalues import read_r

    return read_r(path)


def leaves(objects: Mapping[Any, Any], prefix: str, file: str) -> Iterator[Part]:
    """Yield the entries of nested lists, named by their paths."""
    for key, value in objects.items():
        name = f"{prefix}{key + 1 if isinstance(key, int) else key}"
        if isinstance(value, Mapping) and value:
            yield from leaves(value, f"{name}/", file)
        else:
            where, n_axes = f"{file}, object {name!r}", getattr(value, "ndim", 0)
            yield Part(name, where, partial(_as_data, value, where), False, n_axes)


def _as_data(value: Any, where: str) -> Content:
    if getattr(value, "ndim", 0):
        return value
    if problem := getattr(value, "problem", None):
        raise InputError(f"Cannot read {where}: {problem}.")
    raise OtherContentError(f"{where} is neither a table nor an array.")
