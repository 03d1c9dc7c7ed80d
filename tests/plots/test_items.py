import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgba

import pydistatis as pds
from benchmarks.attributes import fit_blocks, ratings
from benchmarks.studies import euclidean_cube
from pydistatis import plots
from tests.oracle import assert_close
from tests.plots.test_plots import drawn, visible_labels

FIT = pds.distatis(pds.datasets.load_beers())
BOOT = pds.bootstrap(FIT, 100, rng=0)
SEXES = pds.datasets.load_beer_assessors()
STYLES = pd.Series(
    ["$ale", "lager", "lager", "$ale", "$ale", "lager", "$ale", "lager"], FIT.tables.items
)
MAPS = {
    "compromise": lambda ax, **options: plots.compromise_map(FIT, ax, **options),
    "partial": lambda ax, **options: plots.partial_scores(FIT, ax, groups=SEXES, **options),
    "bootstrap": lambda ax, **options: plots.bootstrap_map(BOOT, ax, **options),
    "groups": lambda ax, **options: plots.group_map(pds.by_group(BOOT, SEXES), ax, **options),
    "words": lambda ax, **options: plots.vocabulary(FIT, np.zeros((8, 1)), ax, **options),
    "segments": lambda ax, **options: plots.segment_maps(pds.segment(FIT, 1), [ax], **options)[0],
}


def draw(name, **options):
    return drawn(lambda ax: MAPS[name](ax, **options))


def texts(ax):
    return {text.get_text() for text in ax.texts if text.get_visible()}


@pytest.mark.parametrize("name", MAPS)
def test_every_map_colours_and_names_the_groups_and_suggests_none_without(name):
    ax = draw(name, item_groups=STYLES[::-1])
    colors, legend = ax.collections[0].get_facecolors(), ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()][:2] == ["$ale", "lager"]
    keys = {"$ale": legend.legend_handles[0], "lager": legend.legend_handles[1]}
    assert_close(colors, [to_rgba(keys[style].get_color()) for style in STYLES])
    assert len(np.unique(colors, axis=0)) == 2
    means = pd.DataFrame(ax.collections[0].get_offsets()).groupby(STYLES.to_numpy()).mean()
    assert_close(ax.collections[1].get_offsets(), means)
    assert texts(ax) == {*STYLES, *STYLES.index}
    assert len(np.unique(draw(name).collections[0].get_facecolors(), axis=0)) == 1


@pytest.mark.parametrize("name", MAPS)
def test_labels_can_be_turned_off_or_limited(name):
    assert texts(draw(name, labels=False, item_groups=STYLES)) == set()
    assert len(texts(draw(name, labels=3))) == 3
    assert texts(draw(name, labels=["Killian"])) == {"Killian"}


def test_the_table_map_takes_labels_too():
    assert texts(drawn(lambda ax: plots.table_map(FIT, ax, labels=["J2"]))) == {"J2"}


def test_a_label_that_is_hidden_removed_or_moved_by_hand_stays_so():
    ax = draw("compromise")
    hidden, removed, moved = ax.texts[:3]
    hidden.set(visible=False)
    removed.remove()
    moved.set_position((30, 40))
    ax.figure.set_size_inches(8, 8)
    ax.figure.draw_without_rendering()
    assert texts(ax) == set(STYLES.index) - {hidden.get_text(), removed.get_text()}
    assert moved.xyann == (30, 40)
    hidden.set_visible(True)
    ax.figure.draw_without_rendering()
    assert visible_labels(ax) == 7


def test_colours_are_given_by_group_or_by_item():
    by_group = {"lager": "gold", "$ale": "darkorchid4"}
    found = [
        draw("compromise", item_groups=STYLES, colors=own).collections[0].get_facecolors()
        for own in (by_group, STYLES.map(by_group), ["darkorchid4", "gold"])
    ]
    assert_close(found[0][1], to_rgba("gold"))
    assert_close(found[1:], [found[0]] * 2)


def test_the_drawn_ellipses_are_those_of_the_means():
    for name, groups in [("bootstrap", None), ("groups", SEXES)]:
        patches = draw(name, item_groups=STYLES, show="means").patches
        shapes = [[*own.center, own.width, own.height, own.angle] for own in patches]
        assert_close(shapes, pds.by_item_group(BOOT, STYLES, groups).ellipses())
    assert len(draw("bootstrap", item_groups=STYLES).patches) == 8 + 2
    assert len(draw("bootstrap", item_groups=STYLES, show="items", shape="hull").patches) == 8


def test_seventeen_networks_have_their_own_colours_and_only_they_are_named():
    fit, networks = pds.distatis(euclidean_cube(100, 5, shared=2)), np.arange(100) % 17 + 1000
    ax = drawn(lambda ax: plots.compromise_map(fit, ax, item_groups=networks), (9.5, 8))
    assert len(np.unique(ax.collections[0].get_facecolors(), axis=0)) == 17
    assert len(ax.get_legend().get_texts()) == visible_labels(ax) == 17
    assert texts(ax) == set(map(str, networks))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item_groups": "abc"}, "one label for each item"),
        ({"item_groups": STYLES[1:]}, "no entry for item 'Affligen'"),
        ({"item_groups": STYLES, "colors": {"lager": "red"}}, "no entry for item group"),
        ({"show": "means"}, "needs item_groups"),
        ({"labels": ["Stout"]}, "no item 'Stout'"),
        ({"labels": -1}, "at least 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(pds.InputError, match=message):
        draw("compromise", **options)


def test_the_circle_shows_the_correlations_their_intervals_and_the_test():
    variables = pds.project_variables(fit_blocks(ratings(8, 20, np.random.default_rng(0))), rng=0)
    ax = drawn(lambda ax: plots.correlation_circle(variables, ax, axes=(2, 1)))
    _, marks, crosses = ax.collections
    names = [text.get_text() for text in ax.texts]
    assert_close(marks.get_offsets(), variables.correlations.loc[names, ["dim2", "dim1"]])
    bars, ends = np.array(crosses.get_segments()), variables.intervals()
    assert_close(bars[:8, :, 0], ends.xs("dim2", level=1).loc[names])
    assert_close(bars[8:, :, 1], ends.xs("dim1", level=1).loc[names])
    is_grey = np.ptp(marks.get_facecolors()[:, :3], axis=1) == 0
    assert set(np.array(names)[~is_grey]) == set(variables.test.differing) < set(names)
