"""The `RRandom` generator."""

import secrets
import threading
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydistatis._errors import InputError
from pydistatis._options import one_of, whole_number
from pydistatis.sampling._arguments import items_of, number, recycled, weights_for
from pydistatis.sampling._chunks import Floats, allocate, in_turn, looked_up
from pydistatis.sampling.r._indices import with_replacement, without_replacement
from pydistatis.sampling.r._twister import REJECTION, WITH_ROUNDING, Twister, seeded_key
from pydistatis.sampling.r._variates import (
    TAKES,
    Variate,
    cauchy,
    exponential,
    logistic,
    normal,
    uniform,
    weibull,
)
from pydistatis.sampling.r._weighted import weighted

SampleKind = Literal["Rejection", "Rounding"]
_LARGEST_POPULATION = 4_500_000_000_000_000


class RRandom:
    """R's random numbers, draw for draw, with no R installed.

    Uniforms, indices and the state are identical to R's; other values are within 8 units in the
    last place. Methods have R's argument names and recycle vector parameters. Where R would
    return NaN with a warning, they raise `InputError` and leave the state as it was.

    Parameters
    ----------
    seed : int, optional
        As in R's ``set.seed``. By default it comes from the operating system.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" reproduces `sample` of R before 3.6.

    Examples
    --------
    >>> import pydistatis as pds
    >>> r = pds.RRandom(42)
    >>> r.runif(3)
    array([0.91480604, 0.93707541, 0.28613953])
    """

    # Never drawn from: it holds the kind code that the first `set_seed` starts from.
    _twister = Twister(WITH_ROUNDING + REJECTION, seeded_key(0))

    def __init__(self, seed: int | None = None, sample_kind: SampleKind = "Rejection") -> None:
        self._lock = threading.RLock()
        self.set_seed(seed, sample_kind)

    def set_seed(self, seed: int | None, sample_kind: SampleKind | None = None) -> None:
        """Restart the stream, keeping the sample kind unless another is given.

        Examples
        --------
        >>> r = RRandom()
        >>> r.set_seed(42, sample_kind="Rounding")
        >>> r.sample(5)
        array([5, 4, 1, 2, 3])
        """
        start = secrets.randbits(31) if seed is None else number("seed", seed)
        if not abs(start) < 2**31:
            raise InputError(f"seed must be from -2147483647 to 2147483647; got {seed!r}.")
        with self._lock:
            kind = self.sample_kind if sample_kind is None else sample_kind
            rounding = one_of("sample_kind", kind, ("rounding", "rejection")) == "rounding"
            code = self._twister.code + REJECTION * (self._twister.rounding - rounding)
            self._twister = Twister(code, seeded_key(int(start)))

    @classmethod
    def from_random_seed(cls, random_seed: ArrayLike) -> Self:
        """Carry on from R's ``.Random.seed``. An NA in it may be NaN, None or masked.

        Examples
        --------
        >>> RRandom.from_random_seed(RRandom(42).random_seed).runif(1)
        array([0.91480604])
        """
        generator = cls(0)
        generator.random_seed = random_seed
        return generator

    @property
    def random_seed(self) -> NDArray[np.int32]:
        """A copy of the state, as the 626 integers of R's ``.Random.seed``. It can be assigned."""
        with self._lock:
            return self._twister.random_seed()

    @random_seed.setter
    def random_seed(self, values: ArrayLike) -> None:
        with self._lock:
            self._twister = Twister.from_random_seed(values)

    @property
    def sample_kind(self) -> SampleKind:
        """Either "Rejection" or "Rounding"."""
        return "Rounding" if self._twister.rounding else "Rejection"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_random_seed, (self.random_seed,)

    def __repr__(self) -> str:
        return f"<RRandom: Mersenne-Twister, Inversion, {self.sample_kind}>"

    def _draw(self, n: int, fixed: Any, value: Any, variate: Variate, *parameters: Any) -> Floats:
        """Draw `n` values. Those that are `fixed` at `value` use up nothing, as in R."""
        out = allocate(n)
        if not fixed.any():
            take = TAKES.get(variate, Twister.take)
            with self._lock:
                return in_turn(out, partial(take, self._twister), variate, *parameters)
        out[...] = value
        if not fixed.all():
            kept = [p[~fixed] if p.ndim else p for p in parameters]
            out[~fixed] = self._draw(int((~fixed).sum()), np.False_, value, variate, *kept)
        return out

    def _located(self, n: int, variate: Variate, **given: ArrayLike) -> Floats:
        """Draw from a family with a location and a scale, which are given under R's names."""
        n, (centre, spread) = whole_number("n", n, 0), given.items()
        allowed = "finite" if variate is logistic else "finite and at least 0"
        location, scale = recycled(*centre, n, "a number"), recycled(*spread, n, allowed)
        return self._draw(n, (scale == 0) | np.isinf(location), location, variate, location, scale)

    def runif(self, n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
        """Draw `n` uniform values between `min` and `max`.

        Examples
        --------
        >>> RRandom(42).runif(2, max=10)
        array([9.14806043, 9.37075413])
        """
        n = whole_number("n", n, 0)
        low, high = recycled("min", min, n, "finite"), recycled("max", max, n, "finite")
        with np.errstate(over="ignore"):
            width = recycled("max - min", high - low, n, "finite and at least 0")
        return self._draw(n, width == 0, low, uniform, low, width)

    def rnorm(self, n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
        """Draw `n` normal values.

        Examples
        --------
        >>> RRandom(42).rnorm(2)
        array([ 1.37095845, -0.56469817])
        """
        return self._located(n, normal, mean=mean, sd=sd)

    def rlnorm(self, n: int, meanlog: ArrayLike = 0, sdlog: ArrayLike = 1) -> Floats:
        """Draw `n` log-normal values.

        Examples
        --------
        >>> RRandom(42).rlnorm(2)
        array([3.93912433, 0.56853172])
        """
        logs = self._located(n, normal, meanlog=meanlog, sdlog=sdlog)
        with np.errstate(over="ignore"):
            return np.exp(logs, out=logs)

    def rexp(self, n: int, rate: ArrayLike = 1) -> Floats:
        """Draw `n` exponential values with the mean 1 / `rate`.

        Examples
        --------
        >>> RRandom(42).rexp(2)
        array([0.19833681, 0.66089525])
        """
        n = whole_number("n", n, 0)
        rates = recycled("rate", rate, n, "above 0")
        return self._draw(n, np.isinf(rates), 0, exponential, rates)

    def rlogis(self, n: int, location: ArrayLike = 0, scale: ArrayLike = 1) -> Floats:
        """Draw `n` logistic values.

        Examples
        --------
        >>> RRandom(42).rlogis(2)
        array([2.37378157, 2.70082679])
        """
        return self._located(n, logistic, location=location, scale=scale)

    def rcauchy(self, n: int, location: ArrayLike = 0, scale: ArrayLike = 1) -> Floats:
        """Draw `n` Cauchy values.

        Examples
        --------
        >>> RRandom(42).rcauchy(2)
        array([-0.27422409, -0.20029939])
        """
        return self._located(n, cauchy, location=location, scale=scale)

    def rweibull(self, n: int, shape: ArrayLike, scale: ArrayLike = 1) -> Floats:
        """Draw `n` Weibull values.

        Examples
        --------
        >>> RRandom(42).rweibull(2, shape=2)
        array([0.29840109, 0.25493434])
        """
        n = whole_number("n", n, 0)
        shapes = recycled("shape", shape, n, "finite and above 0")
        scales = recycled("scale", scale, n, "finite and at least 0")
        return self._draw(n, scales == 0, 0, weibull, shapes, scales)

    def sample(
        self,
        x: ArrayLike,
        size: int | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """Draw items from a population.

        Parameters
        ----------
        x : int or sequence
            The population. A number stands for 1 to that number; a sequence of one does not.
        size : int, optional
            How many to draw. By default, as many as there are.
        replace : bool
            Whether an item can be drawn again.
        prob : sequence of float, optional
            A weight for each item.

        Examples
        --------
        >>> RRandom(42).sample(10)
        array([ 1,  5, 10,  8,  2,  4,  6,  9,  7,  3])
        >>> RRandom(42).sample(["ale", "lager"], 3, replace=True, prob=[1, 3]).tolist()
        ['ale', 'ale', 'lager']
        """
        items = None if np.isscalar(x) else items_of("x", x)
        n = whole_number("x", x) if items is None else len(items)
        size = n if size is None else whole_number("size", size, 0)
        if replace not in (True, False):
            raise InputError(f"replace must be True or False; got {replace!r}.")
        if n > _LARGEST_POPULATION:
            raise InputError(f"x must be at most 4.5e15; got {n}.")
        if size > n and not (replace and n):
            hint = "; ask for fewer, or pass replace=True" if n else ""
            raise InputError(f"size is {size:,}, but there are only {n:,} items{hint}.")
        with self._lock:
            if prob is not None:
                drawn = weighted(self._twister, weights_for("prob", prob, n), size, replace)
            else:
                draw = with_replacement if replace else without_replacement
                drawn = draw(self._twister, n, size)
        return np.add(drawn, 1, out=drawn) if items is None else looked_up(items, drawn)
