"""Sorts and ranks, and the quirks of text files."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pydistatis as pds

CLEAN = "wine,Ann,Bo,Cy|Merlot,1,1,2|Syrah,1,2,2|Muscat,2,2,1|Rioja,3,1,1"
FRAME = pd.DataFrame(
    [[1, 1, 2], [1, 2, 2], [2, 2, 1], [3, 1, 1]],
    ["Merlot", "Syrah", "Muscat", "Rioja"],
    ["Ann", "Bo", "Cy"],
)
LONG = "|".join(f"{who},{wine},{FRAME.loc[wine, who]}" for who in FRAME for wine in FRAME.index)
R_TABLE = '"Ann" "Bo" "Cy"|"Merlot" 1 1 2|"Syrah" 1 2 2|"Muscat" 2 2 1|"Rioja" 3 1 1'
QUIRKS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "stray spaces": CLEAN.replace(",", " , ").replace("|", "\u00a0 |"),
    "byte-order mark": "\ufeff" + CLEAN,
    "empty corner": CLEAN.removeprefix("wine"),
    "unknown corner": CLEAN.replace("wine", "vino"),
    "title": "Tasting of May||" + CLEAN,
    "padded title": "Tasting of May,,,|,,,|" + CLEAN,
    "details": "Exported:,today|Panel,3|" + CLEAN,
    "comment": "# by hand, in May|" + CLEAN,
    "empty rows": CLEAN.replace("|", "||") + "|,,,|",
    "empty columns": "," + CLEAN.replace(",", ",,").replace("|", ",|,") + ",",
    "total": CLEAN + "|Total,7,6,6",
    "footnote": CLEAN + "||Typed in twice",
    "separator line": "sep=;|" + CLEAN.replace(",", ";"),
    "write.table": R_TABLE,
    "write.table, unquoted": R_TABLE.replace('"', "").replace(" ", "\t"),
    "write.table, commas": R_TABLE.replace(" ", ","),
    "write.csv": '"","wine","Ann","Bo","Cy"|"1","Merlot",1,1,2|"2","Syrah",1,2,2|'
    '"3","Muscat",2,2,1|"4","Rioja",3,1,1',
    "labels last": "Ann,Bo,Cy,vino|1,1,2,Merlot|1,2,2,Syrah|2,2,1,Muscat|3,1,1,Rioja",
    "remarks": CLEAN.replace("Cy", "Cy,Notes")
    .replace("|S", ",corked|S")
    .replace("|Mu", ",|Mu")
    .replace("|R", ",|R")
    + ",",
    "long": "judge,product,score|" + LONG,
    "long, details": "Exported by,me|judge,product,score|" + LONG,
    "long, pasted": "judge,product,score|" + LONG.replace("|Bo,M", "|judge,product,score|Bo,M", 1),
}


def assert_same(tables, frame, kind="sorting"):
    expected = getattr(pds.Tables, f"from_{kind}")(frame)
    assert list(tables.items) == list(frame.index)
    assert list(tables.names) == list(frame.columns)
    np.testing.assert_allclose(tables.to_cube(), expected.to_cube(), atol=1e-12)


@pytest.mark.parametrize("kind", ["sorting", "ranks"])
@pytest.mark.parametrize("quirk", QUIRKS)
def test_quirks_give_the_clean_result(write, quirk, kind):
    assert_same(pds.read(write(QUIRKS[quirk]), kind.upper()), FRAME, kind)


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("cp1252", "\r\n"),
        ("cp1252", "\n"),
        ("mac_roman", "\r"),
        ("utf-16", "\r\n"),
        ("utf-8", "\r"),
    ],
)
def test_encodings_and_line_ends(write, encoding, newline):
    names = {"Merlot": "Rosé", "Syrah": "Côte du Rhône", "Muscat": "Gewürztraminer"}
    text = CLEAN
    for plain, accented in names.items():
        text = text.replace(plain, accented)
    tables = pds.read(write(text, encoding=encoding, newline=newline), "sorting")
    assert_same(tables, FRAME.rename(index=names))
    assert any("encoding=" in note for note in tables.notes) == (not encoding.startswith("utf"))


@pytest.mark.parametrize("label", ["Château", "Rosé", "Baker\N{RIGHT SINGLE QUOTATION MARK}s"])
@pytest.mark.parametrize(("encoding", "newline"), [("cp1252", "\r\n"), ("mac_roman", "\r")])
def test_a_single_accent_survives(write, label, encoding, newline):
    path = write(CLEAN.replace("Merlot", label), encoding=encoding, newline=newline)
    assert pds.read(path).items[0] == label


def test_encoding_option(write):
    path = write(CLEAN.replace("Merlot", "日本酒"), encoding="shift_jis")
    assert pds.read(path, encoding="shift_jis").items[0] == "日本酒"
    with pytest.raises(pds.InputError, match="encoding="):
        pds.read(path, encoding="utf-8")


def test_codes_and_na_stay_labels(write):
    tables = pds.read(write(",01,NA|007,NA,007|7,NA,7|NA,EU,7"))
    assert (list(tables.items), list(tables.names)) == (["007", "7", "NA"], ["01", "NA"])
    assert tables.frame.to_numpy().T.tolist() == [["NA", "NA", "EU"], ["007", "7", "7"]]
    assert "'NA' was read as a group" in tables.notes[-1]


def test_numbered_assessors_are_a_header(write):
    tables = pds.read(write("vino,263,1331|a,G1,G1|b,G1,G2|c,G2,G2", newline="\r"))
    assert list(tables.names) == ["263", "1331"]


def test_assessors_whose_names_look_like_roles(write):
    for names in (["I", "J", "K"], ["Class", "User", "Set"]):
        frame = FRAME.set_axis(names, axis=1)
        assert_same(pds.read(write(frame.to_csv())), frame)


def test_no_header_or_no_labels(write):
    tables = pds.read(write(CLEAN.partition("|")[2]))
    assert_same(tables, FRAME.set_axis(range(3), axis=1))
    path = write("J1,J2,J3|1,1,2|1,2,2|2,2,1|3,1,1")
    assert_same(pds.read(path, items=FRAME.index), FRAME.set_axis(["J1", "J2", "J3"], axis=1))


def test_assessors_in_rows(write):
    turned = FRAME.T.rename_axis("judge")
    with pytest.raises(pds.InputError, match="table_axis=0"):
        pds.read(write(turned.to_csv()))
    assert_same(pds.read(write(turned.to_csv()), table_axis="0"), FRAME)
    turned.index = ["J1", "J2", "J3"]
    assert_same(pds.read(write(turned.to_csv()), "ranks"), turned.T, "ranks")


def test_what_r_writes_for_a_skipped_item(write):
    tables = pds.read(write('"","A","B","C"|"NA",1,"NA",1|"b",NA,"NA",1|"c",1,NA,2|"d",2,"x",2'))
    assert tables.items[0] == "NA"
    assert tables.frame.fillna("").to_numpy().T.tolist()[:2] == [
        ["1", "", "1", "2"],
        ["NA", "NA", "", "x"],
    ]


def test_bare_na_among_numbered_groups_needs_a_decision(write):
    path = write(CLEAN.replace("Syrah,1", "Syrah,NA"))
    with pytest.raises(
        pds.InputError, match=r"row 3, column 2: 'NA' could be a group or a skipped"
    ):
        pds.read(path)
    assert pd.isna(pds.read(path, missing="NA").frame.loc["Syrah", "Ann"])
    assert pds.read(path, missing="").frame.loc["Syrah", "Ann"] == "NA"
    assert pd.isna(pds.read(path, "ranks").frame.loc["Syrah", "Ann"])


def test_gaps_are_missing(write):
    gaps = FRAME.astype(float).mask((FRAME == 3) & (FRAME.columns == "Ann"))
    for path, options in [
        (write(CLEAN.replace("Rioja,3", "Rioja,")), {}),
        (write(CLEAN.replace("Rioja,3", "Rioja,-99.0")), {"missing": -99}),
        (write("judge,product,score|" + LONG.replace("|Ann,Rioja,3", "")), {}),
    ]:
        frame = pds.read(path, "ranks", **options).frame
        pd.testing.assert_frame_equal(frame, gaps, check_names=False)


def test_card_sort_export(write):
    path = write(
        "card_id,card_label,category_id,category_label,user_id|1,Dog,1,pets,1|2,Cat,1,pets,1|"
        "3,Fig,2,food,1|3,Fig,3,misc,2|2,Cat,3,misc,2|1,Dog,4,misc,2"
    )
    expected = pd.DataFrame({"1": [1, 1, 2], "2": [4, 3, 3]}, ["Dog", "Cat", "Fig"])
    assert_same(pds.read(path), expected)


def test_columns_and_skip(write):
    path = write("wer,was,wo|" + LONG)
    with pytest.raises(pds.InputError, match="columns='wer,was'"):
        pds.read(path)
    for columns in ("wer, WAS, wo", [1, 2, 3]):
        assert_same(pds.read(path, columns=columns), FRAME)
    assert_same(pds.read(write(LONG), columns="1,2,3"), FRAME)
    tables = pds.read(write(CLEAN), skip="Bo")
    assert_same(tables, FRAME.drop(columns="Bo"))
    assert "Skipped the column 'Bo'." in tables.notes


@pytest.mark.parametrize(
    ("text", "options", "first"),
    [
        ("x;A;B|a;1,5;1|b;2;2|c;1.234,5;3", {}, [1.5, 2, 1234.5]),
        ("x\tA\tB|a\t1,5\t1|b\t2,125\t2|c\t\u22123\t3", {}, [1.5, 2.125, -3]),
        ("x A B|a 1,5 1,5|b 2,5 2,5|c 3,5 0,5", {}, [1.5, 2.5, 3.5]),
        ('x,A,B|a,"1,5",1|b,2,2|c,3,3', {}, [1.5, 2, 3]),
        ("x,A,B|a,\uff12\uff0e\uff19\uff10\uff11,1|b,2,2|c,3,3", {}, [2.901, 2, 3]),
        ("x;A;B|a;1.5;1|b;2.125;2|c;3;3", {}, [1.5, 2.125, 3]),
        ("x;A;B|a;1.500;1|b;2;2|c;3;3", {"decimal": ","}, [1500, 2, 3]),
        ('x,A,B|a,"1,500",1|b,2,2|c,3,3', {"decimal": "."}, [1500, 2, 3]),
    ],
)
def test_decimal_marks(write, text, options, first):
    assert pds.read(write("item" + text[1:]), "ranks", **options).frame["A"].tolist() == first


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        (
            ",A,B|a,Sweet,1|b,dry,1|c,sweet,2",
            "sorting",
            "row 4, column 2: the group 'sweet' is spelled 'Sweet' in row 2",
        ),
        (",A,B|a,1,1|b,1.0,1|c,2,2", "sorting", "row 3, column 2: the group '1.0'"),
        (",A,B|a,1,1|b,#REF!,1|c,x,2", "sorting", "row 3, column 2: '#REF!'"),
        (
            CLEAN.replace("Muscat", "Merlot"),
            "sorting",
            "row 4, column 1: the item 'Merlot' is also in row 2",
        ),
        (CLEAN.replace("Muscat", "Merlot").replace("wine", "vino"), "sorting", "also in row 2"),
        (CLEAN.replace("Muscat", ""), "sorting", "row 4, column 1: the item is empty"),
        (CLEAN.replace("Cy", "Ann"), "sorting", "column 4 has the same name, 'Ann', as column 2"),
        (CLEAN.replace("Bo", ""), "sorting", "column 3 has values but no name"),
        (
            CLEAN.replace("Syrah,1,", "Syrah,"),
            "sorting",
            "row 3 has 3 fields, but other rows have 4",
        ),
        (CLEAN.replace("Syrah,1,", "Syrah,1,5,"), "ranks", "row 3 has 5 fields"),
        (CLEAN.replace("Syrah", '"Syrah'), "sorting", "row 3: a quotation mark"),
        (CLEAN.replace("Syrah,1", "Syrah,1_0"), "ranks", "row 3, column 2: '1_0' is not a number"),
        (";A;B|a;1.500;1|b;2;2|c;3;3", "ranks", "row 2, column 2: '1.500' could have a decimal"),
        ("a,2,1,3|b,1,1,2|c,3,2,2|d,1,3,3", "sorting", "row 1 could be a header or a row of data"),
        ("Ann,Bo,Cy|1,2,3|2,1,1|3,3,2", "ranks", "could hold item labels or data"),
        (
            "judge,item,group|" + LONG + "|Bo,Syrah,1",
            "sorting",
            "row 14 repeats 'Bo', 'Syrah' from row 7",
        ),
        (
            "judge,item,group|" + LONG.replace("Cy,Rioja", "Cy,rioja"),
            "sorting",
            "row 13, column 2: the item 'rioja'",
        ),
        ("wine,Ann,Bo", "sorting", "no table"),
        ("", "sorting", "is empty"),
    ],
)
def test_faults_are_located(write, text, kind, message):
    with pytest.raises(pds.InputError, match=r"study1\.csv") as error:
        pds.read(write(text), kind)
    assert message in str(error.value)


def test_case_may_differ_between_assessors(write):
    assert pds.read(write(",A,B|a,Sweet,sweet|b,Sweet,dry|c,dry,dry")).n_tables == 2


labels = st.text("abNA07é,;\"' ", min_size=1, max_size=5).map(
    lambda text: " ".join(f"_{text}".split())
)


@given(
    items=st.lists(labels, min_size=3, max_size=6, unique_by=lambda x: x.lower().replace(" ", "")),
    count=st.integers(2, 5),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([0, 1, 2]),
    is_long=st.booleans(),
    seed=st.integers(0, 99),
)
def test_what_pandas_writes_comes_back(
    tmp_path_factory, items, count, separator, quoting, is_long, seed
):
    ratings = np.random.default_rng(seed).normal(size=(len(items), count))
    frame = pd.DataFrame(ratings, items, [f"J{k}" for k in range(count)])
    written = frame.rename_axis(index="item", columns="judge")
    path = tmp_path_factory.mktemp("round") / "trip.csv"
    written = written.unstack().rename("rating") if is_long else written
    written.to_csv(path, sep=separator, quoting=quoting, decimal="," if separator == ";" else ".")
    result = pds.read(path, "ranks").frame
    pd.testing.assert_frame_equal(result, frame, check_names=False, check_exact=True)


def test_a_description_of_the_items_is_not_taken_for_an_assessor(write):
    path = write("wine,colour,J1,J2,J3|Merlot,red,1,1,2|Syrah,red,1,2,2|Muscat,white,2,2,1")
    with pytest.raises(pds.InputError, match=r"'colour' holds words.*skip='colour'"):
        pds.read(path)
    assert pds.read(path, skip="colour").names.tolist() == ["J1", "J2", "J3"]
    assert pds.read(path, check=False).n_tables == 4


def test_a_distance_matrix_is_not_taken_for_a_sort(write):
    with pytest.raises(pds.InputError, match="kind='distances'"):
        pds.read(write(",a,b,c|a,0,2,3|b,2,0,4|c,3,4,0"))
