import numpy as np
import pytest

import pydistatis as pds
from tests.oracle import assert_close

FIT = pds.distatis(pds.datasets.load_beers())
SIGNS = np.array([-1, 1, -1])
THEIRS = (FIT.scores * SIGNS).round(2)


@pytest.mark.parametrize(
    "reference",
    [
        THEIRS[::-1],
        THEIRS.to_numpy(),
        THEIRS[["dim3", "dim1"]],
        {"F": THEIRS.set_axis(["Factor 1", "Factor 2", "Factor 3"], axis=1).assign(more=1)},
        {"res4Splus": {"F": THEIRS}},
        FIT.align_to(THEIRS),
    ],
)
def test_every_form_of_reference_gives_its_signs(reference):
    assert_close(FIT.align_to(reference).scores, FIT.scores * SIGNS)


@pytest.mark.parametrize("method", ["total", "compromise", "partial"])
def test_what_is_made_from_the_fit_follows(method):
    def made(fit):
        return [
            fit.partial_scores,
            pds.bootstrap(fit, 20, method, rng=0).scores,
            pds.project_items(fit, fit.tables.frame[:2]).scores,
            pds.project_tables(fit, fit.tables.select("J1")).partial_scores,
        ]

    for aligned, plain in zip(made(FIT.align_to(THEIRS)), made(FIT), strict=True):
        assert_close(aligned, plain * SIGNS, 1e-8)


def test_the_table_map_follows_distatisrs():
    theirs = FIT.table_scores.iloc[:, :3] * SIGNS
    fit = FIT.align_to({"res4Splus": {"F": THEIRS}, "res4Cmat": {"G": theirs}})
    assert_close(fit.table_map(3)[0], theirs)
    assert_close(fit.align_to(THEIRS, tables=theirs).table_scores.iloc[:, :3], theirs)
    assert_close(pds.project_tables(fit, fit.tables).table_scores.iloc[:, :3], theirs)


def test_labels_that_r_made_up_or_turned_to_text_match():
    fit = pds.distatis(FIT.tables.to_cube())
    for labels in (list("12345678"), list("abcdefgh")):
        assert_close(fit.align_to(THEIRS.set_axis(labels)).scores, FIT.scores * SIGNS)
    assert_close(fit.align_to(THEIRS.set_axis(list("01234567"))[::-1]).scores, FIT.scores * SIGNS)


@pytest.mark.parametrize(
    ("reference", "message"),
    [(THEIRS[1:], "lack 'Affligen'"), (np.ones((3, 2)), "3 entries"), ({"C": 1}, "holds 'C'")],
)
def test_a_reference_that_does_not_fit_is_refused(reference, message):
    with pytest.raises(pds.InputError, match=message):
        FIT.align_to(reference)
