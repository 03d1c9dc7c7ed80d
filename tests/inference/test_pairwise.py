import tracemalloc
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

import pydistatis as pds
from benchmarks.studies import distances_between, euclidean_cube, random_sorts, without_items
from pydistatis.inference import _swaps
from tests.oracle import assert_close, centre

BEERS = pds.distatis(pds.datasets.load_beers())
GROUPS = [1, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5]


def fit_sorts(sorts, **options):
    return pds.distatis(pds.Tables.from_sorting(pd.DataFrame(sorts), **options))


def differing(test):
    pairs = test.pairs[test.pairs["differ"]]
    return set(zip(pairs["first"], pairs["second"], strict=True))


def plain_pvalues(cube, people):
    """Return the raw and the step-down p-values, from the definitions and every swap."""
    if np.isnan(cube).any():
        sizes = np.sqrt(np.nanmean(cube**2, axis=(1, 2)))
    else:
        sizes = np.linalg.eigvalsh(-centre(cube))[:, -1]
    signs = np.array(list(product([1, -1], repeat=people.max() + 1)))[:, people]
    scores = []
    for i, j in combinations(range(cube.shape[1]), 2):
        differences = np.delete(np.nan_to_num(cube[:, i] - cube[:, j]), [i, j], axis=1)
        lengths = ((signs @ (differences / sizes[:, None])) ** 2).sum(axis=1)
        scores.append((lengths - lengths.mean()) / lengths.std())
    null, observed = np.array(scores), np.array(scores)[:, 0] - 1e-9
    stepped = np.array([np.mean(null[observed <= z].max(axis=0) >= z) for z in observed])
    adjusted = [stepped[observed >= z].max() for z in observed]
    return (null >= observed[:, None]).mean(axis=1), np.array(adjusted)


def with_gaps(cube, gaps, rng):
    if gaps == "items":
        return without_items(cube, 0.15, rng)
    if gaps == "cells":
        lost = np.triu(rng.random(cube.shape) < 0.1, 1)
        return np.where(lost | lost.mT, np.nan, cube)
    if gaps == "one cell":
        cube[1, 2, 3] = cube[1, 3, 2] = np.nan
    return cube


@pytest.mark.parametrize("gaps", [None, "one cell", "cells", "items"])
@pytest.mark.parametrize("people", [np.arange(11), np.arange(18) % 9], ids=["tables", "people"])
def test_small_panels_get_the_exact_step_down_test(gaps, people):
    cube = with_gaps(euclidean_cube(6, len(people), shared=0.7), gaps, np.random.default_rng(0))
    test = pds.pairwise_test(pds.distatis(cube), clusters=people)
    assert test.exact
    assert_close(test.pairs[["raw_pvalue", "pvalue"]].to_numpy().T, plain_pvalues(cube, people))


def test_random_swaps_converge_to_it():
    fit = pds.distatis(euclidean_cube(6, 15, shared=0.4))
    drawn, listed = pds.pairwise_test(fit, 16_000, pds.RRandom(1)), pds.pairwise_test(fit)
    assert (drawn.exact, listed.exact) == (False, True)
    np.testing.assert_allclose(drawn.pvalues, listed.pvalues, atol=0.015)


@given(st.integers(0, 1000), st.integers(4, 8), st.integers(2, 9))
@settings(derandomize=True, deadline=None, max_examples=20)
def test_the_order_of_items_and_tables_does_not_matter(seed, n, count):
    sorts = random_sorts(n, count, 4, seed)
    test, reversed_test = (pds.pairwise_test(fit_sorts(x)) for x in (sorts, sorts.iloc[::-1, ::-1]))
    assert_close(test.pvalues, reversed_test.pvalues.iloc[::-1, ::-1])
    assert (test.pairs["pvalue"] >= test.pairs[["raw_pvalue", "floor"]].max(axis=1)).all()


def test_the_beers_differ_alike_on_every_seed():
    first, *others = (pds.pairwise_test(BEERS, rng=seed) for seed in range(3))
    assert all(test.pvalues.equals(first.pvalues) for test in others)
    assert len(differing(first)) == 11
    assert ("Affligen", "EKU28") in differing(first)
    # Eight of the ten assessors set both of these alone, and none put them together.
    assert ("Buckler Highland", "EKU28") in differing(first)
    assert ("Affligen", "Fruit Defendu") not in differing(first)


def test_no_pvalue_is_below_one_in_the_resamples_and_the_data():
    test = pds.pairwise_test(pds.distatis(euclidean_cube(6, 40, shared=3)), 99, 0, adjust=None)
    assert (test.pairs["pvalue"] == 0.01).all()
    assert test.floor == 0.01


@pytest.mark.parametrize("adjust", ["holm", "fdr", None])
def test_the_other_adjustments(adjust):
    test = pds.pairwise_test(pds.distatis(euclidean_cube(6, 14, shared=0.6)), adjust=adjust)
    raw = np.sort(test.pairs["raw_pvalue"])
    expected = {
        "holm": np.minimum(np.maximum.accumulate(raw * np.arange(15, 0, -1)), 1),
        "fdr": false_discovery_control(raw),
        None: raw,
    }
    assert_close(np.sort(test.pairs["pvalue"]), expected[adjust])
    assert not np.allclose(expected["holm"], expected["fdr"])


def test_one_persons_repeated_tables_are_no_more_evidence():
    cube, people = euclidean_cube(6, 8, seed=1), np.arange(40) // 5
    repeated = pds.distatis(np.repeat(cube, 5, axis=0))
    once = pds.pairwise_test(pds.distatis(cube))
    assert differing(pds.pairwise_test(repeated, rng=0))
    assert not differing(once)
    assert_close(pds.pairwise_test(repeated, clusters=people).pvalues, once.pvalues)
    known = pds.distatis(repeated.tables.with_clusters(people))
    assert_close(pds.pairwise_test(known).pvalues, once.pvalues)


@pytest.mark.parametrize("metric", ["binary", "chi2"])
@pytest.mark.parametrize("count", [6, 10, 40])
@pytest.mark.parametrize("groups", [GROUPS, [1, 1, 2, 3, 4, 5, 6, 7], [1, 2, 3, 4]])
def test_identical_sorts_tell_apart_just_the_items_in_different_groups(groups, count, metric):
    test = pds.pairwise_test(fit_sorts(np.tile(groups, (count, 1)).T, metric=metric), rng=0)
    pairs = combinations(range(len(groups)), 2)
    assert differing(test) == {(i, j) for i, j in pairs if groups[i] != groups[j]}


def test_near_identical_nappings_tell_all_items_apart_but_twins():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(12, 2)) + 0.01 * rng.normal(size=(11, 12, 2))
    assert len(differing(pds.pairwise_test(pds.distatis(pds.Tables.from_blocks(points))))) == 66
    points[:, 1] = points[:, 0]
    test = pds.pairwise_test(pds.distatis(pds.Tables.from_blocks(points)))
    assert (len(differing(test)), test.raw_pvalues.iloc[0, 1]) == (65, 1)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_two_items_that_nearly_everyone_sets_alone_differ(missing):
    sorts = random_sorts(12, 20, 4)
    sorts.iloc[0, 1:], sorts.iloc[1, :-1] = 10, 11
    sorts = without_items(sorts, missing, np.random.default_rng(0))
    assert pds.pairwise_test(fit_sorts(sorts), rng=0).pvalues.iloc[0, 1] < 0.01


def test_two_items_far_to_either_side_differ_and_two_far_twins_do_not():
    points = 0.3 * np.random.default_rng(0).normal(size=(15, 10, 2))
    for second, differ in [(-6, True), (6, False)]:
        cube = distances_between(points + np.outer([6, second, *[0] * 8], [0, 1]))
        assert ((0, 1) in differing(pds.pairwise_test(pds.distatis(cube)))) == differ


def test_items_that_only_trade_places_do_not_differ_however_far_apart():
    sorts = np.tile(GROUPS, (30, 1)).T
    sorts[[0, 4], ::2] = sorts[[4, 0], ::2]
    assert pds.pairwise_test(fit_sorts(sorts), rng=0).pvalues.iloc[0, 4] > 0.5


def test_items_that_are_mostly_alone_by_chance_do_not_differ():
    rng = np.random.default_rng(0)
    sparse = np.tile([0, *range(15)], (20, 1))
    panels = (fit_sorts(rng.permuted(sparse, axis=1).T) for _ in range(40))
    assert sum(bool(differing(pds.pairwise_test(fit, 199, rng))) for fit in panels) <= 5


@pytest.mark.parametrize(
    ("count", "options", "words"),
    [
        (5, {}, "With only 5 assessors for each pair, no pair could reach 0.05"),
        (20, {"clusters": np.arange(20) % 4}, "With only 4 people for each pair"),
        (10, {"adjust": "holm"}, "The default, adjust='max', needs 6 assessors."),
        (30, {"adjust": "holm", "n_resamples": 999}, "Use n_resamples=2639 or more."),
        (30, {"n_resamples": 9}, "With only 9 resamples no pair could reach 0.05"),
    ],
)
def test_it_says_when_no_pair_could_differ(count, options, words):
    test = pds.pairwise_test(fit_sorts(np.tile(GROUPS, (count, 1)).T), rng=0, **options)
    assert test.floor > 0.05
    assert words in str(test)
    assert "of 66" not in str(test)


def test_holms_correction_gets_enough_resamples_by_default():
    test = pds.pairwise_test(pds.distatis(euclidean_cube(16, 30, shared=3)), rng=0, adjust="holm")
    assert len(differing(test)) == 120


def test_pairs_that_few_tables_or_none_saw():
    cube = euclidean_cube(8, 20, shared=3)
    cube[:4, 2] = cube[:4, :, 2] = cube[4:, 3] = cube[4:, :, 3] = np.nan
    test = pds.pairwise_test(pds.distatis(cube), rng=0)
    assert np.argwhere(test.pvalues.isna()).tolist() == [[2, 3], [3, 2]]
    assert str(test).splitlines() == [
        "Pairwise test: 21 of 27 pairs of items differ at 0.05, allowing for the number of pairs",
        "6 of the pairs could not have reached 0.05, because too few tables have both items "
        "(4 or fewer).",
    ]


def test_a_study_on_disk_is_tested_a_part_at_a_time(tmp_path, monkeypatch):
    cube, people = euclidean_cube(30, 1500, shared=0.3), np.arange(1500) % 500
    whole = pds.pairwise_test(pds.distatis(cube), 99, 0, clusters=people)
    np.save(tmp_path / "cube.npy", cube)
    fit = pds.distatis(np.load(tmp_path / "cube.npy", mmap_mode="r"))
    monkeypatch.setattr(_swaps, "_BLOCK_CELLS", 2**16)
    tracemalloc.start()
    parts = pds.pairwise_test(fit, 99, 0, clusters=people)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cube.nbytes * 0.7
    assert_close(parts.raw_pvalues, whole.raw_pvalues)
    np.testing.assert_allclose(parts.pvalues, whole.pvalues, atol=0.05)
    assert 20 < len(differing(parts)) < 415
