"""Content decides what a row or a column means; and advice, followed, leads to the right study."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pydistatis as pds

ITEMS, PEOPLE = ["Oat", "Rye", "Rice", "Corn", "Teff", "Spelt"], ["Ann", "Bo", "Cy", "Di"]
RNG = np.random.default_rng(0)
SORTS = pd.DataFrame(RNG.integers(1, 4, (6, 4)), ITEMS, PEOPLE).rename_axis("item")
RANKS = pd.DataFrame(np.array([RNG.permutation(6) + 1 for _ in PEOPLE]).T, SORTS.index, PEOPLE)
ROWS = pd.MultiIndex.from_product([PEOPLE, ITEMS], names=["judge", "product"])
SCORES = pd.DataFrame(RNG.integers(0, 10, (24, 3)), ROWS, ["sweet", "sour", "salty"])
PROFILE = pds.Tables.from_blocks({who: SCORES.loc[who] for who in PEOPLE})
ORDER = np.concatenate([RNG.permutation(6) + 1 for _ in PEOPLE])


@pytest.fixture(params=["file", "frame"])
def saved(request, tmp_path):
    """Pass a frame on as it is, or as a file."""

    def saved(frame):
        frame.to_csv(tmp_path / "study.csv")
        return frame if request.param == "frame" else tmp_path / "study.csv"

    return saved


def assert_same(tables, expected):
    assert (list(tables.items), list(tables.names)) == (list(expected.items), list(expected.names))
    np.testing.assert_allclose(tables.to_cube(), expected.to_cube(), atol=1e-12)


@pytest.mark.parametrize(
    "extra",
    [
        {"Blind": [412, 87, 935, 260, 741, 558] * 4},
        {"Price": [1.5, 2.25, 3, 1.5, 4, 9] * 4},
        {"Code": RNG.permutation(900)[:24] + 100},
        {"Sample": RNG.permutation(900)[:24] + 100},
        {"Glass": RNG.permutation(900)[:24] + 100},
        {"Order": ORDER},
        {"Volgorde": ORDER},
        {"Session": 1, "Day": [1, 1, 1, 2, 2, 2] * 4},
        {"Comments": ["", "flat", "", "3 sips", "", ""] * 4},
        {"Total": SCORES.sum(axis=1)},
        {"Mean": SCORES.mean(axis=1).round(1)},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_what_is_no_attribute_is_not_fitted(saved, following, extra):
    assert_same(following(saved(SCORES.assign(**extra)), "blocks"), PROFILE)


@pytest.mark.parametrize("name", ["Wine", "Beer", "Table", "Total", "Dimension", "Notes", "Score"])
def test_an_attribute_may_have_any_name(saved, name):
    assert_same(pds.read(saved(SCORES.rename(columns={"salty": name})), "blocks"), PROFILE)


def test_named_columns_are_attributes_whatever_they_hold(saved):
    source = saved(SCORES.assign(Order=ORDER))
    tables = pds.read(source, "blocks", columns="judge,product,Order,sweet,sour")
    frame = SCORES.assign(salty=ORDER)
    assert_same(
        tables, pds.Tables.from_blocks({who: frame.loc[who] for who in PEOPLE}, check=False)
    )


def test_assessors_below_their_variables(saved):
    frame = (
        SCORES.rename(index={who: f"J{k}" for k, who in enumerate(PEOPLE)}).unstack(0).loc[ITEMS]
    )
    np.testing.assert_allclose(pds.read(saved(frame), "blocks").to_cube(), PROFILE.to_cube())
    np.testing.assert_allclose(pds.Tables.from_blocks(frame).to_cube(), PROFILE.to_cube())


def test_the_rankings_of_a_flash_profile_are_no_serving_order(saved):
    frame = pd.DataFrame({"sweet": ORDER, "sour": ORDER[::-1], "salty": 7 - ORDER}, ROWS)
    assert not any("Skipped" in note for note in pds.read(saved(frame), "blocks").notes)


def test_a_code_in_each_block_of_a_wide_table(saved, following):
    frame = SCORES.assign(glass=RNG.permutation(900)[:24] + 100).unstack(0).loc[ITEMS]
    frame = frame.swaplevel(axis=1)[PEOPLE]
    assert_same(
        following(saved(frame.set_axis(frame.columns.map("_".join), axis=1)), "blocks"), PROFILE
    )


@pytest.mark.parametrize("name", ["Wine", "Notes", "Total", "Table", "Session", "Group"])
@pytest.mark.parametrize("place", [0, 5])
@pytest.mark.parametrize("corner", ["ID", "participant", None])
def test_a_card_may_have_any_name(saved, name, place, corner):
    frame = SORTS.rename(index={ITEMS[place]: name}).map("pile {}".format)
    expected = pds.Tables.from_sorting(frame)
    assert_same(pds.read(saved(frame)), expected)
    assert_same(pds.read(saved(frame.T.rename_axis(corner)), table_axis=0), expected)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("Total", RANKS.sum()),
        ("Summe", RANKS.sum()),
        ("Mean", RANKS.mean()),
        ("Age", [31, 45, 28, 60]),
    ],
)
def test_a_row_that_is_no_item(saved, following, name, row):
    frame = RANKS.astype(float)
    frame.loc[name] = row
    assert_same(following(saved(frame), "ranks"), pds.Tables.from_ranks(RANKS))
    with pytest.raises(pds.InputError, match=f"drop='{name}'"):
        pds.Tables.from_ranks(frame)


@pytest.mark.parametrize("row", [list("FMMF"), [0.5, 7, 12, 4], [31, 45, 28, 60]])
def test_a_description_of_the_assessors_under_a_sort(saved, following, row):
    frame = SORTS.astype(object)
    frame.loc["about"] = row
    assert_same(following(saved(frame), "sorting"), pds.Tables.from_sorting(SORTS))
    assert pds.read(saved(frame), check=False).n_items == 7


@pytest.mark.parametrize("sorts", [SORTS, SORTS.map("pile {}".format)])
def test_the_number_of_groups_under_a_sort(saved, following, sorts):
    frame = pd.concat([sorts, sorts.nunique().to_frame("Total").T])
    assert_same(following(saved(frame), "sorting"), pds.Tables.from_sorting(sorts))


def test_rankings_are_found_along_either_axis(saved):
    expected = pds.Tables.from_ranks(RANKS)
    assert_same(pds.read(saved(RANKS.T), "ranks"), expected)
    assert list(pds.read(saved(RANKS.T), "ranks", table_axis=1).items) == PEOPLE
    with pytest.raises(pds.InputError, match="Each row, not each column"):
        pds.Tables.from_ranks(RANKS.T)


def test_rankings_in_rows_that_lost_an_item_or_gained_an_age(saved, following):
    rows = pd.concat([RANKS.T, 7 - RANKS.T.set_axis(list("efgh"))])
    assert list(pds.read(saved(rows.drop(columns="Rye")), "ranks").names) == list(rows.index)
    aged = rows.assign(Age=[31, 45, 28, 60, 22, 39, 54, 47])
    assert_same(following(saved(aged), "ranks"), pds.Tables.from_ranks(rows.T))


def test_what_is_no_sort(saved, following):
    assert_same(following(saved(RANKS), "sorting"), pds.Tables.from_ranks(RANKS))
    maps = pd.DataFrame(RNG.integers(0, 60, (6, 4)), SORTS.index, ["X1", "Y1", "X2", "Y2"])
    assert following(saved(maps), "sorting").kind == "blocks"
    measured = SORTS.assign(Sugar=[1.2, 3.4, 0.7, 9.1, 5.5, 2.8])
    assert_same(following(saved(measured), "sorting"), pds.Tables.from_sorting(SORTS))


def test_a_slip_is_refused_in_any_kind_but_an_incomplete_design_is_not():
    blocks = {who: SCORES.loc[who] for who in PEOPLE}
    with pytest.raises(pds.InputError, match="'Cy' has the item 'Tef' where it lacks 'Teff'"):
        pds.Tables.from_blocks(blocks | {"Cy": blocks["Cy"].rename({"Teff": "Tef"})})
    rotated = {who: own.drop(item) for (who, own), item in zip(blocks.items(), ITEMS, strict=False)}
    assert pds.Tables.from_blocks(rotated).n_items == 6


@pytest.mark.parametrize("slip", ["Tef", "Barley"])
def test_a_slip_in_one_row_of_a_list_of_pairs(slip):
    rows = [(who, a, b, RNG.random()) for who in PEOPLE for a in ITEMS for b in ITEMS if a < b]
    frame = pd.DataFrame(rows, columns=["subject", "from", "to", "distance"])
    assert pds.read(frame.drop(frame.index[frame["to"] == "Teff"][0]), "distances").n_items == 6
    frame.loc[frame.index[frame["to"] == "Teff"][0], "to"] = slip
    with pytest.raises(pds.InputError, match=f"'Ann' has the item '{slip}' where it lacks 'Teff'"):
        pds.read(frame, "distances")


def sessions(frame, name="Session"):
    """The study, and a second session in which each item has its neighbour's values."""
    second = frame.groupby(level=0, sort=False).transform(lambda x: np.roll(x, 1))
    return pd.concat({"am": frame, "pm": second}, names=[name]), second


@pytest.mark.parametrize("name", ["Session", "rep", "Séance", "Dagdeel"])
@pytest.mark.parametrize("is_tidy", [False, True])
def test_sessions_are_tables_of_their_person(saved, following, name, is_tidy):
    both, second = sessions(SCORES, name)
    both = both.rename_axis(columns="attribute").stack().to_frame("score") if is_tidy else both
    tables = following(saved(both), "blocks")
    assert list(tables.clusters) == PEOPLE * 2
    assert list(tables.names[3:5]) == ["Di-am", "Ann-pm"]
    np.testing.assert_allclose(tables.to_cube()[:4], PROFILE.to_cube(), atol=1e-12)
    assert len(pds.read(saved(both), "blocks", replicates=name, drop="Bo")) == 6

    mean = (SCORES + second) / 2
    expected = pds.Tables.from_blocks({who: mean.loc[who] for who in PEOPLE})
    averaged = pds.read(saved(both), "blocks", replicates=name, average=True)
    assert_same(averaged, expected)
    assert list(averaged.blocks["Bo"].columns) == list(SCORES.columns)


@pytest.mark.parametrize(
    ("kind", "columns"), [("sorting", ["group"]), ("napping", ["x", "y"]), ("ranks", ["score"])]
)
def test_sessions_of_other_kinds(saved, kind, columns):
    both, second = sessions(first := SCORES.iloc[:, : len(columns)].set_axis(columns, axis=1) % 4)
    cubes = [pds.read(own, kind).to_cube() for own in (first, second)]
    np.testing.assert_allclose(pds.read(saved(both), kind).to_cube(), np.vstack(cubes), atol=1e-12)
    mean = pds.read((first + second) / 2, kind).to_cube() if kind == "ranks" else sum(cubes) / 2
    averaged = pds.read(saved(both), kind, average=True)
    assert (list(averaged.names), averaged.clusters) == (PEOPLE, None)
    np.testing.assert_allclose(averaged.to_cube(), mean, atol=1e-12)


def test_sessions_of_pairs_and_of_rows(write):
    rows = "A,1,a,b,1|A,1,a,c,2|A,1,b,c,3|A,2,a,b,3|A,2,a,c,2|A,2,b,c,5"
    path = write("subject,run,from,to,distance|" + rows)
    assert pds.read(path, "distances").clusters.to_dict() == {"A-1": "A", "A-2": "A"}
    assert pds.read(path, "distances", average=True, square=True).to_cube()[
        0, 1
    ].tolist() == pytest.approx([4, 0, 16])
    path = write("participant,session,a,b,c|P,1,1,1,2|P,2,1,2,2|Q,1,1,2,1")
    assert pds.read(path).clusters.to_dict() == {"P-1": "P", "P-2": "P", "Q-1": "Q"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": "Ann"}, "replicates= does not apply"),
        ({"average": True}, "average= does not apply"),
        ({"widths": 2}, "widths= does not apply to sorting"),
        ({"drop": "Barley"}, "'Barley', which is unknown"),
        ({"drop": PEOPLE}, "leaves no table"),
    ],
)
def test_no_option_is_ignored(saved, options, message):
    with pytest.raises(pds.InputError, match=message):
        pds.read(saved(SORTS), **options)


def test_drop(saved):
    tables = pds.read(saved(SORTS), drop="Bo, Rye")
    assert_same(tables, pds.Tables.from_sorting(SORTS.drop(index="Rye", columns="Bo")))
    assert tables.notes[-2:] == (
        "Skipped the item 'Rye', as asked.",
        "Skipped the table 'Bo', as asked.",
    )
    source = saved(SORTS.rename(index={"Oat": "Bo", "Rye": "Rye, dark"}))
    with pytest.raises(pds.InputError, match="drop='item:Bo' or drop='table:Bo'"):
        pds.read(source, drop="Bo")
    assert list(pds.read(source, drop=["table:Bo"]).names) == ["Ann", "Cy", "Di"]
    assert pds.read(source, drop="Rye, dark").n_items == 5


def test_widths(saved):
    frame = pd.DataFrame(RNG.normal(size=(6, 6)), SORTS.index, list("uvwpqr"))
    expected = pds.Tables.from_blocks({"1": frame.iloc[:, :2], "2": frame.iloc[:, 2:]})
    assert_same(pds.read(saved(frame), "blocks", widths=[2, 4]), expected)
    with pytest.raises(pds.InputError, match="widths='4' does not divide"):
        pds.read(saved(frame), "blocks", widths=4)
    frame.columns = ["sweet_1", "sweet_2", "sour_1", "sour_2", "dry_1", "dry_2"]
    with pytest.raises(pds.InputError, match="widths="):
        pds.read(saved(frame), "blocks")


@given(
    n=st.integers(4, 9),
    count=st.integers(2, 6),
    top=st.sampled_from([3, 9, 100]),
    seed=st.integers(0, 10**6),
)
def test_plain_scores_raise_no_false_alarm(n, count, top, seed):
    rows = pd.MultiIndex.from_product([range(count), range(n)], names=["judge", "item"])
    scores = pd.DataFrame(np.random.default_rng(seed).integers(0, top + 1, (n * count, 3)), rows)
    tables = pds.read(scores.set_axis(["sweet", "sour", "salty"], axis=1), "blocks")
    expected = pds.Tables.from_blocks(np.split(scores.to_numpy(), count))
    np.testing.assert_allclose(tables.to_cube(), expected.to_cube(), atol=1e-9)
