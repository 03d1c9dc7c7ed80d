"""Equally likely indices from 0, as R's sample() draws them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis._threads import slices
from pydistatis.sampling._chunks import CHUNK, Floats, Integers, allocate
from pydistatis.sampling.r._twister import Twister, Words, uniforms

_LARGEST_INTEGER = 2**31 - 1
_REDRAW_ABOVE = 10**7


def attempt_shape(n: int) -> tuple[int, int]:
    """Return how many words one attempt at an index below `n` takes, and how many bits count."""
    bits = math.ceil(math.log2(n))
    return bits // 16 + 1, bits


def attempts(words: Words, width: int, bits: int, step: int) -> NDArray[Any]:
    """Join the top halves of `width` words into a candidate index, at every `step`-th word."""
    stop = len(words) - width + 1
    joined: NDArray[Any] = words[:stop:step] >> 16
    if width > 2:
        joined = joined.astype(np.uint64)
    for later in range(1, width):
        joined <<= 16
        joined |= words[later : stop + later : step] >> 16
    joined &= (1 << bits) - 1
    return joined


def _fractions(twister: Twister, n: int, count: int) -> Floats:
    """Return the numbers in (0, 1) that the Rounding kind multiplies by the population size."""
    if n <= _LARGEST_INTEGER:
        return uniforms(twister.take(count))
    words = twister.take(2 * count)
    return ((words[::2] >> 7) + uniforms(words[1::2])) / 2**25


def with_replacement(twister: Twister, n: int, size: int) -> Integers:
    """Draw `size` independent indices below `n`."""
    out = allocate(size, np.int64)
    if twister.rounding:
        for piece in slices(size, CHUNK):
            out[piece] = n * _fractions(twister, n, piece.stop - piece.start)
        return out
    left = out
    while len(left):
        width, bits = attempt_shape(n)
        tries = min(CHUNK, int(1.02 * len(left) * 2**bits / n) + 32)
        candidates = attempts(twister.peek(tries * width), width, bits, width)
        accepted = (candidates < n).nonzero()[0][: len(left)]
        left[: len(accepted)] = candidates.take(accepted)
        left = left[len(accepted) :]
        twister.skip(width * (tries if len(left) else int(accepted[-1]) + 1))
    return out


def _shrinking_by_rejection(twister: Twister, n: int, size: int) -> list[int]:
    """Draw indices below n, n - 1 and so on; at most `size`, while attempts keep their width."""
    width, bits = attempt_shape(n)
    stop = max(n - size, 2 ** (16 * width - 17) if width > 1 else 0)
    mask, picks, tries = (1 << bits) - 1, [], 0
    for candidate in attempts(twister.peek(width * (2 * size + 32)), width, bits, width).tolist():
        tries += 1
        if (pick := candidate & mask) < n:
            picks.append(pick)
            n -= 1
            if n == stop:
                break
            if n - 1 <= mask >> 1:
                mask >>= 1
    twister.skip(width * tries)
    return picks


def _shrinking_by_rounding(twister: Twister, n: int, size: int) -> list[int]:
    if n > _LARGEST_INTEGER:
        size = min(size, n - _LARGEST_INTEGER)
    return (np.arange(n, n - size, -1) * _fractions(twister, n, size)).astype(np.int64).tolist()


def without_replacement(twister: Twister, n: int, size: int) -> Integers:
    """Draw `size` different indices below `n`."""
    out = allocate(size, np.int64)
    if n > _REDRAW_ABOVE and size <= n / 2:
        seen: dict[int, None] = {}
        while missing := size - len(seen):
            seen |= dict.fromkeys(with_replacement(twister, n, missing).tolist())
        out[:] = list(seen)
        return out

    shrinking = _shrinking_by_rounding if twister.rounding else _shrinking_by_rejection
    # Single items move much faster through a memoryview than through an array.
    pool, drawn, done = np.arange(n).data, out.data, 0
    while done < size:
        for pick in shrinking(twister, n - done, min(size - done, CHUNK)):
            drawn[done] = pool[pick]
            done += 1
            pool[pick] = pool[n - done]
    return out
