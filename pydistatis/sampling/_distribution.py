"""What every distribution offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydistatis._errors import InputError
from pydistatis.sampling._arguments import number, numbers, require
from pydistatis.sampling._bisection import least_reaching
from pydistatis.sampling._chunks import Floats

# Half the step between NumPy's uniforms. It stands in for 0, whose quantile may be infinite.
LEAST_UNIFORM = 2.0**-54


class Distribution(ABC):
    """A distribution on the line, with SciPy's method names.

    Every method takes a number or an array.

    Examples
    --------
    >>> from pydistatis import sampling
    >>> sampling.Logistic().cdf([0, 2]).round(3)
    array([0.5  , 0.881])
    """

    # The private methods take a vector of floats. `_ppf` and `_isf` may overwrite it.
    _dtype: np.dtype[Any] = np.dtype(float)
    _thread_safe = False
    _discrete = False
    # Whether one value can have a probability above 0. If so, the density does not tell all.
    _may_jump = False
    _ends: tuple[float, float]

    def support(self) -> tuple[float, float]:
        """Return the least and the greatest possible value."""
        return self._ends

    @abstractmethod
    def _ppf(self, u: Floats) -> NDArray[Any]: ...

    @abstractmethod
    def _pdf(self, x: Floats) -> Floats: ...

    def _cdf(self, x: Floats) -> Floats:
        least = float(np.finfo(float).tiny)
        u = least_reaching(lambda at: self._ppf(at.copy()), np.nextafter(x, np.inf), least, 1)
        return np.where(u > least, u, 0)

    def _isf(self, q: Floats) -> NDArray[Any]:
        return self._ppf(1 - q)

    def _sf(self, x: Floats) -> Floats:
        return 1 - self._cdf(x)

    def _logcdf(self, x: Floats) -> Floats:
        return np.log(self._cdf(x))

    def _logsf(self, x: Floats) -> Floats:
        return np.log(self._sf(x))

    def _logpdf(self, x: Floats) -> Floats:
        return np.log(self._pdf(x))

    def _before(self, x: Floats) -> Floats:
        """Return points where the CDF leaves out the probability of `x` itself."""
        return np.nextafter(x, -np.inf) if self._may_jump else x

    def _snapped(self, lower: float, upper: float) -> tuple[float, float]:
        """Move the ends of an interval inwards to possible values."""
        least, greatest = self.support()
        return max(lower, least), min(upper, greatest)

    def _scipy_draws(self, size: int, rng: np.random.Generator) -> NDArray[Any] | None:
        """Draw with SciPy's own sampler, if it has one for this distribution."""
        return None

    def _at(self, function: Callable[[Floats], Floats], x: ArrayLike) -> Floats | np.float64:
        """Call a function of a vector on a number or an array of any shape."""
        points = numbers("x", x)
        with np.errstate(all="ignore"):
            values = function(points.ravel()).reshape(points.shape)
        return np.where(np.isnan(points), np.nan, values)[()]

    def pdf(self, x: ArrayLike) -> Floats | np.float64:
        """Return the density at `x`, or the probability of `x` if the distribution is discrete."""
        return self._at(self._pdf, x)

    def cdf(self, x: ArrayLike) -> Floats | np.float64:
        """Return the probability of `x` or less."""
        return self._at(self._cdf, x)

    def sf(self, x: ArrayLike) -> Floats | np.float64:
        """Return the probability of more than `x`."""
        return self._at(self._sf, x)

    def ppf(self, u: ArrayLike) -> NDArray[Any] | np.generic:
        """Return the quantile function: the least value whose `cdf` reaches `u`."""
        return self._quantiles(self._ppf, "u", u, 0)

    def isf(self, q: ArrayLike) -> NDArray[Any] | np.generic:
        """Return the value that is exceeded with probability `q`."""
        return self._quantiles(self._isf, "q", q, 1)

    def _quantiles(
        self, function: Callable[[Floats], NDArray[Any]], name: str, given: ArrayLike, least_at: int
    ) -> Any:
        shaped = numbers(name, given)
        p = shaped.ravel()
        require(name, p, (p >= 0) & (p <= 1), "from 0 to 1")
        ends = p == least_at, p == 1 - least_at
        with np.errstate(all="ignore"):
            values = function(p)
        if self._dtype.kind == "f" and (ends[0].any() or ends[1].any()):
            values[ends[0]], values[ends[1]] = self.support()
        return values.reshape(shaped.shape)[()]

    def truncate(self, lower: float = -math.inf, upper: float = math.inf) -> "Distribution":
        """Return this distribution given a value from `lower` to `upper`, both included.

        The uniforms are mapped into the interval, so no draw is discarded.

        Examples
        --------
        >>> from pydistatis import sampling
        >>> sampling.Exponential().truncate(lower=1000).ppf([0, 0.5]).round(3)
        array([1000.   , 1000.693])
        """
        lower, upper = number("lower", lower), number("upper", upper)
        if lower > upper:
            raise InputError(f"lower must not be above upper; got {lower:.15g} and {upper:.15g}.")
        with np.errstate(all="ignore"):
            return self._truncate(lower, upper)

    @abstractmethod
    def _truncate(self, lower: float, upper: float) -> "Distribution": ...

    def _no_probability(self, lower: float, upper: float) -> InputError:
        return InputError(
            f"{self!r} has no probability from {lower:.15g} to {upper:.15g}, "
            "or too little to tell from round-off."
        )
