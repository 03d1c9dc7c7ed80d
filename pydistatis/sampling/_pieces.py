"""A quantile function made of polynomials, from a density.

The method is Derflinger, Hörmann and Leydold's (2010), applied to all cells at once: integrate the
density up to six points of a cell, pass a polynomial through (integral, point), test it half way
between them, and halve the cells that fail. SciPy's version walks outward from one centre, and
stops where the density first vanishes.
"""

import numpy as np

from pydistatis._errors import InputError
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._peaks import Density

_DEGREE = 5
# Chebyshev's points on (0, 1), as a column: arrays here have a column for each cell.
_NODES = (1 - np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE))[:, None] / 2
# Lobatto's rule on (0, 1). It uses both ends, so no jump can hide beside one.
_PLACES = (1 + np.array([-1, -((3 / 7) ** 0.5), 0, (3 / 7) ** 0.5, 1])) / 2
_WEIGHTS = np.array([9, 49, 64, 49, 9]) / 180
_MOST_CELLS = 1_000_000
_GUIDE_SIZE = 2**15


class Pieces:
    """Inverts a density that only rises or only falls between neighbouring `edges`.

    `total` is its integral. `error` is the largest error in probability, and `round_off` the part
    of that which comes from the gaps between floats.
    """

    def __init__(self, density: Density, edges: Floats, resolution: float) -> None:
        cells = _refined(density, edges[:-1], edges[1:], resolution)
        cells = cells[:, cells[0].argsort()]
        starts, stops, masses, misses, doubts, grains = cells[:6]
        self.total = float(masses.sum())
        if not 0 < self.total < np.inf:
            raise InputError("The density could not be integrated.")
        self.round_off = float(grains.max() / self.total)
        # Mass at the limits of floats is the sign of a tail or a pole that has no integral.
        nearest = np.minimum(np.abs(starts), np.abs(stops))
        beyond = masses[(nearest > 1e100) | (stops - starts < 1e-280)].sum()
        self.error = float((misses.max() + doubts.sum() + beyond) / self.total + self.round_off)

        shares = np.append(0, masses.cumsum())
        shares /= shares[-1]
        kept = np.diff(shares) > 1e-30
        self._below, self._up_to = shares[:-1][kept], shares[1:][kept]
        # Each polynomial now takes the probability since the start of its cell.
        powers = np.arange(1, _DEGREE + 1)[:, None]
        self._terms = np.vstack([starts[kept], cells[6:, kept] / np.diff(shares)[kept] ** powers])
        self._guide = self._up_to.searchsorted(np.arange(_GUIDE_SIZE + 1) / _GUIDE_SIZE)
        self._ends = starts[kept][0], stops[kept][-1]

    def ppf(self, u: Floats) -> Floats:
        """Return the quantiles. A table gives the cell of nearly every `u` without a search."""
        cell = self._guide.take((u * _GUIDE_SIZE).astype(np.intp))
        later = (u > self._up_to.take(cell)).nonzero()[0]
        cell[later] = self._up_to.searchsorted(u[later])
        u -= self._below.take(cell)
        x = self._terms[-1].take(cell)
        for term in self._terms[-2::-1]:
            x *= u
            x += term.take(cell)
        return x.clip(*self._ends, out=x)


def _integrals(density: Density, starts: Floats, stops: Floats) -> tuple[Floats, Floats]:
    """Return the integrals over intervals, and the heights that they rest on."""
    x = starts[..., None] + (stops - starts)[..., None] * _PLACES
    x[..., -1] = stops
    heights = density(x)
    return heights @ _WEIGHTS * (stops - starts), heights


def _through(u: Floats, x: Floats) -> Floats:
    """Return the terms, lowest first, of the polynomials through the points (u, x)."""
    terms = x.copy()
    for order in range(1, len(u)):  # Newton's divided differences
        terms[order:] = np.diff(terms[order - 1 :], axis=0) / (u[order:] - u[:-order])
    for order in reversed(range(len(u) - 1)):  # multiplied out
        terms[order:-1] -= u[order] * terms[order + 1 :]
    return terms


def _refined(density: Density, starts: Floats, stops: Floats, resolution: float) -> Floats:
    """Halve cells until each is accurate.

    Return a column for each: its ends, its mass, the errors of its polynomial, of its integral and
    of rounding to a float, and the polynomial's terms after the first, for shares of its mass.
    """
    done, settled, count = [], 0.0, 0
    while len(starts):
        if (count := count + len(starts)) > _MOST_CELLS:
            raise InputError(f"Numerical inversion did not settle in {_MOST_CELLS:,} intervals.")
        x = starts + (stops - starts) * _NODES
        x[-1] = stops
        parts, heights = _integrals(density, x[:-1], x[1:])
        masses = parts.sum(axis=0)
        doubts = np.abs(_integrals(density, starts, stops)[0] - masses)
        gaps = np.spacing(np.maximum(np.abs(starts), np.abs(stops)))
        grains = heights.max(axis=(0, 2)) * gaps

        u = np.vstack([0 * masses, parts.cumsum(axis=0)]) / masses
        terms, halves = _through(u, x - starts), np.diff(u, axis=0) / 2
        tried = starts + np.polynomial.polynomial.polyval(u[:-1] + halves, terms, tensor=False)
        rises = (tried >= x[:-1]) & (tried <= x[1:])
        reached = _integrals(density, x[:-1], np.where(rises, tried, x[:-1]))[0]
        misses = np.where(rises, np.abs(reached - halves * masses), np.inf).max(axis=0)
        # A straight line is off by at most the cell's mass, which does for the faintest cells.
        straight = ~(misses < masses)
        terms[1:, straight], misses[straight] = 0, masses[straight]
        terms[1, straight] = (stops - starts)[straight]

        # Judged against a lower bound of the total. The integrals' errors add up over the cells.
        least = (heights.min(axis=2) * np.diff(x, axis=0)).sum(axis=0)
        allowed = resolution * (settled + least.sum())
        fits = misses <= allowed / 2 + grains
        fits &= doubts <= allowed / 1e5 + resolution * masses / 10 + np.ptp(heights, (0, 2)) * gaps
        fits |= (stops - starts <= gaps) | ~np.isfinite(masses)
        done.append(np.vstack([starts, stops, masses, misses, doubts, grains, terms[1:]])[:, fits])
        settled += masses[fits].sum()
        starts, stops = starts[~fits], stops[~fits]
        middles = starts + (stops - starts) / 2
        starts, stops = np.append(starts, middles), np.append(middles, stops)
    return np.hstack(done)
