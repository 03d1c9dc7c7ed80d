"""Tables and results in DistatisR's own structures."""

import dataclasses
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array, descending_eigh
from pydistatis.fit import (
    DistatisResult,
    ProjectedItems,
    ProjectedTables,
    ScalingResult,
)
from pydistatis.inference import BootstrapResult, GroupRegions, GroupScores
from pydistatis.rbridge._labelled import Labelled, by, unstacked
from pydistatis.rvalues import NULL, Node, RList, RObject, text, to_tree
from pydistatis.sampling import RRandom
from pydistatis.tables import Tables


def adapt(value: Any) -> Any:
    """Return tables and results as `to_tree` takes them; leave anything else."""
    shaped = in_r_shape(value)
    if not isinstance(shaped, Labelled):
        return shaped
    node = to_tree(np.asarray(shaped.values, dtype=float))
    labels = [NULL if axis is None else text(map(str, axis)) for axis in shaped.labels]
    named = {"names": labels[0]} if len(labels) == 1 else {"dimnames": Node("list", labels)}
    return Node(node.type, node.values, node.attributes | named)


def in_r_shape(value: Any) -> Any:
    """Return a result as DistatisR has it, or else as a list of what it shows."""
    match value:
        case Tables():
            require_complete(value)
            cube = np.moveaxis(value.to_cube(), 0, 2)
            return by(cube, "item item table", value.items, value.items, value.names)
        case DistatisResult():
            return _fit(value)
        case BootstrapResult():
            cube = np.moveaxis(value.scores, 0, 2)
            return by(cube, "item axis replicate", value.fit.tables.items, _factors(cube), None)
        case GroupScores() | GroupRegions():
            scores = _partial(value.partial_scores, "item axis group")
            weights = by(value.weights, "group", value.weights.index)
            return _classed(["F_alpha_k"], {"groupFS": scores, "groupAlpha": weights})
        case ScalingResult():
            return _scaling(value)
        case ProjectedItems():
            scores = by(value.scores, "item axis", value.scores.index, _factors(value.scores))
            return {"F": scores, "PartialF": _partial(value.partial_scores, "item axis table")}
        case ProjectedTables():
            return _projected_tables(value)
        case RRandom():
            return Node("integer", value.random_seed)
    return _public_parts(value) if is_result(value) else value


def is_result(value: object) -> bool:
    """Say whether a value is one of this package's results."""
    is_record = dataclasses.is_dataclass(value) or hasattr(type(value), "_fields")
    is_ours = type(value).__module__.startswith("pydistatis.")
    return is_ours and is_record and not isinstance(value, Labelled | Node | RObject)


def require_complete(tables: Tables) -> None:
    """Refuse tables with missing values."""
    if tables.missing is not None:
        raise InputError(
            "R cannot fit incomplete data, and these tables have missing values. "
            "Keep only the complete tables or items to work on them in R."
        )


def distatisr_options(fit: DistatisResult) -> dict[str, Any]:
    """Return the arguments with which DistatisR makes the same fit."""
    return {
        "double_centering": bool(fit.tables.options.get("center", True)),
        "Norm": fit.normalization.upper(),
        "Distance": fit.tables.kind != "covariances",
        "RV": fit.similarity == "rv",
    }


def _public_parts(result: Any) -> dict[str, Any]:
    kind = type(result)
    names = [*getattr(kind, "_fields", ()), *getattr(kind, "__dataclass_fields__", ())]
    names += [name for name in dir(kind) if isinstance(getattr(kind, name), property)]
    parts = {}
    for name in names:
        # Some parts do not exist for every kind of data.
        with suppress(InputError):
            if not name.startswith("_") and name != "fit":
                parts[name] = getattr(result, name)
    return parts


def _classed(classes: list[str], entries: dict[str, Any]) -> RList:
    return RList(list(entries.values()), list(entries), {"class": text(classes)})


def _factors(scores: Array | pd.DataFrame, word: str = "Factor ") -> list[str]:
    return [f"{word}{axis + 1}" for axis in range(scores.shape[1])]


def _partial(scores: pd.DataFrame, roles: str) -> Labelled:
    return unstacked(scores.set_axis(_factors(scores), axis=1), roles)


def _scaling(result: ScalingResult) -> dict[str, Labelled]:
    items, dims = result.scores.index, _factors(result.scores, "dim ")
    return {
        "FactorScores": by(result.scores, "item axis", items, dims),
        "eigenvalues": by(result.eigenvalues, "component", dims),
        "Contributions": by(result.contributions, "item component", items, dims),
        "percentage": by((100 * result.explained).round(2), "component", dims),
    }


def _projected_tables(result: ProjectedTables) -> pd.DataFrame | dict[str, Any]:
    if result.fit.tables.missing is not None:
        return _public_parts(result)
    parts = {"Active": result.fit.table_scores, "Supplementary": result.table_scores}
    scores = pd.concat(parts)
    kinds, names = (scores.index.get_level_values(level) for level in (0, 1))
    frame = pd.DataFrame(scores.to_numpy(), columns=_factors(scores, "dim."))
    return frame.assign(ID=names.astype(str), Type=kinds)


def _fit(fit: DistatisResult) -> RList:
    require_complete(fit.tables)
    parts = {
        "res4Cmat": _classed(["Cmat", "list"], _between_tables(fit)),
        "res4Splus": _classed(["Splus", "list"], _between_items(fit)),
        "compact": False,
        "params": distatisr_options(fit),
    }
    return _classed(["DistatisR", "list"], parts)


def _all_vectors(kept: Array, matrix: Array) -> Array:
    """Return all of a matrix's eigenvectors, starting with those that the fit has."""
    others = np.linalg.qr(kept, mode="complete")[0][:, kept.shape[1] :]
    return np.hstack([kept, others @ descending_eigh(others.T @ matrix @ others)[1]])


def _between_tables(fit: DistatisResult) -> dict[str, Any]:
    names, count, dims = fit.tables.names, fit.tables.n_tables, _factors(fit.rv, "dim ")
    values, scores = fit.table_eigenvalues.to_numpy(), fit.table_scores.to_numpy()
    vectors = _all_vectors(scores / np.sqrt(values[: scores.shape[1]]), fit.rv.to_numpy())

    def on_all_axes(found: Array | pd.DataFrame) -> Labelled:
        return by(np.pad(found, [(0, 0), (0, count - found.shape[1])]), "table axis", names, dims)

    return {
        "C": by(fit.rv, "table table", names, names),
        "eigVector": on_all_axes(vectors),
        "eigValues": by(values, "component", dims),
        "tau": by((100 * values / values.sum()).round(), "component", dims),
        "G": on_all_axes(scores),
        "ctr": on_all_axes(vectors**2),
        "cos2": on_all_axes(fit.table_cos2),
        "d2": by(np.diagonal(fit.rv), "table", names),
        "alpha": by(fit.weights, "table", names),
        "compact": False,
    }


def _between_items(fit: DistatisResult) -> dict[str, Any]:
    items, names = fit.tables.items, fit.tables.names
    values = fit.spectrum.to_numpy()
    positive = np.maximum(values, 0)
    kept = (fit.scores / np.sqrt(fit.eigenvalues)).to_numpy()
    products = np.moveaxis(fit.tables.cross_products(fit.normalization), 0, 2)

    def on_kept_axes(found: pd.DataFrame) -> Labelled:
        return by(found, "item axis", items, _factors(found))

    return {
        "SCP": by(products, "item item table", items, items, names),
        "eigValues": values,
        "eigVectors": _all_vectors(kept, fit.compromise.to_numpy()),
        "tau": (100 * positive / positive.sum()).round(),
        "F": on_kept_axes(fit.scores),
        "ctr": on_kept_axes(fit.contributions),
        "cos2": on_kept_axes(fit.cos2),
        "d2": by(fit.inertia, "item", items),
        "PartialF": _partial(fit.partial_scores, "item axis table"),
        "ProjectionMatrix": on_kept_axes(fit.scores / fit.eigenvalues),
        "Splus": by(fit.compromise, "item item", items, items),
        "compact": False,
    }
