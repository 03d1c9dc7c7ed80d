"""What a figure must carry when it leaves the report."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import pydistatis as pds
from pydistatis import plots
from pydistatis.report.figures import drawn
from tests.report.studies import BEERS, PLANE, along


def axes():
    return Figure(layout="constrained").add_subplot()


def test_just_the_items_outside_the_plane_are_hollow_and_the_saved_text_says_why(tmp_path):
    x, y = [0, 0, -4, -4, 4, 4, -2, 2, 0, 0], [0, 0, -3, 3, -3, 3, 0, 0, 3, -3]
    fit = along(x, y, [3, -3, *[0] * 8])
    ax = plots.compromise_map(fit, axes())
    (hollow,) = (dots for dots in ax.collections if dots.get_gid() == "hollow")
    np.testing.assert_allclose(hollow.get_offsets(), fit.scores.iloc[:2, :2])
    plots.save(ax, tmp_path / "map.svg")
    plots.save(plots.compromise_map(along(x, y), axes()), tmp_path / "flat.svg")
    assert "sets the item apart.</text>" in (tmp_path / "map.svg").read_text("utf-8")
    assert "Hollow" not in (tmp_path / "flat.svg").read_text("utf-8")


def test_save_writes_300_dpi_and_replaces_nothing_unasked(tmp_path):
    ax = plots.scree(BEERS, axes())
    plots.save(ax.figure, tmp_path / "scree.png")
    with Image.open(tmp_path / "scree.png") as image:
        assert image.width == 300 * ax.figure.get_figwidth()
    with pytest.raises(pds.InputError, match="exists already"):
        plots.save(ax, tmp_path / "scree.png")
    with pytest.raises(pds.InputError, match="suffix must be one of"):
        plots.save(ax, tmp_path / "scree.docx")


@pytest.mark.parametrize("plot", [plots.rv_heatmap, plots.residuals])
def test_a_grouped_heat_map_divides_and_names_its_groups(plot):
    groups = np.array(["old", "new", "new", "new"] * 5)
    ax = plot(PLANE, axes(), groups=groups)
    assert ax.lines[0].get_xdata()[0] == 4.5
    names = ax.child_axes[0].get_xticklabels()
    assert [(name.get_text(), name.get_position()[0]) for name in names] == [
        ("old", 2),
        ("new", 12),
    ]
    first_five = {label.get_text() for label in ax.get_xticklabels()[:5]}
    assert first_five == set(PLANE.tables.names[groups == "old"])


def test_figures_of_sorts_say_assessors():
    assert plots.rv_heatmap(BEERS, axes()).get_title() == "Similarity between assessors"
    assert plots.table_map(BEERS, axes()).get_title() == "Assessor map"
    assert (
        plots.table_map(pds.distatis(pds.datasets.load_faces()), axes()).get_title() == "Table map"
    )


@pytest.mark.parametrize("plot", [plots.weights, plots.rv_heatmap, plots.residuals])
def test_long_names_of_tables_do_not_squeeze_the_plot(plot):
    def height(prefix):
        fit = pds.distatis(pds.Tables.from_sorting(BEERS.tables.frame.add_prefix(prefix)))
        figure = drawn(lambda: plot(fit))
        figure.draw_without_rendering()
        return figure.axes[0].get_position().height * figure.get_figheight()

    assert height("Schaefer100_17_sub-001_nbk_back_") > 0.75 * height("")
