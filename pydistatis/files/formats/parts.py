"""Opening a file as named parts: a workbook's sheets, or the objects of R, NumPy and MATLAB."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis.core.linalg import Array
from pydistatis.files._request import Request
from pydistatis.files.formats import limits
from pydistatis.files.formats.cells import Cells, make_cells
from pydistatis.files.formats.text import read_text

# An array may be xarray's, with labels.
Content: TypeAlias = Cells | pd.DataFrame | Array

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
OBJECT_FILES = {".rda", ".rdata", ".rds", ".npz", ".mat"}
SUFFIXES = WORKBOOKS | OBJECT_FILES | {".npy", ".csv", ".tsv", ".txt", ".dat", ".tab", ".1d"}


class Part(NamedTuple):
    """A sheet, an object or a whole file; `where` names it in messages."""

    name: str
    where: str
    load: Callable[[], Content]
    is_hidden: bool = False


def open_parts(path: Path, request: Request) -> tuple[str, list[Part]]:
    """Return the option that chooses among a file's parts, and the parts that it chose."""
    if (suffix := path.suffix.lower()) in WORKBOOKS:
        request.refuse(["object", "encoding"], f"{path.name}, which is a workbook")
        noun, parts = "sheet", _sheets(path, request)
    elif suffix in OBJECT_FILES:
        request.refuse(["sheet", "encoding"], f"{path.name}, which holds objects")
        noun, parts = "object", list(_leaves(_objects(path), "", path.name))
    else:
        request.refuse(["sheet", "object", *["encoding"] * (suffix == ".npy")], path.name)
        load = partial(_mapped, path) if suffix == ".npy" else partial(read_text, path, request)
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
        return np.lib.format.open_memmap(path, mode="r")


def _sheets(path: Path, request: Request) -> list[Part]:
    import python_calamine as calamine

    with _library_reading(path.name, calamine.CalamineError), path.open("rb") as file:
        limits.check_packed(path, limits.MOST_WORKBOOK_BYTES)
        book = calamine.CalamineWorkbook.from_filelike(file)

    def load(name: str, where: str) -> Cells:
        with _library_reading(where, calamine.CalamineError):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        limits.check_cells(sheet.total_height, sheet.total_width, where)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows = [[x.value if type(x) is calamine.CellError else x for x in row] for row in rows]
        return make_cells(np.array(rows, dtype=object, ndmin=2), where, request)

    parts = []
    for sheet in book.sheets_metadata:
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet:
            where = f"{path.name}, sheet {sheet.name!r}"
            hidden = sheet.visible != calamine.SheetVisibleEnum.Visible
            parts.append(Part(sheet.name, where, partial(load, sheet.name, where), hidden))
    return parts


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


def _leaves(objects: Mapping[Any, Any], prefix: str, file: str) -> Iterator[Part]:
    """Yield the arrays and data frames in nested lists, named by their paths."""
    for key, value in objects.items():
        name = f"{prefix}{key + 1 if isinstance(key, int) else key}"
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{name}/", file)
        elif getattr(value, "ndim", 0):
            yield Part(name, f"{file}, object {name!r}", partial(objects.__getitem__, key))
