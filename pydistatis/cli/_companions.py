"""The files that options name, and hints about the sheets that no option has named."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pydistatis
from pydistatis import _shell
from pydistatis._errors import InputError, listing

if TYPE_CHECKING:
    import pandas as pd

_FLAGS = {"groups": "--color-by", "covariates": "--covariate", "vocabulary": "--vocabulary"}
_USES = {
    "groups": "puts the assessors in groups; to compare them",
    "covariates": "has numbers on the assessors; to test one",
    "vocabulary": "holds words; to describe the items by them",
}


def file_and_part(argument: str) -> tuple[str, str | None]:
    """Split FILE:PART, unless the whole is a file's name."""
    # The file may have colons, as after a drive's letter, and so may the part.
    cuts = [place for place, letter in enumerate(argument) if letter == ":"]
    for cut in [len(argument), *reversed(cuts)]:
        if os.path.isfile(os.path.expanduser(argument[:cut])):
            return argument[:cut], argument[cut + 1 :] or None
    return argument, None


def _file_part_column(argument: str) -> tuple[str, str | None, str | None]:
    """Split FILE[:SHEET][:COLUMN]. A text file has no sheets, so its column may hold a colon."""
    file, rest = file_and_part(argument)
    if rest and ":" in rest and pydistatis.files.part_option(file, rest):
        part, _, column = rest.partition(":")
        return file, part, column
    return file, None, rest


def table_labels(argument: str | None, tables: "pydistatis.Tables") -> "pd.Series | None":
    """Read FILE[:SHEET][:COLUMN], which gives each table a label."""
    if argument is None:
        return None
    file, part, column = _file_part_column(argument)
    chosen = pydistatis.files.part_option(file, part)
    labels = pydistatis.files.read_groups(file, column=column, n_tables=tables.n_tables, **chosen)
    if labels.index.name is None:  # a single column, in the order of the tables
        return labels
    # A file holds as text the numbers that name unlabelled tables.
    return labels.rename(index={str(name): name for name in tables.names})


def covariates(arguments: list[str], tables: "pydistatis.Tables") -> "dict[str, pd.Series] | None":
    found = [own for x in arguments if (own := table_labels(x, tables)) is not None]
    named = {"covariate" if own.name == "group" else str(own.name): own for own in found}
    if len(named) < len(found):
        raise InputError("Each --covariate needs a column with a heading of its own.")
    return named or None


def item_groups(argument: str, tables: "pydistatis.Tables") -> "pd.Series":
    file, part, column = _file_part_column(argument)
    return pydistatis.files.read_item_groups(file, tables.items, column=column, part=part)


def variables(argument: str, tables: "pydistatis.Tables") -> "pd.DataFrame":
    file, part = file_and_part(argument)
    return pydistatis.files.read_variables(file, tables.items, part=part)


def vocabulary(argument: str) -> "pd.DataFrame":
    file, part = file_and_part(argument)
    # A text file has no parts, and the reader says so.
    chosen: dict[str, Any] = pydistatis.files.part_option(file, part) or {"sheet": part}
    return pydistatis.files.read_vocabulary(file, **chosen)


def hints(tables: "pydistatis.Tables", typed: list[str], used: set[str]) -> list[str]:
    """Say which option would use each sheet that describes the assessors or holds their words."""
    sentences = []
    for path, part, use, columns in pydistatis.files.side_parts(tables):
        if use not in used:
            file = next((x for x in typed if Path(x).expanduser().resolve() == path), str(path))
            argument = _shell.word(":".join([file, part, *columns[:1]]))
            others = f" (or {listing(columns[1:])})" * (len(columns) > 1)
            sentences.append(f"{part!r} {_USES[use]}, add {_FLAGS[use]} {argument}{others}")
    return sentences
