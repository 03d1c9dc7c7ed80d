"""What a section can hold. None of it is HTML, and nothing is drawn until it is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd

import pydistatis

MOST_NAMED = 12
LEVEL = 0.05


class Text(NamedTuple):
    """A paragraph: wording at the even places, and the user's labels at the odd ones."""

    pieces: list[str]
    style: str

    def __str__(self) -> str:
        return "".join(self.pieces)


class Grid(NamedTuple):
    """A small table on the page, with each column under its heading."""

    caption: str
    columns: Mapping[str, Sequence[object]]
    numeric: Sequence[str]


class Chart(NamedTuple):
    name: str
    caption: str
    draw: Callable[..., object]
    n_labels: int
    height: float


@dataclass
class Section:
    """The page's `blocks` and `settings`, the CSV files' `tables`, and the JSON's `facts`."""

    title: str  # sections that follow each other may share one
    blocks: list[Text | Grid | Chart] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    tables: dict[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)
    facts: dict[str, object] = field(default_factory=dict)

    def say(
        self, *parts: str | Sequence[object], style: Literal["", "lead", "caveat", "aside"] = ""
    ) -> None:
        """Add a paragraph. A part that is not a string is a list of labels."""
        pieces = [""]
        for part in parts:
            if isinstance(part, str):
                pieces[-1] += part
                continue
            for place, label in enumerate(part[:MOST_NAMED]):
                pieces[-1:] = [pieces[-1] + ", " * (place > 0), str(label), ""]
            pieces[-1] += f" and {len(part) - MOST_NAMED:,} more" * (len(part) > MOST_NAMED)
        self.blocks.append(Text(pieces, style))

    @property
    def conclusions(self) -> list[str]:
        """The sentences that the page sets apart, which the terminal and the JSON repeat."""
        texts = [block for block in self.blocks if isinstance(block, Text)]
        return [str(text) for text in texts if text.style in ("lead", "caveat")]

    def show(
        self,
        plot: str,
        caption: str,
        *data: object,
        n_labels: int = 0,
        height: float = 0,
        **options: object,
    ) -> None:
        """Add the figure of a function in `plots`: a chart of some height, or a map of labels."""

        def draw(ax: object) -> None:
            getattr(pydistatis.plots, plot)(*data, ax=ax, **options)

        self.blocks.append(Chart(plot, caption, draw, n_labels, height))
