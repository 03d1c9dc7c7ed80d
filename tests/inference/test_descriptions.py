from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pydistatis as pds
from benchmarks.attributes import comments, false_findings, fit_blocks, ratings, shuffled
from pydistatis.inference._descriptions import shuffled_within_people
from pydistatis.inference._pvalues import false_discovery
from tests.oracle import assert_close

ITEMS = list("ABCDEF")


def profile(count=20, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, 6, 3))
    values[:, :, :2] -= values[:, :, :2].mean(axis=0)
    values[:, 0, 0] += 2
    values[:, 5, 1] -= 2
    names = ["sweet", "sour", "noise"]
    return {f"J{k}": pd.DataFrame(own, ITEMS, names) for k, own in enumerate(values)}


def fit_of(blocks):
    return pds.distatis(pds.Tables.from_blocks(blocks))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 1000))
def test_the_moments_are_those_of_every_shuffle(seed):
    values = np.random.default_rng(seed).exponential(size=(3, 4, 2))
    seen = np.array([[1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 0, 0]], bool)
    chance = shuffled_within_people(values * seen[:, :, None], seen, np.array([0, 1, 1]))
    totals = chance.totals_of(chance.scheme.every())
    assert len(totals) == 6 * 2 * 2
    assert_close(totals[0], chance.totals)
    assert_close(totals.mean(axis=0), chance.mean)
    assert_close(totals.var(axis=0), chance.variance)
    assert_close(((totals - chance.mean) ** 3).mean(axis=0), chance.third)


def test_on_ranks_it_is_friedmans_exact_test():
    ranks = np.array([[1, 2, 3], [1, 3, 2], [1, 2, 3], [2, 1, 3]])
    test = pds.attribute_test(fit_blocks(ranks[:, :, None]))
    null = [np.sum(np.sum(own, axis=0) ** 2) for own in product(*map(permutations, ranks))]
    assert test.exact
    assert test.pvalues.item() == pytest.approx(np.mean(null >= np.sum(ranks.sum(axis=0) ** 2)))


def test_the_false_discovery_rate_is_scipys():
    pvalues = np.random.default_rng(0).random(30).round(1) ** 3
    assert_close(false_discovery(pvalues), stats.false_discovery_control(pvalues))


@pytest.mark.parametrize("unit", [1, 1e120])
def test_the_attributes_and_items_that_differ_are_named(unit):
    test = pds.attribute_test(fit_of({k: unit * own for k, own in profile().items()}), rng=0)
    assert test.differing.tolist() == ["sweet", "sour"]
    assert test.by_item.tolist() == ["high in sweet", "", "", "", "", "low in sour"]
    assert test.sentence.startswith("2 of the 3 attributes tell the items apart")
    assert "not shown for 'noise'" in str(test)
    assert_close(test.values / unit, np.mean(list(profile().values()), axis=0))


def test_attributes_are_matched_by_name():
    blocks = profile()
    expected = pds.attribute_test(fit_of(blocks), rng=0).variables
    blocks["J3"] = blocks["J3"].iloc[::-1, ::-1].rename(columns=str.title).add_suffix(".3")
    assert pds.attribute_test(fit_of(blocks), rng=0).variables.equals(expected)


def test_a_persons_sessions_stay_together():
    rng = np.random.default_rng(0)
    once = shuffled(ratings(6, 12, rng), rng)
    tables = fit_blocks(once.repeat(4, axis=0)).tables
    assert len(pds.attribute_test(pds.distatis(tables), rng=0).differing) > 3
    test = pds.attribute_test(pds.distatis(tables.with_clusters(np.arange(48) // 4)), rng=0)
    assert_close(test.pvalues, pds.attribute_test(fit_blocks(once), rng=0).pvalues)
    assert test.differing.empty


def test_an_item_gains_nothing_from_meeting_generous_assessors():
    means = np.random.default_rng(0).normal(size=(8, 3)) * [1, 1, 0]
    values = means + np.repeat([0, 5], 6)[:, None, None]
    values[:6, 6:] = values[6:, :2] = np.nan
    test = pds.attribute_test(fit_blocks(values), rng=0)
    assert_close(test.values - test.values.mean(), means - means.mean(axis=0))
    assert test.differing.tolist() == ["attribute 0", "attribute 1"]


def test_noise_gives_few_findings():
    assert false_findings(12, 40, np.random.default_rng(0), missing=0.25).max() <= 0.125


def test_a_tiny_panel_says_that_it_could_find_nothing():
    test = pds.attribute_test(fit_blocks([[[1], [2], [4]]] * 2))
    assert test.floor == pytest.approx(1 / 6)
    assert "too few" in test.sentence


@pytest.mark.parametrize("names", [["X", "Y"], ["dim1", "dim2"], [0, 1], ["pos_x", "pos_y"]])
def test_a_nappings_axes_are_not_shared_attributes(names):
    fit = fit_of({k: own.iloc[:, :2].set_axis(names, axis=1) for k, own in profile().items()})
    with pytest.raises(pds.InputError, match="do not seem to share"):
        pds.attribute_test(fit)
    assert len(pds.attribute_test(fit, rng=0, shared=True).differing) == 2


def planted_words():
    texts = comments(6, 20, 80, np.random.default_rng(0)).set_axis(ITEMS)
    texts.loc["B", :9] += "; not too sweet; G1"
    return texts.add_prefix("J")


def test_each_item_gets_its_characteristic_words():
    fit, texts = fit_of(profile()), planted_words()
    each = pds.count_words(texts, by_assessor=True)
    for words in (texts, texts.iloc[::-1, ::-1], texts.to_numpy(), each, pds.count_words(texts)):
        test = pds.word_test(fit, words, rng=0)
        assert test.by_item.tolist() == ["", "not too sweet", "", "", "", ""]
        assert test.characteristic["value"].tolist() == [10]
        assert test.sentence.startswith("1 of the 6 items has characteristic words")


def test_a_word_needs_more_evidence_among_many():
    fit, texts = fit_of(profile()), planted_words()
    texts.loc["C", :"J2"] += "; rare"
    alone = pds.word_test(fit, texts.map(lambda text: "rare" * ("rare" in text)), rng=0)
    assert alone.item_pvalues.loc["C", "rare"] == pytest.approx(1 / 36, abs=0.01)
    assert pds.word_test(fit, texts, rng=0).item_pvalues.loc["C", "rare"] > 0.1


def test_words_are_shuffled_only_among_the_items_that_were_seen():
    values = ratings(8, 40, np.random.default_rng(0))
    values[5:, 0] = values[5:, 1] = np.nan
    fit = fit_blocks(values)
    texts = pd.DataFrame(np.where(np.isnan(values[:, :, 0].T), "", "nice"))
    assert (pds.word_test(fit, texts, rng=0).item_pvalues == 1).all(axis=None)
    with pytest.raises(pds.InputError, match="Name them alike"):
        pds.word_test(fit, texts.add_prefix("C"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (None, "no words to test"),
        ({"dry": [0.5] * 8}, "whole numbers"),
        ({"dry": [2] * 8}, "at least two words"),
        ({"dry": [-1] * 8}, "not negative"),
        ({"J1": ["dry"] * 3}, "3 entries where 8"),
    ],
)
def test_bad_words(words, message):
    with pytest.raises(pds.InputError, match=message):
        pds.word_test(pds.distatis(pds.datasets.load_beers()), words)
