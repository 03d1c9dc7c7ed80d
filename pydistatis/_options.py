"""Checks of the options that many functions share."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from pydistatis._errors import InputError, listing

NORMALIZATIONS = ("mfa", "sumpca", "nuclear", "none")
SIMILARITIES = ("rv", "scalar")
BOOTSTRAPS = ("total", "compromise", "partial")
FIGURE_FORMATS = ("png", "pdf", "svg")


def one_of(name: str, value: object, allowed: Sequence[str]) -> str:
    """Return the allowed word that `value` spells, in any letter case."""
    if isinstance(value, str) and value.lower() in allowed:
        return value.lower()
    raise InputError(f"{name} must be one of {listing(allowed)}; got {value!r}.")


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """Return `value` as an int, if it is an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse a job that would need more memory than the machine has."""
    if n_bytes < 2**30:
        return
    import psutil

    installed = psutil.virtual_memory().total
    if n_bytes > installed:
        raise InputError(
            f"{what} needs about {n_bytes / 1e9:,.0f} GB of memory, "
            f"and this machine has {installed / 1e9:,.0f} GB."
        )
