"""The `RRandom` generator."""

import numpy as np

from pydistatis.sampling._chunks import Floats, Integers, allocate, in_turn
from pydistatis.sampling._r_indices import with_replacement, without_replacement
from pydistatis.sampling._twister import BLOCK, Twister, seeded_key, uniforms


class RRandom:
    """R's random numbers, draw for draw."""

    def __init__(self, seed: int) -> None:
        self._twister = Twister(seeded_key(seed), BLOCK)

    def runif(self, n: int) -> Floats:
        """Draw uniforms."""
        return in_turn(allocate(n), self._twister.take, uniforms)

    def sample(self, x: int, size: int | None = None, replace: bool = False) -> Integers:
        """Draw from 1 to x."""
        draw = with_replacement if replace else without_replacement
        drawn = draw(self._twister, x, x if size is None else size, False)
        return np.add(drawn, 1, out=drawn)
