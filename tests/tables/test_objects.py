"""Frames and other packages' objects get the checks that files get."""

import io

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

import pydistatis as pds

ITEMS, NAMES = ["Oat", "Rye", "Rice", "Corn"], ["Ann", "Bo", "Cy"]
SORTS = pd.DataFrame([[1, 1, 2], [1, 2, 2], [2, 2, 1], [3, 1, 1]], ITEMS, NAMES)
VECTORS = np.random.default_rng(0).integers(1, 9, (3, 6)).astype(float)
CUBE = np.array(list(map(squareform, VECTORS)))


def through_csv(frame):
    return pd.read_csv(io.StringIO(frame.to_csv()))


def assert_cube(tables, cube, items=ITEMS):
    assert list(tables.items) == list(items)
    np.testing.assert_allclose(tables.to_cube(), cube, atol=1e-12)


@pytest.mark.parametrize("corner", [None, "wine", "vino"])
@pytest.mark.parametrize("items", [ITEMS, [239, 251, 325, 640]])
@pytest.mark.parametrize("kind", ["sorting", "ranks"])
def test_a_column_of_labels_is_no_assessor(corner, items, kind):
    construct = getattr(pds.Tables, f"from_{kind}")
    frame = through_csv(SORTS.set_axis(pd.Index(items, name=corner)))
    assert_cube(construct(frame), construct(SORTS).to_cube(), items)
    assert_cube(pds.read(frame, kind), construct(SORTS).to_cube(), map(str, items))


def test_nor_is_it_a_variable_or_a_distance():
    matrices = [through_csv(pd.DataFrame(own, ITEMS, ITEMS)) for own in CUBE]
    assert_cube(pds.Tables.from_distances(matrices), CUBE)
    assert_cube(pds.read(matrices, "distances"), CUBE)
    expected = pds.Tables.from_blocks([SORTS]).to_cube()
    assert_cube(pds.Tables.from_blocks([through_csv(SORTS)]), expected)
    assert_cube(pds.Tables.from_napping(through_csv(SORTS), n_variables=3), expected)


@pytest.mark.parametrize("names", [["judge", "item", "group"], ["wer", "was", "wo"]])
def test_a_long_table_is_no_wide_one(names):
    frame = SORTS.unstack().reset_index().set_axis(names, axis=1)
    for construct in pds.Tables.from_sorting, pds.Tables.from_ranks, pds.Tables.from_napping:
        with pytest.raises(pds.InputError, match=r"pydistatis\.read"):
            construct(frame)
    tables = pds.read(frame[frame.index != 99], columns=names[:2])
    assert_cube(tables, pds.Tables.from_sorting(SORTS).to_cube())


def test_a_code_among_the_variables_of_blocks_is_left_out_with_a_note():
    blocks = {
        who: pd.DataFrame(own, ITEMS, list("pqrs")) for who, own in zip(NAMES, CUBE, strict=True)
    }
    tables = pds.Tables.from_blocks(
        {k: x.assign(id=[412, 87, 935, 260]) for k, x in blocks.items()}
    )
    assert_cube(tables, pds.Tables.from_blocks(blocks).to_cube())
    assert "'id'" in tables.notes[0]


def test_condensed_vectors_in_an_array():
    assert_cube(pds.Tables.from_distances(VECTORS, items=ITEMS), CUBE)
    lower = CUBE[:, *np.tril_indices(4, -1)]
    assert_cube(pds.Tables.from_distances(lower, items=ITEMS, triangle="lower"), CUBE)
    assert list(pds.Tables.from_distances(pd.DataFrame(VECTORS, NAMES)).names) == NAMES
    tables = pds.Tables.from_covariances(lower, triangle="lower", diagonal=9, items=ITEMS)
    assert_cube(tables, CUBE + 9 * np.eye(4))
    assert list(pds.read(VECTORS, "distances", names="Ann,Bo,Cy").names) == NAMES
    with pytest.raises(pds.InputError, match="only to condensed"):
        pds.Tables.from_distances(CUBE, triangle="lower")


def test_a_matrix_cut_short_is_not_taken_for_vectors():
    with pytest.raises(pds.InputError, match="not square"):
        pds.Tables.from_distances(squareform(np.arange(1.0, 16))[:5])


@pytest.mark.parametrize("blank", [0, np.nan, np.inf])
@pytest.mark.parametrize("form", [np.array, list, da.from_array])
def test_correlations_need_their_diagonal(blank, form):
    whole = np.array([np.corrcoef(x) for x in np.random.default_rng(0).normal(size=(3, 4, 9))])
    given = np.where(np.eye(4, dtype=bool), blank, whole)
    with pytest.raises(pds.InputError, match="diagonal=1"):
        pds.Tables.from_covariances(form(given))
    assert_cube(pds.Tables.from_covariances(form(given), diagonal=1), whole, range(4))
    assert not (given.diagonal(axis1=1, axis2=2) == 1).any()


@pytest.mark.parametrize("dtype", [float, int])
def test_a_masked_dask_array_keeps_its_mask(dtype):
    mask = np.zeros(CUBE.shape, dtype=bool)
    mask[1, 0, 2] = mask[1, 2, 0] = True
    masked = np.ma.array(CUBE.astype(dtype), mask=mask)
    for lazy in da.from_array(masked, 1), da.ma.masked_array(da.from_array(masked.data), mask):
        assert_cube(pds.Tables.from_distances(lazy), np.where(mask, np.nan, CUBE), range(4))


def test_a_cube_of_zeros_and_ones_is_sorts():
    expected = pds.Tables.from_sorting(SORTS).to_cube()
    assert_cube(pds.Tables.from_sorting(1 - expected), expected, range(4))


def test_polars():
    polars = pytest.importorskip("polars", reason="needs polars")
    wide = polars.DataFrame({"grain": ITEMS} | SORTS.to_dict("list"))
    expected = pds.Tables.from_sorting(SORTS).to_cube()
    assert_cube(pds.Tables.from_sorting(wide), expected)
    long = wide.unpivot(index="grain", variable_name="judge", value_name="group")
    assert_cube(pds.read(long.lazy()), expected)
    gap = wide.with_columns(Ann=polars.Series([1, None, 2, 3]))
    assert pds.Tables.from_sorting(gap).frame["Ann"].isna().tolist() == [False, True, False, False]


def test_scikit_bio():
    skbio = pytest.importorskip("skbio", reason="needs scikit-bio")
    matrices = [skbio.DistanceMatrix(own, ITEMS) for own in CUBE]
    matrices[1] = matrices[1].filter(ITEMS[::-1])
    assert_cube(pds.Tables.from_distances(matrices), CUBE)
    assert_cube(pds.Tables.from_distances(matrices[0]), CUBE[:1])
    assert_cube(pds.read(dict(zip(NAMES, matrices, strict=True)), "distances"), CUBE)


def test_rsatoolbox():
    rdm = pytest.importorskip("rsatoolbox.rdm", reason="needs rsatoolbox")
    about = {"pattern_descriptors": {"kind": list("aabb"), "conds": ITEMS}}
    rdms = rdm.RDMs(VECTORS, rdm_descriptors={"subj": NAMES}, **about)
    for tables in pds.Tables.from_distances(rdms), pds.read(rdms, "distances"):
        assert_cube(tables, CUBE)
        assert list(tables.names) == NAMES
    assert list(pds.distatis(rdm.RDMs(VECTORS), square=False).scores.index) == [0, 1, 2, 3]


class Descriptors:
    """Offers what rsatoolbox's RDMs do, for where that package is not installed."""

    pattern_descriptors = property(lambda _: {"index": range(4), "conds": ITEMS})
    rdm_descriptors = property(lambda _: {"index": range(3), "session": [1, 1, 2]})

    def get_matrices(self):
        return CUBE


def test_objects_are_known_by_what_they_offer():
    assert_cube(pds.Tables.from_distances(Descriptors()), CUBE)
