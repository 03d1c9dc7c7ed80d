"""Inverse-transform sampling, and R's random numbers draw for draw.

Examples
--------
>>> from pydistatis import sampling
>>> draws = sampling.inverse_transform(sampling.Logistic(), 100_000, rng=0)
>>> sampling.check_sample(draws, sampling.Logistic()).pvalue > 0.05
True
"""

from pydistatis.sampling._adapters import as_distribution
from pydistatis.sampling._check import SampleCheck, check_sample
from pydistatis.sampling._closed_forms import (
    Cauchy,
    Exponential,
    Gumbel,
    Laplace,
    Logistic,
    Pareto,
    Weibull,
)
from pydistatis.sampling._discrete import Discrete
from pydistatis.sampling._distribution import Distribution
from pydistatis.sampling._from_cdf import FromCDF
from pydistatis.sampling._from_pdf import FromPDF
from pydistatis.sampling._inverse_transform import inverse_transform
from pydistatis.sampling._plots import comparison_figure, demo_figures, plot_sample
from pydistatis.sampling.r import RRandom

__all__ = [
    "Cauchy",
    "Discrete",
    "Distribution",
    "Exponential",
    "FromCDF",
    "FromPDF",
    "Gumbel",
    "Laplace",
    "Logistic",
    "Pareto",
    "RRandom",
    "SampleCheck",
    "Weibull",
    "as_distribution",
    "check_sample",
    "comparison_figure",
    "demo_figures",
    "inverse_transform",
    "plot_sample",
]
