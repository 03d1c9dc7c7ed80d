from itertools import permutations

import numpy as np
import pytest

import pydistatis as pds
from benchmarks.rejections import false_rejections, sorts
from benchmarks.studies import euclidean_cube, without_items
from pydistatis.core.shuffles import Shuffler
from tests.oracle import assert_close, centre, plain_distatis


@pytest.mark.parametrize(("missing", "n_panels"), [(0, 200), (0.1, 60)])
def test_true_nulls_are_rejected_one_time_in_twenty(missing, n_panels):
    # Three standard errors either way; benchmarks/rejections.py runs 2,000.
    rates = false_rejections(sorts, 25, n_panels, missing)
    assert (rates < 0.05 + 3 * np.sqrt(0.0475 / n_panels)).all()
    assert rates[:5].mean() > 0.05 - 3 * np.sqrt(0.0475 / (5 * n_panels))


def test_it_is_the_exact_permutation_test_or_converges_to_it():
    tables = -centre(euclidean_cube(5, 2, shared=0.5)) / 2
    fit = pds.distatis(pds.Tables.from_covariances(tables))
    exact = np.array(
        [
            plain_distatis(np.array([tables[0], tables[1][np.ix_(p, p)]])).quality
            for p in permutations(range(5))
        ]
    )
    expected = np.mean(exact >= fit.quality - 1e-12)
    listed, drawn = (pds.consensus_test(fit, count, rng=0) for count in (None, 14_000))
    assert (listed.exact, drawn.exact) == (True, False)
    assert_close([listed.pvalue, *listed.tables["raw_pvalue"]], [expected] * 3)
    np.testing.assert_allclose([drawn.pvalue, *drawn.tables["raw_pvalue"]], expected, atol=0.01)
    assert drawn.chance == pytest.approx(exact.mean(), abs=0.002)
    np.testing.assert_allclose(drawn.tables["chance"], fit.rv_chance.iloc[0, 1], atol=0.004)


def test_the_consensus_test_finds_the_table_that_is_noise(monkeypatch):
    cube = euclidean_cube(20, 30, shared=2)
    cube[4] = euclidean_cube(20, 1, seed=9)[0]
    fit = pds.distatis(cube)
    test = pds.consensus_test(fit, rng=0)
    assert (test.pvalue, test.statistic) == (0.001, fit.quality)
    assert (
        test.table_pvalues.index[test.table_pvalues > 0.05].tolist()
        == test.unproved.tolist()
        == [4]
    )
    assert "p < 0.001\n" in str(test)
    monkeypatch.setenv("PYDISTATIS_NUM_THREADS", "1")
    assert (pds.consensus_test(fit, rng=0).null_distribution == test.null_distribution).all()


def test_one_persons_tables_agreeing_is_no_consensus():
    fit, people = pds.distatis(np.repeat(euclidean_cube(12, 6), 4, axis=0)), np.arange(24) // 4
    tests = [pds.consensus_test(fit, rng=0, clusters=c) for c in (None, people)]
    assert tests[0].tables["raw_pvalue"].max() < 0.05 < tests[1].tables["raw_pvalue"].median()
    assert tests[1].pvalue > 0.05
    known = pds.consensus_test(pds.distatis(fit.tables.with_clusters(people)), rng=0)
    assert known.tables.equals(tests[1].tables)


def test_among_many_tables_of_noise_none_agrees_after_adjustment():
    test = pds.consensus_test(pds.distatis(euclidean_cube(10, 100)), 999, rng=0)
    assert (test.tables["raw_pvalue"] <= 0.05).sum() >= 3
    assert test.table_pvalues.min() > 0.05


def test_any_number_of_tables_can_be_shown_to_agree():
    test = pds.consensus_test(pds.distatis(euclidean_cube(12, 300, shared=2)), rng=0)
    assert test.n_resamples == 999
    assert test.table_pvalues.max() < 0.02


def test_a_close_call_gets_more_resamples_and_the_same_list_on_every_seed():
    fit = pds.distatis(pds.datasets.load_beers())
    tests = [pds.consensus_test(fit, rng=seed) for seed in range(5)]
    assert {test.n_resamples for test in tests} == {9999}
    assert len({tuple(test.unproved) for test in tests}) == 1


def test_tables_with_few_orders_are_not_said_to_disagree():
    # Five items fall into a three and a two in only ten ways.
    same = pds.Tables.from_sorting({name: [1, 1, 1, 2, 2] for name in "ABCDEF"})
    test = pds.consensus_test(pds.distatis(same), rng=0)
    assert test.pvalue <= 0.001
    assert (test.unproved.tolist(), test.untestable.tolist()) == ([], list("ABCDEF"))
    assert str(test).endswith("no result could reach 0.05 for any one assessor.")
    assert "not shown" not in str(test)

    cube = np.repeat(euclidean_cube(5, 1), 6, axis=0)
    cube[0] = same.to_cube()[0]
    assert str(pds.consensus_test(pds.distatis(cube), rng=0)).endswith("reach 0.05 for 0.")


def test_it_says_when_it_could_not_have_found_agreement():
    twice = pds.distatis(np.repeat(euclidean_cube(3, 1), 2, axis=0))
    test = pds.consensus_test(twice)
    assert test.pvalue == test.floor == pytest.approx(1 / 6)
    assert "cannot tell whether the tables agree" in str(test)
    few = pds.consensus_test(pds.distatis(pds.datasets.load_beers()), 9, rng=0)
    assert "With only 9 resamples no result could reach 0.05" in str(few)


def test_scattered_gaps():
    cube = euclidean_cube(8, 10, shared=2)
    cube[:, 0, 1] = cube[:, 1, 0] = np.nan
    cube[:5, 2] = cube[:5, :, 2] = cube[5:, 3] = cube[5:, :, 3] = np.nan
    assert pds.consensus_test(pds.distatis(cube), 99, 0).pvalue == 0.01


@pytest.mark.parametrize("n_items", [9, 36, 37])
@pytest.mark.parametrize("similarity", ["rv", "scalar"])
def test_each_shuffle_is_the_fit_of_the_reordered_tables(n_items, similarity):
    cube, people = euclidean_cube(n_items, 20, shared=1), np.arange(20) % 15
    solution = pds.distatis(cube, similarity=similarity).solution
    shuffler = Shuffler(solution.similarity, people, solution.similarity.lengths)
    orders = shuffler.draw(np.random.default_rng(0), 7)
    units = -centre(cube) / np.linalg.norm(centre(cube), axis=(1, 2), keepdims=True)
    others = np.array([units[people != person].sum(axis=0) for person in people])
    others /= np.linalg.norm(others, axis=(1, 2), keepdims=True)
    for order, found in zip(orders[:, people], shuffler.statistics(orders), strict=True):
        cells = np.arange(20)[:, None, None], order[:, :, None], order[:, None]
        assert found[0] == pytest.approx(
            pds.distatis(cube[cells], similarity=similarity).quality, rel=1e-3
        )
        np.testing.assert_allclose(found[1:], (units[cells] * others).sum(axis=(1, 2)), atol=1e-6)


def test_turned_orders_keep_the_level():
    # With 48 items, each fresh order is also turned round three times.
    tests = [
        pds.consensus_test(pds.distatis(euclidean_cube(48, 6, seed=s)), 19, s) for s in range(200)
    ]
    for pvalues in [x.pvalue for x in tests], np.array([x.tables["raw_pvalue"] for x in tests]):
        assert np.mean(pvalues) == pytest.approx(0.525, abs=0.06)
        assert np.mean(np.less_equal(pvalues, 0.05)) < 0.05 + 3 * np.sqrt(0.0475 / 200)


def test_one_persons_tables_may_have_different_items():
    people = np.arange(24) // 3

    def pvalue(seed, shared):
        cube = np.repeat(euclidean_cube(12, 8, shared=shared, seed=seed), 3, axis=0)
        fit = pds.distatis(without_items(cube, 0.1, np.random.default_rng(seed)))
        return pds.consensus_test(fit, 19, seed, clusters=people).pvalue

    assert pvalue(0, shared=2) == 0.05
    assert np.mean([pvalue(seed, shared=0) for seed in range(40)]) == pytest.approx(0.525, abs=0.13)
