"""Delimited text: its separator and its cells."""

import gzip
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ftfy import guess_bytes

from pydistatis._errors import InputError, option
from pydistatis.core.linalg import Array
from pydistatis.files._request import Request
from pydistatis.files.formats.cells import Content, make_cells
from pydistatis.files.formats.limits import MOST_TEXT_BYTES, check_bytes, check_cells
from pydistatis.files.formats.phylip import read_phylip

# In a larger file, the rows after the first few may come as numbers and not as text.
MOST_BYTES_AS_TEXT, _HEAD = 2**16, 8
# Before version 3.1, pandas rounds the last digits unless it is told not to.
_EXACTLY = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}
_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r"^(?!\s*(true|false|[-+]?inf|nan)).*[a-df-z]", re.I)
_GAPS = ["", "NA", "NaN", "nan", "n/a"]


class _FileBytes(bytes):
    """ftfy loops over all bytes to look for these four, which takes longer than the whole read."""

    def __iter__(self) -> Iterator[int]:
        return (byte for byte in b"\n\r\xc0\xed" if byte in self)


def read_text(path: Path, request: Request) -> Content:
    """Return a text file's cells; or its matrices, if it is PHYLIP's or one plain matrix."""
    text, notes = _decode(_load(path), where := path.name, request.encoding)
    wants_matrix = request.wants_matrices and not (request.columns or request.skip)
    if wants_matrix and (matrices := read_phylip(text)):
        return matrices
    separator = _separator(text, is_list=request.kind in ("labels", "groups"))
    if declared := re.match(r'"?sep=([\t -~])"?[,;\t ]*\n', text):
        separator, text = declared[1], text[declared.end() - 1 :]
    if not request.wants_matrices and (without := _without_r_missing(text)):
        text = without
        notes.append("NA without quotes was read as missing, since the file quotes all its text.")
    data = (text.replace("\t", " ") if separator == " " else text).encode()
    widths = _count_fields(data, separator)
    check_cells(len(widths), width := int(widths.max(initial=1)), where)
    split = partial(_split, data, separator, width, where)
    is_plain = wants_matrix and not (notes or request.missing or request.decimal)
    if (
        is_plain
        and len(widths) == width > 1
        and (one := _matrix(text, separator, split)) is not None
    ):
        return one

    pieces: list[Any] = []
    is_large = len(data) > MOST_BYTES_AS_TEXT and len(widths) > 2 * _HEAD
    is_simple = b'"' not in data or (data.count(b"\n") < len(widths) and not data.count(b'"') % 2)
    if is_large and (types := _types(text, separator, len(widths), width, request)):
        pieces = [split(nrows=_HEAD, dtype=str).to_numpy(object), split(skiprows=_HEAD, **types)]
    elif is_large and len(widths) > 100 * width:
        # Under a first row of words, pandas makes no numbers of the categories.
        words = separator.join(["word"] * width).encode() + b"\n"
        pieces = [_split(words + data, separator, width, where, dtype="category").iloc[1:]]
    elif separator != " " and (widths == width).all() and is_simple:
        # Each column costs pandas as much as 1,000 cells, so a rectangle is read as a single one.
        fields = b"\n".join([b"word", data, b""]).replace(b"\n", separator.encode())
        one = _split(fields, "\x1f", 1, where, lineterminator=separator, dtype="category")
        pieces = [one[0].array[1:].reshape(-1, width)] if len(one) == widths.sum() + 1 else []
    cells = make_cells(pieces or [split(dtype=str).to_numpy(object)], where, request, separator)
    if len(widths) != len(cells.rows):  # a quotation mark inside a field, as in 5" nail
        return replace(cells, notes=notes)
    least = np.count_nonzero(cells.codes, axis=1) if b'"' in data or separator == " " else 0
    return replace(cells, widths=np.maximum(widths * (separator != " "), least), notes=notes)


def _split(data: bytes, separator: str, width: int, where: str, **options: Any) -> pd.DataFrame:
    options |= {"header": None, "names": range(width), "skip_blank_lines": False} | _EXACTLY
    options |= {"sep": r"\s+" if separator == " " else separator, "skipinitialspace": b'"' in data}
    options |= {"na_filter": "na_values" in options, "keep_default_na": False, "low_memory": False}
    try:
        return pd.read_csv(io.BytesIO(data or b"\n"), **options)
    except pd.errors.ParserError:
        row = data.count(b"\n", 0, data.rfind(b'"')) + 1
        raise InputError(f"{where}, row {row}: a quotation mark is open.") from None


def _matrix(text: str, separator: str, split: Callable[..., pd.DataFrame]) -> Any:
    """Return one whole matrix, bare or with words on both margins, whose layout needs no search."""
    if not text[:512].strip("0123456789.eE+-, \t\nNanIif"):
        # For bare numbers pandas takes longer to build its frame than NumPy does to read them.
        lines = text.split("\n")
        try:
            numbers = np.loadtxt(lines, delimiter=separator.strip(" ") or None, comments=None)
        except ValueError:
            return None
        return numbers if numbers.shape == (len(lines), len(lines)) else None
    header = text[: text.find("\n")].replace('"', "").split(separator)[1:]
    if len(header) < _HEAD or not any(map(_WORD.search, header)):
        return None
    frame = split(skiprows=1, index_col=0, na_values=_GAPS[1:])
    is_whole = list(frame.index) == header and all(x.kind in "fi" for x in frame.dtypes)
    return frame.set_axis(header, axis=1) if is_whole else None


def _load(path: Path) -> bytes:
    check_bytes(path.stat().st_size, MOST_TEXT_BYTES, path.name)
    if path.suffix.lower() != ".gz":
        return _FileBytes(path.read_bytes())
    with gzip.open(path) as file:
        # Counted first, so that a small file that unpacks to too much costs no memory.
        check_bytes(file.seek(MOST_TEXT_BYTES + 1), MOST_TEXT_BYTES, path.name)
        file.rewind()
        return _FileBytes(file.read())


def _types(text: str, separator: str, height: int, width: int, request: Request) -> Any:
    """Choose each column's type from a few rows, so that a label such as 007 keeps its spelling."""
    first = text[: 100 * width * _HEAD].split("\n", _HEAD + 3)[_HEAD:-1]
    sample = "\n".join(first + text[-100 * width :].rsplit("\n", 3)[1:])
    sample = _QUOTED.sub(lambda quoted: quoted[0][1:-1].replace(separator, "_"), sample)
    mark = request.decimal or ("," if separator != "," and re.search(r"\d,\d", sample) else ".")
    # With three digits after it, the mark could as well part the thousands.
    is_sure = separator != ";" or re.search(rf"\b0[{mark}]|[{mark}](\d\d?|\d{{4,}})\b", sample)
    has_numbers = is_sure and mark != separator and request.kind != "sorting"
    is_fraction = re.compile(rf" *-?\d*[{mark}]\d+(e[-+]?\d+)? *", re.I).fullmatch
    rows = [line.split(None if separator == " " else separator) for line in sample.split("\n")]
    types, gaps = dict.fromkeys(range(width), "object"), {}
    for k, cells in zip(range(width), zip_longest(*rows, fillvalue=""), strict=False):
        if has_numbers and k > 1 and any(map(is_fraction, cells)):
            del types[k]
            gaps[k] = _GAPS
        # Categories are the fastest, but pandas makes numbers of them where it can.
        elif height > 100 * width and all(map(_WORD.search, cells)):
            types[k] = "category"
    return {"dtype": types, "na_values": gaps, "decimal": mark} if gaps else None


def _decode(data: bytes, where: str, chosen: str | None) -> tuple[str, list[str]]:
    try:
        text, encoding = (data.decode(chosen), chosen) if chosen else guess_bytes(data)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {where} ({error}); check {option('encoding')}.") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    text = text.removeprefix("\ufeff").rstrip("\0\n")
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
    end = text.find("\n", 2**15)
    sample = _QUOTED.sub("q", text if end < 0 else text[:end])
    lines = [line for line in map(str.strip, sample.split("\n", 200)[:200]) if line.strip(",;")]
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
    if separator == " ":
        is_cut = np.append(False, (every[1:] == 32) & (every[:-1] > 32))
        is_cut[:-1] &= every[1:] != 10
        data = every[is_cut | (every == 10) | (every == 34)].tobytes()
    others = bytes(set(range(256)) - {10, 34, ord(separator)})
    marks = np.frombuffer(data.translate(None, others), np.uint8)
    if (is_quote := marks == 34).any():
        is_inside = np.logical_xor.accumulate(is_quote)
        marks = marks[~(is_quote if is_inside[-1] else is_quote | is_inside)]
    return np.diff(np.flatnonzero(marks == 10), prepend=-1, append=len(marks))
