"""R's .Random.seed vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pydistatis._errors import InputError
from pydistatis.sampling._arguments import numbers, require
from pydistatis.sampling._twister import BLOCK, Twister

# The kind code's last four digits name the generator and the normal kind; the next, sample's.
TWISTER_WITH_INVERSION = 403
SAMPLE_KINDS = ("rounding", "rejection")


def sample_kind_of(code: int) -> int:
    """Return the position in SAMPLE_KINDS that a kind code holds."""
    return code // 10_000 % 10


def encode(code: int, twister: Twister) -> NDArray[np.int32]:
    """Return the 626 integers of .Random.seed."""
    key, position = twister.state()
    return np.append(np.array([code, position], np.int32), key.view(np.int32))


def decode(random_seed: Any) -> tuple[int, Twister]:
    """Return the kind code and the generator that .Random.seed describes."""
    name = "random_seed"
    values = numbers(name, random_seed)
    if values.shape != (BLOCK + 2,):
        raise InputError(
            f"{name} must be the 626 integers of R's .Random.seed under the default generator, "
            f"Mersenne-Twister; got {values.size:,} values."
        )
    # R shows the word 2^31 as NA.
    values[np.isnan(values)] = -(2**31)
    whole = (values == np.rint(values)) & (values >= -(2**31)) & (values < 2**31)
    require(name, values, whole, "signed 32-bit integers")
    code, position = int(values[0]), int(values[1])
    if code < 0 or code % 10_000 != TWISTER_WITH_INVERSION or sample_kind_of(code) > 1:
        raise InputError(
            f"{name} starts with the kind code {code}. Only Mersenne-Twister with normal.kind "
            "Inversion is supported: 10403, or 403 with sample.kind Rounding."
        )
    if not 1 <= position <= BLOCK:
        raise InputError(f"The second value of {name} must be from 1 to 624; got {position}.")
    key = values[2:].astype(np.int32).view(np.uint32)
    if key[0] < 2**31 and not key[1:].any():
        raise InputError(f"{name} holds a state of zeros, which would give only zeros.")
    return code, Twister(key, position)
