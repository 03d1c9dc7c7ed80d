"""The stages of DISTATIS as arrays, from a fit and from a result of R, in the same order."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult


class Stage(NamedTuple):
    """What a stage's axes count, in R's order; where each R result has it; and how a fit does."""

    axes: str
    base: str | None
    distatisr: str | None
    of_fit: Callable[[DistatisResult], Any] | None = None

    @property
    def roles(self) -> list[str]:
        return self.axes.split()


def _tables_last(stack: Array) -> Array:
    return np.moveaxis(stack, 0, 2)


STAGES = {
    "distances": Stage(
        "item item table", "distances", "distances", lambda fit: _tables_last(fit.tables.to_cube())
    ),
    "centring": Stage(
        "item item table", "centred", None, lambda fit: _tables_last(fit.tables.cross_products())
    ),
    "normalising": Stage(
        "item item table",
        "normalised",
        "res4Splus$SCP",
        lambda fit: _tables_last(fit.tables.cross_products(fit.normalization)),
    ),
    "rv": Stage("table table", "rv", "res4Cmat$C", lambda fit: fit.rv),
    "table eigenvalues": Stage(
        "axis", "table_eigenvalues", "res4Cmat$eigValues", lambda fit: fit.table_eigenvalues
    ),
    "table scores": Stage("table axis", "table_scores", "res4Cmat$G", lambda fit: fit.table_scores),
    "weights": Stage("table", "weights", "res4Cmat$alpha", lambda fit: fit.weights),
    "compromise": Stage("item item", "compromise", "res4Splus$Splus", lambda fit: fit.compromise),
    "eigenvalues": Stage("axis", "eigenvalues", "res4Splus$eigValues", lambda fit: fit.spectrum),
    "scores": Stage("item axis", "scores", "res4Splus$F", lambda fit: fit.scores),
    "contributions": Stage("item axis", None, "res4Splus$ctr", lambda fit: fit.contributions),
    "cos2": Stage("item axis", None, "res4Splus$cos2", lambda fit: fit.cos2),
    "partial scores": Stage(
        "item axis table",
        "partial_scores",
        "res4Splus$PartialF",
        lambda fit: _tables_last(fit.solution.partial_scores),
    ),
    "partial bootstrap": Stage("item axis replicate", "partial_bootstrap", "partial_bootstrap"),
    "compromise bootstrap": Stage(
        "item axis replicate", "compromise_bootstrap", "compromise_bootstrap"
    ),
}


class RResult:
    """A result of R, with its items and tables put in the order of a fit's.

    Attributes
    ----------
    stages : dict of arrays
    params : mapping
        The options that DistatisR recorded.
    reordered : set of str
        The roles (item, table) that R has in another order.
    crossed : bool
        Whether a matrix of R has its columns in another order than its rows.
    unread : dict
        The entries that are no stage.
    mismatch : str or None
        Why the two cannot be laid side by side.
    """

    def __init__(self, result: Any, fit: DistatisResult) -> None:
        if not isinstance(result, Mapping) or not {"res4Splus", "compromise"} & set(result):
            raise InputError(
                "Expected what DistatisR's distatis() or distatis_reference() returned, "
                f"not this {type(result).__name__}."
            )
        self.is_distatisr = "res4Splus" in result
        self.params = result.get("params", {})
        self.reordered: set[str] = set()
        self.crossed = False
        self.mismatch: str | None = None
        self.stages: dict[str, Array] = {}
        self._own = {"item": fit.tables.items, "table": fit.tables.names}
        self.unread = dict(_entries(result))
        for name, stage in STAGES.items():
            spellings = {stage.base, stage.distatisr, (stage.distatisr or "").rpartition("$")[2]}
            paths = [path for path in self.unread if path in spellings]
            if len(paths) > 1:
                raise InputError(f"R's result has the {name} twice: {listing(paths)}.")
            if paths and self.mismatch is None:
                self.stages[name] = self._aligned(name, self.unread.pop(paths[0]))
        if not self.stages:
            raise InputError("R's result holds none of the stages of DISTATIS.")

    def _aligned(self, name: str, found: Any) -> Array:
        roles = STAGES[name].roles
        values = np.atleast_1d(found)
        if values.ndim != len(roles) or values.dtype.kind not in "fiuc":
            raise InputError(f"R's {name} should be numbers by {' x '.join(roles)}.")
        labels = _labels(found, values.ndim)
        if roles[:2] == ["item", "item"] and labels[0] is not None and labels[1] is not None:
            self.crossed |= labels[0] != labels[1] and set(labels[0]) == set(labels[1])
            # R computes by position, so the columns are the rows whatever they are called.
            labels[1] = labels[0]
        for axis, role in enumerate(roles):
            if role in self._own:
                order = self._order(role, labels[axis], values.shape[axis])
                values = values if order is None else values.take(order, axis)
        return values

    def _order(self, role: str, labels: list[str] | None, count: int) -> Array | None:
        own = [str(label) for label in self._own[role]]
        if count != len(own):
            self.mismatch = f"R has {count} {role}s and Python has {len(own)}."
        elif labels is None or labels == own:
            pass
        elif set(labels) == set(own) and len(set(own)) == count:
            self.reordered.add(role)
            return pd.Index(labels).get_indexer(own)
        elif not isinstance(self._own[role], pd.RangeIndex):
            self.mismatch = (
                f"The {role}s have other labels: R has {listing(labels)}, "
                f"and Python has {listing(own)}."
            )
        return None


def _entries(result: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in result.items():
        if value is None or name in ("params", "compact"):
            continue
        if isinstance(value, Mapping):
            yield from _entries(value, f"{prefix}{name}$")
        else:
            yield f"{prefix}{name}", value


def _labels(value: Any, ndim: int) -> list[Any]:
    if isinstance(value, pd.DataFrame | pd.Series):
        axes = value.axes
    else:
        axes = [value.indexes.get(dim) for dim in getattr(value, "dims", ())] or [None] * ndim
    return [
        None if axis is None or isinstance(axis, pd.RangeIndex) else list(map(str, axis))
        for axis in axes
    ]
