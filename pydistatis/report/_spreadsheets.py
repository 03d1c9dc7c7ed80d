"""Result tables as CSV files and as a workbook."""

import csv
import io
import math
import re
from functools import lru_cache
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from pydistatis._errors import InputError

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_382
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def _text(cell: object) -> str:
    return "; ".join(map(str, cell)) if isinstance(cell, tuple | list) else str(cell)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table so that a spreadsheet reads its accents, and runs none of its labels."""
    characters: set[str] = set()

    @lru_cache(maxsize=None, typed=True)
    def inert(label: object) -> str:
        text = str(label)
        characters.update(text)
        return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

    if not all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        table = table.astype(object).map(lambda x: x if isinstance(x, Real) else inert(_text(x)))
    if isinstance(index := table.index, pd.MultiIndex):
        # Level by level, and not once for each row.
        index = index.set_levels([x.map(inert) for x in index.levels], verify_integrity=False)
    else:
        index = index.map(inert)
    table = table.set_axis(index).rename(columns=inert).rename_axis(index=inert)
    # A spreadsheet may be set to split on these too, and pandas would not quote them.
    quoting = csv.QUOTE_NONNUMERIC if characters & set(";\t\r") else csv.QUOTE_MINIMAL
    table.to_csv(path, encoding="utf-8-sig", lineterminator="\n", quoting=quoting)


def write_workbook(tables: dict[str, pd.DataFrame], path: Path) -> None:
    """Write one sheet for each table, with every label as text."""
    from xlsxwriter import Workbook

    # Built in memory, so that XlsxWriter leaves no files of its own, and hides no OSError.
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            if len(table) > _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
                raise InputError(
                    f"The table {name!r} is too large for a workbook; use its CSV file."
                )
            sheet, depth = book.add_worksheet(name), table.index.nlevels
            for column, label in enumerate([*table.index.names, *table.columns]):
                sheet.write_string(0, column, str(label), bold)
            for level in range(depth):
                for row, label in enumerate(table.index.get_level_values(level), 1):
                    sheet.write_string(row, level, str(label))
            for (row, column), value in np.ndenumerate(table.to_numpy(dtype=object)):
                if isinstance(value, bool):
                    sheet.write_boolean(row + 1, column + depth, value)
                elif not isinstance(value, Real):
                    sheet.write_string(row + 1, column + depth, _text(value))
                elif math.isfinite(value):
                    sheet.write_number(row + 1, column + depth, value)
            sheet.freeze_panes(1, depth)
            sheet.set_column(0, depth - 1, 20)
    path.write_bytes(content.getbuffer())
