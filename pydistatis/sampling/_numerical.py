"""A user's function of one number, and the distributions that invert one numerically."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pydistatis._errors import InputError
from pydistatis.sampling._arguments import interval, number, numbers
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._distribution import Distribution
from pydistatis.sampling._peaks import scan

# It takes an array and returns one, or does so for one number.
Function: TypeAlias = Callable[..., ArrayLike]


class UserFunction:
    """Calls `function` on whole vectors if it takes them, and otherwise number by number."""

    def __init__(self, role: str, function: Function, probes: Floats) -> None:
        if not callable(function):
            raise InputError(f"The {role} must be a function; got {function!r:.60}.")
        self._role, self.given = role, function
        try:
            with np.errstate(all="ignore"):
                self.takes_vectors = np.shape(self.given(probes.copy())) == probes.shape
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


class Numerical(Distribution):
    """A distribution whose quantile function is interpolated."""

    u_error: float

    def __init__(
        self, role: str, function: Function, support: ArrayLike, u_resolution: float
    ) -> None:
        self._ends = interval("support", support)
        self.u_resolution = number("u_resolution", u_resolution)
        if not 1e-13 <= self.u_resolution <= 1e-5:
            raise InputError(f"u_resolution must be from 1e-13 to 1e-5; got {u_resolution!r}.")
        probes = np.resize(scan(*self._ends, 400)[1:-1:100], 7)
        self._function = UserFunction(role, function, probes)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._function!r})"
