"""The facts that the page puts into words."""

import base64
import platform
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np
import pandas as pd

import pydistatis
from pydistatis.report._analysis import Analysis

_MOST_NAMED = 12


def render(
    analysis: Analysis, images: dict[str, bytes], files: list[str], command: str | None
) -> str:
    """Return the page, with its images inside it and all of the user's text escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pydistatis.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": "{:.1%}".format,
        "count": "{:,}".format,
        "short": "{:.3g}".format,
    }
    versions = {"pydistatis": pydistatis.__version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("NumPy", "SciPy", "pandas", "Matplotlib")}
    return environment.get_template("report.html.jinja").render(
        vars(analysis),
        tables=analysis.fit.tables,
        images={name: base64.b64encode(png).decode() for name, png in images.items()},
        dissenters=_dissenters(analysis),
        axes=_axes(analysis),
        pairs=_pairs(analysis),
        files=files,
        command=command,
        versions=versions,
        most_named=_MOST_NAMED,
    )


def _dissenters(analysis: Analysis) -> list[dict[str, Any]]:
    """Describe the tables that agree least, and the item on which each departs most."""
    fit, consensus = analysis.fit, analysis.consensus
    rv, residuals = fit.rv_with_compromise, fit.residuals
    return [
        {
            "name": rv.index[k],
            "rv": rv.iloc[k],
            "weight": fit.weights.iloc[k],
            "item": residuals.iloc[k].idxmax() if residuals.iloc[k].max() > 1e-9 else "none",
            "pvalue": np.nan if consensus is None else consensus.tables["raw_pvalue"].iloc[k],
        }
        for k in np.argsort(rv.to_numpy(), kind="stable")[:5]
    ]


def _axes(analysis: Analysis) -> list[dict[str, Any]]:
    """Name, for each axis, the items at either end that contribute more than their share."""
    fit, axes = analysis.fit, []
    for name in fit.scores.columns[:5]:
        scores = fit.scores[name].sort_values()
        leading = scores[fit.contributions[name].reindex(scores.index) >= 0.999 / len(scores)]
        low, high = leading[leading < 0].index[:4], leading[leading > 0].index[::-1][:4]
        axes.append({"share": fit.explained[name], "low": list(low), "high": list(high)})
    return axes


def _pairs(analysis: Analysis) -> dict[str, Any] | None:
    """Sort the tested pairs into those that differ, furthest first, and the rest, closest first."""
    if analysis.pairwise is None:
        return None
    fit, pvalues = analysis.fit, analysis.pairwise.pvalues.to_numpy()
    first, second = np.nonzero(np.triu(~np.isnan(pvalues), 1))
    pairs = pd.DataFrame(
        {
            "first": fit.tables.items[first],
            "second": fit.tables.items[second],
            "pvalue": pvalues[first, second],
            "distance": fit.distances.to_numpy()[first, second],
        }
    ).sort_values("distance")
    differ = pairs["pvalue"] <= 0.05
    return {
        "tested": len(pairs),
        "n_different": int(differ.sum()),
        "different": pairs[differ][::-1].head(_MOST_NAMED).to_dict("records"),
        "alike": pairs[~differ].head(_MOST_NAMED).to_dict("records"),
    }
