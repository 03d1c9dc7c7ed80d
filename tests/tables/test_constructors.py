import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.spatial.distance import squareform

import pydistatis as pds
from benchmarks.studies import euclidean_cube
from tests.oracle import assert_close

CUBE = euclidean_cube(4, 3)
ITEMS = ["007", "7", "NA", "d"]
FRAMES = {name: pd.DataFrame(x, ITEMS, ITEMS) for name, x in zip("ABC", CUBE, strict=True)}


def changed(value, *places):
    frames = {name: frame.astype(object) for name, frame in FRAMES.items()}
    for place in places:
        frames["B"].loc[place] = value
    return frames


@pytest.mark.parametrize(
    "x",
    [
        CUBE,
        CUBE.T,
        np.ascontiguousarray(CUBE.T),
        CUBE.transpose(1, 0, 2),
        list(CUBE),
        CUBE.tolist(),
        (x for x in CUBE),
        [squareform(x) for x in CUBE],
        FRAMES,
        {name: frame.astype("Float64") for name, frame in FRAMES.items()},
        {name: frame.iloc[:, ::-1] for name, frame in FRAMES.items()},
        xr.DataArray(CUBE.T, {"i": ITEMS, "j": ITEMS, "k": list("ABC")}).isel(j=[2, 0, 1, 3]),
        np.where(np.triu(np.ones((4, 4))), np.nan, CUBE),
    ],
)
def test_every_form_gives_the_same_tables(x):
    tables = pds.Tables.from_distances(x)
    assert_close(tables.to_cube(), CUBE, 1e-15)
    assert tables.missing is None


def test_labels_stay_as_given():
    tables = pds.Tables.from_distances(FRAMES)
    assert (tables.items.tolist(), tables.names.tolist()) == (ITEMS, ["A", "B", "C"])
    assert FRAMES["A"].index.name is None


def test_symmetry_finds_the_table_axis_of_an_equal_sided_cube():
    cube = euclidean_cube(4, 4)
    for x in (cube, cube.T):
        assert_close(pds.Tables.from_distances(x).to_cube(), cube)
    with pytest.raises(pds.InputError, match="table_axis="):
        pds.Tables.from_covariances(np.ones((4, 4, 4)))
    assert pds.Tables.from_covariances(np.ones((4, 4, 4)), table_axis=2).n_tables == 4


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([], "no tables"),
        (np.zeros((0, 3, 3)), "no tables"),
        (np.zeros((2, 1, 1)), "at least two items"),
        (np.zeros((2, 3, 4)), r"not square.*\(2, 3, 4\)"),
        (np.zeros((2, 2, 2, 2)), "3 axes"),
        ({"A": np.zeros((3, 4))}, r"'A' is not square.*\(3, 4\)"),
        ([np.ones(4)], "4 values, which is not a condensed"),
        ([CUBE[0], CUBE[0, :3, :3]], "Table 1 has 3 items, but table 0 has 4"),
        ([FRAMES["A"], CUBE[0]], "Table 1 has no item labels"),
        ({"A": FRAMES["A"].rename(index={"d": "7"})}, "rows of table 'A' repeat the label '7'"),
        (
            {"A": FRAMES["A"].rename(columns={"d": "e"})},
            "'d' only in the rows, 'e' only in the col",
        ),
        (
            changed(np.inf, ("7", "d"), ("d", "7")),
            r"'B' has an infinite value, inf, at \('7', 'd'\)",
        ),
        (changed("n/a", ("7", "d")), r"'B' has 'n/a' at \('7', 'd'\), which is not a number"),
        (changed(99, ("7", "d")), r"'B' is not symmetric: \('7', 'd'\) is 99 but"),
        (changed(0.5, ("NA", "NA")), "'B' does not hold distances.*'NA' is 0.5 from itself"),
        (CUBE + 0j, "real numbers"),
        ("study.csv", r"pydistatis.read\(\)"),
        (np.broadcast_to(0.0, (2, 10**6, 10**6)), "GB of memory"),
    ],
)
def test_bad_distances_are_named(x, message):
    with pytest.raises(pds.InputError, match=message):
        pds.Tables.from_distances(x)


@pytest.mark.parametrize("n", [4, 300])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_asymmetry_is_accepted_only_at_round_off(n, dtype):
    cube = euclidean_cube(n, 3).astype(dtype)
    cube[1, 0, 2] *= 1 + 4 * np.finfo(dtype).eps
    pds.Tables.from_distances(cube)
    cube[1, 0, 2] += cube.max() * np.finfo(dtype).eps ** 0.6
    with pytest.raises(pds.InputError, match=r"Table 1 is not symmetric: \(0, 2\)"):
        pds.Tables.from_distances(cube)
    averaged = pds.Tables.from_distances(cube, symmetrize=True).to_cube()
    assert_close(averaged, (cube.astype(float) + cube.mT) / 2, 1e-15)


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("sorting", pd.DataFrame([[1, 2], [2, 1]], ["a", "a"]), "items repeat the label 'a'"),
        ("sorting", pd.DataFrame([[1, 2], [2, 1]], columns=["J", "J"]), "repeat the label 'J'"),
        ("sorting", {"J": [1, 2], "K": [None, " "]}, "'K' has no values"),
        ("sorting", {"J": [1, 2], "K": [1]}, "items x assessors"),
        ("sorting", np.zeros((10**6, 2)), "GB of memory"),
        ("ranks", {"J": [1, "x"]}, r"'x' at \(1, 'J'\)"),
        ("ranks", {"J": [1, np.inf]}, "'J' has an infinite value, inf, for item 1"),
        ("blocks", {}, "no tables"),
        ("blocks", np.ones((4, 2)), r"pass \[block\]"),
        ("blocks", [np.ones((4, 2)), np.ones((3, 2))], "Table 1 has 3 items"),
        ("napping", np.ones((4, 3)), "3 columns do not divide"),
    ],
)
def test_bad_panels_are_named(kind, data, message):
    with pytest.raises(pds.InputError, match=message):
        getattr(pds.Tables, f"from_{kind}")(data)


def test_blocks_keep_their_assessors_in_any_order_and_shape():
    rng = np.random.default_rng(0)
    blocks = {name: pd.DataFrame(rng.normal(size=(4, 2)), ITEMS) for name in ("Zoe", "Al")}
    expected = [((x.values[:, None] - x.values) ** 2).sum(axis=2) for x in blocks.values()]
    for tables in (
        pds.Tables.from_blocks({"Zoe": blocks["Zoe"], "Al": blocks["Al"][::-1]}),
        pds.Tables.from_blocks(pd.concat(blocks, axis=1)),
        pds.Tables.from_napping(pd.concat(blocks), "long"),
    ):
        assert tables.names.tolist() == ["Zoe", "Al"]
        assert_close(tables.to_cube(), expected)


def test_an_option_that_contradicts_the_data_is_refused():
    places = np.random.default_rng(0).normal(size=(6, 4))
    with pytest.raises(pds.InputError, match="table_axis=2 applies only to a cube"):
        pds.Tables.from_distances(list(euclidean_cube(6, 4)), table_axis=2)
    with pytest.raises(pds.InputError, match="n_assessors is 5, but the data hold 2"):
        pds.Tables.from_napping(places, n_assessors=5)
    with pytest.raises(pds.InputError, match="n_variables is 3"):
        pds.Tables.from_napping(places, "long", n_variables=3, n_assessors=2)
    assert len(pds.Tables.from_napping(places, "long", n_variables=4, n_assessors=2)) == 2
