"""The options that say what to read and how to fit it, which several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import typer

import pydistatis
from pydistatis._options import NORMALIZATIONS, SIMILARITIES, one_of
from pydistatis.cli._companions import table_labels

_FIT_OPTIONS = ("normalization", "similarity", "n_components", "groups")


def text(meaning: str, metavar: str = "TEXT") -> object:
    return typer.Option(help=meaning, metavar=metavar, show_default=False)


def flag(name: str, meaning: str, **settings: Any) -> object:
    """An option whose name, or names between spaces, are not just the parameter's."""
    return typer.Option(*name.split(), help=meaning, **settings)


@dataclass(frozen=True)
class StudyOptions:
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Files or folders.")]
    kind: Annotated[str, text("sorting, distances, covariances, ranks, napping or blocks.", "KIND")]
    normalization: Annotated[str, typer.Option(help=", ".join(NORMALIZATIONS) + ".")] = "mfa"
    similarity: Annotated[str, typer.Option(help="rv or scalar.")] = "rv"
    n_components: Annotated[int, flag("--components --n-components", "Axes to keep.", min=1)] = 3
    groups: Annotated[str | None, text("Groups, given equal weight.", "FILE[:COLUMN]")] = None
    # The rest go to `read` under these names.
    square: Annotated[
        bool | None, flag("--square/--no-square", "Square distances first, or take them as given.")
    ] = None
    symmetrize: Annotated[bool | None, flag("--symmetrize", "Average with the transpose.")] = None
    center: Annotated[bool | None, flag("--center/--no-center", "Centre covariances.")] = None
    scale: Annotated[bool | None, flag("--scale", "Scale a block's variables to length 1.")] = None
    metric: Annotated[str | None, text("For sorts: binary (the default) or chi2.")] = None
    sheet: Annotated[str | None, text("A workbook's sheets, by name or number.", "A,B")] = None
    object: Annotated[str | None, text("The objects of an R, NumPy or MATLAB file.", "A,B")] = None
    columns: Annotated[str | None, text("The columns, such as assessor,item,group.", "A,B")] = None
    skip: Annotated[str | None, text("Columns to leave out.", "A,B")] = None
    drop: Annotated[str | None, text("Items, tables or people to leave out.", "A,B")] = None
    replicates: Annotated[str | None, text("The column of sessions.", "COLUMN")] = None
    average: Annotated[bool, flag("--average", "Average each person's sessions.")] = False
    widths: Annotated[str | None, text("The columns in each block.", "N[,N...]")] = None
    diagonal: Annotated[float | None, text("The value for covariances' diagonal.", "X")] = None
    triangle: Annotated[str | None, text("Condensed vectors: upper (SciPy) or lower.")] = None
    check: Annotated[bool, flag("--check/--no-check", "Refuse data unlike their kind.")] = True
    names: Annotated[str | None, text("Names for the tables.", "FILE|A,B")] = None
    items: Annotated[str | None, text("Labels for unlabelled items.", "FILE")] = None
    missing: Annotated[str | None, text("What marks a missing value, such as -999.")] = None
    decimal: Annotated[str | None, text("The decimal mark, if a file leaves it in doubt.")] = None
    encoding: Annotated[str | None, text("A text file's encoding, if it is unusual.")] = None
    table_axis: Annotated[str | None, text("The axis that counts the tables.", "AXIS")] = None

    def load(self) -> tuple["pydistatis.Tables", dict[str, Any]]:
        """Return the tables, and the options of `distatis`."""
        one_of("normalization", self.normalization, NORMALIZATIONS)
        one_of("similarity", self.similarity, SIMILARITIES)
        reading = dict(vars(self))
        fitting = {name: reading.pop(name) for name in _FIT_OPTIONS}
        tables = pydistatis.read(reading.pop("files"), **reading)
        return tables, fitting | {"groups": table_labels(self.groups, tables)}


def takes_study(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Give a command the shared options, gathered as its first argument."""
    shared = inspect.signature(StudyOptions).parameters
    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*list(shared.values())[:2], *own, *list(shared.values())[2:]]

    @functools.wraps(command)
    def run(**options: Any) -> int | None:
        return command(StudyOptions(**{name: options.pop(name) for name in shared}), **options)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
