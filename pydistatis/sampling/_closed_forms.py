"""Distributions whose quantile function has a formula."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pydistatis.sampling._arguments import number, within
from pydistatis.sampling._chunks import Floats, shift_and_scale
from pydistatis.sampling._truncated import Truncatable


def _log_one_minus_exp(x: Floats) -> Floats:
    """Return log(1 - exp(x)) for x <= 0, accurately at both ends."""
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def _minus_log(u: Floats) -> Floats:
    return np.negative(np.log(u, out=u), out=u)


def _minus_log_of_rest(u: Floats) -> Floats:
    """Compute -log(1 - u) in place."""
    return np.negative(np.log1p(np.negative(u, out=u), out=u), out=u)


class ClosedForm(Truncatable):
    """A standard distribution, scaled and shifted. Subclasses describe the standard one."""

    loc: float
    scale: float
    _thread_safe = True
    _scipy_name: ClassVar[str]
    _least: ClassVar[float] = -math.inf

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, value := number(name, value))
            within(name, np.array(value), "finite" if name == "loc" else "finite and above 0")

    @abstractmethod
    def _quantile(self, u: Floats) -> Floats:
        """The standard quantile function, in place."""

    @abstractmethod
    def _upper_quantile(self, q: Floats) -> Floats: ...

    @abstractmethod
    def _log_density(self, z: Floats) -> Floats: ...

    def _log_below(self, z: Floats) -> Floats:
        return _log_one_minus_exp(self._log_above(z))

    @abstractmethod
    def _log_above(self, z: Floats) -> Floats: ...

    def support(self) -> tuple[float, float]:
        """Return the least and the greatest possible value."""
        return self.loc + self.scale * self._least, math.inf

    def _standard(self, x: Floats) -> Floats:
        return np.maximum((x - self.loc) / self.scale, self._least)

    def _ppf(self, u: Floats) -> Floats:
        return shift_and_scale(self._quantile(u), self.loc, self.scale)

    def _isf(self, q: Floats) -> Floats:
        return shift_and_scale(self._upper_quantile(q), self.loc, self.scale)

    def _logpdf(self, x: Floats) -> Floats:
        z = self._standard(x)
        inside = (x >= self.support()[0]) & np.isfinite(z)
        return np.where(inside, self._log_density(z) - math.log(self.scale), -np.inf)

    def _logcdf(self, x: Floats) -> Floats:
        return self._log_below(self._standard(x))

    def _logsf(self, x: Floats) -> Floats:
        return self._log_above(self._standard(x))

    def _pdf(self, x: Floats) -> Floats:
        return np.exp(self._logpdf(x))

    def _cdf(self, x: Floats) -> Floats:
        return np.exp(self._logcdf(x))

    def _sf(self, x: Floats) -> Floats:
        return np.exp(self._logsf(x))

    def _scipy_draws(self, size: int, rng: np.random.Generator) -> Floats:
        from scipy import stats

        shapes = [value for name, value in vars(self).items() if name == "shape"]
        return getattr(stats, self._scipy_name)(*shapes, self.loc, self.scale).rvs(size, rng)


@dataclass(frozen=True)
class _Located(ClosedForm):
    loc: float = 0.0
    scale: float = 1.0


class _Symmetric(_Located):
    def _upper_quantile(self, q: Floats) -> Floats:
        return 0 - self._quantile(q)

    def _log_above(self, z: Floats) -> Floats:
        return self._log_below(-z)


class Logistic(_Symmetric):
    """The logistic distribution, with the quantile ``loc + scale * log(u / (1 - u))``.

    Examples
    --------
    >>> Logistic(loc=0, scale=1).ppf([0.5, 0.75]).round(4)
    array([0.    , 1.0986])
    """

    _scipy_name = "logistic"

    def _quantile(self, u: Floats) -> Floats:
        u /= 1 - u
        return np.log(u, out=u)

    def _log_density(self, z: Floats) -> Floats:
        return self._log_below(z) + self._log_above(z)

    def _log_below(self, z: Floats) -> Floats:
        return -np.logaddexp(0, -z)


class Cauchy(_Symmetric):
    """The Cauchy distribution, with the quantile ``loc + scale * tan(pi * (u - 1/2))``.

    Examples
    --------
    >>> Cauchy(loc=0, scale=1).ppf([0.25, 0.5, 0.75])
    array([-1.,  0.,  1.])
    """

    _scipy_name = "cauchy"

    def _quantile(self, u: Floats) -> Floats:
        # u - 1/2 would lose a small u's digits. The distance to the nearer end is exact.
        median = u == 0.5
        u -= np.rint(u)
        u *= np.pi
        np.divide(-1, np.tan(u, out=u), out=u)
        if median.any():
            u[median] = 0
        return u

    def _log_density(self, z: Floats) -> Floats:
        return -2 * np.log(np.hypot(1, z)) - math.log(math.pi)

    def _log_below(self, z: Floats) -> Floats:
        tail = np.arctan2(1, np.abs(z)) / np.pi
        return np.where(z < 0, np.log(tail), np.log1p(-tail))


class Laplace(_Symmetric):
    """The Laplace distribution, with the quantile ``loc + scale * log(2 * u)`` below its median.

    Examples
    --------
    >>> Laplace(loc=0, scale=1).ppf([0.25, 0.75]).round(4)
    array([-0.6931,  0.6931])
    """

    _scipy_name = "laplace"

    def _quantile(self, u: Floats) -> Floats:
        tail = 1 - u
        np.minimum(tail, u, out=tail)
        tail *= 2
        u -= 0.5
        return np.copysign(np.log(tail, out=tail), u, out=u)

    def _log_density(self, z: Floats) -> Floats:
        return -np.abs(z) - math.log(2)

    def _log_below(self, z: Floats) -> Floats:
        return np.where(z < 0, z - math.log(2), np.log1p(-0.5 * np.exp(-z)))


class Gumbel(_Located):
    """The Gumbel distribution of maxima, with the quantile ``loc - scale * log(-log(u))``.

    Examples
    --------
    >>> Gumbel(loc=0, scale=1).ppf([0.5]).round(4)
    array([0.3665])
    """

    _scipy_name = "gumbel_r"

    def _quantile(self, u: Floats) -> Floats:
        return _minus_log(_minus_log(u))

    def _upper_quantile(self, q: Floats) -> Floats:
        return _minus_log(_minus_log_of_rest(q))

    def _log_density(self, z: Floats) -> Floats:
        return -z - np.exp(-z)

    def _log_below(self, z: Floats) -> Floats:
        return -np.exp(-z)

    def _log_above(self, z: Floats) -> Floats:
        # The same to the last bit from 40 on, and it outlasts the underflow of exp(-z).
        return np.where(z > 40, -z, _log_one_minus_exp(self._log_below(z)))


class _PowerOfExponential(ClosedForm):
    """The Weibull family: a standard exponential value to the power 1 / shape."""

    shape: float
    _least = 0.0

    def _quantile(self, u: Floats) -> Floats:
        x = _minus_log_of_rest(u)
        return x if self.shape == 1 else np.power(x, 1 / self.shape, out=x)

    def _upper_quantile(self, q: Floats) -> Floats:
        return _minus_log(q) ** (1 / self.shape)

    def _log_density(self, z: Floats) -> Floats:
        rise = 0 if self.shape == 1 else (self.shape - 1) * np.log(z)
        return math.log(self.shape) + rise - z**self.shape

    def _log_above(self, z: Floats) -> Floats:
        return -(z**self.shape)

    def _log_below(self, z: Floats) -> Floats:
        log_power = self.shape * np.log(z)
        return np.where(log_power < -40, log_power, super()._log_below(z))


@dataclass(frozen=True, kw_only=True)
class Exponential(_PowerOfExponential):
    """The exponential distribution, with the quantile ``loc - scale * log(1 - u)``.

    The parameters must be named, since R's first is the rate, 1 / `scale`, and SciPy's is `loc`.

    Examples
    --------
    >>> Exponential(scale=2).ppf([0.5]).round(4)
    array([1.3863])
    """

    loc: float = 0.0
    scale: float = 1.0
    _scipy_name, shape = "expon", 1


@dataclass(frozen=True)
class _Shaped(ClosedForm):
    shape: float
    scale: float = 1.0
    loc: float = 0.0


class Weibull(_Shaped, _PowerOfExponential):
    """The Weibull distribution, with the quantile ``loc + scale * (-log(1 - u)) ** (1 / shape)``.

    Examples
    --------
    >>> Weibull(shape=2, scale=1).ppf([0.5]).round(4)
    array([0.8326])
    """

    _scipy_name = "weibull_min"


class Pareto(_Shaped):
    """The Pareto distribution, with the quantile ``loc + scale * (1 - u) ** (-1 / shape)``.

    Examples
    --------
    >>> Pareto(shape=2, scale=1).ppf([0, 0.75])
    array([1., 2.])
    """

    _scipy_name = "pareto"
    _least = 1.0

    def _quantile(self, u: Floats) -> Floats:
        return self._upper_quantile(np.subtract(1, u, out=u))

    def _upper_quantile(self, q: Floats) -> Floats:
        return np.power(q, -1 / self.shape, out=q)

    def _log_density(self, z: Floats) -> Floats:
        return math.log(self.shape) - (self.shape + 1) * np.log(z)

    def _log_above(self, z: Floats) -> Floats:
        return -self.shape * np.log(z)
