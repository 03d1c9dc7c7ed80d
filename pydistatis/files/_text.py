"""Delimited text: its separator and its cells."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import orjson

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.files._grid import Grid, make_grid
from pydistatis.files._limits import MOST_TEXT_BYTES, check_bytes
from pydistatis.files._study import Request

_QUOTED = re.compile(r'"[^"]*"')
_TAB_TO_COMMA = bytes.maketrans(b"\t", b",")
_NUMBERS_ONLY = b"0123456789.eE+-\r\nNan"


def load(path: Path) -> bytes:
    check_bytes(path.stat().st_size, MOST_TEXT_BYTES, path.name)
    return path.read_bytes()


def plain_numbers(data: bytes) -> Array | None:
    """Return a file of nothing but rows of numbers as an array, and None for any other file."""
    data = data.strip(b" \r\n")
    between = set(data[:4096].translate(None, _NUMBERS_ONLY))
    if between not in ({9}, {32}, {44}, {32, 44}):
        return None
    if data.translate(None, _NUMBERS_ONLY + bytes(between)):
        return None
    if b"a" in data:
        data = data.replace(b"NaN", b"null").replace(b"nan", b"null")
    lines = (data.translate(_TAB_TO_COMMA) if between == {9} else data).splitlines()
    if between == {32}:
        lines = [b",".join(line.split()) for line in lines]
    body = b"],[".join(lines)
    try:
        # As JSON, the numbers are parsed exactly and several times faster than by strtod.
        return np.array(orjson.loads(b"[[" + body + b"]]"), dtype=float)
    except ValueError:
        return None


def text_grid(data: bytes, where: str, request: Request, spaces_separate: bool = True) -> Grid:
    """Split a text file into cells."""
    encoding = request.encoding or "ascii"
    try:
        if request.encoding or data.isascii():
            text = data.decode(encoding)
        else:
            from ftfy import guess_bytes

            text, encoding = guess_bytes(data)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {where} as text ({error}); check encoding=.") from None
    if "\0" in text.rstrip("\0\r\n"):
        raise InputError(
            f"{where} is not a text file, or needs encoding=. Other formats need their usual "
            "suffix: .xlsx, .xls, .ods, .rda, .RData, .rds, .npy, .npz or .mat."
        )
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    notes = []
    if not (request.encoding or text.isascii() or encoding.lower().startswith("utf")):
        name = encoding.removeprefix("sloppy-")
        notes.append(f"The text was taken to be {name}; if accents look wrong, pass encoding=.")

    if declared := re.match(r'"?sep=([\t -~])"?[,;\t ]*\n', text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text)
    if separator == " " and not spaces_separate:
        separator = "\t"
    if (without := _without_r_missing(text)) is not None:
        text = without
        notes.append("NA without quotes was read as missing, since the file quotes all its text.")
    grid = make_grid(*_split(text, separator, where), where, request, separator)
    return replace(grid, notes=tuple(notes))


def _separator(text: str) -> str:
    """Choose the mark that cuts the most lines into the same number of fields."""
    end = text.find("\n", 2**16)
    sample = _QUOTED.sub("q", text if end < 0 else text[:end])
    lines = [line for line in map(str.strip, sample.split("\n")) if line.strip(",;")][:200]
    shares = {}
    for mark in "\t;,|":
        counts = Counter(count for line in lines if (count := line.count(mark)))
        if counts and 2 * counts.total() >= len(lines):
            shares[mark] = max(max(counts.values()) / len(lines), 0.5)
    best = max(shares, key=shares.__getitem__, default=" ")
    if best == "," and any(len(line.split()) > 1 for line in lines):
        with_commas = [word for line in lines for word in line.split() if "," in word]
        are_decimals = all(re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?", word) for word in with_commas)
        # Decimal commas between spaces, unless each line is 'Wine 1,2': a label and a number.
        if are_decimals and {line.count(",") for line in lines} != {1}:
            return " "
    if best == " ":
        # Titles can outnumber the rows of a small table.
        for mark in "\t;,":
            if len(lines) > 1 and lines[-1].count(mark) == lines[-2].count(mark) > 0:
                return mark if mark != "," or " " not in lines[-1] else best
    return best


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


def _split(text: str, separator: str, where: str) -> tuple[list[str], Array]:
    """Return all fields, and the number in each row."""
    text = text.rstrip("\n")
    if '"' in text:
        if separator == " ":
            text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
        else:
            text = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.M)
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        )
        rows: list[list[str]] = []
        try:
            rows.extend(reader)
        except csv.Error as error:
            raise InputError(
                f"{where}, row {len(rows) + 1}: a quotation mark is out of place ({error})."
            ) from None
    elif separator == " ":
        rows = [line.split() for line in text.split("\n")]
    else:
        # No byte of another character looks like a separator in UTF-8.
        marks = np.frombuffer((text + "\n").encode(errors="replace"), np.uint8)
        ends = marks[(marks == ord(separator)) | (marks == 10)] == 10
        widths = np.diff(np.flatnonzero(ends), prepend=-1)
        return text.replace("\n", separator).split(separator), widths
    return list(chain.from_iterable(rows)), np.array(list(map(len, rows)), dtype=int)
