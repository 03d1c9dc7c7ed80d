import json
import os
import re
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from python_calamine import load_workbook

import pydistatis as pds
from benchmarks.studies import euclidean_cube, without_items
from pydistatis.report import Findings, Options

ITEMS = ["<script>x</script>", "=1+1", "{=2+2}", "@cmd", 'é,"q";=3', "007", "-5"]
FIT = pds.distatis(
    pds.Tables.from_distances(euclidean_cube(7, 7, shared=1), items=ITEMS, names=ITEMS)
)


WORDS = pd.DataFrame({"Ann": ["sweet", "dry"] * 3 + ["odd"]}, ITEMS)
OPTIONS = {"groups": ITEMS[:2] * 3 + ITEMS[:1], "vocabulary": WORDS, "figure_format": "svg"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return pds.write_report(FIT, tmp_path_factory.mktemp("out"), workbook=True, **OPTIONS).parent


def test_the_page_is_self_contained_and_escaped(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert re.findall(r'(?:src|href)="(?!#)(.{5})', page) == ["data:"] * len(
        list(folder.glob("*.svg"))
    )
    headings = re.findall("<h2.*?>(.*)</h2>", page)
    assert headings[:2] + headings[-2:] == [
        "Summary",
        "Which items group together?",
        "What was read",
        "Methods",
    ]
    assert len(set(headings)) == len(headings)
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    assert f"pydistatis {pds.__version__}" in page


def test_csv_files_hold_the_exact_numbers_and_no_formula(folder):
    scores = pd.read_csv(folder / "scores.csv", index_col=0, dtype=str).map(float)
    assert (scores.to_numpy() == FIT.scores.to_numpy()).all()
    assert scores.index.tolist() == [ITEMS[0], "'=1+1", ITEMS[2], "'@cmd", *ITEMS[4:]]
    assert pd.read_csv(folder / "rv.csv").columns[2] == "'=1+1"
    assert pd.read_csv(folder / "partial_scores.csv", index_col=[0, 1]).shape == (49, 3)


def test_the_workbook_holds_labels_as_text(folder):
    with zipfile.ZipFile(folder / "results.xlsx") as book:
        assert not any(b"<f" in book.read(name) for name in book.namelist() if "sheets/" in name)
    book = load_workbook(folder / "results.xlsx")
    header, *rows = book.get_sheet_by_name("scores", load_merged_cells=False).to_python()
    scores = pd.DataFrame(rows, columns=header)
    assert scores["item"].tolist() == ITEMS
    np.testing.assert_allclose(scores.iloc[:, 1:], FIT.scores, rtol=1e-14)


def test_the_workbook_and_the_json_hold_every_table(folder):
    names = {path.stem for path in folder.glob("*.csv")}
    assert set(load_workbook(folder / "results.xlsx").sheet_names) == names
    tables = json.loads(Findings(FIT, Options(**OPTIONS)).as_json())["tables"]
    assert set(tables) == names
    for name, table in tables.items():
        written = pd.read_csv(folder / f"{name}.csv").select_dtypes(float)
        found = pd.DataFrame(table["data"]).iloc[:, -written.shape[1] :]
        assert len(found) == len(written)
        if name in ("scores", "intervals", "agreement", "word_scores"):
            np.testing.assert_allclose(found.astype(float), written)
    statistics = dict(tables["statistics"]["data"])
    assert statistics["quality"] == FIT.quality
    assert {"consensus.pvalue", "groups.pvalue", "panel_size.is_enough"} <= set(statistics)


def test_distances_say_that_they_are_squared_and_open_as_before(folder):
    distances = pd.read_csv(folder / "distances.csv", index_col=0)
    assert "squared" in distances.index.name
    np.testing.assert_allclose(distances, FIT.distances)


def test_text_in_a_cell_is_no_formula_either(folder):
    cells = pd.read_csv(folder / "tree_branches.csv")["items"]
    assert cells.str.contains("=1+1", regex=False).any()
    assert not cells.str.match(r"[=+\-@]").any()


def test_figures_are_fit_for_print(folder, tmp_path):
    assert ">=1+1</text>" in (folder / "compromise_map.svg").read_text("utf-8")
    one = pds.distatis(FIT.tables.select([ITEMS[0]]))
    for kind in ("png", "pdf"):
        pds.write_report(one, tmp_path / kind, figure_format=kind, axes=(1, 3), tree=None)
    with Image.open(tmp_path / "png" / "compromise_map.png") as image:
        assert (round(image.info["dpi"][0]), image.width) == (300, 1920)
    pdf = (tmp_path / "pdf" / "compromise_map.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axes": (1, 4)}, "Keep more with n_components=4"),
        ({"axes": (2, 2)}, "two different axes"),
        ({"cut": 8}, "cannot be cut into 8"),
        ({"n_segments": 8}, "more than the 7"),
        ({"covariates": {"age": list("abcdefg")}}, "covariate"),
        ({"item_groups": [1, 2]}, "item_groups has 2 entries"),
        ({"separator": ";"}, "needs free text"),
        ({"shared": True}, "only to blocks"),
        ({"adjust": "bonferroni"}, "adjust must be one of"),
    ],
)
def test_a_wrong_option_is_an_error_and_not_a_skipped_step(options, message, tmp_path):
    with pytest.raises(pds.InputError, match=message):
        pds.write_report(FIT, tmp_path, **options)


def test_a_second_run_leaves_only_its_own_files_and_the_users(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "out")
    for name in ("scores.csv", "rv.csv", "notes.txt"):
        (tmp_path / "out" / name).write_text("mine")
    fit = pds.distatis([1, 2, 2])
    with pytest.warns(
        pds.DistatisWarning, match="kept as 'rv.edited-1.csv', 'scores.edited-1.csv'"
    ):
        pds.write_report(fit, tmp_path / "out", overwrite=True)
    pds.write_report(fit, tmp_path / "fresh")
    extra = set(os.listdir(tmp_path / "out")) ^ set(os.listdir(tmp_path / "fresh"))
    assert extra == {"rv.edited-1.csv", "scores.edited-1.csv", "notes.txt"}
    assert {(tmp_path / "out" / name).read_text() for name in extra} == {"mine"}


def test_the_library_never_replaces_what_it_read(tmp_path):
    pds.datasets.load_beers().frame.to_csv(tmp_path / "distances.csv")
    pds.datasets.load_beer_assessors().to_csv(tmp_path / "weights.csv")
    tables = pds.read(tmp_path / "distances.csv", "sorting").drop("J1")
    fit = pds.distatis(tables, groups=pds.files.read_groups(tmp_path / "weights.csv"))
    with pytest.raises(
        pds.InputError, match=r"distances.csv', .*weights.csv', which this run read"
    ):
        pds.write_report(fit, tmp_path, overwrite=True)
    assert sorted(os.listdir(tmp_path)) == ["distances.csv", "weights.csv"]


def test_rng_gives_what_it_gives_the_functions(tmp_path, monkeypatch):
    found = []
    monkeypatch.setattr(Findings, "write", lambda self, _: found.append(self.analysis))
    for options in ({"rng": 3}, {"seed": 3}, {"rng": np.random.default_rng(3)}):
        pds.write_report(FIT, tmp_path, n_resamples=50, **options)
        assert (found[-1].bootstrap.scores == pds.bootstrap(FIT, 50, rng=3).scores).all()
    with pytest.raises(pds.InputError, match="not both"):
        pds.write_report(FIT, tmp_path, rng=1, seed=1)
    with pytest.raises(pds.InputError, match="rng must be"):
        pds.write_report(FIT, tmp_path, rng="one")


def test_nothing_is_overwritten_unasked(tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(pds.InputError, match="exists already"):
        pds.write_report(pds.distatis([1, 2, 2]), tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("scores.csv", "mine")
    ]


def test_a_failure_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(Findings, "_page", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        pds.write_report(pds.distatis([1, 2, 2]), tmp_path / "a" / "b")
    assert list(tmp_path.iterdir()) == []


def test_the_page_says_what_is_missing_and_why_a_step_was_left_out(tmp_path):
    cube = without_items(euclidean_cube(9, 12, shared=1.5), 0.45, np.random.default_rng(0))
    page = pds.write_report(pds.distatis(cube), tmp_path).read_text("utf-8")
    assert "72.2% of the pairs of items are missing" in page
    assert "Not run (bootstrap): The bootstrap would understate" in page
    assert len(pd.read_csv(tmp_path / "partial_scores.csv")) == 12 * 5


def test_the_smallest_study_has_a_report(tmp_path):
    page = pds.write_report(pds.distatis([[1.0], [2.0]]), tmp_path).read_text("utf-8")
    assert "told apart only by a third" in page
