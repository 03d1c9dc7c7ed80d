"""Inverting a rising function to the last bit."""

from collections.abc import Callable

import numpy as np

from pydistatis.sampling._chunks import Floats, Integers


def _ordinal(bits: Integers) -> Integers:
    """Map floats' bits to integers in the same order, or back."""
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)


def least_reaching(
    function: Callable[[Floats], Floats], targets: Floats, lower: float, upper: float
) -> Floats:
    """Return the least floats from `lower` on where `function` reaches `targets`, else `upper`.

    It halves the count of floats in the bracket, so 64 steps do on any scale, across any jumps.
    """
    first, last = _ordinal(np.array([lower, upper], float).view(np.int64))
    low, high = np.full(len(targets), first), np.full(len(targets), last)
    while (open_ := low < high).any():
        # The mean of the two, rounded down, without the overflow of their sum.
        middle = (low & high) + ((low ^ high) >> 1)
        # Far outside their range, formulas give NaN; treat those points as past the answer.
        values = function(_ordinal(middle).view(float))
        short = np.where(np.isnan(values), middle < 0, values < targets) & open_
        low, high = np.where(short, middle + 1, low), np.where(short, high, middle)
    return _ordinal(high).view(float)
