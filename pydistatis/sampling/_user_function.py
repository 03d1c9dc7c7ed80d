"""A user's function of one number, made to work on vectors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.sampling._arguments import numbers
from pydistatis.sampling._chunks import Floats


class UserFunction:
    """Calls `function` on whole vectors if it takes them, and otherwise number by number."""

    def __init__(self, role: str, function: Callable[..., Any], probes: Floats) -> None:
        if not callable(function):
            raise InputError(f"The {role} must be a function; got {function!r:.60}.")
        self._role, self.given = role, function
        try:
            with np.errstate(all="ignore"):
                self.takes_vectors = np.shape(function(probes.copy())) == probes.shape
        except (TypeError, ValueError):
            self.takes_vectors = False

    def __repr__(self) -> str:
        return getattr(self.given, "__name__", f"the {self._role}")

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            if self.takes_vectors:
                values = self.given(x.copy())
            else:
                values = [self._guarded(point) for point in x.tolist()]
        result = numbers(f"What the {self._role} returns", values)
        if result.size != x.size:
            raise InputError(f"The {self._role} must return one number for each that it is given.")
        return result.reshape(x.shape)

    def _guarded(self, point: float) -> Any:
        """Give NaN, as NumPy would, where `math` raises for a point out of its range."""
        try:
            return self.given(point)
        except (ArithmeticError, ValueError):
            return math.nan

    def at(self, point: float) -> float:
        """Return the value at one point."""
        value = self.given(np.array([point])) if self.takes_vectors else self._guarded(point)
        return np.asarray(value, float).item()
