"""How large an input may be. Files of one .npy array are mapped, and have no limit."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from pydistatis._errors import InputError
from pydistatis._options import require_memory

MOST_TEXT_BYTES = 2**30
MOST_WORKBOOK_BYTES = 2**30
MOST_ARRAY_BYTES = 2**32
MOST_CELLS = 50_000_000
MOST_ENTRIES = 1_000_000
MOST_NESTING = 32


def check_bytes(n_bytes: int, most: int, where: str) -> None:
    if n_bytes > most:
        raise InputError(
            f"{where} holds more than {most >> 30} GiB, the limit for its format. "
            "Save large studies as .npy, or as one file for each table."
        )
    require_memory(2 * n_bytes, f"Reading {where}")


def check_cells(n_rows: int, n_columns: int, where: str) -> None:
    if n_rows * n_columns > MOST_CELLS:
        raise InputError(
            f"{where} spans {n_rows:,} rows and {n_columns:,} columns; "
            f"the limit is {MOST_CELLS:,} cells."
        )


def check_packed(path: Path, most: int) -> None:
    """Refuse a file of more than `most` bytes, once unpacked, and one that understates its size."""
    check_bytes(size := path.stat().st_size, most, path.name)
    if is_zipfile(path):
        with ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()), most, path.name)
            # Deflate shrinks by about 1,000 at best, so a small archive cannot hide an excess.
            if 1100 * size > most and (damaged := archive.testzip()):
                raise BadZipFile(f"its part {damaged!r} is damaged")
