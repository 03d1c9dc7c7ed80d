import itertools

import pytest
import xlsxwriter


@pytest.fixture
def write(tmp_path):
    """Write text, with | for a line end, to a new file."""
    numbers = itertools.count(1)

    def write(text, name=None, encoding="utf-8", newline="\n"):
        path = tmp_path / (name or f"study{next(numbers)}.csv")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((text.replace("|", newline) + newline).encode(encoding))
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    """Write sheets, each a list of rows, to a new workbook."""

    def workbook(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return workbook
