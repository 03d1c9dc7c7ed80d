"""Each sentence of the summary, on a study where it is true and on one where its opposite is."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from pydistatis.report.sections import agreement, grouping, reliability, separation, subgroups
from tests.report.studies import (
    BEERS,
    ITEMS,
    LINE,
    NOISE,
    PLANE,
    TWO_VIEWS,
    along,
    answer,
    build,
    charts,
    findings,
    fitted,
    nappings,
    prose,
    sorted_fit,
    sorts,
)

REDS = [-3, -2.6, -2.2, -2, -1.8, -1.2, 2.5, 3, 3.3, 4]


def named(text):
    return set(re.findall(r"\b[a-j]\b", text))


def test_the_questions_come_in_the_readers_order():
    assert list(findings(PLANE, groups=[0, 1] * 10).summary) == [
        "Which items group together?",
        "What separates them?",
        "Does the panel agree?",
        "Is the panel one or several?",
        "Do the groups differ?",
        "How many axes are real?",
        "Was the panel large enough?",
    ]


@pytest.mark.parametrize("piles", [("abc", "defg", "hij"), ("acegi", "bdfhj")])
def test_the_groups_are_the_planted_ones(piles):
    text = answer(grouping.item_tree, sorted_fit(sorts(*piles)))
    start, _, listed = text.partition(". ")[0].partition(": ")
    assert start == f"The items fall best into {len(piles)} groups"
    assert [named(part) for part in listed.split(";")] == list(map(set, piles))


def test_items_that_nobody_put_together_are_no_group():
    assert BEERS.tables.cooccurrence().loc["EKU28", "Buckler Highland"] == 0
    section = build(grouping.item_tree, BEERS)
    assert "into 2 groups" in str(section.summary)
    assert "Buckler Highland and EKU28 stand apart." in str(section.summary)
    assert "Buckler Highland with EKU28 (together in 0 of 10 sorts)" in prose(section)


def test_noise_has_no_groups_and_its_figures_say_so():
    section = build(grouping.item_tree, NOISE)
    assert str(section.summary) == "The items form no clear groups."
    assert all("not clear" in chart.note for chart in charts(section).values())
    assert not any(chart.note for chart in charts(build(grouping.item_tree, PLANE)).values())


def test_an_axis_with_two_sides_names_both_whole():
    few, many = answer(separation.axes, along(REDS)).split(" sets ")[1].split(" against ")
    assert (named(few), named(many)) == (set("ghij"), set("abcdef"))


def test_sides_are_named_by_the_users_groups_only_if_they_are_those_groups():
    text = answer(separation.axes, along(REDS), item_groups=["red"] * 6 + ["white"] * 4)
    assert "sets all 4 items of white against all 6 items of red." in text
    assert "red" not in answer(separation.axes, along(REDS), item_groups=["red", "white"] * 5)


def test_a_gradient_is_not_called_two_sides():
    text = answer(separation.axes, along(np.arange(10.0), noise=0.01))
    assert "against" not in text
    assert re.search("runs from [aj], .* to [aj], .*, with [34] items between them", text)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_variable_goes_with_the_right_end(sign):
    variables = pd.DataFrame({"sugar": sign * np.array(REDS), "odd": [1, -1] * 5}, ITEMS)
    text = answer(separation.axes, along(REDS), variables=variables)
    assert text.endswith(f"Towards {'j' if sign > 0 else 'a'} there is more sugar.")


def test_noise_separates_nothing_but_items_that_each_have_their_own_attribute_differ():
    assert "little but noise" in answer(separation.axes, NOISE)
    rng, own = np.random.default_rng(0), 0.25 + 0.3 * np.eye(6)
    ticks = {
        k: pd.DataFrame(1.0 * (rng.random((6, 6)) < own), columns=list("pqrstu"))
        for k in range(100)
    }
    ticks = {k: block.add_prefix("tastes ") for k, block in ticks.items()}
    found = findings(fitted(ticks), n_permutations=999)
    assert found.facts["dimensions"]["n_axes"] == 0
    assert "6 of the 6 attributes tell the items apart" in found.summary["What separates them?"]
    assert "noise" not in str(found)


def test_agreement_is_told_from_chance_and_a_floor_is_a_bound():
    assert "assessors agree more than by chance (p < 0.001)." in answer(
        agreement.whole_panel, PLANE
    )
    assert "do not clearly agree more than by chance (p = 0." in answer(
        agreement.whole_panel, NOISE
    )


def test_a_panel_is_one_or_several():
    assert "show no clear segments" in answer(subgroups.segments, PLANE)
    assert "fall into 2 segments, of 14 and 10" in answer(subgroups.segments, TWO_VIEWS)


def test_segments_that_were_only_asked_for_say_so_in_their_figures():
    forced, real = (build(subgroups.segments, fit, n_segments=2) for fit in (PLANE, TWO_VIEWS))
    assert "The test finds no clear segments" in str(forced.summary)
    assert "The test finds segments too" in str(real.summary)
    assert "not found by the test" in charts(forced)["segment_maps"].note
    assert not charts(real)["segment_maps"].note


def test_groups_differ_only_if_they_do():
    true, mixed = ["new"] * 14 + ["old"] * 10, ["new", "old"] * 12
    assert answer(subgroups.groups, TWO_VIEWS, groups=true).startswith(
        "The maps of new and old differ"
    )
    assert answer(subgroups.groups, TWO_VIEWS, groups=mixed).startswith("There is no evidence")
    assert not build(subgroups.groups, TWO_VIEWS).blocks


def test_a_covariate_matters_only_if_it_does():
    text = answer(
        subgroups.covariates, TWO_VIEWS, covariates={"age": range(24), "shoe": [1, 2, 3] * 8}
    )
    assert text.startswith("The map changes with age (p")
    assert "There is no evidence that the map changes with shoe" in text


@pytest.mark.parametrize(
    ("fit", "n_axes", "text", "note"),
    [
        (PLANE, 2, "2 axes stand out from the noise.", ""),
        (
            LINE,
            1,
            "Only 1 axis stands out from the noise, so read the map from left",
            "Axis 2 does",
        ),
        (NOISE, 0, "No axis stands out from the noise", "Neither axis"),
    ],
)
def test_only_real_axes_are_counted_described_and_left_without_a_caveat(fit, n_axes, text, note):
    assert answer(reliability.real_axes, fit).startswith(text)
    assert prose(build(separation.axes, fit)).count("% of the differences)") == n_axes
    drawn = charts(build(grouping.the_map, fit))["compromise_map"].note
    assert (drawn.startswith(note), bool(drawn)) == (True, bool(note))


def test_a_panel_is_large_enough_or_not():
    assert "The 20 assessors were enough" in answer(reliability.panel_size, PLANE)
    assert "The 10 assessors were too few" in answer(reliability.panel_size, BEERS)
    assert "cannot be told" in answer(reliability.panel_size, NOISE)
    assert "were too few" in answer(reliability.panel_size, PLANE, target=0.9999)


@pytest.mark.parametrize("fit", [BEERS, fitted(nappings([2, 1], noise=0.6))])
def test_the_seed_decides_no_sentence(fit):
    summaries = (json.dumps(findings(fit, rng=seed).summary) for seed in range(10))
    assert len({re.sub(r"p [=<] [\d.]+|\d+%( to \d+%)?", "", text) for text in summaries}) == 1


def test_tables_are_called_assessors_only_where_they_are():
    twice = pds.distatis(PLANE.tables.with_clusters(np.arange(20) // 2))
    for fit, noun in [
        (BEERS, "assessors"),
        (twice, "sessions"),
        (pds.distatis(PLANE.tables.to_cube()), "tables"),
    ]:
        found = findings(fit, n_permutations=99)
        assert f"The {noun} agree" in str(found)
        page = found._page({}, [], None).split("<body>")[1].split("<h3>")[0]
        assert bool(re.search(r"(?<![</])\b[Tt]ables?\b", page)) == (noun == "tables")
