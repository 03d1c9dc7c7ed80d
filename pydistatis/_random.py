"""What an `rng` argument may be, and the generator that it stands for."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.random import BitGenerator, Generator, SeedSequence
from numpy.typing import NDArray

from pydistatis._errors import InputError


@runtime_checkable
class RStream(Protocol):
    """An RRandom, recognised without loading the samplers for those who do not use one."""

    def runif(self, n: int) -> NDArray[np.float64]: ...
    def sample(self, x: int, size: int, replace: bool) -> NDArray[Any]: ...


Seed: TypeAlias = int | np.integer[Any] | Sequence[int] | SeedSequence
Rng: TypeAlias = Seed | BitGenerator | Generator | RStream | None


def generator(rng: Rng) -> Generator:
    """Return a NumPy generator. An R stream seeds one, for draws that R has no match for."""
    if rng is not None and hasattr(rng, "runif"):  # isinstance is slow on a protocol
        return np.random.default_rng((rng.runif(4) * 2**32).astype(np.uint32))
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be None, a seed of 0 or more, a Generator or an RRandom; got {rng!r:.60}."
        ) from None
