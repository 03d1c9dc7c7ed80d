from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pydistatis as pds
from benchmarks.studies import euclidean_cube, random_sorts
from pydistatis import plots
from tests.oracle import assert_close

HOSTILE = ["$x_", "$\\frac$", "<b>", "=1+1", "_under", "two\nlines", "é" * 80]
FIT = pds.distatis(
    pds.Tables.from_distances(euclidean_cube(7, 7, shared=2), items=HOSTILE, names=HOSTILE)
)
COUNTS = pd.DataFrame(np.eye(7), HOSTILE, HOSTILE)
MAPS = {
    "compromise": lambda ax: plots.compromise_map(FIT, ax),
    "partial": lambda ax: plots.partial_scores(FIT, ax),
    "groups": lambda ax: plots.partial_scores(
        FIT, ax, groups=HOSTILE[:2] * 3 + ["$x_"], color_by="item"
    ),
    "ellipses": lambda ax: plots.bootstrap_map(pds.bootstrap(FIT, 50, rng=0), ax),
    "hulls": lambda ax: plots.bootstrap_map(pds.bootstrap(FIT, 50, rng=0), ax, shape="hull"),
    "words": lambda ax: plots.vocabulary(FIT, COUNTS, ax),
    "tables": lambda ax: plots.table_map(FIT, ax, groups=HOSTILE),
}
CHARTS = {
    "weights": lambda ax: plots.weights(FIT, ax, groups=HOSTILE),
    "rv": lambda ax: plots.rv_heatmap(FIT, ax),
    "residuals": lambda ax: plots.residuals(FIT, ax),
}


def drawn(draw, size=(7, 6)):
    ax = Figure(size, layout="constrained").add_subplot()
    assert draw(ax) is ax
    ax.figure.draw_without_rendering()
    return ax


def visible_labels(ax):
    boxes = [text.get_window_extent() for text in ax.texts if text.get_visible()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    return len(boxes)


@pytest.mark.parametrize("name", MAPS)
def test_maps_have_equal_scales_inertia_and_clear_labels(name):
    ax = drawn(MAPS[name])
    unit = np.diff(ax.transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert unit[0] == pytest.approx(unit[1], rel=0.01)
    assert "% of the inertia" in ax.get_xlabel()
    assert visible_labels(ax) >= 7
    assert {"$\\frac$", "two lines"} <= {text.get_text() for text in ax.texts}


@pytest.mark.parametrize("name", CHARTS)
def test_charts_show_hostile_labels_as_text(name):
    names = {text.get_text() for text in drawn(CHARTS[name]).get_xticklabels()}
    assert {"$\\frac$", "$x_", "two lines"} <= names


def test_each_bar_is_the_weight_of_the_table_named_under_it():
    fit = pds.distatis(pds.datasets.load_beers())
    ax = drawn(lambda ax: plots.weights(fit, ax))
    heights = [bar.get_height() for bar in ax.patches]
    assert_close([bar.get_center()[0] for bar in ax.patches], ax.get_xticks())
    assert heights == fit.weights[[text.get_text() for text in ax.get_xticklabels()]].tolist()
    assert heights == sorted(heights, reverse=True)


@pytest.mark.parametrize(("of", "n_kept"), [("compromise", 3), ("tables", 1)])
def test_the_scree_shows_each_axis_share_and_colours_those_kept(of, n_kept):
    bars = drawn(lambda ax: plots.scree(FIT, ax, of=of)).patches
    values = FIT.spectrum[:6] if of == "compromise" else FIT.table_eigenvalues
    assert_close([bar.get_height() for bar in bars], values / values.sum())
    assert [bar.get_facecolor() for bar in bars].count(bars[0].get_facecolor()) == n_kept


def test_heat_maps_show_the_values_under_their_names():
    fit = pds.distatis(pds.datasets.load_beers())
    for draw, values in [(plots.rv_heatmap, fit.rv), (plots.residuals, fit.residuals.T)]:
        ax = drawn(partial(draw, fit))
        rows, columns = (
            [text.get_text() for text in axis.get_ticklabels()] for axis in (ax.yaxis, ax.xaxis)
        )
        assert_close(ax.images[0].get_array(), values.loc[rows, columns])


@pytest.mark.parametrize(("level", "axes"), [(0.95, (1, 2)), (0.8, (3, 1))])
def test_the_drawn_outline_is_the_edge_of_the_region(level, axes):
    boot = pds.bootstrap(FIT, 200, rng=0)
    ax = drawn(lambda ax: plots.bootstrap_map(boot, ax, level=level, axes=axes))
    for turn in np.linspace(0, 6, 9):
        for reach in (0.99, 1.01):
            on_circle = reach * np.array([np.cos(turn), np.sin(turn)])
            points = np.array([e.get_patch_transform().transform(on_circle) for e in ax.patches])
            assert (boot.covers(points, level, axes) == (reach < 1)).all()
            assert reach > 1 or all(ax.viewLim.contains(*point) for point in points)


def test_a_hull_wraps_its_share_of_the_replicates():
    boot = pds.bootstrap(FIT, 200, rng=0)
    ax = drawn(lambda ax: plots.bootstrap_map(boot, ax, level=0.8, shape="hull"))
    for hull, cloud in zip(ax.patches, boot.scores[:, :, :2].swapaxes(0, 1), strict=True):
        assert hull.get_path().contains_points(cloud, radius=1e-9).sum() == 160


@pytest.mark.parametrize("shape", ["ellipse", "hull"])
def test_noise_is_drawn_without_regions_and_the_figure_says_why(shape):
    boot = pds.bootstrap(pds.distatis(pds.Tables.from_sorting(random_sorts(8, 12))), 50, rng=0)
    ax = drawn(lambda ax: plots.bootstrap_map(boot, ax, shape=shape))
    assert len(ax.patches) == 0
    assert "no clear structure" in " ".join(ax.get_title().split())
    assert "95%" not in ax.get_title()
    assert_close(ax.collections[0].get_offsets(), boot.fit.scores[["dim1", "dim2"]])


def test_the_map_shows_the_scores_and_an_item_keeps_its_colour():
    dots = drawn(lambda ax: plots.compromise_map(FIT, ax, axes=(3, 1))).collections[0]
    assert_close(dots.get_offsets(), FIT.scores[["dim3", "dim1"]])
    turned = pds.Tables.from_distances(FIT.tables.to_cube()[:, ::-1, ::-1], items=HOSTILE[::-1])
    other = drawn(lambda ax: plots.compromise_map(pds.distatis(turned), ax)).collections[0]
    assert_close(other.get_facecolors()[::-1], dots.get_facecolors())
    assert_close(
        [e.get_edgecolor() for e in drawn(MAPS["ellipses"]).patches], dots.get_facecolors()
    )


def test_a_hundred_items_are_all_named_and_stay_apart_when_resized():
    fit = pds.distatis(euclidean_cube(100, 5, shared=2))
    ax = drawn(lambda ax: plots.compromise_map(fit, ax), (9.5, 8))
    assert visible_labels(ax) == 100
    ax.figure.set_size_inches(3, 3)
    ax.figure.draw_without_rendering()
    assert visible_labels(ax) > 20


def test_many_tables_are_drawn_without_their_matrix():
    fit = pds.distatis(euclidean_cube(8, 900, shared=1))
    assert visible_labels(drawn(lambda ax: plots.table_map(fit, ax))) >= 10
    image = drawn(lambda ax: plots.rv_heatmap(fit, ax)).images[0].get_array()
    assert "matrix" not in vars(fit.solution.similarity)
    assert image[0, -1] == pytest.approx(fit.rv.loc[fit.weights.idxmax(), fit.weights.idxmin()])


def test_one_axis_is_drawn_along_a_line_and_a_missing_axis_is_named():
    fit = pds.distatis(FIT.tables, 1)
    assert (
        not drawn(lambda ax: plots.compromise_map(fit, ax)).collections[0].get_offsets()[:, 1].any()
    )
    with pytest.raises(pds.InputError, match="from 1 to 3"):
        plots.compromise_map(FIT, axes=(1, 4))


def test_distatisrs_ellipses_are_marked_as_too_small():
    boot = pds.bootstrap(FIT, 50, "compromise")
    assert "too small" in drawn(lambda ax: plots.bootstrap_map(boot, ax)).get_title()
