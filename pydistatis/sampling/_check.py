"""The Kolmogorov-Smirnov test of a sample against its distribution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pydistatis._errors import InputError
from pydistatis._threads import slices
from pydistatis.sampling._adapters import DistributionLike, as_distribution
from pydistatis.sampling._arguments import numbers, within
from pydistatis.sampling._chunks import CHUNK, Floats


@dataclass(frozen=True)
class SampleCheck:
    """The result of `check_sample`.

    Attributes
    ----------
    statistic : float
        The largest gap between the sample's CDF and the distribution's.
    pvalue : float
        The chance of a gap as large. For a discrete distribution, an upper bound.
    size : int

    Examples
    --------
    >>> print(SampleCheck(statistic=0.02, pvalue=0.81, size=1000))
    Kolmogorov-Smirnov D = 0.02, p = 0.81, n = 1,000
    """

    statistic: float
    pvalue: float
    size: int

    def __str__(self) -> str:
        return (
            f"Kolmogorov-Smirnov D = {self.statistic:.2g}, p = {self.pvalue:.2g}, n = {self.size:,}"
        )


def draws_of(sample: ArrayLike) -> Floats:
    """Return a checked copy of a sample, as a vector."""
    draws = numbers("sample", sample).ravel()
    if not len(draws):
        raise InputError("The sample is empty.")
    within("Every value of the sample", draws, "a number")
    return draws


def check_sample(sample: ArrayLike, distribution: DistributionLike) -> SampleCheck:
    """Test whether a sample could come from a distribution, by Kolmogorov and Smirnov's test.

    Parameters
    ----------
    sample : array
    distribution : anything that `inverse_transform` takes
        Its parameters must not have been fitted to this sample.

    Examples
    --------
    >>> from pydistatis import sampling
    >>> draws = sampling.inverse_transform(sampling.Cauchy(), 1000, rng=0)
    >>> sampling.check_sample(draws, sampling.Logistic()).pvalue < 0.001
    True
    """
    from scipy.stats import kstwo

    law, draws = as_distribution(distribution), draws_of(sample)
    draws.sort()
    size, gap = len(draws), 0.0
    for piece in slices(size, CHUNK):
        x, ranks = draws[piece], np.arange(piece.start, piece.stop)
        up_to, before = law.cdf(x), law._before(x)
        # Taking the CDF just below each value keeps ties at a jump from counting as a gap.
        below = up_to if before is x else law.cdf(before)
        gap = np.max([gap, ((ranks + 1) / size - up_to).max(), (below - ranks / size).max()])
    return SampleCheck(float(gap), float(kstwo.sf(gap, size)), size)
