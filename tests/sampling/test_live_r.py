import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pydistatis import RRandom
from pydistatis._shipped import shipped
from pydistatis.sampling.r._twister import _untemper

pytestmark = pytest.mark.live_r

# Whole numbers and binary fractions, which R and Python read alike.
counts = st.integers(0, 40) | st.integers(600, 3000)
locations = st.sampled_from(["0", "1", "-3.5", "c(0, 2)", "c(Inf, 1, 2)"])
scales = st.sampled_from(["1", "0.125", "7", "0", "c(1, 0, 2)"])
positives = st.sampled_from(["1", "0.0625", "3", "c(1, 2)"])


def call(name, *arguments):
    return st.tuples(*arguments).map(lambda given: f"{name}({', '.join(map(str, given))})")


@st.composite
def samples(draw):
    replace, size = draw(st.sampled_from(["TRUE", "FALSE"])), draw(counts)
    if draw(st.booleans()):
        near_power = st.builds(lambda k, d: 2**k + d, st.integers(1, 51), st.integers(-1, 2))
        n, prob = draw(near_power | st.integers(1, 300)), ""
        possible = n
    else:
        pattern, times = (
            [*draw(st.lists(st.integers(0, 9), max_size=8)), 1],
            draw(st.integers(1, 99)),
        )
        n, possible = len(pattern) * times, np.count_nonzero(pattern) * times
        prob = f", rep(c({', '.join(map(str, pattern))}), {times})"
    return f"sample({n}, {size if replace == 'TRUE' else min(size, possible)}, {replace}{prob})"


calls = samples() | st.one_of(
    call("runif", counts, st.sampled_from(["0", "-2", "c(0, 1)"]), st.sampled_from(["1", "7"])),
    *(call(name, counts, locations, scales) for name in ("rnorm", "rlnorm", "rlogis", "rcauchy")),
    call("rexp", counts, positives | st.just("c(Inf, 2)")),
    call("rweibull", counts, positives, scales),
)


@pytest.fixture(scope="module")
def compare(r, replay, assert_as_in_r):
    """Run calls in R from where `start` leaves it, and on a generator; compare values and state."""

    def run(generator, start, texts, **values):
        code = f"{start}; as.double(c({', '.join(texts)}, .Random.seed))"
        theirs = np.array(r.eval(code, **values), float)
        for text in texts:
            ours = replay(generator, text)
            assert_as_in_r(text, ours, theirs[: len(ours)])
            theirs = theirs[len(ours) :]
        np.testing.assert_array_equal(
            RRandom.from_random_seed(theirs).random_seed, generator.random_seed
        )

    yield run
    r.eval('RNGkind(sample.kind = "Rejection")')


@settings(max_examples=150)
@given(
    st.integers(-(2**31) + 1, 2**31 - 1),
    st.sampled_from(["Rejection", "Rounding"]),
    st.lists(calls, min_size=1, max_size=6),
)
def test_any_mix_of_calls(compare, seed, kind, texts):
    start = "suppressWarnings(set.seed(seed, sample.kind = kind))"
    compare(RRandom(seed, kind), start, texts, seed=seed, kind=kind)


def hand_over(compare, generator, texts):
    start = 'assign(".Random.seed", suppressWarnings(as.integer(state)), globalenv())'
    compare(generator, start, texts, state=generator.random_seed.astype(float))


def test_a_stream_moves_to_r_half_way(compare):
    generator = RRandom(8)
    generator.rexp(1000)
    hand_over(compare, generator, ["rnorm(300000, 1, 2)", "rexp(300000)", "sample(50)"])


@pytest.mark.parametrize(
    "text", ["runif(80)", "rnorm(80)", "rexp(80)", "rlogis(80)", "rcauchy(80)", "rweibull(80, 2)"]
)
def test_words_too_rare_to_meet_by_chance(compare, text):
    edges = np.floor((1 + np.cumsum(np.cumprod(np.log(2) / np.arange(1, 11)))) * 2**31)
    rare = [0, 0, 1, 1, 2**32 - 1, 2**32 - 1, 2**31, 2**30, 3, 2**31 + 1, *edges, *(edges[:-1] + 1)]
    for position in range(1, len(rare)):
        seed = RRandom(1).random_seed
        seed[1], seed[-1] = position, -(2**31)
        seed[3 : 3 + len(rare)] = _untemper(np.array(rare).astype(np.uint32)).view(np.int32)
        hand_over(compare, RRandom.from_random_seed(seed), [text])


@pytest.mark.parametrize("text", ["inverse_logistic(100000, 1, 2)", "inverse_cauchy(100000)"])
def test_the_transforms_written_in_r(compare, text):
    script = str(shipped("r_reference") / "sampling.R")
    start = 'source(script, local = TRUE); set.seed(3, sample.kind = "Rejection")'
    compare(RRandom(3), start, [text], script=script)
