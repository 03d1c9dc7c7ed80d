"""Cutting tables gives what loading only that part gives."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pydistatis as pds
from benchmarks.studies import euclidean_cube, structured_sorts
from tests.oracle import assert_close, assert_same_fit

ITEMS, NAMES = list("abcdefghij"), [f"J{k}" for k in range(9)]


def study(kind, gappy):
    """Return a function that loads some tables and items of one study."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(10, 2)) + 0.3 * rng.normal(size=(9, 10, 2))
    panel = structured_sorts(points[0], 9, 0.3, rng).to_numpy(float, copy=True)
    cube = euclidean_cube(10, 9, shared=2)
    if gappy:
        points[1, 2] = panel[2, 1] = cube[1, 2] = cube[1, :, 2] = np.nan
    panel = pd.DataFrame(panel, ITEMS, NAMES)
    blocks = {
        name: pd.DataFrame(x, ITEMS, ["x", "y"]) for name, x in zip(NAMES, points, strict=True)
    }

    def matrices(values, names, items):
        frames = {k: pd.DataFrame(x, ITEMS, ITEMS) for k, x in zip(NAMES, values, strict=True)}
        return {name: frames[name].loc[items, items] for name in names}

    tables = pds.Tables
    return {
        "distances": lambda k, i: tables.from_distances(matrices(np.sqrt(cube), k, i), True),
        "covariances": lambda k, i: tables.from_covariances(matrices(np.exp(-cube / 20), k, i)),
        "products": lambda k, i: tables.from_covariances(matrices(np.exp(-cube / 20), k, i), False),
        "sorting": lambda k, i: tables.from_sorting(panel.loc[i, k], "chi2"),
        "ranks": lambda k, i: tables.from_ranks(panel.loc[i, k]),
        "blocks": lambda k, i: tables.from_blocks({x: blocks[x].loc[i] for x in k}, scale=True),
    }[kind]


@pytest.mark.parametrize("gappy", [False, True])
@pytest.mark.parametrize(
    "kind", ["distances", "covariances", "products", "sorting", "ranks", "blocks"]
)
@settings(max_examples=4)
@given(st.permutations(NAMES), st.permutations(ITEMS))
def test_a_cut_equals_loading_the_part(kind, gappy, names, items):
    load, names, items = study(kind, gappy), names[:7], items[:8]
    cut, part = load(NAMES, ITEMS).select(names, items), load(names, items)
    assert (list(cut.names), list(cut.items), len(cut)) == (names, items, 7)
    assert (cut.kind, cut.options, repr(cut.missing)) == (
        part.kind,
        part.options,
        repr(part.missing),
    )
    assert_close(cut.to_cube(), part.to_cube())
    assert_same_fit(pds.distatis(cut, 2), pds.distatis(part, 2), 1e-8)


def test_dropping_is_selecting_the_rest():
    beers = pds.datasets.load_beers()
    dropped = beers.drop(["J1", "J9"], "Killian")
    assert dropped.frame.equals(beers.frame.drop(index="Killian", columns=["J1", "J9"]))
    women = pds.datasets.load_beer_assessors()[::-1] == "f"
    assert list(beers.select(women).names) == ["J1", "J3", "J4", "J9"]
    assert len(beers.drop(women)) == 6


def test_clusters_follow_their_tables_and_survive_a_pickle():
    people = {"Ratings": "b", "Pixels": "a", "Measures": "a", "Pairwise": "c"}
    faces = pds.datasets.load_faces()
    cut = pickle.loads(pickle.dumps(faces.with_clusters(people).select(["Pairwise", "Pixels"])))
    assert faces.clusters is None
    assert cut.clusters.to_dict() == {"Pairwise": "c", "Pixels": "a"}


def test_what_a_cut_leaves_empty_goes_with_a_note():
    sorts = {"Ann": [1, 1, 2, 2, None], "Bo": [1, 2, 2, 1, None], "Cy": [None, None, 1, 1, 2]}
    tables = pds.Tables.from_sorting({**sorts, "Di": [1, 1, 2, 2, 3]})
    pair = tables.select(["Ann", "Bo"])
    assert (pair.n_items, pair.missing) == (4, None)
    assert pair.notes == ("Left out item 4: no table has it.",)
    assert tables.select(items=[0, 1, 2]).notes == ("Left out table 'Cy': no pair is left.",)
    with pytest.raises(pds.InputError, match="Item 4 is missing from every table"):
        tables.select(["Ann", "Bo"], range(5))


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda x: x.drop("J11"), "There is no table 'J11'; the tables are 'J1'"),
        (lambda x: x.select(items=["killian"]), "There is no item 'killian'"),
        (lambda x: x.select(["J1", "J1"]), "repeat the label 'J1'"),
        (lambda x: x.select([]), "There are no tables"),
        (lambda x: x.select(items="Killian"), "at least two items"),
        (lambda x: x.select([True, False]), "2 entries where 10 are needed"),
    ],
)
def test_a_bad_selection_is_named(cut, message):
    with pytest.raises(pds.InputError, match=message):
        cut(pds.datasets.load_beers())


def test_options_cannot_be_changed():
    with pytest.raises(TypeError):
        pds.datasets.load_beers().options["metric"] = "chi2"


@pytest.mark.parametrize("option", [{"table_axis": 7}, {"square": True}])
def test_options_for_bare_distances_are_not_ignored_on_tables(option):
    with pytest.raises(pds.InputError, match="These are Tables already"):
        pds.distatis(pds.datasets.load_faces(), **option)


def test_flat_nappings_project_on_a_napping_fit():
    flat = np.random.default_rng(0).normal(size=(7, 8))
    fit = pds.distatis(pds.Tables.from_napping(flat))
    assert_close(pds.project_tables(fit, flat[:, :4]).partial_scores, fit.partial_scores[:14])
