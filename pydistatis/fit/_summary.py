"""The short summary of a fit, for a terminal and for a notebook."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pydistatis._errors import listing, quote

if TYPE_CHECKING:
    from pydistatis.fit._result import DistatisResult

_MOST_AXES = 6


def _facts(fit: "DistatisResult") -> dict[str, str]:
    weights = fit.weights
    low, high = weights.idxmin(), weights.idxmax()
    facts = {
        "Options": f"{fit.normalization} normalisation, {fit.similarity} similarity",
        "Agreement": f"{fit.quality:.1%} (the first eigenvalue's share among the tables)",
        "Weights": f"{weights.min():.3g} ({quote(low)}) to {weights.max():.3g} ({quote(high)})",
    }
    if fit.groups is not None:
        facts["Options"] += f", {fit.groups.nunique()} groups of equal weight"
    if fit.tables.missing is not None:
        facts["Missing"] = str(fit.tables.missing)
    if not weights.all():
        facts["No weight"] = listing(weights.index[weights == 0])
    if fit.negative_share >= 0.0005:
        facts["Not Euclidean"] = (
            f"{fit.negative_share:.1%} of the inertia is negative, and not shown"
        )
    return facts


def _axes(fit: "DistatisResult") -> pd.DataFrame:
    explained = fit.explained.to_numpy()
    rows = {
        "eigenvalue": [f"{value:.4g}" for value in fit.eigenvalues],
        "explained": [f"{share:.1%}" for share in explained],
        "cumulative": [f"{share:.1%}" for share in np.cumsum(explained)],
    }
    return pd.DataFrame(rows, index=list(fit.eigenvalues.index)).head(_MOST_AXES).T


def as_text(fit: "DistatisResult") -> str:
    lines = [f"{name + ':':<15}{fact}" for name, fact in _facts(fit).items()]
    return "\n".join([f"DISTATIS of {fit.tables.describe()}", *lines, _axes(fit).to_string()])


def as_html(fit: "DistatisResult") -> str:
    facts = "".join(f"<li>{name}: {escape(fact)}</li>" for name, fact in _facts(fit).items())
    # These classes stop a notebook from typesetting labels that hold dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>DISTATIS of {fit.tables.describe()}</b>'
        f"<ul>{facts}</ul>{_axes(fit).to_html(border=0)}</div>"
    )
