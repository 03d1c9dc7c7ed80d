"""R's Mersenne Twister, as a stream of 32-bit words that can be read ahead."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydistatis._errors import InputError
from pydistatis.sampling._arguments import numbers, require
from pydistatis.sampling._chunks import Floats

Words = NDArray[np.uint32]

BLOCK = 624
# The kind code's last four digits name the generator and the normal kind; the next, sample's.
WITH_ROUNDING, REJECTION = 403, 10_000
# Below this many words, a loop is done before a sparse graph could be built.
_SHORT = 2000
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


def _follow(lengths: NDArray[Any]) -> NDArray[Any]:
    """Return 0, lengths[0] and so on: every position reached, up to len(lengths) itself."""
    end = len(lengths)
    if end < _SHORT:
        steps, reached = lengths.tolist(), [0]
        while reached[-1] < end:
            reached.append(reached[-1] + steps[reached[-1]])
        return np.array(reached if reached[-1] == end else reached[:-1])

    from scipy.sparse import csgraph, csr_array

    # Each position has one edge, to the next start, so a graph search walks the chain in C.
    nodes = end + int(lengths.max())
    first_edge = np.arange(nodes + 1, dtype=np.int32)
    targets = first_edge[:end] + lengths
    first_edge[end:] = end
    graph = csr_array((np.broadcast_to(1.0, end), targets, first_edge), shape=(nodes, nodes))
    path = csgraph.breadth_first_order(graph, 0, return_predecessors=False)
    return path if path[-1] == end else path[:-1]


class Twister:
    """The words of MT19937 from a given state.

    Rejection methods learn only afterwards how many words they used, so they `peek` and then
    `skip`. Words are made in whole blocks, and the block last read from is kept: it is the state.
    """

    def __init__(self, code: int, key: Words, position: int = BLOCK) -> None:
        self.code, self.rounding = code, code // REJECTION % 10 == 0
        bits = np.random.MT19937(0)
        bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 0}}
        self._generator = np.random.Generator(bits)
        self._words = self._blocks(1)
        self._used = position

    @classmethod
    def from_random_seed(cls, random_seed: ArrayLike) -> Self:
        """Return the generator that .Random.seed describes."""
        name, values = "random_seed", numbers("random_seed", random_seed)
        if values.shape != (BLOCK + 2,):
            raise InputError(
                f"{name} must be the 626 integers of R's .Random.seed under the default "
                f"generator, Mersenne-Twister; got {values.size:,} values."
            )
        # R shows the word 2^31 as NA.
        values[np.isnan(values)] = -(2**31)
        whole = (values == np.rint(values)) & (values >= -(2**31)) & (values < 2**31)
        require(name, values, whole, "signed 32-bit integers")
        code, position = int(values[0]), int(values[1])
        if code < 0 or code % REJECTION != WITH_ROUNDING or code // REJECTION % 10 > 1:
            raise InputError(
                f"{name} starts with the kind code {code}. Only Mersenne-Twister with "
                "normal.kind Inversion is supported: 10403, or 403 with sample.kind Rounding."
            )
        if not 1 <= position <= BLOCK:
            raise InputError(f"The second value of {name} must be from 1 to 624; got {position}.")
        key = values[2:].astype(np.int32).view(np.uint32)
        if key[0] < 2**31 and not key[1:].any():
            raise InputError(f"{name} holds a state of zeros, which would give only zeros.")
        return cls(code, key, position)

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

    def take_chain(
        self, count: int, mean_length: float, lengths: Callable[[Words], NDArray[Any]]
    ) -> tuple[Words, NDArray[Any]]:
        """Use up `count` draws of varying length; return their words and `count + 1` boundaries.

        `lengths` tells, for each position, how many words a draw that started there would take.
        """
        words = self.peek(int(count * mean_length + 8 * count**0.5) + 8)
        while len(boundaries := _follow(lengths(words))) <= count:
            words = self.peek(2 * len(words))
        self.skip(int(boundaries[count]))
        return words, boundaries[: count + 1].astype(np.intp)

    def random_seed(self) -> NDArray[np.int32]:
        """Return the kind code, the position and the key, as R would hold them now."""
        start = self._block_start()
        key = _untemper(self._words[start : start + BLOCK]).view(np.int32)
        return np.append(np.array([self.code, self._used - start], np.int32), key)
