"""When two arrays count as the same."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pydistatis._errors import InputError
from pydistatis._options import one_of, whole_number
from pydistatis.rbridge._labelled import Labelled

Match: TypeAlias = Literal["label", "position"]


class MismatchError(Exception):
    """Two values cannot be laid side by side. The message is the cause."""

    def __init__(self, cause: str, about: Literal["labels", "shape"] = "shape") -> None:
        super().__init__(cause)
        self.about = about


class Gap(NamedTuple):
    """How far two arrays are apart: a row of a comparison's table."""

    difference: float
    relative: float
    ok: bool
    where: str


@dataclass(frozen=True)
class Rule:
    """The options of `compare`."""

    tolerance: float = 1e-9
    match: Match = "label"
    decimals: int | None = None
    axes: bool | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.tolerance, Real) and 0 < self.tolerance < 1):
            raise InputError(f"tolerance must be between 0 and 1; got {self.tolerance!r}.")
        object.__setattr__(self, "match", one_of("match", self.match, ("label", "position")))
        if self.decimals is not None:
            whole_number("decimals", self.decimals, least=0)
        if not (self.axes is None or isinstance(self.axes, bool)):
            raise InputError(f"axes must be True, False or None; got {self.axes!r}.")

    @property
    def rounding(self) -> float:
        """How far rounding may have moved R's values."""
        return 0.0 if self.decimals is None else 0.5 * 10.0**-self.decimals

    def is_close(self, ours: Any, theirs: NDArray[Any]) -> bool:
        """The looser test by which a cause is tried."""
        allowed = max(self.tolerance, 1e-6) * np.abs(theirs).max() + self.rounding
        return bool(np.abs(ours - theirs).max() <= allowed)

    def measure(self, ours: Labelled, theirs: NDArray[Any]) -> Gap:
        """Find the worst cell of two arrays of one shape."""
        values = ours.values
        if not values.size:
            return Gap(0.0, 0.0, True, "")
        if not (ours.is_numeric and theirs.dtype != object):
            gaps = relative = excess = np.where(_as_text(values) == _as_text(theirs), 0, np.inf)
        else:
            is_same = (values == theirs) | (np.isnan(values) & np.isnan(theirs))
            with np.errstate(invalid="ignore", over="ignore"):
                gaps = np.where(is_same, 0, np.abs(values * 1.0 - theirs))
            gaps = np.nan_to_num(gaps, nan=np.inf, posinf=np.inf)
            sizes = _sizes(ours)
            relative = excess = (gaps - self.rounding).clip(0) / sizes
            if values.dtype.kind in "biu" and theirs.dtype.kind in "biu":
                excess = np.where(is_same, 0, np.inf)
        worst = np.unravel_index(excess.argmax(), gaps.shape)
        ok = bool(excess.max() <= self.tolerance)
        return Gap(float(gaps.max()), float(relative.max()), ok, ours.where(tuple(map(int, worst))))


def _sizes(ours: Labelled) -> NDArray[Any]:
    """Size each table or variable on its own, so that one in large units cannot hide the others."""
    sizes = np.nan_to_num(np.abs(ours.values * 1.0), posinf=0)
    largest = sizes.max() or 1.0
    if ours.roles not in (("item", "item", "table"), ("row", "column")):
        return np.asarray(largest)
    own = sizes.max(axis=tuple(range(sizes.ndim - 1)))
    # A column of round-off has no size of its own.
    return np.where(own > (1e-12 * largest if sizes.ndim == 2 else 0), own, largest)


def _as_text(values: NDArray[Any]) -> NDArray[Any]:
    """Spell values as R would, so that the level "2" of a factor equals the number 2."""

    def spell(value: Any) -> str | None:
        if value is None or value != value:
            return None
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    return np.frompyfunc(spell, 1, 1)(values)
