"""Napping and other blocks."""

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds

BODY = "|a,1.5,4,1,5|b,2,2,2.5,3|c,8,1,6,5.5"
CELLS = np.array([[1.5, 4, 1, 5], [2, 2, 2.5, 3], [8, 1, 6, 5.5]])
ROWS = [
    (who, item, *CELLS[i, 2 * k : 2 * k + 2])
    for k, who in enumerate(["Bo", "Ann"])
    for i, item in enumerate("abc")
]
LONG = "|".join(",".join(map(str, row)) for row in ROWS)
TIDY = "|".join(f"{who},{item},{who}{k},{xy[k]}" for who, item, *xy in ROWS for k in (0, 1))


def assert_blocks(tables, names, scale=False):
    expected = pds.Tables.from_blocks([CELLS[:, :2], CELLS[:, 2:]], scale=scale)
    assert (list(tables.items), list(tables.names)) == (["a", "b", "c"], names)
    np.testing.assert_allclose(tables.to_cube(), expected.to_cube(), atol=1e-12)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",X1,Y1,X2,Y2", ["1", "2"]),
        (",x,y,x,y", ["1", "2"]),
        (",X,Y,X.1,Y.1", ["1", "2"]),
        ("Beers,J1_D1,J1_D2,J2_D1,J2_D2", ["J1", "J2"]),
        (",X_Max,Y_Max,X_Amy,Y_Amy", ["Max", "Amy"]),
        (",Xavier x,Xavier y,Yann x,Yann y", ["Xavier", "Yann"]),
        (",J1X,J1Y,J2X,J2Y", ["J1", "J2"]),
        (",Bo,,Ann,|wine,X,Y,X,Y", ["Bo", "Ann"]),
        (",Bo,Bo,Ann,Ann|,x,y,x,y|item,,,,", ["Bo", "Ann"]),
    ],
)
def test_wide_napping(write, header, names):
    assert_blocks(pds.read(write(header + BODY), "napping"), names)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Descriptors,J2 Strong taste,J2 Sweet,J1 Sweet,J1 Hop", ["J2", "J1"]),
        (",J1-malt,J1-ripe-fruit,J10-malt,J10-hop", ["J1", "J10"]),
        (",Judge_1_malt,Judge_1_hop,Judge_2_malt,Judge_2_hop", ["Judge_1", "Judge_2"]),
        (",malt.S1,hop.S1,malt.S2,hop.S2", ["S1", "S2"]),
        (",Ann Lee: malt,Ann Lee: hop,Ann Wu: malt,Ann Wu: hop", ["Ann Lee", "Ann Wu"]),
        (",Bo,,Ann,|,malt,hop,dry,sour", ["Bo", "Ann"]),
    ],
)
def test_wide_blocks(write, header, names):
    assert_blocks(pds.read(write(header + BODY), "blocks", scale=True), names, scale=True)


@pytest.mark.parametrize("kind", ["napping", "blocks"])
@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("judge,product,X,Y|" + LONG, None),
        ("wer,was,quer,hoch|" + LONG, "wer,was,quer,hoch"),
        ("judge,product,attribute,score|" + TIDY, None),
        ("a,b,c,d|" + TIDY, "a,b,c,d"),
    ],
)
def test_long(write, text, columns, kind):
    assert_blocks(pds.read(write(text), kind, columns=columns), ["Bo", "Ann"])


def test_all_x_then_all_y_and_columns_of_words(write):
    frame = pd.DataFrame(CELLS, list("abc"), ["X1", "Y1", "X2", "Y2"])
    frame = frame.assign(C1=["acid;sweet", "thick;dry", "flat;thin"])[
        ["X1", "X2", "C1", "Y1", "Y2"]
    ]
    tables = pds.read(write(frame.to_csv()), "napping")
    assert_blocks(tables, ["1", "2"])
    assert "Skipped the column 'C1', with text and no numbers." in tables.notes


@pytest.mark.parametrize("kind", ["napping", "blocks"])
def test_one_assessor_a_file_or_a_sheet(write, workbook, kind):
    paths = [
        write("item,X,Y|a,1.5,4|b,2,2|c,8,1", "Bo.csv"),
        write(",x,y|c,6,5.5|a,1,5|b,2.5,3", "Ann.csv"),
    ]
    assert_blocks(pds.read(paths, kind), ["Bo", "Ann"])
    sheets = {
        who: [["", "X", "Y"], *(row[1:] for row in ROWS if row[0] == who)] for who in ("Bo", "Ann")
    }
    assert_blocks(pds.read(workbook(**sheets), kind), ["Bo", "Ann"])


def test_arrays(tmp_path):
    cube = np.array(np.split(CELLS, 2, axis=1))
    np.savez(tmp_path / "maps.npz", wide=CELLS, cube=cube)
    path = tmp_path / "maps.npz"
    assert_blocks(pds.read(path, "napping", object="wide", items="a,b,c"), ["1", "2"])
    assert_blocks(pds.read(path, "blocks", object="cube", table_axis=0, items="a,b,c"), [0, 1])


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        (",X1,Y1,X2,Y3" + BODY, "napping", "X and Y columns for each assessor"),
        (",malt,hop,dry,sour" + BODY, "blocks", "names that start with the assessor"),
        (",X1,Y1,X2,Y2" + BODY.replace("2.5", "2.5 cm"), "napping", "row 3, column 4: '2.5 cm'"),
        ("judge,product,X,Y|" + LONG + "|Bo,a,1,1", "napping", "row 8 repeats 'Bo', 'a'"),
        ("wer,was,quer,hoch|" + LONG, "napping", "the assessors' column"),
    ],
)
def test_faults_are_named(write, text, kind, message):
    with pytest.raises(pds.InputError) as error:
        pds.read(write(text), kind)
    assert message in str(error.value)
