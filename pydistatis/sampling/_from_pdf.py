"""Numerical inversion of a density."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pydistatis._errors import InputError, warn
from pydistatis._threads import slices
from pydistatis.sampling._arguments import numbers, within
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._distribution import Distribution
from pydistatis.sampling._numerical import Function, Numerical
from pydistatis.sampling._peaks import scan, survey
from pydistatis.sampling._pieces import Pieces

_REMEDY = (
    "Give a support that just holds the mass, or a center on each narrow peak, or use FromCDF."
)
_ADVICE = f"The density must be bounded, with a finite integral. {_REMEDY}"
# A function that takes only numbers is slower, and is scanned at fewer points.
_SCAN_SIZES = {True: 2**20, False: 2**17}
_CLOSER_LOOK = 8
# Few enough that a mixture of a thousand terms can be computed by broadcasting.
_POINTS_AT_ONCE = 2**13
_MOST_ROUND_OFF = 1e-5


class FromPDF(Numerical):
    """A distribution given by its density, inverted by polynomial interpolation.

    Parameters
    ----------
    pdf : callable
        Bounded, on any scale. It may take arrays, or only numbers.
    support : (float, float)
        The least and the greatest possible value.
    center : float or sequence of float, optional
        A point on each peak that could fall between the points of the scan. They are a millionth
        of the support apart or, if that is infinite, 1/10,000 of their distance from 0.
    u_resolution : float
        The error to aim for in ``abs(u - cdf(ppf(u)))``.

    Attributes
    ----------
    u_error : float
        That error, measured by separate integration. It is infinite if the density has a peak so
        narrow that another like it could have been missed.

    Examples
    --------
    >>> import numpy as np
    >>> normal = FromPDF(lambda x: np.exp(-x * x / 2))
    >>> normal.ppf([0.975]).round(6), normal.u_error < 1e-10
    (array([1.959964]), True)
    """

    _thread_safe = True

    def __init__(
        self,
        pdf: Function,
        support: tuple[float, float] = (-math.inf, math.inf),
        *,
        center: ArrayLike | None = None,
        u_resolution: float = 1e-10,
    ) -> None:
        super().__init__("density", pdf, support, u_resolution)
        self._centers = numbers("center", [] if center is None else center).ravel()
        within("center", self._centers, "finite")
        try:
            with np.errstate(all="ignore"):
                self._check()
                self._invert()
        except InputError as error:
            raise InputError(f"{error} {_ADVICE}") from None

    def _check(self) -> None:
        points = scan(*self._ends, 24_000, self._centers)
        values = self._function(points)
        # At an end of the support, round-off can take a formula just below 0.
        if (values < -1e-12 * values[np.isfinite(values)].max(initial=0)).any():
            at = np.nanargmin(values)
            raise InputError(
                f"The density must not be negative, but it is {values[at]:.3g} at {points[at]:.6g}."
            )
        # A pole is one point. Far out and close to 0, harmless formulas overflow too.
        poles = points[(values == np.inf) & (np.abs(points) > 1e-12) & (np.abs(points) < 1e12)]
        if len(poles) > 100:
            raise InputError(f"The density is infinite around {np.median(poles):.6g}.")

    def _invert(self) -> None:
        count = _SCAN_SIZES[self._function.takes_vectors]
        found = survey(self._heights, *self._ends, self._centers, count)
        if not found.is_complete:
            found = survey(self._heights, *self._ends, self._centers, _CLOSER_LOOK * count)
        if not self._heights(found.edges).any():
            raise InputError("The density is 0 wherever it was tried.")
        if found.is_lucky:
            raise InputError("The density has peaks too narrow to be sure of finding them all.")
        self._pieces = pieces = Pieces(self._heights, found.edges, self.u_resolution)
        if not pieces.error <= 10 * (self.u_resolution + min(pieces.round_off, _MOST_ROUND_OFF)):
            raise InputError(
                f"Numerical inversion is off by {pieces.error:.2g} in probability, and "
                f"u_resolution is {self.u_resolution:g}."
            )
        self.u_error = pieces.error if found.is_complete else math.inf
        if not found.is_complete and not len(self._centers):
            warn(f"{self!r} has a peak so narrow that others could have been missed. {_REMEDY}")

    def _heights(self, x: Floats) -> Floats:
        """Return the density on its own scale; 0 outside the support, at a pole, and for NaN."""
        points, heights = x.ravel(), np.zeros(x.size)
        for piece in slices(x.size, _POINTS_AT_ONCE):
            inside = (points[piece] >= self._ends[0]) & (points[piece] <= self._ends[1])
            if inside.any():
                values = self._function(points[piece][inside])
                heights[piece][inside] = np.where((values > 0) & (values < np.inf), values, 0)
        return heights.reshape(x.shape)

    def _ppf(self, u: Floats) -> Floats:
        return self._pieces.ppf(u)

    def _pdf(self, x: Floats) -> Floats:
        return self._heights(x) / self._pieces.total

    def _truncate(self, lower: float, upper: float) -> "FromPDF":
        ends = self._snapped(lower, upper)
        if not ends[0] < ends[1]:
            raise self._no_probability(lower, upper)
        return FromPDF(
            self._function.given, ends, center=self._centers, u_resolution=self.u_resolution
        )


def _of_another(base: Distribution, top: float, ends: tuple[float, float], name: str) -> FromPDF:
    def density(x: Floats) -> Floats:
        return np.exp(base._logpdf(x) - top)

    density.__name__ = name
    return FromPDF(density, ends, u_resolution=1e-11)


def from_normalised_density(base: Distribution) -> FromPDF:
    """Invert a density whose integral should be 1, which shows whether all its mass was found."""
    result = _of_another(base, 0, base.support(), repr(base))
    if abs((total := result._pieces.total) - 1) > 1e-3:
        raise InputError(
            f"The density of {base!r} integrates to {total:.6g}, not 1. Either it is not "
            "normalised or a narrow peak was missed: pass it to FromPDF, with any centers."
        )
    result.u_error = max(result._pieces.error, abs(total - 1))
    return result


def from_log_density(base: Distribution, lower: float, upper: float) -> FromPDF | None:
    """Invert another distribution's density on an interval, scaled so that it cannot underflow."""
    logs = base._logpdf(scan(lower, upper, 20_000))
    # The logarithm's round-off must stay below the error that is asked for.
    if not abs(top := logs[np.isfinite(logs)].max(initial=-np.inf)) < 1e4:
        return None
    result = _of_another(base, top, (lower, upper), f"{base!r} from {lower:.15g} to {upper:.15g}")
    return result if result._pieces.error <= 1e-8 else None
