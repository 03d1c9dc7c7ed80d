import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from pydistatis import InputError, RRandom, sampling
from pydistatis.sampling import Discrete, Logistic, inverse_transform

CLOSED = [
    Logistic(1, 2),
    sampling.Cauchy(),
    sampling.Laplace(),
    sampling.Gumbel(),
    sampling.Exponential(),
    sampling.Weibull(0.5),
    sampling.Pareto(2),
]
LARGE = 300_001


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize(
    "law", [*CLOSED, stats.norm(), Discrete(["a", "b"]), Logistic().truncate(1)]
)
def test_draws_are_the_quantiles_of_the_uniforms(law, threads, monkeypatch):
    monkeypatch.setenv("PYDISTATIS_NUM_THREADS", threads)
    expected = law.ppf(np.random.default_rng(5).random(LARGE))
    assert_array_equal(inverse_transform(law, LARGE, 5), expected)
    assert_array_equal(inverse_transform(law, (2, 5), 5), expected[:10].reshape(2, 5))
    assert_array_equal(inverse_transform(law, LARGE, RRandom(5)), law.ppf(RRandom(5).runif(LARGE)))


@pytest.mark.parametrize("bits", ["PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"])
def test_a_generator_ends_where_random_would_leave_it(bits):
    ours, plain = (np.random.Generator(getattr(np.random, bits)(1)) for _ in range(2))
    for rng in (ours, plain):
        rng.integers(9, dtype=np.uint32)  # leaves half a word in store
    assert_array_equal(
        inverse_transform(Logistic(), LARGE, ours), Logistic().ppf(plain.random(LARGE))
    )
    np.testing.assert_equal(ours.bit_generator.state, plain.bit_generator.state)


@pytest.mark.parametrize("law", [*CLOSED, stats.norm(), stats.poisson(2), Discrete([1, 2], [0, 1])])
def test_a_uniform_of_zero(law):
    def zeros():
        bits = np.random.MT19937()
        bits.state = {"bit_generator": "MT19937", "state": {"key": [0] * 624, "pos": 0}}
        return np.random.Generator(bits)

    assert zeros().random() == 0
    (draw,) = inverse_transform(law, 1, zeros())
    assert np.isfinite(draw)
    assert law.cdf(draw) > 0 or draw == law.support()[0]


@pytest.mark.parametrize(
    ("law", "quantile"),
    [
        (stats.gamma(2, scale=3), stats.gamma(2, scale=3).ppf),
        (stats.norm, stats.norm.ppf),
        (stats.Normal(mu=1, sigma=2), stats.norm(1, 2).ppf),
        (stats.exp(stats.Normal()), stats.lognorm(1).ppf),
        (stats.poisson(3), stats.poisson(3).ppf),
        (stats.rv_discrete(values=([0.5, 2], [0.3, 0.7]))(1), lambda u: np.where(u < 0.3, 1.5, 3)),
        (np.sqrt, np.sqrt),
        (math.log, np.log),
        (lambda u: 0 if u < 0.5 else 1, np.rint),
    ],
)
def test_other_kinds_of_distribution(law, quantile):
    expected = quantile(np.random.default_rng(0).random(200))
    assert_allclose(inverse_transform(law, 200, 0), expected, rtol=1e-13)


def test_discrete_sorts_merges_and_drops():
    law = Discrete([3, 1, 3, 0, 9], [1, 2, 1, 0, 0])
    assert law.ppf([0, 0.5, 0.51, 1]).tolist() == [1, 1, 3, 3]
    assert law.isf([0, 0.49, 0.5, 1]).tolist() == [3, 3, 1, 1]
    assert law.pdf([0, 1, 2, 3]).tolist() == [0, 0.5, 0, 0.5]
    assert law.cdf([0, 1, 2, 3]).tolist() == [0, 0.5, 0.5, 1]
    assert law.sf([0, 1, 2, 3]).tolist() == [1, 0.5, 0.5, 0]
    assert inverse_transform(law, 0).dtype.kind == "i"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Logistic, 3), "is a class"),
        (("logistic", 3), "distribution must be"),
        ((stats.multivariate_normal([0, 0]), 3), "distribution must be"),
        ((stats.gamma, 3), r"as in gamma\(a\)"),
        ((stats.gamma(-1), 3), r"parameters of gamma\(-1\) are out of range"),
        ((stats.Normal(sigma=-1), 3), "out of range"),
        ((stats.norm([0, 1]), 2), "not arrays"),
        ((lambda u: -np.log(u), 3), "must never fall"),
        ((lambda u: np.log(u - 0.5), 30, 0), "gave the draw nan"),
        ((lambda u: "high", 3), "must be numeric"),
        ((sampling.Pareto(0.001), LARGE, 0), "gave the draw inf"),
        ((Logistic(), -1), "size must be a whole number"),
        ((Logistic(), 10**15), "GB of memory"),
        ((Logistic(), 3, "seed"), "rng must be"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        inverse_transform(*arguments)


@pytest.mark.parametrize(
    "draw",
    [
        lambda n: inverse_transform(Logistic(), n, 0),
        RRandom(1).rlogis,
        RRandom(1).rnorm,
        RRandom(1).rexp,
        lambda n: RRandom(1).sample(100_000, n, replace=True),
        lambda n: RRandom(1).sample([0.5, 2.5], n, replace=True),
    ],
)
def test_memory_stays_near_the_output(draw, monkeypatch):
    monkeypatch.setenv("PYDISTATIS_NUM_THREADS", "2")
    draw(10_000)  # imports what it needs
    tracemalloc.start()
    try:
        output = draw(5_000_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= 1.2 * output.nbytes


def test_importing_is_light():
    code = (
        "import sys, pydistatis.sampling;"
        "print({'scipy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
