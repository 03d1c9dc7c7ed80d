"""Reading one file, and choosing among its sheets or objects."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis.files._request import Extract, OtherContentError, Request, counted, join, skipped
from pydistatis.files.formats.cells import Cells, Content
from pydistatis.files.formats.parts import Part, leaves, open_parts
from pydistatis.files.layouts.choice import interpret
from pydistatis.tables.objects import familiar
from pydistatis.tables.roles import is_side_material

Result = TypeVar("Result")


def read_file(path: Path, request: Request) -> tuple[Extract, str]:
    """Return a file's tables, and what was read in words: "panel.xlsx, sheet 'Sorts'"."""
    return _read_parts(*open_parts(path, request), path.name, request)


def read_object(x: object, request: Request) -> tuple[Extract, str]:
    """Do the same for a data frame, an array, or a dict or list of them."""
    request.refuse(["sheet", "object", "encoding"], where := f"the {type(x).__name__}")
    if request.kind in ("sorting", "ranks") and isinstance(x, Mapping):
        x = pd.DataFrame(x) if all(np.ndim(column) == 1 for column in x.values()) else x
    if isinstance(x, Mapping | list | tuple):
        members = x.items() if isinstance(x, Mapping) else enumerate(x, 1)
        arrays = {str(k): np.array(own) if isinstance(own, list) else own for k, own in members}
        parts = list(leaves({name: familiar(own) for name, own in arrays.items()}, "", where))
        request = replace(request, object=tuple(part.name for part in parts))
        return _read_parts("object", parts, where, request)
    if not getattr(content := familiar(x), "ndim", 0):
        raise InputError(f"Expected the path of a file, a data frame or an array; got {x!r}.")
    return interpret(content, where, request), where


def _read_parts(noun: str, every: list[Part], file: str, request: Request) -> tuple[Extract, str]:
    asked = set(getattr(request, noun))
    parts = [part for part in every if part.name in asked or not is_side_material(part.name)]
    parts = parts or every
    if sum(part.n_axes > 0 for part in parts) > 1:
        request = replace(request, among_several=True)
    # An object that cannot be read blocks only a list of which it is an entry, or itself.
    parts = [part for part in parts if part.n_axes or "/" in part.name or asked] or parts
    found = candidates(parts, lambda x, where: interpret(x, where, request), file, request.kind)
    extracts = [result for result in found.values() if isinstance(result, Extract)]
    names = [part.name for part in found]
    are_named = len(asked) > 1 and len(asked) == len(parts)
    are_single = all(len(own) == 1 for own in extracts) and 2 * len(extracts) >= len(found)
    # Tables beside a cube are its side tables, even if the cube cannot be read yet.
    has_cube = any(part.n_axes > 2 for part in found)
    if len(found) > 1 and (are_named or (are_single and not has_cube)):
        for part in parts:
            # Among sheets of one table each, a misshapen one is a fault, not something else.
            if part not in found and (are_named or (noun == "sheet" and _has_numbers(part.load()))):
                interpret(part.load(), part.where, request)
        extract = join([only({part: found[part]}, file, noun) for part in found], _short(names))
        read = f"{file}, {counted(len(found), noun)} ({listing(_short(names), 4)})"
    else:
        extract, read = only(found, file, noun), next(iter(found)).where
    if noun == "object" and extract.labels[0] is None:
        names += _label_from(every, extract)
    others = [part.name for part in every if part.name not in names]
    if len(others) > 8:
        others = list(dict.fromkeys(name.rpartition("/")[2] for name in others))
    extract.notes += skipped(noun, others)
    return extract, read


def candidates(
    parts: list[Part], read: Callable[[Content, str], Result], file: str, what: str
) -> dict[Part, Result | InputError]:
    """Return the parts that hold `what`. One with a fault counts, lest another be read for it."""
    found: dict[Part, Result | InputError] = {}
    reasons = []
    for part in parts:
        try:
            found[part] = read(part.load(), part.where)
        except OtherContentError as reason:
            reasons.append(str(reason))
        except InputError as fault:
            found[part] = fault
    if not found:
        start = [f"Found no {what} in {file}."] * (len(reasons) != 1)
        raise OtherContentError(" ".join(start + reasons[:3]))
    return found


def only(found: dict[Part, Result | InputError], file: str, noun: str, how: str = "") -> Result:
    """Return the one candidate, or raise its fault, or list them."""
    if len(found) > 1:
        raise InputError(
            f"{file} has {counted(len(found), noun)} that could be read: "
            f"{listing((part.name for part in found), 40)}. Choose with {how or option(noun)}."
        )
    if isinstance(result := next(iter(found.values())), InputError):
        raise result
    return result


def _has_numbers(content: Content) -> bool:
    return isinstance(content, Cells) and np.isfinite(content.values[content.codes]).sum() > 5


def _short(paths: list[str]) -> list[str]:
    """Drop the steps that all paths start or end with: 'rdms/Ann/RDM' becomes 'Ann'."""
    steps = [path.split("/") for path in paths]
    for end in 0, -1:
        while min(map(len, steps)) > 1 and len({own[end] for own in steps}) == 1:
            steps = [own[:-1] if end else own[1:] for own in steps]
    return list(map("/".join, steps))


def _label_from(parts: list[Part], extract: Extract) -> list[str]:
    """Take labels from the vectors of text that NumPy and MATLAB users save beside a cube."""
    used = []
    for part in parts:
        name = part.name.rpartition("/")[2].lower()
        is_items = name in ("items", "labels", "item_labels", "item_names")
        is_labels = part.n_axes == 1 and (is_items or name in ("names", "tables", "subjects"))
        vector: Any = part.load() if is_labels else ()
        if labels := [label.strip() for label in vector if isinstance(label, str)]:
            if is_items and len(labels) == extract.n_items:
                extract.labels = [pd.Index(labels)] * len(extract)
            elif not is_items and len(labels) == len(extract) != extract.n_items:
                extract.names = labels
            else:
                continue
            extract.notes.append(f"The labels in {part.name!r} were used.")
            used.append(part.name)
    return used
