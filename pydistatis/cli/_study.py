"""The options that say what to read and how to fit it, which several commands share."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import pydistatis
from pydistatis._errors import InputError
from pydistatis._options import NORMALIZATIONS, SIMILARITIES, one_of


def text(meaning: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=meaning, metavar=metavar, show_default=False)


def flag(name: str, meaning: str) -> Any:
    return typer.Option(name, help=meaning)


class Study(NamedTuple):
    tables: "pydistatis.Tables"
    fit_options: dict[str, Any]


def _load(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Files or folders.")],
    kind: Annotated[
        str, text("sorting, distances, covariances, ranks, napping or blocks.", "KIND")
    ],
    normalization: Annotated[str, typer.Option(help="mfa, sumpca, nuclear or none.")] = "mfa",
    similarity: Annotated[str, typer.Option(help="rv or scalar.")] = "rv",
    components: Annotated[int, typer.Option(min=1, help="The number of axes to keep.")] = 3,
    groups: Annotated[
        str | None,
        text("Each table's group; every group gets the same total weight.", "FILE[:COLUMN]"),
    ] = None,
    square: Annotated[bool, flag("--square", "Square the distances first.")] = False,
    symmetrize: Annotated[
        bool, flag("--symmetrize", "Average each matrix with its transpose.")
    ] = False,
    no_center: Annotated[bool, flag("--no-center", "Do not centre covariances.")] = False,
    scale: Annotated[bool, flag("--scale", "Scale each variable of a block to length 1.")] = False,
    metric: Annotated[str | None, text("For sorts: binary (the default) or chi2.")] = None,
    sheet: Annotated[str | None, text("A workbook's sheets, by name or number.", "A,B")] = None,
    object: Annotated[str | None, text("The objects of an R, NumPy or MATLAB file.", "A,B")] = None,
    columns: Annotated[
        str | None, text("A long table's columns, such as assessor,item,group.", "A,B")
    ] = None,
    skip: Annotated[str | None, text("Columns to leave out.", "A,B")] = None,
    items: Annotated[str | None, text("Labels for unlabelled items.", "FILE")] = None,
    missing: Annotated[str | None, text("What marks a missing value, such as -999.")] = None,
    decimal: Annotated[str | None, text("The decimal mark, if a file leaves it in doubt.")] = None,
    encoding: Annotated[str | None, text("A text file's encoding, if it is unusual.")] = None,
    table_axis: Annotated[
        str | None, text("The axis of a cube that counts the tables.", "AXIS")
    ] = None,
) -> Study:
    options = {
        "n_components": components,
        "normalization": one_of("--normalization", normalization, NORMALIZATIONS),
        "similarity": one_of("--similarity", similarity, SIMILARITIES),
    }
    tables = pydistatis.read(
        files,
        kind,
        sheet=sheet,
        object=object,
        columns=columns,
        skip=skip,
        items=items,
        missing=missing,
        decimal=decimal,
        encoding=encoding,
        table_axis=table_axis,
        square=square or None,
        symmetrize=symmetrize or None,
        center=False if no_center else None,
        metric=metric,
        scale=scale or None,
    )
    tables = dataclasses.replace(tables, notes=tuple(map(as_options, tables.notes)))
    return Study(tables, options | {"groups": table_labels(groups, tables.names)})


def file_and_part(argument: str) -> tuple[str, str | None]:
    """Split FILE:PART, unless the whole is a file's name."""
    file, _, part = argument.rpartition(":")
    return (argument, None) if Path(argument).exists() or not Path(file).is_file() else (file, part)


def table_labels(argument: str | None, names: Any) -> Any:
    """Read FILE[:COLUMN], which gives each table a label."""
    if argument is None:
        return None
    file, column = file_and_part(argument)
    try:
        labels = pydistatis.files.read_groups(file, column=column, n_tables=len(names))
    except InputError as error:
        raise InputError(str(error).replace("column=", f"{Path(file).name}:")) from None
    if labels.index.name is None:  # a single column, in the order of the tables
        return labels.tolist()
    # A file holds as text the numbers that name unlabelled tables.
    return labels.rename(index={str(name): name for name in names})


def takes_study(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the shared options, and as first argument a function that reads them."""
    shared = inspect.signature(_load).parameters
    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*list(shared.values())[:2], *own, *list(shared.values())[2:]]

    @functools.wraps(command)
    def run(**options: Any) -> Any:
        load = functools.partial(_load, **{name: options.pop(name) for name in shared})
        try:
            return command(load, **options)
        except InputError as error:
            raise InputError(as_options(str(error))) from None

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def as_options(message: str) -> str:
    """Spell the Python arguments in a message as the command line's options."""
    names = "|".join(inspect.signature(_load).parameters)
    return re.sub(rf"(?<![\w'])({names})=(True)?(\S?)", _as_option, message)


def _as_option(match: re.Match[str]) -> str:
    name, is_flag, following = match.groups()
    space = " " if following not in ("", ".", ",", ";", ")") and not is_flag else ""
    return f"--{name.replace('_', '-')}{space}{following}"
