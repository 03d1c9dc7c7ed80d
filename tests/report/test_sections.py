"""What the sections add to the summary, on studies where it is true and where it is false."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from pydistatis.report import Findings, Options, _analysis
from pydistatis.report._references import REFERENCES
from pydistatis.report.sections import agreement, differences, grouping, separation, study
from tests.report.studies import (
    BEERS,
    ITEMS,
    NOISE,
    PLANE,
    TWO_VIEWS,
    along,
    build,
    charts,
    findings,
    fitted,
    grids,
    nappings,
    prose,
    sorted_fit,
    sorts,
)


def test_items_that_the_plane_hides_are_named_with_their_false_neighbours():
    x, y = [0, 0, -4, -4, 4, 4, -2, 2, 0, 0], [0, 0, -3, 3, -3, 3, 0, 0, 3, -3]
    hidden = along(x, y, [3, -3, *[0] * 8])
    section = build(grouping.item_tree, hidden)
    assert section.facts["poorly_shown"] == ["a", "b"]
    assert (
        section.conclusions[1] == "Close on the map, yet as different as most items are: a with b."
    )
    turned = build(grouping.item_tree, hidden, axes=(1, 3))
    assert turned.facts["poorly_shown"] == ["i", "j"]
    assert "Close on the map" not in prose(build(grouping.item_tree, along(x, y)))


def test_a_sort_into_singles_is_said_to_hold_nothing_and_is_no_dissenter():
    frame = sorts("abc", "defg", "hij")
    assert "no information" not in prose(build(agreement.dissenters, sorted_fit(frame)))
    with pytest.warns(pds.DistatisWarning):
        fit = sorted_fit(frame.assign(fussy=range(10), lazy=1))
    section = build(agreement.dissenters, fit)
    assert "fussy put every item in a group of its own. Such a sort holds no information." in prose(
        section
    )
    assert "lazy put all items in one group" in prose(section)
    (table,) = grids(section).values()
    assert not {"fussy", "lazy"} & set(table["Assessor"])
    assert prose(section).count("fussy") == 1
    assert "fussy" in charts(section)["weights"].note


def test_a_minority_is_not_called_random_and_strangers_are_not_called_a_minority():
    panel = nappings([2, 1.5])
    for others, are_allies in [
        (nappings([2, 2], 0.1, 4, 1, 20), True),
        (nappings([], 1, 4, 1, 20), False),
    ]:
        section = build(agreement.dissenters, fitted(panel | others))
        assert "J20, J21, J22 and J23." in section.conclusions[0]
        assert ("agree with each other" in prose(section)) == are_allies
        assert not re.search("random|chance|noise", prose(section))


def test_members_of_a_real_segment_are_said_to_be_that():
    fit = fitted(nappings([2, 1.5]) | nappings([2, 1.5], count=5, seed=5, first=20))
    text = prose(build(agreement.dissenters, fit))
    assert re.search(r"J20, .*J24 belong to segment 2, whose members agree with each other", text)


def test_nobody_departs_from_a_view_that_is_not_there():
    assert not build(agreement.dissenters, NOISE).conclusions


def test_pile_names_describe_the_items_and_codes_do_not():
    frame = sorts("abc", "defg", "hij")
    assert not build(separation.words, sorted_fit(frame.map("G{}".format))).blocks
    fit = sorted_fit(frame.map(["very dry", "sweet", "sour"].__getitem__))
    assert "the items are called sweet" in str(build(separation.axes, fit).summary)
    (table,) = grids(build(separation.words, fit, stop_words=["sour"])).values()
    assert table.set_index("Item")["Words"].to_dict() == dict(
        zip("abcdefg", ["very dry"] * 3 + ["sweet"] * 4, strict=True)
    )


def test_the_methods_tell_what_ran_and_list_just_what_they_cite():
    full = findings(TWO_VIEWS, groups=[0, 1] * 12, adjust="holm")
    bare = findings(TWO_VIEWS, n_resamples=0, n_permutations=0, tree="none")
    for found in (full, bare):
        cited = re.findall(r"[(;] ?([A-Z][^();]*, \d{4})", found.methods)
        assert sorted(REFERENCES[work] for work in set(cited)) == found.references
    assert re.search("Ward.*Holm.*total bootstrap.*CLUSTATIS.*PERMANOVA", full.methods)
    assert len(bare.references) == 1
    assert not re.search("test|bootstrap|CLUSTATIS", bare.methods)


def test_no_step_runs_twice(monkeypatch):
    calls = []
    steps = "bootstrap consensus_test dimension_test pairwise_test item_tree segment group_test"
    for step in steps.split():
        run = getattr(pds, step)
        monkeypatch.setattr(
            pds, step, lambda *a, _run=run, **k: calls.append(_run) or _run(*a, **k)
        )
    monkeypatch.setattr("pydistatis.inference._variables.bootstrap", None)
    variables = pd.DataFrame({"x": range(10)}, ITEMS)
    findings(PLANE, groups=[0, 1] * 10, item_groups=[0, 1] * 5, variables=variables).as_json()
    assert len(calls) == len(set(calls)) == 7


def test_a_large_study_gets_fewer_resamples_unless_they_are_asked_for(monkeypatch):
    monkeypatch.setitem(_analysis._EFFORT, "consensus", {10: None, 3e7: 199})
    monkeypatch.setitem(_analysis._EFFORT, "pairwise", {10: None})
    page = findings(PLANE)._page({}, [], None)
    assert "Cut short (consensus): 199 resamples" in page
    assert "Not run (pairwise): It is slow on a study this large." in page
    asked = findings(PLANE, n_permutations=299).analysis
    assert (asked.consensus.n_resamples, asked.skipped, asked.shortened) == (299, {}, {})


def test_dissenters_are_listed_from_the_one_that_agrees_least():
    blocks = nappings([2, 1.5])
    blocks["J7"] = nappings([], seed=1)["J7"]
    blocks["J3"].loc["e"] += 4
    section = build(agreement.dissenters, fitted(blocks))
    (table,) = grids(section).values()
    assert table["Assessor"].tolist()[:2] == ["J7", "J3"]
    assert table["Departs most on"][1] == "e"
    assert section.conclusions[0].startswith("1 of the 20 assessors is not")
    assert ": J7." in section.conclusions[0]
    assert build(agreement.dissenters, PLANE).conclusions[0].startswith("Each of the 20")


def test_twins_are_alike_and_the_other_pairs_differ():
    section = build(differences.pairs, fitted(nappings([2, 2, 2], noise=0.1)))
    assert section.conclusions[0].startswith("44 of 45 pairs of items differ")
    assert section.facts["pairwise"]["n_different"] == 44
    lists = grids(section)
    alike = lists["Pairs not shown to differ, from the closest"]
    assert alike[["Item", "Other item"]].to_numpy().tolist() == [["a", "b"]]
    assert len(lists["Pairs that differ, from the furthest apart"]) == 12
    assert "All 44 are in" in prose(section)


def test_a_test_that_could_find_nothing_does_not_say_that_nothing_differs():
    section = build(differences.pairs, pds.distatis(pds.datasets.load_faces()))
    assert "could reach" in prose(section)
    assert "0 of" not in prose(section)
    assert not grids(section)
    assert section.facts["pairwise"]["n_different"] is None


@pytest.mark.parametrize("section", [differences.pairs, agreement.whole_panel])
def test_too_few_permutations_name_the_reports_own_option(section):
    (conclusion,) = build(section, PLANE, n_permutations=9).conclusions
    assert re.search("could reach 0.05.*Use n_permutations=999", conclusion)


def test_axes_that_were_not_tested_say_so():
    assert "not tested" in build(separation.axes, NOISE, n_permutations=0).conclusions[1]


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
    assert f"about {chance:.0%} with" in prose(section)


def test_the_people_behind_the_tables_reach_every_step():
    people = np.arange(20) // 2
    twice = pds.distatis(PLANE.tables.with_clusters(people))
    given, known = Findings(PLANE, Options(clusters=people)), Findings(twice, Options())
    assert given.analysis.pairwise.n_resamples == 2**9 - 1
    found = [json.loads(x.as_json()) for x in (given, known, Findings(PLANE, Options()))]
    for step in ("consensus", "dimensions", "pairwise", "bootstrap"):
        assert found[0][step] == found[1][step] != found[2][step]


def test_the_seed_does_not_decide_about_the_beers():
    found = [json.loads(Findings(BEERS, Options(rng=seed)).as_json()) for seed in range(3)]
    assert {(x["pairwise"]["n_different"], x["dimensions"]["n_axes"]) for x in found} == {(11, 1)}
