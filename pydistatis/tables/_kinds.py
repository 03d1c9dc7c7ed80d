"""The kinds of table. Each holds its options, and knows how to load, cut and extend its data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias, cast

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, quote
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.storage.incomplete import Incomplete
from pydistatis.core.storage.protocol import Contents
from pydistatis.core.storage.sources import ArraySource
from pydistatis.core.storage.stack import Reading, Stack
from pydistatis.tables._matrices import Matrices, gather
from pydistatis.tables._storing import Stored, store_matrices, store_variables
from pydistatis.tables._variables import (
    Variables,
    centred,
    from_blocks,
    from_napping,
    from_ranks,
    from_sorts,
    group_heights,
    new_blocks,
    panel_frame,
    without_design,
)
from pydistatis.tables.evidence import check_panel, refuse_long
from pydistatis.tables.labels import as_labels, matching_order
from pydistatis.tables.numbers import as_numbers
from pydistatis.tables.objects import familiar, with_item_labels

KindName: TypeAlias = Literal["distances", "covariances", "sorting", "ranks", "blocks"]


@dataclass(frozen=True)
class Kind(ABC):
    """A way to turn what assessors or instruments gave into tables. Its fields are its options."""

    name: ClassVar[KindName]
    noun: ClassVar[str]

    @abstractmethod
    def treatment(self) -> str:
        """Say what was done to the data."""

    def screen(self, data: Any, check: bool) -> tuple[Any, list[str]]:
        """Return data ready to `load`, and notes on it. With `check`, refuse any look-alike."""
        return data, []

    @abstractmethod
    def load(self, data: Any, beside: Stored | None = None) -> Stored:
        """Check and store a user's data, which may be laid out like the tables `beside` it."""

    @abstractmethod
    def select(self, stored: Stored, tables: Array, items: Array) -> Stored:
        """Return the tables and items at these positions, as if they alone had been loaded."""

    @abstractmethod
    def new_rows(self, stored: Stored, data: Any) -> tuple[Array, pd.Index]:
        """Return the (tables, new items, items) rows that `cube` would gain, and their labels."""

    def cube(self, stored: Stored) -> Array:
        """Return the tables as squared distances or covariances, with NaN where missing."""
        return stored.storage.cells()

    def average(self, stored: Stored, people: pd.Index) -> tuple["Kind", Stored]:
        """Return one table for each person, and their kind: by default, the mean distances."""
        kind = Distances(square=False, symmetrize=True)
        return kind, kind.load(_mean_matrices(self.cube(stored), stored.items, people))


def _mean_matrices(cube: Array, items: pd.Index, people: pd.Index) -> Matrices:
    means = pd.DataFrame(cube.reshape(len(cube), -1)).groupby(people, sort=False).mean()
    source = ArraySource(np.ascontiguousarray(means).reshape(-1, *cube.shape[1:]))
    return Matrices(source, items, means.index.set_names("table"))


class _MatrixKind(Kind):
    @abstractmethod
    def steps(self) -> tuple[Contents, Reading]:
        """Return what the matrices hold, and what is done to their cells first."""

    def load(self, data: Any, beside: Stored | None = None) -> Stored:
        matrices = data if isinstance(data, Matrices) else gather(data, self.name)
        return store_matrices(matrices, *self.steps())

    def select(self, stored: Stored, tables: Array, items: Array) -> Stored:
        labels = stored.items[items], stored.names[tables]
        if stored.missing is None:
            return Stored(*labels, cast(Stack, stored.storage).select(tables, items))
        source = cast(Incomplete, stored.storage).select_given(tables, items)
        return store_matrices(Matrices(source, *labels), *self.steps())

    def new_rows(self, stored: Stored, data: Any) -> tuple[Array, pd.Index]:
        blocks, labels = new_blocks(data, stored.names, [stored.items] * len(stored.names))
        return np.array(blocks, dtype=float) ** (1 + self.steps()[1].square), labels

    def average(self, stored: Stored, people: pd.Index) -> tuple[Kind, Stored]:
        given = self.cube(stored) ** (0.5 if self.steps()[1].square else 1)
        return self, self.load(_mean_matrices(given, stored.items, people))


@dataclass(frozen=True)
class Distances(_MatrixKind):
    name, noun = "distances", "distance table"
    square: bool
    symmetrize: bool

    def treatment(self) -> str:
        return "squared first" if self.square else "taken as squared distances"

    def steps(self) -> tuple[Contents, Reading]:
        return "distances", Reading(self.symmetrize, self.square)


@dataclass(frozen=True)
class Covariances(_MatrixKind):
    name, noun = "covariances", "covariance table"
    center: bool
    symmetrize: bool

    def treatment(self) -> str:
        return "double-centred" if self.center else "not centred"

    def steps(self) -> tuple[Contents, Reading]:
        return "covariances" if self.center else "products", Reading(self.symmetrize)

    def cube(self, stored: Stored) -> Array:
        cells, variances = stored.storage.cells(), stored.diagonals
        if variances is None:
            return cells
        return (variances[:, :, None] + variances[:, None] - cells) / 2


class _PanelKind(Kind):
    """One column for each assessor."""

    def screen(self, data: Any, check: bool) -> tuple[pd.DataFrame, list[str]]:
        given = familiar(data)
        if check and isinstance(given, pd.DataFrame):
            refuse_long(given, self.name)
        frame, notes = panel_frame(labelled := with_item_labels(given)), []
        if labelled is not given:
            notes.append(f"The item labels are from the column {labelled.index.name!r}.")
        if check:
            check_panel(frame, self.name)
        return frame, notes

    def select(self, stored: Stored, tables: Array, items: Array) -> Stored:
        return self.load(cast(pd.DataFrame, stored.frame).iloc[items, tables])

    def new_frame(self, stored: Stored, data: Any) -> tuple[pd.DataFrame, pd.Index]:
        frame = data.to_frame().T if isinstance(data, pd.Series) else pd.DataFrame(data)
        frame = frame.iloc[:, matching_order(stored.names, frame.columns, "The new items' tables")]
        return frame, as_labels(frame.index, "The new items").set_names("item")


@dataclass(frozen=True)
class Sorts(_PanelKind):
    name, noun = "sorting", "sort"
    metric: str

    def treatment(self) -> str:
        return "0/1 distances" if self.metric == "binary" else "chi-square distances"

    def load(self, data: Any, beside: Stored | None = None) -> Stored:
        frame = panel_frame(data)
        stored = store_variables(from_sorts(frame, self.metric), is_binary=self.metric == "binary")
        return stored._replace(frame=frame)

    def new_rows(self, stored: Stored, data: Any) -> tuple[Array, pd.Index]:
        frame, labels = self.new_frame(stored, data)
        active, new = (np.asarray(x, dtype=object).T for x in (stored.frame, frame))
        for k, i in np.argwhere(pd.isna(new) | (frame.to_numpy(dtype=str).T == ""))[:1]:
            raise InputError(
                f"Assessor {quote(stored.names[k])} has no group for item {quote(labels[i])}."
            )
        n, apart = len(stored.items), new[:, :, None] != active[:, None, :]
        sizes = (active[:, :, None] == active[:, None, :]).sum(axis=2)[:, None]
        # An item in a group of its own counts as a group of one.
        own_sizes = np.maximum(n - apart.sum(axis=2, keepdims=True), 1)
        return apart * sum(group_heights(self.metric, n, x) for x in (sizes, own_sizes)), labels

    def cube(self, stored: Stored) -> Array:
        cells = stored.storage.cells()
        return np.abs(cells.round()) if self.metric == "binary" else cells

    def cooccurrence(self, stored: Stored) -> pd.DataFrame:
        piles, seen = 1.0 * (from_sorts(stored.frame, "binary").rows > 0), stored.storage.seen
        witnesses = seen.T @ seen.astype(float)
        shares = piles.T @ piles / np.where(witnesses > 0, witnesses, np.nan)
        return pd.DataFrame(shares, stored.items.view(), stored.items.view())


@dataclass(frozen=True)
class Ranks(_PanelKind):
    name, noun = "ranks", "ranking"

    def treatment(self) -> str:
        return "squared differences"

    def load(self, data: Any, beside: Stored | None = None) -> Stored:
        frame = panel_frame(data)
        variables = from_ranks(frame)
        return store_variables(variables)._replace(frame=frame, variables=variables)

    def new_rows(self, stored: Stored, data: Any) -> tuple[Array, pd.Index]:
        frame, labels = self.new_frame(stored, data)
        rows = cast(Variables, stored.variables).rows
        return (as_numbers(frame, "The ranks").T[:, :, None] - rows[:, None]) ** 2, labels

    def average(self, stored: Stored, people: pd.Index) -> tuple[Kind, Stored]:
        scores = pd.DataFrame(cast(Variables, stored.variables).rows, columns=stored.items)
        return self, self.load(scores.groupby(people, sort=False).mean().T)


@dataclass(frozen=True)
class Blocks(Kind):
    name, noun = "blocks", "block"
    scale: bool

    def treatment(self) -> str:
        return "variables centred and scaled" if self.scale else "variables centred"

    def screen(self, data: Variables, check: bool) -> tuple[Variables, list[str]]:
        return without_design(data) if check else (data, [])

    def load(self, data: Any, beside: Stored | None = None) -> Stored:
        widths = set() if beside is None else set(cast(Variables, beside.variables).widths)
        if len(widths) == 1 and getattr(data, "ndim", 0) == 2:
            data = from_napping(data, "flat", widths.pop(), None)
        variables = data if isinstance(data, Variables) else from_blocks(data)
        return store_variables(variables, self.scale)._replace(variables=variables)

    def select(self, stored: Stored, tables: Array, items: Array) -> Stored:
        return self.load(cast(Variables, stored.variables).select(tables, items))

    def average(self, stored: Stored, people: pd.Index) -> tuple[Kind, Stored]:
        rows, widths, items, _, columns = cast(Variables, stored.variables)
        keys = [people.repeat(widths), columns[0].append(list(columns[1:]))]
        means = pd.DataFrame(rows, columns=items).groupby(keys, sort=False).mean()
        return self, self.load({who: means.loc[who].T for who in people.unique()})

    def new_rows(self, stored: Stored, data: Any) -> tuple[Array, pd.Index]:
        rows, widths, _, names, columns = cast(Variables, stored.variables)
        blocks, labels = new_blocks(data, names, columns)
        differences = np.concatenate(blocks, axis=1).T[:, :, None] - rows[:, None]
        if self.scale:
            differences = ratio(differences, np.linalg.norm(centred(rows), axis=1)[:, None, None])
        return np.add.reduceat(differences**2, np.cumsum(widths) - widths), labels
