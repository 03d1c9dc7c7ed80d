"""The signs that make a fit's axes point as those of R, or of a paper, do."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis._r_names import make_names
from pydistatis.core.linalg import Array
from pydistatis.tables.labels import matching_order
from pydistatis.tables.numbers import as_numbers


def reference_scores(reference: Any) -> tuple[Any, Any]:
    """Return the items' scores that a reference holds, and the tables' if it has those too."""
    if not isinstance(reference, Mapping):
        return getattr(reference, "scores", reference), None
    part = reference.get("res4Splus", reference)
    for name in ("F", "scores", "FactorScores", "points"):
        if name in part:
            return part[name], reference.get("res4Cmat", {}).get("G")
    raise InputError(
        "Expected a table of scores, or a result that holds 'res4Splus', 'F' or 'scores'; "
        f"this one holds {listing(reference)}."
    )


def signs_towards(scores: pd.DataFrame, reference: Any) -> Array:
    """Return -1 for each axis of `scores` that opposes the reference's, and 1 for the others."""
    frame = pd.DataFrame(reference)
    # R keeps every label as text, and has made up its own where we have none.
    wanted, given = scores.index.map(str), frame.index.map(str)
    if set(wanted) != set(given):
        if set(make_names(wanted)) == set(make_names(given)):
            wanted, given = pd.Index(make_names(wanted)), pd.Index(make_names(given))
        elif pd.RangeIndex in (type(scores.index), type(frame.index)):
            given = pd.RangeIndex(len(frame))
    frame = frame.iloc[matching_order(wanted, given, "The reference's scores")]
    if frame.columns.isin(scores.columns).any():
        frame = frame.reindex(columns=scores.columns)
    theirs = np.nan_to_num(as_numbers(frame, "The reference"))[:, : scores.shape[1]]
    theirs = np.pad(theirs, [(0, 0), (0, scores.shape[1] - theirs.shape[1])])
    return np.where((scores.to_numpy() * theirs).sum(axis=0) < 0, -1, 1)
