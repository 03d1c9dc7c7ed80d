"""A distribution restricted to an interval."""

import math

import numpy as np

from pydistatis.sampling._bisection import least_reaching
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._distribution import LEAST_UNIFORM, Distribution
from pydistatis.sampling._from_pdf import from_log_density

_PROBES = np.array([1e-9, 1e-4, 0.0317, 0.2719, 0.4813, 0.7331, 0.9677, 1 - 1e-4, 1 - 1e-9])
# Errors in probability: the first ends the search for a route, and above the second none will do.
_GOOD, _PASSABLE = 1e-11, 1e-8


def _log_difference(larger: Floats, smaller: Floats) -> Floats:
    """Return log(exp(larger) - exp(smaller))."""
    return np.where(larger > smaller, larger + np.log(-np.expm1(smaller - larger)), -np.inf)


class Truncated(Distribution):
    """Maps each uniform into the interval's share of the base distribution.

    Each half of the base is measured from its own tail, where probabilities keep their digits.
    """

    def __init__(self, base: Distribution, lower: float, upper: float, bisect: bool) -> None:
        self._base, self._asked, self._bisect = base, (lower, upper), bisect
        self._discrete, self._thread_safe = base._discrete, base._thread_safe
        self._ends = lower, upper = base._snapped(lower, upper)
        self._start, self._stop = base._before(np.array([lower])), np.array([upper])
        self._log_mass = float(self._log_between(self._start, self._stop)[0])
        self._log_outside = base._logcdf(self._start)[0], base._logsf(self._stop)[0]

    def __repr__(self) -> str:
        return f"{self._base!r}.truncate({self._asked[0]:.15g}, {self._asked[1]:.15g})"

    def _log_between(self, start: Floats, stop: Floats) -> Floats:
        below, above = self._base._logcdf(stop), self._base._logsf(start)
        from_below = _log_difference(below, self._base._logcdf(start))
        return np.where(below < above, from_below, _log_difference(above, self._base._logsf(stop)))

    def _share(self, start: Floats, stop: Floats) -> Floats:
        return np.minimum(np.exp(self._log_between(start, stop) - self._log_mass), 1)

    def _cdf(self, x: Floats) -> Floats:
        return self._share(self._start, x.clip(self._start, self._stop))

    def _sf(self, x: Floats) -> Floats:
        return self._share(x.clip(self._start, self._stop), self._stop)

    def _pdf(self, x: Floats) -> Floats:
        inside = (x >= self._ends[0]) & (x <= self._ends[1])
        return np.where(inside, np.exp(self._base._logpdf(x) - self._log_mass), 0)

    def _before(self, x: Floats) -> Floats:
        return self._base._before(x)

    def _ppf(self, u: Floats) -> Floats:
        return self._invert(u, 1 - u)

    def _isf(self, q: Floats) -> Floats:
        return self._invert(1 - q, q)

    def _invert(self, u: Floats, q: Floats) -> Floats:
        base, x, ends = self._base, np.empty(len(u)), self.support()
        log_below, log_above = self._log_outside
        if self._bisect:
            below = np.logaddexp(log_below, np.log(u) + self._log_mass)
            above = np.logaddexp(log_above, np.log(q) + self._log_mass)
            left = below < above
            x[left] = least_reaching(base._logcdf, below[left], *ends)
            x[~left] = least_reaching(lambda at: -base._logsf(at), -above[~left], *ends)
        else:
            mass = math.exp(self._log_mass)
            below, above = math.exp(log_below) + u * mass, math.exp(log_above) + q * mass
            left = below < above
            x[left], x[~left] = base._ppf(below[left]), base._isf(above[~left])
        return x.clip(*ends, out=x)

    def _error(self) -> float:
        """Measure how far quantiles are off in probability, beyond their own round-off."""
        x = self._ppf(np.append(_PROBES, [LEAST_UNIFORM, 1 - 2 * LEAST_UNIFORM]))
        if not np.isfinite(x).all():
            return math.inf
        x = x[:-2]
        slack = 8 * np.spacing(np.abs(x))
        before, after = self._cdf(self._before(x) - slack), self._cdf(x + slack)
        error = np.maximum(before - _PROBES, _PROBES - after)
        if not self._discrete:
            # A jump as small as the base's round-off is no atom, but a lack of digits.
            jump = after - before
            rounded = jump * math.exp(self._log_mass) < 1e-14 * self._base._cdf(x)
            unexplained = jump - 4 * slack * np.nan_to_num(self._pdf(x), posinf=0)
            error = np.maximum(error, np.where(rounded, unexplained, 0))
        # Logarithms of tiny probabilities have fewer digits after the point.
        return float(np.nan_to_num(error.max(), nan=1)) - 4 * math.ulp(self._log_mass)

    def _truncate(self, lower: float, upper: float) -> Distribution:
        return self._base._truncate(max(lower, self._asked[0]), min(upper, self._asked[1]))


class Truncatable(Distribution):
    """A distribution that is truncated through its own CDF and quantile function."""

    def _truncate(self, lower: float, upper: float) -> Distribution:
        """Take the quickest route that proves accurate."""
        passable: Distribution | None = None
        # Bisection serves where probabilities underflow, or the quantile function is coarse.
        for bisect in (False, True):
            route = Truncated(self, lower, upper, bisect)
            if (error := route._error() if route._log_mass > -math.inf else 1) <= _GOOD:
                return route
            if error <= _PASSABLE:
                passable = passable or route
        start, stop = route.support()
        # Where the CDF is flat to round-off, the density still has its digits.
        if start < stop and not self._may_jump:
            passable = from_log_density(self, start, stop) or passable
        if passable is None:
            raise self._no_probability(lower, upper)
        return passable
