import io
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Ellipse

import pydistatis as pds
from benchmarks.calibration import laid_over
from benchmarks.studies import euclidean_cube, without_items
from pydistatis import _progress
from tests.oracle import assert_close, centre, plain_distatis

CUBE = euclidean_cube(9, 12, shared=1.5)
FIT = pds.distatis(CUBE)


@pytest.mark.parametrize("shape", [(9, 12), (60, 50), (6, 1600), (210, 4)])
def test_a_replicate_is_a_refit_of_the_drawn_tables(shape):
    cube = euclidean_cube(*shape, shared=1.5)
    fit = pds.distatis(cube, 2)
    draws = pds.RRandom(3).sample(len(cube), 2 * len(cube), replace=True).reshape(2, -1) - 1
    total, projected = (pds.bootstrap(fit, 2, m, pds.RRandom(3)) for m in ("total", "compromise"))
    wide = pds.distatis(cube, 8)
    every_axis = pds.bootstrap(wide, 2, rng=pds.RRandom(3)).scores
    for b, drawn in enumerate(draws):
        compromise = plain_distatis(-centre(cube[drawn]) / 2).compromise
        values, vectors = np.linalg.eigh(compromise)
        refit = (vectors * np.sqrt(np.abs(values)))[:, ::-1]
        expected = laid_over(refit, wide.scores.to_numpy(), total.n_aligned)
        assert_close(total.scores[b], expected[:, :2], 1e-5)
        assert_close(every_axis[b], expected, 1e-4)
        assert_close(projected.scores[b], compromise @ (fit.scores / fit.eigenvalues))


def test_a_seed_fixes_the_replicates_on_any_number_of_threads(monkeypatch):
    first = pds.bootstrap(FIT, 900, rng=5).scores
    monkeypatch.setenv("PYDISTATIS_NUM_THREADS", "3")
    assert_close(pds.bootstrap(FIT, 900, rng=np.random.default_rng(5)).scores, first, 1e-6)


def test_copies_of_one_persons_table_add_no_certainty_when_clustered():
    tripled = pds.distatis(np.repeat(CUBE, 3, axis=0))
    clustered = pds.bootstrap(tripled, 50, rng=0, clusters=np.arange(36) // 3)
    assert_close(clustered.ellipses(), pds.bootstrap(FIT, 50, rng=0).ellipses(), 1e-5)


def test_groups_are_resampled_on_their_own():
    fit = pds.distatis(np.repeat(CUBE[:2], [2, 5], axis=0), groups=list("aabbbbb"))
    assert_close(pds.bootstrap(fit, 20, rng=0).scores, [fit.scores] * 20, 1e-6)


def test_tables_without_weight_are_never_drawn():
    with pytest.warns(pds.DistatisWarning):
        fit = pds.distatis([*CUBE, 0 * CUBE[0]])
    assert_close(pds.bootstrap(fit, 20, rng=0).scores, pds.bootstrap(FIT, 20, rng=0).scores, 1e-6)


@pytest.mark.parametrize("method", ["total", "partial"])
def test_covers_agrees_with_the_drawn_ellipses(method):
    boot, rng = pds.bootstrap(FIT, 200, method, 0), np.random.default_rng(0)
    shapes = [Ellipse(e[:2], *e[2:4], angle=e[4]) for e in boot.ellipses(0.9, (1, 3)).to_numpy()]
    answers = []
    for _ in range(20):
        points = FIT.scores + 2 * boot.standard_errors * rng.normal(size=(9, 3))
        unit = [
            e.get_patch_transform().inverted().transform(p)
            for e, p in zip(shapes, points.to_numpy()[:, [0, 2]], strict=True)
        ]
        answers.append(boot.covers(points[::-1], 0.9, (1, 3)))
        assert answers[-1].tolist() == (np.linalg.norm(unit, axis=1) <= 1).tolist()
    assert 0.1 < np.mean(answers) < 0.9


def test_intervals_and_ratios_tell_one_story():
    boot = pds.bootstrap(FIT, rng=0)
    intervals = boot.intervals()
    assert_close(intervals.mean(axis=1), FIT.scores.stack())
    # 2.087 is Student's t for 11 x 9 / 5 degrees of freedom.
    assert ((intervals.prod(axis=1) > 0) == (boot.ratios.stack().abs() > 2.087)).all()


def test_distatisrs_methods_say_that_they_are_too_small():
    assert "too small" in str(pds.bootstrap(FIT, 10, "partial"))
    assert "too small" not in str(pds.bootstrap(FIT, 10))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pds.bootstrap(CUBE), "result of distatis"),
        (lambda: pds.bootstrap(FIT, 0), "n_resamples"),
        (lambda: pds.bootstrap(FIT, method="full"), "method must be"),
        (lambda: pds.bootstrap(FIT, rng="x"), "rng must be"),
        (lambda: pds.bootstrap(FIT, 10**13), "GB of memory"),
        (lambda: pds.bootstrap(pds.distatis(CUBE[0])), "at least 2 usable tables"),
        (lambda: pds.bootstrap(pds.distatis(CUBE[[0, 0]])).ellipses(), "too few for an ellipse"),
        (lambda: pds.bootstrap(FIT, 9).ellipses(95), "level must be between"),
        (lambda: pds.bootstrap(FIT, 9).ellipses(axes=(0, 1)), "from 1 to 3"),
        (lambda: pds.bootstrap(FIT, 9).covers(pd.DataFrame(np.ones((9, 1)))), "axes 1 and 2"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(pds.InputError, match=message):
        call()


def test_incomplete_tables_refuse_what_cannot_be_calibrated():
    fit = pds.distatis(without_items(CUBE, 0.45, np.random.default_rng(0)))
    with pytest.raises(pds.InputError, match="use method='total'"):
        pds.bootstrap(fit, method="partial")
    with pytest.raises(pds.InputError, match="would understate"):
        pds.bootstrap(fit)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_in_a_terminal(monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(_progress, "PATIENCE_SECONDS", 0)
    pds.bootstrap(FIT, 10)
    assert ("Bootstrap" in screen.getvalue()) == is_terminal
