"""What a section can hold. None of it is HTML, and nothing is drawn until it is written."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import pandas as pd

import pydistatis

MOST_NAMED = 12
LEVEL = 0.05
# It stands on either side of a user's label, which the page sets in bold.
_MARK = "\x1f"

Style: TypeAlias = Literal["", "lead", "caveat", "aside"]


def joined(texts: Iterable[str], last: str = " and ") -> str:
    """Join "a", "b" and "c" as a sentence does."""
    *others, final = list(texts) or [""]
    return f"{', '.join(others)}{last}{final}" if others else final


def names(labels: Iterable[object], most: int = MOST_NAMED) -> str:
    """List the user's labels in a sentence, and count those that do not fit."""
    texts = [_MARK + str(label).replace(_MARK, "") + _MARK for label in labels]
    if len(texts) > most + 1:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return joined(texts)


def name(label: object) -> str:
    return names([label])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def plain(text: object) -> str:
    return str(text).replace(_MARK, "")


class Text(NamedTuple):
    wording: str
    style: Style

    @property
    def pieces(self) -> list[str]:
        """The wording at the even places, and the user's labels at the odd ones."""
        return self.wording.split(_MARK)

    def __str__(self) -> str:
        return plain(self.wording)


class Grid(NamedTuple):
    """A small table on the page, with each column under its heading."""

    caption: str
    columns: Mapping[str, Sequence[str]]
    numeric: Sequence[str]


class Chart(NamedTuple):
    """A figure. Its `note` is a caveat that must travel with it, and so is drawn in it."""

    name: str
    caption: str
    draw: Callable[[], object]
    note: str


@dataclass
class Section:
    """One of the reader's questions, with all that goes on the page and in the files for it."""

    title: str  # sections that follow each other may share one
    blocks: list[Text | Grid | Chart] = field(default_factory=list)
    summary: Text | None = None
    methods: list[str] = field(default_factory=list)
    tables: dict[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)
    facts: dict[str, object] = field(default_factory=dict)

    def say(self, *sentences: str, style: Style = "") -> None:
        """Add a paragraph of the sentences that are not empty."""
        if wording := " ".join(filter(None, sentences)):
            self.blocks.append(Text(wording, style))

    def answer(self, *sentences: str, style: Style = "lead") -> None:
        """Answer the section's question, or add to the answer, here and in the summary."""
        self.say(*sentences, style=style)
        earlier = [self.summary.wording] if self.summary else []
        self.summary = Text(" ".join(filter(None, [*earlier, *sentences])), "lead")

    def tabulate(
        self, caption: str, columns: Mapping[str, Iterable[object]], numeric: Sequence[str] = ()
    ) -> None:
        """Add a table, without the columns that are empty."""
        cells = {heading: list(map(plain, column)) for heading, column in columns.items()}
        if cells := {heading: column for heading, column in cells.items() if any(column)}:
            self.blocks.append(Grid(caption, cells, numeric))

    def show(
        self,
        plot: str,
        caption: str,
        *data: object,
        file: str = "",
        note: str = "",
        **options: object,
    ) -> None:
        """Add the figure of a function in `plots`, whose name its file has by default."""

        def draw() -> object:
            return getattr(pydistatis.plots, plot)(*data, **options)

        self.blocks.append(Chart(file or plot, caption, draw, note))

    def record(self, key: str, result: object, *attributes: str, **more: object) -> None:
        """Put some attributes of a result in the JSON."""
        self.facts[key] = {attribute: getattr(result, attribute) for attribute in attributes} | more

    @property
    def conclusions(self) -> list[str]:
        """The sentences that the page sets apart, which the terminal and the JSON repeat."""
        texts = [block for block in self.blocks if isinstance(block, Text)]
        return [str(text) for text in texts if text.style in ("lead", "caveat")]
