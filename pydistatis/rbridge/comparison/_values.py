"""Comparing anything but a fit: other results, arrays, frames and nested lists."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._r_names import make_names
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult, ProjectedTables, ScalingResult
from pydistatis.inference import BootstrapResult, GroupScores
from pydistatis.rbridge._export import in_r_shape, is_result
from pydistatis.rbridge._labelled import Labelled, by, labelled, unstacked
from pydistatis.rbridge.comparison._axes import Axes, own_ties, tied_axes
from pydistatis.rbridge.comparison._comparison import Ledger
from pydistatis.rbridge.comparison._fits import compare_fit
from pydistatis.rbridge.comparison._labels import lined_up, matching_order
from pydistatis.rbridge.comparison._reading import like
from pydistatis.rbridge.comparison._rule import MismatchError, Rule
from pydistatis.rvalues import MOST_NESTING, RObject
from pydistatis.sampling import RRandom

# What mmds and cmdscale return besides their results.
_BOOKKEEPING = ("M", "x", "ac", "GOF")


def compare_values(ledger: Ledger, python: Any, r: Any, name: str = "", depth: int = 0) -> None:
    """Enter a value, or each of its parts, in the ledger."""
    if depth > MOST_NESTING:
        raise InputError(f"The values are nested more than {MOST_NESTING} levels deep.")
    python, r = (x.random_seed if isinstance(x, RRandom) else x for x in (python, r))
    r = in_r_shape(r)
    try:
        if isinstance(python, RObject) and isinstance(r, RObject):
            ledger.notes.append(f"{name!r} is R code, and was not compared.")
        elif isinstance(python, DistatisResult):
            compare_fit(ledger, python, r, name and f"{name}$")
        elif is_result(python):
            _compare_result(ledger, python, r, name, depth)
        elif (parts := _paired_parts(python, r, ledger)) is None:
            _compare_arrays(ledger, python, r, name)
        elif not parts:
            _compare_arrays(ledger, [], [], name)
        else:
            for key, (ours, theirs) in parts.items():
                compare_values(ledger, ours, theirs, _path(name, key), depth + 1)
    except MismatchError as mismatch:
        ledger.fail(name or mismatch.about, str(mismatch))


def _path(name: str, key: object) -> str:
    return f"{name}[{key}]" if isinstance(key, int) else f"{name}${key}" if name else str(key)


def _compare_result(ledger: Ledger, result: Any, r: Any, name: str, depth: int) -> None:
    """R may hold only some parts of one of our results, or one part bare."""
    ours, ties = in_r_shape(result), {}
    if isinstance(result, BootstrapResult):
        groups = tied_axes(result.fit.spectrum.to_numpy(), ledger.rule.tolerance)
        return _compare_arrays(ledger, ours, r, name or "replicates", groups)
    if isinstance(ours, Labelled):
        return _compare_arrays(ledger, ours, r, name or "tables")
    if isinstance(result, ProjectedTables) and isinstance(ours, pd.DataFrame):
        ours, r = _projected_tables(result, r)
        groups = tied_axes(result.fit.table_eigenvalues.to_numpy(), ledger.rule.tolerance)
        ties = {"table_scores": groups}
    if isinstance(result, GroupScores):
        # The groups' weighted mean is the map, whose sums of squares are its eigenvalues.
        scores = np.nan_to_num(ours["groupFS"].values) @ result.weights.to_numpy()
        ties = {"groupFS": tied_axes((scores**2).sum(axis=0), ledger.rule.tolerance)}
    if isinstance(result, ScalingResult):
        # cmdscale's eigenvalues are sums of squares, where ours are variances.
        sums = by(result.eigenvalues * len(result.scores), "component", None)
        ours = ours | {"points": ours["FactorScores"], "eig": sums}
        groups = tied_axes(result.eigenvalues.to_numpy(), ledger.rule.tolerance)
        ties = dict.fromkeys(["FactorScores", "points", "Contributions"], groups)
    if not isinstance(r, Mapping):
        r = {_closest_part(ours, r, ledger.rule): r}
    for key, theirs in r.items():
        path, is_field = _path(name, key), isinstance(key, str) and hasattr(result, key)
        if isinstance(result, ScalingResult) and key in _BOOKKEEPING:
            ledger.notes.append(f"R's {key!r} has no counterpart, and was not compared.")
        elif key in ours and isinstance(ours[key], Labelled):
            _compare_arrays(ledger, ours[key], theirs, path, ties.get(key))
        elif key in ours or is_field:
            part = ours[key] if key in ours else getattr(result, key)
            compare_values(ledger, part, theirs, path, depth + 1)
        else:
            ledger.fail(path, f"Python's result has no {key!r}, only {listing(ours, 20)}.")
    return None


def _projected_tables(result: ProjectedTables, r: Any) -> tuple[dict[str, Any], Any]:
    """DistatisR returns the active and the new tables in one frame, with columns ID and Type."""
    new = result.table_scores
    ours = {
        "table_scores": by(new, "table axis", new.index, None),
        "partial_scores": result.partial_scores,
        "rv": result.rv,
        "rv_with_compromise": result.rv_with_compromise,
    }
    if not (isinstance(r, pd.DataFrame) and {"ID", "Type"} <= set(r.columns)):
        return ours, r
    scores = pd.concat([result.fit.table_scores, new]) if (r["Type"] == "Active").any() else new
    ours["table_scores"] = by(scores, "table axis", scores.index, None)
    # R makes up an ID for a table without a name, so their order is what counts.
    return ours, {"table_scores": r.drop(columns=["ID", "Type"]).to_numpy()}


def _closest_part(parts: Mapping[str, Any], r: Any, rule: Rule) -> str:
    def distance(key: str) -> float:
        trial = Ledger(rule)
        compare_values(trial, parts[key], r)
        worst = np.max([gap.relative for _, gap in trial.rows])
        return 0 if trial.ok else np.inf if np.isnan(worst) else min(worst, 1e300)

    return min(parts, key=distance)


def _paired_parts(python: Any, r: Any, ledger: Ledger) -> dict[Any, tuple[Any, Any]] | None:
    """Pair the entries of two lists. None if both sides are plain arrays."""
    if not (_is_list(python) or _is_list(r) or _has_text_and_numbers(python)):
        return None
    is_table = isinstance(python, pd.DataFrame | np.ndarray) and np.ndim(python) > 1
    if is_table and isinstance(r, Mapping) and len(r) != np.shape(python)[1]:
        return None
    ours, theirs = _entries(python), _entries(r)
    own, other = pd.Index(list(ours), dtype=object), pd.Index(list(theirs), dtype=object)
    are_named = all(any(isinstance(key, str) for key in keys) for keys in (own, other))
    if len(own) != len(other):
        shared = set(make_names(map(str, own))) & set(make_names(map(str, other)))
        keys = [*own, *other] if are_named else []
        alone = [key for key in keys if make_names([str(key)])[0] not in shared]
        raise MismatchError(
            f"R has {len(other)} entries and Python has {len(own)}."
            + f" On one side only: {listing(alone)}." * bool(alone)
        )
    by_name = are_named and ledger.rule.match == "label"
    order = matching_order("entries", own, other, ledger.notes) if by_name else None
    keys = list(other if order is None else other[order])
    return {key: (ours[key], theirs[their]) for key, their in zip(own, keys, strict=True)}


def _is_list(value: Any) -> bool:
    """Say whether a value has parts that do not simply stack into one array."""
    if isinstance(value, pd.Series | np.ndarray) and value.dtype == object and value.ndim == 1:
        return not all(map(pd.api.types.is_scalar, value))
    if not isinstance(value, list | tuple):
        return isinstance(value, Mapping)
    try:
        is_ragged = np.asarray(value).dtype == object and not all(
            map(pd.api.types.is_scalar, value)
        )
    except ValueError:
        return True
    is_mixed = len({isinstance(x, str) for x in value if x is not None}) > 1
    return is_ragged or is_mixed or any(map(_has_labels_or_layers, value))


def _has_labels_or_layers(value: Any) -> bool:
    return hasattr(value, "axes") or is_result(value) or getattr(value, "ndim", 0) > 2


def _has_text_and_numbers(value: Any) -> bool:
    if not isinstance(value, pd.DataFrame):
        return False
    return len(set(map(pd.api.types.is_numeric_dtype, value.dtypes))) > 1


def _entries(value: Any) -> dict[Any, Any]:
    if isinstance(value, Mapping | pd.Series | pd.DataFrame):
        pairs = list(value.items())
        is_unique = len(dict(pairs)) == len(pairs)
        return dict(pairs) if is_unique else dict(enumerate(entry for _, entry in pairs))
    if np.isscalar(value) or value is None or isinstance(value, Labelled):
        raise MismatchError("One side is a list, and the other is not.")
    return dict(enumerate(value))


def _compare_arrays(
    ledger: Ledger, python: Any, r: Any, name: str, ties: list[slice] | None = None
) -> None:
    if python is None or r is None:
        python, r = ([] if x is None else x for x in (python, r))
    if isinstance(r, Mapping):
        raise MismatchError(f"R's side is a list of {listing(r)}. Pass the entry to compare.")
    rule, attempts, mismatch = ledger.rule, [], None
    for ours, theirs in _layouts(python, r, rule):
        notes: list[str] = []
        try:
            pair = _paired(ours, theirs, rule, ties, notes)
            attempts.append((rule.measure(*pair).relative, pair, notes))
        except MismatchError as error:
            mismatch = mismatch or error
    if not attempts:
        raise mismatch or AssertionError
    _, pair, notes = min(attempts, key=lambda attempt: attempt[0])
    ledger.notes += notes
    is_percent = name.endswith("percentage") and rule.decimals is None
    ledger.add(name or "values", *pair, rule=replace(rule, decimals=2) if is_percent else rule)


def _layouts(python: Any, r: Any, rule: Rule) -> list[tuple[Labelled, Labelled]]:
    """Return the ways to lay two arrays side by side: Python counts tables first, and R last."""
    is_stacked = isinstance(python, pd.DataFrame) and python.index.nlevels == 2
    r_is_cube = (r.values if isinstance(r, Labelled) else np.asarray(r)).ndim == 3
    ours = unstacked(python) if is_stacked and r_is_cube else labelled(python)
    is_one_axis = re.fullmatch(r"dim\d+", str(getattr(python, "name", ""))) or rule.axes
    if ours.roles == ("entry",) and is_one_axis:
        ours = by(ours.values[:, None], "row axis", ours.labels[0], None)
    theirs = like(_with_axes(ours, rule), r)
    layouts = [(ours, theirs)]
    if ours.values.ndim == theirs.values.ndim == 3 and not is_stacked and "row" in ours.roles:
        layouts += [(ours.first_to_last(), theirs), (ours.first_to_last(), theirs.first_to_last())]
    elif ours.values.ndim == theirs.values.ndim == 3 and isinstance(r, np.ndarray):
        layouts += [(ours, theirs.first_to_last())]
    return [(_with_axes(own, rule), other) for own, other in layouts]


def _with_axes(ours: Labelled, rule: Rule) -> Labelled:
    """Mark the columns as axes if they are said to be, or are called dim1, dim2 and so on."""
    if ours.roles[0] not in ("row", "entry") or not ours.is_numeric or not ours.values.size:
        return ours
    labels = ours.labels[min(1, len(ours.labels) - 1)]
    are_dims = labels is not None and all(re.fullmatch(r"dim\d+", str(x)) for x in labels)
    if ours.roles == ("entry",):
        return replace(ours, roles=("component",)) if are_dims else ours
    return replace(ours, roles=("row", "axis", *ours.roles[2:])) if are_dims or rule.axes else ours


def _paired(
    ours: Labelled, theirs: Labelled, rule: Rule, ties: list[slice] | None, notes: list[str]
) -> tuple[Labelled, Array]:
    values = lined_up(ours, theirs, rule, notes)
    along = next((k for k, role in enumerate(ours.roles) if role in ("axis", "component")), None)
    if along is None:
        return ours, values
    n_ours, n_theirs = ours.values.shape[along], values.shape[along]
    if not theirs.is_numeric or not values.size:
        raise MismatchError("R's side holds no axes: it is empty, or has text among its numbers.")
    if n_ours != n_theirs and rule.axes is False:
        raise MismatchError(f"R has {n_theirs} axes, and Python has {n_ours}.")
    own, other = ours.labels[along], theirs.labels[along]
    if rule.match == "label" and own is not None and other is not None and set(own) == set(other):
        values = values.take(other.get_indexer(own), along)
    if along == 0:
        count = min(n_ours, n_theirs)
        ours, values = ours.with_values(ours.values[:count]), values[:count]
    else:
        ours, values = Axes(ties or own_ties(ours, rule), rule, notes).paired(ours, values)
    if (count := values.shape[along]) < max(n_ours, n_theirs):
        notes.append(f"R has {n_theirs} axes and Python {n_ours}; the first {count} were compared.")
    return ours, values
