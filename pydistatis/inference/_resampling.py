"""What the bootstraps and the tests share: clusters and adjusted p-values."""

from typing import Any

import numpy as np

from pydistatis._errors import InputError
from pydistatis.core.linalg import Array
from pydistatis.fit import DistatisResult
from pydistatis.tables.labels import group_codes


def independent_units(fit: DistatisResult, clusters: Any, kept: Array) -> Array:
    """Return a number from 0 for each kept table, shared by the tables of one cluster."""
    if clusters is None:
        units = np.arange(np.count_nonzero(kept))
    else:
        codes = group_codes(clusters, fit.tables.names, "clusters")[0]
        units = np.unique(codes[kept], return_inverse=True)[1]
    if (count := units.max(initial=-1) + 1) < 2:
        what = "tables" if clusters is None else "clusters"
        raise InputError(f"This needs at least 2 usable {what}; the fit has {count}.")
    return units


def resolution_note(n_tests: int, n_resamples: int) -> str:
    """Say so if Holm's correction leaves no p-value able to reach 0.05."""
    if n_tests / (n_resamples + 1) <= 0.05:
        return ""
    return (
        f"\nWith {n_resamples:,} resamples none of {n_tests:,} adjusted p-values can reach 0.05: "
        f"use n_resamples={40 * n_tests:_} or more."
    )
