"""Delimited text: its separator and its cells."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from ftfy import guess_bytes

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import Request
from pydistatis.files.formats.cells import Cells, make_cells
from pydistatis.files.formats.limits import MOST_TEXT_BYTES, check_bytes, check_cells


class _FileBytes(bytes):
    """ftfy loops over all bytes to look for these four, which takes longer than the whole read."""

    def __iter__(self) -> Iterator[int]:
        return (byte for byte in b"\n\r\xc0\xed" if byte in self)


def read_text(path: Path, request: Request) -> Cells | Array:
    """Return a text file's cells; or an array, if it is a square matrix of nothing but numbers."""
    check_bytes(path.stat().st_size, MOST_TEXT_BYTES, where := path.name)
    text, notes = _decode(_FileBytes(path.read_bytes()), where, request.encoding)
    if declared := re.match(r'"?sep=([\t -~])"?[,;\t ]*\n', text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text, is_list=request.kind in ("labels", "groups"))
    if (without := _without_r_missing(text)) is not None:
        text = without
        notes.append("NA without quotes was read as missing, since the file quotes all its text.")
    data = (text.replace("\t", " ") if separator == " " else text).rstrip("\n").encode() + b"\n"
    widths = _count_fields(data, separator)
    check_cells(len(widths), width := int(widths.max(initial=1)), where)

    def split(dtype: type | None) -> Array:
        try:
            return pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if separator == " " else separator,
                header=None,
                names=range(width),
                dtype=dtype,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            ).to_numpy()
        except pd.errors.ParserError:
            raise InputError(f"{where}, row {len(widths) + 1}: a quotation mark is open.") from None

    is_plain = not data[:4096].translate(None, b"0123456789.eE+-\n\t ,") and len(widths) == width
    is_plain &= request.wants_matrices and not (request.columns or request.skip or request.missing)
    if is_plain and not request.decimal and (numbers := split(None)).dtype.kind in "fi":
        return numbers.astype(float)
    cells = make_cells(split(object), where, request, separator)
    if separator == " ":
        widths = np.count_nonzero(cells.codes, axis=1)
    return replace(cells, widths=widths if len(widths) == len(cells.rows) else None, notes=notes)


def _decode(data: bytes, where: str, chosen: str | None) -> tuple[str, list[str]]:
    try:
        text, encoding = (data.decode(chosen), chosen) if chosen else guess_bytes(data)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {where} ({error}); check {option('encoding')}.") from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\n")
    if "\0" in text:
        raise InputError(
            f"{where} is not a text file, or needs {option('encoding')}. Other formats need their "
            "usual suffix: .xlsx, .xls, .ods, .rda, .RData, .rds, .npy, .npz or .mat."
        )
    name = encoding.removeprefix("sloppy-")
    note = f"The text was taken to be {name}; if accents look wrong, pass {option('encoding')}."
    return text, [] if chosen or name.startswith("utf") else [note]


def _separator(text: str, is_list: bool) -> str:
    """Choose the mark that cuts the most lines into the same number of fields."""
    end = text.find("\n", 2**16)
    sample = re.sub(r'"[^"]*"', "q", text if end < 0 else text[:end])
    lines = [line for line in map(str.strip, sample.split("\n", 400)[:400]) if line.strip(",;")]
    shares = {}
    for mark in "\t;,|":
        counts = Counter(count for line in lines if (count := line.count(mark)))
        if counts and 2 * counts.total() >= len(lines):
            shares[mark] = max(max(counts.values()) / len(lines), 0.5)
    best = max(shares, key=shares.__getitem__, default=" ")
    if best == "," and {line.count(",") for line in lines} != {1}:
        # Decimal commas between spaces, unless each line is 'Wine 1,2': a label and a number.
        with_commas = (word for line in lines for word in line.split() if "," in word)
        are_decimals = all(re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?", word) for word in with_commas)
        return " " if are_decimals and any(" " in line for line in lines) else ","
    if best == " ":
        # Titles can outnumber the rows of a small table.
        for mark in "\t;,":
            if len(lines) > 1 and lines[-1].count(mark) == lines[-2].count(mark) > 0:
                return mark if mark != "," or " " not in lines[-1] else best
    # A list with one entry a line may have spaces in its entries.
    return "\t" if best == " " and is_list and any(" " not in line for line in lines) else best


def _without_r_missing(text: str) -> str | None:
    """Blank each bare NA, if the file quotes every text as R does: then only "NA" is a label."""
    if '"' not in text or "NA" not in text:
        return None
    parts = text.split('"')
    outside = '"'.join(parts[::2])
    if "NA" not in outside or re.search(r"[^\W\d]", re.sub(r"NA|TRUE|FALSE|NaN|[eE]", "", outside)):
        return None
    parts[::2] = [part.replace("NA", '""') for part in parts[::2]]
    return '"'.join(parts)


def _count_fields(data: bytes, separator: str) -> Array:
    """Count each row's fields: pandas must be told the most, and pads short rows silently."""
    every = np.frombuffer(data, np.uint8)
    is_cut = every == ord(separator)
    if separator == " ":
        is_cut[1:-1] &= (every[:-2] > 32) & (every[2:] != 10)
    marks = every[is_cut | (every == 10) | (every == 34)]
    marks = marks[~np.logical_xor.accumulate(marks == 34) & (marks != 34)]
    return np.diff(np.flatnonzero(marks == 10), prepend=-1)
