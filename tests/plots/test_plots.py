from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pydistatis as pds
from benchmarks.studies import euclidean_cube
from pydistatis import plots
from tests.oracle import assert_close

HOSTILE = ["$x_", "$\\frac$", "<b>", "=1+1", "_under", "two\nlines", "é" * 80]
FIT = pds.distatis(
    pds.Tables.from_distances(euclidean_cube(7, 7, shared=1), items=HOSTILE, names=HOSTILE)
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
    "scree": lambda ax: plots.scree(FIT, ax),
    "table scree": lambda ax: plots.scree(FIT, ax, of="tables"),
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
def test_charts_draw_with_hostile_labels(name):
    ax = drawn(CHARTS[name])
    assert ax.patches or ax.images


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
