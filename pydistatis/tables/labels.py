"""Labels of items and tables: checking them, and aligning tables by them."""

import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option, quote

# One label, several, or a mask of booleans.
Selection: TypeAlias = Hashable | Iterable[Hashable]
# One value for each table or item: in their order, or by their labels.
Labelling: TypeAlias = Iterable[Hashable] | Mapping[Any, Hashable] | pd.Series


def label_key(label: object) -> str:
    """Return what labels share if they differ only by case, spacing, accent encoding or type."""
    return "".join(unicodedata.normalize("NFKC", str(label)).casefold().split())


def as_labels(labels: Any, what: str) -> pd.Index:
    """Return labels as a flat index; `what` names them if they are missing or repeated."""
    if not isinstance(labels, pd.Index):
        labels = pd.Index(list(labels), tupleize_cols=False)
    elif isinstance(labels, pd.MultiIndex):
        labels = labels.to_flat_index()
    if labels.hasnans:
        raise InputError(f"{what} have no label at position {labels.isna().argmax()}.")
    if not labels.is_unique:
        raise InputError(
            f"{what} repeat the label {listing(labels[labels.duplicated()].unique())}."
        )
    return labels


def choose_labels(given: Any, found: pd.Index | None, count: int, what: str) -> pd.Index:
    """Return the labels from the `items=` or `names=` option, from the data, or 0, 1, 2..."""
    spelled = option("items" if what == "item" else "names")
    if given is None:
        return pd.RangeIndex(count, name=what) if found is None else found.set_names(what)
    labels = as_labels(given, f"The {what}s in {spelled}")
    if len(labels) != count:
        raise InputError(f"{spelled} has {len(labels)} labels, but there are {count} {what}s.")
    if found is not None and not found.equals(labels):
        raise InputError(
            f"The {what}s have labels already ({listing(found)}); leave out {spelled}."
        )
    return labels.set_names(what)


def own_labels(axis: pd.Index, what: str) -> pd.Index | None:
    """Return a pandas axis as labels, or None if it only counts 0, 1, 2..."""
    return None if _only_counts(axis) else as_labels(axis, what)


def named_members(x: Any) -> tuple[pd.Index | None, list[Any]]:
    """Split a dict or a list of tables into their names, if any, and the tables."""
    if isinstance(x, str | bytes) or not isinstance(x, Iterable):
        raise InputError(
            f"Expected an array, or a list or dict of tables; got {x!r}. "
            "To load files, use pydistatis.read()."
        )
    if isinstance(x, Mapping):
        return as_labels(x.keys(), "The tables"), list(x.values())
    return None, list(x)


def all_items(labels: Sequence[pd.Index | None], sizes: list[int], names: pd.Index) -> Any:
    """Return every table's items in order of first appearance; None if no table has labels."""
    labelled = [k for k, own in enumerate(labels) if own is not None]
    if not labelled:
        for name, size in zip(names, sizes, strict=True):
            if size != sizes[0]:
                raise InputError(
                    f"Table {quote(name)} has {size} items, but table {quote(names[0])} has "
                    f"{sizes[0]}. Tables with different items need labels: pass DataFrames."
                )
        return None
    items = labels[labelled[0]]
    assert items is not None
    for name, own, size in zip(names, labels, sizes, strict=True):
        if own is None and not items.equals(pd.RangeIndex(size)):
            if set(items) == set(range(size)):
                continue
            raise InputError(
                f"Table {quote(name)} has no item labels, but table {quote(names[labelled[0]])} "
                "has, so their items cannot be matched. Label all tables or none."
            )
        if own is not None and not own.equals(items):
            items = items.append(own[items.get_indexer(own) < 0])
    return items


def positions(items: pd.Index, own: pd.Index | None) -> np.ndarray | None:
    """Return where a table's items stand among all items; None if they are already in place."""
    own = pd.RangeIndex(len(items)) if own is None else own
    return None if own.equals(items) else items.get_indexer(own)


def group_codes(groups: Any, names: pd.Index, option: str = "groups") -> tuple[Any, pd.Index]:
    """Return each table's or item's group as a number, and the groups' labels."""
    what = names.name if names.name in ("item", "item group") else "table"
    if isinstance(groups, Mapping):
        groups = pd.Series(list(groups.values()), index=as_labels(groups, f"The keys of {option}"))
    if isinstance(groups, pd.Series) and own_labels(groups.index, option) is not None:
        groups = groups.set_axis(as_labels(groups.index, option)).reindex(names)
    elif isinstance(groups, str) or not isinstance(groups, Iterable):
        raise InputError(f"{option} must give one label for each {what}; got {groups!r}.")
    elif isinstance(groups, pd.Series) and set(names) == set(groups.index):
        groups = groups.reindex(names)
    is_numbers = isinstance(groups, np.ndarray) and groups.ndim == 1 and groups.dtype.kind in "iu"
    codes, labels = pd.Index(
        groups if is_numbers else list(groups), tupleize_cols=False
    ).factorize()
    if len(codes) != len(names):
        raise InputError(f"{option} has {len(codes)} entries, but there are {len(names)} {what}s.")
    if codes.min() < 0:
        raise InputError(f"{option} has no entry for {what} {listing(names[codes < 0])}.")
    return codes, labels


def matching_order(wanted: pd.Index, given: pd.Index, what: str) -> np.ndarray:
    """Return where each wanted label stands among those given. Unlabelled data go by position."""
    if len(given) == len(wanted) and (
        given.equals(wanted) or (_only_counts(given) and set(wanted) != set(given))
    ):
        return np.arange(len(wanted))
    if _only_counts(given) and len(given) != len(wanted):
        raise InputError(f"{what} have {len(given)} entries where {len(wanted)} are needed.")
    order = as_labels(given, what).get_indexer(as_labels(wanted, what))
    if order.min() < 0:
        raise InputError(f"{what} lack {listing(wanted[order < 0])}; they have {listing(given)}.")
    if len(given) > len(wanted):
        raise InputError(f"{what} have {listing(given.delete(order))}, unknown to the analysis.")
    return order


def selected(labels: pd.Index, chosen: Any, what: str) -> np.ndarray:
    """Return the positions of a `Selection` among the labels of the tables or of the items."""
    is_one = isinstance(chosen, str) or not isinstance(chosen, Iterable)
    wanted = pd.Index([chosen] if is_one else list(chosen), tupleize_cols=False)
    if wanted.dtype == bool:
        mask = pd.Series(chosen)
        return np.flatnonzero(mask.iloc[matching_order(labels, mask.index, f"The chosen {what}s")])
    places = labels.get_indexer(as_labels(wanted, f"The chosen {what}s"))
    if (places < 0).any():
        raise InputError(
            f"There is no {what} {listing(wanted[places < 0])}; the {what}s are {listing(labels)}."
        )
    return places


def _only_counts(axis: pd.Index) -> bool:
    return isinstance(axis, pd.RangeIndex) and (axis.start, axis.step) == (0, 1)
