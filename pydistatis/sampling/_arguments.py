"""Checks of the samplers' arguments."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydistatis._errors import InputError
from pydistatis.sampling._chunks import Floats, allocate

_RANGES: dict[str, Callable[[Floats], Any]] = {
    "a number": lambda x: ~np.isnan(x),
    "finite": np.isfinite,
    "finite and at least 0": lambda x: np.isfinite(x) & (x >= 0),
    "finite and above 0": lambda x: np.isfinite(x) & (x > 0),
    "above 0": lambda x: x > 1 / np.finfo(float).max,
}


def numbers(name: str, values: Any) -> Floats:
    """Return `values` as a new array of floats, with NaN for what is masked."""
    try:
        if np.asarray(values).dtype.kind not in "biufO" or values is None:
            raise TypeError
        # Not np.array, to which a Series of pandas 2.2 hands its own memory.
        floats = np.asarray(values, dtype=float).copy()
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be numeric; got {values!r:.60}.") from None
    if hasattr(values, "filled"):
        floats[np.ma.getmaskarray(values)] = np.nan
    return floats


def require(name: str, values: Floats, allowed: Any, described: str) -> None:
    """Name the first of `values` that is not `allowed`."""
    if not allowed.all():
        raise InputError(f"{name} must be {described}; got {values[~allowed][0]:.15g}.")


def within(name: str, values: Floats, allowed: str) -> None:
    """Refuse values outside one of the usual ranges."""
    require(name, values, _RANGES[allowed](values), allowed)


def number(name: str, value: Any) -> float:
    """Return one number, which may be infinite but not NaN."""
    array = numbers(name, value)
    if array.ndim or math.isnan(array):
        raise InputError(f"{name} must be one number; got {value!r:.60}.")
    return float(array)


def interval(name: str, ends: Any) -> tuple[float, float]:
    """Return the two ends of an interval of positive length."""
    array = numbers(name, ends)
    if array.shape != (2,) or not array[0] < array[1]:
        raise InputError(f"{name} must be (lower, upper) with lower below upper; got {ends!r:.60}.")
    return float(array[0]), float(array[1])


def weights_for(name: str, weights: ArrayLike, count: int) -> Floats:
    """Return one weight for each of `count` items."""
    array = numbers(name, weights)
    if array.shape != (count,):
        raise InputError(f"{name} must hold {count:,} weights, one per item; got {array.size:,}.")
    within(name, array, "finite and at least 0")
    with np.errstate(over="ignore"):
        total = array.sum()
    if not 0 < total < math.inf:
        raise InputError(f"{name} must have a finite sum above 0; got {total:g}.")
    return array


def recycled(name: str, value: ArrayLike, n: int, allowed: str) -> Any:
    """Return a checked parameter: one number, or a vector repeated to length `n` as R does."""
    values = numbers(name, value)
    if values.ndim > 1 or (values.size == 0 and n):
        raise InputError(f"{name} must be a number or a vector; got the shape {values.shape}.")
    within(name, values, allowed)
    if values.size == 1:
        return values.flat[0]
    return values[:n] if values.size >= n else np.resize(values, allocate(n).shape)


def items_of(name: str, values: Any) -> NDArray[Any]:
    """Return a sequence as a vector, without turning its numbers into text or splitting tuples."""
    if isinstance(values, list | tuple):
        numeric = all(isinstance(value, int | float | np.number | np.bool_) for value in values)
        if not numeric and not all(isinstance(value, str) for value in values):
            return np.fromiter(values, object, len(values))
    if (items := np.asanyarray(values)).ndim != 1:
        raise InputError(f"{name} must be a one-dimensional sequence; got {values!r:.60}.")
    return items
