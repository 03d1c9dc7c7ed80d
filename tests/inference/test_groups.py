"""The tests of groups and covariates: their conclusions, error rates and refusals."""

import pickle
import tracemalloc
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pydistatis as pds
from benchmarks import groups as simulated
from benchmarks.groups import (
    between,
    correlations,
    nappings,
    rates,
    sorts,
    study,
    twice,
    with_global_signal,
    within,
)
from benchmarks.studies import distances_between, euclidean_cube
from tests.oracle import assert_close

BEERS = pds.distatis(pds.datasets.load_beers())
SEXES = pds.datasets.load_beer_assessors()


def planted(values, people, seed=0, missing=0.0, shift=2.5):
    rng = np.random.default_rng(seed)
    return study(nappings, values, people, rng, shift=shift, missing=missing)


@pytest.mark.parametrize(
    "design", [between(5, 20), between(6, 10, 20), twice(6, 14), within(12, 3)]
)
def test_groups_that_are_alike_differ_as_often_as_claimed(design):
    maps, permanova, *_ = rates(sorts, design, 250, np.random.default_rng(0))
    assert 0.02 <= maps <= 0.085
    assert 0.02 <= permanova <= 0.085


@pytest.mark.parametrize(
    ("simulator", "design"),
    [
        (nappings, between(16, 64)),
        (correlations, between(16, 64)),
        (correlations, between(64, 16)),
        (with_global_signal, between(64, 16)),
        (nappings, within(20, 2)),
        (nappings, (np.linspace(0, 1, 60), np.arange(60))),
    ],
)
def test_a_noisier_group_fools_only_permanova(simulator, design):
    maps, permanova, *_ = rates(simulator, design, 80, np.random.default_rng(0), noisier=1)
    assert maps <= 0.12
    assert permanova >= 0.3


def test_random_halves_of_a_real_panel_do_not_differ():
    rate = simulated.random_splits(BEERS.tables, 0.5, 300, np.random.default_rng(0))
    assert 0.02 <= rate <= 0.08


@pytest.mark.parametrize("missing", [0, 0.25])
@pytest.mark.parametrize("design", [between(30, 50), between(20, 20, 20), within(30, 2)])
def test_the_items_that_moved_are_named_and_no_others(design, missing):
    test = pds.group_test(planted(*design, missing=missing), design[0], rng=0, clusters=design[1])
    assert sorted(test.moved) == [0, 1]
    assert test.items.query("pvalue <= 0.05").index.tolist() == [0, 1]
    assert test.items["share"].sum() == pytest.approx(1)
    assert "differ" in test.sentence
    assert "(p < 0.001). The items that moved: " in test.sentence


def test_a_covariate_names_itself_and_ignores_its_units():
    ages = pd.Series(np.linspace(20, 70, 60), name="age")
    fit = planted(ages.to_numpy(), np.arange(60), shift=4)
    test, other = (pds.covariate_test(fit, x, rng=0) for x in (ages, 1e-30 * (2000 - ages)))
    assert test.sentence.startswith("The map changes with 'age' (p < 0.001).")
    assert sorted(test.moved) == [0, 1]
    assert other.f == pytest.approx(test.f, rel=1e-10)


def test_splitting_a_cluster_is_a_difference_and_not_noise():
    rng, coarse = np.random.default_rng(0), np.arange(12) // 4
    piles = np.array([coarse] * 15 + [np.where(np.arange(12) < 2, 3, coarse)] * 15).T
    piles = np.where(rng.random(piles.shape) < 0.1, rng.integers(4, size=piles.shape), piles)
    fit = pds.distatis(pds.Tables.from_sorting(piles))
    assert pds.group_test(fit, between(15, 15)[0], rng=0).differ


def test_only_the_pairs_with_the_odd_group_differ():
    groups, people = between(20, 20, 20)
    test = pds.group_test(planted(groups, people), groups, rng=0)
    assert test.pairs["differ"].tolist() == [True, True, False]
    assert test.rv.loc[1, 2] > test.rv.loc[0, 1] + 0.05


def test_each_groups_agreement_and_rv_are_those_of_its_own_fit():
    test = pds.group_test(BEERS, SEXES, rng=0)
    own = [pds.distatis(BEERS.tables.select(sex == SEXES)) for sex in "fm"]
    assert_close(test.agreement, [fit.quality for fit in own])
    assert_close(test.rv.loc["f", "m"], pds.rv_coefficient(*(fit.compromise for fit in own)))
    assert test.sentence.startswith(
        "There is no evidence that the maps of 'f' and 'm' differ (p = "
    )
    assert test.moved.empty
    assert str(pickle.loads(pickle.dumps(test))) == str(test)


def test_copies_of_a_persons_table_are_no_new_evidence():
    people = np.repeat(BEERS.tables.names, 3)
    copies = pds.Tables.from_distances(BEERS.tables.to_cube().repeat(3, axis=0))
    # The groups are given by person.
    test = pds.group_test(pds.distatis(copies.with_clusters(people)), SEXES, rng=0)
    once = pds.group_test(BEERS, SEXES, rng=0)
    assert [test.f, test.pvalue, test.n_people] == pytest.approx([once.f, once.pvalue, 10])
    assert pds.group_test(pds.distatis(copies), SEXES[people].tolist(), rng=0).differ


@pytest.mark.parametrize(
    ("design", "n_resamples", "floor", "reason"),
    [
        (between(3, 3), None, 0.1, "With so few people in the groups (3, 3)"),
        (between(1, 40), None, 1, "With so few people in the groups (1, 40)"),
        (between(1, 1), None, 1, "With so few people in the groups (1, 1)"),
        (within(5, 2), None, 1 / 16, "With only 5 people with several values of group"),
        (between(9, 9), 9, 0.1, "With only 9 resamples"),
    ],
)
def test_a_design_that_cannot_reach_the_level_says_so(design, n_resamples, floor, reason):
    fit = planted(*design, shift=20)
    test = pds.group_test(fit, design[0], n_resamples, 0, clusters=design[1])
    assert test.floor == pytest.approx(floor)
    assert test.pvalue >= test.floor
    assert str(test).startswith(reason)
    assert "cannot reach 0.05" in test.sentence
    assert not test.items["moved"].any()


def test_people_in_one_group_only_are_counted_out():
    groups, people = within(12, 2)
    people[-6:] = np.arange(20, 26)
    test = pds.group_test(planted(groups, people), groups, rng=0, clusters=people)
    assert (test.within, test.n_people) == (True, 9)
    assert "the other 6 cannot be compared" in test.caveat


def test_tables_without_any_noise():
    groups, cube = between(40, 40)[0], euclidean_cube(8, 2)
    same = pds.group_test(pds.distatis(cube[0 * groups]), groups, rng=0)
    assert (same.pvalue, same.f_pvalue, same.r2, same.items["pvalue"].min()) == (1, 1, 0, 1)
    apart = pds.group_test(pds.distatis(cube[groups]), groups, rng=0)
    assert (apart.pvalue, apart.f, apart.r2) == (0.001, np.inf, pytest.approx(1))


def test_an_empty_table_takes_no_part():
    with pytest.warns(pds.DistatisWarning):
        fit = pds.distatis(pds.Tables.from_sorting(BEERS.tables.frame.assign(lazy=1)))
    test = pds.group_test(fit, {**SEXES, "lazy": "x"}, rng=0)
    assert str(test) == str(pds.group_test(BEERS, SEXES, rng=0))


@given(st.integers(0, 2**32), st.integers(3, 9), st.booleans())
def test_results_depend_on_neither_order_nor_units(seed, n_items, is_within):
    rng, (groups, people) = (
        np.random.default_rng(seed),
        within(6, 2) if is_within else between(3, 4),
    )
    cube = euclidean_cube(n_items, len(groups), shared=1, seed=seed)
    order, items = rng.permutation(len(groups)), rng.permutation(n_items)
    other = cube[order][:, items][:, :, items] * rng.lognormal(0, 5, (len(groups), 1, 1))
    first = pds.group_test(pds.distatis(cube), groups, clusters=people)
    second = pds.group_test(pds.distatis(other), groups[order], clusters=people[order])
    # These designs are small enough to enumerate, so no seed is needed.
    for name in ("f", "r2", "f_pvalue", "pvalue"):
        assert getattr(first, name) == pytest.approx(getattr(second, name), rel=1e-7)


class Lazy(Sequence):
    """Tables that are made when they are asked for."""

    def __len__(self):
        return 400

    def __getitem__(self, k):
        points = np.random.default_rng(0).normal(size=(150, 2))
        points[0] += 3 * (range(400)[k] % 2)
        return distances_between(points + 0.3 * np.random.default_rng(k + 1).normal(size=(150, 2)))


def test_streamed_tables_are_tested_without_being_loaded():
    fit, groups = pds.distatis(pds.Tables.from_distances(Lazy(), square=False)), np.arange(400) % 2
    tracemalloc.start()
    test = pds.group_test(fit, groups, 39, 0)
    assert test.moved[0] == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * 8 * 400 * 150**2
    assert_close(test.f, pds.group_test(pds.distatis(fit.tables.to_cube()), groups, 1).f)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda: pds.group_test(BEERS), "one label for each table"),
        (lambda: pds.group_test(BEERS, ["a"] * 10), "only one group"),
        (lambda: pds.group_test(BEERS, SEXES.drop("J3")), "no entry for table 'J3'"),
        (lambda: pds.group_test(BEERS.tables, SEXES), "result of distatis"),
        (lambda: pds.covariate_test(BEERS, SEXES), "'f' at \\('J1'\\), which is not a number"),
        (lambda: pds.covariate_test(BEERS, [4] * 10), "is 4 for every"),
        (lambda: pds.covariate_test(BEERS, [*range(9), np.nan]), "no entry for table 'J10'"),
        (lambda: pds.covariate_test(BEERS, [*range(9), np.inf]), "not finite for table 'J10'"),
        (lambda: pds.repeatability(BEERS), "people with several tables"),
        (lambda: pds.by_group(pds.bootstrap(BEERS, 9, "partial"), SEXES), "too small"),
        (lambda: pds.plots.group_map(pds.by_group(BEERS, SEXES)), "by_group\\(bootstrap"),
        (lambda: pds.plots.table_map(BEERS, groups=SEXES, covariate=range(10)), "not both"),
    ],
)
def test_bad_input_is_named(run, message):
    with pytest.raises(pds.InputError, match=message):
        run()


def test_repeatability_tells_a_steady_person_from_a_random_one():
    rng, cube = np.random.default_rng(0), euclidean_cube(30, 3, 2)
    cube = np.concatenate([cube[[0, 0, 1]], euclidean_cube(30, 6, 2, seed=1)])
    people = np.array(["steady"] * 2 + ["once"] + ["random"] * 6)
    order = rng.permutation(9)
    fit = pds.distatis(pds.Tables.from_distances(cube[order]).with_clusters(people[order]))
    found, is_steady = pds.repeatability(fit), people[order] == "steady"
    assert found["n_tables"].to_dict() == {"steady": 2, "once": 1, "random": 6}
    assert found.loc["steady", "repeatability"] == pytest.approx(1)
    assert abs(found.loc["random", "repeatability"]) < 0.04 < found.loc["random", "rv"]
    assert np.isnan(found.loc["once", "rv"])
    others = fit.rv.to_numpy()[is_steady][:, ~is_steady].mean()
    assert found.loc["steady", "rv_with_others"] == pytest.approx(others)


def test_a_few_erratic_people_do_not_hide_a_difference():
    rng, groups = np.random.default_rng(0), between(10, 30)[0]
    common, change = (x + x.T for x in rng.normal(size=(2, 60, 60)))
    noise = rng.normal(size=(40, 60, 60)) * np.where(np.arange(40) < 32, 0.2, 5)[:, None, None]
    cube = 30 * np.eye(60) + common + 0.15 * groups[:, None, None] * change + noise + noise.mT
    fit = pds.distatis(pds.Tables.from_covariances(cube, check=False))
    assert pds.group_test(fit, groups, rng=0).pvalue <= 0.01
