"""What the user asked for, and what a layout found: the two records that the readers share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pydistatis._errors import InputError, listing

_MOST_NOTES = 12


class OtherContentError(InputError):
    """A sheet or object holds something else, as opposed to a study with a fault in it."""


@dataclass(frozen=True)
class Request:
    """The options that decide how files are understood."""

    kind: str
    sheet: tuple[str, ...] = ()
    object: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    missing: tuple[str, ...] | None = None
    decimal: str | None = None
    encoding: str | None = None
    table_axis: int | str | None = None
    has_items: bool = False
    # Among several files or sheets, each may well hold one assessor.
    among_several: bool = False

    @property
    def wants_matrices(self) -> bool:
        return self.kind in ("distances", "covariances")

    def refuse(self, options: Sequence[str], where: str) -> None:
        """Raise if one of these options was given, since it would have no effect."""
        for option in options:
            if getattr(self, option) not in (None, ()):
                raise InputError(f"{option}= does not apply to {where}.")


@dataclass
class Study:
    """Tables as arrays whose first axis runs over the items: vectors, blocks or matrices."""

    tables: Any
    # One entry for each table; tables with the same items share one index.
    labels: list[pd.Index | None]
    names: list[str] | None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.labels)

    def shares_items(self) -> bool:
        first = self.labels[0]
        return all(
            own is first or (own is not None and first is not None and own.equals(first))
            for own in self.labels
        )

    def names_within(self, source: str) -> list[str]:
        """Name the tables for a study that joins this file or sheet to others."""
        if len(self) == 1:
            return [source]
        return [f"{source}/{name}" for name in self.names or range(1, len(self) + 1)]


def join(studies: Sequence[Study], sources: Sequence[str]) -> Study:
    """Put the tables of several files, sheets or objects in one study."""
    names = [name for study in studies for name in study.names or ()]
    if all(len(study) == 1 for study in studies) or len(set(names)) != sum(map(len, studies)):
        pairs = zip(studies, sources, strict=True)
        names = [name for study, source in pairs for name in study.names_within(source)]
    notes = dict.fromkeys(note for study in studies for note in study.notes)
    return Study(
        [table for study in studies for table in study.tables],
        [own for study in studies for own in study.labels],
        names,
        [note.replace("Layout:", "Layout of each:") for note in list(notes)[:_MOST_NOTES]],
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
