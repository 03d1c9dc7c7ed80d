"""Each group's regions on the item map, and groups and covariates on the table map."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

import pydistatis as pds
from benchmarks.calibration import nappers, shuffled, sorters
from benchmarks.groups import between, group_coverage, nappings, study, two_populations
from tests.oracle import assert_close

BEERS = pds.distatis(pds.datasets.load_beers())
SEXES = pds.datasets.load_beer_assessors()
BOOT = pds.bootstrap(BEERS, 200, rng=0)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("assessors", [sorters, nappers])
def test_each_groups_ellipses_cover_as_often_as_they_claim(assessors):
    rng = np.random.default_rng(0)
    rates = group_coverage(partial(two_populations, assessors, rng), (8, 24), 30, rng)
    assert ((rates > 0.91) & (rates < 0.99)).all()


def test_a_bootstrap_adds_regions_to_the_same_scores():
    regions = pds.by_group(BOOT, SEXES)
    for ours, plain in zip(regions, pds.by_group(BEERS, SEXES), strict=True):
        assert ours.equals(plain)
    assert_close(regions.ellipses(axes=(3, 1))[["x", "y"]], regions.partial_scores.iloc[:, [2, 0]])
    assert_close(regions.intervals().mean(axis=1), regions.partial_scores.to_numpy().ravel())
    assert regions.ellipses().equals(pds.by_group(BOOT, SEXES).ellipses())
    assert regions.covers(regions.partial_scores.iloc[::-1]).all()
    assert not regions.covers(BEERS.scores + 10).any()


def test_groups_may_be_crossed_as_tuples():
    crossed = pds.by_group(BOOT, [(sex, "young") for sex in SEXES])
    assert crossed.ellipses().index.equals(crossed.partial_scores.index)
    assert_close(crossed.ellipses(), pds.by_group(BOOT, SEXES).ellipses().to_numpy())
    assert crossed.covers(crossed.partial_scores).all()


def test_the_regions_of_a_moved_item_lie_apart():
    groups, people = between(30, 30)
    fit = study(nappings, groups, people, np.random.default_rng(0), shift=2.5)
    regions = pds.by_group(pds.bootstrap(fit, 200, rng=0), groups)
    assert not regions.covers(regions.partial_scores.loc[1]).loc[0].iloc[:2].any()


def test_copies_of_a_persons_table_do_not_narrow_the_regions():
    people = np.repeat(BEERS.tables.names, 4)
    fit = pds.distatis(BEERS.tables.to_cube().repeat(4, axis=0))
    copies = pds.by_group(pds.bootstrap(fit, 400, rng=0, clusters=people), SEXES).ellipses()
    ratio = copies["width"].mean() / pds.by_group(BOOT, SEXES).ellipses()["width"].mean()
    assert 0.85 < ratio < 1.15


def test_no_regions_for_a_tiny_group_an_unseen_item_or_noise():
    regions = pds.by_group(BOOT, list("aabbbbbbbb"))
    assert regions.ellipses()["width"].isna().tolist() == [True] * 8 + [False] * 8
    assert "No regions for 'a'" in pds.plots.group_map(regions).get_title()

    rng = np.random.default_rng(0)
    cube, groups = (
        np.concatenate([x[:15] for x in two_populations(nappers, rng)]),
        between(15, 15)[0],
    )
    noise = pds.by_group(pds.bootstrap(pds.distatis(shuffled(cube, rng)), 20, rng=0), groups)
    assert "could be noise" in noise.caveat
    assert not pds.plots.group_map(noise).patches

    cube[:15, 5] = cube[:15, :, 5] = np.nan
    regions = pds.by_group(pds.bootstrap(pds.distatis(cube), 50, rng=0), groups)
    assert regions.ellipses().isna().any(axis=1).loc[lambda x: x].index.tolist() == [(0, 5)]
    assert regions.covers(regions.partial_scores).all()


def test_the_ellipses_that_are_drawn_are_the_groups():
    regions = pds.by_group(BOOT, SEXES)
    patches = pds.plots.group_map(regions, level=0.8, axes=(2, 3)).patches
    drawn = [[*x.center, x.width, x.height, x.angle] for x in patches]
    assert_close(drawn, regions.ellipses(0.8, (2, 3)))
    assert patches[0].get_edgecolor() == patches[7].get_edgecolor() != patches[8].get_edgecolor()


def test_the_table_map_has_hotellings_ellipse_of_each_groups_people():
    people = np.repeat(BEERS.tables.names, 2)
    tables = pds.Tables.from_distances(BEERS.tables.to_cube().repeat(2, axis=0))
    fit = pds.distatis(tables.with_clusters(people))
    ellipse = pds.plots.table_map(fit, groups=SEXES).patches[1]
    men = fit.table_map()[0].to_numpy()[::2][SEXES == "m"]
    offsets = ellipse.get_patch_transform().transform([(1, 0), (0, 1), (0.6, 0.8)]) - men.mean(0)
    t2 = 6 * np.vecdot(offsets @ np.linalg.inv(np.cov(men.T)), offsets)
    assert_close(stats.f.sf(t2 * 4 / 10, 2, 4), [0.05] * 3)
    assert not pds.plots.table_map(fit, groups=SEXES, level=None).patches


def test_a_covariate_is_a_colour_scale_matched_by_label():
    ages = pd.Series(range(20, 30), BEERS.tables.names, name="$age_$")
    ax = pds.plots.table_map(BEERS, covariate=ages[::-1])
    ax.figure.canvas.draw()
    assert ax.collections[0].get_array().tolist() == ages.tolist()
    assert ax.figure.axes[1].get_ylabel() == "$age_$"
