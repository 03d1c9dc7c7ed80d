import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pydistatis as pds
from benchmarks.linked import Design, fit_linked, linked_cube, rv_between, session_cube, trials
from benchmarks.studies import distances_between
from tests.oracle import assert_close, fit_of


def study(design, seed=0, change=None):
    rng = np.random.default_rng(seed)
    truth = design.truth(rng)
    if change:
        change(truth)
    return truth, linked_cube(truth, design.item_sets(), design, rng)


def ring(n_sessions, n_anchors, size=12):
    step = size - n_anchors
    return [(np.arange(size) + k * step) % (n_sessions * step) for k in range(n_sessions)]


@settings(max_examples=15, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from(["distances", "blocks", "covariances", "products"]),
    n_axes=st.integers(2, 3),
    n_sessions=st.integers(2, 4),
    n_tables=st.integers(1, 3),
)
def test_sessions_without_noise_are_joined_exactly(seed, kind, n_axes, n_sessions, n_tables):
    rng = np.random.default_rng(seed)
    design = Design(n_sessions=n_sessions, n_anchors=n_axes + 1, n_axes=n_axes)
    truth = design.truth(rng)

    def fit(item_sets):
        tables = {}
        for k, items in enumerate(item_sets):
            points = truth[items] * 10 ** rng.uniform(-9, 9)
            matrix = distances_between(points) if kind == "distances" else points @ points.T
            tables[k] = pd.DataFrame(points, items)
            if kind != "blocks":
                tables[k] = pd.DataFrame(matrix, items, items)
        if kind == "products":
            return pds.distatis(pds.Tables.from_covariances(tables, False))
        return fit_of(kind, tables)

    linked, whole = fit(design.item_sets() * n_tables), fit([np.arange(len(truth))] * 2)
    assert_close(linked.compromise, whole.compromise, 1e-6)
    assert_close(linked.weights, np.full(n_sessions * n_tables, 1 / (n_sessions * n_tables)), 1e-6)
    assert linked.quality == pytest.approx(1)


@pytest.mark.parametrize("n_tables", [1, 5])
def test_almost_noiseless_sessions_give_the_true_map(n_tables):
    designs = [Design(n_anchors=n_anchors, n_tables=n_tables) for n_anchors in (3, 4, 5, 6)]
    ours = np.concatenate([trials(design, 50)[0] for design in designs])
    assert np.mean(ours > 0.98) >= 0.98


@pytest.mark.parametrize(
    "design",
    [
        Design("nappings", 4, 4, 3, 0.3),
        Design("ratings", 2, 5, 4, 0.4, n_axes=3),
        Design("covariances", 3, 5, 3, 1.0, n_axes=3),
        Design("sorts", 3, 6, 15, 0.3, n_axes=3),
    ],
)
def test_noisy_sessions_are_joined_as_well_as_by_procrustes(design):
    ours, theirs = trials(design, 60)
    fitted = ~np.isnan(ours)
    assert fitted.mean() >= 0.9
    assert np.mean(1 - ours[fitted]) < 1.1 * np.mean(1 - theirs[fitted])


@pytest.mark.parametrize(
    "item_sets",
    [
        ring(4, 4),
        ring(30, 6, size=7),
        [np.r_[:4, 4 + 8 * k : 12 + 8 * k] for k in range(4)],
        [np.arange(30), np.arange(26, 35)],
    ],
    ids=["ring", "cyclic blocks", "common anchors", "unequal"],
)
def test_other_ways_to_link_sessions(item_sets):
    assert trials(Design(n_tables=2), 3, item_sets)[0].min() > 0.99


def test_sessions_may_have_gaps_of_their_own():
    truth, cube = study(Design(n_tables=8))
    for k, table in enumerate(cube):
        table[k], table[:, k], table[k + 1, k + 2], table[k + 2, k + 1] = [np.nan] * 4
    assert rv_between(truth, fit_linked(cube, 2).scores) > 0.999


def test_the_order_of_sessions_and_items_hardly_matters():
    _, cube = study(Design(n_sessions=3, n_anchors=5, noise=0.2))
    forward, backward = fit_linked(cube, 2), fit_linked(cube[::-1, ::-1, ::-1], 2)
    assert rv_between(forward.scores, backward.scores[::-1]) > 0.999


def test_the_figures_are_those_of_a_complete_study():
    design = Design(n_tables=20, n_anchors=6, noise=0.3)
    truth, cube = study(design)
    linked = fit_linked(cube, 2)
    whole = fit_linked(
        session_cube(truth, design._replace(n_tables=40), np.random.default_rng(1)), 2
    )
    assert linked.eigenvalues.tolist() == pytest.approx(whole.eigenvalues.tolist(), rel=0.1)
    assert linked.quality == pytest.approx(whole.quality, abs=0.05)
    assert linked.weights[:20].sum() == pytest.approx(0.5, abs=0.03)


def on_a_line(truth):
    truth[8:12] = np.outer([-1, 0, 0.5, 2], [1, 1])


def in_a_plane(truth):
    truth[7:12, 2] = 0


@pytest.mark.parametrize(
    ("design", "change", "cause"),
    [
        (Design(n_anchors=2), None, "anchors 10, 11, and 2 dimensions need at least 3 anchors"),
        (Design(n_anchors=2, n_tables=1, noise=0), None, "2 dimensions need at least 3"),
        (Design("sorts", n_anchors=2, n_tables=15, noise=0.3), None, "need at least"),
        (Design(n_anchors=3, n_axes=3), None, "3 dimensions need at least 4 anchors"),
        (Design(n_anchors=2, n_axes=3, n_sessions=3), None, "3 dimensions need at least 4"),
        (Design(), on_a_line, "anchors 8, 9, 10, 11, and they lie on one line"),
        (Design(n_tables=1, noise=0), on_a_line, "they lie on one line"),
        (Design(n_anchors=5, n_axes=3), in_a_plane, "they lie in one plane"),
    ],
)
def test_anchors_that_cannot_fix_the_map_are_refused(design, change, cause):
    with pytest.raises(pds.InputError, match=f"cannot fix the map.*{cause}.*Add tables"):
        fit_linked(study(design, change=change)[1], 2)


def test_a_weak_link_between_incomplete_blocks_is_refused():
    rng = np.random.default_rng(0)
    item_sets = [np.sort(rng.choice(14, 7, replace=False)) + 12 * (k % 2) for k in range(40)]
    cube = linked_cube(rng.normal(size=(26, 2)), item_sets, Design(n_tables=1), rng)
    with pytest.raises(pds.InputError, match="only by the anchors 12, 13"):
        fit_linked(cube, 2)


def test_two_anchors_fix_a_line():
    assert trials(Design(n_anchors=2, n_axes=1, noise=0), 3)[0].min() > 0.999


def test_one_loose_item_is_fitted_and_named():
    rng = np.random.default_rng(0)
    truth = np.vstack([rng.normal(size=(10, 2)), [[-1, 0], [1, 0], [0, 2]]])
    fit = fit_linked(linked_cube(truth, [np.arange(12), np.arange(10, 13)], Design(), rng), 2)
    assert fit.tables.missing.doubtful_links == ([10, 11],)
    assert "joined through 10, 11 may be mirrored" in str(fit)
    assert "mirrored" not in str(fit_linked(study(Design())[1], 2))


def test_the_bootstrap_says_why_it_cannot_judge_linked_sessions():
    with pytest.raises(pds.InputError, match="bootstrapped one at a time"):
        pds.bootstrap(fit_linked(study(Design(n_tables=10, noise=0.1))[1], 2), 20, rng=0)


def test_sorts_keep_their_common_scale_and_their_ceiling():
    for seed in range(5):
        design = Design("sorts", n_anchors=6, n_tables=30, noise=0.3)
        gaps = fit_linked(study(design, seed)[1], 2).tables.storage.gaps
        known = gaps.observed.counts > 0
        assert gaps.consensus[~known].max() <= gaps.consensus[known].max()
        assert gaps.units[:30].mean() == pytest.approx(gaps.units[30:].mean(), rel=0.15)
