"""What the two kinds of numerical inversion share."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.sampling._arguments import interval, number
from pydistatis.sampling._distribution import Distribution
from pydistatis.sampling._peaks import scan
from pydistatis.sampling._user_function import UserFunction

_TAIL = np.geomspace(1e-12, 0.004, 40)
# Where the error is measured: evenly but off any round grid, and then far into both tails.
TEST_POINTS = np.concatenate([_TAIL, np.linspace(0.00513, 0.99371, 200), 1 - _TAIL[::-1]])


@contextmanager
def scipy_setup(advice: str = "") -> Iterator[None]:
    """Report a failure of SciPy's set-up as an `InputError`."""
    from scipy.stats.sampling import UNURANError

    # Its warnings guess at lost accuracy, which is measured afterwards.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            yield
        except UNURANError as error:
            raise InputError(f"Numerical inversion failed ({error}). {advice}") from None


class Numerical(Distribution):
    """A distribution whose quantile function is interpolated."""

    u_error: float

    def __init__(
        self, role: str, function: Callable[..., Any], support: Any, u_resolution: float
    ) -> None:
        self._ends = interval("support", support)
        self.u_resolution = number("u_resolution", u_resolution)
        if not 1e-13 <= self.u_resolution <= 1e-5:
            raise InputError(f"u_resolution must be from 1e-13 to 1e-5; got {u_resolution!r}.")
        probes = np.resize(scan(*self._ends, 400)[1:-1:100], 7)
        self._function = UserFunction(role, function, probes)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._function!r})"

    def support(self) -> tuple[float, float]:
        """Return the least and the greatest possible value."""
        return self._ends


def rationed(function: Callable[[float], float], calls: int) -> Callable[[float], float]:
    """Stop a set-up that would go on splitting intervals for minutes."""
    spent = itertools.count()

    def limited(x: float) -> float:
        if next(spent) > calls:
            raise InputError(f"Numerical inversion did not settle in {calls:,} evaluations.")
        return function(x)

    return limited
