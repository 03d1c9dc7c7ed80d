"""Opening a file as named parts: a workbook's sheets, or the objects of R, NumPy and MATLAB."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pydistatis._errors import InputError, listing
from pydistatis.files import _limits
from pydistatis.files._grid import Grid, make_grid
from pydistatis.files._study import Request

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
OBJECT_FILES = {".rda", ".rdata", ".rds", ".npz", ".mat"}
TEXT_FILES = {".csv", ".tsv", ".txt", ".dat", ".tab", ".1d"}
SUFFIXES = WORKBOOKS | OBJECT_FILES | TEXT_FILES | {".npy"}


class Part(NamedTuple):
    """A sheet or an object; `load` gives a Grid, a DataFrame or an array."""

    name: str
    where: str
    load: Callable[[], Any]
    is_hidden: bool = False


@contextmanager
def reporting_damage(where: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn what a library raises about a broken file into an error that names the file."""
    errors += (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"Cannot read {where}: {str(error).rstrip('.')}.") from None


def open_array(path: Path, mapped: bool = True) -> Any:
    """Open a .npy file. Arrays of Python objects are refused, since they are pickles."""
    with reporting_damage(path.name):
        array = np.lib.format.open_memmap(path, mode="r")
    return array if mapped else np.array(array)


def open_parts(path: Path, request: Request) -> tuple[str, list[Part]]:
    """Return the option that chooses among a file's parts, and the parts that it chose."""
    if path.suffix.lower() in WORKBOOKS:
        request.refuse(["object", "encoding"], f"{path.name}, which is a workbook")
        option, parts = "sheet", _sheets(path, request)
    else:
        request.refuse(["sheet", "encoding"], f"{path.name}, which holds objects; use object=")
        option, parts = "object", list(_leaves(_objects(path), "", path.name))
    wanted = getattr(request, option)
    if not wanted:
        return option, [part for part in parts if not part.is_hidden] or parts
    if any(part.name == ",".join(wanted) for part in parts):
        wanted = [",".join(wanted)]
    return option, [part for name in wanted for part in _named(parts, name, option, path.name)]


def _named(parts: list[Part], name: str, option: str, where: str) -> list[Part]:
    def steps(path: str) -> str:
        return f"/{path.replace('$', '/').strip().casefold()}/"

    found = [part for part in parts if part.name == name]
    found = found or [part for part in parts if steps(name) in steps(part.name)]
    if not found and option == "sheet" and name.isdecimal() and int(name) > 0:
        found = parts[int(name) - 1 : int(name)]
    if not found:
        names = listing([part.name for part in parts], 30)
        raise InputError(f"{where} has no {option} {name!r}; it has {names or 'none'}.")
    return found


def _sheets(path: Path, request: Request) -> list[Part]:
    import python_calamine as calamine

    with reporting_damage(path.name, calamine.CalamineError), path.open("rb") as file:
        _limits.check_bytes(path.stat().st_size, _limits.MOST_WORKBOOK_BYTES, path.name)
        if zipfile.is_zipfile(path):
            _limits.check_archive(path, _limits.MOST_WORKBOOK_BYTES)
        book = calamine.CalamineWorkbook.from_filelike(file)

    def load(name: str, where: str) -> Grid:
        with reporting_damage(where, calamine.CalamineError):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            _limits.check_cells(sheet.total_height, sheet.total_width, where)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        cells = [
            cell.value if type(cell) is calamine.CellError else cell
            for cell in chain.from_iterable(rows)
        ]
        return make_grid(cells, np.array(list(map(len, rows)), dtype=int), where, request)

    parts = []
    for sheet in book.sheets_metadata:
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet:
            where = f"{path.name}, sheet {sheet.name!r}"
            hidden = sheet.visible != calamine.SheetVisibleEnum.Visible
            parts.append(Part(sheet.name, where, partial(load, sheet.name, where), hidden))
    return parts


def _objects(path: Path) -> Mapping[Any, Any]:
    suffix = path.suffix.lower()
    if suffix == ".mat":
        from pydistatis.files._matlab import read_mat

        with reporting_damage(path.name):
            return read_mat(path)
    if suffix == ".npz":
        with reporting_damage(path.name):
            _limits.check_archive(path, _limits.MOST_ARRAY_BYTES)
            with zipfile.ZipFile(path) as archive:
                return {
                    member.filename.removesuffix(".npy"): _archived(archive, member)
                    for member in archive.infolist()
                }
    from pydistatis.rvalues import read_r

    return read_r(path)


def _archived(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    with archive.open(member) as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except MemoryError:
            raise ValueError(f"{member.filename} declares more than fits in memory") from None


def _leaves(objects: Mapping[Any, Any], prefix: str, file: str) -> Iterator[Part]:
    """Yield the arrays and data frames in nested lists, named by their paths."""
    for key, value in objects.items():
        name = f"{prefix}{key + 1 if isinstance(key, int) else key}"
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{name}/", file)
        elif getattr(value, "ndim", 0):
            yield Part(name, f"{file}, object {name!r}", partial(_itself, value))


def _itself(value: Any) -> Any:
    return value
