"""Numerical inversion of a density."""

import itertools
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from pydistatis._errors import InputError
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._distribution import Distribution
from pydistatis.sampling._numerical import TEST_POINTS, Numerical, rationed, scan, scipy_setup
from pydistatis.sampling._truncated import no_probability

_ADVICE = (
    "The density must be bounded, with a finite integral. Check the support, "
    "give a center where the density is high, or use FromCDF."
)
_MOST_HUMPS = 50
_MOST_CALLS = 1_000_000


class _Hump(NamedTuple):
    """A stretch over which the density does not vanish."""

    start: float
    stop: float
    mass: float
    error: float
    inverse: Any


class FromPDF(Numerical):
    """A distribution given by its density, inverted by SciPy's polynomial interpolation.

    Parameters
    ----------
    pdf : callable
        Bounded, on any scale. It may take arrays, or only numbers.
    support : (float, float)
        The least and the greatest possible value.
    center : float, optional
        A point on a peak. Needed for one narrower than about 1/1000 of its distance from 0.
    u_resolution : float
        The error to aim for in ``abs(u - cdf(ppf(u)))``.

    Attributes
    ----------
    u_error : float
        That error, measured by separate integration. Ten times `u_resolution` or more is refused.

    Examples
    --------
    >>> import numpy as np
    >>> normal = FromPDF(lambda x: np.exp(-x * x / 2))
    >>> normal.ppf([0.975]).round(6), normal.u_error < 1e-10
    (array([1.959964]), True)
    """

    def __init__(
        self,
        pdf: Callable[..., Any],
        support: tuple[float, float] = (-math.inf, math.inf),
        *,
        center: float | None = None,
        u_resolution: float = 1e-10,
    ) -> None:
        super().__init__("density", pdf, support, u_resolution)
        self._center = center
        with scipy_setup(_ADVICE):
            self._humps = sorted(self._find_humps())
        cumulative = np.cumsum([0, *(hump.mass for hump in self._humps)])
        self._total, self._shares = cumulative[-1], cumulative / cumulative[-1]
        self.u_error = float(sum(hump.error for hump in self._humps) / self._total)
        if not self.u_error <= 10 * self.u_resolution:
            raise InputError(
                f"Numerical inversion is off by {self.u_error:.2g} in probability, and "
                f"u_resolution is {self.u_resolution:g}. {_ADVICE}"
            )

    def _find_humps(self) -> list[_Hump]:
        """Invert hump by hump, since SciPy silently stops where the density first vanishes."""
        points = scan(*self._ends, self._center)
        heights = self._function(points)
        if (heights < 0).any():
            at = np.nanargmin(heights)
            raise InputError(
                f"The density must not be negative, but it is {heights[at]:.3g} at "
                f"{points[at]:.6g}. Check it and the support."
            )
        if len(points) < 2 or not (heights > 0).any():
            raise InputError(f"The density is 0 wherever it was tried. {_ADVICE}")
        masses = np.nan_to_num(heights, nan=0, posinf=np.inf) * np.gradient(points)
        humps: list[_Hump] = []
        density = rationed(self._function.at, _MOST_CALLS)
        negligible = masses.sum() * self.u_resolution / 4
        while masses.sum() > negligible and len(humps) < _MOST_HUMPS:
            # By mass, not height, since the top may be a pole.
            peak = points[masses.argmax()]
            lower = max([self._ends[0], *(hump.stop for hump in humps if hump.stop < peak)])
            upper = min([self._ends[1], *(hump.start for hump in humps if hump.start > peak)])
            humps.append(hump := self._invert(density, lower, peak, upper))
            masses[(points >= hump.start) & (points <= hump.stop)] = 0
        if not humps or masses.sum() > negligible:
            raise InputError(f"The density could not be integrated. {_ADVICE}")
        return humps

    def _invert(
        self, density: Callable[[float], float], lower: float, peak: float, upper: float
    ) -> _Hump:
        from scipy.integrate import quad
        from scipy.stats.sampling import NumericalInversePolynomial

        top = density(peak)

        def height(x: float) -> float:
            value = density(x) / top
            return 0.0 if math.isnan(value) else value

        inverse = NumericalInversePolynomial(
            SimpleNamespace(pdf=height),
            center=peak,
            domain=(lower, upper),
            u_resolution=self.u_resolution / 2,
        )
        u = np.concatenate([[1e-300], TEST_POINTS, [1 - 2**-53]])
        knots = inverse.ppf(u)
        accuracy = {"epsabs": 0, "epsrel": self.u_resolution / 5}
        areas = np.cumsum(
            [quad(height, *cell, **accuracy)[0] for cell in itertools.pairwise(knots)]
        )
        # SciPy cuts a tail that never ends where floats do, as if the integral were finite.
        cuts = [x for x in knots[[0, -1]] if abs(x) > 1e100]
        if not 0 < areas[-1] < math.inf or any(abs(x) * height(x) > 1e-6 * areas[-1] for x in cuts):
            raise InputError(f"The density could not be integrated. {_ADVICE}")
        error = np.abs(areas - areas[-1] * u[1:]).max()
        return _Hump(knots[0], knots[-1], top * areas[-1], top * error, inverse)

    def _ppf(self, u: Floats) -> Floats:
        places = self._shares[1:-1].searchsorted(u)
        for place, hump in enumerate(self._humps):
            inside = places == place if len(self._humps) > 1 else slice(None)
            start, stop = self._shares[place : place + 2]
            within = ((u[inside] - start) / (stop - start)).clip(1e-300, 1 - 2**-53)
            u[inside] = hump.inverse.ppf(within)
        return u

    def _pdf(self, x: Floats) -> Floats:
        inside = (x >= self._ends[0]) & (x <= self._ends[1])
        values = np.zeros(len(x))
        values[inside] = np.nan_to_num(self._function(x[inside]))
        return values / self._total

    def _truncate(self, lower: float, upper: float) -> "FromPDF":
        ends = self._snapped(lower, upper)
        if not ends[0] < ends[1]:
            raise no_probability(self, lower, upper)
        return FromPDF(
            self._function.given, ends, center=self._center, u_resolution=self.u_resolution
        )


def from_log_density(base: Distribution, lower: float, upper: float) -> FromPDF | None:
    """Invert another distribution's density on an interval, scaled so that it cannot underflow."""
    top = np.nanmax(base._logpdf(scan(lower, upper, None)), initial=-np.inf)

    def density(x: Floats) -> Floats:
        return np.exp(base._logpdf(x) - top)

    density.__name__ = f"{base!r} from {lower:.15g} to {upper:.15g}"
    # The logarithm's round-off must stay below the error that is asked for.
    return FromPDF(density, (lower, upper), u_resolution=1e-11) if abs(top) < 1e4 else None
