"""The `RRandom` generator."""

import secrets
import threading
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydistatis._errors import InputError
from pydistatis._options import one_of
from pydistatis.sampling import _r_seed, _r_variates
from pydistatis.sampling._arguments import count_of, items_of, number, recycled, weights_for
from pydistatis.sampling._chunks import Floats, allocate, in_turn, looked_up
from pydistatis.sampling._r_indices import with_replacement, without_replacement
from pydistatis.sampling._r_weighted import weighted
from pydistatis.sampling._twister import BLOCK, Twister, seeded_key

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

    def __init__(self, seed: int | None = None, sample_kind: str = "Rejection") -> None:
        self._lock = threading.RLock()
        self._code = _r_seed.TWISTER_WITH_INVERSION
        self.set_seed(seed, sample_kind)

    def set_seed(self, seed: int | None, sample_kind: str | None = None) -> None:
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
            if sample_kind is not None:
                kind = one_of("sample_kind", sample_kind, _r_seed.SAMPLE_KINDS)
                change = _r_seed.SAMPLE_KINDS.index(kind) - _r_seed.sample_kind_of(self._code)
                self._code += 10_000 * change
            self._twister = Twister(seeded_key(int(start)), BLOCK)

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
            return _r_seed.encode(self._code, self._twister)

    @random_seed.setter
    def random_seed(self, values: ArrayLike) -> None:
        with self._lock:
            self._code, self._twister = _r_seed.decode(values)

    @property
    def sample_kind(self) -> str:
        """Either "Rejection" or "Rounding"."""
        return _r_seed.SAMPLE_KINDS[_r_seed.sample_kind_of(self._code)].title()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_random_seed, (self.random_seed,)

    def __repr__(self) -> str:
        return f"<RRandom: Mersenne-Twister, Inversion, {self.sample_kind}>"

    def _fill(
        self,
        out: NDArray[Any],
        finish: Callable[..., object],
        *parameters: Any,
        take: Callable[[Twister, int], Any] = Twister.take,
        threads: bool = True,
    ) -> NDArray[Any]:
        """Fill `out` by `finish(words, part, *parameters)`, cutting vector parameters to match."""
        done = 0

        def draw(count: int) -> tuple[Any, list[Any]]:
            nonlocal done
            start, done = done, done + count
            return take(self._twister, count), [p[start:done] if p.ndim else p for p in parameters]

        with self._lock:
            return in_turn(out, draw, lambda raw, part: finish(raw[0], part, *raw[1]), threads)

    def _variates(
        self,
        n: int,
        fixed: Any,
        value: Any,
        finish: Callable[..., object],
        *parameters: Any,
        take: Callable[[Twister, int], Any] = Twister.take,
    ) -> Floats:
        """Draw `n` values. Those that are `fixed` at `value` use up nothing, as in R."""
        out = allocate(n)
        if not fixed.any():
            return self._fill(out, finish, *parameters, take=take)
        out[...] = value
        if not fixed.all():
            free = ~fixed
            kept = [p[free] if p.ndim else p for p in parameters]
            out[free] = self._fill(allocate(int(free.sum())), finish, *kept, take=take)
        return out

    def runif(self, n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
        """Draw `n` uniform values between `min` and `max`.

        Examples
        --------
        >>> RRandom(42).runif(2, max=10)
        array([9.14806043, 9.37075413])
        """
        n = count_of("n", n)
        low, high = recycled("min", min, n, "finite"), recycled("max", max, n, "finite")
        with np.errstate(over="ignore"):
            width = recycled("max - min", high - low, n, "finite and at least 0")
        return self._variates(n, width == 0, low, _r_variates.uniform, low, high)

    def rnorm(self, n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
        """Draw `n` normal values.

        Examples
        --------
        >>> RRandom(42).rnorm(2)
        array([ 1.37095845, -0.56469817])
        """
        return self._normal(n, ("mean", mean), ("sd", sd))

    def rlnorm(self, n: int, meanlog: ArrayLike = 0, sdlog: ArrayLike = 1) -> Floats:
        """Draw `n` log-normal values.

        Examples
        --------
        >>> RRandom(42).rlnorm(2)
        array([3.93912433, 0.56853172])
        """
        logs = self._normal(n, ("meanlog", meanlog), ("sdlog", sdlog))
        with np.errstate(over="ignore"):
            return np.exp(logs, out=logs)

    def _normal(self, n: int, centre: tuple[str, Any], spread: tuple[str, Any]) -> Floats:
        n = count_of("n", n)
        mean, sd = recycled(*centre, n, "a number"), recycled(*spread, n, "finite and at least 0")
        fixed, take = (sd == 0) | np.isinf(mean), _r_variates.take_pairs
        return self._variates(n, fixed, mean, _r_variates.normal, mean, sd, take=take)

    def rexp(self, n: int, rate: ArrayLike = 1) -> Floats:
        """Draw `n` exponential values with the mean 1 / `rate`.

        Examples
        --------
        >>> RRandom(42).rexp(2)
        array([0.19833681, 0.66089525])
        """
        n = count_of("n", n)
        rates, take = recycled("rate", rate, n, "above 0"), _r_variates.take_exponentials
        return self._variates(n, np.isinf(rates), 0, _r_variates.exponential, rates, take=take)

    def rlogis(self, n: int, location: ArrayLike = 0, scale: ArrayLike = 1) -> Floats:
        """Draw `n` logistic values.

        Examples
        --------
        >>> RRandom(42).rlogis(2)
        array([2.37378157, 2.70082679])
        """
        return self._located(n, location, scale, "finite", _r_variates.logistic)

    def rcauchy(self, n: int, location: ArrayLike = 0, scale: ArrayLike = 1) -> Floats:
        """Draw `n` Cauchy values.

        Examples
        --------
        >>> RRandom(42).rcauchy(2)
        array([-0.27422409, -0.20029939])
        """
        return self._located(n, location, scale, "finite and at least 0", _r_variates.cauchy)

    def _located(
        self, n: int, location: Any, scale: Any, allowed: str, finish: Callable[..., object]
    ) -> Floats:
        n = count_of("n", n)
        location = recycled("location", location, n, "a number")
        scale = recycled("scale", scale, n, allowed)
        fixed = (scale == 0) | np.isinf(location)
        return self._variates(n, fixed, location, finish, location, scale)

    def rweibull(self, n: int, shape: ArrayLike, scale: ArrayLike = 1) -> Floats:
        """Draw `n` Weibull values.

        Examples
        --------
        >>> RRandom(42).rweibull(2, shape=2)
        array([0.29840109, 0.25493434])
        """
        n = count_of("n", n)
        shapes = recycled("shape", shape, n, "finite and above 0")
        scales = recycled("scale", scale, n, "finite and at least 0")
        return self._variates(n, scales == 0, 0, _r_variates.weibull, shapes, scales)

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
        n = count_of("x", x, least=1) if items is None else len(items)
        size = n if size is None else count_of("size", size)
        if replace not in (True, False):
            raise InputError(f"replace must be True or False; got {replace!r}.")
        if n > _LARGEST_POPULATION:
            raise InputError(f"x must be at most 4.5e15; got {n}.")
        if size > n and not (replace and n):
            hint = "; ask for fewer, or pass replace=True" if n else ""
            raise InputError(f"size is {size:,}, but there are only {n:,} items{hint}.")
        weights = None if prob is None else weights_for("prob", prob, n)
        with self._lock:
            rounding = self.sample_kind == "Rounding"
            if weights is not None:
                drawn = weighted(self._twister, weights, size, replace, rounding)
            else:
                draw = with_replacement if replace else without_replacement
                drawn = draw(self._twister, n, size, rounding)
        return np.add(drawn, 1, out=drawn) if items is None else looked_up(items, drawn)
