"""Segments: the hierarchy, the test of one segment, people, gaps, and what is said."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_valid_linkage

import pydistatis as pds
from benchmarks.assessors import nappings, panel, views
from benchmarks.splits import counts_found
from benchmarks.studies import random_sorts, without_items
from pydistatis.core import clustatis
from pydistatis.core.splits import concordance
from pydistatis.inference import _segments

NAPPING, SORTING = "nappings: unequal skill", "sorts: cut trees, half the noise"
BEERS = pds.distatis(pds.datasets.load_beers())


def fit_of(kind, sizes, seed=0, **options):
    return pds.distatis(panel(kind, sizes, np.random.default_rng(seed)), **options)


def agreement(labels, sizes):
    """Return the share of tables that are with the most of their planted segment."""
    planted = np.repeat(range(len(sizes)), sizes)
    return pd.crosstab(np.asarray(labels), planted).max(axis=1).sum() / len(planted)


@given(st.integers(2, 12), st.integers(2, 15), st.floats(0, 2), st.integers(0, 1000))
def test_the_hierarchy_equals_trying_every_pair(count, rank, shared, seed):
    rows = np.random.default_rng(seed).normal(size=(count, rank)) + shared
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    rv = rows @ rows.T

    def held(members):
        return np.linalg.eigvalsh(rv[np.ix_(members, members)])[-1]

    sets, heights = [[k] for k in range(count)], []
    while len(sets) > 1:
        loss, a, b = min((held(a) + held(b) - held(a + b), a, b) for a, b in combinations(sets, 2))
        sets = [x for x in sets if x not in (a, b)] + [a + b]
        heights.append(loss)
    linkage = clustatis.hierarchy(rv)
    assert is_valid_linkage(linkage)
    assert linkage[:, 2] == pytest.approx(heights, abs=1e-11)


@pytest.mark.parametrize(
    "kind",
    [
        SORTING,
        "sorts: lumpers and splitters",
        "nappings: own weights on the axes",
        "rankings: neighbours swapped",
        "connectivity: own strengths, and drift",
    ],
)
def test_one_segment_is_seldom_split(kind):
    found = [counts_found(kind, [size], 12) for size in (20, 60)]
    assert np.mean(np.concatenate(found) > 1) <= 2 / 24


def test_careless_assessors_are_no_segment():
    assert counts_found("nappings: 30% at random", [14], 50).max() == 1


@pytest.mark.parametrize("kind", ["sorts: round prototypes", NAPPING, "rankings: with noise"])
def test_two_segments_are_found(kind):
    assert np.mean(counts_found(kind, [40, 40], 30) == 2) >= 0.85


@pytest.mark.parametrize("sizes", [[60], [45, 15], [20, 20, 20], [12] * 4, [150, 150]])
def test_the_number_and_the_members_hold_across_seeds(sizes):
    fit = fit_of("connectivity: three factors", sizes)
    for seed in range(2):
        segments = pds.segment(fit, rng=seed)
        assert segments.n_segments == len(sizes)
        assert (segments.pvalue <= 0.05) == (len(sizes) > 1)
        assert segments.labels.tolist() == np.repeat(range(1, len(sizes) + 1), sizes).tolist()


def test_noise_identical_tables_and_an_outlier_are_one_segment():
    rng = np.random.default_rng(0)
    same = np.tile(rng.normal(size=(8, 2)), (30, 1, 1))
    outlier = views(same[0], 30, rng, 0.05)
    outlier[0] = rng.normal(size=(8, 2))
    for tables in (pds.Tables.from_sorting(random_sorts(12, 60)), *map(nappings, (same, outlier))):
        assert pds.segment(pds.distatis(tables), rng=0).n_segments == 1


def test_a_sort_by_colour_and_a_sort_by_shape_are_two_segments():
    colour, shape = np.divmod(np.arange(9), 3)
    with pytest.warns(pds.DistatisWarning, match="one group"):
        fit = pds.distatis(
            pds.Tables.from_sorting(np.array([colour] * 12 + [shape] * 8 + [0 * shape]).T)
        )
    segments = pds.segment(fit, rng=0)
    assert segments.labels.tolist() == [1] * 12 + [2] * 8 + [0]
    assert segments.homogeneity.tolist() == pytest.approx([1, 1])
    assert (
        segments.sentence == "The panel falls into 2 segments, of 12 and 8 assessors (p < 0.001)."
    )


def test_sorts_are_tested_as_sorts_when_they_come_as_distances():
    for seed in range(4):
        fit = fit_of("sorts: lumpers and splitters", [40], seed)
        cube = pds.distatis(fit.tables.to_cube())
        assert pds.segment(cube, rng=0).pvalue == pytest.approx(pds.segment(fit, rng=0).pvalue)


def test_nested_sorts_are_concordant_and_crossed_ones_are_not():
    def apart(labels):
        return np.array([float(a != b) for a, b in combinations(labels, 2)])

    assert concordance(apart("aaaabbbb"), apart("aabbccdd")) == pytest.approx(1)
    assert concordance(apart("aaaabbbb"), apart("abababab")) < 0


def test_stability_is_low_only_near_a_border():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 12, 2))
    blocks = [*views(first, 15, rng, 0.3), *views(second, 15, rng, 0.3)]
    torn = np.hstack([x / np.linalg.norm((x - x.mean(0)).T @ x) ** 0.5 for x in (first, second)])
    segments = pds.segment(pds.distatis(pds.Tables.from_blocks([*blocks, torn])), 2, rng=0)
    assert (segments.stability.iloc[:-1] == 1).all()
    assert segments.stability.iloc[-1] < 0.9
    noise = pds.segment(pds.distatis(nappings(rng.normal(size=(30, 12, 2)))), 3, rng=0)
    assert noise.stability.mean() < 0.6


def test_a_persons_tables_stay_together_and_count_once():
    rng = np.random.default_rng(1)
    people = views(rng.normal(size=(12, 2)), 4, rng, 1.0)
    tables = nappings(np.concatenate([views(person, 10, rng, 0.1) for person in people]))
    assert pds.segment(pds.distatis(tables), rng=0).n_segments == 4
    fit = pds.distatis(tables.with_clusters(np.repeat(list("abcd"), 10)))
    assert "at least 6 people" in pds.segment(fit, rng=0).sentence

    persons = np.r_[np.arange(20).repeat(2)[1:], 0]  # The last table is of the first person.
    segments = pds.segment(fit_of(NAPPING, [20, 20]), 2, clusters=persons, rng=0)
    assert (segments.labels.groupby(persons).nunique() == 1).all()
    assert segments.leaves.index.tolist() == list(range(20))
    assert len(segments.linkage) == 19


@pytest.mark.parametrize(("n_items", "missing"), [(16, 0.25), (50, 0.7)])
def test_incomplete_segments_are_found_and_refitted(n_items, missing):
    rng = np.random.default_rng(0)
    sorts = np.concatenate([[rng.permutation(n_items) % 4] * 60 for _ in range(2)])
    sorts = np.where(rng.random(sorts.shape) < 0.1, rng.integers(4, size=sorts.shape), sorts)
    frame = without_items(pd.DataFrame(sorts.T), missing, rng)
    segments = pds.segment(pds.distatis(pds.Tables.from_sorting(frame)), rng=0)
    assert segments.n_segments == 2
    assert agreement(segments.labels, [60, 60]) > 0.95
    for number, fit in segments.fits.items():
        alone = pds.distatis(pds.Tables.from_sorting(frame.loc[:, segments.labels == number]))
        assert np.allclose(fit.compromise, alone.compromise)
        assert segments.homogeneity[number] == pytest.approx(alone.quality)


def test_sessions_with_different_items_are_no_segments():
    frame = panel(SORTING, [60], np.random.default_rng(0)).frame.astype(float)
    frame.iloc[:3, :30] = frame.iloc[-3:, 30:] = np.nan
    assert pds.segment(pds.distatis(pds.Tables.from_sorting(frame)), rng=0).n_segments == 1


def test_setting_aside_takes_the_random_tables():
    rng = np.random.default_rng(0)
    segments = [views(rng.normal(size=(12, 2)), 10, rng, 0.2) for _ in range(2)]
    fit = pds.distatis(nappings(np.concatenate([*segments, rng.normal(size=(2, 12, 2))])))
    for choice in (True, 0.7):
        found = pds.segment(fit, 2, choice)
        assert found.labels.tolist() == [1] * 10 + [2] * 10 + [0] * 2
        assert found.sentence.endswith(f"RV below {found.threshold:.2f}: 2.")
        assert (found.rv.max(axis=1) < found.threshold).equals(found.labels == 0)


def test_the_options_of_the_fit_reach_the_segments_but_not_the_partition():
    plain = pds.segment(fit_of(NAPPING, [8, 8]), 3)
    options = {"n_components": 2, "normalization": "none", "similarity": "scalar"}
    other = pds.segment(fit_of(NAPPING, [8, 8], **options), 3)
    assert other.labels.equals(plain.labels)
    assert np.allclose(other.homogeneity, plain.homogeneity)
    assert {name: getattr(other.fits[1], name) for name in options} == options


def test_the_result_prints_and_pickles():
    segments = pds.segment(BEERS, rng=0)
    assert str(segments).startswith("The panel shows no clear segments (p = ")
    assert segments.overall_homogeneity == pytest.approx(BEERS.quality)
    assert pickle.loads(pickle.dumps(segments)).stability.equals(segments.stability)
    assert "cannot reach 0.05" in pds.segment(BEERS, n_resamples=9).sentence
    assert pds.segment(BEERS, 10).sizes.tolist() == [1] * 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_segments": 0}, "at least 1"),
        ({"n_segments": 11}, "more than the 10 assessors"),
        ({"set_aside": "yes"}, "True, False or an RV"),
        ({"clusters": [1, 2]}, "2 entries"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(pds.InputError, match=message):
        pds.segment(BEERS, **options)


def test_too_many_tables_are_refused():
    ranks = np.random.default_rng(0).random((4, _segments.MOST_TABLES + 1))
    with pytest.raises(pds.InputError, match="refused past 10,000 tables"):
        pds.segment(pds.distatis(pds.Tables.from_ranks(ranks)))
