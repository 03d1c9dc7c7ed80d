import pytest

import pydistatis as pds


def words(*cells, **options):
    return pds.count_words({"Ann": list(cells)}, **options).columns.tolist()


@pytest.mark.parametrize("mark", [";", ", ", " / ", "|", "\n", "、"])
def test_phrases_between_separators_stay_whole(mark):
    found = words(f"Not too  sweet{mark}soft fruits", "strong taste", f"and a bit sour{mark}the")
    assert found == ["a bit sour", "not too sweet", "soft fruits", "strong taste"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("light lemon floral", ["floral", "lemon", "light"]),
        ("not too sweet", ["not too sweet"]),
        ("It is not at all bitter but very full-bodied", ["not bitter", "very full-bodied"]),
        ("doesn’t taste sweet", ["doesn't taste sweet"]),  # noqa: RUF001
        ("I don't like it", ["don't like"]),
        ("pas très sucré et amer", ["amer", "pas très sucré"]),
        ("the wine is fruity to me, and it has some oak in it", ["fruity", "oak", "some", "wine"]),
        ("甘い CO2", ["co2", "甘い"]),
    ],
)
def test_other_text_is_split_into_words_that_keep_their_modifiers(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("separator", [None, " ", ";"])
def test_pile_codes_are_no_words(separator):
    codes = ["G1", "g12", "Group 3", "pile B", "grp_2", "A", "7", 3.0, "-", None]
    assert words(*codes, "cats", separator=separator) == ["cats"]


def test_one_stray_comma_does_not_turn_words_into_phrases():
    assert words(*["light sour"] * 20, "light, sweet") == ["light", "sour", "sweet"]
    assert words("light sour; sweet", separator=" ") == ["light", "sour", "sweet"]


def test_verbatim_counts_everything():
    assert words("Not the G1; dry", verbatim=True) == ["dry", "g1", "not", "the"]
    assert words("the G1; dry", separator=";", verbatim=True) == ["dry", "the g1"]
