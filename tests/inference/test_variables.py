from functools import partial

import numpy as np
import pandas as pd
import pytest

import pydistatis as pds
from benchmarks.attributes import correlations, coverage, fit_blocks, ratings, shuffled
from benchmarks.studies import euclidean_cube
from tests.oracle import assert_close

VALUES = ratings(8, 20, np.random.default_rng(0))
FIT = fit_blocks(VALUES)
BEERS = pds.distatis(pds.datasets.load_beers())


def test_shared_attributes_are_correlated_by_their_means():
    result = pds.project_variables(FIT, rng=0)
    assert result.shared
    assert_close(result.correlations, correlations(VALUES.mean(axis=0), FIT.scores.to_numpy()))
    low, high = result.intervals().to_numpy().T
    own = result.correlations.to_numpy().ravel()
    assert ((low >= -1) & (low < own) & (own < high) & (high <= 1)).all()
    assert result.intervals().equals(pds.project_variables(pds.bootstrap(FIT, rng=0)).intervals())
    assert "attribute 7" not in result.test.differing


def test_free_choice_variables_stay_each_assessors_own():
    blocks = {
        k: pd.DataFrame(own[:, :2], columns=["sweet", f"w{k}"]) for k, own in enumerate(VALUES)
    }
    fit = pds.distatis(pds.Tables.from_blocks(blocks))
    result = pds.project_variables(fit, rng=0)
    assert (result.shared, result.test) == (False, None)
    assert_close(result.correlations.loc[3], correlations(VALUES[3, :, :2], fit.scores.to_numpy()))
    assert result.intervals().index.names == ["table", "variable", "component"]
    assert len(pds.project_variables(fit, rng=0, shared=True).correlations) == 21


def test_outside_variables_are_matched_by_label_and_use_the_items_that_they_have():
    frame = pd.DataFrame(VALUES[0, :, :2], BEERS.tables.items, ["liking", "pH"]).assign(same=0.1)
    frame.iloc[:2, 1] = np.nan
    given = pd.concat([frame, frame[:1].set_axis(["another beer"])])[::-1]
    result = pds.project_variables(BEERS, given, rng=0)
    for name in ("liking", "pH"):
        assert_close(result.correlations.loc[name], BEERS.scores.corrwith(frame[name]))
    labels_in_a_column = pds.project_variables(BEERS, given.reset_index(), rng=0)
    assert labels_in_a_column.correlations.equals(result.correlations)
    assert result.correlations.loc["same"].isna().all()
    assert result.intervals().loc["same"].isna().all(axis=None)


def test_the_sentence_names_each_end():
    first = FIT.scores["dim1"]
    result = pds.project_variables(
        FIT, {"up": first, "down": -first, "z": FIT.scores["dim3"]}, rng=0
    )
    assert result.sentence == (
        "Axis 1: its low end goes with down; its high end goes with up. "
        "Axis 2: no variable clearly follows it."
    )


def test_intervals_cover():
    rng = np.random.default_rng(0)
    rates = coverage(partial(ratings, 10, 200, rng), 20, 20, rng)
    assert rates.min() > 0.9
    assert rates[:, 0].mean() < 0.99


def test_a_persons_sessions_do_not_narrow_the_intervals():
    def width(fit, **options):
        return np.diff(pds.project_variables(fit, rng=0, **options).intervals()).mean()

    repeated = fit_blocks(VALUES.repeat(4, axis=0))
    assert width(repeated, clusters=np.arange(80) // 4) == pytest.approx(width(FIT), rel=0.01)
    assert width(repeated) < 0.9 * width(FIT)


def test_noise_and_studies_that_cannot_be_resampled_get_no_intervals():
    noise, sparse = shuffled(VALUES, np.random.default_rng(0)), VALUES.copy()
    sparse[2:, :2] = np.nan
    for values, why in [(noise, "noise"), (VALUES[:1], "at least 2"), (sparse, "understate")]:
        result = pds.project_variables(fit_blocks(values), rng=0)
        assert result.correlations.notna().all(axis=None)
        assert result.intervals().isna().all(axis=None)
        assert why in str(result)


def test_a_streamed_study_is_not_loaded(tmp_path, monkeypatch):
    cube, frame = euclidean_cube(8, 30, shared=2), VALUES[0]
    np.save(tmp_path / "cube.npy", cube)
    expected = pds.project_variables(pds.distatis(cube), frame, 100, 0).intervals()
    fit = pds.distatis(np.load(tmp_path / "cube.npy", mmap_mode="r"))
    monkeypatch.delattr(pds.Tables, "to_cube")
    monkeypatch.setattr(type(fit.tables.storage), "cells", None)
    assert_close(pds.project_variables(fit, frame, 100, 0).intervals(), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no variables of their own"),
        ({"frame": {"colour": ["red"] * 8}}, "not a number"),
        ({"frame": {"pH": [np.inf] * 8}}, "'pH' is not finite"),
        ({"frame": BEERS.scores[1:]}, "lack"),
        ({"frame": "pH"}, "items x variables"),
        ({"frame": BEERS.scores, "shared": True}, "not to a frame"),
    ],
)
def test_bad_variables(options, message):
    with pytest.raises(pds.InputError, match=message):
        pds.project_variables(BEERS, **options)
