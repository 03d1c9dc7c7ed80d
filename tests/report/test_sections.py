"""What each section concludes, on studies where it is true and where it is false."""

import json

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from pydistatis.report import Findings, Options
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import Grid, Text
from pydistatis.report.sections import agreement, differences, item_map, study

BEERS = pds.distatis(pds.datasets.load_beers())
ITEMS = list("abcdefghij")


def nappings(spreads, noise=0.3, count=20, seed=0):
    """Return views of items that vary along one axis for each spread. Items a and b are twins."""
    rng = np.random.default_rng(seed)
    points = np.linalg.qr(rng.normal(size=(10, 4)))[0] * 3 * np.pad(spreads, (0, 4 - len(spreads)))
    points[1] = points[0]
    views = points + noise * rng.normal(size=(count, 10, 4))
    return {f"J{k}": pd.DataFrame(view, ITEMS) for k, view in enumerate(views)}


def fitted(blocks):
    return pds.distatis(pds.Tables.from_blocks(blocks))


def build(section, fit, **options):
    return section(Analysis(fit, Options(**options)))


def prose(section):
    return " ".join(str(block) for block in section.blocks if isinstance(block, Text))


def grids(section):
    return {x.caption: pd.DataFrame(x.columns) for x in section.blocks if isinstance(x, Grid)}


PLANE, LINE, NOISE = (fitted(nappings(spreads)) for spreads in ([2, 1.5], [2], []))


def test_agreement_is_told_from_chance_and_a_floor_is_a_bound():
    agreed, chance = (build(agreement.whole_panel, fit) for fit in (PLANE, NOISE))
    assert agreed.conclusions[0].startswith("Yes, more than by chance (p < 0.001).")
    assert chance.conclusions[0].startswith("Not clearly more than by chance (p = 0.")
    many = build(agreement.dissenters, PLANE, n_permutations=4999)
    assert set(*(grid["Unadjusted p"] for grid in grids(many).values())) == {"p < 0.0002"}


def test_dissenters_are_listed_from_the_one_that_agrees_least():
    blocks = nappings([2, 1.5])
    blocks["J7"] = nappings([], seed=1)["J7"]
    blocks["J3"].loc["e"] += 4
    section = build(agreement.dissenters, fitted(blocks))
    (table,) = grids(section).values()
    assert table["Table"].tolist()[:2] == ["J7", "J3"]
    assert table["Departs most on"][1] == "e"
    assert section.conclusions[0].startswith("For 1 of 20 tables")
    assert section.conclusions[0].endswith(": J7.")
    assert build(agreement.dissenters, PLANE).conclusions[0].startswith("Every table")


def test_twins_are_alike_and_the_other_pairs_differ():
    section = build(differences.pairs, fitted(nappings([2, 2, 2], noise=0.1)))
    assert section.conclusions[0].startswith("44 of 45 pairs of items differ")
    assert section.facts["pairwise"]["n_different"] == 44
    lists = grids(section)
    alike = lists["Pairs not shown to differ, from the closest"]
    assert alike[["Item", "Other item"]].to_numpy().tolist() == [["a", "b"]]
    assert len(lists["Pairs that differ, from the furthest apart"]) == 12
    assert "32 more" in prose(section)


def test_a_test_that_could_find_nothing_does_not_say_that_nothing_differs():
    section = build(differences.pairs, pds.distatis(pds.datasets.load_faces()))
    assert "could reach" in prose(section)
    assert "0 of" not in prose(section)
    assert not grids(section)
    assert section.facts["pairwise"]["n_different"] is None


@pytest.mark.parametrize("section", [differences.pairs, agreement.whole_panel])
def test_too_few_permutations_name_the_reports_own_option(section):
    (conclusion,) = build(section, PLANE, n_permutations=9).conclusions
    assert "no result could reach 5%. Use n_permutations=999." in conclusion


@pytest.mark.parametrize(
    ("fit", "n_axes", "advice"),
    [(PLANE, 2, "were found alike"), (LINE, 1, "left to right only"), (NOISE, 0, "but noise")],
)
def test_only_real_axes_are_described(fit, n_axes, advice):
    assert build(item_map.real_axes, fit).facts["dimensions"]["n_axes"] == n_axes
    section = build(item_map.axes, fit)
    assert prose(section).count(" against ") == n_axes
    assert [advice in conclusion for conclusion in section.conclusions] == [True]


def test_an_axis_is_described_by_its_two_ends():
    scores = LINE.scores["dim1"]
    high, low = prose(build(item_map.axes, LINE)).split(" sets ")[1].split(" against ")
    assert (high[0], low[0]) == (scores.idxmax(), scores.idxmin())


def test_axes_that_were_not_tested_say_so():
    assert "not tested" in build(item_map.axes, NOISE, n_permutations=0).conclusions[1]


def test_noise_gets_no_regions():
    found, none = (build(differences.regions, fit) for fit in (PLANE, NOISE))
    assert (found.conclusions, found.facts["bootstrap"]["n_aligned"]) == ([], 2)
    assert found.tables["intervals"]().notna().all(axis=None)
    assert "No confidence regions" in none.conclusions[0]
    assert none.tables["intervals"]().isna().all(axis=None)


def test_incomplete_tables_have_one_figure_of_agreement():
    blocks = {
        name: view.drop(ITEMS[k % 10]) for k, (name, view) in enumerate(nappings([2, 1]).items())
    }
    fit = fitted(blocks)
    assert "20.0% of the pairs of items are missing" in prose(build(study.what_was_read, fit))
    section = build(agreement.whole_panel, fit)
    chance = section.facts["quality_chance"]
    assert chance == pytest.approx(section.facts["consensus"]["chance"], abs=0.02)
    assert f"about {chance:.0%} by chance" in str(fit)
    assert f"{fit.quality:.1%} of their variation" in prose(section)
    assert f"about {chance:.0%}." in prose(section)


def test_the_people_behind_the_tables_reach_every_step():
    people = np.arange(20) // 2
    twice = pds.distatis(PLANE.tables.with_clusters(people))
    given, known = Findings(PLANE, Options(clusters=people)), Findings(twice, Options())
    assert given.analysis.results["pairwise"].n_resamples == 2**9 - 1
    found = [json.loads(x.as_json()) for x in (given, known, Findings(PLANE, Options()))]
    for step in ("consensus", "dimensions", "pairwise", "bootstrap"):
        assert found[0][step] == found[1][step] != found[2][step]


def test_the_seed_does_not_decide_about_the_beers():
    found = [json.loads(Findings(BEERS, Options(rng=seed)).as_json()) for seed in range(3)]
    assert {(x["pairwise"]["n_different"], x["dimensions"]["n_axes"]) for x in found} == {(11, 1)}
