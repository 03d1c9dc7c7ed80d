import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pydistatis as pds
from benchmarks.studies import euclidean_cube
from pydistatis.core.shuffles import Shuffler
from pydistatis.inference import format_pvalue
from pydistatis.inference._moments import shuffled_moments
from pydistatis.inference._permute import rounds, shuffles, sign_flips
from pydistatis.inference._pvalues import holm, in_order, step_down_exceedances
from tests.oracle import assert_close, centre


def sizes(scheme, n_resamples=None, cells=1, **options):
    found = rounds("", scheme, n_resamples, 0, cells=cells, **options)
    return [(resamples.n_resamples, resamples.exact) for resamples in found]


def test_few_arrangements_are_enumerated_and_many_are_drawn():
    assert sizes(sign_flips(16)) == [(2**15 - 1, True)]
    assert sizes(sign_flips(17)) == sizes(sign_flips(5000)) == [(999, False), (9999, False)]
    assert sizes(sign_flips(17), cells=2**25) == [(999, False)]
    assert sizes(sign_flips(30), least=3999) == [(3999, False), (39_999, False)]
    assert sizes(sign_flips(10), 511) == sizes(sign_flips(10), 10**6) == [(511, True)]
    assert sizes(sign_flips(10), 99) == [(99, False)]


def test_a_second_round_is_needed_only_near_the_level():
    first = next(rounds("", sign_flips(30), None, 0, cells=1))
    assert first.settles(np.array([0.001, 0.02, 0.08, np.nan]))
    assert not first.settles(np.array([0.001, 0.03]))
    assert not first.settles(0.1, multiplier=10)


@given(st.lists(st.lists(st.integers(0, 2), min_size=3, max_size=3), min_size=1, max_size=2))
@settings(derandomize=True, deadline=None, max_examples=25)
def test_shuffles_draw_just_what_they_list_and_stay_in_their_strata(rows):
    strata = np.array(rows)
    scheme = shuffles(strata)
    listed, drawn = scheme.every(), scheme.draw(np.random.default_rng(0), 600)
    assert (listed[0] == np.arange(3)).all()
    assert len(listed) == len(np.unique(listed, axis=0)) == scheme.n_ways
    assert (np.unique(drawn, axis=0) == np.unique(listed, axis=0)).all()
    assert (np.take_along_axis(strata[None], drawn, axis=2) == strata).all()


@pytest.mark.parametrize("strata", [[0] * 7, [0, 1, 0, 0, 2, 1, 0, 1, 0]])
def test_the_moments_of_a_shuffled_inner_product(strata):
    strata = np.array([strata])
    cube = euclidean_cube(strata.size, 2)
    table, other = (x / np.linalg.norm(x) for x in centre(cube))
    products = [np.sum(table[np.ix_(p, p)] * other) for p in shuffles(strata).every()[:, 0]]
    shuffler = Shuffler(pds.distatis(cube).solution.similarity, np.arange(2), np.ones(2))
    shuffler.strata = strata.repeat(2, axis=0)
    mean, spread = shuffled_moments(shuffler)
    # The shuffler holds its cells in single precision.
    assert mean[0] == pytest.approx(np.mean(products), rel=1e-6)
    assert spread[0] == pytest.approx(np.std(products), rel=0.2)


def test_the_draws_do_not_depend_on_the_threads(monkeypatch):
    def draws(threads):
        monkeypatch.setenv("PYDISTATIS_NUM_THREADS", threads)
        return next(rounds("", sign_flips(40), 99, 0, cells=1, batch=7)).collect(lambda x: x)

    assert (draws("1") == draws("3")).all()
    assert len(np.unique(draws("1"), axis=0)) == 99


def test_the_data_count_as_one_resample():
    resamples = next(rounds("", sign_flips(40), 99, 0, cells=1))
    assert resamples.pvalues(np.array([0, 4, 99])).tolist() == [0.01, 0.05, 1]


def test_holm():
    assert_close(holm(np.array([0.04, 0.01, 0.03, 0.5])), [0.09, 0.04, 0.09, 0.5])
    assert_close(holm(np.array([0.01, 0.4, 0.01, 0.9])), [0.04, 0.8, 0.04, 0.9])


def test_each_statistic_meets_the_maximum_of_those_no_stronger():
    null = np.array([[9, 0, 0], [0, 0, 6], [0, 0, 3], [0, 3, 0], [0, 0, 2]])
    observed = np.array([5, 1, 2])
    counts = step_down_exceedances(null, observed)
    assert counts.tolist() == [2, 1, 4]
    assert in_order(counts, observed).tolist() == [2, 4, 4]


@pytest.mark.parametrize(
    ("pvalue", "floor", "text"),
    [
        (0.001, 0.001, "p < 0.001"),
        (1e-5, 1e-5, "p < 0.00001"),
        (1 / 32, 1 / 32, "p < 0.032"),
        (0.002, 0.001, "p = 0.002"),
        (0.0504, 0.001, "p = 0.0504"),
        (0.05, 0.001, "p = 0.05"),
        (0.125, 0.125, "p < 0.13"),
        (1.0, 1.0, "p = 1"),
    ],
)
def test_a_pvalue_at_its_floor_prints_as_a_bound(pvalue, floor, text):
    assert format_pvalue(pvalue, floor) == text
