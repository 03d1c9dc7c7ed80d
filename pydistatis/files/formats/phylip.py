"""PHYLIP's distance matrices: a count of the items, then a name and distances for each."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

_COUNT = re.compile(r"[ \t]*(\d+)[ \t]*")
_NUMBERS = re.compile(r"(?:\s+-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf))+\s*", re.I)
# The columns that row i of n lists: all, or either triangle with or without the diagonal.
_SHAPES: list[Callable[[int, int], range]] = [
    lambda i, n: range(n),
    lambda i, n: range(i + 1),
    lambda i, n: range(i, n),
    lambda i, n: range(i),
    lambda i, n: range(i + 1, n),
]


def read_phylip(text: str) -> dict[str, pd.DataFrame] | None:
    """Return the matrices by their titles or numbers; or None if this is not PHYLIP."""
    if not any(map(_COUNT.fullmatch, text[:2000].strip().split("\n")[:5])):
        return None
    lines: list[str] = []
    for line in filter(str.strip, text.split("\n")):
        # A long row goes on in indented lines.
        if lines and _NUMBERS.fullmatch(line) and "." in line and not _COUNT.fullmatch(lines[-1]):
            lines[-1] += line
        else:
            lines.append(line)
    matrices: dict[str, pd.DataFrame] = {}
    title, start = "", 0
    while start < len(lines):
        if (count := _COUNT.fullmatch(lines[start])) is None:
            title, start = lines[start].strip(), start + 1
            continue
        rows = lines[start + 1 : start + 1 + (n := int(count[1]))]
        found = (_matrix(rows, shape) for shape in _SHAPES if len(rows) == n > 1)
        if (matrix := next((own for own in found if own is not None), None)) is None:
            return None
        matrices[title if title and title not in matrices else str(len(matrices) + 1)] = matrix
        title, start = "", start + 1 + n
    return None if title else matrices


def _matrix(rows: list[str], shape: Callable[[int, int], range]) -> pd.DataFrame | None:
    names, values = [], np.full((len(rows), len(rows)), np.nan)
    for i, row in enumerate(rows):
        columns = shape(i, len(rows))
        name, *fields = row.strip().rsplit(None, len(columns))
        if len(fields) < len(columns):  # a name of all ten characters touches its first number
            name, fields = row[:10].strip(), row[10:].split()
        try:
            values[i, columns] = np.array(fields, dtype=float).reshape(len(columns))
        except ValueError:
            return None
        # With the wrong shape, a distance is taken for part of the name, or for the diagonal.
        if abs(values[i, i]) > 0 or re.search(r"\s-?\d+\.\d+$|^[\d.]+\s[\d.\s]+$", name):
            return None
        names.append(name)
    return pd.DataFrame(values, names, names)
