"""Numerical inversion of a CDF."""

import itertools
import math
import warnings
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.sampling._bisection import least_reaching
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._numerical import Function, Numerical
from pydistatis.sampling._peaks import scan
from pydistatis.sampling._truncated import Truncatable

_MOST_SLOPES = 20_000
_TAIL = np.geomspace(1e-12, 0.004, 40)
# Where the error is measured: evenly but off any round grid, and then far into both tails.
_TEST_POINTS = np.concatenate([_TAIL, np.linspace(0.00513, 0.99371, 200), 1 - _TAIL[::-1]])


class FromCDF(Numerical, Truncatable):
    """A distribution given by its CDF, inverted by SciPy's Hermite interpolation.

    Where jumps, kinks or poles defeat the interpolation, each draw is found by bisection.

    Parameters
    ----------
    cdf : callable
        It may take arrays, or only numbers.
    support : (float, float)
        The least and the greatest possible value.
    u_resolution : float
        The error to aim for in ``abs(u - cdf(ppf(u)))``.

    Attributes
    ----------
    u_error : float
        That error, measured; at a jump, the distance from `u` to the jump.

    Examples
    --------
    >>> import math
    >>> normal = FromCDF(lambda x: math.erfc(-x / 2**0.5) / 2)
    >>> normal.ppf([0.975]).round(6), normal.u_error < 1e-10
    (array([1.959964]), True)
    """

    _may_jump = True

    def __init__(
        self,
        cdf: Function,
        support: tuple[float, float] = (-math.inf, math.inf),
        *,
        u_resolution: float = 1e-10,
    ) -> None:
        super().__init__("CDF", cdf, support, u_resolution)
        points = scan(*self._ends, 24_000)
        values = self._function(points)
        # Where a formula overflows to NaN, the CDF is 0 before this point and 1 after it.
        self._middle = points[np.nan_to_num(np.abs(values - 0.5), nan=np.inf).argmin()]
        cut = self.u_resolution / 20
        inner = _TEST_POINTS.clip(cut, 1 - cut)
        self._knots = np.unique(self._bisect(np.concatenate([[cut], inner, [1 - cut]])))
        self._check(np.union1d(points, self._knots), values[~np.isnan(values)], cut)
        self._inverse = self._interpolated() if len(self._knots) > 2 else None
        closely = np.append(_TEST_POINTS, np.arange(1, 9973) / 9973)
        self.u_error = math.inf if self._inverse is None else self._error(closely)
        if not self.u_error <= self.u_resolution:
            self._inverse = None
            self.u_error = self._error(_TEST_POINTS)

    def _check(self, points: Floats, values: Floats, cut: float) -> None:
        ends = values[[0, -1]] if len(values) else np.full(2, math.nan)
        spans = np.abs(ends - [0, 1]).max() <= 2 * cut and np.isfinite(self._knots).all()
        if not spans or (np.diff(self._cdf(points)) < -cut).any():
            raise InputError(
                f"A CDF must rise from 0 to 1 and never fall. {self._function!r} goes from "
                f"{ends[0]:.12g} to {ends[1]:.12g}; check it and the support."
            )

    def _interpolated(self) -> Any:
        from scipy.stats.sampling import NumericalInverseHermite, UNURANError

        spent = itertools.count()

        def slope(x: float) -> float:
            """An approximate slope only costs knots: SciPy checks each piece against the CDF."""
            if next(spent) > _MOST_SLOPES:
                raise UNURANError("It would go on splitting intervals for minutes.")
            return self._pdf(np.array([x]))[0]

        # SciPy's warnings guess at lost accuracy, which is measured afterwards.
        with suppress(UNURANError), warnings.catch_warnings(action="ignore"):
            return NumericalInverseHermite(
                SimpleNamespace(cdf=lambda x: self._function(np.array([x]))[0], pdf=slope),
                domain=self._knots[[0, -1]],
                u_resolution=self.u_resolution / 4,
                construction_points=self._knots[1:-1],
            )
        return None

    def _error(self, u: Floats) -> float:
        x = self._ppf(u)
        return float(np.maximum(self._cdf(self._before(x)) - u, u - self._cdf(x)).max(initial=0))

    def _bisect(self, u: Floats) -> Floats:
        return least_reaching(self._cdf, u, *self._ends)

    def _ppf(self, u: Floats) -> Floats:
        if self._inverse is None:
            return self._bisect(u).clip(self._knots[0], self._knots[-1])
        return self._inverse.ppf(u)

    def _cdf(self, x: Floats) -> Floats:
        lower, upper = self._ends
        inside = (x >= lower) & (x < upper) & np.isfinite(x)
        values = (x >= upper).astype(float)
        values[inside] = self._function(x[inside]).clip(0, 1)
        return np.where(np.isnan(values), x > self._middle, values)

    def _pdf(self, x: Floats) -> Floats:
        # The knots are quantiles, so their spacing is the scale on which the CDF bends.
        knots, (lower, upper) = self._knots, self._ends
        cell = knots[1:-1].searchsorted(x)
        step = 1e-3 * (knots.take(cell + 1, mode="clip") - knots[cell])
        left, right = np.maximum(x - step, lower), np.minimum(x + step, upper)
        slope = (self._cdf(right) - self._cdf(left)) / (right - left)
        return np.where((x >= lower) & (x <= upper) & (slope > 0), slope, 0)
