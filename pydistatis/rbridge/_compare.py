"""Comparing a fit with a result of R, stage by stage."""

import os
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, quote
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult
from pydistatis.rbridge import _causes
from pydistatis.rbridge._axes import facing, tied_axes, turned
from pydistatis.rbridge._comparison import Comparison
from pydistatis.rbridge._export import require_complete
from pydistatis.rbridge._stages import STAGES, RResult
from pydistatis.rvalues import read_r

Row = tuple[float, float, bool, str]
# Takes a fit and a method, and returns (items, axes, replicates).
Resample = Callable[[DistatisResult, str], Array]


def compare(fit: DistatisResult, result: object, *, tolerance: float | None = None) -> Comparison:
    """Compare a fit with a result that R has already made. This does not need R.

    Items and tables are matched by label, whole axes by sign, and axes with tied eigenvalues as
    subspaces.

    Parameters
    ----------
    fit : DistatisResult
    result : mapping, or the path of an .rds or .rda file that holds just that
        What DistatisR's ``distatis()`` or the project's ``distatis_reference()`` returned.
    tolerance : float, optional
        The largest difference that is ok, relative to each stage's largest value. By default
        1e-9, or 1e-6 under the "nuclear" normalisation, which DistatisR computes less exactly.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> report = pds.rbridge.compare(fit, {"compromise": fit.compromise * 6 / 5})
    >>> report.ok, report.cause[:47]
    (False, "R's values are Python's times n/(n-1) = 1.2: on")
    """
    if not isinstance(fit, DistatisResult):
        raise InputError(f"Expected a result of distatis(), not this {type(fit).__name__}.")
    require_complete(fit.tables)
    if isinstance(result, str | os.PathLike):
        objects = read_r(result)
        if len(objects) != 1:
            raise InputError(
                f"{os.fspath(result)!r} holds {len(objects)} objects. Pick R's result from "
                "read_r(path)."
            )
        (result,) = objects.values()
    theirs = RResult(result, fit)
    reference = "a result of DistatisR" if theirs.is_distatisr else "a result of r_reference"
    return report_on(fit, theirs, checked_tolerance(tolerance, fit), reference, [])


def checked_tolerance(tolerance: Any, fit: DistatisResult) -> float:
    """Return the user's tolerance, or the default for a fit."""
    if tolerance is None:
        return 1e-6 if fit.normalization == "nuclear" else 1e-9
    if not (isinstance(tolerance, Real) and 0 < float(tolerance) < 1):
        raise InputError(f"tolerance must be between 0 and 1; got {tolerance!r}.")
    return float(tolerance)


def failure(
    fit: DistatisResult, stage: str, cause: str, tolerance: float, reference: str
) -> Comparison:
    """Return the report of a comparison that could not begin."""
    table = _table({stage: (np.nan, np.nan, False, "")})
    return Comparison(table, cause, (), tolerance, reference, fit.tables.describe())


def report_on(
    fit: DistatisResult,
    theirs: RResult,
    tolerance: float,
    reference: str,
    notes: list[str],
    resample: Resample | None = None,
) -> Comparison:
    """Measure every stage that R has, and explain the first that differs."""
    if theirs.mismatch is not None:
        return failure(fit, "labels", theirs.mismatch, tolerance, reference)
    notes = notes + [
        f"R has the {role}s in another order; they were matched by label."
        for role in sorted(theirs.reordered)
    ]
    pairs = _Pairs(fit, theirs, tolerance, notes, resample)
    rows: dict[str, Row] = {}
    cause = None
    for name in theirs.stages:
        if (pair := pairs.get(name)) is None:
            continue
        was_ok = all(row[2] for row in rows.values())
        rows[name] = _measure(fit, name, *pair, tolerance)
        if was_ok and not rows[name][2]:
            cause = _causes.find_cause(fit, theirs, name, *pair, tolerance)
    if unchecked := [*theirs.unread, *(name for name in theirs.stages if name not in rows)]:
        notes.append(f"Not compared: {listing(unchecked, 20)}.")
    return Comparison(
        _table(rows), cause, tuple(notes), tolerance, reference, fit.tables.describe()
    )


def _table(rows: dict[str, Row]) -> pd.DataFrame:
    columns = ["difference", "relative", "ok", "where"]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="stage"), columns)


def _measure(fit: DistatisResult, name: str, ours: Array, theirs: Array, tolerance: float) -> Row:
    if ours.shape != theirs.shape:
        return np.inf, np.inf, False, f"the shape, {theirs.shape} against {ours.shape}"
    gaps = np.nan_to_num(np.abs(ours - theirs), nan=np.inf, posinf=np.inf)
    # Each table against its own size, so that one in large units cannot hide the others.
    by_table = STAGES[name].axes == "item item table"
    sizes = np.abs(ours).max(axis=(0, 1) if by_table else None)
    relative = gaps / np.where(sizes > 0, sizes, np.max(sizes) or 1)
    labels = {"item": fit.tables.items, "table": fit.tables.names}
    places = zip(STAGES[name].roles, np.unravel_index(relative.argmax(), gaps.shape), strict=True)
    where = [
        f"{role} {quote(labels[role][place]) if role in labels else place + 1}"
        for role, place in places
    ]
    worst = float(relative.max())
    return float(gaps.max()), worst, worst <= tolerance, ", ".join(where)


class _Pairs:
    """Python's and R's values of each stage, on the same axes."""

    def __init__(
        self,
        fit: DistatisResult,
        theirs: RResult,
        tolerance: float,
        notes: list[str],
        resample: Resample | None,
    ) -> None:
        self.fit, self.theirs, self.tolerance, self.resample = fit, theirs, tolerance, resample
        self.turn: Array | None = None
        self.left_out: set[str] = set()
        if (scores := theirs.stages.get("scores")) is None:
            return
        spectrum = fit.spectrum.to_numpy()
        count = min(scores.shape[1], fit.n_components)
        groups = tied_axes(spectrum, count, tolerance)
        if groups[-1].stop > fit.n_components:
            options = fit.normalization, fit.similarity, fit.groups
            self.fit = _causes.quiet_fit(fit.tables, groups[-1].stop, *options)
        self.turn = facing(self.fit.solution.scores, scores[:, :count], groups)
        if len(groups) < groups[-1].stop:
            notes.append("Axes with equal eigenvalues were compared as subspaces.")
            self.left_out |= {"contributions", "cos2"}
        if self.turn.shape[1] < fit.n_components:
            notes.append(
                f"The first {self.turn.shape[1]} of {fit.n_components} axes were compared."
            )
        if theirs.is_distatisr and scores.shape[1] > np.count_nonzero(spectrum > 0):
            notes.append(_causes.BEYOND_THE_RANK)
        if theirs.is_distatisr and spectrum[-1] < 0:
            notes.append(_causes.NEGATIVE_EIGENVALUES)
            self.left_out.add("cos2")
        # An item at the origin has no direction, and R's cos2 for it is noise.
        if not self.fit.inertia.all():
            self.left_out.add("cos2")

    def get(self, name: str) -> tuple[Array, Array] | None:
        stage, theirs, turn = STAGES[name], self.theirs.stages[name], self.turn
        is_on_map = stage.roles[:2] == ["item", "axis"]
        if name in self.left_out or (is_on_map and turn is None):
            return None
        if stage.of_fit is not None:
            ours = np.asarray(stage.of_fit(self.fit))
        elif self.resample is not None:
            ours = self.resample(self.fit, name.split()[0])
        else:
            return None
        if name == "table scores":
            values = self.fit.table_eigenvalues.to_numpy()
            turn = facing(ours, theirs, tied_axes(values, theirs.shape[1], self.tolerance))
        elif not is_on_map:
            return ours, theirs
        assert turn is not None
        is_signed = name not in ("contributions", "cos2")
        return turned(ours, turn if is_signed else turn**2), theirs[:, : turn.shape[1]]
