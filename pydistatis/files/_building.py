"""From what the layouts extracted to `Tables`: labels, what is dropped, sessions and checks."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis.core.storage.sources import Source
from pydistatis.files._request import Extract, Request, skipped
from pydistatis.files.formats.cells import name_list
from pydistatis.tables import Tables
from pydistatis.tables.evidence import check_slips
from pydistatis.tables.labels import all_items, as_labels


def build(extract: Extract, request: Request, check: bool, **options: Any) -> Tables:
    """Pass the tables to the constructor of their kind."""
    names = as_labels(extract.names or range(len(extract)), "The tables")
    if isinstance(extract.tables, list):
        all_items(extract.labels, list(map(len, extract.tables)), names)
    # Items without labels are numbered, under a name: no column is then taken for their labels.
    numbers = pd.RangeIndex(extract.n_items, name="item")
    extract.labels = [numbers if own is None else own for own in extract.labels]
    if request.drop:
        names = _drop(extract, names, request)
    # What the user has spelled out stands, but a misspelt item is still a fault.
    tables = _construct(extract, names, request, **options, check=check and not extract.is_settled)
    if check and extract.is_settled and tables.missing is not None:
        check_slips(tables.storage.observed, tables.items, tables.names)
    if extract.people is not None:
        done = "averaged" if request.average else "a table each, and are resampled together"
        extract.notes.append(f"Each person's sessions are {done}.")
    notes = (*extract.notes, *tables.notes)
    if request.average and request.kind == "napping":
        # Two sheets of one person may be turned any way, so their distances are averaged.
        cube = list(tables.to_cube())
        tables = Tables.from_distances(cube, False, items=tables.items, names=names, check=False)
    tables = tables.with_clusters(extract.people)
    return replace(tables.average() if request.average else tables, notes=notes)


def _construct(extract: Extract, names: pd.Index, request: Request, **options: Any) -> Tables:
    tables, items = extract.tables, extract.labels[0]
    is_aligned = all(own is items or pd.Index.equals(own, items) for own in extract.labels)
    each = () if isinstance(tables, Source) else zip(names, tables, extract.labels, strict=True)
    if request.wants_matrices:
        build = Tables.from_distances if request.kind == "distances" else Tables.from_covariances
        if not is_aligned:
            return build({k: pd.DataFrame(x, own, own) for k, x, own in each}, **options)
        return build(tables, items=items, names=names, **options)
    if request.kind in ("napping", "blocks"):
        variables = extract.variables or [None] * len(names)
        blocks = {k: pd.DataFrame(x, i, j) for (k, x, i), j in zip(each, variables, strict=True)}
        return Tables.from_blocks(blocks, **options)
    if is_aligned:
        cells = np.asarray(tables).T
        frame = pd.DataFrame(cells, items, names, dtype=cells.dtype)
    else:
        frame = pd.concat({k: pd.Series(x, own) for k, x, own in each}, axis=1, sort=False)
    construct = Tables.from_sorting if request.kind == "sorting" else Tables.from_ranks
    return construct(frame, **options)


def _drop(extract: Extract, names: pd.Index, request: Request) -> pd.Index:
    """Leave out what the user named, before anything in it is checked. Return the tables left."""
    labels: list[Any] = extract.labels
    people = extract.people or list(map(str, names))
    items = all_items(labels, [0] * len(labels), names)
    known = {"item": set(map(str, items)), "table": {*map(str, names), *people}}
    chosen: dict[str, set[str]] = {"item": set(), "table": set()}
    whole = [x for own in known.values() for x in own if name_list(x) == request.drop]
    for given in whole[:1] or request.drop:
        found = [(what, given) for what in known if given in known[what]]
        what, _, name = given.partition(":")
        found = found or [(what, name)] * (name in known.get(what, ()))
        if len(found) != 1:
            either = f"{option('drop', f'item:{given}')} or {option('drop', f'table:{given}')}"
            lists = f"The items are {listing(items)}, and the tables {listing(names)}."
            advice = f"both an item and a table; pass {either}." if found else f"unknown. {lists}"
            raise InputError(f"{option('drop')} names {given!r}, which is {advice}")
        chosen[found[0][0]].add(found[0][1])
    gone = names.map(str).isin(chosen["table"]) | np.isin(people, list(chosen["table"]))
    if not len(kept := np.flatnonzero(~gone)):
        raise InputError(f"{option('drop')} leaves no table.")
    places = [np.flatnonzero([str(x) not in chosen["item"] for x in labels[k]]) for k in kept]
    if isinstance(extract.tables, Source):
        extract.tables = extract.tables.select(kept, places[0])
    else:
        meshes = [np.ix_(own, own) if request.wants_matrices else own for own in places]
        extract.tables = [extract.tables[k][mesh] for k, mesh in zip(kept, meshes, strict=True)]
    extract.labels = [labels[k][own] for k, own in zip(kept, places, strict=True)]
    extract.people = extract.people and [extract.people[k] for k in kept]
    extract.variables = extract.variables and [extract.variables[k] for k in kept]
    for what, own in chosen.items():
        extract.notes += skipped(what, sorted(own), ", as asked")
    return names[kept]
