"""The item tree: its support, its cuts, co-occurrence and the names of piles."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import pydistatis as pds
from benchmarks.studies import random_sorts, without_items
from pydistatis.core import trees

BEERS = pds.distatis(pds.datasets.load_beers())
CARDS = pd.DataFrame(
    {
        "Ann": ["Pets", "Pets", "Pets", "fruit", "fruit", "fruit"],
        "Bo": ["pets ", "pets ", "wild", "food", "food", "food"],
        "Cy": ["Pets", "Pets", None, "Group 2", "Group 2", "Group 2"],
        "Di": ["animals", "animals", "animals", "fruit", "fruit", "sour"],
        "Ed": [1, 1, 1, 2, 2, 2],
    },
    index=["cat", "dog", "wolf", "fig", "pear", "lemon"],
)


def planted(n_groups, n_assessors=30, seed=0):
    rng, truth = np.random.default_rng(seed), np.arange(4 * n_groups) // 4
    slips = rng.random((len(truth), n_assessors)) < 0.2
    return pd.DataFrame(np.where(slips, rng.integers(n_groups, size=slips.shape), truth[:, None]))


def branch_sets(tree):
    return [frozenset(items) for items in tree.branches["items"]]


@given(st.integers(2, 15), st.integers(0, 1000))
def test_cuts_and_order_are_scipys(n, seed):
    linkage = hierarchy.linkage(np.random.default_rng(seed).normal(size=(n, 3)), "average")
    assert trees.branch_members(linkage)[-1].tolist() == hierarchy.leaves_list(linkage).tolist()
    for count in range(1, n + 1):
        theirs = hierarchy.fcluster(linkage, count, "maxclust")
        assert trees.cut(linkage, count).tolist() == pd.factorize(theirs)[0].tolist()


def test_the_tree_uses_every_axis():
    one_axis = pds.distatis(BEERS.tables, n_components=1)
    assert np.allclose(*(pds.item_tree(x, n_resamples=1).linkage for x in (BEERS, one_axis)))


def test_support_is_that_of_refitting_resamples():
    rng, frame = np.random.default_rng(0), planted(3, 6).iloc[::2]
    frame = pd.DataFrame(frame + rng.random(frame.shape))  # Ratings, which have no ties.
    tree = pds.item_tree(pds.distatis(pds.Tables.from_ranks(frame)), n_resamples=50, rng=0)
    found = []
    for columns in np.random.default_rng(0).integers(6, size=(50, 6)):
        drawn = pds.Tables.from_ranks(frame.iloc[:, columns].to_numpy())
        other = pds.item_tree(pds.distatis(drawn), n_resamples=1)
        sets = {frozenset(frame.index[list(items)]) for items in other.branches["items"]}
        found.append([branch in sets for branch in branch_sets(tree)])
    assert tree.support.min() < 0.9
    assert tree.support.tolist() == np.mean(found, axis=0).tolist()


@pytest.mark.parametrize("missing", [0, 0.25])
@pytest.mark.parametrize("n_groups", [2, 3, 8])
def test_planted_groups_are_suggested_and_firm(n_groups, missing):
    frame = without_items(planted(n_groups), missing, np.random.default_rng(0))
    tree = pds.item_tree(pds.distatis(pds.Tables.from_sorting(frame)), n_resamples=100, rng=0)
    assert tree.cut().tolist() == (np.arange(4 * n_groups) // 4 + 1).tolist()
    assert tree.sentence.endswith(f"{n_groups} of {n_groups}.")


def test_a_slip_among_perfect_sorts_makes_no_group():
    sorts = np.tile(np.arange(12)[:, None] // 4, 10)
    sorts[0, :2] = 1
    assert pds.item_tree(pds.distatis(pds.Tables.from_sorting(sorts)), n_resamples=1).n_groups == 3


def test_noise_has_no_firm_group():
    fit = pds.distatis(pds.Tables.from_sorting(random_sorts(20, 40, 6)))
    assert "resamples: 0 of" in pds.item_tree(fit, n_resamples=200, rng=0).sentence


def test_the_order_of_tied_items_earns_no_support():
    fit = pds.distatis(pds.Tables.from_sorting(np.tile([[1], [1], [1], [2], [2]], 5)))
    tree = pds.item_tree(fit, rng=0)
    support = dict(zip(branch_sets(tree), tree.support, strict=True))
    assert support.pop(frozenset({0, 1, 2})) == support.pop(frozenset({3, 4})) == 1
    assert sorted(support.values()) == pytest.approx([1 / 3, 1], abs=0.06)


def test_copies_of_a_person_add_no_support():
    copies = pds.Tables.from_sorting(np.tile(BEERS.tables.frame.to_numpy(), 8))
    once = pds.item_tree(BEERS, rng=0).support
    together = pds.item_tree(pds.distatis(copies.with_clusters([*range(10)] * 8)), rng=0).support
    assert np.abs(together - once).max() < 0.06
    assert pds.item_tree(pds.distatis(copies), rng=0).support.mean() > once.mean() + 0.15


def test_one_table_has_a_tree_but_no_support():
    tree = pds.item_tree(pds.distatis(BEERS.tables.select("J1")))
    assert tree.support.isna().all()
    assert "no support. This needs at least 2" in str(tree)


def test_pile_names_count_each_assessor_once_and_skip_codes():
    tree = pds.item_tree(pds.distatis(pds.Tables.from_sorting(CARDS)), rng=0)
    assert tree.pile_names(["cat", "dog", "wolf"]).to_dict() == {"Pets": 3, "animals": 1}
    assert tree.groups(2)["names"].tolist() == [("Pets", "animals"), ("fruit", "food")]
    assert tree.branches["names"].iloc[-1] == ()
    assert "called 'Pets', 'animals'" in str(tree)
    assert pds.item_tree(BEERS, n_resamples=1).pile_names(["Killian"]).empty


@pytest.mark.parametrize("metric", ["binary", "chi2"])
def test_cooccurrence_counts_those_who_saw_the_pair(metric):
    shares = pds.Tables.from_sorting(CARDS, metric).cooccurrence()
    assert shares.loc["cat"].tolist() == [1, 1, 0.75, 0, 0, 0]
    assert shares.loc["lemon", "fig"] == 0.8
    with pytest.raises(pds.InputError, match="needs sorts"):
        pds.datasets.load_faces().cooccurrence()


def test_bad_options_are_refused():
    with pytest.raises(pds.InputError, match="method must be one of"):
        pds.item_tree(BEERS, "centroid")
    with pytest.raises(pds.InputError, match="2 entries"):
        pds.item_tree(BEERS, clusters=[1, 2])
    with pytest.raises(pds.InputError, match="8 items cannot be cut into 9"):
        pds.item_tree(BEERS, n_resamples=1).cut(9)
