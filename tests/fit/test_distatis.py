import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pydistatis as pds
from benchmarks.studies import euclidean_cube, random_sorts
from tests.oracle import assert_close, assert_same_fit, centre, fit_of, plain_distatis

seeds = st.integers(0, 2**32)
cubes = st.builds(
    euclidean_cube,
    st.integers(5, 14),
    st.sampled_from([1, 2, 3, 17, 60]),
    shared=st.just(1),
    seed=seeds,
)
normalizations = st.sampled_from(["mfa", "sumpca", "frobenius", "nuclear", "none"])
CUBE = euclidean_cube(8, 5, shared=1)


@given(cubes, normalizations, st.sampled_from(["rv", "scalar"]))
def test_equals_the_plain_computation(cube, normalization, similarity):
    fit = pds.distatis(cube, normalization=normalization, similarity=similarity)
    assert_same_fit(fit, plain_distatis(-centre(cube) / 2, normalization, similarity))


@given(cubes, normalizations)
def test_identities(cube, normalization):
    fit = pds.distatis(cube, None, normalization)
    partial = fit.partial_scores.to_numpy().reshape(len(cube), *fit.scores.shape)
    assert_close(np.tensordot(fit.weights, partial, 1), fit.scores)
    assert_close(fit.scores @ fit.scores.T, fit.compromise)
    assert_close(fit.table_scores @ fit.table_scores.T, fit.rv)
    assert_close(-centre(fit.distances.to_numpy()) / 2, fit.compromise)
    assert_close(1 - fit.residuals.sum(axis=1), fit.rv_with_compromise**2)
    sums = [
        fit.contributions.sum(),
        fit.cos2.sum(axis=1),
        fit.table_contributions.sum(),
        fit.table_cos2.sum(axis=1),
        [fit.weights.sum(), fit.explained.sum()],
    ]
    np.testing.assert_allclose(np.concatenate(sums), 1, rtol=1e-9)


@given(cubes, seeds)
def test_the_order_of_items_and_tables_does_not_matter(cube, seed):
    rng, fit = np.random.default_rng(seed), pds.distatis(cube)
    frames = {k: pd.DataFrame(cube[k]) for k in rng.permutation(len(cube))}
    n = cube.shape[1]
    shuffled = pds.distatis(
        {k: x.iloc[rng.permutation(n), rng.permutation(n)] for k, x in frames.items()}
    )
    assert_close(shuffled.weights.sort_index(), fit.weights)
    assert_close(shuffled.scores.sort_index(), fit.scores)
    assert_close(shuffled.partial_scores.sort_index(), fit.partial_scores)


@given(cubes, seeds, st.booleans())
def test_units_do_not_matter_under_mfa(cube, seed, square):
    units = 10.0 ** np.random.default_rng(seed).choice([-100, -7, 0, 30, 100], (len(cube), 1, 1))
    scaled, plain = (pds.Tables.from_distances(x, square) for x in (cube * units, cube))
    assert_same_fit(pds.distatis(scaled), pds.distatis(plain))


def test_units_of_blocks_do_not_matter_under_mfa():
    blocks = np.random.default_rng(0).normal(size=(3, 9, 2))
    units = np.array([1e-100, 1, 1e100])[:, None, None]
    assert_same_fit(fit_of("blocks", blocks * units), fit_of("blocks", blocks))


def test_one_table_is_classical_scaling():
    fit, scaling = pds.distatis(CUBE[0], normalization="none"), pds.classical_scaling(CUBE[0])
    assert_close(fit.scores, scaling.scores.iloc[:, :3])
    assert (fit.weights.tolist(), fit.quality) == ([1], 1)


def test_groups_get_equal_totals():
    fit = pds.distatis(CUBE, groups={4: "b", 0: "a", 1: "a", 2: "a", 3: "a"})
    plain = pds.distatis(CUBE).weights
    assert_close(fit.weights, [*(plain[:4] / plain[:4].sum() / 2), 0.5])
    assert_close(pds.by_group(fit).partial_scores.groupby("item").mean(), fit.scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normalization": "mfaa"}, "normalization must be one of 'mfa'"),
        ({"similarity": True}, "similarity must be one of"),
        ({"n_components": 0}, "n_components must be a whole number"),
        ({"n_components": 2.5}, "n_components must be a whole number"),
        ({"groups": "abcde"}, "one label for each table"),
        ({"groups": [1, 2]}, "2 entries, but there are 5 tables"),
        ({"groups": {0: "a"}}, "no entry for table 1, 2"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(pds.InputError, match=message):
        pds.distatis(CUBE, **options)


def test_names_work_in_any_letter_case():
    assert pds.distatis(CUBE, normalization="SumPCA", similarity="RV").normalization == "sumpca"


@pytest.mark.parametrize("normalization", ["mfa", "sumpca", "none"])
@pytest.mark.parametrize("count", [5, 600])
def test_an_opposed_table_gets_no_weight_and_the_rest_are_refitted(normalization, count):
    cube = euclidean_cube(8, count, shared=2)
    opposed = (cube[0].max() - cube[0]) * (1 - np.eye(8)) / 2 - cube[0]
    with pytest.warns(pds.DistatisWarning, match="opposed to the consensus: 'odd'") as caught:
        fit = pds.distatis({**dict(enumerate(cube)), "odd": opposed}, normalization=normalization)
    assert caught[0].filename == __file__
    rest = pds.distatis(cube, normalization=normalization)
    assert_close(fit.weights, [*rest.weights, 0])
    assert_close(fit.scores, rest.scores)


def test_two_contradicting_tables_have_no_consensus():
    with pytest.raises(pds.InputError, match="contradict"):
        pds.distatis([CUBE[0], -CUBE[0]], normalization="none")


def test_unrelated_tables_share_the_weight():
    assert_close(fit_of("ranks", {"a": [1, 1, 2, 2], "b": [1, 2, 1, 2]}).weights, [0.5, 0.5])


@pytest.mark.parametrize("metric", ["binary", "chi2"])
def test_an_assessor_with_one_group_gets_no_weight(metric):
    sorts = random_sorts(7, 5, 3)
    with pytest.warns(pds.DistatisWarning, match="one group: 'lazy'"):
        fit = pds.distatis(pds.Tables.from_sorting(sorts.assign(lazy=1), metric))
    rest = pds.distatis(pds.Tables.from_sorting(sorts, metric))
    assert_close([*fit.weights, fit.quality], [*rest.weights, 0, rest.quality])
    assert np.isfinite(fit.rv).all(axis=None)
    assert (fit.partial_scores.loc["lazy"] == 0).all(axis=None)


def test_tables_that_say_nothing_are_refused():
    with pytest.raises(pds.InputError, match="No table tells any items apart"):
        pds.distatis(np.zeros((2, 4, 4)))


def test_negative_eigenvalues_are_never_axes():
    fit = pds.distatis(CUBE**3 - 5 * (1 - np.eye(8)), None)
    spectrum = np.linalg.eigvalsh(fit.compromise)
    assert_close(fit.eigenvalues, spectrum[spectrum > 1e-9][::-1])
    assert fit.explained.sum() == pytest.approx(1)
    assert fit.negative_share == pytest.approx(-spectrum[spectrum < 0].sum() / abs(spectrum).sum())
    assert fit.negative_share > 0.01
    assert_close(fit.cos2.sum(axis=1), np.ones(8))
    assert "Not Euclidean" in str(fit)


def test_axes_are_cut_at_the_rank():
    assert fit_of("ranks", {"a": [1, 2, 4], "b": [2, 4, 8]}, n_components=9).scores.shape == (3, 1)
    assert pds.distatis(CUBE, 1).partial_scores.shape == (40, 1)


def test_centred_covariances_are_not_halved():
    products = -centre(CUBE[:1]) / 2
    assert_close(fit_of("covariances", products + 3, normalization="none").compromise, products[0])


def test_the_chance_level_is_the_mean_over_all_orders():
    from itertools import permutations

    a, b = (x @ x.T for x in np.random.default_rng(0).normal(size=(2, 5, 3)))
    mean = np.mean([pds.rv_coefficient(a, b[np.ix_(p, p)]) for p in permutations(range(5))])
    fit = pds.distatis(pds.Tables.from_covariances([a, b], center=False))
    assert fit.rv_chance.iloc[0, 1] == pytest.approx(mean, rel=1e-12)


def test_residuals_point_at_the_item_that_a_table_misplaces():
    blocks = np.tile(np.random.default_rng(0).normal(size=(9, 2)), (6, 1, 1))
    blocks[4, 2] += 3
    fit = fit_of("blocks", blocks)
    assert fit.rv_with_compromise.idxmin() == 4
    assert fit.residuals.stack().idxmax() == (4, 2)


@pytest.mark.parametrize("count", [5, 300])
def test_the_result_is_frozen_and_pickles(count):
    fit = pds.distatis(euclidean_cube(8, count))
    before = fit.rv.copy(), fit.scores.copy()
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.normalization = "none"
    for frame in (fit.rv, fit.scores, fit.compromise):
        frame.iloc[0, 0] = 99
    for own in (fit, pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(own.rv, before[0])
        pd.testing.assert_frame_equal(own.scores, before[1])


def test_the_summary_says_what_was_done_and_keeps_labels_as_text():
    fit = pds.distatis(pds.Tables.from_distances({"<b>": CUBE[0]}, square=True))
    assert "squared first" in str(fit)
    assert "&lt;b&gt;" in fit._repr_html_()
    assert "'<b>" not in fit._repr_html_()


def test_nothing_that_is_read_from_a_fit_can_change_it():
    sorts = pds.datasets.load_beers().frame.astype(float)
    fit = pds.distatis(pds.Tables.from_sorting(sorts).with_clusters(range(10)), groups=[1, 2] * 5)

    def read():
        found = [
            getattr(owner, x) for owner in (fit, fit.tables) for x in dir(owner) if x[0] != "_"
        ]
        return [x for x in found if isinstance(x, pd.Series | pd.DataFrame)]

    before = pickle.loads(pickle.dumps(read()))
    sorts.iloc[:] = 0
    for values in read():
        values.iloc[0] = 99
        for axis in values.axes:
            axis.names = [f"renamed {k}" for k in range(axis.nlevels)]
    assert len(before) > 20
    for now, then in zip(read(), before, strict=True):
        assert now.equals(then)
        assert [axis.names for axis in now.axes] == [axis.names for axis in then.axes]
