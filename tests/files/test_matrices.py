"""Matrices on a sheet, and lists of pairs."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

import pydistatis as pds

CUBE = np.array([squareform([1, 2, 3]), squareform([4, 5, 6.5])])
ITEMS, NAMES = ["a", "b", "c"], ["Ann", "Bo"]
ANN, BO = "a,0,1,2|b,1,0,3|c,2,3,0", "a,0,4,5|b,4,0,6.5|c,5,6.5,0"
PAIRS = "Ann,a,b,1|Ann,a,c,2|Ann,b,c,3|Bo,b,a,4|Bo,a,c,5|Bo,c,b,6.5"
BESIDE = "a,0,1,2,0,4,5|b,1,0,3,4,0,6.5|c,2,3,0,5,6.5,0"
NAMED = {
    "titles": f"Ann|,a,b,c|{ANN}||Bo|,a,b,c|{BO}",
    "corners": f"Ann,a,b,c|{ANN}|Bo,a,b,c|{BO}",
    "header once": f",a,b,c|Ann|{ANN}|Bo|{BO}",
    "no header": f"Ann|{ANN}|Bo|{BO}",
    "other orders": f"Ann,a,b,c|{ANN}|Bo,c,a,b|b,6.5,4,0|a,5,0,4|c,0,5,6.5",
    "name column": "who,item,a,b,c|Ann,"
    + ANN.replace("|", "|Ann,")
    + "|Bo,"
    + BO.replace("|", "|Bo,"),
    "name once": ",,a,b,c|Ann," + ANN.replace("|", "|,") + "|Bo," + BO.replace("|", "|,"),
    "side by side": ",Ann,,,Bo,,|,a,b,c,a,b,c|" + BESIDE,
    "prefixes": ",Ann_a,Ann_b,Ann_c,Bo_a,Bo_b,Bo_c|" + BESIDE,
    "R's cube": ",a.Ann,b.Ann,c.Ann,a.Bo,b.Bo,c.Bo|" + BESIDE,
    "write.table": f"Ann|a,b,c|{ANN}|Bo|a,b,c|{BO}".replace(",", " "),
    "R's dist": "Ann|  a b|b 1|c 2 3||Bo|  a b|b 4|c 5 6.5",
    "PHYLIP": "Ann|a|b 1|c 2 3||Bo|a|b 4|c 5 6.5",
    "ragged upper": "Ann|a b c|a 0 1 2|b 0 3|c 0|Bo|a b c|a 0 4 5|b 0 6.5|c 0",
    "dashes": "Ann,a,b,c|a,-,1,2|b,1,-,3|c,2,3,-|Bo,a,b,c|a,-,4,5|b,4,-,6.5|c,5,6.5,-",
    "zeros above": "Ann,a,b,c|a,0,0,0|b,1,0,0|c,2,3,0|Bo,a,b,c|a,0,0,0|b,4,0,0|c,5,6.5,0",
    "totals": f"Ann,a,b,c|{ANN}|Bo,a,b,c|{BO}|Total,9,10.5,11.5",
    "capitals": f"Ann,A,B,C|{ANN}|Bo,A,B,C|{BO}",
    "pairs": "subject,item1,item2,distance|" + PAIRS,
    "pairs, other names": "wer,eins,zwei,wie|" + PAIRS,
    "pairs, no header": PAIRS,
    "pairs, wide": "from,to,Ann,Bo|a,b,1,4|a,c,2,5|b,c,3,6.5",
}


@pytest.mark.parametrize("layout", NAMED)
def test_layouts(write, layout):
    tables = pds.read(write(NAMED[layout]), "distances")
    assert (list(tables.items), list(tables.names)) == (ITEMS, NAMES)
    np.testing.assert_array_equal(tables.to_cube(), CUBE)


@settings(max_examples=300)
@given(
    n=st.integers(4, 6),
    count=st.integers(1, 3),
    style=st.sampled_from(["words", "codes", "mixed"]),
    margins=st.sampled_from(["both", "rows", "columns", "none"]),
    half=st.sampled_from([None, "lower", "upper"]),
    has_diagonal=st.booleans(),
    is_stacked=st.booleans(),
    has_gaps=st.booleans(),
    has_titles=st.booleans(),
    separator=st.sampled_from(",;\t"),
)
def test_every_arrangement(
    tmp_path_factory,
    n,
    count,
    style,
    margins,
    half,
    has_diagonal,
    is_stacked,
    has_gaps,
    has_titles,
    separator,
):
    words = ["pear", "fig", "plum", "lime", "date", "kiwi"]
    styles = {"codes": ["239", "007", "511", "952", "325", "640"], "mixed": ["NA", "1664", *words]}
    items = styles.get(style if margins == "both" else "", words)[:n]
    rng = np.random.default_rng(n + count)
    cube = np.array([squareform(rng.integers(1, 40, n * (n - 1) // 2) / 16) for _ in range(count)])
    shown = {None: np.ones((n, n), bool), "lower": np.tri(n) > 0, "upper": np.tri(n).T > 0}[half]
    np.fill_diagonal(shown, has_diagonal)
    blocks = []
    for k, matrix in enumerate(cube):
        block = np.where(shown, matrix.astype(str), "").astype(object)
        if margins in ("both", "columns"):
            block = np.vstack([items, block])
        if margins in ("both", "rows"):
            block = np.column_stack([[""] * (margins == "both") + items, block])
        if has_titles:
            block = np.vstack([[f"Judge {k}"] + [""] * (block.shape[1] - 1), block])
        blocks.append(np.pad(block, (0, int(has_gaps)), constant_values=""))
    text = "\n".join(map(separator.join, np.concatenate(blocks, axis=0 if is_stacked else 1)))
    path = tmp_path_factory.mktemp("sheet") / "matrices.csv"
    path.write_text(text.replace(".", ",") if separator == ";" else text)

    tables = pds.read(path, "distances")
    np.testing.assert_array_equal(tables.to_cube(), cube)
    assert list(tables.items) == (list(range(n)) if margins == "none" else items)
    if has_titles and count > 1:
        assert list(tables.names) == [f"Judge {k}" for k in range(count)]


@pytest.mark.parametrize("separator", [",", ", ", "\t", " ", "   ", ";"])
@pytest.mark.parametrize("form", ["%.17g", "%.18e"])
def test_plain_numbers_are_exact(tmp_path, separator, form):
    signals = np.random.default_rng(0).normal(size=(12, 40))
    matrix = np.triu(np.cov(signals)) + np.triu(np.cov(signals), 1).T
    np.savetxt(tmp_path / "cov.txt", matrix, form, separator, newline="\r\n")
    tables = pds.read(tmp_path / "cov.txt", "covariances", center=False)
    np.testing.assert_array_equal(tables.to_cube()[0], matrix)


@pytest.mark.parametrize(
    ("options", "items"),
    [
        ({}, ["0", "1", "2"]),
        ({"index": False}, ["0", "1", "2"]),
        ({"header": False}, ["0", "1", "2"]),
    ],
)
def test_the_numbers_that_pandas_writes_as_labels(write, options, items):
    tables = pds.read(write(pd.DataFrame(CUBE[1]).to_csv(**options)), "distances")
    assert list(tables.items) == items
    np.testing.assert_array_equal(tables.to_cube(), CUBE[1:])


def test_names_that_r_has_mangled(write):
    tables = pds.read(
        write(",X007,Le.Pin,c|007,0,1,2|Le Pin,1,0,3|c,2,3,0"), "distances", square=True
    )
    assert list(tables.items) == ["007", "Le Pin", "c"]
    np.testing.assert_array_equal(tables.to_cube(), CUBE[:1] ** 2)


def test_different_items_and_missing_cells(write):
    text = f"Ann,a,b,c|{ANN}|Bo,b,c,d|b,0,1,2|c,1,0,|d,2,,0|Cy,a,c,d|a,0,1,2|c,1,0,3|d,2,3,0"
    cube = pds.read(write(text), "distances").to_cube()
    assert np.isnan(cube).sum(axis=(1, 2)).tolist() == [7, 9, 7]
    np.testing.assert_array_equal(cube[2][np.ix_([0, 2, 3], [0, 2, 3])], CUBE[0])


def test_pairs_with_named_columns_and_both_directions(write):
    path = write("v,p,q,w|1,1,2,7|3,2,1,7|2,1,3,7|3,2,3,7")
    with pytest.raises(pds.InputError, match="not symmetric"):
        pds.read(path, "distances", columns="w,p,q,v")
    tables = pds.read(path, "distances", columns="w,p,q,v", symmetrize=True)
    np.testing.assert_array_equal(tables.to_cube()[0], squareform([2, 2, 3]))


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        (
            ",a,b,c|" + ANN.replace("1,0,3", "1,0,3x"),
            "distances",
            "row 3, column 4: '3x' is not a number",
        ),
        (",a,b,d|" + ANN, "distances", "'c' only in the rows, 'd' only in the columns"),
        (",a,b,c|a,0,1,2|b,1,0,3", "distances", "no row for 'c'"),
        ("#REF!,1.5,2|1.5,0,3|2,3,0", "distances", "could be labels or data"),
        (",1.5,2|1.5,0,3|2,3,0", "distances", "could be labels or data"),
        ("0,1,2|1,0,3", "distances", "2 rows and 3 columns"),
        ("1|0.5,1|0.2,0.3,1", "distances", "its diagonal is not zero"),
        (",a,b,c|a,,,|b,0.5,,|c,0.2,0.3,", "covariances", "has no diagonal"),
        (
            "set,from,to,value|" + PAIRS + "|Ann,a,b,9",
            "distances",
            "row 8 repeats 'Ann', 'a', 'b' from row 2",
        ),
        ("set,from,to,value|" + PAIRS, "sorting", "values other than 0 and 1"),
        (
            "set,from,to,same|J,a,b,1|J,b,c,1|J,a,c,0|J,a,a,1",
            "sorting",
            "not transitive: 'a' is with 'b', and 'b' with 'c'",
        ),
        ("set,from,to,same|J,a,b,1|J,b,c,1|J,a,a,1", "sorting", "does not say whether 'a' and 'c'"),
    ],
)
def test_faults_are_named(write, text, kind, message):
    with pytest.raises(pds.InputError, match=r"study1\.csv") as error:
        pds.read(write(text), kind)
    assert message in str(error.value)


SORTS = pd.DataFrame({"1_2": [1, 1, 2, 3], "2_2": [1, 2, 2, 1]}, ["x?", "y's", "z & w", "NA"])


@pytest.mark.parametrize("same", [0, 1])
@pytest.mark.parametrize("pairs", [itertools.product, itertools.combinations])
def test_same_group_pairs_are_sorts(write, same, pairs):
    rows = [
        f"{who},{a},{b},{same if SORTS.loc[a, who] == SORTS.loc[b, who] else 1 - same}"
        for who in SORTS
        for a, b in (
            pairs(SORTS.index, 2) if pairs is itertools.combinations else pairs(*[SORTS.index] * 2)
        )
    ]
    path = write("sample_set,from,to,presence|" + "|".join(rows))
    expected = pds.Tables.from_sorting(SORTS).to_cube()
    tables = pds.read(path, "sorting")
    assert (list(tables.items), list(tables.names)) == (list(SORTS.index), list(SORTS))
    np.testing.assert_array_equal(tables.to_cube(), expected)
    if same:
        np.testing.assert_array_equal(
            pds.read(path, "covariances", center=False).to_cube(), 1 - expected
        )


def test_same_group_matrices_are_sorts(write, tmp_path):
    expected = pds.Tables.from_sorting(SORTS).to_cube()
    np.save(tmp_path / "same.npy", expected.T == 0)
    np.savetxt(tmp_path / "same.txt", np.vstack(1 - expected), "%d")
    for name in ("same.npy", "same.txt"):
        np.testing.assert_array_equal(pds.read(tmp_path / name, "sorting").to_cube(), expected)


def test_incomplete_blocks_of_pairs(write):
    seen = {"J1": "abc", "J2": "bcd", "J3": "acd"}
    rows = [
        f"{who},{a},{b},{int((a < 'c') == (b < 'c'))}"
        for who in seen
        for a in seen[who]
        for b in seen[who]
    ]
    frame = pds.read(write("set,from,to,presence|" + "|".join(rows))).frame
    assert frame.fillna(0).to_numpy().T.tolist() == [[1, 1, 2, 0], [0, 1, 2, 2], [1, 0, 2, 2]]


@pytest.mark.parametrize(
    ("rows", "items"),
    [
        ("a 0 1 2|b 1 0 3|c 2 3 0", ITEMS),
        ("a 0|b 1 0|c 2 3 0", ITEMS),
        ("a 0 1 2|b 0 3|c 0", ITEMS),
        ("a\t1.0\t2.0|b\t3.0|c", ITEMS),
        ("Strain 1  |Strain 2  1.0|Strain 3  2.0|  3.0", ["Strain 1", "Strain 2", "Strain 3"]),
        ("Chimpanzee0.0 1.0 2.0|b         1.0 0.0 3.0|c 2.0 3.0 0.0", ["Chimpanzee", "b", "c"]),
    ],
)
def test_phylip(write, rows, items):
    tables = pds.read(write("    3|" + rows), "distances")
    assert list(tables.items) == items
    np.testing.assert_array_equal(tables.to_cube(), CUBE[:1])


def test_an_item_named_total_is_on_both_margins(write):
    tables = pds.read(write(",a,b,Total|a,0,4,5|b,4,0,6.5|Total,5,6.5,0"), "distances")
    np.testing.assert_array_equal(tables.to_cube(), CUBE[1:])
    summed = ",a,b,c,Total|a,0,1,2,3|b,1,0,3,4|c,2,3,0,5|Total,3,4,5,12"
    np.testing.assert_array_equal(pds.read(write(summed), "distances").to_cube(), CUBE[:1])
