"""Workbooks, R, NumPy and MATLAB files; their candidates, limits and damage."""

import struct
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest
import rdata
import scipy.io
import xlsxwriter
import xlwt
from scipy.spatial.distance import squareform

import pydistatis as pds
from pydistatis.files.formats import limits

SORT = [["", "J1", "J2"], [239, 1, "dry"], ["007", 1, "sweet"], [325, 2, "sweet"]]
CONDENSED = np.arange(1.0, 7) + np.arange(3)[:, None]
CUBE = np.array(list(map(squareform, CONDENSED)))


def labelled(matrix):
    return [["", *"abcd"], *([item, *row] for item, row in zip("abcd", matrix, strict=True))]


def test_the_one_sheet_of_data_is_found(workbook):
    counts = [["", "dry", "sweet"], [239, 1, 0], ["007", 0, 1], [325, 0, 1]]
    path = workbook(Cover=[["Ramen study"]], Empty=[], Data=[[], *SORT], Vocabulary=counts)
    tables = pds.read(path)
    assert list(tables.items) == ["239", "007", "325"]
    assert tables.frame["J1"].tolist() == ["1", "1", "2"]
    assert tables.notes[0] == "Read book.xlsx, sheet 'Data'."
    assert tables.notes[-1] == "Skipped the sheets 'Cover', 'Empty', 'Vocabulary'."


def test_several_sheets_are_listed_chosen_or_joined(workbook):
    path = workbook(May=SORT, June=[*SORT[:3], [325, 1, "dry"]])
    with pytest.raises(pds.InputError, match=r"'May', 'June'\. Choose with sheet="):
        pds.read(path)
    with pytest.raises(pds.InputError, match="no sheet 'July'; it has 'May', 'June'"):
        pds.read(path, sheet="July")
    for sheet in ("june", 2, "2"):
        assert pds.read(path, sheet=sheet).frame["J1"].tolist() == ["1", "1", "1"]
    assert list(pds.read(path, sheet="May,June").names) == [
        "May/J1",
        "May/J2",
        "June/J1",
        "June/J2",
    ]


def test_a_faulty_sheet_is_not_passed_over(workbook):
    with pytest.raises(pds.InputError, match="Choose with sheet="):
        pds.read(workbook(May=SORT, June=[*SORT, SORT[1]]))
    with pytest.raises(pds.InputError, match="sheet 'Cy'"):
        pds.read(workbook(Ann=CUBE[0], Bo=CUBE[1], Cy=CUBE[2, :3]), "distances")


def test_one_matrix_a_sheet(workbook):
    sheets = dict(zip(["Bo", "Ann", "Cy"], map(labelled, CUBE), strict=True))
    tables = pds.read(
        workbook(Notes=[["typed twice"]], **sheets, Mean=labelled(CUBE[1])), "distances"
    )
    assert (list(tables.names), list(tables.items)) == (["Bo", "Ann", "Cy"], list("abcd"))
    np.testing.assert_array_equal(tables.to_cube(), CUBE)


def test_ods(tmp_path):
    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in SORT)
    with zipfile.ZipFile(tmp_path / "sorts.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="S">{rows}</table:table>'
            "</office:document-content>",
        )
    assert list(pds.read(tmp_path / "sorts.ods").items) == ["239", "007", "325"]


def test_r_objects(tmp_path):
    def frame(columns, index=None):
        index = None if index is None else pd.Index(index, dtype=object)
        return pd.DataFrame(columns, index).rename(columns=str)

    maps = frame(
        {"X1": [1.0, 2, 4], "Y1": [0.0, 3, 1], "X2": [2.0, 1, 1], "Y2": [5.0, 1, 0]}, list("abc")
    )
    words = frame({"oak": [1.0, 0, 2]}, list("abc"))
    rdata.write_rda(tmp_path / "study.RData", {"study": {"maps": maps, "words": words}})
    for options in ({}, {"object": "study$maps"}, {"object": "maps"}):
        tables = pds.read(tmp_path / "study.RData", "napping", **options)
        assert (list(tables.items), list(tables.names)) == (list("abc"), ["1", "2"])
    assert pds.files.read_vocabulary(tmp_path / "study.RData")["oak"].tolist() == [1, 0, 2]

    rdata.write_rds(tmp_path / "cubes.rds", {"first": CUBE.T, "second": 2 * CUBE.T})
    with pytest.raises(
        pds.InputError, match=r"'cubes/first', 'cubes/second'\. Choose with object="
    ):
        pds.read(tmp_path / "cubes.rds", "distances")
    tables = pds.read(tmp_path / "cubes.rds", "distances", object="second")
    np.testing.assert_array_equal(tables.to_cube(), 2 * CUBE)

    pairs = frame({"from": [1.0, 1, 2], "to": [2.0, 3, 3], "value": [3.0, 4, 5]})
    rdata.write_rds(tmp_path / "pairs.rds", pairs)
    tables = pds.read(tmp_path / "pairs.rds", "distances")
    np.testing.assert_array_equal(tables.to_cube()[0], squareform([3, 4, 5]))


@pytest.mark.parametrize(
    "array",
    [CUBE, CUBE.T, CUBE.astype("f4"), np.tril(CUBE), np.vstack(CUBE), CONDENSED],
    ids=["cube", "R's order", "float32", "triangles", "stacked", "condensed"],
)  # fmt: skip
def test_npy(tmp_path, array):
    np.save(tmp_path / "study.npy", array)
    np.testing.assert_array_equal(pds.read(tmp_path / "study.npy", "distances").to_cube(), CUBE)


def test_a_large_npy_is_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr("pydistatis.files.formats.parts._MOST_BYTES_COPIED", 2**20)
    np.save(tmp_path / "study.npy", np.tile(CUBE, (4000, 1, 1)))
    assert isinstance(pds.read(tmp_path / "study.npy", "distances").storage.source.cube, np.memmap)


def test_npz(tmp_path):
    path = tmp_path / "study.npz"
    np.savez_compressed(
        path, data=CUBE, labels=list("abcd"), subjects=list("xyz"), age=[30, 41, 52]
    )
    tables = pds.read(path, "distances")
    assert (list(tables.items), list(tables.names)) == (list("abcd"), list("xyz"))
    np.savez(path, Ann=CUBE[0], Bo=CUBE[1])
    assert list(pds.read(path, "distances").names) == ["Ann", "Bo"]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


@pytest.mark.parametrize(("name", "save"), [("trap.npy", np.save), ("trap.npz", np.savez)])
def test_pickles_are_never_loaded(tmp_path, name, save):
    save(tmp_path / name, np.array([Trap()]))
    with pytest.raises(pds.InputError, match=r"(?i)object"):
        pds.read(tmp_path / name, "distances")


@pytest.mark.parametrize("compress", [False, True])
def test_matlab(tmp_path, compress):
    structs = np.array(
        [(matrix, f"subject{k}", [0.5] * 3) for k, matrix in enumerate(CUBE)],
        dtype=[("RDM", object), ("name", object), ("color", object)],
    )
    cells = np.fromiter(CUBE, dtype=object)
    for variables, names in [
        ({"rdms": structs}, ["subject0", "subject1", "subject2"]),
        ({"cells": cells, "n": 3}, ["1", "2", "3"]),
        ({"cube": CUBE.T, "title": "May"}, [0, 1, 2]),
    ]:
        scipy.io.savemat(tmp_path / "study.mat", variables, do_compression=compress)
        tables = pds.read(tmp_path / "study.mat", "distances")
        assert list(tables.names) == names
        np.testing.assert_array_equal(tables.to_cube(), CUBE)


def test_matlab_limits(tmp_path):
    path, nested = tmp_path / "study.mat", CUBE
    for _ in range(limits.MOST_NESTING):
        nested = {"inner": nested}
    scipy.io.savemat(path, {"outer": nested})
    with pytest.raises(pds.InputError, match="nested more than 32"):
        pds.read(path, "distances")

    scipy.io.savemat(path, {"cells": np.fromiter(CUBE, dtype=object)})
    data = path.read_bytes()
    path.write_bytes(data[:160] + struct.pack("<ii", 40_000, 40_000) + data[168:])
    with pytest.raises(pds.InputError, match="declares 1,600,000,000 values"):
        pds.read(path, "distances")

    packed = zlib.compress(struct.pack("<II", 14, 2**32 - 1))
    path.write_bytes(data[:128] + struct.pack("<II", 15, len(packed)) + packed)
    with pytest.raises(pds.InputError, match="more than 4 GiB"):
        pds.read(path, "distances")

    path.write_bytes(data[:124] + b"\0\2IM")
    with pytest.raises(pds.InputError, match="-v7"):
        pds.read(path, "distances")


def test_size_limits(tmp_path, workbook, write, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(pds.InputError, match="more than 1 GiB"):
        pds.read(tmp_path / "huge.csv")
    with pytest.raises(pds.InputError, match="limit is 50,000,000 cells"):
        pds.read(write("a,1|" * 10_000 + "," * 10_000))
    monkeypatch.setattr(limits, "MOST_WORKBOOK_BYTES", 12_000)
    path = workbook(Data=SORT)
    assert path.stat().st_size < 12_000
    with pytest.raises(pds.InputError, match="the limit for its format"):
        pds.read(path)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "rda", "npy", "npz", "mat", "csv"])
@pytest.mark.parametrize("content", [b"", bytes(range(256))])
def test_damaged_files(tmp_path, suffix, content):
    (tmp_path / f"broken.{suffix}").write_bytes(content)
    with pytest.raises(pds.InputError, match=f"broken.{suffix}"):
        pds.read(tmp_path / f"broken.{suffix}", "distances")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "sort"}, "kind must be one of"),
        ({"square": True}, "square= does not apply to sorting"),
        ({"kind": "distances", "center": False}, "center= does not apply to distances"),
        ({"sheet": "A"}, "sheet= does not apply to study1.csv"),
        ({"columns": "x"}, "Its columns are '', 'A', 'B'"),
        ({"items": ["x", "y", "z"]}, "have labels already"),
    ],
)
def test_options_that_do_not_fit(write, options, message):
    with pytest.raises(pds.InputError, match=message):
        pds.read(write(",A,B|a,1,1|b,1,2|c,2,2"), **options)


def test_absent_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        pds.read(tmp_path / "absent.csv")


def test_an_old_xls_workbook(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("sorts")
    rows = [["Tasting"], [], ["", "J1", "J2"], [239, 1, "dry"], ["007", 1, "süß"], ["NA", 2, "dry"]]
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(str(tmp_path / "old.xls"))
    tables = pds.read(tmp_path / "old.xls", "sorting")
    assert tables.items.tolist() == ["239", "007", "NA"]
    assert tables.to_cube()[:, 0].tolist() == [[0, 0, 1], [0, 1, 0]]


def test_merged_cells_fill_the_table_but_not_its_headings(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:E1", "Tasting of May")
        sheet.merge_range("B2:C2", "Experts")
        sheet.merge_range("D2:E2", "Novices")
        sheet.write_row("A3", ["wine", "J1", "J2", "J3", "J4"])
        sheet.write_column("A4", list("abc"))
        sheet.merge_range("B4:C5", "dry")
        sheet.merge_range("D4:E4", "fat")
        sheet.merge_range("D5:E6", "thin")
        sheet.write_row("B6", ["sweet", "dry"])
        sheet.merge_range("A8:E8", "Typed in twice")
    assert pds.read(tmp_path / "merged.xlsx").frame.to_dict("list") == {
        "J1": ["dry", "dry", "sweet"],
        "J2": ["dry", "dry", "dry"],
        "J3": ["fat", "thin", "thin"],
        "J4": ["fat", "thin", "thin"],
    }


def test_a_stray_cell_blocks_only_its_own_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        book.add_worksheet("Old").write("XFD900", "x")
        sheet = book.add_worksheet("New")
        for number, row in enumerate(SORT):
            sheet.write_row(number, 0, row)
        sheet.write_blank("AW1000000", None, book.add_format({"bold": True}))
    assert pds.read(tmp_path / "stray.xlsx", sheet="New").n_items == 3
    with pytest.raises(pds.InputError, match="'Old' has a stray cell, XFD900"):
        pds.read(tmp_path / "stray.xlsx", sheet="Old")


def test_a_far_row_of_an_ods_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        rows = '<table:table-row table:number-rows-repeated="999990"/>'
        archive.writestr("content.xml", rows + '<table:table-cell office:value-type="string"/>')
    with pytest.raises(pds.InputError, match="stray cell below 999,990 empty rows"):
        pds.read(tmp_path / "far.ods")
