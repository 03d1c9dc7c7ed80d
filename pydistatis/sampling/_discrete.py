"""A distribution on finitely many values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydistatis._errors import InputError, listing
from pydistatis.sampling._arguments import items_of, weights_for, within
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._distribution import Distribution


class Discrete(Distribution):
    """A distribution on finitely many values.

    Parameters
    ----------
    values : sequence
        Numbers, which are sorted, or labels, which keep their order and have no `cdf`.
    weights : sequence of float, optional
        One for each value, on any scale. By default they are equal.

    Examples
    --------
    >>> Discrete(["ale", "lager"], weights=[1, 3]).ppf([0.2, 0.3]).tolist()
    ['ale', 'lager']
    """

    _thread_safe = _discrete = _may_jump = True

    def __init__(self, values: ArrayLike, weights: ArrayLike | None = None) -> None:
        items = np.asarray(items_of("values", values))
        if not len(items):
            raise InputError("values must not be empty.")
        given = np.ones(len(items)) if weights is None else weights
        masses = weights_for("weights", given, len(items))
        items, masses = items[masses > 0], masses[masses > 0]
        if items.dtype.kind in "biuf":
            within("values", items, "finite")
            items, places = np.unique(items, return_inverse=True)
            masses = np.bincount(places, masses).astype(float)
        self._values, self._masses, self._dtype = items, masses, items.dtype
        below, above = masses.cumsum(), masses[::-1].cumsum()
        self._below, self._above = np.append(0, below / below[-1]), np.append(0, above / above[-1])

    def __repr__(self) -> str:
        return f"Discrete({listing(self._values, most=5)})"

    def _numbers(self) -> NDArray[Any]:
        if self._dtype.kind not in "biuf":
            raise InputError(f"{self!r} holds labels, not numbers, so it can only be sampled.")
        return self._values

    def support(self) -> tuple[float, float]:
        """Return the least and the greatest possible value."""
        return float(self._numbers()[0]), float(self._values[-1])

    def _ppf(self, u: Floats) -> NDArray[Any]:
        places = self._below[1:-1].searchsorted(u)
        return self._values[np.where(u == 1, -1, places)]

    def _isf(self, q: Floats) -> NDArray[Any]:
        return self._values[::-1][self._above[1:-1].searchsorted(q, side="right")]

    def _cdf(self, x: Floats) -> Floats:
        return self._below[self._numbers().searchsorted(x, side="right")]

    def _sf(self, x: Floats) -> Floats:
        return self._above[::-1][self._numbers().searchsorted(x, side="right")]

    def _pdf(self, x: Floats) -> Floats:
        places = self._numbers()[:-1].searchsorted(x)
        return np.where(self._values[places] == x, self._masses[places] / self._masses.sum(), 0)

    def _truncate(self, lower: float, upper: float) -> "Discrete":
        inside = (self._numbers() >= lower) & (self._values <= upper)
        if not inside.any():
            raise self._no_probability(lower, upper)
        return Discrete(self._values[inside], self._masses[inside])
