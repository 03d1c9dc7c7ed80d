import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

from pydistatis import InputError, RRandom, sampling
from pydistatis.sampling import Cauchy, check_sample, inverse_transform, plot_sample


@pytest.mark.parametrize("law", [Cauchy(), stats.cauchy(), stats.cauchy.ppf])
def test_matches_scipys_test(law):
    draws = np.random.default_rng(0).standard_cauchy(500)
    theirs, before = stats.kstest(draws, "cauchy"), draws.copy()
    ours = check_sample(draws, law)
    assert (ours.statistic, ours.pvalue) == pytest.approx(
        (theirs.statistic, theirs.pvalue), rel=1e-11
    )
    np.testing.assert_array_equal(draws, before)


def test_ties_are_no_evidence_against_a_discrete_distribution():
    draws = np.random.default_rng(0).poisson(3, 100_000)
    assert check_sample(draws, stats.poisson(3)).pvalue > 0.05
    assert check_sample(draws, stats.poisson(3.1)).pvalue < 1e-6
    assert check_sample([0, 0, 0, 1], sampling.Discrete([0, 1])).statistic == 0.25


def test_bars_are_scaled_by_the_whole_sample():
    draws = inverse_transform(Cauchy(), 100_000, 0)
    ax = plot_sample(draws, Cauchy(), Figure().subplots())
    assert ax.get_xlim() == pytest.approx((-10, 10))
    area = sum(bar.get_height() * bar.get_width() for bar in ax.patches)
    assert area == pytest.approx(np.mean(np.abs(draws) <= 10), rel=1e-12)
    x, density = ax.lines[0].get_data()
    np.testing.assert_allclose(density, stats.cauchy.pdf(x), rtol=1e-13)


def test_a_distant_hump_stays_in_view():
    law = stats.Mixture([stats.Normal(), stats.Normal(mu=40)], weights=[0.9, 0.1])
    assert plot_sample([0, 40], law, Figure().subplots()).get_xlim()[1] > 40


def test_a_discrete_distribution_gets_a_bar_for_each_value():
    ax = plot_sample([1, 1, 1, 4], sampling.Discrete([1, 2, 4]))
    pyplot.close(ax.figure)
    assert [bar.get_height() for bar in ax.patches] == [0.75, 0, 0.25]


@pytest.mark.parametrize("law", [Cauchy(), stats.gamma(2), stats.Normal(), stats.poisson(2)])
@pytest.mark.parametrize("rng", [0, RRandom(0)])
def test_scipys_panel_is_a_separate_sample_that_fits(law, rng):
    ours, theirs = sampling.comparison_figure(inverse_transform(law, 2000, rng), law, rng).axes
    assert [bar.get_height() for bar in ours.patches] != [
        bar.get_height() for bar in theirs.patches
    ]
    assert float(theirs.get_title().split("p = ")[1].split(",")[0]) > 0.001


def test_one_panel_where_scipy_has_no_sampler():
    assert len(sampling.comparison_figure([0.5, 0.7], np.sqrt).axes) == 1


@pytest.mark.parametrize(
    ("sample", "options", "message"),
    [
        ([], {}, "empty"),
        ([1, np.nan], {}, "must be a number; got nan"),
        ([1], {"bins": 10**9}, "bins must be from 1"),
        ([1], {"limits": (0, np.inf)}, "limits must be finite"),
    ],
)
def test_bad_input(sample, options, message):
    with pytest.raises(InputError, match=message):
        plot_sample(sample, Cauchy(), **options)
