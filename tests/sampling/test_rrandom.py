import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pydistatis import InputError, RRandom

STORED = json.loads(Path(__file__).with_name("r_output.json").read_text())


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("name", ["variates", "rejection", "rounding", "transforms"])
def test_stored_r_output(name, threads, monkeypatch, replay, assert_as_in_r):
    monkeypatch.setenv("PYDISTATIS_NUM_THREADS", threads)
    run = STORED[name]
    r = RRandom(run["seed"], run["sample_kind"])
    for step in run["steps"]:
        values = replay(r, step["call"])
        assert len(values) == step["length"]
        assert_as_in_r(step["call"], values[-60:], step["last"])
        state = r.random_seed.astype(np.int64)
        assert [*state[:2], state[2:] @ np.arange(1, 625)] == step["state"], step["call"]


def test_seeding():
    assert RRandom(42).random_seed[:4].tolist() == [10403, 624, 507561766, 1260545903]
    assert RRandom(42, "Rounding").random_seed[0] == 403
    np.testing.assert_array_equal(RRandom(-1.9).random_seed, RRandom(-1).random_seed)
    assert RRandom().runif(2).tolist() != RRandom().runif(2).tolist()


def test_set_seed_keeps_the_sample_kind():
    r = RRandom(1, "Rounding")
    r.set_seed(2)
    assert r.sample_kind == "Rounding"


@given(
    st.sampled_from(["runif", "rnorm", "rexp", "rlogis"]),
    st.lists(st.integers(0, 2500), max_size=4),
)
def test_splitting_a_call_and_moving_the_state_change_nothing(method, sizes):
    whole, r, parts = RRandom(3), RRandom(3), [[]]
    for size in sizes:
        parts.append(getattr(r, method)(size))
        r = RRandom.from_random_seed(r.random_seed)
    np.testing.assert_array_equal(np.concatenate(parts), getattr(whole, method)(sum(sizes)))
    np.testing.assert_array_equal(r.random_seed, whole.random_seed)


@pytest.mark.parametrize(
    "with_na",
    [
        lambda seed: np.where(seed == -(2**31), np.nan, seed),
        lambda seed: np.ma.masked_equal(seed, -(2**31)),
        lambda seed: [None if word == -(2**31) else word for word in seed.tolist()],
        lambda seed: pd.Series(seed, dtype="Int32").mask(seed == -(2**31)),
    ],
)
def test_na_in_the_state(with_na):
    seed = RRandom(1).random_seed
    seed[7] = -(2**31)
    np.testing.assert_array_equal(RRandom.from_random_seed(with_na(seed)).random_seed, seed)


def test_newer_digits_of_the_kind_code_survive():
    seed = RRandom(1).random_seed
    seed[0] = 110403
    r = RRandom.from_random_seed(seed)
    assert r.sample(99).tolist() == RRandom(1).sample(99).tolist()
    assert r.random_seed[0] == 110403


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (0, 10407, "kind code 10407"),
        (0, 10203, "kind code 10203"),
        (1, 625, "from 1 to 624"),
        (5, 0.5, "32-bit"),
        (slice(2, None), 0, "zeros"),
    ],
)
def test_bad_state(place, value, message):
    seed = RRandom(1).random_seed.astype(float)
    seed[place] = value
    with pytest.raises(InputError, match=message):
        RRandom.from_random_seed(seed)


@pytest.mark.parametrize("clone", [copy.copy, lambda r: pickle.loads(pickle.dumps(r))])
def test_copies_carry_on_separately(clone):
    r = RRandom(5, "Rounding")
    r.rexp(10)
    assert clone(r).sample(50).tolist() == r.sample(50).tolist()


def test_threads_that_share_a_generator_get_different_draws():
    r = RRandom(1)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(r.rexp, [3000] * 40))
    np.testing.assert_array_equal(np.sort(parts, axis=None), np.sort(RRandom(1).rexp(120_000)))


@pytest.mark.parametrize(
    "items", [["a", "b", "c"], [1, "1", None], [(1, 2), (3, 4), (5, 6)], range(7, 10), [0.5, 1, 2]]
)
def test_sample_returns_the_items_as_given(items):
    assert RRandom(4).sample(items).tolist() == [items[i - 1] for i in RRandom(4).sample(3)]


def test_a_sequence_of_one_or_none_is_a_population():
    assert RRandom(1).sample([5]).tolist() == [5]
    assert RRandom(1).sample([]).size == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("runif(-1)", "n must be a whole number of at least 0"),
        ("runif(1.5)", "n must be a whole number"),
        ("runif(1e15)", "GB of memory"),
        ("runif(2, 3, 1)", "max - min must be finite and at least 0"),
        ("rnorm(2, 0, c(1, -1))", "sd must be finite and at least 0; got -1"),
        ("rnorm(2, c())", "mean must be a number or a vector"),
        ("rnorm(2, '1')", "mean must be numeric"),
        ("rexp(2, 0)", "rate must be above 0"),
        ("rcauchy(2, 0, -1)", "scale must be finite and at least 0"),
        ("rweibull(2, 0)", "shape must be finite and above 0"),
        ("sample(3, 4)", "only 3 items"),
        ("sample(c(), 1, TRUE)", "only 0 items"),
        ("sample(0)", "x must be a whole number of at least 1"),
        ("sample(5e15, 1)", "at most 4.5e15"),
        ("sample(3, 2, 'no')", "True or False"),
        ("sample(3, 2, FALSE, c(1, 0, 0))", "above 0 for only 1"),
        ("sample(3, 2, TRUE, c(1, 1))", "3 weights"),
        ("sample(2, 2, TRUE, c(1, -1))", "prob must be finite and at least 0"),
        ("sample(2, 2, TRUE, c(0, 0))", "sum above 0"),
        ("set_seed(2^31)", "seed must be from"),
        ("set_seed(1, 'old')", "sample_kind must be one of"),
        ("from_random_seed(c(1, 2))", "626 integers"),
    ],
)
def test_bad_arguments_leave_the_state_alone(call, message, replay):
    r = RRandom(9)
    with pytest.raises(InputError, match=message):
        replay(r, call)
    np.testing.assert_array_equal(r.random_seed, RRandom(9).random_seed)
