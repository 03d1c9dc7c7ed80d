import errno
import html
import inspect
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from pydistatis.cli import main
from pydistatis.rbridge._process import Process
from pydistatis.report import Findings
from pydistatis.report._section import Section
from tests.oracle import assert_close

BEERS = pds.datasets.load_beers()
SORT = ["beers.csv", "--kind", "sorting"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BEERS.frame.to_csv("beers.csv")
    pds.datasets.load_beer_assessors().to_frame().assign(age=[30, 40] * 5).to_csv("judges.csv")


def test_fit_writes_the_results_and_the_command_that_made_them(tmp_path, capsys):
    arguments = [
        "fit",
        str(tmp_path / "beers.csv"),
        "--kind",
        "sorting",
        "--out",
        "out",
        "--seed",
        "3",
    ]
    assert main(arguments) == 0
    printed = capsys.readouterr()
    assert "10 sorts of 8 items" in printed.out
    assert printed.err == ""
    assert_close(pd.read_csv("out/weights.csv")["weight"], pds.distatis(BEERS).weights)
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "pydistatis fit beers.csv --kind sorting --out out --seed 3" in page
    assert str(tmp_path) not in page
    assert main(arguments) == 2
    assert "--overwrite" in capsys.readouterr().err


def test_the_page_the_terminal_and_the_json_say_the_same(capsys):
    assert main(["fit", *SORT, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert main(["fit", *SORT, "--out", "out"]) == 0
    printed = capsys.readouterr().out
    page = html.unescape(re.sub("<[^>]*>", "", Path("out/report.html").read_text("utf-8")))
    sentences = [text for title, texts in found["conclusions"].items() for text in (title, *texts)]
    assert len(sentences) >= 10
    assert [text for text in sentences if text not in page or text not in printed] == []
    assert f"{found['pairwise']['n_different']} of 28 pairs" in printed
    assert f"{found['dimensions']['n_axes']} axis stands out" in printed


def test_json_follows_the_options(capsys):
    options = "--normalization SUMPCA --components 2 --groups judges.csv:sex --method partial"
    assert main(["fit", *SORT, "--json", *options.split(), "--bootstrap", "50", "--seed", "4"]) == 0
    found = json.loads(capsys.readouterr().out)
    fit = pds.distatis(BEERS, 2, "sumpca", groups=pds.datasets.load_beer_assessors())
    assert found["weights"] == pytest.approx(fit.weights.to_dict())
    ratios = pds.bootstrap(fit, 50, "partial", pds.RRandom(4)).ratios
    assert_close(pd.DataFrame(found["bootstrap"]["ratios"]).T, ratios)
    assert "too small" in found["bootstrap"]["caveat"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["beers.csv"], "--kind"),
        (["nothing.csv", "--kind", "sorting"], "nothing.csv"),
        (["beers.csv", "--kind", "sort"], "--kind must be one of"),
        ([*SORT, "--square"], "--square does not apply to sorting"),
        ([*SORT, "--normalization", "z"], "--normalization must be one of"),
        ([*SORT, "--components", "0"], "--components"),
        ([*SORT, "--groups", "judges.csv"], "judges.csv:"),
        ([*SORT, "--out", "beers.csv"], "is not a folder"),
        ([*SORT, "--json", "--method", "z"], "--method must be one of"),
    ],
)
def test_an_error_is_one_line(arguments, message, capsys):
    assert main(["fit", *arguments]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err


def test_every_option_of_the_library_is_on_the_command_line(capsys):
    assert main(["fit", "--help"]) == 0
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    for function in (pds.read, pds.distatis, pds.write_report):
        names = list(inspect.signature(function).parameters)[1:]
        assert {f"--{name.replace('_', '-')}" for name in names} - flags <= {"--folder"}


def test_python_keeps_its_own_spelling_after_a_command():
    assert main(["fit", *SORT, "--square"]) == 2
    with pytest.raises(pds.InputError, match="square= does not apply"):
        pds.read("beers.csv", "sorting", square=True)


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("beers.csv", "scores.csv --kind sorting"),
        ("beers.csv", "scor*.csv --kind sorting"),
        ("judges.csv", "beers.csv --kind sorting --groups scores.csv:sex"),
        ("sexes.csv", "beers.csv --kind sorting --groups scores.csv"),
        ("judges.csv", "beers.csv --kind sorting --color-by scores.csv:sex"),
        ("judges.csv", "beers.csv --kind sorting --clusters scores.csv:age"),
        ("beers.csv", "beers.csv --kind sorting --vocabulary scores.csv"),
        ("labels.csv", "cube.npy --kind distances --items scores.csv"),
    ],
)
def test_no_file_that_was_read_is_replaced(source, arguments, overwrite, capsys, monkeypatch):
    monkeypatch.setattr(Section, "show", lambda *_, **__: None)  # the figures only take time
    np.save("cube.npy", BEERS.to_cube())
    Path("labels.csv").write_text("\n".join(BEERS.items))
    Path("sexes.csv").write_text("f\nm\n" * 5)
    shutil.copy(source, "scores.csv")
    Path("report.html").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["fit", *arguments.split(), "--out", ".", "--permutations", "0", *overwrite]) == 2
    message = capsys.readouterr().err
    assert "scores.csv', which this run read" in message
    assert "--overwrite" not in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_results_stay_out_of_a_folder_of_data(capsys):
    Path("data").mkdir()
    for number, table in enumerate(BEERS.to_cube()):
        np.savetxt(f"data/{number}.txt", table)
    assert main(["fit", "data", "--kind", "distances", "--out", "data", "--overwrite"]) == 2
    assert "a folder that this run read" in capsys.readouterr().err


def test_plain_distances_need_a_choice_except_for_r(capsys, monkeypatch):
    points = np.random.default_rng(0).normal(size=(4, 9, 1, 2))
    np.save("cube.npy", np.linalg.norm(points - points.swapaxes(1, 2), axis=3))
    plain = ["cube.npy", "--kind", "distances"]
    assert main(["fit", *plain]) == 2
    assert re.search("--square.*--no-square", capsys.readouterr().err)
    for flag, is_squared in (("--square", True), ("--no-square", False)):
        assert main(["fit", *plain, flag]) == 0
        fit = pds.distatis(np.load("cube.npy"), square=is_squared)
        assert f"{fit.quality:.1%}" in capsys.readouterr().out
    check = Mock(return_value=Mock(ok=True))
    monkeypatch.setattr(pds.rbridge, "crosscheck", check)
    assert main(["crosscheck", *plain]) == 0
    assert_close(check.call_args.args[0].to_cube(), np.load("cube.npy"))


def fill_disk(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("owner", "name", "failure", "status", "message"),
    [
        (Path, "write_bytes", fill_disk, 2, "No space left on device: .*out"),
        (Findings, "_page", lambda *_: signal.raise_signal(signal.SIGINT), 130, "Interrupted"),
        (Findings, "_page", lambda *_: signal.raise_signal(signal.SIGTERM), 143, "Told to stop"),
    ],
)
def test_a_failure_half_way_is_one_line(owner, name, failure, status, message, monkeypatch, capsys):
    BEERS.frame.iloc[:, :1].to_csv("beers.csv")
    Path("out").mkdir()
    Path("out/scores.csv").write_text("old")
    monkeypatch.setattr(owner, name, failure)
    assert main(["fit", *SORT, "--out", "out", "--workbook", "--overwrite"]) == status
    assert re.fullmatch(f"Error: {message}.*\n", capsys.readouterr().err)
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [
        ("scores.csv", "old")
    ]


@pytest.mark.parametrize("heading", ["", "state\n"])
def test_one_column_of_groups_is_never_shifted(heading, tmp_path, capsys):
    np.save("cube.npy", BEERS.to_cube())
    arguments = ["fit", "cube.npy", "--kind", "distances", "--groups", "states.csv", "--json"]
    (tmp_path / "states.csv").write_text(heading + "rest\n" * 3 + "task\n" * 7)
    assert main(arguments) == 0
    weights = list(json.loads(capsys.readouterr().out)["weights"].values())
    assert sum(weights[:3]) == pytest.approx(0.5)

    (tmp_path / "states.csv").write_text(heading + "rest\n" * 4 + "task\n" * 7)
    assert main(arguments) == 2
    assert "but there are 10 tables" in capsys.readouterr().err


@pytest.mark.live_r
def test_crosscheck_exits_with_zero_when_r_agrees(capsys):
    assert main(["crosscheck", *SORT, "--reference", "base", "--bootstrap", "5"]) == 0
    assert "partial scores" in capsys.readouterr().out


@pytest.mark.live_r
@pytest.mark.parametrize(("file", "status"), [("beers.csv", 0), ("absent.csv", 2)])
def test_crosscheck_starts_one_r_and_ends_it(file, status, monkeypatch):
    started, start = [], Process.__init__
    monkeypatch.setattr(Process, "__init__", lambda own, r: started.append(own) or start(own, r))
    assert main(["crosscheck", file, "--kind", "sorting", "--reference", "base"]) == status
    assert [process.end.alive for process in started] == [False]


@pytest.mark.live_distatisr
@pytest.mark.filterwarnings("default::pydistatis.DistatisWarning")
def test_crosscheck_exits_with_one_on_a_mismatch(capsys):
    BEERS.frame.assign(lazy=1).to_csv("beers.csv")
    assert main(["crosscheck", *SORT]) == 1
    assert "Warning: Weight 0" in capsys.readouterr().err


def test_a_second_demo_leaves_the_first_alone(tmp_path, capsys):
    (tmp_path / "pydistatis-demo").mkdir()
    assert main(["demo"]) == 0
    assert "The beers" in capsys.readouterr().out
    assert [
        len(list(folder.glob("*.png"))) for folder in sorted(tmp_path.glob("pydistatis-*"))
    ] == [
        0,
        8,
    ]


@pytest.mark.parametrize("command", [[], ["fit"], ["crosscheck"], ["sample"], ["r"]])
def test_help_loads_no_numerical_library(command):
    run = [sys.executable, "-X", "importtime", "-m", "pydistatis", *command, "--help"]
    done = subprocess.run(run, capture_output=True, text=True, check=True)
    assert "Usage: pydistatis" in done.stdout
    assert "numpy" not in done.stderr
