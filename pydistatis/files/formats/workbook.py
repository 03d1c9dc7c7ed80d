"""Workbooks: each sheet's cells, with merged ones filled in."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import python_calamine as calamine

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.files.formats import limits

DAMAGE = (calamine.CalamineError, ElementTree.ParseError)
# The library holds every cell of the rectangle around a sheet's values, in 32 bytes each.
_MOST_SPARSE_CELLS = 1_000_000


class Workbook:
    """An open .xlsx, .xlsm, .xlsb, .xls or .ods file."""

    def __init__(self, path: Path) -> None:
        limits.check_packed(path, limits.MOST_WORKBOOK_BYTES)
        self.path, self.is_ods = path, path.suffix.lower() == ".ods"
        if self.is_ods:
            _refuse_far_rows(path)
        with path.open("rb") as file:
            self.book = calamine.CalamineWorkbook.from_filelike(file)

    def sheets(self) -> Iterator[tuple[str, bool]]:
        """Yield each worksheet's name, and whether it is hidden."""
        for sheet in self.book.sheets_metadata:
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                yield sheet.name, sheet.visible != calamine.SheetVisibleEnum.Visible

    def cells(self, name: str, where: str) -> Array:
        _refuse_far_cell(self.path, name, where)
        sheet = self.book.get_sheet_by_name(name, load_merged_cells=not self.is_ods)
        limits.check_cells(sheet.total_height, sheet.total_width, where)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows = [[x.value if type(x) is calamine.CellError else x for x in row] for row in rows]
        cells = np.array(rows, dtype=object, ndmin=2)
        for (top, left), (bottom, right) in () if self.is_ods else sheet.merged_cell_ranges:
            merged = cells[top : bottom + 1, left : right + 1]
            # A title, a footnote or a heading over several columns stays one cell.
            is_in_table = left > (sheet.start or (0, 0))[1] and right < cells.shape[1]
            is_in_table = is_in_table and (cells[:top, left : right + 1] != "").any(axis=0).all()
            merged[:, : None if is_in_table else 1] = merged[:1, :1]
        return cells


def _refuse_far_cell(path: Path, name: str, where: str) -> None:
    """Look at an .xlsx sheet's cell addresses before the library makes room for them."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if (member := _sheet_member(archive, name)) is None:
            return
        with archive.open(member) as file:
            start = file.read(2048)
            stated = re.findall(rb'dimension ref="\w+:([A-Z]+)(\d+)"', start)
            if stated and _span(stated) <= _MOST_SPARSE_CELLS:
                return
            used = re.findall(rb'c r="([A-Z]+)(\d+)"[^>/]*>', start + file.read())
    if used and _span(used) > max(_MOST_SPARSE_CELLS, 20 * len(used)):
        far = max(used, key=lambda cell: max(int(cell[1]), 64 * _column(cell[0])))
        raise InputError(f"{where} has a stray cell, {b''.join(far).decode()}; delete it.")


def _sheet_member(archive: zipfile.ZipFile, name: str) -> str | None:
    members, index = archive.namelist(), ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not set(index) <= set(members):
        return None
    book, links = (ElementTree.fromstring(archive.read(member)) for member in index)
    sheets = [x.attrib for x in book.iterfind(".//{*}sheet") if x.get("name") == name]
    ids = [value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")]
    ends = tuple(link.get("Target", "").lstrip("/") for link in links if link.get("Id") in ids)
    return next((member for member in members if member.endswith(ends)), None)


def _span(addresses: list[tuple[bytes, bytes]]) -> int:
    letters, rows = zip(*addresses, strict=True)
    return max(map(_column, set(letters))) * max(map(int, set(rows)))


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters)))


def _refuse_far_rows(path: Path) -> None:
    """An .ods file reaches a far cell by repeating an empty row, and is loaded whole."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    for sheet in content.split(b"</table:table>"):
        used = sheet.rpartition(b"office:value-type")[0]
        if (gap := sum(map(int, re.findall(rb'rows-repeated="(\d+)"', used)))) > 50_000:
            raise InputError(f"{path.name} has a stray cell below {gap:,} empty rows; delete it.")
