"""Putting R's rows and columns in Python's order."""

import pandas as pd

from pydistatis._errors import listing, option
from pydistatis._r_names import make_names
from pydistatis.core.linalg import Array
from pydistatis.rbridge._labelled import Labelled
from pydistatis.rbridge.comparison._rule import MismatchError, Rule


def lined_up(ours: Labelled, theirs: Labelled, rule: Rule, notes: list[str]) -> Array:
    """Return R's values in our order. Only the number of axes may still differ."""
    values = theirs.values
    if values.ndim != ours.values.ndim:
        raise MismatchError(f"R's shape is {values.shape}, and Python's is {ours.values.shape}.")
    for dimension, role in enumerate(ours.roles):
        count, own_count = values.shape[dimension], ours.values.shape[dimension]
        own, labels = ours.labels[dimension], theirs.labels[dimension]
        if role in ("axis", "component"):
            continue
        if count != own_count:
            raise MismatchError(_other_count(role, count, own_count, own, labels), "labels")
        if rule.match == "label" and own is not None and labels is not None:
            order = matching_order(_plural(role), own, labels, notes)
            values = values if order is None else values.take(order, dimension)
    return values


def matching_order(what: str, own: pd.Index, theirs: pd.Index, notes: list[str]) -> Array | None:
    """Return where R has each of our labels, or None if that is at the same place."""
    if all(isinstance(x, pd.RangeIndex) and _only_counts(x) for x in (own, theirs)):
        return None
    ours, labels = _texts(own), _texts(theirs)
    if sorted(ours) != sorted(labels):
        if _only_counts(own) or _only_counts(theirs):
            return None
        if sorted(make_names(ours)) != sorted(make_names(labels)):
            raise MismatchError(
                f"The {what} have other labels: R has {listing(labels)}, and Python has "
                f"{listing(ours)}. To ignore the labels, pass {option('match', 'position')}.",
                "labels",
            )
        ours, labels = make_names(ours), make_names(labels)
        notes.append(f"The labels of the {what} are the same after R's make.names.")
    if ours == labels:
        return None
    if len(set(ours)) < len(ours):
        raise MismatchError(f"The {what} are in another order, and have repeated labels.", "labels")
    notes.append(f"R has the {what} in another order; they were matched by label.")
    return pd.Index(labels).get_indexer(ours)


def _texts(labels: pd.Index) -> list[str]:
    return [".".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in labels]


def _only_counts(labels: pd.Index) -> bool:
    """Say whether labels are what pandas or R makes up for want of any."""
    counts = ([f"{start}{place + 1}" for place in range(len(labels))] for start in ("", "V"))
    return (isinstance(labels, pd.RangeIndex) and labels.start == 0) or _texts(labels) in counts


def _plural(role: str) -> str:
    return "entries" if role == "entry" else f"{role}s"


def _other_count(
    role: str, count: int, own_count: int, own: pd.Index | None, theirs: pd.Index | None
) -> str:
    cause = f"R has {count} {_plural(role)} and Python has {own_count}."
    if own is None or theirs is None or _only_counts(own) or _only_counts(theirs):
        return cause
    side, longer, shorter = ("R", theirs, own) if count > own_count else ("Python", own, theirs)
    shared = set(make_names(_texts(shorter)))
    pairs = zip(longer, make_names(_texts(longer)), strict=True)
    return f"{cause} Only {side} has {listing(x for x, name in pairs if name not in shared)}."
