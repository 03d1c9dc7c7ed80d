import numpy as np
import pytest

import pydistatis as pds
from benchmarks.linked import Design, fit_linked, linked_cube
from benchmarks.studies import euclidean_cube, without_items
from pydistatis.core.shuffles import Shuffler


def gappy_fit(shared=1.0, **options):
    rng = np.random.default_rng(0)
    cube = without_items(euclidean_cube(12, 20, shared=shared), 0.4, rng)
    cube[0, 1:3, 5:] = cube[0, 5:, 1:3] = np.nan
    return pds.distatis(cube, **options)


@pytest.mark.parametrize("shared", [0, 1])
@pytest.mark.parametrize("similarity", ["rv", "scalar"])
def test_incomplete_tables_have_one_figure_of_agreement(shared, similarity):
    fit = gappy_fit(shared, similarity=similarity)
    test = pds.consensus_test(fit, 99, rng=0)
    eigenvalues = fit.table_eigenvalues
    figures = test.statistic, fit.table_map()[1].iloc[0], eigenvalues.iloc[0] / eigenvalues.sum()
    assert figures == pytest.approx([fit.quality] * 3, abs=1e-12)
    assert test.chance == pytest.approx(fit.quality_chance, abs=0.01)
    assert f"{fit.quality:.1%}" in str(fit)
    assert f"about {fit.quality_chance:.0%} by chance" in str(fit)
    assert (fit.quality > test.chance + 0.1) == (test.pvalue == 0.01) == bool(shared)


def test_the_shuffles_repeat_the_figure_that_the_fit_reports():
    fit = gappy_fit()
    storage, rng = fit.tables.storage, np.random.default_rng(1)
    orders = np.tile(np.arange(12), (20, 1))
    for order, seen in zip(orders, storage.seen, strict=True):
        order[seen] = rng.permutation(order[seen])
    cube = np.array([x[np.ix_(o, o)] for x, o in zip(fit.tables.to_cube(), orders, strict=True)])
    (shuffled,) = Shuffler(fit.solution.similarity, np.arange(20), np.ones(20)).qualities(
        orders[None]
    )
    assert shuffled == pytest.approx(pds.distatis(cube).quality, abs=1e-4)


@pytest.mark.parametrize("n_lacking", [3, 4])
def test_gaps_that_tables_have_in_common_do_not_pass_for_agreement(n_lacking):
    pvalues = []
    for seed in range(40):
        cube = euclidean_cube(10, 4, seed=seed)
        cube[:n_lacking, :3, 7:] = cube[:n_lacking, 7:, :3] = np.nan
        pvalues.append(pds.consensus_test(pds.distatis(cube), 39, rng=seed).pvalue)
    assert np.mean(pvalues) == pytest.approx(0.5, abs=0.12)


def test_the_table_map_does_not_part_sessions_that_never_met():
    design, rng = Design(n_sessions=3, n_anchors=5, n_tables=8, noise=0.3), np.random.default_rng(0)
    fit = fit_linked(linked_cube(design.truth(rng), design.item_sets(), design, rng), 2)
    second = fit.table_map()[0]["dim2"].to_numpy().reshape(3, 8)
    assert second.mean(axis=1).var() < 0.3 * second.var()


def test_the_chance_level_of_complete_tables_is_the_tests():
    beers = pds.datasets.load_beers()
    for tables in beers, beers.with_clusters(list("aaaaabbbbc")):
        fit = pds.distatis(tables)
        chance = pds.consensus_test(fit, 999, rng=0).chance
        assert fit.quality_chance == pytest.approx(chance, abs=0.005)


def test_a_large_study_is_summarised_without_shuffling():
    fit = pds.distatis(euclidean_cube(110, 100))
    assert fit.quality_chance is None
    assert "by chance" not in str(fit)
