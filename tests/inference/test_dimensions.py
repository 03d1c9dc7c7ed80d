import pickle
import tracemalloc

import dask.array
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pydistatis as pds
from benchmarks import calibration as sim
from benchmarks.studies import distances_between, euclidean_cube
from pydistatis.inference import _dimensions
from tests.oracle import assert_close

BEERS = pds.distatis(pds.datasets.load_beers())


def napping(spreads, n_items=12, count=25, seed=0, **options):
    rng = np.random.default_rng(seed)
    return sim.nappers(sim.places(n_items, spreads, rng), count, rng, **options)


def pvalues(tables, clusters=None, **options):
    return pds.dimension_test(pds.distatis(tables, **options), 199, 0, clusters=clusters).pvalues


@pytest.mark.parametrize("name", sim.dimension_studies(None))
def test_it_finds_the_true_axes_and_seldom_more(name):
    rng = np.random.default_rng(0)
    truth, study = sim.dimension_studies(rng)[name]
    found = sim.axes_found(study, 25, 15 if "factors" in name else 60, rng)
    assert np.mean(found > truth) <= 0.07
    assert np.mean(found < truth) <= 0.1


def test_the_beers_have_one_axis_on_every_seed():
    tests = [pds.dimension_test(BEERS, rng=seed) for seed in range(10)]
    assert {test.n_axes for test in tests} == {1}
    assert str(tests[0]).startswith("1 axis stands out from the noise (axis 2: p = 0.1")
    assert pickle.loads(pickle.dumps(tests[0])).pvalues.equals(tests[0].pvalues)


def test_the_sentence_says_when_there_is_no_axis_or_no_room_for_more():
    def sentence(cube):
        return str(pds.dimension_test(pds.distatis(cube), rng=0))

    assert sentence(euclidean_cube(9, 12)).startswith("No axis stands out from the noise (axis 1")
    assert sentence(napping([1.3, 1], 6, noise=0.1)) == (
        "At least 2 axes stand out from the noise; there are too few items to test axis 3."
    )
    assert sentence(euclidean_cube(3, 12, shared=3)).startswith("There are too few items")


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.integers(9, 14), st.integers(0, 99))
def test_tables_without_noise_have_their_own_rank(rank, n_items, seed):
    cube = napping(np.linspace(1, 0.5, rank), n_items, 4, seed, noise=0)
    assert pds.dimension_test(pds.distatis(cube, square=False), 99, 0).n_axes == rank


def test_the_axes_kept_the_units_the_items_order_and_empty_tables_change_nothing():
    cube = napping([1.3, 0.3])
    expected = pvalues(cube)
    assert 0.05 < expected.iloc[-1] < 1
    assert_close(pvalues(cube[:, ::-1, ::-1] * 1e90, n_components=1), expected)
    assert_close(*(pvalues(x, normalization="none") for x in (cube, cube * 1e-200)))
    with pytest.warns(pds.DistatisWarning):
        assert_close(pvalues([0 * cube[0], *cube]), expected)


def test_one_persons_tables_count_once():
    cube, people = napping([1.3, 1], count=10), np.repeat(np.arange(10), [4, 6] * 5)
    assert_close(pvalues(cube[people], people), pvalues(cube))
    assert_close(
        pvalues(pds.Tables.from_distances(cube[people]).with_clusters(people)), pvalues(cube)
    )
    assert len(pvalues(cube[people])) > len(pvalues(cube))


def test_groups_have_equal_shares_as_in_the_fit():
    cube = np.concatenate([napping([0.0], count=2000), napping([1.3], count=8)])
    assert pvalues(cube, groups=np.arange(2008) < 2000).iloc[0] <= 0.05 < pvalues(cube).iloc[0]


@pytest.mark.parametrize(
    ("center", "diagonal", "n_axes"), [(True, 1, 2), (False, 1, 3), (False, 0, 3)]
)
def test_a_factor_that_all_items_share_is_an_axis_only_if_uncentred(center, diagonal, n_axes):
    rng = np.random.default_rng(0)
    turns = np.linspace(0, 5, 15)
    loadings = np.column_stack([np.ones(15), np.cos(turns), np.sin(turns)])
    series = loadings @ rng.normal(size=(30, 3, 200)) + rng.normal(size=(30, 15, 200))
    cube = np.array([np.corrcoef(x) for x in series]) - (1 - diagonal) * np.eye(15)
    assert len(pvalues(pds.Tables.from_covariances(cube, center=center))) == n_axes + 1


def test_pairs_that_nobody_saw_add_no_axis():
    def n_axes(cube):
        own = cube.shape[1] // 3
        cube[:20, :own] = cube[:20, :, :own] = cube[20:, -own:] = cube[20:, :, -own:] = np.nan
        return pds.dimension_test(sim.fit_cube(cube), 39, 0).n_axes

    rng = np.random.default_rng(1)
    # Sorting bends a plane a little, so now and then a third axis is rightly found.
    planes = [n_axes(sim.sorters(sim.places(18, [1.3, 1], rng), 40, rng)) for _ in range(8)]
    assert sum(found > 2 for found in planes) <= 1
    assert {n_axes(sim.clustered_sorts(40, rng)) for _ in range(5)} == {2}


def test_zeros_on_the_diagonal_of_precise_correlations_add_no_axis():
    rng = np.random.default_rng(0)
    loadings = sim.places(10, [0.4, 0.3], rng)
    errors = 1e-4 * rng.normal(size=(20, 10, 10))
    cube = (loadings @ loadings.T + errors + errors.mT) * (1 - np.eye(10))
    assert len(pvalues(pds.Tables.from_covariances(cube, diagonal=0))) == 3


def test_three_tables_seldom_give_an_axis_too_many():
    rng = np.random.default_rng(0)

    def study(count):
        return sim.nappers(sim.places(8, [1.3, 1], rng), count, rng, skills=(1, 1))

    assert np.mean(sim.axes_found(study, 3, 100, rng) > 2) <= 0.07


def test_every_storage_gives_the_same_answer(tmp_path):
    rng = np.random.default_rng(0)
    blocks = sim.places(40, [1, 0.8], rng) + rng.normal(size=(90, 40, 2))
    cube = distances_between(blocks)
    np.save(tmp_path / "cube.npy", cube)
    on_disk, lazy = np.load(tmp_path / "cube.npy", "r"), dask.array.from_array(cube, (30, -1, -1))
    expected = pvalues(cube), pds.bootstrap(pds.distatis(cube), 9, rng=0).ratios
    assert len(expected[0]) == 3
    for tables in (pds.Tables.from_blocks(blocks), on_disk, lazy):
        assert_close(pvalues(tables), expected[0])
        assert_close(pds.bootstrap(pds.distatis(tables), 9, rng=0).ratios, expected[1], 1e-4)


def test_many_tables_need_no_copy_and_no_matrix():
    cube = euclidean_cube(16, 40_000, 2, shared=1)
    fit = pds.distatis(cube)
    tracemalloc.start()
    pds.dimension_test(fit, 39, 0)
    pds.bootstrap(fit, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cube.nbytes / 2


def test_the_shortcuts_change_no_pvalue(monkeypatch):
    cube = napping([1.3, 0.5, 0.35, 0.3], 16, 40)
    quick = pvalues(cube)
    monkeypatch.setattr(_dimensions, "_BEYOND_DOUBT", np.inf)
    monkeypatch.setattr(_dimensions, "_REMEMBERED_CELLS", 0)
    assert_close(pvalues(cube), quick)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pds.dimension_test(BEERS.tables), "result of distatis"),
        (lambda: pds.dimension_test(BEERS, 9), "at least 19"),
        (lambda: pds.dimension_test(BEERS, rng="x"), "rng must be"),
        (lambda: pds.dimension_test(BEERS, clusters=[0, 1] * 5), "at least 3"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(pds.InputError, match=message):
        call()


def test_max_axes_stops_early_and_says_so():
    fit = pds.distatis(pds.datasets.load_beers())
    whole, stopped = (pds.dimension_test(fit, rng=0, max_axes=most) for most in (5, 1))
    assert stopped.pvalues.tolist() == whole.pvalues.tolist()[:1]
    assert (stopped.is_lower_bound, whole.is_lower_bound) == (True, False)
    assert str(stopped).endswith("later ones were not tested.")
