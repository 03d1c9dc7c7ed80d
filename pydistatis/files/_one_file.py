"""Reading one file, and choosing among its sheets or objects."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from pydistatis._errors import InputError, listing
from pydistatis.files import _text
from pydistatis.files._containers import OBJECT_FILES, WORKBOOKS, Part, open_array, open_parts
from pydistatis.files._layouts import from_numbers, interpret
from pydistatis.files._names import is_side_material
from pydistatis.files._study import OtherContentError, Request, Study, counted, join, skipped

Result = TypeVar("Result")


def has_parts(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS | OBJECT_FILES


def read_file(path: Path, request: Request) -> tuple[Study, str]:
    """Return a file's study, and what was read in words: "panel.xlsx, sheet 'Sorts'"."""
    if has_parts(path):
        return _from_parts(path, request)
    request.refuse(["sheet", "object"], path.name)
    if path.suffix.lower() == ".npy":
        request.refuse(["encoding"], path.name)
        return interpret(open_array(path), path.name, request), path.name
    data = _text.load(path)
    has_options = request.columns or request.skip or request.missing or request.decimal
    values = _text.plain_numbers(data) if request.wants_matrices and not has_options else None
    if values is not None and values.shape[0] == values.shape[1]:
        return from_numbers(values, path.name, request), path.name
    try:
        return interpret(_text.text_grid(data, path.name, request), path.name, request), path.name
    except OtherContentError:
        if values is None or request.kind != "distances" or len(values) > 1:
            raise
    return from_numbers(values, path.name, request), path.name


def candidates(
    parts: list[Part], read: Callable[[Part], Result], where: str, what: str
) -> list[tuple[Part, Result | InputError]]:
    """Return the parts that hold `what`. One with a fault counts, lest another be read for it."""
    found: list[tuple[Part, Result | InputError]] = []
    reasons = []
    for part in parts:
        try:
            found.append((part, read(part)))
        except OtherContentError as reason:
            reasons.append(str(reason))
        except InputError as fault:
            found.append((part, fault))
    if len(reasons) == 1 and not found:
        raise OtherContentError(reasons[0])
    if not found:
        raise OtherContentError(" ".join([f"Found no {what} in {where}.", *reasons[:3]]))
    return found


def only(found: list[tuple[Part, Result | InputError]], where: str, option: str) -> Result:
    """Return the one candidate, or raise its fault, or list them."""
    if len(found) > 1:
        raise InputError(
            f"{where} has {counted(len(found), option)} that could be read: "
            f"{listing((part.name for part, _ in found), 40)}. Choose with {option}=."
        )
    if isinstance(result := found[0][1], InputError):
        raise result
    return result


def _from_parts(path: Path, request: Request) -> tuple[Study, str]:
    option, every = open_parts(path, request)
    asked = getattr(request, option)
    parts = [part for part in every if part.name in asked or not _is_aside(part)] or every
    request = replace(request, among_several=request.among_several or len(parts) > 1)
    found = candidates(
        parts, lambda part: interpret(part.load(), part.where, request), path.name, request.kind
    )
    studies = [result for _, result in found if isinstance(result, Study)]
    names = [part.name for part, _ in found]
    are_named = len(asked) > 1 and len(asked) == len(parts)
    are_single = all(len(study) == 1 for study in studies) and 2 * len(studies) >= len(found)
    if len(found) > 1 and (are_named or are_single):
        if are_named or option == "sheet":
            _refuse_lost(parts, found, request, are_named)
        studies = [only([candidate], path.name, option) for candidate in found]
        study = join(studies, _short(names))
        read = f"{path.name}, {counted(len(found), option)} ({listing(_short(names), 4)})"
    else:
        study, read = only(found, path.name, option), found[0][0].where
    if option == "object" and study.labels[0] is None:
        names += _label_from(every, study)
    others = [part.name for part in every if part.name not in names]
    if len(others) > 8:
        others = list(dict.fromkeys(name.rpartition("/")[2] for name in others))
    study.notes += skipped(option, others)
    return study, read


def _refuse_lost(parts: list[Part], found: list[Any], request: Request, are_named: bool) -> None:
    """Among sheets of one table each, a misshapen one is a fault, not something else."""
    read = {part.name for part, _ in found}
    for part in parts:
        if part.name not in read:
            content = part.load()
            if are_named or (~pd.isna(content.values[content.codes])).sum() > 5:
                interpret(content, part.where, request)


def _is_aside(part: Part) -> bool:
    return is_side_material(part.name.rpartition("/")[2])


def _short(paths: list[str]) -> list[str]:
    """Drop the steps that all paths start or end with: 'rdms/Ann/RDM' becomes 'Ann'."""
    steps = [path.split("/") for path in paths]
    start, end = (
        len(list(takewhile(lambda same: len(set(same)) == 1, zip(*order, strict=False))))
        for order in (steps, [own[::-1] for own in steps])
    )
    return ["/".join(own[start : len(own) - end]) or own[-1] for own in steps]


def _label_from(parts: list[Part], study: Study) -> list[str]:
    """Take labels from the vectors of text that NumPy and MATLAB users save beside a cube."""
    used = []
    for part in parts:
        name = part.name.rpartition("/")[2].lower()
        is_items = name in ("items", "labels", "item_labels", "item_names")
        if is_items or name in ("names", "tables", "subjects"):
            vector = part.load()
            if vector.ndim != 1 or not all(isinstance(label, str) for label in vector):
                continue
            labels = [str(label).strip() for label in vector]
            if is_items and len(labels) == len(study.tables[0]):
                study.labels = [pd.Index(labels)] * len(study)
            elif not is_items and len(labels) == len(study) != len(study.tables[0]):
                study.names = labels
            else:
                continue
            study.notes.append(f"The labels in {part.name!r} were used.")
            used.append(part.name)
    return used
