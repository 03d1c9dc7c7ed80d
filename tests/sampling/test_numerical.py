import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from pydistatis import InputError
from pydistatis.sampling import FromCDF, FromPDF, check_sample, inverse_transform

LINE = (-np.inf, np.inf)
U = np.append(np.random.default_rng(0).random(2000), [1e-16, 1e-9, 1 - 1e-9, 1 - 1e-16])


def bell(x):
    return np.exp(-x * x / 2)


CASES = {
    "normal": (bell, ndtr, LINE),
    "far from zero": (lambda x: bell(x - 1000), lambda x: ndtr(x - 1000), LINE),
    "tiny": (lambda x: bell(x * 1e7), lambda x: ndtr(x * 1e7), LINE),
    "heavy tails": (lambda x: 1 / (1 + x * x), lambda x: 0.5 + np.arctan(x) / np.pi, LINE),
    "two humps": (
        lambda x: bell(x + 50) + 3 * bell(x - 50),
        lambda x: (ndtr(x + 50) + 3 * ndtr(x - 50)) / 4,
        LINE,
    ),
    "a step": (
        lambda x: 1 + 2 * (x > 0.3),
        lambda x: (x + 2 * np.maximum(x - 0.3, 0)) / 2.4,
        (0, 1),
    ),
    "a pole": (lambda x: x**-0.5, np.sqrt, (0, 1)),
    "a constant": (lambda x: 1, lambda x: x, (0, 1)),
    "numbers only": (lambda x: math.exp(-x), lambda x: -math.expm1(-x), (0, np.inf)),
}


@pytest.mark.parametrize("kind", [FromPDF, FromCDF])
@pytest.mark.parametrize("case", CASES)
def test_the_error_is_as_stated(kind, case):
    pdf, cdf, support = CASES[case]
    law = kind(pdf if kind is FromPDF else cdf, support)
    x = law.ppf(U)
    error = np.abs(np.vectorize(cdf)(x) - U).max()
    assert error <= 2 * law.u_error + 1e-15
    assert law.u_error <= 1e-10
    np.testing.assert_allclose(law.cdf(x), U, rtol=0, atol=1e-10)


def test_densities_are_normalised():
    x = np.linspace(-3, 3, 13)
    np.testing.assert_allclose(FromPDF(bell).pdf(x), stats.norm.pdf(x), rtol=1e-10)
    np.testing.assert_allclose(FromCDF(ndtr).pdf(x), stats.norm.pdf(x), rtol=1e-6)


def test_a_coarser_resolution_is_reported():
    assert 1e-8 < FromPDF(bell, u_resolution=1e-6).u_error <= 1e-6


def test_center_finds_a_narrow_peak():
    def needle(x):
        return bell((x - 12345) * 1e3)

    with pytest.raises(InputError, match="center"):
        FromPDF(needle)
    assert FromPDF(needle, center=12345, u_resolution=1e-8).ppf(0.5) == pytest.approx(
        12345, abs=1e-9
    )


def test_a_density_truncates_far_out():
    x = FromPDF(bell).truncate(30).ppf(U)
    np.testing.assert_allclose(stats.truncnorm(30, np.inf).cdf(x), U, rtol=0, atol=1e-10)


def test_a_cdf_with_a_jump():
    law = FromCDF(lambda x: (ndtr(x) + (x >= 1)) / 2)
    assert law.ppf([0.43, 0.92]).tolist() == [1, 1]
    assert check_sample(inverse_transform(law, 2000, 0), law).pvalue > 0.05


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FromPDF(np.sin), "must not be negative"),
        (lambda: FromPDF(lambda x: 1), "finite integral"),
        (lambda: FromPDF(lambda x: np.exp(-x)), "finite integral"),
        (lambda: FromPDF(lambda x: 1 / (1 + abs(x))), "finite integral"),
        (lambda: FromPDF(3), "must be a function"),
        (lambda: FromPDF(bell, (1, 0)), "support must be"),
        (lambda: FromPDF(bell, u_resolution=1), "u_resolution must be from"),
        (lambda: FromCDF(lambda x: ndtr(x) / 2), "from 0 to 0.5"),
        (lambda: FromCDF(lambda x: ndtr(-x)), "from 1 to 0"),
        (lambda: FromCDF(ndtr, (0, np.inf)), "from 0.5 to 1"),
        (lambda: FromCDF(lambda x: ndtr(x) + bell(9 * x) / 3), "never fall"),
    ],
)
def test_bad_functions(make, message):
    with pytest.raises(InputError, match=message):
        make()
