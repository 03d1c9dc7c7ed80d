"""R's continuous variates: each takes words from the stream, and then turns them into values."""

import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis.sampling._chunks import Floats, shift_and_scale
from pydistatis.sampling.r._twister import Twister, Words, uniforms

Variate = Callable[..., None]

# Wichura (1988), algorithm AS 241, Applied Statistics 37, 477-484: numerators and denominators,
# highest power first. SciPy's ndtri is as accurate, but differs from R in most last bits.
# fmt: off
_CENTRE = (
    (2.5090809287301226727e3, 3.3430575583588128105e4, 6.7265770927008700853e4,
     4.5921953931549871457e4, 1.3731693765509461125e4, 1.9715909503065514427e3,
     1.3314166789178437745e2, 3.3871328727963666080),
    (5.2264952788528545610e3, 2.8729085735721942674e4, 3.9307895800092710610e4,
     2.1213794301586595867e4, 5.3941960214247511077e3, 6.8718700749205790830e2,
     4.2313330701600911252e1, 1.0),
)
_TAIL = (
    (7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1,
     1.27045825245236838258, 3.64784832476320460504, 5.76949722146069140550,
     4.63033784615654529590, 1.42343711074968357734),
    (1.05075007164441684324e-9, 5.47593808499534494600e-4, 1.51986665636164571966e-2,
     1.48103976427480074590e-1, 6.89767334985100004550e-1, 1.67638483018380384940,
     2.05319162663775882187, 1.0),
)
_FAR_TAIL = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.24266094738807843860e-3,
     2.65321895265761230930e-2, 2.96560571828504891230e-1, 1.78482653991729133580,
     5.46378491116411436990, 6.65790464350110377720),
    (2.04426310338993978564e-15, 1.42151175831644588870e-7, 1.84631831751005468180e-5,
     7.86869131145613259100e-4, 1.48753612908506148525e-2, 1.36929880922735805310e-1,
     5.99832206555887937690e-1, 1.0),
)
# fmt: on

# Ahrens & Dieter (1972), algorithm SA: the sums of (ln 2)^j / j!, of which the last rounds to 1.
_LN2 = Fraction("0.693147180559945309417232121458")
_SUMS = np.array(
    list(itertools.accumulate(_LN2**j / math.factorial(j) for j in range(1, 17))), dtype=float
)
# Repeated addition, which is not the same as multiplication in the last bit.
_OFFSETS = np.append(0.0, np.full(33, math.log(2)).cumsum())
_MANTISSA = 2**52 - 1
_THRESHOLDS = np.floor(_SUMS * 2**52).astype(np.int64)


def _c_log(x: Floats) -> Floats:
    """The C library's logarithm, as in R. NumPy's own can differ in the last bit."""
    from scipy.special import xlogy

    return xlogy(1.0, x)


def _located(
    x: Floats, quick: np.ufunc, exact: Callable[[float], float], out: Floats, *parameters: Any
) -> None:
    """Compute location + scale * f(x), by the C library where the sum magnifies f's last bit."""
    location, scale = parameters
    shift_and_scale(quick(x, out=out), location, scale)
    if isinstance(location, np.ndarray) or location != 0:
        at = (4 * np.abs(out) < np.abs(out - location)).nonzero()[0]
        again = np.fromiter(map(exact, x[at].tolist()), float, len(at))
        out[at] = shift_and_scale(again, *(p[at] if np.ndim(p) else p for p in parameters))


def uniform(words: Words, out: Floats, low: Any, width: Any) -> None:
    """R's runif."""
    shift_and_scale(uniforms(words, out), low, width)


def logistic(words: Words, out: Floats, location: Any, scale: Any) -> None:
    """R's rlogis: the quantile function."""
    odds = uniforms(words)
    odds /= np.subtract(1, odds, out=out)
    _located(odds, np.log, math.log, out, location, scale)


def cauchy(words: Words, out: Floats, location: Any, scale: Any) -> None:
    """R's rcauchy: the quantile function, half a turn on."""
    angles = uniforms(words)
    angles *= np.pi
    _located(angles, np.tan, math.tan, out, location, scale)


def weibull(words: Words, out: Floats, shape: Any, scale: Any) -> None:
    """R's rweibull: the quantile function at 1 - u."""
    np.power(-_c_log(uniforms(words, out)), 1 / shape, out=out)
    out *= scale


def _polynomial(coefficients: tuple[float, ...], x: Floats) -> Floats:
    total = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    total += coefficients[-1]
    return total


def _normal_quantile(p: Floats) -> None:
    """Replace probabilities by their standard normal quantiles."""
    centred = p - 0.5
    tails = (np.abs(centred) > 0.425).nonzero()[0]
    outer = p[tails]
    np.subtract(0.180625, np.multiply(centred, centred, out=p), out=p)
    centred *= _polynomial(_CENTRE[0], p)
    np.divide(centred, _polynomial(_CENTRE[1], p), out=p)
    if len(tails):
        depth = np.sqrt(-_c_log(np.minimum(outer, 1 - outer)))
        size = np.divide(*(_polynomial(side, depth - 1.6) for side in _TAIL))
        if (far := depth > 5).any():
            ratio = np.divide(*(_polynomial(side, depth[far] - 5) for side in _FAR_TAIL))
            size[far] = np.where(depth[far] < np.inf, ratio, np.inf)
        p[tails] = np.copysign(size, outer - 0.5)


def normal(words: Words, out: Floats, mean: Any, sd: Any) -> None:
    """R's rnorm: the quantile of a uniform made of 27 bits of one word and all of the next."""
    uniforms(words[1::2], out)
    out += words[::2] >> 5
    out *= 2.0**-27
    _normal_quantile(out)
    shift_and_scale(out, mean, sd)


def _bits_just_below(words: Words) -> NDArray[np.int64]:
    """Return the bits of the floats just below the uniforms.

    Doubling a uniform until it exceeds 1 only changes its exponent, so what remains above 1 is
    its mantissa. The step down makes a power of two leave 1, where its own mantissa says 0.
    """
    bits = uniforms(words).view(np.int64)
    bits -= 1
    return bits


def _exponential_lengths(words: Words) -> NDArray[np.uint8]:
    remainders = _bits_just_below(words)
    remainders &= _MANTISSA
    lengths = (remainders >= _THRESHOLDS[0]).view(np.uint8)
    lengths += lengths + 1
    # Comparisons settle 99% of the words; only the rest need a search.
    lengths += remainders >= _THRESHOLDS[1]
    rare = (remainders >= _THRESHOLDS[2]).nonzero()[0]
    lengths[rare] = 2 + _THRESHOLDS.searchsorted(remainders[rare], side="right")
    return lengths


def exponential(chain: tuple[Words, NDArray[Any]], out: Floats, rate: Any) -> None:
    """R's rexp, which is not an inversion."""
    words, boundaries = chain
    bits = _bits_just_below(words.take(boundaries[:-1]))
    out[...] = (bits & _MANTISSA) + 1
    out *= 2.0**-52
    longer = (out > _SUMS[0]).nonzero()[0]
    first, stop = boundaries.take(longer) + 1, boundaries[1:].take(longer)
    least = np.minimum(words.take(first), words.take(first + 1))
    going, step = (first + 2 < stop).nonzero()[0], 2
    while len(going):
        at = first[going] + step
        least[going] = np.minimum(least[going], words.take(at))
        going, step = going.compress(at + 1 < stop[going]), step + 1
    out[longer] = uniforms(least) * _SUMS[0]
    out += _OFFSETS.take(1022 - (bits >> 52))
    shift_and_scale(out, 0, 1 / rate)


# A normal value takes two words, an exponential one 1 or 3 to 17 (1.694 on average), any other one.
TAKES: dict[Variate, Callable[[Twister, int], Any]] = {
    normal: lambda twister, count: twister.take(2 * count),
    exponential: lambda twister, count: twister.take_chain(count, 1.694, _exponential_lengths),
}
