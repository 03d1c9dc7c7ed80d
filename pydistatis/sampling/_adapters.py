"""SciPy's distributions and users' quantile functions, as a `Distribution`."""

from contextlib import suppress
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydistatis._errors import InputError
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._discrete import Discrete
from pydistatis.sampling._distribution import Distribution
from pydistatis.sampling._from_pdf import from_normalised_density
from pydistatis.sampling._numerical import Function, UserFunction
from pydistatis.sampling._truncated import Truncatable

_NEW_NAMES = {"ppf": "icdf", "isf": "iccdf", "sf": "ccdf", "logsf": "logccdf"}
_MASS_NAMES = {"pdf": "pmf", "logpdf": "logpmf"}


class SciPyDistribution(Protocol):
    """One of SciPy's distributions on the line, classic or new."""

    def logcdf(self, x: Floats, /) -> ArrayLike: ...
    def support(self) -> tuple[float, float]: ...


DistributionLike: TypeAlias = Distribution | SciPyDistribution | Function


def _scipys(name: str, at_steps: bool = False) -> Any:
    """Return a method that calls SciPy's of this name, or of its name in the new classes."""

    def method(self: "_FromSciPy", x: Floats) -> Floats:
        theirs = getattr(self._wrapped, self._names.get(name, name))
        return np.asarray(theirs(self._floored(x) if at_steps else x), float)

    return method


class _FromSciPy(Truncatable):
    _ppf, _isf, _pdf, _logpdf = map(_scipys, ["ppf", "isf", "pdf", "logpdf"])
    _cdf, _sf, _logcdf, _logsf = (_scipys(name, True) for name in ["cdf", "sf", "logcdf", "logsf"])

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped
        self._names = {} if hasattr(wrapped, "ppf") else dict(_NEW_NAMES)
        family = getattr(wrapped, "dist", None)
        # SciPy's own classic families keep no state; the new classes cache, and users' may.
        self._thread_safe = type(family).__module__.endswith("_distns")
        with np.errstate(all="ignore"):
            ends = np.array(wrapped.support(), float)
            if ends.ndim > 1:
                raise InputError("The distribution's parameters must be numbers, not arrays.")
            if np.isnan(ends).any():
                shapes = getattr(family, "shapes", None)
                raise InputError(
                    f"The parameters of {self!r} are out of range: all must be finite and any "
                    f"scale above 0{f', and see its documentation for {shapes}' if shapes else ''}."
                )
            # SciPy does not export the base of its new discrete classes, so go by name.
            bases = {base.__name__ for base in type(family or wrapped).__mro__}
            self._discrete = self._may_jump = bool(bases & {"rv_discrete", "DiscreteDistribution"})
            if self._discrete:
                self._names |= _MASS_NAMES
                self._offset = self._ppf(np.array([0.5]))[0] % 1
        self._ends = float(ends[0]), float(ends[1])

    def __repr__(self) -> str:
        if not hasattr(self._wrapped, "dist"):
            return " ".join(str(self._wrapped).split())
        named = [f"{name}={value}" for name, value in self._wrapped.kwds.items()]
        return f"{self._wrapped.dist.name}({', '.join([*map(str, self._wrapped.args), *named])})"

    def _floored(self, x: Floats) -> Floats:
        # Between its points, SciPy's CDF of a discrete distribution is not always a step.
        return np.floor(x - self._offset) + self._offset if self._discrete else x

    def _before(self, x: Floats) -> Floats:
        return np.ceil(x - self._offset) - 1 + self._offset if self._discrete else x

    def _scipy_draws(self, size: int, rng: np.random.Generator) -> NDArray[Any]:
        if hasattr(self._wrapped, "rvs"):
            return self._wrapped.rvs(size, rng)
        return self._wrapped.sample(size, rng=rng)

    def _snapped(self, lower: float, upper: float) -> tuple[float, float]:
        ends = np.array(super()._snapped(lower, upper))
        return float(self._before(ends)[0] + self._discrete), float(self._floored(ends)[1])


def _has_only_a_density(wrapped: Any) -> bool:
    """Say whether SciPy would integrate a user's density, by a rule that can step over a hump."""
    from scipy.stats import rv_continuous

    if (family := type(getattr(wrapped, "dist", wrapped))).__module__.endswith("_distns"):
        return False
    if issubclass(family, rv_continuous):
        # These are the methods that SciPy's manual asks a subclass to define.
        return family._cdf is rv_continuous._cdf and family._ppf is rv_continuous._ppf
    if "ContinuousDistribution" not in {base.__name__ for base in family.__mro__}:
        return False
    for method in (wrapped.cdf, wrapped.icdf):
        with suppress(NotImplementedError):
            method(0.5, method="formula")
            return False
    return True


class _FromQuantile(Truncatable):
    """All else follows from the quantile function: the CDF by bisection, the density by slope."""

    _may_jump = True

    def __init__(self, function: Function) -> None:
        probes = np.linspace(0.01, 0.99, 15)
        self._function = UserFunction("quantile function", function, probes)
        if (np.diff(self._function(probes)) < 0).any():
            raise InputError(
                f"A quantile function must never fall as u rises, but {self!r} does. "
                "Use 1 - u in place of u if it is a mirrored one."
            )

    def __repr__(self) -> str:
        return repr(self._function)

    def support(self) -> tuple[float, float]:
        """Return the least and the greatest possible value."""
        least, greatest = self._function(np.array([0.0, 1.0])).tolist()
        return -np.inf if np.isnan(least) else least, np.inf if np.isnan(greatest) else greatest

    def _ppf(self, u: Floats) -> Floats:
        return self._function(u)

    def _pdf(self, x: Floats) -> Floats:
        u = self._cdf(x)
        step = 1e-5 * np.minimum(u, 1 - u)
        return np.where(step > 0, 2 * step / (self._ppf(u + step) - self._ppf(u - step)), 0)


def as_distribution(distribution: DistributionLike) -> Distribution:
    """Return a SciPy distribution or a quantile function as a `Distribution`.

    Examples
    --------
    >>> import scipy.stats
    >>> as_distribution(scipy.stats.norm()).truncate(lower=40).ppf([0.5]).round(4)
    array([40.0173])
    """
    if isinstance(distribution, Distribution):
        return distribution
    if isinstance(distribution, type):
        name = distribution.__name__
        raise InputError(f"{name} is a class; call it with its parameters, as in {name}(...).")
    given: Any = distribution
    if hasattr(given, "freeze") and hasattr(given, "numargs"):
        if given.numargs:
            call = f"{given.name}({given.shapes})"
            raise InputError(f"The distribution needs its parameters, as in {call}.")
        given = given.freeze()
    if hasattr(getattr(given, "dist", None), "xk"):
        return Discrete(given.dist.xk + (given.support()[0] - given.dist.xk[0]), given.dist.pk)
    if hasattr(given, "logcdf") and hasattr(given, "support"):
        adapted = _FromSciPy(given)
        return from_normalised_density(adapted) if _has_only_a_density(given) else adapted
    if callable(function := getattr(given, "ppf", given)):
        return _FromQuantile(function)
    raise InputError(
        "distribution must be one of pydistatis.sampling's, one of SciPy's on the line, or a "
        f"quantile function; got {distribution!r:.60}."
    )
