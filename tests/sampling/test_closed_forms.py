import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from pydistatis import InputError
from pydistatis.sampling import Cauchy, Exponential, Gumbel, Laplace, Logistic, Pareto, Weibull

PAIRS = [
    (Logistic(1, 2), stats.logistic(1, 2)),
    (Cauchy(1, 2), stats.cauchy(1, 2)),
    (Laplace(1, 2), stats.laplace(1, 2)),
    (Gumbel(1, 2), stats.gumbel_r(1, 2)),
    (Exponential(loc=1, scale=2), stats.expon(1, 2)),
    (Weibull(1, 2), stats.weibull_min(1, 0, 2)),
    (Weibull(2.5, 2, 1), stats.weibull_min(2.5, 1, 2)),
    (Pareto(3, 2, 1), stats.pareto(3, 1, 2)),
]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_agrees_with_scipy(ours, theirs):
    x, u = np.linspace(-8, 12, 41), np.linspace(0, 1, 41)
    for method, points in [("pdf", x), ("cdf", x), ("sf", x), ("ppf", u), ("isf", u)]:
        expected = getattr(theirs, method)(points)
        assert_allclose(getattr(ours, method)(points), expected, rtol=1e-13, err_msg=method)
    assert ours.support() == theirs.support()


@pytest.mark.parametrize("law", [pair[0] for pair in PAIRS])
def test_infinite_and_missing_points(law):
    x = [-np.inf, -1e308, 1e308, np.inf, np.nan]
    assert_allclose(law.cdf(x), [0, 0, 1, 1, np.nan], atol=1e-300)
    assert_allclose(law.pdf(x), [0, 0, 0, 0, np.nan])


@pytest.mark.parametrize(
    "law", [Logistic(), Cauchy(), Laplace(), Gumbel(), Exponential(), Weibull(1.5), Pareto(2)]
)
@given(exponent=st.floats(-300, -0.31))
def test_both_tails_keep_their_digits(law, exponent):
    p = 10**exponent
    assert law.sf(law.isf(p)) == pytest.approx(p, rel=1e-12, abs=0)
    if not isinstance(law, Pareto):  # whose lower tail is within round-off of 1
        assert law.cdf(law.ppf(p)) == pytest.approx(p, rel=1e-12, abs=0)


def test_cauchy_where_the_textbook_formula_fails():
    tail = 2.0**-53
    expected = 1 / (math.pi * tail)
    assert_allclose(Cauchy().ppf([tail, 0.5, 1 - tail]), [-expected, 0, expected], rtol=1e-15)


def test_shapes_are_kept_and_input_is_not_changed():
    u = np.full((2, 3), 0.25).T
    assert Logistic().ppf(u).shape == (3, 2)
    assert (u == 0.25).all()
    assert isinstance(Logistic().cdf(0), float)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Logistic(scale=0), "scale must be finite and above 0; got 0"),
        (lambda: Cauchy(loc=math.inf), "loc must be finite; got inf"),
        (lambda: Weibull(-1), "shape must be finite and above 0; got -1"),
        (lambda: Pareto(math.nan), "shape must be one number"),
        (lambda: Gumbel([0, 1]), "loc must be one number"),
        (lambda: Laplace("0"), "loc must be numeric"),
        (lambda: Logistic().ppf([0.5, 1.5]), "u must be from 0 to 1; got 1.5"),
    ],
)
def test_bad_parameters(make, message):
    with pytest.raises(InputError, match=message):
        make()
