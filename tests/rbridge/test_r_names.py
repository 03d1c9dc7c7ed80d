"""R's names for colours, functions and arguments lead to ours."""

import re
from pathlib import Path

import pytest
from matplotlib import pyplot
from matplotlib.colors import is_color_like, to_hex

import pydistatis as pds
from pydistatis._r_names import ARGUMENTS, FUNCTIONS
from pydistatis.plots.style import chosen_colors

FACES = pds.datasets.load_faces()


def test_rs_colour_names_work_in_plots():
    colors = ["darkorchid4", "Dark Olive Green 3", "grey50", "red", "#11223344", "gray0"]
    ax = pds.plots.compromise_map(pds.distatis(FACES), colors=colors)
    drawn = [to_hex(color) for color in ax.collections[0].get_facecolors()]
    pyplot.close("all")
    assert drawn == ["#68228b", "#a2cd5a", "#7f7f7f", "#ff0000", "#112233", "#000000"]
    with pytest.raises(pds.InputError, match="'darkorchid9' is not a colour"):
        chosen_colors("darkorchid9")


def test_every_colour_that_only_r_names_is_rs(r):
    theirs = r.eval("sapply(colors(), function(x) rgb(t(col2rgb(x)), maxColorValue = 255))")
    theirs = theirs[[not is_color_like(name) for name in theirs.index]]
    ours = chosen_colors(list(theirs.index))
    assert [to_hex(color).upper() for color in ours] == theirs.tolist()


@pytest.mark.parametrize(
    ("given", "ours"), [("nfact2keep", "n_components="), ("Norm", "normalization=")]
)
def test_distatisrs_arguments_get_our_name(given, ours):
    for function in (pds.distatis, pds.rbridge.crosscheck):
        with pytest.raises(TypeError, match=ours):
            function(FACES, **{given: 2})


def test_distatisrs_functions_get_our_name():
    with pytest.raises(AttributeError, match=r"pds\.Tables\.from_sorting"):
        pds.DistanceFromSort  # noqa: B018
    with pytest.raises(pds.InputError, match="n_resamples="):
        pds.bootstrap(pds.distatis(FACES), niter=10)


def test_the_manual_has_the_table_of_names():
    page = (Path(__file__).parents[2] / "docs" / "coming-from-r.md").read_text("utf-8")
    rows = re.findall(r"^\| (`.*?) \| (.*) \|$", page, re.MULTILINE)
    forms = {name: python for r, python in rows for name in re.findall(r"`([\w.]+)\(", r)}
    assert set(forms) - {"data"} == set(FUNCTIONS)
    for name, (_, python) in FUNCTIONS.items():
        assert f"`{python}`" in forms[name]
    assert [name for name in ARGUMENTS if name not in page] == []
