import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pydistatis as pds
from benchmarks.incomplete import errors, simulated_cube
from benchmarks.studies import euclidean_cube, structured_sorts, without_items
from tests.oracle import assert_close, assert_same_fit, centre, fit_of, plain_distatis

seeds = st.integers(0, 2**32)
few = settings(max_examples=10)


def labelled(*item_sets):
    return {
        f"t{k}": pd.DataFrame(euclidean_cube(len(items), 1, seed=k)[0], list(items), list(items))
        for k, items in enumerate(item_sets)
    }


@few
@given(seeds, st.sampled_from(["distances", "covariances"]))
def test_tables_that_differ_only_in_units_are_recovered_exactly(seed, kind):
    rng = np.random.default_rng(seed)
    cube = euclidean_cube(9, 1, seed=seed) * 10 ** rng.uniform(-50, 50, (25, 1, 1))
    cube = cube if kind == "distances" else -centre(cube)
    gappy = without_items(cube, 0.25, rng)
    gappy[0, 1, 2] = gappy[0, 2, 1] = np.nan
    fit = fit_of(kind, gappy)
    assert_close(fit.compromise, fit_of(kind, cube).compromise, 1e-8)
    assert_close([fit.quality, *fit.rv_with_compromise], np.ones(26), 1e-8)


@few
@given(seeds)
def test_units_and_order_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    gappy = without_items(euclidean_cube(9, 24, shared=1, seed=seed), 0.2, rng)
    fit, order = pds.distatis(gappy), rng.permutation(9)
    assert_same_fit(pds.distatis(gappy * 10 ** rng.uniform(-60, 60, (24, 1, 1))), fit, 1e-8)
    assert_close(
        pds.distatis(gappy[::-1][:, order][:, :, order]).scores, fit.scores.iloc[order], 1e-8
    )


def test_every_kind_equals_its_distances_and_labels_equal_gaps():
    rng = np.random.default_rng(0)
    sorts = structured_sorts(rng.normal(size=(10, 2)), 12, 0.3, rng)
    sorts[:] = np.sort(sorts, axis=0)
    gappy = without_items(sorts, 0.2, rng)
    seen = gappy.notna().to_numpy().T
    for kind, gaps, whole in [
        ("sorting", gappy, sorts),
        ("ranks", gappy, sorts),
        ("blocks", {k: gappy[[k]].dropna() for k in gappy}, {k: sorts[[k]] for k in sorts}),
    ]:
        cube = getattr(pds.Tables, f"from_{kind}")(whole).to_cube()
        expected = pds.distatis(np.where(seen[:, :, None] & seen[:, None], cube, np.nan))
        fit = fit_of(kind, gaps)
        assert_close(fit.scores.sort_index(), expected.scores, 1e-8)
        assert (fit.partial_scores.sort_index()["dim1"].notna() == seen.ravel()).all()


def test_centred_covariances_are_fitted_as_their_distances():
    gappy = without_items(euclidean_cube(9, 12, shared=1), 0.2, np.random.default_rng(0))
    covariances = np.arange(12)[:, None, None] - gappy / 2
    fit = fit_of("covariances", covariances)
    assert_same_fit(fit, pds.distatis(gappy))
    assert_close(fit.tables.to_cube(), covariances)


def test_uncentred_covariances_in_other_units_are_recovered_exactly():
    rng = np.random.default_rng(0)
    cube = np.cov(rng.normal(size=(9, 30))) * rng.uniform(1, 50, (25, 1, 1))
    gappy, whole = (
        pds.Tables.from_covariances(x, False) for x in (without_items(cube, 0.25, rng), cube)
    )
    assert_close(pds.distatis(gappy).compromise, pds.distatis(whole).compromise, 1e-8)


def test_rv_is_measured_on_the_shared_items():
    cube = euclidean_cube(10, 4, shared=1)
    gappy = cube.copy()
    gappy[0, :2] = gappy[0, :, :2] = gappy[1, 8:] = gappy[1, :, 8:] = np.nan
    fit, shared = pds.distatis(gappy), cube[:2, 2:8, 2:8]
    assert fit.rv.iloc[0, 1] == pytest.approx(plain_distatis(-centre(shared)).rv[0, 1])
    assert fit.rv_chance.iloc[0, 1] == pytest.approx(pds.distatis(shared).rv_chance.iloc[0, 1])
    assert fit.residuals.iloc[0].isna().tolist() == [True] * 2 + [False] * 8


def test_one_missing_cell_barely_moves_a_fit():
    cube = euclidean_cube(20, 10, shared=1)
    whole = pds.distatis(cube)
    cube[3, 1, 2] = cube[3, 2, 1] = np.nan
    assert_close(pds.distatis(cube).weights, whole.weights, 0.01)
    assert pds.rv_coefficient(pds.distatis(cube).compromise, whole.compromise) > 0.9999


@pytest.mark.parametrize("is_noise", [False, True])
def test_a_table_gains_no_weight_by_being_emptier(is_noise):
    weights = []
    for seed in range(10):
        cube = euclidean_cube(16, 8, shared=2, seed=seed)
        cube[0] = euclidean_cube(16, 1, seed=99 + seed)[0] if is_noise else cube[0]
        weights.append([pds.distatis(cube).weights[0]])
        for kept in (12, 8, 4, 2):
            cube[0, kept:] = cube[0, :, kept:] = np.nan
            weights[-1].append(pds.distatis(cube).weights[0])
    assert (np.diff(np.mean(weights, axis=0)) < 0).all()


def test_the_error_is_under_a_quarter_of_mean_fillings():
    ours, filled, _ = errors(simulated_cube(20, 20), 0.3, n_trials=5)
    assert ours < filled / 4


def test_pairs_never_seen_together_are_reported_and_estimated():
    cube = np.tile(euclidean_cube(20, 1, 2), (4, 1, 1))
    whole = pds.distatis(cube)
    cube[:, :2, 18:] = cube[:, 18:, :2] = np.nan
    fit = pds.distatis(cube)
    assert fit.tables.missing.unseen_pairs == [(0, 18), (0, 19), (1, 18), (1, 19)]
    assert "never seen together: (0, 18)" in str(fit)
    assert pds.rv_coefficient(fit.compromise, whole.compromise) > 0.999


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (labelled("abcd", "abcD"), "'d' in table 't0'; 'D' in table 't1'"),
        (labelled("abcd", ["a", "b", "c", "d "]), "only by case, spacing or type"),
        (labelled([1, 2, 3], [1, 2, "3"]), "3 in table 't0'; '3' in table 't1'"),
        (labelled("abcd", "abcd", "xyz"), r"2 unconnected parts.*'x', 'y', 'z' \(table 't2'\)"),
        (labelled("abcdefgh", "abcdefgh", "abuvwxyz"), "'t2' barely overlap.*share 'a', 'b'"),
        (labelled("abcd", "abcd", "axyz", "axyz"), "barely overlap"),
        ([euclidean_cube(3, 1)[0], np.full((3, 3), np.nan)], "missing from table 1"),
        (
            np.pad(euclidean_cube(3, 2), [(0, 0), (0, 1), (0, 1)], constant_values=np.nan),
            "Item 3 is",
        ),
    ],
)
def test_suspect_designs_are_refused_by_name(tables, message):
    with pytest.raises(pds.InputError, match=message):
        pds.distatis(tables)


def test_labels_that_one_table_tells_apart_are_two_items():
    assert pds.Tables.from_distances(labelled("aAbc", "abc")).n_items == 4


def test_correlations_without_a_diagonal_are_refused():
    with pytest.raises(pds.InputError, match="fill the diagonal with 1"):
        pds.Tables.from_covariances(np.where(np.eye(3), np.nan, 0.5))


def test_noisy_means_are_shrunk():
    # Every pair is truly as far apart as any other, so all spread in the consensus is error.
    rng = np.random.default_rng(0)
    noise = np.triu(rng.normal(0, 0.2, (6, 20, 20)), 1)
    cube = without_items(1 - np.eye(20) + noise + noise.mT, 0.1, rng)
    gaps, pairs = pds.Tables.from_distances(cube, square=False).storage.gaps, np.triu_indices(20, 1)
    shrunk, plain = gaps.consensus[pairs], np.nanmean(cube[:, *pairs], axis=0)
    assert shrunk.std() / shrunk.mean() < plain.std() / plain.mean() / 3


def test_filling_does_not_inflate_the_eigenvalues():
    cube = euclidean_cube(20, 60, 3, shared=1)
    gappy = without_items(cube, 0.4, np.random.default_rng(0))
    ours, whole = pds.distatis(gappy), pds.distatis(cube)
    assert ours.spectrum.sum() == pytest.approx(whole.spectrum.sum(), rel=0.08)
