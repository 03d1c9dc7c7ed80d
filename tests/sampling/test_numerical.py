import math

import numpy as np
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, ndtr

from pydistatis import DistatisWarning, InputError
from pydistatis.sampling import FromCDF, FromPDF, as_distribution, check_sample, inverse_transform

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
    "round-off below 0": (lambda x: -np.sin(x), lambda x: (1 + np.cos(x)) / 2, (np.pi, 2 * np.pi)),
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


def humps(means, sigmas, weights=1):
    """Return the density and the CDF of a mixture of normals."""
    means, sigmas, weights = np.broadcast_arrays(means, sigmas, weights)
    weights = weights / weights.sum()

    def pdf(x):
        return bell((x[..., None] - means) / sigmas) @ (weights / sigmas) / math.sqrt(2 * math.pi)

    return pdf, lambda x: ndtr((x[..., None] - means) / sigmas) @ weights


def assert_inverts(law, cdf, most=1e-10):
    assert np.abs(cdf(law.ppf(U)) - U).max() <= 2 * law.u_error + 1e-15
    assert law.u_error <= most


YEARS = humps([1990, 2020], 0.1)
SEPARATED = {
    "years": (*YEARS, (1900, 2100)),
    "years, no support": (*YEARS, LINE),
    "years, a loose support": (*YEARS, (-1e6, 1e6)),
    "many": (*humps(1e4 + 50 * np.arange(60), 0.05, np.arange(1, 61) ** 3), (0, 2e4)),
    "faint and narrow": (*humps([5, 900], [3, 1e-3], [1, 1e-6]), (-100, 1000)),
    "on a broad one": (*humps([0, 1234.5], [1000, 0.01]), (-1e4, 1e4)),
    "boxes": (
        lambda x: 1.0 * (x % 10 < 0.1),
        lambda x: (x // 10 + 10 * np.minimum(x % 10, 0.1)) / 300,
        (0, 2999),
    ),
    "numbers only": (
        lambda x: math.exp(-50 * (x - 1990) ** 2) + math.exp(-50 * (x - 2020) ** 2),
        YEARS[1],
        LINE,
    ),
}


@pytest.mark.parametrize("case", SEPARATED)
def test_separated_humps_are_all_found(case):
    pdf, cdf, support = SEPARATED[case]
    assert_inverts(FromPDF(pdf, support), cdf)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.floats(-9e3, 9e3), st.floats(-1.3, 2), st.floats(-6, 0)),
        min_size=1,
        max_size=4,
    )
)
def test_any_humps_in_the_support(parts):
    means, log_sigmas, log_weights = np.transpose(parts)
    pdf, cdf = humps(means, 10**log_sigmas, 10**log_weights)
    assert_inverts(FromPDF(pdf, (-1e4, 1e4)), cdf)


def test_far_from_zero_the_error_counts_the_gaps_between_floats():
    pdf, cdf = humps([1e9, 1e9 + 30], 0.1)
    assert_inverts(FromPDF(pdf, (1e9 - 100, 1e9 + 100)), cdf, most=1e-6)


def test_a_scan_too_coarse_for_its_peaks_claims_nothing():
    pdf, cdf = humps([0, 700_000.3], 1e-4)
    with pytest.warns(DistatisWarning, match="could have been missed"):
        assert FromPDF(pdf, (-1, 1e6)).u_error == math.inf
    guided = FromPDF(pdf, (-1, 1e6), center=[0, 700_000.3])
    assert guided.u_error == math.inf
    np.testing.assert_allclose(cdf(guided.ppf(U)), U, rtol=0, atol=1e-6)


def test_a_peak_found_by_chance_is_refused():
    with pytest.raises(InputError, match="too narrow to be sure"):
        FromPDF(humps([1e6, 1e6 + 30], 0.1)[0])


@pytest.mark.parametrize("make", [lambda: FromPDF(YEARS[0]), lambda: FromCDF(YEARS[1])])
def test_truncation_keeps_both_humps(make):
    x = make().truncate(1990).ppf(U)
    np.testing.assert_allclose((YEARS[1](x) - 0.25) / 0.75, U, rtol=0, atol=2e-10)


@pytest.mark.parametrize(
    ("cdf", "true"),
    [
        (YEARS[1], YEARS[1]),
        (lambda x: 1 / (1 + math.exp(1990 - x)), lambda x: expit(x - 1990)),
        (lambda x: np.exp(x + 1990) / (1 + np.exp(x + 1990)), lambda x: expit(x + 1990)),
    ],
)
def test_a_cdf_far_from_zero_even_if_its_formula_overflows(cdf, true):
    assert_inverts(FromCDF(cdf), true)


def classic(density):
    class Mixture(stats.rv_continuous):
        def _pdf(self, x):
            return density(x)

    return Mixture(a=0, b=1e4)


def test_a_scipy_distribution_that_has_only_a_density():
    assert_inverts(as_distribution(classic(YEARS[0])), YEARS[1])
    with pytest.raises(InputError, match=r"integrates to 0\.5,"):
        as_distribution(classic(humps([1990, 7000.123], [0.1, 1e-9])[0]))


@pytest.mark.skipif(scipy.__version__.startswith("1.15."), reason="needs SciPy 1.16's own classes")
def test_a_new_scipy_distribution_that_has_only_a_density():
    class Years:
        __make_distribution_version__ = "1.16.0"
        parameters, support = {"unused": (0, 1)}, (0, 1e4)

        def pdf(self, x, unused):
            return YEARS[0](x)

    made = stats.make_distribution(Years())(unused=0.5)
    assert_inverts(as_distribution(made), YEARS[1])
    assert_inverts(as_distribution(made + 5), lambda x: YEARS[1](x - 5))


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
        (lambda: FromPDF(lambda x: 1 / x, (0, 1)), "finite integral"),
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
