"""R's Mersenne Twister, as a stream of 32-bit words that can be read ahead."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis.sampling._chunks import Floats

Words = NDArray[np.uint32]

BLOCK = 624
# What R returns for a zero word: one unit in the last place below 0.5 / (2^32 - 1).
_IN_PLACE_OF_ZERO = 1.1641532185403984e-10


def seeded_key(seed: int) -> Words:
    """Return the state that set.seed makes: steps 52 to 675 of x -> 69069 x + 1."""
    steps = [seed := (69069 * seed + 1) % 2**32 for _ in range(51 + BLOCK)]
    return np.array(steps[-BLOCK:], np.uint32)


def uniforms(words: Words, out: Floats | None = None) -> Floats:
    """Turn words into R's uniforms, which are never 0 or 1."""
    if out is None:
        out = np.empty(words.shape)
    out[...] = words
    out *= 2.0**-32
    if words.size and words.min() == 0:
        out[words == 0] = _IN_PLACE_OF_ZERO
    return out


def _untemper(words: Words) -> Words:
    """Recover a block of state from its output (Matsumoto & Nishimura, 1998)."""
    key: NDArray[Any] = words ^ (words >> 18)
    key ^= (key << 15) & 0xEFC60000
    tempered = key
    for _ in range(4):
        key = tempered ^ ((key << 7) & 0x9D2C5680)
    return key ^ (key >> 11) ^ (key >> 22)


class Twister:
    """The words of MT19937 from a given state.

    Rejection methods learn only afterwards how many words they used, so they `peek` and then
    `skip`. Words are made in whole blocks, and the block last read from is kept: it is the state.
    """

    def __init__(self, key: Words, position: int) -> None:
        bits = np.random.MT19937(0)
        bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 0}}
        self._generator = np.random.Generator(bits)
        self._words = self._blocks(1)
        self._used = position

    def _blocks(self, count: int) -> Words:
        return self._generator.integers(2**32, size=count * BLOCK, dtype=np.uint32)

    def _block_start(self) -> int:
        return (self._used - 1) // BLOCK * BLOCK

    def peek(self, count: int) -> Words:
        """Return the next words without using them up. They must not be changed."""
        if (missing := self._used + count - len(self._words)) > 0:
            start = self._block_start()
            self._words = np.concatenate([self._words[start:], self._blocks(-(-missing // BLOCK))])
            self._used -= start
        return self._words[self._used : self._used + count]

    def skip(self, count: int) -> None:
        """Use up words that `peek` has shown."""
        self._used += count

    def take(self, count: int) -> Words:
        """Return the next words and use them up."""
        words = self.peek(count)
        self.skip(count)
        return words

    def state(self) -> tuple[Words, int]:
        """Return the key and the position, as R would hold them now."""
        start = self._block_start()
        return _untemper(self._words[start : start + BLOCK]), self._used - start
