"""Tables and fits in DistatisR's own structures."""

from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array, descending_eigh
from pydistatis.fit import DistatisResult
from pydistatis.rvalues import NULL, Node, RList, text, to_tree
from pydistatis.tables import Tables


def adapt(value: Any) -> Any:
    """Return tables as R's cube and a fit as DistatisR's result; leave anything else."""
    if isinstance(value, Tables):
        require_complete(value)
        return r_array(np.moveaxis(value.to_cube(), 0, 2), value.items, value.items, value.names)
    return _result(value) if isinstance(value, DistatisResult) else value


def require_complete(tables: Tables) -> None:
    """Refuse tables with missing values."""
    if tables.missing is not None:
        raise InputError(
            "R cannot fit incomplete data, and these tables have missing values. "
            "Keep only the complete tables or items to work on them in R."
        )


def r_array(values: Any, *axes: Any) -> Node:
    """Return a vector, matrix or array with its labels as text."""
    node = to_tree(np.asarray(values, dtype=float))
    labels = [NULL if axis is None else text(map(str, axis)) for axis in axes]
    if len(axes) == 1:
        return Node(node.type, node.values, {"names": labels[0]})
    return Node(node.type, node.values, node.attributes | {"dimnames": Node("list", labels)})


def distatisr_options(fit: DistatisResult) -> dict[str, Any]:
    """Return the arguments with which DistatisR makes the same fit."""
    return {
        "double_centering": bool(fit.tables.options.get("center", True)),
        "Norm": fit.normalization.upper(),
        "Distance": fit.tables.kind != "covariances",
        "RV": fit.similarity == "rv",
    }


def _classed(name: str, entries: dict[str, Any]) -> RList:
    return RList(list(entries.values()), list(entries), {"class": text([name, "list"])})


def _result(fit: DistatisResult) -> RList:
    require_complete(fit.tables)
    parts = {
        "res4Cmat": _classed("Cmat", _between_tables(fit)),
        "res4Splus": _classed("Splus", _between_items(fit)),
        "compact": False,
        "params": distatisr_options(fit),
    }
    return _classed("DistatisR", parts)


def _all_vectors(kept: Array, matrix: Array) -> Array:
    """Return all of a matrix's eigenvectors, starting with those that the fit has."""
    others = np.linalg.qr(kept, mode="complete")[0][:, kept.shape[1] :]
    return np.hstack([kept, others @ descending_eigh(others.T @ matrix @ others)[1]])


def _between_tables(fit: DistatisResult) -> dict[str, Any]:
    names, count = fit.tables.names, fit.tables.n_tables
    dims = [f"dim {axis + 1}" for axis in range(count)]
    values, scores = fit.table_eigenvalues.to_numpy(), fit.table_scores.to_numpy()

    vectors = _all_vectors(scores / np.sqrt(values[: scores.shape[1]]), fit.rv.to_numpy())

    def on_all_axes(found: Array | pd.DataFrame) -> Node:
        return r_array(np.pad(found, [(0, 0), (0, count - found.shape[1])]), names, dims)

    return {
        "C": r_array(fit.rv, names, names),
        "eigVector": r_array(vectors, names, dims),
        "eigValues": r_array(values, dims),
        "tau": r_array((100 * values / values.sum()).round(), dims),
        "G": on_all_axes(scores),
        "ctr": r_array(vectors**2, names, dims),
        "cos2": on_all_axes(fit.table_cos2),
        "d2": r_array(np.diagonal(fit.rv), names),
        "alpha": r_array(fit.weights, names),
        "compact": False,
    }


def _between_items(fit: DistatisResult) -> dict[str, Any]:
    items, names, solution = fit.tables.items, fit.tables.names, fit.solution
    factors = [f"Factor {axis + 1}" for axis in range(fit.n_components)]
    values = fit.spectrum.to_numpy()
    positive = np.maximum(values, 0)
    kept = solution.scores / np.sqrt(solution.eigenvalues)
    return {
        "SCP": r_array(
            np.moveaxis(fit.tables.cross_products(fit.normalization), 0, 2), items, items, names
        ),
        "eigValues": values,
        "eigVectors": _all_vectors(kept, solution.compromise),
        "tau": (100 * positive / positive.sum()).round(),
        "F": r_array(solution.scores, items, factors),
        "ctr": r_array(fit.contributions, items, factors),
        "cos2": r_array(fit.cos2, items, factors),
        "d2": r_array(fit.inertia, items),
        "PartialF": r_array(np.moveaxis(solution.partial_scores, 0, 2), items, factors, names),
        "ProjectionMatrix": r_array(solution.projection, items, factors),
        "Splus": r_array(solution.compromise, items, items),
        "compact": False,
    }
