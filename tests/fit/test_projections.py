from itertools import permutations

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
@pytest.mark.parametrize("normalization", ["mfa", "sumpca", "frobenius", "nuclear", "none"])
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


@pytest.mark.parametrize("similarity", ["rv", "scalar"])
def test_a_projected_tables_chance_levels_are_its_means_over_all_orders(similarity):
    cube = euclidean_cube(5, 7, shared=1)
    fit = pds.distatis(cube[1:], similarity=similarity)
    new = pds.project_tables(fit, [cube[0]])
    shuffled = pds.project_tables(fit, [cube[0][np.ix_(x, x)] for x in permutations(range(5))])
    assert new.chance[0] == pytest.approx(shuffled.rv_with_compromise.mean())
    assert new.mean_rv_chance[0] == pytest.approx(shuffled.mean_rv.mean())
    assert new.mean_rv[0] == pytest.approx(pds.distatis(cube).rv.iloc[0, 1:].mean())


@pytest.mark.parametrize("people", [range(6), [0, 1, 0, 2, 2, 2]])
def test_the_noise_ceiling_is_what_the_others_and_the_best_table_reach(people):
    tables = pds.Tables.from_distances(euclidean_cube(9, 6, shared=1))
    units = tables.cross_products()
    units /= np.linalg.norm(units, axis=(1, 2), keepdims=True)
    others = [units[np.array(people) != person].sum(axis=0) for person in people]
    fit = pds.distatis(tables.with_clusters(people) if len(set(people)) < 6 else tables)
    best = pds.project_tables(fit, pds.Tables.from_covariances([units.sum(axis=0)]))
    low = np.mean(list(map(pds.rv_coefficient, units, others)))
    assert best.noise_ceiling == pytest.approx((low, best.mean_rv[0]))
    assert f"{low:.3f} to {best.mean_rv[0]:.3f}" in str(best)
