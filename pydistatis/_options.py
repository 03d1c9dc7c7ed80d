"""Checks of the options that many functions share."""

from collections.abc import Sequence
from numbers import Real
from typing import Literal, TypeAlias, TypeVar, get_args

from pydistatis._errors import InputError, listing, on_command_line, option

Normalization: TypeAlias = Literal["mfa", "sumpca", "frobenius", "nuclear", "none"]
SimilarityName: TypeAlias = Literal["rv", "scalar"]
BootstrapMethod: TypeAlias = Literal["total", "compromise", "partial"]
FigureFormat: TypeAlias = Literal["png", "pdf", "svg"]

NORMALIZATIONS: tuple[Normalization, ...] = get_args(Normalization)
SIMILARITIES: tuple[SimilarityName, ...] = get_args(SimilarityName)
BOOTSTRAPS: tuple[BootstrapMethod, ...] = get_args(BootstrapMethod)
FIGURE_FORMATS: tuple[FigureFormat, ...] = get_args(FigureFormat)

# The levels of an R value. Both `rvalues` and the worker, which starts before it loads, need this.
MOST_R_NESTING = 100

Word = TypeVar("Word", bound=str)


def one_of(name: str, value: object, allowed: Sequence[Word]) -> Word:
    """Return the allowed word that `value` spells, in any letter case."""
    if isinstance(value, str) and value.lower() in allowed:
        return allowed[allowed.index(value.lower())]
    raise InputError(f"{_spelled(name)} must be one of {listing(allowed)}; got {value!r}.")


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Return `value` as an int, if it is a whole number (1e3 is one) of at least `least`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or value % 1 or value < least:  # type: ignore[operator]
        wanted = f"a whole number of at least {least}"
        raise InputError(f"{_spelled(name)} must be {wanted}; got {value!r}.")
    return int(value)  # type: ignore[call-overload]


def _spelled(name: str) -> str:
    return option(name) if on_command_line.get() and name.isidentifier() else name


def fraction(name: str, value: object) -> float:
    """Return `value`, if it is a number between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be between 0 and 1, such as 0.95; got {value!r}.")
    return float(value)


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
