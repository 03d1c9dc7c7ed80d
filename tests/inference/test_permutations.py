from itertools import permutations, product

import numpy as np
import pytest

import pydistatis as pds
from benchmarks.rejections import false_rejections
from benchmarks.studies import euclidean_cube, without_items
from tests.oracle import centre, plain_distatis


@pytest.mark.parametrize("missing", [0, 0.1])
def test_true_nulls_are_rejected_one_time_in_twenty(missing):
    # Three standard errors of 300 panels either way; benchmarks/rejections.py runs 2,000.
    rates = false_rejections(25, 300, missing)
    assert (np.abs(rates - 0.05) < 0.038).all()


def test_the_consensus_test_converges_to_the_exact_permutation_test():
    tables = -centre(euclidean_cube(5, 2, shared=0.5)) / 2
    fit = pds.distatis(pds.Tables.from_covariances(tables))
    exact = np.array(
        [
            plain_distatis(np.array([tables[0], tables[1][np.ix_(p, p)]])).quality
            for p in permutations(range(5))
        ]
    )
    test = pds.consensus_test(fit, 20_000, rng=0)
    expected = np.mean(exact >= fit.quality - 1e-12)
    np.testing.assert_allclose([test.pvalue, *test.tables["raw_pvalue"]], expected, atol=0.01)
    assert test.chance == pytest.approx(exact.mean(), abs=0.002)
    np.testing.assert_allclose(test.tables["chance"], fit.rv_chance.iloc[0, 1], atol=0.004)


def test_the_consensus_test_finds_the_table_that_is_noise(monkeypatch):
    cube = euclidean_cube(20, 30, shared=2)
    cube[4] = euclidean_cube(20, 1, seed=9)[0]
    fit = pds.distatis(cube)
    test = pds.consensus_test(fit, rng=0)
    assert (test.pvalue, test.statistic) == (0.001, fit.quality)
    assert test.table_pvalues.index[test.table_pvalues > 0.05].tolist() == [4]
    monkeypatch.setenv("PYDISTATIS_NUM_THREADS", "1")
    assert (pds.consensus_test(fit, rng=0).null_distribution == test.null_distribution).all()


def test_one_persons_tables_agreeing_is_no_consensus():
    fit, people = pds.distatis(np.repeat(euclidean_cube(12, 6), 4, axis=0)), np.arange(24) // 4
    tests = [pds.consensus_test(fit, rng=0, clusters=c) for c in (None, people)]
    assert tests[0].tables["raw_pvalue"].max() < 0.05 < tests[1].tables["raw_pvalue"].median()
    assert tests[1].pvalue > 0.05


@pytest.mark.parametrize("share", [0, 0.2])
def test_the_pairwise_test_converges_to_the_exact_sign_test(share):
    cube = without_items(euclidean_cube(6, 9, shared=0.7), share, np.random.default_rng(0))
    pvalues = pds.pairwise_test(pds.distatis(cube), 20_000, 0, adjust=None).pvalues
    sizes = (
        np.sqrt(np.nanmean(cube**2, axis=(1, 2)))
        if share
        else np.linalg.eigvalsh(-centre(cube))[:, -1]
    )
    signs = np.array(list(product([1, -1], repeat=9)))
    for i, j in permutations(range(6), 2):
        differences = np.delete(np.nan_to_num(cube[:, i] - cube[:, j]), [i, j], axis=1)
        statistics = ((signs @ (differences / sizes[:, None])) ** 2).sum(axis=1)
        assert pvalues.iloc[i, j] == pytest.approx(
            np.mean(statistics >= statistics[0] * (1 - 1e-9)), abs=0.015
        )


def test_by_default_holms_correction_can_reject_and_twins_never_differ():
    points = np.random.default_rng(0).normal(size=(16, 2)) + 0.1 * np.random.default_rng(1).normal(
        size=(30, 16, 2)
    )
    points[:, 1] = points[:, 0]
    fit = pds.distatis(pds.Tables.from_blocks(points))
    test = pds.pairwise_test(fit, rng=pds.RRandom(1))
    assert test.raw_pvalues.iloc[0, 1] == 1
    assert (test.pvalues <= 0.05).mean(axis=None) > 0.85
    assert "use n_resamples=4_800" in str(pds.pairwise_test(fit, 999))


def test_scattered_gaps_and_unseen_pairs():
    cube = euclidean_cube(8, 10, shared=2)
    cube[:, 0, 1] = cube[:, 1, 0] = np.nan
    cube[:5, 2] = cube[:5, :, 2] = cube[5:, 3] = cube[5:, :, 3] = np.nan
    fit = pds.distatis(cube)
    assert pds.consensus_test(fit, 99, 0).pvalue == 0.01
    assert np.argwhere(pds.pairwise_test(fit, rng=0).pvalues.isna()).tolist() == [[2, 3], [3, 2]]
