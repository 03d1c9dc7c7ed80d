import ast
import itertools
import re

import pytest
import xlsxwriter

import pydistatis as pds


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


@pytest.fixture
def following():
    """Read as a user would: on a refusal, pass the options that its first advice spells out."""

    def following(source, kind, **options):
        options["kind"] = kind
        for _ in range(3):
            try:
                return pds.read(source, **options)
            except pds.InputError as error:
                message = str(error)
            advice = re.split(r";|\. |, else| or ", re.split(r"[Pp]ass ", message, maxsplit=1)[-1])[
                0
            ]
            found = re.findall(r"(\w+)=('[^']*'|\w+)", advice)
            assert found, f"there is no advice in: {message}"
            options |= {name: ast.literal_eval(value) for name, value in found}
        pytest.fail(f"the advice does not end: {options}")

    return following
