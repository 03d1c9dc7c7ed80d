import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from pydistatis import InputError, sampling
from pydistatis.sampling import Logistic, as_distribution

U = np.array([1e-6, *np.linspace(0.013, 0.987, 30), 1 - 1e-6])


@pytest.mark.parametrize("base", [stats.norm(), stats.Normal()])
@pytest.mark.parametrize("ends", [(-1, 2), (8, np.inf), (40, 41), (-np.inf, -50), (1000, np.inf)])
def test_normal_anywhere(base, ends):
    ours, theirs = as_distribution(base).truncate(*ends), stats.truncnorm(*ends)
    x = ours.ppf(U)
    assert_allclose(x, theirs.ppf(U), rtol=1e-11)
    assert_allclose(ours.pdf(x), theirs.pdf(x), rtol=1e-9)
    assert_allclose(ours.sf(x), 1 - U, atol=1e-9)
    assert ours.support() == ends


@pytest.mark.parametrize(
    "base", [Logistic(), sampling.Exponential(), sampling.Gumbel(), sampling.Laplace()]
)
@pytest.mark.parametrize("lower", [50, 700, 740, 1e6])
def test_exponential_tails_forget_where_they_start(base, lower):
    assert_allclose(base.truncate(lower).ppf(U), lower - np.log1p(-U), rtol=1e-15)


def test_other_far_tails():
    assert_allclose(sampling.Cauchy().truncate(upper=-1e200).ppf(U), -1e200 / U, rtol=1e-12)
    assert_allclose(sampling.Pareto(50).truncate(1e9).isf(U), 1e9 * U**-0.02, rtol=1e-13)
    assert_allclose(sampling.Weibull(50).truncate(0, 1e-9).ppf(U), 1e-9 * U**0.02, rtol=1e-13)


@given(st.floats(-900, 900), st.floats(0.01, 100), st.floats(0, 1))
def test_quantiles_stay_inside_and_invert_the_cdf(lower, width, u):
    law = Logistic().truncate(lower, lower + width)
    assert lower <= law.ppf(u) <= lower + width
    assert law.cdf(law.ppf(u)) == pytest.approx(u, abs=1e-10)


def test_the_density_serves_where_the_cdf_has_no_digits():
    assert_allclose(Logistic().truncate(0, 1e-14).ppf(U) / 1e-14, U, atol=1e-11)
    x = as_distribution(stats.gamma(2)).truncate(800).ppf(U)
    assert_allclose((1 + x) / 801 * np.exp(800 - x), 1 - U, atol=1e-10)


@pytest.mark.parametrize("make", [lambda: special.ndtri, lambda: sampling.FromCDF(special.ndtr)])
def test_a_bare_function_is_exact_or_refused(make):
    base = as_distribution(make())
    for ends in (-1, 2), (-31, -30):
        assert_allclose(base.truncate(*ends).ppf(U), stats.truncnorm(*ends).ppf(U), rtol=1e-11)
    with pytest.raises(InputError, match="round-off"):
        base.truncate(8)


@pytest.mark.parametrize("ends", [(2, 5), (1.5, 5.5), (3, 3), (0, 1), (60, 90)])
def test_discrete_ends_are_included(ends):
    values = np.arange(np.ceil(ends[0]), np.floor(ends[1]) + 1)
    masses = stats.poisson(3).pmf(values)
    expected = values[(masses.cumsum() / masses.sum()).searchsorted(U)]
    table = sampling.Discrete(np.arange(100), stats.poisson(3).pmf(np.arange(100)))
    for base in as_distribution(stats.poisson(3)), table:
        assert_array_equal(base.truncate(*ends).ppf(U), expected)
        assert_allclose(base.truncate(*ends).pdf(values), masses / masses.sum(), rtol=1e-12)


def test_truncating_twice():
    assert_array_equal(
        Logistic().truncate(0, 5).truncate(-1, 2).ppf(U), Logistic().truncate(0, 2).ppf(U)
    )


@pytest.mark.parametrize(
    ("base", "ends", "message"),
    [
        (Logistic(), (2, 1), "lower must not be above upper"),
        (Logistic(), (np.nan, 1), "lower must be one number"),
        (Logistic(), (1, 1), "no probability from 1 to 1"),
        (sampling.Exponential(), (-2, -1), "no probability from -2 to -1"),
        (stats.poisson(3), (2.2, 2.4), "no probability from 2.2 to 2.4"),
        (sampling.Discrete([1, 5]), (2, 4), "no probability"),
        (sampling.Discrete(["a"]), (2, 4), "labels"),
    ],
)
def test_bad_intervals(base, ends, message):
    with pytest.raises(InputError, match=message):
        as_distribution(base).truncate(*ends)
