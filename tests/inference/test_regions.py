"""The axes that the total bootstrap rotates, and the regions that it gives or withholds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import pydistatis as pds
from benchmarks import calibration as sim
from benchmarks.studies import distances_between, euclidean_cube, without_items
from tests.oracle import assert_close

BEERS = pds.datasets.load_beers()


def napping(spreads, n_items=12, count=25, seed=0, **options):
    rng = np.random.default_rng(seed)
    return sim.nappers(sim.places(n_items, spreads, rng), count, rng, **options)


def with_spread(boot, deviations):
    """Return the result with made-up replicates, which lie this far to either side on each axis."""
    steps = np.concatenate([np.eye(2), -np.eye(2)])[:, None] * 2**0.5
    return replace(boot, scores=boot.fit.scores.to_numpy() + steps * deviations)


@pytest.mark.parametrize(
    ("spreads", "n_aligned"),
    [([1.3], 2), ([1.3, 1], 2), ([1.5, 1.2, 0.5], 2), ([1.3, 1, 0.99], 3), ([1, 1, 1, 1], 4)],
)
def test_the_plane_is_rotated_with_the_axes_that_it_could_trade_places_with(spreads, n_aligned):
    fit = pds.distatis(napping(spreads, 16, noise=0.3))
    assert {pds.bootstrap(fit, 3, rng=seed).n_aligned for seed in range(3)} == {n_aligned}


@pytest.mark.parametrize("tables", [BEERS, napping([1, 1, 1, 1], 16, noise=0.3)])
def test_the_first_plane_does_not_depend_on_the_axes_kept(tables):
    first, *others = (
        pds.bootstrap(pds.distatis(tables, n), 99, rng=0) for n in (2, 3, 10, None, 1)
    )
    for boot in others:
        assert boot.n_aligned == first.n_aligned
        assert_close(boot.ratios["dim1"], first.ratios["dim1"])
    for boot in others[:-1]:
        assert_close(boot.ellipses(), first.ellipses())


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_tables_units_change_no_conclusion(unit):
    cube = napping([1.3, 1, 0.99], noise=0.3)
    plain, scaled = (pds.distatis(x, normalization="none") for x in (cube, cube * unit))
    assert_close(*(pds.bootstrap(fit, 30, rng=0).ratios for fit in (plain, scaled)), 1e-5)


def test_the_beers_keep_their_ellipses_on_every_seed():
    boots = [pds.bootstrap(pds.distatis(BEERS), rng=seed) for seed in range(10)]
    assert {(boot.n_aligned, boot.caveat) for boot in boots} == {(2, None)}
    assert min(map(sim.disjoint_pairs, boots)) >= 8


def test_without_structure_there_are_no_regions_and_nothing_raises():
    fit = pds.distatis(euclidean_cube(9, 12))
    boot = pds.bootstrap(fit, 50, rng=0)
    assert (boot.has_regions, boot.n_aligned) == (False, 0)
    assert "no clear structure" in boot.caveat
    assert boot.caveat in str(boot)
    assert_close(boot.ellipses()[["x", "y"]], fit.scores[["dim1", "dim2"]])
    assert boot.intervals().shape == (27, 2)
    for blank in (boot.ellipses().iloc[:, 2:], boot.intervals(), boot.ratios, boot.standard_errors):
        assert blank.isna().all(axis=None)
    assert boot.covers(fit.scores + 10).all()
    assert pds.bootstrap(fit, 50, "partial", 0).ellipses().notna().all(axis=None)


@pytest.mark.parametrize("missing", [0, 0.25])
def test_shuffled_panels_show_no_findings(missing):
    rng = np.random.default_rng(0)
    cube = without_items(napping([1.3, 1]), missing, rng) if missing else BEERS.to_cube()
    _, disjoint, ratios, axes = sim.findings_in_noise(cube, 80, rng)
    assert disjoint <= 0.1
    assert max(ratios, axes) <= 0.07


def test_one_persons_repeated_noise_is_no_structure():
    fit = pds.distatis(np.repeat(euclidean_cube(9, 8), 3, axis=0))
    assert pds.bootstrap(fit, 3).has_regions
    assert not pds.bootstrap(fit, 3, clusters=np.arange(24) // 3).has_regions


def test_a_correlation_that_all_items_share_is_no_structure():
    rng = np.random.default_rng(0)
    series = rng.normal(size=(20, 10, 50)) + rng.normal(size=(20, 1, 50))
    tables = pds.Tables.from_covariances([np.corrcoef(x) for x in series], center=False)
    assert not pds.bootstrap(pds.distatis(tables), 3).has_regions


def test_groups_that_differ_are_not_taken_for_noise():
    points = sim.places(8, [1.2, 1.1, 1], np.random.default_rng(0))
    cube = np.repeat(distances_between(np.array([points[:, :2], points[::-1, 1:]])), 5, axis=0)
    boot = pds.bootstrap(pds.distatis(cube, groups=np.arange(10) // 5), 20, rng=0)
    assert boot.standard_errors.max(axis=None) < 1e-5


@pytest.mark.parametrize("n_items", [6, 12])
def test_ratios_are_calibrated_on_the_axes_of_noise(n_items):
    assert sim.false_ratios(n_items, 25, [1.3], 40, np.random.default_rng(0)) <= 0.07


@pytest.mark.parametrize(
    ("assessors", "n_items", "spreads", "n_tables", "missing"),
    [
        (sim.sorters, 12, [1.3, 1], 25, 0),
        (sim.sorters, 12, [1.3, 1], 40, 0.3),
        (sim.nappers, 6, [1.3], 80, 0),
        (sim.nappers, 12, [1.3, 1, 0.97], 25, 0),
    ],
)
def test_ellipses_cover(assessors, n_items, spreads, n_tables, missing):
    rng = np.random.default_rng(0)
    population = sim.simulated(assessors, n_items, spreads, rng)
    assert 0.92 <= sim.coverage(population, n_tables, 60, rng, missing=missing)[0] <= 0.98


def test_distatisrs_ellipses_do_not_cover():
    assert sim.coverage(BEERS.to_cube(), 25, 20, np.random.default_rng(0), "partial")[0] < 0.8


@pytest.mark.parametrize(("n", "count", "freedom"), [(5, 4, 3), (10, 10, 18), (30, 20, 57)])
def test_the_radius_is_hotellings_for_the_numbers_of_tables_and_items(n, count, freedom):
    boot = pds.bootstrap(pds.distatis(napping([1.3, 1], n, count, noise=0.05), 2), 3)
    ellipses = with_spread(boot, [0.02, 0.01]).ellipses(0.9)
    squared = 2 * freedom / (freedom - 1) * stats.f.ppf(0.9, 2, freedom - 1) * count / (count - 1)
    assert_close(ellipses[["width", "height"]] / 2, [np.sqrt(squared) * np.array([0.02, 0.01])] * n)


def test_an_item_that_nobody_misplaced_is_not_certain_but_an_erratic_one_sets_no_floor():
    boot = pds.bootstrap(pds.distatis(napping([1.3, 1], noise=0.05), 2), 3)
    deviations = np.full((12, 2), 0.01)
    deviations[0], deviations[1] = 0, 1
    errors = with_spread(boot, deviations).standard_errors * (24 / 25) ** 0.5
    assert_close(errors[1:], deviations[1:])
    assert_close(errors.iloc[0] ** 2, [0.45 * 25 / 29 * 0.01**2] * 2)


def test_an_axis_tied_with_noise_may_point_anywhere_whatever_its_replicates_say():
    fit = pds.distatis(napping([1.3], 8, 80), 2)
    errors = with_spread(pds.bootstrap(fit, 3), [1e-3, 1e-3]).standard_errors
    assert errors["dim1"].max() < 2e-3
    assert errors["dim2"].min() > 0.6 * fit.scores["dim2"].std(ddof=0)


def test_doubt_in_the_restored_norms_moves_the_replicates_of_incomplete_tables():
    rng = np.random.default_rng(0)
    fit = sim.fit_cube(without_items(sim.sorters(sim.places(12, [1.3, 1], rng), 40, rng), 0.3, rng))
    tables = fit.solution.tables
    sure = tables._replace(survey=tables.survey._replace(correction=0.0))
    sure = replace(fit, solution=fit.solution._replace(tables=sure))
    with_doubt, without = (pds.bootstrap(x, 400, rng=0).scores for x in (fit, sure))
    stretches = np.log(np.sum(with_doubt**2, axis=(1, 2)) / np.sum(without**2, axis=(1, 2)))
    assert tables.survey.correction > 0.01
    assert stretches.std() == pytest.approx(tables.survey.correction / 3, rel=0.15)
