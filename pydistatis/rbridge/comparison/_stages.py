"""The stages of DISTATIS in order: what R calls each, and how a fit has it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pydistatis.fit import DistatisResult
from pydistatis.inference import BootstrapResult
from pydistatis.rbridge._labelled import Labelled, by, unstacked


class Stage(NamedTuple):
    """A stage's dimensions in R's order, its place in DistatisR's result, and its values.

    The stage's own name, with underscores, finds it too: the base-R reference uses those.
    """

    roles: str
    distatisr: str
    of_fit: Callable[[DistatisResult], Any] | None
    other_names: tuple[str, ...] = ()


def _tables_last(stack: Any) -> Any:
    return np.moveaxis(stack, 0, 2)


def _percent(values: Any) -> Any:
    return 100 * values / values[values > 0].sum()


STAGES = {
    "distances": Stage("item item table", "", lambda fit: _tables_last(fit.tables.to_cube())),
    "centring": Stage(
        "item item table", "", lambda fit: _tables_last(fit.tables.cross_products()), ("centred",)
    ),
    "normalising": Stage(
        "item item table",
        "res4Splus$SCP",
        lambda fit: _tables_last(fit.tables.cross_products(fit.normalization)),
        ("normalised",),
    ),
    "rv": Stage("table table", "res4Cmat$C", lambda fit: fit.rv),
    "table inertia": Stage("table", "res4Cmat$d2", lambda fit: np.diagonal(fit.rv)),
    "table eigenvalues": Stage(
        "component", "res4Cmat$eigValues", lambda fit: fit.table_eigenvalues
    ),
    "table percentages": Stage(
        "component", "res4Cmat$tau", lambda fit: _percent(fit.table_eigenvalues)
    ),
    "table scores": Stage("table axis", "res4Cmat$G", lambda fit: fit.table_scores),
    "table eigenvectors": Stage(
        "table axis",
        "res4Cmat$eigVector",
        lambda fit: fit.table_scores / np.linalg.norm(fit.table_scores, axis=0),
    ),
    "table contributions": Stage(
        "table component", "res4Cmat$ctr", lambda fit: fit.table_contributions
    ),
    "table cos2": Stage("table component", "res4Cmat$cos2", lambda fit: fit.table_cos2),
    "weights": Stage("table", "res4Cmat$alpha", lambda fit: fit.weights),
    "compromise": Stage("item item", "res4Splus$Splus", lambda fit: fit.compromise),
    "eigenvalues": Stage("component", "res4Splus$eigValues", lambda fit: fit.spectrum, ("eig",)),
    "percentages": Stage("component", "res4Splus$tau", lambda fit: _percent(fit.spectrum)),
    "explained": Stage("component", "", lambda fit: _percent(fit.spectrum) / 100),
    "scores": Stage("item axis", "res4Splus$F", lambda fit: fit.scores, ("points",)),
    "eigenvectors": Stage(
        "item axis", "res4Splus$eigVectors", lambda fit: fit.scores / fit.eigenvalues**0.5
    ),
    "projection": Stage(
        "item axis", "res4Splus$ProjectionMatrix", lambda fit: fit.scores / fit.eigenvalues
    ),
    "inertia": Stage("item", "res4Splus$d2", lambda fit: fit.inertia),
    "contributions": Stage("item component", "res4Splus$ctr", lambda fit: fit.contributions),
    "cos2": Stage("item component", "res4Splus$cos2", lambda fit: fit.cos2),
    "partial scores": Stage(
        "item axis table", "res4Splus$PartialF", lambda fit: unstacked(fit.partial_scores).values
    ),
    # Only a cross-check knows the random numbers behind these two.
    "partial bootstrap": Stage("item axis replicate", "", None),
    "compromise bootstrap": Stage("item axis replicate", "", None),
}

Resample = Callable[[DistatisResult, str], BootstrapResult]


def stages_called(path: str) -> list[str]:
    """Return the stages that an entry of R's result can be: `ctr` alone is one of two."""
    if exact := [name for name, stage in STAGES.items() if path == stage.distatisr]:
        return exact
    last = path.rpartition("$")[2]
    return [
        name
        for name, stage in reversed(STAGES.items())
        if last in (stage.distatisr.rpartition("$")[2], name.replace(" ", "_"), *stage.other_names)
    ]


def stage_of(fit: DistatisResult, name: str, resample: Resample | None = None) -> Labelled:
    """Return a fit's values at one stage."""
    stage, labels = STAGES[name], {"item": fit.tables.items, "table": fit.tables.names}
    if stage.of_fit is not None:
        values = stage.of_fit(fit)
    else:
        assert resample is not None
        values = _tables_last(resample(fit, name.split()[0]).scores)
    return by(values, stage.roles, *map(labels.get, stage.roles.split()))
