"""The options that describe the assessors and the items, and the hints that point to them."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import pydistatis as pds
from pydistatis.cli import main

BEERS = pds.datasets.load_beers()
AGES = [23, 61, 35, 48, 29, 52, 44, 38, 57, 26]
SUGAR = [1.0, 5, 4, None, 2, 8, 3, 7]
SORT = ["fit", "study.xlsx", "--kind", "sorting"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    judges = pds.datasets.load_beer_assessors().to_frame("sex").assign(age=AGES)
    words = BEERS.frame.map(lambda pile: f"not sweet;{'dark' if int(pile) % 2 else 'pale ale'}")
    with pd.ExcelWriter("study.xlsx", engine="xlsxwriter") as book:
        BEERS.frame.to_excel(book, sheet_name="Sorts")
        judges.rename_axis("judge").to_excel(book, sheet_name="Judges description")
        words.to_excel(book, sheet_name="Words")
    beers = pd.DataFrame({"style": list("xyyxyzxz"), "sugar": SUGAR}, BEERS.items)
    beers.iloc[::-1].to_csv("beers.csv")


def results(capsys, options):
    assert main([*SORT, "--json", "--permutations", "199", *shlex.split(options)]) == 0
    return json.loads(capsys.readouterr().out)


def test_each_hint_is_an_option_that_works_and_then_goes_away(capsys):
    assert main(SORT) == 0
    hints = re.findall("add (--.*)", capsys.readouterr().out)
    assert list(map(shlex.split, hints)) == [
        ["--color-by", "study.xlsx:Judges description:sex"],
        ["--covariate", "study.xlsx:Judges description:age"],
        ["--vocabulary", "study.xlsx:Words"],
    ]
    found, fit = results(capsys, " ".join(hints)), pds.distatis(BEERS)
    assert found["hints"] == []
    assert found["groups"]["f"] == pytest.approx(
        pds.group_test(fit, pds.datasets.load_beer_assessors()).f
    )
    assert found["covariates"]["age"]["f"] == pytest.approx(pds.covariate_test(fit, AGES).f)
    assert set(found["words"]["variables"]) == {"not sweet", "dark", "pale ale"}


def test_the_options_reach_their_analyses(capsys):
    found = results(
        capsys,
        "--item-groups beers.csv:style --variables beers.csv --segments 2 --tree average --cut 4 "
        "--adjust fdr --axes 1,3 --target 0.9 --vocabulary study.xlsx:Words --separator ' ' "
        "--stop-words dark,ale",
    )
    fit, tables = pds.distatis(BEERS), found["tables"]
    assert found["tree"]["groups"] == pds.item_tree(fit, "average").cut(4).to_dict()
    assert found["segments"]["labels"] == pds.segment(fit, 2).labels.to_dict()
    assert (found["pairwise"]["adjust"], found["panel_size"]["n_needed"]) == ("fdr", 19)
    assert set(found["words"]["variables"]) == {"not sweet", "pale"}
    name, first, *_ = tables["variable_correlations"]["data"][0]
    assert (name, first) == (
        "sugar",
        pytest.approx(fit.scores["dim1"].corr(pd.Series(SUGAR, BEERS.items))),
    )
    means = fit.scores["dim1"].groupby(list("xyyxyzxz")).mean()
    assert [row[1] for row in tables["item_group_scores"]["data"]] == pytest.approx(means.tolist())
    assert [row[2] for row in tables["ellipses"]["data"]] == pytest.approx(
        fit.scores["dim3"].tolist()
    )


def test_an_analysis_that_is_asked_for_is_printed_without_a_folder(capsys):
    assert main([*SORT, "--segments", "2"]) == 0
    assert "divided into 2 segments, of 6 and 4" in capsys.readouterr().out


@pytest.mark.parametrize("out", [[], ["--out", "out"]])
@pytest.mark.parametrize(
    "option",
    ["groups", "color-by", "clusters", "covariate", "item-groups", "variables", "vocabulary"],
)
def test_a_file_that_does_not_exist_is_an_error(option, out, capsys):
    assert main([*SORT, f"--{option}", "absent.csv:x", *out]) == 2
    assert "absent.csv" in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--item-groups beers.csv", "several ways: 'style', 'sugar'"),
        ("--item-groups beers.csv:sugar", "gives no group for the item"),
        ("--variables short.csv", "has no row for"),
        ("--covariate study.xlsx:sex", "covariate"),
        ("--axes x", "--axes takes two numbers"),
    ],
)
def test_a_wrong_file_or_value_is_named(options, message, capsys):
    pd.read_csv("beers.csv").head(6).to_csv("short.csv", index=False)
    assert main([*SORT, *options.split()]) == 2
    assert message in capsys.readouterr().err


def test_help_is_in_sections(capsys):
    assert main(["fit", "--help"]) == 0
    sections = dict(re.findall(r"(?m)^(\w.*):\n((?:  .*\n)+)", capsys.readouterr().out))
    assert "--covariate" in sections["Assessors, or other tables"]
    assert "--item-groups" in sections["The items"]
    assert "--encoding" in sections["Reading the files"]


def test_several_processes_draw_what_one_does(monkeypatch):
    command = [sys.executable, "-m", "pydistatis", *SORT, "--permutations", "0", "--bootstrap", "0"]
    for count in "12":
        monkeypatch.setenv("PYDISTATIS_NUM_THREADS", count)
        assert not subprocess.run(
            [*command, "--out", count], check=True, capture_output=True
        ).stderr
    figures = list(Path("1").glob("*.png"))
    assert len(figures) > 5
    assert all(path.read_bytes() == Path("2", path.name).read_bytes() for path in figures)
