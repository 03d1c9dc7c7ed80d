"""What the user asked for, and what a layout found: the two records that the readers share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import pandas as pd

from pydistatis._errors import InputError, listing, option
from pydistatis.core.storage.sources import Source
from pydistatis.tables import Triangle

Kind: TypeAlias = Literal["sorting", "distances", "covariances", "ranks", "napping", "blocks"]
PathLike: TypeAlias = str | os.PathLike[str]


class OtherContentError(InputError):
    """A sheet or object holds something else, as opposed to a study with a fault in it."""


@dataclass(frozen=True)
class Request:
    """The options that decide how files are understood."""

    kind: Kind | Literal["groups", "vocabulary", "labels", "variables", "item groups"]
    sheet: tuple[str, ...] = ()
    object: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    missing: tuple[str, ...] | None = None
    decimal: str | None = None
    encoding: str | None = None
    table_axis: int | str | None = None
    drop: tuple[str, ...] = ()
    widths: tuple[int, ...] = ()
    diagonal: float | None = None
    triangle: Triangle | None = None
    replicates: str | None = None
    average: bool | None = None
    has_items: bool = False
    # Among several files or sheets, each may well hold one assessor.
    among_several: bool = False

    @property
    def wants_matrices(self) -> bool:
        return self.kind in ("distances", "covariances")

    def refuse(self, options: Sequence[str], where: str) -> None:
        """Raise if one of these options was given, since it would have no effect."""
        for name in options:
            if getattr(self, name) not in (None, ()):
                raise InputError(f"{option(name)} does not apply to {where}.")


@dataclass
class Extract:
    """Tables as arrays whose first axis runs over the items: vectors, blocks or matrices."""

    # A list or stack of arrays, or a Source of matrices that stay where they are.
    tables: Any
    # One entry for each table; tables with the same items share one index.
    labels: list[pd.Index | None]
    names: list[str] | None
    notes: list[str] = field(default_factory=list)
    # The person behind each table, if the tables are sessions.
    people: list[str] | None = None
    # The names of each block's variables.
    variables: list[list[str] | None] | None = None
    # Whether an option has settled what the tables' content would put in doubt.
    is_settled: bool = False
    is_condensed: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_items(self) -> int:
        """The number of items in the first table."""
        return self.tables.shape[1] if hasattr(self.tables, "shape") else len(self.tables[0])

    def arrays(self) -> Any:
        """Return the tables in memory."""
        is_source = isinstance(self.tables, Source)
        return list(map(self.tables.table, range(len(self)))) if is_source else self.tables


def join(extracts: Sequence[Extract], sources: Sequence[str]) -> Extract:
    """Put together the tables of several files, sheets or objects, which name them if need be."""
    names = [name for own in extracts for name in own.names or ()]
    if max(map(len, extracts)) == 1 or len(set(names)) != sum(map(len, extracts)):
        names = [
            source if len(own) == 1 else f"{source}/{name}"
            for own, source in zip(extracts, sources, strict=True)
            for name in own.names or range(1, len(own) + 1)
        ]
    people = [person for own in extracts for person in own.people or ()]
    notes = dict.fromkeys(note for own in extracts for note in own.notes)
    return Extract(
        [table for own in extracts for table in own.arrays()],
        [labels for own in extracts for labels in own.labels],
        names,
        [note.replace("Layout:", "Layout of each:") for note in notes],
        people if len(people) == len(names) else None,
        [x for own in extracts for x in own.variables or [None] * len(own)],
        any(own.is_settled for own in extracts),
        any(own.is_condensed for own in extracts),
    )


def counted(count: int, noun: str) -> str:
    """Spell a count: '1 matrix', '1,200 rows'."""
    plural = "matrices" if noun == "matrix" else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def skipped(noun: str, names: Sequence[object], why: str = "") -> list[str]:
    """Return the note on what was left out, if anything was."""
    if not len(names):
        return []
    return [f"Skipped the {noun}{'s' * (len(names) > 1)} {listing(names)}{why}."]
