import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from benchmarks.studies import euclidean_cube, random_sorts
from tests.oracle import assert_close

RNG = np.random.default_rng(0)
ITEMS = pd.Index(list("abcdefgh"))
SQUARES = {f"t{k}": pd.DataFrame(x, ITEMS, ITEMS) for k, x in enumerate(euclidean_cube(8, 4))}
COVARIANCES = {k: pd.DataFrame(np.cov(RNG.normal(size=(8, 20))), ITEMS, ITEMS) for k in SQUARES}
BLOCKS = {k: pd.DataFrame(RNG.normal(size=(8, 3)), ITEMS, list("xyz")) for k in SQUARES}
SORTS = random_sorts(8, 4, 4).set_axis(ITEMS).set_axis(list(SQUARES), axis=1)
STUDIES = [
    ("distances", SQUARES, {}),
    ("distances", {k: x * 1e80 for k, x in SQUARES.items()}, {}),
    ("distances", SQUARES, {"square": True}),
    ("covariances", COVARIANCES, {}),
    ("covariances", COVARIANCES, {"center": False}),
    ("sorting", SORTS, {}),
    ("sorting", SORTS, {"metric": "chi2"}),
    ("ranks", SORTS, {}),
    ("blocks", BLOCKS, {}),
    ("blocks", BLOCKS, {"scale": True}),
]


def reordered(data):
    if isinstance(data, pd.DataFrame):
        return data.iloc[::-1, ::-1]
    return {name: data[name].iloc[::-1, ::-1] for name in reversed(data)}


@pytest.mark.parametrize("similarity", ["rv", "scalar"])
@pytest.mark.parametrize("normalization", ["mfa", "sumpca", "nuclear", "none"])
@pytest.mark.parametrize(("kind", "data", "options"), STUDIES)
def test_active_tables_and_items_project_onto_themselves(
    kind, data, options, normalization, similarity
):
    fit = pds.distatis(
        getattr(pds.Tables, f"from_{kind}")(data, **options), 3, normalization, similarity
    )
    tables, names = pds.project_tables(fit, reordered(data)), fit.tables.names
    assert_close(tables.partial_scores.loc[names], fit.partial_scores)
    assert_close(tables.rv.loc[names], fit.rv)
    assert_close(tables.table_scores.loc[names], fit.table_scores)
    assert_close(tables.rv_with_compromise[names], fit.rv_with_compromise)

    items = pds.project_items(fit, reordered(data))
    assert_close(items.scores.loc[ITEMS], fit.scores)
    assert_close(items.partial_scores.loc[fit.partial_scores.index], fit.partial_scores)


def test_a_new_point_lands_where_geometry_puts_it():
    points = RNG.normal(size=(9, 2))
    distances = ((points[:, None] - points) ** 2).sum(axis=2)
    fit = pds.distatis(distances[:8, :8], normalization="none")
    new = pds.project_items(fit, [distances[8:, :8]]).scores.to_numpy()
    assert_close(((fit.scores - new) ** 2).sum(axis=1), distances[8, :8])


def test_mismatched_supplements_are_named():
    fit = pds.distatis(pds.Tables.from_sorting(SORTS))
    with pytest.raises(pds.InputError, match="lack 'h'"):
        pds.project_tables(fit, SORTS[:7])
    with pytest.raises(pds.InputError, match="lack 't3'"):
        pds.project_items(fit, SORTS.iloc[:, :3])
    with pytest.raises(pds.InputError, match="'t1' has no group for item 'a'"):
        pds.project_items(fit, SORTS[:1].assign(t1=None))
    with pytest.raises(pds.InputError, match="count of 'w' for item 'a' is -1"):
        pds.project_words(fit, pd.DataFrame({"w": -1}, ITEMS))


def test_words_can_be_phrases_and_an_empty_cell_is_no_word():
    texts = {"Ann": ["Very  dry; the", None], "Bo": ["very dry", "Café"]}
    counts = pds.count_words(texts, separator=";", stop_words=["The"])
    assert counts.to_dict("list") == {"café": [0, 1], "very dry": [2, 0]}


def test_chi2_distances_and_masses_give_correspondence_analysis():
    counts = RNG.poisson(5, (6, 4)) + 1.0
    shares = counts / counts.sum()
    expected = np.outer(shares.sum(1), shares.sum(0))
    singular = np.linalg.svd((shares - expected) / np.sqrt(expected), compute_uv=False)
    assert_close(pds.classical_scaling(*pds.chi2_distances(counts)).eigenvalues, singular[:3] ** 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pds.classical_scaling(SQUARES), "one complete table"),
        (lambda: pds.classical_scaling([1, 2, 3], [1, -1, 1]), "not negative"),
        (lambda: pds.classical_scaling([1, 2, 3], [1, 1]), "2 entries where 3"),
        (lambda: pds.chi2_distances([[1, 2], [0, 0]]), "Row 1 has no counts"),
        (lambda: pds.rv_coefficient(np.eye(2), np.eye(3)), "differ in shape"),
        (lambda: pds.rv_coefficient(np.eye(2), np.zeros((2, 2))), "not all zero"),
    ],
)
def test_bad_single_tables(call, message):
    with pytest.raises(pds.InputError, match=message):
        call()
